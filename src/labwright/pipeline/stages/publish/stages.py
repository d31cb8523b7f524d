"""The publish stages: record the study's lessons, and build the deliverables."""

from datetime import date
from pathlib import Path

from labwright.core.files import write_json, write_text
from labwright.core.stages import Stage
from labwright.experiments.frozen_code import copy_files
from labwright.paper.publish import publish
from labwright.pipeline.caveats import caveats
from labwright.pipeline.data_sets import abstract_of
from labwright.pipeline.deliverables import VERDICT_FILE, deliver, deliver_code, deliver_results
from labwright.pipeline.paper_inputs import as_notes, brief_of, gather_materials, read_paper
from labwright.pipeline.revision.changes import appendix_blocks, blocks_of, compare, new_trials, render_difference
from labwright.pipeline.revision.earlier import EarlierVersion
from labwright.pipeline.revision.response import respond
from labwright.pipeline.revision.versions import update_of, version_of
from labwright.pipeline.run import Run
from labwright.pipeline.stages.analysis.outputs import Findings, ResearchDecision
from labwright.pipeline.stages.analysis.referee import referee_history, referee_record
from labwright.pipeline.stages.experiment.outputs import Execution
from labwright.pipeline.stages.publish.appendices import write_appendices
from labwright.pipeline.stages.publish.outputs import Lessons, Publication
from labwright.pipeline.stages.review.outputs import Reviews
from labwright.pipeline.stages.writing.outputs import Draft
from labwright.pipeline.update.changes import write_changes
from labwright.pipeline.workflow import stage
from labwright.sandbox import remove_tree


@stage()
async def knowledge_archive(run: Run, draft: Draft) -> Lessons:
    """Record findings and lessons for later runs: from the abstract and the referee, or from a model if guided."""
    paper = read_paper(run, draft.text).text
    if run.has_guidance() and not update_of(run.state):
        setbacks = [*(back.reason for back in run.state.returns), *caveats(run)]
        lessons = await run.ask("lead", Lessons, paper=paper, setbacks=setbacks)
    else:
        points = (point.text for report, _ in referee_history(run) for point in report.points if point.major)
        abstract = " ".join(abstract_of(paper).split())
        lessons = Lessons(
            findings=[abstract] if abstract else [], lessons=[f"A referee found: {text}" for text in points]
        )
    sections = {"Findings": lessons.findings, "Lessons": lessons.lessons}
    run.write(
        "lessons.md",
        "\n".join(f"## {name}\n\n" + "".join(f"- {line}\n" for line in lines) for name, lines in sections.items()),
    )
    return lessons


@stage()
async def export_publish(run: Run, draft: Draft, reviews: Reviews, execution: Execution | None) -> Publication:
    out = run.out / "deliverables"
    remove_tree(out)
    materials = gather_materials(run)
    publication = Publication(
        date=date.today(), appendices=write_appendices(run), layout=materials.layout, has_provenance=True
    )
    publish(
        draft.text,
        materials,
        out,
        notes=as_notes(publication.appendices),
        date=publication.date,
        front=run.state.front_matter,
    )
    if visits := run.visits(Findings):
        deliver_results(run.folder.path(visits[-1]), out)
    if execution:
        deliver_code(run.root, execution.frozen, out)
    if execution and execution.agent:
        copy_files({VERDICT_FILE: run.folder.path(run.visits(ResearchDecision)[-1]) / VERDICT_FILE}, out)
    write_json(out / "facts.json", materials.evidence)
    wanted = {item.id: item.text for item in brief_of(run).requirements}
    write_json(out / "requirements.json", [{"text": wanted[item.requirement], **dict(item)} for item in draft.coverage])
    drafts = list(zip(run.visits(Draft), run.every(Draft), strict=True))[-len(run.of_this_version(Draft)) :]
    answers = [item.answer for visit, item in drafts if visit.stage == Stage.paper_revision]
    parts = [referee_record(run), reviews.markdown(for_a_model=False), "## The writer's answers", *answers]
    write_text(out / "reviews.md", "\n\n".join(filter(None, parts)) + "\n")
    if version_of(run.state) > 1:
        await _show_what_changed(run, publication, out)
    if kept := deliver(out, run.folder.deliverables, passed=False):
        run.say(kept, warning=True)
    return publication


async def _show_what_changed(run: Run, publication: Publication, out: Path) -> None:
    version = version_of(run.state)
    reviewed = EarlierVersion(run.root, version - 1)
    pairs, trials = compare(blocks_of(reviewed), blocks_of(run)), new_trials(reviewed, run)
    appendices = compare(
        appendix_blocks(reviewed.every(Publication)[-1].appendices), appendix_blocks(publication.appendices)
    )
    write_text(out / "difference.html", render_difference(version, pairs, appendices, trials))
    if update_of(run.state):
        numbers = read_paper(run, run.every(Draft)[-1].text).numbers
        write_changes(run, out, in_text={name for number in numbers for name in number.facts})
    else:
        await respond(run, pairs, trials, out)
