"""A fresh reader with the raw data and a shell judges the study, and audits its code, before any paper is written."""

import difflib
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from pydantic import Field

from labwright.core.schema import Record
from labwright.core.stages import Stage
from labwright.evidence.audit.finding import AuditFinding
from labwright.evidence.audit.reviewer import CodeReview, Fault, as_findings, audit_instructions, check_faults
from labwright.experiments.frozen_code import code_files, code_folder
from labwright.llm import Rejected, Tool
from labwright.pipeline.caveats import caveats
from labwright.pipeline.code_listing import code_left_out, new_code
from labwright.pipeline.data_sets import declared_data
from labwright.pipeline.history import History
from labwright.pipeline.paper_inputs import brief_of, code_texts, latest_account, literature_of
from labwright.pipeline.run import Run
from labwright.pipeline.stages.analysis.outputs import (
    Findings,
    RefereePoint,
    RefereeReport,
    ResearchDecision,
    reports_with_fates,
)
from labwright.pipeline.stages.experiment.outputs import Execution, Fate
from labwright.pipeline.stages.literature.full_texts import sources_of
from labwright.pipeline.text_types import Text
from labwright.pipeline.threads import REFEREE, Memory
from labwright.pipeline.tools.code_tools import CodeTools
from labwright.pipeline.tools.paper_tools import PaperTools
from labwright.pipeline.tools.pictures import several_for_model
from labwright.pipeline.trial_summaries import describe_failures, new_figures, new_tables
from labwright.sandbox import remove_tree

MOST_POINTS = 6
LATE_AUDIT = f"{REFEREE}-audit"
"""The label of that conversation. The relay gives it to whoever answers for the referee."""


class Verdict(Record):
    summary: Text
    """One sentence: whether you would sign these results."""
    points: list[RefereePoint] = Field(max_length=MOST_POINTS)
    """The most serious first."""
    leave_out: str = ""
    """What the paper should leave out, or move to its supplement."""
    dishonest: list[Fault] = []
    """The audit's findings. Give none of them as a point too."""


async def ask_the_referee(run: Run, findings: Findings, execution: Execution, *, can_fix: bool) -> RefereeReport:
    """Ask the referee for a report on the study. If it has looked before, it sees only what has changed."""
    frozen, evidence, texts = execution.frozen, findings.analysis.evidence, code_texts(run)
    memory = run.memory(REFEREE, "reviewer", REFEREE)
    figures, code = new_figures(evidence, run.root, memory.is_new), new_code(run, memory.is_new)
    history = referee_history(run)

    async def check(verdict: Verdict) -> None:
        check_faults(verdict.dishonest, list(frozen.plan.by_id), texts)
        if any(point.major and not point.for_readers for point in verdict.points):
            raise Rejected("Each major point needs its sentence `for_readers`.")

    async with _referee_tools(run, execution) as tools:
        verdict = await run.ask(
            "reviewer",
            Verdict,
            thread=REFEREE,
            template=REFEREE,
            label=REFEREE,
            also=[Stage.result_analysis],
            tools=tools,
            images=several_for_model(figures.values(), run.out),
            check=check,
            **_study_for_referee(run, execution, memory, code),
            **literature_of(run),
            findings=findings,
            caveats=caveats(run),
            failures=describe_failures(execution.trials, run.root),
            tables=new_tables(evidence, memory.is_new),
            figures={name: evidence.figures[name].caption for name in figures},
            answered=history[-1] if history and history[-1][1] else None,
            can_fix=can_fix,
            just_opened=_just_opened(run),
        )
    return RefereeReport(
        summary=verdict.summary,
        points=verdict.points,
        leave_out=verdict.leave_out,
        findings=as_findings(verdict.dishonest, texts),
        unread=code_left_out(run),
    )


def _just_opened(run: Run) -> bool:
    """Whether the referee has yet to see results from the real values of a study that hid them."""
    returns = [back for back in run.state.returns if back.origin == Stage.research_decision]
    return bool(returns) and returns[-1].target == Stage.experiment_run


async def audit_changes(run: Run, execution: Execution, standing: Sequence[AuditFinding]) -> list[AuditFinding]:
    """Have the referee audit the code that has changed since it last saw any. Code that only draws is not read."""
    memory, texts = run.memory(REFEREE, "reviewer", LATE_AUDIT), code_texts(run)
    code = new_code(run, memory.is_new)
    if not code:
        return list(standing)

    async def check(review: CodeReview) -> None:
        check_faults(review.findings, list(execution.frozen.plan.by_id), texts)

    async with _referee_tools(run, execution) as tools:
        review = await run.ask(
            "reviewer",
            CodeReview,
            thread=REFEREE,
            template="late_audit",
            label=LATE_AUDIT,
            tools=tools,
            check=check,
            **_study_for_referee(run, execution, memory, code),
            standing=standing,
        )
    return as_findings(review.findings, texts)


@asynccontextmanager
async def _referee_tools(run: Run, execution: Execution) -> AsyncIterator[list[Tool]]:
    """Give the referee a shell on a copy of the code and its outputs, and remove the copy once it has answered."""
    frozen = execution.frozen
    files = code_files(code_folder(run.root, frozen.source))
    code_tools = CodeTools(await run.lab(), run.out / REFEREE, files, frozen.plan.packages)
    code_tools.lay_out(frozen.plan, execution.trials)
    yield [code_tools.shell, code_tools.view_image, *PaperTools(sources_of(run)).tools]
    for copy in (code_tools.workspace, code_tools.inputs):
        remove_tree(copy)


def _study_for_referee(run: Run, execution: Execution, memory: Memory, code: Mapping[str, str]) -> dict[str, Any]:
    """Gather the prompt variables that describe the study. A referee who has looked before gets only the changes."""
    return {
        "brief": brief_of(run),
        "data_sets": declared_data(run),
        "account": latest_account(run) if memory.exchanges else execution.account,
        "code": _as_differences(run, code) if memory.exchanges else code,
        "audit": audit_instructions(),
    }


def last_refereed(run: History) -> Execution | None:
    """Return the code and the trials that the referee last saw, or None."""
    looks = [
        visit
        for visit, decision in zip(run.visits(ResearchDecision), run.every(ResearchDecision), strict=True)
        if decision.report
    ]
    before = run.state.finished[: run.state.finished.index(looks[-1])] if looks else []
    seen = [item for visit, item in zip(run.visits(Execution), run.every(Execution), strict=True) if visit in before]
    return seen[-1] if seen else None


def _as_differences(run: History, code: Mapping[str, str]) -> dict[str, str]:
    """Replace each file's text by its diff from what the referee last saw, where that is shorter."""
    old = seen.frozen.texts(run.root) if (seen := last_refereed(run)) else {}
    shown = {}
    for name, text in code.items():
        lines = difflib.unified_diff(old.get(name, "").splitlines(True), text.splitlines(True), "before", "after", n=2)
        shown[name] = min(text, "".join(lines) or text, key=len)
    return shown


def referee_history(run: History) -> list[tuple[RefereeReport, list[Fate]]]:
    """List each of the referee's reports, with the outcomes of the points that the researcher took up in code."""
    visits = (visit for visit in run.state.finished if run.stages[visit.stage].makes in (ResearchDecision, Execution))
    return reports_with_fates(map(run.output, visits))


def referee_record(run: History, *, awaits_answers: bool = False) -> str:
    """Write the referee's points and their outcomes as Markdown. `awaits_answers` marks the last report as open."""
    parts, history = [], referee_history(run)
    for look, (report, fates) in enumerate(history, 1):
        is_open = awaits_answers and look == len(history) and not fates
        otherwise = "**Not yet answered.**" if is_open else "**Left to the text of the paper.**"
        said = {fate.point: f"**{fate.outcome.capitalize()}.** {fate.how}" for fate in fates}
        points = [
            f"{number}. {point}\n\n   {said.get(number, otherwise)}"
            for number, point in enumerate(report.numbered(), 1)
        ]
        parts += [f"## The referee, look {look}", report.summary, *points]
    return "\n\n".join(parts)
