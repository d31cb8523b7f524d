"""Queues the verifying of a run, and gives its result for as long as the run's files stay as they were."""

from datetime import datetime
from typing import Literal

from ninja import Schema

from labwright.core.manifest import record_stamp
from labwright.web.access import Conflict, VisibleRun
from labwright.web.finished import jobs
from labwright.web.jobs import queue
from labwright.web.models import Run
from labwright.web.research import tracking

_CONSISTENT = "No file differs from its checksum, and the recorded trials give the reported numbers and verdicts."
_LIMITS = (
    "No trial was run again, and the PDF and the exported layouts are covered by their checksums alone. "
    "This does not say that the study is well designed, or its wording right."
)
_OF_AN_IMPORT = (
    "This server did not run the trials, and the checksums came with the upload. So this does not show that the "
    "trials took place as recorded, or that the wording, the figures, the PDF and earlier versions are unchanged."
)
_ANOTHER_PAGE = (
    "The recorded trials give the numbers in paper_final.md, but those on this page are not what the record prints. "
    "The page was changed, or laid out by another release of Labwright."
)


class Verification(Schema):
    """What verifying found. It is `unchecked` again as soon as any file of the run's record changes."""

    state: Literal["unchecked", "verified", "consistent", "doubtful", "failed"] = "unchecked"
    """An imported run is at best `consistent`, and `doubtful` if its page shows other numbers than its record."""
    checked: datetime | None = None
    summary: str = "It has not been verified as it now stands."
    notes: list[str] = []
    """What the result does not show, and the verdicts that today's statistical rules would not give."""
    faults: list[str] = []
    """The first 50. They name files, so only the owner gets them."""


def verify(run: Run) -> None:
    if tracking.state_of(run).status != "done":
        raise Conflict("The study is not finished, so there is nothing to verify yet.")
    sandbox = jobs.sandbox_settings() if run.imported else None
    queue.enqueue(run, jobs.VERIFY, sandbox=sandbox, charged=False)


def verification_of(seen: VisibleRun) -> Verification:
    """Return the last result, which is kept in the database, where no upload can bring its own."""
    run = seen.run
    job = run.jobs.filter(action=jobs.VERIFY, result__isnull=False).last()
    if job is None or job.result is None or (found := job.result)["stamp"] != record_stamp(run.folder):
        return Verification()
    if count := found["count"]:
        summary = f"The run's files do not agree with its record, in {count:,} place{'s' * (count > 1)}."
        faults = found["faults"] if seen.mine else []
        return Verification(state="failed", checked=job.created, summary=summary, faults=faults)
    notes = [*found["notes"], *[_OF_AN_IMPORT] * run.imported, _LIMITS]
    if not found["page_agrees"]:
        return Verification(state="doubtful", checked=job.created, summary=_ANOTHER_PAGE, notes=notes)
    state: Literal["consistent", "verified"] = "consistent" if run.imported else "verified"
    return Verification(state=state, checked=job.created, summary=_CONSISTENT, notes=notes)
