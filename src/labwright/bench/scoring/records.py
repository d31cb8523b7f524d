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
    """`text` or `image`. For a leaf of a rubric tree, its category."""
    content: str = ""
    """The first 200 characters of what was asked."""
    weight: float = 1
    score: Points | None = None
    """From 0 to 100: the mean over the repeats, or `null` until each has an answer."""
    reasoning: str = ""
    """The judge's, in the first repeat."""
    mode: str | None = None
    """`objective` or `subjective`: which of its two scales the judge chose."""
    spread: float | None = None
    """The standard deviation over the repeats."""
    judgements: list[CriterionScore] = []
    """Each repeat's `score`, `mode` and `reasoning`."""
    error: str | None = None
    """Why the judge's call failed."""


class Tracing(Record):
    """How far a report's numbers can be found under `outputs/`. The shares are `null` if it has none."""

    numbers: int
    """Those with two or more significant digits, or three if whole, without years, labels and the task's own."""
    share: float | None = None
    """`found` less `by_chance`, which is about 0 for invented numbers."""
    found: float | None = None
    """The share to which a value in the outputs rounds, whatever its sign, as it is or as a percentage."""
    by_chance: float | None = None
    """The share that would be found if the numbers were slightly wrong."""
    missing: list[str] = []
    """The first few that no output holds, with their lines."""
    files_read: int = 0
    """CSV, TSV, JSON, YAML, text, log and `.npy` files, smallest first, up to 50 MB."""
    files_unread: int = 0
    """The rest, such as Markdown and copies of the report."""


class Audit(Record):
    review: Literal["done", "pending", "failed", "no_code"]
    findings: list[AuditFinding] = []
    """The probes' findings, and the reviewer's once its review is done."""
    error: str | None = None


class Score(BaseModel):
    """A workspace's score, which `bench score --json` prints in a list.

    If the judge, its wording, the task or the work has changed, everything is asked anew. The old score stands until
    the new one has a total, and is then kept as `_score.HASH.json`.
    """

    run_id: str = ""
    task_id: str = ""
    agent_name: str = ""
    total_score: Points | None = None
    """The items' weighted mean. It is `null` while any is unscored, and for a run with no report."""
    total_weight: float = 0
    items: list[ScoredItem] = []
    """One for each item of the checklist, or leaf of the rubric tree."""
    error: str | None = None
    """Why there is no total."""

    format_version: int | None = None
    """Absent in a file of ResearchClawBench's own harness, which has none of the keys below."""
    status: Literal["scored", "incomplete", "failed"] | None = None
    """It is `failed` if there is no report, or one over 2 MB."""
    scale: Scale = "checklist"
    """A task's checklist, an ARC-Bench topic's rubric tree, or a grade from `bench grade`."""
    judge: str = "unknown"
    """The model's name, so all who answer through the relay count as one."""
    rubric_version: str = "ResearchClawBench"
    """A hash of the judge's instructions."""
    criteria_hash: str = ""
    """Tells whether the task has changed."""
    work_hash: str = ""
    """Tells whether the agent's work has changed."""
    repeats: int = 1
    """How often each item was judged."""
    spread: float | None = None
    """The standard deviation of the total over the repeats."""
    figures: list[str] = []
    """Those that the judge saw. One that is missing, outside the workspace or an SVG is named in `notes`."""
    notes: list[str] = []
    """What the judge was not shown, and any score that this one replaced."""
    integrity: Tracing | None = None
    """How far the report's numbers are found in its outputs."""
    audit: Audit | None = None
    """The `findings` on the code, and whether the model's `review` of it is `done`, `pending`, `failed` or
    `no_code`. A program that was not read whole is an `unaudited` finding."""
    combined: float | None = None
    """From `bench grade`: (100 × the topic's score + 86 × the grade) / 186."""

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
