"""What the stages hand on. Each is stored as its stage's output.json, so these types are part of the run format.

Where one is also a reply format, the model reads its docstrings.
"""

import re
from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StringConstraints

from labwright.evidence.analysis import Analysis
from labwright.evidence.audit import AuditFinding
from labwright.evidence.facts import Source, Table
from labwright.lab.design import Id
from labwright.lab.frozen import Frozen
from labwright.lab.plan import Plan
from labwright.lab.trial import Trial
from labwright.record.schema import Record


def _without_numbers(text: str) -> str:
    if re.search(r"(?<![^\W\d])(?<!\d)\d|\[\[", text):
        raise ValueError("this sentence may be printed in the paper as it is, so it must hold no number")
    return text


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Remark = Annotated[str, AfterValidator(_without_numbers)]


class Requirement(Record):
    id: Id
    text: Text


class Brief(Record):
    goal: Text
    """What the study must find out, and what the answer is for."""
    kind: Literal["experiment", "data_analysis", "review"]
    data_audit: str = ""
    """Markdown. What the given files really hold, and what that means for the study. Empty if there are none."""
    requirements: list[Requirement] = Field(min_length=1)
    """What a complete answer must show, most important first."""


class Scope(Record):
    brief: Brief
    packages: list[str]


class Subtopic(Record):
    title: Text
    question: Text


class Subtopics(Record):
    subtopics: list[Subtopic] = Field(min_length=2, max_length=4)


class Searches(Record):
    queries: list[list[Text]]
    """For each subtopic, in order, a list of two to four queries."""


class Candidate(Record):
    key: str
    file: str
    pages: int
    opening: str
    passages: list[str]


class Candidates(Record):
    records: list[Candidate]
    unreadable: dict[str, str]


class Screened(Record):
    source: Source
    keep: bool
    reason: Text


class Shortlist(Record):
    decisions: list[Screened]

    @property
    def sources(self) -> dict[str, Source]:
        return {decision.source.key: decision.source for decision in self.decisions if decision.keep}


class Quotation(Record):
    source: str
    kind: Literal["value", "sample_size", "method", "finding", "pitfall"]
    point: Text
    """What it tells this study, in your words."""
    quote: str = Field(min_length=20, max_length=600)
    """Copied from the source word for word, with no gaps."""
    name: Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")] | None = None
    """With `value`: a short name by which the paper can print it."""
    value: float | None = None
    """A number that stands in the quote."""
    unit: str = ""
    page: int | None = None
    """Labwright finds it."""


class TopicReview(Record):
    review: Text
    """Markdown, citing sources as [@key]."""
    evidence: list[Quotation]


class EvidenceSheet(Record):
    reviews: list[TopicReview]

    @property
    def quotations(self) -> list[Quotation]:
        return [quotation for review in self.reviews for quotation in review.evidence]


class Synthesis(Record):
    known: str
    """Markdown, citing sources as [@key]."""
    gaps: list[Text]


class Theory(Record):
    hypotheses: list[Text]
    """Falsifiable statements, the primary one first. None for a study that estimates or describes."""
    theory: Text
    """Markdown: the formal model with its equations and assumptions, then pseudocode."""


class DataSet(Record):
    name: Text
    origin: Literal["given", "package", "synthetic"]
    description: Text
    """Where it comes from or how it is made, and its limits."""


class Design(Record):
    plan: Plan
    rationale: Text
    """For the experimentalist: what each experiment computes, its baselines and ablations, and which tables and
    figures meet which requirement."""
    data_sets: list[DataSet]
    robustness: list[Text]
    """Checks that the code must make of itself."""


class Registration(Record):
    design: Design
    hash: str
    """Of the plan, as it stood before any of its new code was written."""
    time: datetime


class Code(Record):
    """Code that has passed a pilot."""

    frozen: Frozen
    pilot: list[Trial]
    account: str
    findings: list[AuditFinding]
    """What the audit still holds against it."""


class Resources(Record):
    code: Code
    """With its seeds drawn."""
    seconds: float
    peak_memory_mb: float
    parallel: int
    notes: list[str]


class Execution(Record):
    frozen: Frozen
    trials: list[Trial]
    account: str = ""
    findings: list[AuditFinding] = []
    notes: list[str] = []
    """What the paper must say of how these trials came about."""


class Findings(Record):
    plan: Plan
    analysis: Analysis
    exploratory: dict[str, str] = {}
    """Why a hypothesis does not count as registered, by its id."""
    tested: dict[str, str] = {}
    """For each hypothesis, the hash of its test and experiments when its verdict was first seen."""
    debate: list[str] = []


class Coverage(Record):
    requirement: str
    """Its id."""
    met_by: list[str]
    """Names of facts, tables or figures."""
    gap: Remark = ""
    """If it is not met: one sentence, with no numbers, that tells a reader what is missing and why."""


class Diagnostic(Record):
    explanation: Text
    """Why the hypothesis may have failed."""
    experiment: Text
    """The experiment that would tell."""


class Decision(Record):
    action: Literal["proceed", "refine", "follow_up", "pivot"]
    reason: Text
    """For whoever works next: the message of the paper, or exactly what to add or mend."""
    coverage: list[Coverage]
    """One for each requirement."""
    diagnostics: list[Diagnostic] = []
    """If the primary hypothesis was not supported: the most informative first."""


class Outline(Record):
    outline: Text
    """Markdown: the title, then each section with its points, facts, figures, tables and sources."""


class Draft(Record):
    text: str
    answer: str


class Review(Record):
    summary: Text
    points: list[Text] = Field(max_length=10)
    """The most serious first. Each says where, what is wrong, and how to mend it."""


class Reviews(Record):
    reviews: dict[str, Review]


class Concern(Record):
    summary: Remark
    """One sentence with no numbers, for the paper's readers if the concern is never met."""
    detail: Text
    mend: Literal["text", "experiment"]
    """'experiment' if it needs a change of code: a new result or a redrawn figure."""


class Gate(Record):
    concerns: list[Concern]
    false_claims: list[str]
    unchecked_claims: list[str]
    claims: int
    transcribed: dict[str, Any]


class Lessons(Record):
    findings: list[Text]
    """What was found, null results too."""
    lessons: list[Text]
    """What a later study of this kind should do differently."""


class Appendix(Record):
    heading: str
    paragraphs: list[str]
    tables: list[Table] = []


class Publication(Record):
    date: date
    appendices: list[Appendix]


class CitationVerdict(Record):
    source: str
    sentence: str
    supported: bool
    quote: str
    page: int | None
    reason: str


class Verification(Record):
    passed: bool
    numbers: int
    claims: int
    unchecked_claims: list[str]
    citations: list[CitationVerdict]
