"""Opens a finished run for reading."""

from pathlib import Path

from labwright.core.errors import BadInput
from labwright.core.manifest import MANIFEST_FILE
from labwright.core.run_folder import RunFolder
from labwright.pipeline.history import History
from labwright.pipeline.integrity import require_inputs


def open_finished(root: Path) -> History:
    """Open a run's history. Raises BadInput if the run has not finished."""
    folder = RunFolder.open(root)
    run = History(folder)
    ended = bool(run.state.finished) and run.state.finished[-1].stage == max(run.makes)
    if not (folder.root / MANIFEST_FILE).exists() and (run.state.status != "done" or not ended):
        require_inputs(folder)  # or else the advice to resume would lead to a refusal
        raise BadInput(f"The run in {root} has not finished, so there is nothing to check yet.", "Resume it first.")
    return run
