"""Finds, opens and sends the files of a folder that a stranger wrote, and may still be writing."""

import asyncio
import os
import re
import stat
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from django.http import Http404, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header
from pydantic import ValidationError

from labwright.core.errors import BadInput
from labwright.core.text import decode_for_showing
from labwright.experiments.trial import Trial

CHUNK = 256 * 1024
_DEEPEST = 60
_TRIAL_MB = 5
IMAGES = {f".{kind}": f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp", "bmp")}
IMAGES |= {".jpg": "image/jpeg", ".svg": "image/svg+xml"}
_TYPES = IMAGES | {".pdf": "application/pdf"}
_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
MISSING = "There is no such file or folder. Links are not followed."
# With O_PATH, a folder on the way need not be one that we may list.
_PARENT_FLAGS = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW

FileFilter = Callable[[str], bool]
"""Whether a visitor may see a path under the root. That of a folder ends in a slash."""


def every_file(path: str) -> bool:
    return True


def is_hidden(path: str) -> bool:
    return any(name.startswith(".") for name in path.split("/"))


def find(root: Path, path: str) -> Path:
    """Return the path of a file or folder under `root`, or raise Http404.

    `root` must be out of the stranger's reach. The path could become a link at any moment, so read it only through
    this module.
    """
    with _descriptor(found := _joined(root, path)):
        return found


def _joined(root: Path, path: str) -> Path:
    names = path.split("/") if path else []
    if {"", ".", ".."} & set(names) or len(names) > _DEEPEST:
        raise Http404(MISSING)
    return root.resolve().joinpath(*names)


@contextmanager
def _descriptor(found: Path) -> Iterator[int]:
    """Open a path one name at a time, each within the folder before it, so that no link is ever followed."""
    held = os.open("/", _PARENT_FLAGS)
    try:
        try:
            for name in found.parts[1:-1]:
                held = _open_within(held, name, _PARENT_FLAGS)
            # Opening a FIFO would otherwise wait for a writer.
            held = _open_within(held, found.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY)
        except (OSError, ValueError) as error:
            raise Http404(MISSING) from error
        if stat.S_IFMT(os.fstat(held).st_mode) not in (stat.S_IFREG, stat.S_IFDIR):
            raise Http404(MISSING)
        yield held
    finally:
        os.close(held)


def _open_within(folder: int, name: str, flags: int) -> int:
    inner = os.open(name, flags, dir_fd=folder)
    os.close(folder)
    return inner


def status(found: Path) -> os.stat_result:
    with _descriptor(found) as held:
        return os.fstat(held)


def is_file(root: Path, path: str) -> bool:
    try:
        return stat.S_ISREG(status(_joined(root, path)).st_mode)
    except Http404:
        return False


def open_file(found: Path) -> BinaryIO:
    with _descriptor(found) as held:
        if not stat.S_ISREG(os.fstat(held).st_mode):
            raise Http404("This is a folder, and not a file.")
        return os.fdopen(os.dup(held), "rb")


@contextmanager
def open_folder(found: Path) -> Iterator[Iterator[os.DirEntry[str]]]:
    with _descriptor(found) as held:
        if not stat.S_ISDIR(os.fstat(held).st_mode):
            raise Http404("This is a file, and not a folder.")
        with os.scandir(held) as entries:
            yield entries


def read_whole(found: Path, megabytes: int) -> str:
    """Read a file as text. Raises BadInput if it is larger than `megabytes`."""
    with open_file(found) as file:
        content = file.read(megabytes * 10**6 + 1)
    if len(content) > megabytes * 10**6:
        raise BadInput(f"{found.name} is past the limit of {megabytes} MB for showing.", "Download it instead.")
    return decode_for_showing(content)


def read_trial(root: Path, name: str) -> Trial | None:
    """Read a trial's record. None if it is missing, damaged or too long."""
    try:
        return Trial.model_validate_json(read_whole(_joined(root, f"trials/{name}/record.json"), _TRIAL_MB))
    except (Http404, BadInput, ValidationError):
        return None


def file_response(found: Path, download: bool = False, name: str | None = None) -> HttpResponseBase:
    """Send a file.

    All but images and PDFs go as plain text, HTML too: no policy would stop its `<link rel=preconnect>`.
    """
    suffix, file = found.suffix.lower(), open_file(found)
    size = os.fstat(file.fileno()).st_size
    kind = _TYPES.get(suffix, "application/octet-stream" if download else "text/plain; charset=utf-8")
    # An SVG can hold HTML. As an attachment it still shows in <img>, where it can run and load nothing.
    response = streamed(chunks(file, size), kind, name or found.name, download or suffix == ".svg")
    response["Content-Length"] = size
    return response


def chunks(file: BinaryIO, size: int) -> Generator[bytes]:
    """Yield a file in pieces and close it. It stops after `size` bytes, since the file may be growing."""
    with file:
        while size and (chunk := file.read(min(size, CHUNK))):
            size -= len(chunk)
            yield chunk


def streamed(parts: Iterator[bytes], kind: str, name: str, download: bool) -> HttpResponseBase:
    """Make a response that streams these bytes, with headers that let nothing in them run."""

    async def from_a_thread() -> AsyncIterator[bytes]:
        while (part := await asyncio.to_thread(next, parts, None)) is not None:
            yield part

    response = StreamingHttpResponse(from_a_thread(), content_type=kind)
    response["Content-Disposition"] = content_disposition_header(download, re.sub(r"[^\w .()+-]", "_", name)) or ""
    response["Content-Security-Policy"] = _POLICY
    response["X-Content-Type-Options"] = "nosniff"
    return response
