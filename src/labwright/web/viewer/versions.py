"""Finds the versions of a run's paper from its folder alone, without trusting run.json."""

import filecmp
import html
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from django.http import Http404
from pydantic import BaseModel, ValidationError

from labwright.core.errors import BadInput
from labwright.core.files import slug
from labwright.core.manifest import MANIFEST_FILE
from labwright.web.viewer.file_tree import FileEntry, listing
from labwright.web.viewer.files import find, is_file, open_file, read_whole, status

MOST_VERSIONS = 100
RECORD_MB = 50
_BEFORE_THE_TITLE = 100_000
"""The most bytes of paper.html that are searched for it."""

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class VersionFolder:
    """The folder of one version's deliverables."""

    root: Path
    number: int
    folder: str

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def has(self, name: str) -> bool:
        return is_file(self.root, self.path(name))

    def read_record(self, name: str, model: type[Model]) -> Model:
        """Read and validate one of its JSON files."""
        try:
            return model.model_validate_json(read_whole(find(self.root, self.path(name)), RECORD_MB))
        except (Http404, ValidationError) as error:
            raise BadInput(f"This run's {name} is missing or damaged, so this cannot be shown.") from error

    def stamp(self, *names: str) -> tuple[tuple[int, int, int], ...]:
        """Return a cache key that changes whenever one of these files does."""
        found = (status(find(self.root, self.path(name))) for name in names if self.has(name))
        return tuple((about.st_ino, about.st_ctime_ns, about.st_size) for about in found)


class Version(BaseModel):
    """One version of a paper, with the paths of its files in the run folder."""

    number: int
    pdf: str | None
    reviews: list[str]
    """What was said of this version, and led to the next."""
    response: str | None
    """This version's answer to the reviews of the one before."""
    deliverables: list[FileEntry]


def version_folders(root: Path) -> list[VersionFolder]:
    """List the versions that have a paper, oldest first. One that is still being written has none yet."""
    kept: list[VersionFolder] = []
    for number in range(1, MOST_VERSIONS + 1):
        if not (version := VersionFolder(root, number, f"versions/{number}/deliverables")).has("paper.html"):
            break
        kept.append(version)
    newest = VersionFolder(root, len(kept) + 1, "deliverables")
    return [*kept, newest] if newest.has("paper.html") and not (kept and _is_left_from(kept[-1], newest)) else kept


def _is_left_from(earlier: VersionFolder, newest: VersionFolder) -> bool:
    """Whether deliverables/ still holds the earlier version, as it does until the next one is ready."""
    old, new = (version.root / version.path("paper.html") for version in (earlier, newest))
    return not (newest.root / MANIFEST_FILE).exists() and filecmp.cmp(old, new)


def find_version(root: Path, number: int | None = None) -> VersionFolder:
    """Return the version with this number, or else the latest. Raises Http404 if there is none."""
    if found := [each for each in version_folders(root) if number in (None, each.number)]:
        return found[-1]
    raise Http404("This run has no paper yet." if number is None else f"This paper has no version {number}.")


def paper_title(root: Path) -> str:
    """Read the title of the latest paper, as plain text. It is empty if there is none."""
    try:
        with open_file(find(root, find_version(root).path("paper.html"))) as file:
            page = file.read(_BEFORE_THE_TITLE).decode(errors="replace")
    except (Http404, BadInput):
        return ""
    title = page.partition("<h1>")[2][:5000].partition("</h1>")[0]
    return " ".join(html.unescape(re.sub(r"<annotation[^<]*|<[^<>]*>", "", title)).split())


def name_for_files(root: Path, question: str) -> str:
    """Name a study for a download: by the first words of its paper's title, or else of its question."""
    title = (paper_title(root) or question).replace("-", " ")
    return slug(textwrap.shorten(title, 40, placeholder="")).strip("_") or "paper"


def download_name(root: Path, path: str, question: str) -> str | None:
    """Name a paper's file for its study, its version and any venue, so that no two download under one name."""
    if not (
        found := re.fullmatch(r"((?:versions/\d+/)?deliverables)/(?:venues/([\w-]+)/)?paper(?:_final)?(\.\w+)", path)
    ):
        return None
    folder, venue, suffix = found.groups()
    versions = version_folders(root)
    # While a revision is under way, deliverables/ still holds the last version.
    number = next((each.number for each in versions if each.folder == folder), len(versions))
    return "-".join(filter(None, [name_for_files(root, question), f"v{number}", venue])) + suffix


def describe_version(version: VersionFolder) -> Version:
    return Version(
        number=version.number,
        pdf=version.path("paper.pdf") if version.has("paper.pdf") else None,
        reviews=[entry.path for entry in files_in(version.root, f"versions/{version.number}/feedback")],
        response=version.path("response.md") if version.has("response.md") else None,
        deliverables=files_in(version.root, version.folder),
    )


def files_in(root: Path, folder: str) -> list[FileEntry]:
    try:
        return [entry for entry in listing(root, folder).entries if entry.type == "file"]
    except Http404:
        return []
