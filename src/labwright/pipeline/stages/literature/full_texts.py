"""Loads the texts of a run's papers, both the user's and the fetched ones, without the network."""

from functools import partial
from pathlib import Path

from labwright.core.records import read_record
from labwright.literature.documents import Document, read_pages
from labwright.literature.library import LibraryEntry, read_library
from labwright.literature.sources.work import Work
from labwright.pipeline.history import History
from labwright.pipeline.stages.literature.outputs import Candidates, Shortlist

ABSTRACT = "the abstract alone"
"""Stands for the file of a document whose full text could not be had."""
COPIES = "copies"


def library_of(run: History) -> list[LibraryEntry]:
    folder = run.folder.inputs / "papers"
    return run.cached("library", lambda: read_library([folder], run.parsed_papers) if folder.is_dir() else [])


def has_literature(run: History) -> bool:
    """Whether there is a service to search, or a supplied work that can be used."""
    return bool(run.settings.service_urls) or not all(entry.error for entry in library_of(run))


def documents_of(run: History) -> dict[str, Document]:
    """Load the texts of the user's papers and of every other source on the shortlist, by key."""
    documents = dict(_supplied(run))
    shortlist, candidates = run.latest(Shortlist), run.latest(Candidates)
    kept = shortlist.sources if shortlist else {}
    for record in candidates.records if candidates else []:
        if record.work and record.key in kept and record.key not in documents:
            documents[record.key] = _fetched(run, record.key) or abstract_of(record.key, record.work)
    return documents


def _supplied(run: History) -> dict[str, Document]:
    """Load the user's papers. Once there are candidates, each has the key under which the run recorded its file."""
    read = {entry.file: entry.document for entry in library_of(run) if entry.document}
    candidates = run.latest(Candidates)
    if not candidates:
        return {document.key: document for document in read.values()}

    def load(key: str, file: str) -> Document:
        pages = read[file].pages if file in read else read_pages(run.folder.inputs / "papers" / file)
        return Document(key=key, file=file, pages=pages)

    files = {record.key: record.file for record in candidates.records if record.pages and record.file}
    return {key: run.cached(("supplied", key, file), partial(load, key, file)) for key, file in files.items()}


def abstract_of(key: str, work: Work) -> Document:
    return Document(key=key, file=ABSTRACT, pages=[f"{work.title}\n\n{work.abstract}"])


def sources_of(run: History) -> dict[str, Document]:
    """Load the text of each source on the shortlist, by key."""
    shortlist, documents = run.latest(Shortlist), documents_of(run)
    return {key: documents[key] for key in shortlist.sources} if shortlist else {}


def place_of(document: Document, page: int | None) -> str:
    return "abstract" if document.file == ABSTRACT else f"page {page}"


def known_text(run: History) -> str:
    """Join the question, the sources' details and their texts: all that a model may have read a citation in."""
    shortlist = run.latest(Shortlist)
    sources = shortlist.sources.values() if shortlist else []
    details = (detail for source in sources for detail in (*source.authors, source.doi, source.arxiv) if detail)
    pages = (page for document in documents_of(run).values() for page in document.pages)
    return "\n".join([run.state.question, *details, *pages])


def pdfs_of(run: History) -> dict[str, Path]:
    paths = {key: run.folder.inputs / "papers" / document.file for key, document in _supplied(run).items()}
    supplied = {key: path for key, path in paths.items() if path.suffix.lower() == ".pdf"}
    fetched = _copies(run).glob("*.pdf") if run.visits(Shortlist) else ()
    return {path.stem: path for path in fetched} | supplied


def _copies(run: History) -> Path:
    return run.folder.path(run.visits(Shortlist)[-1]) / COPIES


def _fetched(run: History, key: str) -> Document | None:
    path = _copies(run) / f"{key}.json"
    remedy = "Restore it, or resume with --from-stage literature_screen."
    version = run.visits(Shortlist)[-1].version
    return run.cached(("fetched", key, version), lambda: read_record(path, Document, remedy) if path.exists() else None)
