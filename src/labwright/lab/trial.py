"""A trial's record, and the results that its code reports."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from labwright.core.schema import Record
from labwright.lab.design import Params, TrialLimits

Number = Annotated[float, Field(allow_inf_nan=False, strict=True)]
TrialStatus = Literal["ok", "failed", "timeout", "memory", "invalid"]


class Estimate(Record):
    """A value with the code's own interval: a fit, a posterior or a bootstrap."""

    value: Number
    ci: tuple[Number, Number] | None = None
    unit: str | None = ""
    method: str | None = ""

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.ci and self.ci[0] > self.ci[1]:
            raise ValueError("ci must be [low, high]")
        return self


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


class Place(Record):
    """Where a trial ran, as its worker reported it."""

    executor: str = "local"
    host: str = Field(max_length=255)
    python: str = Field(max_length=20)
    image: str = Field(default="", max_length=1000)
    cores: list[int] = []
    """Those that it had to itself, if it had any."""
    gpus: list[str] = []


class Trial(Record):
    """The content of trials/<id>/record.json, which lies beside trial.json, results.json, log.txt and outputs/."""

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
    """The files under data/ that it opened."""
    needs: list[str] = []
    """The trials whose outputs it was given."""
    sandbox: str = ""
    ran_on: Place | None = None
    limits: TrialLimits = TrialLimits()
    seconds: float = 0
    peak_memory_mb: float = 0
    files: dict[str, str] = {}
    """The hash of every other file in its folder."""

    def folder(self, root: Path) -> Path:
        return root / "trials" / self.id
