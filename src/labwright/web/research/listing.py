"""Lists a user's runs, from the database alone."""

from django.core.paginator import Page, Paginator

from labwright.core.text import without_accents
from labwright.web.models import Run, User

PAGE = 25
STATUSES = {
    "waiting": "Waiting for you",
    "running": "Running",
    "queued": "Queued",
    "paused": "Paused",
    "interrupted": "Interrupted",
    "failed": "Failed",
    "done": "Done",
}


def runs_of(user: User, query: str, status: str | None, page: int | str) -> "Page[Run]":
    """Return a page of the user's runs, newest first, whose questions have every word, whatever its accents."""
    runs = user.runs.filter(kind="research")
    if words := without_accents(query.replace("\0", " ")).split()[:20]:
        # Not in SQL: SQLite knows only the case of ASCII, and PostgreSQL needs an extension for accents.
        titles = ((key, without_accents(title)) for key, title in runs.values_list("pk", "title"))
        runs = runs.filter(pk__in=[key for key, title in titles if all(word in title for word in words)])
    if status in STATUSES:
        runs = runs.filter(waiting=True) if status == "waiting" else runs.filter(status=status)
    return Paginator(runs, PAGE).get_page(page)
