"""`labwright runs`: lists the run folders under a folder. It reads two small files of each, and no log."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from labwright.core.env import holds_a_run
from labwright.core.errors import BadInput
from labwright.core.files import read_text
from labwright.core.run_folder import SPARE_STATE, RunFolder
from labwright.pipeline.revision.versions import version_of


@dataclass(frozen=True)
class ListedRun:
    """One run folder. Of a damaged one, only `folder`, `status` and `message` are known."""

    folder: Path
    status: str
    """As `labwright status` gives it, or `damaged`."""
    message: str = ""
    kind: str | None = None
    """`research`, `experiment` or `check`."""
    question: str | None = None
    created: datetime | None = None
    stage: str | None = None
    waiting: bool = False
    version: int | None = None
    """Of the paper. Each revision or update adds one."""
    model_calls: int | None = None
    cost_usd: float | None = None
    """As of the last finished stage."""
    parent: str | None = None
    """The folder that it was forked from."""
    paper: Path | None = None
    verdicts: dict[str, str] = field(default_factory=dict)
    """Of a finished run, by hypothesis."""
    exploratory: list[str] = field(default_factory=list)
    """The hypotheses whose verdicts are exploratory."""


def runs(folder: str | os.PathLike[str] | None = None) -> list[ListedRun]:
    """List the runs at any depth under a folder, by default runs/. The newest is last, after any that are damaged."""
    root = Path("runs" if folder is None else folder)
    if folder is not None and not root.is_dir():
        raise BadInput(f"{root} is not a folder.")
    found = map(_describe, _run_folders(root.resolve()))
    return sorted(found, key=lambda run: (run.created.timestamp() if run.created else 0, run.folder))


def _run_folders(root: Path) -> Iterator[Path]:
    for place, inside, _ in os.walk(root):
        if _is_a_run(here := Path(place)):
            inside.clear()
            yield here
        inside[:] = [name for name in inside if not name.startswith(".")]
        # The walk follows no link, since one may lead back.
        yield from (here / name for name in inside if (here / name).is_symlink() and _is_a_run(here / name))


def _is_a_run(folder: Path) -> bool:
    return holds_a_run(folder) or os.path.lexists(folder / SPARE_STATE)


def _describe(root: Path) -> ListedRun:
    try:
        folder = RunFolder.open(root)
        state = folder.state
        status = folder.status() if state.status == "running" else state.status
    except (BadInput, OSError, RecursionError) as error:
        return ListedRun(root, "damaged", error.cause if isinstance(error, BadInput) else str(error))
    verdicts, exploratory, paper = {}, [], folder.deliverables / "paper.pdf"
    if status == "done":
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            outcomes = json.loads(read_text(folder.deliverables / "analysis_summary.json"))["hypotheses"]
            verdicts = {name: str(outcome["verdict"]) for name, outcome in outcomes.items()}
            exploratory = [name for name, outcome in outcomes.items() if outcome.get("exploratory")]
    return ListedRun(
        folder=root,
        status=status,
        message=state.message,
        kind=state.kind,
        question=state.question,
        created=state.parent.forked if state.parent else state.created,
        stage=state.stage,
        waiting=state.waiting,
        version=version_of(state),
        model_calls=state.spend.model_calls,
        cost_usd=state.spend.cost_usd,
        parent=state.parent.folder if state.parent else None,
        paper=paper if os.path.lexists(paper) else None,
        verdicts=verdicts,
        exploratory=exploratory,
    )
