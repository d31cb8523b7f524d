"""Turns the way a job's process ended into a status and a reason."""

import signal
import sys
from dataclasses import dataclass

from labwright.core.job_limits import StoppedBy
from labwright.sandbox.job import MB, JobOutcome, SandboxJob, Status

LONGEST_COMMAND = 128 * 1024 - 1  # Linux's limit on one argument
UNUSABLE = JobOutcome("failed", "The command holds a null character or is longer than 128 KB.", 0, 0, ())
# How a shell reports SIGHUP, SIGINT, SIGKILL and SIGTERM. A crash ends in another signal.
KILLED_CODES = (129, 130, 137, 143)


@dataclass(frozen=True)
class ProcessExit:
    """What the supervisor, or a container's first process, reports when its job has ended."""

    code: int | None
    """As a shell gives it. None if the job was stopped."""
    timed_out: bool
    seconds: float
    memory: int
    """The kernel's high-water mark of the largest process, which includes the files that it mapped."""
    processes: int = 0
    written: int = 0
    """Bytes in open files that are in no folder, and in a container's own /tmp and /dev/shm."""
    sampled: int = 0
    mapped: int = 0
    """The `peak` and `mapped` of a container's MemoryMeter."""


def is_usable(command: str) -> bool:
    """Return whether the command can be passed to a shell as one argument."""
    return "\0" not in command and len(command.encode(errors="replace")) <= LONGEST_COMMAND


def outcome_of(
    job: SandboxJob, ending: ProcessExit, exceeded: tuple[Status, str] | None, memory: int, opened: tuple[str, ...]
) -> JobOutcome:
    """Describe a finished job. A limit that it `exceeded` takes precedence over its exit code."""
    status, reason = exceeded or _status(job, ending)
    stopped_by: StoppedBy | None = None
    if exceeded or ending.timed_out:
        stopped_by = "limit"
    elif ending.code in KILLED_CODES:
        stopped_by = "signal"
    return JobOutcome(status, reason, ending.seconds, memory / MB, opened, ending.code, stopped_by)


def _status(job: SandboxJob, ending: ProcessExit) -> tuple[Status, str]:
    code = ending.code
    if ending.timed_out:
        return "timeout", f"The command ran past its limit of {job.limits.seconds:g} seconds."
    if code == 0:
        return "ok", ""
    if code and sys.platform != "win32" and code - 128 in signal.valid_signals():  # a death by signal
        return "failed", f"The command exited with status {code} ({signal.strsignal(code - 128)})."
    return "failed", f"The command exited with status {code}."
