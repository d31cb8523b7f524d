"""Lists the venues that a paper can be laid out for and the files made so far, and queues an export."""

import shutil
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from ninja import Schema

from labwright.core.errors import BadInput
from labwright.fields.plugin import venues_in
from labwright.paper.venues import ARTICLE, VenueRules, find_venue, venue_folders
from labwright.sandbox.outputs import tree_size
from labwright.web.accounts.quotas import require_storage
from labwright.web.finished import jobs
from labwright.web.finished.work import UPLOADED
from labwright.web.jobs import queue
from labwright.web.models import Run
from labwright.web.research import uploads
from labwright.web.research.schemas import RequestBody, Uploads
from labwright.web.research.tracking import state_of
from labwright.web.viewer.files import is_file

_FILES = {"word": "paper.docx", "pdf": "paper.pdf", "latex": "source.zip"}
_FOR_ANY_JOURNAL = (ARTICLE, "lifesci")
_LARGEST_STYLE, _LARGEST_KIT_MB = 1_000_000, 100


class VenueChoice(RequestBody):
    venue: str = ARTICLE
    """The `id` of one of the run's venues."""


class VenueOut(Schema):
    id: str
    name: str
    about: str
    files: dict[str, str]
    """The paths of those of `word`, `pdf` and `latex` that have been made for this version."""
    notes: list[str]
    """What was amiss when they were made."""


def has_tex() -> bool:
    return shutil.which("latexmk") is not None


def venues_of(run: Run) -> list[VenueOut]:
    """List the venues, the likeliest first.

    An imported run has none: reading its own would run a stranger's templates in the server.
    """
    if run.imported:
        return []
    notes, found = _notes(run), []
    folders = venue_folders(offered := venues_in(run.folder / "field"))
    likely = [_written_for(run), *offered, *_FOR_ANY_JOURNAL]
    for name in dict.fromkeys(name for name in (*likely, *folders) if name in folders):
        folder = folders[name]
        rules, paths = _rules(folder), {kind: f"deliverables/venues/{name}/{file}" for kind, file in _FILES.items()}
        files = {kind: path for kind, path in paths.items() if is_file(run.folder, path)}
        found.append(VenueOut(id=name, name=rules.name, about=_about(rules), files=files, notes=notes.get(name, [])))
    return found


def _written_for(run: Run) -> str:
    try:
        return state_of(run).settings.venue or ARTICLE
    except BadInput:  # Its paper can still be read.
        return ARTICLE


@lru_cache(maxsize=64)
def _rules(folder: Path) -> VenueRules:
    return find_venue(folder.name, {folder.name: folder}).rules


def _about(rules: VenueRules) -> str:
    said = [
        rules.words and f"up to {rules.words:,} words",
        rules.pages and f"up to {rules.pages} pages",
        rules.line_numbers and "numbered lines",
        rules.anonymous and "anonymous",
        "citations by number" if rules.citations == "numeric" else "citations by author and year",
    ]
    return ", ".join(map(str, filter(None, said))).capitalize()


def _notes(run: Run) -> dict[str, list[str]]:
    """Collect the latest notes on each venue, from the jobs since the paper was last written."""
    since = takewhile(lambda job: job.action in jobs.WHILE_WORKING, run.jobs.order_by("-id")[:100])
    results = [job.result for job in since if job.action in (jobs.SIGN, jobs.EXPORT) and job.result]
    return {venue: notes for result in reversed(results) for venue, notes in result.items()}


def export(run: Run, choice: VenueChoice, files: Uploads) -> None:
    jobs.require_finished(run)
    if choice.venue not in (known := [venue.id for venue in venues_of(run)]):
        raise BadInput(f"There is no venue {choice.venue[:100]!r}.", f"Choose from {', '.join(known)}.")
    if files["csl"][1:] or any((style.size or 0) > _LARGEST_STYLE for style in files["csl"]):
        raise BadInput("The citation style must be one .csl file, of up to 1 MB.")
    with uploads.scratch(run.owner) as place:
        (given := place / "given").mkdir()
        uploads.save(files["csl"], given / "csl")
        for number, file in enumerate(files["kit"]):
            if (file.name or "").lower().endswith((".zip", ".gz", ".tgz")):
                uploads.unpack(file, given / "kit" / str(number), run.owner)
            else:
                uploads.save([file], given / "kit" / str(number))
        if (size := tree_size(given)) > _LARGEST_KIT_MB * 1e6:
            raise BadInput(f"The style files take over {_LARGEST_KIT_MB} MB.", "Upload only the .cls and .sty files.")
        require_storage(run.owner, size)
        asked = {"venue": choice.venue, "sandbox": jobs.sandbox_settings(), "charged": False}
        queue.enqueue_with_files(run, jobs.EXPORT, given, UPLOADED, **asked)
