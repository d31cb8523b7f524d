"""What a model hands over, and what a check hands back."""

from typing import Literal

from labwright.core.schema import Record


class Claim(Record):
    s: int
    """The number of the sentence."""
    kind: Literal["value", "comparison", "significance", "count", "method"]
    says: str = ""
    """For a value or a count, the number. For a method, the method in a few words."""
    test: str
    """An expression over facts, or for a method the quoted lines. Empty if the study has nothing of the kind."""


class Transcript(Record):
    claims: list[Claim]
    none: list[int]
    """Sentences that make no claim."""
    unsure: list[int]
    """Sentences with a claim that the facts cannot express."""


class Finding(Record):
    line: int
    message: str


class ClaimReport(Record):
    findings: list[Finding]
    unchecked: list[Finding]
    claims: int
    """How many claims code decided, true or false."""
