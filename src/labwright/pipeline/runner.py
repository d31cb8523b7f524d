"""The runner: takes the stages in order, stores what each makes, and follows a stage that sends the run back."""

import asyncio
from collections.abc import Collection

from labwright.core.disk import sync_tree
from labwright.core.errors import Paused
from labwright.core.events import StageEnded, StageStarted
from labwright.core.folder import Visit
from labwright.core.manifest import MANIFEST_FILE
from labwright.core.watch import InputsChanged
from labwright.models.budget import Budget
from labwright.pipeline.artifacts.study import Code, Execution
from labwright.pipeline.context import OUTPUT_FILE, Run
from labwright.pipeline.rewinding import withdraw
from labwright.pipeline.stage import Stage
from labwright.pipeline.steering.acts import standing_rejections
from labwright.pipeline.steering.advice import rejections, take_advice
from labwright.pipeline.steering.decisions import pass_gate
from labwright.pipeline.steering.points import made_by

_DECIDES_THE_COURSE = 15


async def execute(run: Run, to_stage: int | None, pauses: Collection[int]) -> bool:
    """Run from wherever the record ends. True if no stage is left."""
    _pass_unless_asked(run, pauses)
    while stage := _next_stage(run):
        await asyncio.sleep(0)  # Ctrl-C lands here if the stage before awaited nothing.
        if run.state.waiting:
            waiting = made_by(run.state.finished[-1].stage)
            raise Paused(f"The run waits for a decision on {waiting}.", "Use `labwright approve`, `reject` or `edit`.")
        if to_stage and stage.number > to_stage:
            return False
        Budget(run.settings, run.log).check_time()
        await _visit(run, stage, pauses)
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


async def _visit(run: Run, stage: Stage, pauses: Collection[int]) -> None:
    # A process that was killed as it took a finished run back has left a seal that would never be renewed.
    if (run.root / MANIFEST_FILE).exists():
        withdraw(run.folder)
    run.stage, run.visit, run.going_back = stage, run.folder.begin(stage.number, stage.name), None
    with run.log.under(StageStarted(number=stage.number, name=stage.name)):
        take_advice(run.folder, run.log)
        try:
            output = await stage.perform(run, afresh=_was_rejected(run))
        except Exception:
            await _require_unchanged_inputs(run)  # a changed input would be the cause
            raise
        await _require_unchanged_inputs(run)
        run.write(OUTPUT_FILE, output)
        sync_tree(run.out)
        # One atomic write finishes the stage and says where the run goes next.
        run.state.finished.append(run.visit)
        run.state.returns += [run.going_back] if run.going_back else []
        run.state.current, run.state.spend, run.state.waiting = None, run.log.spend, _needs_approval(run, pauses)
        run.folder.save()
        if run.going_back:
            run.say(f"Going back to {run.stages[run.going_back.target].name}: {run.going_back.reason}")
        _pass_unless_asked(run, pauses)
        run.log.emit(StageEnded(number=stage.number, name=stage.name))


async def _require_unchanged_inputs(run: Run) -> None:
    """A stage that may have read a changed file starts afresh. Code is kept, since only its trials give results."""
    try:
        (await run.lab()).require_unchanged()
    except InputsChanged:
        if run.stage.makes not in (Code, Execution):
            run.state.current = None
        raise


def _was_rejected(run: Run) -> bool:
    """Not on a later pass through a loop, when the stage's last visit already answers the rejection."""
    last = Visit(stage=run.visit.stage, version=run.visit.version - 1)
    return bool(rejections(run)) and last not in run.state.finished


def _needs_approval(run: Run, pauses: Collection[int]) -> bool:
    number = run.stage.number
    # A failed check is put to nobody, so nobody can let it through.
    if run.going_back and number != _DECIDES_THE_COURSE:
        return False
    return run.stage.gate or number in pauses or any(act.stage == number for act in standing_rejections(run.state))


def _pass_unless_asked(run: Run, pauses: Collection[int]) -> None:
    if run.state.waiting and run.state.finished[-1].stage not in pauses:
        pass_gate(run.folder, run.log, "automatic")
