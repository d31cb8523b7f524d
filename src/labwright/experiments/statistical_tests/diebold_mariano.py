"""The Diebold-Mariano test of whether one forecast is more accurate than another.

It reads a table with a row for each period. It has the Harvey-Leybourne-Newbold correction, and an error no smaller
than for independent periods. The model is offered it only for economics, finance and forecasting; any plan may use it.

Keys:
- `actual`: The column of the values that occurred.
- `treatment`: The column of the forecast that is tested.
- `baseline`: The column of the forecast that it is compared with.
- `loss`: What a forecast's error costs.
- `expect`: The side on which the treatment's loss should lie.
"""

from typing import Literal

from pydantic import PositiveInt

from labwright.experiments.design import Experiment
from labwright.experiments.statistical_tests.base import ConditionTest, Direction, check_one_trial, for_condition
from labwright.experiments.statistical_tests.samples import TrialSamples
from labwright.stats.decisions import StatisticalClaim
from labwright.stats.inference import Inference


class DieboldMariano(ConditionTest):
    """The mean loss of one forecast minus another's, from columns of one trial's table, with a row a period."""

    guide = (
        "`diebold_mariano`, on a table of a step without seeds, with a row for each period: `table`, and the columns "
        "`actual`, `treatment`, `baseline`; `horizon`, `expect`."
    )
    topics = ("econom", "financ", "forecast", "nowcast", "time series", "time-series", "diebold")
    over_seeds = False

    kind: Literal["diebold_mariano"]
    table: str
    actual: str
    treatment: str
    baseline: str
    loss: Literal["squared", "absolute"] = "squared"
    horizon: PositiveInt = 1
    """Periods ahead. The table needs 10 rows for each."""
    expect: Direction

    def check(self, experiment: Experiment) -> None:
        self.check_condition(experiment)
        self.check_cell(experiment)
        check_one_trial(experiment)
        if len({self.actual, self.treatment, self.baseline}) < 3:
            raise ValueError("`actual`, `treatment` and `baseline` must be three different columns")

    def estimand(self) -> str:
        difference = f"the difference in {self.loss} error, {self.treatment} minus {self.baseline}"
        return for_condition(difference, self.condition)

    def claim(self) -> StatisticalClaim:
        return StatisticalClaim(self.expect)

    def infer(self, samples: TrialSamples) -> Inference:
        from labwright.stats.time_series import diebold_mariano

        names = [self.actual, self.treatment, self.baseline]
        actual, treatment, baseline = samples.columns(self.condition, self.where, self.table, names)
        power = 2 if self.loss == "squared" else 1
        return diebold_mariano(abs(treatment - actual) ** power, abs(baseline - actual) ** power, self.horizon)
