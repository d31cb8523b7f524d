"""The facts that come from the plan, the statistics and the verdicts.

| A fact's name | Its last word may be |
|---|---|
| `main.heavy_ball.lr_0p01.loss.mean` | `mean`, `sd`, `sem`, `median`, `min`, `max`, `n`, `ci_low`, `ci_high` |
| `main.heavy_ball.lr_0p01.loss.vs_sgd.diff` | `diff`, `ci_low`, `ci_high`, `p`, `p_adjusted`, `effect_size`, `n` |
| `h1.estimate`, `h1.part_2.estimate` | As for a difference, and `verdict`, `margin`, `selected.sgd.lr` |
| `h1.coefficients.Age_y.estimate` | `estimate`, `ci_low`, `ci_high`, `p`. A level is `Treatment_Progabide` |
| `h1.rows`, of a test on rows | `rows`, `rows_dropped`, `dropped.REASON`, `units`, `events`, `df` |
| `h1.r_squared`, where it applies | `intraclass_correlation`, `dispersion`, `score_t`, `proportional_hazards_p` |
| `fit.slope.value`, an estimate | `value`, `ci_low`, `ci_high`, `se`, `p` |
| `fit.sales.2019.total`, a table's cell | The column. A row is named by up to three leading columns, or else `row_7` |

Pearson's test has `h1.chi_squared`. Settings and counts have names such as `main.seeds`, `main.sgd.momentum`,
`main.grid.lr_0p01`, `trials.failed` and `alpha`. In a name, 0.01 is `0p01` and -1 is `m1`. The experiment's id can be
left out where that is unambiguous. A statistic that cannot be had has no fact.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import get_args

import numpy as np
from pydantic import JsonValue

from labwright.evidence.builder import EvidenceBuilder, FactNames
from labwright.evidence.comparisons import GroupStatistics
from labwright.evidence.fact_names import word_for
from labwright.evidence.fit_facts import add_fit
from labwright.evidence.summary import Comparison, HypothesisOutcome, StatisticalFinding
from labwright.evidence.tables import RowFacts
from labwright.experiments.cells import cell_key, show_value
from labwright.experiments.design import Experiment
from labwright.experiments.trial import Trial, TrialStatus
from labwright.stats.decisions import level
from labwright.stats.means import PAIRED_TESTS
from labwright.stats.proportions import MCNEMAR

_DESCRIBED = ("mean", "sd", "sem", "median", "min", "max", "n", "ci_low", "ci_high")


def _setting(value: JsonValue) -> int | float | str:
    number = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < float("inf")
    return value if number and isinstance(value, int | float) else show_value(value)


def add_levels(builder: EvidenceBuilder, rounds: int, budget: float) -> None:
    builder.add(
        "alpha", float(f"{level(1, rounds, budget):.3g}"), "The level of each round's corrected tests", "setting"
    )
    builder.add("error_budget", budget, "The chance of any false verdict, over all rounds", "setting")
    builder.add("rounds_allowed", rounds, "The rounds that share the error budget", "setting")
    builder.add("confidence_percent", 95, "The coverage of the intervals", "setting")


def add_counts(builder: EvidenceBuilder, stem: str, trials: Sequence[Trial], scope: str) -> None:
    builder.add(f"{stem}.total", len(trials), f"Trials {scope}", "count", [trial.id for trial in trials])
    for status in get_args(TrialStatus):
        ids = [trial.id for trial in trials if trial.status == status]
        builder.add(f"{stem}.{status}", len(ids), f"Trials {scope} with the status {status}", "count", ids)


def add_settings(builder: EvidenceBuilder, experiment: Experiment, names: FactNames) -> None:
    stem, scope = names.experiment, f"in {experiment.id}"
    if experiment.seeds:
        builder.add(f"{stem}.seeds", experiment.seeds, f"Seeds planned for each cell {scope}", "count")
    if experiment.conditions:
        builder.add(f"{stem}.conditions", len(experiment.conditions), f"Conditions {scope}", "count")
    if experiment.grid:
        builder.add(f"{stem}.cells", len(names.data.cells), f"Cells of the grid {scope}", "count")
    for parameter, values in experiment.grid.items():
        for value in values:
            name = f"{stem}.grid.{names.value(parameter, {parameter: value})}"
            builder.add(name, _setting(value), f"A value of {parameter} {scope}", "setting")
    for condition, params in experiment.conditions.items():
        for parameter, word in word_for(params).items():
            name, about = f"{stem}.{names.conditions[condition]}.{word}", f"{parameter} for {condition} {scope}"
            builder.add(name, _setting(params[parameter]), about, "setting")
    for text, word in (names.conditions | names.metrics).items():
        if text != word:
            builder.add(f"{stem}.names.{word}", text, f"What {word} stands for {scope}", "setting")


def add_results(
    builder: EvidenceBuilder,
    names: FactNames,
    descriptions: Sequence[GroupStatistics],
    comparisons: Sequence[Comparison],
) -> tuple[list[RowFacts], list[RowFacts]]:
    """Add the facts of each description and of each comparison, and return their names."""
    described, compared = [], []
    data = names.data
    rows = defaultdict(list)
    for row, (condition, cell) in enumerate(zip(data.condition.tolist(), data.cell.tolist(), strict=True)):
        rows[data.conditions[condition], cell].append(row)
    present = dict(zip(data.metrics, (~np.isnan(data.values)).T.tolist(), strict=True))
    places = {cell_key(cell): place for place, cell in enumerate(data.cells)}
    seeds = data.seed.tolist()

    def by_seed(condition: str, cell: int, metric: str) -> dict[int, str]:
        return {seeds[row]: data.trials[row] for row in rows[condition, cell] if present[metric][row]}

    replicated = any(item.n > 1 for item in descriptions)
    for item in descriptions:
        cell, metric = data.cells[item.cell], data.metrics[item.metric]
        stem = f"{names.group(item.condition, cell)}.{names.metrics[item.metric]}"
        values = {key: getattr(item, key) for key in (_DESCRIBED if replicated else ("mean", "n"))}
        about = f"{metric.label or item.metric} {names.about(item.condition, cell)}"
        trials = list(by_seed(item.condition, item.cell, item.metric).values())
        described.append(builder.add_statistics(stem, values, about, trials, metric.unit))
        if not replicated:
            builder.short_names.append((stem, described[-1]["mean"]))

    for pair in comparisons:
        metric = data.metrics[pair.metric]
        stem = f"{names.group(pair.treatment, pair.where)}.{names.metrics[pair.metric]}"
        arms = [by_seed(name, places[cell_key(pair.where)], pair.metric) for name in (pair.treatment, pair.baseline)]
        shared = arms[0].keys() & arms[1].keys()
        paired = bool(shared) and pair.test in (*PAIRED_TESTS, MCNEMAR)
        trials = [trial for arm in arms for seed, trial in arm.items() if not paired or seed in shared]
        about = f"{metric.label or pair.metric} {names.about(pair.treatment, pair.where)}, minus {pair.baseline}"
        values = {"diff": pair.estimate, **_inferred(pair)}
        stem = f"{stem}.vs_{names.conditions[pair.baseline]}"
        compared.append(builder.add_statistics(stem, values, f"{about} ({pair.test})", trials, metric.unit))
    return described, compared


def _inferred(result: Comparison | StatisticalFinding) -> dict[str, float | None]:
    low, high = result.ci or (None, None)
    return {"ci_low": low, "ci_high": high} | {
        key: getattr(result, key) for key in ("p", "p_adjusted", "effect_size", "n")
    }


def add_outcome(
    builder: EvidenceBuilder, stem: str, outcome: HypothesisOutcome, settings: Mapping[str, float]
) -> list[RowFacts]:
    """Add a hypothesis's facts, and return their names: its own, and then those of each part."""
    verdict = builder.add_statistics(stem, {"verdict": outcome.verdict}, outcome.reason, outcome.trials)
    rows = [verdict | _add_finding(builder, stem, outcome)]
    for name, value in settings.items():
        builder.add(f"{stem}.{name}", value, f"The registered {name} of {stem}", "setting")
    for number, part in enumerate(outcome.parts, 1):
        rows.append(_add_finding(builder, f"{stem}.part_{number}", part))
        builder.add(f"{stem}.part_{number}.about", part.about, f"What part {number} of {stem} estimates", "setting")
    return rows


def _add_finding(builder: EvidenceBuilder, stem: str, finding: StatisticalFinding) -> RowFacts:
    values = {"estimate": finding.estimate, **_inferred(finding), "max_drawdown": finding.max_drawdown}
    added = builder.add_statistics(stem, values, f"{finding.about} ({finding.test})", finding.trials)
    if finding.fit:
        add_fit(builder, stem, finding.fit, finding.trials)
    for condition, condition_word in word_for(finding.selected).items():
        for parameter, word in word_for(finding.selected[condition]).items():
            name = f"{stem}.selected.{condition_word}.{word}"
            about = f"The {parameter} that tuning chose for {condition}"
            builder.add(name, _setting(finding.selected[condition][parameter]), about, "setting", finding.trials)
    return added
