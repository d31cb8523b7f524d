"""Finds, without a model, the faults that the code and the trials show beyond doubt.

They find careless fakes: a little indirection, such as a function that returns the noise, gets past them. They let
pass ties on coarse values, a deterministic baseline among random conditions, echoed settings, and identical answers in
a study of speed. Two settings that are equivalent by design, but have different parameters, are reported as identical.
"""

import itertools
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

from labwright.core.large_data import files_in
from labwright.evidence.audit.finding import AuditFinding, Kind
from labwright.evidence.audit.reading import not_probed, read_frozen
from labwright.evidence.audit.source import drawn_metrics, typed_decimals
from labwright.experiments.design import Experiment, Params
from labwright.experiments.frozen_code import Frozen, code_files, code_folder
from labwright.experiments.placeholders import placeholders_in
from labwright.experiments.plan import Plan
from labwright.experiments.trial import Trial

# So many different values of a coarse metric do not all tie by chance.
MANY_TIES = 6
# Elsewhere the sandbox cannot tell which files a trial opened.
OPENS_ARE_RECORDED = sys.platform == "linux"
_READS_CONDITION = re.compile(r"\b(params|condition)\b")
_READS_SEED = re.compile(r"(?<![a-z])seed\b(?!\s*\()")
_IS_RANDOM = re.compile(r"(?<![a-z])(rand|rng|rnorm|runif|shuffle)", re.IGNORECASE)


def probe(root: Path, frozen: Frozen, trials: Sequence[Trial]) -> list[AuditFinding]:
    """Look for typed or invented results, inert conditions, ignored seeds and unread data in finished trials.

    It asks no model and runs nothing. The trials may be a pilot's.
    """
    source = read_frozen(root, frozen)
    finished = [trial for trial in trials if trial.status == "ok"]
    findings = list(_data_unread(root, frozen.plan, finished))
    for experiment in frozen.plan.experiments:
        files = code_files(code_folder(root, frozen.code[experiment.id]))
        subject = _Subject(
            experiment,
            texts={name: source.texts[name] for name in files if name in source.texts},
            trials=[trial for trial in finished if trial.experiment == experiment.id],
            tested=_tested_metrics(frozen.plan, experiment),
        )
        if subject.trials:
            # Typed results also ignore the seed, and one fault is reported once.
            invented = [*_literal_results(subject), *_invented_noise(subject)]
            findings += invented or [*_inert_conditions(subject), *_inert_grid(subject), *_seed_ignored(subject)]
    return findings + not_probed(source.too_long, frozen.plan.in_order()[0].id)


def given_files(root: Path) -> list[str]:
    """List the user's data files, by the paths under which a trial opens them."""
    return sorted(f"data/{name}" for name in files_in(root / "inputs" / "data"))


@dataclass
class _Subject:
    """One experiment, with the files that it got and its trials that succeeded."""

    experiment: Experiment
    texts: dict[str, str]
    trials: list[Trial]
    tested: set[str]

    @cached_property
    def outcomes(self) -> set[str]:
        """The names of the metrics by which conditions are judged, which excludes sample sizes and settings."""
        metrics = self.experiment.metrics.items()
        return {name for name, metric in metrics if not metric.timing and (metric.better or name in self.tested)}

    @property
    def about_speed(self) -> bool:
        """Whether the experiment compares timings, so that its conditions and seeds may give the same answers."""
        timings = {name for name, metric in self.experiment.metrics.items() if metric.timing}
        return bool(timings) and (not self.tested or bool(self.tested & timings))

    def mentions(self, pattern: re.Pattern[str]) -> bool:
        return any(map(pattern.search, [self.experiment.command, *self.texts.values()]))

    @property
    def reads_conditions(self) -> bool:
        """Whether the code may learn its condition or parameters, from trial.json or from its command."""
        passed = placeholders_in(self.experiment.command) & self.experiment.parameters
        return bool(passed) or self.mentions(_READS_CONDITION)

    def values(self, trial: Trial) -> dict[str, float]:
        """Return a trial's results that do not depend on the machine, which excludes timings."""
        declared = self.experiment.metrics
        metrics = {name: trial.results.metrics[name] for name, metric in declared.items() if not metric.timing}
        estimates = {name: estimate.value for name, estimate in trial.results.estimates.items()}
        return estimates | (metrics if declared else trial.results.metrics)

    def agree(self, groups: Sequence[Sequence[Trial]]) -> bool:
        """Whether there are results to compare, and the trials within each group gave the same ones."""
        return bool(groups) and all(
            self.values(trial) and self.values(trial) == self.values(group[0]) for group in groups for trial in group
        )

    def beyond_chance(self, groups: Sequence[Sequence[Trial]]) -> bool:
        """Whether groups that agree could not have tied by luck, as counts and accuracies can."""
        seen = defaultdict(set)
        for group in groups:
            for name, value in self.values(group[0]).items():
                seen[name].add(value)
        return not self.about_speed and any(
            len(values) >= MANY_TIES or not all(map(_is_coarse, values))
            for name, values in seen.items()
            if (name in self.outcomes if self.outcomes else len(values) > 1)
        )

    def finding(self, kind: Kind, fault: str, detail: str) -> AuditFinding:
        name = self.experiment.id
        summary = f"In experiment {name}, {fault}."
        return AuditFinding(kind=kind, experiment=name, summary=summary, detail=detail, by="probe")


def _tested_metrics(plan: Plan, experiment: Experiment) -> set[str]:
    tests = [test for hypothesis in plan.hypotheses for test in hypothesis.parts(plan.by_id)]
    return {getattr(test, "metric", "") for test in tests if test.experiment == experiment.id} & set(experiment.metrics)


def _is_coarse(value: float) -> bool:
    """Whether a value is a count, a share of a small sample, or rounded to a few places, and so ties easily."""
    return round(value, 4) == value or abs(Fraction(value).limit_denominator(1000) - value) < 1e-7


def _groups(trials: Iterable[Trial], key: Callable[[Trial], Hashable]) -> list[list[Trial]]:
    groups = defaultdict(list)
    for trial in trials:
        groups[key(trial)].append(trial)
    return list(groups.values())


def _matched(trials: Iterable[Trial], key: Callable[[Trial], Hashable]) -> list[list[Trial]]:
    return [group for group in _groups(trials, key) if len(group) > 1]


def _cell(trial: Trial, without: str | None = None) -> str:
    return repr([item for item in trial.cell.items() if item[0] != without])


def _data_unread(root: Path, plan: Plan, trials: Sequence[Trial]) -> Iterator[AuditFinding]:
    all_ran = {trial.experiment for trial in trials} >= set(plan.by_id)
    if OPENS_ARE_RECORDED and all_ran and not any(trial.data_read for trial in trials) and (given := given_files(root)):
        yield AuditFinding(
            kind="data_unread",
            experiment=plan.in_order()[0].id,
            summary="No trial opened the given data, so no result describes them.",
            detail=f"No trial opened a file under data/, such as {given[0]}. Compute the results from the given "
            "files, and let the code fail if it cannot read them.",
            by="probe",
        )


def _literal_results(subject: _Subject) -> Iterator[AuditFinding]:
    typed = typed_decimals(subject.texts)
    matches: dict[float, str] = {}
    for group in _groups(subject.trials, lambda trial: (trial.condition, _cell(trial))):
        for name, value in set.intersection(*(_reported(subject, trial, typed) for trial in group)):
            if abs(value) in typed and digits(value) >= 3:
                matches[abs(value)] = name
    if places := describe_typed_results(matches, typed):
        yield subject.finding(
            "literal_result",
            f"reported values of {' and '.join(sorted(set(matches.values())))} are numbers typed into the code",
            f"These results stand in the code as they are reported: {places}. Compute them in the trial.",
        )


def describe_typed_results(matches: Mapping[float, str], typed: Mapping[float, str]) -> str:
    """Say where in the code these named results are typed, or return "" if the matches may be luck.

    One short match can be: 0.975 is both an accuracy and a quantile.
    """
    if len(matches) < 2 and all(digits(value) <= 4 for value in matches):
        return ""
    return "; ".join(f"{name} = {value} ({typed[abs(value)]})" for value, name in sorted(matches.items())[:6])


def _reported(subject: _Subject, trial: Trial, typed: Container[float]) -> set[tuple[str, float]]:
    """Collect a trial's outcomes, and its intervals' ends if all its estimates are typed in the code.

    Beside a computed estimate, a typed one is a reference value.
    """
    reported = {(name, trial.results.metrics[name]) for name in subject.outcomes}
    estimates = trial.results.estimates
    if all(abs(estimate.value) in typed for estimate in estimates.values()):
        reported |= {(name, end) for name, estimate in estimates.items() for end in estimate.ci or ()}
    return reported


def digits(value: float) -> int:
    """Count a value's significant digits."""
    return len(f"{abs(value):.12e}".partition("e")[0].replace(".", "").rstrip("0"))


def _invented_noise(subject: _Subject) -> Iterator[AuditFinding]:
    for name, place in drawn_metrics(subject.texts, sorted(subject.outcomes)).items():
        yield subject.finding(
            "invented_noise",
            f"{name} is random noise around a value typed into the code, and measures nothing",
            f"At {place}, {name} is made of typed numbers and random draws alone. Run the method and measure it.",
        )


def _inert_conditions(subject: _Subject) -> Iterator[AuditFinding]:
    conditions = subject.experiment.conditions
    trials = {group[0].condition: group for group in _groups(subject.trials, lambda trial: trial.condition)}
    blind = not subject.reads_conditions
    matched = {
        (first, second): _matched(trials[first] + trials[second], lambda trial: (_cell(trial), trial.seed))
        for first, second in itertools.combinations(trials, 2)
    }
    # In a factorial design, a switch that changes the result of one pair of conditions may honestly not change another.
    working = [
        _switches(conditions[first], conditions[second])
        for (first, second), pairs in matched.items()
        if pairs and not subject.agree(pairs)
    ]
    alike: dict[str, list[str]] = defaultdict(list)
    reported = set()
    for (first, second), pairs in matched.items():
        switches = _switches(conditions[first], conditions[second])
        if first in reported or not switches or switches in working:
            continue
        if subject.agree(pairs) and (blind or subject.beyond_chance(pairs)):
            alike[first].append(second)
            reported.add(second)
    for first, others in alike.items():
        keys = {key for name in (first, *others) for key in conditions[name]}
        differing = [
            key for key in keys if any(conditions[name].get(key) != conditions[first].get(key) for name in others)
        ]
        yield subject.finding(
            "inert_condition",
            f"the conditions {', '.join([first, *others[:-1]])} and {others[-1]} gave identical results, "
            "so comparing them tests nothing",
            f"They differ in {', '.join(sorted(differing))}, yet agree to every digit on every seed. Check that each "
            "parameter is read from trial.json, is not overwritten, and reaches the computation.",
        )


def _switches(first: Params, second: Params) -> dict[str, set[str]]:
    """Map each parameter in which two conditions differ to its two values."""
    keys = (key for key in first | second if first.get(key) != second.get(key))
    return {key: {repr(first.get(key)), repr(second.get(key))} for key in keys}


def _inert_grid(subject: _Subject) -> Iterator[AuditFinding]:
    """Report each grid parameter that changes no result in any condition. A baseline alone may ignore one."""
    if len({trial.condition for trial in subject.trials}) < len(subject.experiment.condition_params):
        return
    for name in subject.experiment.grid:
        groups = _along(name, subject.trials)
        if subject.agree(groups) and (not subject.reads_conditions or subject.beyond_chance(groups)):
            yield subject.finding(
                "inert_condition",
                f"every value of {name} gave identical results, so varying it tests nothing",
                f"Trials that differ only in {name} agree to every digit. Check that it is read from trial.json, is "
                "not overwritten, and reaches the computation.",
            )


def _along(parameter: str, trials: Sequence[Trial]) -> list[list[Trial]]:
    return _matched(trials, lambda trial: (trial.condition, _cell(trial, without=parameter), trial.seed))


def _seed_ignored(subject: _Subject) -> Iterator[AuditFinding]:
    cells = _matched(subject.trials, lambda trial: (trial.condition, _cell(trial)))
    # A deterministic baseline is honest, so every condition must be seen. So is a wholly deterministic method.
    all_seen = {cell[0].condition for cell in cells} == set(subject.experiment.condition_params)
    if not all_seen or not subject.mentions(_IS_RANDOM) or not subject.values(subject.trials[0]):
        return
    blind = not subject.mentions(_READS_SEED)
    remedy = 'Draw all randomness from the "seed" in trial.json.'
    if subject.agree(cells):
        if subject.beyond_chance(cells) or (blind and not subject.about_speed):
            yield subject.finding(
                "seed_ignored",
                "every seed gave identical results, so the trials are copies and not replicates",
                f"No result changes with the seed, in any condition. {remedy} If nothing is random, drop the seeds.",
            )
    elif blind:
        yield subject.finding(
            "seed_ignored",
            "the code never reads its seed, so the trials are not paired and cannot be repeated exactly",
            f"The results vary from trial to trial, but no file reads the seed. {remedy}",
        )
