"""A remote worker's storage: it keeps the input files that it was sent, runs trials on them and packs the results."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from labwright.core.env import home
from labwright.core.errors import LabwrightError
from labwright.core.files import slug
from labwright.core.settings import SandboxName
from labwright.experiments.executors.file_store import FileStore
from labwright.experiments.executors.protocol import TrialInputs, TrialReport, TrialRequest
from labwright.experiments.executors.result_archive import WorkerFailure, pack
from labwright.experiments.executors.worker import Worker
from labwright.sandbox import Mirrors, choose_sandbox, remove_tree


def worker_store() -> FileStore:
    return FileStore(home() / "worker" / "files")


class WorkerCache:
    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self.store = worker_store()
        # By host, since a cluster's nodes may share a home folder but not its locks.
        places = home() / "worker" / "scratch" / slug(worker.machine.host)
        places.mkdir(mode=0o700, parents=True, exist_ok=True)
        _remove_abandoned_scratch(places)
        self._scratch = places / os.urandom(8).hex()
        self._lock = FileLock(self._scratch.with_suffix(".lock"), thread_local=False)
        self._lock.acquire()
        self._scratch.mkdir()
        self._checkpoints = home() / "worker" / "checkpoints" / places.name
        self._checkpoints.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._laid_out: dict[str, TrialInputs] = {}
        self._laying_out = asyncio.Lock()

    @classmethod
    async def open(cls, sandbox: SandboxName, image: str | None) -> "WorkerCache":
        return cls(Worker(await choose_sandbox(sandbox, image)))

    def holds(self, listing: str) -> bool:
        """Return whether the store has the listing with this hash, and every file in it."""
        if listing in self._laid_out:
            return True
        return not self.store.lacking([listing]) and not self.store.lacking(self.store.files_of(listing))

    async def perform(self, request: TrialRequest) -> Path:
        """Run a trial whose files are in the store, and return its result archive, which the caller must remove."""
        assert request.given
        kept = self._scratch / os.urandom(8).hex()
        answer: TrialReport | WorkerFailure
        try:
            async with self._laying_out:
                if request.given not in self._laid_out:
                    self._clear_mirrors()  # a user may have only so many watched at once
                    root = kept.with_suffix(".given")
                    self._laid_out[request.given] = await asyncio.to_thread(self.store.lay_out, request.given, root)
            with self._place_for(request) as places:
                answer = await self.worker.execute(request, self._laid_out[request.given], kept, places)
        except LabwrightError as error:
            answer = WorkerFailure(cause=f"On {self.worker.machine.host}: {error.cause}", remedy=error.remedy)
        except OSError as error:
            answer = WorkerFailure(
                cause=f"On {self.worker.machine.host}: {error}.", remedy="Check its disk's free space."
            )
        if isinstance(answer, WorkerFailure):
            remove_tree(kept)
        await asyncio.to_thread(pack, answer, kept, kept.with_suffix(".tar"))
        remove_tree(kept)
        return kept.with_suffix(".tar")

    @contextmanager
    def _place_for(self, request: TrialRequest) -> Iterator[Path]:
        """Yield the folder that outlives this worker, unless a worker that was given up still runs the trial there."""
        lock = FileLock(self._checkpoints / f"{request.checkpoint}.lock", blocking=False)
        with ExitStack() as stack:
            if request.checkpoint:
                with suppress(Timeout):
                    stack.enter_context(lock)
                    stack.callback(Path(lock.lock_file).unlink, missing_ok=True)
            yield self._checkpoints if lock.is_locked else self._scratch

    def _clear_mirrors(self) -> None:
        for inputs in self._laid_out.values():
            if isinstance(data := inputs.folders.get("data"), Mirrors):
                data.clear()

    def close(self) -> None:
        self._clear_mirrors()
        remove_tree(self._scratch)
        self._lock.release()
        Path(self._lock.lock_file).unlink(missing_ok=True)


def _remove_abandoned_scratch(places: Path) -> None:
    for folder in filter(Path.is_dir, places.iterdir()):
        with suppress(Timeout, FileNotFoundError), FileLock(folder.with_suffix(".lock"), blocking=False):
            remove_tree(folder)
            folder.with_suffix(".lock").unlink()
