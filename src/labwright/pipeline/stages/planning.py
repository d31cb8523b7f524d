"""Stages 8 and 9: hypotheses, and the registered plan that tests them."""

from datetime import UTC, datetime
from functools import partial
from typing import Any

from labwright.core.files import hash_value, slug
from labwright.evidence.stats.decisions import level
from labwright.lab.environment import PackagesUnavailable
from labwright.models import Rejected
from labwright.pipeline.artifacts.literature import Synthesis
from labwright.pipeline.artifacts.scope import Scope
from labwright.pipeline.artifacts.study import Design, Findings, Registration, Theory
from labwright.pipeline.context import Run
from labwright.pipeline.debate import debate
from labwright.pipeline.literature.novelty import check_novelty, nearest_passages, novelty_notes
from labwright.pipeline.materials import literature_of
from labwright.pipeline.registration import check_limits
from labwright.pipeline.stage import stage
from labwright.pipeline.tools.collector import Collector


def has_results(run: Run) -> bool:
    scope = run.latest(Scope)
    return scope is not None and scope.brief.kind != "review"


def runs_experiments(run: Run) -> bool:
    return has_results(run) and not run.state.supplied


@stage()
async def hypothesis_gen(run: Run, scope: Scope, synthesis: Synthesis, earlier: Findings | None) -> Theory:
    if not runs_experiments(run):
        return Theory(hypotheses=[], theory="This study runs no experiment of its own, and registers no hypothesis.")
    context: dict[str, Any] = {
        "brief": scope.brief,
        "synthesis": synthesis,
        "earlier": earlier,
        "feedback": run.feedback,
    }
    arguments = await debate(run, "debater", "hypothesis_debate", context)
    context |= {"arguments": arguments, "nearest": nearest_passages(run, arguments)}
    theory = await run.ask("theorist", Theory, check=partial(check_novelty, run), **context)
    run.write("novelty.md", "".join(f"- {note}\n" for note in novelty_notes(run, theory)))
    run.write("hypotheses.md", "".join(f"- {hypothesis}\n" for hypothesis in theory.hypotheses))
    run.write("theory.md", theory.theory)
    return theory


@stage(when=runs_experiments, gate=True)
async def experiment_design(
    run: Run, scope: Scope, synthesis: Synthesis, theory: Theory, earlier: Findings | None
) -> Registration:
    """Design this round's experiments, and hash them before any of their code exists."""
    lab, collector = await run.lab(), Collector(run)
    hardware = await lab.connect()

    async def check(design: Design) -> None:
        plan = design.plan
        check_limits(run, plan, hardware)
        collector.check(design)
        if earlier:
            ids = {item.id for item in plan.experiments} & set(earlier.plan.by_id)
            ids |= {item.id for item in plan.hypotheses} & {item.id for item in earlier.plan.hypotheses}
            if ids:
                raise Rejected(f"An earlier round has used the ids {', '.join(sorted(ids))}. Give only new work.")
            if not plan.hypotheses:
                raise Rejected("A further round must register a hypothesis.")
        try:
            await lab.pin([*scope.packages, *plan.packages])
        except PackagesUnavailable as error:
            raise Rejected(str(error)) from error

    design = await run.ask(
        "designer",
        Design,
        tools=collector.tools,
        check=check,
        **literature_of(run),
        brief=scope.brief,
        synthesis=synthesis,
        theory=theory,
        earlier=earlier,
        feedback=run.feedback,
        packages=scope.packages,
        level=level(run.round, run.rounds_allowed),
        has_code=bool(run.given("code")),
        hardware=str(hardware),
        quick=run.state.demo,
        settings=run.settings,
    )
    for hypothesis in design.plan.hypotheses:
        hypothesis.round = run.round
    registration = Registration(design=design, hash=hash_value(design.plan), time=datetime.now(UTC))
    run.write("experiment_plan.json", design.plan)
    run.write("registration.json", {"sha256": registration.hash, "time": registration.time, "round": run.round})
    for number, data_set in enumerate(design.data_sets, start=1):
        text = f"# {data_set.name} ({data_set.origin})\n\n{data_set.description}\n"
        text += f"\nWhy these data: {data_set.reason}\n" if data_set.reason else ""
        run.write(f"dataset_{number}_{slug(data_set.name)}.md", text)
    return registration
