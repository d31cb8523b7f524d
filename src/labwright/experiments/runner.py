"""Runs frozen code as trials, side by side. A trial runs again only if it was interrupted from outside."""

import asyncio
import os
import random
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from labwright.core.concurrency import side_by_side
from labwright.core.disk import REMEDY, move, sync, sync_tree
from labwright.core.errors import BadInput, DiskFull, LabwrightError
from labwright.core.event_log import EventLog
from labwright.core.events import Notice, TrialEnded, TrialsPlanned
from labwright.core.file_watch import FileWatch, InputsChanged
from labwright.core.files import hash_files, hash_value, json_bytes, read_text, slug, write_text
from labwright.core.large_data import LargeData
from labwright.core.settings import Settings
from labwright.experiments.attempts import (
    ATTEMPTS_AT_ONCE,
    attempts_set_aside,
    missing_module,
    set_attempt_aside,
    was_interrupted,
)
from labwright.experiments.checkpoints import remove_all_but_checkpoints
from labwright.experiments.data import FETCHED, hash_data, record_data_read
from labwright.experiments.design import Experiment, Params, TrialLimits
from labwright.experiments.environment import Environment, PackagesUnavailable
from labwright.experiments.executors.progress import reporting_progress
from labwright.experiments.executors.protocol import TrialInputs, TrialReport, TrialRequest
from labwright.experiments.executors.selection import choose_executor, run_key
from labwright.experiments.executors.worker import Worker
from labwright.experiments.frozen_code import Frozen, code_folder, freeze, read_pins
from labwright.experiments.hardware import Hardware
from labwright.experiments.placeholders import fill_command
from labwright.experiments.plan import Plan
from labwright.experiments.run_packages import RunPackages
from labwright.experiments.trial import Trial
from labwright.experiments.trial_results import InvalidResults, read_results
from labwright.sandbox import Mirrors, Sandbox, collect, remove_tree


class Lab:
    """Runs a study's trials, with the files under `data`, and stores trials/, code/ and environments/ under `root`.

    `sandbox`, `cores` and `memory_mb` are this machine's, for work that is no trial. Trials run on `hardware`.
    """

    hardware: Hardware
    """Known once `connect` or `run` has been called."""

    def __init__(
        self, root: Path, data: Path, settings: Settings, sandbox: Sandbox, log: EventLog, tested: Path | None = None
    ) -> None:
        self.root = root
        self.sandbox = sandbox
        self._settings = settings
        self._log = log
        self._scratch = root / ".scratch"
        self._requests: dict[str, Sequence[str]] = {}
        self.packages = RunPackages(root, settings, sandbox, log)
        here = Worker(sandbox, self.packages.build)
        self.cores, self.memory_mb = here.machine.cores, settings.memory_mb or here.machine.memory_mb
        self._executor = choose_executor(settings, here, root, self._scratch, log)
        self.watch = FileWatch()
        self.use_data(data, tested)

    def use_data(self, data: Path, tested: Path | None = None) -> None:
        """Give later shells and trials these data. The experiments that a test reads get `tested`, if it is given."""
        self.data, self._tested = data, tested or data
        self._hashes, self._mirrors = {}, {}
        for folder in dict.fromkeys([self._tested, data]):
            large = LargeData(folder)
            self.watch.add(folder)
            self.watch.add_files(large.places.values())
            large.require(folder.parent.parent)
            self._hashes[folder], self._fetched = hash_data(folder)
            if large.files:
                folder.mkdir(exist_ok=True)  # an archive of the run may have dropped it
            self._mirrors[folder] = Mirrors(folder, self._scratch, large.places, confined=self.sandbox.name != "none")

    def data_input(self, folder: Path | None = None) -> dict[str, Path | Mirrors]:
        """Return the input that gives a job data/, if there are data. By default they are the shell's."""
        mirrors = self._mirrors[folder or self.data]
        return {"data": mirrors} if mirrors.folder.is_dir() else {}

    def _data_for(self, plan: Plan, experiment: Experiment) -> Path:
        return self._tested if self._tested != self.data and experiment.id in plan.on_tested_data else self.data

    async def connect(self) -> Hardware:
        """Connect to the executor, and update and return `hardware`."""
        settings, machines = self._settings, await self._executor.machines()
        # A Dask worker's threads are its owner's choice.
        own = {"memory_mb": settings.memory_mb, "slots": None if settings.executor == "dask" else settings.jobs}
        own = {name: value for name, value in own.items() if value}
        self.hardware = Hardware([machine.model_copy(update=own) for machine in machines], settings.jobs)
        return self.hardware

    async def close(self) -> None:
        """Stop every trial, here or on a worker, and remove the scratch folders but for checkpoints."""
        try:
            await self._executor.close()
        finally:
            changed_copies = self._changed_copies()
            for mirrors in self._mirrors.values():
                mirrors.clear()
            self.clean()
            has_large_data = [folder for folder, mirrors in self._mirrors.items() if mirrors.elsewhere]
            if changed_copies or ((has_large_data or self._scratch.exists()) and self.watch.changed()):
                self.drop_checkpoints()  # one may hold what the change led to
            else:
                for folder in has_large_data:
                    LargeData(folder).accept_links_from(self.root)

    def accept_fetched(self, name: str) -> None:
        """Give later trials the data set that the run has just put under data/fetched/."""
        self.watch.accept(self.data / FETCHED / name)
        self._mirrors[self.data].clear()
        self._fetched = hash_data(self.data)[1]

    def require_unchanged(self, *folders: Path, files: Iterable[str] = ()) -> None:
        """Stop the run if anyone has changed a watched file. The arguments are those of `FileWatch.changed`."""
        if paths := self.watch.changed(*folders, files=files):
            changed = [path.as_posix().removeprefix(f"{self.root.as_posix()}/") for path in paths]
            remedy = "Put the files back as they were. To use other data or code, start a new run."
        elif changed := self._changed_copies():
            remedy = "Use a sandbox, or code that writes nothing under data/."
        else:
            return
        names = ", ".join(changed[:5]) + (f" and {len(changed) - 5} more files" if changed[5:] else "")
        raise InputsChanged(
            f"Something changed {names} while the run was working. No trial that could have seen that counts.", remedy
        )

    def _changed_copies(self) -> list[str]:
        return [f"the trials' copy of data/{name}" for own in self._mirrors.values() for name in own.changed_copies()]

    def scratch(self) -> Path:
        """Make a scratch folder on the run's own file system. `clean` removes these."""
        self._scratch.mkdir(exist_ok=True)
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def clean(self) -> None:
        remove_all_but_checkpoints(self._scratch)

    def drop_checkpoints(self) -> None:
        remove_tree(self._scratch)

    async def pin(self, packages: Sequence[str]) -> str:
        """Pin these packages, and return their environment's name, which within a run is always the same for them."""
        folder = self.root / "environments"
        request = folder / "requests" / hash_value(sorted(set(packages)))[:16]
        if not request.exists() or read_text(request) not in (path.stem for path in folder.glob("*.txt")):
            python = (await self.connect()).machines[0].python
            pins = await self.packages.resolve(packages, "".join(map(read_text, sorted(folder.glob("*.txt")))), python)
            if self._settings.executor == "local":
                await self.packages.build(pins)
            name = hash_value(pins)[:16]
            write_text(folder / f"{name}.txt", pins)
            write_text(request, name)
        name = read_text(request)
        self._requests[name] = packages
        return name

    async def environment(self, name: str) -> Environment:
        """Build the named environment on this machine, with the nearest wheels if the workers' do not suit it."""
        pins = read_pins(self.root, name)
        try:
            return await self.packages.build(pins)
        except PackagesUnavailable:
            if self._settings.executor == "local" or name not in self._requests:
                raise
        return await self.packages.build(await self.packages.resolve(self._requests[name], pins, self.sandbox.python))

    async def freeze(self, plan: Plan, source: Path) -> Frozen:
        frozen = freeze(plan, source, await self.pin(plan.packages), self.root, self.scratch())
        for code in {frozen.source, *frozen.code.values()}:
            self.watch.add(code_folder(self.root, code))
            sync_tree(code_folder(self.root, code))
        sync(self.root / "code")
        return frozen

    async def run(self, frozen: Frozen, *, pilot: bool = False) -> list[Trial]:
        """Run or reuse every trial of the plan, and return them all, failed ones too, in the plan's order."""
        plan, hardware = frozen.plan, await self.connect()
        at_once = hardware.parallel(plan)
        self._log.emit(TrialsPlanned(total=plan.trial_count, pilot=pilot))
        window = asyncio.Semaphore(self._executor.window(at_once))
        limits = plan.limits.model_copy(update={"memory_mb": hardware.memory_mb(plan)})
        threads = hardware.threads(plan)
        common: dict[str, Any] = dict(limits) | {"at_once": at_once, "threads": threads, "pinned": plan.timed}
        common["cores"] = threads if limits.cores or plan.timed else 0
        finished: dict[str, list[Trial]] = {}
        ready = {experiment.id: asyncio.Event() for experiment in plan.experiments}

        async def run_experiment(experiment: Experiment) -> None:
            for need in experiment.needs:
                await ready[need].wait()
            needs = {need: [trial for trial in finished[need] if trial.status == "ok"] for need in experiment.needs}
            inputs = self._inputs_for(frozen, experiment, needs)
            setting = await self._checkpoint_setting(inputs, needs, pilot)

            async def run_trial(trial: Trial) -> Trial:
                # A resumed trial would time only what was left to do.
                checkpoint = None if experiment.timed else hash_value([trial.id, trial.fetched, setting])
                return await self._reuse_or_run(trial, experiment, inputs, common | {"checkpoint": checkpoint}, window)

            trials = [
                self._plan_trial(frozen, experiment, condition, cell, seed, needs, limits, pilot)
                for condition in experiment.condition_params
                for cell in experiment.cells
                for seed in frozen.seeds(experiment)
            ]
            # A machine that warms up, or gets busy, must not favour one condition's timings.
            turns = random.Random(trials[0].id).sample(trials, len(trials)) if experiment.timed else trials
            done = {trial.id: trial for trial in await side_by_side(map(run_trial, turns))}
            finished[experiment.id] = [done[trial.id] for trial in trials]
            ready[experiment.id].set()

        with reporting_progress(self._executor, self._log):
            await side_by_side(run_experiment(experiment) for experiment in plan.experiments)
        return [trial for experiment in plan.experiments for trial in finished[experiment.id]]

    async def _checkpoint_setting(self, inputs: TrialInputs, needs: dict[str, list[Trial]], pilot: bool) -> str:
        """Hash what must be the same, besides a trial's id, for it to go on from a checkpoint."""
        given = [trial.files for trials in needs.values() for trial in trials]
        if self._settings.executor != "local":  # a worker serves other runs too, such as this one's reproduction
            return hash_value([pilot, given, run_key(self.root)])
        # A trial here may have read a file that was changed, and then put back after Labwright had been killed.
        installed = list((await self.packages.existing.contents()).stamps.values()) if self.packages.existing else []
        return hash_value([pilot, given, self.watch.last_written(*self._hashes, inputs.code), installed])

    def _plan_trial(
        self,
        frozen: Frozen,
        experiment: Experiment,
        condition: str,
        cell: Params,
        seed: int,
        needs: dict[str, list[Trial]],
        limits: TrialLimits,
        pilot: bool,
    ) -> Trial:
        """Make the record of a trial that has yet to run. Its id depends on all that could change its result."""
        lacking = [name for name, trials in needs.items() if not trials]
        trial = Trial(
            id="",
            experiment=experiment.id,
            condition=condition,
            cell=cell,
            params=experiment.condition_params[condition] | cell,
            seed=seed,
            status="failed",
            reason=f"It needs {lacking[0]}, of which no trial succeeded." if lacking else "",
            command=fill_command(experiment, condition, cell, seed),
            code=frozen.code[experiment.id],
            environment=frozen.environment_of(experiment.id),
            data=self._hashes[self._data_for(frozen.plan, experiment)],
            needs=[needed.id for trials in needs.values() for needed in trials],
        )
        identity = trial.model_dump(exclude={"ran_on": True, "limits": {"cores", "gpus"}})
        # A pilot must show what more hardware does. A counted trial gets no second chance by it.
        asked = [limits.cores, limits.gpus] if pilot and (limits.cores or limits.gpus) else []
        key = hash_value([identity, sorted(experiment.metrics), *asked])[:10]
        trial.id = f"{experiment.id}-{slug(condition)}-{seed}-{key}"
        trial.limits, trial.fetched = limits, self._fetched
        while self._failed_before_a_download(earlier := self._stored(trial)) and not lacking:
            trial.id += "-f"
        if earlier and earlier.ran_into_a_changed_limit(limits):
            trial.id += f"-{hash_value(limits)[:4]}"
        return trial

    def _failed_before_a_download(self, earlier: Trial | None) -> bool:
        """Return whether this stored trial failed, and a data set that it may have lacked was fetched since."""
        return earlier is not None and earlier.status == "failed" and earlier.fetched != self._fetched

    def _stored(self, trial: Trial) -> Trial | None:
        record = trial.folder(self.root) / "record.json"
        try:
            return Trial.model_validate_json(record.read_bytes()) if record.exists() else None
        except ValueError as error:  # a resume sets any other damaged trial aside
            raise BadInput(f"{record}, of an earlier version of the paper, is damaged.", "Restore it.") from error

    def _inputs_for(self, frozen: Frozen, experiment: Experiment, needs: dict[str, list[Trial]]) -> TrialInputs:
        folders = self.data_input(self._data_for(frozen.plan, experiment))
        if needs:
            needed = self.scratch()
            # Without a sandbox a trial can add files there, and a mirror that has one is not used again.
            folders["inputs"] = Mirrors(needed, self._scratch) if self.sandbox.name == "none" else needed
            for name, trials in needs.items():
                lay_out_inputs(frozen.plan.by_id[name], trials, self.root, needed)
        pins = self.root / "environments" / f"{frozen.environment_of(experiment.id)}.txt"
        code = code_folder(self.root, frozen.code[experiment.id])
        self.watch.add(code)
        return TrialInputs(code, folders, pins)

    async def _reuse_or_run(
        self,
        planned: Trial,
        experiment: Experiment,
        inputs: TrialInputs,
        common: dict[str, Any],
        window: asyncio.Semaphore,
    ) -> Trial:
        """Return the stored trial, or else run it. An interrupted attempt is set aside, and followed by another.

        So is one that fails after going on from a checkpoint, which the interruption may have left half written.
        """
        if stored := self._stored(planned):
            self._announce(stored, reused=True)
            return stored
        while True:
            trial, kept = planned.model_copy(deep=True), self._scratch / os.urandom(8).hex()
            async with window:
                disk_was_full = await self._attempt(trial, experiment, inputs, common, kept)
            # The next trial starts while this one waits for the disk.
            await asyncio.to_thread(_write_record, trial, kept)
            interrupted = disk_was_full or was_interrupted(trial, kept)
            is_last = interrupted and attempts_set_aside(self.root, trial.id) + 1 >= ATTEMPTS_AT_ONCE
            if trial.resumed and trial.status != "ok" and not interrupted:
                what = f"did not succeed from its checkpoint. {trial.reason} It runs again from the start"
            elif disk_was_full or (interrupted and not is_last):
                what = f"was interrupted. {trial.reason} It runs again"
            else:
                move(kept, trial.folder(self.root))
                if trial.resumed:
                    self._log.emit(Notice(text=f"Trial {trial.id} went on from its checkpoint."))
                self._announce(trial, reused=False)
                return trial
            place = set_attempt_aside(self.root, trial.id, kept)
            self._log.emit(Notice(text=f"Trial {trial.id} {what}; this attempt is in {place}/.", warning=True))
            if is_last and disk_was_full:
                raise DiskFull(f"The disk of {self.root}, or of the temporary folder, is full during trials.", REMEDY)

    async def _attempt(
        self, trial: Trial, experiment: Experiment, inputs: TrialInputs, common: dict[str, Any], kept: Path
    ) -> bool:
        """Run a trial into `kept`, and fill in its record. True if a disk was full meanwhile."""
        description = json_bytes({"condition": trial.condition, "params": trial.params, "seed": trial.seed})
        kept.mkdir(parents=True)
        (kept / "trial.json").write_bytes(description)
        if trial.reason:
            return False
        request = TrialRequest(trial=trial.id, command=trial.command, description=description.decode(), **common)
        try:
            report = await self._executor.run(request, inputs, kept)
        except (OSError, LabwrightError):  # a file that has gone is the likely cause
            self.require_unchanged()
            raise
        data = inputs.folders.get("data")
        opened = (data.source_of(name.removeprefix("data/")) for name in report.data_read if isinstance(data, Mirrors))
        self.require_unchanged(inputs.code, files=opened)
        report.data_read = record_data_read(report.data_read, kept)
        if self.packages.existing:
            await self.packages.existing.as_recorded(read_text(inputs.pins))
        report.ran_on.executor = self._settings.executor
        await asyncio.to_thread(_fill_record, report, trial, experiment, kept)
        return report.disk_was_full

    def _announce(self, trial: Trial, *, reused: bool) -> None:
        self._log.emit(
            TrialEnded(
                trial=trial.id, status=trial.status, seconds=trial.seconds, data_read=trial.data_read, reused=reused
            )
        )


def _write_record(trial: Trial, kept: Path) -> None:
    """Write a trial's record.json, and sync its folder to disk, before the folder gets its final name."""
    trial.files = hash_files(kept)
    (kept / "record.json").write_bytes(json_bytes(trial))
    sync_tree(kept)


def _fill_record(report: TrialReport, trial: Trial, experiment: Experiment, kept: Path) -> None:
    """Copy a worker's report into the trial, and read its results from `kept`, wherever it ran."""
    for name, value in report:
        if name in Trial.model_fields:
            setattr(trial, name, value)
    if report.disk_was_full:  # even one that exits with 0 may have lost part of what it wrote
        trial.status, trial.reason = "failed", "A disk was full while it ran."
    elif report.status == "ok":
        try:
            trial.results = read_results(kept, experiment)
        except InvalidResults as error:
            trial.status, trial.reason = "invalid", str(error)
    elif report.stopped_by == "limit" and report.reason.endswith("MB of output."):
        trial.reason += " The plan's limits.output_mb sets that."
    elif module := missing_module(kept):
        trial.reason += f" It imports {module}, which is neither in its code nor among the installed packages."


def lay_out_inputs(experiment: Experiment, trials: Sequence[Trial], root: Path, inputs: Path) -> None:
    """Copy an experiment's outputs under `inputs` for those that need it, a folder a trial if it has several."""
    (inputs / experiment.id).mkdir(parents=True, exist_ok=True)
    for trial in trials:
        place = inputs / experiment.id / (trial.id if experiment.trial_count > 1 else "")
        for name in ("trial.json", "results.json"):
            collect(trial.folder(root) / name, place / name)
        collect(trial.folder(root) / "outputs", place)
