"""What the Paper and Versions tabs show of a finished study: its verification, Word file, and what data moved."""

import re
from typing import Any

from labwright import api
from labwright.web.access import VisibleRun
from labwright.web.finished import jobs, new_data
from labwright.web.finished.comparison import number_row
from labwright.web.finished.venues import venues_of
from labwright.web.finished.verification import verification_of
from labwright.web.viewer.file_urls import run_file_urls
from labwright.web.viewer.versions import VersionFolder


def paper_context(seen: VisibleRun, version: VersionFolder | None = None) -> dict[str, Any]:
    context: dict[str, Any] = {"verification": verification_of(seen)}
    context["has_new_data"] = version and version.has(api.CHANGES_FILE)
    if seen.mine:
        context |= {"under_way": jobs.under_way(seen.run), "job": jobs.unfinished(seen.run, jobs.VERIFY)}
    is_latest = version and version.folder == "deliverables"
    if seen.mine and is_latest and seen.run.status == "done" and (venues := venues_of(seen.run)):
        made = (run_file_urls(seen.key).download(each.files["word"]) for each in venues if "word" in each.files)
        context |= {"venue": venues[0].id, "word": next(made, "")}
    return context


def what_moved(seen: VisibleRun, old: VersionFolder, new: VersionFolder) -> dict[str, Any] | None:
    """Lay out what moved from one version to the next, if new data began that."""
    if (changes := new_data.changes_in(seen, new)) is None:
        return None
    urls = run_file_urls(seen.key)
    rows = [(each.in_text, number_row(each.name, each.about, each.printed)) for each in changes.numbers]
    return {
        "changes": changes,
        "data": [re.sub(r" \(--[^()]*\)", "", line) for line in changes.data],  # a hint for the command line
        "in_text": [row for in_text, row in rows if in_text],
        "others": [row for in_text, row in rows if not in_text],
        "charts": [(urls.raw(before), urls.raw(now)) for before, now in new_data.moved_charts(changes, old, new)],
    }
