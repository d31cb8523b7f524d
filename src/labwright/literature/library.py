"""The user's library: papers and bibliographies, joined so that each work is one entry."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from labwright.core.errors import BadInput
from labwright.core.files import hash_value, slug
from labwright.evidence.facts import Source
from labwright.literature import bibliography, documents
from labwright.literature.bibliography import Reference, read_bibliography
from labwright.literature.documents import Document, Unreadable, read_pages
from labwright.literature.front import describe
from labwright.literature.identity import letters
from labwright.literature.merging import marks

_SUFFIXES = (*documents.SUFFIXES, *bibliography.SUFFIXES)


@dataclass
class Entry:
    path: Path
    """The file with its text, or else the bibliography that lists it."""
    file: str
    """The same, relative to the folder that was given."""
    source: Source
    """What was understood; the title is empty if nothing was. Keys are unique, and safe in a path."""
    document: Document | None = None
    abstract: str = ""
    error: str | None = None
    """Why it cannot be used, as a clause: "it is encrypted"."""
    listed: bool = False
    """Whether the details come from a bibliography. Those from a first page name no authors."""


def read_library(paths: Iterable[Path]) -> list[Entry]:
    files = dict(_files(paths))
    papers: list[Entry] = []
    references: list[tuple[Path, Reference]] = []
    for path, file in files.items():
        try:
            if path.suffix.lower() in bibliography.SUFFIXES:
                references += [(path, reference) for reference in read_bibliography(path)]
            else:
                papers.append(_paper(path, file))
        except (Unreadable, BadInput, OSError) as error:
            reason = f"it cannot be read ({error.strerror})" if isinstance(error, OSError) else str(error).rstrip(".")
            papers.append(Entry(path, file, Source(key=path.stem, title=""), error=reason))
    _mark_copies(papers)
    entries = papers + list(_join(references, papers, files))
    _give_keys(entries)
    return entries


def _files(paths: Iterable[Path]) -> Iterator[tuple[Path, str]]:
    for path in paths:
        if not path.exists():
            raise BadInput(f"{path} does not exist.")
        if not path.is_dir():
            yield path, path.name
        for found in sorted(path.rglob("*")):
            relative = found.relative_to(path)
            if found.is_file() and not any(part.startswith((".", "__MACOSX")) for part in relative.parts):
                yield found, relative.as_posix()


def _paper(path: Path, file: str) -> Entry:
    if path.suffix.lower() not in _SUFFIXES:
        raise Unreadable(f"only {', '.join(_SUFFIXES)} files are read")
    document = Document(key=path.stem, file=file, pages=read_pages(path))
    return Entry(path, file, describe(path, document), document)


def _mark_copies(papers: list[Entry]) -> None:
    first: dict[str, Entry] = {}
    for paper in papers:
        if paper.document and (twin := first.setdefault(hash_value(paper.document.pages), paper)) is not paper:
            paper.document, paper.error = None, f"it is a copy of {twin.file}"


def _join(references: list[tuple[Path, Reference]], papers: list[Entry], files: dict[Path, str]) -> Iterator[Entry]:
    """Give each reference to its paper, and yield those that have none."""
    readable = [paper for paper in papers if paper.document]
    known = {mark: paper for paper in readable for mark in marks(paper.source)}
    named = [_named(reference, readable) for _, reference in references]
    uses = Counter(paper.path for several in named for paper in several)
    for (path, reference), several in zip(references, named, strict=True):
        source = reference.source
        # Many attachments are called "Full Text.pdf", each in a folder of its own, and some of them may be missing.
        if several and (several[1:] or uses[several[0].path] > 1):
            several = [paper for paper in several if _lists(reference, "/".join(paper.path.parts[-2:]))]
        entry = next(iter(several), None) or next((known[mark] for mark in marks(source) if mark in known), None)
        if not source.title and (reference.error or not entry):
            place = f"the entry on line {reference.line}: " if reference.line else ""
            yield Entry(path, files[path], source, error=place + (reference.error or "it has no title"))
            continue
        if entry is None or (entry.listed and _differ(entry.source, source)):
            entry = Entry(path, files[path], source, listed=True)
            yield entry
        better, other = (entry.source, source) if entry.listed else (source, entry.source)
        entry.source = other.model_copy(update={name: value for name, value in better if value})
        entry.abstract, entry.listed = entry.abstract or reference.abstract, True
        known |= dict.fromkeys(marks(entry.source), entry)


def _named(reference: Reference, papers: list[Entry]) -> list[Entry]:
    """Only files that were given are opened: a bibliography may name any path."""
    names = reference.attachments
    return [paper for paper in papers if names and paper.path.name in names and _lists(reference, paper.path.name)]


def _lists(reference: Reference, tail: str) -> bool:
    names = reference.attachments.replace("\\", "/")
    return any(f"{edge}{tail}" in f"/{names}" for edge in "/:;")


def _differ(one: Source, other: Source) -> bool:
    """Different works can share a title."""
    if one.doi and other.doi:
        return one.doi.lower() != other.doi.lower()
    return bool(one.year and other.year and abs(one.year - other.year) > 2)


def _give_keys(entries: list[Entry]) -> None:
    taken: set[str] = set()
    for entry in sorted(entries, key=lambda entry: bool(entry.error)):
        source = entry.source
        key = slug(source.key or f"{letters(''.join(source.authors[:1]).partition(',')[0])}{source.year or ''}")
        if not key[:1].isalpha() or key in taken:
            key = f"source{len(taken) + 1}_{key}".rstrip("_")
        taken.add(key)
        source.key = key
        if entry.document:
            entry.document.key = key
