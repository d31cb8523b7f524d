"""Fits a table to the page: its type size, its columns' widths and, if need be, several panels."""

import math
import re
import unicodedata
from dataclasses import dataclass

from labwright.evidence.facts import Table
from labwright.paper.output.plain import clean
from labwright.paper.references import raise_exponents
from labwright.paper.tree import Node

Cell = list[Node]

LONGEST_WORD = 16
"""A longer one may be broken."""
_PAGE = 450  # the width of the text, in points
_GAP = 8
_SIZES = (9.0, 8.5, 8.0, 7.5, 7.0, 6.5)
_NUMERIC = re.compile(r"[-−+±<>≤≥\[(]? ?\d[^A-Za-z]*|[-–—]?|n/a")


@dataclass(frozen=True)
class Grid:
    rows: list[list[Cell]]
    """The header is the first."""
    texts: list[list[str]]
    """The same cells, as plain text."""

    @property
    def numeric(self) -> list[bool]:
        return [all(_NUMERIC.fullmatch(text) for text in column[1:]) for column in zip(*self.texts, strict=True)]


@dataclass(frozen=True)
class Panel:
    grid: Grid
    size: float
    shares: list[float] | None
    """Each column's share of the width; None where no cell has to wrap."""


def printed_cells(table: Table) -> list[list[str]]:
    """The header and the rows as a paper shows them, all of one width."""
    rows = [table.header, *table.rows]
    width = max(1, *map(len, rows))
    return [[_cell(text) for text in row] + [""] * (width - len(row)) for row in rows]


def table_as_text(table: Table, most_rows: int | None = None) -> str:
    """A table as a paper prints it, for a model to read: its name and caption, and a line for each row."""
    header, *rows = (" | ".join(row) for row in printed_cells(table))
    shown = rows[:most_rows]
    rest = [f"({len(rows) - len(shown)} more rows)"] if len(shown) < len(rows) else []
    return "\n".join([f"tbl:{table.name}: {clean(table.caption)}", header, *shown, *rest])


def _cell(text: str) -> str:
    text = clean(text).strip()
    is_numeric = re.fullmatch(r"[-−+±<>\d\s.,eE%()\[\]]+", text) and not re.search(r"\d[eE]\d", text)
    return raise_exponents(re.sub(r"(?<![\w)\]])-(?=\d)", "−", text)) if is_numeric else text


def fit(grid: Grid) -> list[Panel]:
    """A table that is too wide at the smallest size is split, and each panel repeats the first column."""
    columns = list(zip(*grid.texts, strict=True))
    least = [_least_width(column, numeric) for column, numeric in zip(columns, grid.numeric, strict=True)]
    full = [max(low, *map(_width, column)) for low, column in zip(least, columns, strict=True)]
    return [
        _panel(
            Grid([[row[i] for i in group] for row in grid.rows], [[row[i] for i in group] for row in grid.texts]),
            [least[i] for i in group],
            [full[i] for i in group],
        )
        for group in _groups(least)
    ]


def _groups(least: list[float]) -> list[list[int]]:
    """The columns of each panel: as few panels as will fit, of about the same size."""
    rest = range(1, len(least))
    for count in range(1, len(rest)):
        size = math.ceil(len(rest) / count)
        groups = [[0, *rest[start : start + size]] for start in range(0, len(rest), size)]
        if all(sum(least[index] for index in group) <= _room(len(group), _SIZES[-1]) for group in groups):
            return groups
    return [[0, index] for index in rest] or [[0]]


def _panel(grid: Grid, least: list[float], full: list[float]) -> Panel:
    count = len(full)
    for size in _SIZES[:3]:
        if sum(full) <= _room(count, size):
            return Panel(grid, size, None)
    # Prose needs more room than its longest word, or it runs down the page a word at a time.
    wanted = [max(low, min(high, 9)) for low, high in zip(least, full, strict=True)]
    size = next((size for size in _SIZES if sum(wanted) <= _room(count, size)), _SIZES[-1])
    spare = max(0, _room(count, size) - sum(least))
    needs = [(high - low) ** 0.7 + 0.01 for low, high in zip(least, full, strict=True)]
    widths = [(low + spare * need / sum(needs)) * size + _GAP for low, need in zip(least, needs, strict=True)]
    return Panel(grid, size, [width / sum(widths) for width in widths])


def _room(columns: int, size: float) -> float:
    return (_PAGE - _GAP * columns) / size


def _least_width(column: tuple[str, ...], numeric: bool) -> float:
    cells = [word for text in column[1:] for word in (text.split() if numeric else _pieces(text))]
    return max([1, *(_width(word) for word in cells), *(1.08 * _width(word) for word in _pieces(column[0]))])


def _pieces(text: str) -> list[str]:
    return re.findall(r"[\u2e80-\ud7ff]|[^\s\u200b\u2e80-\ud7ff]+", breakable(text))


def breakable(text: str, longest: int = LONGEST_WORD) -> str:
    """Let long names, paths and hashes break, at zero-width spaces."""

    def split(word: re.Match[str]) -> str:
        return "\u200b".join(re.findall(rf".{{1,{longest}}}?(?:[_/.=](?![0-9]{{1,6}}\b)|$)|.{{{longest}}}", word[0]))

    return re.sub(rf"(?=[!-~]*[A-Za-z])[!-~]{{{longest + 1},}}", split, text)


def _width(text: str) -> float:
    """A generous guess, in ems."""
    return sum(_character_width(character) for character in text)


def _character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1
    if character in " .,:;()[]iljtfr":
        return 0.33
    return 0.78 if character.isupper() or character in "mw%−+±×=<>" else 0.5
