"""The test of how often an outcome of 0 or 1 is 1: the exact binomial test, or McNemar's against a baseline.

Give `reference` for the binomial test, with the Clopper-Pearson interval. Give `baseline` for McNemar's exact test,
with the Agresti-Min interval.

Keys:
- `metric`: A metric that is 0 or 1 in each trial.
- `reference`: A proportion, between 0 and 1.
"""

from typing import Annotated, Literal

from pydantic import Field

from labwright.experiments.design import Experiment
from labwright.experiments.statistical_tests.base import (
    ConditionTest,
    Direction,
    check_known,
    check_pair,
    for_condition,
)
from labwright.experiments.statistical_tests.samples import TrialSamples, on_shared_seeds
from labwright.stats.decisions import StatisticalClaim
from labwright.stats.inference import Inference


class Proportion(ConditionTest):
    """How often a metric is 1 rather than 0 over seeds, against either a baseline condition or a reference rate."""

    guide = "`proportion`: `metric` (0 or 1 for each seed), `baseline` or `reference`, `expect`."
    guide_order = 40

    kind: Literal["proportion"]
    metric: str
    expect: Direction
    baseline: str | None = None
    reference: Annotated[float, Field(gt=0, lt=1)] | None = None

    def check(self, experiment: Experiment) -> None:
        check_known("metric", self.metric, experiment.metrics, experiment)
        self.check_condition(experiment)
        self.check_cell(experiment)
        if (self.baseline is None) == (self.reference is None):
            raise ValueError("it must name either a `baseline` or a `reference`")
        if self.baseline is not None:
            check_pair(experiment, self.condition, self.baseline)
        if (experiment.seeds or 1) < 2:
            raise ValueError(f"a proportion is taken over seeds, and experiment {experiment.id} has too few")

    def estimand(self) -> str:
        rate = for_condition(f"the rate of {self.metric}", self.condition)
        return rate if self.baseline is None else f"{rate} minus that for {self.baseline}"

    def claim(self) -> StatisticalClaim:
        return StatisticalClaim(self.expect, self.reference or 0)

    def compared_conditions(self) -> tuple[str, str] | None:
        return None if self.baseline is None else (self.condition, self.baseline)

    def infer(self, samples: TrialSamples) -> Inference:
        """Use an exact test, or a t test if the seeds are splits of one data set, which are not independent."""
        from labwright.stats.means import difference_of, mean_of
        from labwright.stats.proportions import paired_proportions, proportion

        procedure = samples.procedure()
        arms = [
            samples.metric(name, self.where, self.metric) for name in self.compared_conditions() or [self.condition]
        ]
        outcomes = on_shared_seeds(arms)
        # The exact test comes first in either case, since it refuses values other than 0 and 1.
        if self.baseline is None:
            counted = proportion(*outcomes)
            return mean_of(outcomes[0], procedure) if procedure.overlap else counted
        counted = paired_proportions(*outcomes)
        return difference_of(arms[0], arms[1], procedure) if procedure.overlap else counted
