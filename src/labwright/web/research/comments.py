"""An owner's comments on the paper and edits of its prose: keeping them, and finding their answers."""

from collections import defaultdict
from typing import Annotated, Literal

from django.http import Http404
from ninja import Schema
from pydantic import Field

from labwright import api
from labwright.core.errors import BadInput
from labwright.paper.edits.in_place import PROTECTED
from labwright.web.access import Conflict
from labwright.web.jobs.queue import require_not_imported
from labwright.web.models import Comment, Run
from labwright.web.research import tracking
from labwright.web.research.schemas import RequestBody
from labwright.web.viewer.versions import VersionFolder, version_folders

MOST_OPEN = 200
_QUOTED = 600
_NO_NULL = r"^[^\x00]*$"
Passage = Annotated[str, Field(max_length=20_000, pattern=_NO_NULL)]


class CommentText(RequestBody):
    text: Passage
    """What should change, in at most 20,000 characters. For an edit, the passage as it should read."""


class NewComment(CommentText):
    kind: Literal["comment", "edit"] = "comment"
    """A comment goes to the model with the next revision. An edit is your own wording of a passage."""
    passage: Passage = ""
    """The whole paragraph, heading, list item or caption, as the page shows it. In an edit's passage and text, each
    formula is ⟦⟧, and whatever else stands between ⟦ and ⟧ must be the same in both."""
    quote: Passage = ""
    """The words that a comment is on; by default, the whole passage."""
    label: Annotated[str, Field(pattern=r"^((Figure|Table) S?[0-9]{1,6})?$")] = ""
    """The figure or table that a comment is on, such as "Figure 2"."""


class Answer(Schema):
    outcome: str
    """met, partly met, not met, or asks for nothing."""
    reply: str
    changed: list[str]
    """The passages that were changed for it, as they now read."""


class CommentOut(Schema):
    id: int
    kind: str
    label: str
    quote: str
    passage: str
    text: str
    state: Literal["open", "sent", "answered"]
    """One that is sent is with the revision that is under way."""
    answered_in: int | None
    """The version that answers it."""
    answers: list[Answer]


def comments_of(run: Run) -> list[CommentOut]:
    """List a run's comments and edits, oldest first. One whose revision was stopped or discarded is open again."""
    comments, answers = list(run.comments.all()), defaultdict[tuple[int | None, int | None], list[Answer]](list)
    wanted = {comment.sent_for for comment in comments} - {None}
    for version in version_folders(run.folder) if wanted else []:
        for point in _answered_points(version) if version.number in wanted else []:
            for number in point.comments:
                answers[version.number, number].append(Answer.from_orm(point))
    return [_describe(comment, answers[comment.sent_for, comment.number]) for comment in comments]


def _describe(comment: Comment, answers: list[Answer]) -> CommentOut:
    is_sent = comment.sent_for is not None and (comment.run.active or comment.run.waiting)
    return CommentOut(
        **{name: getattr(comment, name) for name in ("id", "kind", "label", "quote", "passage", "text")},
        state="answered" if answers else "sent" if is_sent else "open",
        answered_in=comment.sent_for if answers else None,
        answers=answers,
    )


def _answered_points(version: VersionFolder) -> "list[api.AnsweredPoint]":
    return version.read_record(api.ANSWERS_FILE, api.Answers).points if version.has(api.ANSWERS_FILE) else []


def unanswered(run: Run, kind: str) -> list[CommentOut]:
    return [comment for comment in comments_of(run) if comment.kind == kind and not comment.answers]


def require_no_open_edit(run: Run) -> None:
    """Refuse a new version while an edit waits, since its passage may not read the same in that."""
    if run.status == "done" and unanswered(run, "edit"):
        raise Conflict("You have edits that are not in the paper yet.", "Apply them first, or undo them.")


def add(run: Run, wish: NewComment) -> CommentOut:
    """Keep a comment or an edit. An edit takes the place of an earlier one of the same passage."""
    require_not_imported(run)
    if not version_folders(run.folder):
        raise Conflict("There is no paper yet.")
    if sum(comment.state == "open" for comment in comments_of(run)) >= MOST_OPEN:
        raise BadInput(f"There are {MOST_OPEN} open comments and edits, which is the limit.", "Send or remove some.")
    comment = Comment(run=run, **dict(wish))
    if wish.kind == "edit":
        if why := why_not_editable(run):
            raise Conflict(why)
        comment.pk = run.comments.filter(kind="edit", passage=wish.passage).values_list("pk", flat=True).first()
    return _save(comment)


def why_not_editable(run: Run) -> str:
    """Say why the paper's prose cannot be edited now, or nothing if it can."""
    try:
        is_recorded = not run.model or tracking.state_of(run).recording
    except BadInput as damage:  # Its paper can still be read.
        return str(damage)
    if is_recorded:
        return "The demo replays a recording, which cannot check an edit. Comment on the passage instead."
    return "" if run.status == "done" else "The paper can be edited once it is finished."


def change(run: Run, number: int, text: str) -> CommentOut:
    comment = _still_open(run, number)
    comment.text, comment.sent_for = text, None  # A stopped revision has the old words.
    return _save(comment)


def remove(run: Run, number: int) -> None:
    _still_open(run, number).delete()


def _still_open(run: Run, number: int) -> Comment:
    if (found := next((comment for comment in comments_of(run) if comment.id == number), None)) is None:
        raise Http404("There is no such comment.")
    if found.state != "open":
        raise Conflict("This comment has gone to a revision, so it stays as it is.", "Write another.")
    return run.comments.get(pk=number)


def _save(comment: Comment) -> CommentOut:
    comment.text = comment.text.replace("\r\n", "\n").strip()
    if not comment.text:
        raise BadInput(f"The {comment.kind} is empty.", "Write what should change.")
    if comment.kind == "edit":
        _require_a_sound_edit(comment.passage, comment.text)
    comment.save()
    return _describe(comment, [])


def _require_a_sound_edit(before: str, after: str) -> None:
    if not before.strip() or before.split() == after.split():
        raise BadInput("Nothing was changed." if before.strip() else "An edit needs its `passage`.")
    if PROTECTED.findall(before) != PROTECTED.findall(after):
        raise BadInput(
            "The edit changes or removes a number, a citation or a formula, and those come from the record.",
            "Put it back. To have it changed, comment on it.",
        )


def as_review(comments: list[CommentOut]) -> str:
    """Write comments as one review, numbered from 1, each with the words or the figure that it is on."""

    def about(comment: CommentOut) -> str:
        words = comment.quote or comment.passage
        quoted = f"“{words[:_QUOTED]}{'…' if words[_QUOTED:] else ''}”" if words else "the paper"
        if comment.label:
            return f"{comment.label} ({quoted})" if words else comment.label
        is_ambiguous = comment.passage not in ("", words) and len(words.split()) < 6
        return f"{quoted}, in the passage that begins “{comment.passage[:100]}…”" if is_ambiguous else quoted

    return "".join(api.comment_passage(number, about(each), each.text) for number, each in enumerate(comments, 1))


def mark_sent(run: Run, comments: list[CommentOut], version: int) -> None:
    """Record that these comments, numbered as in `as_review`, are what a version answers."""
    for number, comment in enumerate(comments, 1):
        run.comments.filter(pk=comment.id).update(sent_for=version, number=number)
