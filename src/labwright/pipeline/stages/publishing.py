"""Stages 21 to 23: lessons, the deliverables, and the last check before the PDF is released."""

from datetime import date

from labwright.lab.sandbox import remove_tree
from labwright.literature.search import Index
from labwright.models import Rejected
from labwright.paper import Citation, publish
from labwright.pipeline.appendices import write_appendices
from labwright.pipeline.artifacts import (
    CitationVerdict,
    Draft,
    EvidenceSheet,
    Execution,
    Findings,
    Gate,
    Lessons,
    Publication,
    Reviews,
    Verification,
)
from labwright.pipeline.context import Run
from labwright.pipeline.delivery import PDF, deliver, deliver_code, deliver_results
from labwright.pipeline.materials import as_notes, caveats, gather_materials, read_paper
from labwright.pipeline.stage import stage
from labwright.pipeline.stages.writing import describe_reviews, return_to_writer
from labwright.pipeline.tools.shelf import Shelf
from labwright.record.files import write_bytes, write_json, write_text
from labwright.record.schema import Record


class Support(Record):
    number: int
    supported: bool
    quote: str = ""
    """If supported: the words of the source that support it, copied exactly, with no gaps."""
    reason: str = ""
    """If not: what the source does not say."""


class Supports(Record):
    citations: list[Support]


@stage()
async def knowledge_archive(run: Run, draft: Draft, earlier: Lessons | None) -> Lessons:
    paper = read_paper(run, draft.text).text
    setbacks = [*(back.reason for back in run.state.returns), *caveats(run)]
    lessons = earlier or await run.ask("lead", Lessons, paper=paper, setbacks=setbacks)
    sections = {"Findings": lessons.findings, "Lessons": lessons.lessons}
    run.write(
        "lessons.md",
        "\n".join(f"## {name}\n\n" + "".join(f"- {line}\n" for line in lines) for name, lines in sections.items()),
    )
    return lessons


@stage()
async def export_publish(run: Run, draft: Draft, reviews: Reviews, execution: Execution | None) -> Publication:
    out = run.out / "deliverables"
    remove_tree(out)
    materials = gather_materials(run)
    publication = Publication(date=date.today(), appendices=write_appendices(run))
    publish(draft.text, materials, out, notes=as_notes(publication.appendices), date=publication.date)
    if visits := run.visits(Findings):
        deliver_results(run.folder.path(visits[-1]), out)
    if execution:
        deliver_code(run.root, execution.frozen, out)
    write_json(out / "facts.json", materials.evidence)
    answers = [
        item.answer for visit, item in zip(run.visits(Draft), run.every(Draft), strict=True) if visit.stage == 19
    ]
    write_text(out / "reviews.md", "\n\n".join([describe_reviews(reviews), "## The writer's answers", *answers]) + "\n")
    deliver(out, run.folder.deliverables)
    return publication


@stage()
async def citation_verify(run: Run, draft: Draft, gate: Gate, sheet: EvidenceSheet) -> Verification:
    """Release the PDF only if the text of each cited source supports the sentence that cites it."""
    reading = read_paper(run, draft.text)
    verdicts = {(item.source, item.sentence): item for past in run.every(Verification) for item in past.citations}
    cited = {(citation.key, citation.sentence): citation for citation in reading.citations}
    if unjudged := [citation for key, citation in cited.items() if key not in verdicts]:
        verdicts |= {(item.source, item.sentence): item for item in await _judge(run, unjudged, sheet)}
    citations = [verdicts[key] for key in cited]
    failed = [item for item in citations if not item.supported]
    report = Verification(
        passed=not failed,
        numbers=len(reading.numbers),
        claims=gate.claims,
        unchecked_claims=gate.unchecked_claims,
        citations=citations,
    )
    # Redoing this stage alone has emptied deliverables/.
    built = run.folder.path(run.visits(Publication)[-1]) / "deliverables"
    deliver(built, run.folder.deliverables)
    for folder in (run.out, run.folder.deliverables):
        write_json(folder / "verification_report.json", report)
    if failed:
        return_to_writer(run, [f"@{item.source} does not support “{item.sentence}” {item.reason}" for item in failed])
    else:
        write_bytes(run.folder.deliverables / PDF, (built / PDF).read_bytes())
    return report


async def _judge(run: Run, citations: list[Citation], sheet: EvidenceSheet) -> list[CitationVerdict]:
    documents = {citation.key: run.documents[citation.key] for citation in citations}
    indexes = {key: Index([document]) for key, document in documents.items()}

    async def check(reply: Supports) -> None:
        if sorted(item.number for item in reply.citations) != list(range(1, len(citations) + 1)):
            raise Rejected(f"Give exactly one entry for each number from 1 to {len(citations)}.")
        for item in reply.citations:
            key = citations[item.number - 1].key
            if item.supported and (len(item.quote) < 15 or not documents[key].find(item.quote)):
                raise Rejected(f"For number {item.number}, {key} has no passage {item.quote!r}. Quote a few words.")

    passages = (found for item in citations for found in indexes[item.key].search(item.sentence, limit=2))
    reply = await run.ask(
        "checker",
        Supports,
        tools=Shelf(documents).tools,
        check=check,
        citations=citations,
        quotations=[item for item in sheet.quotations if item.source in documents],
        passages=list(dict.fromkeys(passages)),
    )
    return [
        CitationVerdict(
            source=citation.key,
            sentence=citation.sentence,
            supported=item.supported,
            quote=item.quote if item.supported else "",
            page=documents[citation.key].find(item.quote) if item.supported else None,
            reason=item.reason,
        )
        for citation, item in zip(citations, sorted(reply.citations, key=lambda item: item.number), strict=True)
    ]
