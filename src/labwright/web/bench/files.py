"""Prepares a task's answer key and a run's report for the benchmark's templates."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from posixpath import dirname
from typing import Any

from django.http import Http404

from labwright.core.errors import BadInput
from labwright.web.bench.schemas import BenchItem, BenchTask
from labwright.web.viewer.file_urls import FileUrls
from labwright.web.viewer.files import find, is_hidden, read_whole, status
from labwright.web.viewer.markdown import render_markdown
from labwright.web.viewer.previews import PDF_PAGES, count_pages

_REPORT_MB = 2


def require_not_hidden(path: str) -> str:
    """Return the path, or raise a 404 if any part of it is hidden: a task's folder may hold a .git or a .env."""
    if is_hidden(path):
        raise Http404("There is no such file or folder.")
    return path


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
        return {"rendered": render_markdown(text, lambda image: at.raw(image) or None, at.link, dirname(path))}
    except (BadInput, Http404):
        return {"unshown": f"The report is too large to show here, or cannot be read. It is {path}."}
