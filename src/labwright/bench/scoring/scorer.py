"""Scores one piece of work, asking the judge only for what its stored score lacks."""

import asyncio
import statistics
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from labwright.bench.scoring import criteria as rubrics
from labwright.bench.scoring.criteria import Criteria
from labwright.bench.scoring.judge import CALLS_AT_ONCE, Judge
from labwright.bench.scoring.prompts import JudgePrompts, Verdict, rubric_version
from labwright.bench.scoring.records import FORMAT_VERSION, Audit, Score, ScoredItem, write_score
from labwright.bench.scoring.score_file import ScoreFile
from labwright.bench.scoring.submission import Submission
from labwright.bench.scoring.traceability import trace
from labwright.bench.tasks import Task
from labwright.bench.workspace import Workspace
from labwright.core.concurrency import side_by_side
from labwright.core.errors import LabwrightError
from labwright.evidence.audit.unplanned import probe_unplanned, review_unplanned

MAX_REPORT_MB = 2


@dataclass
class SubmissionScorer:
    judge: Judge
    repeats: int = 1
    force: bool = False
    retry_audit: bool = False
    count: int = 0
    turn: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(CALLS_AT_ONCE))

    async def workspace(self, workspace: Workspace, task: Task) -> Score:
        """Score a workspace on its task, and save the result in it."""
        meta, file = workspace.meta, workspace.score_file
        score = Score(run_id=meta.run_id, task_id=meta.task_id, agent_name=meta.agent_name, scale=task.kind)
        work = Submission.of_workspace(workspace)
        if work and work.report.stat().st_size <= MAX_REPORT_MB * 1e6:
            async with self.turn:
                return await self.work(work, rubrics.of_task(task), file, score)
        score.format_version, score.status = FORMAT_VERSION, "failed"
        score.error = f"The report is over {MAX_REPORT_MB} MB." if work else "The agent left no report."
        write_score(file, score)
        return score

    async def work(self, work: Submission, criteria: Criteria, file: Path, fresh: Score) -> Score:
        """Judge a submission on each criterion that `file` lacks, audit its code, and return the score.

        `fresh` names the run. Every answer is saved, so an interruption loses none.
        """
        self.count += 1
        alias = f"work-{self.count}"  # a run's id may hold the agent's name
        saved = ScoreFile(file)
        score = self._open(work, criteria, saved, fresh)
        score.repeats = max(score.repeats, self.repeats)
        wanted = [(item, n) for item in score.items for n in range(len(item.judgements), score.repeats)]

        def save() -> None:
            _update_totals(score)
            saved.save(score)

        async def judge(questions: JudgePrompts, item: ScoredItem, repeat: int) -> None:
            key = f"{alias}/item-{item.index + 1}-{repeat + 1}"
            try:
                question = questions.about(criteria.items[item.index])
                item.judgements.append((await self.judge.ask("judge", key, returns=Verdict, **question)).judgement())
            except LabwrightError as error:
                item.error = error.cause
            save()

        async def review(audit: Audit) -> None:
            async def ask(label: str, **question: Any) -> Any:
                return await self.judge.ask("auditor", f"{alias}/{label}", **question)

            try:
                audit.findings += await review_unplanned(ask, criteria.task, work.text, work.code, audit.findings)
                audit.review, audit.error = "done", None
            except LabwrightError as error:
                audit.review, audit.error = "failed", error.cause
            save()

        with tempfile.TemporaryDirectory(prefix="labwright-") as scratch:
            questions = JudgePrompts(criteria, work, Path(scratch))
            if wanted:
                score.figures = list(questions.figures[0])
                score.notes += [note for note in questions.notes() if note not in score.notes]
            jobs = [judge(questions, item, repeat) for item, repeat in wanted]
            audit = score.audit
            if audit and (audit.review == "pending" or (audit.review == "failed" and self.retry_audit)):
                jobs.append(review(audit))
            save()
            await side_by_side(jobs)
        return score

    def _open(self, work: Submission, criteria: Criteria, saved: ScoreFile, fresh: Score) -> Score:
        """Return the stored score if it is of this judge, wording, criteria and work; else start a new one."""
        fresh.format_version, fresh.scale, fresh.judge = FORMAT_VERSION, criteria.scale, self.judge.name
        fresh.rubric_version = rubric_version(criteria.scale)
        fresh.criteria_hash, fresh.work_hash = criteria.digest(), work.digest()
        if not self.force and (stored := saved.begun(fresh)):
            return stored
        fresh.items = [
            ScoredItem(index=index, type=item.type, content=item.content[:200], weight=item.weight)
            for index, item in enumerate(criteria.items)
        ]
        if criteria.scale == "quality":
            if work.pdf is None:
                fresh.notes.append("There is no PDF, so the visuals were judged from the report's figures.")
            return fresh
        fresh.integrity = trace(work.text, work.outputs, criteria.task)
        review = "pending" if work.code.programs else "no_code"
        fresh.audit = Audit.model_validate({"review": review, "findings": probe_unplanned(work.code, work.outputs)})
        return fresh


def _update_totals(score: Score) -> None:
    for item in score.items:
        points = [judgement.score for judgement in item.judgements]
        item.score = item.spread = None
        if len(points) >= score.repeats:
            item.score, item.spread, item.error = round(statistics.mean(points), 2), _spread(points), None
            item.reasoning, item.mode = item.judgements[0].reasoning, item.judgements[0].mode
    weights = [item.weight for item in score.items]
    score.total_weight = round(sum(weights), 6)
    if unscored := sum(item.score is None for item in score.items):
        score.status, score.total_score, score.spread = "incomplete", None, None
        score.error = f"{unscored} of {len(score.items)} items are unscored, so there is no total."
        return
    rounds = zip(*([judgement.score for judgement in item.judgements] for item in score.items), strict=False)
    totals = [statistics.fmean(points, weights) for points in rounds]
    score.status, score.error = "scored", None
    score.total_score, score.spread = round(statistics.mean(totals), 2), _spread(totals)


def _spread(points: Sequence[float]) -> float | None:
    return round(statistics.stdev(points), 2) if len(points) > 1 else None
