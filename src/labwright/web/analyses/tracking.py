"""Reads the status of an analysis or a check from its folder, for its row in the database."""

from typing import Any

from labwright.web.analyses.results import result_of
from labwright.web.jobs.variables import variables_for
from labwright.web.models import Run


def variables(run: Run, action: str) -> dict[str, str]:
    return variables_for(run.owner, "")


def summary(run: Run) -> dict[str, Any]:
    if (result := result_of(run.folder)) is None:
        return {"status": "interrupted", "message": "It was stopped before it had a result."}
    if result.problem:
        return {"status": "paused" if result.answers else "failed", "message": result.problem[:5000]}
    return {"status": "done", "message": ""}
