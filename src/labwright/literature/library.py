"""The user's library: papers and bibliographies, joined so that each work is one entry."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from labwright.core.errors import BadInput, DiskFull
from labwright.core.files import hash_file, hash_value, slug, write_json
from labwright.core.isolation import Unreadable
from labwright.core.records import read_record
from labwright.core.schema import Record
from labwright.evidence.facts import Source
from labwright.literature import bibliography, documents
from labwright.literature.bibliography import Reference, is_bibliography, read_bibliographies
from labwright.literature.documents import Document, read_pages
from labwright.literature.duplicates import Description, group_by_work, may_join, same_work
from labwright.literature.first_page import describe
from labwright.literature.identity import letters


@dataclass
class Listing:
    """A reference, in the bibliography that lists it."""

    path: Path
    reference: Reference
    description: Description

    @property
    def summary(self) -> dict[str, str | int | None]:
        """The reference's file, line, key and title."""
        source = self.reference.source
        return {"path": str(self.path), "line": self.reference.line, "key": source.key or None, "title": source.title}

    def __str__(self) -> str:
        source, line = self.reference.source, self.reference.line
        return f"{source.key} “{source.title}” in {self.path}{f', line {line}' if line else ''}".lstrip()


@dataclass
class LibraryEntry:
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
    listings: list[Listing] = field(default_factory=list)
    """The references that describe it. Without any, its details come from a first page and name no authors."""

    @property
    def merged(self) -> list[Listing]:
        """The references that were merged into this entry, and so are no entries of their own."""
        return self.listings if self.document else self.listings[1:]

    @property
    def description(self) -> Description:
        kind = next((item.reference.kind for item in self.listings if item.reference.kind), "")
        return Description(self.source, kind, pages="\n".join(self.document.pages[:2]) if self.document else "")


class _Parsed(Record):
    pages: list[str] = []
    source: Source | None = None
    error: str = ""


def read_library(paths: Iterable[Path], cache: Path | None = None) -> list[LibraryEntry]:
    """Read the papers and bibliographies in these files and folders. What cannot be used is an entry with an error.

    What is read from each PDF is kept in the folder `cache`, if one is given, and taken from there the next time.
    """
    files = dict(_files(paths))
    bibliographies = read_bibliographies([path for path in files if is_bibliography(path)])
    papers: list[LibraryEntry] = []
    listings: list[Listing] = []
    for path, file in files.items():
        read = bibliographies[path] if path in bibliographies else _paper(path, file, cache)
        if isinstance(read, list):
            listings += [Listing(path, reference, reference.description) for reference in read]
        else:
            papers.append(read if isinstance(read, LibraryEntry) else _left_out(path, file, str(read)))
    _mark_copies(papers)
    entries = papers + list(_join(listings, [paper for paper in papers if paper.document], files))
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


def _paper(path: Path, file: str, cache: Path | None) -> LibraryEntry:
    if path.suffix.lower() not in documents.SUFFIXES:
        suffixes = ", ".join((*documents.SUFFIXES, *bibliography.SUFFIXES))
        return _left_out(path, file, f"only {suffixes} files are read, and exports of references as XML or CSV")
    try:
        parsed = _parse_once(path, file, cache) if cache and path.suffix.lower() == ".pdf" else _parse(path, file)
    except OSError as error:
        return _left_out(path, file, f"it cannot be read ({error.strerror})")
    if parsed.source is None:
        return _left_out(path, file, parsed.error)
    return LibraryEntry(path, file, parsed.source, Document(key=path.stem, file=file, pages=parsed.pages))


def _parse(path: Path, file: str) -> _Parsed:
    try:
        pages = read_pages(path)
        return _Parsed(pages=pages, source=describe(path, Document(key=path.stem, file=file, pages=pages)))
    except Unreadable as error:
        return _Parsed(error=str(error))


def _parse_once(path: Path, file: str, cache: Path) -> _Parsed:
    kept = cache / f"{hash_value([file, hash_file(path)])[:32]}.json"
    with suppress(BadInput):  # it is not there yet, or a power cut has damaged it
        return read_record(kept, _Parsed)
    parsed = _parse(path, file)
    with suppress(OSError, DiskFull, ValueError):  # it is then parsed again
        write_json(kept, parsed)
    return parsed


def _left_out(path: Path, file: str, reason: str) -> LibraryEntry:
    return LibraryEntry(path, file, Source(key=path.stem, title=""), error=reason)


def _mark_copies(papers: list[LibraryEntry]) -> None:
    first: dict[str, LibraryEntry] = {}
    for paper in papers:
        if paper.document and (twin := first.setdefault(hash_value(paper.document.pages), paper)) is not paper:
            paper.document, paper.error = None, f"it is a copy of {twin.file}"


def _join(listings: list[Listing], papers: list[LibraryEntry], files: dict[Path, str]) -> Iterator[LibraryEntry]:
    """Give each work's references to its paper, and yield an entry for each work that has none."""
    works = [[listings[number] for number in group] for group in group_by_work([item.description for item in listings])]
    texts = _attached(works, papers)
    texts |= _matching(works, papers, texts)
    for number, work in enumerate(works):
        entry = texts.get(number) or LibraryEntry(work[0].path, files[work[0].path], work[0].reference.source)
        # A preprint's details give way to those of its published version, and a first page's to both.
        references = [item.reference for item in sorted(work, key=lambda item: item.description.is_preprint)]
        key = next((item.reference.source.key for item in work if item.reference.source.key), entry.source.key)
        details = {name: value for reference in reversed(references) for name, value in reference.source if value}
        entry.source = entry.source.model_copy(update=details | {"key": key})
        entry.abstract, entry.listings = next((item.abstract for item in references if item.abstract), ""), work
        if not entry.document:
            if not entry.source.title:
                place = f"the entry on line {references[0].line}: " if references[0].line else ""
                entry.error = place + (references[0].error or "it has no title")
            yield entry


def _attached(works: list[list[Listing]], papers: list[LibraryEntry]) -> dict[int, LibraryEntry]:
    """By the number of a work, the paper that its references name as an attachment."""
    named = [(number, item, _named(item.reference, papers)) for number, work in enumerate(works) for item in work]
    uses = Counter(path for _, path in {(number, paper.path) for number, _, several in named for paper in several})
    pairs = []
    for number, item, several in named:
        # Many attachments are called "Full Text.pdf", each in a folder of its own, and some of them may be missing.
        if several and (several[1:] or uses[several[0].path] > 1):
            exact = [paper for paper in several if _lists(item.reference, "/".join(paper.path.parts[-2:]))]
            several = exact or [paper for paper in several if same_work(item.description, paper.description)]
        pairs += [(not same_work(item.description, paper.description), number, paper) for paper in several]
    # A book and its chapters may name one file, and an article may name its supplement too.
    texts: dict[int, LibraryEntry] = {}
    taken: set[Path] = set()
    for _, number, paper in sorted(pairs, key=lambda pair: pair[:2]):
        if number not in texts and paper.path not in taken:
            texts[number] = paper
            taken.add(paper.path)
    return texts


def _matching(
    works: list[list[Listing]], papers: list[LibraryEntry], attached: dict[int, LibraryEntry]
) -> dict[int, LibraryEntry]:
    """By the number of a work, the paper whose first pages are its own. A paper that fits two works goes to neither."""
    marked: defaultdict[str, set[int]] = defaultdict(set)
    for number, work in enumerate(works):
        for mark in (mark for item in work for mark in item.description.match_keys):
            marked[mark].add(number)
    texts: dict[int, LibraryEntry] = {}
    taken = {paper.path for paper in attached.values()}
    for paper in (paper for paper in papers if paper.path not in taken):
        page = paper.description
        for mark in page.match_keys:  # the surest first
            fitting = [n for n in marked[mark] if may_join([item.description for item in works[n]], [page])]
            if len(fitting) > 1:
                fitting = [n for n in fitting if works[n][0].reference.source.year == paper.source.year]
            if len(fitting) == 1 and fitting[0] not in attached:
                texts.setdefault(fitting[0], paper)
                break
    return texts


def _named(reference: Reference, papers: list[LibraryEntry]) -> list[LibraryEntry]:
    """The given papers that a reference names as attachments. No other path that it names is opened."""
    names = reference.attachments
    return [paper for paper in papers if names and paper.path.name in names and _lists(reference, paper.path.name)]


def _lists(reference: Reference, tail: str) -> bool:
    names = reference.attachments.replace("\\", "/")
    return any(f"{edge}{tail}" in f"/{names}" for edge in "/:;")


def _give_keys(entries: list[LibraryEntry]) -> None:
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
