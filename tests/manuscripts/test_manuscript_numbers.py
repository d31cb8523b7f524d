"""`labwright check` on numbers as journals print them, and on statistics that belong to one condition or to a grid."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from labwright.cli.check import check

# Recall: nap 14.25 (SD 1.71, median 14.5), wake 11.50 (SD 2.38); Welch's p = 0.115. Latency: 12,345 and 2,050.
SLEEP = """condition,recall,latency
nap,12,12340
nap,14,12350
nap,15,12345
nap,16,12345
wake,9,2040
wake,10,2060
wake,13,2050
wake,14,2050
"""
# Means over the sites: drip 24.0, flood 42.0.
GRID = """condition,site,seed,water
drip,north,0,10
drip,north,1,12
drip,south,0,20
drip,south,1,22
drip,east,0,39
drip,east,1,41
flood,north,0,30
flood,north,1,34
flood,south,0,40
flood,south,1,44
flood,east,0,50
flood,east,1,54
"""


def verdict(text, table=SLEEP, *options):
    name = "paper.tex" if "\\" in text else "paper.md"
    Path(name).write_text(text, encoding="utf-8")
    Path("results.csv").write_text(table, encoding="utf-8")
    arguments = [name, "--results", "results.csv", "--json", *options]
    found = json.loads(CliRunner().invoke(check, arguments, catch_exceptions=False).stdout)
    return "false" if found["findings"] else "unchecked" if found["unchecked"] or not found["claims"] else "true"


@pytest.mark.parametrize(
    ("sentence", "true", "false"),
    [
        ("Recall after a nap was # (SD 1,71).", "14,25", "14,75"),
        ("Recall after a nap was #.", "14·25", "14·75"),
        ("Recall after a nap was $#$\\@.", "14{,}25", "14{,}75"),
        ("Recall differed between nap and wake (p = #).", "0,115", "0,003"),
        ("Recall differed between nap and wake (P = #).", "·115", "·003"),
        ("Recall differed between nap and wake (p = #).", "1,15 × 10⁻¹", "3·10⁻³"),
        ("Latency after a nap was # ms.", "12\u202f345", "12\u202f543"),
        ("Latency after a nap was # ms.", "12 345", "12 543"),
        ("Latency after a nap was # ms.", "12.345,0", "12.543,0"),
        ("Latency after a nap was # ms.", "12\\,345", "12\\,543"),
        ("Latency under wake was # ms.", "2050", "2005"),
        ("The difference in recall between wake and nap was #.", "− 2,75", "− 2,15"),
        ("Recall after a nap was 14,25 (95% CI #).", "11,5–17,0", "11,5–18,0"),
    ],
)
def test_a_number_is_read_as_a_journal_prints_it(sentence, true, false):
    assert [verdict(sentence.replace("#", number)) for number in (true, false)] == ["true", "false"]


@pytest.mark.parametrize(
    ("sentence", "nap", "wake"),
    [
        ("The nap group ({}) had better recall than the wake group ({}).", "*M* = 14.25, *SD* = 1.71", "*M* = 11.50"),
        ("Recall after a nap (M = 14.25, SD = {}) beat that of wake (M = 11.50, SD = {}).", "1.71", "2.38"),
        ("Mean (SD) recall was {} in the nap arm and {} in the wake arm.", "14.25 (1.71)", "11.50 (2.38)"),
        ("Recall was higher with a nap than with wake ({} vs. {}; p = .11).", "14.25 ± 1.71", "11.50 ± 2.38"),
        ("Recall differed (nap: {}; wake: {}).", "Mdn = 14.5", "Mdn = 11.5"),
        ("Nap and wake gave a recall of {} and {}, respectively.", "14.25 (SD 1.71)", "11.50 (SD 2.38)"),
    ],
)
def test_statistics_that_are_swapped_between_conditions_are_findings(sentence, nap, wake):
    assert [verdict(sentence.format(*order)) for order in ((nap, wake), (wake, nap))] == ["true", "false"]


def test_one_parenthesis_after_the_comparison_may_describe_the_subject():
    assert verdict("A nap gave better recall than wake (M = 14.25, SD = 1.71).") == "true"


@pytest.mark.parametrize(
    ("sentence", "true", "false"),
    [
        ("Across all sites, mean water use fell from 42.0 under flood to # under drip.", "24.0", "21.0"),
        ("Drip used # of water in the north and the south.", "16.0", "24.0"),
        ("Averaged over sites, drip cut the water use of flood by #.", "42.9%", "37.5%"),
        ("Table 1: water.\n\n| | North | South | Mean |\n|-|-|-|-|\n| Drip | 11.0 | 21.0 | # |", "16.0", "11.0"),
    ],
)
def test_a_mean_over_the_cells_of_a_grid_is_checked(sentence, true, false):
    verdicts = [verdict(sentence.replace("#", number), GRID, "--by", "site") for number in (true, false)]

    assert verdicts == ["true", "false"]


BEAMS = "condition,load_kN\noak,40\noak,44\noak,48\noak,52\npine,30\npine,31\npine,33\npine,34\n"


@pytest.mark.parametrize(
    ("sentence", "hint"),
    [
        ("The load of oak exceeded that of pine by 41.25 kN.", "difference of load_kN for oak against pine is 14 kN"),
        ("The load of oak was 15.5% higher than that of pine.", "change of load_kN for oak against pine is 43.75%"),
        ("The load of oak was 39.25 kN higher than that of pine.", "for oak against pine is 14 kN"),
        ("The load of oak was 53.1 ± 5.2 kN.", "the mean of load_kN for oak is 46"),
        ("The load of oak was 46.0 ± 2.9 kN.", "the SD of load_kN for oak is 5.164 kN"),
        ("The load of oak was 46.0 ± 4.9 kN (mean ± SEM).", "the standard error of load_kN for oak is 2.582 kN"),
        ("The mean load in oak beams came to 15.25 kN.", "the mean of load_kN for oak is 46 kN"),
        ("The median load of pine was 35.5 kN.", "the median of load_kN for pine is 32 kN"),
    ],
)
def test_a_finding_quotes_the_statistic_that_the_sentence_claims(sentence, hint):
    Path("paper.md").write_text(sentence, encoding="utf-8")
    Path("results.csv").write_text(BEAMS)
    assert hint in CliRunner().invoke(check, ["paper.md", "--results", "results.csv"]).stdout
