"""A trial's record, and the results that its code reports."""

import re
from math import inf
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from labwright.core.job_limits import StoppedBy
from labwright.core.schema import Record
from labwright.experiments.design import Params, TrialLimits

Number = Annotated[float, Field(allow_inf_nan=False, strict=True)]
TrialStatus = Literal["ok", "failed", "timeout", "memory", "invalid"]
SUPPLIED = "supplied"
"""The `sandbox` of a trial that stands for a row of a user's table."""
SCALE_RANGES = {"linear": (-inf, inf), "log": (0, inf), "logit": (0, 1), "fisher": (-1, 1)}
_KILLED_IN_OLD_RECORDS = re.compile(r"The command exited with status (129|130|137|143)\b")
_OVER_A_LIMIT_IN_OLD_RECORDS = re.compile(r"The command \w+ more than its limit")


def _optional(**limits: Any) -> Any:
    """Declare a field that is left out of stored records when it is None."""
    return Field(default=None, exclude_if=lambda value: value is None, **limits)


class Estimate(Record):
    """A value with the code's own uncertainty: from a fit, a posterior or a bootstrap."""

    value: Number
    ci: tuple[Number, Number] | None = None
    se: Number | None = _optional(ge=0)
    """On its `scale`."""
    p: Number | None = _optional(ge=0, le=1)
    """Two-sided, against no effect: 0, or 1 for a ratio."""
    df: Number | None = _optional(gt=0)
    """If the interval, SE or p-value belongs to a t distribution."""
    scale: Literal["linear", "log", "logit", "fisher"] | None = _optional()
    """The scale on which its error is symmetric: log for a ratio. `value` and `ci` are never transformed."""
    unit: str | None = ""
    method: str | None = ""

    @field_validator("scale", mode="before")
    @classmethod
    def _ratio_means_log(cls, scale: object) -> object:
        return "log" if scale == "ratio" else scale

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.ci and self.ci[0] > self.ci[1]:
            raise ValueError("ci must be [low, high]")
        low, high = SCALE_RANGES[self.scale or "linear"]
        if not all(low < number < high for number in (self.value, *(self.ci or ()))):
            raise ValueError(f"on the {self.scale} scale, give value and ci untransformed: between {low} and {high}")
        return self

    @property
    def has_uncertainty(self) -> bool:
        return bool(self.ci or self.se) or self.p is not None


class Attachment(Record):
    path: str
    """Relative to the trial's folder, and always under outputs/."""
    caption: str = ""


class Results(Record):
    """The content of results.json."""

    metrics: dict[str, Number] = {}
    estimates: dict[str, Estimate] = {}
    tables: dict[str, Attachment] = {}
    figures: dict[str, Attachment] = {}

    @property
    def only_figures(self) -> bool:
        return bool(self.figures) and not (self.metrics or self.estimates or self.tables)


class TrialHost(Record):
    """Where a trial ran, as its worker reported it."""

    executor: str = "local"
    host: str = Field(max_length=255)
    python: str = Field(max_length=20)
    image: str = Field(default="", max_length=1000)
    cores: list[int] = []
    """Those that it had to itself, if it had any."""
    gpus: list[str] = []


class Trial(Record):
    """A trial's record: trials/<id>/record.json, beside its trial.json, results.json, log.txt and outputs/."""

    id: str
    experiment: str
    condition: str
    cell: Params = {}
    """Its values of the grid."""
    params: Params = {}
    """The condition's parameters and the cell's."""
    seed: int
    status: TrialStatus
    reason: str = ""
    """Why the status is not ok."""
    stopped_by: StoppedBy | None = _optional()
    """One of its limits, or a signal from outside. None if it ended by itself."""
    results: Results = Results()
    """Empty unless the status is ok."""
    command: str = ""
    code: str = ""
    """Names code/<hash>/, which holds exactly the files that it got."""
    environment: str = ""
    """Names environments/<hash>.txt, the pinned packages."""
    data: str = ""
    """The hash of the hashes of the user's files under inputs/data/."""
    fetched: dict[str, str] = {}
    """The same for each set that was under data/fetched/ when it ran."""
    data_read: list[str] = []
    """The files under data/ that it opened. Over 100 are given by their folders, and listed in data_read.txt."""
    needs: list[str] = []
    """The trials whose outputs it was given."""
    sandbox: str = ""
    ran_on: TrialHost | None = None
    limits: TrialLimits = TrialLimits()
    resumed: int = Field(default=0, exclude_if=lambda value: not value)
    """How many times it went on from its checkpoint, after an interruption."""
    seconds: float = 0
    """For a resumed trial, this includes the time that its checkpoint had taken."""
    peak_memory_mb: float = 0
    files: dict[str, str] = {}
    """The hash of every other file in its folder."""

    @model_validator(mode="after")
    def _upgrade_stopped_by(self) -> Self:
        """Fill in `stopped_by` for a failed trial whose record is older than that field."""
        if self.status == "failed" and not self.stopped_by:
            if _KILLED_IN_OLD_RECORDS.match(self.reason):
                self.stopped_by = "signal"
            elif _OVER_A_LIMIT_IN_OLD_RECORDS.match(self.reason):
                self.stopped_by = "limit"
        return self

    def ran_into_a_changed_limit(self, limits: TrialLimits) -> bool:
        """Return whether a limit stopped it, and it might end otherwise under these."""
        if self.status in ("timeout", "memory"):
            return limits != self.limits
        return self.stopped_by == "limit" and limits.output_mb != self.limits.output_mb

    def folder(self, root: Path) -> Path:
        return root / "trials" / self.id
