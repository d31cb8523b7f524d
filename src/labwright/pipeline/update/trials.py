"""The trials of an update: the last version's frozen code and seeds, on the new data."""

from labwright.core.errors import RunFailed
from labwright.evidence.audit.probes import OPENS_ARE_RECORDED, probe
from labwright.experiments.data import all_data_read
from labwright.experiments.results_table import write_results_table
from labwright.pipeline.revision.versions import update_of
from labwright.pipeline.run import Run
from labwright.pipeline.stages.experiment.outputs import Execution
from labwright.pipeline.workflow import stage

_GO_BACK = "An update cannot change the code. `labwright discard` restores the last version."


@stage()
async def experiment_run(run: Run, earlier: Execution) -> Execution:
    """Run every trial again. Stop if one that used to succeed fails, or if none reads the new data."""
    update, frozen = update_of(run.state), earlier.frozen
    assert update
    for file in update.files:
        run.say(file.sentence)
    for notice in update.notices:
        run.say(notice, warning=True)
    trials = await (await run.lab()).run(frozen)
    write_results_table(trials, run.out)
    if broken := [now for was, now in zip(earlier.trials, trials, strict=True) if was.status == "ok" != now.status]:
        raise RunFailed(
            f"{len(broken)} trial(s) that succeeded before fail on the new data. The first ended as "
            f"{broken[0].status}: {broken[0].reason} Its log is in trials/{broken[0].id}/.",
            _GO_BACK,
            resumable=False,
        )
    opened = {name for trial in trials for name in all_data_read(trial.data_read, trial.folder(run.root))}
    unread = [file.name for file in update.files if OPENS_ARE_RECORDED and opened and f"data/{file.name}" not in opened]
    if len(unread) == len(update.files):
        raise RunFailed(f"The frozen code does not read {', '.join(unread)}.", _GO_BACK, resumable=False)
    notes = [f"The frozen code does not read the new {name}." for name in unread]
    for note in notes:
        run.say(note, warning=True)
    outdated = probe(run.root, frozen, earlier.trials)
    findings = [*(item for item in earlier.findings if item not in outdated), *probe(run.root, frozen, trials)]
    changed = {"trials": trials, "findings": findings, "notes": [*earlier.notes, *notes], "fates": []}
    return earlier.model_copy(update=changed)
