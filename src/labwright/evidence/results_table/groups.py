"""Finds the groups to compare, in a column of any name or in a column each, and makes them the `condition` column."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from labwright.core.errors import BadInput
from labwright.evidence.results_table import names
from labwright.evidence.results_table.columns import fold, listed, unclear, unguard
from labwright.evidence.results_table.numbers import MISSING, is_number
from labwright.evidence.results_table.sheet import Sheet

Wide = dict[str, tuple[str, str]]
"""The condition and the metric that each column of a wide table holds."""

ROW_TITLE = "row title"
EVENT = "event"
VALUE = "value"
"""The metric of a table that does not name it."""
_ROW_NUMBER = "row number"
_MOST_CHOICES = 8
_SUMMARY = names.NamePattern(r"mean|average|median|total|sum|sd|sem|std ?(dev\w*|error.*)?|standard (deviation|error)")
_BUILD = names.NamePattern(r"(body )?(weight|height|mass|bmi)( (k?g|c?m))?")
_SUBCOLUMN = re.compile(r"(?<=\D):\s?Y?\d+$")


def group_label(cell: str) -> str:
    """A group's name, which is the same whether a whole number is written 1, 1.0, 1,0 or 1.0E+00."""
    if re.fullmatch(r"-?\d(\.\d+)?[eE][-+]0\d", cell) and float(cell).is_integer():
        return str(int(float(cell)))
    return match[1] if (match := re.fullmatch(r"(-?\d+)[.,]0{1,2}", cell)) else cell


def find_groups(sheet: Sheet, baseline: str | None, condition: str | None, others: Collection[str]) -> tuple[str, Wide]:
    """Find the column of groups or, failing that, the columns of a wide table. `others` have another role.

    An empty name stands for a first column that has none.
    """
    others = {fold(name) for name in others}
    spelt = {fold(name): name for name in sheet.header if name}
    if condition is not None:
        if fold(condition) not in spelt:
            raise BadInput(
                f"{sheet.path} has no column {condition!r} for --condition.", f"Choose from: {listed(spelt.values())}."
            )
        return spelt[fold(condition)], {}
    columns = {n: cells for n, cells in zip(sheet.header, sheet.columns, strict=True) if n and fold(n) not in others}
    if "condition" in spelt and (baseline is None or _holds(sheet.column("condition"), baseline)):
        return "condition", {}
    if not (sheet.header[0] or has_numbers(sheet.columns[0])) and baseline and _holds(sheet.columns[0], baseline):
        return "", {}
    found = [name for name, cells in columns.items() if baseline is None or _holds(cells, baseline)]
    usual = [name for name in found if name in names.CONDITION]
    if baseline is not None and not usual:
        is_a_value = not is_number(baseline) and any(columns[name].count(baseline) > 1 for name in found)
        if not ("condition" in spelt or is_a_value) and (wide := _wide_columns(sheet, baseline, others)):
            return "", wide
        # A measurement may equal the baseline by chance, and a run or a subject may be named like it.
        usual = [name for name in found if _can_be_groups(sheet, name, columns[name])]
    if len(usual) == 1 or (usual and all(columns[name] == columns[usual[0]] for name in usual)):
        return usual[0], {}
    if baseline is None:
        raise BadInput(
            f"{sheet.path} does not show which column holds the groups to compare. It has: {listed(columns)}.",
            "Name that column `condition`.",
        )
    if found := usual or found:
        raise unclear(
            f"{sheet.path} does not show which column holds the groups. {baseline!r} occurs in: {listed(found)}.",
            "Name it with --condition.",
            *(
                ["--condition", name]
                for name in sorted(found, key=lambda n: len(set(columns[n]) - MISSING))[:_MOST_CHOICES]
            ),
        )
    if "condition" in spelt:
        return "condition", {}  # the search for the baseline will list its values
    raise _no_baseline(sheet, columns, baseline)


def _holds(cells: Sequence[str], baseline: str) -> bool:
    wanted = group_label(fold(baseline))
    return any(group_label(fold(unguard(cell))) == wanted for cell in set(cells))


def _can_be_groups(sheet: Sheet, name: str, cells: Sequence[str]) -> bool:
    values = set(cells) - MISSING
    if all(map(is_number, values)):
        return 1 < len(values) <= min(12, len(cells) / 2) and name != sheet.header[-1] and name not in names.SEED
    return len(values) > 1


def _no_baseline(sheet: Sheet, columns: Mapping[str, Sequence[str]], baseline: str) -> BadInput:
    """Say that the baseline is nowhere, with the values of the columns that may hold groups."""
    levels = {name: [cell for cell in dict.fromkeys(cells) if cell] for name, cells in columns.items()}
    likely = [name for name in levels if name in names.CONDITION] or [
        name for name, values in levels.items() if 1 < len(values) <= 20 and not all(map(is_number, values))
    ]
    choices = "; ".join(f"{name} has {listed(levels[name])}" for name in likely[:_MOST_CHOICES])
    return BadInput(
        f"{sheet.path} has no group {baseline!r}: no column holds it, and it heads none of several columns of numbers.",
        f"Choose another --baseline ({choices or 'the columns are ' + listed(columns)}).",
    )


def wide_header(sheet: Sheet) -> list[str]:
    """Name each of Prism's subcolumns after its group, and a first column of row titles too."""
    header = [_SUBCOLUMN.sub("", "" if name.startswith("Unnamed: ") else name) for name in sheet.header]
    starts = [place for place, name in enumerate(header) if name]
    widths = [end - start for start, end in zip(starts, [*starts[1:], len(header)], strict=True)]
    if len(widths) > 1 and len(set(widths[widths[0] == 1 and starts[0] == 0 :])) == 1 and widths[-2] > 1:
        header[starts[0] :] = [header[start] for start, width in zip(starts, widths, strict=True) for _ in range(width)]
    if (
        not header[0]
        and any(sheet.columns[0])
        and (not has_numbers(sheet.columns[0]) or len(set(header)) < len(header))
    ):
        header[0] = ROW_TITLE
    return header


def has_numbers(cells: Sequence[str]) -> bool:
    """Whether a column holds numbers, if only in half of its cells."""
    values = [cell for cell in cells[:1000] if cell not in MISSING]
    return bool(values) and sum(map(is_number, values)) * 2 >= len(values)


def _is_measured(cells: Sequence[str]) -> bool:
    return has_numbers(cells) or any(fold(cell) in names.ANSWERS for cell in cells[:5])


def _wide_columns(sheet: Sheet, baseline: str, others: Collection[str]) -> Wide:
    """Find columns that are named for groups (`before`, `after`), or for metrics and groups (`pain before`)."""
    header = wide_header(sheet)
    columns = {name: cells for name, cells in reversed(list(zip(header, sheet.columns, strict=True))) if name}
    measured = [name for name in dict.fromkeys(header) if name and fold(name) not in others]
    measured = [name for name in measured if name != ROW_TITLE and _is_measured(columns[name])]
    if base := next((name for name in measured if group_label(fold(name)) == group_label(fold(baseline))), None):
        flags = [name for name in measured if set(map(group_label, columns[name])) <= {"", "0", "1"}]
        staggered = all(sum(map(bool, row)) == 1 for row in zip(*map(columns.__getitem__, flags), strict=True))
        if base in flags and 1 < len(flags) < len(measured) and staggered:
            return {name: (group_label(name), EVENT) for name in flags}  # Prism's table of survival
        before = header[: header.index(base)]
        groups = [n for n in measured if n == base or not _describes_the_row(n, columns[n], n in before)]
        groups = [name for name in groups if has_numbers(columns[name]) == has_numbers(columns[base])]
        return _peers({name: (group_label(name), VALUE) for name in groups}, baseline)
    wide: Wide = {}
    word = re.compile(rf"(.*[\W_]|){re.escape(baseline)}([\W_].*|)", re.IGNORECASE)
    for start, end in (match.groups() for name in measured if (match := word.fullmatch(name))):
        metric = " ".join(
            filter(None, (start.strip(" _-.("), end.strip(" _-.)") if "(" in start else end.strip(" _-.")))
        )
        pattern = re.compile(rf"{re.escape(start)}(.+){re.escape(end)}")
        matches = [match for name in measured if (match := pattern.fullmatch(name)) and match[1] not in names.DERIVED]
        if re.search(r"[^\W\d_]", metric):
            wide |= _peers({match[0]: (match[1], metric) for match in matches}, baseline)
    return wide


def _peers(wide: Wide, baseline: str) -> Wide:
    """Keep the groups that can be compared with the baseline: other points in time, if it is one."""
    moments = {name: holds for name, holds in wide.items() if _is_a_moment(holds[0])}
    are_versions = fold(baseline) == "baseline" and any(re.search(r"\bv\d", fold(name)) for name in moments)
    if _is_a_moment(baseline) and len(moments) > 1 and not are_versions:
        return moments
    return wide if len(wide) > 1 else {}


def _is_a_moment(group: str) -> bool:
    return group in names.MOMENT or fold(group) == "baseline"


def _describes_the_row(name: str, cells: Sequence[str], leads: bool) -> bool:
    """Whether a wide table's column of numbers is no group. One that `leads` stands before the baseline."""
    if any(
        name in kind for kind in (names.TRAIT, _BUILD, names.IDENTIFIER, names.SEED, names.ROW_NUMBER, names.DERIVED)
    ):
        return True
    kinds = (names.TIME, names.STEP, names.OCCASION, names.SETTING, names.FACTOR)
    labels = (names.PERSON, names.ORGANISM, names.GROUP, names.PLACE, names.REPLICATE)
    is_whole = all(group_label(cell).isdigit() for cell in cells)
    counts = is_whole and len(cells) > 2 and [int(group_label(cell)) for cell in cells] == [*range(1, len(cells) + 1)]
    return leads and (counts or any(name in kind for kind in (*kinds, *(labels if is_whole else ()))))


def name_the_groups(sheet: Sheet, column: str) -> None:
    """Rename the column of groups `condition`. A few rows that have no group are left out, with a note."""
    if fold(column) == "condition":
        return
    if not column:
        sheet.header[0] = column = ROW_TITLE
    sheet.aliases[fold(column)] = "condition"
    sheet.header = [f"{name} (column)" if fold(name) == "condition" else name for name in sheet.header]
    if displaced := next((name for name in sheet.header if fold(name) == "condition (column)"), None):
        sheet.aliases["condition"] = displaced
    sheet.header = ["condition" if fold(name) == fold(column) else name for name in sheet.header]
    sheet.notes.append(f"The groups are in the column {column!r}.")
    cells = sheet.column("condition")
    labels = {
        cell: "" if cell in MISSING and fold(cell) not in ("none", "-") else group_label(cell) for cell in set(cells)
    }
    cells[:] = [labels[cell] for cell in cells]
    words = [label for label in set(cells) if label and not is_number(label)]
    if len(words) == 1 and cells.count(words[0]) == 1 and len(cells) >= 3 * len(set(cells)):
        cause = f"{words[0]!r} is not a number, though the other groups in the column {column!r} are."
        raise sheet.fault(cells.index(words[0]), cause, "Correct it, or leave the cell empty.")
    # More gaps than that are those of merged cells, and are refused.
    if 0 < (gaps := cells.count("")) <= len(cells) / 10:
        first, kept = sheet.place(cells.index("")), [row for row, cell in enumerate(cells) if cell]
        sheet.notes.append(f"Rows with no {column!r} are left out: {gaps:,} of {len(cells):,}, the first on {first}.")
        sheet.columns = [[values[row] for row in kept] for values in sheet.columns]
        sheet.places = [sheet.places[row] for row in kept]


def stack_the_groups(sheet: Sheet, wide: Wide) -> str | None:
    """Give a wide table a row for each group of each row. Returns the column that pairs them, if one does."""
    header, count = wide_header(sheet), len(sheet.places)
    blocks: dict[tuple[str, int], dict[str, list[str]]] = {}
    carried, copies = {}, Counter[str]()
    for name, cells in zip(header, sheet.columns, strict=True):
        if name in wide:
            blocks.setdefault((wide[name][0], copies[name]), {})[wide[name][1]] = cells
            copies[name] += 1
        elif name and (not _is_measured(cells) or name not in names.DERIVED):
            carried[name] = cells
    for cells in carried.values():
        if summary := next((cell for cell in set(cells) if cell in _SUMMARY), None):
            raise sheet.fault(cells.index(summary), f"{summary!r} looks like a summary of other rows.", "Remove it.")
    rows = [(key, row) for key, block in blocks.items() for row in range(count) if any(c[row] for c in block.values())]
    metrics = {metric: metric for _, metric in wide.values()}
    first, unit = next(iter(carried), None), None
    if EVENT in metrics:
        pass  # each row is one individual
    elif max(copies.values()) > 1:
        sheet.grid = [first] if first and len(set(carried[first])) > 1 and not _names_individuals(first) else []
    elif first and _is_a_contingency_table(first, carried[first], blocks):
        metrics = {VALUE: "count"}
    elif (unit := _pairing_column(carried, wide, len(rows) / len(blocks) / count)) == _ROW_NUMBER:
        carried[_ROW_NUMBER] = [str(row + 1) for row in range(count)]
    groups = dict.fromkeys(group for group, _ in blocks)
    sheet.notes.append(f"Each group has its own columns: {listed(groups)}.")
    if not carried and max(copies.values()) == 1:
        sheet.notes.append("If the values in a row belong together, add a column `subject` that names each row.")
    sheet.header = [*carried, "condition", *metrics.values()]
    sheet.columns = [
        *([cells[row] for _, row in rows] for cells in carried.values()),
        [group for (group, _), _ in rows],
        *([blocks[key][metric][row] if metric in blocks[key] else "" for key, row in rows] for metric in metrics),
    ]
    sheet.places = [sheet.places[row] for _, row in rows]
    sheet.measured = list(metrics.values())
    return unit


def _names_individuals(name: str) -> bool:
    return any(name in kind for kind in (names.PERSON, names.ORGANISM, names.GROUP))


def _pairing_column(carried: Mapping[str, Sequence[str]], wide: Wide, filled: float) -> str | None:
    """Choose the column by which a wide table's values are paired. `filled` is the share of cells with a value."""
    if individuals := [name for name in carried if _names_individuals(name)]:
        return individuals[0] if len(individuals) == 1 else None  # of several, the usual rules choose
    kinds = (names.TIME, names.STEP, names.OCCASION, names.SETTING, names.FACTOR, names.SEED)
    if filled < 0.75 or any(name in kind for name in carried for kind in kinds):
        return None
    for name, cells in carried.items():
        counts_rows = name in names.REPLICATE or name in names.ROW_NUMBER
        is_a_label = name in names.IDENTIFIER or not _is_measured(cells) or cells[0] in ("0", "1")
        if is_a_label and not counts_rows and (name in names.IDENTIFIER or len(set(cells)) == len(cells)):
            return name
    return _ROW_NUMBER if all(_is_a_moment(group) for group, _ in wide.values()) else None


def _is_a_contingency_table(
    name: str, titles: Sequence[str], blocks: Mapping[tuple[str, int], Mapping[str, Sequence[str]]]
) -> bool:
    """Whether the rows may be outcomes, and the cells count how many had each."""
    is_whole = all(group_label(cell).isdigit() for block in blocks.values() for cell in block.get(VALUE, [""]))
    kinds = (names.IDENTIFIER, names.REPLICATE, names.FACTOR, names.SETTING)
    if not is_whole or _names_individuals(name) or any(name in kind for kind in kinds):
        return False
    are_words = len(titles) <= 8 and not re.search(r"\d", "".join(titles))
    return name in names.OUTCOME or are_words or (name not in names.TIME and set(titles) == {"0", "1"})
