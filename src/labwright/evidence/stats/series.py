"""Statistics of series in time: forecasts and returns."""

import math

import numpy as np

from labwright.evidence.stats.inference import Inference, Untestable, from_student
from labwright.evidence.stats.student import Floats, Moments, Student

PERIODS_PER_STEP = 10
FEWEST_RETURNS = 30


def diebold_mariano(treatment: Floats, baseline: Floats, horizon: int = 1) -> Inference:
    """Two series of losses, with the small-sample correction of Harvey, Leybourne and Newbold.

    Summed autocovariances can be too small, or negative, by chance. So the error is never taken to be less than it
    would be for independent periods.
    """
    n = len(treatment)
    if n < PERIODS_PER_STEP * horizon:
        raise Untestable(f"a horizon of {horizon} needs {PERIODS_PER_STEP * horizon} periods, and there are {n}")
    gaps = treatment - baseline
    moments = Moments.of(gaps, max(treatment.max(), baseline.max()))
    centred = gaps - moments.mean
    summed = centred @ centred + 2 * sum(centred[lag:] @ centred[:-lag] for lag in range(1, horizon))
    variance = summed / n / (n + 1 - 2 * horizon + horizon * (horizon - 1) / n)
    error = math.sqrt(max(variance, moments.sd**2 / n)) if moments.spread else 0
    return from_student("Diebold-Mariano", Student(moments.mean, error, n - 1), n, moments.size)


def sharpe_ratio(returns: Floats, periods_per_year: float = 1) -> Inference:
    """With Mertens's standard error, which allows for skewness and heavy tails but not for autocorrelation."""
    n = len(returns)
    if n < FEWEST_RETURNS:
        raise Untestable(f"a Sharpe ratio needs {FEWEST_RETURNS} periods, and there are {n}")
    moments = Moments.of(returns)
    if not moments.spread:
        raise Untestable("the returns are constant, so they have no Sharpe ratio")
    ratio = moments.mean / moments.sd
    scores = (returns - moments.mean) / returns.std()
    variance = (1 - ratio * np.mean(scores**3) + ratio**2 * (np.mean(scores**4) - 1) / 4) / (n - 1)
    yearly = math.sqrt(periods_per_year)
    return from_student("Sharpe ratio", Student(ratio * yearly, np.sqrt(variance) * yearly, n - 1), n, 0)


def max_drawdown(returns: Floats) -> float:
    """The largest fall of compounded wealth from an earlier peak, the start included, as a fraction of that peak."""
    wealth = np.cumprod(np.concatenate([[1], np.maximum(1 + returns, 0)]))
    return float(np.max(1 - wealth / np.maximum.accumulate(wealth)))
