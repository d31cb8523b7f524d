"""What a job's process does to a research run. Each action may be cut off at any moment, and done again."""

import asyncio
from pathlib import Path
from typing import Any

from labwright import api
from labwright.core.errors import BadInput, LabwrightError, Paused
from labwright.core.records import dump_yaml
from labwright.core.run_folder import RunFolder, Visit
from labwright.sandbox import remove_tree
from labwright.web.errors import redact, web_errors
from labwright.web.field_names import with_field_names
from labwright.web.research import plan_form

REVIEWS = "logs/reviews"
"""Where reviews wait for their job. The manifest leaves logs/ out, so the run still verifies."""


async def create(folder: Path, ceiling_usd: None, question: str, options: dict[str, Any]) -> None:
    """Make the run's folder from the uploads, which lie in the process's own folder."""
    with web_errors(Path.cwd(), folder):
        try:
            api.new_research(question, out=folder, **options)
        except BadInput as error:
            raise error.reworded(with_field_names(error.cause), with_field_names(error.remedy)) from error


async def preview(folder: Path, ceiling_usd: None, data: list[str], papers: list[str]) -> object:
    """Describe these uploads, which lie in the process's own folder."""
    with web_errors(Path.cwd()):
        found = api.preview_inputs(list(map(Path, data)), list(map(Path, papers)))
    found.problems = [redact(problem, Path.cwd() / "data") for problem in found.problems]
    return found


async def resume(folder: Path, ceiling_usd: float | None, settings: dict[str, Any]) -> None:
    with web_errors(folder):
        run = open_trusted(folder)
        with run.hold():
            if run.state.status == "done":
                return
            # A setting given as None would be left as it was.
            run.state.settings.budget = ceiling_usd
            api.change_settings(run, settings)
            run.save()
        try:
            await api.aresume(folder)
        except LabwrightError as error:
            # What the folder itself says is worded by the server, which knows whose key and quota it is.
            stored = RunFolder.open(folder).state.error
            if not (isinstance(error, Paused) or (stored and stored.code == error.code)):
                raise


async def revise(folder: Path, ceiling_usd: float | None, settings: dict[str, Any], version: int) -> None:
    """Begin a new version from the uploaded reviews, unless the run is past `version` already, and resume it."""
    with web_errors(folder / REVIEWS, folder):
        if api.version_of(open_trusted(folder).state) == version:
            reviews = sorted((folder / REVIEWS).glob("*/*"))
            api.new_version(folder, reviews, keep_budget=False, **settings)
    remove_tree(folder / REVIEWS)
    await resume(folder, ceiling_usd, settings)


async def check_reviews(folder: Path, ceiling_usd: None, files: list[str]) -> None:
    with web_errors(*(Path(file).parent for file in files)):
        api.read_reviews([Path(file) for file in files])


async def edit(folder: Path, ceiling_usd: None, text: str, visit: dict[str, int]) -> None:
    with web_errors(folder):
        open_trusted(folder)
        await asyncio.to_thread(api.edit, folder, text, at=Visit(**visit))


async def change_plan(
    folder: Path, ceiling_usd: None, fields: dict[str, str], alpha: float | None, visit: dict[str, int]
) -> None:
    with web_errors(folder):
        design = api.editable(open_trusted(folder)).part
        assert isinstance(design, api.Design)
        if unknown := sorted(name for name in fields if name.partition(".")[0] not in design.plan.by_id):
            raise BadInput(f"The plan has nothing called {unknown[0]}.")
        content = design.model_dump(mode="json", exclude_defaults=True)
        content["plan"]["experiments"] = [plan_form.changed(each, fields) for each in design.plan.experiments]
        await asyncio.to_thread(api.edit, folder, dump_yaml(content), at=Visit(**visit), alpha=alpha)


async def add_papers(folder: Path, ceiling_usd: None, files: list[str], visit: dict[str, int]) -> None:
    with web_errors(Path(files[0]).parent, folder):
        api.add_papers(open_trusted(folder).root, list(map(Path, files)), at=Visit(**visit))


async def edit_paragraphs(folder: Path, ceiling_usd: None, edits: list[list[str]]) -> None:
    with web_errors(folder):
        open_trusted(folder)
        await asyncio.to_thread(api.edit_paragraphs, folder, edits)


def open_trusted(folder: Path) -> RunFolder:
    """Open a run whose settings are the server's own: an imported run never gets a job."""
    return api.trust_stored_settings(RunFolder.open(folder))
