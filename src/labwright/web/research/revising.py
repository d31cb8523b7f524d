"""Changes a finished paper: begins a revision, discards an unfinished one, and applies the owner's own edits."""

from pathlib import Path

from django.db import transaction

from labwright import api
from labwright.core.errors import BadInput
from labwright.core.files import write_text
from labwright.sandbox.outputs import tree_size
from labwright.web.access import Conflict
from labwright.web.accounts.quotas import admit, require_storage
from labwright.web.errors import web_errors
from labwright.web.jobs import queue
from labwright.web.jobs.in_request import run_in_child
from labwright.web.models import ACTIVE, Run
from labwright.web.research import comments, options, steering, tracking, uploads
from labwright.web.research.schemas import Revision, Uploads
from labwright.web.research.work import REVIEWS

TYPED_FEEDBACK = "feedback.txt"
_WRITTEN = "0000"
WAITING_FEEDBACK = f"{REVIEWS}/{_WRITTEN}/{TYPED_FEEDBACK}"
"""Where typed feedback lies until its revision has begun."""


def revise(run: Run, wish: Revision, files: Uploads) -> None:
    """Queue a revision from the feedback, the files and the open comments. It replaces one that is unfinished."""
    steering.require_idle(run)
    if tracking.state_of(run).status != "done" and not can_discard(run):
        raise Conflict("The paper is not finished, so it cannot be revised yet.", "Resume the run.")
    comments.require_no_open_edit(run)
    sent = comments.unanswered(run, "comment")
    if not (wish.feedback.strip() or files["files"] or sent):
        raise BadInput("There is no feedback.", "Write some, comment on the paper, or upload a review.")
    options.choose_model(run, wish)
    with uploads.scratch(run.owner) as place:
        written = {api.COMMENTS_FILE: comments.as_review(sent), TYPED_FEEDBACK: wish.feedback}
        reviews = _save_reviews(written, files, place / "reviews")
        require_storage(run.owner, tree_size(place))
        run_in_child(run, place, "check_reviews", files=[str(review) for review in reviews])
        if can_discard(run):
            admit(run)  # Nothing is discarded for a revision that may not begin.
            discard(run)
        version = api.version_of(tracking.state_of(run))
        asked = {"settings": options.job_settings(run), "version": version}
        with transaction.atomic():
            queue.enqueue_with_files(run, "revise", place / "reviews", REVIEWS, **asked)
            comments.mark_sent(run, sent, version + 1)


def _save_reviews(written: dict[str, str], files: Uploads, into: Path) -> list[Path]:
    """Save written and uploaded reviews in numbered folders, which keeps their order and their names."""
    paths = []
    for name, text in written.items():
        if text.strip():
            write_text(typed := into / _WRITTEN / name, text)
            paths.append(typed)
    for number, file in enumerate(files["files"], start=1):
        paths += uploads.save([file], into / f"{number:04}")
    return paths


def can_discard(run: Run) -> bool:
    """Whether the run is at rest in a revision or an update that has never been finished."""
    return not run.active and is_under_revision(run)


def is_under_revision(run: Run) -> bool:
    """Whether the run has an unfinished version, or a job that is about to begin one."""
    if run.imported or run.status == "done":
        return False
    has_begun = (run.folder / "versions").is_dir() and api.can_discard(tracking.state_of(run))
    return has_begun or run.jobs.filter(action="revise", state__in=ACTIVE).exists()


def discard(run: Run) -> None:
    """Give up the unfinished version, so that the last one stands and its comments are open again."""
    steering.require_idle(run)
    if not api.can_discard(state := tracking.state_of(run)):
        raise Conflict("There is no unfinished version to discard.", "A finished version is never discarded.")
    with web_errors(run.folder):
        api.discard(run.folder)
    run.comments.filter(sent_for=api.version_of(state)).update(sent_for=None)
    queue.refresh(run)


def apply_edits(run: Run) -> None:
    """Put the open edits into the draft, all or none, and queue the paper's checks."""
    steering.require_idle(run)
    if why := comments.why_not_editable(run):
        raise Conflict(why)
    if not (edits := comments.unanswered(run, "edit")):
        raise BadInput("There are no edits to apply.")
    admit(run)  # An edited paper is unfinished until it has been checked, and that cannot be undone.
    with uploads.scratch(run.owner) as job_dir:
        run_in_child(run, job_dir, "edit_paragraphs", edits=[(edit.passage, edit.text) for edit in edits])
    run.comments.filter(pk__in=[edit.id for edit in edits]).delete()
    queue.refresh(run)
    steering.resume(run)
