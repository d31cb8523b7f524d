"""Reads the CSV tables that trials wrote."""

import csv
import itertools
import math
import re
from pathlib import Path

import numpy as np

from labwright.evidence.stats.inference import Untestable
from labwright.evidence.stats.student import Floats
from labwright.lab.trial import Trial

# Not float()'s grammar: 007 and 1_000 are labels, and so are nan and inf.
_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


def read_table(trial: Trial, name: str, root: Path, most_rows: int | None = None) -> list[list[str]]:
    """The header and the rows, all of one width."""
    if name not in trial.results.tables:
        raise Untestable(f"the trial reported no table named {name!r}")
    path = trial.folder(root) / trial.results.tables[name].path
    try:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            rows = list(itertools.islice(filter(None, csv.reader(file)), most_rows))
    except (OSError, csv.Error) as error:
        raise Untestable(f"the table {name!r} cannot be read as CSV") from error
    if not rows or any(len(row) > len(rows[0]) for row in rows):
        raise Untestable(f"the table {name!r} lacks a header that names every column")
    return [[cell.strip() for cell in row] + [""] * (len(rows[0]) - len(row)) for row in rows]


def parse_cell(text: str) -> int | float | str:
    if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        return text
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def read_columns(trial: Trial, name: str, columns: list[str], root: Path) -> list[Floats]:
    header, *rows = read_table(trial, name, root)
    series = []
    for column in columns:
        if column not in header:
            raise Untestable(f"the table {name!r} has no column {column!r}")
        place = header.index(column)
        values = [parse_cell(row[place]) for row in rows]
        if any(isinstance(value, str) for value in values):
            raise Untestable(f"the column {column!r} of table {name!r} has a cell that is not a number")
        series.append(np.array(values, dtype=float))
    return series
