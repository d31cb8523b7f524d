"""Formats a table's columns: readable headers, meaningful digits, and a value in one entry with its error.

A column `x` is printed in one entry with its error, if there is an `x_err`, `x_se` or `x_sd`, or an `se`, `sd` or `±`
just after it. So it is with its interval, in `x_ci_low` and `x_ci_high`, or in `ci_low` and `ci_high` just after it.
Other decimals get three or four significant digits, and a header such as `test_rmse_ms` becomes "Test RMSE (ms)". Facts
keep their full precision, and the columns' own names.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from labwright.evidence.number_format import (
    interval_place,
    last_place,
    print_number,
    print_with_error,
    print_with_interval,
    with_minus,
)
from labwright.experiments.trial_tables import parse_cell

Interval = tuple[float, float]

_ERRORS = {"se": "SE", "sem": "SE", "stderr": "SE", "sd": "SD", "std": "SD", "stdev": "SD", "stddev": "SD"}
_ERRORS |= dict.fromkeys(("unc", "uncertainty"), "uncertainty") | {"pm": "error"}
# Alone, these may be results in their own right: an error rate, a fitted width.
_AMBIGUOUS_ERRORS = {"err": "error", "error": "error", "e": "error", "sigma": "σ"}
_LOW, _HIGH = {"low", "lo", "lower", "lcl", "lb"}, {"high", "hi", "upper", "ucl", "ub"}
_INTERVAL = {"ci", "cri", "hdi", "interval", "conf", "bound", "limit", "68", "90", "95", "99"}
_VALUE = {"value", "mean", "estimate", "est", "coef", "coefficient", "median", "avg"}
_NO_VALUE = {"n", "count", "p", "min", "max", "df", "seed"}
_STATISTICS = {"p", "pval", "pvalue", "t", "z", "f", "stat", "statistic", "r2", "chi2", "iqr"}
_MISSING = {"", "nan", "na", "n/a", "none", "null", "-", "–"}
_P_VALUE = re.compile(r"(?i)(.*[ _])?(p|p[ _-]?val(ue)?|p[ _]?adj(usted)?)")
_COUNT = re.compile(
    r"(?i)^(?:n|df|num|number|count|(?:total[ _])?(?:patients|participants|subjects|rows|events|observations))(?![a-z])"
    r"|[ _(](?:n|count)\)?$"
)
_ACRONYMS = "aic auc auroc bic ci cv id iqr mad mae mape mse rms rmse sd se snr"
_SPELT = {word: word.upper() for word in _ACRONYMS.split()}
_SPELT |= {"r2": "R²", "chi2": "χ²", "pvalue": "p", "pval": "p"}
_UNITS = {unit: unit for unit in ("ms", "ns", "kg", "mg", "km", "cm", "mm", "nm", "kpc")}
_UNITS |= {"pct": "%", "percent": "%", "hz": "Hz", "mpc": "Mpc", "gev": "GeV", "kev": "keV"}
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_MOST_DIGITS = 8


def readable(name: str) -> str:
    """Turn a column's name into a header: "Test RMSE (ms)" for test_rmse_ms. A symbol, such as T_c, stays one."""
    if re.fullmatch(r"[A-Za-z]_\d", name):
        return name[0] + name[2].translate(_SUBSCRIPTS)
    if re.fullmatch(r"[A-Z]_[A-Za-z]{1,4}|[a-z]_[A-Za-z]", name):
        return name
    first, *rest = [_SPELT.get(word, word) for word in re.sub(r"(?<=\w)_(?=\w)", " ", name).split(" ")]
    if rest and rest[-1] in _UNITS and "_" in name and "per" not in rest:
        rest[-1] = f"({_UNITS[rest[-1]]})"
    return " ".join([first.capitalize() if re.fullmatch("[a-z]{3,}", first) else first, *rest])


def print_intervals(entries: Sequence[tuple[float, Interval | None]], sizes: Sequence[float] = ()) -> list[str]:
    """Format a column of values, each with its interval if it has one.

    Given `sizes`, each is rounded finely enough to show three digits of its size, and to the unit below 100,000.
    """
    places = _shared([interval_place(value, *ends) if ends else None for value, ends in entries])
    for row, size in enumerate(sizes):
        if (place := places[row]) is not None and (second := last_place(size)) is not None:
            places[row] = min(place, second - 1, 0 if size < 1e5 else place)
    return [
        print_with_interval(value, *ends, place) if ends else print_number(value)
        for (value, ends), place in zip(entries, places, strict=True)
    ]


def print_table(header: list[str], rows: list[list[str]], labels: int) -> tuple[list[str], list[list[str]]]:
    """Format the header and rows of a table that a trial wrote. Its first `labels` columns name the rows."""
    columns = [_Column(name, [row[place] for row in rows]) for place, name in enumerate(header)]
    printed = {
        column: (readable(column.name), _rounded(column, place < labels, [row[0] for row in rows]))
        for place, column in enumerate(columns)
    }
    for value, bounds, suffix, cells in _merges(columns):
        printed[value] = f"{readable(value.name)} {suffix}", cells
        printed = {column: shown for column, shown in printed.items() if column not in bounds}
    cells_by_column = (cells for _, cells in printed.values())
    return [name for name, _ in printed.values()], [list(row) for row in zip(*cells_by_column, strict=True)]


def printed_columns(header: list[str], rows: list[list[str]]) -> list[list[int]]:
    """For each column that `print_table` gives, the indices of the columns that it is made of, the value's first."""
    columns = [_Column(name, [row[place] for row in rows]) for place, name in enumerate(header)]
    groups = {column: [place] for place, column in enumerate(columns)}
    for value, bounds, _, _ in _merges(columns):
        groups[value] += [groups.pop(bound)[0] for bound in bounds]
    return list(groups.values())


@dataclass(eq=False)
class _Column:
    name: str
    cells: list[str]

    def __post_init__(self) -> None:
        parsed = [parse_cell(text) for text in self.cells]
        self.numbers = [None if isinstance(value, str) else value for value in parsed]
        self.is_numeric = any(value is not None for value in self.numbers) and all(
            value.lower() in _MISSING for value in parsed if isinstance(value, str)
        )
        name = re.sub(r"±|\+/?-", " pm ", re.sub(r"\(.*?\)|\[.*?\]", "", self.name).lower())
        name = re.sub(r"(?:std|standard)[ ._]*(?:(err)(?:or)?|dev(?:iation)?)", lambda m: "se" if m[1] else "sd", name)
        self.words = re.findall(
            r"[^\W_]+", re.sub(r"(?<![a-z])(ci|hdi|low|lower|lo|high|upper|hi)(?=\d)", r"\1 ", name)
        )


_Merged = tuple[_Column, list[_Column], str, list[str]]
"""A column of values, the columns that bound it, what its header gains, and its cells."""


def _merges(columns: list[_Column]) -> Iterator[_Merged]:
    """Find the columns to print as one: each value with its interval, or else with its error."""
    free = list(columns)
    for find in (_intervals, _errors):
        for value, bounds, suffix, cells in find(columns):
            if all(column in free for column in (value, *bounds)):
                free = [column for column in free if column not in (value, *bounds)]
                yield value, bounds, suffix, cells


def _intervals(columns: list[_Column]) -> Iterator[_Merged]:
    """Find the pairs of columns that hold the ends of an interval, and merge each with its column of values."""
    lows, highs = ([one for one in columns if one.is_numeric and ends & set(one.words)] for ends in (_LOW, _HIGH))
    for low in lows:
        rest = [word for word in low.words if word not in _LOW]
        later = (one for one in highs if columns.index(one) > columns.index(low))
        if (high := next((one for one in later if [w for w in one.words if w not in _HIGH] == rest), None)) is None:
            continue
        ends = [None if a is None or b is None else (a, b) for a, b in zip(low.numbers, high.numbers, strict=True)]
        for value in _candidates(columns, low, [word for word in rest if word not in _INTERVAL]):
            entries = list(zip(value.numbers, ends, strict=True))
            if _same_rows(value, low, high) and all(x is None or not ci or ci[0] <= x <= ci[1] for x, ci in entries):
                level = "".join(f"{word}% " for word in rest if word in _INTERVAL and word.isdigit())
                texts = print_intervals([(x, ci) for x, ci in entries if x is not None])
                yield value, [low, high], f"[{level}interval]", _filled(value, texts)
                break


def _errors(columns: list[_Column]) -> Iterator[_Merged]:
    """Find the columns that hold an error, and merge each with its column of values."""
    kinds = _ERRORS | _AMBIGUOUS_ERRORS
    for error in columns:
        marks = [word for word in error.words if word in kinds]
        if len(marks) != 1 or not error.is_numeric or any(x and x < 0 for x in error.numbers) or error.name == "Se":
            continue
        stem = [word for word in error.words if word not in kinds]
        for value in _candidates(columns, error, stem):
            is_clear = stem or marks[0] in _ERRORS or (marks[0].startswith("err") and _VALUE & set(value.words))
            if is_clear and (stem or "median" not in value.words) and _same_rows(value, error):
                pairs = [(x, spread) for x, spread in zip(value.numbers, error.numbers, strict=True) if x is not None]
                places = _shared([last_place(spread or 0) for _, spread in pairs])
                texts = [
                    print_number(x) if spread is None else print_with_error(x, spread, place)
                    for (x, spread), place in zip(pairs, places, strict=True)
                ]
                yield value, [error], f"± {kinds[marks[0]]}", _filled(value, texts)
                break


def _candidates(columns: list[_Column], bound: _Column, stem: list[str]) -> list[_Column]:
    """The columns that `bound` may belong to: those of its name, or if it has none, the value just before it."""
    if stem:
        others = [column for column in columns if column is not bound and column.is_numeric]
        named = [one for one in others if stem in (one.words, [word for word in one.words if word not in _VALUE])]
        return named if len(named) == 1 else [one for one in named if one.words == stem]
    for column in reversed(columns[: columns.index(bound)]):
        if not set(column.words) <= {*_ERRORS, *_LOW, *_HIGH, *_INTERVAL, *_NO_VALUE}:
            is_whole = all(not isinstance(number, float) for number in column.numbers)
            is_value = (not is_whole or _VALUE & set(column.words)) and not _STATISTICS & set(column.words)
            return [column] if column.is_numeric and is_value else []
    return []


def _same_rows(value: _Column, *bounds: _Column) -> bool:
    """Whether each row has a value with all its bounds, or no bound. One entry would otherwise lose a number."""
    rows = zip(value.numbers, *(bound.numbers for bound in bounds), strict=True)
    return all(None not in row or set(row[1:]) == {None} for row in rows)


def _filled(column: _Column, texts: list[str]) -> list[str]:
    """The column's cells, with these texts in place of its numbers."""
    remaining = iter(texts)
    return [text if x is None else next(remaining) for text, x in zip(column.cells, column.numbers, strict=True)]


def _shared(places: list[int | None]) -> list[int | None]:
    """Give entries whose rounding differs by only one decimal the finer one, so that they line up."""
    known = [place for place in places if place is not None]
    if not known or max(known) - min(known) > 1:
        return places
    return [None if place is None else min(known) for place in places]


def _rounded(column: _Column, is_label: bool, names: list[str]) -> list[str]:
    """Format a column's cells, rounding its numbers.

    Whole numbers may be years or codes, and a label a level such as 0.9995, so these stay as they are. A count among
    fractions stays whole: it is told by its size, or by its row's name in `names`.
    """
    cells = [text if x is None else with_minus(text) for text, x in zip(column.cells, column.numbers, strict=True)]
    values = {
        row: value
        for row, value in enumerate(column.numbers)
        if value is not None and not (is_label and (isinstance(value, int) or len(cells[row]) <= _MOST_DIGITS))
    }
    if all(isinstance(value, int) for value in values.values()):
        return cells
    if _P_VALUE.fullmatch(column.name) and not is_label:
        texts = ["1.00" if 0.995 <= value <= 1 else print_number(value, 2) for value in values.values()]
    elif (decimals := _column_decimals(list(values.values()))) is None:
        texts = [print_number(value) for value in values.values()]
    else:
        comma = "," if max(map(abs, values.values())) >= 10_000 else ""
        texts = [with_minus(f"{value + 0:{comma}.{decimals}f}") for value in values.values()]
    printed = dict(zip(values, texts, strict=True))
    largest_fraction = max((abs(value) for value in values.values() if value % 1), default=0)
    for row, value in values.items():
        is_count = _COUNT.search(names[row]) or value > max(1, 2 * largest_fraction)
        if is_count and re.fullmatch(r"\d+(?:\.0)?", cells[row]):
            printed[row] = re.sub(r"\.0+$", "", printed[row])
    return [printed.get(row, text) for row, text in enumerate(cells)]


def _column_decimals(values: list[float]) -> int | None:
    """The decimals that give a column three or four significant digits, or more to tell close values apart.

    None if the values differ too much in size to share their decimals.
    """
    size = max(map(abs, values))
    spread = size - min(map(abs, values))
    if not 1e-3 <= size < 1e9:
        return None
    whole = math.ceil(math.log10(size))  # a column that reaches 1 or 100 keeps the digits of those below
    written = next((count for count in range(12) if all(round(value, count) == value for value in values)), 12)
    if written == 0 or (written <= 3 and whole + written <= 4):  # the code has rounded them itself
        return written
    apart = -place if spread > size / 10**_MOST_DIGITS and (place := last_place(spread)) is not None else 0
    if whole + apart > 3 and spread < size / 10 and apart > 0:
        return min(written, apart)
    smallest = min(abs(value) for value in values if value)
    decimals = min(written, max(0, 3 - whole, 1 - math.floor(math.log10(smallest))))
    return decimals if decimals == 0 or whole + decimals <= 4 else None
