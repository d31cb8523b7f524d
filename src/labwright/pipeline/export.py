"""A run's paper for a venue, under deliverables/venues/. No model is asked, and no trial is run."""

import asyncio
import json
import os
import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from labwright.core.disk import move
from labwright.core.errors import BadInput, DiskFull, LabwrightError, RunFailed
from labwright.core.files import hash_files, read_text, write_json
from labwright.core.front_matter import FrontMatter
from labwright.core.manifest import MANIFEST_FILE, current_hashes
from labwright.core.settings import Settings, load_settings
from labwright.paper.render.csl import read_style
from labwright.paper.venue_export import Export, export_paper
from labwright.paper.venues import Venue, find_venue
from labwright.pipeline.deliverables import keep_files, replacing
from labwright.pipeline.finished import open_finished
from labwright.pipeline.history import History
from labwright.pipeline.paper_inputs import published_paper
from labwright.pipeline.signing import read_signature, require_printable, sign
from labwright.pipeline.stages.publish.outputs import Publication
from labwright.pipeline.venue import venue_of
from labwright.pipeline.write_up import ways_to_a_paper
from labwright.sandbox import Sandbox, choose_sandbox

if TYPE_CHECKING:
    from labwright.pipeline.run import Run

PathLike = str | os.PathLike[str]


def export(
    run: PathLike,
    venue: str | None = None,
    *,
    kit: PathLike | None = None,
    front_matter: PathLike | None = None,
    csl: PathLike | None = None,
    config: PathLike | None = None,
) -> Path:
    """Lay a finished paper out for a venue, and return the folder of its files.

    Python's warnings say what is amiss. If the PDF cannot be made, it writes the other files and raises `RunFailed`. It
    runs an event loop of its own, so from a notebook or asynchronous code call it in a thread.
    """
    kit, front_matter, csl, config = (None if path is None else Path(path) for path in (kit, front_matter, csl, config))
    folder, result = asyncio.run(export_run(Path(run), venue, kit, load_settings({}, config), front_matter, csl))
    for warning in result.warnings:
        warnings.warn(warning, stacklevel=2)
    if result.failure:
        raise RunFailed(f"There is no PDF. {result.failure}", f"The other files are in {folder}.")
    return folder


async def export_run(
    root: Path,
    name: str | None,
    kit: Path | None,
    settings: Settings,
    front_matter: Path | None = None,
    csl: Path | None = None,
) -> tuple[Path, Export]:
    """Export a finished run's paper for a venue, by default its own, and return the folder and the result.

    `front_matter` signs the run's paper from now on. The run may be a stranger's, so the sandbox is the one that these
    settings choose.
    """
    front, style = front_matter and read_signature(front_matter), read_style(csl) if csl else ""
    run = _open_with_a_paper(root)
    venue = find_venue(name, run.field.venues(run.root)) if name is not None else venue_of(run)
    with run.folder.hold():
        sealed = _checked_manifest(run)
        if front:
            run.state.front_matter = run.folder.state.front_matter = front
        sandbox = await choose_sandbox(settings.sandbox, settings.image)
        result = await _write_export(run, venue, kit, sandbox, sealed, style)
        if front and (kept := sign(run)):
            result.warnings.append(kept)
    return _venue_folder(run, venue), result


def sign_run(root: Path, front: FrontMatter) -> None:
    """Print a finished run's paper again with these authors and declarations. No venue's files are made."""
    require_printable(front, "the text that you gave")
    with (run := _open_with_a_paper(root)).folder.hold():
        _checked_manifest(run)
        run.state.front_matter = run.folder.state.front_matter = front
        sign(run)


def _open_with_a_paper(root: Path) -> History:
    if (run := open_finished(root)).latest(Publication) is None:
        remedy = ways_to_a_paper(root / "deliverables/results_table.csv")
        raise BadInput(f"The run in {root} is an experiment, and has no paper to export.", remedy)
    return run


async def export_for_its_venue(run: "Run") -> None:
    """Export the paper for the venue in the run's settings, as the run's last step.

    The paper is finished and checked, so a failure here is a warning.
    """
    kit = Path(run.settings.venue_kit) if run.settings.venue_kit else None
    try:
        venue = venue_of(run)
        result = await _write_export(run, venue, kit, (await run.lab()).sandbox)
    except DiskFull:
        raise
    except LabwrightError as error:
        run.say(f"The paper was not exported. {error}", warning=True)
        return
    for warning in filter(None, [*result.warnings, result.failure]):
        run.say(warning, warning=True)
    run.say(f"The files for {venue.rules.name} are in {_venue_folder(run, venue)}.")


def _checked_manifest(run: History) -> dict[str, str]:
    """Read the manifest, and raise BadInput if a file that the paper is made from has changed."""
    remedy = "`labwright verify` says more."
    try:
        sealed: dict[str, str] = dict(json.loads(read_text(run.root / MANIFEST_FILE)))
    except (OSError, ValueError, TypeError) as error:
        raise BadInput(f"{run.root / MANIFEST_FILE} is missing or damaged.", remedy) from error
    now = current_hashes(run.folder)
    for file, digest in sealed.items():
        if now.get(file) != digest and not file.startswith("deliverables/"):
            raise BadInput(f"{file} has changed since the run finished, so no paper is made from it.", remedy)
    return sealed


async def _write_export(
    run: History,
    venue: Venue,
    kit: Path | None,
    sandbox: Sandbox,
    sealed: dict[str, str] | None = None,
    style: str = "",
) -> Export:
    """Write the venue's files, and add them to the `sealed` manifest of a finished run.

    A failure leaves the manifest, and any earlier export, as they were.
    """
    paper = replace(published_paper(run), style=style)
    place, pending = _venue_folder(run, venue), run.root / ".manifest.partial"
    try:
        with replacing(place, run.root) as new:
            result = await export_paper(paper, venue, kit, sandbox, new)
            if sealed is not None:
                # Only the new files join the manifest: sealing it anew would hide a change to any other.
                ours = f"{place.relative_to(run.root).as_posix()}/"
                found = {ours + file: digest for file, digest in hash_files(place).items()}
                changed = [file for file in found if found[file] != sealed.get(file)]
                if kept := keep_files(run.root, (Path(file).relative_to("deliverables") for file in changed)):
                    result.warnings.append(kept)
                others = {file: digest for file, digest in sealed.items() if not file.startswith(ours)}
                write_json(pending, others | {ours + file: digest for file, digest in hash_files(new).items()})
        if sealed is not None:
            move(pending, run.root / MANIFEST_FILE)
    finally:
        pending.unlink(missing_ok=True)
    return result


def _venue_folder(run: History, venue: Venue) -> Path:
    place = run.folder.deliverables / "venues" / venue.id
    if place.parent.resolve() != place.parent:
        raise BadInput(f"{place.parent} leads through a link, so nothing is written there.")
    return place
