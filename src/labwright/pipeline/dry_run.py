"""A dry run: the stages up to the pilot, and then an estimate of the rest. No trial counts."""

from labwright.core.errors import RunFailed
from labwright.core.files import write_json
from labwright.core.stages import Stage
from labwright.pipeline.failed_trials import show_failures
from labwright.pipeline.run import Run
from labwright.pipeline.stages.experiment.outputs import Code, Resources
from labwright.pipeline.stages.experiment.resources import estimate_seconds, pilot_of
from labwright.pipeline.steering.estimate import forecast

LAST_OF_A_DRY_RUN = Stage.resource_planning


async def estimate_trials(run: Run) -> str:
    """Estimate the trials' time and cost from the pilot, save that, and return it as a message."""
    resources = run.latest(Resources)
    code = resources.code if resources else run.latest(Code)
    if code is None:
        return f"The dry run is over. This study has no trials to pilot. {forecast(run.state)}"
    lab, plan = await run.lab(), code.frozen.plan
    hardware = await lab.connect()
    pilot = code.pilot or await lab.run(pilot_of(code.frozen), pilot=True)
    if failed := next((trial for trial in pilot if trial.status != "ok"), None):
        show_failures(run, pilot)
        raise RunFailed(
            f"A pilot trial ended as {failed.status}, so there is no estimate: {failed.reason}",
            f"Its log is in trials/{failed.id}/. Fix the experiment, and start a new run.",
            resumable=False,
        )
    parallel = hardware.parallel(plan)
    estimate = {
        "trials": plan.trial_count,
        "parallel": parallel,
        "seconds": estimate_seconds(plan, pilot, parallel),
        "core_hours": estimate_seconds(plan, pilot, 1) * hardware.threads(plan) / 3600,
        "gpu_hours": estimate_seconds(plan, pilot, 1) * plan.limits.gpus / 3600,
        "peak_memory_mb": max(trial.peak_memory_mb for trial in pilot),
    }
    write_json(run.folder.logs / "estimate.json", estimate)
    text = (
        "The dry run is over, and no trial has been counted. By the pilot, the {trials} trial(s) would take about "
        "{seconds:,.0f} s, {parallel} at a time, and cost {core_hours:.2g} core-hours and {gpu_hours:.2g} GPU-hours. "
        "The largest used {peak_memory_mb:,.0f} MB."
    ).format(**estimate)
    return f"{text} {forecast(run.state)}" if run.state.kind == "research" else text
