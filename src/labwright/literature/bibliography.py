"""BibTeX, RIS and CSL-JSON, as reference managers write them."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import rispy
from pybtex.bibtex.utils import split_name_list
from pybtex.database.input.bibtex import LowLevelParser, UndefinedMacro
from pybtex.scanner import PybtexSyntaxError
from pybtex.utils import CaseInsensitiveDict

from labwright.core.schema import Record
from labwright.core.text import read_user_text
from labwright.evidence.facts import Source
from labwright.evidence.tex import from_tex
from labwright.literature.documents import Unreadable
from labwright.literature.identity import ARXIV_ID, find_arxiv, find_doi, plain

SUFFIXES = (".bib", ".bibtex", ".ris", ".json")
MAX_MB = 20
_PAPERS = {"article", "inproceedings", "conference", "jour", "conf", "cpaper", "article-journal", "paper-conference"}


class Reference(Record):
    source: Source
    """Its key is the file's own, and may be empty."""
    line: int | None = None
    is_paper: bool = False
    """An article or a conference paper, which the indexes can be expected to hold."""
    at_hand: bool = False
    """Its text has been read, so it exists even if no index holds it."""
    abstract: str = ""
    attachments: str = ""
    """The names of its files, in whichever way the reference manager lists them."""
    bad_doi: str = ""
    """What stands in the place of its DOI, if that is none."""
    error: str | None = None
    """If only its key is at fault, its details are still given."""


def read_bibliography(path: Path) -> list[Reference]:
    """Raises Unreadable for the file as a whole. An entry that cannot be read has an error, and the rest go on."""
    if path.stat().st_size > MAX_MB * 1e6:
        raise Unreadable(f"it is over the limit of {MAX_MB} MB for a bibliography")
    text = read_user_text(path).replace("\u00a0", " ")
    read = {".ris": _ris, ".json": _csl}.get(path.suffix.lower(), _bibtex)
    if not (references := list(read(text))):
        raise Unreadable("it holds no references")
    return references


def _reference(
    key: str, kind: str, title: str, authors: list[str], date: str, venue: str, doi: str, links: str, **rest: Any
) -> Reference:
    year = re.search(r"(?<!\d)(1[5-9]|20)\d\d", date)
    source = Source(
        key=key,
        title=plain(title),
        authors=[name for author in authors if (name := plain(author).strip(", ")) not in ("", "others", "et al.")],
        year=int(year[0]) if year else None,
        venue=plain(venue) or None,
        doi=find_doi(doi) or find_doi(" ".join(re.findall(r"doi\.org/[^\s?#]+", links))),
        arxiv=find_arxiv(f"{links} {venue} {doi}"),
    )
    bad_doi = "" if source.doi else doi.strip()
    return Reference(source=source, is_paper=kind.lower() in _PAPERS, bad_doi=bad_doi, **rest)


def _broken(reason: str, line: int | None, key: str = "") -> Reference:
    return Reference(source=Source(key=key, title=""), line=line, error=reason)


def _records(text: str, start: str) -> Iterator[tuple[int, str]]:
    """Each record with its line, so that a fault in one costs no other."""
    line, before = 1, 0
    for begin, end in pairwise([*(match.start() for match in re.finditer(start, text, re.MULTILINE)), len(text)]):
        line, before = line + text.count("\n", before, begin), begin
        yield line, text[begin:end]


def _bibtex(text: str) -> Iterator[Reference]:
    entries: dict[str, tuple[int, str, str, dict[str, str]]] = {}
    macros, faults = CaseInsensitiveDict(), []
    for line, record in _records(re.sub(r"(?m)^[ \t]*%.*", "", text), r"^[ \t]*@\s*\w+\s*[{(]"):
        parser = LowLevelParser(record, macros=macros, handle_error=_forgive_macros)
        try:
            for kind, (key, fields) in (item for item in parser if item[0].lower() not in ("string", "preamble")):
                entry = (line, kind, key, {name.lower(): "".join(value) for name, value in reversed(fields)})
                if (first := entries.setdefault(key.lower(), entry)) is not entry:
                    faults.append(_bibtex_entry(*entry))
                    faults[-1].error = f"its key is also used on line {first[0]}"
        except PybtexSyntaxError:
            # Further on, an @ is part of a comment between two entries.
            if parser.current_entry_key or not record[: parser.command_start].strip():
                reason = "it is not valid BibTeX; look for a missing brace, comma or key, or a space in its key"
                faults.append(_broken(reason, line, parser.current_entry_key or ""))
    references = []
    for line, kind, key, fields in entries.values():
        parent = entries.get(fields.get("crossref", "").lower())
        inherited = {name: value for name, value in parent[3].items() if name != "doi"} if parent else {}
        references.append(_bibtex_entry(line, kind, key, inherited | fields))
    return iter(sorted(references + faults, key=lambda reference: reference.line or 0))


def _forgive_macros(error: Exception) -> None:
    """Months, and the abbreviations of journals, are defined in other files."""
    if not isinstance(error, UndefinedMacro):
        raise error


def _bibtex_entry(line: int, kind: str, key: str, fields: dict[str, str]) -> Reference:
    def text(*names: str) -> str:
        return _from_tex(next((fields[name] for name in names if fields.get(name)), ""))

    def verbatim(*names: str) -> str:
        return " ".join(re.sub(r"[{}]|\\(?=[_%&#])", "", fields.get(name, "")) for name in names)

    eprint = re.match(rf"(?i)\s*(?:arxiv:)?{ARXIV_ID}", verbatim("eprint", "arxivid"))
    return _reference(
        key,
        kind,
        ": ".join(filter(None, [text("title"), text("subtitle")])),
        [_from_tex(name) for name in split_name_list(" ".join(fields.get("author", "").split()))],
        text("year", "date"),
        text("journal", "journaltitle", "booktitle", "school", "institution", "publisher"),
        verbatim("doi"),
        (f"arXiv:{eprint[1]} " if eprint else "") + verbatim("url", "note", "howpublished", "volume"),
        line=line,
        abstract=plain(text("abstract")),
        attachments=_from_tex(fields.get("file", "").replace("\\\\", "/")),
    )


def _from_tex(text: str) -> str:
    if not re.search(r"[\\$`]|''", text):  # most fields, and the parser is slow
        return re.sub("[{}]", "", text).replace("---", "—").replace("--", "–").replace("~", " ")
    return from_tex(re.sub(r"(?<!\\)([%&])", r"\\\1", text))  # people leave these bare


def _ris(text: str) -> Iterator[Reference]:
    for line, record in _records(re.sub(r"(?m)^([A-Z][A-Z0-9]) +[-–] ?", r"\1  - ", text), "^TY  -"):
        # The last line is added for files that leave it out.
        for item in rispy.loads(record + "\nER  - \n", skip_unknown_tags=True, enforce_list_tags=False):
            yield _ris_entry(item, line)


def _ris_entry(item: dict[str, Any], line: int) -> Reference:
    def text(*names: str) -> str:
        value = next((item[name] for name in names if item.get(name)), "")
        return " ".join(value) if isinstance(value, list) else str(value)

    return _reference(
        text("id"),
        text("type_of_reference"),
        text("title", "primary_title"),
        item.get("authors") or item.get("first_authors") or [],
        text("year", "publication_year", "date"),
        text("secondary_title", "journal_name", "alternate_title3", "alternate_title2", "publisher"),
        text("doi"),
        f"{text('urls')} {text('notes')}",
        line=line,
        abstract=plain(text("abstract", "notes_abstract")),
        attachments=unquote(text("file_attachments1")),
    )


def _csl(text: str) -> Iterator[Reference]:
    try:
        items = json.loads(text)
    except json.JSONDecodeError as error:
        raise Unreadable(f"it is not valid JSON (line {error.lineno}: {error.msg})") from error
    for number, item in enumerate(items if isinstance(items, list) else [items], start=1):
        try:
            reference = csl_entry(item)
            yield reference if reference.source.title else _broken(f"item {number} has no title", None)
        except (AttributeError, TypeError):
            yield _broken(f"item {number} is not CSL-JSON", None)


def csl_entry(item: dict[str, Any]) -> Reference:
    def text(*names: str) -> str:
        value = next((item[name] for name in names if item.get(name)), "")
        return str(value[0] if isinstance(value, list) else value)

    def name(person: dict[str, str]) -> str:
        family = " ".join(person.get(part) or "" for part in ("dropping-particle", "non-dropping-particle", "family"))
        return person.get("literal") or person.get("name") or f"{family}, {person.get('given') or ''}"

    return _reference(
        text("citation-key") or ("" if "/" in text("id") else text("id")),
        text("type"),
        text("title"),
        [name(person) for person in item.get("author") or []],
        text("issued"),
        text("container-title", "publisher"),
        text("DOI"),
        " ".join(text(field) for field in ("URL", "number", "note")),
        abstract=plain(text("abstract")),
    )
