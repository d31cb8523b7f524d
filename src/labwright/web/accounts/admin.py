"""Lists users and their runs for admins, and changes or stops them. Nothing here opens a run's files."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.core.paginator import Page, Paginator
from django.db import transaction
from django.http import Http404

from labwright.web.access import Conflict
from labwright.web.accounts.quotas import Quota, Use, quota_of, use_by
from labwright.web.jobs import queue
from labwright.web.models import ACTIVE, Invitation, Run, User

PAGE = 50


@dataclass(frozen=True)
class UserSummary:
    id: int
    username: str
    admin: bool
    active: bool
    quota: Quota
    use: Use


def summarize_users(users: Collection[User]) -> list[UserSummary]:
    use = use_by(users)
    return [
        UserSummary(each.pk, each.username, each.is_staff, each.is_active, quota_of(each), use[each.pk])
        for each in users
    ]


def page_of_users(number: int | str | None) -> "Page[User]":
    return Paginator(User.objects.order_by("username"), PAGE).get_page(number)


def page_of_runs(number: int | str | None, owner: str, working: bool) -> "Page[Run]":
    runs = Run.objects.select_related("owner").order_by("-created", "pk")
    if owner:
        runs = runs.filter(owner__username=owner.strip().lower()) if owner.isprintable() else runs.none()
    return Paginator(runs.filter(status__in=ACTIVE) if working else runs, PAGE).get_page(number)


def find_user(number: int) -> User:
    if (user := User.objects.filter(pk=number).first()) is None:
        raise Http404("There is no such user.")
    return user


def stop_run(run_id: UUID) -> None:
    if (run := Run.objects.filter(pk=run_id).first()) is None:
        raise Http404("There is no such run.")
    queue.stop(run)


def change_user(number: int, admin: bool | None, active: bool | None) -> User:
    """Make or unmake an admin, and activate or deactivate a user. None leaves a thing as it is."""
    admins = User.objects.filter(is_staff=True, is_active=True)
    with transaction.atomic():
        list(admins.select_for_update().order_by("pk"))  # or two admins could each demote the other at once
        changes = {name: value for name, value in {"is_staff": admin, "is_active": active}.items() if value is not None}
        User.objects.filter(pk=number).update(**changes)
        user = find_user(number)
        if not admins.exists():
            raise Conflict(f"{user.username} is the only admin.", "Make another admin first.")
        if not (user.is_staff and user.is_active):
            Invitation.objects.filter(maker=user).delete()
    if not user.is_active:
        _revoke_access(user)
    return user


def _revoke_access(user: User) -> None:
    """Delete a user's sessions, tokens and links, so that reactivation brings none back, and stop their runs."""
    user.tokens.all().delete()
    user.runs.update(share_key=None, share_parts="")
    Invitation.objects.filter(user=user).delete()
    theirs = [each.pk for each in Session.objects.all() if each.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=theirs).delete()
    for run in user.runs.filter(jobs__state__in=ACTIVE):
        with suppress(Conflict):  # It has just ended by itself.
            queue.stop(run)
