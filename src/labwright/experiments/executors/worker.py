"""Runs a trial on this machine: builds the environment, sandboxes the command and keeps its files."""

import asyncio
import os
import re
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from filelock import FileLock, Timeout

from labwright.core.disk import is_full
from labwright.core.env import home
from labwright.core.errors import RunFailed
from labwright.core.files import read_text, slug
from labwright.experiments.attempts import was_interrupted
from labwright.experiments.checkpoints import TrialFolder
from labwright.experiments.environment import Environment, build
from labwright.experiments.executors.code_copies import CodeCopies
from labwright.experiments.executors.protocol import RunningTrial, TrialInputs, TrialReport, TrialRequest
from labwright.experiments.hardware import MPS, Machine, survey, usable_cores
from labwright.experiments.trial import TrialHost
from labwright.sandbox import JobLimits, Sandbox, SandboxJob, collect, remove_tree
from labwright.sandbox.gpu_self_test import self_test_gpus

T = TypeVar("T")
_SHORT_SECONDS = 0.5


@dataclass
class _LiveOutput:
    began: float = field(default_factory=time.monotonic)
    tail: bytes = b""

    def append(self, chunk: bytes) -> None:
        self.tail = (self.tail + chunk)[-200:]

    def last_line(self) -> str:
        return re.split(r"[\r\n]", self.tail.decode("utf-8", "replace").strip())[-1]


class Worker:
    def __init__(self, sandbox: Sandbox, provide: Callable[[str], Awaitable[Environment]] | None = None) -> None:
        """`provide` returns the environment for some pins. By default it is built."""
        self.sandbox = sandbox
        self._provide = provide or (lambda pins: build(pins, sandbox))
        self.machine = survey(sandbox)
        self._environments: dict[Path, Environment] = {}
        self._copies = CodeCopies()
        self._building = asyncio.Lock()
        self._live: dict[str, _LiveOutput] = {}
        self._untested_gpus = set(self.machine.gpus) - {MPS}

    def running(self) -> list[RunningTrial]:
        return [
            RunningTrial(trial=trial, seconds=time.monotonic() - live.began, line=live.last_line())
            for trial, live in self._live.items()
        ]

    async def execute(
        self,
        request: TrialRequest,
        inputs: TrialInputs,
        kept: Path,
        places: Path,
        make_way: Callable[[], None] = lambda: None,
    ) -> TrialReport:
        """Run a trial in a folder under `places`, and copy its log, results.json and outputs/ into `kept`.

        That folder stays only if the trial has saved a checkpoint, and is interrupted. `make_way` is called if the
        next trial may start while this one's files are still being put away.
        """
        async with self._building:
            if inputs.pins not in self._environments:
                self._environments[inputs.pins] = await self._provide(read_text(inputs.pins))
        folder = TrialFolder(places / f"trial-{(request.checkpoint or os.urandom(10).hex())[:20]}")
        environment, work, is_over = self._environments[inputs.pins], folder.work, False

        def clear() -> None:
            if is_over or not (request.checkpoint and folder.last_saved()):
                remove_tree(folder.place)

        def on_ended(seconds: float) -> None:
            # A longer trial gains nothing by it, and may have left much on the disk.
            if seconds < _SHORT_SECONDS and not (request.pinned or request.gpus):
                loop.call_soon_threadsafe(make_way)

        loop = asyncio.get_running_loop()
        async with AsyncExitStack() as stack:
            gpus = await stack.enter_async_context(self._claim("GPU", list(self.machine.gpus), request.gpus))
            await self.test_gpus(gpus)
            own_cores = request.cores if request.pinned else 0
            cores = await stack.enter_async_context(self._claim("core", usable_cores(self.sandbox), own_cores))
            stack.callback(clear)
            await folder.prepare(request.seconds)
            stack.enter_context(self._copies.placed(inputs.code, work, kept.parent))
            (work / "trial.json").write_bytes(request.description.encode())
            live = self._live[request.trial] = _LiveOutput()
            stack.callback(self._live.pop, request.trial, None)
            job = SandboxJob(
                command=environment.command(request.command),
                folder=work,
                log=folder.log,
                limits=JobLimits(request.seconds - folder.earlier.seconds, request.memory_mb, request.output_mb),
                inputs=inputs.folders,
                readable=environment.readable,
                hidden=environment.hidden,
                variables=environment.variables(request.threads),
                cores=cores if self.machine.python.system == "linux" else (),
                gpus=gpus,
                listener=live.append,
                on_opened=folder.note_opened,
                on_ended=on_ended,
            )
            full_disk = asyncio.create_task(_until_a_disk_is_full(work))
            stack.callback(full_disk.cancel)
            outcome = await self.sandbox.run(job)
            disk_was_full = full_disk.done() or is_full(work)
            kept.mkdir(exist_ok=True)
            folder.copy_log(kept / "log.txt")
            for name in ("results.json", "outputs"):
                collect(work / name, kept / name)
            # What was saved on a full disk may lack parts.
            is_over = disk_was_full or not was_interrupted(outcome, folder.place)
        return TrialReport(
            status=outcome.status,
            reason=outcome.reason,
            resumed=folder.earlier.count,
            seconds=folder.earlier.seconds + outcome.seconds,
            peak_memory_mb=outcome.peak_memory_mb,
            data_read=sorted(name for name in {*folder.opened, *outcome.opened} if name.startswith("data/")),
            sandbox=self.sandbox.name,
            disk_was_full=disk_was_full,
            stopped_by=outcome.stopped_by,
            ran_on=TrialHost(
                host=self.machine.host,
                python=environment.python or self.machine.python.version,
                image=self.sandbox.image,
                cores=cores,
                gpus=[self.machine.gpus[gpu] for gpu in gpus],
            ),
        )

    async def test_gpus(self, gpus: Sequence[str]) -> None:
        """Raise unless a job can start CUDA on these GPUs. One that has passed is not tried again."""
        if untested := [gpu for gpu in gpus if gpu in self._untested_gpus]:
            await self_test_gpus(self.sandbox, untested)
            self._untested_gpus.difference_update(untested)

    @asynccontextmanager
    async def _claim(self, kind: str, parts: Sequence[T], count: int) -> AsyncIterator[list[T]]:
        """Wait for `count` of these cores or GPUs, and hold them by file locks, as workers may share a computer."""
        if count > len(parts):
            raise RunFailed(f"A trial needs {count} {kind}(s), and {self.machine.host} has {len(parts)}.")
        while True:
            with ExitStack() as locks:
                held: list[T] = []
                for part in parts:
                    if len(held) < count and _lock(locks, f"{slug(self.machine.host)}-{kind}-{part}"):
                        held.append(part)
                if len(held) == count:
                    yield held
                    return
            await asyncio.sleep(0.05)


async def _until_a_disk_is_full(work: Path) -> None:
    """Return once the disk of the trial's folder, or of the temporary folder, is full."""
    while not (is_full(work) or is_full(Path(tempfile.gettempdir()))):
        await asyncio.sleep(0.05)


def _lock(locks: ExitStack, name: str) -> bool:
    try:
        locks.enter_context(FileLock(home() / "locks" / name, blocking=False))
    except Timeout:
        return False
    return True


class LocalExecutor:
    """Runs trials on this machine. Nothing is packed or copied on the way."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._seats: dict[int, asyncio.Semaphore] = {}

    async def machines(self) -> list[Machine]:
        return [self._worker.machine]

    def window(self, at_once: int) -> int:
        """Return twice `at_once`: as many as run, and as many again whose files are being put away."""
        return 2 * at_once

    async def run(self, request: TrialRequest, inputs: TrialInputs, kept: Path) -> TrialReport:
        seats = self._seats.setdefault(request.at_once, asyncio.Semaphore(request.at_once))
        await seats.acquire()
        with ExitStack() as seat:
            seat.callback(seats.release)
            return await self._worker.execute(request, inputs, kept, kept.parent, make_way=seat.close)

    async def running(self) -> list[RunningTrial]:
        return self._worker.running()

    async def close(self) -> None:
        """Do nothing: a local trial ends with the task that awaits it."""
