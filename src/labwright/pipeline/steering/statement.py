"""What the paper says of those who steered. It names what they did, and prints none of their words."""

from collections.abc import Iterable

from labwright.core.events import Steered
from labwright.core.folder import RunState
from labwright.pipeline.steering.points import made_by

_WHO = {"person": "a person", "assistant": "an AI assistant outside Labwright"}
_DID = {
    "advise": "gave advice on",
    "discuss": "questioned the model about",
    "reject": "rejected an earlier version of",
    "edit": "edited",
    "approve": "approved",
}
# Advice to these stages can change how a registered plan is carried out or read.
_CARRY_OUT_THE_PLAN = (None, *range(10, 16))


def involvement(state: RunState) -> str:
    """Who approved or changed what."""
    standing = [(visit.stage, visit.version) for visit in state.finished]
    # Every round has a plan of its own, but only the last text that passed the gate is the paper.
    superseded = [visit for visit in standing if visit[0] == 20][:-1]
    kept = {*standing} - {*superseded}
    acts = [act for act in state.steering if act.action != "approve" or (act.stage, act.version) in kept]
    sentences = [f"{deeds[0].upper()}{deeds[1:]}." for deeds in _deeds(acts)]
    if not sentences:
        return "The gates at which a person could have stepped in were passed automatically."
    if passed := _subjects(act for act in acts if act.by == "automatic"):
        sentences.append(f"Passed automatically, without review: {passed}.")
    return " ".join(sentences)


def deviations(state: RunState) -> list[str]:
    changes = [
        act
        for act in state.steering
        if act.after_registration
        and (act.action in ("edit", "reject") or (act.action == "advise" and act.stage in _CARRY_OUT_THE_PLAN))
    ]
    return [f"Deviation: after the plan was registered, {deeds}." for deeds in _deeds(changes)]


def _deeds(acts: list[Steered]) -> list[str]:
    """One clause for each who did anything."""
    clauses = []
    for by, who in _WHO.items():
        done = {did: _subjects(a for a in acts if (a.by, a.action) == (by, action)) for action, did in _DID.items()}
        if deeds := "; ".join(f"{did} {subjects}" for did, subjects in done.items() if subjects):
            clauses.append(f"{who} {deeds}")
    return clauses


def _subjects(acts: Iterable[Steered]) -> str:
    names = list(dict.fromkeys(made_by(act.stage) if act.stage else "the whole study" for act in acts))
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
