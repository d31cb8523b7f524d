"""Stages 1 and 2: what is asked, what the given files hold, and the parts of the problem."""

from labwright.core.errors import RunFailed
from labwright.evidence.supplied import read_supplied
from labwright.lab.frozen import code_files
from labwright.models import Rejected
from labwright.pipeline.artifacts.scope import Brief, Requirement, Scope, Subtopics
from labwright.pipeline.context import Run
from labwright.pipeline.inputs import left_out_notices
from labwright.pipeline.literature.holdings import library_of
from labwright.pipeline.stage import stage
from labwright.pipeline.tools.identifiers import SAMPLE, identifying_columns
from labwright.pipeline.tools.preview import Previewer
from labwright.pipeline.tools.shelf import Shelf
from labwright.pipeline.tools.workbench import BASE_PACKAGES, Workbench


@stage()
async def topic_init(run: Run) -> Scope:
    """Look at what the user gave before anything is planned."""
    for notice in left_out_notices(run.root):
        run.say(notice, warning=True)
    packages = [*BASE_PACKAGES, *run.settings.packages]
    files = {name: (run.folder.inputs / name).stat().st_size for name in (*run.given("data"), *run.given("code"))}
    code = code_files(run.folder.inputs / "code") if run.given("code") else {}
    bench = Workbench(await run.lab(), run.out, code, packages) if files else None

    async def check(brief: Brief) -> None:
        if len({requirement.id for requirement in brief.requirements}) < len(brief.requirements):
            raise Rejected("Each requirement needs an id of its own.")
        if files and not brief.data_audit.strip():
            raise Rejected("Look at the given files with the tools, and report what they hold in data_audit.")
        if brief.kind == "review" and (run.given("data") or run.state.supplied):
            raise Rejected("The user gave data, so the study must use them; it cannot be a review.")

    brief = await run.ask(
        "lead",
        Brief,
        tools=[*bench.tools, Previewer(bench).preview, *Shelf(run.documents).tools] if bench else (),
        check=check,
        files=files,
        preview=await Previewer(bench).opening() if bench and run.given("data") else "",
        quick=run.state.demo,
        given=run.state.requirements,
        packages=packages,
        documents=run.documents,
        supplied=_preview_supplied(run),
    )
    if not (files or run.state.supplied):
        brief.data_audit = ""  # what it says of papers that nobody has read yet would mislead later stages
    given = [Requirement(id=name, text=text) for name, text in run.state.requirements.items()]
    brief.requirements = [*given, *(item for item in brief.requirements if item.id not in run.state.requirements)]
    run.write("goal.md", f"{brief.goal}\n\n{brief.data_audit}\n")
    run.write("requirements.json", brief.requirements)
    if brief.kind == "review" and not run.settings.service_urls and all(entry.error for entry in library_of(run)):
        raise RunFailed(
            "This question calls for a review of the literature, and there is no readable paper to review.",
            "Start a new run that is not offline, or that gives the papers with --papers.",
            resumable=False,
        )
    return Scope(brief=brief, packages=bench.packages if bench else packages)


@stage()
async def problem_decompose(run: Run, scope: Scope) -> Subtopics:
    subtopics = await run.ask("lead", Subtopics, brief=scope.brief)
    run.write("subtopics.json", subtopics.subtopics)
    return subtopics


def _preview_supplied(run: Run) -> str:
    if (supplied := run.state.supplied) is None:
        return ""
    table = read_supplied(run.folder.inputs, supplied)
    for note in table.notes:
        run.say(note, warning=True)
    frame = table.frame
    rows = frame.head(30).copy()
    if "seed" in rows:  # whatever the file called its units: numbering them anew keeps the pairs
        rows["seed"] = rows["seed"].factorize()[0] + 1
    names = [name for name in frame if name not in ("condition", "seed")]
    private = identifying_columns([(name, frame[name].dropna().head(SAMPLE)) for name in names])
    withheld = "".join(f"{names[place]} seems to hold {kind}, and is withheld.\n" for place, kind in private.items())
    shown = rows.drop(columns=[names[place] for place in private]).to_csv(index=False)
    return f"{len(frame)} rows; the baseline is {supplied.baseline}.\n{withheld}{shown}"
