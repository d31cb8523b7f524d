"""The experimentalist's work: write or mend code until it passes a pilot, then have it audited."""

from pathlib import Path

from labwright.core.files import write_text
from labwright.core.schema import Record
from labwright.evidence.audit import AuditFinding, audit
from labwright.lab.environment import versions
from labwright.lab.frozen import PLAN_FILE, STYLE_FILE, Frozen, code_files
from labwright.lab.plan import Plan
from labwright.lab.runner import read_pins
from labwright.pipeline.artifacts.scope import Scope
from labwright.pipeline.artifacts.study import Code, Execution, Registration, Theory
from labwright.pipeline.artifacts.text import Text
from labwright.pipeline.context import Run
from labwright.pipeline.data_sets import data_files
from labwright.pipeline.materials import literature_of
from labwright.pipeline.prompts import as_yaml
from labwright.pipeline.registration import check_limits, hold_to_registration
from labwright.pipeline.revising.rules import hold_to_the_last_version, with_files_named
from labwright.pipeline.revising.versions import READS_THE_REVIEWS
from labwright.pipeline.tools.collector import Collector
from labwright.pipeline.tools.pilot import Pilot
from labwright.pipeline.tools.preview import Previewer
from labwright.pipeline.tools.shelf import IllustratedShelf
from labwright.pipeline.tools.workbench import Workbench

_STYLE = Path(__file__).with_name(STYLE_FILE)


class Handover(Record):
    account: Text
    """For the auditor and the writer: what the code does, how you checked it, what surprised you, and where it
    departs from the design."""


async def develop(run: Run, label: str, plan: Plan, source: Path | None, task: str = "", account: str = "") -> Code:
    """Start from the code in `source`. `task` says what to mend, if this is not the round's first work."""
    lab = await run.lab()
    hardware = await lab.connect()
    closed, earlier = closed_rounds(run), run.latest(Execution)
    scope, theory = run.every(Scope)[-1], run.every(Theory)[-1]
    designs = [registration.design for registration in run.every(Registration)]
    plan, plan_file = with_files_named(run, plan), lab.scratch() / PLAN_FILE
    write_text(plan_file, plan.to_yaml())
    files = code_files(source) if source else {}
    bench = Workbench(lab, run.out / label, {STYLE_FILE: _STYLE} | files | {PLAN_FILE: plan_file}, plan.packages)

    def rules(frozen: Frozen) -> None:
        check_limits(run, frozen.plan, hardware, closed.plan.by_id if closed else ())
        hold_to_the_last_version(run, frozen)
        hold_to_registration(run, frozen, closed)
        if earlier:
            frozen.kept_environments = _environments_to_keep(run, frozen, earlier, closed)

    pilot = Pilot(bench, rules, run.settings.max_hours)

    accepted = []

    async def check(_: Handover) -> None:
        accepted.append(await pilot.passed())

    handover = await run.ask(
        "experimentalist",
        Handover,
        template="code_generation",
        label=label,
        tools=[
            *bench.tools,
            Previewer(bench).preview,
            *Collector(run).tools,
            pilot.run_pilot,
            *IllustratedShelf(run, run.documents).tools,
        ],
        check=check,
        brief=scope.brief,
        **literature_of(run),
        theory=theory,
        design=designs[-1],
        plan=plan,
        files=list(files),
        data=[*run.given("data"), *data_files(run)],
        closed=closed,
        request=task,
        account=account,
        hardware=str(hardware),
        elsewhere=run.settings.executor != "local",
        quick=run.state.demo,
        settings=run.settings,
    )
    frozen, trials = accepted[-1]
    account = f"{account}\n\n{handover.account}".strip()
    declared = as_yaml([data_set for design in designs for data_set in design.data_sets])
    findings = await audit(run.asker("auditor", label), run.root, frozen, trials, declared=declared, answer=account)
    run.write(f"{label}/audit.json", findings)
    return Code(frozen=frozen, pilot=trials, account=account, findings=findings)


def _environments_to_keep(run: Run, frozen: Frozen, earlier: Execution, closed: Frozen | None) -> dict[str, str]:
    """A package added for one experiment must not run the others again: a noisy one would get a second chance."""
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
    """The code as it stood when the last round, or version of the paper, before this one ended."""
    ends = [back.after for back in run.state.returns if back.target in (8, 9, READS_THE_REVIEWS)]
    if not ends:
        return None
    count = sum(visit in run.state.finished[: ends[-1]] for visit in run.visits(Execution))
    return run.every(Execution)[count - 1].frozen


def describe_findings(findings: list[AuditFinding]) -> str:
    points = "".join(f"- {item.experiment}: {item.summary} {item.detail}\n" for item in findings if item.is_fault)
    return f"An audit found these faults. Mend each, or say in your account why it is none.\n{points}" if points else ""
