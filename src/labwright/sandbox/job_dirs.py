"""The private folders and variables of one job."""

import stat
import tempfile
from collections.abc import Sequence
from pathlib import Path

from labwright.core.errors import BadInput
from labwright.sandbox.inputs import OpenedFiles
from labwright.sandbox.job import SandboxJob
from labwright.sandbox.supervisor.removal import remove_tree


class JobDirs:
    """The paths that one job uses: its folder, a private home, tmp and shm, and the folders of its inputs."""

    def __init__(self, job: SandboxJob, opened: OpenedFiles) -> None:
        self.folder = job.folder.resolve()
        self.access = job.access
        self.gpus = job.gpus
        self.linked = opened.readable
        """Where the links among the inputs lead."""
        self.readable = [*_spellings(job.readable), *self.linked]
        self.writable = _spellings(job.access.writable if job.access else ())
        self.hidden = {path.resolve() for path in (job.access.hidden if job.access else ()) if path.exists()}
        self.hidden |= {*filter(Path.exists, _spellings(job.hidden)), *(opened.hidden - {self.folder, *self.readable})}
        # Under the system's folder because the path of a socket in TMPDIR must fit in 108 bytes.
        self.scratch = Path(tempfile.mkdtemp(prefix="lw-")).resolve()
        self.home, self.tmp, self.shm = (self.scratch / name for name in ("home", "tmp", "shm"))
        self.inputs = opened.folders
        self.variables = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "LANG": "C.UTF-8",
            **({"CUDA_VISIBLE_DEVICES": ",".join(job.gpus)} if job.gpus else {}),
            **job.variables,
        }
        self.leftovers = [*(self.folder / name for name in job.inputs), self.scratch]

    def prepare(self) -> None:
        for path in (self.home, self.tmp, self.shm):
            path.mkdir()
        for name in self.inputs:
            remove_tree(self.folder / name)
        for name, target in sorted(self.access.home.items() if self.access else ()):
            link = self.home / name
            if link.resolve().is_relative_to(self.home):  # otherwise a link above it already leads there
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(target)

    def link_inputs(self) -> None:
        for name, mirror in self.inputs.items():
            (self.folder / name).symlink_to(mirror)

    def clear(self) -> None:
        unlock(self.folder)
        for path in self.leftovers:
            remove_tree(path)


def _spellings(paths: Sequence[Path]) -> list[Path]:
    """Return each path both as given and with links resolved, since a venv may name its interpreter through one."""
    return [spelling for path in paths for spelling in (path.absolute(), path.resolve())]


def unlock(folder: Path) -> None:
    """Give the owner back full rights on a folder, in case a job ran `chmod 000 .`."""
    if ~folder.stat().st_mode & stat.S_IRWXU:
        folder.chmod(folder.stat().st_mode | stat.S_IRWXU)


def check_paths(job: SandboxJob) -> None:
    """Raise BadInput if a path of the job is missing, or if the job could change its own log or inputs."""
    inputs = [given if isinstance(given, Path) else given.folder for given in job.inputs.values()]
    for folder in (job.folder, *inputs):
        if not folder.is_dir():
            raise BadInput(f"{folder} is not a folder.", "Give the sandbox a folder that exists.")
    for path in job.readable:
        if not path.exists():
            raise BadInput(f"{path} does not exist.", "Give the sandbox only paths that exist.")
    for name in job.inputs:
        if name in ("", ".", "..") or "/" in name:
            raise BadInput(f"{name!r} cannot name an input.", "Use a plain name, such as 'data'.")
    for path in (job.log.parent, *inputs):
        if path.resolve().is_relative_to(job.folder.resolve()):
            raise BadInput(f"The job could change {path}.", "Keep its log and its inputs outside its folder.")
