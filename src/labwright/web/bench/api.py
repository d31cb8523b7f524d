"""The benchmark's REST operations. All need a login, so that no agent can fetch a checklist."""

from pathlib import Path

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponseBase
from ninja import Field, Router, Schema, Status

from labwright.bench.leaderboard import Boards
from labwright.bench.workspace import Workspace
from labwright.web.access import Forbidden, to_change, to_read, user_of
from labwright.web.bench import board_cache, output, runs
from labwright.web.bench.catalogue import agents, catalogue, find_task, logo_of
from labwright.web.bench.export import latest
from labwright.web.bench.files import is_published, require_shown
from labwright.web.bench.folder import BUILT_IN_AGENTS, workspace_of
from labwright.web.bench.output import stream_events
from labwright.web.bench.runs import BenchRun, show_run
from labwright.web.bench.schemas import BenchRunRow, BenchTask, BenchTaskRow, by_domain, show_task
from labwright.web.jobs import queue
from labwright.web.live import sse
from labwright.web.viewer import file_tree, previews
from labwright.web.viewer.archive import archive_response
from labwright.web.viewer.files import FileFilter, every_file, file_response

router = Router(tags=["bench"])
PAGE = 50
MINUTES = 240


class BenchTasks(Schema):
    domains: dict[str, list[BenchTaskRow]]
    broken: list[str]


class BenchAgent(Schema):
    key: str
    label: str
    icon: str
    has_logo: bool
    outside: bool
    """Only an admin may launch it. It takes no model and no budget."""


class BenchRuns(Schema):
    runs: list[BenchRunRow]
    total: int


class BenchStart(Schema):
    task: str
    agent: str
    model: str = ""
    budget: float | None = Field(None, gt=0, allow_inf_nan=False)
    minutes: float = Field(MINUTES, gt=0, le=24 * 60)


class BenchJudge(Schema):
    model: str = ""


def task_root(task: str) -> Path:
    if (found := find_task(task)).kind != "checklist":
        raise Http404("This task has no files.")
    return found.path


def run_files(request: HttpRequest, key: str) -> tuple[Workspace, FileFilter]:
    """Find a run's workspace, and the test of which of its paths this visitor may see."""
    seen = to_read(request, key, "bench")
    if (workspace := workspace_of(seen.run.folder)) is None:
        raise Http404("The run has no files yet.")
    return workspace, every_file if seen.mine else is_published


@router.get("/bench/tasks")
def list_tasks(request: HttpRequest) -> BenchTasks:
    """The tasks by domain, and what is wrong with those that cannot be read."""
    return BenchTasks(domains=by_domain(catalogue().tasks.values()), broken=catalogue().broken)


@router.get("/bench/tasks/{task}")
def read_task(request: HttpRequest, task: str) -> BenchTask:
    """A task's text and checklist."""
    return show_task(find_task(task))


@router.get("/bench/tasks/{task}/files")
def list_task_files(request: HttpRequest, task: str, path: str = "", start: int = 0) -> file_tree.FolderListing:
    """One folder of a task, a page at a time."""
    return file_tree.listing(task_root(task), require_shown(path), start)


@router.get("/bench/tasks/{task}/file")
def read_task_file(
    request: HttpRequest, task: str, path: str, download: bool = False, page: int | None = None
) -> HttpResponseBase:
    """A task's file, or one page of a PDF as an image."""
    return previews.send(task_root(task), require_shown(path), download, page)


@router.get("/bench/agents")
def list_agents(request: HttpRequest) -> list[BenchAgent]:
    """The presets, and the entries of the server's agents file."""
    return [
        BenchAgent(
            key=key,
            label=agent.label,
            icon=agent.icon[:2] or agent.label[:1],
            has_logo=logo_of(agent) is not None,
            outside=key not in BUILT_IN_AGENTS,
        )
        for key, agent in agents().items()
    ]


@router.get("/bench/logo")
def read_logo(request: HttpRequest, agent: str) -> HttpResponseBase:
    """An agent's logo, if its entry names an image on the server."""
    if (entry := agents().get(agent)) is None or (logo := logo_of(entry)) is None:
        raise Http404("This agent has no logo.")
    return file_response(logo)


@router.get("/bench/board")
def read_board(request: HttpRequest, team: bool = False) -> Boards:
    """The leaderboard over your runs and the published ones, or with `team` over those alone. Each judge has one."""
    return board_cache.boards_of(None if team else user_of(request))


@router.post("/bench/export")
def start_export(request: HttpRequest) -> latest.BenchExport:
    """Export the team's board and the published runs as a static site, in place of your last export."""
    latest.start(user_of(request))
    return read_export(request)


@router.get("/bench/export")
def read_export(request: HttpRequest) -> latest.BenchExport:
    """How your last export stands."""
    return latest.show(user_of(request))


@router.delete("/bench/export", response={204: None})
def delete_export(request: HttpRequest) -> Status[None]:
    """Delete your last export, which counts against your quota of storage."""
    latest.delete(user_of(request))
    return Status(204, None)


@router.get("/bench/export/archive")
def download_export(request: HttpRequest) -> HttpResponseBase:
    """Your last export as a zip, while all its runs are still published."""
    return archive_response(latest.site_of(user_of(request)), "benchmark-site", every_file)


@router.get("/bench/runs")
def list_bench_runs(request: HttpRequest, task: str = "", page: int = 1) -> BenchRuns:
    """Your runs and the published ones, newest first, 50 to a page."""
    pages = Paginator(runs.visible(user_of(request), task), PAGE)
    found = pages.page(page) if page in pages.page_range else []
    return BenchRuns(runs=[runs.row_of(run, user_of(request)) for run in found], total=pages.count)


@router.post("/bench/runs", response={201: BenchRun})
def start_bench_run(request: HttpRequest, given: BenchStart) -> Status[BenchRun]:
    """Run an agent on a task. `labwright` and `plain` need a listed model; any other agent needs an admin."""
    run = runs.start(user_of(request), **given.model_dump())
    return Status(201, read_bench_run(request, str(run.id)))


@router.get("/bench/runs/{key}")
def read_bench_run(request: HttpRequest, key: str) -> BenchRun:
    """A run, with its scored checklist."""
    return show_run(to_read(request, key, "bench"), user_of(request))


@router.delete("/bench/runs/{key}", response={204: None})
def delete_bench_run(request: HttpRequest, key: str) -> Status[None]:
    """Delete a run that is not working, with its files."""
    queue.delete(to_change(request, key, "bench"))
    return Status(204, None)


@router.post("/bench/runs/{key}/stop")
def stop_bench_run(request: HttpRequest, key: str) -> BenchRun:
    """End the agent for good, or the judge until the run is scored again."""
    queue.stop(to_change(request, key, "bench"))
    return read_bench_run(request, key)


@router.post("/bench/runs/{key}/score")
def score_bench_run(request: HttpRequest, key: str, given: BenchJudge | None = None) -> BenchRun:
    """Ask the judge for what is unscored. With no server's judge, an outside agent's first score needs a `model`."""
    runs.score(to_change(request, key, "bench"), given.model if given else "")
    return read_bench_run(request, key)


@router.post("/bench/runs/{key}/publish")
def publish_bench_run(request: HttpRequest, key: str) -> BenchRun:
    """Let every user of the server read and export the run's report, code, outputs and score, and rank it."""
    queue.store(to_change(request, key, "bench"), {"published": True})
    return read_bench_run(request, key)


@router.delete("/bench/runs/{key}/publish")
def withdraw_bench_run(request: HttpRequest, key: str) -> BenchRun:
    """Make the run private again."""
    queue.store(to_change(request, key, "bench"), {"published": False})
    return read_bench_run(request, key)


@router.get("/bench/runs/{key}/output")
def read_output(request: HttpRequest, key: str) -> output.BenchOutput:
    """The last 500 lines that the agent printed. Only the run's owner may read them."""
    if not (seen := to_read(request, key, "bench")).mine:
        raise Forbidden("What an agent printed is for the run's owner alone.")
    return output.last_lines(workspace_of(seen.run.folder))


@router.get("/bench/runs/{key}/stream", openapi_extra=sse.DOCUMENTED)
def stream_output(request: HttpRequest, key: str, after: int = 0) -> HttpResponseBase:
    """Server-sent events: each line past the offset `after`, `status` at a change, and `end` when the work rests."""
    seen = to_read(request, key, "bench")
    if workspace := seen.mine and workspace_of(seen.run.folder):
        after = sse.starting_point(request, workspace.log_file, after)
    return sse.stream(request, stream_events(seen, request.user.pk, after if workspace else 0))


@router.get("/bench/runs/{key}/files")
def list_bench_files(request: HttpRequest, key: str, path: str = "", start: int = 0) -> file_tree.FolderListing:
    """One folder of the workspace, a page at a time."""
    workspace, shows = run_files(request, key)
    return file_tree.listing(workspace.root, require_shown(path, shows), start, shows=shows)


@router.get("/bench/runs/{key}/file")
def read_bench_file(
    request: HttpRequest, key: str, path: str, download: bool = False, page: int | None = None
) -> HttpResponseBase:
    """A file of the workspace, or one page of a PDF as an image."""
    workspace, shows = run_files(request, key)
    return previews.send(workspace.root, require_shown(path, shows), download, page)
