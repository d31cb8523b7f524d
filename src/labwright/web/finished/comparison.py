"""Compares two of a user's runs, leaving out whatever names the server's folders, hosts and services."""

import json
from functools import lru_cache
from typing import Any

from ninja import Schema

from labwright.core.manifest import record_stamp
from labwright.web.errors import without_paths
from labwright.web.finished import jobs
from labwright.web.jobs.in_request import run_in_child
from labwright.web.models import Run
from labwright.web.research import uploads
from labwright.web.research.sharing import SHOWN_SETTINGS
from labwright.web.words import setting_title

_SETTINGS = {*SHOWN_SETTINGS, "question", "steering", "alpha", "length", "unit", "blinding", "front_matter", "kind"}
_TITLES = {"steering": "Your advice and edits", "front_matter": "Signed", "unit": "What was sampled"}

Row = tuple[str, str, str]
"""What differs, as it is in the first and in the second."""


class Difference(Schema):
    name: str
    before: Any
    """In the first run, or null if that lacks it. For a file, its hash."""
    now: Any
    diff: str = ""
    """For a small file of code, in the unified format."""


class MovedNumber(Difference):
    printed: str
    about: str


class Comparison(Schema):
    """All that differs between two runs."""

    notes: list[str]
    verdicts: list[Difference]
    numbers: list[MovedNumber]
    tables: list[str]
    figures: list[str]
    settings: list[Difference]
    plan: list[Difference]
    data: list[Difference]
    code: list[Difference]
    packages: list[Difference]


def compare(first: Run, second: Run) -> Comparison:
    """Compare two runs as they stand. It takes seconds, unless neither has changed since the last time."""
    return _compare(first, second, (record_stamp(first.folder), record_stamp(second.folder)))


@lru_cache(maxsize=8)
def _compare(first: Run, second: Run, stamps: object) -> Comparison:
    sandbox = jobs.sandbox_settings() if first.imported or second.imported else None
    with uploads.scratch(first.owner) as place:
        given = run_in_child(first, place, "finished.compare", other=str(second.folder), sandbox=sandbox)
    found = Comparison(**given)
    found.settings = [each for each in found.settings if each.name.partition(".")[0] in _SETTINGS]
    found.notes = [
        without_paths(note.replace(str(first.folder), "the first").replace(str(second.folder), "the second"))
        for note in found.notes
    ]
    return found


def number_row(name: str, about: str, printed: str) -> Row:
    before, _, now = printed.removeprefix(f"{name}: ").partition(" → ")
    return f"{about} ({name})" if about else name, before, now


def rows_of(found: Comparison) -> dict[str, list[Row]]:
    """Word the differences that fit a table, by heading."""

    def setting(name: str) -> str:
        group, *parts = name.split(".")
        return ": ".join([_TITLES.get(group) or setting_title(group), *parts])

    return {
        "Verdicts": [(f"Hypothesis {each.name}", *_sides(each)) for each in found.verdicts],
        "Settings": [(setting(each.name), *_sides(each)) for each in found.settings],
        "Plan": [(each.name.replace("_", " ").replace(".", " · "), *_sides(each)) for each in found.plan],
        "Given files": [
            (each.name, _worded(each.before and "given"), _worded(each.now and ("differs" if each.before else "given")))
            for each in found.data
        ],
        "Numbers": [number_row(each.name, each.about, each.printed) for each in found.numbers],
        "Packages": [(each.name, *_sides(each)) for each in found.packages],
    }


def _sides(difference: Difference) -> tuple[str, str]:
    return _worded(difference.before), _worded(difference.now)


def _worded(value: object) -> str:
    if isinstance(value, list | dict):
        return "; ".join(map(_worded, filter(None, value.values()) if isinstance(value, dict) else value))
    return "none" if value is None else value if isinstance(value, str) else json.dumps(value)
