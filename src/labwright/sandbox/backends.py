"""The sandboxes that run on this machine: none, Landlock and bubblewrap. Each says how it confines a job."""

import asyncio
import os
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from labwright.core.env import home
from labwright.sandbox.gpu import give_driver, gpu_devices
from labwright.sandbox.job import JobOutcome, SandboxJob
from labwright.sandbox.job_dirs import JobDirs
from labwright.sandbox.mounts import mount_options, split_around_hidden
from labwright.sandbox.python import Python
from labwright.sandbox.supervision import JobProcess, PreparedJob, supervise
from labwright.sandbox.supervisor_start import SupervisorServer

# Programs, libraries and the settings that they need in order to start. Nothing here is a secret.
SYSTEM = (
    "usr bin sbin lib lib32 lib64 etc/alternatives etc/ld.so.* etc/passwd etc/group etc/nsswitch.conf etc/localtime"
    " etc/timezone etc/os-release etc/debian_version etc/mime.types etc/fonts etc/matplotlibrc etc/python3* etc/R"
    " etc/java* etc/ssl/certs etc/ssl/openssl.cnf var/cache/fontconfig sys/devices/system/cpu sys/devices/system/node"
    " sys/fs/cgroup"
)
NETWORK = (
    "etc/resolv.conf etc/hosts etc/host.conf etc/gai.conf etc/services etc/protocols etc/ssl/cert.pem etc/pki/tls/certs"
    " etc/pki/ca-trust etc/ca-certificates etc/pip.conf etc/uv etc/gitconfig"
)
# Set for an agent under Landlock. A process can have only one broker, so its own jobs must share the agent's.
BROKERED = "_LABWRIGHT_BROKERED"
NOBODY = "65534"
GPU_DRIVER = ("/sys/module/nvidia", "/sys/module/nvidia_uvm", "/sys/bus/pci", "/sys/devices")
DEVICES = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"]


@cache
def system_paths(*, network: bool = False) -> list[Path]:
    """Return the system's programs, libraries and settings that a job may read."""
    patterns = f"{SYSTEM} {NETWORK if network else ''}".split()
    return [path for pattern in patterns for path in Path("/").glob(pattern) if path.exists()]


@dataclass(frozen=True)
class VirtualMachine:
    """The machine in which an engine runs its containers, as on macOS and Windows."""

    cores: list[int]
    memory_mb: int


class Sandbox:
    """The base of all sandboxes. By itself it gives a job clean variables and limits, but does not confine it."""

    name = "none"
    image = ""
    virtual_machine: VirtualMachine | None = None

    @property
    def python(self) -> Python:
        return Python.here()

    @contextmanager
    def temporary_folder(self) -> Iterator[Path]:
        """Make a temporary folder, in a place from which this sandbox's jobs can be given files."""
        place = None
        if self.virtual_machine:  # Colima's sees only the user's home folder
            (place := home() / "tmp").mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="labwright-", dir=place) as name:
            yield Path(name).resolve()

    async def run(self, job: SandboxJob) -> JobOutcome:
        """Run the job to its end. When this returns or is cancelled, none of its processes is left."""
        # A thread of its own, so that the limits hold while the event loop or its shared pool is busy.
        cancelled = threading.Event()
        pool = ThreadPoolExecutor(1, "sandbox")
        work = asyncio.get_running_loop().run_in_executor(pool, supervise, job, self.start, cancelled)
        pool.shutdown(wait=False)
        try:
            return await asyncio.shield(work)
        finally:
            cancelled.set()
            while not work.done():
                with suppress(asyncio.CancelledError):  # a second cancellation; the first is on its way up
                    await asyncio.wait([work])
            work.exception()  # of no interest after a cancellation, but asyncio logs one that was never read

    def start(self, prepared: PreparedJob) -> AbstractContextManager[JobProcess]:
        """Start the process that a job runs under."""
        from labwright.sandbox.supervisor_client import start_supervisor  # does not import on Windows

        if prepared.job.gpus:
            give_driver(prepared.dirs)
        return start_supervisor(self._server, prepared, self.confine(prepared.dirs))

    @cached_property
    def _server(self) -> SupervisorServer:
        return SupervisorServer()

    def confine(self, dirs: JobDirs) -> dict[str, Any]:
        """Put the inputs in the job's folder, and return the supervisor's settings for confining the job."""
        dirs.link_inputs()
        return {"kind": self.name, "prefix": [], "variables": dirs.variables}


@dataclass
class Landlock(Sandbox):
    abi: int
    name = "landlock"

    def confine(self, dirs: JobDirs) -> dict[str, Any]:
        readable, listable = split_around_hidden(
            [*system_paths(network=bool(dirs.access)), *dirs.readable], dirs.hidden
        )
        writable, also_listable = split_around_hidden(dirs.writable, dirs.hidden)
        return super().confine(dirs) | {
            "abi": self.abi,
            "readable": [*map(str, [*readable, *dirs.inputs.values()]), "/proc"],
            "listable": [str(path) for path in (*listable, *also_listable)],
            "writable": [str(path) for path in (dirs.folder, dirs.home, dirs.tmp, *writable)],
            "devices": [*DEVICES, *map(str, gpu_devices(dirs.gpus))],
            "gpu": bool(dirs.gpus),
            "shm": str(dirs.shm),
            "brokered": BROKERED in os.environ,
            "variables": dirs.variables | ({BROKERED: "1"} if dirs.access else {}),
        }


@dataclass
class Bubblewrap(Sandbox):
    program: str
    name = "bubblewrap"

    def confine(self, dirs: JobDirs) -> dict[str, Any]:
        words: list[str | Path] = [self.program, "--unshare-all", "--unshare-user", "--die-with-parent"]
        words += ["--new-session", "--cap-drop", "ALL", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
        words += ["--bind", dirs.tmp, "/tmp", "--bind", dirs.shm, "/dev/shm"]
        if dirs.access:
            return self._confine_agent(dirs, words)
        readable, writable = [*system_paths(), *dirs.readable], (dirs.folder, dirs.home, dirs.tmp)
        copies: list[Path] = []
        if any(map(Path.is_dir, dirs.hidden)):  # the job's own folder may lie under one
            words += mount_options(readable, writable, dirs.hidden)
        else:
            links, copies = _system_without_mounts()
            for path in _outermost(readable):
                is_link = path in dirs.readable and path.is_symlink() and path.is_file()  # Python finds its home by it
                if is_link or path in links:
                    words += ["--symlink", links.get(path) or path.resolve(), path]
                elif path not in copies:
                    words += ["--ro-bind", path, path]
            for path in dirs.hidden:
                words += ["--ro-bind", "/dev/null", path]
            for path in writable:
                words += ["--bind", path, path]
        for name, mirror in dirs.inputs.items():
            words += ["--ro-bind", mirror, dirs.folder / name]
        if dirs.gpus:
            words += [word for path in gpu_devices(dirs.gpus) for word in ("--dev-bind", path, path)]
            # The driver names its threads through /proc, so the folders of the job's own processes stay writable.
            for path in (*map(Path, GPU_DRIVER), *_kernel_files()):
                words += ["--ro-bind-try", path, path]
        else:
            words += ["--remount-ro", "/proc"]
        # The root and /dev are in memory, where writing would pass every limit.
        words += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", dirs.folder]
        # Set inside, so that a variable such as LD_PRELOAD cannot act on bubblewrap itself.
        for name, value in dirs.variables.items():
            words += ["--setenv", name, value]
        prefix = [*map(str, words), "--"]
        return {"kind": self.name, "prefix": prefix, "copies": [*map(str, copies)], "variables": {}, "nesting": False}

    def _confine_agent(self, dirs: JobDirs, words: list[str | Path]) -> dict[str, Any]:
        # A bubblewrap inside needs a writable /proc, through which root could change the kernel's settings.
        nesting = os.geteuid() != 0
        words += ["--share-net"]
        if not nesting:
            words += ["--uid", NOBODY, "--gid", NOBODY, "--remount-ro", "/proc"]
        words += mount_options(
            readable=[*system_paths(network=True), *dirs.readable],
            writable=[*dirs.writable, dirs.folder, dirs.home, dirs.tmp],
            hidden=dirs.hidden,
        )
        for name, mirror in dirs.inputs.items():
            words += ["--ro-bind", mirror, dirs.folder / name]
        words += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", dirs.folder, "--"]
        # The variables hold keys, and every user of the machine can read a command line.
        return {"kind": self.name, "prefix": [*map(str, words)], "variables": dirs.variables, "nesting": nesting}


@cache
def _system_without_mounts() -> tuple[dict[Path, Path], list[Path]]:
    """Return the system's links into /usr, with their targets, and its files in /etc, which a job gets copies of.

    Mounts take most of bubblewrap's time, and each makes the later ones slower.
    """
    paths = system_paths()
    # Relative, since bubblewrap sets the job's root up in a folder, and may have to mount through one.
    links = {
        path: Path(os.path.relpath(path.resolve(), path.parent))
        for path in paths
        if path.is_symlink() and path.resolve().is_relative_to("/usr")
    }
    return links, [path for path in paths if path not in links and path.is_relative_to("/etc") and path.is_file()]


def _kernel_files() -> list[Path]:
    """Return all that /proc holds beside the processes' own folders. Root could write there, or change a mode."""
    return [path for path in Path("/proc").iterdir() if not (path.name.isdigit() or path.is_symlink())]


def _outermost(paths: list[Path]) -> list[Path]:
    """Drop the paths that lie under another one."""
    outermost: list[Path] = []
    for path in sorted(paths, key=lambda path: path.parts):  # each is followed by those under it
        if not outermost or path.parts[: len(outermost[-1].parts)] != outermost[-1].parts:
            outermost.append(path)
    return outermost
