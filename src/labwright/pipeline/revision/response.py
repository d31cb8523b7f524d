"""Writes the point-by-point response to the reviews, which can name only changes that code found."""

from pathlib import Path
from typing import Literal

from labwright.core.files import hash_value, write_json, write_text
from labwright.core.markdown import escape_line, unescape_markdown
from labwright.core.schema import Record
from labwright.evidence.claims.draft import check_claims
from labwright.evidence.fact_listing import catalogue
from labwright.llm import Rejected
from labwright.paper.parse import read_draft
from labwright.paper.render.bibliography import with_author_years
from labwright.paper.render.escape import clean
from labwright.pipeline.code_listing import code_that_ran
from labwright.pipeline.paper_inputs import gather_evidence, gather_materials, latest_account
from labwright.pipeline.revision.changes import Pair
from labwright.pipeline.revision.outputs import ANSWERS_FILE, AnsweredPoint, Answers, Point, describe, requests
from labwright.pipeline.revision.versions import version_of
from labwright.pipeline.run import Run
from labwright.pipeline.stages.experiment.outputs import Execution
from labwright.pipeline.stages.review.outputs import Reviews
from labwright.pipeline.stages.writing.outputs import Draft
from labwright.pipeline.text_types import Text

# The paper's checks read only a whole paper.
_FRONT = "# Response\n\n## Abstract\n\nAnswers to the reviews.\n\n## Answers\n\n"


class Answer(Record):
    point: int
    outcome: Literal["met", "partly met", "not met"]
    changes: list[str]
    """The ids of the changes that were made for it."""
    reply: Text
    """One paragraph to the reviewer."""


class Response(Record):
    responses: list[Answer]


async def respond(run: Run, pairs: list[Pair], trials: dict[str, str], out: Path) -> None:
    """Write the response into `out`: as a letter, and as a record."""
    points = run.every(Reviews)[-1].outside
    asked, changed = requests(points), {pair.id: pair for pair in pairs if pair.id}
    answers = await _ask(run, asked, changed, trials) if asked else []
    run.write("response.json", answers)
    parts = [
        f"# Response to the reviews of version {version_of(run.state) - 1}",
        "A language model wrote the answers. Code cut the quotations from the reviews, printed the numbers, and found "
        "the changes by comparing the two versions. difference.html shows them all in place.",
    ]
    for answer in answers:
        point = asked[answer.point]
        parts += [f"## Point {answer.point}: {answer.outcome}", _quoted(point), answer.reply]
        listed = (
            _listed(run, changed[name]) if name in changed else f"- {escape_line(trials[name])}."
            for name in answer.changes
        )
        parts.append("\n".join(listed) or "Nothing was changed for this point.")
    if rest := [_quoted(point) for point in points if point.needs == "nothing"]:
        parts += ["## Taken to ask for nothing", *rest]
    write_text(out / "response.md", "\n\n".join(parts) + "\n")
    answered = [_answered(run, asked[answer.point], answer, changed) for answer in answers]
    answered += [
        AnsweredPoint(comments=point.comments, quote=point.quote, outcome="asks for nothing", reply=point.task)
        for point in points
        if point.needs == "nothing"
    ]
    write_json(out / ANSWERS_FILE, Answers(points=answered))


def _answered(run: Run, point: Point, answer: Answer, changed: dict[str, Pair]) -> AnsweredPoint:
    blocks = (block for name in answer.changes if name in changed and (block := changed[name].new))
    return AnsweredPoint(
        comments=point.comments,
        quote=point.quote,
        outcome=answer.outcome,
        reply=unescape_markdown(answer.reply),
        changed=[unescape_markdown(_shown(run, block.text)) for block in blocks],
    )


async def _ask(run: Run, asked: dict[int, Point], changed: dict[str, Pair], trials: dict[str, str]) -> list[Answer]:
    evidence = gather_evidence(run)
    results = {*trials, *(pair.id for pair in changed.values() if pair.block.exhibit and "caption" not in pair.how)}

    async def check(response: Response) -> None:
        if sorted(answer.point for answer in response.responses) != list(asked):
            raise Rejected(f"Give exactly one answer to each of the points {list(asked)}.")
        for answer in response.responses:
            if unreal := [name for name in answer.changes if name not in changed and name not in trials]:
                raise Rejected(f"Point {answer.point}: {', '.join(unreal)} did not change. Name only listed changes.")
            if answer.outcome != "not met" and not answer.changes:
                raise Rejected(f"Point {answer.point} names no change, so its outcome is 'not met'.")
            needs_results = answer.outcome == "met" and asked[answer.point].needs == "experiment"
            if needs_results and results.isdisjoint(answer.changes):
                raise Rejected(
                    f"Point {answer.point} needs new trials, a figure or a table; words meet it only partly."
                )
            _printed(run, answer)
        if evidence.tables:
            text = "\n\n".join(answer.reply for answer in response.responses)
            ask = run.asker("checker", f"response-{hash_value(text)[:8]}")
            if findings := (await check_claims(ask, text, evidence, code_that_ran(run))).findings:
                raise Rejected("The record does not bear these out:\n" + "\n".join(item.message for item in findings))

    response = await run.ask(
        "writer",
        Response,
        template="revision_response",
        label="response",
        check=check,
        points=[describe(number, point) for number, point in asked.items()],
        changes=changed,
        trials=trials,
        catalogue=catalogue(evidence),
        account=latest_account(run) if run.of_this_version(Execution) else "",
        notes=dict.fromkeys(draft.answer for draft in run.of_this_version(Draft)),
    )
    answers = sorted(response.responses, key=lambda answer: answer.point)
    return [answer.model_copy(update={"reply": _printed(run, answer)}) for answer in answers]


def _printed(run: Run, answer: Answer) -> str:
    reading = read_draft(_FRONT + clean(answer.reply), gather_materials(run))
    if reading.faults:
        raise Rejected(f"Point {answer.point}: " + " ".join(fault.message for fault in reading.faults))
    return _shown(run, reading.text.removeprefix(_FRONT))


def _shown(run: Run, text: str) -> str:
    return escape_line(with_author_years(text, gather_materials(run).evidence.sources))


def _listed(run: Run, pair: Pair) -> str:
    return f"- [{_shown(run, pair.title)}](difference.html#{pair.id}): “{_shown(run, pair.block.text)}”"


def _quoted(point: Point) -> str:
    return f"> “{escape_line(point.quote)}” ({escape_line(point.file)})"
