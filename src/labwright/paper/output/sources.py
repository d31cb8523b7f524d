"""Writes sources: in a sentence, in the list of references, and as BibTeX."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from labwright.evidence.facts import Source
from labwright.paper.output.plain import clean, escape_tex

_MOST_AUTHORS = 6


def narrative(source: Source) -> str:
    """What a sentence calls it."""
    names = [(a.partition(",")[0] if "," in a else a.split()[-1]) for a in source.authors if a.strip()]
    if not names:
        return f"“{source.title}”"
    return " and ".join(names) if len(names) <= 2 else f"{names[0]} et al."


def entry(source: Source) -> str:
    separator = "; " if any("," in author for author in source.authors) else ", "
    authors = separator.join(source.authors[:_MOST_AUTHORS]) + (" et al" if source.authors[_MOST_AUTHORS:] else "")
    where = ", ".join(str(part) for part in (source.venue, source.year) if part)
    parts = [clean(part).strip() for part in (authors, source.title, where)]
    return " ".join(part if part[-1] in ".?!" else f"{part}." for part in parts if part)


def link(source: Source) -> tuple[str, str] | None:
    """Its text and its address."""
    if source.doi:
        return f"doi:{source.doi}", f"https://doi.org/{quote(source.doi)}"
    if source.arxiv:
        return f"arXiv:{source.arxiv}", f"https://arxiv.org/abs/{quote(source.arxiv)}"
    return None


def bibtex(sources: Iterable[Source]) -> str:
    return "\n".join(_bibtex(source) for source in sources)


def _bibtex(source: Source) -> str:
    fields = {
        "title": f"{{{_field(source.title)}}}",
        "author": " and ".join(_author(author) for author in source.authors),
        "journal": _field(source.venue or ""),
        "year": str(source.year or ""),
        "doi": quote(source.doi or "", safe="/():;"),
        "eprint": quote(source.arxiv or ""),
        "archiveprefix": "arXiv" if source.arxiv else "",
    }
    kind = "article" if source.venue and source.authors and source.year else "misc"
    if kind == "misc":
        fields["howpublished"] = fields.pop("journal")
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{kind}{{{source.key},\n{lines}}}\n"


def _author(name: str) -> str:
    is_one_unit = re.search(r"(?i)\sand\s|,.*,", name)
    return f"{{{_field(name)}}}" if is_one_unit else _field(name)


def _field(text: str) -> str:
    return escape_tex(" ".join(clean(text).split()))
