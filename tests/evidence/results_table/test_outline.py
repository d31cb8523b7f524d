"""The groups and the baseline that are guessed for a user who has named neither."""

import pytest

from labwright.evidence.results_table import read_results
from labwright.evidence.results_table.outline import likely_outcomes, outline_table


def table(tmp_path, header, *rows):
    (path := tmp_path / "table.csv").write_text("\n".join([header, *rows, *rows]), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    ("lines", "condition", "baseline"),
    [
        (["sex,Treatment,pain", "f,drug,1.5", "m,Placebo,2.5"], "Treatment", "Placebo"),
        (["sex,line,mass", "f,KO,1.5", "m,WT,2.5"], "line", "WT"),
        (["method,loss", "baseline+mixup,1.5", "baseline,2.5"], "method", "baseline"),
        (["dose,baseline,after", "10,1.5,2.5", "0.5,1.2,2.2", "0,2.5,3.5"], "dose", "0"),
        (["sex,soil,yield", "f,clay,1.5", "m,sand,2.5"], "soil", "clay"),
        (["sex,drug A,control", "f,1.5,2.5", "m,1.7,2.1"], None, "control"),
        (["pain post,pain pre", "1.5,2.5", "1.7,2.1"], None, "pre"),
        (["height,weight", "1.5,62.5", "1.7,72.1"], None, None),
    ],
)
def test_the_guess(tmp_path, lines, condition, baseline):
    outline = outline_table(table(tmp_path, *lines))
    assert (outline.condition, outline.baseline) == (condition, baseline)


def test_a_chosen_column_gets_its_own_baseline_which_the_reader_finds(tmp_path):
    path = table(tmp_path, "arm,diet,pain", "drug,fat,1.5", "placebo,Standard,2.5")
    outline = outline_table(path, "DIET")
    read = read_results(path, condition=outline.condition, baseline=outline.baseline, unit="row")
    assert read.find_condition(outline.baseline) == "Standard"


def test_what_describes_a_patient_is_no_likely_outcome_unless_nothing_else_is():
    assert likely_outcomes(["Age (years)", "baseline pain", "pain"]) == ["pain"]
    assert likely_outcomes(["age"]) == ["age"]
