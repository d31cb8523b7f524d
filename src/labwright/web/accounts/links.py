"""One-time links: an invitation makes an account, and a password link gives an account a new password."""

import secrets
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from labwright.web.access import Conflict
from labwright.web.accounts.throttle import forget_guesses
from labwright.web.models import Invitation, User, digest

_GONE = "This link was used or revoked, or has expired. Ask an admin for a new one."


def make_link(address: str, days: int, **fields: Any) -> tuple[Invitation, str]:
    token = secrets.token_urlsafe(32)
    made = Invitation.objects.create(digest=digest(token), expires=timezone.now() + timedelta(days=days), **fields)
    return made, f"{address}/join/{token}/"


@transaction.atomic
def password_link(address: str, user: User, maker: User | None) -> tuple[Invitation, str]:
    """Make a one-day link that sets a new password for a user, in place of any earlier one, and record that."""
    if not user.is_active:
        raise Conflict(f"{user.username} is deactivated.", "Activate the account first.")
    Invitation.objects.filter(user=user).delete()
    _record(user, maker, used=False)
    return make_link(address, 1, user=user, maker=maker)


def _record(user: User, maker: User | None, used: bool) -> None:
    user.password_link_events.create(maker=maker.username if maker else "", used=used)


def open_links() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires__gt=timezone.now()).select_related("user").order_by("-pk")


def find_link(token: str) -> Invitation:
    if (found := open_links().filter(digest=digest(token)).first()) is None:
        raise Http404(_GONE)
    return found


def revoke(number: int) -> None:
    """Delete an open link, or raise a 404. Of two who ask at once, only one succeeds."""
    if not open_links().filter(pk=number).delete()[0]:
        raise Http404(_GONE)


@transaction.atomic
def redeem(link: Invitation, user: User) -> None:
    """Use a link up, and save the new account, or the new password, on `user`.

    A new password also deletes the user's keys and tokens, and ends any delay on logins. If saving fails, the link
    still works.
    """
    revoke(link.pk)
    if link.user is None:
        user.is_staff = link.staff
        user.save()
        return
    user.save(update_fields=["password"])
    _record(user, link.maker, used=True)
    # The admin who made the link could be the one using it, and whoever knew the old password could have made a token.
    user.keys.all().delete()
    user.tokens.all().delete()
    forget_guesses(user.username)
