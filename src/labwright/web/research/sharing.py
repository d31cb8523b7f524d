"""Shows a run's inputs and settings to its owner, and previews, makes and revokes its shared link."""

import secrets
from copy import copy
from itertools import islice, takewhile

from django.db.models import Value
from django.db.models.functions import Coalesce
from django.http import HttpRequest
from ninja import Schema

from labwright import api
from labwright.core.run_folder import RunFolder
from labwright.web.access import VisibleRun
from labwright.web.config import web_settings
from labwright.web.link_parts import PARTS, Part, parts_given
from labwright.web.models import Run
from labwright.web.research.schemas import RequestBody
from labwright.web.research.tracking import state_of
from labwright.web.viewer.archive import walk
from labwright.web.viewer.visible import file_filter

_LISTED = 200
_FROM_A_FOLDER = 100
# The others name the server's folders, hosts and services.
SHOWN_SETTINGS = (
    *("model", "profile", "mode", "pause", "venue", "max_iterations", "max_trials", "max_hours"),
    *("max_tokens", "max_minutes", "offline", "knowledge", "executor"),
)


class Choice(RequestBody):
    """What a link gives besides the latest paper and its evidence."""

    versions: bool = False
    """The earlier papers with their evidence, and what changed."""
    reviews: bool = False
    """The referees' reports, your feedback, and the responses."""
    code: bool = False
    """The programs that you uploaded, as the study ran them."""
    data: bool = False
    """The inputs, code among them, and all that the paper's trials measured, wrote and printed."""
    record: bool = False
    """Everything but hidden files: all of the above, with prompts, progress, spend and the server's paths."""

    def as_stored(self) -> str:
        return " ".join(name for name, chosen in self if chosen)


class Link(Schema):
    link: str | None
    parts: list[Part]
    """What whoever has the link can read."""


class Preview(Schema):
    files: list[str]
    """As paths in the run folder: the first 100 of each folder at its top."""
    more: bool


class Details(Link):
    question: str
    settings: dict[str, str | bool | int | float]
    inputs: list[str]
    """The first 200, as paths under inputs/."""
    input_count: int
    size: int


def details_of(request: HttpRequest, run: Run) -> Details:
    state = state_of(run)
    settings = {name: getattr(state.settings, name) for name in SHOWN_SETTINGS} | {"sandbox": state.sandbox}
    settings["max_iterations"] = api.history_of(RunFolder(run.folder, state)).rounds_allowed
    return Details(
        **dict(link_with_parts(request, run)),
        question=state.question,
        settings={name: value for name, value in settings.items() if value is not None},
        inputs=list(islice(state.inputs, _LISTED)),
        input_count=len(state.inputs),
        size=run.size,
    )


def link_of(request: HttpRequest, run: Run) -> str | None:
    if not run.share_key:
        return None
    path, public = f"/runs/{run.share_key}/", web_settings().url
    return public + path if public else request.build_absolute_uri(path)


def link_with_parts(request: HttpRequest, run: Run) -> Link:
    given = parts_given(run.share_parts.split()) if run.share_key else ()
    return Link(link=link_of(request, run), parts=[part for part in PARTS if part in given])


def preview(run: Run, choice: Choice) -> Preview:
    """List the files that a link with this choice would give, by the same rule as the link itself."""
    shared = copy(run)
    shared.share_key, shared.share_parts = "preview", choice.as_stored()
    shows = file_filter(VisibleRun(shared, "preview", mine=False))
    root, found = run.folder.resolve(), Preview(files=[], more=False)
    for name, is_folder in takewhile(lambda entry: "/" not in entry[0], walk(root, shows)):
        # Each folder has its own limit, so that many trials cannot push the reviews off the list.
        inside = (path for path, holds_more in walk(root, shows, f"{name}/") if not holds_more)
        paths = list(islice(inside, _FROM_A_FOLDER + 1)) if is_folder else [name]
        found.files += [path.encode(errors="replace").decode() for path in paths[:_FROM_A_FOLDER]]
        found.more |= len(paths) > _FROM_A_FOLDER
    return found


def share(run: Run, choice: Choice) -> None:
    """Set what the run's link gives, and give it a key unless it has one."""
    key = Coalesce("share_key", Value(secrets.token_urlsafe(32)))
    # An admin may have deactivated the owner since the request began.
    Run.objects.filter(pk=run.pk, owner__is_active=True).update(share_key=key, share_parts=choice.as_stored())
    run.refresh_from_db()


def revoke(run: Run) -> None:
    Run.objects.filter(pk=run.pk).update(share_key=None, share_parts="")
