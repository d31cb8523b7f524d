"""Reads a research run's status and spend from its folder, for its row in the database."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from labwright.core.errors import BadInput
from labwright.core.event_log import EVENTS_FILE
from labwright.core.events import Charge, Spend
from labwright.core.run_folder import RunFolder, RunState
from labwright.web.accounts.quotas import quota_of
from labwright.web.config import web_settings
from labwright.web.errors import redact, web_errors, web_message
from labwright.web.jobs.variables import variables_for
from labwright.web.live.log_events import parse
from labwright.web.models import Run

_NEED_NO_KEY = ("finished.sign", "finished.export", "finished.verify", "finished.compare")


def variables(run: Run, action: str) -> dict[str, str]:
    return variables_for(run.owner, "" if action in _NEED_NO_KEY else run.model)


def summary(run: Run) -> dict[str, Any]:
    """Read the row's status, stage, message and spend from the run's folder.

    The queue knows whether a job is under way. Without one, a folder that says "running" was interrupted.
    """
    state = state_of(run)
    return {
        "status": "interrupted" if state.status == "running" else state.status,
        "stage": (state.stage or "")[:40],
        "waiting": state.waiting and not run.imported,
        "message": _message(run, state),
    } | ({} if run.imported else _spend(run))


def state_of(run: Run) -> RunState:
    """Return the run's state, cached until run.json is replaced. The caller must not change it."""
    try:
        found = (run.folder / "run.json").stat()
    except OSError as error:
        raise BadInput("The run's folder is missing from the server.", "Tell an admin.") from error
    return _read(run.folder, (found.st_ino, found.st_mtime_ns, found.st_size))


@lru_cache(maxsize=16)
def _read(folder: Path, stamp: tuple[int, int, int]) -> RunState:
    with web_errors(folder):
        return RunFolder.open(folder).state


def _message(run: Run, state: RunState) -> str:
    if run.imported or state.error is None:
        return redact(state.message[:5000], run.folder)
    if state.error.code == "over_budget" and _held_by_the_quota(run, state.settings.budget or 0):
        return (
            "The run's next call could pass what is left of your monthly quota, so it has paused. "
            "Resume it next month, or when an admin has raised the quota."
        )
    return web_message(state.error, run.folder, own_key=uses_own_key(run))[:5000]


def uses_own_key(run: Run) -> bool:
    return not any(model.shared_key for model in web_settings().models if model.name == run.model)


def _held_by_the_quota(run: Run, ceiling: float) -> bool:
    return (run.budget_usd is None or ceiling < run.budget_usd) and quota_of(run.owner).usd is not None


def _spend(run: Run) -> dict[str, Any]:
    """Add to the row's calls and cost the whole lines that the log has gained since it was last read."""
    path, counted, gained = run.folder / "logs" / EVENTS_FILE, run.counted, Spend()
    if path.exists():
        with path.open("rb") as log:
            log.seek(counted)
            for line in log:
                if not line.endswith(b"\n"):
                    break
                counted += len(line)
                if b'_call"' in line and isinstance(event := parse(line), Charge):
                    gained.add(event)
    return {
        "counted": counted,
        "model_calls": run.model_calls + gained.model_calls,
        "unpriced_calls": run.unpriced_calls + gained.unpriced_calls,
        "priced_usd": run.priced_usd + gained.priced_usd,
        "tokens": run.tokens + gained.tokens,
    }
