"""A run's Progress page, and the fragments of its timeline."""

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from labwright.core.errors import BadInput
from labwright.web.access import to_read
from labwright.web.live import entries, sse, tail, timeline
from labwright.web.live.parts import addressed, parts_of


@login_not_required
def progress(request: HttpRequest, key: str) -> HttpResponse:
    seen = to_read(request, key)
    log = entries.log_of(seen.run)
    parts = {name: addressed(part, key) for name, part in parts_of(seen.run).items()}
    context = {"seen": seen, "tab": "live", "parts": parts, "stretch": timeline.stretch(log, tail.boundary(log))}
    return render(request, "live/page.html", context | {"steers": seen.mine and not seen.run.imported})


@login_not_required
def rows(request: HttpRequest, key: str, before: int | None = None) -> HttpResponse:
    log = entries.log_of(to_read(request, key).run)
    end = tail.boundary(log) if before is None else sse.checked(log, before)
    return render(request, "live/rows.html", {"stretch": timeline.stretch(log, end)})


@login_not_required
def event(request: HttpRequest, key: str, start: int) -> HttpResponse:
    seen = to_read(request, key)
    log = entries.log_of(seen.run)
    if not (line := next(tail.forwards(log, sse.checked(log, start)), None)):
        raise Http404("There is no such event.")
    if not (found := entries.parse(line.text)):
        raise BadInput("This line of the log is damaged, or too long to show.", "The log is among the run's files.")
    short, long = entries.details(found, log.parents[1])
    context = {"seen": seen, "start": str(start), "short": short, "long": long, "most": entries.SHOWN_CHARACTERS}
    return render(request, "live/event.html", context)


urlpatterns = [
    path("runs/<str:key>/", progress),
    path("runs/<str:key>/timeline/", rows),
    path("runs/<str:key>/timeline/<int:before>/", rows),
    path("runs/<str:key>/events/<int:start>/", event),
]
