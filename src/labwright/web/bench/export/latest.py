"""Starts a user's export of the published runs, and gives it out. Each user keeps their latest one."""

from datetime import datetime
from pathlib import Path

from ninja import Schema

from labwright.web.access import Conflict
from labwright.web.bench.board_cache import ended
from labwright.web.bench.folder import SITE
from labwright.web.jobs import queue
from labwright.web.models import Run, User

_KIND = "bench.export"


class BenchExport(Schema):
    status: str
    """none, queued, running, failed or done."""
    message: str = ""
    created: datetime | None = None


def start(user: User) -> None:
    if not (runs := {str(run.id): (str(run.folder), run.model) for run in ended(None)}):
        raise Conflict("No published run has ended, so there is nothing to export.", "Publish a run on its page.")
    delete(user)
    queue.enqueue(Run(owner=user, kind=_KIND, title="An export of the benchmark"), "export", runs=runs)


def delete(user: User) -> None:
    for export in user.runs.filter(kind=_KIND):
        if export.active:
            raise Conflict("Your export is still being made.", "Wait for it.")
        queue.delete(export)


def show(user: User) -> BenchExport:
    """Describe a user's export. It fails once one of its runs is no longer published."""
    if (export := _latest(user)) is None:
        return BenchExport(status="none")
    if export.status == "done" and (job := export.jobs.last()):
        published = Run.objects.filter(published=True).values_list("id", flat=True)
        if job.arguments["runs"].keys() - set(map(str, published)):
            return BenchExport(status="failed", message="A run in your last export has been made private or deleted.")
    return BenchExport(status=export.status, message=export.message, created=export.created)


def site_of(user: User) -> Path:
    if (shown := show(user)).status != "done" or (export := _latest(user)) is None:
        raise Conflict(shown.message or "You have no finished export.", "Export the site, and wait for it.")
    return export.folder / SITE


def _latest(user: User) -> Run | None:
    return user.runs.filter(kind=_KIND).first()
