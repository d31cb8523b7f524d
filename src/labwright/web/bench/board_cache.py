"""Ranks the runs on a user's board, or on the team's, and reads each run's folder only once for each change."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from django.db import connection
from django.db.models import Max, Q, QuerySet

from labwright.bench.leaderboard import BoardEntry, Boards, rank, read_entry
from labwright.web.bench.folder import open_for_board
from labwright.web.bench.leaderboard import boards_context
from labwright.web.errors import redact
from labwright.web.models import ACTIVE, Run, User

_KEPT, _READ_AHEAD = 20_000, 2000
_States = tuple[tuple[Any, ...], ...]


def boards_of(user: User | None) -> Boards:
    """Rank the published runs together with the user's own. With no user, that is the team's board."""
    return _boards(_states(ended(user)))


def drawn_boards(user: User | None) -> dict[str, Any]:
    return _drawn(_states(ended(user)))


def ended(user: User | None) -> QuerySet[Run]:
    """List the runs on a board: those whose agent has ended, and was not stopped."""
    return _ended().filter(Q(published=True) | Q(owner=user) if user else Q(published=True))


def read_ahead() -> None:
    """Read the latest runs and draw the team's board, so that the first visitor after a start does not wait."""
    with suppress(Exception):  # It must not keep the server from starting. The board's page would meet it again.
        for state in _states(_ended())[-_READ_AHEAD:]:
            _entry(*state)
        drawn_boards(None)
    connection.close()


def _ended() -> QuerySet[Run]:
    runs = Run.objects.filter(kind="bench").exclude(status="interrupted")
    return runs.exclude(status__in=ACTIVE, stage="agent").order_by("created")


def _states(runs: QuerySet[Run]) -> _States:
    """List runs with their status and last job, as a key for caches.

    A folder changes only through a job, so these say whether it must be read again.
    """
    return tuple(runs.values_list("id", "owner_id", "model", "status").annotate(last=Max("jobs")))


@lru_cache(maxsize=32)
def _drawn(states: _States) -> dict[str, Any]:
    return boards_context(_boards(states), "/bench/")


@lru_cache(maxsize=32)
def _boards(states: _States) -> Boards:
    found = [_entry(*state) for state in states]
    return rank([entry for entry, _ in found if entry], [note for _, notes in found for note in notes])


@lru_cache(maxsize=_KEPT)
def _entry(key: str, owner: int, model: str, *state: object) -> tuple[BoardEntry | None, list[str]]:
    notes: list[str] = []
    if (workspace := open_for_board(Run(id=key, owner_id=owner, kind="bench").folder, model)) is None:
        return None, notes
    workspace.meta.run_id = str(key)
    return read_entry(workspace, notes), [redact(note) for note in notes]
