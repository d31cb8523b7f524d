"""The records of the points that an outside review makes, and of their answers."""

from typing import Literal

from labwright.core.markdown import escape_line
from labwright.core.schema import Record

Need = Literal["text", "experiment", "nothing"]
ANSWERS_FILE = "response.json"


class Point(Record):
    file: str
    quote: str
    """The reviewer's own words, cut from the file by code."""
    needs: Need
    task: str
    comments: list[int] = []
    """The numbers of the comments on the paper that it comes from."""


class AnsweredPoint(Record):
    """A point with its answer, in plain text."""

    comments: list[int]
    quote: str
    outcome: Literal["met", "partly met", "not met", "asks for nothing"]
    reply: str
    changed: list[str] = []
    """The passages and captions that were changed for it, as they now read."""


class Answers(Record):
    """The content of deliverables/response.json."""

    points: list[AnsweredPoint]


def requests(points: list[Point]) -> dict[int, Point]:
    """Number the points that ask for something, as the response numbers them."""
    return dict(enumerate((point for point in points if point.needs != "nothing"), start=1))


def describe(number: int, point: Point, *, for_a_model: bool = True) -> str:
    """Write a point as Markdown. A model reads the reviewer's words as they are, and a viewer needs them escaped."""
    quote, task = (text if for_a_model else escape_line(text) for text in (" ".join(point.quote.split()), point.task))
    return f"## Point {number} (needs {point.needs})\n\n> {quote}\n\n{task}\n"
