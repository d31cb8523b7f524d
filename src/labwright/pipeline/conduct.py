"""Holds a run folder while its stages run, and records how the run ended, whatever happens."""

import asyncio
import shlex
import traceback

from labwright.core.errors import LabwrightError, Paused, RunFailed
from labwright.core.events import RunEnded, RunStarted
from labwright.core.files import write_text
from labwright.core.folder import RunFolder, Status
from labwright.core.log import EventLog, Listener
from labwright.core.manifest import MANIFEST_FILE, seal
from labwright.pipeline.artifacts.study import Execution
from labwright.pipeline.context import Run
from labwright.pipeline.courses import stages_of
from labwright.pipeline.demo import demo_recording, fetch_demo_papers
from labwright.pipeline.knowledge.recall import uses_knowledge
from labwright.pipeline.rehearsal import LAST_STAGE, rehearse
from labwright.pipeline.rewinding import rewind
from labwright.pipeline.runner import execute
from labwright.pipeline.steering.acts import commit
from labwright.pipeline.steering.estimate import forecast
from labwright.pipeline.steering.points import pause_points


async def conduct(
    folder: RunFolder,
    listener: Listener | None,
    *,
    to_stage: int | None = None,
    from_stage: int | None = None,
    attended: bool = False,
    dry_run: bool = False,
) -> None:
    """The caller holds the folder."""
    stages, pauses = stages_of(folder.state), pause_points(folder.state, attended=attended)
    if from_stage:
        rewind(folder, from_stage)
    folder.state.status, folder.state.message = "running", ""
    log = EventLog(folder.logs, listener)
    commit(folder, log)
    run = Run(folder, stages, log, demo_recording(folder.state) if folder.state.demo else None)
    log.emit(RunStarted(spend=log.spend.model_copy()))
    again = f"Continue with `labwright resume {shlex.quote(str(folder.root))}`."
    try:
        try:
            finished = await _work(run, LAST_STAGE if dry_run else to_stage, pauses)
            halt = await rehearse(run) if dry_run else f"It has finished stage {to_stage}, as asked."
        finally:
            await run.close()
    except LabwrightError as error:
        place = f"Stopped at {run.state.stage}. " if run.state.stage else ""
        remedy = f"{error.remedy} {again}" if error.resumable else error.remedy
        _end(run, "paused" if isinstance(error, Paused) else "failed", f"{error.cause} {error.remedy}")
        raise type(error)(place + error.cause, remedy.strip(), resumable=error.resumable) from error
    except (asyncio.CancelledError, KeyboardInterrupt):
        _end(run, "interrupted", "")
        raise
    except Exception as error:
        write_text(folder.logs / "crash.txt", traceback.format_exc())
        cause = f"Labwright itself failed at {run.state.stage}: {error!r}. The details are in logs/crash.txt."
        _end(run, "failed", cause)
        raise RunFailed(cause, again) from error
    if not finished:
        _end(run, "paused", halt)
        return
    if not (folder.root / MANIFEST_FILE).exists():
        seal(folder)
    if failure := _failed_trials(run):
        _end(run, "failed", failure)
        raise RunFailed(failure, f"The tables and the report are in {folder.deliverables} all the same.")
    _end(run, "done", "")


async def _work(run: Run, to_stage: int | None, pauses: set[int]) -> bool:
    # A machine with no sandbox should be refused before any model has been paid.
    lab = await run.lab()
    if run.state.kind == "research" and not run.state.finished:
        await lab.connect()
        run.say(run.field.announcement)
        for warning in run.field.warnings:
            run.say(warning, warning=True)
    if run.state.demo:
        await fetch_demo_papers(run.folder, lab)
        run.say("The model's replies are a recording. The experiments, statistics, checks and PDF are made now.")
    elif run.state.kind == "research" and not run.state.finished:
        run.say(forecast(run.state))
    finished = await execute(run, to_stage, pauses)
    if finished and run.settings.venue and not (run.root / MANIFEST_FILE).exists():
        from labwright.pipeline.exporting import export_for_its_venue

        await export_for_its_venue(run)
    return finished


def _failed_trials(run: Run) -> str:
    """With no model to repair them, failed trials fail the run."""
    trials = run.every(Execution)[-1].trials if run.state.kind == "experiment" else []
    failed = [trial for trial in trials if trial.status != "ok"]
    if not failed:
        return ""
    first = failed[0]
    return (
        f"{len(failed)} of {len(trials)} trials did not succeed. The first ended as {first.status}: {first.reason} "
        f"Its log is in trials/{first.id}/."
    )


def _end(run: Run, status: Status, message: str) -> None:
    run.state.status, run.state.message, run.state.spend = status, message.strip(), run.log.spend
    try:
        # First, since a run that is saved as done is never taken up again.
        if status in ("done", "failed") and uses_knowledge(run):
            from labwright.pipeline.knowledge.archive import archive

            archive(run)
    finally:
        run.folder.save()
    run.log.emit(RunEnded(status=status, message=run.state.message))
