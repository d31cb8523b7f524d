"""Tracks the most that a job has used, and says when that passes a limit."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from labwright.sandbox.exit_status import ProcessExit
from labwright.sandbox.job import MB, JobLimits, Status
from labwright.sandbox.job_dirs import JobDirs
from labwright.sandbox.outputs import tree_size
from labwright.sandbox.process_meter import INTERVAL, MemoryMeter, next_measurement

_SLIGHT = 16 * MB


class ResourceUsage:
    """A job's peak processes, bytes of memory and bytes written. Make it just before the job starts."""

    def __init__(self, limits: JobLimits, dirs: JobDirs) -> None:
        self.limits = limits
        self.processes = self._written = 0
        self.meter = MemoryMeter(limits.memory_mb * MB, str(dirs.shm))
        self._inputs = dirs.inputs.values()
        self._roots = (dirs.folder, dirs.scratch)
        self._size_before = tree_size(*self._roots, unlock=True)
        self._next_measurement = time.monotonic() + INTERVAL

    @property
    def memory(self) -> int:
        return self.meter.peak

    def measure_output(self, nameless_bytes: Callable[[], int] = lambda: 0) -> None:
        """Measure how much the job's folders have grown, if that is due, plus its open files that are in none."""
        if time.monotonic() >= self._next_measurement:
            began = time.thread_time()
            self._written = max(self._written, tree_size(*self._roots) + nameless_bytes() - self._size_before)
            self._next_measurement = next_measurement(began, shortest=4 * INTERVAL, longest=5)

    def finish(self, ending: ProcessExit) -> None:
        """Add what the job wrote after the last measurement, and what was measured inside the sandbox."""
        self.processes = max(self.processes, ending.processes)
        self._written = max(self._written, tree_size(*self._roots, unlock=True) - self._size_before) + ending.written
        self.meter.peak = max(self.memory, ending.sampled, self._brief_peak(ending))

    def _brief_peak(self, ending: ProcessExit) -> int:
        """Return the peak between two samples, which only the kernel's high-water mark shows.

        That includes files which were mapped meanwhile. So it counts only where they cannot be the cause.
        """
        peak = ending.memory - max(self.meter.mapped, ending.mapped)
        unseen = peak - max(self.memory, ending.sampled)
        if unseen < _SLIGHT and peak <= self.limits.memory_mb * MB:
            return peak
        enough = unseen // 10 - self._written  # a file can be mapped several times
        return 0 if _hold([*self._inputs, *self._roots], enough) else peak

    def exceeded_limit(self, printed: int) -> tuple[Status, str] | None:
        """Return the status and reason for a limit that was passed, if any. `printed` bytes count as output."""
        limits = self.limits
        if self.processes > limits.processes:
            return "failed", f"The command ran more than its limit of {limits.processes} processes at once."
        if self.memory > limits.memory_mb * MB:
            return "memory", f"The command used more than its limit of {limits.memory_mb} MB of memory."
        if self._written + printed > limits.output_mb * MB:
            return "failed", f"The command wrote more than its limit of {limits.output_mb} MB of output."
        return None


def _hold(folders: Iterable[Path], size: int) -> bool:
    """Return whether the files in these folders, or that their links lead to, come to this many bytes."""
    for folder in folders:
        for place, _, names in os.walk(folder):
            for name in names:
                with suppress(OSError):
                    size -= Path(place, name).stat().st_size
                if size <= 0:
                    return True
    return size <= 0
