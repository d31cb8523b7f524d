"""Runs a job under Docker, Podman or Apptainer. This is the only sandbox on macOS and Windows."""

import json
import os
import shlex
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO

from labwright.core.errors import RunFailed
from labwright.sandbox.backends import Sandbox, VirtualMachine
from labwright.sandbox.exit_status import ProcessExit
from labwright.sandbox.job import MB, JobLimits, SandboxJob
from labwright.sandbox.job_dirs import JobDirs
from labwright.sandbox.log import BoundedLog
from labwright.sandbox.process_meter import INTERVAL
from labwright.sandbox.python import Python
from labwright.sandbox.resource_usage import ResourceUsage
from labwright.sandbox.supervision import JobProcess, PreparedJob

DEFAULT_IMAGE = f"docker.io/library/python:{sys.version_info.major}.{sys.version_info.minor}-slim"
READ_A_LINE = "import sys; exec(sys.stdin.readline())"
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_DESCRIBE = f"""
import json, os, platform, sys
python = ["%d.%d" % sys.version_info[:2], sys.platform, platform.machine(), platform.libc_ver()[1]]
memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
print(json.dumps([python, open("{BOOT_ID.as_posix()}").read(), sorted(os.sched_getaffinity(0)), memory]))
"""
_SECONDS_TO_STOP = 20
Mount = tuple[Path, str, bool]
"""A folder, its place in the container, and whether it is writable."""


class Container(Sandbox):
    def __init__(self, engine: str, program: str, image: str) -> None:
        self.name, self.program, self.image = engine, program, image
        self.user = ""

    @property
    def python(self) -> Python:
        return self._python

    async def inspect_image(self) -> None:
        """Run a first job in the image, which the engine fetches if need be.

        That shows its Python, the machine that runs it, and the user that can write in a job's folder.
        """
        if self.name != "apptainer":
            self.virtual_machine = VirtualMachine([], 0)  # until the job shows otherwise
        failures = []
        for user in _users(self.name):
            self.user = user
            try:
                return await self._inspect()
            except RunFailed as error:
                failures.append(error)
        raise failures[0]

    async def _inspect(self) -> None:
        with self.temporary_folder() as root:
            folder = root / "job"
            folder.mkdir(mode=0o700)
            command = f"python3 -c {shlex.quote(_DESCRIBE)} > description"
            await self.run(SandboxJob(command, folder, root / "log", JobLimits(120, 500)))
            try:
                python, boot, cores, memory = json.loads((folder / "description").read_bytes())
                self._python = Python(*python)
            except (OSError, ValueError) as error:
                cause = f"A job in {self.image} could not run python3 and write in its folder, {folder}."
                raise RunFailed(cause) from error
        is_this_machine = BOOT_ID.exists() and BOOT_ID.read_text(encoding="ascii") == boot
        self.virtual_machine = None if is_this_machine else VirtualMachine(cores, memory // MB)

    @contextmanager
    def start(self, prepared: PreparedJob) -> Iterator[JobProcess]:
        job, pipe = prepared.job, subprocess.PIPE
        if job.access:
            raise RunFailed(f"An outside agent cannot run under {self.name}.", "Use bubblewrap or Landlock, on Linux.")
        with self.temporary_folder() as covers:
            arguments = _engine_arguments(self, job, _mounts(job, prepared.dirs, covers, self.in_memory))
            words = [self.program, *arguments, "-I", "-S", "-c", READ_A_LINE]
            usage = ResourceUsage(job.limits, prepared.dirs)
            # In a session of its own, so that Ctrl-C does not end the engine's client before it has ended the job.
            with subprocess.Popen(words, 0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True) as engine:
                yield ContainerProcess(self, engine, prepared, usage)

    @property
    def in_memory(self) -> list[str]:
        """The job's private places that are no folders of ours: those shared with a virtual machine hold no sockets."""
        return ["/tmp", "/dev/shm"] if self.virtual_machine else []


class ContainerProcess:
    """A running container, as a `JobProcess`. Processes and memory are measured inside, by `container_init`."""

    def __init__(
        self, container: Container, engine: subprocess.Popen[bytes], prepared: PreparedJob, usage: ResourceUsage
    ) -> None:
        assert engine.stdin
        assert engine.stdout
        self._container, self._engine, self._opened = container, engine, prepared.opened
        self._control, self._report = engine.stdin, engine.stdout
        self.usage = usage
        # A thread, since Windows cannot select on a pipe.
        self._reader = threading.Thread(target=_copy, args=(engine.stderr, prepared.log))
        self._reader.start()
        with suppress(OSError):  # the engine has refused, and says why
            self._control.write(_init_script(prepared.job, container.in_memory))

    def wait(self) -> bool:
        self._reader.join(INTERVAL)
        self._opened.read()
        self.usage.measure_output()
        return self._reader.is_alive()

    def stop(self) -> ProcessExit | None:
        self._control.close()
        try:
            self._engine.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:  # it is still fetching the image
            self._engine.kill()
        self._reader.join()
        try:
            return ProcessExit(**json.loads(self._report.read()))
        except ValueError:
            return None

    def breakdown(self, last_output: str) -> RunFailed:
        engine, image = self._container.name, self._container.image
        remedy = f"Check that {engine} works, and that the image {image} exists and has python3."
        if self._container.virtual_machine:
            remedy += " Keep the run and its data in folders that its virtual machine shares, such as your home folder."
        return RunFailed(f"The container broke down, saying {last_output!r}.", remedy)


def _users(engine: str) -> list[str]:
    """Return the users in a container that may stand for ours, likeliest first. Under a rootless engine it is root."""
    if engine != "docker" or sys.platform == "win32":
        return ["0:0"]
    own = f"{os.getuid()}:{os.getgid()}"
    return list(dict.fromkeys([own, "0:0"] if sys.platform == "linux" else ["0:0", own]))


def _workdir(job: SandboxJob) -> str:
    """Return where the container sees the job's folder: /work, unless a readable path would be mounted inside that."""
    taken = any(PurePosixPath(inside(path)).is_relative_to("/work") for path in job.readable)
    return "/labwright-work" if taken else "/work"


def _mounts(job: SandboxJob, dirs: JobDirs, covers: Path, in_memory: list[str]) -> list[Mount]:
    """List the container's mounts, and make the mount points in our folders, which the engine would make as root."""
    mounts = [(dirs.folder, _workdir(job), True), (dirs.tmp, "/tmp", True), (dirs.shm, "/dev/shm", True)]
    mounts = [mount for mount in mounts if mount[1] not in in_memory]
    for name, mirror in dirs.inputs.items():
        (dirs.folder / name).mkdir()
        mounts.append((mirror, f"{_workdir(job)}/{name}", False))
    ours = {PurePosixPath(place): source for source, place, _ in mounts}
    for number, path in enumerate(dirs.hidden):
        ours[PurePosixPath(inside(path))] = cover = covers / f"empty-{number}"
        (Path.mkdir if path.is_dir() else Path.touch)(cover)
        mounts.append((cover, inside(path), False))
    for path in dict.fromkeys([*job.readable, *dirs.linked]):
        place = PurePosixPath(inside(path))
        if above := next((parent for parent in place.parents if parent in ours), None):
            point = ours[above] / place.relative_to(above)
            (point.parent if path.is_file() else point).mkdir(parents=True, exist_ok=True)
            point.touch()
        mounts.append((path.resolve(), str(place), False))
    return sorted(mounts, key=lambda mount: mount[1].count("/"))


def _init_script(job: SandboxJob, in_memory: list[str]) -> bytes:
    """Return the line of Python that starts `container_init` with this job's command and limits."""
    variables = {"HOME": "/tmp/.home", "TMPDIR": "/tmp", "LANG": "C.UTF-8", **job.variables}
    spec = {
        "command": job.command,
        "variables": variables | ({"CUDA_VISIBLE_DEVICES": ",".join(job.gpus)} if job.gpus else {}),
        "cores": list(job.cores),
        "seconds": job.limits.seconds,
        "memory": job.limits.memory_mb * MB,
        "processes": job.limits.processes,
        "tmpfs": in_memory,
        "written": job.limits.output_mb * MB,
    }
    meter, init = (
        Path(__file__).with_name(name).read_text("utf-8") for name in ("process_meter.py", "container_init.py")
    )
    module = "sys.modules['labwright.sandbox.process_meter']"
    return f"{module} = type(sys)('meter'); exec({meter!a}, vars({module})); exec({init!a}); main({spec!a})\n".encode()


def _copy(source: IO[bytes], log: BoundedLog) -> None:
    while chunk := source.read(MB):
        log.write(chunk)


def inside(path: Path) -> str:
    """Return the path at which a container sees a readable path: the same, but a Windows drive becomes a folder."""
    path = path.absolute()
    return f"/{path.as_posix().replace(':', '', 1).lstrip('/')}" if path.drive else path.as_posix()


def _engine_arguments(container: Container, job: SandboxJob, mounts: Sequence[Mount]) -> list[str]:
    """Return the engine's arguments for this job, up to those of the image's `python3`."""
    words = [word for mount in mounts for word in ("--mount", _mount_option(*mount))]
    engine, image, workdir = container.name, container.image, _workdir(job)
    if engine == "apptainer":
        words += ["--containall", "--no-init", "--no-eval", "--no-home", "--no-mount", "bind-paths,cwd,hostfs,tmp"]
        words += ["--net", "--network", "none", "--no-privs", "--pwd", workdir, *(["--nv"] if job.gpus else [])]
        source = image if "://" in image or Path(image).exists() else f"docker://{image}"
        return ["--silent", "exec", *words, source, "python3"]
    words += ["--rm", "--interactive", "--network", "none", "--read-only", "--log-driver", "none", "--workdir", workdir]
    words += ["--cap-drop", "ALL", "--security-opt", "no-new-privileges", "--security-opt", "label=disable"]
    room_mb = job.limits.output_mb + 1 if container.in_memory else 0  # over the limit, so that passing it is seen
    for place in container.in_memory:
        words += ["--tmpfs", f"{place}:rw,exec,nosuid,nodev,mode=1777,size={room_mb}m"]
    words += ["--user", container.user]
    if engine == "docker":
        # Where Docker has control groups, the kernel holds the job between two of our samples.
        words += ["--memory", f"{job.limits.memory_mb * 5 // 4 + 100 + room_mb}m"]
        words += ["--gpus", f'"device={",".join(job.gpus)}"'] if job.gpus else []
    else:
        # Podman would pass on the proxy variables.
        words += ["--read-only-tmpfs=false", "--http-proxy=false", "--image-volume", "ignore"]
        words += [word for gpu in job.gpus for word in ("--device", f"nvidia.com/gpu={gpu}")]
    return ["run", *words, "--entrypoint", "python3", image]


def _mount_option(source: Path, place: str, writable: bool) -> str:
    """Format the value of `--mount`, which all three engines read as a line of CSV."""
    fields = ["type=bind", f"source={source}", f"destination={place}", *([] if writable else ["readonly"])]
    return ",".join('"' + field.replace('"', '""') + '"' if set(field) & set(',"') else field for field in fields)
