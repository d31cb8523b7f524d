"""Checks references against the literature sources and doi.org. No answer means "unchecked", never "failed"."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from urllib.parse import quote

from labwright.core.concurrency import side_by_side
from labwright.core.schema import Record
from labwright.core.settings import LiteratureOptions
from labwright.evidence.facts import Source
from labwright.literature.bibliography import Reference
from labwright.literature.bibliography.csl import csl_entry
from labwright.literature.fetch import NotFetched, fetch_json
from labwright.literature.merge import retractions
from labwright.literature.references.compare import authors_agree, title_agrees, year_agrees
from labwright.literature.references.verdicts import Check, State
from labwright.literature.sources.client import LABELS, SOURCES, Services
from labwright.literature.sources.work import SourceAnswer, Work

ASPECTS = ("existence", "title", "authors", "year", "retraction")
_FIRST = {name for name, source in SOURCES.items() if source.asked_first}
_OF_ALL_FIELDS = {name for name, source in SOURCES.items() if source.all_fields}


def passed(reason: str = "") -> Check:
    return Check(state="passed", reason=reason)


def failed(reason: str) -> Check:
    return Check(state="failed", reason=reason)


def unchecked(reason: str) -> Check:
    return Check(state="could not be checked", reason=reason)


class Checked(Record):
    checks: dict[str, Check]
    """One for each of the ASPECTS."""
    abstract: str = ""


def explain(checks: dict[str, Check], state: State) -> str:
    """The checks that are in this state, with their reasons. Empty if there are none."""
    grouped: dict[str, list[str]] = {}
    for aspect, check in checks.items():
        if check.state == state:
            grouped.setdefault(check.reason, []).append(aspect)
    return "; ".join(f"{', '.join(aspects)}: {reason}" for reason, aspects in grouped.items())


async def check_references(references: Sequence[Reference], settings: LiteratureOptions) -> list[Checked]:
    if not settings.service_urls:
        return [_nothing_known("no service is asked offline") for _ in references]
    async with Services(settings) as services:
        return await side_by_side(_check(reference, services, settings) for reference in references)


def _nothing_known(reason: str, **known: Check) -> Checked:
    return Checked(checks=dict.fromkeys(ASPECTS, unchecked(reason)) | known)


def _works(answers: list[SourceAnswer]) -> list[Work]:
    return [work for answer in answers for work in answer.works]


async def _ask(question: Callable[..., Awaitable[list[SourceAnswer]]], reference: Reference) -> list[SourceAnswer]:
    """Look a reference up in the quick sources, and in the others only if those do not confirm it."""
    answers = await question(among=_FIRST)
    works = _titled(reference.source, _works(answers))
    if not works or explain(_compare(reference, works).checks, "failed"):
        answers += await question(among=LABELS.keys() - _FIRST)
    return answers


def _titled(source: Source, works: list[Work]) -> list[Work]:
    return [work for work in works if not source.title or title_agrees(source.title, work.title)]


async def _check(reference: Reference, services: Services, settings: LiteratureOptions) -> Checked:
    source = reference.source
    by_doi = await _ask(partial(services.by_doi, source.doi), reference) if source.doi else []
    by_arxiv = await services.by_arxiv(source.arxiv, among=("arxiv", "openalex")) if source.arxiv else []
    registered, of_doi = (True, _works(by_doi)) if _works(by_doi) else await resolve(source.doi, settings)
    named = _titled(source, of_doi + _works(by_arxiv))
    if of_doi and not _titled(source, of_doi):
        return _another_work(f"DOI {source.doi}", of_doi[0])
    # A preprint's title may have changed by the time it is printed.
    if not named and (others := _works(by_arxiv)):
        return _another_work(f"arXiv:{source.arxiv}", others[0])
    if not _works(by_arxiv) and any(answer.service == "arxiv" and answer.state == "absent" for answer in by_arxiv):
        return _nothing_known("it was not found", existence=failed(f"arXiv has no paper {source.arxiv}"))
    if registered is False:
        return _nothing_known("it was not found", existence=failed(f"its DOI {source.doi} is not registered"))
    # Without a DOI, only the title leads to the printed version and its retraction.
    is_settled = any(work.doi and not work.preprint for work in named) or not source.title
    by_title = [] if is_settled else await _ask(partial(services.by_title, source.title), reference)
    namesakes = _titled(source, _works(by_title))
    versions = [work for work in namesakes if authors_agree(source.authors, work.authors)]
    if works := named + versions or (namesakes if reference.is_paper and not reference.at_hand else []):
        checked = _compare(reference, works)
        if source.doi and not registered:
            checked.checks["existence"] = unchecked(f"its title is known, but no service confirmed DOI {source.doi}")
        return checked
    if registered:
        return _nothing_known("no index describes its DOI", existence=passed("its DOI is registered"))
    return _not_found(reference, by_title or by_doi + by_arxiv)


def _another_work(name: str, work: Work) -> Checked:
    wrong = failed(f"{name} belongs to another work, “{work.title}”")
    return _nothing_known("it names another work", existence=passed(), title=wrong)


def _not_found(reference: Reference, answers: list[SourceAnswer]) -> Checked:
    lacking = sorted({answer.service for answer in answers if answer.state != "failed"})
    silent = "".join(f"; {LABELS[a.service]} could not be asked, as {a.reason}" for a in answers if a.state == "failed")
    where = (
        f"no work of this title is in {', '.join(LABELS[name] for name in lacking)}" if lacking else "it was not found"
    )
    is_expected = reference.is_paper and reference.source.title and not reference.at_hand
    # That an index of one field lacks a work says little.
    if is_expected and len(_OF_ALL_FIELDS.intersection(lacking)) > 1:
        return _nothing_known("it was not found", existence=failed(where + silent))
    why = "; too few indexes were asked" if is_expected else "; the indexes need not hold a work of its kind"
    return _nothing_known(where + (silent or why))


def _compare(reference: Reference, works: list[Work]) -> Checked:
    """Check a reference's title, authors, year and retraction against the versions of its work that were found."""
    source = reference.source
    # Books, software and data come in editions, with other years and other makers.
    differs = failed if reference.is_paper or source.arxiv else unchecked

    def judge(verdicts: list[bool | None], difference: str) -> Check:
        if True in verdicts:
            return passed()
        return differs(difference) if False in verdicts else unchecked("the reference or its record does not say")

    names = next((work.authors for work in works if work.authors), [])
    listed = ", ".join(names[:6]) + (" and others" if names[6:] else "")
    years = " or ".join(sorted({str(work.year) for work in works if work.year}))
    holders = sorted({LABELS[name] for work in works for name in work.services})
    if retracted := retractions(works):
        witness = next((LABELS[name] for work in retracted for name in work.services), "its DOI's agency")
        retraction = failed(f"it was retracted or withdrawn, according to {witness}")
    elif not any(SOURCES[name].records_retractions for work in works for name in work.services):
        retraction = unchecked("no service that records retractions has it")
    else:
        retraction = passed()
    checks = {
        "existence": passed(f"it is in {', '.join(holders)}" if holders else "its DOI is registered"),
        "title": passed() if source.title else unchecked("the reference or its record does not say"),
        "authors": judge([authors_agree(source.authors, w.authors) for w in works], f"its authors are {listed}"),
        "year": judge(
            [year_agrees(source.year, w.year, w.preprint) for w in works], f"its year is {years}, not {source.year}"
        ),
        "retraction": retraction,
    }
    return Checked(checks=checks, abstract=max((work.abstract for work in works), key=len))


async def resolve(doi: str | None, settings: LiteratureOptions) -> tuple[bool | None, list[Work]]:
    """Ask doi.org whether a DOI is registered (None if unknown), and for its work if the agency describes it."""
    if not doi:
        return None, []
    ask = partial(fetch_json, settings.doi_url, seconds=settings.service_seconds)
    with suppress(NotFetched):
        match await ask(f"/ra/{quote(doi)}"):
            case [{"status": "DOI does not exist"}]:
                return False, []
            case [{"RA": str()}]:
                with suppress(NotFetched, AttributeError, TypeError):
                    source = csl_entry(
                        await ask(f"/{quote(doi)}", accept="application/vnd.citationstyles.csl+json")
                    ).source
                    return True, [Work(**source.model_dump(include=set(Work.model_fields)))] if source.title else []
                return True, []
    return None, []
