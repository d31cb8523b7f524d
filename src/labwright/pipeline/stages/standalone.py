"""The stages of `labwright experiment`: the user's own plan and code, with no model."""

from labwright.core.schema import Record
from labwright.evidence.analysis import write_analysis
from labwright.evidence.audit.probes import probe
from labwright.evidence.report import write_report
from labwright.experiments.frozen_code import PLAN_FILE
from labwright.experiments.plan import load_plan
from labwright.experiments.results_table import write_results_table
from labwright.pipeline.deliverables import deliver, deliver_code, deliver_results
from labwright.pipeline.failed_trials import show_failures
from labwright.pipeline.intake.inputs import left_out_notices
from labwright.pipeline.revision.versions import update_of
from labwright.pipeline.run import Run
from labwright.pipeline.stages.analysis.outputs import Findings
from labwright.pipeline.stages.experiment.outputs import Code, Execution
from labwright.pipeline.trial_analysis import adopt_current_rules, analyse_run
from labwright.pipeline.update.verdicts import update_notes
from labwright.pipeline.workflow import stage
from labwright.sandbox import remove_tree

_UNSHOWN = "the record cannot show that the plan was written before the given data were seen"


class ReportDelivered(Record):
    pass


@stage()
async def resource_planning(run: Run) -> Code:
    for notice in left_out_notices(run.root):
        run.say(notice, warning=True)
    source = run.folder.inputs / "code"
    lab, plan = await run.lab(), load_plan(source / PLAN_FILE)
    hardware = await lab.connect()
    run.say(f"The trials run {hardware.parallel(plan)} at a time, on {hardware}.")
    frozen = await lab.freeze(plan, source)
    run.write("experiment_plan.json", frozen.plan)
    run.write("frozen.json", frozen)
    return Code(frozen=frozen, pilot=[], account="", findings=[])


@stage()
async def experiment_run(run: Run, code: Code) -> Execution:
    trials = await (await run.lab()).run(code.frozen)
    write_results_table(trials, run.out)
    show_failures(run, trials)
    findings = probe(run.root, code.frozen, trials)
    for finding in findings:
        run.say(f"{finding.summary} {finding.detail}", warning=True)
    return Execution(frozen=code.frozen, trials=trials, findings=findings)


@stage()
async def result_analysis(run: Run, execution: Execution) -> Findings:
    plan, trials = execution.frozen.plan, execution.trials
    write_results_table(trials, run.out)
    adopt_current_rules(run)
    exploratory = {hypothesis.id: _UNSHOWN for hypothesis in plan.hypotheses if run.given("data")}
    analysis = write_analysis(analyse_run(run, plan, trials, exploratory), plan, trials, run.root, run.out)
    for name, result in analysis.summary.hypotheses.items():
        run.say(f"{name} is {result.verdict}. {result.reason}")
    return Findings(plan=plan, analysis=analysis, exploratory=exploratory)


@stage()
async def export_publish(run: Run, execution: Execution, findings: Findings) -> ReportDelivered:
    out = run.out / "deliverables"
    remove_tree(out)
    deliver_results(run.folder.path(run.visits(Findings)[-1]), out)
    deliver_code(run.root, execution.frozen, out)
    standing = [f"The verdicts are exploratory, since {_UNSHOWN}."] if findings.exploratory else []
    notes = [
        *findings.analysis.notes,
        *standing,
        *update_notes(run),
        *(item.caveat for item in execution.findings),
    ]
    write_report(findings.analysis.model_copy(update={"notes": notes}), run.question, run.root, out)
    if update_of(run.state):
        from labwright.pipeline.update.changes import write_changes  # loads the typesetter

        write_changes(run, out)
    if kept := deliver(out, run.folder.deliverables):
        run.say(kept, warning=True)
    return ReportDelivered()
