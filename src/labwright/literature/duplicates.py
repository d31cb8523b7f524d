"""Decides which descriptions are of one work. No single field is enough, and a work is never merged on a guess.

Two with the same DOI are one if their titles agree, so chapters that carry their book's DOI stay apart. Two with the
same title are one if nothing else disagrees, and a title such as "Editorial" also needs the same authors and year. An
article's year may be one out. A preprint joins a version that is published within four years, whose details count.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, product
from typing import Literal

from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq

from labwright.evidence.facts import SourceDetails
from labwright.literature.identity import letters, same_title, words
from labwright.literature.references.compare import authors_agree, family_of, is_organization, title_agrees

Ground = Literal["DOI", "arXiv id", "title"]

_YEARS_TO_PRINT = 4
_GENERIC = re.compile(
    r"(?:(?:an?|the|general|guest|editors?|s|authors?|in|to|from|of|and|for|this|special|issue|book|concluding|remarks"
    r"|editorial|introduction|preface|foreword|conclusions?|discussion|summary|overview|abstracts?|contents|index|front"
    r"|back|matter|errat(?:um|a)|corrigendum|corrections?|reply|response|comments?|commentary|letters?|reviews?|notes?"
    r"|news|obituary|untitled|board|annual|report|references|appendix|methods|results|background|chapter|\d+) )+"
)
# A title with one of these added is that of another work.
_NOTICE = re.compile(
    r"\b(?:errat(?:um|a)|corrigendum|correction|retraction|comments?|commentary|reply|response|rejoinder|addendum"
    r"|supplement\w*|appendix|protocol|revisited|update|part|\d+|[ivx]+)\b"
)
# arXiv, bioRxiv and medRxiv, Research Square, SSRN, Preprints.org, ChemRxiv, TechRxiv, Authorea and OSF's servers
_PREPRINT_DOI = re.compile(r"10\.(?:1101/\d|(?:48550|21203|2139|20944|26434|36227|22541|312\d\d)/)")
_PREPRINT_VENUE = re.compile(r"(?i)rxiv|^corr\b|preprint|ssrn|research square")
_NAME = r"[A-ZÀ-Þ][\w.'’-]*"
_BYLINE = re.compile(
    rf"(?:[Bb]y )?(?!Anonym){_NAME},?(?: (?:van |von |de[rl]? )*{_NAME}){{1,3}}[*†‡ ]*(?:,| and | & |$)"
)


@dataclass(eq=False)
class Description:
    """What a bibliography, a service or a paper's first pages say of a work."""

    details: SourceDetails
    kind: str = ""
    numbers: Mapping[str, str] = field(default_factory=dict)
    """Its volume, issue, pages, chapter and edition."""
    preprint: bool = False
    from_service: bool = False
    pages: str = ""
    """A paper's first pages. They stand in for its authors, which are not read from it."""

    @cached_property
    def words(self) -> list[str]:
        return words(self.details.title)

    @cached_property
    def doi(self) -> str:
        return (self.details.doi or "").lower()

    @cached_property
    def is_preprint(self) -> bool:
        venue = self.details.venue
        is_unprinted = _PREPRINT_VENUE.search(venue) if venue else self.details.arxiv
        return self.preprint or bool(_PREPRINT_DOI.match(self.doi) if self.doi else is_unprinted)

    @cached_property
    def is_generic(self) -> bool:
        """Whether countless works have this title, as with "Editorial"."""
        return bool(_GENERIC.fullmatch(" ".join([*self.words, ""])))

    @cached_property
    def page_words(self) -> str:
        return " ".join(words(self.pages))

    @cached_property
    def match_keys(self) -> list[str]:
        return match_keys(self.details)


def match_keys(work: SourceDetails) -> list[str]:
    """The keys by which a work's duplicates are found: its DOI, its arXiv id and its normalised title."""
    title = "".join(word for word in words(work.title) if word not in ("a", "an", "the"))
    return [mark for mark in (work.doi and work.doi.lower(), work.arxiv, title) if mark]


def same_work(one: Description, other: Description) -> Ground | None:
    """What shows the two to be one work, if anything does."""
    if _are_two_publications(one, other):
        return None
    if one.doi and one.doi == other.doi:
        return "DOI"
    if (arxiv := one.details.arxiv) and arxiv == other.details.arxiv:
        # A preprint's title may change between its versions.
        is_sure = one.is_preprint != other.is_preprint or any(each.from_service or each.pages for each in (one, other))
        if _similar_titles(one, other) or (is_sure and _same_authors(one, other) is not False):
            return "arXiv id"
    if _differ(one, other) or not _same_titles(one, other):
        return None
    authors = _same_authors(one, other)
    same_year = bool(one.details.year) and one.details.year == other.details.year
    if one.is_generic:
        return "title" if authors and same_year and (one.pages or other.pages or _same_venue(one, other)) else None
    if (one.pages or other.pages) and (one.from_service or other.from_service):
        return "title" if authors else None  # among all works, a title is too little to go by
    return "title" if authors or same_year or len(one.words) >= 5 or one.pages or other.pages else None


def may_join(group: Sequence[Description], others: Sequence[Description]) -> bool:
    """Whether two groups are of one work. A description with few details must not bridge two works."""
    pairs = list(product(group, others))
    grounds = {same_work(*pair) for pair in pairs} - {None}
    if not grounds or any(_are_two_publications(*pair) for pair in pairs):
        return False
    return grounds != {"title"} or not any(_same_titles(*pair) and _differ(*pair) for pair in pairs)


def group_by_work(descriptions: Sequence[Description]) -> list[list[int]]:
    """The positions of each work's descriptions, in the order given."""
    groups = {number: [number] for number in range(len(descriptions))}
    group_of = list(groups)
    sharing: defaultdict[str, list[int]] = defaultdict(list)
    # Identifiers are surer than titles, so they go first.
    for identifiers in (True, False):
        for number, description in enumerate(descriptions):
            for mark in description.match_keys:
                if (mark in (description.doi, description.details.arxiv)) == identifiers:
                    sharing[mark].append(number)
    for numbers in sharing.values():
        apart: list[int] = []
        for number in numbers:
            for earlier in apart:
                first, second = sorted((group_of[earlier], group_of[number]))
                if first == second:
                    break
                if may_join(*([descriptions[member] for member in groups[each]] for each in (first, second))):
                    for member in groups[second]:
                        group_of[member] = first
                    groups[first] = sorted(groups[first] + groups.pop(second))
                    break
            else:
                apart.append(number)
    return list(groups.values())


def _are_two_publications(one: Description, other: Description) -> bool:
    """True if their DOIs show two works. One DOI under two titles does too, as with a book's chapters."""
    if not (one.doi and other.doi):
        return False
    if one.doi != other.doi:
        return not (one.is_preprint or other.is_preprint)
    if {one.kind, other.kind} == {"book", "chapter"}:
        return True
    if not _similar_titles(one, other):
        return not (_is_translated(one, other) and _same_authors(one, other))
    if one.is_generic or "chapter" in (one.kind, other.kind):
        return _same_authors(one, other) is False or _numbers_differ(one, other, ("pages", "chapter"))
    return False


def _differ(one: Description, other: Description) -> bool:
    """Whether anything tells apart two works of one title."""
    return _published_apart(one, other) or _same_authors(one, other) is False


def _published_apart(one: Description, other: Description) -> bool:
    """Whether their kinds, years, numbers or venues are those of two publications."""
    a, b = one.details, other.details
    if a.arxiv and b.arxiv and a.arxiv != b.arxiv:
        return True
    kinds = {one.kind, other.kind} - {""}
    if len(kinds) > 1 and not (kinds <= {"article", "conference"} or kinds == {"conference", "chapter"}):
        return not (kinds == {"article", "report"} and (one.is_preprint or other.is_preprint))
    gap = abs(a.year - b.year) if a.year and b.year else 0
    if one.is_preprint or other.is_preprint:
        return gap > _YEARS_TO_PRINT or bool(kinds & {"book", "thesis", "software", "data"} and gap)
    # An article may be online in the year before its volume. Books and reports come in yearly editions.
    is_yearly = one.is_generic or kinds - {"article", "conference", "chapter"}
    if is_yearly:
        allowed = 0
    elif a.arxiv or b.arxiv:
        allowed = _YEARS_TO_PRINT
    else:
        allowed = 2 if one.pages or other.pages else 1
    if gap > allowed or _numbers_differ(one, other, ("volume", "issue", "pages", "chapter", "edition")):
        return True
    # Catalogues name one venue in many ways, so another name counts only where there is other doubt.
    is_doubtful = gap or len(kinds) > 1 or len(one.words) < 4 or not (one.from_service or other.from_service)
    return bool(is_doubtful and a.venue and b.venue and not _same_venue(one, other))


def _numbers_differ(one: Description, other: Description, names: Sequence[str]) -> bool:
    def first(description: Description, name: str) -> int | None:
        match = re.search(r"\d{1,9}", description.numbers.get(name, ""))
        # An article that is online early has pages from 1, and a date for its edition.
        is_known = match and (name != "pages" or match[0] != "1") and (name != "edition" or len(match[0]) < 3)
        return int(match[0]) if match and is_known else None

    return any(len({first(one, name), first(other, name)} - {None}) > 1 for name in names)


def _same_venue(one: Description, other: Description) -> bool:
    """Whether one name may be short for the other, as "J. Chem. Phys." and "NeurIPS" are."""
    names = (
        re.sub(r"(?i)\b(?:the|proc\w*|of|in|and|\d+\w*)\b|\(.*\)", "", each.details.venue or "")
        for each in (one, other)
    )
    short, long = sorted(map(letters, names), key=len)
    return LCSseq.similarity(short, long) >= 0.9 * len(short)


def _same_titles(one: Description, other: Description) -> bool:
    """True if the titles are equal, or equal but for a subtitle that one leaves out."""
    a, b = one.details.title, other.details.title
    if any(a.count(sign) != b.count(sign) for sign in "+#<>"):  # "C" and "C++", or "z < 2" and "z > 2"
        return False
    if one.words == other.words or same_title(a, b):
        return bool(one.words)
    return min(len(one.words), len(other.words)) >= 3 and not _adds_a_notice(one, other) and title_agrees(a, b)


def _similar_titles(one: Description, other: Description) -> bool:
    """True if the titles are near enough for two descriptions that share an identifier."""
    a, b = one.details.title, other.details.title
    if _adds_a_notice(one, other) and one.words and other.words:
        return False
    for paper, listed in ((one, other), (other, one)):
        # The title that is read from a page may be the wrong block of it, or none.
        if paper.pages and listed.words and paper.words != listed.words:
            if listed.kind != "book" and "".join(listed.words) in paper.page_words.replace(" ", ""):
                return _same_authors(one, other) is not False
            if not paper.words:
                return bool(_same_authors(one, other))
    if not (one.words and other.words) or "".join(one.words) == "".join(other.words):
        return True
    if set(one.words).isdisjoint(other.words):
        return False
    # Catalogues spell mathematics in their own ways, and may cut a title short.
    short, long = sorted((one.words, other.words), key=len)
    is_within = len(short) >= 4 and LCSseq.similarity(short, long) == len(short)
    is_respelt = bool(re.search(r"[$\\^_=√→]", a + b)) and fuzz.ratio(one.words, other.words) >= 70
    return (title_agrees(a, b) or is_within or is_respelt) and (
        _same_authors(one, other) is not False or same_title(a, b)
    )


def _adds_a_notice(one: Description, other: Description) -> bool:
    """Whether one is a reply to the other, a correction, or another part of a series."""
    a, b = (set(_NOTICE.findall(" ".join(each.words))) for each in (one, other))
    if any(len(word) > 3 and word.isalpha() for word in a ^ b) or (a - b and b - a):
        return True
    # A number inside a title may be mathematics, which catalogues spell in their own ways.
    short, long = sorted((one.words, other.words), key=len)
    return bool(long) and long[:-1] == short and long[-1] in a ^ b


def _is_translated(one: Description, other: Description) -> bool:
    """True if one title seems to be a translation: it is in another script, or in PubMed's brackets."""
    titles = [one.details.title, other.details.title]
    in_latin = {len(re.findall("[\u0400-\u1dff\u3000-\ud7ff]", title)) < len(title) / 3 for title in titles}
    return len(in_latin) > 1 or len({title.startswith("[") for title in titles}) > 1


def _same_authors(one: Description, other: Description) -> bool | None:
    """Whether the authors are the same, or None if that cannot be told. One list may be cut short."""
    a, b = one.details.authors, other.details.authors
    if not (a and b):
        return _on_the_pages(a or b, other if a else one)
    if a == b:
        return True
    if all(map(is_organization, [*a, *b])):
        first, second = (set(words(names[0])) - {"the"} for names in (a, b))
        return first <= second or second <= first
    verdicts = (authors_agree(a, b), authors_agree(b, a))
    if True not in verdicts:
        return False if False in verdicts else None
    namesakes = [name for name in b if family_of(name) == family_of(a[0])]
    return not namesakes or any(_same_given_name(a[0], name) for name in namesakes)


def _same_given_name(one: str, other: str) -> bool:
    """True if two people's given names agree. An initial agrees with a name that it begins."""

    def given(name: str) -> list[str]:
        spelt = re.sub(r"\b[A-Z]{2,3}\b", lambda initials: " ".join(initials[0]), name)
        return [word for word in words(spelt) if word != family_of(name)]

    a, b = given(one), given(other)
    return not (a and b) or any(x.startswith(y) or y.startswith(x) for x, y in product(a, b))


def _on_the_pages(authors: Sequence[str], paper: Description) -> bool | None:
    """Whether the first author is on a paper's first pages. False only if other names stand under its title."""
    if not (authors and paper.pages) or is_organization(authors[0]):
        return None
    # A PDF glues the mark of an affiliation to a name, and may set an accent apart from its letter.
    name = " ?e?".join(family_of(authors[0]))
    if re.search(rf"\b{name}[a-z]?\d*\b", paper.page_words):
        return True
    title, lines = "".join(paper.words), [line.strip() for line in paper.pages.split("\n") if letters(line)][:40]
    below = [line for above, line in pairwise(lines) if title.endswith(letters(above))]
    return False if any(map(_BYLINE.match, below[:1])) else None
