"""Opens a delimited file, a workbook or JSON as columns whose values can be changed and written to a copy."""

import json
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from labwright.core.errors import BadInput
from labwright.core.files import write_bytes, write_text
from labwright.core.table_layout import TITLE_ROWS
from labwright.core.text import decode, read_start
from labwright.pipeline import table_files
from labwright.pipeline.table_files import MAX_MEGABYTES, DataTable, TableFile, key_of, read_tables, text_of
from labwright.pipeline.tools.identifiers import is_personal, labels_people

_START_BYTES = 300_000
_MOST_TEXT_BYTES = 5_000_000
_MOST_LABELS = 300
NUMBER = re.compile(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?")
_READ_ONLY_WORKBOOKS = (".xls", ".ods")

Keys = tuple[str, str]
"""In JSON, the key above a value's own, and its own."""
Cell = tuple[Any, Any]
"""A row, list or object, and the place of a value in it."""


@dataclass
class Column:
    table: str
    """The sheet, or the key in JSON, that it stands under."""
    label: str
    """Empty if its table has no header."""
    heading: str
    cells: list[Cell]
    separator: str = ""

    @cached_property
    def values(self) -> list[str]:
        return ["" if holder[place] is None else text_of(holder[place]) for holder, place in self.cells]

    def change(self, changes: Mapping[str, str]) -> None:
        for (holder, place), value in zip(self.cells, self.values, strict=True) if changes else ():
            if value in changes:
                holder[place] = _as_cell(changes[value], holder[place], self.separator)


@dataclass
class ColumnFile:
    tables: list[list[Column]]
    write: Callable[[Path], None]
    change_the_rest: Callable[[Callable[[str], str]], bool]
    """Applies a function to each title, heading, key and sheet's name, and says whether any changed."""
    faults: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[Column]:
        return [column for table in self.tables for column in table]

    def require_sound(self) -> None:
        if self.faults:
            raise BadInput(
                f"{self.faults[0]}, so a private value could be missed.",
                "Give each row one cell for each column, with quotation marks around a cell that holds the separator.",
            )


def open_columns(
    name: str, path: Path, scratch: Path, named: Sequence[str], *, only_start: bool = False
) -> ColumnFile | None:
    """Open a file's columns, or return None if it is no table that can be rewritten.

    With `only_start`, what is too large or cannot be rewritten is read too, and a long file only in part.
    """
    suffix, size, source = path.suffix.lower(), path.stat().st_size, path
    try:
        if suffix in (".json", ".jsonl", ".ndjson") and not name.startswith("code/"):
            return _json(path, only_start) if size <= MAX_MEGABYTES * 10**6 or suffix != ".json" else None
        if only_start and suffix in table_files.DELIMITED:
            (source := scratch / f"start{suffix}").write_text(_start_of(path), "utf-8")
        elif only_start and suffix in _READ_ONLY_WORKBOOKS:  # The reader goes by the content.
            source = Path(shutil.copyfile(path, scratch / "start.xlsx"))
        file = read_tables(source, str(path), source.suffix)
    except BadInput:  # It is no text or no workbook, whatever its name says.
        if named or not only_start:
            raise
        return None
    if file is None or (suffix == ".txt" and not _is_regular(file.tables[0])):
        return None
    return _delimited_or_workbook(file, named)


def rewrite_text(path: Path, target: Path, change: Callable[[str], str]) -> bool:
    """Write a changed copy of a small text file. False if it is none, or if nothing changes."""
    content = path.read_bytes() if path.stat().st_size <= _MOST_TEXT_BYTES else b"\0"
    text = content.decode(errors="surrogateescape")
    if "\0" in text or text.startswith("%PDF") or (new := change(text)) == text:
        return False
    write_bytes(target, new.encode(errors="surrogateescape"))
    shutil.copymode(path, target)
    return True


def _start_of(path: Path) -> str:
    """Return a file's first whole lines, even if its encoding is faulty."""
    with path.open("rb") as file:
        text, cut = read_start(file, _START_BYTES)
    return (text.rpartition("\n")[0] or text if cut else text).replace("\0", "")


def _is_regular(table: DataTable) -> bool:
    """Whether a text is a table and no prose: nearly all its lines have as many cells as the header."""
    separators = Counter(sum(bool(text_of(cell)) for cell in row) > 1 for row in table.rows)
    widths = {len(row) for row in table.rows}
    return widths == {len(table.header)} and len(table.rows) > 1 and separators[True] >= 0.9 * len(table.rows)


def _as_cell(text: str, old: object, separator: str) -> str:
    is_quoted = separator and str(old).lstrip().startswith('"')
    return '"' + text.replace('"', '""') + '"' if is_quoted else text


def _delimited_or_workbook(file: TableFile, named: Sequence[str]) -> ColumnFile:
    tables, rest = [], []
    faults: list[str] = []
    for sheet in (sheet for sheet in file.tables if sheet.lines):
        table = _with_its_header(sheet, named)
        width = max(map(len, [table.header, *table.rows]))
        labels = table.header + [""] * (width - len(table.header))
        rest += table.lines[: table.start + 1]
        tables.append(
            [
                Column(
                    sheet.sheet,
                    label,
                    label or f"column {place + 1}",
                    [(row, place) for row in table.rows if place < len(row)],
                    file.separator,
                )
                for place, label in enumerate(labels)
            ]
        )
        faults += _faults(table, file.separator)

    def change_the_rest(change: Callable[[str], str]) -> bool:
        before = repr([rest, [sheet.sheet for sheet in file.tables]])
        for line in rest:
            line[:] = [
                cell if (new := change(text_of(cell))) == text_of(cell) else _as_cell(new, cell, file.separator)
                for cell in line
            ]
        for sheet in file.tables:
            sheet.sheet = change(sheet.sheet)[:31]
        return before != repr([rest, [sheet.sheet for sheet in file.tables]])

    return ColumnFile(tables, lambda path: file.write(path, file.tables), change_the_rest, faults)


def _with_its_header(sheet: DataTable, named: Sequence[str]) -> DataTable:
    """Return a sheet whose header is where a preview finds it, or else over a private column. It shares the rows."""
    from labwright.pipeline.tools.preview_script.tables import find_header, is_value  # It loads pandas.

    top = [[text_of(cell) for cell in line[:_MOST_LABELS]] for line in sheet.lines[:TITLE_ROWS]]
    start, has_header = find_header(top)
    names = set(map(key_of, named))

    def is_private(cell: str) -> bool:
        return key_of(cell) in names or (not NUMBER.fullmatch(cell) and labels_people(cell))

    def heads_private_values(row: int) -> bool:
        """A title, or a sheet that lists the columns, has such a heading with no values under it."""
        cells, below = top[row], top[row + 1 :]
        if sum(map(bool, cells)) < 2 or any(map(NUMBER.fullmatch, cells)):
            return False
        places = (place for place, cell in enumerate(cells) if is_private(cell))
        columns = ([line[place] for line in below if any(line[place : place + 1])] for place in places)
        return not any(map(is_personal, cells)) and any(2 * sum(map(is_value, each)) > len(each) for each in columns)

    if any(map(is_private, top[start])):
        has_header |= not names.isdisjoint(map(key_of, top[start]))
    elif (row := next(filter(heads_private_values, range(min(start + 4, len(top)))), None)) is not None:
        start, has_header = row, True
    if has_header or not any(is_personal(cell) or re.fullmatch(r"\d{5,}", cell) for cell in top[start]):
        return DataTable(sheet.place, sheet.sheet, sheet.lines, start)
    lines = [*sheet.lines[:start], [""] * len(sheet.lines[start]), *sheet.lines[start:]]
    return DataTable(sheet.place, sheet.sheet, lines, start)


def _faults(table: DataTable, separator: str) -> Iterator[str]:
    """Describe the rows of a delimited file whose cells may not be under their headings."""
    width = len(table.header)
    for number, row in enumerate(table.lines[table.start :] if separator else (), table.start + 1):
        if any(map(text_of, row[width:])):
            yield f"{table.place}, row {number}, has {len(row)} cells and its header has {width}"
        elif any("\n" in cell and cell.count(separator) >= max(width - 1, 1) > 1 and _has_rows(cell) for cell in row):
            yield f"{table.place}, row {number}, has a quotation mark that is closed only in a later row"


def _has_rows(cell: str) -> bool:
    """Whether a cell's separators lack the spaces that follow them in prose."""
    return bool(re.search(r"[,;\t|]\S", cell))


def _json(path: Path, only_start: bool) -> ColumnFile | None:
    """Open JSON of any shape. A column is all the values that stand under one key."""
    by_line = path.suffix.lower() != ".json"
    text = _start_of(path) if by_line and only_start else decode(path.read_bytes(), path)
    objects: list[dict[str, Any]] = []
    cells = defaultdict(list)
    try:
        documents = [json.loads(part) for part in (text.split("\n") if by_line else [text]) if part.strip()]
        for keys, holder, place in _leaves(documents, ("", ""), objects):
            cells[keys].append((holder, place))
    except (ValueError, RecursionError):
        return None

    def change_the_rest(change: Callable[[str], str]) -> bool:
        new = {key: change(key) for key in {key for holder in objects for key in holder}}
        renamed.update({key: name for key, name in new.items() if name != key})
        return bool(renamed)

    def write(target: Path) -> None:
        for holder in objects if renamed else ():
            items = [(renamed.get(key, key), value) for key, value in holder.items()]
            holder.clear()
            holder.update(items)
        write_text(target, "".join(json.dumps(document) + "\n" for document in documents))

    renamed: dict[str, str] = {}
    tables = defaultdict(list)
    for (above, key), found in cells.items():
        # A value that stands alone, such as the author's name, says little by its key.
        tables[above].append(Column(above, key if found[1:] else "metadata value", key or "values", found))
    return ColumnFile(list(tables.values()), write, change_the_rest)


def _leaves(holder: Any, keys: Keys, objects: list[dict[str, Any]]) -> Iterator[tuple[Keys, Any, Any]]:
    """Yield each plain value's keys, holder and place, and note the objects. A row's number or id is no key."""
    if isinstance(holder, dict):
        objects.append(holder)
    for place, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        is_row = isinstance(place, int) or place.isdigit() or (isinstance(value, dict) and re.search(r"\d", place))
        own = keys if is_row else (keys[1], str(place))
        if isinstance(value, dict | list):
            yield from _leaves(value, own, objects)
        else:
            yield own, holder, place
