"""What a paper's first page says of it. The title is found by its type: large, high on the page, and no banner.

That does worse on manuals, posters and slides, and where a title is a single word. The file's Title property counts
only where the page bears it out. Authors are not taken from a PDF.
"""

import re
from pathlib import Path

from rapidfuzz import fuzz

from labwright.core.media import parse
from labwright.evidence.facts import Source
from labwright.literature.documents import Document
from labwright.literature.doi import doi_on_page
from labwright.literature.identity import ARXIV_ID, letters, plain
from labwright.literature.pdf_layout import SOFT_HYPHEN, TextBlock, read_front, read_layout

_YEAR = r"\b(19[5-9]\d|20\d\d)\b"
_STAMP = re.compile(rf"arXiv:{ARXIV_ID}v\d+\s+(?:\[[\w.-]+\]\s+)?\d\d? \w{{3}} {_YEAR}")
# The surest first: a paper is often received, and its copyright dated, in the year before its volume.
_DATES = (
    rf"(?m)^.{{3,60}} \d+ \({_YEAR}\) \d+",
    rf"\| \({_YEAR}\) \d+:\d+",
    rf"(?m)^.{{0,60}}\b\d+, \w*\d+(?:\(R\))? \({_YEAR}\)\s*$",
    rf"(?i)\bvol(?:ume|\.) ?\d+\b.{{0,40}}?{_YEAR}",
    rf"(?i)\bpublished\b.{{0,30}}?{_YEAR}",
    rf"(?i)(?:©|\bcopyright\b).{{0,30}}?{_YEAR}",
    rf"(?i)\b(?:conference|proceedings|workshop)\b.{{0,80}}?{_YEAR}\)?[.,]?\s*(?:\n|,)",
)
_LABEL = re.compile(
    r"(?i)\W*(?:(?:original|research|review|regular|brief|short|full|length|open|access|articles?|papers?|letters?"
    r"|reports?|communications?|technical|accepted|authors?|manuscript|version|preprint|draft|supplementary"
    r"|supporting|information|materials?|perspective|editorial|abstract|introduction|contents|\d+)\b\W*)+"
)
_BANNER = re.compile(
    r"(?i)https?:|www\.|\w@\w|\bdoi\b|©|\barxiv:|\bissn\b|^(?:the |international |\w+ )?journal of\b|^proceedings of\b"
    r"|\btransactions on\b|^physical review\b|\bvol(?:ume|\.) ?\d+,|^(?:submitted|accepted|published|to appear)\b"
    r"|^(?:department|university|faculty|institute) of\b|\b(?:university|press)$|^nber working paper|public access$"
)
_NOT_A_TITLE = re.compile(rf"^(?:1|2|I)\.? +[A-Z]|\b(?:\d\d?,? {_YEAR}|\d\d? [A-Z][a-z]+ {_YEAR})")
_BY_LENGTH = {1: 0.5, 2: 0.65, 3: 0.85}


def describe(path: Path, document: Document) -> Source:
    """Read a paper's title, year and identifiers. Raises Unreadable for a PDF that cannot be parsed."""
    first, texts, properties = _before_references(document.pages[0]), document.pages, dict[str, str]()
    if path.suffix.lower() == ".pdf":
        texts, properties = parse(read_front, path)
        layouts = (parse(read_layout, path, number) for number in range(min(len(document.pages), 3)))
        title = next(filter(None, (_title(*layout, plain(properties["Title"])) for layout in layouts)), "")
    else:
        title = _heading(first)
    stamp = _STAMP.search(first)
    named = re.fullmatch(r"(\d\d[01]\d\.\d{4,5})(?:v\d+)?", path.stem)
    dated = next((match for pattern in _DATES if (match := re.search(pattern, first))), None)
    year = dated[1] if dated else _year_of(stamp) if stamp else None
    return Source(
        key=document.key,
        title=_mend_hyphens(title, document),
        year=int(year) if year else None,
        doi=doi_on_page(_before_references(texts[0]), _before_references("".join(texts[1:2])), [*properties.values()]),
        arxiv=stamp[1] if stamp else named[1] if named else None,
    )


def _before_references(page: str) -> str:
    return re.split(r"(?im)^[\W\d]{0,8}(?:references|bibliography|works cited|literature cited)\W{0,8}$", page)[0]


def _year_of(stamp: re.Match[str]) -> int:
    """The year of a paper from its arXiv stamp: the version's, or the id's if the version is much later."""
    latest = int(stamp[2])
    age = (latest - int(stamp[1].rpartition("/")[2][:2])) % 100
    return latest if age <= 1 else latest - age


def _heading(text: str) -> str:
    match = re.search(r"(?im)^(?:title:|# )(.+)", text[:500]) or re.search(r"(\w.*)", text)
    return match[1].strip(" \"'*#")[:300] if match else ""


def _title(blocks: list[TextBlock], height: float, claimed: str) -> str:
    """Pick the title among a page's blocks. The file's `claimed` title counts only if the page bears it out."""

    def score(block: TextBlock) -> float:
        length = len(re.findall(r"[\u3000-\u9fff]{2}|[^\W\d_]{2,}", block.text))
        if not length or _LABEL.fullmatch(block.text):
            return 0
        value = block.size * _BY_LENGTH.get(length, 1 if length <= 40 else 0.35) * (1 + 0.3 * block.top / height)
        value *= 1.1 if re.search(r"(?i)bold|bx|medi|[-.]b\b", block.font) else 1
        value *= 1.6 if fuzz.ratio(letters(block.text), letters(claimed)) > 90 else 1
        value *= 0.55 if _NOT_A_TITLE.search(block.text) else 1
        return value * (0.4 if _BANNER.search(block.text) or _names_the_journal(block, blocks) else 1)

    best = max(blocks, key=score, default=None)
    if best is None or not score(best):
        return ""
    # The property has the spaces and symbols that typesetting loses, and a subtitle that is set in smaller type.
    from_there = letters(" ".join(block.text for block in blocks[blocks.index(best) :]))
    if "_" not in claimed and from_there.startswith(letters(claimed)) and letters(best.text) in letters(claimed):
        return claimed
    after = blocks[blocks.index(best) + 1 :][:1] if best.text.endswith(":") else []
    return " ".join(block.text for block in [best, *after]).rstrip(" *∗†‡⋆☆✩§¶")[:400]


def _names_the_journal(block: TextBlock, blocks: list[TextBlock]) -> bool:
    """True if a block is the journal's name, which stands on the page again, before the volume."""
    again = re.compile(rf"(?i)(?:^|\| ){re.escape(block.text)},? \(?\d")
    following = "".join(item.text for item in blocks[blocks.index(block) + 1 :][:1])
    return "journal homepage" in following or (len(block.text) < 60 and any(again.search(b.text) for b in blocks))


def _mend_hyphens(title: str, document: Document) -> str:
    """Resolve the hyphens at the ends of a title's lines: drop one if the paper has the word without it."""
    text = " ".join(document.pages[:20]).lower()

    def mend(match: re.Match[str]) -> str:
        return f"{match[1]}{'' if text.count(f'{match[1]}{match[2]}'.lower()) > 1 else '-'}{match[2]}"

    return re.sub(rf"(\w*){SOFT_HYPHEN}(\w*)", mend, title)
