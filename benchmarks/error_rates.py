"""False positives, coverage and power of Labwright's tests, by seeded simulation.

    python benchmarks/error_rates.py

It exits 1 if, on normal data, a t test's false positives pass 6% or its coverage leaves 93-97%, or if five rounds on a
null effect give more than 6% false discoveries.
"""

import sys
from functools import partial

import numpy as np

from labwright.evidence.stats.decisions import Claim, Support, at_least, decide, level
from labwright.evidence.stats.means import mean_of
from labwright.evidence.stats.series import diebold_mariano, sharpe_ratio
from labwright.evidence.stats.student import Moments, one_sample, welch

RUNS = 20_000
SIZES = (3, 5, 10, 30)
random = np.random.default_rng(0)


def normal(shape):
    return random.normal(size=shape)


def skewed(shape):
    """Exponential, with mean 0, SD 1 and skewness 2."""
    return random.exponential(size=shape) - 1


def studies(n, noise=normal, *, paired=True, ratio=1, effect=0):
    """RUNS studies at once. The treatment's noise is `ratio` times the baseline's; a seed adds a term to both."""
    shared = normal((n, RUNS)) if paired else 0
    treatment, baseline = shared + ratio * noise((n, RUNS)) + effect, shared + noise((n, RUNS))
    return (
        one_sample(Moments.of(treatment - baseline)) if paired else welch(Moments.of(treatment), Moments.of(baseline))
    )


def supports(student):
    """For the claim that the treatment is higher."""
    below, above = student.tails(0)
    return list(map(Support, above.tolist(), below.tolist()))


def verdict(support, number=1, rounds=1):
    return decide([support], level(number, rounds))[0][0]


def percent(flags):
    return 100 * np.mean(flags)


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def t_tests():
    held = True
    row("False positives / coverage, %", *(f"n = {n}" for n in SIZES))
    for noise in (normal, skewed):
        for paired, ratio in ((True, 1), (True, 4), (False, 1), (False, 2), (False, 4)):
            cells = []
            for n in SIZES:
                student = studies(n, noise, paired=paired, ratio=ratio)
                low, high = student.interval
                false, covered = percent(student.p <= level(1, 1)), percent((low <= 0) & (high >= 0))
                held &= noise is skewed or (false <= 6 and 93 <= covered <= 97)
                cells.append(f"{false:.1f} / {covered:.1f}")
            row(f"{noise.__name__}, {'paired' if paired else 'Welch'}, SD ratio {ratio}", *cells)
    return held


def discover(n, rounds, **design):
    """Try again on fresh seeds until a round supports the claim. The percent of each way that this can end."""
    ends = np.full((RUNS, rounds), "", dtype=object)
    for number in range(1, rounds + 1):
        weighed = supports(studies(n, **design))
        for run in np.flatnonzero(~(ends == "supported").any(axis=1)):
            ends[run, number - 1] = verdict(weighed[run], number, rounds)
    supported, refuted = ends == "supported", ends == "refuted"
    return {
        "first": percent(supported[:, 0]),
        "supported": percent(supported.any(axis=1)),
        "any": percent((supported | refuted).any(axis=1)),
    }


def budget():
    row("Paired t, %", *(f"n = {n}" for n in SIZES))
    null = [discover(n, 5) for n in SIZES]
    for name, found in (("normal", null), ("skewed", [discover(n, 5, noise=skewed, ratio=4) for n in SIZES])):
        row(
            f"no effect, {name}: supported / any verdict",
            *("{supported:.1f} / {any:.1f}".format(**end) for end in found),
        )
    row("d_z = 1, one round allowed", *(f"{discover(n, 1, effect=2**0.5)['first']:.1f}" for n in SIZES))
    found = [discover(n, 5, effect=2**0.5) for n in SIZES]
    row("d_z = 1, five: in the first / in any", *("{first:.1f} / {supported:.1f}".format(**end) for end in found))
    return all(end["any"] <= 6 for end in null)


def forecasts(n, horizon, overlap):
    """Two equally good forecasts. With `overlap`, each error is the sum of the shocks within the horizon."""
    window = np.ones(horizon if overlap else 1)
    return diebold_mariano(*(np.convolve(normal(n + len(window) - 1), window, "valid") ** 2 for _ in "ab"), horizon)


def other_tests():
    def show(name, runs, infer):
        found = [infer() for _ in range(runs)]
        false = percent([verdict(Claim("higher").weigh(item)) != "inconclusive" for item in found])
        row(name, f"{runs:,}", f"{false:.1f} / {percent([item.ci[0] <= 0 <= item.ci[1] for item in found]):.1f}")

    row("Test", "Runs", "False positives / coverage, %")
    parts = zip(*(supports(studies(10, effect=effect)) for effect in (9, 0, 0)), strict=True)
    false = percent([verdict(at_least(2, three)) == "supported" for three in parts])
    row("at least 2 of 3, n = 10, one real effect: supported", f"{RUNS:,}", f"{false:.1f}")
    for n, horizon, overlap in ((10, 1, False), (40, 4, False), (40, 4, True), (200, 4, True)):
        name = f"Diebold-Mariano, n = {n}, horizon {horizon}, {'overlapping' if overlap else 'independent'} errors"
        show(name, RUNS // 4, partial(forecasts, n, horizon, overlap))
    for noise in (normal, skewed):
        show(f"Sharpe ratio, n = 30, {noise.__name__}", RUNS // 4, lambda noise=noise: sharpe_ratio(noise(30)))
    for method, n in (("permutation", 10), ("rank", 20), ("bootstrap", 20)):  # each run resamples, so there are fewer
        for noise in (normal, skewed):
            name = f"{method}, n = {n}, {noise.__name__} differences"
            show(name, RUNS // 20, lambda noise=noise, n=n, method=method: mean_of(noise(n), method))


if __name__ == "__main__":
    held = [t_tests(), budget()]
    other_tests()
    sys.exit(0 if all(held) else 1)
