"""A field's prompt bank, which replaces stages' prompts and the sides of the debates."""

import re
from typing import Annotated, Literal

from jinja2 import TemplateError, meta
from pydantic import Field, field_validator

from labwright.core.errors import BadInput
from labwright.core.schema import Record
from labwright.core.stages import stage_number
from labwright.core.templates import template_environment

PLACEHOLDERS = ("question", "goal", "requirements", "role", "context", "task")
_sandbox = template_environment(sandboxed=True)


def prompted_stage(stage: str | int) -> str:
    """The name of a stage that has a prompt, from its name or number."""
    found = stage_number(stage)
    if found.row.by_code:
        raise BadInput(f"The stage {found.name} asks no model, so it has no prompt.")
    return found.name


def fill(template: str, values: dict[str, str]) -> str:
    try:
        if unknown := meta.find_undeclared_variables(_sandbox.parse(template)) - set(PLACEHOLDERS):
            raise BadInput(f"There is no placeholder {min(unknown)!r}.", f"Choose from: {', '.join(PLACEHOLDERS)}.")
        return _sandbox.from_string(template).render(values).strip()
    except (TemplateError, TypeError, ValueError, ArithmeticError) as error:
        raise BadInput(f"A prompt of the field cannot be filled in: {error}.") from error


class Side(Record):
    name: str = Field(pattern=r"^[a-z][a-z0-9_-]{0,30}$")
    task: str = Field(min_length=1)


class PromptBank(Record):
    """A field's own prompts. Each is a Jinja template, with these placeholders:

    - `question`, and `role`, which names who is asked.
    - `goal` and `requirements`, which `topic_init` writes, so they are empty there.
    - `context` and `task`, the two parts of the built-in prompt.

    An unknown stage or placeholder is an error. The field's notes, the reply's format and the checks stay.
    """

    stages: dict[str | int, str] = {}
    """A prompt by its stage's name. It serves every role there, and the stage then always asks the model."""
    debates: dict[
        Literal["hypothesis_gen", "result_analysis"], Annotated[list[Side], Field(min_length=2, max_length=5)]
    ] = {}
    """Two to five sides, each with a `name` and a plain `task`, by the stage's name."""

    @field_validator("stages")
    @classmethod
    def _can_be_filled_in(cls, stages: dict[str | int, str]) -> dict[str | int, str]:
        try:
            for template in stages.values():
                # Python's way of writing one would go to the model as it stands. TeX's braces follow a word or a sign.
                if single := re.search(r"(?<!\S)\{[a-z_]{3,}\}", template):
                    raise BadInput(f"{single[0]} is no placeholder. Write one with two braces, as {{{{ question }}}}.")
                fill(template, dict.fromkeys(PLACEHOLDERS, "text"))
            return {prompted_stage(stage): template for stage, template in stages.items()}
        except BadInput as error:
            raise ValueError(str(error).rstrip(".")) from error

    @field_validator("debates")
    @classmethod
    def _sides_differ(cls, debates: dict[str, list[Side]]) -> dict[str, list[Side]]:
        for stage, sides in debates.items():
            if len({side.name for side in sides}) < len(sides):
                raise ValueError(f"two sides of {stage} have the same name")
            for side in sides:
                if "{{" in side.task:
                    raise ValueError(f"the task of {side.name} is plain text, and can hold no placeholder")
        return debates
