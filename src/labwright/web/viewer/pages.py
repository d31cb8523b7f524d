"""A run's Paper, Files and Versions tabs, and their fragments."""

from collections.abc import Callable
from itertools import groupby, pairwise
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.vary import vary_on_headers

from labwright import api
from labwright.core.errors import BadInput
from labwright.web.access import VisibleRun, to_read
from labwright.web.finished.on_the_paper import paper_context, what_moved
from labwright.web.viewer import citations, diff, provenance, visible
from labwright.web.viewer.file_tree import render_tree
from labwright.web.viewer.file_urls import FileUrls, run_file_urls
from labwright.web.viewer.files import is_file
from labwright.web.viewer.paper import paper_html
from labwright.web.viewer.previews import render_preview
from labwright.web.viewer.revising import revising_context
from labwright.web.viewer.versions import VersionFolder, describe_version, files_in, find_version, version_folders

_REPORT = "deliverables/report.md"
_MOST_REVIEWS = 12


def _integer_parameter(request: HttpRequest, name: str) -> int | None:
    given = request.GET.get(name)
    try:
        return int(given) if given else None
    except ValueError as error:
        raise BadInput(f"`{name}` must be a whole number.") from error


def _tab(request: HttpRequest, seen: VisibleRun, tab: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
    return render(request, f"reading/{tab}.html", {"seen": seen, "tab": tab} | context, status=status)


def files(request: HttpRequest, key: str) -> HttpResponse:
    seen, chosen = to_read(request, key, part="paper"), request.GET.get("path", "")
    root, context = seen.run.folder, dict[str, Any]()
    try:
        context["tree"] = render_tree(root, run_file_urls(key), chosen=chosen, shows=visible.file_filter(seen))
        context["preview"] = chosen and _preview(seen, chosen)
    except Http404 as error:
        context["missing"] = chosen and str(error)
    return _tab(request, seen, "files", context, 404 if context.get("missing") else 200)


def tree(request: HttpRequest, key: str) -> HttpResponse:
    seen, folder = to_read(request, key, part="paper"), request.GET.get("path", "")
    start, shows = _integer_parameter(request, "start") or 0, visible.file_filter(seen)
    return HttpResponse(render_tree(seen.run.folder, run_file_urls(key), folder, start, shows=shows))


def preview(request: HttpRequest, key: str) -> HttpResponse:
    return HttpResponse(_preview(to_read(request, key, part="paper"), request.GET.get("path", "")))


def _preview(seen: VisibleRun, path: str) -> str:
    visible.require_file(seen, path if is_file(seen.run.folder, path) else f"{path}/")
    return render_preview(seen.run.folder, path, run_file_urls(seen.key))


def paper(request: HttpRequest, key: str) -> HttpResponse:
    seen, urls = to_read(request, key, part="paper"), run_file_urls(key)
    run, every = seen.run, version_folders(seen.run.folder)
    if not every:
        report = is_file(run.folder, _REPORT) and render_preview(run.folder, _REPORT, urls)
        shown = {"report": report, "downloads": _downloads(seen, "deliverables")}
        return _tab(request, seen, "paper", shown | paper_context(seen))
    version = visible.version_of(seen, _integer_parameter(request, "version"))
    context = {
        "version": version.number,
        "versions": len(every),
        "unfinished": every[-1].folder != "deliverables",
        "pdf": _pdf(seen, version),
        "downloads": _downloads(seen, version.folder),
    }
    context |= paper_context(seen, version)
    if seen.mine and not run.imported:
        context |= revising_context(run, version, is_latest=version == every[-1])
    try:
        context["paper"] = paper_html(version, urls)
    except BadInput as error:
        context["problem"] = error
    return _tab(request, seen, "paper", context)


def _pdf(seen: VisibleRun, version: VersionFolder) -> str:
    return run_file_urls(seen.key).download(version.path("paper.pdf")) if version.has("paper.pdf") else ""


def _downloads(seen: VisibleRun, folder: str) -> list[tuple[object, str]]:
    urls, shows = run_file_urls(seen.key), visible.file_filter(seen)
    return [(entry, urls.download(entry.path)) for entry in files_in(seen.run.folder, folder) if shows(entry.path)]


def _panel(request: HttpRequest, seen: VisibleRun, name: str, context: dict[str, Any]) -> HttpResponse:
    """Render an evidence panel: as a fragment for htmx, or within a page if it was opened in a tab of its own."""
    context |= {"seen": seen, "tab": "paper", "panel": f"reading/{name}.html"}
    return render(request, context["panel"] if request.headers.get("HX-Request") else "reading/alone.html", context)


@vary_on_headers("HX-Request")
def number(request: HttpRequest, key: str, name: str) -> HttpResponse:
    seen, urls, start = (
        to_read(request, key, part="paper"),
        run_file_urls(key),
        max(_integer_parameter(request, "start") or 0, 0),
    )
    version = visible.version_of(seen, _integer_parameter(request, "version"))
    found = visible.derivation_for(seen, version, name, start)
    sources = provenance.read_evidence(version).sources if found.facts else {}
    context = {
        "found": found,
        "facts": [(fact, sources.get(fact.source or ""), provenance.as_recorded(fact)) for fact in found.facts],
        "files": [(each, urls.link(each)) for each in found.files],
        "first": start + 1,
        "last": start + len(found.trials),
        "earlier": max(start - provenance.TRIALS, 0),
        "here": f"{request.path}?version={version.number}",
    }
    return _panel(request, seen, "number", context | provenance.panel_context(found, urls))


@vary_on_headers("HX-Request")
def source(request: HttpRequest, key: str, number: int) -> HttpResponse:
    seen = to_read(request, key, part="paper")
    version = visible.version_of(seen, _integer_parameter(request, "version"))
    cited, passages = citations.citation(version, number, _integer_parameter(request, "mention") or 0)
    others = cited.passages if len(passages) < len(cited.passages) else []
    context = {"cited": cited, "passages": passages, "others": [each for each in others if each not in passages]}
    return _panel(request, seen, "source", context)


def versions(request: HttpRequest, key: str) -> HttpResponse:
    seen, urls = to_read(request, key, part="versions"), run_file_urls(key)
    root, every = seen.run.folder, version_folders(seen.run.folder)
    context: dict[str, Any] = {"versions": [(each.number, _pdf(seen, each)) for each in every]}
    if len(every) < 2:
        return _tab(request, seen, "versions", context)
    new = find_version(root, _integer_parameter(request, "new"))
    old = find_version(root, _integer_parameter(request, "old") or max(new.number - 1, 1))
    between = every[min(old.number, new.number) - 1 : max(old.number, new.number)]
    reviewed = [pair for pair in pairwise(between) if not pair[1].has(api.CHANGES_FILE)]
    context |= {
        "old": old.number,
        "new": new.number,
        "rounds": [_review_round(seen, *pair) for pair in reviewed if seen.may_see("reviews")],
    }
    try:
        context["updates"] = [moved for pair in pairwise(between) if (moved := what_moved(seen, *pair))]
        rows = diff.compare(old, new, urls)
        context["changes"] = sum(row.changed for row in rows)
        context["stretches"] = [(changed, list(run)) for changed, run in groupby(rows, lambda row: row.changed)]
    except BadInput as error:
        context["problem"] = error
    return _tab(request, seen, "versions", context)


class _LinksToTheDiff(FileUrls):
    """Points a response's links, which name difference.html, at the changes that this page shows below it."""

    def link(self, path: str) -> str:
        return "#changes"


def _review_round(seen: VisibleRun, reviewed: VersionFolder, answering: VersionFolder) -> dict[str, Any]:
    """Render one version's reviews and the next version's answers, or its letter if it has no record of these."""
    root, urls, response = seen.run.folder, run_file_urls(seen.key), describe_version(answering).response
    reviews = describe_version(reviewed).reviews[:_MOST_REVIEWS]
    try:
        points = answering.read_record(api.ANSWERS_FILE, api.Answers).points
    except BadInput:
        points = []
    to_the_diff = _LinksToTheDiff(urls.page, urls.file)
    return {
        "number": reviewed.number,
        "reviews": [render_preview(root, each, urls, named=False) for each in reviews],
        "points": points,
        "letter": response and urls.download(response),
        "response": response and not points and render_preview(root, response, to_the_diff, named=False),
    }


_VIEWS: dict[str, Callable[..., HttpResponse]] = {
    "files/": files,
    "files/tree/": tree,
    "files/preview/": preview,
    "paper/": paper,
    "paper/from/<slug:name>/": number,
    "paper/source/<int:number>/": source,
    "versions/": versions,
}
urlpatterns = [path(f"runs/<slug:key>/{route}", login_not_required(view)) for route, view in _VIEWS.items()]
