"""Describes every group of results, and compares each with a baseline, in time linear in the rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from labwright.evidence.measurements import Codes, Measurements
from labwright.evidence.summary import Comparison, StatisticalFinding
from labwright.experiments.cells import cell_key
from labwright.stats.decisions import Correction, adjust
from labwright.stats.inference import EXACT, NO_TEST, Procedure, finite, finite_pair
from labwright.stats.means import PAIRED, T_TEST, WELCH, difference_of
from labwright.stats.proportions import FISHER, MCNEMAR, paired_proportions, unpaired_proportions
from labwright.stats.t_tests import (
    Floats,
    Moments,
    Numbers,
    Student,
    can_pair,
    one_sample,
    two_sided,
    unit_scale,
    welch,
)
from labwright.stats.ties import SIGN, chance_of_one_sign, repeats_by_chance

if TYPE_CHECKING:
    from labwright.experiments.statistical_tests.base import DifferenceTest


class GroupStatistics(NamedTuple):
    """The statistics of one metric for one condition in one cell. One that cannot be had is None."""

    metric: str
    cell: int
    condition: str
    n: int
    mean: float | None
    sd: float | None
    sem: float | None
    median: float | None
    min: float | None
    max: float | None
    ci_low: float | None
    ci_high: float | None

    @property
    def ci(self) -> tuple[float, float] | None:
        return None if self.ci_low is None or self.ci_high is None else (self.ci_low, self.ci_high)


class _Groups:
    """Rows gathered by group. A statistic has a row for each group asked for, and a column for each metric."""

    def __init__(self, values: Floats, group: Codes) -> None:
        self.size = pd.DataFrame(np.abs(values), copy=False).groupby(group).max()
        self.scale = unit_scale(self.size.to_numpy(float))  # for each group, since one may have diverged
        scaled = values / self.scale[self.size.index.get_indexer(group)]
        self.grouped = pd.DataFrame(scaled, copy=False).groupby(group)

    def statistic(self, name: str, groups: Codes) -> Numbers:
        return (self.grouped.agg(name) * self.scale).reindex(groups).to_numpy(float)

    def moments(self, groups: Codes) -> Moments:
        n = self.grouped.count().reindex(groups, fill_value=0).to_numpy(np.int64)
        size = self.size.reindex(groups).to_numpy(float)
        return Moments(n, self.statistic("mean", groups), self.statistic("std", groups), size)


@np.errstate(all="ignore")
def describe(data: Measurements) -> list[GroupStatistics]:
    """Compute the descriptive statistics of every group, ordered by metric, then cell, then condition."""
    if not data.values.size:
        return []
    groups, present = _Groups(data.values, data.group), np.unique(data.group)
    moments = groups.moments(present)
    student = one_sample(moments)
    others = (groups.statistic(name, present) for name in ("median", "min", "max"))
    numbers = np.stack([moments.mean, moments.spread, student.error, *others, *student.interval], axis=-1)
    places = [divmod(group, len(data.conditions)) for group in present.tolist()]
    return [
        GroupStatistics(metric, cell, data.conditions[condition], n, *map(finite, row))
        for column, metric in enumerate(data.metrics)
        for (cell, condition), n, row in zip(
            places, moments.n[:, column].tolist(), numbers[:, column].tolist(), strict=True
        )
        if n
    ]


def compare(
    data: Measurements,
    treatments: Mapping[str, Sequence[str]],
    correction: Correction = "holm",
    procedure: Procedure = T_TEST,
    skewed: Sequence[tuple["DifferenceTest", StatisticalFinding]] = (),
) -> list[Comparison]:
    """Compare each baseline with its `treatments`, in every cell and on every metric, as one family.

    `skewed` are the hypotheses' tests that are reported with the correction for skew. Their rows get the same test.
    """
    if not data.values.size:
        return []
    found = [item for baseline, names in treatments.items() for item in _against(data, baseline, names, procedure)]
    if procedure.rules > 1 and not procedure.overlap:
        _retest_as_proportions(data, found)
    for test, finding in skewed:
        for item in found:
            if _is_the_row_of(test, finding, item):
                _retest(data, item, replace(procedure, method=test.method))
    adjusted = adjust(np.array([item.p for item in found], dtype=float), correction)
    for item, p in zip(found, adjusted.tolist(), strict=True):
        item.p_adjusted = finite(p)
    return found


def _retest_as_proportions(data: Measurements, comparisons: Sequence[Comparison]) -> None:
    """Give each comparison of a metric that is 0 or 1 the test and interval of a difference in proportions."""
    zeros, ones = data.values == 0, data.values == 1
    binary = (zeros | ones | np.isnan(data.values)).all(axis=0) & zeros.any(axis=0) & ones.any(axis=0)
    columns = {metric: place for place, metric in enumerate(data.metrics) if binary[place]}
    if not columns:
        return
    rows = pd.Series(data.group).groupby(data.group).indices
    cells = {cell_key(cell): place for place, cell in enumerate(data.cells)}
    conditions = {name: place for place, name in enumerate(data.conditions)}

    def outcomes(item: Comparison, condition: str) -> pd.Series:
        found = rows[cells[cell_key(item.where)] * len(conditions) + conditions[condition]]
        return pd.Series(data.values[found, columns[item.metric]], data.seed[found]).dropna()

    for item in comparisons:
        if item.metric not in columns or item.n < 2:
            continue
        treatment, baseline = outcomes(item, item.treatment), outcomes(item, item.baseline)
        one, other = treatment.align(baseline, join="inner")
        item.effect_size = None
        if can_pair(len(one), len(treatment), len(baseline)):
            paired = paired_proportions(one.to_numpy(), other.to_numpy())
            item.test, item.ci = MCNEMAR, paired.ci
            item.p = float(two_sided(*paired.tails(0))) if paired.tails else None
        else:
            item.test = FISHER
            counts = int(treatment.sum()), len(treatment), int(baseline.sum()), len(baseline)
            item.p, item.ci = unpaired_proportions(*counts)


def _is_the_row_of(test: "DifferenceTest", finding: StatisticalFinding, item: Comparison) -> bool:
    """Whether a comparison is the one that a hypothesis's test made.

    Either condition may be the row's baseline. After tuning, only a row with the same estimate is the test's.
    """
    return (
        (item.metric, {item.treatment, item.baseline}) == (test.metric, {test.treatment, test.baseline})
        and all(item.where.get(name, value) == value for name, value in test.where.items())
        and item.estimate is not None
        and finding.estimate is not None
        and (not test.select or math.isclose(abs(item.estimate), abs(finding.estimate)))
    )


def _retest(data: Measurements, item: Comparison, procedure: Procedure) -> None:
    """Replace a comparison's test and numbers by those of another procedure."""
    cell = list(map(cell_key, data.cells)).index(cell_key(item.where))
    treatment, baseline = (data.by_seed(name, cell, item.metric) for name in (item.treatment, item.baseline))
    inference = difference_of(treatment, baseline, procedure)
    if inference.tails:
        item.test, item.estimate, item.ci, item.n = inference.test, inference.estimate, inference.ci, inference.n
        item.p, item.effect_size = float(two_sided(*inference.tails(0))), inference.effect_size


def _against(
    data: Measurements, baseline: str, treatments: Sequence[str], procedure: Procedure
) -> Iterator[Comparison]:
    """Compare each treatment with one baseline, in every cell and on every metric."""
    places = {name: place for place, name in enumerate(data.conditions)}
    treated = np.isin(data.condition, [places[name] for name in treatments])
    groups = np.unique(data.group[treated])
    cells, conditions = np.divmod(groups, len(places))
    n, tests, numbers = _test(data, treated, places[baseline], groups, procedure)
    for column, metric in enumerate(data.metrics):
        columns = (cells, conditions, n[:, column], tests[:, column], numbers[:, column])
        for cell, condition, count, test, (estimate, low, high, p, effect) in zip(
            *(values.tolist() for values in columns), strict=True
        ):
            if count:
                yield Comparison(
                    experiment=data.experiment,
                    where=data.cells[cell],
                    metric=metric,
                    treatment=data.conditions[condition],
                    baseline=baseline,
                    estimate=finite(estimate),
                    ci=finite_pair(low, high),
                    p=finite(p),
                    n=count,
                    test=test,
                    effect_size=finite(effect),
                )


@np.errstate(all="ignore")
def _test(
    data: Measurements, treated: Numbers, baseline: int, groups: Codes, procedure: Procedure
) -> tuple[Numbers, Numbers, Numbers]:
    """Test each group and metric against the baseline of its cell.

    Returns its n, the test's name, and its estimate, interval, p-value and effect size.
    """
    everything = _Groups(data.values, data.group)
    one = everything.moments(groups)
    other = everything.moments(groups - groups % len(data.conditions) + baseline)

    key = data.cell * (data.seed.max() + 1) + data.seed
    base_rows, rows = np.flatnonzero(data.condition == baseline), np.flatnonzero(treated)
    partner = pd.Index(key[base_rows]).get_indexer(key[rows])
    rows, partners = rows[partner >= 0], base_rows[partner[partner >= 0]]
    gaps = _Groups(data.values[rows] - data.values[partners], data.group[rows]).moments(groups)

    paired = can_pair(gaps.n, one.n, other.n)
    size = np.maximum(one.size, other.size)
    by_pairs = one_sample(Moments(gaps.n, gaps.mean, gaps.sd, size), procedure.overlap)
    by_groups = welch(one, other, procedure.overlap)
    student = Student(**{key: np.where(paired, value, vars(by_groups)[key]) for key, value in vars(by_pairs).items()})
    n = np.where(paired, gaps.n, np.minimum(one.n, other.n))
    by_t = np.where(paired, procedure.name(PAIRED), procedure.name(WELCH))
    tests = np.where(student.error > 0, by_t, np.where(student.error == 0, EXACT, NO_TEST))
    numbers = np.stack([student.estimate, *student.interval, student.p, student.effect_size], axis=-1)
    if procedure.rules > 1:
        differences = Moments(n, student.estimate, np.where(paired, gaps.sd, student.error), size)
        by_sign = repeats_by_chance(differences, [one, other])
        tests = np.where(by_sign, SIGN, tests)
        numbers[by_sign, 1:] = np.nan
        differ = by_sign & (student.estimate != 0)
        numbers[differ, 3] = np.minimum(1, 2 * chance_of_one_sign(n[differ], procedure.overlap))
    return n, tests, numbers
