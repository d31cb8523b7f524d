"""Designs on which a naive test gives the wrong verdict: ratios, ties, shared rows, skew and repeated values."""

import math
from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import stats
from support.studies import from_lists, lower, make_plan, make_trials

from labwright.evidence.analysis import analyse

ONCE = {"conditions": {}, "seeds": None, "metrics": {}}
Z = stats.norm.ppf(0.975)


def summary(plan, result, **options):
    return analyse(plan, make_trials(plan, result), Path(), **options).summary


def outcome(test, baseline, treatment, **experiment):
    plan = make_plan(test, seeds=len(baseline), **experiment)
    return summary(plan, from_lists(sgd=baseline, heavy_ball=treatment)).hypotheses["h1"]


def among_three(estimate, reference=1, expect="higher"):
    """The outcome of one estimate, beside two hypotheses that find nothing."""
    test = {"kind": "threshold", "reference": reference, "expect": expect}
    plan = make_plan(*(test | {"estimate": name} for name in "abc"), **ONCE)
    nothing = {"value": reference, "ci": [reference - 1, reference + 1]}
    return summary(plan, lambda *_: {"estimates": {"a": estimate, "b": nothing, "c": nothing}}).hypotheses["h1"]


def wald(ratio, z):
    half = Z * abs(math.log(ratio)) / z
    return {"value": ratio, "ci": [ratio * math.exp(-half), ratio * math.exp(half)]}


def test_a_ratio_is_widened_on_the_log_scale():
    found = among_three(wald(6, 2.8))
    assert (found.verdict, found.p_adjusted) == ("supported", pytest.approx(6 * stats.norm.sf(2.8)))


def test_a_ratio_below_one_gets_no_support_that_it_has_not_earned():
    assert among_three(wald(0.2, 2.25), expect="lower").verdict == "inconclusive"


def test_a_ratio_printed_to_two_decimals_is_still_seen_to_be_one():
    found = among_three({"value": 3.1, "ci": [1.39, 6.9]})
    assert (found.verdict, found.p) == ("supported", pytest.approx(0.0056, abs=2e-4))


def test_a_correlation_is_widened_on_fishers_scale():
    low, high = np.tanh(np.arctanh(0.7) + np.array([-Z, Z]) / math.sqrt(9)).tolist()
    found = among_three({"value": 0.7, "ci": [low, high]}, reference=0)
    assert (found.verdict, found.p) == ("supported", pytest.approx(2 * stats.norm.sf(3 * np.arctanh(0.7))))


def test_a_lopsided_interval_is_not_widened_by_its_short_side():
    found = among_three({"value": 1.0, "ci": [0.3, 9.0]}, reference=0)
    assert (found.verdict, found.p) == ("inconclusive", None)


def test_a_lopsided_interval_far_from_the_reference_still_decides():
    assert among_three({"value": 10.0, "ci": [9.8, 11.0]}, reference=0).verdict == "supported"


@pytest.mark.parametrize(
    ("estimate", "p"),
    [
        ({"value": 4.0, "se": 0.5, "scale": "log"}, 2 * stats.norm.sf(math.log(4) / 0.5)),
        ({"value": 4.0, "se": 1.0, "df": 5}, 2 * stats.t.sf(3, 5)),
        ({"value": 4.0, "p": 0.004, "scale": "ratio"}, 0.004),
        (wald(4, 2.5) | {"p": 0.004}, 0.004),
        ({"value": 4.0, "se": 1.0, "ci": [4 - stats.t.ppf(0.975, 5), 4 + stats.t.ppf(0.975, 5)]}, 2 * stats.t.sf(3, 5)),
    ],
)
def test_an_estimate_may_give_its_error_its_p_value_or_its_scale(estimate, p):
    assert among_three(estimate).p == pytest.approx(p)


def test_a_p_value_cannot_pass_what_the_interval_fails():
    assert among_three(wald(4, 1.5) | {"p": 0.0001}).verdict == "inconclusive"


def test_a_bare_p_value_whose_null_is_unknown_asks_for_the_scale():
    found = among_three({"value": 0.2, "p": 0.5}, expect="lower")
    assert (found.verdict, "`scale`" in found.reason) == ("untested", True)


def test_a_logarithm_given_as_a_ratio_is_refused():
    with pytest.raises(ValidationError, match="untransformed"):
        among_three({"value": -0.4, "se": 0.1, "scale": "log"})


def test_ratios_over_seeds_are_averaged_on_the_log_scale():
    ratios = np.exp(1.5 * stats.norm.ppf(np.linspace(0.01, 0.99, 60))).tolist()
    plan = make_plan({"kind": "threshold", "estimate": "a", "reference": 1, "expect": "higher"}, **ONCE | {"seeds": 60})
    found = summary(
        plan, lambda _, seed: {"estimates": {"a": {"value": ratios[seed], "ci": [ratios[seed] / 9, ratios[seed] * 9]}}}
    )
    assert (found.hypotheses["h1"].verdict, found.hypotheses["h1"].estimate) == ("inconclusive", pytest.approx(1))


OLD = np.array([71, 57, 83, 64, 92, 58, 77, 69, 86, 55, 81])
NEW = OLD + np.array([1, -1, 2, 1, 3, -1, 1, 0, 2, 1, -2])


@pytest.mark.parametrize("method", ["rank", "permutation"])
@pytest.mark.parametrize("margin", [0, -1])
@pytest.mark.parametrize("share", [lambda counts: counts / 100, lambda counts: (counts / 300).astype(np.float32)])
def test_rounding_error_breaks_no_tie(method, margin, share):
    unit = round(float(share(np.array([300]))[0])) / 300
    as_counts = outcome(lower(expect="higher", method=method, margin=margin), OLD, NEW)
    as_shares = outcome(lower(expect="higher", method=method, margin=margin * unit), share(OLD), share(NEW))
    assert as_shares.p == pytest.approx(as_counts.p, rel=1e-4)


BASE = np.array([0.81, 0.78, 0.85, 0.80, 0.83, 0.79, 0.82, 0.84, 0.77, 0.86])
GAINS = np.array([0.02, 0.00, 0.04, 0.02, -0.01, 0.03, 0.01, 0.05, 0.00, 0.02])


def resampled_p(share):
    return 2 * stats.t.sf(GAINS.mean() / math.sqrt((1 / 10 + share / (1 - share)) * GAINS.var(ddof=1)), 9)


@pytest.mark.parametrize(
    ("replicates", "share"),
    [
        ("the train-test split", 0.25),
        ("Random 80/20 splits of the data", 0.2),
        ("a 70:10:20 partition, and the weights", 0.2),
        ("which 30% of rows are held out", 0.3),
        ("the fold of a 5-fold cross-validation", 0.2),
        ("splits of one synthetic data set", 0.25),
        ("the split of the same data", 0.25),
    ],
)
def test_splits_of_one_data_set_are_not_taken_for_independent(replicates, share):
    found = outcome(lower(expect="higher"), BASE, BASE + GAINS, replicates=replicates)
    assert (found.verdict, found.p) == ("inconclusive", pytest.approx(resampled_p(share)))


@pytest.mark.parametrize(
    "experiment",
    [
        {"replicates": "the initial weights"},
        {"replicates": "the initial weights; the train-test split is fixed"},
        {"replicates": "the batch order, on a fixed train/test split"},
        {"replicates": "the simulated data set and its split"},
        {"replicates": "the split", "test_fraction": 0},
    ],
)
def test_seeds_that_do_not_resample_one_data_set_get_the_plain_test(experiment):
    found = outcome(lower(expect="higher"), BASE, BASE + GAINS, **experiment)
    assert (found.verdict, found.p) == ("supported", pytest.approx(stats.ttest_1samp(GAINS, 0).pvalue))


@pytest.mark.parametrize(
    "replicates",
    ["the shuffle before 5-fold cross-validation", "the partition of the rows into folds", "repeats of k-fold CV"],
)
def test_repeats_of_a_whole_cross_validation_get_no_test(replicates):
    results = from_lists(sgd=BASE, heavy_ball=BASE + 0.1 + GAINS / 10)
    found = outcome(lower(expect="higher"), BASE, BASE + 0.1 + GAINS / 10, replicates=replicates)
    assert (found.verdict, found.p) == ("untested", None)
    assert "whole cross-validation" in found.reason
    assert summary(make_plan(seeds=10, replicates=replicates), results).comparisons == []


def test_the_table_of_comparisons_allows_for_the_splits_too():
    found = summary(make_plan(seeds=10, test_fraction=0.2), from_lists(sgd=BASE, heavy_ball=BASE + GAINS))
    assert found.comparisons[0].p == pytest.approx(resampled_p(0.2))
    assert any("20% of it for testing" in note for note in found.notes)


def test_a_rank_test_of_splits_of_one_data_set_is_no_way_round_the_correction():
    found = outcome(lower(expect="higher", method="rank"), BASE, BASE + GAINS, replicates="the split")
    assert found.verdict == "inconclusive"


SKEWED = np.array([-0.95, -0.9, -0.85, -0.8, -0.75, -0.7, -0.6, -0.5, -0.2, 1.2])


@pytest.mark.parametrize("method", ["t", "welch", "permutation"])
def test_a_verdict_that_rests_on_skew_is_withheld(method):
    baseline = np.linspace(-0.01, 0.01, 10)
    found = outcome(lower(method=method), baseline, SKEWED)
    assert stats.ttest_rel(SKEWED, baseline).pvalue < 0.05
    assert (found.verdict, found.test.endswith("corrected for skew")) == ("inconclusive", True)
    assert (found.p > 0.05, found.ci[1] > 0) == (True, True)


def test_a_verdict_withheld_for_skew_gives_the_ordinary_test_too():
    plan = make_plan(lower(expect="higher"))
    found = summary(plan, from_lists(sgd=[0] * 5, heavy_ball=[2.52, 0.25, 2.01, 2.27, 2.01]))
    reason = found.hypotheses["h1"].reason
    assert "The ordinary paired t test gives the interval [0.696, 2.93] and an unadjusted p = 0.011." in reason
    assert reason.endswith("More seeds would settle it.")
    assert f"On h1: {reason}" in found.notes


def test_a_large_effect_survives_its_skew_and_gets_the_plain_p_value():
    found = outcome(lower(), np.zeros(10), SKEWED - 5)
    assert (found.verdict, found.p) == ("supported", pytest.approx(stats.ttest_1samp(SKEWED - 5, 0).pvalue))


@pytest.mark.parametrize(
    ("baseline", "treatment", "p"),
    [
        ([0.7, 0.6], [0.5, 0.4], 0.5),
        ([0.75, 0.6, 0.9], [0.7, 0.55, 0.85], 0.25),
        (np.float32([0.75, 0.6, 0.9]), np.float32([0.7, 0.55, 0.85]), 0.25),
        ([0.7, 0.7], [0.6, 0.6], 0.5),
        ([1, 1, 1, 1], [0, 0, 0, 0], 0.125),
    ],
)
def test_a_difference_that_may_repeat_by_chance_gets_a_sign_test(baseline, treatment, p):
    found = summary(make_plan(lower(), seeds=len(baseline)), from_lists(sgd=baseline, heavy_ball=treatment))
    hypothesis, [comparison] = found.hypotheses["h1"], found.comparisons
    assert (hypothesis.verdict, hypothesis.p, comparison.p) == ("inconclusive", p, p)


def test_enough_equal_differences_are_supported_within_the_error_budget():
    found = outcome(lower(), np.arange(7.0), np.arange(7.0) - 1)
    assert (found.verdict, found.p_adjusted) == ("supported", 2 / 2**7)


def test_equal_slopes_on_two_seeds_decide_nothing():
    test = {"kind": "trend", "metric": "loss", "over": "size", "expect": "higher"}
    plan = make_plan(test, conditions={}, seeds=2, grid={"size": [1, 2]})
    assert summary(plan, lambda _, seed, size: seed + size).hypotheses["h1"].verdict == "inconclusive"


def test_finely_measured_values_that_repeat_on_two_seeds_are_deterministic():
    found = outcome(lower(), [math.pi] * 2, [math.sqrt(2) / 7] * 2)
    assert (found.verdict, found.test) == ("supported", "deterministic")


def test_the_first_rules_still_give_the_verdicts_that_they_gave():
    plan = make_plan(lower(), seeds=2)
    found = summary(plan, from_lists(sgd=[0.7, 0.6], heavy_ball=[0.5, 0.4]), rules=1).hypotheses["h1"]
    assert (found.verdict, found.test) == ("supported", "deterministic")


@pytest.mark.parametrize("method", ["t", "welch", "permutation"])
def test_the_comparison_of_a_verdict_withheld_for_skew_has_the_same_test(method):
    plan = make_plan(lower(method=method), seeds=10)
    found = summary(plan, from_lists(sgd=np.linspace(-0.01, 0.01, 10), heavy_ball=SKEWED))
    verdict, [row] = found.hypotheses["h1"], found.comparisons
    assert (row.test, row.ci, row.p_adjusted) == (verdict.test, pytest.approx(verdict.ci), pytest.approx(verdict.p))


def test_an_end_of_an_interval_that_is_rounding_error_is_zero():
    baseline = np.array([512.3, 498.7, 505.1, 520.9, 489.4, 501.6, 515.2, 493.8, 508.5])
    treatment = np.round(baseline + np.array([-0.1, -0.2, 0.1, -0.1, -0.3, -0.2, 0.1, -0.1, -0.2]), 1)
    assert outcome(lower(method="rank"), baseline, treatment).ci[1] == 0


def test_a_table_of_sign_tests_names_them_once():
    plan = make_plan(lower(), seeds=3)
    trials = make_trials(plan, from_lists(sgd=[0.5, 0.75, 0.625], heavy_ball=[0.375, 0.625, 0.5]))
    captions = " ".join(table.caption for table in analyse(plan, trials, Path()).evidence.tables.values())
    assert "two-sided sign tests, with" in captions
