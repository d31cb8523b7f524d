"""Makes the masked copy of a run's data, or splits them into an explored and a withheld part."""

import hmac
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from labwright.core.blinding import Blinding
from labwright.core.errors import BadInput
from labwright.core.files import hash_value
from labwright.core.large_data import files_in, hash_data_files
from labwright.core.run_folder import RunState
from labwright.pipeline.blinding.folders import SHOWN, WITHHELD
from labwright.pipeline.blinding.machine import machine_key
from labwright.pipeline.blinding.masking import mask
from labwright.pipeline.blinding.question import names_a_unit, outcomes_in, unit_in
from labwright.pipeline.table_files import FORMATS, DataTable, TableFile, key_of, read_tables, text_of

FEWEST_UNITS = 6
_SUMMARY = re.compile(r"(?i)(grand |sub)?(totals?|sum|mean|average|median|sd|sem?)\b(?!.*\d)")
_NUMBER = re.compile(r"[-+−]?[\d., ]+%?")
_NOTES = (".md", ".txt", ".rst", ".json", ".yaml", ".yml", ".pdf", ".docx", "")

Files = dict[str, TableFile | None]


def hide_data(state: RunState, inputs: Path) -> None:
    """Check the unit, write what the researcher may see under `inputs`, and complete `state.blinding`.

    Blinding that nobody asked for is dropped if the data do not allow it.
    """
    blinding = state.blinding
    try:
        files = _read(inputs / "data")
        if state.unit and _tables(files) and (blinding or not _unreadable(files)):
            state.unit = _column(state.unit, _tables(files), "--unit")
        if blinding:
            _hide(state, blinding, files, inputs)
    except BadInput:
        if not (blinding and blinding.automatic):
            raise
        state.blinding = None
        if state.unit:
            hide_data(state, inputs)


def withhold_again(state: RunState, data: Path, shown: Path, target: Path) -> None:
    """Write to `target` the withheld part of corrected or further data: every unit that is not in `shown`."""
    files, explored = _read(data), _tables(_read(shown))
    if state.unit:
        _column(state.unit, _tables(files), "--unit")
        seen = {label for table in _to_split(explored, state.unit) for label in _labels(table, state.unit)}
    else:
        assert state.blinding
        labels = [str(row) for row in range(state.blinding.units)]
        seen = set(labels) - choose_withheld(labels, state.blinding.withheld_units, machine_key())
    split = _to_split(_tables(files), state.unit)
    if not state.unit:
        _require_the_same_rows(split, explored, seen)
    _write(files, target, lambda table: _part(table, split, state.unit, seen) or table)


def choose_withheld(labels: Sequence[str], count: int, key: bytes) -> set[str]:
    """Choose the withheld units by a keyed hash of their labels, so that sorting or editing rows gives no new split."""
    return set(sorted(labels, key=lambda label: hmac.digest(key, label.encode(), "sha256"))[:count])


def _hide(state: RunState, blinding: Blinding, files: Files, inputs: Path) -> None:
    tables = _tables(files)
    if not tables:
        raise BadInput("None of the data is a table with a header and rows.", f"Only {FORMATS} can be masked or split.")
    headers = list(dict.fromkeys(name for table in tables for name in table.header))
    if blinding.automatic:
        blinding.outcomes = outcomes_in(state.question, headers)
    blinding.outcomes = list(dict.fromkeys(_column(name, tables, "--blind") for name in blinding.outcomes))
    unit = state.unit or unit_in(state.question, headers) or _repeated_unit(tables)
    if unit in blinding.outcomes:
        raise BadInput(f"{unit!r} names the units, so it cannot be blinded as an outcome.")
    held = [table for table in tables if any(map(table.find, blinding.outcomes))]
    main = held or _to_split(tables, unit)
    if unit and (lacking := [table.place for table in main if not table.find(unit)]):
        raise BadInput(f"{lacking[0]} has an outcome, and no column {unit!r}.", "Add the column, or leave it out.")
    joined = [table for table in tables if unit and table.find(unit) and not _is_among(table, main)]
    kept = [*main, *joined, *(table for table in tables if _is_codebook(table, main))]
    blinding.left_out = [name for name, file in files.items() if not _tables({name: file})]
    blinding.left_out += [table.place for table in tables if not _is_among(table, kept)]
    if blinding.automatic and _unreadable(files):
        raise BadInput("The study may need files that cannot be masked.")
    _refuse_data_in_code(inputs / "code", blinding.outcomes or [name for table in main for name in table.header])
    labels = list(dict.fromkeys(label for table in main for label in _labels(table, unit)))
    blinding.units = len(labels) if unit or blinding.withhold else sum(len(table.rows) for table in main)
    if blinding.units < FEWEST_UNITS:
        raise BadInput(f"The data have {blinding.units} units, and hiding their outcomes takes {FEWEST_UNITS}.")
    if blinding.withhold:
        blinding.withheld_units = round(blinding.withhold * len(labels))
        if min(blinding.withheld_units, len(labels) - blinding.withheld_units) < 2:
            raise BadInput(f"--withhold {blinding.withhold:g} of {len(labels)} units leaves a part with under two.")
        withheld = choose_withheld(labels, blinding.withheld_units, machine_key())
        explored = set(labels) - withheld
        _write(files, inputs / WITHHELD, lambda table: _part(table, main, unit, explored) or table)
        _write(files, inputs / SHOWN, lambda table: _part(table, main, unit, withheld) or _if_among(table, kept))
    else:
        seed = hmac.digest(machine_key(), hash_value(hash_data_files(inputs / "data")).encode(), "sha256")
        before = [[list(row) for row in table.rows] for table in main]
        blinding.moved = mask([*main, *joined], blinding.outcomes, unit, np.random.default_rng(list(seed)))
        if before == [table.rows for table in main]:
            raise BadInput("Masking changes nothing, since nearly all units have the same outcome.")
        _write(files, inputs / SHOWN, lambda table: _if_among(table, kept))
    state.unit = unit


def _read(folder: Path) -> Files:
    files = {name: read_tables(path, name) for name, path in files_in(folder).items()}
    for table in _tables(files):
        _empty_summaries(table)
    return files


def _empty_summaries(table: DataTable) -> None:
    """Take a table's last rows out of its data if they are totals or means, and remove their numbers."""
    labels = [next(filter(None, map(text_of, row))) for row in table.rows]
    while labels[1:] and _SUMMARY.match(label := labels.pop()) and label not in labels:
        row = table.rows.pop()
        row[:] = ["" if _NUMBER.fullmatch(text_of(cell)) else cell for cell in row]


def _unreadable(files: Files) -> bool:
    """Whether there are data that are neither tables nor notes."""
    return any(Path(name).suffix.lower() not in _NOTES for name, file in files.items() if not file)


def _tables(files: Files) -> list[DataTable]:
    return [table for file in files.values() if file for table in file.tables if table.rows and table.header[1:]]


def _write(files: Files, folder: Path, choose: Callable[[DataTable], DataTable | None]) -> None:
    for name, file in files.items():
        if file and (tables := list(filter(None, map(choose, file.tables)))):
            file.write(folder / name, tables)


def _column(name: str, tables: Sequence[DataTable], flag: str) -> str:
    """Return a column's name as the data spell it."""
    for table in tables:
        if places := table.find(name):
            if places[1:]:
                raise BadInput(f"{table.place} has two columns called {name!r}.", "Rename one.")
            return table.header[places[0]]
    known = ", ".join(list(dict.fromkeys(repr(own) for table in tables for own in table.header))[:40])
    raise BadInput(f"{flag} names {name!r}, and no table of the data has that column.", f"There are: {known}.")


def _repeated_unit(tables: Sequence[DataTable]) -> str | None:
    """Return a column such as "Patient ID" whose labels come more than once, in one table or in several."""
    for name in dict.fromkeys(name for table in tables for name in table.header if names_a_unit(name)):
        counts = Counter(label for table in tables if table.find(name) for label in _labels(table, name))
        if FEWEST_UNITS <= len(counts) < counts.total():
            return name
    return None


def _to_split(tables: Sequence[DataTable], unit: str | None) -> list[DataTable]:
    """List the tables that name the unit, or without one the longest table and any with its header."""
    if unit:
        return [table for table in tables if table.find(unit)]
    longest = max(tables, key=lambda table: len(table.rows))
    return [table for table in tables if table.header == longest.header]


def _labels(table: DataTable, unit: str | None) -> list[str]:
    """Name each row's unit. Without a column for it, that is the row's number."""
    if unit is None:
        return [str(row) for row in range(len(table.rows))]
    labels = [key_of(label) for label in table.column(table.find(unit)[0])]
    if labels.count("") > len(labels) / 5:
        raise BadInput(f"In {table.place}, {unit!r} is empty in {labels.count('')} rows.", "Fill it in on every row.")
    return labels


def _part(table: DataTable, split: Sequence[DataTable], unit: str | None, without: set[str]) -> DataTable | None:
    """Return a table without these units' rows, or None if it is not one that is split."""
    if not _is_among(table, split):
        return None
    return table.without([row for row, label in zip(table.rows, _labels(table, unit), strict=True) if label in without])


def _require_the_same_rows(split: Sequence[DataTable], explored: Sequence[DataTable], seen: set[str]) -> None:
    """Refuse new data in which explored rows have moved, since without a unit a row is known by its number."""
    old = Counter(tuple(map(text_of, row)) for table in explored for row in table.rows)
    parts = [row for table in split for number, row in enumerate(table.rows) if str(number) in seen]
    if (old & Counter(tuple(map(text_of, row)) for row in parts)).total() < 0.9 * len(parts):
        raise BadInput(
            "The study was split by row, and the explored rows are no longer where they were.",
            "Keep the rows in their order, and put new ones last.",
        )


def _is_codebook(table: DataTable, main: Sequence[DataTable]) -> bool:
    """Whether a table only describes the data's columns: it names several, and has no number."""
    cells = {key_of(text_of(cell)) for row in table.rows for cell in row}
    described = cells & {key_of(name) for other in main for name in other.header if name}
    return len(described) > 1 and not any(map(_NUMBER.fullmatch, cells))


def _refuse_data_in_code(code: Path, columns: Sequence[str]) -> None:
    for table in _tables(_read(code)):
        if any(table.find(name) for name in columns if name):
            raise BadInput(
                f"{table.place}, among the code, has columns of the data, and would be read as it is.",
                "Give it with --data, or remove it.",
            )


def _is_among(table: DataTable, tables: Sequence[DataTable]) -> bool:
    return any(table is other for other in tables)


def _if_among(table: DataTable, tables: Sequence[DataTable]) -> DataTable | None:
    return table if _is_among(table, tables) else None
