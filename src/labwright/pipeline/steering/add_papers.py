"""Gives further papers to a run that waits for a decision on its sources."""

import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from labwright.core.errors import BadInput
from labwright.core.events import Steered
from labwright.core.files import hash_file
from labwright.core.run_folder import Visit
from labwright.core.stages import FIRST_STAGE, Stage
from labwright.literature.library import read_library
from labwright.pipeline.intake.inputs import Inputs
from labwright.pipeline.rewind import drop_visits, visits_before
from labwright.pipeline.steering.decision_log import record_acts
from labwright.pipeline.steering.decisions import awaited, open_to_steer


def add_papers(run: str | os.PathLike[str], papers: Sequence[Path], *, at: Visit | None = None) -> None:
    """Add papers or bibliographies at the gate of the sources. A file that cannot be read refuses them all.

    The run returns to its start, since the criteria and the approach may rest on the papers.
    """
    with open_to_steer(run) as (folder, log):
        state, visit, inputs = folder.state, awaited(folder.state, at), Inputs()
        if visit.stage != Stage.literature_screen:
            raise BadInput("Papers can be added only while the run waits for a decision on its sources.")
        if state.recording:
            raise BadInput("The demo's recorded replies cannot take up other papers.")
        inputs.add("papers", papers)
        _require_readable(list(inputs.files.values()))
        drop_visits(folder, visits_before(state, FIRST_STAGE))
        given, inputs.files = inputs.files, {}
        for name, path in given.items():
            inputs.files[_free_name(name, {*state.inputs, *inputs.files})] = path
        try:
            inputs.copy(folder.inputs)
            state.inputs |= {name: hash_file(folder.inputs / name) for name in inputs.files}
        except BaseException:
            for name in inputs.files:
                (folder.inputs / name).unlink(missing_ok=True)
            raise
        said = f"Added: {', '.join(name.removeprefix('papers/') for name in inputs.files)}."
        state.stage = FIRST_STAGE.name
        state.set_status("paused", said)
        record_acts(
            folder, log, Steered(action="edit", by="person", stage=visit.stage, version=visit.version, text=said)
        )


def _require_readable(files: list[Path]) -> None:
    library = read_library(files)
    usable = {entry.file for entry in library if not entry.error}
    usable |= {listing.path.name for entry in library if not entry.error for listing in entry.listings}
    if faults := {entry.file: entry.error for entry in library if entry.file not in usable}:
        causes = " ".join(f"{file} cannot be used: {why}." for file, why in faults.items())
        raise BadInput(causes, "Nothing was added.")


def _free_name(name: str, taken: set[str]) -> str:
    """Return the name, with a number if it is taken, as by the scan that this file replaces."""
    path = Path(name)
    numbered = (path.with_stem(f"{path.stem}-{number}").as_posix() for number in count(2))
    return next(each for each in numbered if each not in taken) if name in taken else name
