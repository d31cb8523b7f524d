"""What stages 8 to 15 hand on."""

from datetime import datetime
from typing import Literal, Self

from pydantic import model_validator

from labwright.core.schema import Record
from labwright.evidence.analysis import Analysis
from labwright.evidence.audit import AuditFinding
from labwright.lab.frozen import Frozen
from labwright.lab.plan import Plan
from labwright.lab.trial import Trial
from labwright.pipeline.artifacts.literature import Novelty
from labwright.pipeline.artifacts.outside import AgentPart
from labwright.pipeline.artifacts.text import Remark, Text


class Theory(Record):
    hypotheses: list[Text]
    """Falsifiable statements, the primary one first. None for a study that estimates or describes."""
    theory: Text
    """Markdown: the formal model with its equations and assumptions, then pseudocode."""
    novelty: list[Novelty] = []
    """One for each hypothesis, if there are sources."""


class DataSet(Record):
    name: Text
    origin: Literal["given", "fetched", "package", "synthetic"]
    description: Text
    """Where it comes from or how it is made, and its limits."""
    reason: str = ""
    """For synthetic data: why real data would not serve, or could not be had."""

    @model_validator(mode="after")
    def _has_its_reason(self) -> Self:
        if self.origin == "synthetic" and not self.reason.strip():
            raise ValueError("Synthetic data need a reason")
        return self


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
    agent: AgentPart | None = None
    """If an outside agent was the experimenter."""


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
    """Names of facts, tables or figures, or headings of the paper."""
    gap: Remark = ""
    """If it cannot be met: one sentence, with no numbers, that tells a reader what is missing and why."""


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
