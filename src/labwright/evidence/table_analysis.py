"""Analyses a user's own results table. It makes no object for a row, so it scales to millions of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from labwright.core.files import write_json
from labwright.core.table_layout import TableLayout
from labwright.evidence import notes, tables
from labwright.evidence.builder import EvidenceBuilder, FactNames
from labwright.evidence.comparisons import compare, describe
from labwright.evidence.fact_names import words
from labwright.evidence.fit_facts import add_fit
from labwright.evidence.measurements import UNNAMED, Measurements
from labwright.evidence.report import write_report
from labwright.evidence.results_table import ResultsTable
from labwright.evidence.results_table.groups import VALUE
from labwright.evidence.results_table.names import plural_of_unit
from labwright.evidence.summary import Analysis, Comparison, Summary
from labwright.evidence.table_regressions import TableRegression, effects_table, regress_table, survival_table
from labwright.experiments.cells import show_cell
from labwright.experiments.design import Metric, Params
from labwright.stats.decisions import CORRECTIONS, Correction, adjust
from labwright.stats.inference import finite
from labwright.stats.means import PAIRED, WELCH
from labwright.stats.proportions import FISHER, MCNEMAR

_MOST_FITS = 12


def split_table(table: ResultsTable) -> Iterator[tuple[Measurements, pd.DataFrame]]:
    """Split a table into each experiment's measurements and rows. A row without a seed is paired with none."""
    frame = table.frame
    for name, rows in frame.groupby("experiment", sort=False) if "experiment" in frame else [(UNNAMED, frame)]:
        condition, conditions = pd.factorize(rows["condition"])
        cell = np.zeros(len(rows), np.int64)
        cells: list[Params] = [{}]
        if by := [column for column in table.by if rows[column].notna().any()]:
            cell = rows.groupby(by, sort=False, dropna=False).ngroup().to_numpy()
            firsts = rows[by].iloc[np.unique(cell, return_index=True)[1]]
            cells = firsts.astype(object).where(firsts.notna(), None).to_dict("records")
        seed = pd.factorize(rows["seed"])[0] if "seed" in rows else np.full(len(rows), -1)
        seed = np.where(seed < 0, len(rows) + np.arange(len(rows)), seed)
        values = rows[table.metrics].to_numpy(float)
        measured = ~np.isnan(values).all(axis=0)
        metrics = {metric: Metric() for metric, kept in zip(table.metrics, measured, strict=True) if kept}
        yield (
            Measurements(str(name), list(conditions), cells, metrics, condition, cell, seed, values[:, measured]),
            rows,
        )


@dataclass(frozen=True)
class TableAnalysis:
    summary: Summary
    experiments: list[Measurements]
    correction: Correction
    layout: TableLayout
    regressions: dict[str, list[TableRegression]]
    """By experiment. Empty unless the table has covariates or survival times."""

    def present(self, title: str, out: Path | None) -> Analysis:
        """Make the tables. Given a folder, also write the summary, the figures and the report there."""
        builder = EvidenceBuilder()
        for stem, data in zip(words(data.experiment for data in self.experiments), self.experiments, strict=True):
            comparisons = [item for item in self.summary.comparisons if item.experiment == data.experiment]
            regressions = self.regressions.get(data.experiment, [])
            if descriptions := [] if self.layout.event else describe(data):
                builder.add_table(tables.summary_table(f"{stem}.summary", data, descriptions))
            elif regressions:
                builder.add_table(survival_table(f"{stem}.summary", data, regressions, self.layout))
            name = f"{stem}.comparisons"
            if comparisons and regressions:
                builder.add_table(effects_table(name, data, regressions, self.correction))
            elif comparisons:
                table = tables.comparison_table(name, data, comparisons, self.correction, descriptions=descriptions)
                builder.add_table(table)
            if out and not self.layout.event:
                from labwright.evidence.charts.standard import add_charts

                add_charts(builder, FactNames(stem, data), [] if regressions else comparisons, out, out)
            self._present_fits(builder, stem, regressions, out)
        analysis = Analysis(summary=self.summary, evidence=builder.evidence, notes=self.summary.notes + builder.notes)
        if out:
            write_json(out / "analysis_summary.json", self.summary)
            sampled = self.experiments[0].sampled
            repeated = self.layout.unit and (self.layout.paired or self.layout.by)
            counted = "Values" if repeated else sampled.capitalize() or "Trials"
            write_report(analysis, title, out, out, counted, len(self.layout.cautions))
        return analysis

    def _present_fits(
        self, builder: EvidenceBuilder, stem: str, regressions: Sequence[TableRegression], out: Path | None
    ) -> None:
        """Add the first regressions' coefficients and figures, each with the name of its cell."""
        if len(regressions) > _MOST_FITS:
            builder.notes.append(f"Only the first {_MOST_FITS} of {len(regressions):,} regressions are shown in full.")
        shown = regressions[:_MOST_FITS]
        for word, item in zip(words(f"{i.fit.outcome} {show_cell(i.where)}" for i in shown), shown, strict=True):
            own = EvidenceBuilder()
            if self.layout.covariates and not item.fit.withheld:
                add_fit(own, f"{stem}.{word}", item.fit)
            if out:
                from labwright.evidence.charts.fits import add_fit_charts

                add_fit_charts(own, f"{stem}.{word}", item.fit, (), out, out, self.experiments[0].groups)
            place = f"At {show_cell(item.where)}: " if item.where else ""
            for table in own.evidence.tables.values():
                builder.add_table(table.model_copy(update={"caption": place + table.caption}))
            for figure in own.evidence.figures.values():
                builder.add_figure(figure.model_copy(update={"caption": place + figure.caption}))


def analyse_table(table: ResultsTable, baseline: str, correction: Correction = "holm") -> TableAnalysis:
    """Compare every other condition with the baseline, for each experiment, cell and metric."""
    baseline, sampled = table.find_condition(baseline), _what_was_sampled(table)
    summary, experiments, counts = Summary(notes=list(table.notes)), [], Counter[str]()
    regressions = {}
    groups = list(dict.fromkeys([baseline, *table.frame["condition"].unique()]))
    for plain, rows in split_table(table):
        metrics = {name: Metric(label=table.title) if name == VALUE else about for name, about in plain.metrics.items()}
        experiments.append(data := replace(plain, sampled=sampled, groups=groups, metrics=metrics))
        statuses = rows["status"].value_counts().to_dict() if "status" in rows else {"ok": len(rows)}
        counts.update(statuses)
        if "status" in rows:
            failed = rows["condition"][rows["status"] != "ok"].value_counts().to_dict()
            summary.notes += notes.on_failures(data.experiment, statuses, failed)
        summary.notes += _on_gaps(data, baseline, statuses.get("ok", 0))
        if baseline not in data.conditions:
            continue
        if table.rows is None:
            others = [name for name in data.conditions if name != baseline]
            summary.comparisons += compare(data, {baseline: others}, correction)
            continue
        own = table.rows[table.rows["experiment"] == data.experiment] if "experiment" in rows else table.rows
        regressions[data.experiment], said = regress_table(data, own, table.layout, baseline)
        family = [item for regression in regressions[data.experiment] for item in regression.comparisons]
        for item, p in zip(family, adjust(np.array([item.p for item in family], float), correction), strict=True):
            item.p_adjusted = finite(p)
        summary.comparisons += family
        summary.notes += said
    if sampled == "rows" and not (table.layout.unit or table.layout.counts):
        summary.notes.append("No column names what was sampled, so the rows are taken to be independent.")
    summary.notes += _on_tests(summary.comparisons, correction, sampled)
    summary.trials = dict(sorted(counts.items()))
    return TableAnalysis(summary, experiments, correction, table.layout, regressions)


def _what_was_sampled(table: ResultsTable) -> str:
    """The plural of what a table's independent values are, such as "patients". Empty for seeds."""
    if table.layout.unit:
        return plural_of_unit(table.layout.unit[-1])
    if table.layout.replicates and table.layout.replicates.keys:
        return "replicates"
    return "" if "seed" in table.frame else "individuals" if table.layout.counts else "rows"


def _on_tests(comparisons: Sequence[Comparison], correction: Correction, sampled: str) -> list[str]:
    """Write the notes that say which tests were chosen, and why."""
    if not sampled:
        return [*notes.on_comparisons(comparisons, correction), notes.NOT_THE_WORLD]
    reasons = {
        PAIRED: f"Means are compared by the paired t test where the same {sampled} are in both groups.",
        WELCH: f"Means are compared by Welch's t test where the groups are separate {sampled}.",
        FISHER: f"A yes/no outcome of separate {sampled} gets Fisher's exact test, of a difference in proportions.",
        MCNEMAR: f"A yes/no outcome of the same {sampled} gets McNemar's exact test, of a difference in proportions.",
    }
    tests = {item.test for item in comparisons}
    said = [reason for test, reason in reasons.items() if test in tests]
    if sum(item.p is not None for item in comparisons) > 1:
        said.append(
            f"The tests are two-sided. The {CORRECTIONS[correction]} correction covers all comparisons of an "
            "experiment; the 95% intervals are not corrected."
        )
    return said + notes.on_comparisons([item for item in comparisons if item.test not in reasons])


def _on_gaps(data: Measurements, baseline: str, succeeded: int) -> list[str]:
    """Write the notes on missing values, and on cells that lack the baseline."""
    said = []
    present = ~np.isnan(data.values)
    if missing := succeeded * len(data.metrics) - int(present.sum()):
        said.append(f"The statistics{data.named('of')} leave out missing values, of which there are {missing:,}.")
    is_baseline = np.array([name == baseline for name in data.conditions])[data.condition]
    if lacking := len(data.cells) - len(np.unique(data.cell[is_baseline & present.any(axis=1)])):
        scope = f" for {lacking:,} of the {len(data.cells):,} subgroups" if len(data.cells) > 1 else ""
        said.append(f"Nothing is compared{scope}{data.named()}, for lack of results for {baseline}.")
    return said
