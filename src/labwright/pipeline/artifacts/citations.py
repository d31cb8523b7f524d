"""What stage 23 hands on."""

from labwright.core.schema import Record
from labwright.literature.references.checking import Check, State


class CitationVerdict(Record):
    source: str
    sentence: str
    support: State
    quote: str = ""
    page: int | None = None
    reason: str = ""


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
        """The sources that cannot be cited for anything."""
        return {key for key, checks in self.sources.items() if any(item.state == "failed" for item in checks.values())}
