"""The `Executor` protocol, with the request for a trial and the report that comes back."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Protocol, get_args

from pydantic import Field, NonNegativeInt, StringConstraints

from labwright.core.job_limits import StoppedBy
from labwright.core.schema import Record
from labwright.core.settings import SandboxName
from labwright.experiments.hardware import Machine
from labwright.experiments.trial import TrialHost
from labwright.sandbox.inputs import Mirrors
from labwright.sandbox.job import JobLimits, Status

Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
Measure = Annotated[float, Field(ge=0, allow_inf_nan=False)]


@dataclass(frozen=True, eq=False)
class TrialInputs:
    """The paths on this machine of the code, data and pins that all trials of one experiment get."""

    code: Path
    folders: Mapping[str, Path | Mirrors]
    """Read-only folders, such as data, by the names under which a trial sees them."""
    pins: Path


class TrialRequest(Record):
    trial: str
    command: str
    description: str
    """The content of trial.json."""
    seconds: float
    memory_mb: int
    output_mb: int = JobLimits.output_mb
    threads: int
    gpus: int
    cores: int
    """How many must be set aside for it; 0 if it may share."""
    pinned: bool
    """It stays on those cores, and no other pinned trial runs there."""
    at_once: int
    """The most trials that may run side by side."""
    checkpoint: Digest | None = None
    """The hash of all that its checkpoint depends on. Without it, an interrupted trial starts from nothing."""
    given: Digest | None = None
    """The hash of the listing of its inputs, if they were sent to another machine."""


class TrialReport(Record):
    """How a trial's command ended, as its worker saw it. The coordinator reads the results itself."""

    status: Status
    reason: str = Field(max_length=2000)
    seconds: Measure
    peak_memory_mb: Measure
    data_read: list[str]
    sandbox: str = Field(pattern=f"^({'|'.join(get_args(SandboxName))})$")
    ran_on: TrialHost
    disk_was_full: bool = False
    resumed: NonNegativeInt = 0
    stopped_by: StoppedBy | None = None


class RunningTrial(Record):
    trial: str = Field(max_length=300)
    seconds: Measure
    line: str = Field(max_length=300)
    """The last that it printed."""


class Executor(Protocol):
    async def machines(self) -> list[Machine]:
        """Return the workers' machines, connecting and waiting for a worker if need be."""

    def window(self, at_once: int) -> int:
        """Return how many requests may be handed over before their reports come back."""

    async def run(self, request: TrialRequest, inputs: TrialInputs, kept: Path) -> TrialReport:
        """Run a trial, and put its log.txt, results.json and outputs/ into `kept`. Retry if a worker is lost."""

    async def running(self) -> list[RunningTrial]: ...

    async def close(self) -> None:
        """End every trial that still runs."""
