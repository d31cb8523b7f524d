"""The stages that differ when an outside agent is the experimenter. There is no `iterative_refine`."""

from labwright.core.errors import RunFailed
from labwright.core.files import read_text
from labwright.core.schema import Record
from labwright.core.stages import Stage
from labwright.core.text import list_names
from labwright.evidence.audit.reviewer import audit
from labwright.evidence.fact_listing import catalogue
from labwright.experiments.environment import PackagesUnavailable
from labwright.experiments.results_table import write_results_table
from labwright.experiments.trial_results import InvalidResults
from labwright.pipeline.benchmark_tasks import OPTIONAL
from labwright.pipeline.code_listing import code_that_ran
from labwright.pipeline.deliverables import VERDICT_FILE
from labwright.pipeline.external_agent import extract_results, session, trials
from labwright.pipeline.external_agent.config import configure_agent
from labwright.pipeline.external_agent.credit import contradicted
from labwright.pipeline.external_agent.outputs import AgentCode, AgentPart, AgentWork
from labwright.pipeline.external_agent.results import read_report
from labwright.pipeline.paper_inputs import brief_of
from labwright.pipeline.prompts import as_yaml, render
from labwright.pipeline.run import Run
from labwright.pipeline.stages.analysis.outputs import Coverage, Findings, ResearchDecision
from labwright.pipeline.stages.analysis.stages import check_coverage, pictures_of
from labwright.pipeline.stages.design.outputs import Registration, Theory
from labwright.pipeline.stages.design.stages import runs_experiments
from labwright.pipeline.stages.experiment.outputs import Execution
from labwright.pipeline.stages.scope.outputs import Requirement, Scope
from labwright.pipeline.text_types import Text
from labwright.pipeline.threads import Memory
from labwright.pipeline.trial_summaries import describe_failures, log_of
from labwright.pipeline.workflow import stage

MAX_RERUNS = 1


class Judgement(Record):
    coverage: list[Coverage]
    """One for each requirement."""
    message: Text
    """For the writer: what the results show."""


@stage(when=runs_experiments)
async def code_generation(
    run: Run, scope: Scope, theory: Theory, registration: Registration, earlier: AgentWork | None
) -> AgentWork:
    """Run one session of the agent. If it leaves no usable results, stop: a resume tells it what was wrong."""
    lab, (mode, client) = await run.lab(), configure_agent(run.settings, run.field.modes)
    skills = session.find_skills(run, mode)
    workspace = await session.open_workspace(run, skills)
    ending = session.last_ending(run)
    if ending is None or (fault := _results_problem(run)):
        packages = [*scope.packages, *registration.design.plan.packages]
        prompt = render(
            "agent_task",
            question=run.question,
            is_new=Memory().is_new,
            brief=brief_of(run),
            theory=theory,
            design=registration.design,
            mode=mode,
            skills=list(skills),
            toolchain=run.settings.agent_toolchain,
            packages=packages,
            fixed=await lab.packages.describe(packages) if lab.packages.existing else "",
            data=run.given("data"),
            gaps=run.feedback,
            fault=f"{ending.fault} {fault}".strip() if ending else "",
        )
        environment = await lab.environment(await lab.pin(packages))
        ending = await session.run_session(run, mode, client, run.with_guidance(prompt, session.ROLE), environment)
    if (fault := _results_problem(run)) and earlier:
        note = "The agent's rerun left no usable results, so the paper reports its first ones."
        run.say(f"{note} {fault}", warning=True)
        return AgentWork(agent=earlier.agent, notes=[*earlier.notes, note], usable=False)
    if fault:
        said = f" Its last line: {words}" if (words := session.last_log_line(run)) and ending.fault else ""
        raise RunFailed(
            " ".join(f"The agent gave no results. {ending.fault} {fault}{said}".split()),
            f"Its log is under {run.out}. Resuming starts it again in the same workspace.",
        )
    notes = ["The agent was sent back to its work after its first results had been seen."] if earlier else []
    if ending.fault:
        run.say(f"The agent did not end well, but left results. {ending.fault}", warning=True)
        how = "ran out of time" if ending.timed_out else "was stopped or failed before it had finished"
        notes.append(f"The agent {how}, so its results may be incomplete.")
    agent = AgentPart(credit=session.credit(client, ending), claims=read_report(workspace).claims)
    return AgentWork(agent=agent, notes=notes)


def _results_problem(run: Run) -> str:
    try:
        read_report(run.out / session.WORKSPACE)
    except InvalidResults as error:
        return str(error)
    return ""


@stage(when=runs_experiments)
async def resource_planning(
    run: Run, scope: Scope, registration: Registration, work: AgentWork, earlier: AgentCode | None
) -> AgentCode:
    if earlier and not work.usable:
        return earlier
    lab, registered = await run.lab(), registration.design.plan
    workspace, source = run.folder.path(run.visits(AgentWork)[-1]) / session.WORKSPACE, lab.scratch()
    try:
        report = read_report(workspace)
    except InvalidResults as error:
        raise RunFailed(
            f"The agent's workspace has changed. {error}", "Resume with --from-stage code_generation."
        ) from error
    stale = trials.gather_source(workspace, source)
    packages = list(dict.fromkeys([*scope.packages, *registered.packages]))
    try:
        await lab.pin([*packages, *report.packages])
        packages = list(dict.fromkeys([*packages, *report.packages]))
    except PackagesUnavailable as error:
        run.say(f"The agent's command will run without the packages that it names. {error.cause}", warning=True)
    seconds = configure_agent(run.settings, run.field.modes)[0].timeout_sec
    frozen = await lab.freeze(trials.rerun_plan(registered, report, source, packages, seconds), source)
    run.write("frozen.json", frozen)
    return AgentCode(frozen=frozen, stale=stale)


@stage(when=runs_experiments)
async def experiment_run(run: Run, registration: Registration, work: AgentWork, code: AgentCode) -> Execution:
    lab, reported = await run.lab(), trials.reported_in(code.frozen, run.root)
    report, notes, again, findings = read_report(reported), list(work.notes), None, []
    if report.command:
        [rerun] = await lab.run(code.frozen)
        try:
            again = trials.kept_by(rerun, run.root)
        except InvalidResults as error:
            stale = f" These were left out, since they already hold results: {code.stale}." if code.stale else ""
            run.write("rerun_failure.txt", f"{error}{stale}\n{log_of(rerun, run.root, 2500)}")
            run.say(f"The agent's command failed when it was run again. {error}{stale}", warning=True)
            notes.append("The agent's command failed when Labwright ran it again.")
        else:
            declared = as_yaml(registration.design.data_sets)
            ask, its_own = run.asker("auditor", "agent"), code.frozen.model_copy(update={"source": rerun.code})
            findings = await audit(ask, run.root, its_own, [rerun], declared=declared, answer=report.summary)
    if again and (names := trials.differing(reported, again)):
        notes.append(f"The rerun gave other values than the agent had reported, for {list_names(names, 10)}.")
    if not again:
        notes.append("The agent's code was not audited.")
    notes += trials.numbers_left_out(reported, again)
    frozen, unchecked = await trials.whole_plan(lab, code.frozen, registration.design.plan, again)
    counted = await lab.run(frozen)
    write_results_table(counted, run.out)
    ids = [trial.id for trial in counted if trial.experiment in unchecked and trial.status == "ok"]
    return Execution(
        frozen=frozen,
        trials=counted,
        account=f"The outside agent's own summary, which nobody has checked:\n{report.summary}",
        findings=findings,
        notes=notes,
        agent=work.agent.model_copy(update={"reported": ids, "reran": again is not None}),
    )


@stage(when=runs_experiments)
async def research_decision(run: Run, execution: Execution, findings: Findings) -> ResearchDecision:
    """Have a model judge each requirement by its evidence; rerun the agent once if one must pass but fails."""
    assert execution.agent
    evidence, reported = findings.analysis.evidence, trials.reported_in(execution.frozen, run.root)
    workspace = run.folder.path(run.visits(AgentWork)[-1]) / session.WORKSPACE
    files = list(extract_results.own_files(workspace))

    async def check(judgement: Judgement) -> None:
        check_coverage(judgement.coverage, brief_of(run), evidence, files)

    judgement = await run.ask(
        "lead",
        Judgement,
        template="agent_requirements",
        images=pictures_of(run, evidence),
        check=check,
        brief=brief_of(run),
        findings=findings,
        catalogue=catalogue(evidence),
        caveats=[*execution.notes, *(item.summary for item in execution.findings)],
        results=read_text(reported / extract_results.RESULTS),
        files=files,
        code=code_that_ran(run),
    )
    asked = {requirement.id: requirement for requirement in brief_of(run).requirements}
    unmet = [item for item in judgement.coverage if item.gap and _must_pass(asked[item.requirement])]
    reruns = run.returns(origin=run.stage, targets=[Stage.code_generation])
    verdict = "pass"
    if unmet:
        verdict = "rerun" if reruns < MAX_RERUNS else "fail"
    judged = [
        {"text": asked[item.requirement].text, "must_pass": _must_pass(asked[item.requirement]), "met": not item.gap}
        for item in judgement.coverage
    ]
    run.write(
        VERDICT_FILE,
        {
            "verdict": verdict,
            "reruns": reruns,
            "requirements": [dict(item) | more for item, more in zip(judgement.coverage, judged, strict=True)],
            "contradicted": contradicted(execution.agent, findings),
        },
    )
    if verdict == "rerun":
        gaps = "\n".join(f"- {item.requirement}: {asked[item.requirement].text} Gap: {item.gap}" for item in unmet)
        run.send_back(Stage.code_generation, f"{gaps}\n\n{describe_failures(execution.trials, run.root)}".strip())
    action = "refine" if verdict == "rerun" else "proceed"
    decision = ResearchDecision.model_validate(
        {"action": action, "reason": judgement.message, "coverage": judgement.coverage}
    )
    run.write("decision.json", decision)
    return decision


def _must_pass(requirement: Requirement) -> bool:
    return not requirement.text.startswith(OPTIONAL)
