"""Stages 3 to 7: from the services and the user's papers to quoted evidence."""

import re

from labwright.core.errors import RunFailed
from labwright.core.files import slug
from labwright.core.tasks import side_by_side
from labwright.literature.documents import Document
from labwright.models import Rejected
from labwright.pipeline.artifacts.literature import (
    Candidates,
    EvidenceSheet,
    Quotation,
    Searches,
    Shortlist,
    Synthesis,
    TopicReview,
)
from labwright.pipeline.artifacts.scope import Scope, Subtopic, Subtopics
from labwright.pipeline.context import Run
from labwright.pipeline.literature.candidates import gather_candidates
from labwright.pipeline.literature.holdings import ABSTRACT, library_of, sources_of
from labwright.pipeline.literature.report import failures
from labwright.pipeline.literature.screening import screen
from labwright.pipeline.stage import stage
from labwright.pipeline.steering.advice import rejections
from labwright.pipeline.tools.shelf import IllustratedShelf

_SEARCH_AGAIN = "Resume with --from-stage 3 for other queries, or start a new run that gives papers with --papers."


@stage()
async def search_strategy(run: Run, scope: Scope, parts: Subtopics) -> Searches:
    if not run.settings.service_urls and all(entry.error for entry in library_of(run)):
        return Searches(queries=[[] for _ in parts.subtopics])
    return await _ask_for_queries(run, scope, parts, tried=[])


async def _ask_for_queries(run: Run, scope: Scope, parts: Subtopics, tried: list[list[str]]) -> Searches:
    online = bool(run.settings.service_urls)

    async def check(searches: Searches) -> None:
        if len(searches.queries) != len(parts.subtopics) or not all(searches.queries):
            raise Rejected(f"Give {len(parts.subtopics)} lists of queries, one for each subtopic.")
        if online and not all(re.search(r"[A-Za-z]{3}", " ".join(topic)) for topic in searches.queries):
            raise Rejected("Each subtopic needs a query in English.")

    return await run.ask(
        "literature_reviewer",
        Searches,
        template="search_strategy",
        check=check,
        web=online and run.settings.web_search,
        brief=scope.brief,
        subtopics=parts.subtopics,
        online=online,
        tried=tried,
    )


@stage()
async def literature_collect(run: Run, scope: Scope, parts: Subtopics, searches: Searches) -> Candidates:
    if rejections(run) and run.settings.service_urls:
        tried = earlier.queries if (earlier := run.latest(Candidates)) else searches.queries
        more = await _ask_for_queries(run, scope, parts, tried)
        queries = [list(dict.fromkeys(new + old)) for new, old in zip(more.queries, tried, strict=True)]
        searches = more.model_copy(update={"queries": queries, "leads": more.leads + searches.leads})
    candidates = await gather_candidates(run, scope.brief.goal, searches)
    failed = failures(candidates.log)
    for warning in (*(f"{file} is left out: {why}." for file, why in candidates.unreadable.items()), *failed):
        run.say(warning, warning=True)
    if merged := [
        item.summary | {"path": item.path.name, "into": entry.source.key}
        for entry in library_of(run)
        for item in entry.merged
    ]:
        run.write("merged.json", merged)
        run.say(f"References that were merged with another entry of their work: {len(merged)}. merged.json lists them.")
    for document in filter(None, (entry.document for entry in library_of(run))):
        run.write(f"text/{document.key}.txt", "\f".join(document.pages))
    if candidates.log:
        run.write("search_log.json", candidates.log)
        run.say(f"Distinct works found: {candidates.distinct}. To be screened: {len(candidates.records)}.")
    if scope.brief.kind == "review" and not candidates.records:
        cause = " ".join(["This question calls for a review, and no literature was found.", *failed])
        remedy = "Resume the run when the services can be reached." if failed else _SEARCH_AGAIN
        raise RunFailed(cause, remedy, resumable=bool(failed))
    return candidates


@stage(gate=True)
async def literature_screen(run: Run, scope: Scope, candidates: Candidates) -> Shortlist:
    shortlist = await screen(run, scope.brief, candidates.records)
    run.write("shortlist.json", shortlist.decisions)
    if shortlist.no_full_text:
        run.say(f"No full text could be had for: {', '.join(sorted(shortlist.no_full_text))}.")
    if scope.brief.kind == "review" and not shortlist.sources:
        cause = "No work that was supplied or found both bears on the question and can be read."
        raise RunFailed(cause, _SEARCH_AGAIN, resumable=False)
    return shortlist


@stage()
async def knowledge_extract(
    run: Run, scope: Scope, parts: Subtopics, candidates: Candidates, shortlist: Shortlist
) -> EvidenceSheet:
    documents = sources_of(run)
    shelf = IllustratedShelf(run, documents)

    async def check(review: TopicReview) -> None:
        if faults := [fault for item in review.evidence if (fault := _locate(item, documents))]:
            raise Rejected("\n".join(faults))

    async def read(number: int, subtopic: Subtopic, queries: list[str]) -> TopicReview:
        passages = (found for query in queries for found in shelf.index.search(query, limit=4, per_source=2))
        review = await run.ask(
            "literature_reviewer",
            TopicReview,
            label=f"subtopic-{number}",
            tools=shelf.tools,
            check=check,
            brief=scope.brief,
            subtopic=subtopic,
            kept=[decision for decision in shortlist.decisions if decision.keep],
            pages={key: len(document.pages) for key, document in documents.items() if document.file != ABSTRACT},
            passages=list(dict.fromkeys(passages)),
        )
        run.write(f"lit_review_{number}_{slug(subtopic.title)}.md", review.review)
        return review

    topics = enumerate(zip(parts.subtopics, candidates.queries, strict=True), start=1) if documents else ()
    sheet = EvidenceSheet(reviews=await side_by_side(read(number, *topic) for number, topic in topics))
    values: dict[tuple[str, str], float | None] = {}
    for item in sheet.quotations:
        _locate(item, documents)
        # Reviewers work apart, and may give one name to different values.
        while item.name and values.setdefault((item.source, item.name), item.value) != item.value:
            item.name += "_b"
    run.write("evidence_sheet.json", sheet.quotations)
    return sheet


def _locate(item: Quotation, documents: dict[str, Document]) -> str | None:
    """Set a quotation's page, or say what is wrong with it."""
    if item.source not in documents:
        return f"{item.source!r} is not one of the sources."
    item.page = documents[item.source].find(item.quote)
    if item.page is None:
        return f"{item.source} does not contain the words {item.quote!r}."
    if item.value is not None and item.value not in (numbers := documents[item.source].numbers_in(item.quote)):
        return (
            f"The value {item.value:.12g} does not stand in digits in the quote {item.quote!r}. Its sign counts, and "
            f"code reads there: {', '.join(f'{number:.12g}' for number in numbers) or 'no number'}."
        )
    return None


@stage()
async def synthesis(run: Run, scope: Scope, sheet: EvidenceSheet) -> Synthesis:
    if not sheet.reviews:
        return Synthesis(known="No literature is available to this study, so none may be cited.", gaps=[])
    result = await run.ask("lead", Synthesis, brief=scope.brief, reviews=sheet.reviews)
    run.write("synthesis.md", "\n".join([result.known, "", *(f"- {gap}" for gap in result.gaps)]))
    return result
