"""Polls the database for all open streams at once, to refresh each run's row and to notice lost access."""

import asyncio
import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.db import Error, connection

from labwright.web.access import VisibleRun
from labwright.web.models import ACTIVE, Job, Run, User

_TICK = 0.4
_log = logging.getLogger("labwright")


@dataclass(eq=False)
class Viewer:
    """One open stream, and who is reading it."""

    run: Run
    """Its row, as it last was."""
    link: str | None
    """The key of the shared link by which they came."""
    user: int | None
    allowed: bool = True
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when `allowed` or the run's standing changes."""


_viewers: set[Viewer] = set()
_polls: set[asyncio.Task[None]] = set()


def status_of(run: Run) -> dict[str, object]:
    return {"status": run.status, "stage": run.stage, "waiting": run.waiting, "message": run.message}


@contextmanager
def watching(seen: VisibleRun, user: int | None) -> Iterator[Viewer]:
    """Register a viewer with the poll while the block runs.

    Enter it in the stream's generator, with `request.user.pk` as the view found it.
    """
    viewer = Viewer(seen.run, seen.key if seen.key == seen.run.share_key else None, user)
    _viewers.add(viewer)
    if not _polls:
        _polls.add(asyncio.create_task(_poll()))
    try:
        yield viewer
    finally:
        _viewers.remove(viewer)


async def _poll() -> None:
    try:
        # One who comes during a query already has a newer row than its answer, and so is left out of it.
        while viewers := list(_viewers):
            try:
                runs, active = await asyncio.to_thread(_look_up, viewers)
            except Error as error:
                _log.warning("Live pages wait for the database: %s", error)
                await asyncio.sleep(2)
            else:
                for viewer in viewers:
                    _update(viewer, runs.get(viewer.run.pk), active)
            await asyncio.sleep(_TICK)
    finally:
        _polls.clear()


def _look_up(viewers: list[Viewer]) -> tuple[dict[uuid.UUID, Run], set[int]]:
    try:
        runs = Run.objects.in_bulk({viewer.run.pk for viewer in viewers})
        stopping = set(Job.objects.filter(state__in=ACTIVE, stop_asked=True).values_list("run_id", flat=True))
        for run in runs.values():
            run.stopping = run.pk in stopping
        people = {viewer.user for viewer in viewers} | {run.owner_id for run in runs.values()}
        return runs, set(User.objects.filter(pk__in=people, is_active=True).values_list("pk", flat=True))
    finally:
        connection.close()


def _update(viewer: Viewer, run: Run | None, active: set[int]) -> None:
    if run is None or not _may_read(viewer, run, active):
        viewer.allowed = False
        viewer.woken.set()
        return
    if status_of(run) != status_of(viewer.run):
        viewer.woken.set()
    viewer.run = run


def _may_read(viewer: Viewer, run: Run, active: set[int]) -> bool:
    """Whether the viewer may still read the run, by the rules of `access.to_read`."""
    if viewer.link:
        return run.share_key == viewer.link and run.owner_id in active and "record" in run.share_parts.split()
    return viewer.user in active and (run.published or run.owner_id == viewer.user)
