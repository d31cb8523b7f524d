"""Decides which packages a run gets: those asked for and those that its code lists, or an existing environment's."""

from collections.abc import Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from labwright.core.errors import BadInput
from labwright.core.event_log import EventLog
from labwright.core.events import Notice
from labwright.core.files import write_json
from labwright.core.records import read_record
from labwright.core.settings import Settings
from labwright.core.text import list_names
from labwright.experiments.environment import (
    Environment,
    PackagesUnavailable,
    build,
    is_existing,
    python_of,
    resolve,
    versions,
    with_code_folders,
)
from labwright.experiments.existing_environment import ExistingEnvironment, unmet
from labwright.experiments.frozen_code import code_files
from labwright.experiments.packages import Declared
from labwright.sandbox import Python, Sandbox

_WAYS_OUT = (
    "Start a new run with the file corrected, with a version of such a package in `packages`, or with the setting "
    "read_requirements = false. Or resume with an --environment that has them all."
)


class RunPackages:
    def __init__(self, root: Path, settings: Settings, sandbox: Sandbox, log: EventLog) -> None:
        self.existing = ExistingEnvironment(settings.environment, sandbox) if settings.environment else None
        self._root, self._settings, self._sandbox, self._log = root, settings, sandbox, log
        self._said: set[str] = set()

    def _say(self, text: str, *, warning: bool = False) -> None:
        if text not in self._said:
            self._said.add(text)
            self._log.emit(Notice(text=text, warning=warning))

    async def declared(self, chosen: Sequence[str]) -> Declared:
        """Return what the user's code asks for. It is read before the run's first pins, and never afterwards."""
        stored, code = self._root / "environments" / "declared.json", self._root / "inputs" / "code"
        if any(stored.parent.glob("*.txt")):
            return read_record(stored, Declared, "Restore it, or start a new run.") if stored.exists() else Declared()
        stored.unlink(missing_ok=True)  # they could not be installed, and the settings may have changed since
        if not (self._settings.read_requirements and code.is_dir()):
            return Declared()
        from labwright.experiments.package_files import read_package_files

        declared, faults = await read_package_files(code_files(code), chosen)
        if not self.existing:
            if faults:
                raise BadInput(" ".join(faults[:5]), _WAYS_OUT, resumable=False)
            if declared.packages:
                unused = f", and not from {' or '.join(declared.unused)}" if declared.unused else ""
                self._say(f"The code's packages are taken from {declared.file}{unused}.")
            for remark in declared.remarks:
                self._say(remark, warning=True)
        if declared != Declared():
            write_json(stored, declared)
        return declared

    async def resolve(self, packages: Sequence[str], prefer: str, python: Python) -> str:
        """Return the pins of an environment that has these packages, and those that the code asks for."""
        declared = await self.declared(packages)
        if self.existing:
            if prefer:
                await self.existing.as_recorded(prefer)
            return with_code_folders(await self._record(self.existing, packages, declared), declared.folders)
        if wanted := [*declared.packages, *packages]:
            self._log.emit(Notice(text=f"Preparing an environment with {list_names(wanted)}."))
        if not SpecifierSet(declared.python).contains(f"{python.version}.99"):
            text = f"The code asks for Python {declared.python}, and gets {python.version} without --environment."
            self._say(text, warning=True)
        try:
            return with_code_folders(await resolve(packages, prefer, python, declared), declared.folders)
        except PackagesUnavailable as error:
            if prefer or not declared.packages:
                raise
            whence = f"The code lists them in {declared.file}, and gets Python {python.version}."
            raise error.reworded(error.cause, f"{error.remedy} {whence} {_WAYS_OUT}") from error

    async def _record(self, existing: ExistingEnvironment, packages: Sequence[str], declared: Declared) -> str:
        contents = await existing.contents()
        if lacking := unmet(packages, contents.pins):
            raise PackagesUnavailable(
                f"The environment {existing.path} lacks {list_names(lacking)}, and nothing is ever added to it.",
                "Do without, or have its owner install that (not as editable).",
            )
        python = f"Python {version} and " if (version := python_of(contents.pins)) else ""
        self._say(f"Using the environment {existing.path}, with {python}{len(versions(contents.pins))} packages.")
        if differing := unmet(declared.packages, contents.pins):
            self._say(
                f"It is used as it is, though {declared.file} asks for {list_names(differing, 10)}.", warning=True
            )
        if contents.editable:
            self._say(
                f"Left out as editable installs, whose code could change unrecorded: {list_names(contents.editable)}. "
                "Trials can import one only if it is part of the given code. Otherwise install it without -e.",
                warning=True,
            )
        return contents.pins

    async def build(self, pins: str) -> Environment:
        """Return the environment that these pins record, on this machine."""
        if self.existing:
            return await self.existing.as_recorded(pins)
        if is_existing(pins):
            raise BadInput("This run used an existing environment.", "Give one with the same versions: --environment.")
        return await build(pins, self._sandbox)

    async def available(self, packages: Sequence[str]) -> list[str]:
        """Return those of these packages that the run can have."""
        pins = (await self.existing.contents()).pins if self.existing else None
        return [package for package in packages if pins is None or not unmet([package], pins)]

    async def describe(self, packages: Sequence[str]) -> str:
        """Tell a model what is installed beside these packages, and whether it may add more."""
        if not self.existing:
            declared = (Requirement(package).name for package in (await self.declared(packages)).packages)
            names = list_names([*packages, *sorted(set(declared) - set(packages))], len(packages) + 100)
            return f"Python has {names}, and you may add any package from PyPI."
        pins = (await self.existing.contents()).pins
        found = versions(pins)
        # conda lists most of Python's packages a second time, and scores of libraries that no script names.
        names = list_names(
            [
                f"{name} {version}"
                for name, version in found.items()
                if name.removeprefix("conda::") not in found.keys() - {name}
                and not name.startswith(("conda::lib", "conda::xorg-", "conda::font", "conda::_"))
            ],
            400,
        )
        return (
            f"The user's own environment (Python {python_of(pins) or 'is not in it'}) is fixed: you can add nothing. "
            f"Name those that you use under `packages` in the plan. It has {names or 'no packages'}."
        )
