"""What the user gives a run. It is copied into the run folder, so that the folder stands alone."""

import os
import shutil
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path

from labwright.core.errors import BadInput
from labwright.core.files import hash_files, slug
from labwright.core.folder import RunFolder, RunState, require_empty
from labwright.lab.frozen import LITTER, check_size, code_files, copy_files

MAX_FILES = 100_000
MAX_GB = 20
MAX_QUESTION = 200_000

Files = dict[str, Path]
"""Where each file comes from, by its name under inputs/."""


def gather(kind: str, paths: Iterable[Path]) -> Files:
    """A file keeps its name, and a folder gives its contents."""
    files: Files = {}
    for path in paths:
        if not path.exists():
            raise BadInput(f"{path}, given as {kind}, does not exist.")
        found = walk(path) if path.is_dir() else {path.name: path}
        if not found:
            raise BadInput(f"{path}, given as {kind}, holds no file.")
        for name, file in found.items():
            if not files.setdefault(f"{kind}/{name}", file).samefile(file):
                raise BadInput(f"{file} and {files[f'{kind}/{name}']} would both be {kind}/{name}.", "Rename one.")
    return files


def gather_code(folder: Path) -> Files:
    if not folder.is_dir():
        raise BadInput(f"{folder}, given as code, is not a folder.")
    files = code_files(folder)
    check_size(files)
    return {f"code/{name}": path for name, path in files.items()}


def own_data(code: Path | None) -> list[Path]:
    """A folder of code may bring its data along, under data/."""
    return [code / "data"] if code and (code / "data").is_dir() and walk(code / "data") else []


def walk(folder: Path) -> Files:
    files: Files = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        # A link to a folder above would never end.
        folders[:] = [
            name
            for name in folders
            if name not in LITTER and not here.resolve().is_relative_to((here / name).resolve())
        ]
        files |= {(here / name).relative_to(folder).as_posix(): here / name for name in names if name not in LITTER}
        if len(files) > MAX_FILES:
            raise BadInput(f"{folder} holds more than {MAX_FILES:,} files, which is the limit.")
    if odd := next((path for path in files.values() if not path.is_file()), None):
        raise BadInput(f"{odd} is a broken link, or not a regular file.")
    return dict(sorted(files.items()))


def create_run(out: Path | None, state: RunState, files: Mapping[str, Path]) -> RunFolder:
    if len(state.question) > MAX_QUESTION:
        raise BadInput(f"The question is over {MAX_QUESTION:,} characters.", "Give long texts with --papers.")
    if (gigabytes := sum(path.stat().st_size for path in files.values()) / 1e9) > MAX_GB:
        raise BadInput(f"The inputs take {gigabytes:,.0f} GB, and the limit is {MAX_GB}.")
    out = out or Path("runs", f"{datetime.now():%Y%m%d-%H%M%S}-{slug(state.question)[:30]}-{os.urandom(2).hex()}")
    require_empty(out)
    try:
        copy_files(files, out / "inputs")
    except OSError as error:
        shutil.rmtree(out / "inputs", ignore_errors=True)
        raise BadInput(f"The run folder {out} could not be made: {error}.") from error
    state.inputs = hash_files(out / "inputs")
    folder = RunFolder(out, state)
    folder.save()
    return folder
