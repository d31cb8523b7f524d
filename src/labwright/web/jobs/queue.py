"""Puts work in the queue, stops it, and keeps a run's row in step with its folder."""

import logging
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

from django.db import DatabaseError, transaction

from labwright.core.errors import LabwrightError
from labwright.sandbox import remove_tree
from labwright.sandbox.outputs import tree_size
from labwright.web.access import Conflict
from labwright.web.accounts.quotas import admit, counts_tokens
from labwright.web.models import ACTIVE, Job, Run, User

_SET_BY_OTHERS = [
    *("share_key", "share_parts", "published"),
    *("model_calls", "unpriced_calls", "priced_usd", "tokens", "counted"),
]
_FOR_IMPORTED_RUNS = ("finished.verify",)
"""These only read the run, and do so in the sandbox."""


class Tracking(Protocol):
    """What the `tracking` module of each kind of run provides. Its `work` module has a coroutine for each action."""

    def summary(self, run: Run) -> dict[str, Any]:
        """Read the row's fields, `status` among them, from the folder. It is called twice a second."""

    def variables(self, run: Run, action: str) -> dict[str, str]:
        """Return the environment of the process that does this action, or raise BadInput if a key is missing."""


def tracking(run: Run) -> Tracking:
    return cast(Tracking, import_module(f"labwright.web.{run.kind}.tracking"))


def enqueue(run: Run, action: str, **arguments: Any) -> Job:
    """Save the run, and have a worker await `work.ACTION(folder, ceiling_usd, **arguments)`.

    A worker that dies is replaced by one that awaits the same, so the action must go on from where it stood.
    An argument `charged=False` also keeps the work out of its owner's dollar quota. An action named PART.NAME is in
    the `work` of that part of the app.
    """
    if action not in _FOR_IMPORTED_RUNS:
        require_not_imported(run)
    tracking(run).variables(run, action)
    with transaction.atomic():
        _lock_owner(run)
        require_idle(run)
        if not run._state.adding:
            _reload_shared_fields(run)
        ceiling = admit(run, charged := arguments.get("charged", True))
        run.status, run.message = "queued", ""
        run.save()
        return run.jobs.create(
            owner=run.owner,
            action=action,
            arguments=arguments,
            spent_before=run.priced_usd,
            ceiling_usd=ceiling,
            tokens_before=run.tokens if counts_tokens(run, charged) else None,
        )


def enqueue_with_files(run: Run, action: str, files: Path, place: str, **arguments: Any) -> None:
    """Queue a job, and move the folder of its uploads to `place` in the run's folder.

    No worker sees the job before its files are there, and a request that is refused moves none.
    """
    with transaction.atomic():
        enqueue(run, action, **arguments)
        remove_tree(run.folder / place)
        files.rename(run.folder / place)


def _reload_shared_fields(run: Run) -> None:
    """Reload the fields that others set, so that a slow request brings back no deleted run or revoked link."""
    try:
        run.refresh_from_db(fields=_SET_BY_OTHERS, from_queryset=Run.objects.select_for_update())
    except Run.DoesNotExist as error:
        raise Conflict("The run has been deleted.") from error


def require_not_imported(run: Run) -> None:
    if run.imported:
        raise Conflict("An imported run can be read, but not worked on.", "Continue it on the command line.")


def require_idle(run: Run) -> None:
    if Job.objects.filter(run_id=run.pk, state__in=ACTIVE).exists():
        raise Conflict("The run is working.", "Wait for it, or stop it.")


def stop(run: Run) -> None:
    """Ask the run's job to stop. One that has not begun ends at once, any other when its worker interrupts it."""
    with transaction.atomic():
        if not run.jobs.filter(state__in=ACTIVE).update(stop_asked=True):
            raise Conflict("The run is not working, so there is nothing to stop.")
        if run.jobs.filter(state="queued").update(state="ended"):
            refresh(run)


def delete(run: Run) -> None:
    folder = run.folder
    with transaction.atomic():
        _lock_owner(run)
        require_idle(run)
        run.jobs.update(arguments={}, error="", result=None)  # What was spent stays on record.
        run.delete()
    remove_tree(folder)


def refresh(run: Run) -> None:
    """Bring the row of a run that is not working up to date. Call it after any change to the folder."""
    store(run, final_summary(run))


def final_summary(run: Run) -> dict[str, Any]:
    """Read a run's row from its folder, with its size. A folder that cannot be read gives a failed run."""
    try:
        fields = tracking(run).summary(run)
    except DatabaseError:
        raise
    except LabwrightError as damage:
        fields = {"status": "failed", "message": str(damage)}
    except Exception as error:
        logging.getLogger("labwright").error("The folder of run %s cannot be read: %r", run.pk, error)
        fields = {"status": "failed", "message": "The run's folder cannot be read. The server's log says why."}
    return fields | {"size": tree_size(run.folder)}


def store(run: Run, fields: dict[str, Any]) -> None:
    """Write to the run's row only the fields that differ, so that nobody's change to another is undone."""
    # PostgreSQL cannot store a null character, and an agent may print one.
    fields = {name: value.replace("\0", "") if isinstance(value, str) else value for name, value in fields.items()}
    if changed := {name: value for name, value in fields.items() if getattr(run, name) != value}:
        Run.objects.filter(pk=run.pk).update(**changed)
        vars(run).update(changed)


def _lock_owner(run: Run) -> None:
    """Lock the owner's row, so that two requests at once cannot both fit into the last of a quota."""
    User.objects.select_for_update().get(pk=run.owner_id)
