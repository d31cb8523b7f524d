"""The REST API. The pages act only through it, so it can do all that they can."""

from importlib import import_module
from importlib.metadata import version
from typing import Any

from django.db import DatabaseError
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from ninja import NinjaAPI, Schema, Status
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.parser import Parser

from labwright.web import PARTS
from labwright.web.access import SIGNED_IN
from labwright.web.jobs.worker import count_workers
from labwright.web.middleware import refusal, stale_page
from labwright.web.models import Job


class JsonOrForm(Parser):
    """Parses a request's body as JSON, or as the form that htmx sends. Empty fields of a form are dropped."""

    def parse_body(self, request: HttpRequest) -> dict[str, Any]:
        if request.content_type == "application/x-www-form-urlencoded":
            return {name: value for name, value in QueryDict(request.body).dict().items() if value}
        return super().parse_body(request)


api = NinjaAPI(title="Labwright", version=version("labwright"), auth=SIGNED_IN, parser=JsonOrForm(), docs_url=None)
for part in PARTS:
    api.add_router("", import_module(f"labwright.web.{part}.api").router)


@api.exception_handler(Http404)
def _not_found(request: HttpRequest, error: Http404) -> HttpResponse:
    return refusal(request, 404, str(error) or "There is no such thing.")


@api.exception_handler(HttpError)
def _http_error(request: HttpRequest, error: HttpError) -> HttpResponse:
    is_stale = str(error).startswith("CSRF")
    if is_stale and request.user.is_authenticated:
        return stale_page(request)
    if is_stale or isinstance(error, AuthenticationError):
        return refusal(request, 401, "You are not signed in.", "Sign in, or send `Authorization: Bearer TOKEN`.")
    return refusal(request, error.status_code, f"{error}.")


@api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    """Answer 422 with the fields that are wrong. It never repeats a value, which could be a key."""
    faults = [f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors]
    return refusal(request, 422, f"{'; '.join(faults)}.")


class Health(Schema):
    database: bool
    workers: int


@api.get("/health", auth=None, response={200: Health, 503: Health}, tags=["server"])
def health(request: HttpRequest) -> Status[Health]:
    """200 if the database answers and a worker is alive."""
    workers = count_workers()
    try:
        Job.objects.exists()
    except DatabaseError:
        return Status(503, Health(database=False, workers=workers))
    return Status(200 if workers else 503, Health(database=True, workers=workers))
