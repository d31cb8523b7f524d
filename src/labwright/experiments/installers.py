"""Calls uv and micromamba, which install wheels and conda-forge's programs.

They run outside the sandbox, so neither may run a package's own code. A program's pin stands among the wheels' as a
comment, so that pip can still read the file.
"""

import asyncio
import json
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from uv import find_uv_bin

from labwright.core.disk import NO_ROOM_MESSAGES, REMEDY
from labwright.core.errors import DiskFull, RunFailed
from labwright.core.files import read_text
from labwright.experiments.packages import CHANNEL
from labwright.sandbox import JobLimits, Python, Sandbox, SandboxJob, inside

_PIN = re.compile(rf"^# {CHANNEL}(\w[\w.-]*)==([\w.!+]+)=([\w.+]+)$", re.MULTILINE)
_ACTIVATE = 'env -0 > before; scripts=("$@"); set --; for it in "${scripts[@]}"; do . "$it"; done; env -0 > after'


class PackagesUnavailable(RunFailed):
    pass


async def uv(cwd: Path, *arguments: str) -> None:
    _check(
        await call(cwd, find_uv_bin(), "--quiet", *arguments),
        "Each must be on the package index, as a wheel for this machine.",
    )


async def _micromamba(cwd: Path, platform: str, *arguments: str) -> str:
    if not (program := shutil.which("micromamba")):
        raise PackagesUnavailable("Programs from conda-forge need micromamba, which is not on the PATH.", "Install it.")
    options = ("--yes", "--override-channels", "--channel", "conda-forge", "--platform", platform)
    result = await call(cwd, program, "create", *options, "--skip-run-link-scripts", "--no-pyc", *arguments)
    _check(result, f"Each must be on conda-forge, for {platform}.")
    return result[1]


def _check(result: tuple[int | None, str], remedy: str) -> None:
    if result[0]:
        cause = f"The packages could not be installed: {' '.join(result[1].split())[-1200:]}"
        if any(message in cause for message in NO_ROOM_MESSAGES):
            raise DiskFull(cause, REMEDY)
        raise PackagesUnavailable(cause, remedy)


async def call(cwd: Path, *command: str) -> tuple[int | None, str]:
    process = await asyncio.create_subprocess_exec(
        *command,
        cwd=cwd,
        env=os.environ | {"NO_COLOR": "1"},
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    try:
        output, _ = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    return process.returncode, output.decode("utf-8", "replace")


def program_versions(pins: str) -> dict[str, str]:
    return {CHANNEL + name: version for name, version, _ in _PIN.findall(pins)}


async def resolve_programs(programs: Sequence[str], python: Python) -> str:
    if not programs:
        return ""
    with tempfile.TemporaryDirectory() as scratch:
        request = (Path(scratch), python.conda_platform, "--dry-run", "--prefix", str(Path(scratch, "programs")))
        try:
            answer = await _micromamba(*request, "--json", "--quiet", *programs)
        except PackagesUnavailable:
            await _micromamba(*request, *programs)  # only without --json does it say which one is at fault
            raise
    found = json.loads(answer[answer.index("{") :])["actions"]["LINK"]
    return "".join(sorted(f"# {CHANNEL}{item['name']}=={item['version']}={item['build']}\n" for item in found))


async def install_programs(pins: str, folder: Path, sandbox: Sandbox) -> dict[str, str]:
    """Install the pinned programs, and return the variables that their activation scripts set in the sandbox."""
    exact = ["=".join(pin) for pin in _PIN.findall(pins)]
    place = ("--prefix", str(folder), "--relocate-prefix", inside(folder))
    await _micromamba(folder.parent, sandbox.python.conda_platform, "--quiet", "--no-deps", *place, *exact)
    return await activate(folder, sorted(folder.glob("etc/conda/activate.d/*.sh")), sandbox, [folder])


async def activate(
    folder: Path, scripts: Sequence[Path], sandbox: Sandbox, readable: Sequence[Path], hidden: Sequence[Path] = ()
) -> dict[str, str]:
    """Run a conda environment's activation scripts in the sandbox, and return the variables that they set."""
    variables = {"CONDA_PREFIX": inside(folder)}
    if not scripts:
        return variables
    with sandbox.temporary_folder() as scratch:
        work, log = scratch / "work", scratch / "log"
        work.mkdir()
        path = {"PATH": f"{inside(folder)}/bin:/usr/local/bin:/usr/bin:/bin"}
        command = shlex.join(["bash", "-c", _ACTIVATE, "bash", *map(inside, scripts)])
        limits = JobLimits(120, 1000)
        await sandbox.run(
            SandboxJob(command, work, log, limits, readable=readable, hidden=hidden, variables=variables | path)
        )
        files = [work / "before", work / "after"]
        if any(file.is_symlink() or not file.is_file() for file in files):
            raise PackagesUnavailable(f"The programs could not be activated: {read_text(log)[-600:]}")
        before, after = (set(read_text(file).split("\0")) for file in files)
    return variables | dict(entry.partition("=")[::2] for entry in sorted(after - before))
