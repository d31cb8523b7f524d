"""Measures a job's processes through /proc, for every sandbox.

It also runs in a container, on the image's own Python from 3.8 on, so it imports nothing of ours.
"""

from __future__ import annotations

import os
import re
import stat
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

INTERVAL = 0.05
KCMP, KCMP_VM = {"x86_64": 312, "aarch64": 272}, 1
FEW_PAGE_FAULTS = 100
BLOCK = 4096
_FIELD = re.compile(r"^(\w+):[ \t]+(\S+)", re.MULTILINE)


class MemoryMeter:
    """The most memory that a job has held. Pages of a mapped file are none of it: the system can drop them at will.

    `shm` is where the job's shared memory really lies, if that is not /dev/shm.
    """

    def __init__(self, limit: int, shm: str = "/dev/shm") -> None:
        self.peak = 0
        self.mapped = 0
        """The most that one process has had in memory of the files that it mapped."""
        self._limit, self._shm, self._most_resident = limit, shm, 0

    def sample(self, pids: Sequence[int]) -> None:
        sizes = [(_bytes(status, "VmRSS"), _bytes(status, "RssAnon")) for status in map(_status, pids)]
        self.mapped = max([self.mapped, *(resident - own for resident, own in sizes)])
        self.peak = max([self.peak, *(own for _, own in sizes)])
        # Shared pages must count once, but finding them is slow: do it only when the peak may have moved.
        resident = sum(resident for resident, _ in sizes)
        if resident > min(self._most_resident, self._limit):
            self._most_resident = max(self._most_resident, resident)
            self.peak = max(self.peak, memory_held(pids, self._shm))


def next_measurement(began: float, *, shortest: float = INTERVAL, longest: float = 0.5) -> float:
    """Return when to measure again, so that measuring takes at most a twentieth of a core. `began` is thread time."""
    return time.monotonic() + min(max(shortest, 20 * (time.thread_time() - began)), longest)


def memory_held(pids: Iterable[int], shm: str = "/dev/shm") -> int:
    """Return the bytes of private and shared memory that these processes hold together, counting each page once."""
    parents = {pid: int(_status(pid).get("PPid", 0)) for pid in pids}
    # They run on meanwhile, so the order matters. First, as a process with memory of its own never shares it again:
    owners = [pid for pid, parent in parents.items() if parent not in parents or not _lives_in(pid, parent)]
    shares = {pid: _share(pid, shm) for pid in owners}
    # Last, as one that has since let go of its pages has passed its share on to those that were read after it:
    resident = {pid: _bytes(_status(pid), "VmRSS") for pid in owners}
    return sum(min(shares[pid] or size, size) for pid, size in resident.items())  # it can hide its map, not its size


def _share(pid: int, shm: str) -> int:
    """Return a process's share of the memory that it maps, or 0 if it hides its map.

    Shared memory is told by its name, since the job's /dev/shm may lie on a disk, and its inputs in memory.
    """
    shared = re.compile(rf" (/dev/shm/|{re.escape(shm)}/|\[anon_shmem:|\(deleted\)$)", re.MULTILINE)
    if not shared.search(_read(Path(f"/proc/{pid}/maps"))):
        totals = _fields(Path(f"/proc/{pid}/smaps_rollup"))
        if "Pss_Anon" in totals:  # since Linux 5.3
            return _bytes(totals, "Pss_Anon")
    total = 0
    for mapping in re.split(r"\n(?=[0-9a-f]+-)", _read(Path(f"/proc/{pid}/smaps"))):
        sizes = dict(_FIELD.findall(mapping))
        share = _bytes(sizes, "Pss")
        total += share if shared.search(mapping) else min(share, _bytes(sizes, "Anonymous"))
    return total


def _lives_in(child: int, parent: int) -> bool:
    """Return whether a child still shares its parent's memory, as after vfork, and so reports it as its own."""
    if _same_memory(os.getpid(), os.getpid()):
        return _same_memory(child, parent)
    # The kernel will not say, as in most containers. Such a child has touched next to nothing, and has the same sizes.
    with suppress(OSError):
        if int(Path(f"/proc/{child}/stat").read_bytes().rpartition(b")")[2].split()[7]) < FEW_PAGE_FAULTS:
            return any(_sizes(child) == _sizes(parent) for _ in range(5))  # they can move between two readings
    return False


def _same_memory(one: int, other: int) -> bool:
    import ctypes

    number = KCMP.get(os.uname().machine)
    return number is not None and not ctypes.CDLL(None).syscall(
        *map(ctypes.c_long, (number, one, other, KCMP_VM, 0, 0))
    )


def _sizes(pid: int) -> list[str]:
    return [size for name, size in _status(pid).items() if name.startswith(("Vm", "Rss"))]


def nameless_bytes(pids: Iterable[int], counted: Collection[int] = ()) -> int:
    """Return the bytes in these processes' open files that are in no folder: deleted, or made in memory.

    Those on the `counted` devices are left out.
    """
    sizes = {}
    for pid in pids:
        with suppress(OSError):
            for status in map(Path.stat, list(Path(f"/proc/{pid}/fd").iterdir())):
                if stat.S_ISREG(status.st_mode) and status.st_nlink == 0 and status.st_dev not in counted:
                    sizes[status.st_dev, status.st_ino] = max(status.st_size, status.st_blocks * 512, BLOCK)
    return sum(sizes.values())


def _status(pid: int) -> dict[str, str]:
    return _fields(Path(f"/proc/{pid}/status"))


def _fields(file: Path) -> dict[str, str]:
    return dict(_FIELD.findall(_read(file)))


def _read(file: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(file.read_bytes())
    return ""


def _bytes(fields: dict[str, str], name: str) -> int:
    return int(fields.get(name, 0)) * 1024
