"""Grades the paper of a run or a workspace for quality, and gives ARC-Bench's combined score."""

from dataclasses import dataclass
from pathlib import Path

from labwright.bench.scoring import criteria as rubrics
from labwright.bench.scoring.criteria import PAPER_QUALITY, Criteria
from labwright.bench.scoring.records import Score, read_score, write_score
from labwright.bench.scoring.scorer import SubmissionScorer
from labwright.bench.scoring.submission import Submission
from labwright.bench.tasks import Task
from labwright.bench.workspace import META, Workspace
from labwright.core.concurrency import side_by_side
from labwright.core.errors import BadInput
from labwright.core.run_folder import RunFolder
from labwright.core.schema import Record

SCIENCE_WEIGHT, QUALITY_WEIGHT = 100, 86
"""As in ARC-Bench."""


class Grade(Record):
    quality: Score
    science: Score | None
    """The score on a topic's rubric tree, if the same judge has given one for the same work."""
    combined: float | None


@dataclass(frozen=True)
class Subject:
    """A run or a workspace to be graded, with its rubrics and the files for its scores."""

    work: Submission
    names: Score
    quality: Criteria
    science: Criteria | None
    grade_file: Path
    """Beside the folder: an agent could forge one in its workspace, and a run folder is sealed."""
    score_file: Path

    @classmethod
    def open(cls, path: Path, rubric: Path | None = None, topic: Task | None = None) -> "Subject":
        root = path.resolve()
        if topic and topic.kind != "rubric":
            raise BadInput(f"{topic.path} has a checklist, and no rubric tree.", "Score it with `bench score`.")
        if (root / "run.json").is_file() and not (root / META).exists():
            work, score_file = (
                Submission.of_run(RunFolder.open(root).deliverables),
                root.with_name(f"{root.name}.score.json"),
            )
            names = Score(run_id=root.name, task_id=topic.id if topic else "", agent_name="Labwright")
        else:
            workspace = Workspace.open(root)
            if (found := Submission.of_workspace(workspace)) is None:
                raise BadInput(f"{root} has no report to grade.")
            work, score_file, meta = found, workspace.score_file, workspace.meta
            names = Score(run_id=meta.run_id, task_id=meta.task_id, agent_name=meta.agent_name)
        quality = rubrics.of_tree(rubric or PAPER_QUALITY, "quality")
        science = rubrics.of_task(topic) if topic else None
        return cls(work, names, quality, science, root.with_name(f"{root.name}.grade.json"), score_file)


async def grade(scorer: SubmissionScorer, subject: Subject) -> Grade:
    jobs = [(subject.quality, subject.grade_file), (subject.science, subject.score_file)]
    quality, *_ = await side_by_side(
        scorer.work(subject.work, criteria, file, subject.names.model_copy(deep=True))
        for criteria, file in jobs
        if criteria
    )
    science = read_score(subject.score_file)
    if science and (science.scale, science.judge, science.work_hash) != ("rubric", quality.judge, quality.work_hash):
        science = None
    quality.combined = None
    if science and science.total_score is not None and quality.total_score is not None:
        both = SCIENCE_WEIGHT * science.total_score + QUALITY_WEIGHT * quality.total_score
        quality.combined = round(both / (SCIENCE_WEIGHT + QUALITY_WEIGHT), 2)
    if quality.total_score is not None:
        write_score(subject.grade_file, quality)
    return Grade(quality=quality, science=science, combined=quality.combined)
