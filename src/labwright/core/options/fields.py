"""The field, and what the user adds to the prompts."""

import os

from pydantic import field_validator

from labwright.core.schema import Record


class FieldOptions(Record):
    profile: str | None = None
    venue: str | None = None
    prompts: dict[str, str] = {}
    """Text to add to a stage's prompts, by the stage's name or number."""
    skills: list[str] = []
    """Folders with a SKILL.md, or folders of such folders."""

    @field_validator("profile", mode="before")
    @classmethod
    def _take_a_path(cls, value: object) -> object:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @field_validator("skills", mode="before")
    @classmethod
    def _split_a_search_path(cls, value: object) -> object:
        if isinstance(value, str | os.PathLike):
            return os.fspath(value).split(os.pathsep)
        return [str(path) for path in value] if isinstance(value, list | tuple) else value
