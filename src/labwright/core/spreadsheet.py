"""Writes CSV in which no text can run as a spreadsheet's formula."""

import csv
import io
import json
from collections.abc import Iterable


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    """Write rows as CSV. None is an empty cell, and whatever else is no text is written as JSON."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> str:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return "" if value is None else json.dumps(value, ensure_ascii=False)
