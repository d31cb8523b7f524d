"""The REST operations on one's own account."""

from typing import Annotated

from django.http import Http404, HttpRequest
from ninja import Router, Schema, Status
from pydantic import Field, StringConstraints

from labwright.core.errors import BadInput
from labwright.llm.model_choice import PROVIDERS
from labwright.web.access import user_of
from labwright.web.accounts import admin_api, notice, profile
from labwright.web.accounts.keys import save_key

router = Router(tags=["account"])
router.add_router("/admin", admin_api.router)

Secret = Annotated[str, Field(max_length=4096, json_schema_extra={"format": "password"})]


class PasswordChange(Schema):
    old_password: Secret
    new_password: Secret
    repeated: Secret | None = Field(None, description="If given, it must equal the new password.")


class NewKey(Schema):
    key: Secret


class TokenRequest(Schema):
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100, pattern=r"^\P{Cc}*$")]


class NewToken(Schema):
    id: int
    token: str


@router.get("/account", response=profile.Account)
def read_account(request: HttpRequest) -> profile.Account:
    """Your quotas and use, which provider keys you have saved, your tokens' names, and the record of password links."""
    return profile.account_of(user_of(request))


@router.post("/account/password", response={204: None})
def change_password(request: HttpRequest, change: PasswordChange) -> Status[None]:
    """Change your password, and end your other sessions. Your tokens go on working."""
    if change.repeated not in (None, change.new_password):
        raise BadInput("The two new passwords differ.")
    profile.change_password(request, change.old_password, change.new_password)
    return Status(204, None)


@router.post("/account/notice", response={204: None})
def put_notice_away(request: HttpRequest) -> Status[None]:
    """Hide the notice of password links, in this session only."""
    notice.put_away(request)
    return Status(204, None)


@router.put("/account/keys/{provider}", response={204: None})
def put_key(request: HttpRequest, provider: str, given: NewKey) -> Status[None]:
    """Save or replace your key for anthropic, openai or google. It can never be read back."""
    save_key(user_of(request), _known(provider), given.key)
    return Status(204, None)


@router.delete("/account/keys/{provider}", response={204: None})
def remove_key(request: HttpRequest, provider: str) -> Status[None]:
    """Remove your key for a provider. A run that is working keeps it until it stops."""
    user_of(request).keys.filter(provider=_known(provider)).delete()
    return Status(204, None)


@router.post("/account/tokens", response={201: NewToken})
def make_token(request: HttpRequest, given: TokenRequest) -> Status[NewToken]:
    """Make a token for `Authorization: Bearer TOKEN`. This reply alone shows it."""
    made, token = profile.make_token(user_of(request), given.name)
    return Status(201, NewToken(id=made.pk, token=token))


@router.delete("/account/tokens/{int:number}", response={204: None})
def revoke_token(request: HttpRequest, number: int) -> Status[None]:
    """Revoke one of your tokens."""
    if not user_of(request).tokens.filter(pk=number).delete()[0]:
        raise Http404("You have no such token.")
    return Status(204, None)


def _known(provider: str) -> str:
    if provider not in PROVIDERS:
        raise Http404(f"There is no such provider. Choose from {', '.join(PROVIDERS)}.")
    return provider
