"""What the owner of a paper sees on its page: comments and their answers, edits, and the means to revise it."""

import re
from typing import Any

from labwright.paper.diff import edits
from labwright.paper.edits.in_place import readable
from labwright.web.models import Run
from labwright.web.research import comments, revising
from labwright.web.research.options import models_of
from labwright.web.viewer.files import find, is_file, read_whole
from labwright.web.viewer.versions import VersionFolder, files_in

_FEEDBACK_MB = 1
_CONTEXT = 6
"""The words that are shown on each side of a change."""


def revising_context(run: Run, version: VersionFolder, is_latest: bool) -> dict[str, Any]:
    """Gather what the paper page shows to the owner of a run that was made on this server."""
    shown = [
        comment
        for comment in comments.comments_of(run)
        if (comment.answered_in in (version.number, version.number + 1) if comment.answered_in else is_latest)
    ]
    context: dict[str, Any] = {"notes": [(comment, _changes(comment)) for comment in shown]}
    if not is_latest:
        return context
    stalled = revising.can_discard(run)
    return context | {
        "commentable": True,
        "not_editable": comments.why_not_editable(run),
        "open_comments": sum(each.kind == "comment" and not each.answers for each in shown),
        "open_edits": sum(each.kind == "edit" for each in shown),
        "stalled": stalled,
        "revisable": stalled or run.status == "done",
        "feedback": _typed_feedback(version),
        "models": models_of(run.owner),
    }


def _changes(comment: comments.CommentOut) -> list[tuple[str, str]]:
    """Split an edit into runs of words, each with what became of it: same, del or ins."""
    if comment.kind != "edit":
        return []
    old, new = (readable(text).split() for text in (comment.passage, comment.text))
    runs = []
    for change, places in edits(old, new):
        words = [(old if change == "del" else new)[place] for place in places]
        is_long = change == "same" and len(words) > 3 * _CONTEXT
        runs.append((str(change), " ".join([*words[:_CONTEXT], "…", *words[-_CONTEXT:]] if is_long else words)))
    return runs


def _typed_feedback(version: VersionFolder) -> str:
    """Read what was typed to begin a revision of this version that was stopped or failed, even before it began."""
    files = files_in(version.root, f"versions/{version.number}/feedback")
    typed = (entry.path for entry in files if re.fullmatch(rf"\d+-{revising.TYPED_FEEDBACK}", entry.name))
    found = (path for path in (*typed, revising.WAITING_FEEDBACK) if is_file(version.root, path))
    return next((read_whole(find(version.root, path), _FEEDBACK_MB) for path in found), "")
