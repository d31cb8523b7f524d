"""The runner: takes the stages in order, stores what each makes, and follows a stage that sends the run back."""

import shutil

from labwright.pipeline.context import OUTPUT_FILE, Run
from labwright.pipeline.stage import Stage
from labwright.record.errors import BadInput
from labwright.record.events import StageEnded, StageStarted
from labwright.record.folder import RunFolder
from labwright.record.manifest import MANIFEST_FILE


async def execute(run: Run, to_stage: int | None) -> bool:
    """Run from wherever the record ends. True if no stage is left."""
    while stage := _next_stage(run):
        if to_stage and stage.number > to_stage:
            return False
        await _visit(run, stage)
        if run.stopping:
            raise run.stopping
        if stage.number == to_stage:
            return _next_stage(run) is None
    return True


def _next_stage(run: Run) -> Stage | None:
    if run.feedback:
        first = run.state.returns[-1].target
    else:
        first = run.state.finished[-1].stage + 1 if run.state.finished else 1
    return next((stage for stage in run.stages.values() if stage.number >= first and stage.applies(run)), None)


async def _visit(run: Run, stage: Stage) -> None:
    run.stage, run.visit, run.going_back = stage, run.folder.begin(stage.number, stage.name), None
    with run.log.under(StageStarted(number=stage.number, name=stage.name)):
        output = await stage.function(run, **{name: run.latest(kind) for name, kind in stage.reads.items()})
        run.write(OUTPUT_FILE, output)
        # One atomic write finishes the stage and says where the run goes next.
        run.state.finished.append(run.visit)
        run.state.returns += [run.going_back] if run.going_back else []
        run.state.current, run.state.spend = None, run.log.spend
        run.folder.save()
        if run.going_back:
            run.say(f"Going back to {run.stages[run.going_back.target].name}: {run.going_back.reason}")
        elif stage.gate:
            run.say(f"The gate at {stage.name} was approved automatically.")
        run.log.emit(StageEnded(number=stage.number, name=stage.name))


def rewind(folder: RunFolder, stage: int) -> None:
    """Forget the latest visit to a stage and all that followed. Their folders stay."""
    state = folder.state
    visited = [visit.stage for visit in (*state.finished, *([state.current] if state.current else []))]
    if stage not in visited:
        raise BadInput(f"The run has not been through stage {stage}, so it cannot be redone from there.")
    kept = len(visited) - 1 - visited[::-1].index(stage)
    # Redoing is a second chance if code that has had counted trials could come out otherwise, or a round is forgotten.
    rewritten = stage <= 10 and 12 in visited[kept:]
    repaired = any(any(folder.path(visit).glob("repair-*")) for visit in state.finished[kept:])
    forgotten = any(back.after > kept and back.target <= 13 for back in state.returns) and 12 in visited[kept:]
    state.redone_after_results |= rewritten or repaired or forgotten
    state.finished, state.current, state.status = state.finished[:kept], None, "running"
    state.returns = [back for back in state.returns if back.after <= kept]
    folder.save()
    shutil.rmtree(folder.deliverables, ignore_errors=True)
    (folder.root / MANIFEST_FILE).unlink(missing_ok=True)
