"""Reads columns of text as numbers. A comma or a point is read one way only where the table itself settles it."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from labwright.evidence.results_table.sheet import MOST_FAULTS, Fault, Sheet
from labwright.stats.t_tests import Floats

_NOTHING = ("", "na", "n/a", "#n/a", "n.a.", "nan", "<na>", "null", "none", "missing", "\\n", "-", "--", "–", "—", ".")
MISSING = frozenset(spelling for word in _NOTHING for spelling in (word, word.upper(), word.title())) | {"NaN"}

_TIDY = str.maketrans({"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "'": " ", "’": " "})
_READINGS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[ {group}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.ASCII
    )
    for mark, group in (".,", ",.")
}
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


def read_numbers(
    sheet: Sheet, columns: Mapping[str, Sequence[str]], may_mix: Callable[[str], bool]
) -> dict[str, Floats]:
    """Convert the columns that hold numbers, with NaN where one is missing.

    A column that mixes in text is left out if it `may_mix`, or is mostly text. Otherwise it is refused.
    """
    plain = {name: values for name, cells in columns.items() if (values := _plain(cells)) is not None}
    rest = {name: cells for name, cells in columns.items() if name not in plain}
    commas = {name: values for name, cells in rest.items() if (values := _plain_with_commas(cells)) is not None}
    written = {
        name: tidied
        for name, cells in rest.items()
        if name not in commas and (tidied := _tidy(sheet, name, cells, may_mix(name)))
    }
    if not written and not commas and sheet.delimiter != ";":
        return plain
    # Semicolons and commas hint at a locale in which 1.234 is a thousand and more.
    pointed = [name for name in plain if any("." in cell for cell in columns[name])]
    for name in pointed:
        if all(_EITHER.fullmatch(cell) or "." not in cell for cell in columns[name]):
            written[name] = _tidy(sheet, name, columns[name], lenient=False)
    marks = {name: _decimal_marks(cells) for name, cells in written.items()}
    settled = {mark for found in marks.values() for mark in found} | {"." for name in pointed if name not in written}
    settled |= {"," for _ in commas}
    if "," in settled:
        sheet.notes.append("The table has decimal commas.")
    grouped = any("," in cell and "." in cell for cells in written.values() for cell in cells)
    return (
        plain
        | commas
        | {name: _convert(sheet, name, cells, marks[name], settled, grouped) for name, cells in written.items()}
    )


def _plain(cells: Sequence[str]) -> Floats | None:
    try:
        values = np.array([np.nan if cell in MISSING else float(cell) for cell in cells])
    except ValueError:
        return None
    # Python reads 2024_01 as a number, which no spreadsheet does.
    return None if "_" in "".join(cells) else values


def _plain_with_commas(cells: Sequence[str]) -> Floats | None:
    """Read a column whose only oddity is a comma that must be a decimal mark. None for any other."""
    if "." in "".join(cells) or all(_EITHER.fullmatch(cell) or "," not in cell for cell in cells):
        return None
    return _plain([cell.replace(",", ".") for cell in cells])


def is_number(cell: str) -> bool:
    """Whether a cell is a number, however its marks are to be read."""
    return _is_number(cell.translate(_TIDY).removesuffix("%").strip())


def _is_number(cell: str) -> bool:
    return any(reading.fullmatch(cell) for reading in _READINGS.values())


def stray_words(name: str, cells: Sequence[str]) -> list[Fault]:
    """Find the first cells of text in a column of which at least a quarter is numbers."""
    words = {cell for cell in set(cells) - MISSING if not is_number(cell)}
    stray = [row for row, cell in enumerate(cells) if cell in words]
    if len(stray) > 0.75 * sum(cell not in MISSING for cell in cells):
        return []
    cause = f"is not a number, though other cells of the column {name!r} are."
    remedy = "Write the number alone, or leave the cell empty if there is none."
    return [Fault(row, f"{cells[row]!r} {cause}", remedy) for row in stray[:MOST_FAULTS]]


def _tidy(sheet: Sheet, name: str, cells: Sequence[str], lenient: bool) -> list[str]:
    """Normalise a column's signs and spaces and drop its percent signs. Empty if the column holds text."""
    tidied = ["" if cell in MISSING else cell.translate(_TIDY).removesuffix("%").strip() for cell in cells]
    filled = [row for row, cell in enumerate(cells) if cell not in MISSING]
    if not all(_is_number(tidied[row]) for row in filled):
        sheet.refuse([] if lenient else stray_words(name, cells))
        return []
    bare = [row for row in filled if not cells[row].endswith("%")]
    if 0 < len(bare) < len(filled):
        raise sheet.fault(
            bare[0],
            f"{cells[bare[0]]!r} has no percent sign, though other cells of the column {name!r} have one.",
            "Write the whole column one way.",
        )
    if filled and not bare:
        sheet.notes.append(f"The column {name!r} is in percent: {cells[filled[0]]} was read as {tidied[filled[0]]}.")
    return tidied


def _decimal_marks(cells: Sequence[str]) -> dict[str, int]:
    """For each decimal mark, the first row that can be read with it alone."""
    marks: dict[str, int] = {}
    for row, cell in enumerate(cells):
        fitting = [mark for mark, reading in _READINGS.items() if reading.fullmatch(cell)]
        if len(fitting) == 1:
            marks.setdefault(fitting[0], row)
    return marks


def _convert(
    sheet: Sheet, name: str, cells: Sequence[str], marks: Mapping[str, int], settled: set[str], grouped: bool
) -> Floats:
    if len(marks) > 1:
        first, second = sorted(marks.values())
        raise sheet.fault(
            second,
            f"{cells[second]!r} and {cells[first]!r} ({sheet.place(first)}) in the column {name!r} "
            "have different decimal marks.",
            "Use one decimal mark throughout.",
        )
    unsettled = sheet.delimiter == ";" and not settled
    mark = "," if set(marks or settled) == {","} or (unsettled and any("." in cell for cell in cells)) else "."
    group = "." if mark == "," else ","
    if not grouped and not any(cell.count(group) > 1 for cell in cells):
        for row, cell in enumerate(cells):
            if group in cell:
                raise sheet.fault(
                    row,
                    f"{cell!r} in the column {name!r} is ambiguous: it may be {cell.replace(group, '')} "
                    f"or {cell.replace(group, '.')}.",
                    "Leave out thousands separators, add a zero to such a decimal, or save the table as xlsx.",
                )
    plain = str.maketrans({group: None, " ": None, mark: "."})
    return np.array([float(cell.translate(plain)) if cell else np.nan for cell in cells])
