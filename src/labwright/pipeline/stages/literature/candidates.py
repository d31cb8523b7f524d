"""Joins the user's library with what the services have, and picks which of the latter are worth screening."""

from collections import defaultdict
from datetime import UTC, datetime

from labwright.literature.collect import SearchTargets, collect
from labwright.literature.duplicates import match_keys, same_work
from labwright.literature.identity import words
from labwright.literature.library import LibraryEntry
from labwright.literature.merge import description_of, family_name
from labwright.literature.passage_search import PassageIndex
from labwright.literature.ranking import rank
from labwright.literature.sources.client import is_titled
from labwright.literature.sources.work import Work
from labwright.pipeline.run import Run
from labwright.pipeline.stages.literature.full_texts import library_of
from labwright.pipeline.stages.literature.outputs import Candidate, Candidates, Searches

_SCREENED_FOR_EACH_KEPT = 3
_SEEDS = 2


async def gather_candidates(run: Run, goal: str, searches: Searches) -> Candidates:
    queries, room = searches.queries, run.settings.max_sources * _SCREENED_FOR_EACH_KEPT
    library = library_of(run)
    usable = [entry for entry in library if not entry.error]
    entries = [usable[position] for position in rank([_as_work(entry) for entry in usable], queries or [[goal]], goal)]
    seeds = [work for work in map(_as_work, entries) if work.doi or work.arxiv][:_SEEDS]
    found = await collect(SearchTargets(goal, queries, searches.leads, seeds), run.settings)

    by_key: defaultdict[str, list[Work]] = defaultdict(list)
    for work in found.works:
        for mark in match_keys(work):
            by_key[mark].append(work)
    matches = {entry.source.key: match for entry in entries if (match := _matching_work(entry, by_key))}
    unreadable = _unreadable(library, matches)
    entries = [entry for entry in entries if not (entry.source.key in matches and matches[entry.source.key].retracted)]
    terms = " ".join(query for topic in queries for query in topic)
    records = [_supplied(entry, matches.get(entry.source.key), terms) for entry in entries]

    own = {id(match) for match in matches.values()}
    others = [work for work in found.works if id(work) not in own]
    sound = [work for work in others if not work.retracted]
    ranked = [sound[position] for position in rank(sound, queries, goal, [found.times_cited(work) for work in sound])]
    # A lead is wanted for what it is, whatever words it uses.
    ranked.sort(key=lambda work: not any(is_titled(work, title) for title in searches.leads))
    keys = {entry.source.key for entry in library}
    return Candidates(
        records=records + [Candidate(key=_new_key(work, keys), work=work) for work in ranked[:room]],
        unreadable=unreadable,
        queries=queries,
        date=datetime.now(UTC).date(),
        log=found.log,
        supplied=len(entries),
        supplied_retracted=len(usable) - len(entries),
        distinct=len(others),
        retracted=len(others) - len(sound),
    )


def _as_work(entry: LibraryEntry) -> Work:
    opening = entry.document.pages[0][:2500] if entry.document else ""
    details = entry.source.model_dump(include={"title", "authors", "year", "venue", "doi", "arxiv"})
    return Work(**details, abstract=entry.abstract or opening)


def _matching_work(entry: LibraryEntry, by_key: dict[str, list[Work]]) -> Work | None:
    """Find the one record from a service that is the same work as the user's. None if none or several fit."""
    own = entry.description
    for mark in own.match_keys:  # the surest first
        fitting = [work for work in by_key.get(mark, []) if same_work(own, description_of(work))]
        if len(fitting) == 1:
            return fitting[0]
    return None


def _unreadable(library: list[LibraryEntry], matches: dict[str, Work]) -> dict[str, str]:
    """Map each unusable or retracted file of the user's to its reasons. A bibliography may have several."""
    reasons: dict[str, list[str]] = {}
    for entry in library:
        if entry.error:
            reasons.setdefault(entry.file, []).append(entry.error)
        elif (match := matches.get(entry.source.key)) and match.retracted:
            reasons.setdefault(entry.file, []).append(f"“{match.title}” has been retracted")
    return {file: "; ".join(several) for file, several in reasons.items()}


def _supplied(entry: LibraryEntry, match: Work | None, terms: str) -> Candidate:
    record = Candidate(
        key=entry.source.key, file=entry.file, work=match or (_as_work(entry) if entry.listings else None)
    )
    if record.work and not record.work.abstract:
        record.work.abstract = entry.abstract
    if document := entry.document:
        record.pages, record.opening = len(document.pages), _opening(document.pages[0])
        record.passages = [str(passage) for passage in PassageIndex([document]).search(terms, limit=1)]
    return record


def _opening(page: str) -> str:
    """Shorten a first page to its top and its foot, where the journal, the year and the DOI often are."""
    return page if len(page) <= 3100 else f"{page[:2500]}\n[…]\n{page[-600:]}"


def _new_key(work: Work, taken: set[str]) -> str:
    name = (family_name(work.authors[0]) if work.authors else "".join(words(work.title)[:1]))[:30]
    key = stem = f"{name if name[:1].isalpha() else 'work'}{work.year or ''}"
    number = 1
    while key in taken:
        key = f"{stem}_{(number := number + 1)}"
    taken.add(key)
    return key
