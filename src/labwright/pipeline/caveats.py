"""Lists the caveats that code prints in the paper, from the run's record."""

from labwright.evidence.audit.reading import not_reviewed
from labwright.pipeline.external_agent.credit import agent_caveats
from labwright.pipeline.history import History
from labwright.pipeline.paper_inputs import coverage_of
from labwright.pipeline.revision.rules import revision_notes
from labwright.pipeline.stages.analysis.outputs import Findings, RefereeReport, ResearchDecision
from labwright.pipeline.stages.experiment.outputs import Execution
from labwright.pipeline.stages.review.outputs import GateResult
from labwright.pipeline.steering.involvement import deviations

_REDONE = "The user had part of the study redone after it had run. What was set aside is not reported."


def caveats(run: History) -> list[str]:
    """List the study's caveats from its record. Code prints these in the paper, whatever the writer says."""
    findings, execution = run.latest(Findings), run.latest(Execution)
    gate = run.latest(GateResult)
    exploratory = findings.exploratory if findings else {}
    said = [
        *(
            f"Exploratory ({', '.join(name for name in exploratory if exploratory[name] == reason)}): {reason}."
            for reason in dict.fromkeys(exploratory.values())
        ),
        *([_REDONE] if run.state.redone_after_results else []),
        *revision_notes(run),
        *deviations(run.folder),
        *(execution.notes if execution else []),
        *(item.caveat for item in (execution.findings if execution else [])),
        *(item.caveat for item in (gate.findings if gate else [])),
        *_standing_points(run),
        *(f"Not answered: {item.gap}" for item in coverage_of(run) if item.gap),
        *(f"A concern from review that stands: {item.summary}" for item in (gate.concerns if gate else [])),
        *(
            agent_caveats(execution.agent, findings, run.latest(ResearchDecision))
            if execution and execution.agent
            else []
        ),
    ]
    return list(dict.fromkeys(said))


def _standing_points(run: History) -> list[str]:
    """List, as caveats, the faults in the referee's last report that no code was then run to fix."""
    decision = next((item for item in reversed(run.every(ResearchDecision)) if item.report), None)
    if not (decision and decision.report):
        return []
    report = (
        decision.report if decision.action != "refine" else RefereeReport(summary="", unread=decision.report.unread)
    )
    major = (point for point in report.points if point.major and point.needs == "code")
    return [
        *(item.caveat for item in report.findings),
        *(item.summary for item in not_reviewed(report.unread, "")),
        *(f"A point of the referee's that stands: {point.for_readers}" for point in major),
    ]
