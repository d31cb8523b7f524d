"""The operations on a finished study. Those that queue a job reply with the run, which is `done` again afterwards."""

from django.http import HttpRequest
from ninja import Router, Status

from labwright import api
from labwright.web.access import OR_SHARED, to_change, to_read
from labwright.web.finished import authors, comparison, forks, new_data, questions, venues, verification
from labwright.web.models import Run
from labwright.web.research.schemas import RunOut, openapi_of_form, read_form
from labwright.web.viewer import visible

router = Router(tags=["finished study"])


@router.get("/runs/{key}/authors", response=authors.Signature)
def read_authors(request: HttpRequest, key: str) -> authors.Signature:
    """The paper's authors and declarations."""
    return authors.signature_of(to_change(request, key))


@router.put("/runs/{key}/authors", response=RunOut)
def sign(request: HttpRequest, key: str, body: authors.Signature) -> Run:
    """Sign the paper: print it again, in every layout that it has, with these authors and declarations."""
    authors.sign(run := to_change(request, key), body)
    return run


@router.get("/runs/{key}/venues", response=list[venues.VenueOut])
def list_venues(request: HttpRequest, key: str) -> list[venues.VenueOut]:
    """The venues that the paper can be laid out for, with the files that have been made."""
    return venues.venues_of(to_change(request, key))


@router.post(
    "/runs/{key}/export",
    response=RunOut,
    openapi_extra=openapi_of_form(venues.VenueChoice, several=("kit",), one=("csl",)),
)
def export(request: HttpRequest, key: str) -> Run:
    """Lay the paper out for a venue, as Word, PDF and LaTeX. No model is asked.

    `kit` takes the venue's official style files, or a zip of them, and `csl` a citation style of up to 1 MB.
    """
    venues.export(run := to_change(request, key), *read_form(request, venues.VenueChoice, "kit", "csl"))
    return run


@router.post("/runs/{key}/update", response=RunOut, openapi_extra=openapi_of_form(new_data.NewData, several=("data",)))
def update(request: HttpRequest, key: str) -> Run:
    """Run the study on corrected or further `data`, as a new version. It can be discarded until it is finished."""
    new_data.update(run := to_change(request, key), *read_form(request, new_data.NewData, "data"))
    return run


@router.get("/runs/{key}/changes", response=list[api.Changes], auth=OR_SHARED)
def list_changes(request: HttpRequest, key: str) -> list[api.Changes]:
    """What moved in each version that was made from new data: verdicts, numbers, tables, figures and sentences."""
    seen = to_read(request, key, part="versions")
    return [changes for version in visible.versions_of(seen) if (changes := new_data.changes_in(seen, version))]


@router.get("/runs/{key}/questions", response=list[api.Answer])
def list_answers(request: HttpRequest, key: str) -> list[api.Answer]:
    """Your questions about the study with their answers, oldest first."""
    return questions.answers_of(to_change(request, key))


@router.post("/runs/{key}/questions", response=RunOut)
def ask(request: HttpRequest, key: str, body: questions.Question) -> Run:
    """Ask a model about the study, within the run's budget. The study stays as it is."""
    questions.ask(run := to_change(request, key), body)
    return run


@router.get("/runs/{key}/fork", response=list[forks.ForkPoint])
def list_fork_points(request: HttpRequest, key: str) -> list[forks.ForkPoint]:
    """The points from which the run can be forked. One whose data were corrected has none."""
    return forks.points_of(to_change(request, key))


@router.post("/runs/{key}/fork", response={201: RunOut})
def fork(request: HttpRequest, key: str, body: forks.NewFork) -> Status[Run]:
    """Start a new run from a copy of this one. Its cost and budget include the original's cost."""
    return Status(201, forks.fork(to_change(request, key), body))


@router.get("/runs/{key}/compare/{other}", response=comparison.Comparison)
def compare(request: HttpRequest, key: str, other: str) -> comparison.Comparison:
    """What differs between two of your runs, finished or not."""
    return comparison.compare(to_change(request, key), to_change(request, other))


@router.post("/runs/{key}/verify", response=RunOut)
def verify(request: HttpRequest, key: str) -> Run:
    """Check the run's files, and derive its numbers again. None of its code is run."""
    verification.verify(run := to_change(request, key))
    return run


@router.get("/runs/{key}/verification", response=verification.Verification, auth=OR_SHARED)
def read_verification(request: HttpRequest, key: str) -> verification.Verification:
    """What verifying found, if the run has not changed since."""
    return verification.verification_of(to_read(request, key, part="paper"))
