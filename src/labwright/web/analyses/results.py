"""What a user chooses for an analysis or a check, and the result that its job leaves in its folder."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from labwright.core.records import read_record

RESULT = "result.json"
OUT = "out"
"""The folder of the files that can be downloaded."""


class _Documented(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Choices(_Documented):
    """How to read the table. What is left out is guessed."""

    sheet: str | None = None
    """The sheet of a workbook."""
    condition: str | None = None
    """The column of groups."""
    baseline: str | None = None
    """The group that the others are compared with."""
    metrics: list[str] = []
    """The columns that were measured."""
    unit: str | None = None
    """The column that names what was sampled, or `row` if every row is independent."""
    by: list[str] = []
    """Compare the groups separately for each value of these columns."""
    average_times: bool = False
    """Average each individual over its times of measurement. Otherwise an analysis adds a column of up to 20 times
    to `by`."""
    covariates: list[str] = []
    """Adjust for these columns. Not for a check."""
    event: str | None = None
    """For survival, COLUMN=VALUE says which times ended in the event. Not for a check."""
    correction: Literal["holm", "bonferroni", "bh"] = "holm"
    """How p-values are adjusted. Not for a check."""


class Answer(_Documented):
    """One way to read a table that can be read in several."""

    label: str
    choices: Choices


class ShownTable(_Documented):
    caption: str
    header: list[str]
    rows: list[list[str]]
    """The first 100."""
    more_rows: int
    file: str


class ShownFigure(_Documented):
    caption: str
    file: str


class Result(_Documented):
    choices: Choices
    """Those that were used, guesses included."""
    outline: dict[str, Any] | None = None
    """The table's columns, each with the groups that it could hold."""
    has_metrics: bool = True
    """False for a table whose shape says what was measured: one of counts, or with a column for each group."""
    problem: str = ""
    """Why there is no result."""
    answers: list[Answer] = []
    cautions: list[str] = []
    """What was averaged or counted in a way that must be known before the results."""
    notes: list[str] = []
    comparisons: list[ShownTable] = []
    tables: list[ShownTable] = []
    figures: list[ShownFigure] = []
    report: dict[str, Any] | None = None
    """Of a check, as `labwright check --json` prints it."""
    checked: int = 0
    """The numbers and references that a check could decide."""
    manuscript: dict[str, Any] | None = None
    """The checked text, with each finding at its sentence."""


def result_of(folder: Path) -> Result | None:
    """Read the result of the last job, or return None if that did not end."""
    return read_record(folder / RESULT, Result) if (folder / RESULT).exists() else None


def unit_in_words(chosen: str) -> str:
    """Say what a choice of `unit` means, such as `condition/mouse`."""
    within, _, unit = chosen.rpartition("/")
    if within:
        return f"“{unit}” is numbered anew in each {'group' if within == 'condition' else f'“{within}”'}"
    return "Each row is a separate individual" if unit == "row" else f"The same “{unit}” is always the same individual"
