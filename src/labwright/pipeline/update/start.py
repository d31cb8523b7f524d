"""Begins an update. From then on it is an ordinary run, which `resume` carries on."""

import asyncio
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from labwright.core.data_update import DataUpdate
from labwright.core.disk import move
from labwright.core.errors import BadInput
from labwright.core.event_log import Listener
from labwright.core.large_data import LargeData, files_in, hash_data_files, hash_inputs
from labwright.core.run_folder import Return, RunFolder
from labwright.core.stages import LAST_STAGE, Stage, stages_between
from labwright.experiments.data import FETCHED
from labwright.fields.experiment_modes import OWN_LOOP
from labwright.pipeline.blinding.folders import SHOWN, WITHHELD
from labwright.pipeline.deliverables import replacing
from labwright.pipeline.intake.inputs import Inputs, describe_left_out
from labwright.pipeline.intake.pseudonyms import pseudonymise_again
from labwright.pipeline.knowledge import notes_folder
from labwright.pipeline.revision.start import begin_version, keeping_the_version, require_a_sound_version
from labwright.pipeline.start import PathLike, Paths, aresume, as_paths, change_settings
from labwright.pipeline.status import RunStatus
from labwright.pipeline.update.matching import compare_files, match_files
from labwright.pipeline.update.report import Changes, read_changes
from labwright.sandbox import collect, remove_tree

_REDONE = (Stage.experiment_run, Stage.result_analysis, *stages_between(Stage.paper_revision, LAST_STAGE))


@dataclass(frozen=True)
class UpdateStatus(RunStatus):
    """Where an updated run stands, with what the new data changed."""

    changes: Changes | None
    """What `changes.json` holds: `version`, `data`, `verdicts`, `numbers`, `tables`, `figures`, `removed_sentences`,
    `added_sentences` and `unchecked_sentences`."""


def update(run: PathLike, data: Paths, **options: Any) -> UpdateStatus:
    """Run a finished study on new data: `aupdate`, for code that has no event loop."""
    return asyncio.run(aupdate(run, data, **options))


async def aupdate(run: PathLike, data: Paths, *, on_event: Listener | None = None, **options: Any) -> UpdateStatus:
    """Make a new version of a finished study from corrected or further data: a path, or a list of paths.

    The keywords are `replaces` and `add`, as for `labwright update`, and settings as for `resume`.
    """
    folder = await asyncio.to_thread(new_update, run, data, **options)
    return UpdateStatus(**vars(await aresume(folder.root, on_event=on_event)), changes=read_changes(folder.root))


def new_update(
    run: PathLike, data: Paths, *, replaces: str | None = None, add: bool = False, **settings: Any
) -> RunFolder:
    """Archive the finished version with its data, take the new data in, and set the run to resume with its trials.

    A file with a new name `replaces` the one named, or with `add` is a further one.
    """
    folder = RunFolder.open(Path(run))
    inputs = Inputs(own_folders=[notes_folder(folder.state.settings.knowledge_dir)])
    inputs.add("data", as_paths(data))
    if not inputs.files:
        raise BadInput("There are no new data.", "Give at least one file with --data.")
    with folder.hold():
        _require_code_that_read_data(folder)
        require_a_sound_version(folder)
        folder.state.recording = None  # it has no reply about these data
        change_settings(folder, settings)
        with replacing(folder.inputs, folder.root) as new:
            record = _take_in(folder, inputs, new, replaces, add)
            with keeping_the_version(folder) as kept:
                collect(folder.inputs, kept / folder.inputs.name)
            folder.state.inputs = {
                name: digest for name, digest in hash_inputs(new).items() if not name.startswith(f"data/{FETCHED}/")
            }
            back = Return(
                origin=LAST_STAGE,
                target=Stage.experiment_run,
                reason="The data have been updated.",
                after=len(folder.state.finished),
                redo=list(_REDONE),
                update=record,
            )
            begin_version(folder, back)
    return folder


def _require_code_that_read_data(folder: RunFolder) -> None:
    state = folder.state
    if not any(name.startswith("data/") for name in state.inputs):
        raise BadInput(f"{folder.root} was given no --data, so there are none to update.", "Start a new run.")
    if state.settings.experiment_mode != OWN_LOOP:
        raise BadInput("An outside agent did this study, so it has no frozen code to run again.", "Start a new run.")
    if state.status == "done" and all(visit.stage != Stage.experiment_run for visit in state.finished):
        raise BadInput("This study ran no code, so there is none to run on new data.", "Start a new run.")


def _take_in(folder: RunFolder, inputs: Inputs, target: Path, replaces: str | None, add: bool) -> DataUpdate:
    """Fill `target` with the run's inputs as they are to be, and return the record of the change."""
    state, arrived = folder.state, target.with_name("arrived")
    pseudonymise_again(state, inputs)
    inputs.copy(arrived, state.settings.copy_data_mb)
    old = {name: path for name, path in files_in(folder.inputs / "data").items() if f"data/{name}" in state.inputs}
    # A large file may have been corrected where it lies. Then nothing is left to compare the new one with.
    lost = LargeData(folder.inputs / "data").faults()
    old |= dict.fromkeys(lost, Path(os.devnull))
    new, hashes = files_in(arrived / "data"), hash_data_files(arrived / "data")
    files = [
        compare_files(given, name, new[given], old.get(name), state.unit)
        for given, name in match_files(new, old, replaces=replaces, add=add).items()
        if hashes[given] != state.inputs.get(f"data/{name}")
    ]
    if not files:
        raise BadInput("The run already has exactly these data, so nothing would change.")
    collect(folder.inputs, target)
    large, new_large = LargeData(target / "data"), LargeData(arrived / "data")
    for file in files:
        if Path(file.name).parts[0] == FETCHED:
            raise BadInput(f"{file.given} cannot be given, since data/{FETCHED}/ holds what the study downloaded.")
        if file.given in new_large.files:
            (target / "data" / file.name).unlink(missing_ok=True)
            large.take(file.name, new_large, file.given)
        else:
            move(new[file.given], target / "data" / file.name)
            large.files.pop(file.name, None)
    new_large.forget()
    large.require(folder.root)
    large.save()
    if state.blinding and state.blinding.withhold:
        from labwright.pipeline.blinding.copies import withhold_again

        remove_tree(target / WITHHELD)
        withhold_again(state, target / "data", target / SHOWN, target / WITHHELD)
    notices = [f"{fault} Until it is back, the last version cannot be verified." for fault in lost.values()]
    return DataUpdate(files=files, notices=[*describe_left_out(inputs.left_out), *notices[:5]])
