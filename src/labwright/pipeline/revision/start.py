"""Begins a revision. From then on it is an ordinary run, which `resume` carries on."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from labwright.core.errors import BadInput
from labwright.core.event_log import Listener
from labwright.core.files import slug, write_text
from labwright.core.large_data import LargeData
from labwright.core.manifest import MANIFEST_FILE
from labwright.core.run_folder import Return, RunFolder
from labwright.core.stages import LAST_STAGE, Stage
from labwright.pipeline.deliverables import replacing
from labwright.pipeline.intake.credentials import Secrets
from labwright.pipeline.revision.reviews import read_reviews
from labwright.pipeline.revision.versions import READS_THE_REVIEWS, REPLACED, can_discard, kept_at, version_of
from labwright.pipeline.rewind import unseal
from labwright.pipeline.start import PathLike, Paths, aresume, as_paths, change_settings
from labwright.pipeline.status import RunStatus
from labwright.pipeline.steering.advice import without_private_values
from labwright.pipeline.write_up import ways_to_a_paper
from labwright.sandbox import collect, remove_tree


def revise(run: PathLike, feedback: Paths, **options: Any) -> RunStatus:
    """Revise a finished paper: `arevise`, for code that has no event loop."""
    return asyncio.run(arevise(run, feedback, **options))


async def arevise(run: PathLike, feedback: Paths, *, on_event: Listener | None = None, **settings: Any) -> RunStatus:
    """Make a new version of a finished paper from reviews. `feedback` is a file or a list of files.

    The run's settings hold, but for those given, as for `resume`.
    """
    folder = await asyncio.to_thread(new_version, run, feedback, **settings)
    return await aresume(folder.root, on_event=on_event)


def new_version(run: PathLike, feedback: Paths, *, keep_budget: bool = True, **settings: Any) -> RunFolder:
    """Archive the finished version with its reviews, and set the run to resume by reading them."""
    folder, files = RunFolder.open(Path(run)), as_paths(feedback)
    if not files:
        raise BadInput("There are no reviews.", "Give at least one file with --feedback.")
    reviews = read_reviews(files)
    with folder.hold():
        state = folder.state
        if state.kind != "research":
            remedy = ways_to_a_paper(folder.deliverables / "results_table.csv") if state.kind == "experiment" else ""
            raise BadInput(f"{folder.root} is no research run, so it has no paper to revise.", remedy)
        require_a_sound_version(folder)
        LargeData(folder.inputs / "data").require(folder.root)
        state.recording = None  # it has no reply to these reviews
        if not keep_budget:  # it would bar a model whose price is unknown
            state.settings.budget = None
        change_settings(folder, settings)
        with keeping_the_version(folder) as kept:
            secrets = Secrets()
            for number, (file, review) in enumerate(zip(files, reviews, strict=True), start=1):
                place = kept / "feedback" / f"{number:03}-{slug(file.stem) or 'review'}{file.suffix.lower()}"
                if (text := without_private_values(review, folder)) == review:
                    secrets.copy_masked(file, place)
                else:
                    write_text(place.with_suffix(".txt"), secrets.mask(text))
        reason = "The paper has been reviewed."
        back = Return(origin=LAST_STAGE, target=READS_THE_REVIEWS, reason=reason, after=len(state.finished))
        begin_version(folder, back)
    return folder


def begin_version(folder: RunFolder, back: Return) -> None:
    """Set a run, whose finished version has been archived, to resume where this return leads."""
    folder.state.returns.append(back)
    folder.state.status, folder.state.stage = "running", Stage(back.target).name
    folder.save()
    unseal(folder)


def require_a_sound_version(folder: RunFolder) -> None:
    """Raise BadInput unless the run is finished, and verifies. Its large data are left for the caller to check."""
    if folder.state.status != "done":
        version, work = version_of(folder.state), "paper" if folder.state.kind == "research" else "experiment"
        back = ", or restore the last version with `labwright discard`" if can_discard(folder.state) else ""
        raise BadInput(f"Version {version} of the {work} is not finished.", f"Go on with `labwright resume`{back}.")
    # Loaded only now: it takes seconds, and other bad input should be refused at once.
    from labwright.pipeline.verify import verify

    faults, kept = verify(folder.root, large_data=False), kept_at(folder.root, version_of(folder.state))
    is_ours = any((kept / name).is_dir() for name in ("feedback", "inputs"))
    if is_ours and all(fault.startswith(f"versions/{kept.name}/") for fault in faults):
        remove_tree(kept)  # a spare copy, left by a process that was killed as it began or discarded a version
    elif faults:
        raise BadInput(
            f"The run no longer verifies, so nothing is built on it. {faults[0]}",
            "Undo that, and keep your own files outside the run folder. `labwright verify` lists every fault.",
        )


@contextmanager
def keeping_the_version(folder: RunFolder) -> Iterator[Path]:
    """Copy the finished version to versions/N/, with what the block adds to the folder that it is given.

    It is built where the manifest does not look, so that an interruption leaves a run that verifies.
    """
    with replacing(kept_at(folder.root, version_of(folder.state)), folder.root) as new:
        yield new
        for name in (*REPLACED, "run.json", MANIFEST_FILE):
            collect(folder.root / name, new / name)
