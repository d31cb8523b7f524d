"""Reads columns such as `Rep 1`, `Rep 2` and `Rep 3` as replicates of one measurement."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from labwright.core.errors import BadInput
from labwright.core.table_layout import Replicates
from labwright.evidence.results_table import names
from labwright.evidence.results_table.columns import Columns, fold, listed, unguard
from labwright.evidence.results_table.faults import other_spellings, refuse_faults
from labwright.evidence.results_table.groups import VALUE, has_numbers
from labwright.evidence.results_table.numbers import stray_words
from labwright.evidence.results_table.sheet import Sheet

_REPLICATE = re.compile(
    r"(?:(.*?)[\W_]+)??((?:tech|bio)[a-z]*[\W_]*)?(?:rep|replicate|repeat|well)[\W_]*\d+\)?", re.IGNORECASE
)


def find_replicates(sheet: Sheet, by: Sequence[str], taken: Collection[str], has_units: bool) -> Replicates | None:
    """Find the columns of replicates, but for those `taken` for another role.

    Where a row is all that its group has at its dose or time, they are the group's values. Otherwise they belong to
    the row's sample.
    """
    cells = dict(zip(sheet.header, sheet.columns, strict=True))
    found = {name: match for name in cells if (match := _REPLICATE.fullmatch(name)) and has_numbers(cells[name])}
    metrics = {name: match[1] or VALUE for name, match in found.items() if fold(name) not in map(fold, taken)}
    sizes = Counter(metrics.values())
    if not (metrics := {name: metric for name, metric in metrics.items() if sizes[metric] > 1}):
        return None
    others = {fold(name) for name in cells}
    metrics = {name: f"{metric} (replicates)" if fold(metric) in others else metric for name, metric in metrics.items()}
    kinds = (names.FACTOR, names.SETTING, names.TIME, names.STEP, names.OCCASION, names.MEASURAND)
    keys = [
        name
        for name in cells
        if name not in metrics
        and (fold(name) in ("condition", "experiment", *map(fold, by)) or any(name in kind for kind in kinds))
    ]
    is_alone = len(set(zip(*(cells[name] for name in keys), strict=True))) == len(sheet.places)
    is_technical = any(fold(found[name][2] or "").startswith("tech") for name in metrics)
    has_units = has_units or any(name in names.PERSON or name in names.ORGANISM or name in names.SEED for name in cells)
    return Replicates(columns=metrics, keys=keys if is_alone and not (is_technical or has_units) else [])


def read_columns(sheet: Sheet, replicates: Replicates | None, by: Sequence[str], covariates: Sequence[str]) -> Columns:
    """Name a sheet's columns, with one for each measurement in place of its replicates."""
    if replicates is None:
        return Columns(sheet, by, covariates)
    sets: dict[str, list[str]] = {}
    for name, metric in replicates.columns.items():
        sets.setdefault(metric, []).append(name)
    if replicates.keys:
        _stack(sheet, replicates.keys, sets)
        return Columns(sheet, by, covariates)
    columns = Columns(sheet, by, covariates)
    refuse_faults(columns, map(unguard, replicates.columns))
    for metric, group in sets.items():
        if text := [name for name in group if unguard(name) not in columns.numbers]:
            raise BadInput(f"{sheet.path} has text in the column {text[0]!r}.", "Write each number alone.")
        columns.average(list(map(unguard, group)), metric)
    return columns


def describe_replicates(replicates: Replicates) -> str:
    """Say how the replicates were read."""
    named = listed(replicates.columns)
    if not replicates.keys:
        return f"{named} are read as technical replicates: they are averaged in each row, and n does not count them."
    return (
        f"{named} are read as independent replicates, and n counts them. If they are wells of one experiment, the "
        "p-values hold only for that experiment: give a row for each experiment, with its wells side by side."
    )


def _stack(sheet: Sheet, keys: Sequence[str], sets: dict[str, list[str]]) -> None:
    """Give each replicate a row of its own, with the columns that say which group, dose or time it is of."""
    if words := [fault for group in sets.values() for name in group for fault in stray_words(name, sheet.column(name))]:
        sheet.refuse(words + other_spellings(sheet, "condition", sheet.column("condition")))
    most, rows = max(map(len, sets.values())), len(sheet.places)
    if unused := [name for name in sheet.header if name and all(name not in part for part in (keys, *sets.values()))]:
        sheet.notes.append(f"Not compared: {listed(unused)}.")
    sheet.grid = [name for name in keys if fold(name) != "condition" and len(set(sheet.column(name))) > 1]
    keys = [name for name in keys if fold(name) == "condition" or name in sheet.grid]
    stacked = [[cell for name in group for cell in sheet.column(name)] for group in sets.values()]
    sheet.columns = [sheet.column(name) * most for name in keys]
    sheet.columns += [cells + [""] * (most * rows - len(cells)) for cells in stacked]
    sheet.header, sheet.places, sheet.measured = [*keys, *sets], sheet.places * most, list(sets)
