"""Stages 21 and 22: lessons, and the deliverables."""

from datetime import date
from pathlib import Path

from labwright.core.files import write_json, write_text
from labwright.lab.frozen import copy_files
from labwright.lab.sandbox import remove_tree
from labwright.paper import publish
from labwright.pipeline.appendices import write_appendices
from labwright.pipeline.artifacts.paper import Draft, Lessons, Publication, Reviews
from labwright.pipeline.artifacts.scope import Scope
from labwright.pipeline.artifacts.study import Decision, Execution, Findings
from labwright.pipeline.context import Run
from labwright.pipeline.delivery import VERDICT_FILE, deliver, deliver_code, deliver_results
from labwright.pipeline.materials import as_notes, caveats, gather_materials, read_paper
from labwright.pipeline.revising.changes import blocks_of, compare, new_trials
from labwright.pipeline.revising.difference import appended, difference
from labwright.pipeline.revising.earlier import EarlierVersion
from labwright.pipeline.revising.response import respond
from labwright.pipeline.revising.versions import version_of
from labwright.pipeline.stage import stage


@stage()
async def knowledge_archive(run: Run, draft: Draft, earlier: Lessons | None) -> Lessons:
    paper = read_paper(run, draft.text).text
    setbacks = [*(back.reason for back in run.state.returns), *caveats(run)]
    lessons = earlier or await run.ask("lead", Lessons, paper=paper, setbacks=setbacks)
    sections = {"Findings": lessons.findings, "Lessons": lessons.lessons}
    run.write(
        "lessons.md",
        "\n".join(f"## {name}\n\n" + "".join(f"- {line}\n" for line in lines) for name, lines in sections.items()),
    )
    return lessons


@stage()
async def export_publish(
    run: Run, scope: Scope, draft: Draft, reviews: Reviews, execution: Execution | None
) -> Publication:
    out = run.out / "deliverables"
    remove_tree(out)
    materials = gather_materials(run)
    publication = Publication(date=date.today(), appendices=write_appendices(run))
    publish(draft.text, materials, out, notes=as_notes(publication.appendices), date=publication.date)
    if visits := run.visits(Findings):
        deliver_results(run.folder.path(visits[-1]), out)
    if execution:
        deliver_code(run.root, execution.frozen, out)
    if execution and execution.agent:
        copy_files({VERDICT_FILE: run.folder.path(run.visits(Decision)[-1]) / VERDICT_FILE}, out)
    write_json(out / "facts.json", materials.evidence)
    wanted = {item.id: item.text for item in scope.brief.requirements}
    write_json(out / "requirements.json", [{"text": wanted[item.requirement], **dict(item)} for item in draft.coverage])
    drafts = list(zip(run.visits(Draft), run.every(Draft), strict=True))[-len(run.of_this_version(Draft)) :]
    answers = [item.answer for visit, item in drafts if visit.stage == 19]
    write_text(out / "reviews.md", "\n\n".join([reviews.markdown(), "## The writer's answers", *answers]) + "\n")
    if version_of(run.state) > 1:
        await _answer_the_reviews(run, publication, out)
    deliver(out, run.folder.deliverables)
    return publication


async def _answer_the_reviews(run: Run, publication: Publication, out: Path) -> None:
    version = version_of(run.state)
    reviewed = EarlierVersion(run.root, version - 1)
    pairs, trials = compare(blocks_of(reviewed), blocks_of(run)), new_trials(reviewed, run)
    appendices = compare(appended(reviewed.every(Publication)[-1].appendices), appended(publication.appendices))
    write_text(out / "difference.html", difference(version, pairs, appendices, trials))
    write_text(out / "response.md", await respond(run, pairs, trials))
