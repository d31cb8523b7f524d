"""Takes corrected data for a finished study, and reads what they moved."""

from labwright import api
from labwright.core.errors import BadInput
from labwright.core.files import slug
from labwright.sandbox.outputs import tree_size
from labwright.web.access import Conflict, VisibleRun
from labwright.web.accounts.quotas import admit, require_storage
from labwright.web.finished import jobs
from labwright.web.jobs import queue
from labwright.web.jobs.in_request import run_in_child
from labwright.web.models import Run
from labwright.web.research import comments, options, steering, tracking, uploads
from labwright.web.research.schemas import Resumption, Uploads
from labwright.web.viewer.versions import VersionFolder, files_in


class NewData(Resumption):
    replaces: str | None = None
    """The run's data file that a single new file takes the place of. By default it is found by name and rows."""
    add: bool = False
    """Files with new names are further files, and replace none."""


def data_files(run: Run) -> list[str]:
    return [name.removeprefix("data/") for name in tracking.state_of(run).inputs if name.startswith("data/")]


def update(run: Run, wish: NewData, files: Uploads) -> None:
    """Begin a version on the uploaded data, and queue it. Data that cannot be used are refused within the request."""
    jobs.require_finished(run)
    comments.require_no_open_edit(run)
    if not data_files(run):
        raise Conflict("This study was given no data, so there are none to correct.", "Start a new run.")
    if not files["data"]:
        raise BadInput("No data were sent.", "Choose a file.")
    if wish.replaces and (wish.add or files["data"][1:]):
        raise BadInput("Only a single file, which is not a further one, can be said to replace another.")
    options.choose_model(run, wish)
    admit(run)
    with uploads.scratch(run.owner) as place:
        data = list(map(str, uploads.save(files["data"], place / "data")))
        require_storage(run.owner, tree_size(place))
        settings = options.job_settings(run) | {"replaces": wish.replaces, "add": wish.add}
        try:
            run_in_child(run, place, "finished.begin_update", data=data, settings=settings)
        finally:
            queue.refresh(run)
    steering.resume(run)


def changes_in(seen: VisibleRun, version: VersionFolder) -> "api.Changes | None":
    """Read what new data moved, if they began this version. Numbers outside the paper can be rows of the data."""
    if not version.has(api.CHANGES_FILE):
        return None
    changes = version.read_record(api.CHANGES_FILE, api.Changes)
    changes.numbers = [number for number in changes.numbers if number.in_text or seen.may_see("data")]
    return changes if changes.version == version.number else None


def _charts(version: VersionFolder) -> dict[str, str]:
    """Map the slug of each printed figure's name to the path of its picture."""
    pictures = (entry for entry in files_in(version.root, version.path("charts")) if entry.name.endswith(".png"))
    return {entry.name.removesuffix(".png").split("_", 2)[-1]: entry.path for entry in pictures}


def moved_charts(changes: "api.Changes", old: VersionFolder, new: VersionFolder) -> list[tuple[str, str]]:
    """Pair the pictures, before and now, of the figures that moved and that both papers print."""
    before, now = _charts(old), _charts(new)
    return [(before[name], now[name]) for name in map(slug, changes.figures) if name in before and name in now]
