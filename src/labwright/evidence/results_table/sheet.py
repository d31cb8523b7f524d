"""Reads a CSV, workbook or JSON file as columns of text, with the place of each row."""

import csv
import io
import json
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from python_calamine import CalamineError, CalamineWorkbook

from labwright.core.errors import BadInput
from labwright.core.table_layout import TITLE_ROWS
from labwright.core.text import decode

MAX_MEGABYTES = 500
MAX_WORKBOOK_MEGABYTES = 100
MAX_ROWS = 2_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 30_000_000
MOST_FAULTS = 20

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_SMALLER = "Keep only the rows and columns that you want analysed."
_NAME_IT = "Begin the table with a row that names its columns, of which it needs two or more."
_VALUE = re.compile(r"[-+]?[\d.,:/ -]*\d%?")

Rows = Iterable[tuple[int, list[str]]]


class Fault(NamedTuple):
    row: int
    cause: str
    remedy: str


@dataclass
class Sheet:
    path: Path
    unit: str = "line"
    """What the numbers in `places` count."""
    header: list[str] = field(default_factory=list)
    columns: list[list[str]] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    delimiter: str = ""
    notes: list[str] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    """The present name of each column that was renamed, by the file's name in lower case."""
    grid: list[str] = field(default_factory=list)
    measured: list[str] = field(default_factory=list)
    """With `grid`, the columns whose role follows from the shape of a wide table."""
    title: str = ""
    """What was measured, if a line above the header names it with its unit, as in "Weight (mg)"."""
    other_sheets: list[str] = field(default_factory=list)
    """The workbook's other sheets that hold a table."""

    def column(self, name: str) -> list[str]:
        return self.columns[[name.casefold() for name in self.header].index(name.casefold())]

    def place(self, row: int) -> str:
        return f"{self.unit} {self.places[row]}"

    def fault(self, row: int, cause: str, remedy: str) -> BadInput:
        return BadInput(f"{self.path}, {self.place(row)}: {cause}", remedy)

    def refuse(self, faults: Sequence[Fault]) -> None:
        """Raise one error that lists the faults, if there are any."""
        if len(faults) == 1:
            raise self.fault(*faults[0])
        if faults:
            shown = sorted(faults, key=lambda fault: self.places[fault.row])[:MOST_FAULTS]
            lines = [f"{self.place(row)}: {cause}" for row, cause, _ in shown]
            more = " These are among them:" if len(faults) >= MOST_FAULTS else ""
            count = f"at least {MOST_FAULTS}" if more else len(faults)
            cause = "\n  ".join([f"{self.path} has {count} faults.{more}", *lines])
            raise BadInput(f"{cause}\n", " ".join(dict.fromkeys(fault.remedy for fault in shown)))


def read_sheet(
    path: Path, condition: str | None = None, baseline: str | None = None, sheet: str | None = None
) -> Sheet:
    """Read a file's table. The name of its column of groups, or of one group, helps to find the sheet and header."""
    clues = _Clues(_plain(condition or "condition"), _plain(baseline) if baseline else None)
    suffix = path.suffix.lower()
    megabytes = MAX_WORKBOOK_MEGABYTES if suffix in _WORKBOOKS else MAX_MEGABYTES
    try:
        _limit(path, path.stat().st_size, megabytes * 10**6, "bytes")
        content = path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from error
    if suffix in _WORKBOOKS:
        return _workbook(path, content, clues, sheet)
    if sheet is not None:
        raise BadInput(f"{path} is no workbook, so it has no sheet {sheet!r}.", "Leave out --sheet.")
    text = decode(content, path)
    if not text.strip():
        raise BadInput(f"{path} is empty.")
    return _json(path, text) if suffix in (".json", ".jsonl") else _delimited(path, text, clues)


def _limit(path: Path, size: int, limit: int, what: str) -> None:
    if size > limit:
        raise BadInput(f"{path} is past the limit of {limit:,} {what}.", _SMALLER)


def _plain(cell: str) -> str:
    return " ".join(cell.strip(' "').casefold().split())


@dataclass(frozen=True)
class _Clues:
    """Two names by which to know a table's header: that of its column of groups, and that of one group."""

    condition: str
    baseline: str | None

    def find_header(self, rows: Sequence[Sequence[str]]) -> tuple[tuple[bool, bool, int], int] | None:
        """Find the header among the first rows. Returns a rank, which is higher the surer it is, and its place.

        It names the column of groups, or else is the first row of names that is about as wide as the table.
        """
        filled = [[name for cell in row if (name := _plain(cell))] for row in rows]
        for place, cells in enumerate(filled[:TITLE_ROWS]):
            if self.condition in cells and len(cells) > 1:
                return (True, True, -place), place
        widths = sorted(len(cells) for cells in filled if len(cells) > 1)
        for place, cells in enumerate(filled[:TITLE_ROWS]):
            if len(cells) < 2 or cells[0].startswith("#") or cells[0].endswith(":"):
                continue
            values = sum(bool(_VALUE.fullmatch(cell)) for cell in cells)
            is_full = len(cells) + (not rows[place][0].strip()) >= 0.7 * widths[len(widths) // 2] and not values
            if is_full or self.baseline in cells or (not values and len(cells) > 2):
                below = [row for row in rows[place + 1 :] if "".join(row).strip()]
                alike = sum(len(row) == len(rows[place]) for row in below)
                has_the_group = any(self.baseline in row for row in filled[place:])
                if alike * 2 >= len(below) or is_full:
                    return (False, has_the_group, (alike + 1) * len(cells)), place
        return None


def _no_header(path: Path, start: str) -> BadInput:
    return BadInput(f"{path} has no header. It begins {start.strip()[:80]!r}.", _NAME_IT)


def _delimited(path: Path, text: str, clues: _Clues) -> Sheet:
    file = io.StringIO(text, newline=None)
    lines = [line[: csv.field_size_limit()] for line in islice(file, 2 * TITLE_ROWS)]
    found = []
    for delimiter in ",;\t|":
        rows = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []) for line in lines]
        if header := clues.find_header(rows):
            found.append((*header, delimiter))
    if not found:
        raise _no_header(path, text[:1000])
    _, skipped, delimiter = max(found, key=lambda item: item[0])
    _limit(path, text.count("\n"), MAX_ROWS + TITLE_ROWS, "lines")
    _limit(path, text.count(delimiter), MAX_CELLS, "cells")
    file.seek(0)
    title = _title(line.strip(f'{delimiter}" \n') for line in lines[:skipped])
    return _fill(Sheet(path, delimiter=delimiter, title=title), _records(path, file, skipped, delimiter))


def _title(above: Iterable[str]) -> str:
    titles = [
        text for text in above if re.fullmatch(r"[^\W\d][\w -]{1,40} \([^\W\d][^\s()]{0,7}\)|.{2,40} \(%\)", text)
    ]
    return titles[0] if len(titles) == 1 else ""


def _records(path: Path, file: io.StringIO, skipped: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(islice(file, skipped, None), delimiter=delimiter, skipinitialspace=True)
    line = skipped + 1
    try:
        for cells in reader:
            if reader.line_num + skipped > line and any(cell.count(delimiter) > 1 and "\n" in cell for cell in cells):
                raise csv.Error("a quoted cell runs over the rows below it")
            yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"{path}, line {line}: {error}.", "Look for a quotation mark that is not closed.") from error


def _workbook(path: Path, content: bytes, clues: _Clues, wanted: str | None) -> Sheet:
    tables, ranks = {}, {}
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in book.sheet_names:
            page = book.get_sheet_by_name(name)
            _limit(path, page.total_height * page.total_width, MAX_CELLS, "cells")
            rows = page.to_python(skip_empty_area=False)
            if header := clues.find_header([[_text(cell) for cell in row] for row in rows[: 2 * TITLE_ROWS]]):
                rank, place = header
                ranks[name] = any(clues.baseline == _plain(_text(c)) for row in rows for c in row), rank[0]
                tables[name] = (place, rows)
    except CalamineError as error:
        raise BadInput(f"{path} is not a readable workbook: {error}.", "Save it again as xlsx or CSV.") from error
    if not tables:
        raise BadInput(f"No sheet of {path} has a header.", _NAME_IT)
    name = _choose_sheet(path, ranks, wanted)
    place, rows = tables[name]
    title = _title(_text(cell).strip() for row in rows[:place] for cell in row)
    sheet = Sheet(path, unit="row", title=title, other_sheets=[other for other in tables if other != name])
    if wanted is not None:
        sheet.notes.append(f"The sheet {name!r} was read.")
    elif rivals := [other for other in sheet.other_sheets if ranks[other][0]]:
        sheet.notes.append(f"The sheet {name!r} was read. The baseline is also on: {', '.join(rivals)}.")
    elif len(book.sheet_names) > 1:
        sheet.notes.append(f"Only the sheet {name!r} has the groups; the others were ignored.")
    return _fill(sheet, enumerate(([_text(cell) for cell in row] for row in rows[place:]), place + 1))


def _choose_sheet(path: Path, ranks: dict[str, tuple[bool, bool]], wanted: str | None) -> str:
    """Choose among the sheets with a table. `ranks` says if each has the baseline, and the column of groups."""
    if wanted is None:
        best = [name for name in ranks if ranks[name] == max(ranks.values())]
        cause = f"{path} has results on several sheets: {', '.join(best)}."
        remedy = "Save the one to read alone, or give its name to `labwright analyze` with --sheet."
    else:
        best = [name for name in ranks if _plain(name) == _plain(wanted)][:1]
        cause, remedy = f"{path} has no sheet {wanted!r} with a table.", f"Choose from: {', '.join(ranks)}."
    if len(best) != 1:
        choices = "\n".join(shlex.join(["--sheet", name]) for name in best[:MOST_FAULTS])
        raise BadInput(cause, remedy, facts={"choices": choices})
    return best[0]


def _json(path: Path, text: str) -> Sheet:
    try:
        if path.suffix.lower() == ".jsonl":
            content = [json.loads(line) for line in text.split("\n") if line.strip()]
        else:
            content = json.loads(text)
    except (ValueError, RecursionError) as error:
        remedy = "One object a line needs the suffix .jsonl." if str(error).startswith("Extra data") else ""
        raise BadInput(f"{path} is not valid JSON: {error}.", remedy) from error
    if isinstance(content, dict) and _is_by_column(content):
        content = _by_column(path, content)
    elif isinstance(content, dict):
        lists = [value for value in content.values() if isinstance(value, list)]
        content = lists[0] if len(lists) == 1 else None
    if not isinstance(content, list) or not all(isinstance(row, dict) for row in content):
        raise BadInput(f"{path} is not a list of row objects.", 'Write it as [{"condition": "a", "loss": 0.5}, ...].')
    header = list(dict.fromkeys(key for row in content for key in row))
    if len(header) < 2:
        raise _no_header(path, ", ".join(header))
    _limit(path, len(header) * len(content), MAX_CELLS, "cells")
    rows = [header, *([_text(row.get(key)) for key in header] for row in content)]
    return _fill(Sheet(path, unit="record"), enumerate(rows))


def _is_by_column(content: dict[str, object]) -> bool:
    """Whether a JSON object is one of columns, and not one that holds a list of rows."""
    has_rows = any(isinstance(value, list) and value and isinstance(value[0], dict) for value in content.values())
    return len(content) > 1 and not has_rows


def _by_column(path: Path, content: dict[str, object]) -> list[dict[str, object]]:
    """Turn a JSON object of columns into rows. A column is a list, or is keyed by row as pandas writes it."""
    rows: dict[str, dict[str, object]] = {}
    for name, column in content.items():
        cells = {str(row): cell for row, cell in enumerate(column)} if isinstance(column, list) else column
        if not isinstance(cells, dict) or (rows and cells.keys() != rows.keys()):
            raise BadInput(f"{path}: the column {name!r} has not one value for each row.", "Write null in the gaps.")
        for row, cell in cells.items():
            rows.setdefault(row, {})[name] = cell
    return list(rows.values())


def _text(cell: object) -> str:
    """Write a typed cell as text. Three decimals get a fourth, so that 1.234 cannot pass for thousands."""
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return f"{text}0" if text[-4:-3] == "." and "e" not in text else text
    return "" if cell is None else str(cell)


def _fill(sheet: Sheet, rows: Rows) -> Sheet:
    """Take the first row as the header, and the rest as data."""
    rows = iter(rows)
    start, header = next(rows)
    width = len(header)
    _limit(sheet.path, width, MAX_COLUMNS, "columns")
    if start > 1:
        sheet.notes.append(f"The header is on {sheet.unit} {start}; what stands above it was ignored.")
    flat: list[str] = []
    for place, cells in rows:
        if not "".join(cells).strip() or cells == header:
            continue
        flat += cells if len(cells) == width else _fit(sheet, place, cells, header)
        sheet.places.append(place)
    _limit(sheet.path, len(sheet.places), MAX_ROWS, "rows")
    while len(sheet.places) > 1 and _is_remark(flat[-width:]):
        sheet.notes.append(f"The remark on {sheet.place(-1)}, {''.join(flat[-width:])[:60]!r}, was ignored.")
        del flat[-width:], sheet.places[-1]
    if not sheet.places:
        raise BadInput(f"{sheet.path} has a header and no rows.")
    sheet.header = [" ".join(name.split()) for name in header]
    sheet.columns = [[cell.strip() for cell in flat[index::width]] for index in range(width)]
    return sheet


def _fit(sheet: Sheet, place: int, cells: list[str], header: list[str]) -> list[str]:
    """Pad or trim a row to the header's width, or refuse it if the cells in question are not empty."""
    width = len(header)
    if _is_remark(cells) or not "".join(cells[width:] + header[len(cells) :]).strip():
        return (cells + [""] * width)[:width]
    raise BadInput(
        f"{sheet.path}, line {place}: the row {sheet.delimiter.join(cells)[:80]!r} has {len(cells)} cells, "
        f"and the header has {width}.",
        f"Give every row one cell for each column, and put quotes around a cell that holds {sheet.delimiter!r}.",
    )


def _is_remark(cells: list[str]) -> bool:
    return " " in cells[0].strip() and not "".join(cells[1:]).strip()
