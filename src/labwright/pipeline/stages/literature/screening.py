"""Has a model choose the relevant works among the candidates, and fetches the texts of those chosen."""

from collections import Counter

from labwright.core.concurrency import side_by_side
from labwright.core.files import write_bytes
from labwright.evidence.facts import Source
from labwright.literature.documents import Document
from labwright.literature.fetch import NotFetched
from labwright.literature.fulltext import FullTextFetcher, with_copies
from labwright.literature.sources.client import Services
from labwright.literature.sources.work import Work
from labwright.llm import Rejected
from labwright.pipeline.history import OUTPUT_FILE
from labwright.pipeline.run import Run
from labwright.pipeline.stages.literature.full_texts import COPIES, abstract_of, documents_of, library_of
from labwright.pipeline.stages.literature.outputs import (
    Candidate,
    Candidates,
    Choices,
    Screened,
    Screening,
    Selection,
    Shortlist,
)
from labwright.pipeline.stages.scope.outputs import Brief, Scope

_DOCUMENTS_AT_ONCE = 15
_SUPPLIED_RECORDS_AT_ONCE = 60


async def screen(run: Run, brief: Brief, records: list[Candidate]) -> Shortlist:
    """Screen every candidate, in batches. Those from the services share one, as they compete for `max_sources`."""
    read = run.saved_answer(Screening)
    if read and {item.source.key for item in read.decisions} == {record.key for record in records}:
        return Shortlist(decisions=_with_details_read(run, read, records), overruled=[])
    documents = _batches([record for record in records if not record.work], _DOCUMENTS_AT_ONCE)
    listed = _batches([record for record in records if record.work and record.file], _SUPPLIED_RECORDS_AT_ONCE) or [[]]
    listed[0] += [record for record in records if not record.file]
    parts = await side_by_side(
        [
            *(_screen_documents(run, brief, batch, number) for number, batch in enumerate(documents)),
            *(_screen_records(run, brief, batch, number) for number, batch in enumerate(listed) if batch),
        ]
    )
    shortlist = Shortlist(decisions=[decision for part in parts for decision in part], overruled=[])
    await _fetch_texts(run, shortlist, {r.key: r.work for r in records if r.work and not r.pages})
    return shortlist


def _batches(records: list[Candidate], size: int) -> list[list[Candidate]]:
    return [records[start : start + size] for start in range(0, len(records), size)]


async def _screen_documents(run: Run, brief: Brief, records: list[Candidate], number: int) -> list[Screened]:
    """Ask a model which supplied papers are relevant, and have it copy their details from their first pages."""
    keys = [record.key for record in records]

    async def check(screening: Screening) -> None:
        if sorted(decision.source.key for decision in screening.decisions) != sorted(keys):
            raise Rejected(f"Give exactly one decision for each of: {', '.join(keys)}.")
        for decision in screening.decisions:
            if decision.keep:
                check_details(run, decision.source)

    label = f"documents-{number + 1}" if number else None
    screening = await run.ask("literature_reviewer", Screening, label=label, check=check, brief=brief, records=records)
    return _with_details_read(run, screening, records)


def check_details(run: Run, source: Source) -> None:
    """Refuse details that a model has given for a supplied paper and that its first pages do not show."""
    front = documents_of(run)[source.key].front()
    details = [source.title, *source.authors, source.year, source.venue, source.doi, source.arxiv]
    if absent := [str(detail) for detail in details if detail and not front.find(str(detail))]:
        raise Rejected(f"The first pages of {source.key} do not show {absent}. Copy it, or leave it out.")


def _with_details_read(run: Run, screening: Screening, records: list[Candidate]) -> list[Screened]:
    """Add what code has read of each supplied paper. A bibliography's details replace the model's."""
    works = {record.key: record.work for record in records if record.work}
    understood = {entry.file: entry.source for entry in library_of(run) if entry.document}
    files = {record.key: record.file or "" for record in records}
    for decision in screening.decisions:
        source, read = decision.source, understood.get(files[decision.source.key], decision.source)
        # Not the DOI: one that code finds on a first page may be that of a paper which this one comments on.
        source.year, source.arxiv = source.year or read.year, source.arxiv or read.arxiv
        # The user may yet keep one that is left out here, and its details were not checked.
        if read.title and not decision.keep:
            decision.source = read.model_copy(update={"key": source.key})
        if source.key in works:
            decision.source = works[source.key].source(source.key)
    return screening.decisions


async def _screen_records(run: Run, brief: Brief, records: list[Candidate], number: int) -> list[Screened]:
    """Ask a model to choose among catalogued works by key. Their details stay as they were retrieved."""
    works = {record.key: record.work for record in records if record.work}
    found, limit = {record.key for record in records if not record.file}, run.settings.max_sources

    async def check(selection: Selection) -> None:
        kept = [item.key for item in selection.kept]
        named = Counter([*kept, *(key for group in selection.excluded for key in group.keys)])
        if wrong := [key for key in named if key not in works or named[key] > 1]:
            raise Rejected(f"These keys are not in the list, or are given twice: {', '.join(wrong)}.")
        if len(found.intersection(kept)) > limit:
            raise Rejected(f"Keep at most {limit}, besides the user's.")

    selection = await run.ask(
        "literature_reviewer",
        Selection,
        template="literature_select",
        label=f"records-{number + 1}" if number else "records",
        check=check,
        brief=brief,
        records=records,
        limit=limit,
    )
    kept = {item.key: item.reason for item in selection.kept}
    reasons = {key: group.reason for group in selection.excluded for key in group.keys} | kept
    return [
        Screened(source=works[key].source(key), keep=key in kept, reason=reasons.get(key, "It was not chosen."))
        for key in kept | works
    ]


async def _fetch_texts(run: Run, shortlist: Shortlist, works: dict[str, Work]) -> None:
    def overrule(decision: Screened, why: str) -> None:
        decision.keep, decision.reason = False, f"It was chosen, but {why}."
        shortlist.overruled = sorted([*shortlist.overruled, decision.source.key])

    async def fetch(decision: Screened) -> None:
        key = decision.source.key
        work = await with_copies(works[key], services)
        if work.retracted:
            overrule(decision, "it has been retracted")
            return
        try:
            copy = await copies.fetch(work)
        except NotFetched as error:
            shortlist.no_full_text[key] = str(error)
            document = abstract_of(key, work)
            # Whatever was said of it could not be checked.
            if not work.abstract:
                overrule(decision, "neither its text nor an abstract was found")
        else:
            document = Document(key=key, file=copy.url, pages=copy.pages)
            write_bytes(run.out / COPIES / f"{key}{copy.path.suffix}", copy.path.read_bytes())
        run.write(f"{COPIES}/{key}.json", document)

    copies = FullTextFetcher(run.settings)
    async with Services(run.settings) as services:
        await side_by_side(fetch(item) for item in shortlist.decisions if item.keep and item.source.key in works)


async def accept_choices(run: Run, choices: Choices) -> Shortlist:
    """Apply a person's choices to the shortlist in the stage's folder."""
    shortlist = Shortlist.model_validate_json((run.out / OUTPUT_FILE).read_bytes())
    sources = {(item.source.key, item.source.title): item for item in shortlist.decisions}
    if sorted((choice.key, choice.title) for choice in choices.sources) != sorted(sources):
        raise Rejected("Change only `keep` and `reason`. Every source must stay, with its key and title.")
    bare = {item.key for item in run.every(Candidates)[-1].records if item.work and not item.work.abstract}
    bare -= {*run.documents, *(path.stem for path in (run.out / COPIES).glob("*.json"))}
    for choice in choices.sources:
        decision = sources[choice.key, choice.title]
        if choice.key in shortlist.overruled and (choice.keep or choice.reason != decision.reason):
            raise Rejected(f"The entry of {choice.key} must stay. {decision.reason}")
        if choice.keep and not decision.keep and choice.key in bare:
            raise Rejected(f"The run has no text of {choice.key}. Reject the shortlist, and ask for it.")
        run.refuse_recalled_works(choice.reason)
        decision.keep, decision.reason = choice.keep, choice.reason
    if not shortlist.sources and run.every(Scope)[-1].brief.kind == "review":
        raise Rejected("A review needs at least one source.")
    run.write("shortlist.json", shortlist.decisions)
    return shortlist
