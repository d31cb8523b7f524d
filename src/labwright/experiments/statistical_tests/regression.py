"""The test of one coefficient of a linear, logistic, count or Cox regression.

| `family` | Estimate | Errors, with one row for each unit | With repeated rows |
|---|---|---|---|
| `linear` | Difference | HC2, which allows unequal variances | CR2 |
| `logistic` | Odds ratio | The model's own | CR3 |
| `count` | Rate ratio, by Poisson regression | HC3 | CR3 |
| `cox` | Hazard ratio, with Efron's ties | The model's own | CR3, from score residuals |

CR2 and CR3 are clustered errors with a correction for few clusters. They, HC2 and HC3 are tested with Satterthwaite's
degrees of freedom. Repeated rows give the effect on the population's average, as GEE with independence does. A `term`
without a `reference` is a slope. For a ratio, `expect: lower, margin: -0.3` claims that it is below 1.3.

Overdispersed counts keep their estimate, and their errors widen. A verdict on counts must also hold in the robust score
test, since Wald's errs too often where units differ greatly; if it does not, the error is widened to agree, and the
test is named "corrected for skew". Proportional hazards are tested only where rows do not repeat.

Rows with no exposure and no count are dropped too. So are those of a covariate's level in which none has the event (or,
for `logistic`, all do), since they say nothing of the other coefficients.

For a hypothesis `h1` it gives the table `h1.coefficients`, the forest plot `h1.forest`, and for `cox` the Kaplan-Meier
curves `h1.survival`.

Keys:
- `outcome`: The outcome's column, or for `cox` the time's.
- `family`: The model.
- `covariates`: Columns to adjust for. Numbers are slopes, and text is levels, set against the first in order.
- `mixed`: For `linear`, add a random intercept for each `unit`, by REML.
- `event`: For `cox`, the column that says whether the event was seen.
- `exposure`: For `count`, the time at risk. Its logarithm is the offset.
- `margin`: A negative one tests non-inferiority.
"""

from typing import TYPE_CHECKING, Literal

from labwright.experiments.design import Experiment
from labwright.experiments.statistical_tests.base import for_condition
from labwright.experiments.statistical_tests.table_rows import RowsTest
from labwright.stats.decisions import Expectation, StatisticalClaim
from labwright.stats.fit import SCALES, Family, Fit, check_roles
from labwright.stats.inference import Inference, Untestable

if TYPE_CHECKING:
    import pandas as pd


class Regression(RowsTest):
    """A difference or a ratio, adjusted for covariates, against no effect."""

    guide = (
        "`regression`, best for given data: a step without seeds reports the prepared rows, incomplete ones too, as "
        "a `table`; code fits, tabulates and plots. `family` (`linear`, `logistic`, `count`, `cox`), `outcome`, `term` "
        "(with `level` and `reference` if it has levels), `expect`; optionally `covariates`, `categorical` (columns of "
        "codes), `unit` (clusters, with CR2 or CR3 errors and Satterthwaite's df; `mixed: true` for a linear random "
        "intercept), `exposure` (time at risk, not logged), "
        "`event` (0/1, for cox). All name columns, not formulas."
    )
    guide_order = 5

    kind: Literal["regression"]
    family: Family
    covariates: list[str] = []
    mixed: bool = False
    event: str | None = None
    exposure: str | None = None
    expect: Expectation
    """Lower or higher than no effect (0, or 1 for a ratio) by more than `margin`, or within `margin` of it."""
    margin: float = 0

    def check(self, experiment: Experiment) -> None:
        super().check(experiment)
        if self.expect == "within" and self.margin <= 0:
            raise ValueError("`expect: within` needs a positive `margin`")
        if self.family != "linear" and any(-float("inf") < bound <= 0 for bound in self.claim().bounds):
            raise ValueError("its `margin` puts the ratio at or below 0")
        try:
            check_roles(
                self.family, self.outcome, self.term, self.reference, self.level, self.covariates, self.unit,
                self.mixed, self.event, self.event_value, self.exposure,
            )  # fmt: skip
        except Untestable as error:
            raise ValueError(str(error)) from error

    def estimand(self) -> str:
        quantity = "difference in" if self.family == "linear" else f"{SCALES[self.family]} of"
        adjusted = f", adjusted for {', '.join(self.covariates)}" if self.covariates else ""
        return (
            for_condition(f"the {quantity} {self.event or self.outcome} {self.contrast()}", self.condition) + adjusted
        )

    def claim(self) -> StatisticalClaim:
        return StatisticalClaim(self.expect, 0 if self.family == "linear" else 1, self.margin)

    def fit_rows(self, frame: "pd.DataFrame") -> Fit:
        from labwright.stats.regression import regress

        fit = regress(
            frame, **self.model_dump(exclude={"kind", "experiment", "where", "condition", "table", "expect", "margin"})
        )
        if self.level is None and len(fit.effects) > 1:
            raise Untestable(f"the column {self.term!r} has more than two levels, and no tested `level` is named")
        return fit

    def inference(self, fit: Fit) -> Inference:
        from labwright.stats.regression import inference_of

        return inference_of(fit)
