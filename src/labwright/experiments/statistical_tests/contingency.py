"""The test of a contingency table.

With a `reference`, it gives Fisher's exact p-value and the risk difference with Newcombe's interval, and beside them
the risk and odds ratios. Without, it is Pearson's test of any association, with Cramér's V and `expect: higher`. That
gives no verdict if a cell expects less than one row, or over a fifth of the cells expect fewer than five.

A unit that is counted twice is refused. For a hypothesis `h1` it gives the tables `h1.coefficients` and `h1.counts`.
"""

from typing import TYPE_CHECKING, Literal

from labwright.experiments.design import Experiment
from labwright.experiments.statistical_tests.base import Direction, for_condition
from labwright.experiments.statistical_tests.table_rows import RowsTest
from labwright.stats.decisions import StatisticalClaim
from labwright.stats.fit import Fit
from labwright.stats.inference import Inference

if TYPE_CHECKING:
    import pandas as pd


class Contingency(RowsTest):
    """Two groups' risks by Fisher's exact test or, without a `reference`, any association by Pearson's test."""

    guide = (
        "`contingency`, on such a `table`: `outcome` (0/1), `term`, `level`, `reference`, `expect` (Fisher's test); "
        "with no `reference`, chi-squared on any levels, and `expect: higher`."
    )
    guide_order = 6

    kind: Literal["contingency"]
    count: str | None = None
    """A column that says how many each row stands for."""
    expect: Direction

    def check(self, experiment: Experiment) -> None:
        super().check(experiment)
        if self.outcome == self.term:
            raise ValueError("it sets a column against itself")
        if self.reference is None and (self.expect == "lower" or self.level or self.event_value):
            raise ValueError(
                "it needs a `reference`: without one it tests only for an association, as `expect: higher`"
            )

    def estimand(self) -> str:
        if self.reference is None:
            return for_condition(f"the association (Cramér's V) of {self.outcome} with {self.term}", self.condition)
        return for_condition(f"the difference in the risk of {self.outcome} {self.contrast()}", self.condition)

    def claim(self) -> StatisticalClaim:
        return StatisticalClaim(self.expect)

    def fit_rows(self, frame: "pd.DataFrame") -> Fit:
        from labwright.stats.contingency import cross_tabulate

        return cross_tabulate(
            frame, **self.model_dump(exclude={"kind", "experiment", "where", "condition", "table", "expect"})
        )

    def inference(self, fit: Fit) -> Inference:
        from labwright.stats.contingency import inference_of

        return inference_of(fit)
