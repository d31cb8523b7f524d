"""Makes a new run from a copy of another, as that stood before a stage."""

from pathlib import PurePath

from ninja import Schema

from labwright import api
from labwright.core.errors import BadInput
from labwright.core.stages import Stage
from labwright.web.accounts.quotas import admit
from labwright.web.jobs import queue
from labwright.web.jobs.in_request import run_in_child
from labwright.web.models import Run
from labwright.web.research import create, options, steering, tracking
from labwright.web.research.schemas import Resumption
from labwright.web.words import COPY

_POINTS = {
    Stage.paper_outline: ("The writing", "The results stay, and the paper is written anew."),
    Stage.code_generation: ("The code", "The plan stays. The code is written and run anew, and then the paper."),
    Stage.hypothesis_gen: ("The plan", "The sources stay. Hypotheses, experiments and paper are made anew."),
    Stage.topic_init: ("The beginning", "Only the question and your files stay."),
}


class ForkPoint(Schema):
    stage: str
    label: str
    about: str


class NewFork(Resumption):
    stage: str
    """The `stage` of one of the run's fork points: the first that the fork does for itself."""
    advice: str = ""
    """What to do differently, in at most 20,000 characters."""


def points_of(run: Run) -> list[ForkPoint]:
    """List the points from which this run can be done again, the latest first."""
    stages = [] if run.imported else api.stages_to_fork_from(tracking.state_of(run))
    return [
        ForkPoint(stage=stage.name, label=label, about=about)
        for stage, (label, about) in _POINTS.items()
        if stage in stages
    ]


def fork(original: Run, wish: NewFork) -> Run:
    """Copy a run, and queue the copy. Its cost includes the original's, which its owner is not charged again."""
    steering.require_idle(original)
    if wish.stage not in (stages := [point.stage for point in points_of(original)]):
        raise BadInput("The run cannot be forked from there.", f"Choose from {', '.join(stages)}." if stages else "")
    run = Run(owner=original.owner, title=COPY + original.title.removeprefix(COPY), model=original.model)
    run.size, run.priced_usd = original.size, original.priced_usd
    options.choose_model(run, wish)
    admit(run)
    with create.creating_folder(run) as place:
        asked = {"original": str(original.folder), "stage": wish.stage, "advice": wish.advice.strip()}
        run_in_child(run, place, "finished.fork", **asked, settings=options.job_settings(run))
        run.priced_usd = 0  # It is counted afresh, from the copy of the log.
        vars(run).update(queue.final_summary(run))
        queue.enqueue(run, "resume", settings=options.job_settings(run))
    return run


def original_of(run: Run) -> str:
    """Return the id of the run that this one was forked from on this server, or nothing."""
    parent = None if run.imported else tracking.state_of(run).parent
    return PurePath(parent.folder).name if parent else ""
