"""The literature stages: write queries, collect and screen works, quote evidence from them, and sum it up."""

import re
from functools import partial

from labwright.core.concurrency import side_by_side
from labwright.core.errors import RunFailed
from labwright.core.files import slug
from labwright.core.stages import Stage
from labwright.llm import Rejected
from labwright.pipeline.researcher import ask_researcher
from labwright.pipeline.run import Run
from labwright.pipeline.stages.literature.candidates import gather_candidates
from labwright.pipeline.stages.literature.full_texts import ABSTRACT, has_literature, library_of, sources_of
from labwright.pipeline.stages.literature.outputs import (
    Candidates,
    EvidenceSheet,
    Searches,
    Shortlist,
    Synthesis,
    TopicReview,
)
from labwright.pipeline.stages.literature.quotations import check_quotations, settle_quotations, summarise
from labwright.pipeline.stages.literature.report import describe_search_failures
from labwright.pipeline.stages.literature.screening import accept_choices, screen
from labwright.pipeline.stages.scope.outputs import Scope, Subtopic, Subtopics
from labwright.pipeline.steering.advice import rejections
from labwright.pipeline.tools.paper_tools import PaperToolsWithPages
from labwright.pipeline.workflow import stage

_SEARCH_AGAIN = (
    f"Resume with --from-stage {Stage.search_strategy.name} for other queries, or start a new run that gives "
    "papers with --papers."
)


async def _check_queries(run: Run, searches: Searches) -> None:
    count = len(run.every(Subtopics)[-1].subtopics)
    if len(searches.queries) != count or not all(searches.queries):
        raise Rejected(f"Give {count} lists of queries, one for each subtopic.")
    if run.settings.service_urls and not all(re.search(r"[A-Za-z]{3}", " ".join(topic)) for topic in searches.queries):
        raise Rejected("Each subtopic needs a query in English.")


async def _accept_queries(run: Run, searches: Searches) -> Searches:
    await _check_queries(run, searches)
    return searches


@stage(accept=_accept_queries)
async def search_strategy(run: Run, scope: Scope, parts: Subtopics) -> Searches:
    if not (parts.subtopics and has_literature(run)):
        return Searches(queries=[[] for _ in parts.subtopics])
    return await _ask_for_queries(run, scope, parts, tried=[])


async def _ask_for_queries(run: Run, scope: Scope, parts: Subtopics, tried: list[list[str]]) -> Searches:
    online = bool(run.settings.service_urls)
    return await run.ask(
        "literature_reviewer",
        Searches,
        template="search_strategy",
        check=partial(_check_queries, run),
        web=online and run.settings.web_search,
        brief=scope.brief,
        subtopics=parts.subtopics,
        online=online,
        tried=tried,
    )


@stage()
async def literature_collect(run: Run, scope: Scope, parts: Subtopics, searches: Searches) -> Candidates:
    if rejections(run.state, run.stage) and run.settings.service_urls:
        tried = earlier.queries if (earlier := run.latest(Candidates)) else searches.queries
        more = await _ask_for_queries(run, scope, parts, tried)
        queries = [list(dict.fromkeys(new + old)) for new, old in zip(more.queries, tried, strict=True)]
        searches = more.model_copy(update={"queries": queries, "leads": more.leads + searches.leads})
    candidates = await gather_candidates(run, scope.brief.goal, searches)
    failed = describe_search_failures(candidates.log)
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
        if failed:
            raise RunFailed(cause, "Resume the run when the services can be reached.")
        raise RunFailed(cause, _SEARCH_AGAIN, resumable=False, code="no_sources")
    return candidates


@stage(accept=accept_choices)
async def literature_screen(run: Run, scope: Scope, candidates: Candidates) -> Shortlist:
    shortlist = await screen(run, scope.brief, candidates.records)
    run.write("shortlist.json", shortlist.decisions)
    if shortlist.no_full_text:
        run.say(f"No full text could be had for: {', '.join(sorted(shortlist.no_full_text))}.")
    if scope.brief.kind == "review" and not shortlist.sources:
        cause = "No work that was supplied or found both bears on the question and can be read."
        raise RunFailed(cause, _SEARCH_AGAIN, resumable=False, code="no_sources")
    return shortlist


@stage()
async def knowledge_extract(
    run: Run, scope: Scope, parts: Subtopics, candidates: Candidates, shortlist: Shortlist
) -> EvidenceSheet:
    documents = sources_of(run)
    if sheet := run.saved_answer(EvidenceSheet):
        for review in sheet.reviews:  # the user may have dropped a source at the gate
            review.evidence = [item for item in review.evidence if item.source in documents]
            run.write("lit_review_1_supplied_papers.md", review.review)
    else:
        whole = Subtopic(title="The question", question=scope.brief.goal), [scope.brief.goal]
        topics = list(zip(parts.subtopics, candidates.queries, strict=True)) or [whole]
        sheet = await _read_side_by_side(run, scope, shortlist, topics if documents else [])
    run.write("evidence_sheet.json", sheet.quotations)
    return sheet


async def _read_side_by_side(
    run: Run, scope: Scope, shortlist: Shortlist, topics: list[tuple[Subtopic, list[str]]]
) -> EvidenceSheet:
    documents = sources_of(run)
    paper_tools = PaperToolsWithPages(run, documents)

    async def check(review: TopicReview) -> None:
        check_quotations(review.evidence, documents)

    async def read(number: int, subtopic: Subtopic, queries: list[str]) -> TopicReview:
        passages = (found for query in queries for found in paper_tools.index.search(query, limit=4, per_source=2))
        review = await run.ask(
            "literature_reviewer",
            TopicReview,
            label=f"subtopic-{number}",
            tools=paper_tools.tools,
            check=check,
            brief=scope.brief,
            subtopic=subtopic,
            kept=[decision for decision in shortlist.decisions if decision.keep],
            pages={key: len(document.pages) for key, document in documents.items() if document.file != ABSTRACT},
            passages=list(dict.fromkeys(passages)),
        )
        run.write(f"lit_review_{number}_{slug(subtopic.title)}.md", review.review)
        return review

    sheet = EvidenceSheet(reviews=await side_by_side(read(number, *topic) for number, topic in enumerate(topics, 1)))
    settle_quotations(sheet, documents)
    return sheet


async def _accept_synthesis(run: Run, result: Synthesis) -> Synthesis:
    run.write("synthesis.md", "\n".join([result.known, "", *(f"- {gap}" for gap in result.gaps)]))
    return result


@stage(accept=_accept_synthesis)
async def synthesis(run: Run, scope: Scope, sheet: EvidenceSheet) -> Synthesis:
    """Sum up the literature by joining the readers' reviews, or by asking a model if this stage has guidance."""
    result = summarise(sheet)
    if sheet.reviews and run.has_guidance():
        result = await ask_researcher(run, "lead", Synthesis, brief=scope.brief, reviews=sheet.reviews)
        run.note_as_known(synthesis=result)
    return await _accept_synthesis(run, result)
