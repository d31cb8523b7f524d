"""Every route, and the pages for what goes wrong on the way to one."""

from django.conf import settings
from django.core.exceptions import DisallowedHost, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.urls import include, path

from labwright.web import PARTS
from labwright.web.api import api
from labwright.web.middleware import refusal

urlpatterns = [path("api/", api.urls), *(path("", include(f"labwright.web.{part}.pages")) for part in PARTS)]


def handler400(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return refusal(request, 400, "This server does not answer to that name.", "Its setting `url` gives the name.")
    if isinstance(exception, TooManyFilesSent):
        most = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        return refusal(request, 400, f"A request takes at most {most:,} files.", "Pack them into one archive.")
    return refusal(request, 400, "The request is malformed, or has too many or too large fields.")


def handler404(request: HttpRequest, exception: Exception) -> HttpResponse:
    said = exception.args[0] if exception.args and isinstance(exception.args[0], str) else "There is no such page."
    return refusal(request, 404, said, "" if request.user.is_authenticated else "If it is yours, sign in.")


def handler500(request: HttpRequest) -> HttpResponse:
    return refusal(request, 500, "Labwright itself failed.", "The details are in the server's log. No run is harmed.")
