"""Turns a stage's output into text that a person can read and edit, and back."""

import json
from typing import TypeVar

from labwright.core.errors import BadInput
from labwright.core.records import dump_yaml, parse_yaml
from labwright.core.run_folder import RunFolder, Visit
from labwright.core.schema import Record, explaining
from labwright.core.stages import Stage
from labwright.pipeline.history import History
from labwright.pipeline.stages.analysis.outputs import ResearchDecision
from labwright.pipeline.stages.design.outputs import Registration, Theory
from labwright.pipeline.stages.literature.outputs import Choice, Choices, Searches, Shortlist, Synthesis
from labwright.pipeline.stages.scope.outputs import Scope, Subtopics
from labwright.pipeline.stages.writing.outputs import Draft, Outline

T = TypeVar("T", bound=Record)
_JUDGE_THE_DRAFT = (Stage.peer_review, Stage.quality_gate, Stage.export_publish, Stage.citation_verify)


def history_of(folder: RunFolder) -> History:
    return History(folder)


def subject_of(run: History, stage: int) -> tuple[Visit, Record] | None:
    """Return the visit and the output that a decision on this stage is about.

    That is its latest visit, or the draft's if the stage judges the draft.
    """
    own = [visit for visit in run.state.finished if visit.stage == stage]
    if not own:
        return None
    visit = run.visits(Draft)[-1] if stage in _JUDGE_THE_DRAFT else own[-1]
    kind = run.stages[visit.stage].makes
    return visit, run.every(kind)[run.visits(kind).index(visit)]


def editable_part(output: Record) -> Record | None:
    """Return the part of an output that the model proposed, if any. What code derived cannot be edited."""
    match output:
        case Scope():
            return output.brief
        case Registration():
            return output.design
        case Shortlist():
            return Choices(
                sources=[
                    Choice(key=item.source.key, title=item.source.title, keep=item.keep, reason=item.reason)
                    for item in output.decisions
                ]
            )
        case Subtopics() | Searches() | Synthesis() | Theory() | ResearchDecision() | Outline() | Draft():
            return output
    return None


def markdown_field(part: Record) -> str | None:
    """Name the field that is edited as Markdown, or return None if the record is edited as YAML."""
    return {Draft: "text", Outline: "outline"}.get(type(part))


def as_text(part: Record) -> str:
    if field := markdown_field(part):
        return f"{getattr(part, field).rstrip()}\n"
    content = part.model_dump(mode="json", exclude_defaults=True)
    return dump_yaml(content, width=110)


def from_text(text: str, original: T) -> T:
    if field := markdown_field(original):
        content = original.model_dump(mode="json") | {field: text}
    else:
        content = parse_yaml(text, "The edit", aliases=False)
    try:
        with explaining("The edit does not fit the format"):
            return type(original).model_validate_json(json.dumps(content))
    except (TypeError, RecursionError) as error:
        raise BadInput(f"The edit is not valid YAML: {error}.") from error
