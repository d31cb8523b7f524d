"""Gives each hypothesis its verdict, and the reason in a sentence."""

import operator
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from labwright.core.rule_versions import CURRENT_RULES, RulesVersion
from labwright.evidence.number_format import print_number
from labwright.evidence.summary import HypothesisOutcome, StatisticalFinding
from labwright.evidence.tables import show_interval
from labwright.experiments.cells import show_cell
from labwright.experiments.hypotheses import Hypothesis, Several
from labwright.experiments.plan import Plan
from labwright.experiments.statistical_tests.base import StatisticalTest
from labwright.experiments.statistical_tests.samples import FieldTests, TrialSamples
from labwright.experiments.trial import Trial
from labwright.stats.decisions import BUDGET, ClaimSupport, StatisticalClaim, Verdict, at_least, decide, level
from labwright.stats.inference import EXACT, FOR_SKEW, NO_TEST, Inference, Untestable


@dataclass(frozen=True)
class _Weighed:
    """A test's finding, with its support for the claim, before the correction for multiple testing."""

    finding: StatisticalFinding
    support: ClaimSupport
    claim: StatisticalClaim | None = None
    obstacle: str = ""
    """Why it is untested."""
    parts: Sequence[StatisticalFinding] = ()
    plain: "_Weighed | None" = None
    """The same without the correction for skew."""


def judge(
    plan: Plan,
    trials: Mapping[str, Sequence[Trial]],
    root: Path,
    rounds: int,
    exploratory: Collection[str],
    field_tests: FieldTests | None = None,
    rules: RulesVersion = CURRENT_RULES,
    budget: float = BUDGET,
) -> dict[str, HypothesisOutcome]:
    """Run each hypothesis's test on the `trials` of its experiment, and give it its verdict.

    An untested hypothesis stays in its family, so a failure eases no other test.
    """

    def run_test(test: StatisticalTest) -> _Weighed:
        samples = TrialSamples(plan.by_id[test.experiment], trials[test.experiment], root, field_tests or {}, rules)
        return _weigh_one(test, samples)

    outcomes = {}
    for number in {hypothesis.round for hypothesis in plan.hypotheses}:
        family = [hypothesis for hypothesis in plan.hypotheses if hypothesis.round == number]
        alpha = level(number, rounds, budget)
        weighed = _to_report([_weigh(item, list(map(run_test, item.parts(plan.by_id)))) for item in family], alpha)
        decisions = decide([item.support for item in weighed], alpha)
        for hypothesis, item, (verdict, adjusted) in zip(family, weighed, decisions, strict=True):
            finding = item.finding.model_copy(update={"p_adjusted": None if item.finding.p is None else adjusted})
            outcomes[hypothesis.id] = HypothesisOutcome(
                **dict(finding),
                verdict="untested" if item.obstacle else verdict,
                reason=_reason(hypothesis, item, finding, verdict, alpha) + _without_correction(item, verdict),
                statement=hypothesis.statement,
                round=number,
                alpha=alpha,
                exploratory=hypothesis.id in exploratory,
                parts=list(item.parts),
            )
    return {hypothesis.id: outcomes[hypothesis.id] for hypothesis in plan.hypotheses}


def _to_report(family: Sequence[_Weighed], alpha: float) -> list[_Weighed]:
    """Choose for each hypothesis between reporting its plain test and the one corrected for skew.

    The plain test, which a reader can repeat in any package, is chosen wherever the correction bears it out. The
    verdicts are those of the corrected tests either way.
    """
    plain = [item.plain or item for item in family]

    def conclusions(tests: Sequence[_Weighed]) -> list[tuple[Verdict, bool]]:
        decisions = decide([item.support for item in tests], alpha)
        return [(verdict, item.support.p <= BUDGET) for item, (verdict, _) in zip(tests, decisions, strict=True)]

    agree = map(operator.eq, conclusions(plain), conclusions(family))
    return [simple if agrees else corrected for simple, corrected, agrees in zip(plain, family, agree, strict=True)]


def _weigh(hypothesis: Hypothesis, parts: Sequence[_Weighed]) -> _Weighed:
    """Combine the results of a hypothesis's tests into one."""
    if not isinstance(hypothesis.test, Several):
        return parts[0]
    plain = _combine(hypothesis.test.at_least, [part.plain or part for part in parts])
    return replace(_combine(hypothesis.test.at_least, parts), plain=plain)


def _weigh_one(test: StatisticalTest, samples: TrialSamples) -> _Weighed:
    """Run one test, and weigh its result against its claim."""
    claim = test.claim()

    def finding(**result: Any) -> StatisticalFinding:
        return StatisticalFinding(
            about=test.estimand() + (f" at {show_cell(test.where)}" if test.where else ""),
            where=test.where,
            selected=samples.selected,
            max_drawdown=samples.max_drawdown,
            fit=samples.fit,
            trials=samples.used,
            lost=samples.lost,
            **result,
        )

    def weigh(inference: Inference) -> _Weighed:
        support = claim.weigh(inference)
        found = finding(
            estimate=inference.estimate,
            ci=inference.ci,
            p=support.p if inference.tails and inference.gives_p else None,
            n=inference.n,
            test=inference.test,
            effect_size=inference.effect_size,
        )
        return _Weighed(found, support, claim, plain=weigh(inference.plain) if inference.plain else None)

    try:
        return weigh(test.run(samples))
    except Untestable as error:
        return _Weighed(finding(), ClaimSupport(), claim, str(error))


def _combine(count: int, parts: Sequence[_Weighed]) -> _Weighed:
    """Combine the parts of a hypothesis of which at least `count` must hold."""
    support = at_least(count, [part.support for part in parts])
    tested = [part for part in parts if not part.obstacle]
    finding = StatisticalFinding(
        about=f"the number of the {len(parts)} tests whose estimate is on the expected side",
        lost=sum(part.finding.lost for part in parts),
        trials=list(dict.fromkeys(trial for part in parts for trial in part.finding.trials)),
    )
    if tested:
        finding.estimate = sum(map(_leans_its_way, tested))
        finding.n = min(part.finding.n for part in tested)
        finding.test = EXACT if support.deterministic else "partial conjunction"
        finding.p = support.p if all(part.finding.p is not None for part in tested) else None
    obstacle = "" if tested else parts[0].obstacle
    return _Weighed(finding, support, None, obstacle, [part.finding for part in parts])


def _leans_its_way(part: _Weighed) -> bool:
    """Whether a part's estimate is on the side that its claim expects."""
    if part.support.deterministic or part.claim is None or part.finding.estimate is None:
        return part.support.favour < part.support.against
    low, high = part.claim.bounds
    return low < part.finding.estimate < high


def _exactly(value: float) -> str:
    return f"{value + 0:.12g}".replace("-", "−")


def _claimed(hypothesis: Hypothesis, claim: StatisticalClaim | None) -> str:
    if claim is None:
        assert isinstance(hypothesis.test, Several)
        return f"the effect holds in at least {hypothesis.test.at_least}"
    low, high = map(_exactly, claim.bounds)
    return {"lower": f"it is below {high}", "higher": f"it is above {low}"}.get(
        claim.expect, f"it is between {low} and {high}"
    )


def _grounds(item: _Weighed, finding: StatisticalFinding, alpha: float) -> str:
    """Name the test, the sample size and the level behind a verdict."""
    if finding.test == EXACT:
        tolerance = item.claim.tolerance if item.claim else 0
        within = f"a tolerance of {_exactly(tolerance)}" if tolerance else "rounding error"
        source = f"the same in all {finding.n} replicates" if finding.n > 1 else "one run, taken as deterministic"
        return f"{source}, compared within {within}, with no p-value"
    if finding.test == NO_TEST:
        return f"n = {finding.n} is too few for the test, so there is no p-value"
    if not alpha:
        return "its round came after the error budget was spent"
    adjusted = "corrected" if finding.p_adjusted is None else f"adjusted p = {print_number(finding.p_adjusted, 2)}"
    sample = f", n = {finding.n}" if finding.n > 1 else ""
    return f"{finding.test}{sample}, {adjusted} at level {alpha:.3g}"


def _without_correction(item: _Weighed, verdict: Verdict) -> str:
    """Say what the ordinary test gives and why it does not decide, if the result is corrected for skew."""
    if item.plain is None or not any(FOR_SKEW in part.test for part in (item.finding, *item.parts)):
        return ""
    plain = item.plain.finding
    numbers = [
        *([f"the interval {show_interval(*plain.ci)}"] if plain.ci else []),
        *([] if plain.p is None else [f"an unadjusted p = {print_number(plain.p, 2)}"]),
    ]
    gives = f" The ordinary {plain.test} test gives {' and '.join(numbers)}." if numbers else ""
    more = f" More {'seeds' if len(plain.trials) > 1 and not plain.fit else 'data'} would settle it."
    return (
        f"{gives} The verdict is stricter because the ordinary test errs too often on lopsided (skewed) values, "
        f"which a small sample cannot rule out.{more if verdict == 'inconclusive' else ''}"
    )


def _reason(hypothesis: Hypothesis, item: _Weighed, finding: StatisticalFinding, verdict: Verdict, alpha: float) -> str:
    """Write the sentence that explains a verdict."""
    if finding.estimate is None:
        return f"It could not be tested, because {item.obstacle}."
    interval = f" (95% interval {show_interval(*finding.ci)})" if finding.ci else ""
    bearing = {"supported": "supports the claim that", "refuted": "refutes the claim that"}.get(
        verdict, "leaves open whether"
    )
    planned = finding.lost + len(finding.trials)
    subset = f"; it rests on a subset, since {finding.lost} of {planned} trials gave no result" if finding.lost else ""
    if untested := sum(part.estimate is None for part in item.parts):
        subset += f"; {untested} of its tests could not be made"
    if item.parts:
        seen = f"The estimate is on the expected side in {finding.estimate:.0f} of {len(item.parts)} tests"
    else:
        tuned = "; ".join(f"{name}: {show_cell(cell)}" for name, cell in finding.selected.items())
        subject = f"T{finding.about[1:]}, after tuning ({tuned})" if tuned else f"T{finding.about[1:]}"
        if ", " in subject:
            subject += ","
        seen = f"{subject} is {print_number(finding.estimate)}{interval}"
    return f"{seen}, which {bearing} {_claimed(hypothesis, item.claim)} ({_grounds(item, finding, alpha)}){subset}."
