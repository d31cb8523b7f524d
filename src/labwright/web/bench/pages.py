"""The benchmark's pages. An export draws the same templates without a server."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from labwright.bench.workspace import Workspace
from labwright.core.errors import BadInput
from labwright.web.access import to_read, user_of
from labwright.web.bench import api, board_cache, files, output, runs
from labwright.web.bench.catalogue import catalogue, find_task
from labwright.web.bench.export import latest
from labwright.web.bench.folder import BUILT_IN_AGENTS, workspace_of
from labwright.web.bench.schemas import show_task
from labwright.web.bench.tracking import servers_judge
from labwright.web.research.options import DEFAULT_BUDGET, models_of
from labwright.web.viewer.file_tree import render_tree
from labwright.web.viewer.file_urls import FileUrls
from labwright.web.viewer.files import FileFilter, every_file
from labwright.web.viewer.previews import render_preview


def _page(request: HttpRequest, name: str, context: dict[str, Any]) -> HttpResponse:
    return render(request, f"bench/{name}.html", context | {"base": "/bench/"})


def _addresses(key: str, workspace: Workspace | None = None) -> FileUrls:
    """Make the URLs of a task's files, or of those of a run's workspace."""
    place = f"/bench/{'runs' if workspace else 'tasks'}/{quote(key)}"
    urls = f"{place}/files/", f"/api{place}/file"
    return files.WorkspaceUrls(*urls, workspace) if workspace else FileUrls(*urls)


def _history(request: HttpRequest, task: str = "") -> dict[str, Any]:
    page = Paginator(runs.visible(user_of(request), task), api.PAGE).get_page(request.GET.get("page"))
    return {"page": page, "runs": [runs.row_of(run, user_of(request)) for run in page]}


def tasks(request: HttpRequest) -> HttpResponse:
    found = api.list_tasks(request)
    return _page(request, "tasks", {"domains": found.domains.items(), "broken": found.broken})


def board(request: HttpRequest) -> HttpResponse:
    if "team" not in request.GET:
        return _page(request, "board", board_cache.drawn_boards(user_of(request)))
    shown = {"team": True, "export": latest.show(user_of(request))}
    return _page(request, "board", board_cache.drawn_boards(None) | shown)


def export(request: HttpRequest) -> HttpResponse:
    return _page(request, "export", {"export": latest.show(user_of(request))})


def history(request: HttpRequest) -> HttpResponse:
    return _page(request, "runs", _history(request))


def task(request: HttpRequest, key: str) -> HttpResponse:
    found = find_task(key)
    shown = show_task(found)
    context = {"task": shown, "models": models_of(user_of(request)), "budget": DEFAULT_BUDGET, "minutes": api.MINUTES}
    try:
        context["agents"] = api.list_agents(request)
    except BadInput as error:
        context["no_agents"] = error.cause
    key_of_it = files.answer_key_context(found.path, shown, shown.checklist, _addresses(key))
    return _page(request, "task", context | key_of_it | _history(request, key))


def run(request: HttpRequest, key: str) -> HttpResponse:
    seen = to_read(request, key, "bench")
    shown, found = runs.show_run(seen, user_of(request)), catalogue().tasks.get(seen.run.task)
    workspace = workspace_of(seen.run.folder)
    context = {"run": shown, "active": seen.run.active, "offered": found}
    if seen.mine:
        context |= {"output": output.last_lines(workspace), "own_judge": not servers_judge()}
    if context.get("own_judge") and shown.agent not in BUILT_IN_AGENTS:
        context |= {"models": models_of(user_of(request)), "chosen": runs.same_judge(seen.run, workspace)}
    target = show_task(found) if found else None
    context |= files.answer_key_context(found.path if found else None, target, shown.checklist, _addresses(shown.task))
    if workspace:
        context |= files.report_context(workspace.root, shown.report, _addresses(key, workspace))
    return _page(request, "run", context)


def _files(request: HttpRequest, kind: str, key: str) -> tuple[Path, FileUrls, FileFilter, str]:
    """Find a task's or a run's folder, its URLs, what this visitor may see of it, and the path that they ask for."""
    workspace, shows = api.run_files(request, key) if kind == "runs" else (None, every_file)
    root = workspace.root if workspace else api.task_root(key)
    return root, _addresses(key, workspace), shows, files.require_shown(request.GET.get("path", ""), shows)


def browser(request: HttpRequest, kind: str, key: str) -> HttpResponse:
    root, at, shows, chosen = _files(request, kind, key)
    if kind == "tasks":
        about: dict[str, Any] = {"task": find_task(key)}
    else:
        row = runs.row_of(to_read(request, key, "bench").run, user_of(request))
        about = {"run": row, "offered": row.task in catalogue().tasks}
    about["tree"] = render_tree(root, at, chosen=chosen, shows=shows)
    return _page(request, "files", about | {"preview": chosen and render_preview(root, chosen, at)})


def tree(request: HttpRequest, kind: str, key: str) -> HttpResponse:
    (root, at, shows, folder), start = _files(request, kind, key), request.GET.get("start", "")
    return HttpResponse(render_tree(root, at, folder, int(start[:9]) if start.isdecimal() else 0, shows=shows))


def preview(request: HttpRequest, kind: str, key: str) -> HttpResponse:
    root, at, _, chosen = _files(request, kind, key)
    return HttpResponse(render_preview(root, chosen, at))


urlpatterns = [
    path("bench/", tasks),
    path("bench/board/", board),
    path("bench/export/", export),
    path("bench/runs/", history),
    path("bench/tasks/<key>/", task),
    path("bench/runs/<key>/", run),
    *(
        path(f"bench/{kind}/<key>/files/{below}", view, {"kind": kind})
        for kind in ("tasks", "runs")
        for below, view in (("", browser), ("tree/", tree), ("preview/", preview))
    ),
]
