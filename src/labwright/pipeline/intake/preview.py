"""Describes the files that a study is about to be given, so that its user can choose what to hide.

No row, no number and no count of a label is given. So nothing ties an outcome to a group, even in a table with a
column for each group, and a user who has read it is still blind.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from labwright.core.errors import BadInput
from labwright.core.schema import Record
from labwright.pipeline.blinding.question import names_a_unit
from labwright.pipeline.intake.column_files import NUMBER, open_columns
from labwright.pipeline.intake.inputs import Inputs
from labwright.pipeline.intake.pseudonyms import identifying_headings, present_values
from labwright.pipeline.table_files import DELIMITED, WORKBOOKS

MOST_COLUMNS = 300
_MOST_LABELS, _LONGEST_LABEL = 8, 40


class ColumnPreview(Record):
    name: str
    holds: Literal["numbers", "labels", "text", "nothing"]
    labels: list[str]
    """Sorted, and only if they are few, identify nobody, and are in no other column."""
    identifies: Literal["surely", "perhaps", "no"]
    """Whether it identifies people. If surely, it gets pseudonyms unless it is kept."""
    names_units: bool
    """It is named like a patient or an animal, and its values repeat."""
    can_be_hidden: bool
    """Its file is of a format that can be masked or split."""


class InputsPreview(Record):
    columns: list[ColumnPreview]
    """Of all tables together, since an option names a column wherever it occurs. The first 300."""
    more_columns: int
    problems: list[str]
    """A sentence for each file, or entry of a bibliography, that cannot be used."""


def preview_inputs(data: Sequence[Path], papers: Sequence[Path]) -> InputsPreview:
    """Describe the columns of the data, by the start of each file, and name what cannot be read."""
    inputs, problems = Inputs(), _unusable_papers(papers) if papers else []
    for path in data:
        try:
            inputs.add("data", [path])
        except BadInput as error:
            problems.append(str(error))
    values: dict[str, list[str]] = {}
    maskable, repeating = set(), set()
    for name, path in inputs.files.items():
        file = open_columns(name, path, inputs.scratch, (), only_start=True)
        is_table = path.suffix.lower() in (*DELIMITED, *WORKBOOKS)
        if not (file and any(column.cells for column in file.columns)):
            if is_table and path.suffix.lower() != ".txt":
                problems.append(f"{path} cannot be read as a table with rows.")
            continue
        for column in file.columns:
            present = present_values(column.values) or list(filter(None, column.values))  # which may be pseudonyms
            values.setdefault(column.heading, []).extend(present)
            maskable.update([column.heading] if is_table and column.label else [])
            repeating.update([column.heading] if len(set(present)) < len(present) else [])
    sure, doubtful = identifying_headings(inputs)
    # Columns that share labels may each be one group's outcomes.
    columns_with = Counter(value for own in values.values() for value in set(own))
    columns = []
    for name in list(values)[:MOST_COLUMNS]:
        holds = _holds(values[name])
        labels = sorted(set(values[name])) if holds == "labels" and name not in sure | doubtful else []
        is_shown = 1 < len(labels) <= _MOST_LABELS and all(columns_with[label] == 1 for label in labels)
        columns.append(
            ColumnPreview(
                name=name,
                holds=holds,
                labels=[label[:_LONGEST_LABEL] for label in labels] if is_shown else [],
                identifies="surely" if name in sure else "perhaps" if name in doubtful else "no",
                names_units=names_a_unit(name) and name in repeating,
                can_be_hidden=name in maskable,
            )
        )
    return InputsPreview(columns=columns, more_columns=len(values) - len(columns), problems=problems)


def _holds(values: Sequence[str]) -> Literal["numbers", "labels", "text", "nothing"]:
    if not values:
        return "nothing"
    if 2 * sum(bool(NUMBER.fullmatch(value.removesuffix("%").strip())) for value in values) > len(values):
        return "numbers"
    return "labels" if 2 * len(set(values)) <= len(values) else "text"


def _unusable_papers(papers: Sequence[Path]) -> list[str]:
    from labwright.literature.library import read_library

    return [
        f"{entry.file} cannot be used{' in full' if entry.listings else ''}: {entry.error}."
        for entry in read_library(papers)
        if entry.error
    ]
