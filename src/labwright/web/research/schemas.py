"""The bodies of the research API's requests and replies. A field that is not named here is refused."""

import json
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar, get_origin
from uuid import UUID

import pydantic
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest
from ninja import Schema
from ninja.errors import ValidationError
from pydantic import BaseModel, ConfigDict, Field

from labwright.core.errors import BadInput

Pause = Literal["gates", "copilot", "phases", "steps", "none"]
Status = Literal["queued", "running", "waiting", "paused", "interrupted", "failed", "done"]
Dollars = Annotated[float, Field(gt=0, le=1_000_000)]
Uploads = dict[str, list[UploadedFile]]


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, str_max_length=2_000_000)


class NewRun(RequestBody):
    question: str
    model: str | None = None
    """One of those in /api/options; by default, the first."""
    field: str | None = None
    """An id from /api/options; by default, detected from the question."""
    mode: Literal["discovery", "demo"] = "discovery"
    pause: Pause = "gates"
    budget: Dollars | None = None
    """By default $20, if the model's price is known."""
    project: Annotated[str, Field(pattern=r"^(\*|\w[^\x00-\x1f]{0,99})$")] | None = None
    """Your runs of one project get each other's findings and lessons. With `*`, it is part of all."""
    length: Literal["brief", "paper"] | None = None
    """A brief report or a full paper; by default, the server's setting."""
    blind: list[str] = []
    """Outcome columns of the data, shuffled until the tests are frozen. Repeat the field for several."""
    withhold: Annotated[float, Field(gt=0, lt=1)] | None = None
    """The share of the units that only the registered tests get."""
    no_blind: bool = False
    """Do not blind a question that calls its analysis prespecified."""
    unit: str | None = None
    """The column that names what was sampled: a patient, an animal, a plot."""
    private: list[str] = []
    """Columns to replace by pseudonyms, besides those that identify people."""
    keep: list[str] = []
    """Columns that keep their real values, though they identify people."""


class Sizes(Schema):
    model: str | None = None
    """One of those in /api/options; by default, the first."""
    data: int = Field(default=0, ge=0, le=100_000, description="How many files of data.")
    papers: int = Field(default=0, ge=0, le=100_000, description="How many files of papers.")
    characters: int = Field(default=0, ge=0, le=2_000_000, description="The length of the question.")


class NewDemo(RequestBody):
    pause: Pause = "none"


class Resumption(RequestBody):
    budget: Dollars | None = None
    """For the whole run, with what it has already cost."""
    model: str | None = None
    """One of those in /api/options; by default, the run's own."""


class Revision(Resumption):
    feedback: str = ""


class Decision(RequestBody):
    at: Annotated[str, Field(pattern=r"^[0-9]{1,2}-[0-9]{1,6}$")] | None = None
    """The gate's `at`. With it, the request is refused if the run has moved on."""


class Approval(Decision):
    budget: Dollars | None = None
    """A new one for the whole run, with what it has already cost."""


class PlanChange(Decision):
    """The plan's form. Its other fields are named after an experiment's id, such as `main.seeds`."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)
    __pydantic_extra__: dict[str, str]

    alpha: Annotated[float, Field(gt=0, le=0.5)] | None = None
    """The significance level. It can be changed only for the first plan, and allows one round of hypotheses."""


class Rejection(Approval):
    reason: str


class Edit(Decision):
    text: str
    """The whole of the gate's `editable`, changed."""


class Advice(RequestBody):
    text: str
    stage: str | int | None = None
    """A name or a number; by default, every stage."""


class Advised(Schema):
    message: str


class RunOut(Schema):
    id: UUID | str
    """For a visitor with a shared link, the key of that link."""
    title: str
    created: datetime
    model: str
    budget_usd: float | None
    imported: bool
    status: str
    stage: str
    waiting: bool
    message: str
    model_calls: int | None
    """Null, like the budget and the cost, for a link that does not give the record."""
    cost_usd: float | None


class RunList(Schema):
    items: list[RunOut]
    count: int
    pages: int


G = TypeVar("G", bound=BaseModel)


def read_form(request: HttpRequest, kind: type[G], *uploads: str) -> tuple[G, Uploads]:
    """Validate a request's fields and collect its uploads, from multipart, a plain form or JSON.

    Ninja would take only one of these, and pass over unknown fields.
    """
    if request.content_type == "application/json":
        try:
            values = dict(json.loads(request.body))
        except (ValueError, TypeError, RecursionError) as error:
            raise BadInput("The request is not a JSON object.") from error
    else:
        values = {name: value.replace("\r\n", "\n") for name, value in request.POST.dict().items() if value}
        for name in values.keys() & kind.model_fields:
            if get_origin(kind.model_fields[name].annotation) is list:
                values[name] = list(filter(None, request.POST.getlist(name)))
    if named := sorted(values.keys() & uploads):
        raise BadInput(f"`{named[0]}` takes uploaded files, and no path or text.", "Send it as multipart/form-data.")
    if unknown := sorted(request.FILES.keys() - uploads):
        raise BadInput(f"No file is taken as `{unknown[0]}`.", f"Upload files as {', '.join(uploads)}.")
    try:
        return kind.model_validate(values), {name: request.FILES.getlist(name) for name in uploads}
    except pydantic.ValidationError as error:
        raise ValidationError(
            [{"loc": fault["loc"] or ["body"], "msg": fault["msg"]} for fault in error.errors()]
        ) from error


def openapi_of_form(
    kind: type[BaseModel], *, several: tuple[str, ...] = (), one: tuple[str, ...] = ()
) -> dict[str, Any]:
    """Build the OpenAPI request body of an operation that uses `read_form`."""
    plain, file = kind.model_json_schema(), {"type": "string", "format": "binary"}
    files = dict.fromkeys(one, file) | {key: {"type": "array", "items": file} for key in several}
    content = {"multipart/form-data": {"schema": plain | {"properties": plain["properties"] | files}}}
    if kind.model_fields:
        content |= {key: {"schema": plain} for key in ("application/json", "application/x-www-form-urlencoded")}
    return {"requestBody": {"required": True, "content": content}}
