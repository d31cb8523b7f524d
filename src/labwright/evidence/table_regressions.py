"""Compares a user's groups by regression: for survival times, and for any outcome that has covariates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from labwright.core.errors import BadInput
from labwright.core.table_layout import TableLayout
from labwright.evidence.facts import Table
from labwright.evidence.fit_facts import describe_rows, show_estimate
from labwright.evidence.measurements import Measurements
from labwright.evidence.results_table.table import event_column
from labwright.evidence.results_table.unsupported import counts_events
from labwright.evidence.summary import Comparison
from labwright.evidence.tables import NONE, describe_correction, make_table, show_number
from labwright.experiments.cells import show_cell, show_value
from labwright.experiments.design import Params
from labwright.stats.decisions import Correction
from labwright.stats.fit import Family, Fit
from labwright.stats.inference import Untestable, finite

LOG_RANK = "log-rank"
_REASONS: dict[Family, str] = {
    "cox": "is a time that may be censored, so it gets a Cox regression, and the estimate is a hazard ratio",
    "logistic": "is yes or no, so it gets a logistic regression, and the estimate is an odds ratio",
    "count": "is a count, so it gets a Poisson regression with robust errors, and the estimate is a rate ratio",
    "linear": "is a measurement, so it gets a linear regression with robust errors, and the estimate is a difference",
}


@dataclass(frozen=True)
class TableRegression:
    """One fit to one cell of a table, with the rows that it was given."""

    fit: Fit
    where: Params
    rows: pd.DataFrame
    comparisons: list[Comparison]
    sizes: dict[str, int]
    """The rows or units that it used of each group."""


def choose_family(layout: TableLayout, values: pd.Series) -> Family:
    """Choose the regression that fits an outcome's name and values."""
    if layout.event:
        return "cox"
    if values.dropna().isin([0, 1]).all():
        return "logistic"
    return "count" if counts_events(str(values.name), values.dropna().to_numpy()) else "linear"


def regress_table(
    data: Measurements, rows: pd.DataFrame, layout: TableLayout, baseline: str
) -> tuple[list[TableRegression], list[str]]:
    """Fit each metric in each cell of one experiment. Also returns notes that say which model, and why."""
    regressions, notes = [], []
    adjusted = f" It is adjusted for {', '.join(layout.covariates)}." if layout.covariates else ""
    for metric in data.metrics:
        family = choose_family(layout, rows[metric])
        notes.append(f"{metric!r} {_REASONS[family]}.{adjusted}")
        for where, cell in zip(data.cells, _cells(data, rows), strict=True):
            used = cell.dropna(subset=[metric, *layout.covariates, *filter(None, [event_column(layout)])])
            present = set(used["condition"])
            others = [name for name in data.conditions if name != baseline and name in present]
            if not others or baseline not in set(cell.dropna(subset=metric)["condition"]):
                continue
            place = f" at {show_cell(where)}" if where else ""
            try:
                fits = list(_fit(cell, layout, family, metric, baseline, others))
            except Untestable as error:
                raise BadInput(
                    f"{metric!r} cannot be fitted{place}: {error}.",
                    "Correct the table, or name other columns with --metric and --covariate.",
                ) from error
            for fit, given in fits:
                groups = used.groupby("condition")
                sizes = {str(name): n for name, n in (groups["seed"].nunique() if fit.units else groups.size()).items()}
                found = list(_comparisons(fit, used, sizes, layout, data.experiment, where))
                regressions.append(TableRegression(fit, where, given, found, sizes))
                notes += _on_fit(fit, found, place)
    return regressions, list(dict.fromkeys(notes))


def _cells(data: Measurements, rows: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for cell in data.cells:
        matches = [rows[name].isna() if value is None else rows[name].isin([value]) for name, value in cell.items()]
        yield rows[np.logical_and.reduce(matches)] if matches else rows


def _fit(
    rows: pd.DataFrame, layout: TableLayout, family: Family, metric: str, baseline: str, others: Sequence[str]
) -> Iterator[tuple[Fit, pd.DataFrame]]:
    """Fit all groups at once or, if one group spoils that, each with the baseline alone."""
    from labwright.stats.regression import regress

    term, unit = layout.condition or "condition", "/".join(layout.unit) or "seed"
    fit = regress(
        rows.rename(columns={"condition": term, "seed": unit}),
        family,
        metric,
        term,
        reference=baseline,
        covariates=layout.covariates,
        categorical=[term, *(name for name in layout.covariates if rows[name].dtype.kind != "f")],
        unit=unit if "seed" in rows and rows["seed"].notna().all() else None,
        event=event_column(layout) or None,
    )
    if not fit.withheld or len(others) == 1:
        yield fit, rows
        return
    for other in others:
        yield from _fit(rows[rows["condition"].isin([baseline, other])], layout, family, metric, baseline, [other])


def _comparisons(
    fit: Fit, rows: pd.DataFrame, sizes: dict[str, int], layout: TableLayout, experiment: str, where: Params
) -> Iterator[Comparison]:
    groups = rows.groupby("condition")
    for effect in fit.effects:
        item = Comparison(
            experiment=experiment,
            where=where,
            metric=fit.outcome,
            treatment=effect.level,
            baseline=effect.reference,
            estimate=None if fit.withheld else effect.estimate,
            ci=effect.ci,
            p=effect.p,
            n=int(min(sizes.get(effect.level, 0), sizes.get(effect.reference, 0))),
            test=fit.method,
            scale=fit.scale if fit.is_ratio else None,
        )
        if fit.withheld and layout.event and not layout.covariates and fit.units in (None, fit.rows) and item.n > 1:
            pair = (groups.get_group(name) for name in (effect.level, effect.reference))
            item.test, item.p = LOG_RANK, _log_rank(*((one[fit.outcome], one[event_column(layout)]) for one in pair))
        yield item


@np.errstate(all="ignore")
def _log_rank(*groups: tuple[pd.Series, pd.Series]) -> float | None:
    from scipy import stats

    one, other = (stats.CensoredData.right_censored(time, event == 0) for time, event in groups)
    return finite(stats.logrank(one, other).pvalue)


def _on_fit(fit: Fit, comparisons: Sequence[Comparison], place: str) -> list[str]:
    notes = [f"The {fit.method} of {fit.outcome!r}{place} uses {describe_rows(fit)}", *fit.notes]
    for item in comparisons:
        cause = fit.withheld or "it rests on too few rows"
        if item.test == LOG_RANK:
            notes.append(f"{item.treatment}{place} gets a log-rank test and no hazard ratio, because {cause}.")
        elif item.p is None:
            notes.append(f"{item.treatment}{place} has no test of {fit.outcome!r}, because {cause}.")
    return notes


def effects_table(
    name: str, data: Measurements, regressions: Sequence[TableRegression], correction: Correction
) -> Table:
    """Make the table of each group's ratio to the baseline, or its adjusted difference."""
    comparisons = [item for each in regressions for item in each.comparisons]
    sizes = [each.sizes for each in regressions for _ in each.comparisons]
    tested = sum(item.p is not None for item in comparisons)
    scales = [item.scale or "difference" for item in comparisons]
    mixed = len(set(scales)) > 1
    estimate = f"{'Estimate' if mixed else scales[0].capitalize()} [95% interval]"
    header = [
        "Metric",
        *data.cells[0],
        "Condition",
        "n",
        "Scale",
        estimate,
        "Adjusted p" if tested > 1 else "p",
        "Test",
    ]
    rows = [
        [
            data.label(item.metric),
            *map(show_value, item.where.values()),
            item.treatment,
            f"{n.get(item.treatment, 0)} vs {n.get(item.baseline, 0)}",
            scale if mixed else NONE,
            show_estimate(item.estimate, item.ci),
            show_number(item.p_adjusted, 2),
            item.test,
        ]
        for item, scale, n in zip(comparisons, scales, sizes, strict=True)
    ]
    caption = f"Each condition against {comparisons[0].baseline}. n counts the {data.sampled or 'seeds'}."
    caption += " A ratio of 1 is no effect." if any(item.scale for item in comparisons) else ""
    caption += f" The p-values are two-sided{describe_correction(correction, tested)}." if tested else ""
    return make_table(name, caption, header, rows, (), (), ())


def survival_table(name: str, data: Measurements, regressions: Sequence[TableRegression], layout: TableLayout) -> Table:
    """Make the table of each group's size, events and median survival."""
    from labwright.stats.survival import kaplan_meier

    rows = {}
    for item in regressions:
        time, event = item.fit.outcome, event_column(layout)
        for label, group in item.rows.dropna(subset=[time, event]).groupby("condition", sort=False):
            curve = kaplan_meier(str(label), group[time].to_numpy(), group[event].to_numpy())
            keys = (*map(show_value, item.where.values()), str(label))
            rows[keys] = [*keys, str(len(group)), f"{group[event].sum():.0f}", _median(curve.times, curve.survival)]
    header = [*data.cells[0], "Condition", "Rows", "Events", f"Median {layout.metrics[0]}"]
    caption = f"Survival{data.named()}: the median is where the Kaplan–Meier curve falls to a half."
    return make_table(name, caption, header, list(rows.values()), (), (), ())


def _median(times: Sequence[float], shares: Sequence[float]) -> str:
    """Where the curve stays at a half for a while, the median is the middle of that stretch, as in R and Prism."""
    reached = [time for time, share in zip(times, shares, strict=True) if share <= 0.5 + 1e-9]
    passed = [time for time, share in zip(times, shares, strict=True) if share < 0.5 - 1e-9]
    return show_number((reached[0] + (passed or reached)[0]) / 2, 4) if reached else "not reached"
