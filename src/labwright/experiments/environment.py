"""Pinned environments, built outside the sandbox and shared between runs."""

import asyncio
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from filelock import AsyncFileLock
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from labwright.core.disk import sync_tree
from labwright.core.env import home
from labwright.core.errors import BadInput
from labwright.core.files import hash_value, read_text, write_json, write_text
from labwright.experiments.installers import (
    PackagesUnavailable,
    call,
    install_programs,
    program_versions,
    resolve_programs,
    uv,
)
from labwright.experiments.packages import CHANNEL, CODE_FOLDER, Declared, check_package
from labwright.sandbox import JobLimits, Python, Sandbox, SandboxJob, choose_sandbox, inside

__all__ = ["Environment", "PackagesUnavailable", "build", "resolve", "versions"]

EXISTING = "# An existing environment"
"""The line that marks pins as the record of an environment which Labwright did not build."""

# Building from source would run a stranger's code outside the sandbox.
_WHEELS_ONLY = ("--only-binary", ":all:")
_PIN = re.compile(r"#.*|\w[\w.-]*==[\w.!+-]+( \\)?| +--hash=\w+:[0-9a-f]+( \\)?|")
_INTERPRETER_LINE = re.compile(rb"\A#!(/bin/sh\n'''exec' .*\n' '''|.*python.*)\n")


@dataclass(frozen=True)
class Environment:
    folder: Path
    in_image: bool = False
    """It has no interpreter of its own, and adds its packages to those of a container's image."""
    activated: Mapping[str, str] = field(default_factory=dict)
    """The variables that its programs need."""
    programs: Path | None = None
    """A further folder for the PATH."""
    parts: Sequence[Path] | None = None
    """For an existing environment, all that a job may read of it."""
    hidden: Sequence[Path] = ()
    python: str = ""
    """The version of its Python, if that is not the sandbox's."""
    code_folders: Sequence[str] = ()
    """The folders of a job's own code from which packages are imported."""

    @property
    def readable(self) -> list[Path]:
        if self.parts is not None:
            return list(self.parts)
        return [self.folder] if self.in_image else [self.folder, Path(sys.base_prefix)]

    def for_job(self, threads: int) -> dict[str, Any]:
        """Return the fields of a `SandboxJob` that give it this environment."""
        return {"readable": self.readable, "hidden": self.hidden, "variables": self.variables(threads)}

    def command(self, command: str) -> str:
        """Let a job's command import the code's own packages. Only the job knows where it sees its folder."""
        path = ":".join(f"$PWD/{folder}" for folder in self.code_folders)
        return f'export PYTHONPATH="{path}${{PYTHONPATH:+:$PYTHONPATH}}"; {command}' if path else command

    def variables(self, threads: int) -> dict[str, str]:
        folder = inside(self.folder)
        path = [f"{folder}/bin", *([inside(self.programs)] if self.programs else [])]
        return {
            **self.activated,
            "PATH": ":".join(path if self.in_image else [*path, "/usr/local/bin:/usr/bin:/bin"]),
            **({"PYTHONPATH": f"{folder}/lib"} if self.in_image else {}),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": "0",
            "PYTHONUNBUFFERED": "1",
            "MPLBACKEND": "Agg",
            # Matplotlib would index them anew in every trial, for seconds, and figures would differ between machines.
            "MPL_IGNORE_SYSTEM_FONTS": "1",
            **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(threads)),
        }


def versions(pins: str) -> dict[str, str]:
    not_from_an_index = re.findall(r"(?m)^# ((?:conda|R|local)::\S+)==(\S+)$", pins)
    return _wheels(pins) | program_versions(pins) | dict(not_from_an_index)


def wheel_pins(pins: str) -> list[str]:
    return [f"{name}=={version}" for name, version in _wheels(pins).items()]


def is_existing(pins: str) -> bool:
    return EXISTING in pins.splitlines()


def python_of(pins: str) -> str:
    return next(iter(re.findall(r"(?m)^# Python (\S+)$", pins)), "")


def code_folders(pins: str) -> list[str]:
    return re.findall(rf"(?m)^# Imports from ({CODE_FOLDER})$", pins)


def with_code_folders(pins: str, folders: Sequence[str]) -> str:
    return pins + "".join(f"# Imports from {folder}\n" for folder in folders)


def describe_versions(pins: str, packages: Sequence[str]) -> str:
    """List these packages with their pinned versions, as in "numpy 2.1.0, scipy 1.14.1"."""
    asked = " ".join(packages).lower().replace("_", "-")
    return ", ".join(f"{name} {version}" for name, version in versions(pins).items() if name in asked)


def _wheels(pins: str) -> dict[str, str]:
    return dict(re.findall(r"^(\w[\w.-]*)==(\S+)", pins, re.MULTILINE))


def _uv_options(python: Python) -> list[str]:
    other = ["--python-version", python.version, "--python-platform", python.uv_platform]
    return ["--python", sys.executable, *_WHEELS_ONLY, *([] if python == Python.here() else other)]


async def resolve(
    packages: Sequence[str], prefer: str = "", python: Python | None = None, declared: Declared | None = None
) -> str:
    """Pin these packages, the `declared` and all that they need, with hashes, keeping what it can of `prefer`."""
    python, declared = python or Python.here(), declared or Declared()
    packages = [*declared.packages, *map(check_package, packages)]
    programs = [name.removeprefix(CHANNEL) for name in packages if name.startswith(CHANNEL)]
    header = f"# Python {python.version}\n{await resolve_programs(programs, python)}"
    if len(programs) == len(packages):
        return header
    wheels = [name for name in packages if not name.startswith(CHANNEL)]
    preferred = _wheels(prefer) or await _contemporaries(declared, python)
    pins = await _compile(wheels, python, "--generate-hashes", preferred=preferred, constraints=declared.constraints)
    for name, hashes in declared.hashes.items():
        own = "".join(f" \\\n    --hash={digest}" for digest in dict.fromkeys(hashes)).replace("\\", "\\\\")
        pins = re.sub(rf"(?m)^({re.escape(name)}==\S+)(?: \\\n +--hash=\S+)*", rf"\g<1>{own}", pins)
    return header + pins


async def _compile(
    packages: Sequence[str],
    python: Python,
    *options: str,
    preferred: Mapping[str, str] | None = None,
    constraints: Sequence[str] = (),
    output: str = "pinned.txt",
) -> str:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        write_text(scratch / "wanted.in", "\n".join([*packages, "-c limits.in"]))
        write_text(scratch / "limits.in", "\n".join(constraints))
        if preferred:
            write_text(scratch / output, "".join(f"{name}=={version}\n" for name, version in preferred.items()))
        options += ("--no-header", "--no-annotate", *_uv_options(python))
        await uv(scratch, "pip", "compile", "wanted.in", "--output-file", output, *options)
        return read_text(scratch / output)


async def _contemporaries(declared: Declared, python: Python) -> dict[str, str]:
    """Return the versions that the code's pinned packages needed when the last of them came out, if the index says.

    A file seldom pins what its packages need, and an old statsmodels does not even import with a new SciPy.
    """
    named = [Requirement(package) for package in declared.packages]
    pinned = [str(package) for package in named if any(part.operator in ("==", "~=") for part in package.specifier)]
    if pinned and not declared.hashes:
        with suppress(PackagesUnavailable):
            lock = await _compile(pinned, python, "--no-deps", output="pylock.toml")
            if days := re.findall(r"upload-time = (\d+-\d+-\d+)", lock):
                next_day = date.fromisoformat(max(days)) + timedelta(days=1)
                found = _wheels(await _compile(pinned, python, "--exclude-newer", str(next_day)))
                own = {canonicalize_name(package.name) for package in named}
                return {name: version for name, version in found.items() if name not in own}
    return {}


async def build(pins: str, sandbox: Sandbox | None = None) -> Environment:
    """Build the environment for these pins, or reuse it. It suits `sandbox`, by default any but a container."""
    # Pins may come from a stranger's run folder, and a requirements file can also name addresses and programs.
    if line := next((line for line in pins.splitlines() if not _PIN.fullmatch(line)), None):
        raise BadInput(f"The pinned packages hold a line that is not a name and version: {line!r}.")
    container = sandbox if sandbox and sandbox.image else None
    base = [container.python] if container else [sys.base_prefix, sys.version]
    folder = home() / "environments" / hash_value([pins, *base])[:16]
    folder.parent.mkdir(parents=True, exist_ok=True)
    activated = folder / "activated.json"
    async with AsyncFileLock(folder.with_suffix(".lock")):
        if not (folder / "ready").exists():
            shutil.rmtree(folder, ignore_errors=True)
            await (_install_for_image(pins, folder, container) if container else _install(pins, folder))
            if program_versions(pins):
                sandbox = sandbox or await choose_sandbox("auto")
                write_json(activated, await install_programs(pins, folder / "programs", sandbox))
            await asyncio.to_thread(sync_tree, folder)
            (folder / "ready").touch()
    variables = json.loads(read_text(activated)) if activated.exists() else {}
    programs = folder / "programs/bin" if variables else None
    return Environment(folder, bool(container), variables, programs, code_folders=code_folders(pins))


async def _install(pins: str, folder: Path) -> None:
    await uv(folder.parent, "venv", "--no-project", "--python", sys.executable, str(folder))
    if _wheels(pins):
        write_text(folder / "pins.txt", pins)
        await uv(folder, "pip", "install", "--no-deps", "-r", "pins.txt", "--python", str(folder), *_WHEELS_ONLY)
        _borrow_bytecode(pins, folder)
        # Trials cannot write bytecode, and imports are several times slower without it. Our interpreter compiles it,
        # because starting the new one would run its packages' .pth files outside the sandbox.
        await call(folder, sys.executable, "-I", "-m", "compileall", "-qq", "-j", "0", "-x", "/tests/", "lib")


def _borrow_bytecode(pins: str, folder: Path) -> None:
    """Hard-link bytecode from the most similar environment, where uv linked the same source into both.

    Compiling it anew takes half a minute.
    """
    others = [path.parent for path in folder.parent.glob("*/pins.txt") if path.with_name("ready").exists()]
    wanted = _wheels(pins).items()
    if not others:
        return
    nearest = max(others, key=lambda other: len(wanted & _wheels(read_text(other / "pins.txt")).items()))
    for compiled in nearest.glob("lib/**/__pycache__/*.pyc"):
        with suppress(OSError, ValueError):
            source, target = Path(source_from_cache(compiled)), folder / compiled.relative_to(nearest)
            if source.samefile(folder / source.relative_to(nearest)):
                target.parent.mkdir(exist_ok=True)
                target.hardlink_to(compiled)


async def _install_for_image(pins: str, folder: Path, container: Sandbox) -> None:
    """Install the pinned wheels for a container's image from outside, so it needs no pip or network."""
    scripts = {"python": b'#!/bin/sh\nexec python3 "$@"\n'}
    if _wheels(pins):
        write_text(folder / "pins.txt", pins)
        await uv(
            folder, "pip", "install", "--no-deps", "-r", "pins.txt", "--target", "lib", *_uv_options(container.python)
        )
        for script in filter(Path.is_file, folder.glob("lib/bin/*")):
            scripts[script.name] = _INTERPRETER_LINE.sub(b"#!/usr/bin/env python3\n", script.read_bytes())
        compile_all = "python3 -I -m compileall -qq -x /tests/ ."
        await container.run(SandboxJob(compile_all, folder / "lib", folder / "compiled.txt", JobLimits(1800, 2000)))
    (folder / "bin").mkdir(parents=True)
    for name, content in scripts.items():
        (folder / "bin" / name).write_bytes(content)
        (folder / "bin" / name).chmod(0o755)
