"""Says which of a run's files are published, and prepares an answer key and a report for the templates."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from posixpath import dirname
from typing import Any
from urllib.parse import unquote

from django.http import Http404

from labwright.api import INPUT_FOLDERS
from labwright.bench.labwright_agent import RUN_FOLDER
from labwright.bench.report_links import paths_meant
from labwright.bench.workspace import Workspace
from labwright.core.errors import BadInput
from labwright.web.bench.schemas import BenchItem, BenchTask
from labwright.web.viewer.file_urls import FileUrls
from labwright.web.viewer.files import IMAGES, FileFilter, every_file, find, is_file, is_hidden, read_whole, status
from labwright.web.viewer.markdown import render_markdown
from labwright.web.viewer.previews import PDF_PAGES, count_pages

_REPORT_MB = 2
_RESULTS = ("report", "code", "outputs", "results.json", *INPUT_FOLDERS)


def is_published(path: str) -> bool:
    """Whether publishing a run gives this path to others: its results, its task's files, and any other figure.

    The prompt, the log, notes, and Labwright's own record of its calls and reviews stay the owner's.
    """
    top = path.partition("/")[0]
    return top in _RESULTS or (top != RUN_FOLDER and path.lower().endswith(tuple(IMAGES)))


def require_shown(path: str, shows: FileFilter = every_file) -> str:
    """Return the path, or raise a 404 if this visitor may not see it. A task's folder may hold a .git or a .env."""
    if is_hidden(path) or (path and not shows(path)):
        raise Http404("There is no such file or folder.")
    return path


def paths_addressed(folder: str, address: str, roots: Iterable[str]) -> list[str]:
    """List the paths of a workspace that an address in a rendered report may mean."""
    return paths_meant(unquote(re.split("[?#]", address)[0]), folder, roots)


@dataclass(frozen=True)
class WorkspaceUrls(FileUrls):
    """The URLs of a run's files. They find a figure wherever the judge does."""

    workspace: Workspace

    def locate(self, folder: str, address: str) -> str | None:
        paths = paths_addressed(folder, address, (str(self.workspace.root), self.workspace.meta.workspace))
        return next((path for path in paths if is_file(self.workspace.root, path)), None)


def answer_key_context(
    root: Path | None, task: BenchTask | None, items: list[BenchItem], at: FileUrls
) -> dict[str, Any]:
    """Build the context of bench/paper.html and bench/checklist.html: the target paper and the checklist."""
    shown: dict[str, Any] = {"items": [(item, item.image and at.raw(item.image)) for item in items]}
    if root and task and task.paper:
        count = 0
        with suppress(BadInput, Http404):
            found = find(root, task.paper)
            count = _count_pages(found, status(found).st_mtime_ns)
        pages = [page for number in range(min(count, PDF_PAGES)) if (page := at.pdf_page(task.paper, number + 1))]
        shown["paper"] = {"address": at.raw(task.paper), "pages": pages, "more": count - len(pages)}
    return shown


@lru_cache(maxsize=256)
def _count_pages(found: Path, changed: int) -> int:
    """Count a PDF's pages, cached until it changes, since counting starts a process."""
    return count_pages(found)


def report_context(root: Path, path: str | None, at: FileUrls) -> dict[str, Any]:
    if path is None:
        return {}
    try:
        text = read_whole(find(root, path), _REPORT_MB)
        return {"rendered": render_markdown(text, at.raw, at.link, dirname(path), at.locate)}
    except (BadInput, Http404):
        return {"unshown": f"The report is too large to show here, or cannot be read. It is {path}."}
