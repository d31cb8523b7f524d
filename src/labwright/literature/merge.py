"""Makes one record of the several that services give for a work, and of a preprint and its published version."""

from collections.abc import Iterable

from labwright.literature.duplicates import Description, group_by_work, may_join
from labwright.literature.identity import words
from labwright.literature.sources.client import SOURCES
from labwright.literature.sources.work import Work


def description_of(work: Work) -> Description:
    return Description(work, preprint=work.preprint, from_service=bool(work.services))


def family_name(author: str) -> str:
    """An author's family name: the last word, whether the given names come before it or after a comma."""
    return "".join(words(author.partition(",")[0])[-1:])


def retractions(versions: list[Work]) -> list[Work]:
    """The retracted versions of a work. A withdrawn preprint does not count if the work was printed."""
    is_printed = any(work.doi and not work.preprint for work in versions)
    return [work for work in versions if work.retracted and not (work.preprint and is_printed)]


def merge(works: Iterable[Work]) -> list[Work]:
    records = list(works)
    groups = group_by_work([description_of(work) for work in records])
    return [_combine([records[number] for number in group]) for group in groups]


def merge_into(work: Work, others: Iterable[Work]) -> Work:
    """The work, with what is added by those of the others that are the same work."""
    group = [work]
    for other in others:
        if may_join([description_of(member) for member in group], [description_of(other)]):
            group.append(other)
    return _combine(group)


def _trust_rank(work: Work) -> int:
    """The rank of the most trusted source that gave this record. The user's own record ties with the best."""
    return min((SOURCES[name].trust_rank for name in work.services), default=1)


def _combine(group: list[Work]) -> Work:
    if len(group) == 1:
        return group[0]
    group = sorted(group, key=lambda work: (work.preprint, _trust_rank(work)))
    details = ("year", "venue", "doi", "arxiv")
    return group[0].model_copy(
        update={name: next(filter(None, (getattr(work, name) for work in group)), None) for name in details}
        | {
            "authors": next((work.authors for work in group if work.authors), []),
            "abstract": next((work.abstract for work in group if work.abstract), ""),
            "retracted": bool(retractions(group)),
            "citations": max(work.citations for work in group),
            "open_access": list(dict.fromkeys(url for work in group for url in work.open_access)),
            "services": {name: own for work in reversed(group) for name, own in work.services.items()},
        }
    )
