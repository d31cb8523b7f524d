"""Tells a user that a link to set their password was made or used.

An admin who entered by such a link could put a notice away. So it is put away for one session only, and every other
session shows it for 30 days.
"""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from django.utils.functional import SimpleLazyObject

from labwright.web.access import user_of
from labwright.web.models import PasswordLinkEvent

_SHOWN_FOR = timedelta(days=30)
_READ_UP_TO = "password_link_read"


def context(request: HttpRequest) -> dict[str, Any]:
    """Give every page `password_link_events`, the latest that this session has not put away."""
    return {"password_link_events": SimpleLazyObject(lambda: _unread(request))}


def _unread(request: HttpRequest) -> list[PasswordLinkEvent]:
    recent = user_of(request).password_link_events.filter(time__gt=timezone.now() - _SHOWN_FOR)
    return list(recent.filter(pk__gt=request.session.get(_READ_UP_TO, 0))[:6])


def put_away(request: HttpRequest) -> None:
    if request.session.session_key and (latest := user_of(request).password_link_events.first()):
        request.session[_READ_UP_TO] = latest.pk
