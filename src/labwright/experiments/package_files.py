"""Reads the packages that a folder of code asks for, in uv.lock, requirements.txt or pyproject.toml.

The files may be a stranger's. Only names, versions and hashes are taken from them, and nothing in them is built.
"""

import posixpath
import re
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from labwright.core.errors import BadInput
from labwright.core.files import read_text, write_text
from labwright.core.text import list_names, read_user_text
from labwright.experiments.installers import PackagesUnavailable, uv
from labwright.experiments.packages import CHANNEL, CODE_FOLDER, Declared, check_package

LOCK, REQUIREMENTS, PROJECT = PRECEDENCE = ("uv.lock", "requirements.txt", "pyproject.toml")
MAX_FILE_MB = 20

_OPTION = re.compile(r"(--[\w-]+|-\w)[=\s]*(.*)")
_INDEX_OPTIONS = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links", "--no-index", "--trusted-host")
_HASH = re.compile(r"\s--hash[=\s]+(\w+:[0-9a-f]+)")
_NAME = re.compile(r"(\w[\w.-]*)(?:\[[^\]]*\])?\s*@|.*[#&]egg=(\w[\w.-]*)")
# `pip freeze` gives the folder in which conda's own build was made, on a machine that is long gone.
_BUILT_BY_CONDA = re.compile(r"\w[\w.-]* @ file:///.*(/work\b|croot/|conda-bld/|feedstock_root/|/wheels?/)")
_FROM_CONDA_LIST = re.compile(r"\w[\w.-]*=\d[^=\s]*=\S+|@EXPLICIT")
_UBUNTUS_PHANTOM = re.compile(r"pkg[-_]resources==0\.0\.0")


async def read_package_files(files: Mapping[str, Path], chosen: Sequence[str] = ()) -> tuple[Declared, list[str]]:
    """Return what the first package file among these asks for, and a sentence for each entry that cannot be used.

    A package that is `chosen` with a version takes the place of the file's entry.
    """
    reader = _Reader(files, chosen)
    present = [name for name in PRECEDENCE if reader.find(name)]
    if LOCK in present and PROJECT not in present:
        present.remove(LOCK)
        reader.declared.remarks.append(f"{LOCK} is not used, since there is no {PROJECT}.")
    try:
        if present[:1] == [LOCK]:
            reader.read_lines(LOCK, await reader.export_lock())
        elif present[:1] == [REQUIREMENTS]:
            reader.read_requirements(REQUIREMENTS)
        if reader.find(PROJECT) or reader.find("setup.py"):
            reader.read_project(".", with_packages=present[:1] in ([LOCK], [PROJECT]))
    except BadInput as error:
        reader.faults.append(error.cause)
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        reader.faults.append(f"{PROJECT} does not list its packages in a known form ({error}).")
    return reader.finish(present), reader.faults


class _Reader:
    def __init__(self, files: Mapping[str, Path], chosen: Sequence[str]) -> None:
        self.declared = Declared()
        self.faults: list[str] = []
        self._files = files
        wheels = [Requirement(package) for package in chosen if not package.startswith(CHANNEL)]
        self._replaced = {canonicalize_name(wheel.name) for wheel in wheels if wheel.specifier}
        self._read: set[tuple[str, object]] = set()
        self._unversioned: list[str] = []

    def find(self, name: str) -> Path | None:
        return self._files.get(name) or next((path for key, path in self._files.items() if key.lower() == name), None)

    def finish(self, present: list[str]) -> Declared:
        declared = self.declared
        declared.packages, declared.folders = (list(dict.fromkeys(of)) for of in (declared.packages, declared.folders))
        declared.remarks = list(dict.fromkeys(declared.remarks))
        if self._unversioned:
            names = list_names(self._unversioned, 8)
            declared.remarks.append(f"{present[0]} has conda's build folders in place of the versions of {names}.")
        if present:
            declared.file = present[0]
            declared.unused = [name for name in present[1:] if (present[0], name) != (LOCK, PROJECT)]
            declared.unused = [name for name in declared.unused if (name, "packages") not in self._read]
        return declared

    def _text(self, name: str) -> str:
        if (path := self.find(name)) is None:
            raise BadInput(f"{name!r} is named as a list of packages, and is not in the code.")
        if path.stat().st_size > MAX_FILE_MB * 1e6:
            raise BadInput(f"{name} is over {MAX_FILE_MB} MB.")
        return read_user_text(path)

    def _toml(self, name: str) -> dict[str, Any]:
        try:
            return tomllib.loads(self._text(name))
        except tomllib.TOMLDecodeError as error:
            raise BadInput(f"{name} is not valid TOML: {error}.") from error

    def _is_new(self, name: str, use: object) -> bool:
        is_new = (name, use) not in self._read
        self._read.add((name, use))
        return is_new

    async def export_lock(self) -> str:
        """Return the lock's packages for `uv run`, as the text of a requirements file."""
        with tempfile.TemporaryDirectory() as scratch:
            for name in (LOCK, PROJECT):
                write_text(Path(scratch, name), self._text(name))
            inert = ("--frozen", "--offline", "--no-config", "--no-cache", "--no-build", "--python", sys.executable)
            try:
                await uv(Path(scratch), "export", *inert, "--no-header", "--no-annotate", "--output-file", "out.txt")
            except PackagesUnavailable as error:
                raise BadInput(f"{LOCK} cannot be read: {error.cause.partition(': ')[2]}") from error
            return read_text(Path(scratch, "out.txt"))

    def read_requirements(self, name: str, *, constraints: bool = False) -> None:
        if self._is_new(name, constraints):
            self.read_lines(name, self._text(name), constraints=constraints)

    def read_lines(self, name: str, text: str, *, constraints: bool = False) -> None:
        for number, line in _logical_lines(text):
            place = name if name == LOCK else f"{name}, line {number},"
            option, value = found.groups() if (found := _OPTION.fullmatch(line)) else ("", line)
            value = value.strip("\"'") if option else value
            if option in ("-r", "--requirement", "-c", "--constraint") and "://" not in value:
                self.read_requirements(
                    _beside(name, value), constraints=constraints or option in ("-c", "--constraint")
                )
            elif option in _INDEX_OPTIONS:
                self.declared.remarks.append(f"{name} names a package index, which is not used: only your own is.")
            elif option in ("", "-e", "--editable", "-r", "--requirement", "-c", "--constraint"):
                self._add(value, place, constraints=constraints)

    def _add(self, entry: str, place: str, *, constraints: bool = False) -> None:
        """Take in one requirement. A fault never quotes it, since an address can hold a password."""
        hashes, entry = _HASH.findall(entry), re.split(r"\s--\w", entry)[0].strip()
        if local := re.fullmatch(r"(?:file:)?(\.[^\[;]*?|[\w.-]+/[^\[;:]*?)(?:\[(.*)\])?\s*(;.*)?", entry):
            self._add_folder(local[1], place, re.findall(r"[\w.-]+", local[2] or ""))
            return
        if _BUILT_BY_CONDA.match(entry):
            self._unversioned.append(entry := entry.split()[0])
        try:
            requirement = Requirement(check_package(entry))
        except ValueError:
            named = _NAME.match(entry)
            if _FROM_CONDA_LIST.fullmatch(entry):
                raise BadInput(f"{place} is from `conda list`, whose packages pip cannot install.") from None
            self._refuse(place, (named[1] or named[2]) if named else "")
            return
        name = canonicalize_name(requirement.name)
        if name not in self._replaced and not _UBUNTUS_PHANTOM.fullmatch(entry):
            (self.declared.constraints if constraints else self.declared.packages).append(str(requirement))
            if hashes:
                self.declared.hashes.setdefault(name, []).extend(hashes)

    def _refuse(self, place: str, name: str) -> None:
        if not name:
            self.faults.append(f"{place} is not a package's name with its versions, such as numpy>=2.")
        elif canonicalize_name(name) not in self._replaced:
            self.faults.append(f"{place} takes {name} from an address, and packages come only from the index.")

    def _add_folder(self, path: str, place: str, extras: Sequence[str] = ()) -> None:
        folder = posixpath.normpath(path.replace("\\", "/"))
        if re.fullmatch(CODE_FOLDER, folder) and (folder == "." or self._has_folder(folder)):
            self.read_project(folder, extras)
        else:
            self.faults.append(f"{place} names a package by a path that is no folder of the code.")

    def _has_folder(self, folder: str) -> bool:
        return any(name.startswith(f"{folder}/") for name in self._files)

    def read_project(self, folder: str, extras: Sequence[str] = (), *, with_packages: bool = True) -> None:
        """Make a project in the code importable where it lies, in place of installing it, and add what it needs."""
        name, source = (posixpath.normpath(f"{folder}/{part}") for part in (PROJECT, "src"))
        self.declared.folders += [source, folder] if self._has_folder(source) else [folder]
        if not with_packages or not self._is_new(name, tuple(extras)):
            return
        self._read.add((name, "packages"))
        content = self._toml(name) if self.find(name) else {}
        project, tools = content.get("project", {}), content.get("tool", {})
        poetry, sources = tools.get("poetry", {}).get("dependencies", {}), tools.get("uv", {}).get("sources", {})
        if not (project or poetry) and self.find(_beside(name, "setup.py")):
            self.declared.remarks.append("The packages in setup.py are not installed, since it is never run.")
        if folder == ".":
            python = project.get("requires-python") or _poetry_versions(poetry.get("python", ""))
            self.declared.python = str(SpecifierSet(python))
        listed = tools.get("setuptools", {}).get("dynamic", {}).get("dependencies", {}).get("file", [])
        for file in _as_list(listed):
            self.read_requirements(_beside(name, file))
        entries = list(_as_list(project.get("dependencies", [])))
        entries += [entry for extra in extras for entry in project.get("optional-dependencies", {})[extra]]
        elsewhere = {canonicalize_name(key): _as_list(value)[0] for key, value in sources.items()}
        for entry in entries:
            package = canonicalize_name(re.split(r"[^\w.-]", entry.strip())[0])
            self._add_from(elsewhere.get(package, {}), package, entry, name)
        for package, wanted in poetry.items():
            for table in (item if isinstance(item, dict) else {"version": item} for item in _as_list(wanted)):
                if package != "python" and not table.get("optional"):
                    self._add_from(table, package, _poetry_requirement(package, table), name)
        if self.find(lock := _beside(name, "poetry.lock")):
            locked = [(item["name"], item["version"]) for item in self._toml(lock).get("package", [])]
            for package, version in locked:
                if sum(other == package for other, _ in locked) == 1:
                    self._add(f"{package}=={version}", lock, constraints=True)

    def _add_from(self, source: Mapping[str, Any], package: str, entry: str, file: str) -> None:
        """Take in a requirement, for which uv's or Poetry's table may name a source."""
        if "path" in source:
            self._add_folder(_beside(file, source["path"]), file)
        elif source.keys() & {"git", "url"}:
            self._refuse(file, package)
        elif "workspace" in source:
            if not self.find(LOCK):  # which has given its folder
                self.faults.append(f"{file} takes {package} from a workspace, which needs a {LOCK}.")
        else:
            if source.keys() & {"index", "source"}:
                self.declared.remarks.append(f"{file} names a package index, which is not used: only your own is.")
            self._add(entry, f"An entry of {file}")


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line that says something, without its comment and joined to its continuations, with its number."""
    joined, first = "", 0
    for number, line in enumerate([*text.split("\n"), ""], 1):
        line = "" if line.lstrip().startswith("#") else re.split(r"\s#", line)[0].strip()
        first = first if joined else number
        joined += line.removesuffix("\\") + " "
        if not line.endswith("\\"):
            if joined.strip():
                yield first, " ".join(joined.split())
            joined = ""


def _beside(file: str, other: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(file), other.replace("\\", "/")))


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _poetry_requirement(package: str, table: Mapping[str, Any]) -> str:
    extras = f"[{','.join(table['extras'])}]" if table.get("extras") else ""
    pythons = sorted(SpecifierSet(_poetry_versions(table.get("python", ""))), key=str)
    markers = [f"python_version {part.operator} '{part.version}'" for part in pythons]
    markers += [f"sys_platform == '{table['platform']}'"] if "platform" in table else []
    markers += [f"({table['markers']})"] if "markers" in table else []
    condition = f"; {' and '.join(markers)}" if markers else ""
    return f"{package}{extras}{_poetry_versions(table.get('version', ''))}{condition}"


def _poetry_versions(text: str) -> str:
    """Write Poetry's ^1.2, ~1.2 and 1.2 as pip does. Of alternatives, the last is taken."""
    parts = []
    for sign, version in re.findall(r"([<>=!~^]*)\s*(\d[\w.*+!]*)", text.split("|")[-1]):
        if sign not in ("^", "~"):
            parts.append(f"{'==' if sign in ('', '=') else sign}{version}")
            continue
        numbers = [int(number) for number in re.findall(r"\d+", re.split(r"[^\d.]", version)[0])]
        kept = 1 if sign == "~" else next((place for place, number in enumerate(numbers) if number), 2)
        *same, raised = numbers[: kept + 1]
        parts.append(f">={version},<{'.'.join(map(str, [*same, raised + 1]))}")
    return ",".join(parts)
