"""The test of a metric's slope over a numeric grid parameter.

It fits a least-squares slope for each seed, and makes a t test over the seeds.

Keys:
- `over`: The grid parameter.
"""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat

from labwright.experiments.design import Experiment
from labwright.experiments.statistical_tests.base import ReferenceTest, check_known, for_condition, seeds_for_effect
from labwright.experiments.statistical_tests.samples import TrialSamples, on_shared_seeds
from labwright.stats.decisions import StatisticalClaim
from labwright.stats.inference import Inference, Untestable


class Trend(ReferenceTest):
    """The least-squares slope of a metric over a numeric grid parameter, fitted for each seed."""

    guide = "`trend`: `metric`, `over` (a grid parameter), `scale` (`linear`, `log`, `log-log`), `reference`, `expect`."
    guide_order = 30

    kind: Literal["trend"]
    metric: str
    over: str
    scale: Literal["linear", "log", "log-log"] = "linear"
    """log takes log10 of the parameter. log-log takes it of the metric too, so the slope is an exponent."""
    reference: float = 0
    tolerance: NonNegativeFloat = 0
    smallest_effect: PositiveFloat | None = None
    """The least slope worth detecting."""

    def check(self, experiment: Experiment) -> None:
        check_known("metric", self.metric, experiment.metrics, experiment)
        self.check_reference(experiment)
        self.check_cell(experiment, [self.over])
        values = experiment.grid[self.over]
        numbers = [value for value in values if isinstance(value, int | float)]
        if len(values) < 2 or numbers != values:
            raise ValueError(f"a trend needs two or more values of {self.over!r}, all of them numbers")
        if self.scale != "linear" and min(numbers) <= 0:
            raise ValueError(f"a log scale needs positive values of {self.over!r}")

    def estimand(self) -> str:
        slope = "slope" if self.scale == "linear" else f"{self.scale} slope"
        return for_condition(f"the {slope} of {self.metric} over {self.over}", self.condition)

    def claim(self) -> StatisticalClaim:
        return StatisticalClaim(self.expect, self.reference, self.margin, self.tolerance)

    def infer(self, samples: TrialSamples) -> Inference:
        """Fit a slope for each seed, and test their mean. Cells share their seeds, so rows are not independent."""
        import numpy as np

        from labwright.stats.means import mean_of

        points = samples.experiment.grid[self.over]
        cells = [samples.metric(self.condition, self.where | {self.over: value}, self.metric) for value in points]
        x, y = np.array(points, dtype=float), on_shared_seeds(cells)
        if not y.size:
            raise Untestable(f"no seed has a result at every value of {self.over}")
        if self.scale == "log-log" and y.min() <= 0:
            raise Untestable(f"{self.metric} is not always positive, so it has no logarithm")
        x = x if self.scale == "linear" else np.log10(x)
        y = np.log10(y) if self.scale == "log-log" else y
        weights = (x - x.mean()) / np.sum((x - x.mean()) ** 2)
        size = np.abs(y).max() * np.abs(weights).sum()
        slopes = np.sum(weights[:, None] * y, axis=0)
        inference = mean_of(slopes, samples.procedure(tolerance=self.tolerance), list(y), size)
        return samples.exact_if_unseeded(inference, self.metric, size)

    def seeds_needed(self, pilot: TrialSamples, alpha: float, miss: float) -> int | None:
        return seeds_for_effect(self, pilot, self.smallest_effect, "t", alpha, miss)
