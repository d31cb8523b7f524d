"""The researcher looks at the question, the given files and the papers, and sets the criteria."""

from functools import partial

from labwright.core.errors import RunFailed
from labwright.core.stages import Stage, stages_between
from labwright.evidence.supplied import read_supplied
from labwright.experiments.frozen_code import code_files
from labwright.llm import Rejected
from labwright.pipeline.blinding.folders import visible_files
from labwright.pipeline.blinding.wording import blinding_notice
from labwright.pipeline.intake.inputs import left_out_notices
from labwright.pipeline.researcher import ask_researcher
from labwright.pipeline.run import Run
from labwright.pipeline.stages.design.outputs import Approach, DataSet
from labwright.pipeline.stages.literature.full_texts import has_literature, library_of
from labwright.pipeline.stages.literature.own_reading import BriefWithPapers, check_reading, save_reading
from labwright.pipeline.stages.scope.outputs import MOST_PAPERS_READ, Brief, FirstLook, Requirement, Scope, Subtopics
from labwright.pipeline.tools.code_tools import BASE_PACKAGES, CodeTools
from labwright.pipeline.tools.data_preview import Previewer
from labwright.pipeline.tools.identifiers import SAMPLE, identifying_columns
from labwright.pipeline.tools.paper_tools import PaperToolsWithPages
from labwright.pipeline.workflow import stage


async def _check_brief(run: Run, brief: Brief) -> None:
    if len({requirement.id for requirement in brief.requirements}) < len(brief.requirements):
        raise Rejected("Each requirement needs an id of its own.")
    if (run.given("data") or run.given("code")) and not brief.data_audit.strip():
        raise Rejected("Look at the given files with the tools, and report what they hold in data_audit.")
    if brief.kind == "review" and (run.given("data") or run.state.supplied):
        raise Rejected("The user gave data, so the study must use them; it cannot be a review.")
    if isinstance(brief, BriefWithPapers):
        check_reading(run, brief)


async def _accept_brief(run: Run, proposal: Brief) -> Scope:
    await _check_brief(run, proposal)
    brief = Brief(**{name: getattr(proposal, name) for name in Brief.model_fields})
    given = [Requirement(id=name, text=text) for name, text in run.state.requirements.items()]
    brief.requirements = [*given, *(item for item in brief.requirements if item.id not in run.state.requirements)]
    run.write("goal.md", f"{brief.goal}\n\n{brief.data_audit}\n")
    run.write("requirements.json", brief.requirements)
    if brief.kind == "review" and not has_literature(run):
        raise RunFailed(
            "This question calls for a review of the literature, and there is no readable paper to review.",
            "Start a new run that is not offline, or that gives the papers with --papers.",
            code="nothing_to_review",
            resumable=False,
        )
    packages = CodeTools.packages_in(run.out) or await _first_packages(run)
    return Scope(brief=brief, packages=packages)


async def _first_packages(run: Run) -> list[str]:
    """Return the packages that a study starts with. The user's own are tried here, before a model is paid."""
    packages = [*BASE_PACKAGES, *run.settings.packages]
    if run.settings.environment or run.given("code"):
        lab = await run.lab()
        packages = [*await lab.packages.available(BASE_PACKAGES), *run.settings.packages]
        if (await lab.packages.declared(packages)).packages or run.settings.environment:
            await lab.pin(packages)
    return packages


@stage(accept=_accept_brief)
async def topic_init(run: Run) -> Scope:
    """Have the researcher look at the question and the user's files, and set the goal and the criteria."""
    for notice in left_out_notices(run.root):
        run.say(notice, warning=True)
    packages = await _first_packages(run)
    if notice := blinding_notice(run.state):
        run.say(notice)
    paths = visible_files(run.folder) | {name: run.folder.inputs / name for name in run.given("code")}
    files = {name: path.stat().st_size for name, path in paths.items()}
    code = code_files(run.folder.inputs / "code") if run.given("code") else {}
    code_tools = CodeTools(await run.lab(), run.out, code, packages) if files else None
    reads_papers = _can_read_the_papers(run)
    proposal = await ask_researcher(
        run,
        "lead",
        BriefWithPapers if reads_papers else FirstLook,
        tools=[
            *((*code_tools.tools, Previewer(code_tools).preview) if code_tools else ()),
            *PaperToolsWithPages(run, run.documents).tools,
        ],
        check=partial(_check_brief, run),
        files=files,
        preview=await Previewer(code_tools).opening() if code_tools and run.given("data") else "",
        given=run.state.requirements,
        installed=await code_tools.lab.packages.describe(code_tools.packages) if code_tools else "",
        documents=run.documents,
        reads_papers=reads_papers,
        supplied=_preview_supplied(run),
    )
    scope = await _accept_brief(run, proposal)
    run.note_as_known(brief=scope.brief)
    if isinstance(proposal, BriefWithPapers) and proposal.kind != "review":
        save_reading(run, proposal)
        scope.read_papers = True
    if (
        proposal.approach
        and run.given("data")
        and not run.state.blinding
        and (scope.read_papers or not has_literature(run))
    ):
        _save_approach(run, proposal)
    return scope


def _save_approach(run: Run, look: FirstLook) -> None:
    """Save the approach from the first look for the hypothesis stage, which then asks no model."""
    data = DataSet(name="The given data", origin="given", description="The files that came with the question.")
    run.save_for_stage(Stage.hypothesis_gen, Approach(approach=look.approach, data_sets=[data], packages=look.packages))
    run.note_as_known(theory=look.approach, design=[look.approach, [data], []])


def _can_read_the_papers(run: Run) -> bool:
    """Whether the literature is a few supplied papers, and nobody has asked for more from its stages."""
    entries = [entry for entry in library_of(run) if not entry.error]
    few = 0 < len(entries) <= MOST_PAPERS_READ and all(entry.document for entry in entries)
    reading = stages_between(Stage.problem_decompose, Stage.synthesis)
    return few and not run.settings.service_urls and not any(map(run.has_guidance, reading))


async def _accept_subtopics(run: Run, parts: Subtopics) -> Subtopics:
    run.write("subtopics.json", parts.subtopics)
    return parts


async def _check_subtopics(parts: Subtopics) -> None:
    if not parts.subtopics:
        raise Rejected("Give at least one subtopic.")


@stage(accept=_accept_subtopics)
async def problem_decompose(run: Run, scope: Scope) -> Subtopics:
    """Divide the literature among the readers, if there are any."""
    parts = Subtopics(subtopics=[])
    if (has_literature(run) and not scope.read_papers) or run.has_guidance():
        parts = await ask_researcher(run, "lead", Subtopics, check=_check_subtopics, brief=scope.brief)
    return await _accept_subtopics(run, parts)


def _preview_supplied(run: Run) -> str:
    if (supplied := run.state.supplied) is None:
        return ""
    table = read_supplied(run.folder.inputs, supplied)
    for note in table.notes:
        run.say(f"{supplied.file}: {note}", warning=not note.startswith("Read as"))
    frame = table.frame
    rows = frame.head(30).copy()
    if "seed" in rows:  # whatever the file called its units: numbering them anew keeps the pairs
        rows["seed"] = rows["seed"].factorize()[0] + 1
    names = [name for name in frame if name not in ("condition", "seed")]
    private = identifying_columns([(name, frame[name].dropna().head(SAMPLE)) for name in names])
    withheld = "".join(f"{names[place]} seems to hold {kind}, and is withheld.\n" for place, kind in private.items())
    shown = rows.drop(columns=[names[place] for place in private]).to_csv(index=False)
    part = f", of which the first {len(rows)} follow" if len(rows) < len(frame) else ""
    return f"{len(frame)} rows{part}; the baseline is {supplied.baseline}.\n{withheld}{shown}"
