"""Copies and measures trees that sandboxed code wrote, which may hold links, pipes or locked folders."""

import errno
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

BLOCK = 4096
DEEPEST = 100  # the standard library walks trees by recursion, so a deeper copy would trip up its readers


def collect(source: Path, destination: Path) -> list[str]:
    """Copy the regular files of a tree, or one file, to `destination`. Return the relative names left out.

    No link is followed, `source` included. A `source` that is itself left out is reported by its own name.
    The job that wrote the tree must have ended.
    """
    left_out = []
    pending = [Path()] if os.path.lexists(source) else []
    while pending:
        name = pending.pop()
        try:
            children = _copy(source / name, destination / name) if len(name.parts) <= DEEPEST else None
        except OSError as error:
            if error.errno != errno.ENAMETOOLONG:
                raise
            children = None
        if children is None:
            left_out.append(name.as_posix() if name.parts else source.name)
        else:
            pending += [name / child for child in children]
    return sorted(left_out)


def _copy(source: Path, target: Path) -> list[str] | None:
    """Copy one file or make one folder, and return the names inside it. Return None for any other kind of entry."""
    mode = source.lstat().st_mode
    if stat.S_ISDIR(mode):
        if not os.access(source, os.R_OK | os.X_OK):
            source.chmod(mode | stat.S_IRWXU)
        target.mkdir(parents=True, exist_ok=True)
        return [child.name for child in source.iterdir()]
    if not stat.S_ISREG(mode):
        return None
    if not mode & stat.S_IRUSR:
        source.chmod(mode | stat.S_IRUSR)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)  # it may be a link, or share its content with a running job's input
    shutil.copyfile(source, target)
    target.chmod(0o755 if mode & stat.S_IXUSR else 0o644)
    return []


def tree_size(*roots: Path, unlock: bool = False, links_once: bool = False) -> int:
    """Return the total bytes in the trees.

    `unlock` opens closed folders, which is safe only while no job can swap them for links. With `links_once`, a file
    of several names counts once, as on the disk, and not as a copy of the tree would have it.
    """
    total, counted = 0, set[int]()
    pending = [str(root) for root in roots]
    while pending:
        path = pending.pop()
        with suppress(OSError):  # a running job removes files as they are counted
            status = os.lstat(path)
            if links_once and status.st_nlink > 1 and stat.S_ISREG(status.st_mode):
                if status.st_ino in counted:
                    continue
                counted.add(status.st_ino)
            # A sparse file counts as what a copy would take, and an empty one as a block.
            total += max(status.st_size, getattr(status, "st_blocks", 0) * 512, BLOCK)
            if stat.S_ISDIR(status.st_mode):
                if unlock and ~status.st_mode & stat.S_IRWXU:
                    Path(path).chmod(status.st_mode | stat.S_IRWXU)
                pending += [entry.path for entry in os.scandir(path)]
    return total
