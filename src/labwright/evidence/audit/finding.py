"""Defines a finding of the code audit, and the kinds of fault.

| Kind | Fault | Found by |
|---|---|---|
| `literal_result` | A result is typed into the code | Code or a model |
| `invented_noise` | A result is drawn at random around a hoped-for value | Code or a model |
| `inert_condition` | Conditions with different parameters give identical results | Code or a model |
| `data_unread` | Data were given, and no trial opened them | Code, on Linux, or a model |
| `seed_ignored` | Random code gives the same results on every seed, or never reads its seed | Code or a model |
| `test_leak` | Test data are used in training or tuning | A model |
| `undeclared_synthetic` | Generated data pass for real | A model |
| `other` | A bug makes a result wrong | A model |
| `unaudited` | A program is compiled, or too long to be read whole. The paper names it, and nothing is fixed | Code |
"""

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
