"""The ASGI application: static files, limits on requests, and Django."""

import re
from io import BytesIO
from typing import Any

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.core.handlers.asgi import ASGIRequest
from django.db import connection
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from labwright.web.access import TokenAuth
from labwright.web.accounts.quotas import MB
from labwright.web.config import web_settings
from labwright.web.live.sse import with_streams
from labwright.web.multipart import UploadingHandler, prepare_upload_folder

SMALL_KB = 64


class Static(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        """Serve a file that browsers must revalidate, so that after an upgrade no page meets an old script."""
        response = super().file_response(*args, **kwargs)
        response.headers.update({"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"})
        return response


class RequestLimits:
    """Refuses malformed headers and oversized bodies before Django reads them.

    It would write a body whole to a temporary file before any view could say no.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        if cause := _fault_in(headers):
            return await JSONResponse({"cause": cause, "remedy": ""}, 400)(scope, receive, send)
        declared, received = int(headers.get("content-length", 0)), 0
        if declared <= SMALL_KB * 1000 and "transfer-encoding" not in headers:
            return await self.app(scope, receive, send)
        limit, refusal = await run_in_threadpool(_body_limit, scope)

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            # Django then drops what it has, and sends nothing.
            return {"type": "http.disconnect"} if received > limit else message

        if declared <= limit:
            await self.app(scope, counted, send)
        if max(declared, received) > limit:
            await JSONResponse(refusal, 413)(scope, receive, send)
        return None


def _fault_in(headers: Headers) -> str | None:
    if re.search(r';\s*(charset(?!="?utf-?8)|[\w-]+\*)', headers.get("content-type", ""), re.IGNORECASE):
        return "A request must be in the UTF-8 encoding."
    if any("\\000" in cookie for cookie in headers.getlist("cookie")):  # PostgreSQL could not look it up
        return "A cookie holds a null character."
    return None


def _body_limit(scope: Scope) -> tuple[int, dict[str, str]]:
    """Return how many bytes this visitor may send, and the refusal if they send more."""
    if not _is_signed_in(scope):
        cause = f"You are not signed in, so you may send at most {SMALL_KB} kB."
        return SMALL_KB * 1000, {"cause": cause, "remedy": "Sign in, or send `Authorization: Bearer TOKEN`."}
    most = web_settings().max_upload_mb
    cause = f"The upload is over {most:,} MB, which is this server's limit."
    return most * MB, {"cause": cause, "remedy": "Send less, or ask an admin to raise `max_upload_mb`."}


def _is_signed_in(scope: Scope) -> bool:
    request = ASGIRequest(scope, BytesIO())
    request.session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    try:
        return bool(TokenAuth()(request)) or get_user(request).is_authenticated
    finally:
        connection.close()


def application() -> ASGIApp:
    prepare_upload_folder()
    static = Static(packages=[("labwright.web", "static"), ("django_htmx", "static")])
    django = with_streams(UploadingHandler())  # type: ignore[arg-type]
    return Starlette(routes=[Mount("/static", static), Mount("", RequestLimits(django))])
