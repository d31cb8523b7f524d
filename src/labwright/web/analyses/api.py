"""The operations that analyse a table or check a manuscript. None needs a model's key."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponseBase
from ninja import Router, Schema, Status

from labwright.core.errors import BadInput
from labwright.core.settings import LiteratureOptions, load_settings
from labwright.sandbox.outputs import tree_size
from labwright.web.access import to_change, user_of
from labwright.web.accounts.quotas import admit
from labwright.web.analyses.results import OUT, Choices, Result, result_of
from labwright.web.jobs import queue
from labwright.web.models import Run, User
from labwright.web.research import uploads
from labwright.web.research.create import creating_folder
from labwright.web.research.listing import PAGE
from labwright.web.research.schemas import Uploads, openapi_of_form, read_form
from labwright.web.viewer.files import file_response, find

KIND = "analyses"
_ARCHIVES = (".zip", ".tar.gz", ".tgz")

router = Router(tags=["analyses"])


class AnalysisOut(Schema):
    id: UUID
    task: Literal["analyze", "check"]
    title: str
    created: datetime
    status: str
    """queued, running, done, failed or interrupted; or paused, if the result has `answers` to choose from."""
    message: str


class AnalysisList(Schema):
    items: list[AnalysisOut]
    count: int
    pages: int


class AnalysisWithResult(AnalysisOut):
    result: Result | None


@router.post("/analyses", response={201: AnalysisOut}, openapi_extra=openapi_of_form(Choices, one=("table",)))
def analyze(request: HttpRequest) -> Status[Run]:
    """Compare the groups in a `table` with a baseline, as `labwright analyze` does."""
    choices, files = read_form(request, Choices, "table")
    if len(files["table"]) != 1:
        raise BadInput("An analysis takes one file, as `table`.")
    return Status(201, _start(user_of(request), "analyze", choices, files))


@router.post(
    "/checks",
    response={201: AnalysisOut},
    openapi_extra=openapi_of_form(Choices, several=("references",), one=("manuscript", "table")),
)
def check(request: HttpRequest) -> Status[Run]:
    """Check a `manuscript`, or an archive of its folder, against a `table` of results and its `references`.

    It is `labwright check` with no model. The result is read, and deleted, under /api/analyses.
    """
    choices, files = read_form(request, Choices, "manuscript", "table", "references")
    if len(files["manuscript"]) != 1 or len(files["table"]) > 1:
        raise BadInput("A check takes one `manuscript`, and at most one `table`.")
    return Status(201, _start(user_of(request), "check", choices, files))


@router.get("/analyses", response=AnalysisList)
def list_analyses(request: HttpRequest, page: int = 1) -> object:
    """Your analyses and checks, newest first, 25 to a page."""
    found = Paginator(user_of(request).runs.filter(kind=KIND), PAGE).get_page(page)
    return {"items": list(found), "count": found.paginator.count, "pages": found.paginator.num_pages}


@router.get("/analyses/{key}", response=AnalysisWithResult)
def read_analysis(request: HttpRequest, key: str) -> object:
    """Where an analysis or a check stands, with its result once it has stopped working."""
    run = to_change(request, key, KIND)
    return vars(run) | {"result": None if run.active else result_of(run.folder)}


@router.post("/analyses/{key}", response=AnalysisOut, openapi_extra=openapi_of_form(Choices))
def redo_analysis(request: HttpRequest, key: str) -> Run:
    """Do it again with other choices. The new result replaces the old."""
    _enqueue(run := to_change(request, key, KIND), read_form(request, Choices)[0])
    return run


@router.post("/analyses/{key}/stop", response=AnalysisOut)
def stop_analysis(request: HttpRequest, key: str) -> Run:
    """Interrupt an analysis or a check."""
    queue.stop(run := to_change(request, key, KIND))
    return run


@router.delete("/analyses/{key}", response={204: None})
def delete_analysis(request: HttpRequest, key: str) -> Status[None]:
    """Delete an analysis or a check, with the files that were uploaded for it."""
    queue.delete(to_change(request, key, KIND))
    return Status(204, None)


@router.get("/analyses/{key}/file")
def get_analysis_file(request: HttpRequest, key: str, path: str, download: bool = False) -> HttpResponseBase:
    """A table's or figure's `file`, report.md, analysis_summary.json, analysis.zip, or a check's findings.json."""
    return file_response(find(to_change(request, key, KIND).folder / OUT, path), download)


@router.get("/analyses/{key}/table")
def get_analysed_table(request: HttpRequest, key: str) -> HttpResponseBase:
    """The table, as it was uploaded."""
    folder = to_change(request, key, KIND).folder
    if (table := next(folder.glob("table/*"), None)) is None:
        raise Http404("No table was uploaded.")
    return file_response(find(folder, f"table/{table.name}"), download=True)


def _start(user: User, task: str, choices: Choices, files: Uploads) -> Run:
    """Store the uploads in a new run's folder, each kind in a folder of its name, and queue the work."""
    run = Run(owner=user, kind=KIND, task=task, title=next(iter(files.values()))[0].name or "")
    admit(run)
    with creating_folder(run):
        for kind, given in files.items():
            if kind == "manuscript" and run.title.lower().endswith(_ARCHIVES):
                uploads.unpack(given[0], run.folder / kind, user)
            else:
                uploads.save(given, run.folder / kind)
        run.size = tree_size(run.folder)
        _enqueue(run, choices)
    return run


def _enqueue(run: Run, choices: Choices) -> None:
    services = load_settings({}).model_dump(mode="json", include=set(LiteratureOptions.model_fields))
    more = {"settings": services} if run.task == "check" else {}
    queue.enqueue(run, run.task, choices=choices.model_dump(), **more)
