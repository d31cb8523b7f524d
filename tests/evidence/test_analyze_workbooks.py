"""`analyze` on a biologist's workbooks: genes, times, cages, replicates, and several sheets."""

from itertools import product
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import labwright
from labwright.cli.analyze import analyze as command
from labwright.core.errors import BadInput
from labwright.evidence.supplied import accept_supplied, read_supplied

GROUPS = ("control", "drug")


def save(header, rows, name="table.csv"):
    pd.DataFrame(rows, columns=header.split(",")).to_csv(name, index=False)
    return Path(name)


def noisy(*levels):
    random = np.random.default_rng(0)
    return [[*row, round(random.normal(20, 1), 2)] for row in product(*levels)]


def printed(*words):
    return CliRunner().invoke(command, [*map(str, words), "--baseline", "control"], catch_exceptions=False).output


def test_a_tables_faults_are_listed_together_before_any_question():
    rows = [[*row, 5.5] for row in noisy(GROUPS, (1, 2, 3), "ab")]
    rows[1][0], rows[3][3], rows[5][3], rows[8][4] = "Control", "Undetermined", "n.d.", "3.1*"
    path = save("condition,bio rep,well,ct,mass", rows)
    with pytest.raises(BadInput, match=r"(?s)4 faults.*line 3.*'Control'.*'Undetermined'.*'n\.d\.'.*line 10: '3\.1\*'"):
        labwright.analyze(path, "control")
    with pytest.raises(BadInput, match="3 faults"):
        labwright.analyze(path, "control", metrics="ct")


@pytest.mark.parametrize("unit", ["condition/mouse", "row"])
def test_genes_are_never_averaged_together(unit):
    path = save("condition,mouse,gene,ct", noisy(GROUPS, (1, 2, 3), ("GAPDH", "IL6"))[:-1])
    found = labwright.analyze(path, "control", unit=unit).comparisons
    assert [item.where for item in found] == [{"gene": "GAPDH"}, {"gene": "IL6"}]


def test_a_patients_one_gene_splits_nothing():
    rows = [[f"P{number}", *row] for number, row in enumerate(noisy(GROUPS, ("KRAS", "BRAF") * 3))]
    [item] = labwright.analyze(save("patient,condition,gene,size", rows), "control").comparisons
    assert item.n == 6


def test_other_text_within_a_unit_is_asked_about_unless_it_names_replicates():
    rows = noisy(GROUPS, (1, 2, 3), ("liver", "lung"))
    with pytest.raises(BadInput, match="--unit condition/mouse --by organ"):
        labwright.analyze(save("condition,mouse,organ,mass", rows), "control", unit="condition/mouse")
    path = save("condition,mouse,technical replicate,mass", rows)
    assert labwright.analyze(path, "control", unit="condition/mouse").comparisons[0].n == 3


def test_the_first_line_says_that_times_are_averaged():
    path = save("condition,mouse,day,volume", noisy(GROUPS, (1, 2, 3), (0, 7, 14)))
    first = printed(path, "--unit", "condition/mouse").splitlines()[0]
    assert "averaged over every 'day' (0, 7, 14)" in first
    assert "--by 'day'" in first


def test_the_first_line_says_that_cages_are_counted_and_how_to_count_mice():
    rows = [[f"M{number}", f"C{number // 3}", group, y] for number, (group, _, y) in enumerate(noisy(GROUPS, range(6)))]
    path = save("mouse,cage,condition,mass", rows)
    first = printed(path).splitlines()[0]
    assert first.startswith("n counts cages, not the 12 mice")
    assert first.endswith("--unit 'mouse'.")


def test_the_sheet_is_the_one_with_the_baseline_or_the_one_named():
    book = openpyxl.Workbook()
    for name, column, groups in (("A", "condition", "xy"), ("B", "line", GROUPS), ("C", "line", ("control", "z"))):
        page = book.create_sheet(name)
        for row in [[column, "y"], *([group, y] for group, _, y in noisy(groups, range(3)))]:
            page.append(row)
    book.save("book.xlsx")
    assert labwright.analyze("book.xlsx", "drug").comparisons[0].treatment == "control"
    assert labwright.analyze("book.xlsx", "control", sheet="c").comparisons[0].treatment == "z"
    with pytest.raises(BadInput, match=r"(?s)several sheets: B, C.*--baseline control --sheet B"):
        labwright.analyze("book.xlsx", "control")
    with pytest.raises(BadInput, match="Choose from: A, B, C"):
        labwright.analyze("book.xlsx", "control", sheet="D")


@pytest.mark.parametrize(("second", "side_by_side"), [("dose", True), ("culture", False)])
def test_replicate_columns_count_in_n_only_where_a_row_is_all_that_its_group_has(second, side_by_side):
    values = np.random.default_rng(0).normal(50, 5, (8, 3)).round(2)
    labels = [1, 10, 100, 1000] * 2 if side_by_side else "abcdefgh"
    rows = [[GROUPS[row // 4], labels[row], *values[row]] for row in range(8)]
    Path("results").mkdir()
    path = save(f"condition,{second},Rep 1,Rep 2,Rep 3", rows, "results/table.csv")
    one, other = (values[4], values[0]) if side_by_side else (values[4:].mean(axis=1), values[:4].mean(axis=1))
    first = labwright.analyze(path, "control").comparisons[0]
    assert first.p == pytest.approx(stats.ttest_ind(one, other, equal_var=False).pvalue)
    stored = read_supplied(Path(), accept_supplied(path, "control"))
    assert len(stored.frame) == (24 if side_by_side else 8)


@pytest.mark.parametrize(
    ("heading", "event"), [("Dead (1=yes)", 1), ("Censored (1 = yes)", 0), ("Status (0=dead; 1=alive)", 0)]
)
def test_a_heading_may_say_which_value_is_the_event(heading, event):
    rows = [[group, y, int(number % 3 > 0)] for group, number, y in noisy(GROUPS, range(9))]
    notes = labwright.analyze(save(f"arm,days,{heading}", rows), "control").notes
    assert any(f"{heading!r} is {event}," in note for note in notes)


def test_a_difference_is_printed_as_finely_as_its_means_with_both_sizes():
    Path("table.csv").write_text("Weight (mg),\ncontrol,drug\n868,652\n1068,852\n968,752\n,752\n")
    assert "Weight (mg) drug 4 vs 3 -216 [" in " ".join(printed("table.csv").split())
