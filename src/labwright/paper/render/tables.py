"""Fits a table to the page at one type size, by wrapping its text and, if need be, splitting it."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import TypeVar

from labwright.evidence.facts import Table
from labwright.evidence.number_format import raise_exponents
from labwright.paper.pandoc_tree import Node
from labwright.paper.render.escape import clean

Cell = list[Node]
T = TypeVar("T")

LONGEST_WORD, LONGEST_IN_PROSE = 16, 40
"""A longer word may be broken: in a table, and in the text."""
TYPE_SIZE = 8.5
TEXT_WIDTH = 450
"""Both in points."""
_GAP = 8
_LINES_A_PAGE = 42
_PROSE = 9  # in ems: with less room, text runs down the page a word at a time
_WIDEST_NUMBER = 24
_MOST_LABELS = 3
_FEWEST_FOLDED = 15  # rows in each part
_NUMERIC = re.compile(r"[\[(]?[-−+±<>≤≥]? ?\d(?:[^A-Za-z]|inf)*|[-–—]?|n/a|[-−]?(?:nan|NaN|inf)")


@dataclass(frozen=True)
class Grid:
    """A table's cells, ready to render."""

    rows: list[list[Cell]]
    """The header is the first."""
    texts: list[list[str]]
    """The same cells, as plain text."""

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether all its cells below the header are numbers."""
        return [all(_NUMERIC.fullmatch(text) for text in column[1:]) for column in zip(*self.texts, strict=True)]

    @property
    def padding(self) -> list[list[str]]:
        """For each cell, the text to set invisibly after it, so that decimal points, ± signs or brackets line up."""
        columns = zip(zip(*self.texts, strict=True), self.numeric, strict=True)
        pads = [["", *_padding(column[1:])] if numeric else [""] * len(column) for column, numeric in columns]
        return [list(row) for row in zip(*pads, strict=True)]

    def select(self, rows: Sequence[int], columns: Sequence[int]) -> "Grid":
        cells = [[self.rows[row][column] for column in columns] for row in rows]
        return Grid(cells, [[self.texts[row][column] for column in columns] for row in rows])


@dataclass(frozen=True)
class Panel:
    """A table, or some of its columns or rows, under their header."""

    grid: Grid
    widths: list[float]
    """Of its columns, in points."""
    wraps: bool

    @property
    def lines(self) -> list[int]:
        """For each row, about how many lines it takes."""
        rooms = [(width - _GAP) / TYPE_SIZE + 0.01 for width in self.widths]
        return [
            max(1, *(math.ceil(_width(text) / room) for text, room in zip(row, rooms, strict=True)))
            for row in self.grid.texts
        ]


def printed_cells(table: Table) -> list[list[str]]:
    """Return a table's header and rows as a paper shows them, padded to one width."""
    rows = [table.header, *table.rows]
    width = max(1, *map(len, rows))
    return [[_cell(text) for text in row] + [""] * (width - len(row)) for row in rows]


def table_as_text(table: Table, most_rows: int | None = None) -> str:
    """Return a table as text for a model to read: its name and caption, and a line for each row."""
    header, *rows = (" | ".join(row) for row in printed_cells(table))
    shown = rows[:most_rows]
    rest = [f"({len(rows) - len(shown)} more rows)"] if len(shown) < len(rows) else []
    return "\n".join([f"tbl:{table.name}: {clean(table.caption)}", header, *shown, *rest])


def _cell(text: str) -> str:
    text = clean(text).strip()
    is_numeric = re.fullmatch(r"[-−+±<>\d\s.,eE%()\[\]]+", text) and not re.search(r"\d[eE]\d", text)
    return raise_exponents(re.sub(r"(?<![\w)\]])-(?=\d)", "−", text)) if is_numeric else text


def fit(grid: Grid, room: float = TEXT_WIDTH) -> list[Panel]:
    """Split a table into panels that fit the width. A long, narrow one stands in two or three parts side by side."""
    for count in range(min(3, (len(grid.rows) - 1) // _FEWEST_FOLDED), 1, -1):
        first, *others = _panels(_folded(grid, count), room)
        if not others and max(first.lines[1:]) == 1:
            return [first]
    return _panels(grid, room)


def _folded(grid: Grid, count: int) -> Grid:
    """Lay the rows out in `count` parts side by side, each under the header, with an empty column between."""
    length = math.ceil((len(grid.rows) - 1) / count)

    def fold(rows: list[list[T]], empty: T) -> list[list[T]]:
        header, *body = rows
        parts = [[header, *body[start : start + length]] for start in range(0, len(body), length)]
        lines = zip_longest(*parts, fillvalue=[empty] * len(header))
        return [[cell for row in line for cell in (empty, *row)][1:] for line in lines]

    return Grid(fold(grid.rows, []), fold(grid.texts, ""))


def widths_in_ems(grid: Grid) -> tuple[list[float], list[float]]:
    """Return the width that each column needs when its text wraps, and when nothing does."""
    columns = list(zip(*grid.texts, strict=True))
    least = [_least_width(column, numeric) for column, numeric in zip(columns, grid.numeric, strict=True)]
    body = [max([low, *map(_width, column[1:])]) for low, column in zip(least, columns, strict=True)]
    full = [max(width, 1.08 * _width(column[0])) for width, column in zip(body, columns, strict=True)]
    return [max(low, min(width, _PROSE)) for low, width in zip(least, body, strict=True)], full


def _panels(grid: Grid, room: float) -> list[Panel]:
    """Split the columns into panels that fit when wrapped. Each repeats the columns that name the rows."""
    wanted, full = ([width * TYPE_SIZE + _GAP for width in ems] for ems in widths_in_ems(grid))
    panels = []
    for group in _groups(wanted, _label_columns(grid, wanted, room), room):
        widths = share_width([wanted[i] for i in group], [full[i] for i in group], room)
        panels.append(Panel(grid.select(range(len(grid.rows)), group), widths, sum(full[i] for i in group) > room))
    return panels


def paginate(panels: list[Panel]) -> list[list[Panel]]:
    """Group panels into sets that each fit a page. A long one is cut into pieces of about the same length."""
    pages: list[list[Panel]] = [[]]
    for piece in (piece for panel in panels for piece in _cut(panel)):
        if pages[-1] and sum(sum(panel.lines) + 1 for panel in [*pages[-1], piece]) > _LINES_A_PAGE:
            pages.append([])
        pages[-1].append(piece)
    return pages


def _cut(panel: Panel) -> list[Panel]:
    """Cut a panel's rows into pieces that each fit a page, under the header."""
    header, *lines = panel.lines
    most = max(1, _LINES_A_PAGE - header)
    length = math.ceil(sum(lines) / max(1, math.ceil(sum(lines) / most)))
    pieces, used = [[0]], 0
    for row, count in enumerate(lines, 1):
        if used and (used >= length or used + count > most):
            pieces, used = [*pieces, [0]], 0
        pieces[-1].append(row)
        used += count
    return [replace(panel, grid=panel.grid.select(rows, range(len(panel.widths)))) for rows in pieces]


def _label_columns(grid: Grid, widths: list[float], room: float) -> int:
    """Count the leading columns that tell the rows apart, as long as they leave half the page for the rest."""
    count, rows = 1, grid.texts[1:]
    while count < _MOST_LABELS and len({tuple(row[:count]) for row in rows}) < len(rows):
        if count + 1 >= len(widths) or sum(widths[: count + 1]) > room / 2:
            break
        count += 1
    return count


def _groups(widths: list[float], labels: int, room: float) -> list[list[int]]:
    """Choose the columns of each panel: as few panels as will fit, of about the same size."""
    rest = range(labels, len(widths))
    for count in range(1, len(rest)):
        size = math.ceil(len(rest) / count)
        groups = [[*range(labels), *rest[start : start + size]] for start in range(0, len(rest), size)]
        if all(sum(widths[index] for index in group) <= room for group in groups):
            return groups
    return [[*range(labels), index] for index in rest] or [[0]]


def share_width(least: list[float], full: list[float], room: float) -> list[float]:
    """Share the width among columns: each gets its least, and the rest goes mostly to those with most to wrap."""
    if sum(full) <= room:
        return full
    needs = [(high - low) ** 0.7 + 0.01 for low, high in zip(least, full, strict=True)]
    widths = [low + max(0, room - sum(least)) * need / sum(needs) for low, need in zip(least, needs, strict=True)]
    return [width * room / sum(widths) for width in widths]


def _least_width(column: tuple[str, ...], numeric: bool) -> float:
    """Return the narrowest that a column may be, in ems. A number stays on one line with its error or interval."""
    if numeric:
        cells = [text + pad for text, pad in zip(column[1:], _padding(column[1:]), strict=True)]
    else:
        cells = [word for text in column[1:] for word in _pieces(text)]
    words = (min(_width(text), _WIDEST_NUMBER) for text in cells)
    return max([1, *words, *(1.08 * _width(word) for word in _pieces(column[0]))])


def _padding(cells: Sequence[str]) -> list[str]:
    """Return the invisible text that aligns each cell of a numeric column.

    It is what the cell's end lacks of the longest end: all from ± or [ on, or else all after the whole part.
    """
    is_compound = any(re.search(r"\S [±\[]", text) for text in cells)
    found = (re.search(r" [±\[].*" if is_compound else r"(?<=\d)[.×%][^\s,]*$", text) for text in cells)
    ends = [re.sub(r"\d", "0", end[0]) if end else "" for end in found]
    longest = Counter(max(ends, key=_width, default=""))
    return ["".join((longest - Counter(end)).elements()).replace(" ", "\u00a0") for end in ends]


def _pieces(text: str) -> list[str]:
    return re.findall(r"[\u2e80-\ud7ff]|[^\s\u200b\u2e80-\ud7ff]+", breakable(text))


def breakable(text: str, longest: int = LONGEST_WORD) -> str:
    """Insert zero-width spaces into long names, paths and hashes, so that a line can break there."""

    def split(word: re.Match[str]) -> str:
        return "\u200b".join(re.findall(rf".{{1,{longest}}}?(?:[_/.=](?![0-9]{{1,6}}\b)|$)|.{{{longest}}}", word[0]))

    return re.sub(rf"(?=[!-~]*[A-Za-z])[!-~]{{{longest + 1},}}", split, text)


def _width(text: str) -> float:
    """Estimate a text's width in ems, generously."""
    return sum(_character_width(character) for character in text)


def _character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF":
        return 1
    if character in " \u00a0.,:;()[]iljtfr":
        return 0.33
    return 0.78 if character.isupper() or character in "mw%−+±×=<>" else 0.5
