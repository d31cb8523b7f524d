"""Narrows a run's versions, files and evidence to what this visitor may see."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from django.http import Http404

from labwright.core.errors import BadInput
from labwright.web import link_parts
from labwright.web.access import VisibleRun
from labwright.web.viewer import provenance
from labwright.web.viewer.files import MISSING, FileFilter, every_file, is_file, is_hidden
from labwright.web.viewer.versions import Version, VersionFolder, describe_version, find_version, version_folders

_CODE = re.compile(r"(?:(?:versions/\d+/)?deliverables/)?code/")


def versions_of(seen: VisibleRun) -> list[VersionFolder]:
    """List the versions that this visitor may read, oldest first."""
    every = version_folders(seen.run.folder)
    return every if seen.may_see("versions") else every[-1:]


def version_of(seen: VisibleRun, number: int | None = None) -> VersionFolder:
    """Return the version with this number, or else the latest, if this visitor may read it."""
    found = find_version(seen.run.folder, number)
    if number is not None and not seen.may_see("versions") and found not in versions_of(seen):
        raise Http404(f"Version {number} is not shared.")
    return found


def file_filter(seen: VisibleRun) -> FileFilter:
    """Make the test of which paths this visitor may see. Hidden files, such as .env, are the owner's alone."""
    if seen.mine:
        return every_file
    if seen.may_see("record"):
        return lambda path: not is_hidden(path)
    versions = versions_of(seen)
    named = [pattern for part in seen.parts for pattern in link_parts.PARTS[part].files]
    named += link_parts.ALL_VALUES if _may_see_all_values(seen) else ()
    patterns = {
        tuple(pattern.replace("{paper}", folder).split("/"))
        for pattern in named
        for folder in [version.folder for version in versions] or ["deliverables"]
    }
    evidence = _evidence_of(versions)
    # The study's code begins as a copy of the owner's, so any file of it may hold theirs.
    hides_code = not seen.may_see("code") and (seen.run.folder / "inputs" / "code").exists()

    def shows(path: str) -> bool:
        if is_hidden(path) or (hides_code and _CODE.match(path)):
            return False
        return any(_matches(each, path.split("/"), evidence) for each in patterns)

    return shows


def _may_see_all_values(seen: VisibleRun) -> bool:
    """Whether they may see measured values that the paper does not use. Uploaded code can hold data too."""
    given = (seen.run.folder / "inputs" / kind for kind in ("data", "results", "code"))
    return seen.may_see("data") or not any(folder.exists() for folder in given)


def _evidence_of(versions: list[VersionFolder]) -> dict[str, set[str]]:
    """Name the trials and the folders of code that the numbers of these versions rest on."""
    trials, code = set[str](), set[str]()
    for version in versions:
        with suppress(BadInput, Http404):  # A damaged version gives no evidence.
            for lineage in provenance.read_provenance(version).lineages:
                trials.update(lineage.trials, lineage.upstream)
                code.update(path.removeprefix("code/").partition("/")[0] for path in lineage.code)
    return {"{trial}": trials, "{code}": code}


def _matches(pattern: Sequence[str], names: Sequence[str], evidence: Mapping[str, Collection[str]]) -> bool:
    """Whether a path fits a pattern. A folder's last name is empty, and it fits if something within it could."""
    for place, (wanted, name) in enumerate(zip(pattern, names, strict=False)):
        if wanted == "**":
            return _matches(pattern[-1:], names[-1:], evidence)
        if not name:
            return place == len(names) - 1
        if wanted in evidence:
            if name not in evidence[wanted]:
                return False
        elif not any(fnmatchcase(name, choice) for choice in wanted.split("|")):
            return False
    return len(pattern) == len(names)


def require_file(seen: VisibleRun, path: str) -> str:
    """Return the path of a file that this visitor may see. Any other gets the 404 of one that is missing."""
    if not file_filter(seen)(path):
        raise Http404(MISSING)
    return path


def description_for(seen: VisibleRun, version: VersionFolder) -> Version:
    """Describe a version, naming only the files that this visitor may see."""
    found, shows = describe_version(version), file_filter(seen)
    found.reviews = list(filter(shows, found.reviews))
    found.response = found.response if found.response and shows(found.response) else None
    found.deliverables = [entry for entry in found.deliverables if shows(entry.path)]
    return found


def numbers_for(seen: VisibleRun, version: VersionFolder) -> list[provenance.NumberListed]:
    """List a paper's numbers, naming only the files that this visitor may see."""
    numbers, shows = provenance.list_numbers(version), file_filter(seen)
    shown = {path for path in {path for number in numbers for path in number.files} if _leads_somewhere(shows, path)}
    for number in numbers:
        number.files = [path for path in number.files if path in shown]
    return numbers


def derivation_for(seen: VisibleRun, version: VersionFolder, name: str, start: int = 0) -> provenance.Derivation:
    """Describe one number, without the files and the values that this visitor may not see."""
    found = provenance.derivation(version, name, start, only_named=not _may_see_all_values(seen))
    shows = file_filter(seen)
    found.files = [path for path in found.files if _leads_somewhere(shows, path)]
    if not seen.may_see("record"):
        for trial in found.trials:
            # A record names the machine, and a failure's reason quotes the log.
            values = f"trials/{trial.id}/results.json"
            files = {"values": values} if is_file(version.root, values) else {}
            trial.files = {kind: path for kind, path in (files | trial.files).items() if _leads_somewhere(shows, path)}
            trial.tables = {name: path for name, path in trial.tables.items() if shows(path)}
            trial.reason = ""
    return found


def _leads_somewhere(shows: FileFilter, path: str) -> bool:
    """Whether a path is that of a file, or of a folder of frozen code, that may be seen."""
    return shows(f"{path}/" if path.startswith("code/") and path.count("/") == 1 else path)
