"""Freezes a plan: stores each experiment's code by its hash, with its packages and seeds."""

import filecmp
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import StringConstraints

from labwright.core.errors import BadInput
from labwright.core.files import hash_file, hash_value, read_text
from labwright.core.schema import Record
from labwright.core.text import read_for_showing
from labwright.experiments.design import Experiment
from labwright.experiments.plan import Plan

CHECKPOINT = ".checkpoint"
PLAN_FILE = "plan.yaml"
STYLE_FILE = "matplotlibrc"
"""Matplotlib reads it from the working folder, so every experiment gets it, listed or not."""
MAX_CODE_MB = 200
LARGE_BYTES = 50_000
"""From this size on, a file of code is stored once. Smaller ones have copies, from which an edit can be undone."""
# What a trial is given or makes is never code: a stale results.json must not pass for a result.
RESERVED = frozenset({"data", "outputs", "results.json", "trial.json"})
# Frozen code is hashed without these names, so adding one would stop stored runs from verifying.
CLUTTER = frozenset({".git", ".venv", "venv", ".env", "__pycache__", ".ipynb_checkpoints", ".DS_Store"})

Hash = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{16}$")]


class Frozen(Record):
    plan: Plan
    source: Hash
    """Names code/<hash>/, which holds all the code."""
    code: dict[str, Hash]
    """The same for the files of each experiment."""
    environment: Hash
    kept_environments: dict[str, Hash] = {}
    """By experiment, the earlier environment of those that ran before a package was added for another."""
    first_seed: dict[str, int] = {}
    """By experiment; 0 where none is given."""

    def environment_of(self, name: str) -> str:
        return self.kept_environments.get(name, self.environment)

    def seeds(self, experiment: Experiment) -> range:
        first = self.first_seed.get(experiment.id, 0)
        return range(first, first + (experiment.seeds or 1))

    def fingerprint(self, name: str) -> str:
        """Hash an experiment's command, parameters and code, and those of the experiments that it needs."""
        experiment = self.plan.by_id[name]
        needs = [self.fingerprint(need) for need in experiment.needs]
        return hash_value([experiment.command, experiment.conditions, experiment.grid, self.code[name], needs])

    def texts(self, root: Path) -> dict[str, str]:
        """Return the plan and the code's small text files by name, for review or quotation."""
        files = code_files(code_folder(root, self.source))
        texts = {name: read_for_showing(path) for name, path in files.items() if path.stat().st_size < 200_000}
        return {PLAN_FILE: self.plan.to_yaml()} | {
            name: text for name, text in texts.items() if "\0" not in text and name != STYLE_FILE
        }


def code_folder(root: Path, code: str) -> Path:
    return root / "code" / code


def code_files(folder: Path, prefix: str = "") -> dict[str, Path]:
    """Return the regular files that count as code in a folder of a run, by relative name. No link is followed.

    A user's own folder goes through `pipeline.inputs` first, which names or refuses whatever is left out here.
    """
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        name = prefix + path.name
        if path.is_symlink() or path.name in CLUTTER or name in RESERVED or name == PLAN_FILE:
            continue
        if path.is_file():
            files[name] = path
        elif path.is_dir():
            files |= code_files(path, f"{name}/")
    return files


def select_code(experiment: Experiment, files: Mapping[str, Path]) -> dict[str, Path]:
    """Return the code files that an experiment gets. If it needs others, inputs/ is left for their outputs."""
    # A checkpoint that a run by hand left in the code must not be every trial's start.
    taken = (CHECKPOINT, "inputs") if experiment.needs else (CHECKPOINT,)
    files = {name: path for name, path in files.items() if name.partition("/")[0] not in taken}
    if experiment.code is None:
        return dict(files)
    chosen = {STYLE_FILE: files[STYLE_FILE]} if STYLE_FILE in files else {}
    for entry in experiment.code:
        matches = {name: path for name, path in files.items() if PurePosixPath(name).is_relative_to(entry)}
        if not matches and entry != PLAN_FILE:
            raise BadInput(
                f"Experiment {experiment.id} lists {entry!r} as code, but there is no such file.",
                f"The names {', '.join(sorted(RESERVED))} are never code, nor is inputs in an experiment with needs, "
                "nor a link in a run's own folder.",
            )
        chosen |= matches
    return chosen


def check_size(files: Mapping[str, Path]) -> None:
    megabytes = sum(path.stat().st_size for path in files.values()) / 1e6
    if megabytes > MAX_CODE_MB:
        raise BadInput(f"The code takes {megabytes:,.0f} MB, and the limit is {MAX_CODE_MB}.", "Data belong in data/.")


def copy_files(files: Mapping[str, Path], destination: Path) -> None:
    """Copy files into `destination` as writable copies, keeping the executable bit."""
    destination.mkdir(parents=True, exist_ok=True)
    for name, path in files.items():
        target = destination / name
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)
        target.chmod(0o755 if path.stat().st_mode & 0o100 else 0o644)


def freeze(plan: Plan, source: Path, environment: str, root: Path, scratch: Path) -> Frozen:
    files = code_files(source)
    check_size(files)
    code = {experiment.id: _store(select_code(experiment, files), root, scratch) for experiment in plan.experiments}
    return Frozen(plan=plan, source=_store(files, root, scratch), code=code, environment=environment)


def _store(files: Mapping[str, Path], root: Path, scratch: Path) -> str:
    code = hash_value({name: hash_file(path) for name, path in files.items()})[:16]
    folder = code_folder(root, code)
    if not folder.exists():
        partial = Path(tempfile.mkdtemp(dir=scratch), "code")
        copy_files(files, partial)
        _share_large_files(root, [partial])
        folder.parent.mkdir(exist_ok=True)
        partial.rename(folder)
    return code


def store_code_once(root: Path, stages: Iterable[Path], *, at_rest: bool = False) -> None:
    """Share the large files of the code that was delivered, and of that in the folders of these finished stages.

    `at_rest` takes in the frozen code and earlier versions too, which nothing may then be watching.
    """
    patterns = ["deliverables/code", *(("code/*", "versions/*/inputs/code", "versions/*/deliverables/code") * at_rest)]
    folders = [folder for pattern in reversed(patterns) for folder in root.glob(pattern)]
    for stage in stages:
        folders += [stage / "deliverables" / "code", stage / "workspace", *stage.glob("*/workspace")]
    _share_large_files(root, folders)


def _share_large_files(root: Path, folders: Iterable[Path]) -> None:
    """In these copies of a run's code, replace each large file by a read-only hard link to one that the run has."""
    stored = [root / "inputs" / "code", *sorted(root.glob("code/*"))]
    for folder in (folder for folder in folders if folder.is_dir() and folder.resolve() == folder):
        with suppress(OSError):  # the disk has no hard links, or the model's code has closed a folder
            for name, path in code_files(folder).items():
                if path.stat().st_size >= LARGE_BYTES:
                    twin = next((twin for place in stored if _is_twin(twin := place / name, path)), path)
                    if not twin.samefile(path):
                        os.link(twin, link := path.with_name(f".{os.urandom(8).hex()}.partial"))
                        link.replace(path)
                        path.chmod(path.stat().st_mode & 0o555)


def unshare_large_files(folder: Path) -> None:
    """Give a folder of code writable copies again, since a stage that had finished is to work in it once more."""
    with suppress(PermissionError):
        for path in code_files(folder).values():
            if path.stat().st_nlink > 1 and not path.stat().st_mode & 0o200:
                copy_files({(name := f".{os.urandom(8).hex()}.partial"): path}, path.parent)
                path.with_name(name).replace(path)


def _is_twin(other: Path, path: Path) -> bool:
    if other.resolve() != other or not other.is_file() or (other.stat().st_mode ^ path.stat().st_mode) & 0o100:
        return False
    return other.samefile(path) or filecmp.cmp(other, path, shallow=False)


def read_pins(root: Path, environment: str) -> str:
    return read_text(root / "environments" / f"{environment}.txt")
