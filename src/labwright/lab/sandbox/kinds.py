"""The sandboxes. They differ in how a job is fenced in; limits, logs and clean-up are common to all."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .job import Job, Outcome
from .site import Site

# Programs, libraries and the settings that they need in order to start. Nothing here is a secret.
SYSTEM = (
    "usr bin sbin lib lib32 lib64 etc/alternatives etc/ld.so.* etc/passwd etc/group etc/nsswitch.conf etc/localtime"
    " etc/timezone etc/os-release etc/debian_version etc/mime.types etc/fonts etc/matplotlibrc etc/python3* etc/R"
    " etc/java* etc/ssl/certs etc/ssl/openssl.cnf var/cache/fontconfig sys/devices/system/cpu sys/devices/system/node"
    " sys/fs/cgroup"
)
DEVICES = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"]


@cache
def system_paths() -> list[Path]:
    return [path for pattern in SYSTEM.split() for path in Path("/").glob(pattern) if path.exists()]


class Sandbox:
    """Alone, this class gives clean variables and the limits, but no fence."""

    name = "none"

    async def run(self, job: Job) -> Outcome:
        """Run the job to its end. When this returns or is cancelled, none of its processes is left."""
        from .supervision import supervise  # does not import on Windows

        # A thread of its own, so that the limits hold while the event loop or its shared pool is busy.
        cancelled = threading.Event()
        pool = ThreadPoolExecutor(1, "sandbox")
        work = asyncio.get_running_loop().run_in_executor(pool, supervise, job, self.fence, cancelled)
        pool.shutdown(wait=False)
        try:
            return await asyncio.shield(work)
        finally:
            cancelled.set()
            while not work.done():
                with suppress(asyncio.CancelledError):  # a second cancellation; the first is on its way up
                    await asyncio.wait([work])
            work.exception()  # of no interest after a cancellation, but asyncio logs one that was never read

    def fence(self, site: Site) -> dict[str, Any]:
        """Make the inputs appear, and return this sandbox's part of the warden's orders."""
        site.link_inputs()
        return {"kind": self.name, "prefix": [], "variables": site.variables}


@dataclass
class Landlock(Sandbox):
    abi: int
    name = "landlock"

    def fence(self, site: Site) -> dict[str, Any]:
        return super().fence(site) | {
            "abi": self.abi,
            "readable": [*map(str, [*system_paths(), *site.readable, *site.inputs.values()]), "/proc"],
            "writable": [str(path) for path in (site.folder, site.home, site.tmp)],
            "devices": DEVICES,
            "shm": str(site.shm),
        }


@dataclass
class Bubblewrap(Sandbox):
    program: str
    name = "bubblewrap"

    def fence(self, site: Site) -> dict[str, Any]:
        words: list[str | Path] = [self.program, "--unshare-all", "--unshare-user", "--die-with-parent"]
        words += ["--new-session", "--cap-drop", "ALL", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
        words += ["--bind", site.tmp, "/tmp", "--bind", site.shm, "/dev/shm"]
        for path in _outermost([*system_paths(), *site.readable]):
            words += ["--ro-bind", path, path]
        for path in (site.folder, site.home, site.tmp):
            words += ["--bind", path, path]
        for name, mirror in site.inputs.items():
            words += ["--ro-bind", mirror, site.folder / name]
        # The root and /dev are in memory, where writing would pass every limit.
        words += ["--remount-ro", "/dev", "--remount-ro", "/proc", "--remount-ro", "/", "--chdir", site.folder]
        # Set inside, so that a variable such as LD_PRELOAD cannot act on bubblewrap itself.
        for name, value in site.variables.items():
            words += ["--setenv", name, value]
        return {"kind": self.name, "prefix": [*map(str, words), "--"], "variables": {}}


def _outermost(paths: list[Path]) -> list[Path]:
    unique = set(paths)
    return sorted(path for path in unique if unique.isdisjoint(path.parents))
