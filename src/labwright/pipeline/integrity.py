"""Checks that a run's inputs and frozen code are still what the record says they are."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from labwright.core.errors import BadInput
from labwright.core.file_watch import InputsChanged
from labwright.core.files import differences, hash_file, hash_value, is_json, read_text
from labwright.core.large_data import LargeData, hash_inputs
from labwright.core.run_folder import RunFolder
from labwright.experiments.data import FETCHED, IGNORED
from labwright.experiments.design import Experiment
from labwright.experiments.frozen_code import Frozen, code_files, code_folder, select_code
from labwright.pipeline.data_sets import ARRIVING, RECORDS

_SHOWN = 5


def changed_inputs(folder: RunFolder) -> list[str]:
    """Return a sentence for each file under inputs/ that is not as the user gave it, or as the run fetched it."""
    found = hash_inputs(folder.inputs)
    found |= {path.relative_to(folder.inputs).as_posix(): "" for path in folder.inputs.rglob("*") if path.is_symlink()}
    recorded = {**_fetched(folder), **folder.state.inputs}
    found = {name: digest for name, digest in found.items() if name in recorded or Path(name).name != IGNORED}
    return list(differences(recorded, found, "inputs/"))


def require_inputs(folder: RunFolder) -> None:
    """Raise InputsChanged if any input was changed, added or removed."""
    if faults := changed_inputs(folder):
        raise InputsChanged(
            f"The run's inputs are not those that it began with. {listed(faults)}",
            "Put the files back as they were, and remove any that were added. To use other inputs, start a new run.",
        )
    LargeData(folder.inputs / "data").require(folder.root)


def require_unchanged(folder: RunFolder, frozen: Frozen | None) -> None:
    """Refuse to seal a run whose inputs, or whose code as it was last `frozen`, have changed."""
    require_inputs(folder)
    if frozen:
        for code in sorted({frozen.source, *frozen.code.values()}):
            require_code(folder.root, code, frozen.plan.experiments)


def listed(faults: Sequence[str]) -> str:
    """Join the first few faults into one text, and count the rest."""
    more = f" {len(faults) - _SHOWN} more files differ." if faults[_SHOWN:] else ""
    return " ".join(faults[:_SHOWN]) + more


def _fetched(folder: RunFolder) -> dict[str, str]:
    """Return the recorded hash of each fetched file, by its path under inputs/."""
    hashes: dict[str, str] = {}
    for record in sorted((folder.root / RECORDS).glob("[!.]*")):
        place = f"data/{FETCHED}/{record.stem}"
        if record.suffix == ".json" or (record.suffix == ARRIVING and (folder.inputs / place).exists()):
            if not is_json(record):
                raise BadInput(
                    f"{RECORDS}/{record.name} is damaged.", f"Restore it, or remove both it and inputs/{place}/."
                )
            hashes |= {f"{place}/{name}": digest for name, digest in json.loads(read_text(record))["files"].items()}
    return hashes


def is_frozen(root: Path, code: str) -> bool:
    """Whether code/CODE/ holds the files from which it got its name."""
    folder = code_folder(root, code)
    return folder.is_dir() and hash_value(_hashes(code_files(folder)))[:16] == code


def original_code(root: Path, code: str, experiments: Sequence[Experiment]) -> dict[str, Path] | None:
    """Find an unchanged copy, in the run folder, of the files that were frozen as code/CODE/."""
    for files in _copies_of_code(root):
        for experiment in (None, *experiments):
            with suppress(BadInput, OSError):
                chosen = select_code(experiment, files) if experiment else files
                if hash_value(_hashes(chosen))[:16] == code:
                    return chosen
    return None


def changed_code(root: Path, code: str, experiments: Sequence[Experiment]) -> list[str]:
    """Return a sentence for each file of code/CODE/ that is not as it was frozen."""
    if is_frozen(root, code):
        return []
    faults, folder = [f"code/{code}/ is not the code that was frozen."], code_folder(root, code)
    if original := original_code(root, code, experiments):
        faults += differences(
            _hashes(original), _hashes(code_files(folder) if folder.is_dir() else {}), f"code/{code}/"
        )
    return faults


def require_code(root: Path, code: str, experiments: Sequence[Experiment]) -> None:
    """Raise InputsChanged if code/CODE/ is not as it was frozen, saying where its originals are."""
    if faults := changed_code(root, code, experiments):
        remedy = "Put the files back as they were."
        if original := original_code(root, code, experiments):
            name, path = next(iter(original.items()))
            remedy += f" Their originals are in {path.relative_to(root).as_posix().removesuffix(name)}."
        raise InputsChanged(listed(faults), f"{remedy} To use other code, start a new run.")


def _copies_of_code(root: Path) -> Iterator[dict[str, Path]]:
    for folder in (*root.glob("inputs/code"), *root.glob("code/*"), *root.glob("stage-*/*/workspace")):
        with suppress(OSError):
            yield code_files(folder)


def _hashes(files: Mapping[str, Path]) -> dict[str, str]:
    return {name: hash_file(path) for name, path in files.items()}
