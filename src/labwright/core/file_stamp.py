"""Tells whether a file has changed, without reading it."""

from pathlib import Path

Stamp = tuple[int, int, int, int]
"""A file's size, inode, and times of its last write and last change of status. Nobody can set the last."""


def stamp_of(path: Path) -> Stamp:
    status = path.lstat()
    return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns
