import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import CompareMeans, DescrStatsW
from support.studies import lower

from labwright.cli.analyze import analyze
from labwright.core.errors import BadInput
from labwright.core.run_folder import SuppliedResults
from labwright.evidence.analysis import analyse
from labwright.evidence.supplied import accept_supplied, supplied_trials
from labwright.experiments.hypotheses import Hypothesis

PATH = Path("my results.csv")


@pytest.fixture
def frame():
    rows = pd.MultiIndex.from_product([["new", "old", "other"], [0.1, 1], range(6)], names=["condition", "lr", "seed"])
    values = np.random.default_rng(0).normal(size=(len(rows), 2))
    return pd.DataFrame(values, rows, ["loss", "time"]).reset_index().sample(frac=1, random_state=0)


def run(frame, *flags):
    frame.to_csv(PATH, index=False)
    return CliRunner().invoke(analyze, [str(PATH), "--baseline", "old", *flags], catch_exceptions=False).stdout


def summary(frame, *flags):
    return json.loads(run(frame, "--json", *flags))


def as_input(path):
    """Move a table to where a run keeps it, and return the run's folder of inputs."""
    Path("inputs/results").mkdir(parents=True)
    path.rename(Path("inputs/results") / path.name)
    return Path("inputs")


def arms(frame, item):
    rows = frame[frame.lr == item["where"]["lr"]].set_index("seed")
    return (rows[rows.condition == item[side]][item["metric"]].dropna() for side in ("treatment", "baseline"))


@pytest.mark.parametrize(("correction", "method"), [("holm", "holm"), ("bonferroni", "bonferroni"), ("bh", "fdr_bh")])
def test_shuffled_rows_with_a_gap_are_paired_by_seed_within_each_cell(frame, correction, method):
    frame.loc[frame.condition == "new", "loss"] += 2
    frame.loc[0, "loss"] = np.nan
    found = summary(frame, "--by", "lr", "--correction", correction)
    comparisons = found["comparisons"]
    assert (found["hypotheses"], len(comparisons)) == ({}, 8)
    for item in comparisons:
        treatment, baseline = arms(frame, item)
        gaps = DescrStatsW((treatment - baseline).dropna().to_numpy())
        assert (item["test"], item["n"]) == ("paired t", gaps.nobs)
        assert [item["estimate"], *item["ci"]] == pytest.approx([gaps.mean, *gaps.tconfint_mean()])
        assert item["p"] == pytest.approx(gaps.ttest_mean()[1])
    adjusted = multipletests([item["p"] for item in comparisons], method=method)[1]
    assert [item["p_adjusted"] for item in comparisons] == pytest.approx(adjusted)
    assert any("missing values" in note for note in found["notes"])
    assert list(Path().iterdir()) == [PATH]


@pytest.mark.parametrize("unpair", [lambda rows: rows.drop(columns="seed"), lambda rows: rows.assign(seed=rows.index)])
def test_rows_without_shared_seeds_get_welch(frame, unpair):
    frame = frame.drop([0, 1])
    comparisons = summary(unpair(frame), "--by", "lr")["comparisons"]
    assert len(comparisons) == 8
    for item in comparisons:
        reference = CompareMeans.from_data(*arms(frame, item))
        assert item["test"] == "Welch t"
        assert item["ci"] == pytest.approx(reference.tconfint_diff(usevar="unequal"))
        assert item["p"] == pytest.approx(reference.ttest_ind(usevar="unequal")[1])


def test_constants_and_single_values_get_no_p_value():
    rows = {"condition": ["old"] * 3 + ["new"] * 3 + ["once"], "loss": [0.1] * 3 + [0.7] * 3 + [9]}
    found = [(item["test"], item["p"], item["ci"]) for item in summary(pd.DataFrame(rows))["comparisons"]]
    assert found == [("deterministic", None, None), ("none", None, None)]


def test_failed_rows_and_cells_without_the_baseline_are_told(frame):
    frame["status"] = np.where((frame.condition == "old") & (frame.lr == 1), "timeout", "ok")
    found = summary(frame, "--by", "lr")
    assert found["trials"] == {"ok": 30, "timeout": 6}
    assert {item["where"]["lr"] for item in found["comparisons"]} == {0.1}
    assert any("1 of the 2 subgroups" in note for note in found["notes"])


def test_experiments_are_kept_apart(frame):
    grid, plain = frame.assign(experiment="a"), frame[frame.lr == 1].assign(experiment="b", lr=np.nan)
    comparisons = summary(pd.concat([grid, plain]), "--by", "lr")["comparisons"]
    assert [item["where"] for item in comparisons if item["experiment"] == "b"] == [{}] * 4


def test_cells_are_never_pooled_and_the_baseline_must_exist(frame):
    with pytest.raises(BadInput, match="--by"):
        run(frame)
    with pytest.raises(BadInput, match="no condition 'old'"):
        run(frame.replace("old", "older"), "--by", "lr")


def test_tables_go_to_the_terminal_and_the_report_to_the_folder(frame):
    shown = run(frame.replace("other", "[red]\x1b[2J:smile:"), "--by", "lr", "--out", "out")
    assert "Adjusted p" in shown
    assert "[red] [2J:smile:" in shown
    assert "\x1b" not in shown
    assert "(charts/results.loss.png)" in Path("out/report.md").read_text(encoding="utf-8")
    assert sorted(file.suffix for file in Path("out/charts").iterdir()) == [".png"] * 4 + [".svg"] * 4


@pytest.mark.parametrize("dropped", [[], ["seed"]])
def test_supplied_results_give_what_analyze_gives(frame, dropped):
    frame = frame.drop(0).drop(columns=dropped)

    def by_place(comparisons):
        return {(item["metric"], item["where"]["lr"], item["treatment"]): item["p_adjusted"] for item in comparisons}

    expected = by_place(summary(frame, "--by", "lr")["comparisons"])
    supplied = accept_supplied(PATH, "OLD", ["lr"])
    plan, trials = supplied_trials(as_input(PATH), supplied)
    test = lower(experiment="results", treatment="new", baseline="old", where={"lr": 0.1})
    plan.hypotheses.append(Hypothesis(id="h1", statement="It is lower.", test=test))
    analysis = analyse(plan, trials, Path())
    assert {trial.sandbox for trial in trials} == {"supplied"}
    assert by_place(analysis.summary.model_dump()["comparisons"]) == pytest.approx(expected)
    assert (analysis.summary.hypotheses["h1"].n, analysis.summary.hypotheses["h1"].lost) == (5, 0)
    assert "supplied by the user" in analysis.notes[0]


def test_a_supplied_table_past_the_limit_is_refused():
    pd.DataFrame({"condition": ["old", "new"] * 2501, "loss": range(5002)}).to_csv(PATH, index=False)
    with pytest.raises(BadInput, match="at most 5,000 rows"):
        accept_supplied(PATH, "old")


SUBJECTS = "subject,condition,visit,State,score\n" + "".join(
    f"{n},{'old' if n < 3 else 'new'},{visit},{'crashed' if n == 5 else 'finished'},{n + visit}\n"
    for n in range(6)
    for visit in (1, 2)
)


def test_a_run_reads_its_table_by_the_layout_that_it_stored():
    PATH.write_text(SUBJECTS)
    stored = accept_supplied(PATH, "old").model_dump_json()

    _, trials = supplied_trials(as_input(PATH), SuppliedResults.model_validate_json(stored))

    assert [trial.results.metrics for trial in trials] == [{"score": n + 1.5} for n in range(5)] + [{}, {}]


def test_a_run_under_the_first_rules_keeps_a_trial_for_every_row():
    PATH.write_text(SUBJECTS)

    plan, trials = supplied_trials(as_input(PATH), SuppliedResults(file=PATH.name, baseline="old"))

    assert list(plan.experiments[0].metrics) == ["visit", "score"]
    assert [trial.status for trial in trials] == ["ok"] * 12
