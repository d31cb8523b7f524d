"""What stages 1 and 2 hand on."""

from typing import Literal

from pydantic import Field

from labwright.core.schema import Record
from labwright.lab.design import Id
from labwright.pipeline.artifacts.text import Text


class Requirement(Record):
    id: Id
    text: Text


class Brief(Record):
    goal: Text
    """What the study must find out, and what the answer is for."""
    kind: Literal["experiment", "data_analysis", "review"]
    data_audit: str = ""
    """Markdown. What the given files really hold, and what that means for the study. Empty if there are none."""
    requirements: list[Requirement] = Field(min_length=1)
    """What a complete answer must show, most important first."""


class Scope(Record):
    brief: Brief
    packages: list[str]


class Subtopic(Record):
    title: Text
    question: Text


class Subtopics(Record):
    subtopics: list[Subtopic] = Field(min_length=2, max_length=4)
