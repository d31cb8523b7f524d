"""Searches every service, and follows references and citations one hop from the best that each has."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self, get_args

from labwright.core.concurrency import side_by_side
from labwright.core.settings import LiteratureOptions
from labwright.literature.duplicates import match_keys
from labwright.literature.identity import letters
from labwright.literature.merge import merge
from labwright.literature.ranking import rank
from labwright.literature.sources.client import SOURCES, Services
from labwright.literature.sources.source import Direction
from labwright.literature.sources.work import Kind, SearchLogLine, SourceAnswer, Work


@dataclass(frozen=True)
class SearchTargets:
    goal: str
    queries: Sequence[Sequence[str]]
    """For each subtopic."""
    leads: Sequence[str] = ()
    """Titles, which count for nothing unless a service has them."""
    seeds: Sequence[Work] = ()
    """Works with a DOI or an arXiv id, whose links are followed too."""


@dataclass
class Collection:
    works: list[Work] = field(default_factory=list)
    log: list[SearchLogLine] = field(default_factory=list)
    _citing: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def times_cited(self, work: Work) -> int:
        """Count the works, of those whose references were followed, that cite this one."""
        return len({title for mark in match_keys(work) for title in self._citing[mark]})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        whole = cls(merge(work for part in parts for work in part.works), [line for part in parts for line in part.log])
        for mark, titles in (item for part in parts for item in part._citing.items()):
            whole._citing[mark] |= titles
        return whole

    def add(self, kind: Kind, subjects: Sequence[str], answers: Sequence[list[SourceAnswer]]) -> list[Work]:
        """Log each source's answer on each subject, keep the works, and return them."""
        added = []
        pairs = [(subject, answer) for subject, several in zip(subjects, answers, strict=True) for answer in several]
        for subject, answer in pairs:
            added += answer.works
            if kind == "references":
                for key in (key for work in answer.works for key in match_keys(work)):
                    self._citing[key].add(letters(subject))
            counts = {"hits": answer.total, "taken": len(answer.works)}
            self.log.append(
                SearchLogLine(service=answer.service, kind=kind, subject=subject, failure=answer.reason, **counts)
            )
        self.works += added
        return added


async def collect(wanted: SearchTargets, settings: LiteratureOptions) -> Collection:
    """Search every source concurrently, follow citations from the best hits, and merge what is found."""
    async with Services(settings) as services:
        parts = await side_by_side(_from_one(services, name, wanted) for name in settings.service_urls)
    return Collection.joined(parts)


async def _from_one(services: Services, name: str, wanted: SearchTargets) -> Collection:
    part, among = Collection(), [name]
    queries = list(dict.fromkeys(query for topic in wanted.queries for query in topic))
    part.add("search", queries, await side_by_side(services.search(query, among=among) for query in queries))
    if SOURCES[name].all_fields:
        answers = await side_by_side(services.by_title(title, among=among) for title in wanted.leads)
        part.add("lookup", wanted.leads, answers)
    if not SOURCES[name].has_links:
        return part
    found = merge(work for work in part.works if not work.retracted)
    seeds = [found[position] for position in rank(found, wanted.queries, wanted.goal)[: len(wanted.queries)]]
    answers = await side_by_side(
        services.by_doi(seed.doi, among=among) if seed.doi else services.by_arxiv(seed.arxiv or "", among=among)
        for seed in wanted.seeds
    )
    seeds = merge([*seeds, *part.add("lookup", [seed.doi or seed.arxiv or "" for seed in wanted.seeds], answers)])
    for direction in get_args(Direction):
        answers = await side_by_side(services.linked(seed, direction, among=among) for seed in seeds)
        part.add(direction, [seed.title for seed in seeds], answers)
    return part
