"""Reads a results table into a frame with one row for each independent value."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from labwright.core.errors import BadInput
from labwright.core.table_layout import Counts, TableLayout
from labwright.evidence.results_table import groups, outcomes
from labwright.evidence.results_table.columns import Columns, fold, listed, unclear
from labwright.evidence.results_table.faults import other_spellings, tidy_label
from labwright.evidence.results_table.first_rules import first_rules_layout
from labwright.evidence.results_table.layout import EVERY_ROW, choose_layout
from labwright.evidence.results_table.names import RUN_NAME
from labwright.evidence.results_table.numbers import MISSING, read_numbers
from labwright.evidence.results_table.replicates import describe_replicates, find_replicates, read_columns
from labwright.evidence.results_table.sheet import MAX_ROWS, Sheet, read_sheet
from labwright.experiments.design import FIXED_COLUMNS
from labwright.stats.t_tests import Floats

_UNKNOWN = MISSING - {"none", "None", "NONE"}  # which is a level of many covariates


@dataclass
class ResultsTable:
    frame: pd.DataFrame
    """A row for each trial or unit: `condition`; `experiment`, `seed` and `status` where they apply; `by`; the
    metrics. Rows with the same `seed` are paired."""
    layout: TableLayout
    notes: list[str]
    """What was ignored or assumed, the layout's cautions first."""
    rows: pd.DataFrame | None = None
    """For a regression, the rows that succeeded, not averaged, with their event and covariates. `seed` is the unit."""
    title: str = ""
    """What was measured, where only a line above the header says so."""

    @property
    def by(self) -> list[str]:
        """The columns whose values make a cell, as the file spells them."""
        return self.layout.by

    @property
    def metrics(self) -> list[str]:
        """Columns of floats, NaN where a value is missing or the trial's status is not `ok`."""
        return self.layout.metrics

    def find_condition(self, name: str) -> str:
        """Find the condition of this name, whatever its case, or raise BadInput."""
        conditions = list(self.frame["condition"].unique())
        for condition in conditions:
            if fold(condition) in (fold(name), groups.group_label(fold(name))):
                return str(condition)
        raise BadInput(f"The table has no condition {name!r}.", f"Choose one of: {listed(conditions)}.")


def read_results(
    path: Path,
    by: Sequence[str] = (),
    *,
    baseline: str | None = None,
    condition: str | None = None,
    unit: str | None = None,
    metrics: Sequence[str] = (),
    covariates: Sequence[str] = (),
    event: str | None = None,
    sheet: str | None = None,
    summaries: bool = False,
) -> ResultsTable:
    """Read a CSV, TSV, xlsx or JSON table. The groups are where the `baseline` is. Other names give columns' roles.

    With `summaries`, rows may hold counts, or means with their SDs, which can be quoted but not tested.
    """
    cells = read_sheet(path, condition, baseline, sheet)
    others = [*by, *metrics, *covariates, *filter(None, [event, unit])]
    column, wide = groups.find_groups(cells, baseline, condition, others)
    replicates = None
    if wide:
        paired_by = groups.stack_the_groups(cells, wide)
        unit, event = unit or paired_by, event or (groups.EVENT if groups.EVENT in cells.measured else None)
    else:
        groups.name_the_groups(cells, column)
        replicates = find_replicates(cells, by, others, has_units=bool(unit or covariates))
    columns = read_columns(cells, replicates, by, covariates)
    layout = choose_layout(columns, unit, metrics, event, summaries)
    layout.condition, layout.wide, layout.replicates = column, wide, replicates
    if replicates and set(replicates.columns.values()) & set(layout.metrics):
        layout.cautions.insert(0, describe_replicates(replicates))
    table = _arrange(columns, layout)
    return refuse_survival(table, path) if summaries else table


def read_again(path: Path, by: Sequence[str], layout: TableLayout | None, baseline: str) -> ResultsTable:
    """Read a run's table as it was read when the run began. A run under the first rules has no layout."""
    changed = BadInput(f"{path} no longer has the columns that the run began with.", "Restore the file.")
    column, wide = (layout.condition, layout.wide) if layout else ("condition", {})
    sheet = read_sheet(path, column or None, next(iter(wide), baseline))
    if not (wide or fold(column) in map(fold, sheet.header)):
        raise changed
    if wide:
        groups.stack_the_groups(sheet, wide)
    else:
        groups.name_the_groups(sheet, column)
    replicates = layout.replicates if layout else None
    if replicates and not set(sheet.header) >= {*replicates.columns, *replicates.keys}:
        raise changed
    columns = read_columns(sheet, replicates, by, ())
    layout = layout or first_rules_layout(columns)
    labels, numbers = {*layout.by, *layout.unit, *layout.failures, *layout.yes}, set(layout.metrics) - set(layout.yes)
    if not (layout.metrics and columns.numbers.keys() >= numbers and columns.cells.keys() >= labels):
        raise changed
    return _arrange(columns, layout)


def refuse_survival(table: ResultsTable, path: Path) -> ResultsTable:
    """Return the table, unless it holds censored times, whose means say nothing."""
    if table.layout.event:
        raise BadInput(
            f"{path} seems to hold survival data: times to an event ({table.metrics[0]!r}), and a column "
            f"{table.layout.event!r} that says which are censored. The mean of such times is biased.",
            "Give the table to `labwright analyze` or `labwright run --data`, which fit a Cox model. To use other "
            "columns, name them with --metric; if nothing is censored, name both of these.",
        )
    return table


def _arrange(columns: Columns, layout: TableLayout) -> ResultsTable:
    """Build the table's frame from its columns, once their roles are known."""
    sheet = columns.sheet
    columns.numbers |= {name: outcomes.indicator(columns, name, yes) for name, yes in layout.yes.items()}
    keys = _keys(columns, layout)
    statuses = _statuses(columns, layout)
    failed = statuses != "ok"
    _require_labels(columns, keys, layout, failed)
    values = pd.DataFrame(np.column_stack([columns.numbers[name] for name in layout.metrics]), columns=layout.metrics)
    values.loc[failed] = np.nan
    _refuse_infinities(sheet, values)
    if layout.unit:
        keys = keys.drop(columns=["seed", *layout.unit], errors="ignore")
    elif "seed" in keys:
        keys["seed"] = keys["seed"].mask(_failed_before_a_rerun(columns, keys, failed))
    if layout.failures:
        keys["status"] = statuses
    frame = pd.concat([keys, values], axis=1)
    if layout.counts and layout.covariates:
        raise BadInput("A table of counts cannot be adjusted for covariates.", "Give one row for each individual.")
    rows = _rows_for_a_regression(columns, frame, layout)[~failed] if layout.event or layout.covariates else None
    if layout.counts:
        frame = _one_row_for_each_individual(columns, frame, layout.metrics[0], layout.counts)
    elif layout.unit:
        frame = _one_row_for_each_unit(columns, frame, layout, failed, say=rows is None)
    notes = layout.cautions + sheet.notes + layout.notes
    return ResultsTable(frame[frame["condition"].notna()], layout, notes, rows, sheet.title)


def event_column(layout: TableLayout) -> str:
    """The name of the event among a regression's rows, where `status` says how a trial ended."""
    return f"{layout.event} = {layout.yes[layout.event]}" if layout.event else ""


def _rows_for_a_regression(columns: Columns, frame: pd.DataFrame, layout: TableLayout) -> pd.DataFrame:
    """Add the event, the covariates and the unit to a copy of the rows."""
    rows, sheet = frame.copy(), columns.sheet
    if layout.event:
        rows[event_column(layout)] = columns.numbers[layout.event]
    text = {name: columns.cells[name] for name in layout.covariates if name not in columns.numbers}
    read_numbers(sheet, text, may_mix=lambda _: False)  # refuses a stray word among numbers, by its line
    for name in layout.covariates:
        if name in text:
            rows[name] = _labels(sheet, name, ["" if cell in _UNKNOWN else cell for cell in text[name]], None)
        else:
            rows[name] = columns.numbers[name]
    if layout.unit:
        rows["seed"] = columns.group(*layout.unit, *([] if layout.paired else ["condition"]))
    return rows


def _one_row_for_each_individual(columns: Columns, frame: pd.DataFrame, outcome: str, counts: Counts) -> pd.DataFrame:
    """Write a table of counts out as rows of 1 and 0."""
    sizes = np.column_stack(outcomes.individuals(columns, outcome, counts))
    sizes[frame[outcome].isna()] = 0
    if sizes.sum() > MAX_ROWS:
        raise BadInput(f"{columns.path} counts {sizes.sum():,.0f} individuals, and the limit is {MAX_ROWS:,}.")
    places = np.repeat(np.arange(sizes.size), sizes.ravel().astype(int))
    frame = frame.iloc[places // 2].reset_index(drop=True)
    frame[outcome] = 1.0 - places % 2
    return frame


def _keys(columns: Columns, layout: TableLayout) -> pd.DataFrame:
    """Gather the columns that say which trial a row is."""
    wanted = ["experiment", "condition", *(["seed"] if columns.is_own or columns.has_seeds else []), *layout.by]
    cells = {name: columns.cells[name] for name in (*wanted, *layout.unit) if name in columns.cells}
    numeric = {name: column for name, column in cells.items() if name == "seed" or name not in FIXED_COLUMNS}
    numbers = read_numbers(columns.sheet, numeric, may_mix=lambda _: True)
    for name in set(layout.unit) - set(numbers):
        cells[name] = ["" if cell in MISSING else cell for cell in cells[name]]
    return pd.DataFrame({name: _labels(columns.sheet, name, cells[name], numbers.get(name)) for name in cells})


def _labels(sheet: Sheet, name: str, cells: list[str], numbers: Floats | None) -> pd.Series:
    """Read a column of labels: as numbers where all are (so that 1 is 1.0), and as text otherwise."""
    if numbers is not None and not np.any(np.abs(numbers) >= 2**53):
        series = pd.Series(numbers)
        return series.astype("Int64") if (series.dropna() % 1 == 0).all() else series
    sheet.refuse(other_spellings(sheet, name, cells))
    names = {cell: tidy_label(cell) for cell in set(cells)}
    return pd.Series([names[cell] or None for cell in cells], dtype="str")


def _statuses(columns: Columns, layout: TableLayout) -> pd.Series:
    """Find how each row's trial ended, and add a note that names those that gave no result."""
    sheet = columns.sheet
    statuses = pd.Series("ok", index=range(columns.rows), dtype="str")
    for name, failures in layout.failures.items():
        statuses = statuses.where(statuses != "ok", [failures.get(cell, "ok") for cell in columns.cells[name]])
    rows = np.flatnonzero(statuses != "ok").tolist()
    if len(rows) == columns.rows:
        raise BadInput(
            f"No row of {columns.path} is a trial that succeeded, by the columns {listed(layout.failures)}.",
            "If such a column is not about failed trials, rename it.",
        )
    if rows:
        runs = next((cells for name, cells in columns.cells.items() if name in RUN_NAME), None)
        named = (f"{_run_on(runs[row]) if runs else ''}{sheet.place(row)} ({statuses[row]})" for row in rows[:20])
        more = f" and {len(rows) - 20:,} more" if len(rows) > 20 else ""
        sheet.notes.append(
            f"{len(rows):,} of {columns.rows:,} rows did not succeed, and are left out: {listed(named)}{more}."
        )
    return statuses


def _run_on(name: str) -> str:
    """The words that name a tracker's run before its line number, such as `run 7 on`."""
    if not name:
        return ""
    return f"run {name[:60]} on " if name.isdigit() else f"{name[:60]} on "


def _require_labels(columns: Columns, keys: pd.DataFrame, layout: TableLayout, failed: pd.Series) -> None:
    """Refuse a row that lacks its condition, seed or another label.

    An experiment may have no seeds, or lack another's grid, and a run that crashed may have logged nothing.
    """
    lacking = {name: keys[name].isna() & ~failed for name in keys}
    if "status" in layout.failures:
        lacking["status"] = pd.Series(columns.cells["status"]) == ""
    for name, empty in lacking.items():
        if columns.is_own and name not in ("experiment", "condition", "status", *layout.unit):
            continue
        if "experiment" in keys and name not in ("experiment", "condition", *layout.unit):
            empty &= ~(empty | failed).groupby(keys["experiment"]).transform("all").fillna(False).astype(bool)
        if empty.any():
            other = f" If the rows are independent, give --unit {EVERY_ROW}." if name in layout.unit else ""
            raise columns.sheet.fault(
                int(empty.argmax()),
                f"the row has no {name}.",
                f"Fill in every row, merged cells too, and remove rows of totals or remarks.{other}",
            )


def _failed_before_a_rerun(columns: Columns, keys: pd.DataFrame, failed: pd.Series) -> pd.Series:
    """Mark the failed rows whose seed another row has too, and refuse any other repeated seed."""
    trials = keys.groupby(list(keys), dropna=False, sort=False).ngroup()
    rerun = failed & trials.duplicated(keep=False) & (not columns.is_own)
    if (repeated := trials[~rerun].duplicated()).any():
        row = int(repeated.idxmax())
        first = int(((trials == trials[row]) & ~rerun).argmax())
        differing = [name for name in columns.others if columns.cells[name][row] != columns.cells[name][first]]
        grid = [name for name in columns.others if name not in keys and columns.spread(name, columns.by).alike]
        hint = f"the two rows differ in: {listed(differing)}"
        if set(grid) & set(differing) and set(grid) - set(differing):
            hint += f"; these repeat in every condition: {listed(grid)}"
        raise unclear(
            f"{columns.path}, {columns.sheet.place(row)}: "
            f"the condition {keys['condition'][row]!r} and seed {columns.cells['seed'][row] or '(none)'} are repeated "
            f"from {columns.sheet.place(first)}, and rows with different settings are never pooled as replicates.",
            "Remove the duplicate, or name the settings' columns with --by" + (f" ({hint})." if differing else "."),
            *([[word for name in grid for word in ("--by", name)]] if set(grid) & set(differing) else []),
        )
    return rerun


def _one_row_for_each_unit(
    columns: Columns, frame: pd.DataFrame, layout: TableLayout, failed: pd.Series, say: bool
) -> pd.DataFrame:
    """Average each unit's rows within a condition and cell. Its labels, which may identify people, become numbers."""
    series = pd.Series(columns.group("condition", *layout.by, *layout.unit)).mask(failed)
    frame[layout.metrics] = frame[layout.metrics].groupby(series).transform("mean")
    if layout.paired:
        frame.insert(
            list(frame).index("condition") + 1,
            "seed",
            pd.Series(columns.group(*layout.unit), dtype="Int64").mask(failed),
        )
    kept = failed | ~series.duplicated()
    unit, said = "/".join(layout.unit), columns.sheet.notes
    if say and not kept.all():
        said.append(
            f"The rows of one {unit!r} are not independent, so they are averaged within each condition: "
            f"{(~failed).sum():,} rows give {(kept & ~failed).sum():,} values."
        )
    if columns.count("condition", *layout.unit) > columns.count(*layout.unit):
        said.append(
            f"Conditions are paired by {unit!r}."
            if layout.paired
            else f"Each condition is taken to have its own {unit!r}, whatever the labels, so nothing is paired."
        )
    return frame[kept]


def _refuse_infinities(sheet: Sheet, values: pd.DataFrame) -> None:
    rows, columns = np.nonzero(np.isinf(values.to_numpy()))
    if len(rows):
        raise sheet.fault(
            int(rows[0]),
            f"the value of {values.columns[columns[0]]!r} is infinite.",
            "Leave the cell empty, or give the row the status `failed`.",
        )
