"""Reads a delimited file or a workbook as rows of cells, and writes it again with the same layout."""

import codecs
import io
import re
import zipfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from labwright.core.errors import BadInput
from labwright.core.files import write_bytes
from labwright.core.separators import guess_separator
from labwright.core.table_layout import TITLE_ROWS
from labwright.core.text import decode

DELIMITED = (".csv", ".tsv", ".tab", ".txt", ".psv")
WORKBOOKS = (".xlsx", ".xlsm")
_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
MAX_MEGABYTES = 200
FORMATS = f"CSV, TSV or xlsx of up to {MAX_MEGABYTES} MB"

Row = list[Any]
"""A workbook's typed cells, or a delimited file's as they were written, with their quotation marks."""


@dataclass
class DataTable:
    """One sheet, or all of a delimited file."""

    place: str
    """The file's name, and the sheet's if it is a workbook."""
    sheet: str
    lines: list[Row]
    """Everything in it, titles and empty lines too."""
    start: int
    """The header's place among the lines."""

    def __post_init__(self) -> None:
        self.header = [" ".join(text_of(cell).split()) for cell in self.lines[self.start]] if self.lines else []
        below = self.lines[self.start + 1 :]
        self.rows = [row for row in below if row != self.lines[self.start] and any(map(text_of, row))]
        """The lines that hold data. To change one of their cells changes the table."""
        for row in self.rows:
            row += [""] * (len(self.header) - len(row))

    def find(self, name: str) -> list[int]:
        """List the places of the columns of this name, whatever its case and spacing."""
        return [place for place, own in enumerate(self.header) if key_of(own) == key_of(name)]

    def column(self, place: int) -> list[str]:
        return [text_of(row[place]) for row in self.rows]

    def without(self, rows: list[Row]) -> "DataTable":
        dropped = set(map(id, rows))
        return DataTable(self.place, self.sheet, [line for line in self.lines if id(line) not in dropped], self.start)


@dataclass
class TableFile:
    tables: list[DataTable]
    separator: str = ""
    """Empty for a workbook."""
    encoding: str = "utf-8"
    newline: str = "\n"

    def write(self, path: Path, tables: list[DataTable]) -> None:
        """Write these tables in this file's format. A workbook gets values alone: no formula, chart or comment."""
        if self.separator:
            text = "".join(self.separator.join(line) + "\n" for table in tables for line in table.lines)
            write_bytes(path, text.replace("\n", self.newline).encode(self.encoding))
            return
        from openpyxl import Workbook

        book, content = Workbook(), io.BytesIO()
        book.remove(book.worksheets[0])
        for table in tables:
            sheet = book.create_sheet(table.sheet)
            for row, line in enumerate(table.lines, 1):
                for column, value in enumerate(line, 1):
                    if value != "":
                        cell = sheet.cell(row, column, value)
                        cell.data_type = "s" if isinstance(value, str) else cell.data_type  # never a formula
        book.save(content)
        write_bytes(path, _without_times(content))


def _without_times(workbook: io.BytesIO) -> bytes:
    """Return a workbook without the time of its writing, so that the same values give the same file."""
    content = io.BytesIO()
    with zipfile.ZipFile(workbook) as old, zipfile.ZipFile(content, "w") as new:
        for name in old.namelist():
            part = re.sub(rb"<dcterms:(created|modified)\b.*?</dcterms:\1>", b"", old.read(name))
            new.writestr(zipfile.ZipInfo(name), part, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def read_tables(path: Path, name: str, suffix: str = "") -> TableFile | None:
    """Read a file's tables, which messages will call `name`. None if it is in another format, or too large.

    The format is that of the `suffix`, or else of the name: large data may lie under any other.
    """
    suffix = (suffix or Path(name).suffix).lower()
    if not path.is_file() or path.stat().st_size > MAX_MEGABYTES * 10**6:
        return None
    if suffix in WORKBOOKS:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
            sheets = {own: book.get_sheet_by_name(own).to_python(skip_empty_area=False) for own in book.sheet_names}
        except CalamineError as error:
            raise BadInput(f"{name} is not a readable workbook: {error}.", "Save it again as xlsx or CSV.") from error
        return TableFile([_table(f"{name}, sheet {own}", own, lines) for own, lines in sheets.items()])
    if suffix not in DELIMITED:
        return None
    content = path.read_bytes()
    text = decode(content, name)
    separator, encoding = guess_separator(text.split("\n", TITLE_ROWS)[:TITLE_ROWS]), _encoding(content)
    newline = "\r\n" if "\r\n" in content[:100_000].decode(encoding, "ignore") else "\n"
    return TableFile([_table(name, "", _split(text, separator))], separator, encoding, newline)


def text_of(cell: object) -> str:
    """Return what a cell says, without quotation marks or the spaces around it."""
    text = (repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)).strip()
    return text[1:-1].replace('""', '"').strip() if text[:1] == '"' == text[-1:] else text


def key_of(name: str) -> str:
    """Return a name or a label without the differences of case and spacing that come from typing it."""
    return " ".join(name.casefold().split())


def _encoding(content: bytes) -> str:
    marked = next((name for mark, name in _MARKS.items() if content.startswith(mark)), None)
    if marked or b"\0" in content[:2]:
        return marked or ("utf-16-le" if content[0] else "utf-16-be")
    return "utf-8" if content.decode(errors="ignore").encode() == content else "cp1252"


def _split(text: str, separator: str) -> list[Row]:
    """Split text into cells that keep their quotation marks, which `csv` would drop."""
    sign = re.escape(separator)
    lines: list[Row] = [[]]
    for cell, end in re.findall(rf'((?: *"(?:[^"]|"")*+")?[^{sign}\n]*)({sign}|\n)', text.removesuffix("\n") + "\n"):
        lines[-1].append(cell)
        if end == "\n":
            lines.append([])
    return lines[:-1]


def _table(place: str, sheet: str, lines: list[Row]) -> DataTable:
    """Take as the header the first line that is about as full as the lines usually are."""
    filled = [sum(bool(text_of(cell)) for cell in line) for line in lines[: 2 * TITLE_ROWS]]
    usual = max(Counter(filter(None, filled)).items(), key=lambda item: item[::-1], default=(0, 0))[0]
    start = next((index for index, count in enumerate(filled) if count >= max(0.75 * usual, min(usual, 2))), 0)
    return DataTable(place, sheet, lines, start)
