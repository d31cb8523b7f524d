"""Reads the status of an export from its folder, for its row in the database."""

from typing import Any

from labwright.web.bench.folder import SITE
from labwright.web.jobs.variables import variables_for
from labwright.web.models import Run


def variables(run: Run, action: str) -> dict[str, str]:
    return variables_for(run.owner, "")


def summary(run: Run) -> dict[str, Any]:
    if (run.folder / SITE).exists():
        return {"status": "done", "message": ""}
    return {"status": "failed", "message": "The export was stopped before it had finished."}
