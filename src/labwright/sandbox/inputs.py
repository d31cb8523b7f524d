"""Shows a job its inputs, and notes which of their files it opens.

A watch on a folder fires only for access through that folder. So jobs that each have a mirror of hard links are told
apart, whatever language they are written in. A mirror goes from one job to the next, so a job pays nothing for files
that it never opens.
"""

import os
import shutil
import sys
import tempfile
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from labwright.core.errors import RunFailed
from labwright.core.file_stamp import Stamp, stamp_of
from labwright.sandbox.mounts import fewest_mounts
from labwright.sandbox.supervisor.removal import remove_tree

_MOST_MOUNTS = 2000


class Mirrors:
    """A read-only folder that many jobs get, each through a mirror under `scratch` that it has to itself.

    The files from `elsewhere` are shown in it under their names. Unless the jobs are `confined`, and so unable to
    change them, they get copies. Symbolic links in the folder stay links, so they show nothing that was not given.
    """

    def __init__(
        self, folder: Path, scratch: Path, elsewhere: Mapping[str, Path] | None = None, *, confined: bool = True
    ) -> None:
        self.folder, self.elsewhere = folder, dict(elsewhere or {})
        self._scratch, self._confined = scratch, confined
        self._listing: _Listing | None = None
        self._idle: list[_Mirror] = []
        self._lock = threading.Lock()

    @contextmanager
    def lend(self) -> Iterator["_Mirror"]:
        """Lend an idle mirror, or else a new one."""
        with self._lock:
            listing = self._listing = self._listing or self._list()
            mirror = self._idle.pop() if self._idle else None
        if mirror:
            mirror.read()
            if mirror.is_stale:
                mirror.close()
        if not mirror or mirror.is_stale:
            mirror = _Mirror(listing, self._new_folder())
        try:
            yield mirror
        finally:
            with self._lock:
                if self._listing is listing:
                    self._idle.append(mirror)
                else:
                    mirror.close()

    def source_of(self, name: str) -> str:
        return str(self.elsewhere.get(name) or f"{self.folder}{os.sep}{name}")

    def changed_copies(self) -> list[str]:
        """Name the files from elsewhere whose copies a job that is not confined has written to."""
        copies = self._listing.copies if self._listing else {}
        return [name for name, (copy, stamp) in copies.items() if not copy.exists() or stamp_of(copy)[:3] != stamp[:3]]

    def clear(self) -> None:
        """Remove the mirrors. Later jobs get the folder as it is then."""
        with self._lock:
            self._listing, idle, self._idle = None, self._idle, []
        for mirror in idle:
            mirror.close()

    def _new_folder(self) -> Path:
        self._scratch.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix="mirror-", dir=self._scratch)).resolve()

    def _list(self) -> "_Listing":
        listing = _Listing(self.folder, self.elsewhere)
        if self.elsewhere and not self._confined:
            copies = self._new_folder()
            for number, (name, path) in enumerate(self.elsewhere.items()):
                listing.files[name] = str(copy := Path(shutil.copy2(path, copies / str(number))))
                listing.copies[name] = copy, stamp_of(copy)
            listing.elsewhere = {}
        return listing


class _Listing:
    """What each mirror of a folder holds, by relative name."""

    def __init__(self, folder: Path, elsewhere: Mapping[str, Path]) -> None:
        self.elsewhere = elsewhere
        self.folders = {name.rpartition("/")[0] for name in elsewhere}
        self.files: dict[str, str] = {}
        self.copies: dict[str, tuple[Path, Stamp]] = {}
        self.links: dict[str, Path] = {}
        pending = [""] if folder.is_dir() else []
        while pending:
            self.folders.add(place := pending.pop())
            for entry in list(os.scandir(folder / place)):
                name = f"{place}/{entry.name}".removeprefix("/")
                if entry.is_symlink():
                    self.links[name] = Path(entry).readlink()
                elif entry.is_file():
                    self.files[name] = entry.path
                elif entry.is_dir():
                    pending.append(name)


class _Mirror:
    """A watched folder of hard links. It is removed when it is closed, or when nothing refers to it.

    A file from elsewhere that cannot have a hard link gets a symbolic one, and is watched where it lies. So whoever
    opens it meanwhile counts as the job.
    """

    def __init__(self, listing: _Listing, folder: Path) -> None:
        self.folder = folder
        self.is_stale = False
        """A file has been added to it or removed, or added where the job would see it."""
        self.descriptors: list[int] = []
        self._stack = ExitStack()
        self.close = weakref.finalize(self, self._stack.close)
        self._stack.callback(remove_tree, folder)
        for name in listing.folders:
            (folder / name).mkdir(parents=True, exist_ok=True)
        for name, source in listing.files.items():
            link_or_copy(source, f"{folder}/{name}")
        for name, target in listing.links.items():
            (folder / name).symlink_to(target)
        linked = {}
        for name, path in listing.elsewhere.items():
            try:
                os.link(path, f"{folder}/{name}")
            except OSError:  # another file system, or another owner
                (folder / name).symlink_to(path)
                linked[name] = path
        self.readable, self.hidden, shown_folders = fewest_mounts(linked)
        if len(self.readable) + len(self.hidden) > _MOST_MOUNTS:
            raise RunFailed(
                f"The large data lie in over {_MOST_MOUNTS:,} places, or among as many other files, on another disk.",
                "Copy them into the run with `labwright pack`, or keep the run folder on their disk.",
            )
        self._names: dict[str, list[str]] = defaultdict(list)
        for name, path in linked.items():
            self._names[str(path)].append(name)
        self._watch({*(folder / name for name in listing.folders), *shown_folders}, {p.parent for p in linked.values()})

    def _watch(self, shown: set[Path], others: set[Path]) -> None:
        """Listen for opened files in all these folders, and in those that are `shown` for new and removed ones."""
        if sys.platform != "linux":
            return
        from inotify_simple import INotify, flags

        changes = flags.CREATE | flags.DELETE | flags.DELETE_SELF | flags.MOVED_FROM | flags.MOVED_TO
        try:
            self._events = self._stack.enter_context(INotify())
            self._folders = {
                self._events.add_watch(folder, flags.OPEN | (changes if folder in shown else 0)): str(folder)
                for folder in shown | others
            }
        except OSError as error:
            raise RunFailed(
                f"The inputs could not be watched: {error.strerror}.",
                "Raise fs.inotify.max_user_instances and fs.inotify.max_user_watches, or run fewer jobs at once.",
            ) from error
        self.descriptors.append(self._events.fileno())

    def read(self) -> list[str]:
        """Return the names of the files that have been opened since the last call."""
        if not self.descriptors:
            self.is_stale = not self.folder.is_dir()
            return []
        from inotify_simple import flags

        names: list[str] = []
        own = f"{self.folder}/"
        for event in self._events.read(timeout=0):
            if not event.mask & flags.OPEN:
                self.is_stale = True
            elif not event.mask & flags.ISDIR:
                path = f"{self._folders[event.wd]}/{event.name}"
                names += [path.removeprefix(own)] if path.startswith(own) else self._names.get(path, ())
        return names


def link_or_copy(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # another file system, or another owner
        shutil.copy2(source, target)


class OpenedFiles:
    """Borrows a job's mirrors, and collects the files that it opens there. That needs inotify, which only Linux has."""

    def __init__(self, inputs: Mapping[str, Path | Mirrors]) -> None:
        with ExitStack() as stack:
            mirrors = {
                name: stack.enter_context(own.lend()) for name, own in inputs.items() if isinstance(own, Mirrors)
            }
            self._lent = stack.pop_all()
        self._mirrors = mirrors
        self.names: set[str] = set()
        self.folders = {
            name: own.resolve() if isinstance(own, Path) else mirrors[name].folder for name, own in inputs.items()
        }
        """The folder to show under each name."""
        self.readable = [path for mirror in mirrors.values() for path in mirror.readable]
        self.hidden = {path for mirror in mirrors.values() for path in mirror.hidden}
        """What the job must be given for the mirrors' links to work, and what lies under that and is no input."""
        self.descriptors = [descriptor for mirror in mirrors.values() for descriptor in mirror.descriptors]

    def read(self) -> None:
        for folder, mirror in self._mirrors.items():
            self.names.update([f"{folder}/{name}" for name in mirror.read()])

    def close(self) -> None:
        """Give the mirrors back."""
        self._mirrors = {}
        self._lent.close()
