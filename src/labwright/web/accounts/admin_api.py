"""The REST operations that only admins may call."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from django.core.paginator import Page
from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Router, Schema, Status
from ninja.security import SessionAuth
from pydantic import ConfigDict, Field

from labwright.web.access import TokenAuth, staff_of, user_of
from labwright.web.accounts import admin, links
from labwright.web.accounts.admin import UserSummary
from labwright.web.config import web_settings
from labwright.web.models import Invitation, User


class AdminToken(TokenAuth):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return super().authenticate(request, token) and staff_of(request)


class AdminSession(SessionAuth):
    def authenticate(self, request: HttpRequest, key: str | None) -> User | None:
        return staff_of(request) if super().authenticate(request, key) else None


router = Router(tags=["admin"], auth=[AdminToken(), AdminSession()])

Amount = Annotated[int, Field(ge=0, le=1_000_000_000)]


class Users(Schema):
    count: int
    pages: int
    items: list[UserSummary]


class UserChange(Schema):
    model_config = ConfigDict(extra="forbid")
    admin: bool | None = None
    active: bool | None = None


class OwnQuota(Schema):
    model_config = ConfigDict(extra="forbid")
    runs: Amount | None = None
    storage_mb: Amount | None = None
    usd: float | None = Field(None, ge=0, allow_inf_nan=False)
    tokens: int | None = Field(None, ge=0, le=10**15)


class RunEntry(Schema):
    id: UUID
    owner: str = Field(alias="owner.username")
    kind: str
    title: str
    task: str
    created: datetime
    status: str
    model: str
    cost_usd: float | None
    size: int


class Runs(Schema):
    count: int
    pages: int
    items: list[RunEntry]


class InvitationRequest(Schema):
    note: str = Field("", max_length=200, pattern=r"^\P{Cc}*$")
    admin: bool = False
    days: int = Field(7, ge=1, le=90)


class OpenLink(Schema):
    id: int
    note: str
    admin: bool = Field(alias="staff")
    password_of: str | None = Field(None, alias="user.username")
    expires: datetime


class NewLink(Schema):
    id: int
    link: str
    expires: datetime


@router.get("/users", response=Users)
def list_users(request: HttpRequest, page: int = 1) -> dict[str, Any]:
    """The users by name, each with quotas, runs, storage and spend."""
    found = admin.page_of_users(page)
    return _paged(found, admin.summarize_users(list(found)))


@router.patch("/users/{int:number}", response=UserSummary)
def change_user(request: HttpRequest, number: int, change: UserChange) -> UserSummary:
    """Make or unmake an admin; or deactivate a user, which ends their runs, sessions, tokens and links."""
    return admin.summarize_users([admin.change_user(number, change.admin, change.active)])[0]


@router.put("/users/{int:number}/quota", response=UserSummary)
def set_quota(request: HttpRequest, number: int, quota: OwnQuota) -> UserSummary:
    """Set a user's quotas for new work. One that is left out is the server's."""
    User.objects.filter(pk=number).update(**{f"quota_{name}": amount for name, amount in quota})
    return admin.summarize_users([admin.find_user(number)])[0]


@router.post("/users/{int:number}/password-link", response={201: NewLink})
def make_password_link(request: HttpRequest, number: int) -> Status[NewLink]:
    """A link that sets the user's password, once, within a day. Using it removes their provider keys and tokens.

    The user is told of its making and of its use, and both stay on record.
    """
    return _made(*links.password_link(_address(request), admin.find_user(number), user_of(request)))


@router.get("/runs", response=Runs)
def list_all_runs(request: HttpRequest, page: int = 1, owner: str = "", working: bool = False) -> dict[str, Any]:
    """Everyone's runs, newest first, without their contents."""
    found = admin.page_of_runs(page, owner, working)
    return _paged(found, list(found))


@router.post("/runs/{uuid:key}/stop", response={204: None})
def stop_any_run(request: HttpRequest, key: UUID) -> Status[None]:
    """Stop anyone's run."""
    admin.stop_run(key)
    return Status(204, None)


@router.get("/invitations", response=list[OpenLink])
def list_invitations(request: HttpRequest) -> QuerySet[Invitation]:
    """The invitations and password links that still work."""
    return links.open_links()


@router.post("/invitations", response={201: NewLink})
def invite(request: HttpRequest, given: InvitationRequest) -> Status[NewLink]:
    """A link that makes one account. This reply alone shows it."""
    maker = user_of(request)
    return _made(*links.make_link(_address(request), given.days, note=given.note, staff=given.admin, maker=maker))


@router.delete("/invitations/{int:number}", response={204: None})
def revoke_invitation(request: HttpRequest, number: int) -> Status[None]:
    """Revoke an invitation or a password link."""
    links.revoke(number)
    return Status(204, None)


def _paged(page: "Page[Any]", items: list[Any]) -> dict[str, Any]:
    return {"count": page.paginator.count, "pages": page.paginator.num_pages, "items": items}


def _address(request: HttpRequest) -> str:
    return (web_settings().url or request.build_absolute_uri("/")).rstrip("/")


def _made(invitation: Invitation, link: str) -> Status[NewLink]:
    return Status(201, NewLink(id=invitation.pk, link=link, expires=invitation.expires))
