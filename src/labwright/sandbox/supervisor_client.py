"""Starts a job's supervisor process, reads its output, and measures the job from outside. Not for Windows."""

import marshal
import os
import selectors
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil

from labwright.core.errors import RunFailed
from labwright.sandbox.exit_status import ProcessExit
from labwright.sandbox.job import MB
from labwright.sandbox.process_meter import INTERVAL, nameless_bytes, next_measurement
from labwright.sandbox.resource_usage import ResourceUsage
from labwright.sandbox.supervision import PreparedJob
from labwright.sandbox.supervisor import linux
from labwright.sandbox.supervisor_start import Supervisor, SupervisorServer


@contextmanager
def start_supervisor(
    server: SupervisorServer, prepared: PreparedJob, confinement: dict[str, Any]
) -> Iterator["SupervisorProcess"]:
    """Start the job under a supervisor. Leaving ends the job, and waits for the supervisor."""
    job, dirs = prepared.job, prepared.dirs
    assert prepared.lock is not None
    spec = confinement | {
        "command": job.command.encode(errors="replace"),
        "folder": str(dirs.folder),
        "seconds": float(job.limits.seconds),
        "file_size": job.limits.output_mb * MB + 1,  # one byte over, so that passing the limit can be measured
        "processes": job.limits.processes,
        "leftovers": [str(path) for path in dirs.leftovers],
        "cores": list(job.cores),
        "network": job.access is not None,
    }
    usage = ResourceUsage(job.limits, dirs)
    helpers = 2 if spec["kind"] == "bubblewrap" else 0  # its monitor, and its init process
    with selectors.DefaultSelector() as selector, server.fork(prepared.lock) as supervisor:
        with open(supervisor.control, "wb", closefd=False) as control:
            marshal.dump(spec, control)
        yield SupervisorProcess(supervisor, selector, prepared, usage, helpers)


class SupervisorProcess:
    """A running supervisor, as a `JobProcess`. `helpers` of its descendants are the sandbox's own, not the job's."""

    def __init__(
        self,
        process: Supervisor,
        selector: selectors.BaseSelector,
        prepared: PreparedJob,
        usage: ResourceUsage,
        helpers: int,
    ) -> None:
        self._pid, self._control = process.pid, process.control
        self._report, self._printed = process.report, process.printed
        self._selector, self._prepared, self._helpers = selector, prepared, helpers
        self.usage = usage
        self._next_sample = time.monotonic() + INTERVAL
        for source in (self._report.fileno(), self._printed, *prepared.opened.descriptors):
            selector.register(source, selectors.EVENT_READ)

    def wait(self) -> bool:
        for key, _ in self._selector.select(INTERVAL):
            if key.fd == self._report.fileno():
                return False
            if key.fd == self._printed:
                self._prepared.log.write(os.read(key.fd, MB))
            else:
                self._prepared.opened.read()
        if time.monotonic() >= self._next_sample:
            self._sample()
        return True

    def stop(self) -> ProcessExit | None:
        with suppress(BrokenPipeError):
            os.write(self._control, b"stop")
        answer = self._report.read()
        os.set_blocking(self._printed, False)  # without a sandbox, something may still hold the other end
        with suppress(BlockingIOError):
            self._prepared.log.write(os.read(self._printed, MB))
        if not answer:
            return None
        report = marshal.loads(answer)
        started = report.pop("started")
        return ProcessExit(**report) if started or report["code"] is None else None

    def breakdown(self, last_output: str) -> RunFailed:
        return RunFailed(f"The sandbox broke down, saying {last_output!r}.", "Run `labwright doctor` to check it.")

    def _sample(self) -> None:
        usage, began = self.usage, time.thread_time()
        pids = _descendants(self._pid)
        usage.processes = max(usage.processes, len(pids) - self._helpers)
        if usage.processes > usage.limits.processes:
            return  # stop them before they multiply further
        if psutil.LINUX:
            usage.meter.sample(pids)
        else:
            usage.meter.peak = max(usage.meter.peak, sum(map(_resident_bytes, pids)))
        self._next_sample = next_measurement(began)
        usage.measure_output(lambda: nameless_bytes(pids))


def _descendants(pid: int) -> list[int]:
    if psutil.LINUX:  # psutil would read the record of every process on the machine
        return linux.descendants(pid)
    return [child.pid for child in psutil.Process(pid).children(recursive=True)]


def _resident_bytes(pid: int) -> int:
    with suppress(psutil.Error):
        return psutil.Process(pid).memory_info().rss
    return 0
