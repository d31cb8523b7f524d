"""The outputs of the experiment stages: the piloted code, its resources, and its trials."""

from typing import Literal

from labwright.core.schema import Record
from labwright.evidence.audit.finding import AuditFinding
from labwright.experiments.frozen_code import Frozen
from labwright.experiments.trial import Trial
from labwright.pipeline.external_agent.outputs import AgentPart
from labwright.pipeline.text_types import Text


class Fate(Record):
    """What became of one of the referee's points."""

    point: int
    outcome: Literal["fixed", "wrong", "impossible", "in the text"]
    """Fixed by running code; shown to be wrong; impossible with these data; or a matter for the paper's wording."""
    how: Text
    """One short sentence."""


class Code(Record):
    """Code that has passed a pilot."""

    frozen: Frozen
    pilot: list[Trial]
    account: str
    findings: list[AuditFinding]
    """What the probes hold against it."""
    fates: list[Fate] = []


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
    fates: list[Fate] = []
    """Of the referee's points, if these trials answer any."""
    agent: AgentPart | None = None
    """If an outside agent was the experimenter."""
