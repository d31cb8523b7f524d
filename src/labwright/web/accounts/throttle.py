"""Limits the guessing of passwords, without locking a user out of the browsers that they use, and open sign-up."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from labwright.web.access import TooManyRequests
from labwright.web.config import web_settings
from labwright.web.models import Guess, Installation, User

MINUTES = 15
AT_ONE_NAME_FROM_ONE_SOURCE = 5
AT_ONE_NAME_OR_FROM_ONE_ADDRESS = 50
_BUSY_ADDRESSES = 4
_COOKIE = "labwright_browser"


def remember_browser(response: HttpResponse, name: str) -> None:
    """Set a cookie that gives this browser password tries of its own for this name, which nobody else can use up."""
    response.set_signed_cookie(
        _COOKIE,
        secrets.token_hex(16),
        salt=_keyed_digest(name),
        max_age=timedelta(days=365),
        path=settings.LOGIN_URL,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


@contextmanager
def throttled(request: HttpRequest, name: str) -> Iterator[None]:
    """Refuse a check of a password after too many wrong tries. The try counts as wrong if the block raises."""
    if request.user.get_username() == name:
        known: str | None = "signed in"
    else:
        known = request.get_signed_cookie(_COOKIE, None, salt=_keyed_digest(name))
    Guess.objects.filter(made__lt=timezone.now() - timedelta(minutes=MINUTES)).delete()
    # It is stored before the check, so that tries made at the same moment count against each other.
    guess = Guess.objects.create(
        name=_keyed_digest(name), source=_keyed_digest(known or request.META.get("REMOTE_ADDR", ""))
    )
    at_name, from_source = Guess.objects.filter(name=guess.name), Guess.objects.filter(source=guess.source)
    alike = at_name & from_source
    if alike.count() > AT_ONE_NAME_FROM_ONE_SOURCE or (
        not known and max(at_name.count(), from_source.count()) > AT_ONE_NAME_OR_FROM_ONE_ADDRESS
    ):
        guess.delete()
        raise TooManyRequests("Too many wrong passwords were tried.", f"Try again in {MINUTES} minutes.")
    yield
    guess.delete()


def require_room_to_sign_up(request: HttpRequest) -> None:
    """Refuse a sign-up if this address, or all together, made too many accounts in the last hour."""
    most = web_settings().signups_per_hour
    recent = User.objects.filter(date_joined__gt=timezone.now() - timedelta(hours=1), signup_source__isnull=False)
    if recent.filter(signup_source=_address_of(request)).count() >= most or recent.count() >= _BUSY_ADDRESSES * most:
        raise TooManyRequests(
            "Too many accounts were made in the last hour.", "Try again later, or ask an admin for an invitation."
        )


@transaction.atomic
def sign_up(request: HttpRequest, user: User) -> None:
    """Save an account that had no invitation, if there is room for it."""
    Installation.objects.select_for_update().first()  # or many at once could each take the last place
    require_room_to_sign_up(request)
    user.signup_source = _address_of(request)
    user.save()


def _address_of(request: HttpRequest) -> str:
    return _keyed_digest(request.META.get("REMOTE_ADDR", ""))


def forget_guesses(name: str) -> None:
    Guess.objects.filter(name=_keyed_digest(name)).delete()


def _keyed_digest(text: str) -> str:
    """Hash a name or an address for storing, since people type their password into the wrong field."""
    return salted_hmac(__name__, text, algorithm="sha256").hexdigest()
