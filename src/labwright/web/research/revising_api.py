"""The operations that change a finished paper: comments, edits, and revisions."""

from django.http import HttpRequest
from ninja import Router, Status

from labwright.web.access import to_change
from labwright.web.models import Run
from labwright.web.research import comments, revising
from labwright.web.research.comments import CommentOut, CommentText, NewComment
from labwright.web.research.schemas import Revision, RunOut, openapi_of_form, read_form

router = Router(tags=["research"])


@router.get("/runs/{key}/comments", response=list[CommentOut])
def list_comments(request: HttpRequest, key: str) -> list[CommentOut]:
    """Your comments on the paper with their answers, and your edits that are not yet applied."""
    return comments.comments_of(to_change(request, key))


@router.post("/runs/{key}/comments", response={201: CommentOut})
def add_comment(request: HttpRequest, key: str, body: NewComment) -> Status[CommentOut]:
    """Keep a comment for the next revision, or an edit until you apply it. At most 200 may be open."""
    return Status(201, comments.add(to_change(request, key), body))


@router.put("/runs/{key}/comments/{number}", response=CommentOut)
def change_comment(request: HttpRequest, key: str, number: int, body: CommentText) -> CommentOut:
    """Change the text of an open comment or edit, by its `id`."""
    return comments.change(to_change(request, key), number, body.text)


@router.delete("/runs/{key}/comments/{number}", response={204: None})
def remove_comment(request: HttpRequest, key: str, number: int) -> Status[None]:
    """Remove an open comment or edit."""
    comments.remove(to_change(request, key), number)
    return Status(204, None)


@router.post("/runs/{key}/apply-edits", response=RunOut)
def apply_edits(request: HttpRequest, key: str) -> Run:
    """Put your open edits into this version of the paper, and have its changed sentences checked again."""
    revising.apply_edits(run := to_change(request, key))
    return run


@router.post("/runs/{key}/revise", response=RunOut, openapi_extra=openapi_of_form(Revision, several=("files",)))
def revise(request: HttpRequest, key: str) -> Run:
    """Begin a new version of a finished paper, from your open comments, `feedback` and files of reviews.

    Files are .pdf, .txt or .md. A revision that was stopped or has failed is discarded for this one.
    """
    revising.revise(run := to_change(request, key), *read_form(request, Revision, "files"))
    return run


@router.post("/runs/{key}/discard", response=RunOut)
def discard(request: HttpRequest, key: str) -> Run:
    """Give up a revision or update that is not working and not finished. The last version stands."""
    revising.discard(run := to_change(request, key))
    return run
