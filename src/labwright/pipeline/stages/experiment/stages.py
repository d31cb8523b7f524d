"""The experiment stages: write the code, plan its resources, run the trials, and fix what fails."""

from labwright.core.errors import RunFailed
from labwright.core.stages import Stage
from labwright.evidence.audit.probes import probe
from labwright.experiments.frozen_code import Frozen, code_files, code_folder, select_code
from labwright.experiments.plan import Plan
from labwright.experiments.results_table import write_results_table
from labwright.experiments.trial import Results
from labwright.pipeline.blinding.opening import is_opening, is_rehearsal, open_real_values
from labwright.pipeline.run import Run
from labwright.pipeline.stages.analysis.outputs import ResearchDecision
from labwright.pipeline.stages.design.outputs import Registration
from labwright.pipeline.stages.design.stages import runs_experiments
from labwright.pipeline.stages.experiment.development import closed_rounds, describe_findings, develop
from labwright.pipeline.stages.experiment.outputs import Code, Execution, Resources
from labwright.pipeline.stages.experiment.resources import draw_seeds, estimate_seconds, raise_seeds_for_power
from labwright.pipeline.stages.scope.outputs import Scope
from labwright.pipeline.trial_summaries import describe_failures
from labwright.pipeline.workflow import stage

MAX_REPAIRS = 2


@stage(when=runs_experiments)
async def code_generation(run: Run, scope: Scope, registration: Registration, earlier: Execution | None) -> Code:
    plan = registration.design.plan.model_copy(deep=True)
    plan.packages = list(dict.fromkeys([*scope.packages, *plan.packages]))
    source = run.folder.inputs / "code" if run.given("code") else None
    if earlier:
        plan, source = _extend(run, earlier.frozen, plan), code_folder(run.root, earlier.frozen.source)
    code = await develop(run, "develop", plan, source, account=earlier.account if earlier else "")
    if faults := describe_findings(code.findings):
        source = code_folder(run.root, code.frozen.source)
        code = await develop(run, "mend", code.frozen.plan, source, faults, code.account)
    return code


def _closed_experiments(run: Run) -> list[str]:
    closed = closed_rounds(run)
    return list(closed.plan.by_id) if closed else []


def _extend(run: Run, earlier: Frozen, new: Plan) -> Plan:
    """Add a round to the plan. Earlier experiments name their files, so that new files do not rerun them."""
    plan = earlier.plan.model_copy(deep=True)
    files = code_files(code_folder(run.root, earlier.source))
    for experiment in plan.experiments:
        experiment.code = list(select_code(experiment, files))
    plan.experiments += new.experiments
    plan.hypotheses += new.hypotheses
    plan.packages = list(dict.fromkeys([*plan.packages, *new.packages]))
    plan.limits.seconds = max(plan.limits.seconds, new.limits.seconds)
    plan.limits.cores = max(plan.limits.cores or 0, new.limits.cores or 0) or None
    plan.limits.gpus = max(plan.limits.gpus, new.limits.gpus)
    plan.limits.output_mb = max(plan.limits.output_mb, new.limits.output_mb)
    return plan


@stage(when=runs_experiments)
async def resource_planning(run: Run, code: Code) -> Resources:
    plan = code.frozen.plan.model_copy(deep=True)
    parallel = (await (await run.lab()).connect()).parallel(plan)
    notes = raise_seeds_for_power(run, plan, code.pilot, parallel, _closed_experiments(run))
    frozen = draw_seeds(run, code.frozen.model_copy(update={"plan": plan}), _closed_experiments(run))
    seconds = estimate_seconds(plan, code.pilot, parallel)
    run.write("frozen.json", frozen)
    run.say(f"The code is frozen: {plan.trial_count} trials, about {seconds:.0f} s with {parallel} at a time.")
    return Resources(
        code=code.model_copy(update={"frozen": frozen}),
        seconds=seconds,
        peak_memory_mb=max(trial.peak_memory_mb for trial in code.pilot),
        parallel=parallel,
        notes=notes,
    )


@stage(when=runs_experiments)
async def experiment_run(run: Run, resources: Resources, earlier: Execution | None) -> Execution:
    if earlier and is_opening(run):
        return await _run_on_the_real_values(run, earlier)
    code = resources.code
    trials = await (await run.lab()).run(code.frozen)
    write_results_table(trials, run.out)
    notes = [*(earlier.notes if earlier else []), *resources.notes]
    return Execution(frozen=code.frozen, trials=trials, account=code.account, findings=code.findings, notes=notes)


async def _run_on_the_real_values(run: Run, rehearsal: Execution) -> Execution:
    await open_real_values(run, rehearsal.frozen)
    trials = await (await run.lab()).run(rehearsal.frozen)
    write_results_table(trials, run.out)
    return rehearsal.model_copy(update={"trials": trials, "fates": []})


@stage(when=runs_experiments)
async def iterative_refine(run: Run, execution: Execution) -> Execution:
    """Have the researcher fix failed trials, audit findings and a later stage's requests, and run the code again."""
    request, decision = run.feedback, run.latest(ResearchDecision)
    from_the_referee = request and run.state.returns[-1].origin == Stage.research_decision
    report = decision.report if from_the_referee and decision and decision.action == "refine" else None
    execution = execution.model_copy(update={"fates": []})
    for attempt in range(1, MAX_REPAIRS + 1):
        standing = {(item.kind, item.experiment) for item in execution.findings}
        probed = probe(run.root, execution.frozen, execution.trials)
        new = [item for item in probed if item.is_fault and (item.kind, item.experiment) not in standing]
        failures = describe_failures(execution.trials, run.root)
        if not (request or failures or new):
            break
        task = "\n\n".join(filter(None, [request, failures, describe_findings(new)]))
        before = execution
        execution = await _repair(
            run, before, f"repair-{attempt}", task, len(report.numbered()) if report and attempt == 1 else 0
        )
        if execution.trials == before.trials:
            break
        request = describe_findings(
            [item for item in execution.findings if (item.kind, item.experiment) not in standing]
        )
    write_results_table(execution.trials, run.out)
    if not any(trial.results != Results() for trial in execution.trials):
        error = RunFailed(
            f"No trial gave a result, even after repairs; see {run.out / 'results_table.csv'}.",
            "Resuming tries further repairs.",
        )
        run.send_back(Stage.iterative_refine, "No trial gave a result.", stop=error)
    return execution


async def _repair(run: Run, before: Execution, label: str, task: str, points: int) -> Execution:
    source = code_folder(run.root, before.frozen.source)
    code = await develop(run, label, before.frozen.plan, source, task, before.account, points)
    frozen = draw_seeds(run, code.frozen, _closed_experiments(run))
    trials = await (await run.lab()).run(frozen)
    findings = {(item.experiment, item.summary): item for item in (*probe(run.root, frozen, trials), *code.findings)}
    kept = {trial.id for trial in trials}
    notes = list(before.notes)
    for name in before.frozen.plan.by_id:
        replaced = [trial for trial in before.trials if trial.experiment == name and trial.id not in kept]
        is_bound = any(name in hypothesis.experiments for hypothesis in before.frozen.plan.hypotheses)
        if replaced and not is_rehearsal(run) and (is_bound or before.frozen.plan.by_id[name].seeds):
            failed = sum(trial.status != "ok" for trial in replaced)
            notes.append(
                f"Experiment {name} was changed after it had run. Its earlier trials ({len(replaced)}, of which "
                f"{failed} failed) are kept in the run folder, and not reported."
            )
    return Execution(
        frozen=frozen,
        trials=trials,
        account=code.account,
        findings=list(findings.values()),
        notes=notes,
        fates=code.fates or before.fates,
    )
