"""Copies files into an exported site, within limits on size, and without this machine's paths and keys."""

import base64
import posixpath
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from django.http import Http404
from django.template.defaultfilters import pluralize

from labwright.api import INPUT_FOLDERS
from labwright.bench.labwright_agent import RUN_FOLDER
from labwright.bench.tasks import ANSWER_KEY, SHIPPED
from labwright.bench.workspace import META
from labwright.core.env import names_a_secret, variables
from labwright.core.errors import BadInput
from labwright.core.files import hash_value, slug, write_bytes, write_text
from labwright.web.bench.files import paths_addressed
from labwright.web.viewer import file_tree, previews
from labwright.web.viewer.file_urls import FileUrls
from labwright.web.viewer.files import IMAGES, FileFilter, every_file, find, open_file

FILES, FILE_MB, PDF_MB, FOLDER_MB, SITE_MB = 1000, 5, 25, 100, 800
PAPER_PAGES = 12
WORKSPACE = "WORKSPACE"
"""What stands for a workspace's path in its exported texts."""
_LONGEST_PATH = 700
_BINARY = {*IMAGES, ".pdf", ".xlsx"} - {".svg"}
_NEEDED = ("report", ANSWER_KEY)
_FIRST = (*_NEEDED, "code", "outputs")


class Scrubber:
    """Replaces the paths of this machine, and the keys among its variables."""

    def __init__(self, places: Mapping[str, str]) -> None:
        known = {sys.prefix: "PYTHON", sys.base_prefix: "PYTHON", str(SHIPPED.parents[2]): "PYTHON"}
        known = {str(Path.home()): "~", str(Path.cwd()): "FOLDER"} | known | dict(places)
        # A path such as /usr or /data says nothing, and stands in many honest texts.
        self._instead = {path: name for path, name in known.items() if re.match("/[^/]+/[^/]", path)}
        keys = (value for name, value in variables().items() if names_a_secret(name) and len(value) > 15)
        self._instead |= dict.fromkeys(keys, "KEY")
        longest_first = map(re.escape, sorted(self._instead, key=len, reverse=True))
        self._pattern = re.compile("|".join([*longest_first, r"(?<![\w./-])/(?:(?:home|Users)/[\w.-]+|root(?=/))"]))

    def __call__(self, text: str) -> str:
        return self._pattern.sub(lambda found: self._instead.get(found[0], "~"), text)


@dataclass
class SiteBudget:
    """The bytes that the exported site may still take."""

    left: int = SITE_MB * 10**6


@dataclass
class ExportedFolder:
    """The exported files of one task or run.

    They are first copied to `copy`, so that previews are drawn only from what is published.
    """

    copy: Path
    out: Path
    room: SiteBudget
    taken: set[str] = field(default_factory=set)
    left_out: Counter[str] = field(default_factory=Counter)
    pages: set[tuple[str, int]] = field(default_factory=set)
    size: int = 0
    task: "ExportedFolder | None" = None
    """For a run, its task's files. The run's own copies of them are not exported."""

    def fill(self, root: Path, scrub: Scrubber, skipped: tuple[str, ...] = (), shows: FileFilter = every_file) -> None:
        self.copy.mkdir(parents=True)
        entries = (entry for entry in _walk(root, "", (META, RUN_FOLDER, *skipped)) if shows(entry.path))
        for entry in sorted(entries, key=_order):
            try:
                reason = self._take(root, entry, scrub) if entry.type == "file" else "that cannot be read"
            except Http404:
                reason = "that cannot be read"
            if reason:
                self.left_out[reason] += 1

    def _take(self, root: Path, entry: file_tree.FileEntry, scrub: Scrubber) -> str | None:
        suffix, size = PurePosixPath(entry.name).suffix.lower(), entry.size or 0
        if size > (limit := PDF_MB if suffix == ".pdf" else FILE_MB) * 10**6:
            return f"of over {limit} MB"
        if len(entry.path.encode()) > _LONGEST_PATH:  # its copy would pass the system's limit, and end the export
            return "with too long a path"
        if len(self.taken) >= FILES or self.size + size > FOLDER_MB * 10**6:
            return f"past the limit of {FILES:,} files and {FOLDER_MB} MB for a task or a run"
        # One task's data must not crowd out a later task's paper.
        kept_free = 0 if entry.path.partition("/")[0] in _NEEDED else SITE_MB * 10**6 // 2
        if size > self.room.left - kept_free:
            return "for which the site has no room"
        with open_file(find(root, entry.path)) as file:
            content = file.read(size)
        if suffix not in _BINARY:
            if b"\0" in content:
                return "that no page can show"
            content = scrub(content.decode("utf-8", "surrogateescape")).encode("utf-8", "surrogateescape")
        write_bytes(self.copy / entry.path, content)
        self.taken.add(entry.path)
        self.size += size
        self.write(_raw(entry.path), content)
        return None

    def write(self, name: str, content: bytes) -> None:
        write_bytes(self.out / name, content)
        self.room.left -= len(content)

    def draw_pages(self, path: str) -> None:
        with suppress(BadInput, Http404):
            found = find(self.copy, path)
            for number in range(1, min(previews.count_pages(found), PAPER_PAGES) + 1):
                if self.room.left > 0:
                    self.write(f"pages/{_name(path)}-{number}.png", previews.pdf_page(found, number))
                    self.pages.add((path, number))

    def draw_fragments(self) -> None:
        at = self.seen_from("")
        for path in self.taken:
            self.write(at.preview(path), previews.render_preview(self.copy, path, at).encode("utf-8", "replace"))
        for folder in {parent for path in self.taken for parent in PurePosixPath(path).parents}:
            name = folder.as_posix() if folder.parts else ""
            for start in range(0, file_tree.listing(self.copy, name).total, file_tree.PAGE):
                write_text(self.out / at.folder(name, start), file_tree.render_tree(self.copy, at, name, start))

    def seen_from(self, page: str) -> FileUrls:
        """Return these files' relative addresses. `page` leads from the page being drawn to this folder's."""
        return _RelativeAddresses(page, "", self)

    @property
    def missing(self) -> str:
        return ", ".join(f"{count:,} file{pluralize(count)} {reason}" for reason, count in self.left_out.items())


@dataclass(frozen=True)
class _RelativeAddresses(FileUrls):
    exported: ExportedFolder

    def locate(self, folder: str, address: str) -> str | None:
        paths = paths_addressed(folder, address, [WORKSPACE])
        return next((path for path in paths if path in self._holder(path).exported.taken), None)

    def _holder(self, path: str) -> "_RelativeAddresses":
        """Return the addresses of the folder that has this file: a run's data are among its task's files."""
        if (task := self.exported.task) is None or path.partition("/")[0] not in INPUT_FOLDERS:
            return self
        way = posixpath.normpath(self.page + posixpath.relpath(task.out, self.exported.out))
        return _RelativeAddresses(f"{way}/", "", task)

    def link(self, path: str) -> str:
        if (holder := self._holder(path)) is not self:
            return holder.link(path)
        return f"{self.page}?file={_name(path)}" if path in self.exported.taken else ""

    def folder(self, path: str, start: int = 0) -> str:
        return f"{self.page}tree/{_name(path)}-{start}.html"

    def preview(self, path: str) -> str:
        return f"{self.page}preview/{_name(path)}.html"

    def raw(self, path: str) -> str:
        if (holder := self._holder(path)) is not self:
            return holder.raw(path)
        # As data, an SVG has no origin, however it is opened.
        if path in self.exported.taken and path.lower().endswith(".svg"):
            return f"data:image/svg+xml;base64,{base64.b64encode((self.exported.copy / path).read_bytes()).decode()}"
        return self.download(path)

    def download(self, path: str) -> str:
        return self.page + _raw(path) if path in self.exported.taken else ""

    def pdf_page(self, path: str, number: int) -> str:
        return f"{self.page}pages/{_name(path)}-{number}.png" if (path, number) in self.exported.pages else ""


def _name(path: str) -> str:
    return hash_value(path)[:12]


def _raw(path: str) -> str:
    """Name the exported copy of a file, with no ending that a static host would let a browser run."""
    name = PurePosixPath(path)
    if (suffix := name.suffix.lower()) in (*_BINARY, ".csv", ".json", ".txt"):
        return f"raw/{_name(path)}/{slug(name.stem) or 'file'}{suffix}"
    return f"raw/{_name(path)}/{slug(name.name) or 'file'}.txt"


def _walk(root: Path, folder: str, skipped: tuple[str, ...]) -> Iterator[file_tree.FileEntry]:
    start: int | None = 0
    while start is not None:
        try:
            page = file_tree.listing(root, folder, start)
        except Http404:
            yield file_tree.FileEntry(name=folder, path=folder, type="other")
            return
        start = page.next
        for entry in page.entries:
            if entry.path not in skipped:
                yield from _walk(root, entry.path, skipped) if entry.type == "folder" else [entry]


def _order(entry: file_tree.FileEntry) -> tuple[int, int]:
    """Give the sort key that exports first what the pages need, and deep heaps of files last."""
    top, depth = entry.path.partition("/")[0], entry.path.count("/")
    if not depth:
        return -1, 0
    return _FIRST.index(top) if top in _FIRST else len(_FIRST), depth
