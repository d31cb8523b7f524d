"""A run's Progress page, and the fragments of its timeline."""

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from labwright.core.errors import BadInput
from labwright.web.access import to_read, user_of
from labwright.web.live import log_events, sse, tail, timeline
from labwright.web.live.progress import render_parts, with_run_key
from labwright.web.research.options import models_of
from labwright.web.research.revising import is_under_revision


@login_not_required
def progress(request: HttpRequest, key: str) -> HttpResponse:
    if not (seen := to_read(request, key, part="paper")).may_see("record"):
        return redirect(f"/runs/{key}/paper/")
    log = log_events.log_of(seen.run)
    parts = {name: with_run_key(part, key) for name, part in render_parts(seen.run).items()}
    context = {"seen": seen, "tab": "live", "parts": parts, "stretch": timeline.rows_before(log, tail.boundary(log))}
    steers = seen.mine and not seen.run.imported
    context["under_revision"] = steers and is_under_revision(seen.run)
    models = models_of(user_of(request)) if steers and seen.run.kind == "research" and seen.run.model else []
    return render(request, "live/page.html", context | {"steers": steers, "models": models})


@login_not_required
def rows(request: HttpRequest, key: str, before: int | None = None) -> HttpResponse:
    log = log_events.log_of(to_read(request, key).run)
    end = tail.boundary(log) if before is None else sse.require_boundary(log, before)
    return render(request, "live/rows.html", {"stretch": timeline.rows_before(log, end)})


@login_not_required
def event(request: HttpRequest, key: str, start: int) -> HttpResponse:
    seen = to_read(request, key)
    log = log_events.log_of(seen.run)
    if not (line := next(tail.forwards(log, sse.require_boundary(log, start)), None)):
        raise Http404("There is no such event.")
    if not (found := log_events.parse(line.text)):
        raise BadInput("This line of the log is damaged, or too long to show.", "The log is among the run's files.")
    short, long = timeline.details(found, log.parents[1])
    context = {"seen": seen, "start": str(start), "short": short, "long": long, "most": timeline.SHOWN_CHARACTERS}
    return render(request, "live/event.html", context)


urlpatterns = [
    path("runs/<str:key>/", progress),
    path("runs/<str:key>/timeline/", rows),
    path("runs/<str:key>/timeline/<int:before>/", rows),
    path("runs/<str:key>/events/<int:start>/", event),
]
