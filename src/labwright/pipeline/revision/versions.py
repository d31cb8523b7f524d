"""Where each version of a paper begins in the record, and where the earlier ones are kept."""

from pathlib import Path

from labwright.core.data_update import DataUpdate
from labwright.core.run_folder import Return, RunFolder, RunState
from labwright.core.stages import Stage

READS_THE_REVIEWS = Stage.peer_review
"""Only `revise` sends a run back to this stage, so each such return begins a version."""
REPLACED = ("deliverables", "seeds.json")
"""What a revision replaces. It only adds to the rest, and renames the folders of the stages that it redoes."""


def version_returns(state: RunState) -> list[Return]:
    """List the returns that began a revision or an update."""
    return [back for back in state.returns if back.update or back.target == READS_THE_REVIEWS]


def update_of(state: RunState) -> DataUpdate | None:
    """Return the new data, if the latest version is an update."""
    return next((back.update for back in reversed(version_returns(state))), None)


def version_starts(state: RunState) -> list[int]:
    """List, for each version of the paper, how many visits had finished when it began."""
    return [0, *(back.after for back in version_returns(state))]


def version_of(state: RunState) -> int:
    return len(version_starts(state))


def kept_at(root: Path, version: int) -> Path:
    """Return the folder in which an earlier version is archived."""
    return root / "versions" / str(version)


def is_being_revised(state: RunState) -> bool:
    return version_of(state) > 1 and state.status != "done"


def can_discard(state: RunState) -> bool:
    """Whether the run has a new version that has never been finished."""
    return is_being_revised(state) and not version_returns(state)[-1].reopened


def versions_checked(root: Path) -> str:
    """Say in a sentence which versions `verify` covers, or nothing if the paper was never revised."""
    state = RunFolder.open(root).state
    version = version_of(state)
    if is_being_revised(state):
        return f"Version {version} is not finished, so only what came before it is checked."
    work = "paper" if state.kind == "research" else "experiment"
    return f"All {version} versions of the {work} are checked." if version > 1 else ""
