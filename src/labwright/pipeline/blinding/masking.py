"""Masks tables: the outcomes, and all that gives them away, go from each unit to another.

Each unit gets a random unit's outcomes in a random order, so every column keeps its values, and units differ about as
much as they did. Where a file's order or the units' labels would tell, the other columns are shuffled too.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labwright.pipeline.blinding.proxies import (
    Numbers,
    as_numbers,
    find_proxies,
    gives_away,
    is_constant_within,
    mean_by_unit,
)
from labwright.pipeline.table_files import DataTable, key_of

Places = NDArray[np.intp]


def mask(tables: Sequence[DataTable], outcomes: Sequence[str], unit: str | None, rng: np.random.Generator) -> list[str]:
    """Mask the tables in place, and name the other columns that moved with the outcomes.

    With no `outcomes`, every column is masked apart from every other. Tables with the same outcomes are masked as
    one, since a sheet for each group would otherwise keep its own values.
    """
    groups: dict[tuple[str, ...], list[DataTable]] = {}
    for table in tables:
        held = (key_of(name) for name in outcomes or table.header if table.find(name))
        groups.setdefault(tuple(held), []).append(table)
    stacks = [(_Stack(group, unit), held) for held, group in groups.items() if held]
    others = [_Stack([table], unit) for table in groups.get((), [])]
    if not outcomes:
        for stack, _ in stacks:
            for name in stack.columns:
                stack.shuffle([name], rng)
        return []
    # All are chosen before any value moves.
    blocks = [(stack, [*held, *find_proxies(stack.columns, held, stack.units)]) for stack, held in stacks]
    blocks += [(other, _proxies_by_unit(other, stacks)) for other in others]
    for stack, block in blocks:
        _mask_block(stack, block, rng)
    named = set(map(key_of, outcomes))
    return list(dict.fromkeys(stack.names[name] for stack, block in blocks for name in block if name not in named))


class _Stack:
    """The rows of several tables, one under another."""

    def __init__(self, tables: Sequence[DataTable], unit: str | None) -> None:
        self.rows = [row for table in tables for row in table.rows]
        self.names: dict[str, str] = {}
        self._places: dict[str, Places] = {}
        cells: dict[str, NDArray[np.object_]] = {}
        sheets = np.repeat(np.arange(len(tables)), [len(table.rows) for table in tables])
        for number, table in enumerate(tables):
            for place, name in enumerate(table.header):
                key = key_of(name) + "'" * table.find(name).index(place)  # two columns may have one name
                self.names[key] = name
                self._places.setdefault(key, np.full(len(sheets), -1))[sheets == number] = place
                cells.setdefault(key, np.full(len(sheets), "", object))[sheets == number] = table.column(place)
        self.labels = list(map(key_of, cells.pop(key_of(unit or "\0"), [""] * len(sheets))))
        own = (f"{sheets[row]} {label}" if label else str(row) for row, label in enumerate(self.labels))
        self.units: Places = pd.factorize(pd.Series(own, dtype=object))[0]
        self.columns = {key: as_numbers(list(column)) for key, column in cells.items()}

    def shuffle(self, names: Sequence[str], rng: np.random.Generator) -> None:
        """Give each unit the values of a random one in these columns, which stay together."""
        donors = rng.permutation(self.units.max() + 1)
        steady = [name for name in names if is_constant_within(self.columns[name], self.units)]
        varying = [name for name in names if name not in steady]
        firsts = np.unique(self.units, return_index=True)[1]
        self._move(steady, firsts[donors[self.units]])
        if varying:
            self._move(varying, _deal_rows(self.units, donors, self.columns[varying[0]], rng))

    def _move(self, names: Sequence[str], sources: Places) -> None:
        for name in names:
            places = self._places[name].tolist()
            cells = [row[place] if place >= 0 else "" for row, place in zip(self.rows, places, strict=True)]
            for row, place, source in zip(self.rows, places, sources.tolist(), strict=True):
                if place >= 0:
                    row[place] = cells[source]


def _mask_block(stack: _Stack, block: list[str], rng: np.random.Generator) -> None:
    """Shuffle a block of columns. If the rows' order or the units' labels tell the outcome, shuffle the rest too."""
    orders = (np.arange(len(stack.rows), dtype=float), as_numbers(stack.labels))
    is_sorted = any(gives_away(order, stack.columns[name], stack.units) for order in orders for name in block)
    # A column that numbers the rows would lead back to where they were.
    numbering = [name for name, values in stack.columns.items() if is_sorted and (np.diff(values) == 1).all()]
    block[:] = [name for name in block if name not in numbering]
    stack.shuffle(block, rng)
    if is_sorted:
        stack.shuffle([name for name in stack.columns if name not in (*block, *numbering)], rng)


def _deal_rows(units: Places, donors: Places, values: Numbers, rng: np.random.Generator) -> Places:
    """For each row, choose the row whose values it gets. Every row is given once.

    A unit gets its donor's rows in a random order. What a larger donor has left goes to the units that lack rows,
    the lowest values to those with the lowest donors, so that the units differ about as much as they did.
    """
    sizes = np.bincount(units)
    starts = np.cumsum(sizes) - sizes
    takers, givers = (np.lexsort((rng.random(len(units)), units)) for _ in range(2))
    donor, turn = donors[units[takers]], np.arange(len(units)) - starts[units[takers]]
    served = turn < sizes[donor]
    sources = np.empty(len(units), np.intp)
    sources[takers[served]] = givers[(starts[donor] + turn)[served]]
    left = rng.permutation(np.setdiff1d(givers, sources[takers[served]]))
    means = mean_by_unit(values, units)
    lacking = takers[~served][np.argsort(means[donor[~served]], kind="stable")]
    sources[lacking] = left[np.argsort(values[left], kind="stable")]
    return sources


def _proxies_by_unit(other: _Stack, stacks: Sequence[tuple[_Stack, Sequence[str]]]) -> list[str]:
    """Name the columns of a table without an outcome that give one away once it is joined by unit."""
    means = pd.DataFrame(other.columns).groupby(np.array(other.labels)).mean()
    found = []
    for stack, held in stacks:
        joined = means.reindex(stack.labels)
        columns = {f"\0{name}": joined[name].to_numpy() for name in other.columns} | stack.columns
        found += [name[1:] for name in find_proxies(columns, held, stack.units) if name.startswith("\0")]
    return list(dict.fromkeys(found))
