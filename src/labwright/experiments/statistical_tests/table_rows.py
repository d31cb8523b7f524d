"""What the tests on the rows of a table share. The trial's code prepares the rows, and Labwright fits the model.

For `regression` and `contingency`, an experiment without seeds prepares the rows, and reports them as one of its
`tables`. Labwright fits the model. The keys name columns, which may be any text; no formula is evaluated, so prepare a
column for a transform or an interaction. The table's rows become no facts, and the paper does not print them. If the
run has `--unit`, these tests must name that column.

A row is dropped, and counted, if a named column is empty or `NA`. Any other cell that cannot be read, such as `<5`
among numbers, fails the pilot and is named.

Keys:
- `outcome`: The outcome's column.
"""

from abc import abstractmethod
from typing import TYPE_CHECKING

from labwright.experiments.design import Experiment
from labwright.experiments.statistical_tests.base import ConditionTest, check_one_trial
from labwright.experiments.statistical_tests.samples import TrialSamples
from labwright.experiments.trial_tables import read_table
from labwright.stats.fit import Fit
from labwright.stats.inference import Inference

if TYPE_CHECKING:
    import pandas as pd


class RowsTest(ConditionTest):
    """A test of how one column of a trial's table bears on another."""

    over_seeds = False
    needs_data = True

    table: str
    outcome: str
    term: str
    """The column whose effect is tested."""
    reference: str | None = None
    """The level of `term` that the others are set against."""
    level: str | None = None
    """The tested level, if there are more than two."""
    categorical: list[str] = []
    """Columns whose numbers are codes, or whose levels differ only in letter case."""
    unit: str | None = None
    """The column that names what was sampled."""
    event_value: str | None = None
    """The value that marks an event, unless it is 1, yes or true."""

    @abstractmethod
    def fit_rows(self, frame: "pd.DataFrame") -> Fit:
        """Fit the model, or raise Untestable if the table cannot be read as the test says."""

    @abstractmethod
    def inference(self, fit: Fit) -> Inference:
        """Give the fit's test, or raise Untestable if a diagnostic withholds the verdict."""

    def check(self, experiment: Experiment) -> None:
        self.check_condition(experiment)
        self.check_cell(experiment)
        check_one_trial(experiment)

    def fit(self, samples: TrialSamples) -> Fit:
        import pandas as pd

        [trial, *_] = samples.take(self.condition, self.where)
        header, *rows = read_table(trial, self.table, samples.root)
        return self.fit_rows(pd.DataFrame(rows, columns=header, dtype=object))

    def infer(self, samples: TrialSamples) -> Inference:
        samples.fit = self.fit(samples)
        return self.inference(samples.fit)

    def contrast(self) -> str:
        """Say what is compared, as in "for drug against placebo"."""
        if self.reference is None:
            return f"per unit of {self.term}"
        return (
            f"for {self.level} against {self.reference}" if self.level else f"by {self.term} against {self.reference}"
        )
