"""Holds a run folder for work that has no stages, such as a check or a judging."""

from collections.abc import Iterator
from contextlib import contextmanager

from labwright.core.disk import reporting_full_disk
from labwright.core.errors import LabwrightError
from labwright.core.event_log import EventLog, Listener
from labwright.core.events import RunEnded
from labwright.core.run_folder import RunFolder


@contextmanager
def working_in(folder: RunFolder, listener: Listener | None = None) -> Iterator[EventLog]:
    """Hold the folder and open its log, and save how the work ended."""
    with folder.hold():
        state, log = folder.state, EventLog(folder.logs, listener)
        state.set_status("running")
        folder.save()
        try:
            with reporting_full_disk(folder.root):
                yield log
            state.status = "done"
        except Exception as error:
            known = error if isinstance(error, LabwrightError) else None
            state.set_status("failed", known.cause if known else "", known)
            raise
        except BaseException:
            state.status = "interrupted"
            raise
        finally:
            state.spend = log.spend
            folder.save()
            log.emit(RunEnded(status=state.status, message=state.message))
