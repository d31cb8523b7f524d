"""What a model hands over, and what a check hands back."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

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
    file: str = Field(default="", exclude_if=lambda file: not file)
    part: str = Field(default="", exclude_if=lambda part: not part)


@dataclass(frozen=True)
class Place:
    """Where something stands in a paper."""

    file: str
    line: int
    part: str = ""
    """Such as "cell 2" or "page 3", within which the line is counted, or "paragraph 4", whose number it is."""

    def finding(self, message: str) -> Finding:
        return Finding(line=self.line, message=message, file=self.file, part=self.part)


class ClaimReport(Record):
    findings: list[Finding]
    unchecked: list[Finding]
    claims: int
    """How many claims code decided, true or false."""
