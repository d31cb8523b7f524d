"""What a job's process does to a finished study. Each action may be cut off at any moment, and done again."""

import asyncio
from pathlib import Path
from typing import Any

from labwright import api
from labwright.core.errors import LabwrightError, Paused
from labwright.core.front_matter import FrontMatter
from labwright.core.manifest import record_stamp
from labwright.core.settings import Settings
from labwright.sandbox import remove_tree
from labwright.web.errors import redact, web_errors
from labwright.web.finished import inspection
from labwright.web.research.work import open_trusted

UPLOADED = "logs/export"
"""Where a kit and a citation style wait for their job. The manifest leaves logs/ out, so the run still verifies."""
_SHOWN_FAULTS = 50
_NO_TEX = (
    "There is no PDF in this layout, since this server has no TeX. The Word file and the LaTeX are complete, and "
    "Overleaf compiles the LaTeX. An admin can install TeX."
)

Notes = dict[str, list[str]]
"""What was amiss, for each venue that was exported."""


async def sign(
    folder: Path, ceiling_usd: float | None, front: dict[str, Any], sandbox: dict[str, Any], charged: bool
) -> Notes:
    """Sign the paper, and export it again for each venue as before, so that no file keeps the earlier authors."""
    from labwright.paper.venue_export import read_kit

    notes: Notes = {}
    with web_errors(folder):
        await asyncio.to_thread(api.sign_run, folder, FrontMatter(**front))
        for source in sorted(folder.glob("deliverables/venues/*/source.zip")):
            kit, style = source if read_kit(source) else None, next(source.parent.glob("*.csl"), None)
            notes |= await _export(folder, source.parent.name, kit, style, sandbox)
    return notes


async def export(folder: Path, ceiling_usd: float | None, venue: str, sandbox: dict[str, Any], charged: bool) -> Notes:
    kit, style = next((folder / UPLOADED).glob("kit"), None), next((folder / UPLOADED).glob("csl/*"), None)
    try:
        with web_errors(folder / UPLOADED / "csl", folder):
            notes = await _export(folder, venue, kit, style, sandbox)
    except LabwrightError as error:
        remove_tree(folder / UPLOADED)
        raise error.reworded(error.cause.replace(f"{UPLOADED}/kit", "that you uploaded"), error.remedy) from error
    remove_tree(folder / UPLOADED)
    return notes


async def _export(folder: Path, venue: str, kit: Path | None, style: Path | None, sandbox: dict[str, Any]) -> Notes:
    from labwright.fields.run_field import field_of
    from labwright.paper.venues import venue_folders

    # Any other is the folder that the server's settings name, which is the run's own venue.
    name = venue if venue in venue_folders(field_of(folder).venues(folder)) else None
    result = (await api.export_run(folder, name, kit, Settings(**sandbox), csl=style))[1]
    notes = [warning.replace("with --kit", "under “Style files”") for warning in result.warnings]
    if result.failure:
        notes.insert(
            0, _NO_TEX if "latexmk is not installed" in result.failure else f"There is no PDF. {result.failure}"
        )
    return {venue: [_for_a_page(note, folder) for note in notes]}


async def begin_update(folder: Path, ceiling_usd: None, data: list[str], settings: dict[str, Any]) -> None:
    with web_errors(Path.cwd() / "data", folder):
        api.new_update(open_trusted(folder).root, data, no_budget=True, **settings)


async def ask(
    folder: Path,
    ceiling_usd: float | None,
    question: str,
    answered: int,
    settings: dict[str, Any],
    budget: float | None,
    own_key: bool,
) -> bool:
    """Answer a question, unless the run already has more than `answered` answers."""
    with web_errors(folder, again="ask again", own_key=own_key):
        try:
            if len(api.read_answers(folder)) == answered:
                await api.aask(open_trusted(folder).root, question, no_budget=True, budget=ceiling_usd, **settings)
        except Paused as error:
            if error.code == "over_budget" and ceiling_usd != budget:
                cause = "The answer could cost more than is left of your monthly quota."
                raise Paused(cause, "Ask next month, or when an admin has raised the quota.") from error
            raise
    return True


async def fork(
    folder: Path, ceiling_usd: None, original: str, stage: str, advice: str, settings: dict[str, Any]
) -> None:
    with web_errors(folder):
        guide = [(None, advice)] if advice else []
        made = api.new_fork(open_trusted(Path(original)).root, stage, folder, guide=guide, no_budget=True, **settings)
        made.state.recording = None  # The demo's has no reply to a fork.
        made.save()


async def compare(folder: Path, ceiling_usd: None, other: str, sandbox: dict[str, Any] | None) -> object:
    with web_errors(folder, Path(other)):
        if sandbox:
            return await inspection.in_sandbox(inspection.compare, folder, Path(other), **sandbox)
        return inspection.compare(folder, Path(other))


async def verify(folder: Path, ceiling_usd: float | None, sandbox: dict[str, Any] | None, charged: bool) -> object:
    """Verify a run, and return the result with the stamp that its files had before the first was read."""
    stamp = record_stamp(folder)
    with web_errors(folder):
        if sandbox:
            found = await inspection.in_sandbox(inspection.verify_imported, folder, **sandbox)
        else:
            found = await asyncio.to_thread(inspection.verify, folder)
    shown = {kind: [_for_a_page(line, folder) for line in found[kind][:_SHOWN_FAULTS]] for kind in ("faults", "notes")}
    return found | shown | {"count": len(found["faults"]), "stamp": stamp}


def _for_a_page(line: str, folder: Path) -> str:
    """Shorten a line, and take out the server's paths and what the database cannot store."""
    return redact(line[:1000], folder).replace("\0", "").encode(errors="replace").decode()
