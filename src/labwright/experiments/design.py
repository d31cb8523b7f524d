"""One experiment of a plan: its command, conditions, grid, seeds and metrics."""

import itertools
import json
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    JsonValue,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    model_validator,
)

from labwright.core.job_limits import OUTPUT_MB
from labwright.core.schema import Record
from labwright.experiments.resampling import read_test_fraction, repeats_cross_validation

Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]
Params = dict[str, JsonValue]

ONLY_CONDITION = "default"
FIXED_COLUMNS = ("experiment", "condition", "seed", "status")


class Metric(Record):
    better: Literal["lower", "higher"] | None = None
    unit: str = ""
    label: str = ""
    """Its name on axes and in tables."""
    timing: bool = False
    """It depends on the machine (time, speed, memory), so a rerun need not give the same value."""


class TrialLimits(Record):
    seconds: PositiveFloat = 600
    memory_mb: PositiveInt | None = None
    cores: PositiveInt | None = None
    """Only for code that uses several."""
    gpus: NonNegativeInt = 0
    output_mb: PositiveInt = Field(default=OUTPUT_MB, le=10**9, exclude_if=lambda value: value == OUTPUT_MB)
    """The most that a trial may write, in MB: its outputs, checkpoint, temporary files and printed text together."""


class Experiment(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Id
    command: str = Field(min_length=1)
    """Run by sh, in a fresh copy of the code."""
    code: list[str] | None = None
    """The only files or folders that it gets; by default, all. It reruns only when one of them changes."""
    conditions: dict[str, Params] = {}
    """The parameters of each condition, by its name."""
    grid: dict[str, Annotated[list[JsonValue], Field(min_length=1)]] = {}
    """Values of further parameters, crossed with each other and with the conditions."""
    seeds: PositiveInt | None = None
    """Replicates of each cell. Without it there is one trial a cell, and no statistics over seeds."""
    replicates: str = ""
    """What the seed varies, such as 'the train-test split'."""
    test_fraction: float | None = Field(default=None, ge=0, lt=1, exclude_if=lambda value: value is None)
    """Give it if the seeds split one data set: the share of rows tested on, such as 0.25. 0 says that they do not."""
    metrics: dict[str, Metric] = {}
    """Every trial must report each of these."""
    needs: list[str] = []
    """Experiments whose outputs it reads."""
    beside: str | None = None
    """To add baselines to an experiment that has run: its id. This one gets its seeds, and is compared with it."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        fixed = {name for params in self.conditions.values() for name in params}
        if both := fixed & set(self.grid):
            raise ValueError(f"{min(both)!r} is set by both a condition and the grid")
        if taken := (fixed | set(self.grid) | set(self.metrics)) & set(FIXED_COLUMNS):
            raise ValueError(f"{min(taken)!r} is a column of the results table, so no parameter or metric can use it")
        try:
            json.dumps([self.conditions, self.grid], allow_nan=False)
        except ValueError:
            raise ValueError("trial.json cannot hold an infinite or NaN parameter; use text such as 'inf'") from None
        for name, values in self.grid.items():
            if any(value in values[:index] for index, value in enumerate(values)):
                raise ValueError(f"the grid repeats a value of {name!r}")
        for file in self.code or []:
            if PurePosixPath(file).is_absolute() or ".." in PurePosixPath(file).parts:
                raise ValueError(f"the code file {file!r} is outside the experiment's folder")
        return self

    @property
    def condition_params(self) -> dict[str, Params]:
        return self.conditions or {ONLY_CONDITION: {}}

    @property
    def parameters(self) -> set[str]:
        """The names that any condition or the grid sets."""
        return set(self.grid).union(*self.conditions.values())

    @property
    def tests_on_every_row(self) -> bool:
        """Whether each seed is a whole cross-validation, so that their spread says nothing of new data."""
        return self.tested_share > 0 and repeats_cross_validation(self.replicates)

    @property
    def tested_share(self) -> float:
        """The share of one data set that each seed tests on, as the plan gives it in a number or in words."""
        if (self.seeds or 1) == 1:
            return 0
        return read_test_fraction(self.replicates) if self.test_fraction is None else self.test_fraction

    @property
    def timed(self) -> bool:
        return any(metric.timing for metric in self.metrics.values())

    @property
    def cells(self) -> list[Params]:
        """Every combination of the grid's values. Without a grid there is one, which is empty."""
        return [dict(zip(self.grid, values, strict=True)) for values in itertools.product(*self.grid.values())]

    @property
    def trial_count(self) -> int:
        count = len(self.condition_params) * (self.seeds or 1)
        for values in self.grid.values():
            count *= len(values)
        return count
