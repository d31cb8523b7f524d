"""The named columns of a sheet, and how the values of a column are spread over the conditions."""

import re
import shlex
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from labwright.core.errors import BadInput
from labwright.evidence.measurements import Codes
from labwright.evidence.results_table.numbers import MISSING, read_numbers
from labwright.evidence.results_table.sheet import Sheet
from labwright.experiments.design import FIXED_COLUMNS

_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")


def fold(name: str) -> str:
    """Normalise a name for comparison: lower case, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def unguard(cell: str) -> str:
    """Remove the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    return _FORMULA_GUARD.sub("", cell)


def listed(names: Iterable[str]) -> str:
    """Join the first twenty names for a message, and count the rest."""
    names = list(names)
    return ", ".join(names[:20]) + (f" and {len(names) - 20:,} more" if len(names) > 20 else "")


def unclear(cause: str, remedy: str, *choices: Sequence[str]) -> BadInput:
    """Make the error for a table that can be read in several ways. Each choice is the options that settle it."""
    return BadInput(cause, remedy, facts={"choices": "\n".join(map(shlex.join, choices))})


@dataclass(frozen=True)
class Spread:
    """How the values of a column are spread over the conditions, within each experiment and cell."""

    fewest: int = 0
    """The number of different values in the condition that has the fewest."""
    most: int = 0
    repeats: float = 0
    """The mean number of rows that a value has in one condition."""
    shared: float = 0
    """The share of rows whose value occurs in every condition."""
    crossed: bool = False
    """Some value occurs in more than one condition."""
    even: float = 0
    """The share of values that have as many rows as any other in their condition."""
    same_counts: bool = False
    """Each value has the same number of rows in every condition that has it."""
    together: bool = False
    """Within each condition, the rows of a value follow one another."""

    @property
    def alike(self) -> bool:
        """The values repeat alike in every condition, as those of a grid do, though it may lack a few cells."""
        complete = self.shared == 1 and self.fewest > 1
        regular = self.even >= 0.8 or (self.same_counts and self.most > 2)
        return regular and (complete or (self.shared >= 0.75 and self.most > 3))

    @property
    def nested(self) -> bool:
        """Whether each value belongs to one condition and has several rows, as the labels of sampled units do."""
        return not self.crossed and self.fewest > 1 and self.repeats > 1


class Columns:
    """The columns of a sheet by name. `by` and `covariates` are those that the user named so."""

    def __init__(self, sheet: Sheet, by: Sequence[str], covariates: Sequence[str] = ()) -> None:
        self.sheet, self.path, self.rows = sheet, sheet.path, len(sheet.places)
        self.cells = _named_columns(sheet)
        # Experiments are always kept apart, so naming that column changes nothing.
        self.by = self.find([name for name in (*by, *sheet.grid) if fold(name) != "experiment"], "--by")
        self.covariates = self.find(covariates, "--covariate")
        self.others = [name for name in self.cells if name not in (*FIXED_COLUMNS, *self.by)]
        self.numbers = read_numbers(sheet, {name: self.cells[name] for name in self.others}, may_mix=lambda _: True)
        self.is_own = tuple(self.cells)[:4] == FIXED_COLUMNS
        """It has the header of Labwright's results_table.csv."""
        self._codes: dict[str, Codes] = {}
        self._spreads: dict[tuple[str, ...], Spread] = {}

    def find(self, wanted: Sequence[str], option: str, also: Sequence[str] = ()) -> list[str]:
        """The columns that an option names, as the file spells them."""
        choices = {fold(name): name for name in self.cells if name not in FIXED_COLUMNS or name in also}
        choices |= {alias: name for alias, name in self.sheet.aliases.items() if name in choices.values()}
        for name in wanted:
            if fold(name) not in choices:
                raise BadInput(
                    f"{self.path} has no column {name!r} for {option}.", f"Choose from: {listed(choices.values())}."
                )
        return list(dict.fromkeys(choices[fold(name)] for name in wanted))

    def average(self, names: Sequence[str], mean: str) -> None:
        """Replace these columns of numbers with one of each row's mean."""
        self.numbers[mean] = pd.DataFrame({name: self.numbers.pop(name) for name in names}).mean(axis=1).to_numpy()
        self.cells = {name: cells for name, cells in self.cells.items() if name not in names}
        self.cells[mean] = list(map(str, self.numbers[mean].tolist()))
        self.others = [name for name in (*self.others, mean) if name not in names]

    @property
    def has_seeds(self) -> bool:
        return "seed" in self.cells and not MISSING.issuperset(self.cells["seed"])

    def values(self, name: str) -> set[str]:
        """The different values of a column as lower-case text, without the missing ones."""
        if name in self.numbers:
            return {f"{value:g}" for value in np.unique(self.numbers[name]) if not np.isnan(value)}
        return {fold(cell) for cell in set(self.cells[name]) - MISSING}

    def is_whole(self, name: str) -> bool:
        """Whether the column holds whole numbers, and nothing else."""
        values = self.numbers.get(name)
        return values is not None and bool((np.isnan(values) | (values == np.round(values))).all())

    def is_consecutive(self, name: str) -> bool:
        """Whether the column's values are whole numbers that leave none out, as 3, 4, 5 do."""
        return self.is_whole(name) and bool(np.ptp(self.numbers[name]) == self.codes(name).max())

    def can_label(self, name: str) -> bool:
        return name not in self.numbers or self.is_whole(name)

    def codes(self, name: str) -> Codes:
        """A number for each row that is the same where the values are, and -1 where there is none."""
        if name not in self._codes:
            if name in self.numbers and not (np.abs(self.numbers[name]) >= 2**53).any():
                self._codes[name] = pd.factorize(self.numbers[name])[0]
            else:
                rows, cells = pd.factorize(np.array(self.cells[name], dtype=object))
                absent = {""} if name == "condition" else MISSING  # a condition may be called "none"
                names = np.array([None if cell in absent else fold(cell) for cell in cells], dtype=object)
                self._codes[name] = pd.factorize(names)[0][rows]
        return self._codes[name]

    def group(self, *names: str) -> Codes:
        """A number for each row that is the same for rows of one experiment that agree in these columns."""
        group = np.zeros(self.rows, np.int64)
        for name in dict.fromkeys(("experiment", *names)):
            if name in self.cells:
                group = _combine(group, self.codes(name))
        return group

    def count(self, *names: str) -> int:
        """How many groups these columns make."""
        return int(self.group(*names).max()) + 1

    def determines(self, names: Sequence[str], other: str) -> bool:
        """Whether rows that agree in these columns agree in the other too, wherever it has a value."""
        filled = self.codes(other) >= 0
        group = self.group(*names)[filled]
        return not filled.any() or len(pd.unique(group)) == _combine(group, self.codes(other)[filled]).max() + 1

    def spread(self, name: str, by: Sequence[str]) -> Spread:
        """How a column's values are spread over the conditions, within the cells of `by`."""
        if (key := (name, *by)) not in self._spreads:
            self._spreads[key] = self._spread(name, by)
        return self._spreads[key]

    def _spread(self, name: str, by: Sequence[str]) -> Spread:
        filled = self.codes(name) >= 0
        if not filled.any():
            return Spread()
        cell, codes = self.group(*by)[filled], self.codes(name)[filled]
        arm, value = _combine(cell, self.codes("condition")[filled]), _combine(cell, codes)
        entry = _combine(arm, codes)
        rows, first = np.bincount(entry), np.unique(entry, return_index=True)[1]
        arms_of_cell = np.bincount(cell[np.unique(arm, return_index=True)[1]])
        arms_of_value, values_of_arm = np.bincount(value[first]), np.bincount(arm[first])
        most_rows = np.zeros(len(values_of_arm), np.int64)
        np.maximum.at(most_rows, arm[first], rows)
        return Spread(
            fewest=int(values_of_arm.min()),
            most=int(values_of_arm.max()),
            repeats=float(rows.mean()),
            shared=float(np.mean(arms_of_value[value] == np.maximum(arms_of_cell[cell], 2))),
            crossed=bool(arms_of_value.max() > 1),
            even=float(np.mean(rows == most_rows[arm[first]])),
            same_counts=bool(_combine(value[first], rows).max() == value.max()),
            together=bool(np.count_nonzero(np.diff(entry[np.argsort(arm, kind="stable")])) == entry.max()),
        )


def _combine(one: Codes, other: Codes) -> Codes:
    """Number the different pairs from zero."""
    pairs: Codes = pd.factorize(one * (other.max() + 2) + other)[0]
    return pairs


def _named_columns(sheet: Sheet) -> dict[str, list[str]]:
    columns = {}
    seen = set()
    for number, (name, cells) in enumerate(zip(sheet.header, sheet.columns, strict=True), 1):
        if not name or name.startswith("Unnamed: "):
            if any(cells):
                sheet.notes.append(f"Column {number} has no name, and was ignored.")
        elif fold(name) in seen:
            raise BadInput(f"{sheet.path} has two columns named {name!r}.", "Rename or remove one.")
        elif fold(name) == "status" and set(map(fold, set(cells) - MISSING)) == {"alive", "dead"}:
            sheet.aliases["status"] = "status (alive or dead)"  # it is an outcome, and tells of no failed trial
            columns[sheet.aliases["status"]] = cells
        else:
            seen.add(fold(name))
            columns[fold(name) if fold(name) in FIXED_COLUMNS else unguard(name)] = cells
    if "condition" not in columns:
        raise BadInput(f"{sheet.path} has no `condition` column.", "Check the quotation marks in its header.")
    return columns
