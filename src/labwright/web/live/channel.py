"""A run's stream. One channel reads and draws each event, and all of the run's viewers send what it made."""

import asyncio
import json
import logging
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from labwright.web.access import VisibleRun
from labwright.web.live import log_events, sse, tail, timeline
from labwright.web.live.progress import render_parts, with_run_key
from labwright.web.live.viewers import Viewer, status_of, watching

_KEPT_BYTES = 10**6
_REDRAW, _QUIET_TICKS = 1, 3
_log = logging.getLogger("labwright")


class PreparedEvent(NamedTuple):
    """One event, ready to send in either format."""

    start: int
    end: int
    as_json: bytes
    as_html: bytes


def _prepare(log: Path, lines: list[tail.LogLine]) -> list[PreparedEvent]:
    items = []
    for line in lines:
        if event := log_events.parse(line.text):
            data = sse.message(line.text.decode().strip(), offset=line.end)
        else:
            data = sse.message("{}", "unreadable", line.end)
        row = (
            sse.message(timeline.row(line, event, log).strip(), offset=line.end)
            if timeline.is_shown(line.text)
            else b""
        )
        items.append(PreparedEvent(line.start, line.end, data, row))
    return items


def _read(log: Path, start: int) -> list[PreparedEvent]:
    return _prepare(log, tail.batch(log, start))


class RunChannel:
    """Follows one run's log, and keeps its latest events and rendered parts for all its viewers."""

    def __init__(self, log: Path, end: int) -> None:
        self.log, self.end = log, end
        self.viewers: set[Viewer] = set()
        self.pages: set[Viewer] = set()
        """The viewers who take HTML."""
        self.parts: dict[str, str] = {}
        """Empty unless the run is working."""
        self.tasks = [asyncio.create_task(self._follow()), asyncio.create_task(self._redraw())]
        self._recent: deque[PreparedEvent] = deque()
        for task in self.tasks:
            task.add_done_callback(self._disconnect_if_failed)

    async def after(self, position: int, to_the_end: bool) -> list[PreparedEvent]:
        """Return the next events from `position`. `to_the_end` asks the file, which may be ahead of the channel."""
        if position >= self.end and not to_the_end:
            return []
        if self._recent and self._recent[0].start <= position < self.end:
            return list(takewhile(lambda item: item.start >= position, reversed(self._recent)))[::-1]
        return await asyncio.to_thread(_read, self.log, position)

    async def _follow(self) -> None:
        async for lines in tail.follow(self.log, self.end):
            if lines:
                self._recent += await asyncio.to_thread(_prepare, self.log, lines)
                self.end = lines[-1].end
                while self._recent[0].end <= lines[0].start and self.end - self._recent[0].start > _KEPT_BYTES:
                    self._recent.popleft()
                _wake(self.viewers)

    async def _redraw(self) -> None:
        """Render the page's parts when the run moves, and now and then: charts and workers change without an event."""
        drawn = None
        for tick in count():
            run = next((viewer.run for viewer in self.pages if viewer.run.active), None)
            if not run:
                self.parts, drawn = {}, None
            elif (now := (self.end, run.standing, run.model_calls, tick // _QUIET_TICKS)) != drawn:
                drawn = now
                self.parts = await asyncio.to_thread(render_parts, run)
                _wake(self.pages)
            await asyncio.sleep(_REDRAW)

    def _disconnect_if_failed(self, task: asyncio.Task[None]) -> None:
        """Disconnect all viewers if a task failed, so that they reconnect to a new channel."""
        if not task.cancelled():
            _log.error("The stream of a run broke.", exc_info=task.exception())
            for viewer in self.viewers:
                viewer.allowed = False
            _wake(self.viewers)


def _wake(viewers: set[Viewer]) -> None:
    for viewer in viewers:
        viewer.woken.set()


_channels: dict[Path, RunChannel] = {}


@contextmanager
def _joined(viewer: Viewer, log: Path, end: int, html: bool) -> Iterator[RunChannel]:
    channel = _channels[log] = _channels.get(log) or RunChannel(log, end)
    channel.viewers.add(viewer)
    if html:
        channel.pages.add(viewer)
    try:
        yield channel
    finally:
        channel.viewers.remove(viewer)
        channel.pages.discard(viewer)
        if not channel.viewers:
            for task in _channels.pop(log).tasks:
                task.cancel()


async def messages(seen: VisibleRun, user: int | None, position: int, end: int, html: bool) -> AsyncIterator[bytes]:
    """Yield a viewer's server-sent events from `position` on. `end` is where the log ended when they were let in."""
    with watching(seen, user) as viewer, _joined(viewer, log_events.log_of(seen.run), end, html) as channel:
        told, drawn = None, dict[str, str]()
        while viewer.allowed:
            viewer.woken.clear()
            run = viewer.run  # before the log, so that a run at rest has all its events there
            if items := await channel.after(position, to_the_end=not run.active):
                position = items[-1].end
                if ready := b"".join(item.as_html if html else item.as_json for item in items):
                    yield ready
                continue
            if status_of(run) != told:
                told = status_of(run)
                yield sse.message(json.dumps(told), "status")
            if html:
                parts = channel.parts if run.active else await asyncio.to_thread(render_parts, run)
                if changed := [part for name, part in parts.items() if drawn.get(name) != part]:
                    drawn = parts
                    yield sse.message(with_run_key("".join(changed), seen.key), "parts")
            # A page stays tuned to a run that someone else may resume or approve.
            if run.status == "done" or not (run.active or html) or run.imported:
                yield sse.message(json.dumps(told), "end")
                return
            await viewer.woken.wait()
