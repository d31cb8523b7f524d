"""Lists a folder's entries a page at a time, as data and as a tree in HTML."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

from django.http import Http404
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from pydantic import BaseModel

from labwright.web.viewer.file_urls import FileUrls
from labwright.web.viewer.files import MISSING, FileFilter, every_file, find, open_folder

PAGE = 200


class FileEntry(BaseModel):
    name: str
    path: str
    type: Literal["folder", "file", "other"]
    """A link, a FIFO, a device, or anything whose name is not UTF-8, is `other`, and cannot be opened."""
    size: int | None = None


class FolderListing(BaseModel):
    entries: list[FileEntry]
    total: int
    next: int | None
    """The `start` of the next page."""


def listing(
    root: Path, folder: str = "", start: int = 0, also: str = "", shows: FileFilter = every_file
) -> FolderListing:
    """List one page of a folder, folders first. The entry named `also` is added if it lies on a later page."""
    start, above = max(start, 0), f"{folder}/" if folder else ""
    if above and not shows(above):
        raise Http404(MISSING)

    def is_listed(item: os.DirEntry[str]) -> bool:
        slash = "/" if item.is_dir(follow_symlinks=False) else ""
        return not item.name.startswith(".") and shows(above + item.name + slash)

    with open_folder(find(root, folder)) as found:
        every = sorted(filter(is_listed, found), key=_order)
        end = start + PAGE
        shown = every[start:end] + [item for item in every[end:] if item.name == also]
        entries = [_entry(item, folder) for item in shown]
    return FolderListing(entries=entries, total=len(every), next=end if end < len(every) else None)


def _order(item: os.DirEntry[str]) -> tuple[bool, str, str]:
    padded = re.sub(r"\d+", lambda digits: digits[0].zfill(12), item.name.casefold())
    return not item.is_dir(follow_symlinks=False), padded, item.name


def _entry(item: os.DirEntry[str], folder: str) -> FileEntry:
    name = item.name.encode("utf-8", "replace").decode()
    entry = FileEntry(name=name, path=f"{folder}/{name}" if folder else name, type="other")
    with suppress(OSError):  # a job that is still running may have removed it
        if name == item.name and item.is_dir(follow_symlinks=False):
            entry.type = "folder"
        elif name == item.name and item.is_file(follow_symlinks=False):
            entry.size, entry.type = item.stat(follow_symlinks=False).st_size, "file"
    return entry


def render_tree(
    root: Path, urls: FileUrls, folder: str = "", start: int = 0, chosen: str = "", shows: FileFilter = every_file
) -> SafeString:
    """Render a folder's entries as <li>s. Folders on the way to `chosen` are open, and others load when opened."""
    toward = chosen.removeprefix(f"{folder}/" if folder else "").partition("/")[0]
    page = listing(root, folder, start, toward, shows)
    rows = []
    for entry in page.entries:
        if entry.type == "folder":
            inside = render_tree(root, urls, entry.path, 0, chosen, shows) if entry.name == toward else ""
            rows.append({"entry": entry, "inside": inside, "fragment": urls.folder(entry.path)})
        else:
            rows.append({"entry": entry, "link": urls.link(entry.path), "fragment": urls.preview(entry.path)})
    more = page.next and {"fragment": urls.folder(folder, page.next), "count": page.total - page.next}
    return render_to_string("reading/tree.html", {"rows": rows, "more": more, "chosen": chosen})
