"""The runner: takes the stages in order, stores what each makes, and records how the run ended."""

import asyncio
import shlex
import traceback
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from labwright.core.disk import REMEDY, as_disk_full, reporting_full_disk, sync_tree
from labwright.core.errors import DiskFull, LabwrightError, Paused, RunFailed
from labwright.core.event_log import EventLog, Listener
from labwright.core.events import RunEnded, RunStarted, StageEnded, StageStarted
from labwright.core.file_watch import InputsChanged
from labwright.core.files import write_text
from labwright.core.manifest import MANIFEST_FILE, seal
from labwright.core.run_folder import SHIPPED_RECORDING, RunFolder, RunState, Status
from labwright.core.stages import FIRST_STAGE, LAST_STAGE, Stage
from labwright.experiments.frozen_code import store_code_once
from labwright.llm.budget import Budget
from labwright.pipeline.dry_run import LAST_OF_A_DRY_RUN, estimate_trials
from labwright.pipeline.history import OUTPUT_FILE
from labwright.pipeline.integrity import require_inputs, require_unchanged
from labwright.pipeline.knowledge.recall import uses_knowledge
from labwright.pipeline.recovery.stages import recover
from labwright.pipeline.recovery.trials import may_run_again
from labwright.pipeline.rewind import rewind, unseal
from labwright.pipeline.run import Run
from labwright.pipeline.stages.experiment.outputs import Code, Execution
from labwright.pipeline.steering.advice import take_advice
from labwright.pipeline.steering.decision_log import record_acts, standing_rejections
from labwright.pipeline.steering.decisions import pass_gate
from labwright.pipeline.steering.estimate import forecast
from labwright.pipeline.steering.pauses import pause_points
from labwright.pipeline.workflow import StageCode, stages_of

if TYPE_CHECKING:
    from labwright.llm import Recording


async def run_stages(
    folder: RunFolder,
    listener: Listener | None,
    *,
    to_stage: int | None = None,
    from_stage: int | None = None,
    attended: bool = False,
    dry_run: bool = False,
) -> None:
    """Run the stages that are left, until the run ends, pauses or fails. The caller holds the folder."""
    stages, pauses = stages_of(folder.state), pause_points(folder.state, attended=attended)
    was_running = folder.state.status == "running"
    require_inputs(folder)
    if from_stage:
        rewind(folder, from_stage)
    store_code_once(folder.root, map(folder.path, folder.state.finished), at_rest=True)
    folder.state.set_status("running")
    how_to_resume = f"Continue with `labwright resume {shlex.quote(str(folder.root))}`."
    try:
        with reporting_full_disk(folder.root):
            log = EventLog(folder.logs, listener)
            run = Run(folder, stages, log, _recording_of(folder.state))
            await _run_and_record_the_end(
                run, to_stage, pauses, how_to_resume, dry_run=dry_run, was_running=was_running
            )
    except DiskFull as error:
        raise DiskFull(error.cause, f"{REMEDY} Nothing that had been saved is lost. {how_to_resume}") from error


def _recording_of(state: RunState) -> "Recording | None":
    if not state.recording:
        return None
    from labwright.llm import Recording

    return Recording(Path(__file__).parent / state.recording, extend=state.recording != SHIPPED_RECORDING)


async def _run_and_record_the_end(
    run: Run, to_stage: int | None, pauses: set[int], how_to_resume: str, *, dry_run: bool, was_running: bool
) -> None:
    """Run the stages, seal a finished run, and save its status however it ends."""
    try:
        try:
            record_acts(run.folder, run.log)
            run.log.emit(RunStarted(spend=run.log.spend.model_copy()))
            await _prepare(run, was_running=was_running)
            finished = await _announce_and_run(run, LAST_OF_A_DRY_RUN if dry_run else to_stage, pauses)
            as_asked = f"It has finished {Stage(to_stage or LAST_STAGE).name}, as asked."
            pause_message = await estimate_trials(run) if dry_run else as_asked
        finally:
            await run.close()
        if finished and not (run.root / MANIFEST_FILE).exists():
            execution = run.latest(Execution)
            require_unchanged(run.folder, execution.frozen if execution else None)
            seal(run.folder)
            if not _has_interrupted_trials(run):
                (await run.lab()).drop_checkpoints()
    except (asyncio.CancelledError, KeyboardInterrupt):
        with suppress(DiskFull):
            _record_end(run, "interrupted", "")
        raise
    except Exception as caught:
        error = as_disk_full(caught, run.root) or caught
        if not isinstance(error, LabwrightError):
            write_text(run.folder.logs / "crash.txt", traceback.format_exc())
            cause = f"Labwright itself failed at {run.state.stage}: {error!r}. The details are in logs/crash.txt."
            _record_end(run, "failed", cause)
            raise RunFailed(cause, how_to_resume) from error
        place = f"Stopped at {run.state.stage}. " if run.state.stage else ""
        remedy = f"{error.remedy} {how_to_resume}" if error.resumable else error.remedy
        with suppress(DiskFull):  # the run then shows as interrupted, and the first error says more
            _record_end(
                run, "paused" if isinstance(error, Paused) else "failed", f"{error.cause} {error.remedy}", error
            )
        raise error.reworded(place + error.cause, remedy.strip()) from caught
    if not finished:
        _record_end(run, "paused", pause_message)
    elif failure := _describe_failed_trials(run):
        _record_end(run, "failed", failure)
        remedy = f"The tables and the report are in {run.folder.deliverables} all the same."
        if _has_interrupted_trials(run):
            remedy += f" Trials that were interrupted from outside can run again. {how_to_resume}"
        else:
            remedy += " Fix your code or plan, and run `labwright experiment` again with a new --out."
        raise RunFailed(failure, remedy)
    else:
        _record_end(run, "done", "")


def _has_interrupted_trials(run: Run) -> bool:
    """Whether a resume of this finished run would run trials again."""
    trials = run.every(Execution)[-1].trials if run.state.kind == "experiment" else []
    return any(may_run_again(trial, run.root) for trial in trials)


async def _prepare(run: Run, *, was_running: bool) -> None:
    """Begin to watch the inputs and the frozen code, and repair what is damaged."""
    # A machine with no sandbox should be refused before any model has been paid.
    lab = await run.lab()
    if not run.state.versions:
        sync_tree(run.root)
    lab.watch.add(run.folder.inputs)
    await recover(run, was_running=was_running)


async def _announce_and_run(run: Run, to_stage: int | None, pauses: set[int]) -> bool:
    """Tell the user what lies ahead, run the stages, and export for the venue. True if no stage is left."""
    if run.state.kind == "research" and not run.state.finished:
        await (await run.lab()).connect()
        run.say(run.field.announcement)
        for warning in run.field.warnings:
            run.say(warning, warning=True)
    if run.state.recording:
        run.say("The model's replies are a recording. The experiments, statistics, checks and PDF are made now.")
    elif run.state.kind == "research" and not run.state.finished:
        run.say(forecast(run.state))
        if run.settings.check_model:
            from labwright.llm.model_check import check_new_models

            await check_new_models(run.settings, run.root, run.log)
    finished = await _run_steps(run, to_stage, pauses)
    if finished and run.settings.venue and not (run.root / MANIFEST_FILE).exists():
        from labwright.pipeline.export import export_for_its_venue

        await export_for_its_venue(run)
    return finished


async def _run_steps(run: Run, to_stage: int | None, pauses: Collection[int]) -> bool:
    """Run stage after stage from wherever the record ends. True if no stage is left."""
    run.pauses = pauses
    _approve_automatically(run)
    while step := _next_step(run):
        await asyncio.sleep(0)  # Ctrl-C lands here if the stage before awaited nothing.
        if run.state.waiting:
            waiting = Stage(run.state.finished[-1].stage).label
            raise Paused(
                f"The run waits for a decision on {waiting}.",
                "Use `labwright approve`, `reject` or `edit`.",
                code="waiting",
            )
        if to_stage and step.stage > to_stage:
            return False
        Budget(run.settings, run.log).check_time()
        await _run_step(run, step)
        if run.stopping:
            raise run.stopping
        if step.stage == to_stage:
            return _next_step(run) is None
    return True


def _next_step(run: Run) -> StageCode | None:
    state = run.state
    if run.feedback:
        first = state.returns[-1].target
    else:
        first = state.finished[-1].stage + 1 if state.finished else FIRST_STAGE
    steps = (step for step in run.stages.values() if step.stage >= first and not _is_kept(state, step.stage))
    return next((step for step in steps if step.applies(run)), None)


def _is_kept(state: RunState, stage: Stage) -> bool:
    """Whether a stage is skipped, because the return that is under way does not name it for redoing."""
    for back in state.returns:
        under_way = all(visit.stage < back.origin for visit in state.finished[back.after :])
        if under_way and back.redo and back.target <= stage <= back.origin and stage not in back.redo:
            return True
    return False


async def _run_step(run: Run, step: StageCode) -> None:
    """Run one stage, and save its output and where the run goes next."""
    # A process that was killed as it took a finished run back has left a seal that would never be renewed.
    if (run.root / MANIFEST_FILE).exists():
        unseal(run.folder)
    stage = step.stage
    run.begin(run.folder.begin(stage.value, stage.name))
    with run.log.under(StageStarted(number=stage, name=stage.name)):
        take_advice(run.folder, run.log)
        try:
            output = await step.perform(run)
        except Exception:
            await _require_unchanged_inputs(run)  # a changed input would be the cause
            raise
        await _require_unchanged_inputs(run)
        run.write(OUTPUT_FILE, output)
        sync_tree(run.out)
        # One atomic write finishes the stage and says where the run goes next.
        run.state.finished.append(run.visit)
        if run.going_back:
            run.state.returns.append(run.going_back)
        run.state.current, run.state.spend, run.state.waiting = None, run.log.spend, _needs_approval(run)
        run.folder.save()
        store_code_once(run.root, [run.out])
        if run.going_back:
            run.say(f"Going back to {Stage(run.going_back.target).name}: {run.going_back.reason}")
        _approve_automatically(run)
        run.log.emit(StageEnded(number=stage, name=stage.name))


async def _require_unchanged_inputs(run: Run) -> None:
    """Raise InputsChanged if a file changed while the stage ran.

    The stage then starts afresh. Code is kept, since only its trials give results.
    """
    try:
        (await run.lab()).require_unchanged()
    except InputsChanged:
        if run.stages[run.stage].makes not in (Code, Execution):
            run.state.current = None
        raise


def _needs_approval(run: Run) -> bool:
    # A failed check is put to nobody, so nobody can let it through.
    if run.going_back and run.stage != Stage.research_decision:
        return False
    was_rejected = any(act.stage == run.stage for act in standing_rejections(run.state))
    return run.stage.row.gate or run.stage in run.pauses or was_rejected


def _approve_automatically(run: Run) -> None:
    """Pass the gate that the run waits at, unless the user asked to pause there."""
    if run.state.waiting and run.state.finished[-1].stage not in run.pauses:
        pass_gate(run.folder, run.log, "automatic")


def _describe_failed_trials(run: Run) -> str:
    """Say which trials of `labwright experiment` failed, if any. With no model to repair them, they fail the run."""
    trials = run.every(Execution)[-1].trials if run.state.kind == "experiment" else []
    failed = [trial for trial in trials if trial.status != "ok"]
    if not failed:
        return ""
    first = failed[0]
    return (
        f"{len(failed)} of {len(trials)} trials did not succeed. The first ended as {first.status}: {first.reason} "
        f"Its log is in trials/{first.id}/."
    )


def _record_end(run: Run, status: Status, message: str, error: LabwrightError | None = None) -> None:
    """Save the run's final status, and file its notes in the knowledge base."""
    run.state.set_status(status, message, error)
    run.state.spend = run.log.spend
    try:
        # First, since a run that is saved as done is never taken up again.
        if status in ("done", "failed") and uses_knowledge(run):
            from labwright.pipeline.knowledge.archive import archive

            archive(run, error)
    finally:
        run.folder.save()
    run.log.emit(RunEnded(status=status, message=run.state.message, cause=error.cause if error and error.code else ""))
