"""Ranks agents by their scored runs. Each judge and rubric version has a board, and a task with no report is 0."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import numpy as np

from labwright.bench.agent_identity import agent_names
from labwright.bench.scoring.records import Score, read_score
from labwright.bench.tasks import domain_of, load_task
from labwright.bench.workspace import Meta, Workspace, require_workspaces
from labwright.core.errors import BadInput
from labwright.core.records import YAML_SUFFIXES
from labwright.core.schema import Record
from labwright.stats.means import plain_t_test

NO_JUDGE = ("none", "none")


class BoardRow(Record):
    """One agent's figures, as `bench board --json` gives them under each board's `agents`, `domains` and `tasks`."""

    agent: str
    models: list[str]
    """Those that it was set to use, or else those that it printed."""
    mean: float | None
    """Over the tasks, of the mean of each task's runs. It is `null` if all that it wrote is unscored."""
    ci: tuple[float, float] | None
    """95%, by Student's t: over the tasks, or over the runs of a single task."""
    best: float | None
    """The same mean, of each task's best run."""
    tasks_covered: int
    """Those with a scored run."""
    tasks: int
    """Those that any agent ran."""
    runs: int
    failed: int
    """Runs that left no report, crashed or ran out of time. A report that one of them left is still scored."""
    unscored: int
    """Runs without a total from this judge. A row that has any is marked `*`, and ranked after the others."""
    seconds: float | None
    """The mean for a run, if every run reports it."""
    cost_usd: float | None
    """Likewise."""
    integrity: float | None
    """The mean of its runs' shares."""
    findings: int
    """The audit's, in all its runs."""


class BestRun(Record):
    score: float
    agent: str
    run_id: str


class PairedDifference(Record):
    """The mean score of the agent `first` minus that of `second`, paired by task."""

    first: str
    second: str
    tasks: int
    estimate: float
    ci: tuple[float, float] | None
    p: float | None


class Board(Record):
    scale: str
    judge: str
    rubric_version: str
    agents: list[BoardRow]
    domains: dict[str, list[BoardRow]]
    tasks: dict[str, list[BoardRow]]
    frontier: dict[str, BestRun]
    """Each task's best run. A task that has unscored runs and no scored one is left out."""
    frontier_mean: float | None
    differences: list[PairedDifference]


class Boards(Record):
    boards: list[Board]
    notes: list[str]


@dataclass(frozen=True)
class BoardEntry:
    """One run as the leaderboard counts it: its agent, domain and score."""

    meta: Meta
    agent: str
    domain: str
    scale: str
    failed: bool
    score: Score | None
    """None unless it has a total."""
    judge_failed: bool

    @cached_property
    def judged_by(self) -> tuple[str, str] | None:
        return (self.score.judge, self.score.rubric_version) if self.score else None

    def points(self, judged_by: tuple[str, str]) -> float | None:
        if self.failed:
            return 0
        return self.score.total_score if self.score and self.judged_by == judged_by else None


_ByTask = Mapping[str, Sequence[BoardEntry]]


def make_boards(folder: Path, compare: tuple[str, str] | None = None) -> Boards:
    """Build the leaderboards of the workspaces under a folder.

    `compare` names two agents whose difference is given. Without it, each is compared with the next in rank.
    """
    workspaces = require_workspaces(folder)
    notes = [f"{each.meta.run_id} was stopped, and is left out." for each in workspaces if each.meta.stopped]
    notes += [f"{each.meta.run_id} has not finished, and is left out." for each in workspaces if each.is_working]
    runs = _with_agent_names([entry for each in workspaces if (entry := read_entry(each, notes))])
    if compare:
        compare = _row_name(compare[0], runs, folder), _row_name(compare[1], runs, folder)
    return _rank(runs, notes, compare)


def rank(entries: Sequence[BoardEntry], notes: list[str]) -> Boards:
    """Build the leaderboards of runs that have been read."""
    return _rank(_with_agent_names(entries), notes)


def _with_agent_names(entries: Sequence[BoardEntry]) -> list[BoardEntry]:
    names = agent_names([entry.meta for entry in entries])
    return [replace(entry, agent=name) for entry, name in zip(entries, names, strict=True)]


def _rank(runs: Sequence[BoardEntry], notes: list[str], compare: tuple[str, str] | None = None) -> Boards:
    boards = []
    for scale, alike in _grouped(runs, lambda run: run.scale).items():
        judges = sorted({run.judged_by for run in alike if run.judged_by})
        boards += [_board(scale, judged_by, alike, compare) for judged_by in judges or [NO_JUDGE]]
        if len(judges) > 1:
            notes.append(f"The {scale} scores are of {len(judges)} judges or rubric versions, so each has a board.")
    for task, own in _by_task(runs).items():
        if len({run.score.criteria_hash for run in own if run.score} - {""}) > 1:
            notes.append(f"The task {task} changed between its scores. Score its runs again.")
    if failures := sum(run.judge_failed for run in runs):
        notes.append(f"The judge failed on {failures} of the unscored runs. Score them again.")
    return Boards(boards=boards, notes=notes)


def _row_name(name: str, runs: Sequence[BoardEntry], folder: Path) -> str:
    """Resolve a row's name, an agent's key or its label to the name of exactly one row."""
    rows = {run.agent for run in runs}
    meant = {name} & rows or {run.agent for run in runs if name in (run.meta.agent_key, run.meta.agent_name)}
    if not meant:
        raise BadInput(f"{folder} has no run of the agent {name!r}.", f"Its agents are: {', '.join(sorted(rows))}.")
    if len(meant) > 1:
        raise BadInput(f"The agent {name!r} has several rows.", f"Name one of: {'; '.join(sorted(meant))}.")
    return meant.pop()


def read_entry(workspace: Workspace, notes: list[str]) -> BoardEntry | None:
    """Read a run for the board, and add to `notes` if its score is damaged. None if it was stopped, or is working."""
    meta, score = workspace.meta, None
    if meta.stopped or workspace.is_working:
        return None
    try:
        score = read_score(workspace.score_file)
    except BadInput as error:
        notes.append(error.cause)
    tasks_scale = "rubric" if (meta.task_path or "").endswith(YAML_SUFFIXES) else "checklist"
    scale = score.scale if score else tasks_scale
    wrote = workspace.report is not None and not (score and score.status == "failed")
    has_total = wrote and score is not None and score.total_score is not None
    judge_failed = wrote and score is not None and score.judge_failed
    total = score if has_total else None
    return BoardEntry(meta, meta.agent_name, _domain(meta), scale, not wrote, total, judge_failed)


def _board(
    scale: str, judged_by: tuple[str, str], runs: Sequence[BoardEntry], compare: tuple[str, str] | None
) -> Board:
    by_agent = {agent: _by_task(own) for agent, own in _grouped(runs, lambda run: run.agent).items()}
    by_task = _by_task(runs)
    tasks = list(by_task)

    def rows(tasks: Sequence[str]) -> list[BoardRow]:
        found = (_row(agent, own, tasks, judged_by) for agent, own in by_agent.items())
        return sorted(found, key=lambda row: (row.mean is None, row.unscored > 0, -(row.mean or 0)))

    frontier = {}
    for task, own in by_task.items():
        scored = [run for run in own if run.judged_by == judged_by]
        if scored or all(run.failed for run in own):
            score, agent, run_id = max(
                (run.points(judged_by) or 0, run.agent, run.meta.run_id) for run in scored or own
            )
            frontier[task] = BestRun(score=score, agent=agent, run_id=run_id)
    ranking = rows(tasks)
    pairs = [compare] if compare else pairwise(row.agent for row in ranking if row.mean is not None)
    differences = (_difference(*pair, by_agent, judged_by) for pair in pairs if set(pair) <= set(by_agent))
    domains = {task: own[0].domain for task, own in by_task.items()}
    return Board(
        scale=scale,
        judge=judged_by[0],
        rubric_version=judged_by[1],
        agents=ranking,
        domains={name: rows([t for t in tasks if domains[t] == name]) for name in sorted(set(domains.values()))},
        tasks={task: rows([task]) for task in tasks},
        frontier=frontier,
        frontier_mean=_mean([best.score for best in frontier.values()]),
        differences=list(filter(None, differences)),
    )


def _points_by_task(by_task: _ByTask, tasks: Iterable[str], judged_by: tuple[str, str]) -> dict[str, list[float]]:
    """List the runs' points by task. A skipped task has one 0, and one with only unscored runs is left out."""
    cells = {task: [run.points(judged_by) for run in by_task.get(task, [])] or [0] for task in tasks}
    return {task: known for task, cell in cells.items() if (known := [each for each in cell if each is not None])}


def _row(agent: str, by_task: _ByTask, tasks: Sequence[str], judged_by: tuple[str, str]) -> BoardRow:
    runs = [run for task in tasks for run in by_task.get(task, [])]
    scores = [run.score for run in runs if run.score and run.judged_by == judged_by]
    unscored = sum(run.points(judged_by) is None for run in runs)
    cells = list(_points_by_task(by_task, tasks, judged_by).values()) if scores or not unscored else []
    sample = cells[0] if len(cells) == 1 else [fmean(cell) for cell in cells]
    ci = plain_t_test(np.array(sample, float)).ci if len(set(sample)) > 1 else None
    shares = [score.integrity.share for score in scores if score.integrity and score.integrity.share is not None]
    return BoardRow(
        agent=agent,
        models=sorted({model for run in runs for model in run.meta.agent_models or [run.meta.model or ""] if model}),
        mean=_mean(sample),
        ci=ci and (round(max(ci[0], 0), 2), round(min(ci[1], 100), 2)),
        best=_mean([max(cell) for cell in cells]),
        tasks_covered=len({run.meta.task_id for run in runs if run.judged_by == judged_by}),
        tasks=len(tasks),
        runs=len(runs),
        failed=sum(run.failed or run.meta.status == "failed" for run in runs),
        unscored=unscored,
        seconds=_mean([run.meta.duration_seconds for run in runs]),
        cost_usd=_mean([run.meta.cost_usd for run in runs], digits=4),
        integrity=_mean(shares, digits=3),
        findings=sum(len(score.audit.findings) for score in scores if score.audit),
    )


def _difference(
    first: str, second: str, runs: Mapping[str, _ByTask], judged_by: tuple[str, str]
) -> PairedDifference | None:
    tried = sorted({*runs[first], *runs[second]})
    one, other = (_points_by_task(runs[agent], tried, judged_by) for agent in (first, second))
    gaps = [fmean(one[task]) - fmean(other[task]) for task in one if task in other]
    if not gaps:
        return None
    test = plain_t_test(np.array(gaps), size=100)
    ci = (round(test.ci[0], 2), round(test.ci[1], 2)) if test.ci and test.tails else None
    p = min(1.0, 2 * min(test.tails(0))) if test.tails else None
    return PairedDifference(first=first, second=second, tasks=len(gaps), estimate=round(fmean(gaps), 2), ci=ci, p=p)


def _domain(meta: Meta) -> str:
    if meta.task_path and Path(meta.task_path).is_file():
        with suppress(BadInput):
            return load_task(meta.task_path).domain  # a manifest's id does not say
    return domain_of(meta.task_id)


def _mean(values: Sequence[float | None], digits: int = 2) -> float | None:
    return round(fmean([value or 0 for value in values]), digits) if values and None not in values else None


def _by_task(runs: Iterable[BoardEntry]) -> _ByTask:
    return _grouped(runs, lambda run: run.meta.task_id)


def _grouped(runs: Iterable[BoardEntry], key: Callable[[BoardEntry], str]) -> dict[str, list[BoardEntry]]:
    groups: dict[str, list[BoardEntry]] = {}
    for run in sorted(runs, key=key):
        groups.setdefault(key(run), []).append(run)
    return groups
