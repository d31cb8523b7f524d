"""The researcher writes the paper once, from one settled analysis, and revises it for its readers."""

from typing import Any

from labwright.core.stages import Stage
from labwright.evidence.fact_listing import catalogue_parts
from labwright.paper.marks import SYNTAX
from labwright.pipeline.caveats import caveats
from labwright.pipeline.code_listing import new_code
from labwright.pipeline.data_sets import declared_data
from labwright.pipeline.paper_inputs import brief_of, gather_evidence, literature_of
from labwright.pipeline.researcher import ask_researcher
from labwright.pipeline.run import Run
from labwright.pipeline.stages.analysis.outputs import Findings, ResearchDecision
from labwright.pipeline.stages.analysis.referee import referee_history
from labwright.pipeline.stages.analysis.stages import may_refine
from labwright.pipeline.stages.design.novelty import novelty_notes
from labwright.pipeline.stages.design.outputs import Theory
from labwright.pipeline.stages.experiment.outputs import Execution
from labwright.pipeline.stages.literature.full_texts import sources_of
from labwright.pipeline.stages.review.outputs import Reviews
from labwright.pipeline.stages.writing.draft_tools import Answer, DraftTools
from labwright.pipeline.stages.writing.outputs import Draft, Outline, PersonsPart
from labwright.pipeline.threads import RESEARCHER
from labwright.pipeline.tools.paper_tools import PaperTools
from labwright.pipeline.tools.pictures import several_for_model
from labwright.pipeline.trial_summaries import new_figures, new_tables
from labwright.pipeline.venue import venue_of
from labwright.pipeline.workflow import stage


def _writer_context(run: Run) -> dict[str, Any]:
    """Gather the variables of the writer's prompt, less the results and code that it has already seen."""
    evidence, execution = gather_evidence(run), run.latest(Execution)
    is_new = run.memory(RESEARCHER, "writer").is_new
    figures, reports = new_figures(evidence, run.root, is_new), [report for report, _ in referee_history(run)]
    decision = run.latest(ResearchDecision)
    leave_out = next((report.leave_out for report in reversed(reports) if report.leave_out), "")
    return literature_of(run) | {
        "brief": brief_of(run),
        "novelty": novelty_notes(run, run.latest(Theory)),
        "data_sets": declared_data(run),
        "data_sources": [source for source in evidence.sources.values() if source.is_data],
        "findings": run.latest(Findings),
        "report": reports[-1].model_copy(update={"leave_out": leave_out}) if reports else None,
        "message": decision.reason if decision and not reports else "",
        "account": execution.account if execution else "",
        "code": new_code(run, is_new),
        "tables": new_tables(evidence, is_new),
        "facts": [part for name, part in catalogue_parts(evidence).items() if is_new(f"facts {name}", part)],
        "figures": list(figures),
        "images": several_for_model(figures.values(), run.out),
        "caveats": caveats(run),
        "venue": venue_of(run).rules.brief(),
        "supplied": run.state.supplied is not None,
    }


async def _accept_outline(run: Run, outline: Outline) -> Outline:
    run.write("outline.md", outline.outline)
    return outline


def _criteria_as_outline(run: Run) -> Outline:
    return Outline(outline="\n".join(f"- {item.text}" for item in brief_of(run).requirements))


@stage(accept=_accept_outline)
async def paper_outline(run: Run) -> Outline:
    """Use the criteria as the outline, or ask the writer for one if this stage has guidance or a pause."""
    outline = _criteria_as_outline(run)
    if run.has_guidance() or run.stage in run.pauses:
        outline = await ask_researcher(run, "writer", Outline, **_writer_context(run))
        run.note_as_known(outline=outline.outline)
    return await _accept_outline(run, outline)


async def _write(run: Run, earlier: Draft | None, **variables: Any) -> Draft:
    draft = DraftTools(run, earlier.text if earlier else "")
    can_run_code = may_refine(run) and run.stage == Stage.paper_draft
    reply = await ask_researcher(
        run,
        "writer",
        Answer,
        also=[Stage.paper_outline],
        tools=[*draft.tools, *PaperTools(sources_of(run)).tools],
        check=draft.check,
        syntax=SYNTAX,
        limits=draft.limits,
        draft=earlier.text if earlier else "",
        can_run_code=can_run_code,
        **_writer_context(run),
        **variables,
    )
    run.note_as_known(draft=draft.text)
    needs_code = reply.needs_code.strip() if can_run_code else ""
    return Draft(text=draft.text, answer=reply.answer, coverage=draft.coverage(reply), needs_code=needs_code)


async def _accept_draft(run: Run, edited: Draft) -> Draft:
    run.write("paper.md", edited.text)
    answer = Answer(
        answer=f"{edited.answer}\n\nThe text was then edited from outside the run.", requirements=edited.coverage
    )
    draft = DraftTools(run, edited.text, edit=edited.persons_part or PersonsPart())
    await draft.check(answer)
    if run.stage == Stage.paper_revision:
        run.write("answers.md", answer.answer)
    return edited.model_copy(update={"answer": answer.answer, "coverage": draft.coverage(answer)})


@stage(accept=_accept_draft)
async def paper_draft(run: Run, outline: Outline, earlier: Draft | None) -> Draft:
    return await _write(run, earlier, outline="" if outline == _criteria_as_outline(run) else outline.outline)


@stage(accept=_accept_draft)
async def paper_revision(run: Run, draft: Draft, reviews: Reviews) -> Draft:
    has_new_results = run.state.finished[-1].stage == Stage.result_analysis
    if not (run.feedback or has_new_results or reviews.ask_for_changes or run.has_guidance()):
        run.write("answers.md", answer := "The reviewers asked for no change.")
        return draft.model_copy(update={"answer": answer, "needs_code": ""})
    revised = await _write(run, draft, points=run.feedback or reviews.markdown(), has_new_results=has_new_results)
    run.write("answers.md", revised.answer)
    return revised
