"""Operations that read a run's files, paper and versions. Each gives a link only the parts that are shared."""

from django.http import HttpRequest, HttpResponseBase
from ninja import Router, Schema

from labwright.web.access import OR_SHARED, to_read
from labwright.web.viewer import citations, diff, file_tree, previews, provenance, versions, visible
from labwright.web.viewer.archive import archive_response
from labwright.web.viewer.file_urls import run_file_urls
from labwright.web.viewer.paper import paper_html

router = Router(tags=["reading"], auth=OR_SHARED)


class PaperOut(Schema):
    version: int
    html: str


def _find_version(request: HttpRequest, key: str, version: int | None) -> versions.VersionFolder:
    return visible.version_of(to_read(request, key, part="paper"), version)


@router.get("/runs/{key}/files", response=file_tree.FolderListing)
def list_files(request: HttpRequest, key: str, path: str = "", start: int = 0) -> file_tree.FolderListing:
    """One folder of the run, 200 entries at a time."""
    seen = to_read(request, key, part="paper")
    return file_tree.listing(seen.run.folder, path, start, shows=visible.file_filter(seen))


@router.get("/runs/{key}/file")
def get_file(
    request: HttpRequest, key: str, path: str, download: bool = False, page: int | None = None
) -> HttpResponseBase:
    """One file's bytes, or with `page`, that page of a PDF as a PNG."""
    seen = to_read(request, key, part="paper")
    name = versions.download_name(seen.run.folder, path, seen.run.title)
    return previews.send(seen.run.folder, visible.require_file(seen, path), download, page, name)


@router.get("/runs/{key}/archive")
def get_archive(request: HttpRequest, key: str) -> HttpResponseBase:
    """The run folder as a zip, which `labwright verify` checks once it is unpacked. A link gets the shared parts."""
    seen = to_read(request, key, part="paper")
    name = versions.name_for_files(seen.run.folder, seen.run.title)
    return archive_response(seen.run.folder, name, visible.file_filter(seen))


@router.get("/runs/{key}/paper", response=PaperOut)
def get_paper(request: HttpRequest, key: str, version: int | None = None) -> PaperOut:
    """The paper as sanitised HTML. Here and below, the version is the latest unless one is given."""
    found = _find_version(request, key, version)
    return PaperOut(version=found.number, html=paper_html(found, run_file_urls(key)))


@router.get("/runs/{key}/facts", response=list[provenance.NumberListed])
def list_numbers(request: HttpRequest, key: str, version: int | None = None) -> list[provenance.NumberListed]:
    """Each number, figure, table and cell of the paper, with the names of its facts and trials."""
    seen = to_read(request, key, part="paper")
    return visible.numbers_for(seen, visible.version_of(seen, version))


@router.get("/runs/{key}/facts/{number}", response=provenance.Derivation)
def get_number(
    request: HttpRequest, key: str, number: str, version: int | None = None, start: int = 0
) -> provenance.Derivation:
    """One of those by its id, with its facts in full, and its trials 40 at a time."""
    seen = to_read(request, key, part="paper")
    return visible.derivation_for(seen, visible.version_of(seen, version), number, start)


@router.get("/runs/{key}/sources", response=list[citations.Cited])
def list_sources(request: HttpRequest, key: str, version: int | None = None) -> list[citations.Cited]:
    """Each cited source, with its checks, and the passage that supports each citing sentence."""
    return citations.cited(_find_version(request, key, version))


@router.get("/runs/{key}/versions", response=list[versions.Version])
def list_versions(request: HttpRequest, key: str) -> list[versions.Version]:
    """The paper's versions, oldest first, with their PDFs, reviews and responses."""
    seen = to_read(request, key, part="paper")
    return [visible.description_for(seen, each) for each in visible.versions_of(seen)]


@router.get("/runs/{key}/difference", response=list[diff.DiffRow])
def get_difference(request: HttpRequest, key: str, old: int, new: int) -> list[diff.DiffRow]:
    """Two versions, block beside block, with the changes marked."""
    return diff.compare(_find_version(request, key, old), _find_version(request, key, new), run_file_urls(key))
