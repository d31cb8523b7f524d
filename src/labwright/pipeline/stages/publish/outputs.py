"""The outputs of the publish stages: the lessons, the publication and the check of citations."""

from datetime import date
from typing import Literal

from labwright.core.schema import Record
from labwright.evidence.facts import Table
from labwright.literature.references.verdicts import Check, CitationVerdict
from labwright.pipeline.text_types import Text


class Lessons(Record):
    findings: list[Text]
    """What was found, null results too."""
    lessons: list[Text]
    """What a later study of this kind should do differently."""


class Appendix(Record):
    heading: str
    paragraphs: list[str]
    tables: list[Table] = []
    trials: dict[int, list[str]] = {}
    """The trials behind each paragraph that states results, by its index."""


class Publication(Record):
    date: date
    appendices: list[Appendix]
    layout: Literal[1, 2] = 1
    """The version of the paper's order and numbering, by which `verify` prints it again."""
    has_provenance: bool = False
    """Whether provenance.json was delivered. The first release had none."""


class Verification(Record):
    passed: bool
    """Nothing failed. What could not be checked does not count against it."""
    numbers: int
    claims: int
    unchecked_claims: list[str]
    sources: dict[str, dict[str, Check]] = {}
    """For each cited source: its existence, title, authors, year and retraction."""
    citations: list[CitationVerdict]

    @property
    def unsound(self) -> set[str]:
        """The keys of the sources that failed a check, and so cannot be cited for anything."""
        return {key for key, checks in self.sources.items() if any(item.state == "failed" for item in checks.values())}
