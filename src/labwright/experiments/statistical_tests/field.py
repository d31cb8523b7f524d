"""A test that the run's field brings. Labwright checks that a verdict can rest on its answer, and corrects its p-value.

Keys:
- `name`: A function among the `TESTS` of the field's adapter.
- `samples`: For each of its arguments, `{metric, condition}` over seeds, or `{table, column}` of one trial.
"""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import ConfigDict, Field, ValidationError, model_validator

from labwright.core.schema import Record, explain
from labwright.experiments.design import ONLY_CONDITION, Experiment
from labwright.experiments.statistical_tests.base import (
    Direction,
    StatisticalTest,
    check_known,
    check_one_trial,
    for_condition,
)
from labwright.experiments.statistical_tests.samples import FieldTests, TrialSamples, on_shared_seeds
from labwright.experiments.trial import Estimate
from labwright.stats.decisions import BUDGET, StatisticalClaim
from labwright.stats.inference import Inference, Untestable

if TYPE_CHECKING:
    from labwright.stats.t_tests import Floats


class Sample(Record):
    """A metric's values over seeds, or else a column of one trial's table."""

    condition: str = ONLY_CONDITION
    metric: str | None = None
    table: str | None = None
    column: str | None = None


class FieldTest(StatisticalTest):
    """A test that the notes on the field offer by name. Use it only if they do."""

    guide = (
        "`field`, only if the notes on the field offer one: `name`, `samples: {name: {condition, metric} or "
        "{table, column}}`, `reference`, `expect`."
    )
    guide_order = 200

    kind: Literal["field"]
    name: str
    samples: dict[str, Sample] = Field(min_length=1)
    reference: float = 0
    expect: Direction

    def check(self, experiment: Experiment) -> None:
        self.check_cell(experiment)
        for name, sample in self.samples.items():
            check_known("condition", sample.condition, experiment.condition_params, experiment)
            if sample.metric and not (sample.table or sample.column):
                check_known("metric", sample.metric, experiment.metrics, experiment)
            elif sample.table and sample.column and not sample.metric:
                check_one_trial(experiment)
            else:
                raise ValueError(f"the sample {name!r} must name either a `metric`, or a `table` and a `column`")

    def estimand(self) -> str:
        names = [for_condition(f"{item.metric or item.column}", item.condition) for item in self.samples.values()]
        return f"the {self.name.replace('_', ' ')} of {' and '.join(names)}"

    def claim(self) -> StatisticalClaim:
        return StatisticalClaim(self.expect, self.reference or 0)

    def infer(self, samples: TrialSamples) -> Inference:
        """Call the field's test. Metrics are given on their shared seeds, in one order, so that it can pair them."""
        metrics, arrays = {}, {}
        for name, item in self.samples.items():
            if item.metric:
                metrics[name] = samples.metric(item.condition, self.where, item.metric)
            else:
                [arrays[name]] = samples.columns(item.condition, self.where, item.table or "", [item.column or ""])
        samples.used = list(dict.fromkeys(samples.used))
        if metrics:
            arrays.update(zip(metrics, on_shared_seeds(list(metrics.values())), strict=True))
        return field_test(self.name, samples.field_tests, arrays, self.reference)


class _Answer(Record):
    model_config = ConfigDict(allow_inf_nan=False)

    estimate: float
    ci: tuple[float, float]
    p: Annotated[float, Field(ge=0, le=1)]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.ci[0] <= self.estimate <= self.ci[1] or self.ci[0] == self.ci[1]:
            raise ValueError("the interval must have a width, and hold the estimate")
        return self


def field_test(name: str, tests: FieldTests, samples: "Mapping[str, Floats]", reference: float) -> Inference:
    """Call the named test on copies of the samples. Raise Untestable if it fails or its answer is unusable."""
    from labwright.experiments.estimates import linear_interval

    if name not in tests:
        raise Untestable(f"the run's field has no test named {name!r}")
    try:
        returned = tests[name](**{key: values.copy() for key, values in samples.items()}, reference=reference)
    except Exception as error:
        raise Untestable(f"the field's test {name} failed with {error!r}") from error
    try:
        answer = _Answer.model_validate(returned)
    except ValidationError as error:
        raise Untestable(f"the field's test {name} gave no usable answer ({explain(error)})") from error
    p = answer.p
    # Where the p-value and the interval disagree at 5%, the more cautious one decides.
    if p <= BUDGET and answer.ci[0] <= reference <= answer.ci[1]:
        by_interval = linear_interval(Estimate(value=answer.estimate, ci=answer.ci)).tails
        assert by_interval
        p = max(2 * min(by_interval(reference)), math.nextafter(BUDGET, 1))
    tails = (p / 2, 1 - p / 2) if answer.estimate < reference else (1 - p / 2, p / 2)
    n = min(map(len, samples.values()))
    return Inference(name.replace("_", " "), answer.estimate, n, answer.ci, lambda null: tails)
