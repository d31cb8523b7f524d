"""The researcher settles the approach, and registers the tests that the question poses, if any."""

import textwrap
from datetime import UTC, datetime
from functools import partial
from typing import Any

from labwright.core.files import hash_value, slug
from labwright.core.stages import Stage
from labwright.experiments.design import Experiment
from labwright.experiments.environment import PackagesUnavailable
from labwright.experiments.hypotheses import offered_tests
from labwright.experiments.packages import check_package
from labwright.experiments.plan import Plan
from labwright.fields.experiment_modes import OWN_LOOP
from labwright.llm import Rejected
from labwright.pipeline.data_sets import fetched
from labwright.pipeline.debate import debate, wants_debate
from labwright.pipeline.paper_inputs import brief_of, literature_of
from labwright.pipeline.registration import check_limits, level_of
from labwright.pipeline.researcher import ask_researcher
from labwright.pipeline.run import SAVED_ANSWERS, Run
from labwright.pipeline.stages.analysis.outputs import Findings
from labwright.pipeline.stages.design.novelty import check_novelty, nearest_passages, novelty_notes
from labwright.pipeline.stages.design.outputs import Approach, ApproachWithTests, Design, Registration, Theory
from labwright.pipeline.stages.literature.full_texts import sources_of
from labwright.pipeline.stages.scope.outputs import Scope
from labwright.pipeline.tools.dataset_tools import DatasetTools
from labwright.pipeline.tools.paper_tools import PaperToolsWithPages
from labwright.pipeline.workflow import stage
from labwright.sandbox import remove_tree


def has_results(run: Run) -> bool:
    scope = run.latest(Scope)
    return scope is not None and scope.brief.kind != "review"


def runs_experiments(run: Run) -> bool:
    return has_results(run) and not run.state.supplied


async def _accept_theory(run: Run, theory: Theory) -> Theory:
    await check_novelty(run, theory)
    remove_tree(run.out / SAVED_ANSWERS)  # a design that was made for another theory
    run.write("novelty.md", "".join(f"- {note}\n" for note in novelty_notes(run, theory)))
    run.write("hypotheses.md", "".join(f"- {hypothesis}\n" for hypothesis in theory.hypotheses))
    run.write("theory.md", theory.theory)
    return theory


@stage(accept=_accept_theory)
async def hypothesis_gen(run: Run, scope: Scope, earlier: Findings | None) -> Theory:
    """Ask for the theory and hypotheses, and for the design too unless the design stage has its own guidance."""
    if not runs_experiments(run):
        return Theory(hypotheses=[], theory="This study runs no experiment of its own, and registers no hypothesis.")
    context = await _context(run)
    if wants_debate(run):
        context["arguments"] = await debate(run, "debater", "hypothesis_debate", context)
    else:
        run.write("debate.md", "No debate was held.\n")
    must_test = bool(earlier or run.state.blinding) or run.settings.experiment_mode != OWN_LOOP
    has_tests = scope.brief.tests_a_hypothesis or must_test
    if has_tests and not scope.read_papers:
        context["nearest"] = nearest_passages(run, [scope.brief.goal, *context["arguments"]])
    papers = PaperToolsWithPages(run, sources_of(run)).tools
    if run.has_guidance(Stage.experiment_design):
        check = partial(check_novelty, run)
        theory = await ask_researcher(run, "theorist", Theory, tools=papers, check=check, asks="theory", **context)
        run.note_as_known(theory=theory.theory)
        return await _accept_theory(run, theory)

    async def check_both(approach: Approach) -> None:
        await check_novelty(run, _theory_in(approach))
        await _check_design(run, _design_in(run, approach))

    if not (has_tests or context["arguments"]) and (approach := await _approach_from_the_first_look(run)):
        return await _save_theory_and_design(run, approach)
    approach = await ask_researcher(
        run,
        "theorist",
        ApproachWithTests if has_tests else Approach,
        label="approach",
        also=[Stage.experiment_design],
        tools=[*papers, *DatasetTools(run).tools],
        check=check_both,
        asks="tests" if has_tests else "approach",
        **context,
    )
    design = _design_in(run, approach)
    run.note_as_known(theory=approach.approach, design=design.in_words, brief=brief_of(run, design))
    return await _save_theory_and_design(run, approach)


async def _approach_from_the_first_look(run: Run) -> Approach | None:
    """Return the approach that came with the goal, if there was one and it passes the checks of a design."""
    if (approach := run.saved_answer(Approach)) is None:
        return None
    try:
        await _check_design(run, _design_in(run, approach))
    except Rejected:
        return None
    return approach


async def _save_theory_and_design(run: Run, approach: Approach) -> Theory:
    """Save an approach's theory, and leave its design for the next stage."""
    theory = await _accept_theory(run, _theory_in(approach))
    run.save_for_stage(Stage.experiment_design, _design_in(run, approach))
    return theory


def _theory_in(approach: Approach) -> Theory:
    if not isinstance(approach, ApproachWithTests):
        return Theory(hypotheses=[], theory=approach.approach)
    statements = [hypothesis.statement for hypothesis in approach.plan.hypotheses]
    return Theory(hypotheses=statements, theory=approach.approach, novelty=approach.novelty)


def _design_in(run: Run, approach: Approach) -> Design:
    """Turn an approach into a design. Without tests it gets a plan of one step, which the researcher may change."""
    if isinstance(approach, ApproachWithTests):
        plan = approach.plan.model_copy(deep=True)
    else:
        step = Experiment(id="analysis", command="python analysis.py")
        plan = Plan(question=textwrap.shorten(run.question, 200), experiments=[step])
    plan.packages = list(dict.fromkeys([*plan.packages, *approach.packages]))
    return Design(plan=plan, rationale=approach.approach, data_sets=approach.data_sets, criteria=approach.criteria)


async def _context(run: Run) -> dict[str, Any]:
    return literature_of(run) | {
        "brief": brief_of(run),
        "earlier": run.latest(Findings),
        "feedback": run.feedback,
        "arguments": [],
        "nearest": [],
        "unit": run.state.unit,
        "installed": await (await run.lab()).packages.describe(run.every(Scope)[-1].packages),
        "offered_tests": offered_tests(
            f"{run.field.profile.name} {run.question} {brief_of(run).goal}", has_data=bool(run.given("data"))
        ),
        "level": level_of(run, run.round),
        "has_code": bool(run.given("code")),
        "hardware": str(await (await run.lab()).connect()),
        "settings": run.settings,
    }


async def _check_design(run: Run, design: Design) -> None:
    lab, plan = await run.lab(), design.plan
    check_limits(run, plan, await lab.connect())
    DatasetTools(run).check(design)
    ids = [item.id for item in brief_of(run, design).requirements]
    if len(set(ids)) < len(ids):
        raise Rejected("Each further criterion needs a new id.")
    if earlier := run.latest(Findings):
        used = {item.id for item in plan.experiments} & set(earlier.plan.by_id)
        used |= {item.id for item in plan.hypotheses} & {item.id for item in earlier.plan.hypotheses}
        if used:
            raise Rejected(f"An earlier round has used the ids {', '.join(sorted(used))}. Give only new work.")
        if not plan.hypotheses:
            raise Rejected("A further round must register a hypothesis.")
    try:
        await lab.pin([*run.every(Scope)[-1].packages, *map(check_package, plan.packages)])
    except (ValueError, PackagesUnavailable) as error:
        raise Rejected(str(error)) from error


async def _accept_design(run: Run, design: Design) -> Registration:
    """Check a design and register it: its plan is hashed and saved before any of its code exists."""
    await _check_design(run, design)
    for hypothesis in design.plan.hypotheses:
        hypothesis.round = run.round
    registration = Registration(design=design, hash=hash_value(design.plan), time=datetime.now(UTC))
    run.write("experiment_plan.json", design.plan)
    run.write("registration.json", {"sha256": registration.hash, "time": registration.time, "round": run.round})
    for number, data_set in enumerate(design.data_sets, start=1):
        text = f"# {data_set.name} ({data_set.origin})\n\n{data_set.description}\n"
        text += f"\nWhy these data: {data_set.reason}\n" if data_set.reason else ""
        run.write(f"dataset_{number}_{slug(data_set.name)}.md", text)
    for item in fetched(run):
        run.write(f"dataset_{item.name}.md", item.markdown())
    return registration


@stage(when=runs_experiments, accept=_accept_design)
async def experiment_design(run: Run, theory: Theory) -> Registration:
    if (design := run.saved_answer(Design)) is None:
        design = await ask_researcher(
            run,
            "designer",
            Design,
            tools=[*PaperToolsWithPages(run, sources_of(run)).tools, *DatasetTools(run).tools],
            check=partial(_check_design, run),
            theory=theory,
            **await _context(run),
        )
        run.note_as_known(design=design.in_words, brief=brief_of(run, design))
    return await _accept_design(run, design)
