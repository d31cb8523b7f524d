"""Reads a benchmark run's folder: one workspace, and beside it the judge's calls and the spend."""

from contextlib import suppress
from pathlib import Path

from labwright.bench.workspace import Workspace
from labwright.core.errors import BadInput
from labwright.core.events import Spend
from labwright.core.files import read_text

BUILT_IN_AGENTS = ("labwright", "plain")
"""The agents that ask a listed model on their user's key."""
JUDGE = ".judge"
SPEND = ".spend.json"
"""All that the run has cost its owner: our agents' calls, and those of a judge on the owner's key."""
SITE = "site"
"""In the folder of an export, the finished site."""


def workspace_of(folder: Path) -> Workspace | None:
    """Open the workspace in a run's folder, or return None until the job has made it.

    Each is tried twice, since its trusted files move if it ends while it is being read.
    """
    roots = sorted(folder.glob("[!.]*"))
    for root in (*roots, *roots):
        with suppress(BadInput):
            return Workspace.open(root)
    return None


def open_for_board(folder: Path, model: str) -> Workspace | None:
    """Open a run's workspace, with the model that was chosen for our own agent: one that fails early prints none."""
    if (workspace := workspace_of(folder)) and workspace.meta.agent_key in BUILT_IN_AGENTS:
        workspace.meta.model = model
    return workspace


def spend_of(folder: Path) -> Spend:
    file = folder / SPEND
    return Spend.model_validate_json(read_text(file)) if file.exists() else Spend()
