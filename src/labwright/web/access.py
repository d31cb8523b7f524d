"""Authenticates visitors, and finds the run that they may read or change. No view looks one up in another way."""

import uuid
from dataclasses import dataclass

from django.db import connection
from django.db.models import Q
from django.http import Http404, HttpRequest
from ninja.security import HttpBearer, django_auth

from labwright.core.errors import LabwrightError
from labwright.web.link_parts import EVERYTHING, Part, parts_given
from labwright.web.models import Run, User, digest

_NO_SUCH_RUN = "There is no such run, or it is not shared with you."


class Forbidden(LabwrightError):
    pass


class Conflict(LabwrightError):
    """The request is sound, but cannot be met as things stand."""


class TooManyRequests(LabwrightError):
    pass


class SignInFirst(Http404):
    """A run was asked for by its id, which only someone who is signed in can use. A page leads on to the login."""


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := User.objects.filter(tokens__digest=digest(token), is_active=True).first():
            request.user = user
        return user


def _stranger(request: HttpRequest) -> bool:
    return True


SIGNED_IN = [TokenAuth(), django_auth]
OR_SHARED = [*SIGNED_IN, _stranger]
"""For an operation that only reads a run, which it finds with `to_read`."""


def user_of(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise Forbidden("You are not signed in.")
    return request.user


def staff_of(request: HttpRequest) -> User:
    if not (user := user_of(request)).is_staff:
        raise Forbidden("Only an admin may do this.")
    return user


@dataclass(frozen=True)
class VisibleRun:
    """A run that a visitor may read, with the key that they know it by and whether they own it."""

    run: Run
    key: str
    """What stands for the run in every address that this visitor is given: its id, or the key of its shared link."""
    mine: bool

    @property
    def parts(self) -> frozenset[Part]:
        """What they may see of it: all, unless they came by its link."""
        return parts_given(self.run.share_parts.split()) if self.key == self.run.share_key else EVERYTHING

    def may_see(self, part: Part) -> bool:
        return part in self.parts


def release_database() -> None:
    """Return the request's PostgreSQL connection to the pool. Call it before anything slow.

    A request would keep its connection to the end, and twenty would stop all the rest.
    """
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


def to_read(request: HttpRequest, key: str, kind: str | None = "research", part: Part = "record") -> VisibleRun:
    """Find the run that this visitor may read, by its id or its shared key. Another's run gives a 404.

    A link must give `part`. A view that asks for less than the record reads files only through `viewer.visible`.
    """
    runs = Run.objects.filter(kind=kind) if kind else Run.objects.all()
    try:
        found = Q(id=uuid.UUID(key)) & (Q(owner_id=request.user.pk) | Q(published=True))
    except ValueError:
        run = runs.filter(share_key=key, owner__is_active=True).first() if key.isprintable() else None
        mine = False
    else:
        if not request.user.is_authenticated:
            raise SignInFirst(_NO_SUCH_RUN)
        run = runs.filter(found).first()
        mine = run is not None and run.owner_id == request.user.pk
    release_database()
    if run is None:
        raise Http404(_NO_SUCH_RUN)
    if not (seen := VisibleRun(run, key, mine)).may_see(part):
        raise Forbidden("This link does not give that part of the run.", "Its owner can add it.")
    return seen


def to_change(request: HttpRequest, key: str, kind: str | None = "research") -> Run:
    """Find a run that this visitor owns, and refuse one that is only shared with them."""
    if not (seen := to_read(request, key, kind, "paper")).mine:
        raise Forbidden("This run is shared with you for reading only.")
    return seen.run
