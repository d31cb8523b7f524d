"""Tests of an estimate by the uncertainty that the experiment's own code gave it: an interval, an SE or a p-value.

`ci` is the 95% interval. At 5% it decides as it stands, a stricter level widens it, and `p` cannot pass what it fails.
Without `scale`, it is widened on the scale on which it is symmetric, and on the least favourable if several fit. One
that is symmetric on none grows at the rate of its longer side, and gets no p-value. Without `df`, that is worked out
from `ci` and `se` together, or else the error is normal. An estimate with no `ci`, `se` or `p` is deterministic.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from labwright.experiments.trial import SCALE_RANGES, Estimate
from labwright.stats.inference import Inference, Tails, Untestable, exact, finite_pair
from labwright.stats.t_tests import Numbers

OWN_INTERVAL = "the code's own interval"
_EXACTLY, _WITHIN_ROUNDING, _ROUGHLY = 1e-4, 0.03, 0.25
"""By what share the two sides of an interval may differ."""


@dataclass(frozen=True)
class Scale:
    """A transformation, such as the logarithm, with its inverse and the range on which it is defined."""

    to: Callable[[Numbers], Numbers]
    back: Callable[[Numbers], Numbers]
    low: float
    high: float

    def holds(self, *values: float) -> bool:
        return all(self.low < value < self.high for value in values)

    @np.errstate(all="ignore")
    def place(self, value: float) -> float:
        """Where a value lies on this scale. One beyond its ends is infinitely far."""
        return float(self.to(np.clip(value, self.low, self.high)))


SCALES = {
    "linear": Scale(np.positive, np.positive, *SCALE_RANGES["linear"]),
    "log": Scale(np.log, np.exp, *SCALE_RANGES["log"]),
    "logit": Scale(special.logit, special.expit, *SCALE_RANGES["logit"]),
    "fisher": Scale(np.arctanh, np.tanh, *SCALE_RANGES["fisher"]),
}


def own_estimate(estimate: Estimate) -> Inference:
    """Test an estimate by its own interval, SE or p-value. One with none of these is deterministic."""
    if estimate.ci and estimate.ci[0] < estimate.ci[1]:
        return _by_interval(estimate, *estimate.ci)
    if estimate.se or estimate.p is not None:
        return _by_error(estimate)
    return exact(estimate.value, 1, abs(estimate.value))


def is_ratio(estimate: Estimate) -> bool:
    """Whether an estimate is a ratio: it declares the log scale, or its interval is symmetric on it."""
    if estimate.scale or not estimate.ci or not estimate.ci[0] < estimate.value < estimate.ci[1]:
        return estimate.scale == "log"
    return _scales_of(estimate.value, *estimate.ci)[0] == ["log"]


def _scales_of(centre: float, low: float, high: float) -> tuple[list[str], bool]:
    """The scales that an interval may have been made on, and whether it is symmetric on them."""
    lopsidedness = {}
    for name, scale in SCALES.items():
        if scale.holds(low, high):
            shorter, longer = sorted(np.diff(scale.to(np.array([low, centre, high]))).tolist())
            lopsidedness[name] = 1 - shorter / longer if longer else 0
    for limit in (_EXACTLY, _WITHIN_ROUNDING, _ROUGHLY):
        if names := [name for name, share in lopsidedness.items() if share <= limit]:
            return names, limit != _ROUGHLY
    return list(lopsidedness), False


def _by_interval(estimate: Estimate, low: float, high: float) -> Inference:
    """Test an estimate by its 95% interval.

    At 5% the interval decides as it stands. A stricter level widens it, on the least favourable scale that fits.
    """
    centre = estimate.value if low < estimate.value < high else low / 2 + high / 2
    names, symmetric = ([str(estimate.scale)], True) if estimate.scale else _scales_of(centre, low, high)
    df = estimate.df or _implied_df(estimate, names, low, high)

    def tails(null: float) -> tuple[float, float]:
        # An interval may be symmetric on a scale by chance, so only a declared one can rule a null value out.
        scales = [SCALES[name] for name in names if estimate.scale or SCALES[name].holds(null)] or [SCALES["linear"]]
        below, above = np.max([_widened(scale, centre, low, high, df)(null) for scale in scales], axis=0).tolist()
        if estimate.p is None or SCALES[names[0]].place(null) != 0:
            return below, above
        # The code's p-value is for this null. It cannot pass a test at 5% that the interval fails.
        tail = max(estimate.p / 2, min(below, above)) if low <= null <= high else estimate.p / 2
        return (tail, 1 - tail) if centre < null else (1 - tail, tail)

    scale = f" on the {names[0]} scale" if symmetric and len(names) == 1 and names != ["linear"] else ""
    gives_p = symmetric or estimate.p is not None
    return Inference(OWN_INTERVAL + scale, estimate.value, 1, (low, high), tails, gives_p=gives_p)


def _implied_df(estimate: Estimate, names: list[str], low: float, high: float) -> float:
    """Work out the degrees of freedom from an interval that is over 1.96 standard errors to each side."""
    if not estimate.se or not (estimate.scale or names[0] == "linear"):
        return math.inf
    scale = SCALES[names[0]]
    errors = (scale.place(high) - scale.place(low)) / 2 / estimate.se
    return float(special.stdtridf(0.975, errors)) if 1.97 < errors < 13 else math.inf


def _widened(scale: Scale, centre: float, low: float, high: float, df: float) -> Tails:
    """Make the p-value function of an interval. Beyond either end, it grows at the rate of its longer side."""
    centre, low, high = map(scale.place, (centre, low, high))
    critical, longer = special.stdtrit(df, 0.975), max(centre - low, high - centre)

    def tails(null: float) -> tuple[float, float]:
        distance = centre - scale.place(null)
        side = centre - low if distance > 0 else high - centre
        reach = abs(distance) / side if abs(distance) < side else 1 + (abs(distance) - side) / longer
        t = math.copysign(critical * reach, distance)
        return special.stdtr(df, t), special.stdtr(df, -t)

    return tails


def _by_error(estimate: Estimate) -> Inference:
    """Test an estimate by its standard error, or by the one that its p-value implies."""
    scale, df = SCALES[estimate.scale or "linear"], estimate.df or math.inf
    centre = scale.place(estimate.value)
    error = estimate.se
    if not error:
        t = -special.stdtrit(df, max(estimate.p or 0, 1e-300) / 2)
        if not t or not centre:
            raise Untestable("its p-value alone does not tell the estimate's error; give `ci` or `se`")
        error = float(abs(centre) / t)

    def tails(null: float) -> tuple[float, float]:
        if not estimate.se and not estimate.scale and null and estimate.value > 0:
            raise Untestable("its p-value may be against 0 or against 1; give its `scale`, `ci` or `se`")
        t = (centre - scale.place(null)) / error
        return special.stdtr(df, t), special.stdtr(df, -t)

    half = special.stdtrit(df, 0.975) * error
    ci = finite_pair(scale.back(centre - half), scale.back(centre + half))
    return Inference(f"the code's own {'standard error' if estimate.se else 'p-value'}", estimate.value, 1, ci, tails)


def linear_interval(estimate: Estimate) -> Inference:
    """Read each side of the interval as normal, on the linear scale.

    That is fit to give a p-value above 5%. The first statistical rules also widened intervals by it.
    """
    if estimate.ci is None or estimate.ci[0] == estimate.ci[1]:
        return exact(estimate.value, 1, abs(estimate.value))
    low, high = estimate.ci
    centre = estimate.value if low < estimate.value < high else (low + high) / 2

    def tails(null: float) -> tuple[float, float]:
        z = special.ndtri(0.975) * (centre - null) / (centre - low if null < centre else high - centre)
        return special.ndtr(z), special.ndtr(-z)

    return Inference(OWN_INTERVAL, estimate.value, 1, estimate.ci, tails, gives_p=False)
