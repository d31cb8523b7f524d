"""Takes a paper's authors and declarations from a form or from JSON, and queues its signing."""

import re
from collections import defaultdict
from typing import Annotated, Any

from pydantic import Field, ValidationError, model_validator

from labwright.core.errors import BadInput
from labwright.core.front_matter import FrontMatter
from labwright.web.finished import jobs
from labwright.web.jobs import queue
from labwright.web.models import Run
from labwright.web.research import tracking
from labwright.web.research.schemas import RequestBody

MOST_AUTHORS = 200
Line = Annotated[str, Field(max_length=500, pattern=r"^[^\x00]*$")]
Paragraphs = Annotated[str, Field(max_length=10_000, pattern=r"^[^\x00]*$")]


class SigningAuthor(RequestBody):
    name: Line = ""
    """Each author needs one. An author with nothing at all is left out."""
    affiliation: list[Line] = Field(default=[], max_length=20)
    orcid: Line = ""
    email: Line = ""


class Signature(RequestBody):
    """Who signs a paper, and what they declare. It replaces what was there, and never goes to a model."""

    authors: list[SigningAuthor] = Field(default=[], max_length=MOST_AUTHORS)
    funding: Paragraphs = ""
    ethics: Paragraphs = ""
    conflicts: Paragraphs = ""
    acknowledgements: Paragraphs = ""

    @model_validator(mode="before")
    @classmethod
    def _read_the_form(cls, given: Any) -> Any:
        """Gather a form's fields, such as `name.1`, into authors. Its affiliations stand between semicolons."""
        if not isinstance(given, dict):
            return given
        rest, rows = {}, defaultdict[int, dict[str, Any]](dict)
        for name, value in given.items():
            if not ((field := re.fullmatch(r"(\w+)\.([0-9]{1,3})", name)) and isinstance(value, str)):
                rest[name] = value
            elif value.strip():
                places = [place for place in value.split(";") if place.strip()]
                rows[int(field[2])][field[1]] = places if field[1] == "affiliation" else value
        return rest | ({"authors": [rows[number] for number in sorted(rows)]} if rows else {})


def signature_of(run: Run) -> Signature:
    return Signature.model_validate((tracking.state_of(run).front_matter or FrontMatter()).model_dump())


def sign(run: Run, signature: Signature) -> None:
    jobs.require_finished(run)
    queue.enqueue(
        run, jobs.SIGN, front=_checked(signature).model_dump(), sandbox=jobs.sandbox_settings(), charged=False
    )


def _checked(signature: Signature) -> FrontMatter:
    authors = [author.model_dump() for author in signature.authors if author != SigningAuthor()]
    try:
        return FrontMatter.model_validate(signature.model_dump() | {"authors": authors})
    except ValidationError as error:
        fault = error.errors()[0]
        place, problem = fault["loc"], fault["msg"].removeprefix("Value error, ")
        if fault["type"] != "value_error":
            problem = f"the {place[2]} is empty"
        who = f"Author {int(place[1]) + 1}" if place else "The authors"
        raise BadInput(f"{who}: {problem}.", "Nothing was changed.") from error
