"""The test of a Sharpe ratio against a reference value.

It has Mertens's standard error, widened for autocorrelation, and needs 30 rows that are not all equal. It also gives
`max_drawdown`. The model is offered it only for economics, finance and trading; any plan may use it.

Keys:
- `periods_per_year`: Annualises the ratio: 12 for monthly returns.
"""

from typing import Literal

from pydantic import PositiveFloat

from labwright.experiments.design import Experiment
from labwright.experiments.statistical_tests.base import ReferenceTest, check_one_trial, for_condition
from labwright.experiments.statistical_tests.samples import TrialSamples
from labwright.stats.inference import Inference, finite


class Sharpe(ReferenceTest):
    """The Sharpe ratio of a column of one trial's table, with 30 rows or more. It also reports the maximum drawdown."""

    guide = (
        "`sharpe`, on a table of a step without seeds, with a row for each period: `table`, `returns`, "
        "`periods_per_year`, `expect`."
    )
    topics = ("econom", "financ", "sharpe ratio", "portfolio", "trading", "backtest", "risk-adjusted")
    over_seeds = False

    kind: Literal["sharpe"]
    table: str
    returns: str
    """The column of simple excess returns, as fractions, with a row a period."""
    periods_per_year: PositiveFloat = 1
    reference: float = 0

    def check(self, experiment: Experiment) -> None:
        self.check_reference(experiment)
        self.check_cell(experiment)
        check_one_trial(experiment)

    def estimand(self) -> str:
        return for_condition(f"the Sharpe ratio of {self.returns}", self.condition)

    def infer(self, samples: TrialSamples) -> Inference:
        from labwright.stats.time_series import max_drawdown, sharpe_ratio

        [returns] = samples.columns(self.condition, self.where, self.table, [self.returns])
        samples.max_drawdown = finite(max_drawdown(returns))
        return sharpe_ratio(returns, self.periods_per_year, samples.rules)
