"""Tests of a mean, and of a difference of means."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import special

from labwright.evidence.stats.inference import NO_TEST, Inference, exact, finite_pair, from_student
from labwright.evidence.stats.student import Floats, Moments, can_pair, one_sample, welch
from labwright.lab.hypotheses import FEWEST_SEEDS, Method

PAIRED, WELCH = "paired t", "Welch t"
RESAMPLES = 9999
Z = float(special.ndtri(0.975))


def mean_of(values: Floats, method: Method = "t", size: float = 0) -> Inference:
    """`size` is the magnitude of the numbers that these values were derived from, if any."""
    moments = Moments.of(values, size)
    by_t = from_student("one-sample t", one_sample(moments), len(values), moments.size)
    if method == "t" or by_t.tails is None:
        return by_t
    if len(values) < FEWEST_SEEDS[method]:
        return Inference(NO_TEST, by_t.estimate, len(values))
    return {"permutation": _permutation, "rank": _rank, "bootstrap": _bootstrap}[method](values, by_t)


def difference_of(treatment: Mapping[int, float], baseline: Mapping[int, float], method: Method = "t") -> Inference:
    """Treatment minus baseline, each given by seed."""
    one, other = (np.array(list(arm.values())) for arm in (treatment, baseline))
    size = max(np.abs(one).max(), np.abs(other).max())
    shared = [seed for seed in treatment if seed in baseline]
    if method != "welch" and can_pair(len(shared), len(one), len(other)):
        paired = mean_of(np.array([treatment[seed] - baseline[seed] for seed in shared]), method, size)
        return replace(paired, test=PAIRED) if method == "t" and paired.tails else paired
    unpaired = from_student(WELCH, welch(Moments.of(one), Moments.of(other)), min(len(one), len(other)), size)
    return unpaired if method in ("t", "welch") else Inference(NO_TEST, unpaired.estimate, unpaired.n)


def own_interval(value: float, ci: tuple[float, float] | None) -> Inference:
    """An estimate with the 95% interval that the experiment's code gave it.

    Each side is read as normal, so that a correction can widen it. At 5% the interval decides as it stands.
    """
    if ci is None or ci[0] == ci[1]:
        return exact(value, 1, abs(value))
    low, high = ci
    centre = value if low < value < high else (low + high) / 2

    def tails(null: float) -> tuple[float, float]:
        z = Z * (centre - null) / (centre - low if null < centre else high - centre)
        return special.ndtr(z), special.ndtr(-z)

    return Inference("the code's own interval", value, 1, ci, tails, gives_p=False)


def _permutation(values: Floats, by_t: Inference) -> Inference:
    """Flips signs: every way for up to 13 values, else a seeded sample. The interval is the t interval."""
    from scipy import stats

    def tails(null: float) -> tuple[float, float]:
        below, above = (
            stats.permutation_test(
                (values - null,), np.mean, permutation_type="samples", n_resamples=RESAMPLES, alternative=side, rng=0
            ).pvalue
            for side in ("less", "greater")
        )
        return below, above

    return replace(by_t, test="sign-flip permutation", tails=tails)


def _rank(values: Floats, by_t: Inference) -> Inference:
    """Wilcoxon's test, with the Hodges-Lehmann estimate and interval that belong to it."""
    from scipy import stats

    def tails(null: float) -> tuple[float, float]:
        below, above = (stats.wilcoxon(values - null, alternative=side).pvalue for side in ("less", "greater"))
        return below, above

    n = len(values)
    walsh = np.sort(np.add.outer(values, values)[np.triu_indices(n)]) / 2
    cut = _critical_rank_sum(n)
    ci = finite_pair(walsh[cut], walsh[-1 - cut]) if walsh[cut] < walsh[-1 - cut] else None
    return replace(by_t, test="Wilcoxon signed-rank", estimate=float(np.median(walsh)), ci=ci, tails=tails)


def _critical_rank_sum(n: int) -> int:
    """The largest sum of positive ranks whose lower tail is at most 2.5%: exact up to 50 values, like the test."""
    if n > 50:
        return math.floor(n * (n + 1) / 4 - 0.5 - Z * math.sqrt(n * (n + 1) * (2 * n + 1) / 24))
    chances = np.ones(1)
    for rank in range(1, n + 1):
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    return int(np.sum(np.cumsum(chances) <= 0.025)) - 1


@np.errstate(all="ignore")
def _bootstrap(values: Floats, by_t: Inference) -> Inference:
    """The studentised bootstrap. SciPy has only the percentile kinds, which are too narrow for a few dozen values."""
    mean, spread = values.mean(), values.std(ddof=1)
    draws = np.random.default_rng(0).choice(values - mean, (RESAMPLES, len(values)))
    pivots = np.sort(np.nan_to_num(draws.mean(axis=1) / draws.std(axis=1, ddof=1), posinf=np.inf, neginf=-np.inf))

    def tails(null: float) -> tuple[float, float]:
        seen = (mean - null) / spread
        return (1 + np.sum(pivots <= seen)) / (1 + RESAMPLES), (1 + np.sum(pivots >= seen)) / (1 + RESAMPLES)

    cut = (RESAMPLES + 1) // 40
    ci = finite_pair(mean - spread * pivots[-cut], mean - spread * pivots[cut - 1])
    return replace(by_t, test="bootstrap-t", ci=ci, tails=tails)
