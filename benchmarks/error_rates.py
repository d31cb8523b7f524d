"""False positives, coverage and power of Labwright's tests, by seeded simulation.

    python benchmarks/error_rates.py [--runs 20000]

It exits 1 if, on normal data, a t test's false positives pass 6% or its coverage leaves 93-97%, or if five rounds on a
null effect give more than 6% false discoveries.
"""

import argparse
import sys

import numpy as np

from labwright.evidence.stats.decisions import Claim, at_least, decide, level
from labwright.evidence.stats.means import difference_of
from labwright.evidence.stats.series import diebold_mariano, sharpe_ratio

SIZES = (3, 5, 10, 30)
HIGHER = Claim("higher")


def normal(random, n):
    return random.normal(size=n)


def skewed(random, n):
    """Exponential, with mean 0, SD 1 and skewness 2."""
    return random.exponential(size=n) - 1


def study(random, n, noise=normal, *, paired=True, ratio=1, effect=0, method="t"):
    """The treatment's noise is `ratio` times the baseline's. Paired conditions also share a term for each seed."""
    shared = random.normal(size=n) if paired else 0
    treatment, baseline = shared + ratio * noise(random, n) + effect, shared + noise(random, n)
    return difference_of(dict(enumerate(treatment)), dict(enumerate(baseline, 0 if paired else n)), method)


def rates(runs, infer):
    """The percent of verdicts, either way, and of intervals that hold the true effect of 0."""
    random = np.random.default_rng(0)
    false = covered = 0
    for _ in range(runs):
        inference = infer(random)
        [(verdict, _)] = decide([HIGHER.weigh(inference)], level(1, 1))
        false += verdict != "inconclusive"
        covered += inference.ci[0] <= 0 <= inference.ci[1]
    return 100 * false / runs, 100 * covered / runs


def discover(runs, n, rounds, effect, noise=normal):
    """Try again on fresh seeds until a round supports the hypothesis. The percent supported, and with any verdict."""
    random = np.random.default_rng(0)
    supported = decided = 0
    for _ in range(runs):
        verdicts = set()
        for number in range(1, rounds + 1):
            support = HIGHER.weigh(study(random, n, noise, effect=effect))
            verdicts.add(decide([support], level(number, rounds))[0][0])
            if "supported" in verdicts:
                break
        supported += "supported" in verdicts
        decided += verdicts != {"inconclusive"}
    return 100 * supported / runs, 100 * decided / runs


def forecasts(random, n, horizon, overlap):
    """Two equally good forecasts. With `overlap`, each error is the sum of the shocks within the horizon."""
    window = np.ones(horizon if overlap else 1)
    losses = (np.convolve(random.normal(size=n + len(window) - 1), window, "valid") ** 2 for _ in range(2))
    return diebold_mariano(*losses, horizon)


def two_of_three(runs):
    """The hardest null: one real effect, and two that are none."""
    random = np.random.default_rng(0)
    supports = (at_least(2, [HIGHER.weigh(study(random, 10, effect=e)) for e in (9, 0, 0)]) for _ in range(runs))
    return 100 * sum(decide([support], level(1, 1))[0][0] == "supported" for support in supports) / runs


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def t_tests(runs):
    held = True
    row("False positives / coverage, %", *(f"n = {n}" for n in SIZES))
    for noise in (normal, skewed):
        for paired, ratio in ((True, 1), (True, 4), (False, 1), (False, 2), (False, 4)):
            design = {"noise": noise, "paired": paired, "ratio": ratio}
            found = [rates(runs, lambda random, n=n, design=design: study(random, n, **design)) for n in SIZES]
            name = f"{noise.__name__}, {'paired' if paired else 'Welch'}, SD ratio {ratio}"
            row(name, *(f"{false:.1f} / {covered:.1f}" for false, covered in found))
            held &= noise is skewed or all(false <= 6 and 93 <= covered <= 97 for false, covered in found)
    return held


def budget(runs):
    row("Rounds, %", *(f"n = {n}" for n in SIZES))
    null = [discover(runs, n, 5, 0) for n in SIZES]
    row("null, five rounds: supported / any verdict", *(f"{one:.1f} / {either:.1f}" for one, either in null))
    found = [discover(runs, n, 5, 0, skewed) for n in SIZES]
    row("the same, skewed", *(f"{one:.1f} / {either:.1f}" for one, either in found))
    for rounds in (1, 5):
        row(f"power at d_z = 1, {rounds} allowed", *(f"{discover(runs, n, rounds, 2**0.5)[0]:.1f}" for n in SIZES))
    first = [first_round_power(runs, n) for n in SIZES]
    row("power at d_z = 1, in the first of 5", *(f"{power:.1f}" for power in first))
    return all(either <= 6 for _, either in null)


def first_round_power(runs, n):
    random = np.random.default_rng(0)
    supports = (HIGHER.weigh(study(random, n, effect=2**0.5)) for _ in range(runs))
    return 100 * sum(decide([support], level(1, 5))[0][0] == "supported" for support in supports) / runs


def other_tests(runs):
    row("Test", "Runs", "False positives / coverage, %")

    def show(name, count, infer):
        row(name, count, "{:.1f} / {:.1f}".format(*rates(count, infer)))

    for n, horizon, overlap in ((10, 1, False), (40, 4, False), (40, 4, True), (200, 4, True)):
        name = f"Diebold-Mariano, n = {n}, horizon {horizon}, {'overlapping' if overlap else 'independent'} errors"
        show(name, runs, lambda random, case=(n, horizon, overlap): forecasts(random, *case))
    for noise in (normal, skewed):
        show(
            f"Sharpe ratio, n = 30, {noise.__name__}", runs, lambda random, noise=noise: sharpe_ratio(noise(random, 30))
        )
    row("at least 2 of 3, n = 10, one real effect", runs, f"{two_of_three(runs):.1f} (supported)")
    for method, n in (("permutation", 10), ("rank", 20), ("bootstrap", 20)):  # each run resamples, so there are fewer
        for noise in (normal, skewed):
            design = {"n": n, "noise": noise, "ratio": 4, "method": method}
            name = f"{method}, n = {n}, {noise.__name__}, SD ratio 4"
            show(name, runs // 10, lambda random, design=design: study(random, **design))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20_000)
    runs = parser.parse_args().runs
    held = [t_tests(runs), budget(runs)]
    other_tests(runs)
    sys.exit(0 if all(held) else 1)
