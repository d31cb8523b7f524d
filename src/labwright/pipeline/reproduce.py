"""`labwright reproduce`: rebuilds a run's environment, runs its trials again elsewhere, and compares them."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path

from labwright.core.errors import BadInput
from labwright.core.event_log import EventLog, Listener
from labwright.core.events import Notice
from labwright.core.files import hash_value, write_text
from labwright.core.large_data import LargeData
from labwright.core.run_folder import RunFolder
from labwright.core.settings import Settings
from labwright.core.text import read_for_showing
from labwright.experiments.design import Experiment
from labwright.experiments.environment import (
    PackagesUnavailable,
    code_folders,
    is_existing,
    resolve,
    wheel_pins,
    with_code_folders,
)
from labwright.experiments.existing_environment import describe_changes
from labwright.experiments.frozen_code import Frozen, code_files, code_folder, read_pins
from labwright.experiments.runner import Lab
from labwright.experiments.trial import Trial
from labwright.pipeline.blinding.folders import tested_data, visible_data
from labwright.pipeline.finished import open_finished
from labwright.pipeline.stages.experiment.outputs import Execution
from labwright.pipeline.stored_settings import own_environment
from labwright.sandbox import choose_sandbox, collect

RELATIVE, ABSOLUTE, TIMING_FACTOR = 1e-6, 1e-9, 10
TOLERANCES = (
    f"Metrics, estimates and table cells must agree to a relative {RELATIVE:g} (or {ABSOLUTE:g} near zero), and "
    f"timings within a factor of {TIMING_FACTOR}. Figures and other files are not compared."
)
_RUNNING_TIME = re.compile(r"(?<![a-z])(elapsed|throughput|(run|wall|cpu|fit|train)[_ ]?(time|seconds))(?![a-z])")
_ANY_TIME = re.compile(r"(?<![a-z])(time|seconds|secs?|ms|duration|latency)(?![a-z])")
_CLOCK = re.compile(
    rb"(?i)perf_counter|process_time|monotonic|timeit|chrono|clock|\b(?:sys|proc|system|time)\.time|\bnow\b|elapsed"
    rb"|import time|from time\b|\btic\b|@time|nanotime|timemillis|cpu_time|wtime|\bdate \+|\btime -"
    rb"|cross_validate|benchmark"
)


@dataclass(frozen=True)
class Reproduction:
    """How many trials ran again, and what differed."""

    trials: int
    differences: list[str]
    timings: list[str]
    """The values that differed, and passed only as timings."""
    environment: list[str] = field(default_factory=list)
    """How the environment differed from the run's own. By itself that is no failure."""


async def reproduce(root: Path, settings: Settings, listener: Listener | None = None) -> Reproduction:
    """Run a finished run's trials again in a temporary folder, and compare their results.

    The run folder is only read. It may be a stranger's, so the sandbox is the one that these settings choose. So is
    an existing environment, unless this user chose the run's own and it is still there.
    """
    run = open_finished(root)
    if (execution := run.latest(Execution)) is None:
        raise BadInput(f"The run in {root} ran no trials, so there is nothing to reproduce.", "Use `labwright verify`.")
    reported = set(execution.agent.reported if execution.agent else ())
    if execution.agent and not execution.agent.reran:
        raise BadInput(
            f"All results in {root} are agent-reported, so none can be reproduced.", "Use `labwright verify`."
        )
    if reported and listener:
        listener(Notice(text=f"{len(reported)} trial(s) are agent-reported, and cannot be reproduced.", warning=True))
    LargeData(run.folder.inputs / "data").require(run.root)
    sandbox = await choose_sandbox(settings.sandbox, settings.image)
    with sandbox.temporary_folder() as scratch:
        for part in ("code", "environments", "inputs"):
            collect(run.root / part, scratch / part)
        frozen = execution.frozen
        environments = (f"environments/{frozen.environment_of(name)}.txt" for name in frozen.code)
        for part in (*environments, *(f"code/{code}" for code in frozen.code.values())):
            if not (scratch / part).exists():
                raise BadInput(f"{part} is missing from {root}.")
        own = own_environment(run.folder)
        if own and not settings.environment and settings.executor == "local" and Path(own).exists():
            settings = settings.changed({"environment": own})
        copy, log = RunFolder(scratch, run.state), EventLog(scratch / "logs", listener)
        lab = Lab(scratch, visible_data(copy), settings, sandbox, log, tested_data(copy))
        try:
            changes = await _stand_in_for_environments(lab, frozen)
            again = {_place(trial): trial for trial in await lab.run(frozen)}
        finally:
            await lab.close()
        result = Reproduction(len(again) - len(reported), [], [], changes)
        clocked = _reads_a_clock(frozen, scratch)
        for old in execution.trials:
            is_timing = partial(_is_timing, experiment=frozen.plan.by_id[old.experiment], clocked=clocked)
            _compare(old, run.root, again.get(_place(old)), scratch, is_timing, result)
    return result


async def _stand_in_for_environments(lab: Lab, frozen: Frozen) -> list[str]:
    """Where an existing environment is or was used, put this machine's in the copied record, and say how it differs."""
    changes = []
    for name in sorted(set(map(frozen.environment_of, frozen.code))):
        old = read_pins(lab.root, name)
        if lab.packages.existing:
            new = (await lab.packages.existing.contents()).pins
        elif is_existing(old):
            try:
                new = await resolve(wheel_pins(old), python=(await lab.connect()).machines[0].python)
            except PackagesUnavailable as error:
                cause = f"The run used an existing environment, which the package index cannot rebuild. {error.cause}"
                raise error.reworded(cause, f"Give one like environments/{name}.txt with --environment.") from error
        else:
            continue
        write_text(lab.root / "environments" / f"{name}.txt", with_code_folders(new, code_folders(old)))
        changes += describe_changes(old, new)
    return list(dict.fromkeys(changes))


def _place(trial: Trial) -> str:
    """Return a key for a trial's place in the plan, which its repetition shares."""
    return hash_value([trial.experiment, trial.condition, trial.cell, trial.seed])


def _compare(
    old: Trial, root: Path, new: Trial | None, scratch: Path, is_timing: Callable[[str], bool], result: Reproduction
) -> None:
    """Add to `result` whatever differs between a trial and its repetition."""
    if new is None or new.status != old.status:
        ending = f"{new.status}. {new.reason}" if new else "not in the plan."
        result.differences.append(f"trials/{old.id}: it was {old.status}, and is now {ending}")
        return
    before, after = dict(_values(old, root)), dict(_values(new, scratch))
    for name in before | after:
        was, now = before.get(name), after.get(name)
        if isinstance(was, float) and isinstance(now, float):
            if math.isclose(was, now, rel_tol=RELATIVE, abs_tol=ABSOLUTE):
                continue
            if is_timing(name) and min(was, now) >= 0 and max(was, now) <= TIMING_FACTOR * min(was, now):
                result.timings.append(f"{old.experiment}: {name}")
                continue
        if was != now:
            result.differences.append(f"trials/{old.id}: {name} was {was!r}, and is now {now!r}.")


def _reads_a_clock(frozen: Frozen, root: Path) -> bool:
    files = (path for code in set(frozen.code.values()) for path in code_files(code_folder(root, code)).values())
    commands = (experiment.command.encode() for experiment in frozen.plan.experiments)
    return any(map(_CLOCK.search, chain(commands, map(Path.read_bytes, files))))


def _is_timing(name: str, experiment: Experiment, clocked: bool) -> bool:
    """Whether a value is a running time. A name such as `survival_time` is one only if the code reads a clock."""
    metric = experiment.metrics.get(name)
    by_name = _RUNNING_TIME.search(name.lower()) or (clocked and _ANY_TIME.search(name.lower()))
    return bool((metric and metric.timing) or by_name)


def _values(trial: Trial, root: Path) -> Iterator[tuple[str, float | str]]:
    """Yield a trial's metrics, estimates and table cells, each under a name for messages."""
    yield from trial.results.metrics.items()
    for name, estimate in trial.results.estimates.items():
        yield name, estimate.value
        for part, number in (("SE", estimate.se), ("p", estimate.p)):
            if number is not None:
                yield f"{name} ({part})", number
        yield from zip((f"{name} (low)", f"{name} (high)"), estimate.ci or (), strict=False)
    for name, table in trial.results.tables.items():
        path = trial.folder(root) / table.path
        text = read_for_showing(path) if path.is_file() else ""
        try:
            header, *rows = list(csv.reader(io.StringIO(text))) or [[]]
        except csv.Error:
            header, rows = [], [[hash_value(text)]]
        for number, row in enumerate(rows, start=1):
            for place, cell in enumerate(row):
                yield f"{name}, row {number}, column {place + 1} {header[place : place + 1]}", _number_or_text(cell)


def _number_or_text(cell: str) -> float | str:
    try:
        return cell if math.isnan(float(cell)) else float(cell)
    except ValueError:
        return cell
