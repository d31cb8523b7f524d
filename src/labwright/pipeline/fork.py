"""`labwright fork`: copies a run as it stood before a stage, with its trials and its record of what was seen."""

import asyncio
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from labwright.core.disk import move, reporting_full_disk, sync_tree
from labwright.core.errors import BadInput
from labwright.core.event_log import EventLog, Listener
from labwright.core.events import Decider, Notice
from labwright.core.manifest import KEPT_FOR_THE_USER, MANIFEST_FILE
from labwright.core.run_folder import Parent, RunFolder, RunState, require_empty
from labwright.core.stages import Stage, stage_number
from labwright.experiments.frozen_code import copy_files, store_code_once
from labwright.pipeline.history import History
from labwright.pipeline.integrity import require_inputs
from labwright.pipeline.revision.versions import kept_at, version_of, version_returns
from labwright.pipeline.rewind import (
    drop_visits,
    stages_to_fork_from,
    visited_stages,
    visits_before,
    visits_before_the_update,
)
from labwright.pipeline.start import PathLike, aresume, change_settings
from labwright.pipeline.status import RunStatus, status
from labwright.pipeline.steering.advice import leave_advice
from labwright.sandbox import remove_tree

Advice = Mapping[str | int, str] | Iterable[tuple[str | int | None, str]]

_THE_PARENTS_OWN = (".lock", ".scratch", "relay", "deliverables", "questions", MANIFEST_FILE, KEPT_FOR_THE_USER)


def fork(run: PathLike, from_stage: str | int, out: PathLike, **options: Any) -> RunStatus:
    """Copy a run, and redo it from a stage: `afork`, for code that has no event loop."""
    return asyncio.run(afork(run, from_stage, out, **options))


async def afork(
    run: PathLike,
    from_stage: str | int,
    out: PathLike,
    *,
    paused: bool = False,
    to_stage: str | int | None = None,
    on_event: Listener | None = None,
    **options: Any,
) -> RunStatus:
    """Copy a run to `out`, and redo it there from a stage, unless it is to stay `paused`. The run is only read.

    The keywords are `guide`, as for `run`, and settings as for `resume`.
    """
    last = None if to_stage is None else stage_number(to_stage)
    folder = await asyncio.to_thread(new_fork, run, from_stage, out, **options)
    return status(folder.root) if paused else await aresume(folder.root, to_stage=last, on_event=on_event)


def new_fork(
    run: PathLike, from_stage: str | int, out: PathLike, *, guide: Advice = (), by: Decider = "person", **settings: Any
) -> RunFolder:
    """Make a fork's folder, whole or not at all. No stage is run."""
    parent, stage, target = RunFolder.open(Path(run)), stage_number(from_stage), Path(out).resolve()
    if parent.state.kind == "check":
        raise BadInput(f"{run} holds the record of a check, which has no stages to fork from.")
    if target.is_relative_to(parent.root):
        raise BadInput(f"{out} lies inside the run that is forked.", "Choose an --out beside it.")
    require_empty(Path(out))
    kept = _visits_to_keep(parent.state, stage)
    _require_at_rest(parent)
    require_inputs(parent)
    try:
        with reporting_full_disk(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".fork-", dir=target.parent) as scratch:
                folder = RunFolder(Path(scratch, "run"), parent.state.model_copy(deep=True))
                _copy(parent.root, folder.root)
                _require_at_rest(parent)
                _take_back(folder, parent, stage, kept)
                change_settings(folder, settings)
                folder.save()
                EventLog(folder.logs).emit(Notice(text=folder.state.message))
                for where, text in guide.items() if isinstance(guide, Mapping) else guide:
                    if (passed := leave_advice(folder.root, text, where, by=by)[1]) and passed < stage:
                        raise BadInput(f"The fork keeps {Stage(passed).name}, so advice for it would go unread.")
                store_code_once(folder.root, map(folder.path, folder.state.finished), at_rest=True)
                sync_tree(folder.root)
                move(folder.root, target)
    except OSError as error:
        raise BadInput(f"The fork could not be made: {error}.") from error
    return RunFolder.open(target)


def _visits_to_keep(state: RunState, stage: Stage) -> int:
    visited, ever = visited_stages(state), state.versions
    if state.kind == "research" and Stage.resource_planning in ever and Stage.experiment_run not in ever:
        raise BadInput(
            "The run has drawn its seeds and has yet to run them, so a fork would show its results ahead of it.",
            f"First resume it with --to-stage {Stage.result_analysis.name}.",
        )
    names = ", ".join(each.name for each in stages_to_fork_from(state))
    if stage not in visited:
        if state.status != "done" and not state.current and stage == max(visited, default=0) + 1:
            return len(state.finished)
        raise BadInput(f"The run has not been through {stage.name}.", f"Choose from: {names}." if names else "")
    kept = visits_before(state, stage)
    if kept < visits_before_the_update(state):
        raise BadInput(
            f"The stage {stage.name} was last done before the data were updated, and a fork has the latest data.",
            f"Choose from: {names}. Or start a new run on these data." if names else "Resume the update first.",
        )
    return kept


def _require_at_rest(parent: RunFolder) -> None:
    if parent.status() == "running" or RunFolder.open(parent.root).state != parent.state:
        raise BadInput(f"Another process is working in {parent.root}.", "Wait for it, or stop it.")


def _copy(source: Path, target: Path) -> None:
    """Copy a run's record. No link is followed, and the source is not so much as made readable."""
    for place, folders, files in os.walk(source, onerror=_raise):
        here = Path(place).relative_to(source)
        folders[:], files = (
            [name for name in names if (here / name).as_posix() not in _THE_PARENTS_OWN] for names in (folders, files)
        )
        paths = (Path(place, name) for name in files)
        copy_files({path.name: path for path in paths if path.is_file() and not path.is_symlink()}, target / here)


def _raise(error: OSError) -> None:
    raise error


def _take_back(folder: RunFolder, parent: RunFolder, stage: Stage, kept: int) -> None:
    """Take a copy back to its first `kept` visits, as `resume --from-stage` would, and out of any later versions."""
    from labwright.pipeline.registration import confirmed_tests  # Loaded last: it takes seconds.

    state = folder.state
    confirmed = confirmed_tests(History(parent)) if state.kind == "research" else {}
    state.parent = Parent(folder=str(parent.root), stage=stage, confirmed=confirmed)
    later = [back for back in version_returns(state) if back.after > kept]
    state.returns = [back for back in state.returns if back not in later]
    for version in range(version_of(state), version_of(parent.state)):
        remove_tree(kept_at(folder.root, version))
    if kept < len(visited_stages(state)):
        drop_visits(folder, kept)
        state.stage = stage.name
    state.set_status("paused", f"Forked from {parent.root} before {stage.name}.")
