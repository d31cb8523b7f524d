"""Holds a study to what it registered: what may not change, and what a change costs."""

from collections.abc import Collection

from labwright.lab.frozen import Frozen
from labwright.lab.hypotheses import Hypothesis
from labwright.lab.plan import Plan
from labwright.models import Rejected
from labwright.pipeline.artifacts import Findings, Registration
from labwright.pipeline.context import History, Run
from labwright.record.files import hash_value


def check_limits(run: Run, plan: Plan, memory_mb: int, past: Collection[str] = ()) -> None:
    trials = sum(experiment.trial_count for experiment in plan.experiments if experiment.id not in past)
    if trials > run.settings.max_trials:
        raise Rejected(f"The plan has {trials} new trials, and the limit is {run.settings.max_trials}.")
    if (plan.limits.memory_mb or 0) > memory_mb:
        raise Rejected(f"A trial may use at most {memory_mb} MB.")
    run.refuse_recalled_works(plan.to_yaml())


def hold_to_registration(run: Run, frozen: Frozen, closed: Frozen | None) -> None:
    """No hypothesis may be dropped or moved to another round, and the tests of a `closed` round stay as they ran."""
    plan = frozen.plan
    rounds = {name: hypothesis.round for name, (hypothesis, _) in _registered(run).items()}
    rounds |= {h.id: h.round for findings in run.every(Findings) for h in findings.plan.hypotheses}
    hypotheses = {hypothesis.id: hypothesis for hypothesis in plan.hypotheses}
    if dropped := sorted(set(rounds) - set(hypotheses)):
        raise Rejected(f"Every hypothesis must stay in plan.yaml, and it lacks {', '.join(dropped)}.")
    for name, hypothesis in hypotheses.items():
        hypothesis.round = rounds.get(name, run.round)
    if closed:
        for old in closed.plan.hypotheses:
            if _as_run(old, closed) != _as_run(hypotheses[old.id], frozen):
                raise Rejected(
                    f"{old.id} has been tested, so its test and the code and seeds of {', '.join(old.experiments)} "
                    "must stay as they were. Restore them, and put the new work in new files and experiments."
                )


def find_exploratory(run: History, frozen: Frozen, earlier: Findings | None) -> tuple[dict[str, str], dict[str, str]]:
    """Why each hypothesis that is exploratory is so, and `Findings.tested` brought up to date."""
    registered = _registered(run)
    tested = {hypothesis.id: _as_run(hypothesis, frozen) for hypothesis in frozen.plan.hypotheses}
    tested |= earlier.tested if earlier else {}
    seen = {name for findings in run.every(Findings) for name in _seen_before(findings)}
    reasons = {}
    for hypothesis in frozen.plan.hypotheses:
        name = hypothesis.id
        if name not in registered:
            reasons[name] = "it was added after the registration"
        elif name in seen or tested[name] != _as_run(hypothesis, frozen):
            reasons[name] = "its test or experiment was changed after a first verdict had been seen"
        elif _as_designed(*registered[name]) != _as_designed(hypothesis, frozen.plan):
            reasons[name] = "its statement, test, conditions or grid were changed after the registration"
        elif run.state.redone_after_results:
            reasons[name] = "the user had part of the study redone after results had been seen"
        elif any(file.startswith("data/") for file in run.state.inputs):
            reasons[name] = "the given data had been explored before it was registered, and no part was withheld"
    return reasons, tested


def _seen_before(findings: Findings) -> list[str]:
    """Changing the code back does not undo having seen two verdicts."""
    return [name for name, reason in findings.exploratory.items() if "first verdict" in reason]


def _registered(run: History) -> dict[str, tuple[Hypothesis, Plan]]:
    plans = [registration.design.plan for registration in run.every(Registration)]
    return {hypothesis.id: (hypothesis, plan) for plan in plans for hypothesis in plan.hypotheses}


def _as_designed(hypothesis: Hypothesis, plan: Plan) -> str:
    experiments = [plan.by_id[name] for name in sorted(hypothesis.experiments)]
    return hash_value([hypothesis, [[experiment.conditions, experiment.grid] for experiment in experiments]])


def _as_run(hypothesis: Hypothesis, frozen: Frozen) -> str:
    names = sorted(hypothesis.experiments)
    return hash_value([hypothesis.test, [[frozen.fingerprint(name), frozen.plan.by_id[name].seeds] for name in names]])
