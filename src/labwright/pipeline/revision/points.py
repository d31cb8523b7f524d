"""Splits a revision's reviews into points. The model sorts numbered passages, so that code cuts every quotation."""

from pydantic import Field

from labwright.core.concurrency import side_by_side
from labwright.core.schema import Record
from labwright.core.stages import FOR_NEW_RESULTS, Stage
from labwright.llm import Rejected
from labwright.pipeline.paper_inputs import read_paper
from labwright.pipeline.prompts import render
from labwright.pipeline.revision.outputs import Need, Point, describe, requests
from labwright.pipeline.revision.reviews import comments_in, passages_of, read_reviews
from labwright.pipeline.revision.versions import kept_at, version_of
from labwright.pipeline.run import Run
from labwright.pipeline.stages.analysis.stages import may_refine
from labwright.pipeline.stages.review.outputs import Reviews
from labwright.pipeline.stages.writing.outputs import Draft
from labwright.pipeline.text_types import Text


class Part(Record):
    passages: list[int] = Field(min_length=1)
    """Their numbers."""
    needs: Need
    """'experiment' for any change of code: a new result, or a new or redrawn figure."""
    task: Text
    """What exactly would meet the point, or why it asks for nothing."""


class Split(Record):
    parts: list[Part]


async def read_outside_reviews(run: Run, draft: Draft) -> Reviews:
    files = sorted((kept_at(run.root, version_of(run.state) - 1) / "feedback").glob("[0-9]*"))
    paper = read_paper(run, draft.text).text
    found = await side_by_side(
        _split(run, number, file.name.partition("-")[2], review, paper)
        for number, (file, review) in enumerate(zip(files, read_reviews(files), strict=True), start=1)
    )
    reviews = Reviews(reviews={}, outside=[point for points in found for point in points])
    run.write("reviews.md", reviews.markdown(for_a_model=False))
    asked = requests(reviews.outside)
    needed = [describe(number, point) for number, point in asked.items() if point.needs == "experiment"]
    run.say(f"The reviews make {len(asked)} point(s), of which {len(needed)} need an experiment or a figure.")
    if needed and may_refine(run):
        run.send_back(Stage.iterative_refine, render("revision_request", points=needed), only=FOR_NEW_RESULTS)
    return reviews


async def _split(run: Run, number: int, file: str, review: str, paper: str) -> list[Point]:
    passages = dict(enumerate(passages_of(review), start=1))

    async def check(split: Split) -> None:
        named = {passage for part in split.parts for passage in part.passages}
        if unknown := sorted(named - passages.keys()):
            raise Rejected(f"There are no passages {unknown}.")
        if dropped := sorted(passages.keys() - named):
            raise Rejected(f"Every passage must belong to a part, and {dropped} belong to none.")

    split = await run.ask(
        "lead", Split, template="revision_points", label=f"review-{number}", check=check, paper=paper, passages=passages
    )
    return [
        Point(
            file=file,
            quote=_quote(passages, sorted(set(part.passages))),
            needs=part.needs,
            task=part.task,
            comments=comments_in(file, [passages[number] for number in part.passages]),
        )
        for part in sorted(split.parts, key=lambda part: min(part.passages))
    ]


def _quote(passages: dict[int, str], numbers: list[int]) -> str:
    """Join the numbered passages, marking each gap between them."""
    parts = []
    for number in numbers:
        if number != numbers[0] and number - 1 not in numbers:
            parts.append("[…]")
        parts.append(passages[number])
    return " ".join(parts)
