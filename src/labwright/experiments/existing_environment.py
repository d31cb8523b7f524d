"""Uses a virtual or conda environment that the user already has: read-only, and recorded by its packages' versions.

Its Python, its .pth files and its activation scripts run only in the sandbox. Outside, its files are only read.
"""

import asyncio
import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from labwright.core.env import home
from labwright.core.errors import BadInput
from labwright.core.files import hash_value, read_text, write_text
from labwright.core.text import list_names
from labwright.experiments.environment import (
    EXISTING,
    Environment,
    code_folders,
    is_existing,
    python_of,
    versions,
    with_code_folders,
)
from labwright.experiments.installers import activate
from labwright.experiments.packages import CHANNEL
from labwright.sandbox import JobLimits, Sandbox, SandboxJob, system_paths

# Never the whole folder: it may also be a project's or a home folder, and conda keeps tokens and other environments.
_OF_A_PYTHON = "bin lib lib64 include share/zoneinfo"
_OF_AN_ENVIRONMENT = (
    "pyvenv.cfg bin sbin lib lib64 libexec include share etc ssl fonts opt nvvm targets *-conda*-linux-*"
)
_SITE = re.compile(r"""(?m)(?:^|['"])(/[^\n'"]*/(?:site|dist)-packages)/?(?:['"]|$)""")
_ASK_PYTHON = "import json, platform, sys; json.dump([platform.python_version(), sys.path], open('python.json', 'w'))"
_WORD = re.compile(r"\w[\w.!+-]*")


@dataclass(frozen=True)
class Contents:
    """What an existing environment holds at one time."""

    environment: Environment
    pins: str
    editable: list[str]
    """The packages whose code lies outside it, where no trial can read it."""
    stamps: dict[Path, int]
    """When the folders last changed that an installer would change."""


class ExistingEnvironment:
    def __init__(self, path: str, sandbox: Sandbox) -> None:
        self.path = path
        self._sandbox = sandbox
        self._contents: Contents | None = None
        self._looking = asyncio.Lock()

    async def contents(self) -> Contents:
        """Return what it holds now. It is read again only if something was installed or removed."""
        async with self._looking:
            if self._contents is None or _stamps(list(self._contents.stamps)) != self._contents.stamps:
                self._contents = await _inspect(self.path, self._sandbox)
            return self._contents

    async def as_recorded(self, pins: str) -> Environment:
        """Return the environment, or raise if it is not the one that these pins record."""
        contents = await self.contents()
        is_same = pins == with_code_folders(contents.pins, code_folders(pins))
        if not is_same and (changes := describe_changes(pins, contents.pins)):
            raise BadInput(
                f"The environment {self.path} is not as the run recorded it: {list_names(changes, 10)}. "
                "No trial counts that could have seen that.",
                "Put it back, or resume with an --environment that has the recorded versions. Or start a new run.",
            )
        return replace(contents.environment, code_folders=code_folders(pins))


def locate(path: str) -> tuple[Path, Path | None]:
    """Return the folder and the Python of the environment at this path. A conda environment may have no Python."""
    given = Path(path)
    if not os.path.lexists(given):
        raise BadInput(
            f"The environment {given} does not exist.",
            "Give its folder, such as .venv or a path that `conda env list` prints, or the path of its python.",
        )
    if given.is_dir():
        folder = given.parent if given.name == "bin" else given
        python = next(filter(os.path.lexists, (folder / "bin/python", folder / "bin/python3")), None)
    else:
        python = next((link for link in _links(given) if _is_prefix(link.parent.parent)), given)
        folder = python.parent.parent
    if python and not python.exists():
        raise BadInput(f"{python} leads to a Python that is gone.", "Make the environment again.")
    is_python = python and python.name.startswith(("python", "pypy"))
    if not (_is_prefix(folder) and (is_python or (not python and _is_conda(folder)))):
        raise BadInput(
            f"{given} is neither a virtual or conda environment, nor a Python.",
            "For a shim of pyenv or asdf, give what this prints: python -c 'import sys; print(sys.executable)'",
        )
    return folder, python


def unmet(packages: Sequence[str], pins: str) -> list[str]:
    """Return the packages that these pins lack or have in another version, as in "numpy<2 (it has 2.1.0)"."""
    python, lacking = python_of(pins), []
    platform = {"python_version": _minor(python), "python_full_version": python} if python else {}
    for package in packages:
        name = canonicalize_name(re.split(r"[^\w.-]", package.removeprefix(CHANNEL))[0])
        found = [version for key, version in versions(pins).items() if canonicalize_name(key.split("::")[-1]) == name]
        if package.startswith(CHANNEL):
            asked = re.sub(
                r"(?<![<>=])=(\d[\w.]*?)\.?\*?(?=,|$)", r"==\1.*", package.removeprefix(CHANNEL)[len(name) :]
            )
            wanted = SpecifierSet(asked)
        elif (requirement := Requirement(package)).marker and not requirement.marker.evaluate(platform):
            continue
        else:
            wanted = requirement.specifier
        if not (found and (not wanted or wanted.contains(found[0], prereleases=True))):
            lacking.append(f"{package} (it has {found[0]})" if found else package)
    return lacking


def describe_changes(old: str, new: str) -> list[str]:
    """Say how the second pins differ from the first: other versions first, then what is missing, then what is new."""
    before, after = versions(old), versions(new)
    pythons = [python_of(old), python_of(new)]
    if not (is_existing(old) and is_existing(new)):  # Labwright's own pins give no patch level
        pythons = [_minor(python) for python in pythons]
    before, after = (
        {"Python": python} | of if python else of for python, of in zip(pythons, (before, after), strict=True)
    )
    changed = [name for name in before if after.get(name, before[name]) != before[name]]
    return [
        *(f"{name} was {before[name]} and is {after[name]}" for name in changed),
        *(f"{name} {version} is missing" for name, version in before.items() if name not in after),
        *(f"{name} {version} was added" for name, version in after.items() if name not in before),
    ]


def _minor(python: str) -> str:
    return ".".join(python.split(".")[:2])


def _is_conda(folder: Path) -> bool:
    return (folder / "conda-meta").is_dir()


def _is_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").is_file() or _is_conda(folder)


def _is_prefix(folder: Path) -> bool:
    return _is_environment(folder) or any(folder.glob("lib*/py*/os.py"))


def _links(path: Path) -> Iterator[Path]:
    """Yield a path, and each that it leads to, link by link."""
    for _ in range(40):
        yield path
        if not path.is_symlink():
            return
        target = path.readlink()
        path = Path(os.path.normpath((path.parent.resolve() if ".." in target.parts else path.parent) / target))


def _parts(folder: Path, patterns: str) -> list[Path]:
    return [path for pattern in patterns.split() for path in folder.glob(pattern) if path.exists()]


def _is_under(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.resolve().is_relative_to(folder.resolve()) for folder in folders)


def _readable(folder: Path, python: Path | None) -> list[Path]:
    """List what a job must read: the environment, the Python that it was made from, and any that it is layered on."""
    paths = _parts(folder, _OF_AN_ENVIRONMENT if _is_environment(folder) else _OF_A_PYTHON)
    links = list(_links(python)) if python else []
    config = read_text(folder / "pyvenv.cfg") if (folder / "pyvenv.cfg").is_file() else ""
    homes = [Path(line.strip()) for line in re.findall(r"(?m)^home *= *(/.*)", config)]
    for base in {place.parent for place in (*homes, *(link.parent for link in links))} - {folder}:
        paths += _parts(base, _OF_A_PYTHON) if _is_prefix(base) else []
    for file in folder.glob("lib/*/site-packages/*.pth"):
        paths += filter(Path.is_dir, map(Path, _SITE.findall(read_text(file))))
    system = system_paths()
    paths += [link for link in links if not any(map(link.is_relative_to, paths))]
    return [path for path in dict.fromkeys(paths) if not any(map(path.is_relative_to, system))]


def _activation_scripts(folder: Path) -> tuple[list[Path], list[Path]]:
    """Return the scripts that came with conda's packages, and the others, in which people keep their keys."""
    scripts = sorted(filter(Path.is_file, folder.glob("etc/conda/*activate.d/*")))
    named: set[str] = set()
    for record in folder.glob("conda-meta/*.json") if scripts else ():
        named |= set(re.findall(r'"(etc/conda/\w*activate\.d/[^"]+)"', read_text(record)))
    packaged = [script for script in scripts if script.relative_to(folder).as_posix() in named]
    others = [script for script in scripts if script not in packaged]
    others += filter(Path.is_file, _parts(folder, "bin/[aA]ctivate bin/[aA]ctivate.* bin/p*activate"))
    return [script for script in packaged if script.match("activate.d/*.sh")], others


def _launcher(python: Path) -> Path:
    """Make a folder whose `python` and `python3` start this Python, as those beside it may be other versions."""
    folder = home() / "launchers" / hash_value(str(python))[:16]
    for file in (folder / "bin/python", folder / "bin/python3"):
        if not os.access(file, os.X_OK):
            write_text(file, f'#!/bin/sh\nexec {shlex.quote(str(python))} "$@"\n')
            file.chmod(0o755)
    return folder


def _stamps(folders: Sequence[Path]) -> dict[Path, int]:
    return {folder: folder.stat().st_mtime_ns if folder.exists() else 0 for folder in folders}


async def _inspect(path: str, sandbox: Sandbox) -> Contents:
    folder, python = locate(path)
    scripts, hidden = _activation_scripts(folder)
    environment = Environment(folder, parts=_readable(folder, python), hidden=hidden)
    if _is_conda(folder):
        activated = await activate(folder, scripts, sandbox, environment.readable, hidden)
        environment = replace(environment, activated=activated)
    elif python and not _is_environment(folder):
        launcher = _launcher(python)
        environment = Environment(launcher, parts=[launcher, *environment.readable], programs=folder / "bin")
    version, search = await _ask_python(path, environment, sandbox) if python else ("", [])
    sites = [site for site in search if site.is_dir() and _is_under(site, [*environment.readable, *system_paths()])]
    stamps = _stamps([*sites, folder / "bin", folder / "conda-meta", folder / "lib/R/library"])
    lines, editable = await asyncio.to_thread(_list_packages, folder, sites)
    pins = "".join(f"{line}\n" for line in (*([f"# Python {version}"] if version else []), EXISTING, *lines))
    return Contents(replace(environment, python=_minor(version)), pins, editable, stamps)


async def _ask_python(path: str, environment: Environment, sandbox: Sandbox) -> tuple[str, list[Path]]:
    """Return the version of the environment's Python, and where it looks for packages in the sandbox."""
    with sandbox.temporary_folder() as scratch:
        work, log = scratch / "work", scratch / "log"
        work.mkdir()
        program = "python" if (environment.folder / "bin/python").exists() else "python3"
        command = shlex.join([str(environment.folder / "bin" / program), "-c", _ASK_PYTHON])
        job = SandboxJob(command, work, log, JobLimits(120, 2000), **environment.for_job(threads=1))
        outcome, answer = await sandbox.run(job), work / "python.json"
        with suppress(ValueError, TypeError):
            if answer.is_file() and not answer.is_symlink():
                version, search = json.loads(read_text(answer))
                if _WORD.fullmatch(version):
                    return version, [Path(entry) for entry in search if entry]
        raise BadInput(
            f"The Python of {path} does not start in the sandbox: {' '.join(read_text(log)[-600:].split())} "
            f"{outcome.reason}",
            "It can read only its own folders and the system's, and gets none of your variables.",
        )


def _list_packages(folder: Path, sites: Sequence[Path]) -> tuple[list[str], list[str]]:
    """Return a line of the pins for each package, and the names of those that are installed as editable.

    What the package index cannot supply stands in a comment, so that nobody gets a stranger's package of that name.
    """
    lines: dict[str, str] = {}
    editable = {str(canonicalize_name(link.stem)) for site in sites for link in site.glob("*.egg-link")}
    for site in sites:
        for name, version, origin in sorted(map(_describe, distributions(path=[str(site)]))):
            if name in lines or not (_WORD.fullmatch(name) and _WORD.fullmatch(version)):
                continue
            if re.search(r'"editable":\s*true', origin):
                editable.add(name)
            else:
                lines[name] = f"{'# local::' if origin else ''}{name}=={version}"
    others = [("conda", *record.stem.rsplit("-", 2)[:2]) for record in folder.glob("conda-meta/*-*-*.json")]
    for file in folder.glob("lib/R/library/*/DESCRIPTION"):
        others += [("R", file.parent.name, found) for found in re.findall(r"(?m)^Version: *(\S+)", read_text(file))]
    comments = [f"# {kind}::{name}=={version}" for kind, name, version in others if _WORD.fullmatch(name + version)]
    return [lines[name] for name in sorted(lines)] + sorted(comments), sorted(editable)


def _describe(package: Distribution) -> tuple[str, str, str]:
    """Return a package's name and version, and where it came from if that was no index.

    Such a package is often installed anew under the same version, so a hash of its files is added to that.
    """
    metadata = package.metadata
    name, version = (metadata[key] if key in metadata else "" for key in ("Name", "Version"))  # noqa: SIM401
    by_conda = (package.read_text("INSTALLER") or "").strip() == "conda"
    if origin := "" if by_conda else package.read_text("direct_url.json") or "":
        record = (package.read_text("RECORD") or "").splitlines()
        files = sorted(line for line in record if not re.search(r"^\.\./|\.dist-info/|\.pyc,", line))
        version += f"{'.' if '+' in version else '+'}{hash_value(files)[:8]}"
    return canonicalize_name(name), version, origin
