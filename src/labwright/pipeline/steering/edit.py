"""Applies a person's edit of a stage's output, as a new visit to that stage. What follows is redone."""

import asyncio
import difflib
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from labwright.core.errors import BadInput, RunFailed
from labwright.core.events import Decider, Steered
from labwright.core.files import write_text
from labwright.core.run_folder import Return, RunFolder, RunState, Visit
from labwright.core.schema import Record
from labwright.core.settings import Settings
from labwright.core.stages import Stage, stage_number
from labwright.core.text import read_user_text
from labwright.pipeline.blinding.folders import is_hidden
from labwright.pipeline.history import BEGIN_A_ROUND, OUTPUT_FILE
from labwright.pipeline.prompts import as_yaml
from labwright.pipeline.rewind import (
    drop_visits,
    has_visited_since,
    require_this_version,
    unseal,
    visited_stages,
)
from labwright.pipeline.run import Run
from labwright.pipeline.stages.literature.outputs import Choices
from labwright.pipeline.stages.writing.outputs import Draft
from labwright.pipeline.steering.artifacts import (
    as_text,
    editable_part,
    from_text,
    history_of,
    markdown_field,
    subject_of,
)
from labwright.pipeline.steering.decision_log import is_registered, record_acts
from labwright.pipeline.steering.decisions import open_to_steer
from labwright.pipeline.steering.paper_edit import edited_draft, save_for_editing
from labwright.pipeline.workflow import stages_of
from labwright.stats.decisions import BUDGET

MAX_CHARACTERS = 1_000_000
MAX_FILE_MB = 200


@dataclass(frozen=True)
class Editable:
    """A stage's output, with the part of it that may be edited and that part's text."""

    visit: Visit
    output: Record
    part: Record
    text: str
    unfinished: Path
    """Where an edit lies until it has been accepted."""


def editable(folder: RunFolder, stage: str | int | None = None) -> Editable:
    """Return a stage's output as text to edit. By default, that of the stage that finished last."""
    if folder.state.kind != "research" or not folder.state.finished:
        raise BadInput("The run has made nothing that can be edited.")
    number = folder.state.finished[-1].stage if stage is None else stage_number(stage)
    if (subject := subject_of(history_of(folder), number)) is None:
        raise BadInput(f"The run has not finished {Stage(number).name}, so there is nothing of it to edit.")
    visit, output = subject
    if (part := editable_part(output)) is None:
        raise BadInput(
            f"What {Stage(number).name} made, {Stage(number).label}, cannot be edited.",
            "Reject it with a reason, or give advice with `guide` and resume with --from-stage.",
        )
    require_this_version(folder.state, folder.state.finished.index(visit))
    name = f"stage-{visit.stage:02}_v{visit.version}.{'md' if markdown_field(part) else 'yaml'}"
    return Editable(visit, output, part, as_text(part), folder.logs / "edits" / name)


def edit(
    run: str | os.PathLike[str],
    text: str | os.PathLike[str],
    stage: str | int | None = None,
    *,
    by: Decider = "person",
    at: Visit | None = None,
    alpha: float | None = None,
) -> str:
    """Put `text` in place of what a stage made, if it passes the checks that the model's reply had to pass.

    A `pathlib.Path` stands for that file. The paper may also come as it was printed, in Markdown or as a Word file.
    `alpha` sets the significance level, up to 0.5, and one round of hypotheses. It is taken only with an edit of the
    first plan, while that waits at its gate and no code has been written. It runs an event loop of its own, so from a
    notebook or asynchronous code call it in a thread.
    """
    content = text.removeprefix("\ufeff").replace("\r\n", "\n") if isinstance(text, str) else _read(Path(text))
    if isinstance(content, str) and len(content) > MAX_CHARACTERS:
        raise BadInput(f"The edit is over {MAX_CHARACTERS:,} characters, which is the limit.")
    with open_to_steer(run) as (folder, log):
        found = editable(folder, stage)
        if isinstance(content, bytes) and not isinstance(found.part, Draft):
            raise BadInput(f"A Word file is an edit of the paper, and this is {Stage(found.visit.stage).label}.")
        if at and at != found.visit:
            raise BadInput(
                "The run has changed since you began to edit.",
                f"Your text is in {folder.logs / 'edits'}.",
                code="edit_outdated",
            )
        settings = _with_level(folder.state, found, alpha)
        if isinstance(content, str):
            if "\0" in content:
                raise BadInput("The edit is not text: it holds a null character.")
            write_text(found.unfinished, text if isinstance(text, str) else content)
        found.unfinished.parent.mkdir(parents=True, exist_ok=True)
        before = RunFolder(folder.root, folder.state.model_copy(deep=True))
        drop_visits(before, before.state.finished.index(found.visit))
        with tempfile.TemporaryDirectory(dir=found.unfinished.parent) as scratch:
            place = Path(scratch, "stage")
            try:
                edited, notices = _edited(folder, found, content, by)
                if not (diff := _diff(found.text, as_text(edited)) + _level_diff(folder.state.settings, settings)):
                    found.unfinished.unlink(missing_ok=True)
                    return " ".join(["Nothing was changed.", *notices])
                shutil.copytree(folder.path(found.visit), place, symlinks=True)
                for derived in place.glob("*.md"):
                    derived.unlink()
                editor = Run(before, stages_of(before.state), log)
                editor.begin(found.visit, place)
                asyncio.run(_accept(editor, edited))
            except BadInput as error:
                kept = f"Your text is kept in {found.unfinished}." if isinstance(content, str) else ""
                remedy = f"{error.remedy} {kept}".strip()
                raise BadInput(error.cause, remedy, code="edit_refused", facts={"advice": error.remedy}) from error
            act = Steered(action="edit", by=by, stage=found.visit.stage, detail=diff)
            _install(folder, place, found.visit, editor.going_back, act)
        folder.state.settings = settings
        record_acts(folder, log, act)
        unseal(folder)
        found.unfinished.unlink(missing_ok=True)
        return " ".join([folder.state.message, *notices])


def may_change_the_level(state: RunState) -> bool:
    """Whether the first plan waits at its gate, so that no result can have guided the choice of a level."""
    at_the_plan = state.waiting and state.finished[-1].stage == Stage.experiment_design
    return at_the_plan and not state.parent and max(state.versions) == Stage.experiment_design


def _with_level(state: RunState, found: Editable, alpha: float | None) -> Settings:
    if alpha is None:
        return state.settings
    if not (may_change_the_level(state) and found.visit == state.finished[-1]):
        raise BadInput("The significance level can be changed only at the first plan's gate, before any code exists.")
    return state.settings.changed({"alpha": alpha, "max_iterations": 1})


def _level_diff(old: Settings, new: Settings) -> str:
    said = [
        f"Significance level: {each.alpha or BUDGET:g}, over at most {each.max_iterations} round(s)\n"
        for each in (old, new)
    ]
    return _diff(*said)


def save_editable(folder: RunFolder, file: Path, stage: str | int | None = None) -> None:
    """Write the paper as it stands into a new Word or Markdown file, which `edit` takes back."""
    found = editable(folder, stage)
    if not isinstance(found.part, Draft):
        raise BadInput(f"Only the paper can be saved so, and this is {Stage(found.visit.stage).label}.", "Use --print.")
    if file.suffix.lower() not in (".docx", ".md") or file.exists() or not file.parent.is_dir():
        raise BadInput(f"{file} is not the name of a new .docx or .md file, in a folder that exists.")
    save_for_editing(history_of(folder), found.part, file)


def _read(file: Path) -> bytes | str:
    """Read an edited file: a Word document as it is, and any other as text."""
    if not file.is_file():
        raise BadInput(f"{file} is not a file.")
    if file.suffix.lower() in (".doc", ".odt", ".rtf", ".pages", ".pdf"):
        raise BadInput(f"An edit cannot be read from a {file.suffix} file.", "Save it as .docx.")
    if file.stat().st_size > MAX_FILE_MB * 1e6:
        raise BadInput(f"{file} is over {MAX_FILE_MB} MB, which is the limit.")
    return file.read_bytes() if file.suffix.lower() == ".docx" else read_user_text(file)


def _edited(folder: RunFolder, found: Editable, content: bytes | str, by: Decider) -> tuple[Record, list[str]]:
    """Make a record of an edit, with notices for whoever made it."""
    if isinstance(found.part, Draft):
        return edited_draft(history_of(folder), found.visit, found.part, content, by)
    return from_text(str(content), found.part), []


async def _accept(run: Run, edit: Record) -> None:
    """Put the edit through the stage's own checks, and save what the stage makes of it."""
    from labwright.llm import Rejected

    accept = run.stages[run.stage].accept
    try:
        if accept is None:
            raise Rejected(f"In this run {run.stage.name} has nothing to propose, so it cannot be edited.")
        if not isinstance(edit, Choices | Draft):  # their own checks know what in them was retrieved
            run.refuse_recalled_works(as_yaml(edit))
        run.write(OUTPUT_FILE, await accept(run, edit))
    except (Rejected, RunFailed) as error:
        raise BadInput(f"The edit was not accepted. {getattr(error, 'cause', error)}") from error
    finally:
        await run.close()


def _diff(old: str, new: str) -> str:
    return "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), "before", "after"))


def _install(folder: RunFolder, place: Path, old: Visit, going_back: Return | None, act: Steered) -> None:
    """Make `place` the stage's latest visit. Until the caller saves the state, the old one stands."""
    state, stage = folder.state, old.stage
    kept = state.finished.index(old)
    later = visited_stages(state)[kept + 1 :]
    still_waiting = state.waiting and not later
    planning = state.waiting and {stage, *later} <= set(BEGIN_A_ROUND)
    act.after_registration = is_registered(state) and not planning
    visit = folder.next_visit(stage)
    folder.save()
    place.rename(folder.path(visit))
    drop_visits(folder, kept)
    # A pilot's results are results too, for a plan that is changed in their light.
    had_a_pilot = has_visited_since(state, Stage.code_generation, kept) and not is_hidden(state)
    state.redone_after_results |= stage <= Stage.experiment_design and had_a_pilot
    state.finished.append(visit)
    if going_back:
        state.returns.append(going_back)
    act.version, state.waiting = visit.version, still_waiting
    state.stage = Stage(stage).name
    redone = " The stages after it will be redone." if later else ""
    state.set_status("paused", f"Edited: {Stage(stage).label}.{redone}")
