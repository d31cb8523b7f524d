"""Runs trials through a job folder, at the end of an SSH connection or in a synced folder."""

import asyncio
import json
import re
import time
from pathlib import Path
from typing import Protocol

from pydantic import ValidationError

from labwright.core.errors import RunFailed
from labwright.core.event_log import EventLog
from labwright.core.events import Notice
from labwright.core.files import hash_file, hash_value
from labwright.experiments.executors.file_store import InputPacker, upload
from labwright.experiments.executors.job_folder import ARCHIVE_NAME, REQUEST_NAME, Heartbeat, JobFolderState
from labwright.experiments.executors.protocol import RunningTrial, TrialInputs, TrialReport, TrialRequest
from labwright.experiments.executors.result_archive import WorkerFailed, fetch, unpack
from labwright.experiments.hardware import Machine

POLL = 0.2
_AHEAD = 1000
"""Enough to keep the worker busy while the coordinator is away."""
_SILENT_SECONDS = 10


class Transport(Protocol):
    """Carries the coordinator's messages to a job folder."""

    version: str
    """What the worker's heartbeat must say."""
    how_to_start: str
    """A sentence for a user who has no worker."""

    async def ask(self, *message: object, body: bytes = b"") -> bytes:
        """Send a message to the job folder, and return its reply. `JobFolder.answer` lists the messages."""

    async def close(self, requests: list[str]) -> None:
        """Withdraw these requests, and disconnect."""


class JobFolderExecutor:
    def __init__(self, transport: Transport, run: str, scratch: Path, log: EventLog, wait_seconds: float) -> None:
        self._transport, self._run, self._log, self._wait_seconds = transport, run, log, wait_seconds
        self._packer = InputPacker(scratch)
        self._sent: set[str] = set()
        self._sending, self._collecting = asyncio.Lock(), asyncio.Lock()
        self._requests: dict[str, str] = {}
        self._archives: dict[str, str] = {}
        self._awaited: dict[str, asyncio.Future[str]] = {}
        self._poller: asyncio.Task[None] | None = None
        self._heartbeat: Heartbeat | None = None
        self._seen: str | None = None
        self._warned = False

    async def machines(self) -> list[Machine]:
        if not self._heartbeat:
            await self._poll_once()  # reaching the job folder may take long, and is no wait for a worker
            since = time.monotonic()
            while not await self._poll_once():
                self._check_silence(since)
                await asyncio.sleep(POLL)
            assert self._heartbeat
            if self._heartbeat.sandbox == "none":
                self._log.emit(
                    Notice(text="The worker runs code without a sandbox, as the settings ask.", warning=True)
                )
        return [self._heartbeat.machine]

    def window(self, at_once: int) -> int:
        return at_once + _AHEAD

    async def running(self) -> list[RunningTrial]:
        return self._heartbeat.running if self._heartbeat and not self._warned else []

    async def run(self, request: TrialRequest, inputs: TrialInputs, kept: Path) -> TrialReport:
        async with self._sending:
            request.given = await self._send(inputs)
            # By this name a resumed run finds the request, or its archive, where it left it. One that got other files
            # has another name.
            limits = [request.seconds, request.memory_mb, request.output_mb]
            name = f"{self._run}-{hash_value([request.trial, request.given, *limits])[:20]}"
            inherited = name in self._requests or name in self._archives
            if not inherited:
                self._requests[name] = f"{time.time_ns()}-{name}.json"
                await self._transport.ask("post", self._requests[name], body=request.model_dump_json().encode())
        archive, file = kept.with_suffix(".tar"), await self._await_archive(name)
        since = time.monotonic()
        while not await self._collect(file, archive, request.output_mb):
            if time.monotonic() - since > self._wait_seconds:
                await self._forget(name)
                raise RunFailed(f"The results of {request.trial} never arrived whole.", "Resuming runs it again.")
            await asyncio.sleep(5 * POLL)
        await self._forget(name)
        try:
            return unpack(archive, kept)
        except WorkerFailed:
            if not inherited:
                raise
        return await self.run(request, inputs, kept)  # the user may have fixed the fault before resuming

    async def close(self) -> None:
        if self._poller:
            self._poller.cancel()
        await self._transport.close(list(self._requests.values()))

    async def _send(self, inputs: TrialInputs) -> str:
        listing, files = await self._packer.pack(inputs)
        if listing not in self._sent:
            lacking = json.loads(await self._transport.ask("lacking", list(files)))
            await upload(files, lacking, lambda pieces, body: self._transport.ask("put", pieces, body=body))
            self._sent.add(listing)
        return listing

    async def _await_archive(self, name: str) -> str:
        if name not in self._archives:
            arrival = self._awaited[name] = asyncio.get_running_loop().create_future()
            if not self._poller or self._poller.done():
                self._poller = asyncio.create_task(self._poll_for_results())
            try:
                await arrival
            finally:
                del self._awaited[name]
        return self._archives[name]

    async def _collect(self, file: str, archive: Path, output_mb: int) -> bool:
        """Download a result archive, and return whether it is whole. It may be only half synced."""
        async with self._collecting:
            await fetch(lambda offset: self._transport.ask("read", file, offset), archive, output_mb)
        return hash_file(archive) == file.split(".")[1]

    async def _forget(self, name: str) -> None:
        request = self._requests.pop(name, None)
        await self._transport.ask("remove", [request] if request else [], [self._archives[name]])
        del self._archives[name]

    async def _poll_for_results(self) -> None:
        heard = time.monotonic()
        try:
            while self._awaited:
                if await self._poll_once():
                    heard = time.monotonic()
                for name in self._awaited.keys() & self._archives.keys():
                    if not self._awaited[name].done():
                        self._awaited[name].set_result(name)
                        heard = time.monotonic()
                self._check_silence(heard)
                await asyncio.sleep(POLL)
        except Exception as error:  # it belongs to those who wait
            if waiting := next((arrival for arrival in self._awaited.values() if not arrival.done()), None):
                waiting.set_exception(error)

    async def _poll_once(self) -> bool:
        """Poll the job folder, note new archives, and return True if the worker's heartbeat changed.

        The clocks of two machines are never compared.
        """
        state = JobFolderState.model_validate_json(await self._transport.ask("look"))
        is_first = self._seen is None
        if is_first:  # take over what this run left there before it was resumed
            self._requests = self._own(state.requests, REQUEST_NAME) | self._requests
        for name, file in self._own(state.archives, ARCHIVE_NAME).items():
            if is_first or name in self._requests:
                self._archives.setdefault(name, file)
        previous, self._seen = self._seen, state.heartbeat
        if is_first or state.heartbeat == previous:
            return False
        try:
            heartbeat = Heartbeat.model_validate_json(state.heartbeat)
        except ValidationError:  # half synced
            return False
        if heartbeat.version != self._transport.version:
            return False
        self._heartbeat, self._warned = heartbeat, False
        return True

    def _own(self, files: list[str], pattern: re.Pattern[str]) -> dict[str, str]:
        """Return this run's files among these, by the names of their requests. Of two with one name, the first."""
        matches = filter(None, map(pattern.fullmatch, reversed(files)))
        return {match[2]: match[0] for match in matches if match[2].startswith(self._run)}

    def _check_silence(self, since: float) -> None:
        """Warn if the worker has been silent for a while, and raise once that passes `wait_seconds`."""
        silent = time.monotonic() - since
        if silent > self._wait_seconds:
            raise RunFailed(f"No worker has answered for {self._wait_seconds:g} seconds.", self._transport.how_to_start)
        if silent > _SILENT_SECONDS * (6 if self._heartbeat else 1) and not self._warned:
            self._warned = True
            self._log.emit(Notice(text=f"Waiting for a worker. {self._transport.how_to_start}"))
