"""What the columns of a results table mean."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from labwright.core.errors import BadInput
from labwright.evidence.reading.numbers import MISSING, Floats, read_numbers
from labwright.evidence.reading.sheet import Sheet, read_sheet

KEYS = ("experiment", "condition", "seed", "status")
_OK = ("ok", "success", "succeeded", "done", "complete", "completed", "finished")
_IDENTIFIER = re.compile(r"(id|index|run|rep|replicate|repeat|trial|fold|subject|participant|patient)([ _.]?id)?")
_GUARD = re.compile(r"^'(?=[=+\-@])")


@dataclass
class ResultsTable:
    frame: pd.DataFrame
    """Every row: `condition`; `experiment`, `seed` and `status` where the file has them; `by`; the metrics."""
    by: list[str]
    """The columns whose values make a cell, as the file spells them."""
    metrics: list[str]
    """Columns of floats, NaN where a value is missing or the trial's status is not `ok`."""
    notes: list[str]
    """What was ignored or assumed."""

    def find_condition(self, name: str) -> str:
        """The condition of this name, whatever its case."""
        conditions = list(self.frame["condition"].unique())
        for condition in conditions:
            if _fold(condition) == _fold(name):
                return str(condition)
        raise BadInput(f"The table has no condition {name!r}.", f"Choose one of: {_listed(conditions)}.")


def read_results(path: Path, by: Sequence[str] = ()) -> ResultsTable:
    """Read a CSV, TSV, xlsx or JSON table with a row for each trial. `by` names the columns of a grid."""
    sheet = read_sheet(path)
    columns = _named_columns(sheet)
    own = tuple(columns)[:4] == KEYS
    cells = _find_columns(path, columns, by)
    keys = _keys(sheet, {name: columns[name] for name in (*KEYS, *cells) if name in columns}, own)
    _require_labels(sheet, keys, own)
    _refuse_repeats(sheet, keys, columns)
    groups = keys.groupby([name for name in keys if name not in ("seed", "status")], dropna=False).ngroup()
    measured = {name: column for name, column in columns.items() if name not in (*KEYS, *cells)}

    def is_parameter(name: str) -> bool:
        return own and len(set(zip(groups, measured[name], strict=True))) == groups.nunique()

    numbers = read_numbers(sheet, measured, may_mix=is_parameter)
    metrics = _metrics(sheet, measured, numbers)
    values = pd.DataFrame(np.column_stack([numbers[name] for name in metrics]), columns=metrics)
    if own:
        values = _without_parameters(sheet, groups, values)
    else:
        _refuse_a_total(sheet, keys["condition"])
    if "status" in keys:
        keys["status"] = _statuses(sheet, keys["status"])
        values.loc[keys["status"] != "ok"] = np.nan
    _refuse_infinities(sheet, values)
    return ResultsTable(pd.concat([keys, values], axis=1), cells, list(values.columns), sheet.notes)


def _fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def _listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(names[:20]) + (f" and {len(names) - 20:,} more" if len(names) > 20 else "")


def _named_columns(sheet: Sheet) -> dict[str, list[str]]:
    columns = {}
    seen = set()
    for number, (name, cells) in enumerate(zip(sheet.header, sheet.columns, strict=True), 1):
        if not name or name.startswith("Unnamed: "):
            if any(cells):
                sheet.notes.append(f"Column {number} has no name, and was ignored.")
        elif _fold(name) in seen:
            raise BadInput(f"{sheet.path} has two columns named {name!r}.", "Rename or remove one.")
        else:
            seen.add(_fold(name))
            columns[_fold(name) if _fold(name) in KEYS else _GUARD.sub("", name)] = cells
    if "condition" not in columns:
        raise BadInput(f"{sheet.path} has no `condition` column.", "Check the quotation marks in its header.")
    return columns


def _find_columns(path: Path, columns: Iterable[str], wanted: Sequence[str]) -> list[str]:
    """Experiments are always kept apart, so naming that column changes nothing."""
    choices = {_fold(name): name for name in columns if name not in KEYS[1:]}
    for name in wanted:
        if _fold(name) not in choices:
            raise BadInput(f"{path} has no column {name!r} for --by.", f"Choose from: {_listed(choices.values())}.")
    return list(dict.fromkeys(choices[_fold(name)] for name in wanted if _fold(name) != "experiment"))


def _keys(sheet: Sheet, columns: dict[str, list[str]], own: bool) -> pd.DataFrame:
    if not own and "seed" in columns and MISSING.issuperset(columns["seed"]):
        del columns["seed"]
    numeric = {name: cells for name, cells in columns.items() if name == "seed" or name not in KEYS}
    numbers = read_numbers(sheet, numeric, may_mix=lambda _: True)
    return pd.DataFrame({name: _labels(sheet, name, cells, numbers.get(name)) for name, cells in columns.items()})


def _labels(sheet: Sheet, name: str, cells: list[str], numbers: Floats | None) -> pd.Series:
    """A column that names things: numbers where all are (so that 1 is 1.0), and text otherwise."""
    if numbers is not None and not np.any(np.abs(numbers) >= 2**53):
        series = pd.Series(numbers)
        return series.astype("Int64") if (series.dropna() % 1 == 0).all() else series
    spellings: dict[str, str] = {}
    names = {}
    for cell in dict.fromkeys(cells):
        names[cell] = " ".join(unicodedata.normalize("NFC", _GUARD.sub("", cell)).split())
        other = spellings.setdefault(_fold(names[cell]), cell)
        if names[other] != names[cell] and name != "status":
            raise sheet.fault(
                cells.index(cell),
                f"the {name} {cell!r} differs from {other!r} ({sheet.place(cells.index(other))}) only in case.",
                "Spell them alike if they are the same, and rename one if they are not.",
            )
    return pd.Series([names[cell] or None for cell in cells], dtype="str")


def _require_labels(sheet: Sheet, keys: pd.DataFrame, own: bool) -> None:
    """In Labwright's own table an experiment may have no seeds, or lack another's grid."""
    for name in ("experiment", "condition", "status") if own else keys.columns:
        empty = keys[name].isna()
        if not own and "experiment" in keys and name not in KEYS[:2]:
            empty &= ~empty.groupby(keys["experiment"]).transform("all")
        if empty.any():
            raise sheet.fault(
                int(empty.argmax()),
                f"the row has no {name}.",
                "Fill in every row, merged cells too, and remove rows of totals or remarks.",
            )


def _refuse_repeats(sheet: Sheet, keys: pd.DataFrame, columns: dict[str, list[str]]) -> None:
    if "seed" not in keys:
        return
    trials = keys.groupby([name for name in keys if name != "status"], dropna=False, sort=False).ngroup()
    if (repeated := trials.duplicated()).any():
        row = int(repeated.argmax())
        first = int((trials == trials[row]).argmax())
        differing = [name for name, cells in columns.items() if cells[row] != cells[first] and name not in keys]
        raise sheet.fault(
            row,
            f"the condition {keys['condition'][row]!r} and seed {columns['seed'][row] or '(none)'} are repeated "
            f"from {sheet.place(first)}, and rows of different grid cells are never pooled as replicates.",
            "Remove the duplicate, or name the grid's columns with --by"
            + (f" (the two rows differ in: {_listed(differing)})." if differing else "."),
        )


def _refuse_a_total(sheet: Sheet, conditions: pd.Series) -> None:
    """A method may be called "mean", but then it has as many rows as the others."""
    last = conditions.iloc[-1]
    words = "(grand )?totals?|sum" + ("|means?|average|overall" if conditions.duplicated().any() else "")
    if re.fullmatch(f"({words}):?", _fold(last)) and (conditions == last).sum() == 1:
        raise sheet.fault(-1, f"{last!r} looks like a summary of the rows above.", "Remove the row, or rename it.")


def _metrics(sheet: Sheet, columns: dict[str, list[str]], numbers: dict[str, Floats]) -> list[str]:
    metrics = []
    ignored = []
    for name, cells in columns.items():
        if name not in numbers:
            text = next(cell for cell in cells if cell not in MISSING)
            ignored.append(f"The column {name!r} holds text such as {text[:40]!r}, so it is no metric.")
            if 1 < len(set(cells)) <= len(cells) / 2:
                ignored[-1] += " Rows that differ in it are pooled; --by keeps them apart."
        elif _IDENTIFIER.fullmatch(_fold(name)) and (numbers[name] % 1 == 0).all():
            ignored.append(f"The column {name!r} numbers the rows, so it is no metric. Only `seed` pairs rows.")
        elif np.isnan(numbers[name]).all():
            ignored.append(f"The column {name!r} is empty.")
        else:
            metrics.append(name)
    if not metrics:
        raise BadInput(
            " ".join([f"{sheet.path} has no column of numbers to analyse.", *ignored[:3]]),
            "Give each metric a column of bare numbers, with any unit in the header.",
        )
    sheet.notes += ignored
    return metrics


def _without_parameters(sheet: Sheet, groups: pd.Series, values: pd.DataFrame) -> pd.DataFrame:
    """Parameters come before the metrics, and never vary between seeds. Without replicates none can be told."""
    grouped = values.groupby(groups)
    before_the_metrics = np.arange(values.shape[1]) < (grouped.max() > grouped.min()).any().argmax()
    parameters = values.columns[before_the_metrics & (grouped.count() > 1).any()]
    if len(parameters):
        sheet.notes.append(f"Constant within each condition, so read as parameters: {_listed(parameters)}.")
    return values.drop(columns=parameters)


def _statuses(sheet: Sheet, written: pd.Series) -> pd.Series:
    statuses = written.str.lower().replace(list(_OK), "ok")
    failed = statuses[statuses != "ok"]
    if len(failed) == len(statuses):
        raise BadInput(
            f"No row of {sheet.path} has the status `ok`; it has {_listed(map(str, failed.unique()))}.",
            "If that column is not about failed trials, rename it.",
        )
    if len(failed):
        sheet.notes.append(
            f"{len(failed):,} of {len(statuses):,} rows have a status other than `ok` "
            f"({_listed(map(str, failed.unique()))}), and give no values."
        )
    return statuses


def _refuse_infinities(sheet: Sheet, values: pd.DataFrame) -> None:
    rows, columns = np.nonzero(np.isinf(values.to_numpy()))
    if len(rows):
        raise sheet.fault(
            int(rows[0]),
            f"the value of {values.columns[columns[0]]!r} is infinite.",
            "Leave the cell empty, or give the row the status `failed`.",
        )
