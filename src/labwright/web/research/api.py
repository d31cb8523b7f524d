"""The operations on research runs and on the knowledge base."""

from typing import Any

from django.http import HttpRequest
from ninja import Query, Router, Status

from labwright.core.errors import BadInput
from labwright.web.access import OR_SHARED, to_change, to_read, user_of
from labwright.web.jobs import queue
from labwright.web.models import Run
from labwright.web.research import create, gates, knowledge, listing, revising_api, schemas, sharing, steering
from labwright.web.research import options as choices
from labwright.web.research.schemas import RunOut, openapi_of_form, read_form

router = Router(tags=["research"])
router.add_router("", revising_api.router)


@router.get("/options", response=choices.Options)
def options(request: HttpRequest) -> choices.Options:
    """What you may choose for a new run."""
    return choices.options_of(user_of(request))


@router.get("/estimate", response=choices.Estimate)
def estimate(request: HttpRequest, sizes: Query[schemas.Sizes]) -> choices.Estimate:
    """What a new run may cost, and how long it may take. It needs no key."""
    return choices.estimate_for(user_of(request), **sizes.model_dump())


@router.get("/runs", response=schemas.RunList)
def list_runs(request: HttpRequest, q: str = "", status: schemas.Status | None = None, page: int = 1) -> object:
    """Your runs, newest first, 25 to a page. `q` searches their questions."""
    found = listing.runs_of(user_of(request), q, status, page)
    return {"items": list(found), "count": found.paginator.count, "pages": found.paginator.num_pages}


@router.post(
    "/runs",
    response={201: RunOut},
    openapi_extra=openapi_of_form(schemas.NewRun, several=("data", "papers"), one=("code",)),
)
def start_run(request: HttpRequest) -> Status[Run]:
    """Start a run. `code` is a zip or tar.gz of a folder."""
    return Status(201, create.start(user_of(request), *read_form(request, schemas.NewRun, "data", "papers", "code")))


@router.post(
    "/runs/preview",
    response=dict[str, Any],
    openapi_extra=openapi_of_form(schemas.RequestBody, several=("data", "papers")),
)
def preview_files(request: HttpRequest) -> object:
    """The `columns` of data that a run might be given, and the `problems` of its data and papers. Nothing is kept.

    A column has its name, what it holds and whether it identifies people, but no number and no row.
    """
    return create.preview(user_of(request), read_form(request, schemas.RequestBody, "data", "papers")[1])


@router.post("/runs/demo", response={201: RunOut})
def start_demo(request: HttpRequest, body: schemas.NewDemo = schemas.NewDemo()) -> Status[Run]:  # noqa: B008
    """Start the demo, a real study with recorded replies. It needs no key."""
    return Status(201, create.start_demo(user_of(request), body.pause))


@router.post(
    "/runs/import", response={201: RunOut}, openapi_extra=openapi_of_form(schemas.RequestBody, one=("archive",))
)
def import_run(request: HttpRequest) -> Status[Run]:
    """Add a run that was made on the command line, from a zip or tar.gz of its folder. It is read-only."""
    if len(archives := read_form(request, schemas.RequestBody, "archive")[1]["archive"]) != 1:
        raise BadInput("An import takes one file, as `archive`.")
    return Status(201, create.import_run(user_of(request), archives[0]))


@router.get("/runs/{key}", response=RunOut, auth=OR_SHARED)
def read_run(request: HttpRequest, key: str) -> RunOut:
    """Where a run stands."""
    seen = to_read(request, key, part="paper")
    withheld = {"model": "", "message": "", "model_calls": None, "budget_usd": None, "cost_usd": None}
    return RunOut.from_orm(seen.run).model_copy(update={"id": seen.key} | ({} if seen.may_see("record") else withheld))


@router.delete("/runs/{key}", response={204: None})
def delete_run(request: HttpRequest, key: str) -> Status[None]:
    """Delete a run that is not working, with all its files."""
    queue.delete(to_change(request, key))
    return Status(204, None)


@router.post("/runs/{key}/stop", response=RunOut)
def stop_run(request: HttpRequest, key: str) -> Run:
    """Interrupt a run. It takes a moment, and the run can be resumed."""
    queue.stop(run := to_change(request, key))
    return run


@router.post("/runs/{key}/resume", response=RunOut)
def resume_run(request: HttpRequest, key: str, body: schemas.Resumption = schemas.Resumption()) -> Run:  # noqa: B008
    """Go on with a run that has paused, failed or been stopped."""
    steering.resume(run := to_change(request, key), body.budget, body.model)
    return run


@router.post("/runs/{key}/approve", response=RunOut)
def approve(request: HttpRequest, key: str, body: schemas.Approval = schemas.Approval()) -> Run:  # noqa: B008
    """Accept what the run waits on, and go on."""
    steering.approve(run := to_change(request, key), body.at, body.budget)
    return run


@router.post("/runs/{key}/reject", response=RunOut)
def reject(request: HttpRequest, key: str, body: schemas.Rejection) -> Run:
    """Have what the run waits on done again. The model is told the reason."""
    steering.reject(run := to_change(request, key), body.reason, body.at, body.budget)
    return run


@router.post("/runs/{key}/edit", response=RunOut)
def edit(request: HttpRequest, key: str, body: schemas.Edit) -> Run:
    """Replace what the run waits on, if your text passes the checks. It then comes to you again for approval."""
    steering.edit(run := to_change(request, key), body.text, body.at)
    return run


@router.post("/runs/{key}/plan", response=RunOut, openapi_extra=openapi_of_form(schemas.PlanChange))
def change_plan(request: HttpRequest, key: str) -> Run:
    """Change the seeds, conditions, grid or significance level of the plan that waits. It then comes to you again."""
    steering.change_plan(run := to_change(request, key), read_form(request, schemas.PlanChange)[0])
    return run


@router.post(
    "/runs/{key}/papers", response=RunOut, openapi_extra=openapi_of_form(schemas.Decision, several=("papers",))
)
def add_papers(request: HttpRequest, key: str) -> Run:
    """Add papers or bibliographies at the gate of the sources. The run begins again with them."""
    steering.add_papers(run := to_change(request, key), *read_form(request, schemas.Decision, "papers"))
    return run


@router.post("/runs/{key}/guide", response=schemas.Advised)
def guide(request: HttpRequest, key: str, body: schemas.Advice) -> schemas.Advised:
    """Advise one stage or all, even while the run is working."""
    return schemas.Advised(message=steering.guide(to_change(request, key), body.text, body.stage))


@router.get("/runs/{key}/gate", response=gates.Gate)
def read_gate(request: HttpRequest, key: str) -> gates.Gate:
    """What the run waits for you to judge."""
    return gates.gate_of(to_change(request, key))


@router.get("/runs/{key}/details", response=sharing.Details)
def read_details(request: HttpRequest, key: str) -> sharing.Details:
    """What your run was given, its settings, and its shared link."""
    return sharing.details_of(request, to_change(request, key))


@router.post("/runs/{key}/share", response=sharing.Link)
def share(request: HttpRequest, key: str, body: sharing.Choice = sharing.Choice()) -> sharing.Link:  # noqa: B008
    """Make a link with which anyone can read the paper and its evidence, and what else you choose.

    If the run has a link, that stays, and from now on gives what this request chooses.
    """
    sharing.share(run := to_change(request, key), body)
    return sharing.link_with_parts(request, run)


@router.get("/runs/{key}/share", response=sharing.Preview)
def preview_share(request: HttpRequest, key: str, choice: Query[sharing.Choice]) -> sharing.Preview:
    """The files that a link with these choices would give. Nothing is shared by asking."""
    return sharing.preview(to_change(request, key), choice)


@router.delete("/runs/{key}/share", response={204: None})
def revoke(request: HttpRequest, key: str) -> Status[None]:
    """End the shared link. Sharing again makes another."""
    sharing.revoke(to_change(request, key))
    return Status(204, None)


@router.get("/knowledge", response=knowledge.Notes)
def list_notes(request: HttpRequest, q: str = "", kind: knowledge.Kind | None = None, page: int = 1) -> object:
    """The notes of your runs that have every word of `q`, best first; without `q`, the newest."""
    notes, found = knowledge.notes_of(user_of(request), q, kind, page)
    return {"items": notes, "count": found.paginator.count, "pages": found.paginator.num_pages}


@router.get("/knowledge/{kind}/{name}", response=knowledge.Note)
def read_note(request: HttpRequest, kind: str, name: str) -> knowledge.Note:
    """One note, by its `id`."""
    return knowledge.note_of(user_of(request), kind, name)


@router.delete("/knowledge/{kind}/{name}", response={204: None})
def forget_note(request: HttpRequest, kind: str, name: str) -> Status[None]:
    """Forget a note, so that no later run is given it."""
    knowledge.forget(user_of(request), kind, name)
    return Status(204, None)
