"""Takes jobs from the queue, and gives each a process of its own.

A worker owns a job by a lock on a file. The system frees that however the worker ends, so any other worker takes the
job over at once, and none has to guess from a heartbeat whether a slow one is dead.
"""

import logging
import shutil
import subprocess
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import Q
from filelock import FileLock, Timeout

from labwright.core.errors import LabwrightError
from labwright.core.files import read_text
from labwright.web.config import web_home
from labwright.web.jobs.child import child_process, result_in
from labwright.web.jobs.limits import QuotaWatch
from labwright.web.jobs.queue import final_summary, store, tracking
from labwright.web.models import ACTIVE, Job, Run

ATTEMPTS = 5
_TICK = 0.25
_log = logging.getLogger("labwright")


def work(slots: int, leaving: threading.Event) -> None:
    """Run jobs in `slots` threads until `leaving` is set. Those under way then go back into the queue."""
    # One more takes only analyses and checks, which need seconds and must not wait for studies that need hours.
    wanted = [*[Q()] * slots, Q(run__kind="analyses")]
    threads = [threading.Thread(target=_take_jobs, args=(leaving, each)) for each in wanted]
    presence = web_home() / "workers" / f"{uuid.uuid4().hex}.lock"
    with FileLock(presence):
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    presence.unlink(missing_ok=True)


def count_workers() -> int:
    alive = 0
    for presence in (web_home() / "workers").glob("*.lock"):
        try:
            with FileLock(presence, blocking=False):
                presence.unlink(missing_ok=True)
        except Timeout:
            alive += 1
    return alive


def _take_jobs(leaving: threading.Event, wanted: Q) -> None:
    while not leaving.wait(_TICK):
        with _logging_errors(leaving):
            for number, created in list(Job.objects.filter(wanted, state__in=ACTIVE).values_list("pk", "created")):
                with _logging_errors(leaving):  # One job's trouble must not hold up those behind it.
                    if leaving.is_set() or _claim_and_run(number, created, leaving):
                        break


@contextmanager
def _logging_errors(leaving: threading.Event) -> Iterator[None]:
    """Log any error in the block, and wait a moment. The job stays in the queue."""
    try:
        yield
    except Exception as error:
        _log.error(
            "A worker could not go on, and will try again: %s", error, exc_info=not isinstance(error, DatabaseError)
        )
        connection.close()
        leaving.wait(2)


def _claim_and_run(number: int, created: datetime, leaving: threading.Event) -> bool:
    # A restored database gives its numbers out again, and a job must not find another's outcome.
    job_dir = web_home() / "jobs" / f"{number}-{created:%Y%m%d%H%M%S%f}"
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(job_dir / "worker.lock", blocking=False))
        except (Timeout, FileNotFoundError):  # Another worker has the job, or has just ended it and removed its folder.
            return False
        claimed = Job.objects.filter(pk=number, state__in=ACTIVE).update(state="running")
        if not claimed or _run_job(Job.objects.select_related("run__owner").get(pk=number), job_dir, leaving):
            shutil.rmtree(job_dir, ignore_errors=True)  # Another worker may be trying its lock.
    return True


def _run_job(job: Job, job_dir: Path, leaving: threading.Event) -> bool:
    """Run a claimed job and record its outcome. Return False if it went back into the queue."""
    run, outcome, error = job.run, job_dir / "outcome", ""
    assert run, "a run with a job under way cannot be deleted"
    # The child of a worker that was killed may still be stopping, or finishing.
    with FileLock(job_dir / "child.lock"):
        job.refresh_from_db(fields=["stop_asked"])
    unfinished = not (job.stop_asked or outcome.exists())
    if unfinished and job.attempts >= ATTEMPTS:
        error = f"The work was cut off {ATTEMPTS} times, perhaps for lack of memory. Resume it to try again."
    elif unfinished:
        Job.objects.filter(pk=job.pk).update(attempts=job.attempts + 1)
        try:
            _run_child(job, run, job_dir, leaving)
        except LabwrightError as refusal:
            error = str(refusal)
        except OSError as fault:
            error = f"The server could not start a process for the work: {fault.strerror}. Tell an admin."
        if not (error or job.stop_asked or outcome.exists()):
            with transaction.atomic():
                # A worker that is asked to leave is no fault of the job's.
                Job.objects.filter(pk=job.pk).update(state="queued", attempts=job.attempts + (not leaving.is_set()))
                store(run, {"status": "queued"})
            return False
    _end(job, run, error or (read_text(outcome) if outcome.exists() else ""), result_in(job_dir))
    return True


def _run_child(job: Job, run: Run, job_dir: Path, leaving: threading.Event) -> None:
    order: dict[str, object] = {"kind": run.kind, "action": job.action, "folder": str(run.folder)}
    order |= {"ceiling_usd": job.ceiling_usd, "arguments": job.arguments}
    quotas = QuotaWatch(job, run)
    with child_process(order, job_dir, tracking(run).variables(run, job.action), own_session=True) as child:
        while child.poll() is None and not job.stop_asked and not leaving.is_set():
            _update_progress(job, run, quotas)
            with suppress(subprocess.TimeoutExpired):
                child.wait(2 * _TICK)


def _update_progress(job: Job, run: Run, quotas: QuotaWatch) -> None:
    """Copy a working run's stage and spend to the database, and raise if it is past a quota.

    The work goes on even if the database is away.
    """
    fields = {}
    with suppress(Exception):  # It is reported at the end, if it lasts.
        fields = tracking(run).summary(run)
    try:
        job.refresh_from_db(fields=["stop_asked"])
        store(run, fields | {"status": "running", "message": "", "waiting": False})
        if changed := {name: used for name, used in _used(job, run).items() if getattr(job, name) != used}:
            Job.objects.filter(pk=job.pk).update(**changed)
            vars(job).update(changed)
        quotas.check()
    except DatabaseError:
        connection.close()


def _used(job: Job, run: Run) -> dict[str, float]:
    tokens = 0 if job.tokens_before is None else run.tokens - job.tokens_before
    return {"spent_usd": run.priced_usd - job.spent_before, "unpriced_tokens": tokens}


def _end(job: Job, run: Run, error: str, result: object) -> None:
    fields = final_summary(run)
    # The folder knows nothing of a failure that came before the work began, and may hold an older message.
    if error:
        fields["message"] = error
    with transaction.atomic():
        store(run, fields)
        ended = {"state": "ended", "error": error.replace("\0", "")} | ({} if result is None else {"result": result})
        Job.objects.filter(pk=job.pk).update(**ended, **_used(job, run))
