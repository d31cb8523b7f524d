"""The pages on which a table or a manuscript is uploaded, and the page of its result."""

import json
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from labwright.web.access import to_change, user_of
from labwright.web.analyses.api import KIND
from labwright.web.analyses.results import Result, result_of, unit_in_words
from labwright.web.research.listing import PAGE

_MOST_COLUMNS = 200
_CORRECTIONS = {"holm": "Holm", "bonferroni": "Bonferroni", "bh": "Benjamini–Hochberg (false discovery rate)"}


def start(request: HttpRequest, task: str) -> HttpResponse:
    earlier = Paginator(user_of(request).runs.filter(kind=KIND, task=task), PAGE).get_page(request.GET.get("page", 1))
    return render(request, "analyses/start.html", {"task": task, "page": earlier})


def show(request: HttpRequest, key: str) -> HttpResponse:
    run = to_change(request, key, KIND)
    result = None if run.active else result_of(run.folder)
    shown = {"run": run, "task": run.task, "result": result, "api": f"/api/analyses/{run.id}"}
    return render(request, "analyses/result.html", shown | (_form(result) if result else {}))


def _form(result: Result) -> dict[str, Any]:
    """List what the form of choices offers. Of a very wide table, that is its first columns and the chosen ones."""
    chosen, outline = result.choices, result.outline or {"columns": [], "wide_groups": []}
    named = {chosen.condition, chosen.unit, *chosen.metrics, *chosen.by, *chosen.covariates}
    columns = [each for place, each in enumerate(outline["columns"]) if place < _MOST_COLUMNS or each["name"] in named]
    groups = {"": outline["wide_groups"]} | {each["name"]: each["groups"] for each in columns if each["groups"][1:]}
    events = [f"{name}={value}" for name, values in groups.items() if name and len(values) <= 3 for value in values]
    units = {each["name"]: each["name"] for each in columns}
    if chosen.unit and chosen.unit not in ("row", *units):
        units[chosen.unit] = unit_in_words(chosen.unit)
    return {
        "columns": columns,
        "groups": json.dumps(groups),
        "conditions": _with(chosen.condition, list(filter(None, groups))),
        "baselines": _with(chosen.baseline, groups.get(chosen.condition or "", [])),
        "units": units,
        "events": _with(chosen.event, events),
        "other_sheets": outline.get("other_sheets", [])[:_MOST_COLUMNS],
        "corrections": _CORRECTIONS,
        "answers": [(answer.label, _fields(answer.choices.model_dump())) for answer in result.answers],
    }


def _with(chosen: str | None, offered: list[str]) -> list[str]:
    return offered if not chosen or chosen in offered else [chosen, *offered]


def _fields(values: dict[str, Any]) -> list[tuple[str, str]]:
    return [(name, one) for name, own in values.items() for one in (own if isinstance(own, list) else [own]) if one]


urlpatterns = [
    path("analyze/", start, {"task": "analyze"}),
    path("check/", start, {"task": "check"}),
    path("analyses/<key>/", show),
]
