"""Does an action in a child process while a request waits, so that users' files are never read in the server."""

import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from labwright.core.errors import BadInput
from labwright.core.files import read_text
from labwright.web.access import release_database
from labwright.web.jobs.child import child_process, result_in
from labwright.web.jobs.queue import tracking
from labwright.web.models import Run

_LONGEST_SECONDS = 300


def run_in_child(run: Run, job_dir: Path, action: str, **arguments: Any) -> Any:
    """Return `work.ACTION(folder, None, **arguments)` from a process that works in `job_dir`. A failure is BadInput."""
    order = {"kind": run.kind, "action": action, "folder": str(run.folder), "ceiling_usd": None, "arguments": arguments}
    variables = tracking(run).variables(run, action)
    release_database()
    with child_process(order, job_dir, variables) as child:
        with suppress(subprocess.TimeoutExpired):
            child.wait(_LONGEST_SECONDS)
        child.kill()
    if not (job_dir / "outcome").exists():
        raise BadInput("What you gave could not be checked: the check broke down, or took too long.")
    if refusal := read_text(job_dir / "outcome"):
        remedy = read_text(job_dir / "remedy")
        raise BadInput(refusal.removesuffix(remedy).strip(), remedy)
    return result_in(job_dir)
