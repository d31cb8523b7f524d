"""Reads the outputs of a run's finished stages."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from labwright.core.records import read_record
from labwright.core.run_folder import RunFolder, Visit
from labwright.core.schema import Record
from labwright.core.stages import Stage
from labwright.fields.run_field import RunField, field_of
from labwright.pipeline.revision.versions import version_starts
from labwright.pipeline.workflow import StageCode, outputs_of, stages_of

T = TypeVar("T", bound=Record)
V = TypeVar("V")
OUTPUT_FILE = "output.json"
BEGIN_A_ROUND = (Stage.hypothesis_gen, Stage.experiment_design)


class History:
    """Read access to the outputs of a run's finished stages, by the type of output."""

    parsed_papers: Path | None = None
    """Where a working run keeps what it has read from the user's PDFs. A check reads them anew."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        self.root = folder.root
        self.state = folder.state
        self.settings = folder.state.settings
        self.makes = outputs_of(folder.state)
        self._cache: dict[Hashable, Any] = {}

    def cached(self, key: Hashable, compute: Callable[[], V]) -> V:
        """Compute a value once for each key, and keep it for as long as this object lives."""
        if key not in self._cache:
            self._cache[key] = compute()
        value: V = self._cache[key]
        return value

    @cached_property
    def stages(self) -> dict[int, StageCode]:
        return {step.stage: step for step in stages_of(self.state)}

    @cached_property
    def field(self) -> RunField:
        return field_of(self.root)

    def visits(self, kind: type[Record]) -> list[Visit]:
        return [visit for visit in self.state.finished if self.makes[visit.stage] == kind.__name__]

    def every(self, kind: type[T]) -> list[T]:
        return [self._output(visit, kind) for visit in self.visits(kind)]

    def latest(self, kind: type[T]) -> T | None:
        visits = self.visits(kind)
        return self._output(visits[-1], kind) if visits else None

    def of_this_version(self, kind: type[T]) -> list[T]:
        since = self.state.finished[version_starts(self.state)[-1] :]
        return [self._output(visit, kind) for visit in self.visits(kind) if visit in since]

    def latest_in_version(self, kind: type[T], version: int) -> T | None:
        """Return the last output of a kind by the end of a version of the paper, or None for version 0."""
        finished = self.state.finished[: [*version_starts(self.state), None][version]]
        visits = [visit for visit in self.visits(kind) if visit in finished]
        return self._output(visits[-1], kind) if visits else None

    def returns(self, *, origin: int | None = None, targets: Sequence[int]) -> int:
        """Count how often the run went back to these stages, for this version of the paper."""
        recent = (back for back in self.state.returns if back.after > version_starts(self.state)[-1])
        return sum(back.target in targets and origin in (None, back.origin) for back in recent)

    @property
    def round(self) -> int:
        return 1 + sum(back.target in BEGIN_A_ROUND for back in self.state.returns)

    @property
    def rounds_allowed(self) -> int:
        """How many rounds of hypotheses share the error budget. Given rows cannot be drawn afresh, so they get one."""
        one_pass = self.settings.mode == "demo" or self.state.kind == "experiment" or self.state.supplied
        same_rows = self.given("data") and self.state.statistical_rules > 1
        return 1 if one_pass or same_rows else self.settings.max_iterations

    def given(self, kind: str) -> list[str]:
        """List the user's files of one kind (data, papers, code or results), as `kind/name`."""
        return [name for name in self.state.inputs if name.startswith(f"{kind}/")]

    def output(self, visit: Visit) -> Record:
        return self._output(visit, self.stages[visit.stage].makes)

    def conversation_name(self, visit: Visit, label: str) -> tuple[str, str]:
        """Return the prefix that marks a redone visit's model calls, and the key that names the conversation."""
        passes = sum(done.stage == visit.stage and done.version < visit.version for done in self.state.finished)
        key = f"{visit.stage:02}-{Stage(visit.stage).name}{f'-{passes + 1}' if passes else ''}/{label}"
        # A discarded version had the same visits, and the log and the relay still know its calls by their names.
        place = [*self.state.finished, visit].index(visit)
        discarded = sum(back.after <= place for back in self.state.discarded)
        prefix = f"d{discarded}/" if discarded else ""
        return prefix + (f"v{visit.version}/" if visit.version > passes + 1 else ""), key

    def _output(self, visit: Visit, kind: type[T]) -> T:
        path = self.folder.path(visit) / OUTPUT_FILE
        remedy = f"Restore it, or resume with --from-stage {Stage(visit.stage).name}."
        return self.cached(("output", visit.stage, visit.version), lambda: read_record(path, kind, remedy))
