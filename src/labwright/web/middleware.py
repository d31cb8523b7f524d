"""Requires a login on every page that does not opt out, answers our errors, and sets security headers."""

import re
from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render

from labwright.core.errors import LabwrightError
from labwright.web.access import Conflict, Forbidden, SignInFirst, TooManyRequests, release_database
from labwright.web.errors import LINKS

POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
_STATUS = {Forbidden: 403, Conflict: 409, TooManyRequests: 429}


def refusal(request: HttpRequest, status: int, cause: str, remedy: str = "") -> HttpResponse:
    if request.path.startswith("/api/"):
        links = {name: address for name, address in LINKS.items() if name in remedy}
        headers = {"Link": ", ".join(f'<{address}>; rel=help; title="{name}"' for name, address in links.items())}
        return JsonResponse({"cause": cause, "remedy": remedy}, status=status, headers=headers if links else None)
    template = "parts/error.html" if request.headers.get("HX-Request") else "error.html"
    return render(request, template, {"status": status, "cause": cause, "remedy": remedy}, status=status)


def stale_page(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Refuse a request that failed the check against forgery. Mostly it comes from a tab that was left open."""
    if re.match("Origin|Referer", reason):
        return refusal(request, 403, f"The form came from another address. {reason}", "Use this server's own page.")
    cause = "Nothing was done: this page is out of date, since you signed in or out after it was loaded."
    return refusal(request, 403, cause, "Reload it and try again. If that does not help, allow cookies for this site.")


class Guard(LoginRequiredMiddleware):
    def process_view(
        self, request: HttpRequest, view_func: Callable[..., HttpResponseBase], view_args: Any, view_kwargs: Any
    ) -> HttpResponseBase | None:
        if request.path.startswith("/api/"):  # it also takes tokens, and checks for itself
            return None
        return super().process_view(request, view_func, view_args, view_kwargs)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, SignInFirst):
            return redirect_to_login(request.get_full_path())
        if isinstance(error, LabwrightError):
            return refusal(request, _STATUS.get(type(error), 400), error.cause, error.remedy)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        response.headers.setdefault("Content-Security-Policy", POLICY)
        response.headers.setdefault("Cache-Control", "private, no-cache")
        release_database()  # A download lasts as long as its reader likes.
        return response
