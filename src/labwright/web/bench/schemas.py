"""Tasks and runs as the API gives them and the templates take them. Nothing here needs a database."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import groupby, zip_longest
from operator import attrgetter
from pathlib import Path
from typing import Any

from ninja import Schema

from labwright.bench.scoring.criteria import Criterion, of_task
from labwright.bench.scoring.records import Audit, Score, ScoredItem, Tracing, read_score
from labwright.bench.tasks import ANSWER_KEY, Task
from labwright.bench.workspace import Workspace
from labwright.core.errors import BadInput
from labwright.llm.answers import encodable
from labwright.web.errors import redact
from labwright.web.viewer.files import is_file

PAPER = f"{ANSWER_KEY}/paper.pdf"


class BenchItem(Schema):
    type: str
    content: str
    weight: float
    keywords: list[str] = []
    image: str | None = None
    """The target image, as a path among the task's files."""
    score: float | None = None
    """From 0 to 100, or null while it is unscored."""
    mode: str | None = None
    reasoning: str = ""
    error: str | None = None


class BenchTaskRow(Schema):
    id: str
    domain: str
    kind: str
    """checklist, or rubric for an ARC-Bench manifest, which has no files and no target paper."""
    text: str


class BenchTask(BenchTaskRow):
    paper: str | None
    """A path among its files."""
    checklist: list[BenchItem]


class BenchRunRow(Schema):
    id: str
    task: str
    agent: str
    label: str
    model: str
    status: str
    """queued, running, interrupted, failed or done."""
    stage: str = ""
    """agent or judge: whose turn it is, or was last."""
    message: str
    score: float | None
    """Null until a judge has scored every item. It then stays until another has."""
    judge_failed: bool = False
    """The last judge that was asked gave no total."""
    created: datetime | None
    owner: str = ""
    published: bool = False


class BenchResult(Schema):
    seconds: float | None = None
    """How long the agent worked, or has worked so far."""
    agent_cost_usd: float | None = None
    """As the agent reported it."""
    report: str | None = None
    """A path among the run's files."""
    judge: str | None = None
    unscored: str | None = None
    """Why the last judge that was asked gave no total."""
    checklist: list[BenchItem] = []
    integrity: Tracing | None = None
    audit: Audit | None = None
    notes: list[str] = []


def by_domain(tasks: Iterable[Task]) -> dict[str, list[BenchTaskRow]]:
    rows = [BenchTaskRow.model_validate(task) for task in sorted(tasks, key=attrgetter("domain", "id"))]
    return {domain: list(alike) for domain, alike in groupby(rows, attrgetter("domain"))}


def show_task(task: Task) -> BenchTask:
    criteria: list[Criterion] = []
    with suppress(BadInput):  # a manifest without its rubric can be run all the same
        criteria = of_task(task).items
    checklist = [
        BenchItem(type=c.type, content=c.content, weight=c.weight, keywords=c.keywords, image=_within(task, c.target))
        for c in criteria
    ]
    paper = PAPER if is_file(task.path, PAPER) else None
    return BenchTask(id=task.id, domain=task.domain, kind=task.kind, text=task.text, paper=paper, checklist=checklist)


def _within(task: Task, file: Path | None) -> str | None:
    return file.relative_to(task.path).as_posix() if file and file.is_relative_to(task.path) else None


def outcome_of(workspace: Workspace) -> dict[str, Any]:
    """Read the `status`, `message` and `score` of a run that nothing is working on."""
    meta, score = workspace.meta, _score(workspace)
    ended = "done" if meta.status == "completed" else "failed"
    return {
        "status": "interrupted" if meta.stopped or meta.status == "running" else ended,
        "message": redact(meta.error or "", workspace.root),
        "score": score.total_score if score else None,
    }


def judge_failed(workspace: Workspace) -> bool:
    score = _score(workspace)
    return score is not None and score.judge_failed


def show_result(workspace: Workspace | None, task: BenchTask | None, *, private: bool) -> BenchResult:
    """Read a run's result. Only if `private` does it quote the judge's provider, whose errors can name an account."""
    result = BenchResult(checklist=task.checklist if task else [])
    if workspace is None:
        return result
    result.seconds, result.agent_cost_usd = workspace.meta.duration_seconds, workspace.meta.cost_usd
    if report := workspace.report:
        result.report = encodable(report.relative_to(workspace.root).as_posix())
    if score := _score(workspace):
        result.judge, result.unscored = score.judge if score.items else None, score.error
        result.integrity, result.audit = score.integrity, score.audit
        result.notes = [redact(note, workspace.root) for note in score.notes[:10]]
        if score.items:
            pairs = zip_longest(score.items, result.checklist[: len(score.items)])
            result.checklist = [_scored(judged, item, private) for judged, item in pairs]
        if score.judge_failed:
            result.unscored = f"The judge failed. {score.error}"
        if result.audit and not private:
            result.audit.error = None
    return result


def _scored(judged: ScoredItem, item: BenchItem | None, private: bool) -> BenchItem:
    """Join the judge's verdict to its checklist item, or to the words that were judged if the task has changed."""
    if item is None or not item.content.startswith(judged.content):
        item = BenchItem(type=judged.type, content=judged.content, weight=judged.weight)
    verdict = judged.model_dump(include={"weight", "score", "mode", "reasoning"})
    error = judged.error and (redact(judged.error) if private else "The judge gave no answer.")
    return item.model_copy(update=verdict | {"error": error})


def _score(workspace: Workspace) -> Score | None:
    try:
        return read_score(workspace.score_file)
    except BadInput as error:
        return Score(error=redact(error.cause, workspace.root))


def started(workspace: Workspace) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(workspace.meta.timestamp, "%Y%m%d_%H%M%S").astimezone()
    return None
