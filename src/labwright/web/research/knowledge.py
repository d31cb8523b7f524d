"""Lists, reads and deletes a user's notes. A note is named by its kind and file name, as in `lesson/NAME`."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal
from uuid import UUID

from django.core.paginator import Page, Paginator
from django.http import Http404
from ninja import Schema

from labwright import api
from labwright.web.errors import redact, web_errors
from labwright.web.models import User
from labwright.web.research.listing import PAGE

Kind = Literal["finding", "lesson", "question", "literature", "experiment", "decision", "review"]
_MOST_HITS = 500


class Note(Schema):
    id: str
    kind: str
    title: str
    created: str
    body: str
    about: str
    """The question and the goal of its run."""
    run: UUID | None
    """Null once the run has been deleted."""
    study: str
    """The question of its run."""


class Notes(Schema):
    items: list[Note]
    count: int
    pages: int


def notes_of(user: User, query: str, kind: Kind | None, page: int | str) -> "tuple[list[Note], Page[Path]]":
    """Return a page of the user's notes: the best with every word of the query, or with no query the newest."""
    if query.strip():
        with web_errors(user.knowledge):
            hits = api.search_notes(user.knowledge, query[:500], kinds=[kind] if kind else [], limit=_MOST_HITS)
        paths = [Path(hit.path) for hit in hits]
    else:
        paths = sorted(user.knowledge.glob(f"{kind or '*'}/*.md"), key=lambda path: -path.stat().st_mtime)
    found = Paginator(paths, PAGE).get_page(page)
    return [_read(user, path) for path in found], found


def note_of(user: User, kind: str, name: str) -> Note:
    return _read(user, _find(user, kind, name))


def forget(user: User, kind: str, name: str) -> None:
    _find(user, kind, name).unlink(missing_ok=True)


def _find(user: User, kind: str, name: str) -> Path:
    path = user.knowledge / kind / f"{name}.md"
    if not (re.fullmatch(r"[a-z]{1,20}/[\w-]{1,100}", f"{kind}/{name}", re.ASCII) and path.is_file()):
        raise Http404("There is no such note.")
    return path


def _read(user: User, path: Path) -> Note:
    note, run, study = api.read_note(path), None, ""
    with suppress(ValueError):
        run, study = user.runs.filter(pk=UUID(Path(note.run).name)).values_list("pk", "title").first() or (None, "")
    # A lesson may quote the message with which its run stopped.
    body = redact(note.body, Path(note.run)) if note.kind == "lesson" and note.run else note.body
    own = {"id": f"{path.parent.name}/{path.stem}", "body": body, "run": run, "study": study or note.about}
    return Note.model_validate(note._asdict() | own)
