"""Hypotheses, and the tests that can be registered for them."""

from collections.abc import Mapping
from typing import Literal

from labwright.lab.design import Experiment, Id, Params
from labwright.record.schema import Record


class Compare(Record):
    """Two conditions of one experiment, on one metric."""

    kind: Literal["compare"]
    experiment: str
    metric: str
    treatment: str
    baseline: str
    expect: Literal["lower", "higher"]
    margin: float = 0
    where: Params = {}


class Hypothesis(Record):
    id: Id
    statement: str
    primary: bool = False
    """The study stands or falls with it. If none is marked, the first of each round is."""
    round: int = 1
    """The round in which it was registered. Labwright sets it."""
    test: Compare

    @property
    def experiments(self) -> set[str]:
        """The experiments that its test reads."""
        return {self.test.experiment}

    def check(self, experiments: Mapping[str, Experiment]) -> None:
        """Raise ValueError unless the test can be carried out on these experiments."""
        if self.test.experiment not in experiments:
            raise ValueError(f"hypothesis {self.id} names an unknown experiment, {self.test.experiment!r}")
