"""The pages that lead on from a finished paper. They are its owner's alone."""

import re
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from labwright.web.access import VisibleRun, to_change
from labwright.web.finished import authors, comparison, forks, jobs, new_data, questions, venues
from labwright.web.models import Run
from labwright.web.research import tracking
from labwright.web.research.options import models_of
from labwright.web.viewer.file_urls import run_file_urls

_SPARE_AUTHORS, _OFFERED_RUNS = 15, 200
_SIDES = {
    "The first": "The other run",
    "the first": "the other run",
    "The second": "This run",
    "the second": "this run",
}
_DECLARATIONS = {
    "ethics": "Ethics",
    "funding": "Funding",
    "conflicts": "Conflicts of interest",
    "acknowledgements": "Acknowledgements",
}


def _page(request: HttpRequest, run: Run, name: str, **context: Any) -> HttpResponse:
    context |= {"seen": VisibleRun(run, str(run.pk), mine=True), "tab": "paper", "page": name}
    context |= {"under_way": jobs.under_way(run), "is_finished": tracking.state_of(run).status == "done"}
    return render(request, f"finished/{name}.html", context)


def authors_page(request: HttpRequest, key: str) -> HttpResponse:
    job = jobs.unfinished(run := to_change(request, key), jobs.SIGN)
    given = authors.Signature(**job.arguments["front"]) if job else authors.signature_of(run)
    rows = [*given.authors, *[authors.SigningAuthor()] * _SPARE_AUTHORS][: authors.MOST_AUTHORS]
    texts = [(name, label, getattr(given, name)) for name, label in _DECLARATIONS.items()]
    is_signed = not job and given != authors.Signature()
    return _page(request, run, "authors", job=job, authors=rows, declarations=texts, is_signed=is_signed)


def export_page(request: HttpRequest, key: str) -> HttpResponse:
    job, urls = jobs.unfinished(run := to_change(request, key), jobs.EXPORT), run_file_urls(key)
    offered = venues.venues_of(run)
    made = [(each, {kind: urls.download(file) for kind, file in each.files.items()}) for each in offered if each.files]
    return _page(request, run, "export", job=job, venues=offered, made=made, has_tex=venues.has_tex())


def data_page(request: HttpRequest, key: str) -> HttpResponse:
    run = to_change(request, key)
    return _page(request, run, "data", files=new_data.data_files(run), models=models_of(run.owner))


def questions_page(request: HttpRequest, key: str) -> HttpResponse:
    job = jobs.unfinished(run := to_change(request, key), jobs.ASK)
    answers = [(answer, questions.pieces(answer)) for answer in reversed(questions.answers_of(run))]
    return _page(request, run, "questions", job=job, answers=answers, models=models_of(run.owner))


def fork_page(request: HttpRequest, key: str) -> HttpResponse:
    run = to_change(request, key)
    return _page(request, run, "fork", points=forks.points_of(run), models=models_of(run.owner))


def compare_page(request: HttpRequest, key: str) -> HttpResponse:
    run = to_change(request, key)
    others = {str(each.pk): each for each in run.owner.runs.filter(kind=run.kind).exclude(pk=run.pk)[:_OFFERED_RUNS]}
    original = forks.original_of(run)
    if chosen := request.GET.get("with") or (original in others and original):
        others.setdefault(chosen, to_change(request, chosen))
    return _page(request, run, "compare", others=others, chosen=chosen, original=original)


def differences(request: HttpRequest, key: str, other: str) -> HttpResponse:
    found = comparison.compare(to_change(request, other), to_change(request, key))
    notes = [re.sub("|".join(_SIDES), lambda side: _SIDES[side[0]], note) for note in found.notes]
    rows = comparison.rows_of(found)
    same = [heading.lower() for heading, each in (rows | {"Code": found.code}).items() if not each]
    shown = {"found": found, "sections": rows, "notes": notes, "same": same}
    shown["all"] = f"/api/runs/{other}/compare/{key}"
    return render(request, "finished/differences.html", shown)


def job_ended(request: HttpRequest, key: str) -> HttpResponse:
    """Have the page that polls this load again, once the run has stopped working."""
    return HttpResponse(headers={} if to_change(request, key).active else {"HX-Refresh": "true"})


urlpatterns = [
    path("runs/<key>/authors/", authors_page),
    path("runs/<key>/export/", export_page),
    path("runs/<key>/data/", data_page),
    path("runs/<key>/questions/", questions_page),
    path("runs/<key>/fork/", fork_page),
    path("runs/<key>/compare/", compare_page),
    path("runs/<key>/compare/<other>/", differences),
    path("runs/<key>/job/", job_ended),
]
