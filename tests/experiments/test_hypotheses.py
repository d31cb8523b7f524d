import math
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError
from statsmodels.stats.power import TTestIndPower, TTestPower
from support.studies import from_lists, lower, make_plan, make_trials

import labwright
from labwright.experiments.hypotheses import offered_tests
from labwright.experiments.plan import load_plan
from labwright.stats.decisions import StatisticalClaim
from labwright.stats.means import mean_of

SGD = [5.0, 6.0, 7.0, 8.0, 9.0]
BETTER = from_lists(sgd=SGD, heavy_ball=[4.1, 4.9, 6.2, 6.8, 8.0])  # by 1, within about 0.2
GRID = {"grid": {"lr": [0.01, 0.1]}, "metrics": {"loss": {}, "val": {"better": "lower"}}}
TREND = {"kind": "trend", "metric": "loss", "over": "size", "expect": "higher"}


@pytest.mark.parametrize(
    ("test", "experiment", "message"),
    [
        (lower(treatment="adam"), {}, r"h1: experiment main has no condition 'adam' \(it has 'sgd', 'heavy_ball'\)"),
        (lower(metric="acc"), {}, "no metric 'acc'"),
        (lower(experiment="other"), {}, "unknown experiment"),
        (lower(treatment="sgd"), {}, "with itself"),
        (lower(), GRID, "'lr' is left open, and cells are never pooled"),
        (lower(where={"lr": 0.5}), GRID, "no lr of 0.5"),
        (lower(where={"lr": 0.1}, select={"over": "lr", "by": "val"}), GRID, "both fixed"),
        (lower(select={"over": "lr", "by": "loss"}), GRID, "biases the test"),
        (lower(method="bootstrap"), {}, "needs from 20"),
        (lower(margin=math.inf), {}, "finite"),
        (TREND, {"conditions": {}, "grid": {"size": ["s", "m"]}}, "all of them numbers"),
        (TREND, {"grid": {"size": [1, 2]}}, "must name a `condition`"),
        ({"kind": "several", "at_least": 3, "over": "lr", "tests": [lower()]}, GRID, "at least 3 of only 2"),
        ({"kind": "several", "at_least": 2, "tests": [lower(), lower()]}, {}, "same test twice"),
    ],
)
def test_a_test_that_cannot_be_carried_out_is_refused_with_its_cause(test, experiment, message):
    with pytest.raises(ValidationError, match=message):
        make_plan(test, **experiment)


def test_a_plan_survives_yaml():
    plan = make_plan({"kind": "several", "at_least": 1, "over": "lr", "tests": [lower(margin=1e-3)]}, **GRID)
    Path("plan.yaml").write_text(plan.to_yaml(), encoding="utf-8")
    assert load_plan(Path("plan.yaml")) == plan


def needed(test, result, rounds=1, family=1):
    plan = make_plan(test)
    return plan.hypotheses[0].seeds_needed(plan.experiments[0], make_trials(plan, result), 0.05 / rounds / family)


def test_seeds_for_power_are_those_of_statsmodels_and_a_few_for_the_correction_for_skew():
    spread = math.sqrt(0.025)
    strict = TTestPower().solve_power(0.5, alpha=0.05 / 6, power=0.8)
    assert 0 < needed(lower(smallest_effect=spread / 2), BETTER, rounds=3, family=2) - strict < 5
    unpaired = TTestIndPower().solve_power(1 / math.sqrt(2.5), alpha=0.05, power=0.8)
    assert 0 < needed(lower(smallest_effect=1, method="welch"), from_lists(sgd=SGD, heavy_ball=SGD)) - unpaired < 4


def test_the_seeds_for_power_give_that_power():
    seeds, random = needed(lower(smallest_effect=math.sqrt(0.025)), BETTER), np.random.default_rng(0)
    found = [StatisticalClaim("higher").weigh(mean_of(random.normal(1, size=seeds))).p <= 0.05 for _ in range(1000)]
    assert 0.78 < np.mean(found) < 0.88


def test_power_for_a_huge_effect_and_for_several():
    assert needed(lower(smallest_effect=1e4), BETTER) == 2
    both = {"kind": "several", "at_least": 2, "tests": [lower(smallest_effect=0.1), lower(smallest_effect=9)]}
    assert 0 < needed(both, BETTER) - TTestPower().solve_power(0.1 / math.sqrt(0.025), alpha=0.05, power=0.9) < 3


def test_power_cannot_be_told_without_an_effect_or_a_spread():
    assert needed(lower(), BETTER) is None
    assert needed(lower(smallest_effect=1), lambda *_: 1) is None
    assert needed(lower(smallest_effect=1), lambda *trial: None if trial[1] else BETTER(*trial)) is None


@pytest.mark.parametrize(
    ("subject", "special"),
    [
        ("Machine learning. Does pruning sharpen predictions?", set()),
        ("Energy. Which load forecast is best?", {"diebold_mariano"}),
        ("General. Does momentum trading pay?", {"sharpe"}),
        ("Economics and finance. Does it?", {"diebold_mariano", "sharpe"}),
    ],
)
def test_the_finance_tests_are_offered_only_where_they_apply(subject, special):
    offered = {line.split("`")[1] for line in offered_tests(subject)}
    assert offered == {"threshold", "compare", "trend", "proportion", "several", "field"} | special


def test_reading_a_plan_needs_no_numerical_library():
    code = "import sys, labwright.experiments.plan; print({'numpy', 'scipy', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_docs_example_of_a_new_test_works_as_one_new_file():
    tests = Path(__file__).parents[1]
    page = (tests.parent / "docs/contributing/adding.md").read_text(encoding="utf-8")
    shutil.copytree(Path(labwright.__file__).parent, "labwright")
    example = re.search(r"## Adding a test.*?```python\n(.*?)```", page, re.DOTALL)[1]
    Path("labwright/experiments/statistical_tests/log_mean.py").write_text(example, encoding="utf-8")
    code = f"""
import sys; sys.path.append({str(tests)!r})
from pathlib import Path
from support.studies import make_plan, make_trials
from labwright.evidence.verdicts import judge
from labwright.experiments.hypotheses import offered_tests
plan = make_plan(dict(kind="log_mean", metric="loss", reference=1, expect="higher"), conditions={{}})
trials = make_trials(plan, lambda _, seed: 9 + seed)
print(judge(plan, {{"main": trials}}, Path(), 1, ())["h1"].verdict, "`log_mean`" in str(offered_tests("")))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["supported", "True"]
