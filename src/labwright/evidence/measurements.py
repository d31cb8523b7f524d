"""One experiment's results as arrays, whether they came from trials or from a user's table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from labwright.experiments.cells import cell_key
from labwright.experiments.design import ONLY_CONDITION, Experiment, Metric, Params
from labwright.experiments.trial import Trial
from labwright.stats.t_tests import Floats

Codes = NDArray[np.int64]
UNNAMED = "results"
"""The experiment of a table that names none."""


@dataclass(frozen=True)
class Measurements:
    """An experiment's values, with a row for each trial. `condition` and `cell` index `conditions`, `cells`."""

    experiment: str
    conditions: list[str]
    cells: list[Params]
    metrics: dict[str, Metric]
    condition: Codes
    cell: Codes
    seed: Codes
    """Rows with the same code are paired."""
    values: Floats
    """A column for each metric, with NaN where a trial gave none."""
    trials: Sequence[str] = ()
    """The id of each row's trial, if it has one."""
    sampled: str = ""
    """What the rows are, such as "patients", where they are no seeds."""
    groups: Sequence[str] = ()
    """Only of a table that is analysed outside a run: all its groups, in the order of their colours."""

    @cached_property
    def group(self) -> Codes:
        return self.cell * len(self.conditions) + self.condition

    @property
    def has_conditions(self) -> bool:
        return self.conditions != [ONLY_CONDITION]

    def named(self, preposition: str = "in") -> str:
        """The words that place a result, such as " in pilot". Empty for a table that names no experiment."""
        return "" if self.groups and self.experiment == UNNAMED else f" {preposition} {self.experiment}"

    def colour(self, condition: str) -> int:
        return (self.groups or self.conditions).index(condition)

    def only(self, metrics: Sequence[str]) -> Self:
        columns = [list(self.metrics).index(name) for name in metrics]
        return replace(self, metrics={name: self.metrics[name] for name in metrics}, values=self.values[:, columns])

    def by_seed(self, condition: str, cell: int, metric: str) -> dict[int, float]:
        """A metric's values for one condition in one cell, by seed."""
        values = self.values[:, list(self.metrics).index(metric)]
        rows = (self.condition == self.conditions.index(condition)) & (self.cell == cell) & ~np.isnan(values)
        return dict(zip(self.seed[rows].tolist(), values[rows].tolist(), strict=True))

    def label(self, metric: str) -> str:
        """The metric's name for a reader, with its unit."""
        about = self.metrics[metric]
        return (about.label or metric) + (f" ({about.unit})" if about.unit else "")


def measure(experiment: Experiment, trials: Sequence[Trial]) -> Measurements:
    """Gather the results of an experiment's successful trials. Estimates repeated over seeds count as metrics."""
    good = [trial for trial in trials if trial.status == "ok"]
    metrics = dict(experiment.metrics)
    rows = []
    for trial in good:
        estimates = trial.results.estimates if (experiment.seeds or 1) > 1 else {}
        rows.append({name: estimate.value for name, estimate in estimates.items()} | trial.results.metrics)
        for name in rows[-1]:
            if name not in metrics:
                metrics[name] = Metric(unit=estimates[name].unit or "") if name in estimates else Metric()
    conditions = {name: place for place, name in enumerate(experiment.condition_params)}
    cells = {cell_key(cell): place for place, cell in enumerate(experiment.cells)}
    seeds = {seed: place for place, seed in enumerate(sorted({trial.seed for trial in good}))}
    return Measurements(
        experiment.id,
        list(conditions),
        experiment.cells,
        metrics,
        np.array([conditions[trial.condition] for trial in good], dtype=np.int64),
        np.array([cells[cell_key(trial.cell)] for trial in good], dtype=np.int64),
        np.array([seeds[trial.seed] for trial in good], dtype=np.int64),
        np.array([[row.get(name, np.nan) for name in metrics] for row in rows]).reshape(len(rows), len(metrics)),
        [trial.id for trial in good],
    )
