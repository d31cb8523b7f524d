"""The data files that a run reads where they are, since they are too large to copy.

inputs/large_data.json names them, with their hashes. A run folder may be anyone's, so the paths in it are only ever
printed. Those that are opened come from a note under LABWRIGHT_HOME, which is written when this user gives the files.
"""

import json
import os
import shlex
import stat
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from labwright.core.env import home
from labwright.core.errors import BadInput, DiskFull
from labwright.core.file_stamp import Stamp, stamp_of
from labwright.core.file_watch import InputsChanged
from labwright.core.files import hash_file, hash_files, read_text, write_json
from labwright.core.records import read_record
from labwright.core.schema import Record

LARGE_DATA_FILE = "large_data.json"


def _inside(name: str) -> str:
    if {"", ".", ".."} & set(name.split("/")) or "\0" in name or Path(name).anchor or ".." in Path(name).parts:
        raise ValueError("must be a name under data/")
    return name


class LargeFile(Record):
    path: str
    """Where it was last given."""
    size: int
    sha256: str


class _Listing(Record):
    id: str = Field(default_factory=lambda: os.urandom(16).hex(), pattern=r"^[0-9a-f]{32}$")
    """Names the note under LABWRIGHT_HOME."""
    files: dict[Annotated[str, AfterValidator(_inside)], LargeFile] = {}


class LargeData:
    """The files that belong in a run's data/ folder and lie elsewhere. Any other folder has none."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._record = folder.with_name(LARGE_DATA_FILE)
        is_there = folder.name == "data" and self._record.is_file() and not self._record.is_symlink()
        listing = read_record(self._record, _Listing, "Restore it from a copy.") if is_there else _Listing()
        self._id = listing.id
        self.files = {name: file for name, file in listing.files.items() if not os.path.lexists(f"{folder}/{name}")}
        """By their names under data/. One that has been copied in is no longer among them."""

    @property
    def hashes(self) -> dict[str, str]:
        return {name: file.sha256 for name, file in self.files.items()}

    @property
    def places(self) -> dict[str, Path]:
        """Where those files are that this user has given on this machine."""
        return {name: Path(self._note[key][0]) for name in self.files if (key := self._key(name)) in self._note}

    def add(self, name: str, path: Path, sha256: str, stamp: Stamp) -> None:
        """Note where the user has a file, and its stamp from before it was hashed. `save` stores that."""
        self.files[name] = LargeFile(path=str(path), size=stamp[0], sha256=sha256)
        self._note[self._key(name)] = str(path), stamp

    def take(self, name: str, other: "LargeData", its_name: str) -> None:
        """Add, under this name, a file of another folder."""
        path, stamp = other._note[other._key(its_name)]
        self.add(name, Path(path), other.files[its_name].sha256, stamp)

    def save(self) -> None:
        if not self.files:
            self._record.unlink(missing_ok=True)
            return
        try:
            write_json(self._note_file, self._note)
        except OSError as error:
            raise BadInput(f"{home()} cannot be written to: {error.strerror}.", "Check LABWRIGHT_HOME.") from error
        write_json(self._record, _Listing(id=self._id, files=self.files))

    def forget(self) -> None:
        """Remove the note of a folder that is about to go."""
        self._note_file.unlink(missing_ok=True)

    def faults(self, *, thorough: bool = False) -> dict[str, str]:
        """Return a sentence for each file that cannot be had as it was given, by its name.

        A file is hashed again only if its stamp has changed, unless the check is `thorough`.
        """
        before = dict(self._note)
        faults = {name: fault for name in self.files if (fault := self._fault(name, thorough))}
        if self._note != before:
            self._try_to_save_the_note()
        return faults

    def require(self, root: Path) -> None:
        """Raise InputsChanged if a file cannot be had as the run at `root` was given it."""
        if faults := list(self.faults().values()):
            more = f" {len(faults) - 1:,} more data files are missing or changed." if faults[1:] else ""
            raise InputsChanged(faults[0] + more, remedy_for(root))

    def accept_links_from(self, folder: Path) -> None:
        """Renew the stamps, which the hard links that jobs had in this folder have changed. Nothing else may have."""
        for key in filter(self._note.__contains__, map(self._key, self.files)):
            path, old = self._note[key]
            with suppress(OSError):
                if (new := stamp_of(Path(path)))[:3] == old[:3] and Path(path).stat().st_dev == folder.stat().st_dev:
                    self._note[key] = path, new
        if self.files:
            self._try_to_save_the_note()

    def _fault(self, name: str, thorough: bool) -> str | None:
        file, key = self.files[name], self._key(name)
        if key not in self._note:
            return f"data/{name} is not in the run folder, and you have not given it here. It was at {file.path}."
        path, old = Path(self._note[key][0]), self._note[key][1]
        try:
            if (stamp := stamp_of(path)) == old and not thorough:
                return None
            if stamp[0] != file.size or not stat.S_ISREG(path.lstat().st_mode) or hash_file(path) != file.sha256:
                return f"data/{name}, which the run reads at {path}, was changed."
        except (FileNotFoundError, NotADirectoryError):
            return f"data/{name} is no longer at {path}."
        except OSError as error:
            return f"data/{name}, at {path}, cannot be read: {error.strerror}."
        self._note[key] = str(path), stamp
        return None

    def _key(self, name: str) -> str:
        return f"{self.files[name].sha256} {name}"

    @property
    def _note_file(self) -> Path:
        return home() / "large_data" / f"{self._id}.json"

    @cached_property
    def _note(self) -> dict[str, tuple[str, Stamp]]:
        with suppress(OSError, ValueError):
            return {key: (path, tuple(stamp)) for key, (path, stamp) in json.loads(read_text(self._note_file)).items()}
        return {}

    def _try_to_save_the_note(self) -> None:
        with suppress(OSError, DiskFull):  # the files are then hashed once more
            write_json(self._note_file, self._note)


def remedy_for(root: Path) -> str:
    return (
        "Put the data back as they were, or say where they are now with "
        f"`labwright relink {shlex.quote(str(root))} --data PATH`."
    )


def files_in(folder: Path) -> dict[str, Path]:
    """List a run's folder of inputs, with the large data that belong in it, by relative name."""
    own = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return dict(sorted((own | LargeData(folder).places).items(), key=lambda item: item[0].split("/")))


def hash_data_files(data: Path) -> dict[str, str]:
    """Hash a folder of data as if its large files were there. Those are not read."""
    return hash_files(data) | LargeData(data).hashes


def hash_inputs(inputs: Path) -> dict[str, str]:
    """Hash a run's inputs/ in the same way."""
    return with_large_data(hash_files(inputs), inputs, inputs)


def with_large_data(hashes: dict[str, str], top: Path, *inputs: Path) -> dict[str, str]:
    """Among the hashes of the files under `top`, put the large data of these inputs in place of their list."""
    for folder in inputs:
        place = folder.relative_to(top)
        if hashes.pop((place / LARGE_DATA_FILE).as_posix(), None):
            data = (place / "data").as_posix()
            hashes |= {f"{data}/{name}": digest for name, digest in LargeData(folder / "data").hashes.items()}
    return hashes


def inputs_of_all_versions(root: Path) -> list[Path]:
    return [root / "inputs", *sorted(root.glob("versions/*/inputs"))]
