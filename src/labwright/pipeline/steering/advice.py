"""Takes a user's advice for a run, and adds it and the reasons for rejections to the prompts."""

import os
from collections.abc import Callable
from pathlib import Path

from labwright.core.env import argument_text
from labwright.core.errors import BadInput
from labwright.core.event_log import EventLog
from labwright.core.events import Decider, Steered
from labwright.core.files import write_json
from labwright.core.records import read_record
from labwright.core.run_folder import RunFolder, RunState
from labwright.core.stages import Stage, stage_number
from labwright.pipeline.prompts import render
from labwright.pipeline.rewind import visited_stages
from labwright.pipeline.steering.decision_log import is_registered, record_acts, standing_rejections

MAX_CHARACTERS = 20_000


def guide(run: str | os.PathLike[str], advice: str, stage: str | int | None = None, *, by: Decider = "person") -> str:
    """Leave advice for one stage, or for all, even while the run is working."""
    said, passed = leave_advice(run, advice, stage, by=by)
    if passed:
        said += f" The run has already come to that stage; `resume --from-stage {Stage(passed).name}` does it again."
    return said


def leave_advice(
    run: str | os.PathLike[str], advice: str, stage: str | int | None = None, *, by: Decider = "person"
) -> tuple[str, int | None]:
    """Put advice in a run's inbox. Return when it will be read, and its stage if the run has come to that already."""
    folder, act = RunFolder.open(Path(run)), advice_for(stage, advice, by)
    state = folder.state
    if state.kind != "research":
        raise BadInput(f"{run} is no research run, so it has no model to advise.")
    act.text, act.after_registration = without_private_values(act.text, folder), is_registered(state)
    try:
        write_json(_inbox(folder) / f"{act.id}.json", act)
    except OSError as error:
        raise BadInput(f"{run} cannot be written to: {error.strerror}.", "Work on a copy.") from error
    if act.stage is None:
        return "The advice reaches every conversation that begins from now on.", None
    said = f"The advice reaches the conversations of {Stage(act.stage).name} that begin from now on."
    return said, act.stage if act.stage in visited_stages(state) else None


def advice_for(stage: str | int | None, advice: str, by: Decider) -> Steered:
    """Check advice and its stage, and make the record of it."""
    number = None if stage is None else stage_number(stage)
    if number and not takes_advice(number):
        raise BadInput(f"{number.name} is carried out or checked by code, so it takes no advice.", "Name another.")
    return Steered(action="advise", by=by, stage=number, text=check_user_text(advice, "advice"))


def check_user_text(text: str, what: str) -> str:
    """Return a user's text stripped, or raise BadInput if it is empty or too long. `what` names it."""
    if not text.strip():
        raise BadInput(f"The {what} is empty.")
    if len(text) > MAX_CHARACTERS:
        raise BadInput(f"The {what} is over {MAX_CHARACTERS:,} characters, which is the limit.")
    return argument_text(text.strip())


def without_private_values(text: str, folder: RunFolder) -> str:
    """Put the run's pseudonyms in what a person tells the model."""
    if not (folder.state.pseudonyms and folder.state.pseudonyms.key):
        return text
    from labwright.pipeline.intake.pseudonyms import with_pseudonyms  # Few runs need all that it loads.

    return with_pseudonyms(text, folder)


def take_advice(folder: RunFolder, log: EventLog) -> None:
    """Move advice from the inbox into the run's state and log. The caller holds the folder."""
    files = {path: _read(path) for path in _inbox(folder).glob("*.json")}
    known = {act.id for act in folder.state.steering}
    if files:
        record_acts(
            folder, log, *sorted((act for act in files.values() if act.id not in known), key=lambda act: act.time)
        )
    for path in files:
        path.unlink()


def rejections(state: RunState, stage: Stage) -> list[Steered]:
    """List the rejections for which this stage is being redone."""
    return [
        act
        for act in standing_rejections(state)
        if act.stage and Stage(act.stage).after_rejection <= stage <= act.stage
    ]


def is_advised(state: RunState, stage: Stage) -> bool:
    """Whether there is advice for this very stage, or a rejection that it has yet to answer."""
    advised = any((act.action, act.stage) == ("advise", stage) for act in state.steering)
    return advised or any(act.stage == stage for act in standing_rejections(state))


def with_advice(state: RunState, stage: Stage, role: str, prompt: str, is_new: Callable[[str], bool]) -> str:
    """Append the advice and the reasons for rejection that this conversation has not had. Checkers get none."""
    if role in ("checker", "auditor") or stage == Stage.citation_verify:
        return prompt
    given = (act for act in state.steering if act.action == "advise" and act.stage in (None, stage))
    advice = [act.text for act in given if is_new(f"advice {act.id}")]
    rejected = [
        (Stage(act.stage).label, act) for act in rejections(state, stage) if act.stage and is_new(f"rejection {act.id}")
    ]
    if not (advice or rejected):
        return prompt
    # A reviewer is to judge the new work, and would confuse it with the old.
    return f"{prompt}\n\n{render('_steering', advice=advice, rejected=rejected, show=role != 'reviewer')}"


def takes_advice(stage: Stage) -> bool:
    """Whether a stage can be advised. Code takes none, and nobody may talk the check of the citations round."""
    return not stage.row.by_code and stage != Stage.citation_verify


def _inbox(folder: RunFolder) -> Path:
    # The manifest leaves logs/ out, so a finished run that has been given advice still verifies.
    return folder.logs / "inbox"


def _read(path: Path) -> Steered:
    return read_record(path, Steered, "Delete it, and give the advice again.")
