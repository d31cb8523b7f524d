"""Decides which of a run's data files each new file replaces, and says how the two differ."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from labwright.core.data_update import NewFile
from labwright.core.errors import BadInput
from labwright.core.text import list_names
from labwright.pipeline.table_files import DataTable, TableFile, key_of, read_tables, text_of

Files = Mapping[str, Path]
"""Data files by name."""

_VERSION_WORDS = re.compile(
    r"(?<![a-z\d])(?:(?:v|ver|version|rev) ?\d+|corrected|fixed|final|new|old|updated?|revised|clean(?:ed)?|original"
    r"|copy)(?![a-z\d])|\(\d+\)"
)


def match_files(new: Files, old: Files, *, replaces: str | None = None, add: bool = False) -> dict[str, str]:
    """Return the name that each new file takes in the run. Raises BadInput where that is not plain."""
    names = {name: name for name in new if name in old or add}
    others, free = [name for name in new if name not in names], [name for name in old if name not in names]
    if replaces is not None:
        if add or len(new) > 1:
            raise BadInput("--replaces goes with a single file, and without --add.")
        if replaces not in old:
            raise BadInput(f"The run has no data file {replaces}.", f"It has: {list_names(list(old), 10)}.")
        return dict.fromkeys(new, replaces)
    rows = cache(_rows_of)
    for name in others:
        alike = [other for other in free if Path(other).suffix.lower() == Path(name).suffix.lower()]
        named = [other for other in free if _without_version(other) == _without_version(name)]
        found = [other for other in named if other in alike] or named
        found = found or [other for other in alike if _mostly_in(rows(old[other], other), rows(new[name], name))]
        if free and (len(found) != 1 or found[0] in names.values()):
            raise BadInput(
                f"It is not plain whether {name} replaces a data file of the run ({list_names(found or free, 10)}).",
                "Name that file with --replaces NAME, or give --add if this is a further file.",
                code="which_file",
            )
        names[name] = found[0] if free else name
    return names


def compare_files(given: str, name: str, new: Path, old: Path | None, unit: str | None) -> NewFile:
    """Describe a new file against the one that it replaces. Refuses one that the frozen code would misread."""
    if old is None:
        return NewFile(given=given, name=name, change="a further file", same_sample=False)
    if Path(given).suffix.lower() != Path(name).suffix.lower():
        raise _misread(given, name, "is in another format")
    before, now = read_tables(old, name), read_tables(new, given)
    is_prose = before and Path(name).suffix.lower() == ".txt" and not before.tables[0].header[1:]
    if not (before and now) or is_prose:
        return NewFile(given=given, name=name, change="its rows could not be compared", same_sample=False)
    changes = [_compare_tables(*pair, unit) for pair in _paired_tables(given, name, before, now)]
    said = "; ".join(text for text, _ in changes if text) or "no row below the header differs"
    return NewFile(given=given, name=name, change=said, same_sample=all(same for _, same in changes))


def _paired_tables(given: str, name: str, old: TableFile, new: TableFile) -> list[tuple[DataTable, DataTable]]:
    if new.separator != old.separator:
        raise _misread(given, name, f"separates its cells by {new.separator!r}, and not by {old.separator!r}")
    if new.encoding.removesuffix("-sig") != old.encoding.removesuffix("-sig"):
        raise _misread(given, name, f"is encoded as {new.encoding}, and not as {old.encoding}")
    before, now = ([table for table in file.tables if table.lines] for file in (old, new))
    sheets = [table.sheet for table in before]
    if len(before) != len(now) or (sheets[1:] and sheets != [table.sheet for table in now]):
        raise _misread(
            given, name, f"does not have the sheets {list_names(sheets, 10)}, in that order" if now else "is empty"
        )
    for was, table in zip(before, now, strict=True):
        if table.start != was.start:
            raise _misread(table.place, name, f"has its header on line {table.start + 1}, and not {was.start + 1}")
        # A file of bare numbers has no header to keep.
        named = [(place, column) for place, column in enumerate(was.header) if re.search(r"[^\W\deE]", column)]
        for place, column in named:
            if table.header[place : place + 1] != [column]:
                raise _misread(table.place, name, f"does not have {column!r} as column {place + 1}")
            if labels := _respelt(was.column(place), table.column(place)):
                raise _misread(table.place, name, f"has {labels[1]!r} for {labels[0]!r} in {column!r}")
    return list(zip(before, now, strict=True))


def _respelt(old: list[str], new: list[str]) -> tuple[str, str] | None:
    """Find a group's label that has a new spelling, in case or a final stop. Code would take it for another group."""
    counts = Counter(old)
    labels = {key_of(label).rstrip("."): label for label, count in counts.items() if count > 1 and label[:1].isalpha()}
    unknown = (label for label in dict.fromkeys(new) if label not in counts)
    return next(((was, label) for label in unknown if (was := labels.get(key_of(label).rstrip(".")))), None)


def _compare_tables(old: DataTable, new: DataTable, unit: str | None) -> tuple[str, bool]:
    """Say which units and rows changed, and whether the units (or without any, the row counts) are the same."""
    before, now = _count_rows(old), _count_rows(new, len(old.header))
    if unit and old.find(unit):
        was, units = ({key_of(label) for label in table.column(old.find(unit)[0])} - {""} for table in (old, new))
        if was != units:
            return f"{len(units - was)} units ({unit}) were added and {len(was - units)} removed", False
    if now.total() != before.total():
        return f"it has {now.total()} rows, where there were {before.total()}", bool(unit and old.find(unit))
    return f"{(now - before).total()} of {now.total()} rows differ" if now != before else "", True


def _count_rows(table: DataTable, width: int | None = None) -> Counter[tuple[str, ...]]:
    return Counter(tuple(map(text_of, row[: width or len(table.header)])) for row in table.rows)


def _rows_of(path: Path, name: str) -> Counter[tuple[str, ...]]:
    file = read_tables(path, name)
    return sum(map(_count_rows, file.tables if file else []), Counter())


def _mostly_in(old: Counter[tuple[str, ...]], new: Counter[tuple[str, ...]]) -> bool:
    """Whether most of the old rows are there again. Rows that repeat prove nothing, since any sample has them."""
    single = [row for row, count in old.items() if count == 1]
    return 2 * sum(row in new for row in single) > old.total()


def _without_version(name: str) -> str:
    """Reduce a file's name to the words that say what it holds: diary_v1.xlsx and Diary (corrected).xlsx agree."""
    return " ".join(re.findall(r"[^\W_]+", _VERSION_WORDS.sub("", Path(name).stem.casefold())))


def _misread(given: str, name: str, difference: str) -> BadInput:
    return BadInput(f"{given} {difference}. The frozen code was written for {name}.", "Save it as that file was saved.")
