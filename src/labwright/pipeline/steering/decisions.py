"""Passing a gate, and rejecting what a paused run waits on."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from labwright.core.errors import BadInput
from labwright.core.event_log import EventLog
from labwright.core.events import Decider, Steered
from labwright.core.run_folder import RunFolder, RunState, Visit
from labwright.core.stages import Stage
from labwright.pipeline.revision.versions import version_of
from labwright.pipeline.rewind import drop_visits, unseal, visited_stages, visits_before
from labwright.pipeline.steering.advice import check_user_text, take_advice, without_private_values
from labwright.pipeline.steering.decision_log import is_registered, record_acts


@contextmanager
def open_to_steer(run: str | os.PathLike[str]) -> Iterator[tuple[RunFolder, EventLog]]:
    """Open and lock a research run that is not working, and give its folder and event log."""
    folder = RunFolder.open(Path(run))
    if folder.state.kind != "research":
        raise BadInput(f"{run} is no research run, so there is nothing to steer.")
    with folder.hold():
        log = EventLog(folder.logs)
        # It would change the sealed record of a finished run.
        if folder.state.waiting:
            take_advice(folder, log)
        yield folder, log


def awaited(state: RunState, at: Visit | None = None) -> Visit:
    """Return the visit that the run waits on, or raise BadInput.

    `at` is the one that was shown, in case someone else was quicker.
    """
    if not state.waiting:
        raise BadInput("The run is not waiting for a decision.", "`labwright status` says where it stands.")
    if at and at != state.finished[-1]:
        raise BadInput("The run has changed since you looked at it.", "Look at it again.")
    return state.finished[-1]


def pass_gate(folder: RunFolder, log: EventLog, by: Decider) -> None:
    """Record the approval of the last finished visit, and stop waiting."""
    visit, folder.state.waiting = folder.state.finished[-1], False
    record_acts(folder, log, Steered(action="approve", by=by, stage=visit.stage, version=visit.version))


def reject(run: str | os.PathLike[str], reason: str, *, by: Decider = "person", at: Visit | None = None) -> str:
    """Set aside what the run waits on. `resume` then has it done again, with the reason in the prompts."""
    from labwright.pipeline.steering.artifacts import as_text, editable_part, history_of, subject_of

    reason = check_user_text(reason, "reason")
    with open_to_steer(run) as (folder, log):
        state, reason = folder.state, without_private_values(reason, folder)
        visit = awaited(state, at)
        subject = subject_of(history_of(folder), visit.stage)
        part = editable_part(subject[1]) if subject else None
        act = Steered(action="reject", by=by, stage=visit.stage, version=visit.version, text=reason)
        act.detail = as_text(part) if part else ""
        act.after_registration = is_registered(state) and visit.stage not in (
            Stage.hypothesis_gen,
            Stage.experiment_design,
        )
        target = _set_aside(folder, visit)
        state.stage = target.name
        state.set_status("paused", f"Rejected: {Stage(visit.stage).label}. The run returns to {target.name}.")
        record_acts(folder, log, act)
        unseal(folder)
        caveat = "The demo's recorded replies cannot take up the reason." if state.recording else ""
        return f"{state.message} {caveat}".strip()


def rejection_target(folder: RunFolder, visit: Visit) -> Stage:
    """Return the stage from which the run is redone if this visit is rejected."""
    stage, revising = Stage(visit.stage), version_of(folder.state) > 1
    # These ask a model only if there is something to fix. Otherwise the reason would reach nobody.
    asked = revising or (folder.path(visit) / "journal").exists()
    if stage in (Stage.iterative_refine, Stage.paper_revision) and asked:
        return stage
    # In a revision, the outline and the first draft belong to an earlier version.
    if revising and stage.after_rejection < Stage.paper_revision < stage:
        return Stage.paper_revision
    return stage.after_rejection


def _set_aside(folder: RunFolder, visit: Visit) -> Stage:
    """Rewind to the rejection's target stage, and return it. Dropped visits count towards no limit."""
    state, target = folder.state, rejection_target(folder, visit)
    if visit.stage == Stage.experiment_design and visited_stages(state)[-2] != Stage.hypothesis_gen:
        # A follow-up round began with the design. The latest hypotheses belong to the round before, which stands.
        drop_visits(folder, visits_before(state, Stage.experiment_design))
        state.returns[-1].target = Stage.hypothesis_gen
    else:
        drop_visits(folder, visits_before(state, target))
    return target
