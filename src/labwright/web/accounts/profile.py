"""A user's own account: what it holds, its password, and its API tokens."""

import secrets
from dataclasses import dataclass
from datetime import datetime

from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from labwright.core.errors import BadInput
from labwright.llm.model_choice import PROVIDERS
from labwright.web.access import Conflict, user_of
from labwright.web.accounts.keys import is_readable
from labwright.web.accounts.quotas import Quota, Use, quota_of, use_of
from labwright.web.accounts.throttle import throttled
from labwright.web.models import ApiToken, Invitation, ProviderKey, User, digest

MAX_TOKENS = 50


@dataclass(frozen=True)
class KeyState:
    provider: str
    saved: datetime | None
    usable: bool


@dataclass(frozen=True)
class TokenEntry:
    id: int
    name: str
    created: datetime


@dataclass(frozen=True)
class PasswordLinkEntry:
    time: datetime
    maker: str
    """The admin who made the link, or empty for the server's operator."""
    used: bool
    """Whether this is the link's use, and not its making."""


@dataclass(frozen=True)
class Account:
    username: str
    admin: bool
    quota: Quota
    use: Use
    keys: list[KeyState]
    tokens: list[TokenEntry]
    password_links: list[PasswordLinkEntry]


def account_of(user: User) -> Account:
    saved = {key.provider: key for key in user.keys.all()}
    keys = [_state(provider, saved.get(provider)) for provider in PROVIDERS]
    tokens = [TokenEntry(token.pk, token.name, token.created) for token in user.tokens.order_by("pk")]
    links = [PasswordLinkEntry(each.time, each.maker, each.used) for each in user.password_link_events.all()]
    return Account(user.username, user.is_staff, quota_of(user), use_of(user), keys, tokens, links)


def _state(provider: str, key: ProviderKey | None) -> KeyState:
    return KeyState(provider, key.saved, is_readable(key)) if key else KeyState(provider, None, False)


def change_password(request: HttpRequest, old: str, new: str) -> None:
    """Check the old password and set the new one, which ends all the user's other sessions."""
    user = user_of(request)
    with throttled(request, user.username):
        if not user.check_password(old):
            raise BadInput("The current password is wrong.")
    try:
        validate_password(new, user)
    except ValidationError as error:
        raise BadInput(" ".join(error.messages), "Choose another.") from error
    user.set_password(new)
    user.save(update_fields=["password"])
    Invitation.objects.filter(user=user).delete()
    if request.session.session_key:
        update_session_auth_hash(request, user)


def make_token(user: User, name: str) -> tuple[ApiToken, str]:
    if user.tokens.count() >= MAX_TOKENS:
        raise Conflict(f"You have {MAX_TOKENS} tokens, which is the limit.", "Revoke one.")
    token = f"lw_{secrets.token_urlsafe(32)}"
    return user.tokens.create(name=name, digest=digest(token)), token
