"""Streams a folder as a zip, which is made while it is sent."""

import io
import os
import stat
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.http import Http404, HttpResponseBase

from labwright.web.viewer.files import FileFilter, chunks, find, open_file, open_folder, streamed

_WORKING_FILES = (".lock", ".scratch")
# Deflating takes about a second for 40 MB. What is past these limits is stored as it is.
_DEFLATED_FILE, _DEFLATED_IN_ALL = 5_000_000, 20_000_000
_SENT_AT_ONCE = 1_000_000


class _ZipBuffer(io.BytesIO):
    """Holds the bytes that were zipped and not yet sent. Told that it cannot seek, zipfile never goes back."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def held(self) -> int:
        return super().tell()

    def take(self) -> bytes:
        content = self.getvalue()
        self.seek(0)
        self.truncate()
        return content


def archive_response(root: Path, name: str, shows: FileFilter) -> HttpResponseBase:
    """Send what may be seen of a folder, as a zip that unpacks to one folder, `name`."""
    return streamed(_zipped(find(root, ""), name, shows), "application/zip", f"{name}.zip", download=True)


def _zipped(root: Path, name: str, shows: FileFilter) -> Iterator[bytes]:
    buffer, to_deflate = _ZipBuffer(), _DEFLATED_IN_ALL
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, is_folder in walk(root, shows):
            inside = f"{name}/{path}".encode("utf-8", "replace").decode()
            if is_folder:
                archive.mkdir(inside, 0o755)
                continue
            with suppress(Http404), open_file(root / path) as file:  # a running job may have removed it
                entry = _member(inside, os.fstat(file.fileno()))
                if entry.file_size <= min(_DEFLATED_FILE, to_deflate):
                    entry.compress_type, to_deflate = zipfile.ZIP_DEFLATED, to_deflate - entry.file_size
                with archive.open(entry, "w") as member:
                    for chunk in chunks(file, entry.file_size):
                        member.write(chunk)
                        if buffer.held() >= _SENT_AT_ONCE:
                            yield buffer.take()
    yield buffer.take()


def _member(name: str, about: os.stat_result) -> zipfile.ZipInfo:
    # The format has dates from 1981 to 2099 in any time zone.
    member = zipfile.ZipInfo(name, time.localtime(min(max(about.st_mtime, 3.5e8), 4.1e9))[:6])
    member.file_size = about.st_size
    member.external_attr = (stat.S_IFREG | (0o755 if about.st_mode & stat.S_IXUSR else 0o644)) << 16
    return member


def walk(root: Path, shows: FileFilter, top: str = "") -> Iterator[tuple[str, bool]]:
    """Yield every path below the root that may be seen, and whether it is a folder. No link is followed.

    With `top`, which ends in a slash, only that folder is entered.
    """
    waiting = [top]
    while waiting:
        folder, found = waiting.pop(), []
        with suppress(Http404), open_folder(root / folder) as entries:
            found = sorted((folder + entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries)
        found = [(path, is_folder) for path, is_folder in found if path not in _WORKING_FILES]
        found = [(path, is_folder) for path, is_folder in found if shows(f"{path}/" if is_folder else path)]
        waiting += [f"{path}/" for path, is_folder in reversed(found) if is_folder]
        yield from found
