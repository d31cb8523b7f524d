"""Decides which data a shell, a preview or a trial gets. Nothing else may name a folder of data for them."""

from pathlib import Path

from labwright.core.large_data import files_in
from labwright.core.run_folder import RunFolder, RunState
from labwright.experiments.data import hash_of_given

SHOWN = "blinding/shown"
"""Under inputs/: the masked copy, or the explored part."""
WITHHELD = "blinding/withheld"
"""Under inputs/: the units that the registered tests run on."""


def is_hidden(state: RunState) -> bool:
    """Whether the real values are still closed to every model and every trial."""
    return state.blinding is not None and state.blinding.opened is None


def visible_data(folder: RunFolder) -> Path:
    """Return the folder that a shell or a trial may have as data/ now."""
    return folder.inputs / (SHOWN if is_hidden(folder.state) else "data")


def visible_files(folder: RunFolder) -> dict[str, Path]:
    """Return those of the user's data files that are there now, by the names under which code opens them."""
    there = {f"data/{name}": path for name, path in files_in(visible_data(folder)).items()}
    return {name: there[name] for name in folder.state.inputs if name in there}


def tested_data(folder: RunFolder) -> Path:
    """Return the folder that the experiments of the registered tests get now: the withheld units, once opened."""
    blinding = folder.state.blinding
    return folder.inputs / WITHHELD if blinding and blinding.withhold and blinding.opened else visible_data(folder)


def data_hash(state: RunState, part: str = "data") -> str:
    """Return the hash that a trial records when its data are this folder under inputs/."""
    files = {name.removeprefix(f"{part}/"): own for name, own in state.inputs.items() if name.startswith(f"{part}/")}
    return hash_of_given(files)
