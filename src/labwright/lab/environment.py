"""Pinned Python environments, built by uv outside the sandbox and shared between runs."""

import asyncio
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import AsyncFileLock
from uv import find_uv_bin

from labwright.lab.packages import check_package
from labwright.record.errors import BadInput, RunFailed
from labwright.record.files import hash_value, read_text, write_text
from labwright.record.settings import home

# Building from source would run a stranger's code outside the sandbox.
_WHEELS_ONLY = ("--only-binary", ":all:")
_PIN = re.compile(r"#.*|\w[\w.-]*==[\w.!+-]+( \\)?| +--hash=\w+:[0-9a-f]+( \\)?|")


class PackagesUnavailable(RunFailed):
    pass


@dataclass(frozen=True)
class Environment:
    folder: Path

    @property
    def readable(self) -> list[Path]:
        return [self.folder, Path(sys.base_prefix)]

    def variables(self, threads: int) -> dict[str, str]:
        return {
            "PATH": f"{self.folder / 'bin'}:/usr/local/bin:/usr/bin:/bin",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": "0",
            "PYTHONUNBUFFERED": "1",
            "MPLBACKEND": "Agg",
            # Matplotlib would index them anew in every trial, for seconds, and figures would differ between machines.
            "MPL_IGNORE_SYSTEM_FONTS": "1",
            **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(threads)),
        }


def versions(pins: str) -> dict[str, str]:
    return dict(re.findall(r"^(\w[\w.-]*)==(\S+)", pins, re.MULTILINE))


async def resolve(packages: Sequence[str], prefer: str = "") -> str:
    """Pin these packages and all that they need, with hashes, keeping the versions in `prefer` where possible."""
    header = f"# Python {sys.version_info.major}.{sys.version_info.minor}\n"
    if not packages:
        return header
    with tempfile.TemporaryDirectory() as scratch:
        wanted, pinned = Path(scratch, "wanted.in"), Path(scratch, "pinned.txt")
        write_text(wanted, "\n".join(check_package(package) for package in packages))
        write_text(pinned, "".join(f"{name}=={version}\n" for name, version in versions(prefer).items()))
        options = ("--generate-hashes", "--no-header", "--no-annotate", "--python", sys.executable, *_WHEELS_ONLY)
        await _uv(Path(scratch), "pip", "compile", wanted.name, "--output-file", pinned.name, *options)
        return header + read_text(pinned)


async def build(pins: str) -> Environment:
    # Pins may come from a stranger's run folder, and a requirements file can also name addresses and programs.
    if line := next((line for line in pins.splitlines() if not _PIN.fullmatch(line)), None):
        raise BadInput(f"The pinned packages hold a line that is not a name and version: {line!r}.")
    folder = home() / "environments" / hash_value([pins, sys.base_prefix, sys.version])[:16]
    folder.parent.mkdir(parents=True, exist_ok=True)
    async with AsyncFileLock(folder.with_suffix(".lock")):
        if not (folder / "ready").exists():
            shutil.rmtree(folder, ignore_errors=True)
            await _install(pins, folder)
            (folder / "ready").touch()
    return Environment(folder)


async def _install(pins: str, folder: Path) -> None:
    await _uv(folder.parent, "venv", "--no-project", "--python", sys.executable, str(folder))
    if versions(pins):
        write_text(folder / "pins.txt", pins)
        await _uv(folder, "pip", "install", "--no-deps", "-r", "pins.txt", "--python", str(folder), *_WHEELS_ONLY)
        # Trials cannot write bytecode, and imports are several times slower without it. Our interpreter compiles it,
        # because starting the new one would run its packages' .pth files outside the sandbox.
        await _call(folder, sys.executable, "-I", "-m", "compileall", "-qq", "-j", "0", "-x", "/tests/", "lib")


async def _uv(cwd: Path, *arguments: str) -> None:
    code, output = await _call(cwd, find_uv_bin(), "--quiet", *arguments)
    if code:
        raise PackagesUnavailable(
            f"The packages could not be installed: {' '.join(output.split())[-1200:]}",
            "Each must be on the package index, as a wheel for this machine.",
        )


async def _call(cwd: Path, *command: str) -> tuple[int | None, str]:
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
