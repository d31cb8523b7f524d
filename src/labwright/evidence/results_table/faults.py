"""Finds the cells that a user must fix, so that one message can list them all."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from labwright.evidence.results_table.columns import Columns, fold, unguard
from labwright.evidence.results_table.numbers import stray_words
from labwright.evidence.results_table.sheet import MOST_FAULTS, Fault, Sheet


def refuse_faults(columns: Columns, measured: Iterable[str]) -> None:
    """Refuse a table for words among the numbers of the `measured` columns, misspelt groups, and a row of totals."""
    faults = other_spellings(columns.sheet, "condition", columns.cells["condition"])
    for name in measured:
        faults += [] if name in columns.numbers else stray_words(name, columns.cells[name])
    columns.sheet.refuse([*faults, *([] if columns.is_own else _total(columns))])


def tidy_label(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", unguard(cell)).split())


def other_spellings(sheet: Sheet, name: str, cells: Sequence[str]) -> list[Fault]:
    """Find the labels that differ from an earlier one only in case or a final mark."""
    spellings: dict[str, str] = {}
    faults = []
    for cell in dict.fromkeys(cells):
        other = spellings.setdefault(fold(tidy_label(cell)).rstrip(".,;") or cell, cell)
        if tidy_label(other) != tidy_label(cell):
            cause = f"the {name} {cell!r} differs from {other!r} ({sheet.place(cells.index(other))}) only in case "
            remedy = "Spell them alike if they are the same, and rename one if they are not."
            faults.append(Fault(cells.index(cell), cause + "or a final mark.", remedy))
        if len(faults) == MOST_FAULTS:
            break
    return faults


def _total(columns: Columns) -> Iterator[Fault]:
    """Find a last row that sums up the others. A method called "mean" has as many rows as the rest."""
    conditions = columns.cells["condition"]
    last = conditions[-1]
    words = "(grand )?totals?|sum" + ("|means?|average|overall" if len(set(conditions)) < len(conditions) else "")
    if re.fullmatch(f"({words}):?", fold(last)) and conditions.count(last) == 1:
        yield Fault(
            columns.rows - 1, f"{last!r} looks like a summary of the rows above.", "Remove the row, or rename it."
        )
