"""Gathers what the paper is made from (evidence, code and criteria) out of the run's record."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

from labwright.core.files import is_json
from labwright.core.records import read_record
from labwright.core.stages import Stage
from labwright.evidence.facts import Evidence, Fact
from labwright.experiments.plan import Plan
from labwright.experiments.trial import Trial
from labwright.paper.materials import AppendedSection, Materials, Reading
from labwright.paper.parse import read_draft
from labwright.paper.publish import assemble
from labwright.paper.render.writer import AssembledPaper
from labwright.pipeline.data_sets import data_sources
from labwright.pipeline.external_agent.outputs import PICK, REPORTED
from labwright.pipeline.history import OUTPUT_FILE, History, T
from labwright.pipeline.stages.analysis.outputs import Coverage, Findings, ResearchDecision
from labwright.pipeline.stages.design.outputs import Design, Registration
from labwright.pipeline.stages.experiment.outputs import Execution
from labwright.pipeline.stages.literature.outputs import EvidenceSheet, Shortlist, Synthesis
from labwright.pipeline.stages.publish.outputs import Appendix, Publication
from labwright.pipeline.stages.review.outputs import GateResult
from labwright.pipeline.stages.scope.outputs import Brief, Scope
from labwright.pipeline.stages.writing.outputs import Draft, PersonsPart

# An outside agent's notes, logs and saved values hold results, which the writer must not repeat as constants.
_AGENT_OUTPUT_SUFFIXES = (".md", ".txt", ".log", ".out", ".csv", ".tsv", ".json", ".jsonl", ".ipynb", ".tex", ".html")


def counted_trials(run: History) -> tuple[Plan, list[Trial]]:
    if supplied := run.state.supplied:
        from labwright.evidence.supplied import supplied_trials

        return supplied_trials(run.folder.inputs, supplied)
    execution = run.every(Execution)[-1]
    return execution.frozen.plan, execution.trials


def gather_evidence(run: History) -> Evidence:
    """Combine the study's own results with its sources and the values quoted from them."""
    findings, shortlist, sheet = run.latest(Findings), run.latest(Shortlist), run.latest(EvidenceSheet)
    evidence = findings.analysis.evidence if findings else Evidence()
    quoted = {
        (name := f"{item.source}.{item.name}"): Fact(
            name=name,
            value=item.value,
            unit=item.unit,
            kind="quoted",
            source=item.source,
            about=f"page {item.page}: “{item.quote}”",
        )
        for item in (sheet.quotations if sheet else [])
        if item.name and item.value is not None
    }
    sources = data_sources(run) | (shortlist.sources if shortlist else {})
    return evidence.model_copy(update={"facts": quoted | evidence.facts, "sources": sources})


def code_texts(run: History) -> dict[str, str]:
    execution = run.latest(Execution)
    texts = execution.frozen.texts(run.root) if execution else {}
    # What an outside agent reported is frozen beside its code, and must not pass for the method's constants.
    ours = (PICK, REPORTED) if execution and execution.agent else ()
    return {name: text for name, text in texts.items() if not name.startswith(ours)}


def brief_of(run: History, design: Design | None = None) -> Brief:
    """Return the goal and the criteria, with those that designs have added. `design` is one not yet registered."""
    brief = run.every(Scope)[-1].brief
    designs = [*(registration.design for registration in run.every(Registration)), *filter(None, [design])]
    added = [criterion for item in designs for criterion in item.criteria]
    return brief.model_copy(update={"requirements": [*brief.requirements, *added]})


def literature_of(run: History) -> dict[str, Any]:
    """Return the prompt variables that say what the literature knows: synthesis, sources and quotations."""
    return {
        "synthesis": run.every(Synthesis)[-1],
        "sources": run.every(Shortlist)[-1].sources,
        "quotations": run.every(EvidenceSheet)[-1].quotations,
    }


def latest_account(run: History) -> str:
    """Return what the last change of the code added to the researcher's account of the study."""
    before, now = ["", *(execution.account for execution in run.every(Execution))][-2:]
    return now.removeprefix(before).strip()


def coverage_of(run: History) -> list[Coverage]:
    """List what meets each criterion, by the latest draft or judgement of an outside agent's work."""
    visits = [visit for visit in run.state.finished if run.stages[visit.stage].makes in (Draft, ResearchDecision)]
    if not visits:
        return []
    return (run.every(Draft)[-1] if visits[-1] in run.visits(Draft) else run.every(ResearchDecision)[-1]).coverage


def persons_part(run: History) -> PersonsPart:
    """Return what of the paper rests on a person's word, as of the latest edit."""
    return next((draft.persons_part for draft in reversed(run.every(Draft)) if draft.persons_part), PersonsPart())


def set_aside_by_edits(run: History, draft: Draft, kind: type[T]) -> list[T]:
    """Read the outputs of one kind that this draft's edits set aside, whose checks need not be made again."""
    visits = (visit for visit in draft.replaced if run.stages[visit.stage].makes is kind)
    paths = (run.folder.path(visit) / OUTPUT_FILE for visit in visits)
    return [read_record(path, kind) for path in paths if is_json(path)]


def last_gate(run: History, draft: Draft) -> GateResult | None:
    """Return the latest result of the quality gate, if it is one that an edit set aside."""
    standing = [visit.version for visit in run.visits(GateResult)]
    edited = [visit.version for visit in draft.replaced if visit.stage == Stage.quality_gate]
    is_later = max(edited, default=0) > max(standing, default=0)
    return next(reversed(set_aside_by_edits(run, draft, GateResult)), None) if is_later else None


def published_paper(run: History, *, typeset: bool = True) -> AssembledPaper:
    """Assemble the latest paper as it was published, with its appendices and front matter.

    Without `typeset` it is ready sooner, but only for its text and numbers.
    """
    publication, draft = run.every(Publication)[-1], run.every(Draft)[-1]
    notes = as_notes(publication.appendices)
    materials = gather_materials(run) if typeset else replace(gather_materials(run), typeset=False, examined=None)
    return assemble(draft.text, materials, notes, publication.date, run.state.front_matter)


def gather_materials(run: History) -> Materials:
    visits = (visit for kind in (Shortlist, EvidenceSheet, Execution, Findings) for visit in run.visits(kind))
    key = (
        "materials",
        _layout(run),
        *persons_part(run).statements,
        *((visit.stage, visit.version) for visit in visits),
    )
    return run.cached(key, partial(_materials, run))


def _layout(run: History) -> Literal[1, 2]:
    """Choose the paper's layout version: a published paper keeps its own, and a new one gets the current one."""
    drafts, published = run.visits(Draft), run.visits(Publication)
    is_final = published and run.state.finished.index(published[-1]) > run.state.finished.index(drafts[-1])
    return run.every(Publication)[-1].layout if is_final else 2


def _materials(run: History) -> Materials:
    execution, texts = run.latest(Execution), code_texts(run)
    if execution and execution.agent:
        texts = {name: text for name, text in texts.items() if not name.lower().endswith(_AGENT_OUTPUT_SUFFIXES)}
    return Materials(
        root=run.root,
        evidence=gather_evidence(run),
        settings=texts | {"the question": run.state.question, "criteria.md": _criteria(run)},
        rules=run.state.statistical_rules,
        layout=_layout(run),
        trials=execution.trials if execution else (),
        reported=execution.agent.reported if execution and execution.agent else (),
        examined={},
        find_in_source=partial(_find_in_source, run),
        stated=persons_part(run).statements,
    )


def _find_in_source(run: History, key: str, number: float) -> str | None:
    """Return the place ("page 3") where a shortlisted source's text has this number, or None."""
    from labwright.pipeline.stages.literature.full_texts import place_of, sources_of

    document = sources_of(run).get(key)
    page = document.find_number(number) if document else None
    return place_of(document, page) if document and page else None


def _criteria(run: History) -> str:
    return "\n".join(item.text for item in brief_of(run).requirements)


def read_paper(run: History, draft: str) -> Reading:
    return read_draft(draft, gather_materials(run))


def as_notes(appendices: list[Appendix]) -> list[AppendedSection]:
    return [AppendedSection(item.heading, item.paragraphs, item.tables, item.trials) for item in appendices]
