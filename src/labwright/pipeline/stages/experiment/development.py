"""Has the researcher write or fix the experiment's code until it passes a pilot."""

from pathlib import Path

from labwright.core.files import write_text
from labwright.core.schema import Record
from labwright.evidence.audit.finding import AuditFinding
from labwright.evidence.audit.probes import probe
from labwright.experiments.environment import versions
from labwright.experiments.frozen_code import PLAN_FILE, STYLE_FILE, Frozen, code_files, code_folder, read_pins
from labwright.experiments.plan import Plan
from labwright.llm import Rejected
from labwright.pipeline.blinding.folders import is_hidden, visible_files
from labwright.pipeline.blinding.opening import check_code
from labwright.pipeline.code_listing import memory_entries
from labwright.pipeline.data_sets import data_files
from labwright.pipeline.history import BEGIN_A_ROUND
from labwright.pipeline.paper_inputs import brief_of, literature_of
from labwright.pipeline.registration import check_limits, enforce_registration
from labwright.pipeline.researcher import ask_researcher
from labwright.pipeline.revision.rules import require_reported_work_unchanged
from labwright.pipeline.revision.versions import READS_THE_REVIEWS, version_of
from labwright.pipeline.run import Run
from labwright.pipeline.stages.analysis.outputs import ResearchDecision
from labwright.pipeline.stages.design.outputs import Registration, Theory
from labwright.pipeline.stages.experiment.outputs import Code, Execution, Fate
from labwright.pipeline.stages.experiment.pilot import Pilot
from labwright.pipeline.text_types import Text
from labwright.pipeline.threads import RESEARCHER
from labwright.pipeline.tools.code_tools import CodeTools
from labwright.pipeline.tools.data_preview import Previewer
from labwright.pipeline.tools.dataset_tools import DatasetTools
from labwright.pipeline.tools.paper_tools import PaperToolsWithPages

_STYLE = Path(__file__).with_name(STYLE_FILE)


class Handover(Record):
    account: Text
    """For the referee, in at most 120 words: the answer, the findings, and how you checked them. After a fix, one
    sentence."""
    fates: list[Fate] = []
    """If you were given numbered points: one for each."""


async def develop(
    run: Run, label: str, plan: Plan, source: Path | None, task: str = "", account: str = "", points: int = 0
) -> Code:
    """Have the researcher write or fix the code, starting from `source`, until it passes a pilot.

    If the code has run before, `task` says what to fix, in so many numbered `points`.
    """
    lab = await run.lab()
    hardware = await lab.connect()
    closed, earlier = closed_rounds(run), run.latest(Execution)
    plan, plan_file = _with_settled_files_listed(run, plan), lab.scratch() / PLAN_FILE
    write_text(plan_file, plan.to_yaml())
    files = code_files(source) if source else {}
    code_tools = CodeTools(lab, run.out / label, {STYLE_FILE: _STYLE} | files | {PLAN_FILE: plan_file}, plan.packages)
    if earlier and not code_tools.inputs.exists():
        code_tools.lay_out(earlier.frozen.plan, earlier.trials)

    def rules(frozen: Frozen) -> str:
        check_limits(run, frozen.plan, hardware, closed.plan.by_id if closed else ())
        require_reported_work_unchanged(run, frozen)
        enforce_registration(run, frozen, closed)
        if earlier:
            frozen.kept_environments = _environments_to_keep(run, frozen, earlier, closed)
        return check_code(run, frozen.model_copy(update={"first_seed": earlier.frozen.first_seed if earlier else {}}))

    memory = run.memory(RESEARCHER, "experimentalist", label)
    pilot, accepted = Pilot(code_tools, rules, run.settings.max_hours, memory, run.out / "journal" / label), []

    async def check(handover: Handover) -> None:
        if points and sorted(fate.point for fate in handover.fates) != list(range(1, points + 1)):
            raise Rejected(f"Give one entry in `fates` for each point from 1 to {points}.")
        frozen, trials = await pilot.passed()
        unchanged = earlier and (frozen.source, frozen.plan) == (earlier.frozen.source, plan)
        if points and unchanged and any(fate.outcome == "fixed" for fate in handover.fates):
            raise Rejected("Nothing in the code or the plan has changed, so no point is fixed.")
        accepted.append((frozen, trials))

    handover = await ask_researcher(
        run,
        "experimentalist",
        Handover,
        template="code_generation",
        label=label,
        tools=[
            *code_tools.tools,
            Previewer(code_tools).preview,
            *DatasetTools(run).tools,
            pilot.run_pilot,
            *PaperToolsWithPages(run, run.documents).tools,
        ],
        check=check,
        brief=brief_of(run),
        **literature_of(run),
        theory=run.every(Theory)[-1],
        design=run.every(Registration)[-1].design,
        plan=plan,
        files=list(files),
        data=[*visible_files(run.folder), *data_files(run)],
        closed=closed,
        hidden=is_hidden(run.state),
        request=task,
        account=account,
        hardware=str(hardware),
        elsewhere=run.settings.executor != "local",
        settings=run.settings,
    )
    frozen, trials = accepted[-1]
    account = f"{account}\n\n{handover.account}".strip()
    run.note_as_known(account=account, plan=frozen.plan.to_yaml(), **memory_entries(frozen.texts(run.root)))
    if points:
        run.note_as_known(report=run.every(ResearchDecision)[-1].reason)
    findings = probe(run.root, frozen, trials)
    run.write(f"{label}/audit.json", findings)
    return Code(frozen=frozen, pilot=trials, account=account, findings=findings, fates=handover.fates if points else [])


def _with_settled_files_listed(run: Run, plan: Plan) -> Plan:
    """List by name the files of each experiment that an earlier version reported, or whose test has been opened.

    One that takes all files, or a whole folder, would run again whenever a file is added.
    """
    if (execution := run.latest(Execution)) is None:
        return plan
    plan, code = plan.model_copy(deep=True), execution.frozen.code
    reviewed = run.latest_in_version(Execution, version_of(run.state) - 1)
    opened = plan.tested if run.state.blinding and run.state.blinding.opened else set()
    for name in {*opened, *(reviewed.frozen.code if reviewed else ())} & code.keys() & plan.by_id.keys():
        plan.by_id[name].code = list(code_files(code_folder(run.root, code[name])))
    return plan


def _environments_to_keep(run: Run, frozen: Frozen, earlier: Execution, closed: Frozen | None) -> dict[str, str]:
    """Map each unchanged experiment to its earlier environment, where packages have only been added.

    A package added for one experiment must not run the others again: a noisy one would get a second chance.
    """
    now = versions(read_pins(run.root, frozen.environment)).items()
    failed = {trial.experiment for trial in earlier.trials if trial.status != "ok"}
    kept = {}
    for name in frozen.plan.by_id.keys() & earlier.frozen.plan.by_id.keys():
        environment = earlier.frozen.environment_of(name)
        only_added = versions(read_pins(run.root, environment)).items() <= now and name not in failed
        unchanged = frozen.fingerprint(name) == earlier.frozen.fingerprint(name)
        if unchanged and (only_added or (closed and name in closed.plan.by_id)):
            kept[name] = environment
    return dict(sorted(kept.items()))


def closed_rounds(run: Run) -> Frozen | None:
    """Return the frozen code as it stood at the end of the previous round, or the previous version of the paper."""
    ends = [back.after for back in run.state.returns if back.target in (*BEGIN_A_ROUND, READS_THE_REVIEWS)]
    if not ends:
        return None
    count = sum(visit in run.state.finished[: ends[-1]] for visit in run.visits(Execution))
    return run.every(Execution)[count - 1].frozen


def describe_findings(findings: list[AuditFinding]) -> str:
    points = "".join(f"- {item.experiment}: {item.summary} {item.detail}\n" for item in findings if item.is_fault)
    return (
        f"Probes of the code found these faults. Fix each, or say in your account why it is none.\n{points}"
        if points
        else ""
    )
