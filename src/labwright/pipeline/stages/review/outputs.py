"""The outputs of the review stages: the reviews, and the result of the quality gate."""

from typing import Any, Literal

from pydantic import Field

from labwright.core.schema import Record
from labwright.evidence.audit.finding import AuditFinding
from labwright.pipeline.revision.outputs import Point, describe, requests
from labwright.pipeline.text_types import Remark, Text


class Review(Record):
    summary: Text
    """One sentence."""
    points: list[Text] = Field(max_length=10)
    """The most serious first. Each says where, what is wrong, and how to fix it."""
    experiments: list[Text] = Field(default=[], max_length=3)
    """What needs a change of code: each says what to compute or draw, and why."""


class Reviews(Record):
    reviews: dict[str, Review]
    outside: list[Point] = []
    """In a revision, these take the place of our own reviewers."""

    @property
    def ask_for_changes(self) -> bool:
        return bool(requests(self.outside)) or any(item.points or item.experiments for item in self.reviews.values())

    def markdown(self, *, for_a_model: bool = True) -> str:
        if self.outside:
            return "\n".join(describe(*item, for_a_model=for_a_model) for item in requests(self.outside).items())
        return "\n".join(
            f"## Review of the {focus}\n\n{review.summary}\n\n"
            + "".join(f"{number}. {point}\n" for number, point in enumerate([*review.points, *review.experiments], 1))
            for focus, review in self.reviews.items()
        )


class Concern(Record):
    summary: Remark
    """One sentence with no numbers, for the paper's readers if the concern is never met."""
    detail: Text
    mend: Literal["text", "experiment"]
    """'experiment' if it needs a change of code: a new result or a redrawn figure."""


class GateResult(Record):
    concerns: list[Concern] = []
    """An editor's, in runs of format 1."""
    findings: list[AuditFinding] = []
    """From the audit of code that the referee has not seen."""
    audited: str = ""
    """The frozen code that this audit read."""
    was_read: bool = False
    """Whether a reader has looked at the paper at this stage."""
    false_claims: list[str]
    unchecked_claims: list[str]
    claims: int
    transcribed: dict[str, Any]
