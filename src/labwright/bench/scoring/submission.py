"""Reads what is judged: a report with its figures, code and outputs. Nothing outside its folder is read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt

from labwright.bench.report_links import paths_meant
from labwright.bench.workspace import Meta, Workspace
from labwright.core.errors import BadInput
from labwright.core.files import hash_file, hash_value
from labwright.core.isolation import Unreadable
from labwright.core.media import count_pages, draw_page, shrink_picture
from labwright.core.text import read_for_showing
from labwright.evidence.audit.reading import SourceCode, read_source
from labwright.evidence.audit.source import is_program
from labwright.llm.answers import encodable
from labwright.llm.journal import LONGEST_SIDE

MAX_IMAGES = 40
PAGE_PIXELS = 1400
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".svg")


@dataclass(frozen=True)
class Submission:
    folder: Workspace
    report: Path
    outputs: list[Path]
    pdf: Path | None

    @classmethod
    def of_workspace(cls, workspace: Workspace) -> "Submission | None":
        if workspace.report is None:
            return None
        pdfs = (workspace.file(f"report/{name}.pdf") for name in ("report", "paper"))
        return cls(workspace, workspace.report, workspace.files("outputs"), next(filter(None, pdfs), None))

    @classmethod
    def of_run(cls, deliverables: Path) -> "Submission":
        folder = Workspace(deliverables, Meta(task_id=""))
        report = folder.file("paper_final.md") or folder.file("report.md")
        if report is None:
            raise BadInput(f"{deliverables} holds no paper.", "Finish the run with `labwright resume`.")
        results = map(folder.file, ("analysis_summary.json", "results_table.csv", "facts.json", "references.bib"))
        return cls(folder, report, list(filter(None, results)), folder.file("paper.pdf"))

    def name(self, path: Path) -> str:
        return encodable(path.relative_to(self.folder.root).as_posix())

    def anonymize(self, text: str) -> str:
        """Replace the workspace's path with ".". It often holds the agent's name, which the judge must not learn."""
        return text.replace(str(self.folder.root), ".")

    @cached_property
    def text(self) -> str:
        return self.anonymize(read_for_showing(self.report))

    @cached_property
    def code(self) -> SourceCode:
        """The files under code/, programs first."""
        paths = sorted(self.folder.files("code"), key=lambda path: not is_program(path.name))
        source = read_source({self.name(path): path for path in paths})
        source.texts = {name: self.anonymize(text) for name, text in source.texts.items()}
        return source

    @cached_property
    def links(self) -> dict[str, Path | None]:
        """The pictures that the report links, in order, each with its file if the workspace has it."""
        finder = _Links()
        # HTMLParser fails an assertion on a malformed marked section.
        finder.feed(MarkdownIt("commonmark").enable("table").render(self.text).replace("<![", "&lt;!["))
        return {link: self._linked(link) for link in finder.links}

    def _linked(self, link: str) -> Path | None:
        paths = paths_meant(link, self.name(self.report.parent), [self.folder.meta.workspace])
        return next(filter(None, map(self.folder.file, paths)), None)

    def digest(self) -> str:
        files = [self.report, self.pdf, *self.links.values(), *self.folder.files("code"), *self.outputs]
        return hash_value([(self.name(path), hash_file(path)) for path in files if path])[:16]

    def figures(self, scratch: Path) -> tuple[dict[str, Path], list[str]]:
        """Copy the figures to `scratch` as PNG files. Return them by link, and a note on each that is left out."""
        shown: dict[str, Path] = {}
        notes = []
        for link, path in self.links.items():
            copy = scratch / f"figure_{len(shown) + 1}.png"
            if path is None:
                notes.append(f"The figure {link!r} is not shown: the workspace has no such file.")
            elif len(shown) == MAX_IMAGES:
                notes.append(f"The figure {link!r} is not shown: only the first {MAX_IMAGES} are.")
            else:
                try:
                    copy.write_bytes(as_png(path))
                    shown[link] = copy
                except Unreadable as error:
                    notes.append(f"The figure {link!r} is not shown: {error}.")
        return shown, notes

    def pages(self, scratch: Path) -> Iterator[Path]:
        if self.pdf is None:
            return
        try:
            for number in range(1, min(count_pages(self.pdf), MAX_IMAGES) + 1):
                path = scratch / f"page_{number}.png"
                path.write_bytes(draw_page(self.pdf, number, PAGE_PIXELS))
                yield path
        except Unreadable as error:
            raise BadInput(f"{self.pdf} cannot be read: {error}.") from error


def as_png(source: Path) -> bytes:
    """Make a PNG that a judge can be shown. Raises `Unreadable`."""
    return shrink_picture(source, LONGEST_SIDE, formats=("PNG", "JPEG", "GIF", "BMP", "WEBP"))


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.links: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        link = unquote(re.split("[?#]", dict(attrs).get("src" if tag == "img" else "href") or "")[0])[:300]
        if link and (tag == "img" or link.lower().endswith(_PICTURES)):
            self.links.append(link)
