"""Sends files to a worker and stores them by their hashes: each is sent once, and used only when it is whole."""

import asyncio
import os
import platform
import shutil
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from pathlib import Path

from pydantic import TypeAdapter

from labwright.core.errors import RunFailed
from labwright.core.files import hash_file, slug, write_bytes
from labwright.core.large_data import LargeData
from labwright.experiments.executors.protocol import Digest, TrialInputs
from labwright.experiments.frozen_code import code_files
from labwright.sandbox.inputs import Mirrors, link_or_copy

CHUNK = 4 * 2**20
Piece = tuple[str, int, int, bool]
"""A file's hash, the piece's offset and size, and whether it is the last."""
InputListing = dict[str, tuple[Digest, bool] | None]
"""Each file's hash and whether it is a program, by its path. A folder has neither."""
_LISTING: TypeAdapter[InputListing] = TypeAdapter(InputListing)


class InputPacker:
    """Lists the files of an experiment's inputs for sending, hashing each file once."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._hashes: dict[tuple[Path, int, int], str] = {}
        self._packed: dict[TrialInputs, tuple[str, dict[str, Path]]] = {}
        self._packing = asyncio.Lock()

    async def pack(self, inputs: TrialInputs) -> tuple[str, dict[str, Path]]:
        """Return the hash of the inputs' listing, and every file to send, the listing included, by its hash."""
        async with self._packing:
            if inputs not in self._packed:
                self._packed[inputs] = await asyncio.to_thread(self._list, inputs)
        return self._packed[inputs]

    def _list(self, inputs: TrialInputs) -> tuple[str, dict[str, Path]]:
        paths = {f"code/{name}": path for name, path in code_files(inputs.code).items()} | {"pins.txt": inputs.pins}
        known: dict[Path, str] = {}
        for name, given in inputs.folders.items():
            folder, elsewhere = (given, {}) if isinstance(given, Path) else (given.folder, given.elsewhere)
            found = (path for path in [folder, *sorted(folder.rglob("*"))] if not path.is_symlink())
            paths |= {Path("given", name, path.relative_to(folder)).as_posix(): path for path in found}
            paths |= {f"given/{name}/{own}": path for own, path in elsewhere.items()}
            known |= {elsewhere[own]: digest for own, digest in LargeData(folder).hashes.items()}
        listing: InputListing = {"code": None, "given": None}
        files = {}
        for name, path in paths.items():
            listing[name] = None
            if path.is_file():
                status = path.stat()
                key = (path, status.st_size, status.st_mtime_ns)
                digest = self._hashes[key] = known.get(path) or self._hashes.get(key) or hash_file(path)
                listing[name], files[digest] = (digest, bool(status.st_mode & 0o100)), path
        write_bytes(file := self._scratch / os.urandom(8).hex(), _LISTING.dump_json(listing))
        digest = hash_file(file)
        return digest, files | {digest: file}


async def upload(
    files: Mapping[str, Path], lacking: Iterable[str], put: Callable[[list[Piece], bytes], Awaitable[object]]
) -> None:
    """Send a worker, by `put`, those of the files whose hashes it is `lacking`."""
    wanted = set(lacking)
    for pieces, body in batches({digest: path for digest, path in files.items() if digest in wanted}):
        await put(pieces, body)


def batches(files: Mapping[str, Path]) -> Iterator[tuple[list[Piece], bytes]]:
    """Yield the files' content in batches of about one chunk: small files together, and large ones in pieces."""
    pieces: list[Piece] = []
    body = bytearray()
    for digest, path in files.items():
        with path.open("rb") as file:
            last = False
            while not last:
                offset, chunk = file.tell(), file.read(CHUNK)
                last = len(chunk) < CHUNK
                pieces.append((digest, offset, len(chunk), last))
                body += chunk
                if len(body) >= CHUNK:
                    yield pieces, bytes(body)
                    pieces, body = [], bytearray()
    if pieces:
        yield pieces, bytes(body)


def read_chunk(path: Path, offset: int) -> bytes:
    with path.open("rb") as file:
        file.seek(offset)
        return file.read(CHUNK)


class FileStore:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder
        self._whole: set[str] = set()
        # A cluster's nodes may share this folder, and be sent the same file at once.
        self._host = slug(platform.node())

    def lacking(self, digests: Iterable[str]) -> list[str]:
        """Return those hashes whose files are missing, half synced, or changed by a trial that had no sandbox."""
        for digest in (digests := list(digests)):
            if digest not in self._whole and (path := self.folder / digest).is_file() and hash_file(path) == digest:
                self._whole.add(digest)
        return [digest for digest in digests if digest not in self._whole]

    def put(self, pieces: Iterable[Piece], body: bytes) -> None:
        """Write the pieces in `body` to their files, and accept each file that is complete. A piece may come twice."""
        start = 0
        for digest, offset, size, last in pieces:
            chunk, start = memoryview(body)[start : start + size], start + size
            partial = self.folder / f".{digest}.{self._host}.partial"
            if offset and not partial.exists() and not self.lacking([digest]):
                continue
            partial.touch()
            with partial.open("r+b") as file:
                file.seek(offset)
                file.write(chunk)
            if last and not self._accept(partial, digest):
                raise RunFailed("A file changed while it was being sent to a worker.", "Resume the run.")

    def copy_from(self, folder: Path, digests: Iterable[str]) -> bool:
        """Copy the files with these hashes from a folder, and return whether all of them are now here and whole."""
        for digest in self.lacking(digests):
            partial = self.folder / f".{os.urandom(8).hex()}.partial"
            if not (folder / digest).exists() or not self._accept(shutil.copyfile(folder / digest, partial), digest):
                return False
        return True

    def listing(self, digest: str) -> InputListing:
        return _LISTING.validate_json((self.folder / digest).read_bytes())

    def files_of(self, digest: str) -> list[str]:
        return [entry[0] for entry in self.listing(digest).values() if entry]

    def lay_out(self, digest: str, root: Path) -> TrialInputs:
        for name, entry in self.listing(digest).items():
            if not (path := root / name).resolve().is_relative_to(root.resolve()):
                raise RunFailed(f"A request names {name!r}, which is outside its folder.")
            (path.parent if entry else path).mkdir(parents=True, exist_ok=True)
            if entry:
                _place(self.folder / entry[0], path, program=entry[1])
        given = {path.name: Mirrors(path, root) if path.name == "data" else path for path in root.glob("given/*")}
        return TrialInputs(root / "code", given, root / "pins.txt")

    def _accept(self, partial: Path, digest: str) -> bool:
        if hash_file(partial) != digest:
            partial.unlink()
            return False
        partial.replace(self.folder / digest)
        self._whole.add(digest)
        return True


def _place(source: Path, target: Path, *, program: bool) -> None:
    if program:  # links share their mode
        shutil.copyfile(source, target).chmod(0o755)
    else:
        link_or_copy(source, target)
