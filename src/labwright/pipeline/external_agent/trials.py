"""Turns an agent's study into a plan for our runner, so that its numbers have trials like any others.

One experiment runs the agent's command again. The others, the registered ones among them, only pick their results
out of what that gave, or else out of what the agent itself left. Those are the agent-reported ones.
"""

import math
import re
from pathlib import Path

from labwright.core.files import read_text, write_text
from labwright.evidence.fact_names import unused
from labwright.experiments.design import Experiment, TrialLimits
from labwright.experiments.frozen_code import MAX_CODE_MB, Frozen, code_files, code_folder, copy_files
from labwright.experiments.plan import Plan
from labwright.experiments.runner import Lab
from labwright.experiments.trial import Trial
from labwright.experiments.trial_results import InvalidResults
from labwright.pipeline.external_agent import extract_results
from labwright.pipeline.external_agent.outputs import PICK, REPORTED
from labwright.pipeline.external_agent.results import AgentReport, read_report

# No two computations share so many digits by chance.
_LONG_NUMBER = re.compile(r"(?<![\d.])\d*\.0*[1-9]\d{8,}")
_REPORT = re.compile(rb'\s*\{.*"primary_metric"\s*:\s*-?\d', re.DOTALL)


def gather_source(workspace: Path, source: Path) -> list[str]:
    """Copy the agent's code to `source`, and its results apart. Return the files left out for holding results."""
    extract_results.keep(workspace, source / REPORTED)
    results = {number.encode() for number in _LONG_NUMBER.findall(read_text(workspace / extract_results.RESULTS))}
    files = {
        name: path
        for name, path in extract_results.own_files(workspace).items()
        if not name.startswith((PICK, REPORTED))
    }
    room, stale = MAX_CODE_MB * 1e6 / 2, []
    for name in sorted(files.keys() - {extract_results.RESULTS}, key=lambda name: files[name].stat().st_size):
        content = files[name].read_bytes()
        room -= len(content)
        # A table that stayed would pass for the rerun's, and so would a copy of results with few digits.
        is_table = (source / REPORTED / name).exists() and not extract_results.is_figure(name)
        is_copy = _REPORT.match(content)
        if is_table or is_copy or not results.isdisjoint(re.findall(_LONG_NUMBER.pattern.encode(), content)):
            stale.append(name)
        elif room > 0 and not extract_results.is_figure(name):
            copy_files({name: files[name]}, source)
            continue
        if "/" in name:
            write_text((source / name).with_name(".keep"), "")  # its code may expect the folder
    copy_files({PICK: Path(extract_results.__file__)}, source)
    return sorted(stale)


def rerun_plan(registered: Plan, report: AgentReport, source: Path, packages: list[str], seconds: float) -> Plan:
    """Return a plan with one experiment, which runs the agent's command again. Without a command it is never run."""
    rerun = Experiment(
        id=unused("agent_rerun", registered.by_id),
        command=f"(\n{report.command or 'false'}\n) && python {PICK} keep",
        code=[name for name in code_files(source) if not name.startswith(REPORTED)],
    )
    return Plan(
        question=registered.question,
        packages=packages,
        limits=TrialLimits(
            seconds=seconds, memory_mb=registered.limits.memory_mb, output_mb=registered.limits.output_mb
        ),
        experiments=[rerun],
    )


def kept_by(trial: Trial, root: Path) -> Path:
    """Return the folder of a rerun's results. Raise InvalidResults if the rerun failed or they are not valid."""
    if trial.status != "ok":
        raise InvalidResults(trial.reason)
    kept = trial.folder(root) / "outputs" / extract_results.KEPT
    read_report(kept)
    return kept


def reported_in(frozen: Frozen, root: Path) -> Path:
    return code_folder(root, frozen.source) / REPORTED


async def whole_plan(lab: Lab, frozen: Frozen, registered: Plan, again: Path | None) -> tuple[Frozen, set[str]]:
    """Freeze the plan with every experiment, and return it with the ids of the agent-reported ones.

    `again` is the folder of the rerun's results, if it gave any.
    """
    [rerun], reported = frozen.plan.experiments, reported_in(frozen, lab.root)
    inputs, rerun_has = f"inputs/{rerun.id}/{extract_results.KEPT}", read_report(again).experiments if again else set()
    experiments, unchecked = [rerun] if again else [], set()

    def add(experiment: Experiment, arguments: str, *, is_rerun: bool) -> None:
        experiment.command = f"python {PICK} {arguments}"
        experiment.code = [PICK] if is_rerun else [PICK, REPORTED]
        experiment.needs = [rerun.id] if inputs in arguments else []
        experiments.append(experiment)
        if not is_rerun:
            unchecked.add(experiment.id)

    def named(name: str) -> Experiment:
        return Experiment(id=unused(name, registered.by_id), command=PICK)

    if again:
        add(named("agent"), f"summary {inputs}", is_rerun=True)
    if any(extract_results.beyond(reported, again).values()):
        add(named("agent_reported"), f"summary {REPORTED} {inputs if again else ''}".strip(), is_rerun=False)
    for experiment in registered.model_copy(deep=True).experiments:
        is_rerun = experiment.id in rerun_has
        add(experiment, f"trial {inputs if is_rerun else REPORTED} {experiment.id}", is_rerun=is_rerun)
    plan = frozen.plan.model_copy(update={"experiments": experiments, "hypotheses": registered.hypotheses})
    return await lab.freeze(plan, code_folder(lab.root, frozen.source)), unchecked


def differing(reported: Path, again: Path) -> list[str]:
    """Return the names of the overall numbers that differ between the agent's results and our rerun's."""
    before, after = (extract_results.overall_numbers(extract_results.load(folder)) for folder in (reported, again))
    return [name for name in before if name in after and not math.isclose(before[name], after[name], rel_tol=1e-6)]


def numbers_left_out(*folders: Path | None) -> list[str]:
    """Return a note for the paper if the results in these folders hold more numbers than become facts."""
    count = max(len(extract_results.overall_numbers(extract_results.load(folder))) for folder in folders if folder)
    most = extract_results.MOST_NUMBERS
    note = f"The agent's results hold {count:,} numbers, and only the first {most} could be cited here."
    return [note] if count > most else []
