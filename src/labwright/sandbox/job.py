"""The job that a sandbox runs, its limits, and its outcome."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from labwright.core.job_limits import OUTPUT_MB, StoppedBy
from labwright.sandbox.inputs import Mirrors

MB = 2**20

Status = Literal["ok", "failed", "timeout", "memory"]


@dataclass(frozen=True)
class JobLimits:
    seconds: float
    memory_mb: int
    output_mb: int = OUTPUT_MB
    processes: int = 128


@dataclass(frozen=True)
class AgentAccess:
    """The extra paths that an agent's job gets. Such a job also has the network, and may nest a sandbox."""

    writable: Sequence[Path] = ()
    hidden: Sequence[Path] = ()
    """Closed, though they lie under a path that the job is given. A given path that lies under one of them is open."""
    home: Mapping[str, Path] = field(default_factory=dict)
    """Links to make in the private HOME, by their names there."""


@dataclass(frozen=True)
class SandboxJob:
    command: str
    """Run by `/bin/sh -c`."""
    folder: Path
    """The working directory: the only writable place that outlasts the job."""
    log: Path
    """Gets the head and tail of what the job prints. It lies outside `folder`."""
    limits: JobLimits
    inputs: Mapping[str, Path | Mirrors] = field(default_factory=dict)
    """Read-only folders, shown in `folder` under these names. Whatever had such a name is removed."""
    readable: Sequence[Path] = ()
    """Read-only and executable at their own paths."""
    hidden: Sequence[Path] = field(default=(), kw_only=True)
    """Files under those paths that stay closed, except in a container."""
    variables: Mapping[str, str] = field(default_factory=dict)
    access: AgentAccess | None = None
    cores: Sequence[int] = ()
    """The only processors that it starts on; by default, all."""
    gpus: Sequence[str] = ()
    """The CUDA devices that it gets."""
    listener: Callable[[bytes], None] | None = None
    """Hears what it prints, as it comes and in another thread."""
    on_opened: Callable[[Collection[str]], None] | None = None
    """Hears the input files that it has opened so far, whenever there are more, and in another thread."""
    on_ended: Callable[[float], None] | None = None
    """Hears its seconds, in another thread, once its processes are gone and before its folders are cleared."""
    keys: Collection[bytes] = field(default=(), repr=False)
    """Masked in what it prints, before that is written or heard."""


@dataclass(frozen=True)
class JobOutcome:
    status: Status
    reason: str
    """A sentence; empty if the status is "ok"."""
    seconds: float
    peak_memory_mb: float
    opened: tuple[str, ...]
    """The files that this job opened among those inputs that are `Mirrors`, such as "data/x.csv"."""
    exit_code: int | None = None
    """None if the job was stopped."""
    stopped_by: StoppedBy | None = None
    """One of its limits, or a signal from outside. None if it ended by itself."""
