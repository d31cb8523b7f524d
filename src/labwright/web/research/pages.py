"""The dashboard, the forms that add a run, a run's gate and its Manage page, and the knowledge base."""

from typing import get_args

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from labwright.core.errors import BadInput
from labwright.web.access import VisibleRun, to_change, user_of
from labwright.web.config import web_settings
from labwright.web.link_parts import PARTS
from labwright.web.research import gates, knowledge, listing, options, sharing


def dashboard(request: HttpRequest) -> HttpResponse:
    query, status = request.GET.get("q", ""), request.GET.get("status", "")
    page = listing.runs_of(user_of(request), query, status, request.GET.get("page", 1))
    shown = {"page": page, "query": query, "status": status, "statuses": listing.STATUSES}
    needs_key = not page and all(model.lacks_key for model in options.models_of(user_of(request)))
    more = {"active": any(run.active for run in page), "needs_key": needs_key}
    return render(request, "research/dashboard.html", shown | more)


def new_run(request: HttpRequest) -> HttpResponse:
    return render(request, "research/new.html", {"options": options.options_of(user_of(request))})


def import_run(request: HttpRequest) -> HttpResponse:
    return render(request, "research/import.html", {"max_upload_mb": web_settings().max_upload_mb})


def gate(request: HttpRequest, key: str) -> HttpResponse:
    found = gates.gate_of(run := to_change(request, key))
    shown = {"seen": VisibleRun(run, key, mine=True), "gate": found, "stages": options.advisable_stages()}
    return render(request, "research/gate.html", shown | gates.layout_of(run, found))


def manage(request: HttpRequest, key: str) -> HttpResponse:
    run = to_change(request, key)
    shown = {"seen": VisibleRun(run, key, mine=True), "tab": "manage", "parts": PARTS}
    shown |= {"shared": sharing.link_with_parts(request, run)}
    try:
        more = {"details": sharing.details_of(request, run), "stages": options.advisable_stages()}
    except BadInput as damage:  # Such a run must still be possible to delete.
        more = {"damage": str(damage)}
    return render(request, "research/manage.html", shown | more)


def shared_files(request: HttpRequest, key: str) -> HttpResponse:
    choice = sharing.Choice(**{name: name in request.GET for name in sharing.Choice.model_fields})
    found = sharing.preview(to_change(request, key), choice)
    return render(request, "research/shared_files.html", {"key": key, "preview": found})


def notes(request: HttpRequest) -> HttpResponse:
    query, kinds = request.GET.get("q", ""), get_args(knowledge.Kind)
    kind = next((kind for kind in kinds if kind == request.GET.get("kind")), None)
    found, page = knowledge.notes_of(user_of(request), query, kind, request.GET.get("page", 1))
    shown = {"notes": found, "page": page, "query": query, "kind": kind, "kinds": kinds}
    return render(request, "research/knowledge.html", shown)


urlpatterns = [
    path("", dashboard),
    path("runs/new/", new_run),
    path("runs/import/", import_run),
    path("runs/<key>/gate/", gate),
    path("runs/<key>/manage/", manage),
    path("runs/<key>/manage/shared/", shared_files),
    path("knowledge/", notes),
]
