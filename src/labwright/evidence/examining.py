"""Carries out one registered test on the trials."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from labwright.evidence.measurements import cell_key, show_cell
from labwright.evidence.stats.decisions import Claim
from labwright.evidence.stats.inference import NO_TEST, Inference, Untestable, exact, finite
from labwright.evidence.stats.means import difference_of, mean_of, own_interval
from labwright.evidence.stats.proportions import paired_proportions, proportion
from labwright.evidence.stats.series import diebold_mariano, max_drawdown, sharpe_ratio
from labwright.evidence.stats.student import Floats
from labwright.evidence.trial_tables import read_columns
from labwright.lab import hypotheses as kinds
from labwright.lab.design import ONLY_CONDITION, Experiment, Params
from labwright.lab.trial import Trial


def claim_of(test: kinds.Single) -> Claim:
    match test:
        case kinds.Compare():
            return Claim(test.expect, 0, test.margin, test.tolerance)
        case kinds.Equivalence():
            return Claim("within", 0, test.margin, test.tolerance)
        case kinds.Threshold() | kinds.Trend():
            return Claim(test.expect, test.reference, test.margin, test.tolerance)
        case kinds.Sharpe():
            return Claim(test.expect, test.reference, test.margin)
        case kinds.Proportion():
            return Claim(test.expect, test.reference or 0)
        case kinds.DieboldMariano():
            return Claim(test.expect)


def estimand(test: kinds.Single) -> str:
    """What the test estimates, in words."""
    match test:
        case kinds.Compare() | kinds.Equivalence():
            text = f"the difference in {test.metric}, {test.treatment} minus {test.baseline}"
        case kinds.Threshold():
            text = f"the mean of {test.metric}" if test.metric else f"the estimate of {test.estimate}"
        case kinds.Trend():
            scale = "" if test.scale == "linear" else f"{test.scale} "
            text = f"the {scale}slope of {test.metric} over {test.over}"
        case kinds.Proportion():
            text = f"the rate of {test.metric}"
        case kinds.DieboldMariano():
            text = f"the difference in {test.loss} error, {test.treatment} minus {test.baseline}"
        case kinds.Sharpe():
            text = f"the Sharpe ratio of {test.returns}"
    if not isinstance(test, kinds.Compare | kinds.Equivalence) and test.condition != ONLY_CONDITION:
        text += f" for {test.condition}"
    if isinstance(test, kinds.Proportion) and test.baseline is not None:
        text += f" minus that for {test.baseline}"
    return text + (f" at {show_cell(test.where)}" if test.where else "")


@dataclass
class Examination:
    """One test of one experiment, and what it turned out to rest on."""

    test: kinds.Single
    experiment: Experiment
    trials: Sequence[Trial]
    """The experiment's, in order of seed."""
    root: Path
    used: list[str] = field(default_factory=list)
    lost: int = 0
    selected: dict[str, Params] = field(default_factory=dict)
    max_drawdown: float | None = None

    @np.errstate(all="ignore")
    def run(self) -> Inference:
        """Raises Untestable where the results do not allow the test."""
        inference = self._infer()
        if not math.isfinite(inference.estimate):
            raise Untestable("the values are too large to compute with")
        return inference

    def _infer(self) -> Inference:
        match test := self.test:
            case kinds.Compare() | kinds.Equivalence():
                arms = self._arms([test.treatment, test.baseline], test.metric, test.select)
                return self._if_unseeded(difference_of(arms[0], arms[1], test.method), test.metric, arms)
            case kinds.Threshold():
                return self._threshold(test)
            case kinds.Trend():
                return self._trend(test)
            case kinds.Proportion():
                names = [test.condition] if test.baseline is None else [test.condition, test.baseline]
                outcomes = _shared(self._arms(names, test.metric))
                return proportion(*outcomes) if test.baseline is None else paired_proportions(*outcomes)
            case kinds.DieboldMariano():
                columns = [test.actual, test.treatment, test.baseline]
                actual, *forecasts = self._columns(test.condition, test.table, columns)
                one, other = (np.abs(values - actual) ** (2 if test.loss == "squared" else 1) for values in forecasts)
                return diebold_mariano(one, other, test.horizon)
            case kinds.Sharpe():
                [returns] = self._columns(test.condition, test.table, [test.returns])
                self.max_drawdown = finite(max_drawdown(returns))
                return sharpe_ratio(returns, test.periods_per_year)

    def _threshold(self, test: kinds.Threshold) -> Inference:
        if test.metric is not None:
            [values] = self._arms([test.condition], test.metric, test.select)
        else:
            trials = self._take(test.condition, self._tuned(test.condition, test.select))
            found = {t.seed: t.results.estimates[test.estimate] for t in trials if test.estimate in t.results.estimates}
            self.lost += len(trials) - len(found)
            if not found:
                raise Untestable(f"no trial reported an estimate named {test.estimate!r}")
            [first, *_] = found.values()
            # Seeds that all give one estimate add nothing to it, and take nothing from its interval.
            if first.ci and (self.experiment.seeds == 1 or len(found) == (self.experiment.seeds or 1)):
                spread = mean_of(np.array([estimate.value for estimate in found.values()]))
                if spread.tails is None:
                    return own_interval(first.value, first.ci)
            values = {seed: estimate.value for seed, estimate in found.items()}
        return self._if_unseeded(mean_of(np.array(list(values.values())), test.method), test.metric, [values])

    def _trend(self, test: kinds.Trend) -> Inference:
        """Cells share their seeds, so their rows are not independent. Each seed's own slope is one replicate."""
        points = self.experiment.grid[test.over]
        trials = [self._take(test.condition, test.where | {test.over: value}) for value in points]
        x, y = np.array(points, dtype=float), _shared([_values(cell, test.metric) for cell in trials])
        if not y.size:
            raise Untestable(f"no seed has a result at every value of {test.over}")
        if test.scale == "log-log" and y.min() <= 0:
            raise Untestable(f"{test.metric} is not always positive, so it has no logarithm")
        x = x if test.scale == "linear" else np.log10(x)
        y = np.log10(y) if test.scale == "log-log" else y
        weights = (x - x.mean()) / np.sum((x - x.mean()) ** 2)
        size = np.abs(y).max() * np.abs(weights).sum()
        inference = mean_of(np.sum(weights[:, None] * y, axis=0), size=size)
        return self._if_unseeded(inference, test.metric, [{0: size}])

    def _if_unseeded(self, inference: Inference, metric: str | None, arms: Sequence[dict[int, float]]) -> Inference:
        """A plan without seeds declares its values deterministic, which a timing never is."""
        timing = metric is not None and self.experiment.metrics[metric].timing
        if inference.test != NO_TEST or self.experiment.seeds or timing:
            return inference
        return exact(inference.estimate, 1, max(abs(value) for arm in arms for value in arm.values()))

    def _arms(self, conditions: list[str], metric: str, select: kinds.Select | None = None) -> list[dict[int, float]]:
        """Each condition's values, by seed."""
        arms = [_values(self._take(name, self._tuned(name, select)), metric) for name in conditions]
        for name, arm in zip(conditions, arms, strict=True):
            if not arm:
                raise Untestable(f"no trial{'' if name == ONLY_CONDITION else f' of {name}'} gave a value of {metric}")
        return arms

    def _columns(self, condition: str, table: str, columns: list[str]) -> list[Floats]:
        if not (trials := self._take(condition, self.test.where)):
            raise Untestable("its trial gave no result")
        return read_columns(trials[0], table, columns, self.root)

    def _succeeded(self, condition: str, where: Params) -> list[Trial]:
        return [
            trial
            for trial in self.trials
            if trial.status == "ok"
            and trial.condition == condition
            and all(trial.cell[name] == value for name, value in where.items())
        ]

    def _take(self, condition: str, where: Params) -> list[Trial]:
        trials = self._succeeded(condition, where)
        self.used += [trial.id for trial in trials]
        self.lost += max(0, (self.experiment.seeds or 1) - len(trials))
        return trials

    def _tuned(self, condition: str, select: kinds.Select | None) -> Params:
        """The cell to test. One that lost most of its seeds cannot win on the luck of its survivors."""
        if select is None:
            return self.test.where
        cells: dict[str, list[Trial]] = {cell_key(cell): [] for cell in self.experiment.cells}
        for trial in self._succeeded(condition, self.test.where):
            cells[cell_key(trial.cell)].append(trial)
        scored = [(trials[0].cell, scores) for trials in cells.values() if (scores := _values(trials, select.by))]
        if not scored:
            raise Untestable(f"no trial of {condition} gave a value of {select.by} to tune on")
        most = max(len(scores) for _, scores in scored)
        sign = 1 if self.experiment.metrics[select.by].better == "lower" else -1
        best, _ = min(
            (item for item in scored if 2 * len(item[1]) > most),
            key=lambda item: sign * float(np.mean(list(item[1].values()))),
        )
        self.selected[condition] = {name: best[name] for name in select.parameters}
        return best


def _values(trials: Sequence[Trial], metric: str) -> dict[int, float]:
    return {trial.seed: trial.results.metrics[metric] for trial in trials if metric in trial.results.metrics}


def _shared(arms: Sequence[dict[int, float]]) -> Floats:
    """A row for each arm, and a column for each seed that all of them have."""
    seeds = [seed for seed in arms[0] if all(seed in arm for arm in arms)]
    return np.array([[arm[seed] for seed in seeds] for arm in arms], dtype=float)
