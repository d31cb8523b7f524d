"""Puts uploaded files and archives on disk, and never outside the folder that is meant for them."""

import gzip
import math
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from filelock import FileLock, Timeout

from labwright import api
from labwright.core.errors import BadInput
from labwright.sandbox.outputs import BLOCK
from labwright.web.access import Conflict, release_database
from labwright.web.accounts.quotas import require_storage
from labwright.web.config import web_home
from labwright.web.models import User

_LONGEST_NAME, _LONGEST_PATH, _DEEPEST = 200, 1000, 50
_HEADER_BYTES, _ZIP_INDEX_BYTES = 2048 * api.MAX_FILES, 400 * api.MAX_FILES
_MOST_GB = 20
_LOCK_SECONDS = 30
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, KeyError, RecursionError)


class Member(NamedTuple):
    name: str
    size: int
    mode: int
    open: Callable[[], Any] | None
    """None for a folder, a link or a device, which are left out."""
    place: int
    """Of its content in the archive. Two names of one file have the same."""
    link: str
    """Where it leads, if it is a symbolic link."""


@contextmanager
def scratch(user: User) -> Iterator[Path]:
    """Give a temporary folder on the disk of the user's runs, so that what is built there can be moved at once.

    A user has one at a time, so that several requests cannot each fit into a quota, or take all the processors.
    """
    user.folder.mkdir(parents=True, exist_ok=True)
    release_database()
    try:
        turn = FileLock(web_home() / "turns" / f"{user.pk}.lock").acquire(timeout=_LOCK_SECONDS)
    except Timeout as error:
        raise Conflict("Another upload or edit of yours is still being checked.", "Try again after it.") from error
    with turn, TemporaryDirectory(dir=user.folder, prefix=api.UPLOAD_PREFIX) as place:
        yield Path(place)


def save(uploads: list[UploadedFile], into: Path) -> list[Path]:
    paths = [into / _safe_path(upload.name or "") for upload in uploads]
    for upload, path in zip(uploads, paths, strict=True):
        _write(upload, path, into)
    return paths


def unpack(upload: UploadedFile, into: Path, user: User, *, is_code: bool = False) -> None:
    """Unpack a zip or tar.gz, without the folders that hold all of it.

    Nothing is written until all of it is known to fit. No link is followed. Code would run on without what its links
    lead to, so there none is dropped without a word.
    """
    try:
        files = _files_within_limits(_members(upload), user)
        links, files = [member for _, member in files if member.link], [file for file in files if not file[1].link]
        top = os.path.commonpath([name.parent for name, _ in files])
        written: dict[int, Path] = {}
        for name, member in sorted(files, key=lambda file: file[1].place):
            assert member.open
            # To go back in a gzip is to unpack it anew from its start.
            with written[member.place].open("rb") if member.place in written else member.open() as content:
                _write(content, path := into / name.relative_to(top), into)
            written[member.place] = path
            path.chmod(0o755 if member.mode & stat.S_IXUSR else 0o644)
        if is_code:
            _mark_links(links, top, into)
    except UnicodeDecodeError as error:
        remedy = "Give its files names without accents, or pack it as tar.gz."
        raise BadInput(f"A file's name in {upload.name} is not in the UTF-8 encoding.", remedy) from error
    except (*_DAMAGE, ValueError, NotImplementedError) as error:
        raise BadInput(f"{upload.name} is damaged, or is no zip or tar.gz file.", "Pack it again.") from error


def _mark_links(links: list[Member], top: str, into: Path) -> None:
    """Refuse a link to something in the archive. Any other becomes a broken link, which the run names as left out."""
    for member in links:
        name = _safe_path(member.name)
        path = into / (name.relative_to(top) if name.is_relative_to(top) else name.name)
        if any(api.is_tools_folder(folder) for folder in path.parents if into in folder.parents):
            continue
        target = Path(os.path.normpath(path.parent / member.link))
        if target.is_relative_to(into) and os.path.lexists(target) and "node_modules" not in name.parts:
            raise BadInput(
                f"The code's archive holds the link {member.name[:100]!r}.",
                "Pack what it leads to in its place, as `tar -h` and `zip` without -y do.",
            )
        with suppress(OSError):  # its name is taken
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(path.name)  # a link to itself leads nowhere


def _files_within_limits(members: Iterator[Member], user: User) -> list[tuple[PurePosixPath, Member]]:
    files, size = [], 0
    for count, member in enumerate(members, start=1):
        size += max(member.size, BLOCK)
        if count > api.MAX_FILES or size > _MOST_GB * 1e9:
            raise BadInput(f"The archive holds over {api.MAX_FILES:,} files or {_MOST_GB} GB, which are the limits.")
        # macOS packs a shadow of each file.
        if (member.open or member.link) and "__MACOSX" not in (name := _safe_path(member.name)).parts:
            is_shadow = name.name.startswith("._") or name.name == ".DS_Store"
            if not is_shadow:
                files.append((name, member))
    if not any(member.open for _, member in files):
        raise BadInput("The archive holds no file.")
    # An archive need not list its folders, and each takes room too.
    folders: set[PurePosixPath] = set()
    for name, _ in files:
        folders.update(name.parents)
        if len(folders) > api.MAX_FILES:
            raise BadInput(f"The archive holds over {api.MAX_FILES:,} folders, which is the limit.")
    require_storage(user, size + BLOCK * len(folders))
    return files


def _members(upload: Any) -> Iterator[Member]:
    is_gzip = upload.read(2) == b"\x1f\x8b"
    upload.seek(0)
    return _tar_members(upload) if is_gzip else _zip_members(upload)


def _zip_members(upload: IO[bytes]) -> Iterator[Member]:
    # The library would hold an index of any length, at ten times its size.
    if (end := zipfile._EndRecData(upload)) and end[zipfile._ECD_SIZE] > _ZIP_INDEX_BYTES:  # type: ignore[attr-defined]
        raise BadInput("The zip lists too many files, or their names are too long.", "Pack fewer.")
    archive = zipfile.ZipFile(upload, metadata_encoding="utf-8")
    for place, entry in enumerate(archive.infolist()):
        # The library unpacks other methods with no bound on memory.
        if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadInput("The zip has a password, or an unusual compression.", "Pack it as an ordinary zip.")
        mode = entry.external_attr >> 16
        regular = stat.S_IFMT(mode) in (0, stat.S_IFREG) and not entry.filename.endswith(("/", "\\"))
        opener = partial(archive.open, entry) if regular else None
        link = archive.open(entry).read(_LONGEST_PATH) if stat.S_ISLNK(mode) else b""
        yield Member(entry.filename, entry.file_size, mode, opener, place, link.decode(errors="replace"))


class _ShortReads(gzip.GzipFile):
    """A gzip stream that refuses long reads, since tarfile would read and keep a header of any claimed length."""

    left: float = _HEADER_BYTES

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= min(2**20, self.left):
            raise tarfile.ReadError
        self.left -= size
        return super().read(size)


def _tar_members(upload: IO[bytes]) -> Iterator[Member]:
    archive = tarfile.TarFile(fileobj=(stream := _ShortReads(fileobj=upload, mode="rb")), encoding="utf-8")
    regular: dict[str, tarfile.TarInfo] = {}
    for entry in archive:
        if entry.issparse() or len(entry.pax_headers) > 50:
            raise BadInput("The archive has a sparse file, or unusual headers.", "Pack it as an ordinary tar.gz.")
        if entry.isreg():
            regular[entry.name] = entry
        # tar stores a file's second name as a hard link. It becomes a copy.
        linked = regular.get(entry.linkname) if entry.islnk() else None
        content = entry if entry.isreg() else linked
        opener = partial(archive.extractfile, content) if content else None
        stored = content or entry
        yield Member(
            entry.name, stored.size, entry.mode, opener, stored.offset, entry.linkname if entry.issym() else ""
        )
    stream.left = math.inf  # Only the files' contents are read from here on.


def _safe_path(name: str) -> PurePosixPath:
    path = PurePosixPath(name.replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise BadInput(f"The name {name[:100]!r} leads out of its folder.", "Pack the files from inside the folder.")
    if any(character < " " or "\ud800" <= character <= "\udfff" for character in name):
        raise BadInput(f"The name {name[:100]!r} has a control character, or is not UTF-8.", "Rename the file.")
    longest = max(len(part.encode()) for part in path.parts)
    if longest > _LONGEST_NAME or len(name.encode()) > _LONGEST_PATH or len(path.parts) > _DEEPEST:
        raise BadInput(f"The name that begins {name[:60]!r} is too long.", "Give the file a shorter name.")
    return path


def _write(content: Any, path: Path, root: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, TemporaryUploadedFile):
            with suppress(OSError):  # Its name is taken, or the disk has no hard links.
                return path.hardlink_to(content.temporary_file_path())
        with path.open("xb") as file:
            shutil.copyfileobj(content, file)
    except (FileExistsError, NotADirectoryError) as error:
        raise BadInput(f"Two files are both named {path.relative_to(root)}.", "Rename one.") from error
