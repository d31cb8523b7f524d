"""The sentences that any report of an analysis must carry."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from labwright.core.rule_versions import RulesVersion
from labwright.evidence.summary import Comparison, HypothesisOutcome
from labwright.experiments.design import Experiment
from labwright.experiments.trial import SUPPLIED, Trial
from labwright.stats.decisions import CORRECTIONS, Correction, level
from labwright.stats.inference import EXACT, FOR_SKEW, NO_TEST, RESAMPLED
from labwright.stats.means import PAIRED, WELCH
from labwright.stats.proportions import FISHER, MCNEMAR
from labwright.stats.ties import SIGN

NOT_THE_WORLD = (
    "Seeds on one data set are not new samples of the world: intervals and p-values over seeds cover only what the "
    "seeds vary."
)


def on_failures(experiment: str, statuses: Mapping[str, int], conditions: Mapping[str, int]) -> list[str]:
    """Write the note on failed trials. `statuses` counts all trials, and `conditions` those that failed."""
    if not conditions:
        return []
    kinds = ", ".join(f"{status}: {count}" for status, count in sorted(statuses.items()) if status != "ok")
    where = ", ".join(f"{name}: {count}" for name, count in Counter(conditions).most_common(10))
    return [
        f"In {experiment}, {sum(conditions.values())} of {sum(statuses.values())} trials gave no result ({kinds}; by "
        f"condition, {where}). The statistics use the rest, and are biased if failure depends on the outcome."
    ]


def on_experiment(experiment: Experiment, trials: Sequence[Trial]) -> list[str]:
    """Write the notes on what an experiment's seeds vary, and on its missing and failed trials."""
    notes = []
    if any(trial.sandbox == SUPPLIED for trial in trials):
        notes.append(
            f"The results of {experiment.id} were supplied by the user: Labwright did not run them, and cannot tell "
            "what their replicates vary."
        )
    else:
        if (experiment.seeds or 1) > 1:
            varied = (
                experiment.replicates.rstrip(".") or "whatever its code draws at random; the plan does not say what"
            )
            notes.append(f"In {experiment.id}, each cell has {experiment.seeds} seeds, which vary {varied}.")
        if (absent := experiment.trial_count - len(trials)) > 0:
            notes.append(f"In {experiment.id}, {absent} of {experiment.trial_count} planned trials were not run.")
        if resumed := sum(bool(trial.resumed) for trial in trials):
            share = f"{resumed} of {len(trials)} trials"
            notes.append(f"In {experiment.id}, {share} went on from a checkpoint after an interruption.")
    failed = Counter(trial.condition for trial in trials if trial.status != "ok")
    return notes + on_failures(experiment.id, Counter(trial.status for trial in trials), failed)


def on_resampling(experiment: str, overlap: float) -> list[str]:
    """Write the note on the correction for splits of one data set, if it was made."""
    if not overlap:
        return []
    return [
        f"The seeds of {experiment} are taken to split one data set, with {overlap / (1 + overlap):.0%} of it for "
        "testing. Such splits share their rows, so its tests have Nadeau and Bengio's correction."
    ]


def on_comparisons(comparisons: Sequence[Comparison], correction: Correction = "holm") -> list[str]:
    """Write the notes that name the tests and the correction behind the comparisons."""
    tests = {item.test.removeprefix(RESAMPLED).removesuffix(FOR_SKEW) for item in comparisons}
    ways = {
        PAIRED: "paired t tests on the seeds or units that they share",
        WELCH: "Welch's t tests on unpaired replicates",
    }
    notes = []
    if used := [text for test, text in ways.items() if test in tests]:
        notes.append(
            f"Conditions are compared by two-sided {', or else by '.join(used)}. The {CORRECTIONS[correction]} "
            "correction covers all comparisons of an experiment; the 95% intervals are not corrected."
        )
    if any(item.test.endswith(FOR_SKEW) for item in comparisons):
        notes.append("Where a hypothesis is reported with the correction for skew, its comparison has that test too.")
    if EXACT in tests:
        notes.append("A difference that is the same in every replicate is deterministic, and has no p-value.")
    if SIGN in tests:
        notes.append(
            "A difference that may be the same in every replicate by chance gets a sign test, and no interval."
        )
    if NO_TEST in tests:
        notes.append("A comparison with only one value on a side has no interval and no p-value.")
    exact_ways = {MCNEMAR: "McNemar's exact test on pairs", FISHER: "Fisher's exact test"}
    if used := [text for test, text in exact_ways.items() if test in tests]:
        notes.append(f"Outcomes that are 0 or 1 are compared as proportions, by {' or '.join(used)}.")
    return notes


def on_hypotheses(
    outcomes: Mapping[str, HypothesisOutcome], rounds: int, rules: RulesVersion, budget: float
) -> list[str]:
    """Write the notes on the verdicts' tests and level, and on those that are exploratory or incomplete."""
    if not outcomes:
        return []
    tests = "; ".join(f"{name}: {item.test}" for name, item in outcomes.items())
    note = f"Verdicts come from the planned tests ({tests}), with Holm's correction within a round, at level "
    note += f"{level(1, rounds, budget):.3g}"
    notes = [note + (f": an error budget of {budget} is split over {rounds} allowed rounds." if rounds > 1 else ".")]
    if rules > 1 and any(re.search(r"\b(t|permutation|Mariano)\b", item.test) for item in outcomes.values()):
        notes.append("A test of a mean gives a verdict only if it also holds when corrected for skew.")
    notes += [
        f"On {name}: {item.reason}"
        for name, item in outcomes.items()
        if any(FOR_SKEW in part.test for part in (item, *item.parts)) and item.verdict != "untested"
    ]
    if names := [name for name, item in outcomes.items() if item.exploratory]:
        notes.append(f"These hypotheses are exploratory, and need confirming on new data: {', '.join(names)}.")
    if names := [name for name, item in outcomes.items() if item.lost and item.verdict != "untested"]:
        notes.append(f"These verdicts rest on a subset of their planned trials: {', '.join(names)}.")
    return notes
