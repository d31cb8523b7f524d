"""Gives each trial a writable copy of its code, without copying the large files again for every trial."""

import mmap
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from labwright.core.file_stamp import Stamp, stamp_of
from labwright.experiments.frozen_code import LARGE_BYTES, code_files, copy_files


class CodeCopies:
    """Keeps the copies of large files that trials left unchanged, and moves them into later trials' folders."""

    def __init__(self) -> None:
        self._spare: dict[tuple[int, ...], list[Path]] = defaultdict(list)
        """By their original's size, inode and time, which several folders of code can share."""
        self._sees_every_write = cache(_sees_every_write)

    @contextmanager
    def placed(self, code: Path, work: Path, scratch: Path) -> Iterator[None]:
        """Fill `work` with the code. Afterwards, take the spare copies from there to `scratch`."""
        files = code_files(code)
        large = {name: stamp[:3] for name, path in files.items() if (stamp := stamp_of(path))[0] >= LARGE_BYTES}
        copy_files({name: path for name, path in files.items() if name not in large}, work)
        placed: dict[str, Stamp] = {}
        for name, original in large.items():
            (work / name).parent.mkdir(parents=True, exist_ok=True)
            try:
                self._spare[original].pop().replace(work / name)
            except (IndexError, FileNotFoundError):
                copy_files({name: files[name]}, work)
                os.utime(work / name, ns=(original[2], original[2]))  # so a write shows, however coarse the clock
            placed[name] = stamp_of(work / name)
        yield
        for name, stamp in placed.items():
            with suppress(OSError):
                if stamp_of(work / name) == stamp and self._sees_every_write(scratch):
                    self._spare[large[name]].append((work / name).rename(scratch / f"code-{os.urandom(8).hex()}"))


def _sees_every_write(folder: Path) -> bool:
    """Whether a write through a memory map changes a file's time on this disk. On one in memory it does not."""
    with tempfile.NamedTemporaryFile(dir=folder, buffering=0) as file:
        file.write(b"0")
        os.utime(file.name, ns=(0, 0))
        before = os.fstat(file.fileno()).st_mtime_ns
        with mmap.mmap(file.fileno(), 0) as content:
            content[0] += 1
        return os.fstat(file.fileno()).st_mtime_ns != before
