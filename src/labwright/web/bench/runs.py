"""Starts, scores, lists and shows a user's benchmark runs."""

from pathlib import Path

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from labwright.bench.workspace import Workspace
from labwright.web.access import Conflict, VisibleRun
from labwright.web.bench.catalogue import catalogue, find_agent, find_task
from labwright.web.bench.folder import BUILT_IN_AGENTS, workspace_of
from labwright.web.bench.schemas import BenchResult, BenchRunRow, outcome_of, show_result, show_task, started
from labwright.web.bench.tracking import servers_judge
from labwright.web.config import web_home, web_settings
from labwright.web.jobs import queue
from labwright.web.models import Run, User
from labwright.web.research.options import choose_budget


class BenchRun(BenchRunRow, BenchResult):
    mine: bool
    cost_usd: float | None
    """What counts against the owner's quota. Null if a price is unknown, or the run is another user's."""


def start(user: User, task: str, agent: str, model: str, budget: float | None, minutes: float) -> Run:
    chosen, entry = find_task(task), find_agent(agent)
    run = Run(owner=user, kind="bench", title=entry.label, task=chosen.id, agent=entry.key, stage="agent")
    listed = web_settings().agents
    file = str(listed.resolve()) if listed and agent not in BUILT_IN_AGENTS else None
    if agent in BUILT_IN_AGENTS:
        run.model = model
        choose_budget(run, budget if model else None)
    given = {"task": str(chosen.path), "agent": agent, "file": file, "seconds": 60 * minutes, "hidden": _hidden()}
    queue.enqueue(run, "run", **given, own_key=_is_on_own_key(run))
    return run


def _is_on_own_key(run: Run) -> bool:
    return bool(run.model and (listed := web_settings().model(run.model)).key and not listed.shared_key)


def _hidden() -> list[str]:
    """List the server's files and all its tasks, to hide from the agent. The job's process knows of one task only."""
    paths = [web_home(), Path(".env"), Path("labwright.toml")]
    paths += [path for task in catalogue().tasks.values() for path in (task.path, task.rubric) if path]
    database = settings.DATABASES["default"]
    if str(database["ENGINE"]).endswith("sqlite3"):
        paths += [Path(f"{database['NAME']}{ending}") for ending in ("", "-wal", "-shm")]
    return [str(path.resolve()) for path in paths]


def score(run: Run, model: str) -> None:
    """Queue the judging of a run. `model` judges for an outside agent, on a server that has no judge.

    Without it, the judge is the one that gave the score.
    """
    queue.require_idle(run)
    workspace = workspace_of(run.folder)
    if run.status == "interrupted" or workspace is None or workspace.report is None:
        raise Conflict("The run was stopped or left no report, so there is nothing to score.", "Start another.")
    charged = not servers_judge()
    if may_choose := charged and run.agent not in BUILT_IN_AGENTS:
        run.model = model or same_judge(run, workspace)
    # The budget was the agent's, which may have spent all of it. The quota still holds.
    run.stage, run.budget_usd = "judge", None
    task, own_key = str(find_task(run.task).path), charged and _is_on_own_key(run)
    queue.enqueue(run, "score", task=task, charged=charged, own_key=own_key, may_choose=may_choose)


def same_judge(run: Run, workspace: Workspace | None) -> str:
    """Name the listed model that gave an outside agent's run its score, or else the last one that was asked."""
    judge = show_result(workspace, None, private=False).judge
    return next((model.name for model in web_settings().models if model.name == judge), run.model)


def visible(user: User, task: str = "") -> QuerySet[Run]:
    runs = Run.objects.filter(Q(owner=user) | Q(published=True), kind="bench").select_related("owner")
    return runs.filter(task=task.replace("\0", "?")) if task else runs


def row_of(run: Run, reader: User) -> BenchRunRow:
    """Sum a run up. Its message is for its owner alone, since it quotes the agent's output or a provider."""
    fields = {name: getattr(run, name) for name in BenchRunRow.model_fields.keys() - {"label", "judge_failed"}}
    model = run.model if run.agent in BUILT_IN_AGENTS else ""  # an outside agent's row names its judge
    own = {"id": str(run.id), "label": run.title, "owner": run.owner.username, "model": model}
    row = BenchRunRow.model_validate(fields | own)
    if run.stage == "judge" and not run.active and (run.score is None or run.message) and (job := run.jobs.last()):
        row.judge_failed = bool(job.error) or (run.score is None and not job.stop_asked)
    if run.owner_id != reader.pk:
        row.message = ""
    return row


def show_run(seen: VisibleRun, reader: User) -> BenchRun:
    run, task = seen.run, catalogue().tasks.get(seen.run.task)
    workspace, row = workspace_of(run.folder), row_of(run, reader)
    result = show_result(workspace, show_task(task) if task else None, private=seen.mine)
    if run.status == "running" and result.seconds is None and workspace and (since := started(workspace)):
        result.seconds = round((timezone.now() - since).total_seconds())
    if seen.mine and workspace and row.judge_failed and (job := run.jobs.last()) and job.error:
        result.unscored, row.message = job.error, outcome_of(workspace)["message"]
    row.model = row.model or (workspace and workspace.meta.model) or ""
    return BenchRun(**dict(row), **dict(result), mine=seen.mine, cost_usd=run.cost_usd if seen.mine else None)
