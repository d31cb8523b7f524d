"""Limits what a revision may change in the study, and writes the paper's notes on it."""

from labwright.core.run_folder import RunFolder
from labwright.experiments.frozen_code import Frozen
from labwright.llm import Rejected
from labwright.pipeline.history import History
from labwright.pipeline.revision.versions import kept_at, version_of, version_returns
from labwright.pipeline.stages.experiment.outputs import Execution
from labwright.pipeline.update.verdicts import update_notes


def require_reported_work_unchanged(run: History, frozen: Frozen) -> None:
    """Reject code that changes the hypotheses, or an experiment that the last version reported."""
    if (reviewed := run.latest_in_version(Execution, version_of(run.state) - 1)) is None:
        return
    old, new = reviewed.frozen.plan, frozen.plan
    # A further test would join the old ones' correction, or spend an error budget that is gone.
    if new.hypotheses != old.hypotheses:
        raise Rejected("The hypotheses must stay as they were. Code compares new conditions without one.")
    tested = {name for hypothesis in old.hypotheses for name in hypothesis.experiments}
    for name in (item.id for item in old.experiments if item.seeds or item.id in tested):
        if name not in new.by_id or _identity_of(frozen, name) != _identity_of(reviewed.frozen, name):
            raise Rejected(
                f"The paper has reported {name}, so its entry in plan.yaml, its files and the experiments that it "
                f"needs must stay as they were. Put new conditions in a new experiment with `beside: {name}`."
            )
    if new.limits != old.limits and any(trial.ran_into_a_changed_limit(new.limits) for trial in reviewed.trials):
        raise Rejected("`limits` must stay, since reported trials that ran into them would get a second chance.")
    for experiment in new.experiments:
        if experiment.beside and experiment.seeds != new.by_id[experiment.beside].seeds:
            raise Rejected(f"{experiment.id} needs the same `seeds` as {experiment.beside}.")


def _identity_of(frozen: Frozen, name: str) -> list[object]:
    """Return what must not change in a reported experiment. A metric's label and unit may."""
    experiment = frozen.plan.by_id[name]
    metrics = {name: (metric.better, metric.timing) for name, metric in experiment.metrics.items()}
    return [frozen.fingerprint(name), experiment.seeds, experiment.beside, metrics]


def revision_notes(run: History) -> list[str]:
    """Write the paper's notes on which version it is, and on what was run only for a revision."""
    if (version := version_of(run.state)) == 1:
        return []
    revised = [number for number, back in enumerate(version_returns(run.state), start=2) if not back.update]
    how = ", revised in response to comments on an earlier version" if revised else ""
    notes = [f"This is version {version} of the paper{how}.", *update_notes(run)]
    if RunFolder.open(kept_at(run.root, 1)).state.recording:
        notes.append("For version 1, the model's replies were replayed from a recording.")
    if added := dict.fromkeys(name for number in revised for name in _run_for(run, number)):
        notes.append(f"Exploratory ({', '.join(added)}): run for a revision, after the results had been seen.")
    return notes


def _run_for(run: History, version: int) -> list[str]:
    """Name the experiments that a version ran for a result, and that the paper still has."""
    before, after = (run.latest_in_version(Execution, number) for number in (version - 1, version))
    if not (before and after):
        return []
    known, plan = {trial.id for trial in before.trials}, run.every(Execution)[-1].frozen.plan
    later = (trial for trial in after.trials if trial.id not in known and not trial.results.only_figures)
    return [trial.experiment for trial in later if trial.experiment in plan.by_id]
