"""The operations that follow a run."""

from typing import Literal

from django.http import HttpRequest, HttpResponse
from ninja import Router
from pydantic import BaseModel, Field

from labwright.core.events import Event
from labwright.web.access import OR_SHARED, to_read
from labwright.web.live import channel, log_events, sse, tail
from labwright.web.live.progress import RunProgress, progress_of

router = Router(tags=["live"], auth=OR_SHARED)


class Events(BaseModel):
    items: list[Event | None] = Field(description="Null stands for a damaged line.")
    next: int = Field(description="The `after` of the next page, or of the stream.")
    more: bool


@router.get("/runs/{key}/events", response=Events)
def list_events(request: HttpRequest, key: str, after: int = 0) -> Events:
    """A run's events, oldest first, from a byte offset of its log: 200 to a page, or about 1 MB."""
    log = log_events.log_of(to_read(request, key).run)
    lines = tail.batch(log, sse.require_boundary(log, after))
    end = lines[-1].end if lines else after
    return Events(items=[log_events.parse(line.text) for line in lines], next=end, more=end < tail.boundary(log))


@router.get("/runs/{key}/stream", openapi_extra=sse.DOCUMENTED)
def stream_events(
    request: HttpRequest, key: str, after: int = 0, format: Literal["json", "html"] = "json"
) -> HttpResponse:
    """Server-sent events: the log from `Last-Event-ID` or `after`, `status` at each change, and `end` at rest."""
    seen = to_read(request, key)
    log = log_events.log_of(seen.run)
    start = sse.starting_point(request, log, after)
    _ = seen.run.stopping  # It is looked up now, since the stream may not ask the database.
    return sse.stream(request, channel.messages(seen, request.user.pk, start, tail.boundary(log), format == "html"))


@router.get("/runs/{key}/progress", response=RunProgress)
def read_progress(request: HttpRequest, key: str) -> RunProgress:
    """The criteria, findings, figures and referee's points so far; the stages, roles, trials and spend."""
    return progress_of(to_read(request, key).run)
