"""The base class of every statistical test, and the fields and checks that several tests share.

Every test names its `experiment`. Cells are never pooled, so each grid parameter must be fixed by `where`, tuned by
`select`, or ranged over. A hypothesis's `p` is two-sided, against its margin. Effect sizes are Cohen's d, or d_z for
pairs. The tests of a mean, `compare`, `equivalence` and `threshold`, take a `method`:

| `method` | Test | Seeds |
|---|---|---|
| `t` | Paired t. Welch's if fewer than two seeds, or than half of the smaller group, are shared | From 2 |
| `welch` | Welch's t, for two conditions | From 2 |
| `permutation` | Sign flips, with the t interval | 6 to 2,000 |
| `rank` | Wilcoxon's, with the Hodges-Lehmann estimate. On skewed values it is no test of the mean | 6 to 2,000 |
| `bootstrap` | The studentised bootstrap | 20 to 2,000 |

A verdict from a t, permutation or Diebold-Mariano test must also hold after a correction for skew, that is, for
lopsided values (Hall, 1992). If it does, the plain test is reported, as any package computes it; if not, the corrected
one is, and the verdict's reason gives both.

`smallest_effect` gives the seeds for 80% power at the round's strictest level, from the spread in the pilot. A small
pilot gives only a rough spread.

Keys:
- `experiment`: The experiment's id.
- `metric`: One of the experiment's metrics.
- `treatment`: The condition that is tested.
- `baseline`: The condition that it is compared with.
- `reference`: The value that the estimate is compared with.
- `expect`: The side on which the estimate should lie.
- `margin`: In the units of the estimate.
- `tolerance`: Deterministic values closer than this count as equal.
- `select`: [Tunes](#select) each condition first.
- `table`: A name among the `tables` of the one trial's results.json.
"""

import math
import re
from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar, Literal

from pydantic import ConfigDict, NonNegativeFloat, PositiveFloat

from labwright.core.schema import Record
from labwright.experiments.design import ONLY_CONDITION, Experiment, Params
from labwright.experiments.statistical_tests.samples import TrialSamples
from labwright.stats.decisions import Expectation, StatisticalClaim
from labwright.stats.inference import FEWEST_SEEDS, Inference, Method, Untestable

Direction = Literal["lower", "higher"]

MOST_RESAMPLED_SEEDS = 2000
NO_TEST_OF_FOLDS = (
    "each seed is a whole cross-validation of one data set, and the spread of such seeds says nothing of new data. "
    "Let each seed draw one split"
)


class StatisticalTest(Record):
    """A test as a plan registers it. A subclass adds `kind: Literal["its_name"]` and its own keys as fields."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    guide: ClassVar[str]
    """Its line in the prompt that tells the model how to write a plan."""
    guide_order: ClassVar[int] = 100
    """Lower numbers are listed first in that prompt."""
    topics: ClassVar[tuple[str, ...]] = ()
    """If given, it is offered only where a word of the study's field or question begins with one of these."""
    over_seeds: ClassVar[bool] = True
    """Whether its replicates are the seeds, and not the rows of one trial's table."""
    needs_data: ClassVar[bool] = False
    """Whether it is offered only to a study of given data."""

    experiment: str
    where: Params = {}
    """A value for each grid parameter that the test does not itself range over. Cells are never pooled."""

    @abstractmethod
    def check(self, experiment: Experiment) -> None:
        """Raise ValueError unless the test can be carried out on this experiment."""

    @abstractmethod
    def estimand(self) -> str:
        """Name what the test estimates, as in "the mean of loss"."""

    @abstractmethod
    def claim(self) -> StatisticalClaim:
        """Say where the hypothesis expects the estimated quantity to lie."""

    @abstractmethod
    def infer(self, samples: TrialSamples) -> Inference:
        """Compute the estimate, its interval and its p-values, or raise Untestable."""

    def seeds_needed(self, pilot: TrialSamples, alpha: float, miss: float) -> int | None:
        """Count the seeds for a power of 1 - `miss` at level `alpha`. None if the test cannot tell."""
        return None

    def compared_conditions(self) -> tuple[str, str] | None:
        """The treatment and the baseline, if the test compares two conditions."""
        return None

    @classmethod
    def applies_to(cls, subject: str) -> bool:
        """Whether to offer the test to the model, given the words of a study's field and question."""
        return not cls.topics or any(re.search(rf"\b{re.escape(topic)}", subject, re.I) for topic in cls.topics)

    def run(self, samples: TrialSamples) -> Inference:
        """Carry out the test under the run's rules, or raise Untestable where the results do not allow it."""
        import numpy as np

        if self.over_seeds and samples.rules > 1 and samples.experiment.tests_on_every_row:
            raise Untestable(NO_TEST_OF_FOLDS)
        with np.errstate(all="ignore"):
            inference = self.infer(samples)
        if not math.isfinite(inference.estimate):
            raise Untestable("the values are too large to compute with")
        return inference if samples.rules > 1 else inference.plain or inference

    def check_cell(self, experiment: Experiment, ranged: Iterable[str] = ()) -> None:
        """Raise ValueError unless `where` fixes every grid parameter but those that are `ranged` over."""
        ranged = list(ranged)
        for name in [*self.where, *ranged]:
            check_known("grid parameter", name, experiment.grid, experiment)
        for name, value in self.where.items():
            check_known(f"{name} of", value, experiment.grid[name], experiment)
            if name in ranged:
                raise ValueError(f"{name!r} is both fixed by `where` and ranged over")
        for name, values in experiment.grid.items():
            if len(values) > 1 and name not in self.where and name not in ranged:
                raise ValueError(
                    f"the grid parameter {name!r} is left open, and cells are never pooled: "
                    "fix it with `where`, tune it with `select`, or use a test of kind several"
                )


class Select(Record):
    """Tunes each condition: its cell with the best mean of a validation metric is the one tested."""

    over: str | list[str]
    """Grid parameters."""
    by: str
    """A metric with `better` set; not the tested one."""

    @property
    def parameters(self) -> list[str]:
        return [self.over] if isinstance(self.over, str) else self.over


class MeanTest(StatisticalTest):
    """A test of a mean over seeds, by a choice of methods and optionally after tuning."""

    select: Select | None = None
    method: Method = "t"
    """t pairs by seed and welch does not. permutation and rank need 6 seeds, bootstrap 20."""
    tolerance: NonNegativeFloat = 0
    """Deterministic values closer than this count as equal."""
    smallest_effect: PositiveFloat | None = None
    """The least effect beyond the margin worth detecting, in the metric's units. It sets the number of seeds."""

    def check_means(self, experiment: Experiment, metric: str | None) -> None:
        """Raise ValueError unless the cell, the tuning and the method suit the experiment."""
        self.check_cell(experiment, self.select.parameters if self.select else ())
        if self.select:
            check_known("metric", self.select.by, experiment.metrics, experiment)
            if self.select.by == metric:
                raise ValueError(f"`select` tunes on {metric!r}, the tested metric, which biases the test")
            if not experiment.metrics[self.select.by].better:
                raise ValueError(f"`select` needs the metric {self.select.by!r} to say which way is `better`")
        fewest = FEWEST_SEEDS[self.method]
        if self.method not in ("t", "welch") and not fewest <= (experiment.seeds or 1) <= MOST_RESAMPLED_SEEDS:
            raise ValueError(f"the method {self.method} needs from {fewest} to {MOST_RESAMPLED_SEEDS} seeds")

    def tested_cell(self, samples: TrialSamples, condition: str) -> Params:
        """The cell in which a condition is tested: `where`, or the one that `select` finds best."""
        if self.select is None:
            return self.where
        return samples.best_cell(condition, self.where, self.select.parameters, self.select.by)

    def seeds_needed(self, pilot: TrialSamples, alpha: float, miss: float) -> int | None:
        by_t = self if self.method in ("t", "welch") else self.model_copy(update={"method": "t"})
        return seeds_for_effect(by_t, pilot, self.smallest_effect, self.method, alpha, miss)


class DifferenceTest(MeanTest):
    """A test of the difference between two conditions' means."""

    metric: str
    treatment: str
    baseline: str

    def check(self, experiment: Experiment) -> None:
        check_known("metric", self.metric, experiment.metrics, experiment)
        check_pair(experiment, self.treatment, self.baseline)
        self.check_means(experiment, self.metric)

    def estimand(self) -> str:
        return f"the difference in {self.metric}, {self.treatment} minus {self.baseline}"

    def compared_conditions(self) -> tuple[str, str]:
        return self.treatment, self.baseline

    def infer(self, samples: TrialSamples) -> Inference:
        from labwright.stats.means import difference_of

        treatment, baseline = (
            samples.metric(condition, self.tested_cell(samples, condition), self.metric)
            for condition in self.compared_conditions()
        )
        size = max(map(abs, [*treatment.values(), *baseline.values()]))
        difference = difference_of(treatment, baseline, samples.procedure(self.method, self.tolerance))
        return samples.exact_if_unseeded(difference, self.metric, size)


class ConditionTest(StatisticalTest):
    """A test of one condition."""

    condition: str = ONLY_CONDITION
    """Leave it out where the experiment has no conditions."""

    def check_condition(self, experiment: Experiment) -> None:
        if self.condition == ONLY_CONDITION and ONLY_CONDITION not in experiment.condition_params:
            raise ValueError(f"it must name a `condition`: {', '.join(map(repr, experiment.conditions))}")
        check_known("condition", self.condition, experiment.condition_params, experiment)


class ReferenceTest(ConditionTest):
    """A test of one condition against a reference value."""

    reference: float
    expect: Expectation
    """Lower or higher than the reference by more than `margin`, or within `margin` of it."""
    margin: float = 0

    def check_reference(self, experiment: Experiment) -> None:
        self.check_condition(experiment)
        if self.expect == "within" and self.margin <= 0:
            raise ValueError("`expect: within` needs a positive `margin`")

    def claim(self) -> StatisticalClaim:
        return StatisticalClaim(self.expect, self.reference, self.margin)


def for_condition(quantity: str, condition: str) -> str:
    """Add " for CONDITION" to a quantity's name, unless the experiment has no conditions."""
    return quantity if condition == ONLY_CONDITION else f"{quantity} for {condition}"


def check_known(what: str, name: object, known: Iterable[object], experiment: Experiment) -> None:
    """Raise ValueError, with the choices, unless `name` is among the `known` ones."""
    known = list(known)
    if name not in known:
        options = ", ".join(map(repr, known)) or "none"
        raise ValueError(f"experiment {experiment.id} has no {what} {name!r} (it has {options})")


def check_pair(experiment: Experiment, treatment: str, baseline: str) -> None:
    """Raise ValueError unless these are two different conditions of the experiment."""
    check_known("condition", treatment, experiment.conditions, experiment)
    check_known("condition", baseline, experiment.conditions, experiment)
    if treatment == baseline:
        raise ValueError(f"it compares {baseline!r} with itself")


def check_one_trial(experiment: Experiment) -> None:
    """Raise ValueError if the experiment has several seeds, and so several copies of each table."""
    if (experiment.seeds or 1) > 1:
        raise ValueError(f"it reads the table of one trial, but experiment {experiment.id} has several seeds")


def seeds_for_effect(
    t_test: StatisticalTest, pilot: TrialSamples, effect: float | None, method: Method, alpha: float, miss: float
) -> int | None:
    """Run a t test on a pilot, and count the seeds that `method` needs to detect `effect` at that spread."""
    from labwright.stats.power import sample_size

    claim = t_test.claim()
    if claim.expect == "within":  # the truth is taken to be in the middle, and either side can miss
        effect, miss = min(claim.margin, effect or math.inf), miss / 2
    if effect is None:
        return None
    try:
        seen = t_test.run(pilot)
    except Untestable:
        return None
    return sample_size(seen, effect, pilot.procedure(method), alpha, miss)
