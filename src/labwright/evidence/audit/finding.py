"""Defines a finding of the code audit, and the kinds of fault."""

from typing import Literal

from labwright.core.schema import Record

Kind = Literal[
    "literal_result",
    "invented_noise",
    "inert_condition",
    "data_unread",
    "seed_ignored",
    "test_leak",
    "undeclared_synthetic",
    "other",
]


class AuditFinding(Record):
    kind: Kind | Literal["unaudited"]
    experiment: str
    summary: str
    """One sentence, which is printed in the paper if the finding stands."""
    detail: str
    """For the experimentalist: where the fault is, and how to fix it."""
    by: Literal["probe", "reviewer"]

    @property
    def is_fault(self) -> bool:
        """Whether the finding is a fault to fix, and not just a note that some code was not read."""
        return self.kind != "unaudited"

    @property
    def caveat(self) -> str:
        """The finding as the sentence that a paper or a report prints."""
        return f"The audit of the code found: {self.summary}"
