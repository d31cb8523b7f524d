"""Lists what a table's columns hold, and guesses its groups and baseline, for a user who has yet to name them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from labwright.core.schema import Record
from labwright.evidence.results_table import names
from labwright.evidence.results_table.columns import fold, unguard
from labwright.evidence.results_table.groups import ROW_TITLE, group_label, has_numbers, wide_header
from labwright.evidence.results_table.numbers import MISSING
from labwright.evidence.results_table.sheet import read_sheet

MOST_GROUPS = 100
_CONTROL = names.NamePattern(
    r"(.* )?(controls?|ctr?l|placebo|vehicle|sham|untreated|mock|saline|dmso|pbs|wt|wild ?type|baseline|usual care"
    r"|standard( of)? care|kontrolle|temoin|before|pre)( .*)?"
)
_PERHAPS_CONTROL = names.NamePattern(
    r"base|ref(erence)?|standard|default|vanilla|healthy|normal|none|no|([a-z]+ )?0( ?[a-z]+)?"
)
_BACKGROUND = names.NamePattern(r"(.* )?(baseline|base)( .*)?|bmi|height( c?m)?")


class ColumnOutline(Record):
    name: str
    numeric: bool
    groups: list[str]
    """Its different values, the likeliest baseline first. Empty if they are too many to be groups."""


class TableOutline(Record):
    columns: list[ColumnOutline]
    wide_groups: list[str]
    """The groups, if each has columns of its own, the likeliest baseline first."""
    condition: str | None
    """The likeliest column of groups. None if the table looks wide, or gives no sign."""
    baseline: str | None
    other_sheets: list[str] = []


def outline_table(
    path: Path, condition: str | None = None, baseline: str | None = None, sheet_name: str | None = None
) -> TableOutline:
    """Outline a table. What the user has named of its groups stands, and the rest is guessed."""
    sheet = read_sheet(path, condition, baseline, sheet_name)
    columns = [
        ColumnOutline(name=name, numeric=has_numbers(cells), groups=_groups(cells))
        for name, cells in zip(sheet.header, sheet.columns, strict=True)
        if name and not name.startswith("Unnamed: ")
    ]
    headed = zip(wide_header(sheet), sheet.columns, strict=True)
    wide = [name for name, cells in headed if name not in ("", ROW_TITLE) and has_numbers(cells)]
    # A group may be one word of several headings, as in "pain pre" and "pain post".
    words = Counter(word for name in wide for word in names.plain_words(name).split() if word in _CONTROL)
    wide += [word for word, count in words.items() if count > 1 or word in names.MOMENT]
    titles = [] if sheet.header[0] or has_numbers(sheet.columns[0]) else _groups(sheet.columns[0])
    wide = _baseline_first(wide + titles)[:MOST_GROUPS]
    if condition is None and baseline is None:
        ranked = {column.name: _rank(column, len(sheet.places)) for column in columns}
        best = max(ranked, key=ranked.__getitem__, default=None)
        if best and (any(ranked[best][:4]) or (any(ranked[best]) and not (wide[1:] and wide[0] in _CONTROL))):
            condition = best
        elif wide[1:] and (wide[0] in _CONTROL or wide[0] in _PERHAPS_CONTROL):
            baseline = wide[0]
    groups = (column.groups for column in columns if condition and fold(column.name) == fold(condition))
    baseline = baseline or next(iter(next(groups, [])), None)
    return TableOutline(
        columns=columns, wide_groups=wide, condition=condition, baseline=baseline, other_sheets=sheet.other_sheets
    )


def likely_outcomes(metrics: Sequence[str]) -> list[str]:
    """Leave out the columns that describe who was studied, such as an age, unless there are no others."""
    return [name for name in metrics if name not in names.TRAIT and name not in _BACKGROUND] or list(metrics)


def _groups(cells: Sequence[str]) -> list[str]:
    different = [cell for cell in dict.fromkeys(cells) if cell not in MISSING or fold(cell) == "none"]
    return _baseline_first([group_label(unguard(cell)) for cell in different]) if len(different) <= MOST_GROUPS else []


def _baseline_first(groups: Sequence[str]) -> list[str]:
    def unlikeliness(group: str) -> tuple[bool, int, bool]:
        words = len(names.plain_words(group).split()) if group in _CONTROL else 0
        return not words, words, group not in _PERHAPS_CONTROL

    return sorted(dict.fromkeys(groups), key=unlikeliness)


def _rank(column: ColumnOutline, rows: int) -> tuple[bool, ...]:
    """Say how much a column looks like the groups, the surest sign first. The first four need no other."""
    name, groups = column.name, column.groups
    is_usual = name in names.CONDITION and len(groups) > 1
    has_control = len(groups) > 1 and groups[0] in _CONTROL
    repeats = not column.numeric and 1 < len(groups) <= rows / 2
    others = (names.TRAIT, names.OUTCOME, names.IDENTIFIER, names.PERSON, names.ORGANISM, names.GROUP, names.PLACE)
    is_free = repeats and fold(groups[0]) not in names.ANSWERS and not any(name in kind for kind in others)
    return is_usual and has_control, fold(name) == "condition", is_usual, has_control, is_free, repeats
