"""Finds the numbers, tables and figures that differ between two analyses: of two versions, or of two runs."""

import math
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TypeVar

from labwright.core.files import hash_file
from labwright.core.schema import Record
from labwright.evidence.facts import Evidence, Fact
from labwright.evidence.number_format import digits_for, print_fact, print_number

V = TypeVar("V")


class NumberChange(Record):
    """A fact that has another value. One side is None if the fact is new or gone."""

    name: str
    before: int | float | str | None
    now: int | float | str | None
    printed: str
    in_text: bool = False
    """In an update: the paper's text prints it, or something computed from it."""
    about: str = ""
    """What the number is, in words."""


def differing(old: Mapping[str, V], new: Mapping[str, V], same: Callable[[V, V], bool]) -> list[str]:
    """List the names that only one side has, or whose values are not the same."""
    return [name for name in {**new, **old} if name not in old or name not in new or not same(old[name], new[name])]


def moved_numbers(old: Evidence, new: Evidence, in_text: Collection[str] = ()) -> list[NumberChange]:
    return [
        _number_change(name, old.facts.get(name), new.facts.get(name), name in in_text)
        for name in differing(old.facts, new.facts, _same_value)
    ]


def moved_tables(old: Evidence, new: Evidence) -> list[str]:
    return differing(old.tables, new.tables, lambda a, b: (a.header, a.rows) == (b.header, b.rows))


def moved_figures(old: Evidence, old_root: Path, new: Evidence, new_root: Path) -> list[str]:
    return differing(
        old.figures, new.figures, lambda a, b: hash_file(old_root / a.path) == hash_file(new_root / b.path)
    )


def _same_value(old: Fact, new: Fact) -> bool:
    if isinstance(old.value, str) or isinstance(new.value, str):
        return old.value == new.value
    return math.isclose(old.value, new.value, rel_tol=1e-9)


def _number_change(name: str, old: Fact | None, new: Fact | None, in_text: bool) -> NumberChange:
    before, now = (fact.value if fact else None for fact in (old, new))
    texts = [print_fact(fact) if fact else "none" for fact in (old, new)]
    if texts[0] == texts[1] and isinstance(before, int | float) and isinstance(now, int | float):
        texts = [print_number(value, digits_for(before, now)) for value in (before, now)]
    printed, about = f"{name}: {' → '.join(texts)}", next(fact.about for fact in (new, old) if fact)
    return NumberChange(name=name, before=before, now=now, printed=printed, in_text=in_text, about=about)
