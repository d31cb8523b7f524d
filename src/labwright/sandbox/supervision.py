"""Runs one job in any sandbox: sets up its folders, holds it to its limits, and cleans up."""

import os
import sys
import threading
from asyncio import CancelledError
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from weakref import WeakValueDictionary

from labwright.core.errors import RunFailed
from labwright.sandbox.exit_status import UNUSABLE, ProcessExit, is_usable, outcome_of
from labwright.sandbox.inputs import OpenedFiles
from labwright.sandbox.job import JobOutcome, SandboxJob
from labwright.sandbox.job_dirs import JobDirs, check_paths, unlock
from labwright.sandbox.log import AGENT_HEAD, KEPT, BoundedLog
from labwright.sandbox.process_meter import INTERVAL
from labwright.sandbox.resource_usage import ResourceUsage

_windows_locks: WeakValueDictionary[Path, threading.Lock] = WeakValueDictionary()


@dataclass(frozen=True)
class PreparedJob:
    """A job whose folders, log and inputs are ready for its process to start."""

    job: SandboxJob
    dirs: JobDirs
    log: BoundedLog
    opened: OpenedFiles
    lock: int | None
    """The descriptor that locks the job's folder. Windows has none."""


class JobProcess(Protocol):
    """The process that a job runs under: our supervisor, or a container engine's client."""

    usage: ResourceUsage

    def wait(self) -> bool:
        """Wait up to one interval, taking in output and measuring. Return True if the job still runs."""

    def stop(self) -> ProcessExit | None:
        """End the job if it still runs, and return how it ended, or None if the sandbox itself failed."""

    def breakdown(self, last_output: str) -> RunFailed:
        """Return the error to raise when the sandbox itself failed."""


def supervise(
    job: SandboxJob, start: Callable[[PreparedJob], AbstractContextManager[JobProcess]], cancelled: threading.Event
) -> JobOutcome:
    """Run a job until it ends, passes a limit or is cancelled. `start` launches the sandbox's process."""
    check_paths(job)
    with ExitStack() as stack:
        try:
            lock = stack.enter_context(lock_folder(job.folder, cancelled))
            head = AGENT_HEAD if job.access else KEPT
            log = stack.enter_context(closing(BoundedLog(job.log, head, job.listener, job.keys)))
            if not is_usable(job.command):
                return UNUSABLE
            opened = stack.enter_context(closing(OpenedFiles(job.inputs)))
            dirs = JobDirs(job, opened)
            stack.callback(dirs.clear)
            dirs.prepare()
            process = stack.enter_context(start(PreparedJob(job, dirs, log, opened, lock)))
        except OSError as error:
            raise RunFailed(
                f"The sandbox could not be set up: {error}.", "Check that path's permissions and its disk's free space."
            ) from error
        told = 0
        while process.wait():
            if job.on_opened and len(opened.names) > told:
                told = len(opened.names)
                job.on_opened(opened.names)
            if cancelled.is_set() or process.usage.exceeded_limit(log.printed):
                break
        ending = process.stop()
        if cancelled.is_set():
            raise CancelledError
        if ending is None:
            raise process.breakdown(" ".join(job.log.read_text(encoding="utf-8", errors="replace")[-500:].split()))
        opened.read()
        opened.close()  # before the next job may start, which would otherwise need a mirror of its own
        if job.on_ended:
            job.on_ended(ending.seconds)
        process.usage.finish(ending)
        exceeded = process.usage.exceeded_limit(log.printed)
        return outcome_of(job, ending, exceeded, process.usage.memory, tuple(sorted(opened.names)))


@contextmanager
def lock_folder(folder: Path, cancelled: threading.Event) -> Iterator[int | None]:
    """Wait until no other job runs in this folder, and keep others out meanwhile.

    Otherwise one job could swap an input's name for a link while the next is set up.
    """
    if sys.platform == "win32":
        with _windows_locks.setdefault(folder.resolve(), threading.Lock()):
            yield None
        return
    import fcntl

    unlock(folder)
    lock = os.open(folder, os.O_RDONLY)
    try:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if cancelled.wait(INTERVAL):
                raise CancelledError
        yield lock
    finally:
        os.close(lock)
