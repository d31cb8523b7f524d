"""Notices that a file was written, added or removed, even if that has been undone since."""

import os
import re
import sys
import weakref
from collections import ChainMap
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from labwright.core.errors import BadInput

# What a file manager, an editor or Python leaves beside a file that someone only looked at.
_LITTER = re.compile(r"\.DS_Store|\.~lock\..*#|\..*\.sw[a-z]|4913|.*\.cpython-\d+\.pyc(\.\d+)?")


Stamp = tuple[int, int, int]


class InputsChanged(BadInput):
    """The run's copy of its inputs, or its frozen code, is not as it was."""


class FileWatch:
    """Reports the files that have changed in some folders, by their size, time and inode, and on Linux by inotify.

    The time of the last change of status is of no use, since trials get hard links to the data.
    """

    def __init__(self) -> None:
        self._stamps: dict[Path, dict[str, Stamp]] = {}
        self._heard: set[str] = set()
        self._folders: dict[int, str] = {}
        self._singles: dict[str, Stamp | None] = {}
        self._around_singles: dict[int, str] = {}
        self._events = None
        self._is_deaf = True
        """Some write on this machine may go unheard."""
        if sys.platform == "linux":
            from inotify_simple import INotify

            with suppress(OSError):  # the system allows no more listeners
                self._events = INotify()
                weakref.finalize(self, self._events.close)
                self._is_deaf = False

    def add(self, folder: Path) -> None:
        """Watch a folder from now on, unless it is watched already. It need not exist."""
        if folder not in self._stamps:
            self._listen(folder)
            self._stamps[folder] = _stamps(folder)

    def add_files(self, files: Collection[Path]) -> None:
        """Watch these files from now on, and nothing else in their folders."""
        self._around_singles |= self._add_watches({str(file.parent) for file in files})
        self._singles = {str(file): _stamp(file) for file in files} | self._singles

    def accept(self, folder: Path) -> None:
        """Take what a folder inside a watched one holds now as its right content."""
        self._read_events()
        self._heard = {path for path in self._heard if not Path(path).is_relative_to(folder)}
        self._listen(folder)
        for watched, stamps in self._stamps.items():
            if folder.is_relative_to(watched):
                stamps.update(_stamps(folder))

    def changed(self, *folders: Path, files: Iterable[str] = ()) -> list[Path]:
        """List what has been changed.

        Given some watched `folders`, it compares only those and the `files`, and for the rest relies on what it heard.
        """
        self._read_events()
        paths = set(self._heard)
        if not folders or self._is_deaf:
            folders, files = tuple(self._stamps), self._singles
        for folder in folders:
            paths |= {path for path, _ in self._stamps[folder].items() ^ _stamps(folder).items()}
        known = ChainMap[str, Any](self._singles, *self._stamps.values())
        paths |= {file for file in files if known.get(file) != _stamp(file)}
        return sorted(path for path in map(Path, paths) if not _LITTER.fullmatch(path.name))

    def last_written(self, *folders: Path) -> int:
        """When a single file, or one in these watched folders, was last written before the watch, in nanoseconds."""
        stamps = ChainMap[str, Any](self._singles, *(self._stamps[folder] for folder in folders)).items()
        kept = (stamp for path, stamp in stamps if stamp and not _LITTER.fullmatch(path.rpartition(os.sep)[2]))
        return max((stamp[1] for stamp in kept), default=0)

    def _listen(self, folder: Path) -> None:
        self._folders |= self._add_watches(parent for parent, _, _ in os.walk(folder))

    def _add_watches(self, folders: Iterable[str]) -> dict[int, str]:
        watches = {}
        if self._events:
            from inotify_simple import flags

            writes = flags.MODIFY | flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF
            for folder in folders:
                try:
                    watches[self._events.add_watch(folder, writes)] = folder
                except OSError:  # the system allows no more watches
                    self._is_deaf = True
        return watches

    def _read_events(self) -> None:
        if self._events:
            from inotify_simple import flags

            for event in self._events.read(timeout=0):
                is_empty_folder = event.mask & flags.CREATE and event.mask & flags.ISDIR
                if event.wd in self._folders and not is_empty_folder and not event.mask & flags.IGNORED:
                    self._heard.add(str(Path(self._folders[event.wd], event.name)))
                elif (path := f"{self._around_singles.get(event.wd)}/{event.name}") in self._singles:
                    self._heard.add(path)
                self._is_deaf |= bool(event.mask & flags.Q_OVERFLOW)


def _stamp(file: Path | str) -> Stamp | None:
    try:
        status = os.lstat(file)
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ino


def _stamps(folder: Path) -> dict[str, Stamp]:
    stamps, pending = {}, [str(folder)]
    while pending:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                else:
                    status = entry.stat(follow_symlinks=False)
                    stamps[entry.path] = (status.st_size, status.st_mtime_ns, status.st_ino)
    return stamps
