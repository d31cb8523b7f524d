"""Reads where a run stands."""

import os
from dataclasses import dataclass
from pathlib import Path

from labwright.core.event_log import read_spend
from labwright.core.run_folder import RunFolder, Status


@dataclass(frozen=True)
class RunStatus:
    """Where a run stands, and what it has cost."""

    folder: Path
    status: Status
    """`running`, `paused`, `interrupted`, `failed` or `done`."""
    stage: str | None
    """The stage's name."""
    model_calls: int
    cost_usd: float | None
    """None if a call had no known price."""
    message: str
    """Why it stopped."""
    paper: Path | None
    """The PDF's path, or None."""
    waiting: bool
    """The stage has finished, and awaits `approve` or `reject`."""
    lost_calls: int
    """Attempts that brought no reply and may have been billed. The cost includes their worst case."""


def status(run: str | os.PathLike[str]) -> RunStatus:
    """Read a run's status, stage, cost and paper from its folder."""
    folder = RunFolder.open(Path(run))
    spend, paper = read_spend(folder.logs), folder.deliverables / "paper.pdf"
    damage = " run.json is damaged; `labwright resume` restores it." if folder.has_damaged_state() else ""
    return RunStatus(
        folder=folder.root,
        status=folder.status(),
        stage=folder.state.stage,
        model_calls=spend.model_calls,
        cost_usd=spend.cost_usd,
        message=(folder.state.message + damage).strip(),
        paper=paper if paper.exists() else None,
        waiting=folder.state.waiting,
        lost_calls=spend.lost_calls,
    )
