"""The outputs of the analysis stages: the findings, the referee's report and the decision."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import model_validator

from labwright.core.schema import Record
from labwright.evidence.audit.finding import AuditFinding
from labwright.evidence.summary import Analysis
from labwright.experiments.plan import Plan
from labwright.pipeline.blinding.wording import REHEARSAL
from labwright.pipeline.stages.experiment.outputs import Execution, Fate
from labwright.pipeline.text_types import Remark, Text


class Findings(Record):
    plan: Plan
    analysis: Analysis
    exploratory: dict[str, str] = {}
    """Why a hypothesis does not count as registered, by its id."""
    tested: dict[str, str] = {}
    """For each hypothesis, the hash of its test and experiments when its verdict was first seen."""
    changed_after_a_verdict: list[str] = []
    """The hypotheses whose test or experiment was changed once a verdict had been seen."""
    debate: list[str] = []

    @property
    def is_rehearsal(self) -> bool:
        """Whether they come from the masked copy or the explored part, and so are no results."""
        return REHEARSAL in self.analysis.notes

    @model_validator(mode="after")
    def _find_changes_in_an_old_record(self) -> Self:
        """Fill `changed_after_a_verdict` from the reasons, if an earlier release stored the findings without it."""
        if "changed_after_a_verdict" not in self.model_fields_set:
            self.changed_after_a_verdict = [name for name, why in self.exploratory.items() if "a first verdict" in why]
        return self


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


class RefereePoint(Record):
    text: Text
    """What is wrong, and what to do."""
    major: bool
    """You would not sign the paper with this fault."""
    needs: Literal["code", "text"]
    """'code' for any new or changed result, table or figure."""
    for_readers: Remark = ""
    """If major: one sentence with no numbers, which is printed in the paper if the fault stays."""


class RefereeReport(Record):
    """One report of the referee's on the study: its summary, its points and its audit of the code."""

    summary: str
    points: list[RefereePoint] = []
    leave_out: str = ""
    findings: list[AuditFinding] = []
    """From its audit of the code."""
    unread: list[str] = []
    """The programs that ran, and that it was not shown in full."""

    @property
    def open_points(self) -> int:
        """The number of audit findings and referee's points that need a change of code."""
        return len(self.findings) + sum(point.needs == "code" for point in self.points)

    def weighted(self) -> list[tuple[str, str]]:
        """List the weight and text of every finding and point, in the order in which the answers number them."""
        findings = ((f"Audit of {item.experiment}", f"{item.summary} {item.detail}") for item in self.findings)
        return [*findings, *(("Major" if point.major else "Minor", point.text) for point in self.points)]

    def numbered(self) -> list[str]:
        return [f"({weight}) {text}" for weight, text in self.weighted()]

    def as_request(self) -> str:
        points = "\n".join(f"{number}. {text}" for number, text in enumerate(self.numbered(), 1))
        said = f"An independent referee, who had the raw data and your code, says: {self.summary}\n\n{points}"
        return f"{said}\n\nTo leave out: {self.leave_out}" if self.leave_out else said


class ResearchDecision(Record):
    action: Literal["proceed", "refine", "follow_up", "pivot"]
    reason: Text
    coverage: list[Coverage] = []
    """What meets each requirement, where an outside agent's work was judged."""
    diagnostics: list[Diagnostic] = []
    """If the primary hypothesis was not supported: the most informative first."""
    report: RefereeReport | None = None
    """The referee's, if it looked at the study this time."""


def reports_with_fates(outputs: Iterable[Record | None]) -> list[tuple[RefereeReport, list[Fate]]]:
    """Pick the referee's reports from a run's outputs, each with the outcomes of the points taken up in code."""
    history: list[tuple[RefereeReport, list[Fate]]] = []
    for output in outputs:
        if isinstance(output, ResearchDecision) and output.report:
            history.append((output.report, []))
        elif isinstance(output, Execution) and history and not history[-1][1]:
            history[-1][1].extend(output.fates)
    return history
