"""The tables that code makes from the statistics."""

from collections.abc import Mapping, Sequence

from labwright.core.rule_versions import CURRENT_RULES, RulesVersion
from labwright.evidence.comparisons import GroupStatistics
from labwright.evidence.facts import Table
from labwright.evidence.measurements import Measurements
from labwright.evidence.number_format import digits_for, print_number
from labwright.evidence.summary import Comparison, HypothesisOutcome, StatisticalFinding
from labwright.evidence.table_format import Interval, print_intervals, readable
from labwright.experiments.cells import cell_key, show_value
from labwright.experiments.design import Params
from labwright.stats.decisions import CORRECTIONS, Correction
from labwright.stats.means import PAIRED_TESTS
from labwright.stats.proportions import MCNEMAR
from labwright.stats.ties import SIGN

NONE = "–"
_ON_PAIRS = (*PAIRED_TESTS, MCNEMAR, SIGN)
RowFacts = dict[str, str]
"""The names of the facts in one row of a table, by statistic."""


def show_number(value: float | None, digits: int = 3) -> str:
    return NONE if value is None else print_number(value, digits)


def show_interval(low: float | None = None, high: float | None = None) -> str:
    if low is None or high is None:
        return NONE
    digits = digits_for(low, high)
    return f"[{print_number(low, digits)}, {print_number(high, digits)}]"


def make_table(
    name: str,
    caption: str,
    header: list[str],
    rows: list[list[str]],
    trials: Sequence[str],
    facts: Sequence[RowFacts],
    statistics: Sequence[str],
) -> Table:
    """Make a table without the columns that hold nothing.

    `facts` has an item for each row, or none. `statistics` names those that each of the last columns prints.
    """
    kept = [place for place in range(len(header)) if any(row[place] != NONE for row in rows)]
    printed = dict(enumerate(statistics, len(header) - len(statistics)))

    def facts_in(row: RowFacts, place: int) -> list[str]:
        return [row[key] for key in printed.get(place, "").split() if key in row]

    return Table(
        name=name,
        caption=caption,
        header=[header[place] for place in kept],
        rows=[[row[place] for place in kept] for row in rows],
        trials=list(trials),
        cell_facts=[[facts_in(row, place) for place in kept] for row in facts],
    )


def join_intervals(
    header: list[str],
    rows: list[list[str]],
    estimates: int,
    intervals: int,
    entries: Sequence[tuple[float | None, Interval | None]],
    sizes: Sequence[float] = (),
) -> None:
    """Print the column of estimates with their intervals, empty the column of intervals, and make the header readable.

    Tables under the first statistical rules keep the two apart, since their runs must still verify.
    `sizes` are as for `print_intervals`.
    """
    given = [(row, value, ends) for row, (value, ends) in zip(rows, entries, strict=True) if value is not None]
    sizes = [size for size, (value, _) in zip(sizes, entries, strict=False) if value is not None]
    for (row, _, _), text in zip(given, print_intervals([entry[1:] for entry in given], sizes), strict=True):
        row[estimates], row[intervals] = text, NONE
    if any(ends for _, _, ends in given):
        header[estimates] += f" [{header[intervals].lower()}]"
    header[:] = map(readable, header)


def _cell(cell: Params) -> list[str]:
    return [show_value(value) for value in cell.values()]


def summary_table(
    name: str,
    data: Measurements,
    descriptions: Sequence[GroupStatistics],
    *,
    rules: RulesVersion = CURRENT_RULES,
    facts: Sequence[RowFacts] = (),
) -> Table:
    """Make the table of each group's mean, standard deviation and interval."""
    replicated = any(item.n > 1 for item in descriptions)
    header = ["Metric", *data.cells[0], "Condition", "n", "Mean" if replicated else "Value", "SD", "95% interval"]
    rows = [
        [
            data.label(item.metric),
            *_cell(data.cells[item.cell]),
            item.condition if data.has_conditions else NONE,
            str(item.n) if replicated else NONE,
            show_number(item.mean),
            show_number(item.sd, 3 if rules == 1 else 2),
            show_interval(item.ci_low, item.ci_high),
        ]
        for item in descriptions
    ]
    if rules > 1:
        sizes = [abs(item.mean or 0) for item in descriptions if data.groups]
        join_intervals(header, rows, -3, -1, [(item.mean, item.ci) for item in descriptions], sizes)
    single = "one value for each group" if data.sampled else "one run for each value"
    rows_are = data.sampled or "replicates"
    detail = f"the mean over n {rows_are}, their standard deviation, and the t interval of the mean"
    caption = f"Summary{data.named('of')}: {detail if replicated else single}."
    statistics = ("n", "mean ci_low ci_high", "sd", "ci_low ci_high")
    return make_table(name, caption, header, rows, data.trials, facts, statistics)


def comparison_table(
    name: str,
    data: Measurements,
    comparisons: Sequence[Comparison],
    correction: Correction = "holm",
    *,
    rules: RulesVersion = CURRENT_RULES,
    facts: Sequence[RowFacts] = (),
    descriptions: Sequence[GroupStatistics] = (),
) -> Table:
    """Make the table of differences from the baseline.

    What is the same in every row goes in the caption, which keeps the table narrow enough for a page. With the groups'
    `descriptions`, it has the sizes of both groups, and is rounded as finely as their means. A run's tables have none.
    """
    described = {(item.metric, cell_key(data.cells[item.cell]), item.condition): item for item in descriptions}
    sides = [
        [side for name in (item.treatment, item.baseline) if (side := described.get((item.metric, key, name)))]
        for item in comparisons
        for key in [cell_key(item.where)]
    ]
    tested = sum(item.p is not None for item in comparisons)
    baselines, tests = {item.baseline for item in comparisons}, {item.test for item in comparisons}
    header = [
        "Metric",
        *data.cells[0],
        "Condition",
        "Baseline",
        "n",
        "Difference",
        "95% interval",
        "p" if data.groups and tested == 1 else "Adjusted p",
        "Test",
    ]
    rows = [
        [
            data.label(item.metric),
            *_cell(item.where),
            item.treatment,
            item.baseline if len(baselines) > 1 else NONE,
            str(item.n) if item.test in _ON_PAIRS or not both else " vs ".join(str(side.n) for side in both),
            show_number(item.estimate),
            show_interval(*item.ci or ()),
            show_number(item.p_adjusted, 2),
            item.test if len(tests) > 1 else NONE,
        ]
        for item, both in zip(comparisons, sides, strict=True)
    ]
    if rules > 1:
        sizes = [max((abs(side.mean or 0) for side in both), default=0) for both in sides]
        join_intervals(header, rows, -4, -3, [(item.estimate, item.ci) for item in comparisons], sizes)
    baseline = comparisons[0].baseline if len(baselines) == 1 else "its baseline"
    caption = f"Differences{data.named()}: each condition minus {baseline}."
    if tested:
        kind, comma, corrected = comparisons[0].test.partition(",")
        test = f"{kind.removesuffix(' test')} tests{comma}{corrected}" if len(tests) == 1 else "tests"
        said = f" The p-values are from two-sided {test}"
        if not data.groups:
            caption += f"{said}, with the {CORRECTIONS[correction]} correction for a family of {tested}."
        elif tested > 1:
            caption += f"{said}{describe_correction(correction, tested)}."
        else:
            caption += f" The p-value is from a two-sided {test.replace('tests', 'test')}."
    statistics = ("n", "diff ci_low ci_high", "ci_low ci_high", "p_adjusted", "")
    return make_table(name, caption, header, rows, data.trials, facts, statistics)


def describe_correction(correction: Correction, tested: int) -> str:
    """The end of a sentence on p-values. One alone needs no correction."""
    return f", with the {CORRECTIONS[correction]} correction for {tested:,} comparisons" if tested > 1 else ""


def hypotheses_table(
    outcomes: Mapping[str, HypothesisOutcome], *, rules: RulesVersion = CURRENT_RULES, facts: Sequence[RowFacts] = ()
) -> Table:
    """Make the table of verdicts, with a row for each hypothesis and for each of its parts."""

    def numbers(item: StatisticalFinding) -> list[str]:
        interval = show_interval(*item.ci or ())
        return [show_number(item.estimate), interval, show_number(item.p, 2), show_number(item.p_adjusted, 2)]

    rows = []
    for name, item in outcomes.items():
        kind = "exploratory" if item.exploratory else "registered"
        rows.append([name, kind, str(item.round), *numbers(item), item.verdict + (" (subset)" if item.lost else "")])
        for number, part in enumerate(item.parts, 1):
            varied = {
                key: value for key, value in part.where.items() if any(p.where.get(key) != value for p in item.parts)
            }
            rows.append(
                [f"{name}: {', '.join(_cell(varied)) or f'part {number}'}", kind, str(item.round), *numbers(part), NONE]
            )
    caption = "The hypotheses and their verdicts. Adjusted p-values have Holm's correction within each round."
    if any(item.parts for item in outcomes.values()):
        caption += " For a hypothesis in several parts, the estimate counts the parts on the expected side."
    if any(item.lost for item in outcomes.values()):
        caption += " A verdict marked as a subset lacks some of its planned trials."
    header = ["Hypothesis", "Kind", "Round", "Estimate", "95% interval", "p", "Adjusted p", "Verdict"]
    if rules > 1:
        findings = [finding for item in outcomes.values() for finding in (item, *item.parts)]
        join_intervals(header, rows, 3, 4, [(item.estimate, item.ci) for item in findings])
    trials = dict.fromkeys(trial for item in outcomes.values() for trial in item.trials)
    statistics = ("estimate ci_low ci_high", "ci_low ci_high", "p", "p_adjusted", "verdict")
    return make_table("hypotheses", caption, header, rows, list(trials), facts, statistics)
