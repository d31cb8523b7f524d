"""The action of a job's process on an export: writing the site."""

import asyncio
from pathlib import Path

from labwright.sandbox import remove_tree
from labwright.web.bench.folder import SITE, open_for_board
from labwright.web.config import web_home
from labwright.web.errors import web_errors
from labwright.web.startup import configure


async def export(folder: Path, ceiling_usd: float | None, runs: dict[str, tuple[str, str]]) -> None:
    """Write the site of these runs. Each is given by its id, with its folder and its model."""
    configure()
    from labwright.web.bench.export import site  # It needs Django's settings.

    remove_tree(folder)
    workspaces = [found for place, model in runs.values() if (found := open_for_board(Path(place), model))]
    with web_errors(folder):
        await asyncio.to_thread(
            site.export, workspaces, web_home().parent, folder / "making", None, lambda _: None, results_only=True
        )
    (folder / "making").rename(folder / SITE)
