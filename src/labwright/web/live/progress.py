"""Gathers and renders all that the Progress page shows beside its timeline."""

import secrets
import time
from collections import Counter
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from django.template.loader import render_to_string

from labwright.api import PAUSE_MODES
from labwright.core.errors import LabwrightError
from labwright.core.events import RoleStarted
from labwright.core.run_folder import RunState
from labwright.core.stages import STAGE_NAMES, Stage
from labwright.web.errors import redact
from labwright.web.jobs.worker import count_workers
from labwright.web.live import log_events, tail, timeline
from labwright.web.live.study import MOST_PLOTS, FrozenModel, Plot, Report, Study, study_of
from labwright.web.live.tally import Tally, tally_of
from labwright.web.models import Run
from labwright.web.research.steering import mark_of
from labwright.web.research.tracking import state_of
from labwright.web.viewer import files
from labwright.web.words import role_title, stage_title, with_stage_titles

# Viewers know a run by different keys, and none may learn another's.
_ANY_KEY = secrets.token_hex(16)


class RunStanding(FrozenModel):
    status: str
    words: str
    """The status as pages word it, such as "waiting for you" or "stopping"."""
    message: str
    gate: str | None
    """The `at` of the decision that the run waits for."""
    no_worker: bool
    """The run has work to do, and no worker is alive."""
    pdf: bool
    """Whether deliverables/paper.pdf is there."""


class StageProgress(FrozenModel):
    number: int
    name: str
    state: Literal["done", "current", "skipped", "pending"]
    visits: int
    gate: bool

    @property
    def title(self) -> str:
        return stage_title(self.name)


class Now(FrozenModel):
    """The stage that an unfinished run has come to."""

    words: str
    label: str
    done: int
    of: int


class Role(FrozenModel):
    role: str
    conversation: str
    since: datetime
    """The time of its latest call, or of its start."""
    last_call: str
    """What it did last, in a few words, or nothing yet."""
    last_text: str


class Failure(FrozenModel):
    trial: str
    status: str
    reason: str


class Trials(FrozenModel):
    """The counts of the trials that were planned last."""

    pilot: bool
    total: int
    ended: int
    failed: int
    failures: tuple[Failure, ...]
    """The latest ten."""


class Spent(FrozenModel):
    model_calls: int
    priced_usd: float
    unpriced_calls: int
    budget_usd: float | None


class RunProgress(FrozenModel):
    standing: RunStanding
    now: Now | None
    study: Study
    referee: tuple[Report, ...]
    stages: tuple[StageProgress, ...]
    roles: tuple[Role, ...]
    trials: Trials | None
    plots: tuple[Plot, ...]
    spend: Spent


def progress_of(run: Run) -> RunProgress:
    """Gather a run's status, the study so far, and its stages, roles, trials, plots and spend."""
    log, message = log_events.log_of(run), run.message
    root = log.parents[1]
    try:
        state = state_of(run)
    except LabwrightError as damage:
        state, message = RunState(question=run.title), str(damage)
    with (tally := tally_of(log)).lock:
        tally.advance()
        roles = list(tally.roles.values()) if run.status == "running" else []
        trials, drawn = _trials(root, tally), list(tally.succeeded.values())
    study, plots, reports = study_of(root, state)
    return RunProgress(
        standing=RunStanding(
            status=run.status,
            words=run.standing,
            message=message,
            gate=mark_of(state.finished[-1]) if run.waiting and not run.active and state.finished else None,
            no_worker=run.active and not _workers(int(time.monotonic())),
            pdf=run.status == "done" and files.is_file(root, "deliverables/paper.pdf"),
        ),
        now=_now(run, state),
        study=study,
        referee=reports,
        stages=_stages(state),
        roles=tuple(filter(None, (_role(log, *places) for places in roles))),
        trials=trials,
        plots=plots if study.analysed or study.blinded else tuple(_figures(root, drawn)),
        spend=Spent.model_validate(run, from_attributes=True),
    )


@lru_cache(maxsize=1)
def _workers(second: int) -> int:
    return count_workers()


def _now(run: Run, state: RunState) -> Now | None:
    visit = state.current or next(reversed(state.finished), None)
    if visit is None or run.status == "done" or visit.stage not in tuple(Stage):
        return None
    words = "Working on" if run.active and state.current else "It has come to"
    return Now(words=words, label=Stage(visit.stage).label, done=visit.stage - bool(state.current), of=len(Stage))


def _stages(state: RunState) -> tuple[StageProgress, ...]:
    visits = Counter(visit.stage for visit in [*state.finished, *filter(None, [state.current])])
    last = state.current or (state.finished[-1] if state.finished else None)
    reached = len(STAGE_NAMES) if state.status == "done" else last.stage if last else 0

    def state_at(number: int) -> Literal["done", "current", "skipped", "pending"]:
        if number > reached:
            return "pending"
        if number == reached and (state.current or state.waiting):
            return "current"
        return "done" if visits[number] else "skipped"

    return tuple(
        StageProgress(
            number=number,
            name=name,
            state=state_at(number),
            visits=state.versions.get(number, 0),
            gate=number in PAUSE_MODES["gates"],
        )
        for number, name in enumerate(STAGE_NAMES, start=1)
    )


@lru_cache(maxsize=1024)
def _role(log: Path, began: int, called: int | None) -> Role | None:
    """Describe a role at work, from the offsets of its start and its latest call in the log."""
    if not isinstance(start := log_events.parse(next(tail.forwards(log, began)).text), RoleStarted):
        return None
    call = None if called is None else log_events.parse(next(tail.forwards(log, called)).text)
    said = timeline.summarise(call, log.parents[1]) if call else timeline.EventSummary("", "")
    return Role(
        role=role_title(start.role),
        conversation=with_stage_titles(start.conversation[:200]).strip("“”"),
        since=(call or start).time,
        last_call=said.what,
        last_text=said.text,
    )


def _trials(root: Path, tally: Tally) -> Trials | None:
    if not (planned := tally.planned):
        return None
    failures = tuple(_failure_and_plots(root, trial)[0] for trial in reversed(tally.failures))
    return Trials(pilot=planned.pilot, total=planned.total, ended=tally.ended, failed=tally.failed, failures=failures)


@lru_cache(maxsize=4096)
def _failure_and_plots(root: Path, name: str) -> tuple[Failure, tuple[Plot, ...]]:
    """Read why a trial failed, if it did, and what it drew. Its record is written before its event, and only once."""
    if (trial := files.read_trial(root, name)) is None:
        return Failure(trial=name, status="failed", reason="Its record cannot be read."), ()
    of = trial.experiment if trial.condition == "default" else f"{trial.experiment}, {trial.condition}"
    plots = tuple(
        Plot(path=f"trials/{name}/{figure.path[:300]}", name=f"{title} ({of})"[:120], caption=figure.caption[:500])
        for title, figure in list(trial.results.figures.items())[:MOST_PLOTS]
        if Path(figure.path).suffix.lower() in (*files.IMAGES, ".pdf")
    )
    return Failure(trial=name, status=trial.status, reason=redact(trial.reason[:300], root)), plots


def _figures(root: Path, trials: list[str]) -> list[Plot]:
    return [plot for trial in reversed(trials) for plot in _failure_and_plots(root, trial)[1]][:MOST_PLOTS]


def render_parts(run: Run) -> dict[str, str]:
    """Render each part of the page as HTML. A part is drawn when it changes, once for all viewers."""
    return {name: _draw(name, shown) for name, shown in progress_of(run)}


@lru_cache(maxsize=512)
def _draw(name: str, shown: object) -> str:
    return render_to_string(f"live/{name}.html", {name: shown, "key": _ANY_KEY})


def with_run_key(part: str, key: str) -> str:
    """Put the key by which this viewer knows the run into the links of a rendered part."""
    return part.replace(_ANY_KEY, quote(key, safe=""))
