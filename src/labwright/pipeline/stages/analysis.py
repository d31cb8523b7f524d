"""Stages 14 and 15: statistics by code, a debate on their meaning, and what to do next."""

from collections.abc import Container
from pathlib import Path

from labwright.core.folder import Return
from labwright.evidence.analysis import write_analysis
from labwright.evidence.catalogue import catalogue
from labwright.evidence.facts import Evidence
from labwright.lab.table import write_results_table
from labwright.models import Rejected
from labwright.pipeline.artifacts.literature import Synthesis
from labwright.pipeline.artifacts.scope import Brief, Scope
from labwright.pipeline.artifacts.study import Coverage, Decision, Execution, Findings
from labwright.pipeline.context import Run
from labwright.pipeline.debate import debate
from labwright.pipeline.judging import adopt_current_rules, analyse_run
from labwright.pipeline.materials import caveats, counted_trials, latest_account
from labwright.pipeline.registration import find_exploratory
from labwright.pipeline.revising.versions import version_of
from labwright.pipeline.stage import stage
from labwright.pipeline.stages.planning import has_results, runs_experiments
from labwright.pipeline.tools.pictures import several_for_model

MAX_REFINEMENTS = 3
MAX_REFINEMENTS_BEFORE_WRITING = 2


def pictures_of(run: Run, evidence: Evidence, names: list[str] | None = None) -> list[Path]:
    figures = [evidence.figures[name] for name in (evidence.figures if names is None else names)]
    return several_for_model((run.root / figure.path for figure in figures), run.out)


def may_refine(run: Run) -> bool:
    most = MAX_REFINEMENTS_BEFORE_WRITING if run.stage.number == 15 else MAX_REFINEMENTS
    possible = runs_experiments(run) and 13 in run.stages and (run.settings.mode != "demo" or version_of(run.state) > 1)
    return possible and run.returns(targets=(13,)) < most


def refined_for(run: Run) -> Return | None:
    """The request for which the code has just been changed, on the way from there back to the paper's revision."""
    requests = [back for back in run.state.returns if back.origin != 13]
    if not requests or requests[-1].target != 13:
        return None
    since = {visit.stage for visit in run.state.finished[requests[-1].after :]}
    return None if run.stage.number in since else requests[-1]


def refined_for_the_paper(run: Run) -> Return | None:
    """Then the decision, the outline, the draft and its reviews stand, and the revision takes in what is new."""
    request = refined_for(run)
    return request if request and request.origin > 15 else None


@stage(when=has_results)
async def result_analysis(
    run: Run, scope: Scope, synthesis: Synthesis, execution: Execution | None, earlier: Findings | None
) -> Findings:
    plan, trials = counted_trials(run)
    exploratory, tested = find_exploratory(run, execution, earlier) if execution else ({}, {})
    adopt_current_rules(run)
    analysis = analyse_run(run, plan, trials, exploratory)
    findings = Findings(
        plan=plan,
        analysis=write_analysis(analysis, plan, trials, run.root, run.out),
        exploratory=exploratory,
        tested=tested,
    )
    write_results_table(trials, run.out)
    if earlier and refined_for(run):
        findings.debate = earlier.debate
        return findings
    evidence = findings.analysis.evidence
    context = {
        "brief": scope.brief,
        "synthesis": synthesis,
        "findings": findings,
        "catalogue": catalogue(evidence),
        "account": execution.account if execution else "",
    }
    findings.debate = await debate(run, "analyst", "result_analysis", context, pictures_of(run, evidence))
    return findings


@stage(when=runs_experiments)
async def research_decision(run: Run, scope: Scope, findings: Findings, earlier: Decision | None) -> Decision:
    """The lead chooses, among the actions that code allows."""
    if earlier and refined_for_the_paper(run):
        return earlier
    evidence = findings.analysis.evidence
    failed = _failed_primaries(run, findings)
    further = bool(failed) and run.round < run.rounds_allowed
    actions = [*(("follow_up", "pivot") if further else ("proceed",)), *(("refine",) if may_refine(run) else ())]

    async def check(decision: Decision) -> None:
        if decision.action not in actions:
            raise Rejected(f"The action must be one of: {', '.join(actions)}.")
        check_coverage(decision.coverage, scope.brief, evidence)
        if further and decision.action != "refine" and not decision.diagnostics:
            raise Rejected("Give the diagnostics, the most informative first.")

    decision = await run.ask(
        "lead",
        Decision,
        check=check,
        brief=scope.brief,
        findings=findings,
        catalogue=catalogue(evidence),
        caveats=caveats(run),
        news=latest_account(run) if refined_for(run) else "",
        failed=failed,
        actions=actions,
    )
    run.write("decision.json", decision)
    if decision.diagnostics:
        run.write("followup_plan.json", {"failed": failed, "round": run.round, "diagnostics": decision.diagnostics})
    if decision.action == "follow_up":
        best = decision.diagnostics[0]
        run.send_back(9, f"{best.explanation} {best.experiment}")
    elif decision.action != "proceed":
        run.send_back(8 if decision.action == "pivot" else 13, decision.reason)
    return decision


def check_coverage(coverage: list[Coverage], brief: Brief, evidence: Evidence, files: Container[str] = ()) -> None:
    wanted = sorted(requirement.id for requirement in brief.requirements)
    if sorted(item.requirement for item in coverage) != wanted:
        raise Rejected(f"Give exactly one entry of coverage for each of: {', '.join(wanted)}.")
    names = [name for item in coverage for name in item.met_by if name not in files]
    if unknown := [name for name in names if not _exists(name, evidence)]:
        raise Rejected(f"There is no fact, table or figure called {', '.join(unknown)}.")
    if bare := [item.requirement for item in coverage if not item.met_by and not item.gap]:
        raise Rejected(f"Name what meets {', '.join(bare)}, or state the gap.")


def _exists(name: str, evidence: Evidence) -> bool:
    name = name.removeprefix("fig:").removeprefix("tbl:")
    return name in evidence.tables or name in evidence.figures or evidence.fact(name) is not None


def _failed_primaries(run: Run, findings: Findings) -> list[str]:
    family = [hypothesis for hypothesis in findings.plan.hypotheses if hypothesis.round == run.round]
    primaries = [hypothesis for hypothesis in family if hypothesis.primary] or family[:1]
    return [item.id for item in primaries if findings.analysis.summary.hypotheses[item.id].verdict != "supported"]
