"""What stands behind each number, figure, table and cell of a paper: its facts and its trials."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import cycle
from pathlib import Path
from typing import Any

from django.http import Http404
from pydantic import BaseModel

from labwright.core.errors import BadInput
from labwright.evidence.facts import Evidence, Fact
from labwright.evidence.number_format import interval_place, print_to_place
from labwright.experiments.trial import SUPPLIED, Trial
from labwright.paper.explanations import explain
from labwright.paper.provenance import DRAWN, PROVENANCE_FILE, VERDICT_TABLE, Lineage, Provenance, ProvenanceEntry
from labwright.web.viewer.file_urls import FileUrls
from labwright.web.viewer.files import is_file, read_trial
from labwright.web.viewer.legacy_provenance import provenance_from_panels
from labwright.web.viewer.paper import stored_page
from labwright.web.viewer.versions import RECORD_MB, VersionFolder

_STRIPS = 8
_HEIGHTS = (14, 8, 20, 11, 17)
"""On one line, equal values would hide each other."""
TRIALS = 40
_MOST = 20
_METRICS = 30


class NumberListed(BaseModel):
    """A number, figure, table or cell, with the names of what stands behind it."""

    id: str
    text: str
    """As the paper prints it."""
    origin: str
    """How it was derived."""
    facts: list[str]
    files: list[str]
    """The code and data of its trials, and of those whose outputs they were given."""
    trials: list[str]
    """Its own, and then those whose outputs they were given."""


class TrialRow(BaseModel):
    id: str
    status: str = "unreadable"
    reason: str = ""
    experiment: str = ""
    condition: str = ""
    params: dict[str, Any] = {}
    seed: int | None = None
    metrics: dict[str, float] = {}
    """Those that the facts name, or else the first thirty."""
    intervals: dict[str, tuple[float, float]] = {}
    """Of those metrics that are estimates."""
    units: dict[str, str] = {}
    """Likewise."""
    tables: dict[str, str] = {}
    """The paths of the tables that it wrote: those that the facts name, or else all."""
    files: dict[str, str] = {}
    """The paths of its record, log and code."""
    upstream: bool = False
    """It is behind the number only through the outputs that it gave to another trial."""


class Derivation(BaseModel):
    """A number, figure, table or cell, with its facts in full and one page of its trials."""

    id: str
    text: str
    origin: str
    explanation: list[str]
    """In plain words: what it is, and then how to read it."""
    facts: list[Fact]
    files: list[str]
    trials: list[TrialRow]
    total: int
    next: int | None
    """The `start` of the next page of trials."""


def read_evidence(version: VersionFolder) -> Evidence:
    """Read a version's facts.json, or take it from the cache."""
    return _evidence(version, version.stamp("facts.json"))


@lru_cache(maxsize=8)
def _evidence(version: VersionFolder, stamp: object) -> Evidence:
    return version.read_record("facts.json", Evidence)


def read_provenance(version: VersionFolder) -> Provenance:
    """Read a version's provenance.json, or take it from the cache. A paper of the first release has only its HTML."""
    return _provenance(version, version.stamp(PROVENANCE_FILE, "paper.html"))


@lru_cache(maxsize=8)
def _provenance(version: VersionFolder, stamp: object) -> Provenance:
    if version.has(PROVENANCE_FILE):
        return version.read_record(PROVENANCE_FILE, Provenance)
    return provenance_from_panels(stored_page(version)[1])


def list_numbers(version: VersionFolder) -> list[NumberListed]:
    """List every entry of a paper's provenance, with its files and trials.

    Entries share their lineages, so a small file can unfold into a huge list. That is refused.
    """
    provenance = read_provenance(version)
    unfolded = [(_files(lineage), lineage.trials + lineage.upstream) for lineage in _within_limit(provenance)]
    return [
        NumberListed(**entry.model_dump(include={"id", "text", "origin", "facts"}), files=files, trials=trials)
        for entry, (files, trials) in zip(provenance.entries, unfolded, strict=True)
    ]


def _within_limit(provenance: Provenance) -> Iterator[Lineage]:
    """Yield each entry's lineage, and raise once they come to more than one reply may hold."""
    size = 0
    for entry in provenance.entries:
        lineage = provenance.lineages[entry.lineage]
        size += sum(len(name) + 3 for name in (*lineage.trials, *lineage.upstream, *lineage.code, *lineage.data))
        if size > RECORD_MB * 10**6:
            raise BadInput("The paper's numbers name too many trials to list at once.", "Ask for one at a time.")
        yield lineage


def derivation(version: VersionFolder, name: str, start: int = 0, *, only_named: bool = False) -> Derivation:
    """Describe one entry of a paper's provenance: its facts in full, and one page of its trials.

    With `only_named`, a trial shows no value that the entry's facts do not name.
    """
    provenance = read_provenance(version)
    if (entry := next((each for each in provenance.entries if each.id == name), None)) is None:
        raise Http404("The paper has no such number.")
    lineage, start = _completed(provenance.lineages[entry.lineage], entry, version), max(start, 0)
    evidence = read_evidence(version) if entry.facts else Evidence()
    facts = [fact for each in entry.facts[:_MOST] if (fact := evidence.fact(each))]
    trials = lineage.trials + lineage.upstream
    rows = [_trial_row(version.root, trial, facts, only_named) for trial in trials[start : start + TRIALS]]
    for place, row in enumerate(rows, start):
        row.upstream = place >= len(lineage.trials)
    own_file = version.path(f"code/{entry.file}") if entry.kind == "constant" else entry.file
    files = _files(lineage)[:_MOST]
    return Derivation(
        id=name,
        text=entry.text,
        origin=entry.origin,
        explanation=explain(entry, lineage, evidence),
        facts=facts,
        files=[own_file, *files] if is_file(version.root, own_file) else files,
        trials=rows,
        total=len(trials),
        next=start + TRIALS if start + TRIALS < len(trials) else None,
    )


def _completed(lineage: Lineage, entry: ProvenanceEntry, version: VersionFolder) -> Lineage:
    """Add what a paper of the first release did not list: the trials of its verdicts, and those that a figure plots."""
    if entry.origin == DRAWN + VERDICT_TABLE and not lineage.trials:
        verdicts = read_evidence(version).tables.get("hypotheses")
        return Lineage(trials=verdicts.trials if verdicts else [])
    if entry.kind == "figure" and not version.has(PROVENANCE_FILE):
        own = filter(None, (read_trial(version.root, name) for name in lineage.trials[:TRIALS]))
        needs = dict.fromkeys(need for trial in own for need in trial.needs)
        return lineage.model_copy(update={"upstream": list(needs)})
    return lineage


def _files(lineage: Lineage) -> list[str]:
    """List a lineage's code and data, without the paths that would leave the run folder."""
    return [path for path in lineage.code + lineage.data if {"", ".."}.isdisjoint(path.split("/"))]


def _trial_row(root: Path, name: str, facts: list[Fact], only_named: bool) -> TrialRow:
    files = {"record": f"trials/{name}/record.json", "log": f"trials/{name}/log.txt"}
    if (trial := read_trial(root, name)) is None:
        if (row := re.fullmatch(r"\w+-row-(\d+)", name)) and (root / "inputs" / "results").is_dir():
            return TrialRow(id=name, status=SUPPLIED, reason=f"Row {row[1]} of the table of results that was given.")
        return TrialRow(id=name, reason="Its record is missing or damaged.")
    if trial.code:
        scripts = (f"code/{trial.code}/{word}" for word in trial.command.split()[:5])
        files["code"] = next((path for path in scripts if is_file(root, path)), f"code/{trial.code}")
    told = trial.model_dump(include={"status", "reason", "experiment", "condition", "params", "seed"})
    return TrialRow(id=name, files=files, **told, **_values(trial, facts, only_named))


def _values(trial: Trial, facts: list[Fact], only_named: bool) -> dict[str, Any]:
    """Choose which of a trial's metrics, estimates and tables to show: those that the facts name, or else all."""
    results = trial.results
    measured = results.metrics | {name: each.value for name, each in results.estimates.items()}
    reported = measured.keys() | results.tables.keys()
    in_names = {word for fact in facts for word in fact.name.split(".")}
    in_words = {word for fact in facts for word in re.findall(r"\w+", fact.about)}
    named = reported & in_names or reported & in_words or (set() if only_named else reported)
    metrics = dict([item for item in measured.items() if item[0] in named][:_METRICS])
    tables = [(name, table.path) for name, table in results.tables.items() if name in named][:_MOST]
    return {
        "metrics": metrics,
        "intervals": {name: each.ci for name, each in results.estimates.items() if each.ci and name in metrics},
        "units": {name: each.unit for name, each in results.estimates.items() if each.unit and name in metrics},
        "tables": {name: f"trials/{trial.id}/{path}" for name, path in tables},
    }


def panel_context(found: Derivation, urls: FileUrls) -> dict[str, Any]:
    """Group a number's trials by condition, for the tables and the plot of its panel."""
    groups: dict[tuple[str, str, str], list[TrialRow]] = {}
    for trial in found.trials:
        params = ", ".join(f"{name} = {value}" for name, value in trial.params.items())
        groups.setdefault((trial.experiment, trial.condition, params), []).append(trial)
    shown = [
        {"experiment": experiment, "condition": condition, "params": params} | _table(trials, urls)
        for (experiment, condition, params), trials in groups.items()
    ]
    return {"groups": shown, "plot": _plot(groups), "explanation": _explanation(found)}


def _explanation(found: Derivation) -> list[str]:
    """Where one result of one trial is behind a number, say that its name is the code's, and give its interval."""
    own = [trial for trial in found.trials if not trial.upstream]
    if not (found.explanation and len(own) == 1 and len(own[0].metrics) == 1):
        return found.explanation
    (trial,), (what, *how) = own, found.explanation
    ((name, value),) = trial.metrics.items()
    what = what.replace(f"{name} in {trial.experiment}", f"the result that the code calls “{name.replace('_', ' ')}”")
    if ends := trial.intervals.get(name):
        (value_said, low, high), power = print_to_place([value, *ends], interval_place(value, *ends))
        unit = f"{power} {trial.units.get(name, '')}".rstrip()
        how.insert(0, f"The estimate is {value_said}{unit}, with an interval from {low} to {high}{unit}.")
    return [what[:1].upper() + what[1:], *how]


def as_recorded(fact: Fact) -> object:
    """Give a fact's value without the noise of floating-point arithmetic in its last digits."""
    return f"{fact.value:.7g}" if isinstance(fact.value, float) and not fact.value.is_integer() else fact.value


def _table(trials: list[TrialRow], urls: FileUrls) -> dict[str, Any]:
    metrics = list(dict.fromkeys(name for trial in trials for name in trial.metrics))
    rows = [
        {
            "trial": trial,
            "cells": {name.replace("_", " "): _printed(trial, name) for name in metrics},
            "links": {name: urls.link(path) for name, path in trial.files.items()},
            "tables": {name.replace("_", " "): urls.link(path) for name, path in trial.tables.items()},
        }
        for trial in trials
    ]
    return {"rows": rows, "upstream": trials[0].upstream}


def _printed(trial: TrialRow, metric: str) -> str:
    value = f"{trial.metrics[metric]:.5g}" if metric in trial.metrics else ""
    value = "{} [{:.5g}, {:.5g}]".format(value, *ends) if (ends := trial.intervals.get(metric)) else value
    return f"{value} {trial.units.get(metric, '')}".rstrip()


def _plot(groups: dict[tuple[str, str, str], list[TrialRow]]) -> dict[str, Any] | None:
    """Lay out a strip of dots for each group, of the metric that most trials have, if it varies and they are few."""
    counts = Counter(name for trials in groups.values() for trial in trials for name in trial.metrics)
    metric = max(counts, key=counts.__getitem__, default="")
    groups = {key: kept for key, trials in groups.items() if (kept := [t for t in trials if metric in t.metrics])}
    values = {trial.metrics[metric] for trials in groups.values() for trial in trials}
    if len(values) < 2 or len(groups) > _STRIPS:
        return None
    low, high = min(values), max(values)
    conditions, strips = [condition for _, condition, _ in groups], []
    for (_, condition, params), trials in groups.items():
        points = [(trial.seed, trial.metrics[metric]) for trial in trials]
        dots = [
            {"x": f"{3 + 94 * (value - low) / (high - low):.1f}%", "y": y, "title": f"Seed {seed}: {value:.5g}"}
            for (seed, value), y in zip(points, cycle(_HEIGHTS), strict=False)
        ]
        strips.append((f"{condition}, {params}" if conditions.count(condition) > 1 else condition, dots))
    return {"metric": metric.replace("_", " "), "low": f"{low:.5g}", "high": f"{high:.5g}", "strips": strips}
