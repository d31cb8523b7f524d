"""Runs trials as Dask tasks. Dask places them and replaces lost ones; files go to a worker that lacks them."""

import asyncio
import itertools
import logging
import os
import shlex
import signal
import time
from collections import Counter, defaultdict
from contextlib import AsyncExitStack, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import dask
from distributed import Client, KilledWorker, LocalCluster
from distributed.client import FutureCancelledError

from labwright.core.env import names_a_secret
from labwright.core.errors import BadInput, LabwrightError, RunFailed
from labwright.core.event_log import EventLog
from labwright.core.events import Notice
from labwright.core.settings import Settings
from labwright.experiments.executors import dask_tasks as tasks
from labwright.experiments.executors.file_store import InputPacker, upload
from labwright.experiments.executors.protocol import RunningTrial, TrialInputs, TrialReport, TrialRequest
from labwright.experiments.executors.result_archive import fetch, unpack
from labwright.experiments.hardware import Machine, usable_cores

_REFRESH_SECONDS = 1
_ATTEMPTS = 5
_QUIET = {"asynchronous": True, "silence_logs": logging.CRITICAL}
# Dask's web server would otherwise listen on every interface.
_NO_DASHBOARD = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}


class DaskExecutor:
    def __init__(self, settings: Settings, run: str, scratch: Path, log: EventLog) -> None:
        self._settings, self._log = settings, log
        self._setup: tasks.Setup = (run, settings.worker_sandbox or settings.sandbox, settings.image)
        self._packer = InputPacker(scratch)
        self._stack = AsyncExitStack()
        self._client: Any = None
        self._workers: dict[str, Machine] = {}
        self._futures: dict[str, Any] = {}
        self._watcher: asyncio.Task[None] | None = None
        self._fault: LabwrightError | None = None
        self._refreshing = asyncio.Lock()
        self._sending: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def machines(self) -> list[Machine]:
        self._client = self._client or await connect(self._settings, self._stack)
        await self._await_a_worker()
        machines = list(self._workers.values())
        # Batch jobs that are still queued will be like those that have started.
        expected = len(self._client.cluster.plan) if self._client.cluster else 0
        return machines + machines[:1] * (expected - len(machines))

    def window(self, at_once: int) -> int:
        """Return how many trials to hand over: twice `at_once`, so that no worker waits, unless `jobs` limits it."""
        return at_once if self._settings.jobs == at_once and self._settings.dask_cluster != "local" else 2 * at_once

    async def running(self) -> list[RunningTrial]:
        found = (await self._on_each(list(self._workers), tasks.running, self._setup)).values()
        return [
            RunningTrial.model_validate_json(text)
            for texts in found
            if isinstance(texts, list | tuple)
            for text in texts
        ]

    async def run(self, request: TrialRequest, inputs: TrialInputs, kept: Path) -> TrialReport:
        request.given, files = await self._packer.pack(inputs)
        archive, tries = kept.with_suffix(".tar"), Counter[str]()
        while max(tries.values(), default=0) < _ATTEMPTS:
            try:
                worker, path, first = await self._submit(request)
                tries[worker] += 1
                if path:
                    await fetch(partial(self._on, worker, tasks.read, path), archive, request.output_mb, first)
                    return unpack(archive, kept)
                await self._send(worker, files)
            except (FutureCancelledError, OSError) as error:  # the task was taken back, or its worker has left
                if self._fault:
                    raise self._fault from error
                self._require_the_scheduler()
                if isinstance(error, OSError):
                    tries["errors"] += 1
                    self._log.emit(Notice(text=f"Trial {request.trial} is sent again, after: {error}", warning=True))
            except KilledWorker as error:
                raise RunFailed(
                    f"Several Dask workers died while they ran {request.trial}.", "See their logs."
                ) from error
        raise RunFailed(
            f"Trial {request.trial} could not be brought to a Dask worker and back.", "See the workers' logs."
        )

    async def close(self) -> None:
        if self._watcher:
            self._watcher.cancel()
        if self._client and self._client.status == "running":
            with suppress(OSError, TimeoutError):
                await asyncio.wait_for(self._on_each(None, tasks.close_run, self._setup), 60)
        await self._stack.aclose()

    async def _submit(self, request: TrialRequest) -> tuple[str, str, bytes]:
        token = os.urandom(16).hex()
        arguments, key = (self._setup, token, request.model_dump_json()), tasks.key_of(token)
        self._futures[key] = self._client.submit(tasks.perform, *arguments, key=key, resources=self._resources(request))
        if not self._watcher or self._watcher.done():
            self._watcher = asyncio.create_task(self._watch())
        try:
            answer: tuple[str, str, bytes] = await self._futures[key]
        finally:
            self._futures.pop(key).release()
        return answer

    def _resources(self, request: TrialRequest) -> dict[str, int]:
        most = max((machine.memory_mb for machine in self._workers.values()), default=request.memory_mb)
        asked = {tasks.CORES: request.cores, tasks.MEMORY: min(request.memory_mb, most)}
        return {name: amount for name, amount in (asked | {tasks.GPUS: request.gpus}).items() if amount}

    async def _send(self, worker: str, files: dict[str, Path]) -> None:
        # By host, since workers on one host share their files.
        async with self._sending[self._workers[worker].host if worker in self._workers else worker]:
            lacking = await self._on(worker, tasks.lacking, self._setup, list(files))
            await upload(files, lacking, partial(self._on, worker, tasks.put, self._setup))

    async def _on(self, worker: str, function: Any, *arguments: object) -> Any:
        answer = (await self._on_each([worker], function, *arguments))[worker]
        if isinstance(answer, Exception):
            raise answer
        return answer

    async def _on_each(self, workers: list[str] | None, function: Any, *arguments: object) -> dict[str, Any]:
        """Run a function on these workers, or on all, and return the answers by address: an OSError if unreachable."""
        return dict(await self._client.run(tasks.attempt, function, *arguments, workers=workers, on_error="return"))

    async def _watch(self) -> None:
        """Register the workers that join while trials wait, and resubmit the trials that had no worker."""
        try:
            while self._futures:
                await asyncio.sleep(_REFRESH_SECONDS)
                before = set(self._workers)
                await self._await_a_worker()
                if self._workers.keys() - before:
                    # Dask does not look again at the tasks that it had found no worker for, so they are sent anew.
                    waiting = dict(self._futures)
                    placed = set(itertools.chain(*(await self._client.processing()).values()))
                    await self._client.cancel([f for key, f in waiting.items() if key not in placed and not f.done()])
        except Exception as error:  # it belongs to those who wait
            self._fault = error if isinstance(error, LabwrightError) else RunFailed(f"Dask failed: {error!r}.")
            await self._client.cancel(list(self._futures.values()))

    async def _await_a_worker(self) -> None:
        since, warned = time.monotonic(), False
        while not await self._refresh_workers():
            if time.monotonic() - since > self._settings.wait_seconds:
                cause = f"The Dask cluster has had no worker for {self._settings.wait_seconds:g} seconds."
                raise RunFailed(
                    cause, "Start one, look at the batch system's queue, or raise the setting wait_seconds."
                )
            if time.monotonic() - since > 10 and not warned:
                self._log.emit(Notice(text="Waiting for a Dask worker."))
                warned = True
            await asyncio.sleep(0.2)

    async def _refresh_workers(self) -> bool:
        async with self._refreshing:
            self._require_the_scheduler()
            present = await self._client.nthreads()
            self._workers = {address: machine for address, machine in self._workers.items() if address in present}
            if new := list(present.keys() - self._workers.keys()):
                answers = await self._on_each(new, tasks.register, self._setup, self._settings.memory_mb)
                for address, answer in answers.items():
                    if not isinstance(answer, OSError):  # it has left again
                        self._workers[address] = _machine(address, answer)
        return bool(self._workers)

    def _require_the_scheduler(self) -> None:
        if self._client.status != "running":
            raise RunFailed("The connection to Dask's scheduler was lost.", "Check the scheduler.")


def _machine(address: str, answer: Any) -> Machine:
    remedy = "Every worker needs the same version of labwright[dask] as this machine, and a sandbox."
    if isinstance(answer, BaseException):
        raise RunFailed(f"The Dask worker {address} cannot run trials: {answer}", remedy)
    if answer[0] != tasks.VERSION:
        raise RunFailed(f"The Dask worker {address} has Labwright {answer[0]}, and this is {tasks.VERSION}.", remedy)
    return Machine.model_validate_json(answer[1])


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """False for the timeouts that Dask leaves unread when a worker is killed. The lost trials run again."""
    error = record.exc_info[1] if record.exc_info else None
    return not (isinstance(error, TimeoutError) and "never retrieved" in record.getMessage())


async def connect(settings: Settings, stack: AsyncExitStack) -> Any:
    """Start or reach the Dask cluster, and return a client. Closing the stack ends all that was started."""
    name = settings.dask_cluster
    logging.getLogger("asyncio").addFilter(_is_worth_logging)
    stack.callback(logging.getLogger("asyncio").removeFilter, _is_worth_logging)
    try:
        cluster: Any = name if ":" in name else await stack.enter_async_context(_cluster(settings))
        if name in ("slurm", "pbs"):
            # Held at that size, so that a job that reaches its wall time is replaced.
            cluster.adapt(minimum_jobs=settings.dask_batch_jobs, maximum_jobs=settings.dask_batch_jobs)
            await cluster.scale(jobs=settings.dask_batch_jobs)
            await cluster
        client = Client(cluster, asynchronous=True, set_as_default=False)  # type: ignore[no-untyped-call]
        return await stack.enter_async_context(client)
    except (OSError, RuntimeError, ValueError) as error:
        said = " ".join(str(error).split())[-1000:]
        raise RunFailed(f"The Dask cluster {name} could not be reached: {said}", "See docs/machines.md.") from error


def _cluster(settings: Settings) -> Any:
    name = settings.dask_cluster
    if name == "local":
        # Trials are processes of their own anyway. A throwaway certificate keeps the machine's other users out.
        threads = settings.jobs or len(usable_cores())
        own: dict[str, Any] = {"n_workers": 1, "threads_per_worker": threads, "processes": False, "memory_limit": 0}
        own |= {"host": "127.0.0.1", "protocol": "tls", "security": True}
        return LocalCluster(scheduler_kwargs=_NO_DASHBOARD, **own, **_QUIET)  # type: ignore[no-untyped-call]

    # Importing it makes Ctrl-C end the process as a success, with nothing recorded.
    handler = signal.getsignal(signal.SIGINT)
    jobqueue = import_module("dask_jobqueue")
    signal.signal(signal.SIGINT, handler)

    config = dask.config.get(f"jobqueue.{name}")
    if not (config.get("cores") and config.get("memory")):
        raise BadInput(
            f"Dask's configuration does not say how large a {name} job is.",
            f"Set jobqueue.{name}.cores and jobqueue.{name}.memory in ~/.config/dask/jobqueue.yaml.",
        )
    options = _NO_DASHBOARD | dask.config.get(f"jobqueue.{name}.scheduler-options", {})
    # One worker a job, so that a trial can have all the job's cores.
    kind = jobqueue.SLURMCluster if name == "slurm" else jobqueue.PBSCluster
    job = _without_keys(kind.job_cls)
    return kind(job_cls=job, processes=config.get("processes") or 1, scheduler_options=options, **_QUIET)


def _without_keys(job: Any) -> Any:
    """Subclass a batch job so that it is submitted without the variables that hold keys, which Slurm stores."""
    unset = [word for name in os.environ if names_a_secret(name) for word in ("-u", name)]
    return type(job.__name__, (job,), {"submit_command": shlex.join(["env", *unset, job.submit_command])})
