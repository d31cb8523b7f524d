"""Tools with which a model writes and tries code in a folder. Nothing that it prints there is evidence."""

import json
import os
import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path

from labwright.core.files import read_text, write_json, write_text
from labwright.core.isolation import Unreadable
from labwright.core.text import read_for_showing
from labwright.experiments.environment import PackagesUnavailable, describe_versions
from labwright.experiments.frozen_code import copy_files, read_pins, unshare_large_files
from labwright.experiments.packages import check_package
from labwright.experiments.plan import Plan
from labwright.experiments.runner import Lab, lay_out_inputs
from labwright.experiments.trial import Trial
from labwright.llm import Rejected, Tool, ToolResult
from labwright.pipeline.prompts import shorten
from labwright.pipeline.tools.edits import Edit, apply_edits
from labwright.pipeline.tools.pictures import for_model
from labwright.sandbox import JobLimits, Mirrors, SandboxJob, remove_tree

BASE_PACKAGES = ("numpy", "scipy", "pandas", "matplotlib")
_OUTPUT_LIMIT = 12_000
_MAX_READ_BYTES = 50_000_000


class CodeTools:
    """A model's working folder, with tools to edit and run code in it. Its state is on disk, to survive a resume."""

    def __init__(self, lab: Lab, folder: Path, files: Mapping[str, Path], packages: Sequence[str]) -> None:
        self.lab = lab
        self.folder = folder
        self.workspace = folder / "workspace"
        self.inputs = folder / "inputs"
        if not self.workspace.exists():
            write_json(folder / "packages.json", list(dict.fromkeys(packages)))
            partial = lab.scratch() / "workspace"
            copy_files(files, partial)
            partial.rename(self.workspace)
        else:
            unshare_large_files(self.workspace)

    @property
    def tools(self) -> list[Tool]:
        return [self.shell, self.write_file, self.edit_file, self.read_file, self.view_image, self.install_packages]

    @property
    def packages(self) -> list[str]:
        return self.packages_in(self.folder)

    @staticmethod
    def packages_in(folder: Path) -> list[str]:
        """List the packages that were installed for the working folder at this path, if there is one."""
        file = folder / "packages.json"
        return list(json.loads(read_text(file))) if file.exists() else []

    def lay_out(self, plan: Plan, trials: Sequence[Trial]) -> None:
        """Put each experiment's outputs under inputs/, as a step that needs them would find them."""
        remove_tree(self.inputs)
        for experiment in plan.experiments:
            own = [trial for trial in trials if trial.experiment == experiment.id and trial.status == "ok"]
            lay_out_inputs(experiment, own, self.lab.root, self.inputs)

    async def shell(self, command: str, seconds: int = 120) -> str:
        """Run a shell command in your folder, in a sandbox with no network. Long output is shortened. Keep scratch
        files in $TMPDIR, which lasts for one command."""
        environment = await self.lab.environment(await self.lab.pin(self.packages))
        scratch = self.lab.scratch()
        job = SandboxJob(
            command=environment.command(command),
            folder=self.workspace,
            log=scratch / "log.txt",
            limits=JobLimits(seconds=min(max(seconds, 1), 1800), memory_mb=self.lab.memory_mb),
            inputs=self._read_only(),
            **environment.for_job(threads=self.lab.cores),
        )
        outcome = await self.lab.sandbox.run(job)
        output = shorten(read_text(job.log), _OUTPUT_LIMIT)
        remove_tree(scratch)
        return f"{output}\n{outcome.reason}".strip() or "It printed nothing."

    async def write_file(self, path: str, content: str) -> str:
        """Create or replace a text file in your folder."""
        try:
            write_text(self.locate(path, writing=True), content)
        except OSError as error:
            raise Rejected(f"{path} cannot be written: {error.strerror}.") from error
        return f"Wrote {path}."

    async def edit_file(self, path: str, edits: list[Edit]) -> str:
        """Replace pieces of a text file in your folder."""
        return await self.write_file(path, apply_edits(self._read(path), edits))

    async def read_file(self, path: str, start: int = 0) -> str:
        """Read a text file in your folder, data/ or inputs/, from the character `start` on."""
        text = self._read(path)
        end = start + 2 * _OUTPUT_LIMIT
        return text[start:end] + (f"\n[It goes on: read again with start={end}.]" if end < len(text) else "")

    async def view_image(self, path: str) -> ToolResult:
        """Look at a picture (PNG, JPEG, PDF or SVG) in your folder, data/ or inputs/."""
        try:
            return ToolResult(path, [for_model(self.locate(path), self.folder)])
        except Unreadable as error:
            raise Rejected(f"{path} is not a readable picture: {error}.") from error

    async def install_packages(self, names: list[str]) -> str:
        """Add Python packages from PyPI, by name. They are installed outside the sandbox, from wheels, and pinned.
        Other programs come from conda-forge, named as in `conda-forge::r-base`."""
        try:
            packages = list(dict.fromkeys([*self.packages, *map(check_package, names)]))
            pins = read_pins(self.lab.root, await self.lab.pin(packages))
        except (ValueError, PackagesUnavailable) as error:
            raise Rejected(str(error)) from error
        write_json(self.folder / "packages.json", packages)
        return f"Installed: {describe_versions(pins, names)}"

    def locate(self, path: str, *, writing: bool = False) -> Path:
        """Resolve a model's path to a file, and reject one that leads out of the folder by `..` or by a link.

        The file tools work outside the sandbox, so this is their only guard.
        """
        first, _, rest = path.removeprefix("./").partition("/")
        if writing and first in ("data", "inputs"):
            raise Rejected(f"{first}/ is read-only.")
        read_only = self._read_only()
        base, relative = (read_only[first], rest) if first in read_only else (self.workspace, path)
        if isinstance(base, Mirrors):
            if large := base.elsewhere.get(posixpath.normpath(rest)):
                return large
            base = base.folder
        found = Path(os.path.realpath(base / relative.replace("\0", "")))
        if not found.is_relative_to(base) or found == base:
            raise Rejected(f"{path} is not a file in your folder. Give a relative path.")
        if not writing and not (os.path.isfile(found) and os.access(found, os.R_OK)):  # noqa: PTH113 (never raises)
            raise Rejected(f"There is no readable file {path}.")
        return found

    def _read(self, path: str) -> str:
        file = self.locate(path)
        if file.stat().st_size > _MAX_READ_BYTES:
            raise Rejected(f"{path} is too large to read this way. Use the shell.")
        return read_for_showing(file)

    def _read_only(self) -> dict[str, Path | Mirrors]:
        return self.lab.data_input() | ({"inputs": self.inputs} if self.inputs.is_dir() else {})
