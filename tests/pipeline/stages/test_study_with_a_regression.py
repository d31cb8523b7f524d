"""A study of given data whose test is a regression that Labwright fits."""

import re
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support.command import pdf_text
from support.paper_walk import walk_paper
from support.study import Study, calls, run_study, write

from labwright.core.files import read_text, write_text
from labwright.pipeline.verify import verify

pytestmark = pytest.mark.xdist_group("regression")

PREPARE = """\
import json
open("outputs/rows.csv", "w").write(open("data/diary.csv").read().replace("Months", {heading!r}))
json.dump({{"tables": {{"rows": {{"path": "outputs/rows.csv"}}}}}}, open("results.json", "w"))
"""
TEST = {"kind": "regression", "experiment": "main", "table": "rows", "family": "cox", "expect": "lower"}
COLUMNS = {"outcome": "Months", "event": "Relapse", "term": "Arm", "level": "Drug", "reference": "Placebo"}
RESULTS = """\
The hazard ratio is [[h1.estimate]] in [[h1.units]] patients, so h1 is [[h1.verdict]] (@tbl:h1.coefficients, \
@fig:h1.forest, @fig:h1.survival).

![Coefficients.](tbl:h1.coefficients)

![Hazard ratios.](fig:h1.forest)

![Survival.](fig:h1.survival)"""


class Regressing(Study):
    """It first forgets the unit, and then misnames a column."""

    def brief(self, request):
        return super().brief(request, kind="data_analysis")

    def design(self, request):
        test = TEST | COLUMNS | {"covariates": ["Age (y)"], "unit": "Patient ID" if request.step.turn > 1 else None}
        design = super().design(request, conditions={}, seeds=None, metrics={})
        design["plan"]["hypotheses"][0]["test"] = test
        return design | {"data_sets": [{"name": "diary", "origin": "given", "description": "Both eyes."}]}

    def code(self, request):
        if request.step.turn > 2:
            return super().code(request)
        heading = "Months" if request.step.turn == 2 else "months"
        return calls(write("main.py", PREPARE.format(heading=heading)), ("run_pilot", {}))

    def results(self, request):
        return RESULTS


@pytest.fixture(scope="module")
def regressed(tmp_path_factory):
    place, random, patient = tmp_path_factory.mktemp("regression"), np.random.default_rng(0), np.arange(120) // 2
    months = random.exponential(np.where(patient % 2, 30, 10)).round(1)
    rows = {"Patient ID": patient, "Arm": np.where(patient % 2, "Drug", "Placebo"), "Relapse": months < 36}
    ages = np.where(patient == 7, np.nan, 40 + patient % 23)
    pd.DataFrame(rows | {"Months": months.clip(max=36), "Age (y)": ages}).to_csv(place / "diary.csv", index=False)
    study = Regressing()
    result = run_study(study, place / "run", data=place / "diary.csv", unit="Patient ID")
    return SimpleNamespace(run=result.folder, text=" ".join(pdf_text(result.paper).split()), asked=study.requests)


def test_a_test_that_ignores_the_unit_is_sent_back(regressed):
    first, second = regressed.asked["design"]
    assert "- `regression`" in first.text
    assert "The rows of one Patient ID are not independent" in second.text


def test_the_pilot_fails_on_a_missing_column_and_then_shows_the_coefficients(regressed):
    failed, passed = (request.step.results[-1] for request in regressed.asked["code"][1:3])
    assert "h1 cannot be tested, because the table has no column 'Months'" in failed
    assert "The pilot passes" not in failed
    assert "Arm: Drug vs Placebo" in passed


def test_every_number_cell_and_figure_leads_to_its_trials(regressed):
    walk = walk_paper(regressed.run)
    assert walk.faults == []
    assert walk.counts.keys() >= {"number", "interval", "cell", "figure", "table", "note"}


@pytest.mark.parametrize("place", ["<td", "<p>The", "rests on"])
def test_the_walk_finds_a_result_that_is_no_link(regressed, place, tmp_path):
    page = shutil.copytree(regressed.run, tmp_path / "run") / "deliverables/paper.html"
    text = read_text(page)
    link = re.compile(r'<a class="number"[^>]*>([^<]*\d[^<]*)</a>').search(text, text.index(place))
    write_text(page, text[: link.start()] + link[1] + text[link.end() :])
    assert any("is no link" in fault for fault in walk_paper(tmp_path / "run").faults)


def test_the_paper_has_the_verdict_and_the_dropped_rows_and_verifies(regressed):
    assert "in 59 patients, so h1 is supported" in regressed.text
    assert "Rows dropped: 2 with no value of Age (y)." in regressed.text
    assert verify(regressed.run) == []
