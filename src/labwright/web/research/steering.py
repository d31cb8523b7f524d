"""Deciding at a gate, advising and resuming."""

from collections.abc import Iterator
from contextlib import contextmanager

from labwright import api
from labwright.core.errors import BadInput, LabwrightError
from labwright.core.run_folder import RunFolder, Visit
from labwright.core.stages import Stage
from labwright.sandbox.outputs import tree_size
from labwright.web.access import Conflict
from labwright.web.accounts.quotas import require_storage
from labwright.web.errors import web_errors
from labwright.web.jobs import queue
from labwright.web.jobs.in_request import run_in_child
from labwright.web.models import Run
from labwright.web.research import options, tracking, uploads
from labwright.web.research.schemas import Decision, PlanChange, Uploads


def resume(run: Run, budget: float | None = None, model: str | None = None) -> None:
    require_idle(run)
    state = tracking.state_of(run)
    if state.status == "done":
        raise Conflict("The run is finished.", "To have the paper changed, give feedback on it.")
    if state.waiting:
        raise Conflict("The run waits for your decision.", "Approve, edit or reject its work.")
    if model and not run.model:
        raise BadInput("The demo replays a recording, so it takes no model.")
    run.model = model or run.model
    options.choose_budget(run, budget)
    queue.enqueue(run, "resume", settings=options.job_settings(run))


def awaited(run: Run, at: str | None = None) -> Visit:
    require_idle(run)
    state = tracking.state_of(run)
    if not state.waiting:
        raise Conflict("The run is not waiting for a decision.", "Reload the page to see where it stands.")
    if at and at != mark_of(state.finished[-1]):
        raise Conflict("The run has changed since you looked at it.", "Reload the page, and look at it again.")
    return state.finished[-1]


def mark_of(visit: Visit) -> str:
    return f"{visit.stage}-{visit.version}"


def approve(run: Run, at: str | None, budget: float | None = None) -> None:
    with _deciding(run, budget):
        api.approve(run.folder, at=awaited(run, at))


def reject(run: Run, reason: str, at: str | None, budget: float | None = None) -> None:
    with _deciding(run, budget):
        api.reject(run.folder, reason, at=awaited(run, at))


def edit(run: Run, text: str, at: str | None) -> None:
    with _deciding(run), uploads.scratch(run.owner) as job_dir:
        folder = RunFolder.open(run.folder)
        awaited(run, at)
        run_in_child(run, job_dir, "edit", text=text, visit=api.editable(folder).visit.model_dump())


def change_plan(run: Run, change: PlanChange) -> None:
    with _deciding(run), uploads.scratch(run.owner) as job_dir:
        if (visit := awaited(run, change.at)).stage != Stage.experiment_design:
            raise Conflict("The run is not waiting for a decision on its plan.")
        run_in_child(
            run, job_dir, "change_plan", fields=change.model_extra, alpha=change.alpha, visit=visit.model_dump()
        )


def add_papers(run: Run, decision: Decision, files: Uploads) -> None:
    with _deciding(run), uploads.scratch(run.owner) as place:
        visit = awaited(run, decision.at)
        if not (papers := uploads.save(files["papers"], place / "papers")):
            raise BadInput("No paper was sent.", "Choose a file.")
        require_storage(run.owner, tree_size(place))
        run_in_child(run, place, "add_papers", files=list(map(str, papers)), visit=visit.model_dump())


@contextmanager
def _deciding(run: Run, budget: float | None = None) -> Iterator[None]:
    """Wrap a decision: word its errors for the web, and afterwards queue the run unless it still waits."""
    if budget is not None:  # One that would be refused must not leave the decision half made.
        options.choose_budget(run, budget)
    with web_errors(run.folder):
        yield
    run.refresh_from_db()
    queue.refresh(run)
    try:
        if not run.waiting:
            resume(run, budget)
    except LabwrightError as error:
        refusal = Conflict(f"Your decision is saved, but the run cannot go on yet. {error.cause}", error.remedy)
        queue.store(run, {"message": str(refusal)})
        raise refusal from error


def guide(run: Run, text: str, stage: str | int | None) -> str:
    queue.require_not_imported(run)
    require_storage(run.owner)
    with web_errors(run.folder):
        said, passed = api.leave_advice(run.folder, text, stage)
    return f"{said} The run has already come to that stage, so it may not read it." if passed else said


def require_idle(run: Run) -> None:
    queue.require_not_imported(run)
    queue.require_idle(run)
