"""Compiles Typst, and finds the formulas and characters that it cannot typeset."""

import re
import unicodedata
from collections.abc import Mapping

import typst

from labwright.core.errors import RunFailed
from labwright.core.isolation import Unreadable
from labwright.core.media import compile_typst, font_folders, fonts, typst_project


def quote(text: str) -> str:
    """Quote text as a Typst string, within which nothing is markup."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def typeset(source: str, attachments: Mapping[str, bytes]) -> bytes:
    """Build a PDF in a confined process, since Typst decodes the pictures."""
    try:
        return compile_typst(source, attachments, font_folders(), seconds=300)
    except Unreadable as error:
        raise RunFailed(f"Typst could not build the PDF: {error}.") from error


def compile_errors(sources: list[str]) -> dict[int, str]:
    """The error of each piece of Typst that has one, by its index."""
    if not sources or not _error("\n\n".join(sources)):
        return {}
    return {index: error for index, source in enumerate(sources) if (error := _error(source))}


def missing_characters(text: str) -> set[str]:
    """The characters of the text that no installed font has.

    Typst draws them as boxes in silence, except in an archival PDF.
    """
    unusual = sorted(c for c in set(text) if c > "\u017f" and unicodedata.category(c) not in ("Cf", "Zs"))
    if not unusual:
        return set()
    lines = ["#set document(date: datetime.today())", *(f"#{quote(character)} \\" for character in unusual)]
    try:
        typst.compile("\n".join(lines).encode(), font_paths=fonts(), pdf_standards="a-2b")
    except typst.TypstError as error:
        found = re.findall(r"could not be displayed.*\n.*<bytes>:(\d+):", error.diagnostic)
        return {unusual[int(line) - 2] for line in found}
    return set()


def _error(source: str) -> str:
    try:
        with typst_project(source, {}) as main:
            typst.compile(main, root=main.parent, font_paths=fonts(system=False))  # a missing glyph is no error
    except typst.TypstError as error:
        return error.message
    return ""
