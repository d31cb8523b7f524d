"""Holds a study to what it registered: what may not change, and what a change costs."""

import json
import math
import re
from collections.abc import Collection

from pydantic_core import to_json

from labwright.core.files import hash_value, is_json, read_text
from labwright.experiments.frozen_code import Frozen
from labwright.experiments.hardware import Hardware
from labwright.experiments.hypotheses import Hypothesis
from labwright.experiments.plan import Plan
from labwright.experiments.statistical_tests.threshold import Threshold
from labwright.llm import Rejected
from labwright.pipeline.blinding.folders import is_hidden
from labwright.pipeline.blinding.opening import not_as_frozen
from labwright.pipeline.data_sets import was_explored
from labwright.pipeline.history import History
from labwright.pipeline.revision.versions import version_of
from labwright.pipeline.run import Run
from labwright.pipeline.stages.analysis.outputs import Findings
from labwright.pipeline.stages.design.outputs import Registration
from labwright.pipeline.stages.experiment.outputs import Execution
from labwright.pipeline.stages.scope.outputs import Scope
from labwright.stats.decisions import BUDGET, level

_FORKED = "this study is a fork, and the run that it came from had not given this verdict on these trials"


def check_limits(run: Run, plan: Plan, hardware: Hardware, past: Collection[str] = ()) -> None:
    """Raise Rejected if a plan exceeds the run's limits or hardware, or its words hold numbers or citations."""
    trials = sum(experiment.trial_count for experiment in plan.experiments if experiment.id not in past)
    if trials > run.settings.max_trials:
        raise Rejected(f"The plan has {trials} new trials, and the limit is {run.settings.max_trials}.")
    if misfit := hardware.misfit(plan):
        raise Rejected(misfit)
    if fault := run.field.fault_in(plan):
        raise Rejected(fault)
    for hypothesis, _, test in plan.rows_tests:
        if (unit := run.state.unit) and test.unit != unit:
            raise Rejected(
                f"The rows of one {unit} are not independent, so {hypothesis.id} must have `unit: {json.dumps(unit)}`, "
                "and its table must keep that column as it is."
            )
    run.refuse_recalled_works(plan.to_yaml())
    if typed := _typed_numbers(plan, run.question):
        raise Rejected(
            f"The plan's words are printed in the paper, so they cannot hold {', '.join(typed)}. A decimal, percentage "
            "or year may stand there only if it is in the question, a test, a condition or a grid."
        )


def _typed_numbers(plan: Plan, question: str) -> list[str]:
    """Find the decimals, percentages and years in a plan's words that could pass for a result or a citation."""
    settings = to_json([[h.test for h in plan.hypotheses], [[e.conditions, e.grid, e.seeds] for e in plan.experiments]])
    known = [float(number) for number in re.findall(r"\d+(?:\.\d+)?(?:e-?\d+)?", f"{question} {settings.decode()}")]
    words = [plan.question, *(h.statement for h in plan.hypotheses), *(e.replicates for e in plan.experiments)]
    typed = re.findall(r"(?<![\w.])(\d*\.\d+|\d+(?= ?(?:%|per ?cent))|(?:19|20)\d\d\b)", "\n".join(words))
    return [
        number
        for number in dict.fromkeys(typed)
        if not any(math.isclose(float(number), value * scale) for value in [*known, 95] for scale in (1, 100))
    ]


def enforce_registration(run: Run, frozen: Frozen, closed: Frozen | None) -> None:
    """Reject a plan that drops a hypothesis or changes a `closed` round's tests; restore each one's round."""
    plan = frozen.plan
    rounds = {name: hypothesis.round for name, (hypothesis, _) in _registered(run).items()}
    rounds |= {h.id: h.round for findings in run.every(Findings) for h in findings.plan.hypotheses}
    hypotheses = {hypothesis.id: hypothesis for hypothesis in plan.hypotheses}
    if dropped := sorted(set(rounds) - set(hypotheses)):
        raise Rejected(f"Every hypothesis must stay in plan.yaml, and it lacks {', '.join(dropped)}.")
    were_analysed = run.given("data") and run.visits(Findings) and not is_hidden(run.state)
    if were_analysed and (added := sorted(set(hypotheses) - set(rounds))):
        raise Rejected(
            f"These rows have been analysed, so {', '.join(added)} can get no verdict. Report it as an estimate."
        )
    for name, hypothesis in hypotheses.items():
        hypothesis.round = rounds.get(name, run.round)
    if closed:
        for old in closed.plan.hypotheses:
            if _code_hash(old, closed) != _code_hash(hypotheses[old.id], frozen):
                raise Rejected(
                    f"{old.id} has been tested, so its test and the code and seeds of {', '.join(old.experiments)} "
                    "must stay as they were. Restore them, and put the new work in new files and experiments."
                )


def find_exploratory(
    run: History, execution: Execution, earlier: Findings | None
) -> tuple[dict[str, str], dict[str, str], list[str]]:
    """Decide which hypotheses are exploratory, and why.

    Returns `exploratory`, `tested` and `changed_after_a_verdict`, as `Findings` holds them.
    """
    if run.state.blinding:
        # Changing the code back does not undo having seen two verdicts.
        reasons = {name: why for findings in run.every(Findings) for name, why in findings.exploratory.items()}
        return reasons | not_as_frozen(run, execution), {}, []
    registered, frozen = _registered(run), execution.frozen
    tested = {hypothesis.id: _trials_hash(hypothesis, execution) for hypothesis in frozen.plan.hypotheses}
    if earlier:
        same = {item.id for item in frozen.plan.hypotheses if _has_the_same_estimate(item, execution, earlier)}
        tested |= {name: digest for name, digest in earlier.tested.items() if name not in same}
    # Changing the code back does not undo having seen two verdicts.
    seen = {name for findings in run.every(Findings) for name in findings.changed_after_a_verdict}
    reasons, changed = {}, []
    for hypothesis in frozen.plan.hypotheses:
        name = hypothesis.id
        if name not in registered:
            reasons[name] = "it was added after the registration"
        elif name in seen or tested[name] != _trials_hash(hypothesis, execution):
            reasons[name] = "its test or experiment was changed after a first verdict had been seen"
            changed.append(name)
        elif _design_hash(*registered[name]) != _design_hash(hypothesis, frozen.plan):
            reasons[name] = "its statement, test, conditions or grid were changed after the registration"
        elif earlier and version_of(run.state) > 1:
            # Nothing that a revision redoes or fetches can reach a test that has been reported.
            reasons |= {name: earlier.exploratory[name]} if name in earlier.exploratory else {}
        elif run.state.redone_after_results:
            reasons[name] = "the user had part of the study redone after results had been seen"
        elif reason := _why_outcomes_were_visible(run, hypothesis.round):
            reasons[name] = reason
        elif run.state.parent and run.state.parent.confirmed.get(name) != _verdict_hash(hypothesis, execution):
            reasons[name] = _FORKED
    return reasons, tested, changed


def confirmed_tests(run: History) -> dict[str, str]:
    """Hash each test that has a confirmatory verdict, with its trials. A fork may only repeat these."""
    findings, execution = run.latest(Findings), run.latest(Execution)
    if not (findings and execution):
        return {}
    return {
        item.id: _verdict_hash(item, execution)
        for item in execution.frozen.plan.hypotheses
        if item.id not in findings.exploratory and findings.tested.get(item.id) == _trials_hash(item, execution)
    }


def _verdict_hash(hypothesis: Hypothesis, execution: Execution) -> str:
    """Hash all that decides a verdict: the test, its trials, and the family that shares its level."""
    family = sorted(item.id for item in execution.frozen.plan.hypotheses if item.round == hypothesis.round)
    return hash_value([_trials_hash(hypothesis, execution), family])


def _why_outcomes_were_visible(run: History, round: int) -> str:
    """Say why a round's tests may have been chosen with their outcomes in sight, or return "" if they were not."""
    if run.state.blinding:
        return "" if is_hidden(run.state) else "the real values had been opened"
    if not run.given("data"):
        explored = "the fetched data were at hand before it was registered, and no part was withheld"
        return explored if was_explored(run, round) else ""
    if _opened_the_data(run):
        return "the given data had been explored before it was registered, and no part was withheld"
    return (
        "only a preview of the given data had been seen when it was registered, but its code was written with all the "
        "data open"
    )


def _opened_the_data(run: History) -> bool:
    """Whether the first look at the question used a tool that can read the data's values."""
    turns = (path for visit in run.visits(Scope) for path in run.folder.path(visit).glob("journal/*/turn-*.json"))
    calls = (call for path in turns if is_json(path) for call in json.loads(read_text(path))["reply"]["calls"])
    return any(call["tool"] in ("shell", "read_file", "view_image") for call in calls)


def level_of(run: History, round: int) -> float:
    """Return the two-sided significance level of a round's tests, before Holm's correction."""
    return level(round, run.rounds_allowed, run.settings.alpha or BUDGET)


def level_and_standing(run: History, hypothesis: Hypothesis, hint: str = "") -> str:
    """Describe, for the user's approval, a hypothesis's significance level and whether it is exploratory."""
    family = len(run.every(Registration)[-1].design.plan.hypotheses)
    said = f"Two-sided level {level_of(run, hypothesis.round):.3g}"
    if run.rounds_allowed > 1:
        said += f" ({run.settings.alpha or BUDGET:g} over {run.rounds_allowed} allowed rounds{hint})"
    if family > 1:
        said += f", with Holm's correction for {family} tests"
    reason = _why_outcomes_were_visible(run, hypothesis.round)
    if not reason and run.state.parent and not run.state.blinding:
        reason = _FORKED
    return f"{said}. Exploratory: {reason}." if reason else f"{said}. Registered."


def _has_the_same_estimate(hypothesis: Hypothesis, execution: Execution, earlier: Findings) -> bool:
    """Whether a step without seeds still gives the very estimate that was judged. That is no second chance."""
    test, outcome = hypothesis.test, earlier.analysis.summary.hypotheses.get(hypothesis.id)
    if not (isinstance(test, Threshold) and test.estimate and outcome and hypothesis in earlier.plan.hypotheses):
        return False
    trials = [trial for trial in execution.trials if trial.experiment == test.experiment]
    estimate = trials[0].results.estimates.get(test.estimate) if len(trials) == 1 else None
    return estimate is not None and (estimate.value, estimate.ci) == (outcome.estimate, outcome.ci)


def _registered(run: History) -> dict[str, tuple[Hypothesis, Plan]]:
    plans = [registration.design.plan for registration in run.every(Registration)]
    return {hypothesis.id: (hypothesis, plan) for plan in plans for hypothesis in plan.hypotheses}


def _design_hash(hypothesis: Hypothesis, plan: Plan) -> str:
    experiments = [plan.by_id[name] for name in sorted(hypothesis.experiments)]
    cells = [[experiment.conditions, experiment.grid] for experiment in experiments]
    return hash_value([hypothesis, _metric_directions(hypothesis, plan), cells])


def _code_hash(hypothesis: Hypothesis, frozen: Frozen) -> str:
    names = sorted(hypothesis.experiments)
    experiments = [[frozen.fingerprint(name), frozen.plan.by_id[name].seeds] for name in names]
    return hash_value([hypothesis.test, _metric_directions(hypothesis, frozen.plan), experiments])


def _trials_hash(hypothesis: Hypothesis, execution: Execution) -> str:
    trials = [trial.id for trial in execution.trials if trial.experiment in hypothesis.experiments]
    return hash_value([_code_hash(hypothesis, execution.frozen), trials])


def _metric_directions(hypothesis: Hypothesis, plan: Plan) -> list[object]:
    """List the direction and timing flag of each metric that a test names, since they affect what it selects."""
    test = hypothesis.test.model_dump_json()
    return [
        [name, metric.better, metric.timing]
        for experiment in sorted(hypothesis.experiments)
        for name, metric in sorted(plan.by_id[experiment].metrics.items())
        if to_json(name).decode() in test
    ]
