"""Discards an unfinished revision or update, and restores the last version whole."""

import json
import re
from contextlib import suppress
from pathlib import Path

from labwright.core.disk import move
from labwright.core.errors import BadInput
from labwright.core.event_log import EventLog
from labwright.core.events import Notice, RunEnded
from labwright.core.files import read_text, write_bytes
from labwright.core.manifest import MANIFEST_FILE, current_hashes
from labwright.core.run_folder import RunFolder, RunState
from labwright.pipeline.deliverables import keep_files_without_a_copy, replacing
from labwright.pipeline.revision.versions import REPLACED, is_being_revised, kept_at, version_of, version_returns
from labwright.pipeline.start import PathLike
from labwright.sandbox import collect, remove_tree


def discard(run: PathLike) -> str:
    """Give up the unfinished version of a run, and return a sentence that says so. It is safe to repeat if killed.

    The log keeps what was done and spent, and blinded data that have been opened stay opened.
    """
    folder = RunFolder.open(Path(run))
    with folder.hold():
        state, version = folder.state, version_of(folder.state)
        if not is_being_revised(state):
            raise BadInput(
                f"{folder.root} has no unfinished revision or update.", "A finished version is never discarded."
            )
        if version_returns(state)[-1].reopened:
            raise BadInput(
                f"Version {version} has been finished once, and a finished version is never discarded.",
                "Go on with `labwright resume`, or change its text again with `labwright edit`.",
            )
        kept = kept_at(folder.root, version - 1)
        last, manifest = RunFolder.open(kept).state, (kept / MANIFEST_FILE).read_bytes()
        state.discarding = True
        folder.save()
        notice = keep_files_without_a_copy(folder.root)
        _restore_stage_folders(folder.root, last)
        _remove_what_is_new(folder, kept)
        for name in (*REPLACED, folder.inputs.name):
            _restore(kept / name, folder.root / name)
        write_bytes(folder.root / MANIFEST_FILE, manifest)
        log = EventLog(folder.logs)
        last.discarded, last.blinding = [*state.discarded, version_returns(state)[-1]], state.blinding
        folder.state, last.spend, last.parent = last, log.spend, state.parent
        folder.save()
        remove_tree(kept)
        with suppress(OSError):
            kept.parent.rmdir()
        said = f"Version {version} is discarded, and version {version - 1} is restored. {notice}".strip()
        log.emit(Notice(text=said))
        log.emit(RunEnded(status=last.status, message=last.message))
    return said


def _restore_stage_folders(root: Path, last: RunState) -> None:
    """Give the folder of each stage's last visit its name again, in place of a later visit's."""
    for stage, version in last.versions.items():
        live = root / f"stage-{stage:02}"
        if (renamed := Path(f"{live}_v{version}")).exists():
            remove_tree(live)
            move(renamed, live)


def _remove_what_is_new(folder: RunFolder, kept: Path) -> None:
    """Remove what the unfinished version added to the record. A file of the user's own elsewhere is left alone."""
    sealed = json.loads(read_text(kept / MANIFEST_FILE))
    known = {parent for name in sealed for parent in (Path(name), *Path(name).parents)}
    for name in current_hashes(folder).keys() - sealed.keys():
        if re.match(r"(stage-\d\d(_v\d+)?|trials|code|environments|datasets|set-aside|inputs)/|seeds\.json$", name):
            new = next(path for path in (*reversed(Path(name).parents), Path(name)) if path not in known)
            remove_tree(folder.root / (name if name.startswith("set-aside/") else new))


def _restore(copy: Path, place: Path) -> None:
    if copy.is_dir():
        with replacing(place, place.parent) as new:
            collect(copy, new)
    else:
        collect(copy, place)
