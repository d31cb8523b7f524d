import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pypandoc
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support.studies import lower, make_plan, make_trials, noisy

from labwright.evidence.analysis import analyse, write_analysis
from labwright.evidence.fact_names import words
from labwright.evidence.number_format import print_fact
from labwright.evidence.report import write_report

HOSTILE = ["=SUM(A1)", r"\input{x}", '#read("x")', "<script>alert(1)</script>", r"$\frac$ | [a](b) *c*", "_动量_"]
CONTRACT = {"estimate", "ci", "p", "p_adjusted", "n", "test"}


def analysed(plan, result, **options):
    return analyse(plan, make_trials(plan, result), Path(), **options)


def written(plan, result):
    trials, root = make_trials(plan, result), Path.cwd()
    analysis = write_analysis(analyse(plan, trials, root), plan, trials, root, root / "out")
    write_report(analysis, HOSTILE[3], root, root / "out")
    return analysis


def with_table(text, **results):
    Path("trials/t0/outputs").mkdir(parents=True)
    Image.new("RGB", (4, 4)).save("trials/t0/outputs/plot.png")
    Path("trials/t0/outputs/t.csv").write_text(text, encoding="utf-8")
    plan = make_plan(id="fit", conditions={}, seeds=None, metrics={})
    return written(plan, lambda *_: {"tables": {"sales": {"path": "outputs/t.csv"}}} | results)


def test_the_files_follow_the_contract():
    analysis = written(make_plan(lower(where={"lr": 0.1}), grid={"lr": [0.01, 0.1]}), noisy(heavy_ball=-9))
    summary = json.loads(Path("out/analysis_summary.json").read_bytes())
    h1, comparison = summary["hypotheses"]["h1"], summary["comparisons"][1]
    assert set(h1) >= CONTRACT | {"verdict"}
    assert set(comparison) >= CONTRACT | {"experiment", "where", "metric", "treatment", "baseline"}
    assert (comparison["where"], comparison["baseline"]) == ({"lr": 0.1}, "sgd")
    assert [h1["estimate"], h1["p"], *h1["ci"]] == pytest.approx(
        [comparison["estimate"], comparison["p"], *comparison["ci"]]
    )
    assert json.loads(Path("out/comparison_main.json").read_bytes()) == summary["comparisons"]
    assert "h1.verdict" in json.loads(Path("out/facts.json").read_bytes())["facts"]
    assert list(analysis.evidence.figures) == ["main.loss", "main.loss.differences"]
    for figure in analysis.evidence.figures.values():
        with Image.open(figure.path) as image:
            assert image.width / image.info["dpi"][0] * 2.54 <= 16.01


def test_facts_have_values_trials_and_short_names():
    plan = make_plan(lower(where={"lr": 0.1}), grid={"lr": [0.01, 0.1]}, conditions={"sgd": {"m": 0}, "heavy_ball": {}})
    evidence = analysed(plan, lambda name, seed, lr: None if seed == 4 else lr * seed**2 * (name == "sgd")).evidence
    stem = "sgd.lr_0p1.loss"
    values = [evidence.fact(f"{stem}.{name}").value for name in ("mean", "median", "min", "max", "n", "sd")]
    assert values == pytest.approx([0.35, 0.25, 0, 0.9, 4, np.std([0, 0.1, 0.4, 0.9], ddof=1)])
    assert evidence.fact(f"main.{stem}.mean").trials == ["t10", "t11", "t12", "t13"]
    assert evidence.fact("heavy_ball.lr_0p1.loss.vs_sgd.diff").value == pytest.approx(-0.35)
    assert evidence.fact("heavy_ball.lr_0p1.loss.ci_low") is None
    assert [evidence.fact(name).value for name in ("trials.failed", "seeds", "sgd.m", "alpha")] == [4, 5, 0, 0.05]


def test_a_short_name_that_two_experiments_share_means_neither():
    plan = make_plan()
    plan.experiments.append(plan.experiments[0].model_copy(update={"id": "again"}))
    evidence = analysed(plan, noisy()).evidence
    assert evidence.fact("sgd.loss.mean") is None
    assert evidence.fact("again.sgd.loss.mean").value != evidence.fact("main.sgd.loss.mean").value


def test_the_baseline_is_the_one_that_a_hypothesis_names():
    plan = make_plan(lower(), lower(baseline="a"), conditions={"a": {}, "heavy_ball": {}, "sgd": {}})
    pairs = [(item.treatment, item.baseline) for item in analysed(plan, noisy()).summary.comparisons]
    assert pairs == [("a", "sgd"), ("heavy_ball", "sgd"), ("heavy_ball", "a")]


def test_a_condition_that_diverged_does_not_hide_the_spread_of_the_others():
    plan = make_plan(conditions={"sgd": {}, "heavy_ball": {}, "diverged": {}})
    evidence = analysed(plan, lambda name, seed: seed * {"sgd": 1, "heavy_ball": 2, "diverged": 1e250}[name]).evidence
    assert evidence.fact("sgd.loss.sd").value == pytest.approx(2.5**0.5)
    assert evidence.fact("heavy_ball.loss.vs_sgd.p").value == pytest.approx(0.04742, abs=1e-5)


def test_the_order_of_trials_does_not_matter():
    plan = make_plan(lower(), seeds=30)
    trials = make_trials(plan, noisy())
    assert analyse(plan, trials, Path()).model_dump_json() == analyse(plan, trials[::-1], Path()).model_dump_json()


def test_deriving_an_analysis_does_not_load_matplotlib():
    code = "import sys, labwright.evidence.analysis; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_notes_say_what_varied_and_what_failed():
    plan, result = make_plan(lower(), replicates="the train-test split"), noisy()
    analysis = analysed(plan, lambda *trial: result(*trial) if trial[1] else None, rounds=2, exploratory=["h1"])
    said = " ".join(analysis.notes)
    for phrase in ("vary the train-test split", "not new samples", "2 of 10 trials", "Holm", "level 0.025", "paired t"):
        assert phrase in said
    row = analysis.evidence.tables["hypotheses"].rows[0]
    assert (row[1], row[-1]) == ("exploratory", "inconclusive (subset)")


def test_a_run_in_which_every_trial_failed_still_has_a_report():
    analysis = written(make_plan(lower()), lambda *_: None)
    assert (analysis.summary.comparisons, analysis.evidence.figures) == ([], {})
    assert "h1: untested" in Path("out/report.md").read_text(encoding="utf-8")


def test_estimates_tables_and_figures_of_a_single_trial():
    estimates = {"slope": {"value": 1.5, "ci": [1.0, 2.0], "unit": "K"}}
    text = "year,zip,total,share\n2019,02134,1234567,0.123456789\n2020,,2021,nan\n"
    figures = {"plot": {"path": "outputs/plot.png"}}
    evidence = with_table(text, estimates=estimates, figures=figures, metrics={"rmse": 0.5}).evidence
    assert [evidence.fact(name).value for name in ("fit.slope", "slope.ci_high", "fit.rmse")] == [1.5, 2, 0.5]
    assert evidence.tables["fit.sales"].rows == [["2019", "02134", "1234567", "0.123"], ["2020", "", "2021", "nan"]]
    assert evidence.fact("sales.2019.share").value == 0.123456789
    assert print_fact(evidence.fact("sales.2020.year")) == "2020"
    assert Path("out/charts/fit.plot.png").read_bytes() == Path("trials/t0/outputs/plot.png").read_bytes()


@pytest.mark.parametrize(
    ("text", "name"), [("a,b,v\nx,1,7\nx,2,8\n", "sales.x_2.v"), ("a,v\nx,7\nx,8\n", "sales.row_2.v")]
)
def test_rows_are_named_by_as_many_columns_as_it_takes(text, name):
    assert with_table(text).evidence.fact(name).value == 8


@pytest.mark.parametrize(("text", "cause"), [("a,b\n" + "1,2\n" * 2501, "5,000 cells"), ("a\n1,2\n", "lacks a header")])
def test_a_table_that_is_left_out_is_named_with_the_cause(text, cause):
    analysis = with_table(text)
    assert "fit.sales" not in analysis.evidence.tables
    assert any(cause in note for note in analysis.notes)


def test_hostile_names_stay_text():
    plan = make_plan(
        conditions={name: {name: name} for name in HOSTILE}, metrics={HOSTILE[4]: {}}, grid={"$": ["$", "$$"]}
    )
    result = noisy()
    evidence = written(plan, lambda *trial, **_: {"metrics": {HOSTILE[4]: result(*trial)}}).evidence
    for name in [*evidence.facts, *evidence.aliases, *evidence.tables, *evidence.figures]:
        assert re.fullmatch(r"\w+(\.\w+)*", name, re.ASCII)
    tree = pypandoc.convert_file("out/report.md", "json", format="gfm")
    assert not re.search(r'"t":"(Raw\w+|Math|Link|Emph|Code)"', tree)
    text = pypandoc.convert_text(tree, "plain", format="json", extra_args=["--columns=999"])
    assert all(name in text for name in HOSTILE)


@given(st.lists(st.text(max_size=6), max_size=8))
def test_any_texts_get_different_words(texts):
    spelt = words(texts)
    assert len(set(spelt)) == len(texts)
    assert all(re.fullmatch(r"\w+", word, re.ASCII) for word in spelt)


def test_words_stay_readable():
    texts = ["lr_0.01", "shift_-1", "lr_1e-05", "ResNet-18", "α", "café", "C++", "C"]
    assert words(texts) == ["lr_0p01", "shift_m1", "lr_1em05", "ResNet_18", "alpha", "cafe", "C_2", "C"]


def test_a_columns_values_share_their_decimals_and_keep_those_that_the_code_rounded_to():
    text = "band,energy,share\nupper,248.003,11.0123456\nlower,-248.01,0.9333333\n"
    rows = with_table(text).evidence.tables["fit.sales"].rows
    assert rows == [["upper", "248.003", "11.01"], ["lower", "−248.010", "0.93"]]


def test_a_column_printed_with_its_error_keeps_both_as_facts():
    evidence = with_table("band,energy,energy_err\nupper,74.0,0.8123\n").evidence
    assert evidence.tables["fit.sales"].rows == [["upper", "74.00 ± 0.81"]]
    assert evidence.facts["fit.sales.upper.energy_err"].value == 0.8123


def test_a_standard_chart_has_a_vector_copy_for_the_paper():
    figures = written(make_plan(lower()), noisy(heavy_ball=-9)).evidence.figures.values()
    assert {b"<svg" in Path(figure.vector).read_bytes() for figure in figures} == {True}


def test_a_chart_does_not_call_a_corrected_interval_a_t_interval():
    gains = [2.52, 0.25, 2.01, 2.27, 2.01]
    written(make_plan(lower(expect="higher")), lambda condition, seed: gains[seed] * (condition != "sgd"))
    figures = json.loads(Path("out/facts.json").read_bytes())["figures"]
    assert figures["main.loss.differences"]["caption"].endswith("95% intervals, widened by the correction for skew.")


def test_a_table_that_every_trial_reports_names_its_trial_and_is_printed_only_a_few_times():
    plan, curve = make_plan(), {"path": "outputs/curve.csv", "caption": "Learning curve"}
    trials = make_trials(plan, lambda _, seed: {"metrics": {"loss": seed}, "tables": {"curve": curve}})
    for trial in trials:
        (outputs := trial.folder(Path()) / "outputs").mkdir(parents=True)
        (outputs / "curve.csv").write_text("epoch,loss\n" + "".join(f"{epoch},0.5\n" for epoch in range(20)))

    write_report(analyse(plan, trials, Path()), "Curves", Path(), Path("out"))

    report = Path("out/report.md").read_text(encoding="utf-8")
    assert re.findall("Learning curve.*", report) == [f"Learning curve (for sgd in main, seed {n})." for n in (0, 1)]
    assert "Shown: 2 of 10 such tables." in report
