"""`labwright compare`: finds the settings, plan, code, data, verdicts and numbers in which two runs differ."""

import difflib
import json
import operator
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from labwright.core.errors import BadInput
from labwright.core.files import hash_file
from labwright.core.run_folder import RunFolder
from labwright.core.schema import Record
from labwright.core.stages import Stage
from labwright.core.text import read_for_showing
from labwright.evidence.facts import Evidence
from labwright.evidence.moved import NumberChange, differing, moved_figures, moved_numbers, moved_tables
from labwright.experiments.environment import versions
from labwright.experiments.frozen_code import PLAN_FILE, Frozen, code_files, code_folder, read_pins
from labwright.experiments.plan import load_plan
from labwright.pipeline.blinding.opening import is_rehearsal
from labwright.pipeline.history import History
from labwright.pipeline.stages.analysis.outputs import Findings
from labwright.pipeline.stages.design.outputs import Registration
from labwright.pipeline.stages.experiment.outputs import Code, Execution

_MOST_DIFFED_BYTES = 200_000
_MOST_SHOWN = 40


class Difference(Record):
    """What something is in the first run and in the second. None where a run lacks it."""

    name: str
    before: Any
    now: Any

    @property
    def printed(self) -> str:
        sides = (json.dumps(side, ensure_ascii=False) for side in (self.before, self.now))
        return f"{self.name}: {' → '.join('none' if side == 'null' else side for side in sides)}"


class FileDifference(Difference):
    """A file that differs, by its hashes."""

    diff: str = ""
    """For a small text among the code, in the unified format."""

    @property
    def printed(self) -> str:
        how = "differs" if self.before and self.now else f"is only in the {'first' if self.before else 'second'}"
        return f"{self.name} {how}\n{self.diff}".strip()


class RunComparison(Record):
    """All that differs between two runs. What they share is left out.

    An item of `verdicts`, `settings`, `plan`, `packages` or `numbers` has a `name`, and its value `before` (in the
    first run) and `now` (in the second), which is None where a run lacks it. In `data` and `code` the values are files'
    hashes, and code has a `diff`. `tables` and `figures` list names.
    """

    runs: tuple[Path, Path]
    notes: list[str]
    verdicts: list[Difference]
    settings: list[Difference]
    plan: list[Difference]
    data: list[FileDifference]
    code: list[FileDifference]
    packages: list[Difference]
    numbers: list[NumberChange]
    tables: list[str]
    figures: list[str]

    def text(self) -> str:
        """Word the comparison for a terminal, with the start of each long list."""
        parts, same = ["\n".join([f"First:  {self.runs[0]}", f"Second: {self.runs[1]}", *self.notes])], []
        for name, items in list(self)[2:]:
            lines = [line for item in items for line in getattr(item, "printed", item).splitlines()]
            more = (
                [f"… and {len(lines) - _MOST_SHOWN:,} more lines; --json has them all."] if lines[_MOST_SHOWN:] else []
            )
            if lines:
                parts.append("\n  ".join([name.capitalize(), *lines[:_MOST_SHOWN], *more]))
            else:
                same.append(name)
        return "\n\n".join([*parts, f"No difference in: {', '.join(same)}."] if same else parts)


def compare(first: str | os.PathLike[str], second: str | os.PathLike[str]) -> RunComparison:
    """Compare two runs as they stand, finished or not. Both are only read."""
    folders = [RunFolder.open(Path(run)) for run in (first, second)]
    a, b = (History(folder) for folder in folders)

    def differences(read: Callable[[History], Mapping[str, Any]]) -> list[Difference]:
        old, new = read(a), read(b)
        return [Difference(name=n, before=old.get(n), now=new.get(n)) for n in differing(old, new, operator.eq)]

    old, new = (found.analysis.evidence if (found := _results(run)) else Evidence() for run in (a, b))
    try:
        return RunComparison(
            runs=(a.root, b.root),
            notes=[*_notes(a, "first"), *_notes(b, "second")],
            verdicts=differences(_verdicts),
            settings=differences(_settings),
            plan=differences(_plan),
            data=[FileDifference(**dict(item)) for item in differences(_data)],
            code=_code_differences(_code(a), _code(b)),
            packages=differences(_packages),
            numbers=moved_numbers(old, new),
            tables=moved_tables(old, new),
            figures=moved_figures(old, a.root, new, b.root),
        )
    except OSError as error:
        raise BadInput(f"{error.filename} cannot be read: {error.strerror}.", "Restore it.") from error


def _notes(run: History, which: str) -> Iterator[str]:
    if parent := run.state.parent:
        yield f"The {which} was forked from {parent.folder} before {Stage(parent.stage).name}."
    if _results(run) is None:
        yield f"The {which} has no results{'' if run.state.status == 'done' else ' yet'}."
    elif run.state.status != "done":
        yield f"The {which} is not finished, so its results may change."


def _results(run: History) -> Findings | None:
    """Return a run's latest findings, unless they come from a masked copy or an explored part."""
    executions, findings = run.visits(Execution), run.visits(Findings)
    place = run.state.finished.index
    is_stale = run.state.blinding and executions and findings and place(executions[-1]) > place(findings[-1])
    return None if is_stale or is_rehearsal(run) else run.latest(Findings)


def _verdicts(run: History) -> dict[str, str]:
    outcomes = found.analysis.summary.hypotheses if (found := _results(run)) else {}
    return {name: item.verdict + (", exploratory" if item.exploratory else "") for name, item in outcomes.items()}


def _settings(run: History) -> dict[str, Any]:
    chosen = {"kind", "question", "statistical_rules", "unit", "supplied", "front_matter"}
    parts: dict[str, Any] = {"blinding": {"outcomes", "withhold"}, "pseudonyms": {"columns", "key"}}
    state = run.state.model_dump(mode="json", include=dict.fromkeys(chosen, True) | parts)
    state["steering"] = [f"{act.action}: {act.text}" for act in run.state.steering if act.action != "approve"] or None
    return dict(_flattened(state | run.settings.model_dump(mode="json")))


def _frozen(run: History) -> Frozen | None:
    found = run.latest(Execution) or run.latest(Code)
    return found.frozen if found else None


def _plan(run: History) -> dict[str, Any]:
    frozen, registered = _frozen(run), run.latest(Registration)
    plan = frozen.plan if frozen else registered.design.plan if registered else None
    if plan is None and run.state.kind == "experiment":
        plan = load_plan(run.folder.inputs / "code" / PLAN_FILE)
    said = plan.model_dump(mode="json") if plan else {}
    return dict(_flattened(said | {"first_seed": frozen.first_seed if frozen else None}))


def _flattened(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value of nested settings that is not empty, by a dotted name. Experiments go by their ids."""
    if isinstance(value, list) and value and all(isinstance(item, dict) and "id" in item for item in value):
        value = {item["id"]: item for item in value}
    if isinstance(value, dict) and value:
        for key, part in value.items():
            yield from _flattened(part, f"{name}.{key}" if name else key)
    elif value not in (None, "", [], {}):
        yield name, value


def _data(run: History) -> dict[str, str]:
    return {name: digest for name, digest in run.state.inputs.items() if not name.startswith(("code/", "blinding/"))}


def _packages(run: History) -> dict[str, str]:
    pins = read_pins(run.root, frozen.environment) if (frozen := _frozen(run)) else ""
    return versions(pins)


def _code(run: History) -> dict[str, Path]:
    if frozen := _frozen(run):
        return code_files(code_folder(run.root, frozen.source))
    return code_files(run.folder.inputs / "code") if run.given("code") else {}


def _code_differences(old: dict[str, Path], new: dict[str, Path]) -> list[FileDifference]:
    found = []
    for name in differing(old, new, lambda a, b: hash_file(a) == hash_file(b)):
        paths = old.get(name), new.get(name)
        before, now = (hash_file(path) if path else None for path in paths)
        texts = [read_for_showing(path) for path in paths if path and path.stat().st_size <= _MOST_DIFFED_BYTES]
        lines = [text.splitlines() for text in texts if "\0" not in text]
        diff = list(difflib.unified_diff(lines[0], lines[1], n=1, lineterm="")) if lines[1:] else []
        found.append(FileDifference(name=name, before=before, now=now, diff="\n".join(diff[2:])))
    return found
