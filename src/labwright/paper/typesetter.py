"""Runs Typst, and asks it what it cannot set."""

import re
import tempfile
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import typst

from labwright.core.errors import RunFailed
from labwright.core.isolation import Unreadable
from labwright.core.media import compile_typst


def quote(text: str) -> str:
    """A Typst string, within which nothing is markup."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def typeset(source: str, attachments: Mapping[str, bytes]) -> bytes:
    """Build a PDF in a confined process, since Typst decodes the pictures."""
    fonts = sorted({Path(font.path).parent for font in _fonts().fonts() if font.path})
    with _project(source, attachments) as main:
        try:
            return compile_typst(main, fonts)
        except Unreadable as error:
            raise RunFailed(f"Typst could not build the PDF: {error}.") from error


def compile_errors(sources: list[str]) -> dict[int, str]:
    """The error of each piece of Typst that has one, by its index."""
    if not sources or not _error("\n\n".join(sources)):
        return {}
    return {index: error for index, source in enumerate(sources) if (error := _error(source))}


def missing_characters(text: str) -> set[str]:
    """Those that no font here has. Typst draws them as boxes in silence, except in an archival PDF."""
    unusual = sorted(c for c in set(text) if c > "\u017f" and unicodedata.category(c) not in ("Cf", "Zs"))
    if not unusual:
        return set()
    lines = ["#set document(date: datetime.today())", *(f"#{quote(character)} \\" for character in unusual)]
    try:
        typst.compile("\n".join(lines).encode(), font_paths=_fonts(), pdf_standards="a-2b")
    except typst.TypstError as error:
        found = re.findall(r"could not be displayed.*\n.*<bytes>:(\d+):", error.diagnostic)
        return {unusual[int(line) - 2] for line in found}
    return set()


@cache
def _fonts() -> typst.Fonts:
    return typst.Fonts()


def _error(source: str) -> str:
    try:
        with _project(source, {}) as main:
            typst.compile(main, root=main.parent, font_paths=_fonts())
    except typst.TypstError as error:
        return error.message
    return ""


@contextmanager
def _project(source: str, attachments: Mapping[str, bytes]) -> Iterator[Path]:
    """Write the source and its attachments to a folder of their own, which is all that Typst can read."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {**attachments, "paper.typ": source.encode()}.items():
            path = Path(folder, name)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content)
        yield Path(folder, "paper.typ")
