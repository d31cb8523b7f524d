"""Renders the preview of a file. Only its beginning is read, and nothing in it is executed or unpickled."""

import csv
import io
import posixpath
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from django.http import HttpResponseBase
from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

from labwright.core import media
from labwright.core.errors import BadInput
from labwright.core.isolation import Unreadable, isolated
from labwright.core.separators import guess_separator
from labwright.core.text import read_start
from labwright.web.viewer.file_urls import FileUrls
from labwright.web.viewer.files import IMAGES, file_response, find, open_file, status, streamed
from labwright.web.viewer.highlighting import LANGUAGES, LINES, TEXT_BYTES, as_html
from labwright.web.viewer.markdown import render_isolated, render_markdown

ROWS = 200
COLUMNS = 50
CELL = 300
PDF_PAGES = 60
WORKBOOK_MB = 50
_PAGE_PIXELS = 1600
_SHEETS = 10
_REVIEW = re.compile(r"versions/\d+/feedback/[^/]+\.(?:md|txt)")
"""Shown as it was typed, which is how the model reads it."""

PreviewContext = dict[str, Any]


def render_preview(root: Path, path: str, urls: FileUrls, *, named: bool = True) -> SafeString:
    """Render a file's preview, or the reason why it has none. If `named`, its path and size stand above it."""
    found = find(root, path)
    about = status(found)
    if stat.S_ISDIR(about.st_mode):
        return render_to_string("reading/preview.html", {"path": path, "folder": True})
    try:
        shown = _preview_context(found, path, urls)
    except BadInput as error:
        shown = {"problem": error.cause}
    head = {"path": path, "size": about.st_size, "download": urls.download(path), "unnamed": not named}
    return render_to_string("reading/preview.html", head | shown)


def send(
    root: Path, path: str, download: bool = False, page: int | None = None, name: str | None = None
) -> HttpResponseBase:
    """Send a file, or one page of a PDF as an image: phones show no PDF within a page."""
    found = find(root, path)
    if page is None:
        return file_response(found, download, name)
    return streamed(iter([pdf_page(found, page)]), "image/png", f"page-{page}.png", download)


def count_pages(found: Path) -> int:
    with _parsing(found, "a PDF") as file:
        return media.count_pages(file)


def pdf_page(found: Path, number: int) -> bytes:
    with _parsing(found, f"a PDF with a page {number}") as file:
        return media.draw_page(file, number, _PAGE_PIXELS)


@contextmanager
def _parsing(found: Path, expected: str) -> Iterator[BinaryIO]:
    """Open a file for a confined parser, and turn its failure into a message for the reader."""
    with open_file(found) as file:
        try:
            yield file
        except Unreadable as error:
            raise BadInput(f"This file is damaged, encrypted, too complex, or not {expected}.") from error


def _read_sheets(file: BinaryIO) -> dict[str, list[list[str]]]:
    """Read a little more of a workbook than is shown. This runs in a confined process."""
    from python_calamine import CalamineWorkbook

    def text(cell: object) -> str:
        return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)[: CELL + 1]

    book = CalamineWorkbook.from_filelike(file)
    sheets = {name: book.get_sheet_by_name(name).to_python(nrows=ROWS + 2) for name in book.sheet_names[:_SHEETS]}
    return {name: [list(map(text, row[: COLUMNS + 1])) for row in rows] for name, rows in sheets.items()}


def _preview_context(found: Path, path: str, urls: FileUrls) -> PreviewContext:
    suffix = found.suffix.lower()
    if suffix in IMAGES:
        return {"image": urls.raw(path)}
    if suffix == ".pdf":
        count = count_pages(found)
        pages = [urls.pdf_page(path, number + 1) for number in range(min(count, PDF_PAGES))]
        note = f"The first {PDF_PAGES} of {count:,} pages are shown." if count > PDF_PAGES else ""
        return {"pdf": urls.raw(path), "pages": list(filter(None, pages)), "note": note}
    if suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
        if status(found).st_size > WORKBOOK_MB * 2**20:
            raise BadInput(f"A workbook of over {WORKBOOK_MB} MiB has no preview.")
        with _parsing(found, "a workbook") as file:
            return _tables(isolated(_read_sheets, file, seconds=30, imports=["python_calamine"]))
    text, cut = _read_beginning(found)
    note = f"The first {TEXT_BYTES // 1000} kB are shown." if cut else ""
    if "\0" in text:
        raise BadInput("This kind of file has no preview.")
    if not text.strip():
        return {"problem": "This file is empty."}
    if _REVIEW.fullmatch(path):
        return {"typed": text, "note": note}
    if suffix in (".md", ".markdown"):
        markdown = render_markdown(text, urls.raw, urls.link, posixpath.dirname(path), urls.locate)
        return {"markdown": markdown, "note": note}
    if suffix in (".csv", ".tsv"):
        with suppress(csv.Error):  # it is then shown as the text that it is
            return {"note": note} | _tables({"": _rows(text)})
    code, long = render_isolated(as_html, text, suffix) if suffix in LANGUAGES else as_html(text, suffix)
    return {"code": mark_safe(code), "note": f"The first {LINES:,} lines are shown." if long else note}


def _read_beginning(found: Path) -> tuple[str, bool]:
    """Return a file's first lines, and whether there are more."""
    with open_file(found) as file:
        text, cut = read_start(file, TEXT_BYTES)
    return (text.rpartition("\n")[0] or text) if cut else text, cut


def _rows(text: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=guess_separator(text.splitlines()))
    return list(islice((row for row in reader if "".join(row).strip()), ROWS + 2))


def _tables(sheets: dict[str, list[list[str]]]) -> PreviewContext:
    def fitted(row: list[str]) -> list[str]:
        return [cell if len(cell) <= CELL else f"{cell[:CELL]}…" for cell in row[:COLUMNS]]

    tables = [
        {"name": name, "header": fitted(rows[0]), "rows": list(map(fitted, rows[1 : ROWS + 1]))}
        for name, rows in sheets.items()
        if rows
    ]
    if not tables:
        return {"problem": "This table is empty."}
    cuts = []
    if any(len(rows) > ROWS + 1 for rows in sheets.values()):
        cuts.append(f"{ROWS} rows")
    if any(len(row) > COLUMNS for rows in sheets.values() for row in rows):
        cuts.append(f"{COLUMNS} columns")
    return {"tables": tables} | ({"note": f"The first {' and '.join(cuts)} are shown."} if cuts else {})
