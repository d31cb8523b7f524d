"""The test of a mean, or of an estimate with its own uncertainty, against a reference value.

A `metric` gets a one-sample test over the seeds. An `estimate` from one trial is judged by
[the uncertainty that its code reports](#an-estimate). Ratios that are repeated over seeds are tested by their geometric
mean.
"""

from dataclasses import replace
from typing import Literal

from labwright.experiments.design import Experiment
from labwright.experiments.statistical_tests.base import MeanTest, ReferenceTest, check_known, for_condition
from labwright.experiments.statistical_tests.samples import TrialSamples, values_by_seed
from labwright.stats.decisions import StatisticalClaim
from labwright.stats.inference import Inference


class Threshold(MeanTest, ReferenceTest):
    """A metric's mean, or an estimate with the code's own 95% interval, against a reference value."""

    guide = (
        "`threshold`: `estimate` (of a step without seeds, judged by its own interval) or `metric` (its mean over "
        "seeds), `reference`, `expect`."
    )
    guide_order = 10

    kind: Literal["threshold"]
    metric: str | None = None
    estimate: str | None = None
    """Its name in results.json. Give this or `metric`."""

    def check(self, experiment: Experiment) -> None:
        if (self.metric is None) == (self.estimate is None):
            raise ValueError("it must name either a `metric` or an `estimate`")
        if self.metric is not None:
            check_known("metric", self.metric, experiment.metrics, experiment)
        if self.method == "welch":
            raise ValueError("the method welch needs two conditions")
        self.check_reference(experiment)
        self.check_means(experiment, self.metric)

    def estimand(self) -> str:
        quantity = f"the mean of {self.metric}" if self.metric else f"the estimate of {self.estimate}"
        return for_condition(quantity, self.condition)

    def claim(self) -> StatisticalClaim:
        return StatisticalClaim(self.expect, self.reference, self.margin, self.tolerance)

    def infer(self, samples: TrialSamples) -> Inference:
        import numpy as np

        from labwright.experiments.estimates import is_ratio, linear_interval, own_estimate
        from labwright.stats.means import geometric_mean_of, mean_of
        from labwright.stats.t_tests import Moments

        name, procedure = self.metric or self.estimate or "", samples.procedure(self.method, self.tolerance)
        trials = samples.take(self.condition, self.tested_cell(samples, self.condition), name)
        estimates = [trial.results.estimates[name] for trial in trials if name in trial.results.estimates]
        values = np.array(list(values_by_seed(trials, name).values()))
        if self.estimate and estimates:
            # Seeds that all give one estimate add nothing to it, and take nothing from its uncertainty.
            if estimates[0].has_uncertainty and (len(values) == 1 or Moments.of(values).spread == 0):
                return own_estimate(estimates[0]) if samples.rules > 1 else linear_interval(estimates[0])
            if samples.rules > 1 and len(values) > 1 and values.min() > 0 and all(map(is_ratio, estimates)):
                return geometric_mean_of(values, procedure)
        inference = mean_of(values, procedure)
        if inference.effect_size is not None:
            effect = mean_of(values - self.reference).effect_size
            plain = inference.plain and replace(inference.plain, effect_size=effect)
            inference = replace(inference, effect_size=effect, plain=plain)
        return samples.exact_if_unseeded(inference, name, np.abs(values).max())
