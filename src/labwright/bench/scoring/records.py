"""Reads and writes _score.json, with ResearchClawBench's fields and ours. Its own files load too."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from labwright.core.errors import BadInput
from labwright.core.files import write_json
from labwright.core.records import read_record
from labwright.core.schema import Record
from labwright.evidence.audit.finding import AuditFinding

FORMAT_VERSION = 1

Scale = Literal["checklist", "rubric", "quality"]
Points = Annotated[float, Field(ge=0, le=100)]


class CriterionScore(Record):
    score: int
    mode: str | None
    reasoning: str


class ScoredItem(BaseModel):
    index: int = 0
    type: str = "text"
    """For a leaf of a rubric tree, its category."""
    content: str = ""
    weight: float = 1
    score: Points | None = None
    """The mean over the repeats. None until each of them has an answer."""
    reasoning: str = ""
    mode: str | None = None
    spread: float | None = None
    """The standard deviation over the repeats."""
    judgements: list[CriterionScore] = []
    error: str | None = None


class Tracing(Record):
    """How far a report's result numbers can be found in the outputs. The shares are None if it has none."""

    numbers: int
    share: float | None = None
    """`found` less `by_chance`."""
    found: float | None = None
    by_chance: float | None = None
    """The share that would be found if the numbers were slightly wrong."""
    missing: list[str] = []
    """The first few that no output holds, with their lines."""
    files_read: int = 0
    files_unread: int = 0


class Audit(Record):
    review: Literal["done", "pending", "failed", "no_code"]
    findings: list[AuditFinding] = []
    """The probes' findings, and the reviewer's once its review is done."""
    error: str | None = None


class Score(BaseModel):
    run_id: str = ""
    task_id: str = ""
    agent_name: str = ""
    total_score: Points | None = None
    """None while any item is unscored, and for a run with no report."""
    total_weight: float = 0
    items: list[ScoredItem] = []
    error: str | None = None

    format_version: int | None = None
    """None in a file of ResearchClawBench's own harness, which has none of the fields below."""
    status: Literal["scored", "incomplete", "failed"] | None = None
    scale: Scale = "checklist"
    judge: str = "unknown"
    rubric_version: str = "ResearchClawBench"
    criteria_hash: str = ""
    work_hash: str = ""
    repeats: int = 1
    spread: float | None = None
    """The standard deviation of the total over the repeats."""
    figures: list[str] = []
    notes: list[str] = []
    integrity: Tracing | None = None
    audit: Audit | None = None
    combined: float | None = None
    """In a paper-quality grade, its blend with the score on the topic's rubric."""

    @property
    def judge_failed(self) -> bool:
        return any(item.error for item in self.items)


def write_score(path: Path, score: Score) -> None:
    try:
        write_json(path, score)
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror}.", "Score a copy.") from error


def read_score(path: Path) -> Score | None:
    if path.is_symlink() or not path.is_file():
        return None
    score = read_record(path, Score, "Score it again with --force.")
    if (score.format_version or 0) > FORMAT_VERSION:
        raise BadInput(f"{path} has format version {score.format_version}.", "Upgrade Labwright to read it.")
    return score
