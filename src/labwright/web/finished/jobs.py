"""The short jobs that are done on a finished study, and how they stand."""

from typing import Any

from labwright.core.run_folder import RunState
from labwright.core.settings import load_settings
from labwright.web.access import Conflict
from labwright.web.models import ACTIVE, Job, Run
from labwright.web.research import steering, tracking

SIGN, EXPORT, ASK, VERIFY = (f"finished.{name}" for name in ("sign", "export", "ask", "verify"))
WHILE_WORKING = {
    SIGN: "The paper is being printed again with its authors and declarations.",
    EXPORT: "The files are being made.",
    ASK: "Your question is being answered.",
    VERIFY: "The run is being verified.",
}


def require_finished(run: Run) -> RunState:
    """Return the state of a run that was made here, is finished and is not working. Raises Conflict for any other."""
    steering.require_idle(run)
    if (state := tracking.state_of(run)).status != "done":
        raise Conflict("The study is not finished.", "Resume it, or discard its unfinished version.")
    return state


def under_way(run: Run) -> str:
    """Say in a sentence which of these jobs the run is busy with, if any."""
    job = run.jobs.filter(state__in=ACTIVE).first() if run.active else None
    return WHILE_WORKING.get(job.action, "") if job else ""


def unfinished(run: Run, action: str) -> Job | None:
    """Return the run's last job if it has this action and is under way, has failed or was stopped."""
    job = run.jobs.last()
    return job if job and job.action == action and job.result is None else None


def sandbox_settings() -> dict[str, Any]:
    """Return the server's choice of sandbox. A run's own is not used, since it may be a stranger's."""
    return load_settings({}).model_dump(include={"sandbox", "image"})
