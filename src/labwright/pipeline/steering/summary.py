"""Describes the work that a paused run waits on, for the person who decides."""

import json
import re
from collections.abc import Mapping
from typing import Any

from labwright.core.run_folder import RunFolder, Visit
from labwright.core.schema import Record
from labwright.core.stages import Stage
from labwright.core.text import plural
from labwright.pipeline.caveats import caveats
from labwright.pipeline.history import History
from labwright.pipeline.paper_inputs import brief_of, read_paper
from labwright.pipeline.prompts import as_yaml, shorten
from labwright.pipeline.registration import level_and_standing, level_of
from labwright.pipeline.stages.analysis.outputs import Findings, ResearchDecision
from labwright.pipeline.stages.analysis.referee import referee_record
from labwright.pipeline.stages.design.outputs import Registration, Theory
from labwright.pipeline.stages.experiment.outputs import Code, Execution, Resources
from labwright.pipeline.stages.literature.outputs import Candidates, Shortlist
from labwright.pipeline.stages.publish.independence import readers_independence
from labwright.pipeline.stages.review.outputs import GateResult, Reviews
from labwright.pipeline.stages.writing.outputs import Draft, Outline
from labwright.pipeline.steering.artifacts import as_text, editable_part, history_of
from labwright.pipeline.steering.decisions import awaited, rejection_target
from labwright.pipeline.steering.edit import may_change_the_level
from labwright.pipeline.steering.estimate import forecast

_SHOWN = 5000
_KEPT_APART = "The models that referee the study and check its claims were not shown the work being done."
_SOURCE_MARKS = re.compile(r"^Line \d+: |!\[|\]\((?:fig|tbl):[^)]*\)|\*\*")
_NEXT = {
    "proceed": "Next, the paper is written.",
    "refine": "Next, the study goes back to its code.",
    "follow_up": "Next comes a follow-up experiment.",
    "pivot": "Next come new hypotheses.",
}


def pause_summary(folder: RunFolder, *, whole: bool = False) -> str:
    """Describe what the run waits on, what it has cost, and what it is likely to cost yet."""
    visit = awaited(folder.state)
    stage, back = visit.stage, rejection_target(folder, visit)
    return "\n\n".join(
        [
            f"Your decision on {Stage(stage).label} ({Stage(stage).name})",
            describe_stage(history_of(folder), stage, whole=whole),
            f"Files: {folder.path(visit)}{_files(folder, visit)}\n"
            f"So far: {folder.state.spend}.\n{forecast(folder.state)}\n"
            f"A rejection returns to {Stage(back).name}.",
        ]
    )


def _files(folder: RunFolder, visit: Visit) -> str:
    names = [name for name in Stage(visit.stage).row.files.split() if (folder.path(visit) / name).exists()]
    return f" ({', '.join(names)})" if names else ""


def describe_stage(run: History, stage: int, *, whole: bool) -> str:
    """Describe a stage's latest work as text, shortened unless the `whole` is wanted."""
    output = run.every(run.stages[stage].makes)[-1]
    if isinstance(output, Draft | GateResult):
        paper, checks = _paper(run, output)
        return "\n".join([paper if whole else f"{paper[:1500]} [...]", "", *checks])
    text = "\n".join(_lines(run, output)).strip()
    if whole and isinstance(output, Registration):
        return f"{text}\n\n{as_text(output.design)}"
    return text if whole else shorten(text, _SHOWN)


def stage_parts(run: History, stage: int) -> dict[str, Any]:
    """Split a stage's latest work into named parts for a page, if it is a stage at which people often decide.

    `prose` and `paper` are Markdown.
    """
    match output := run.every(run.stages[stage].makes)[-1]:
        case Shortlist():
            sources = sorted(output.decisions, key=lambda item: not item.keep)
            searched = bool(run.settings.service_urls)
            return {"shortlist": output, "sources": sources, "unreadable": _unreadable(run), "searched": searched}
        case Registration(design=design):
            tests = [
                (each, each.test.model_dump(exclude_defaults=True), level_and_standing(run, each))
                for each in design.plan.hypotheses
            ]
            level = level_of(run, run.round) if tests and may_change_the_level(run.state) else None
            said = {"criteria": brief_of(run).requirements, "time_limit": _time_limit(output)}
            return {"design": design, "tests": tests, "prose": design.rationale, "level": level} | said
        case Theory():
            return {"hypotheses": output.hypotheses, "prose": output.theory}
        case ResearchDecision():
            return {"prose": describe_stage(run, stage, whole=True)}
        case Outline():
            return {"prose": output.outline}
        case Draft() | GateResult():
            paper, checks = _paper(run, output)
            return {"paper": paper, "checks": [line.removeprefix("- ") for line in checks]}
    return {}


def _lines(run: History, output: Record) -> list[str]:
    match output:
        case Shortlist():
            kept = [item for item in output.decisions if item.keep]
            return [
                f"{len(kept)} of {len(output.decisions)} sources are kept.",
                *(f"- {item.source.title} ({item.source.year or 'no year'}): {item.reason}" for item in kept),
                *(f"- Left out: {item.source.title}: {item.reason}" for item in output.decisions if not item.keep),
                *(f"- {file} is left out: {why}." for file, why in _unreadable(run).items()),
            ]
        case Registration():
            return _plan(run, output)
        case Code():
            return [output.account, *(f"- The audit found: {item.summary}" for item in output.findings)]
        case Resources():
            count = output.code.frozen.plan.trial_count
            return [f"{count} trials, about {output.seconds:.0f} s with {output.parallel} at a time.", *output.notes]
        case Execution():
            good = sum(trial.status == "ok" for trial in output.trials)
            return [f"{good} of {len(output.trials)} trials succeeded.", *output.notes]
        case Findings():
            return [*_verdicts(output), "", *output.debate]
        case ResearchDecision():
            return _decision(run, output)
        case Reviews():
            return [f"- {line}" for review in output.reviews.values() for line in (review.summary, *review.points)]
    part = editable_part(output)
    return [as_text(part) if part else as_yaml(output)]


def _unreadable(run: History) -> dict[str, str]:
    return run.every(Candidates)[-1].unreadable


def _with_values(params: Mapping[str, object]) -> str:
    return ", ".join(f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in params.items())


def _plan(run: History, registration: Registration) -> list[str]:
    design, plan = registration.design, registration.design.plan
    lines = [
        "Criteria:",
        *(f"- {item.id}: {item.text}" for item in brief_of(run).requirements),
        "",
        design.rationale,
        "",
    ]
    for item in plan.experiments:
        parts = {"conditions": [*item.conditions], "grid over": [*item.grid], "metrics": [*item.metrics]}
        said = [f"{name} {', '.join(values)}" for name, values in parts.items() if values]
        lines.append(f"Experiment {item.id}: {'; '.join([f'{item.trial_count} trial(s)', *said])}")
        lines += [f"  {name}: {_with_values(params)}" for name, params in item.conditions.items() if params]
        lines += [f"  Grid: {_with_values(item.grid)}"] if item.grid else []
    for hypothesis in plan.hypotheses:
        test = hypothesis.test.model_dump(mode="json", exclude_defaults=True)
        lines.append(f"Hypothesis {hypothesis.id}: {hypothesis.statement}")
        lines.append(f"  Test: {', '.join(f'{key} {value}' for key, value in test.items())}")
        lines.append(f"  {level_and_standing(run, hypothesis, '; --alpha sets one level')}")
    lines += [f"Data: {item.name} ({item.origin})" for item in design.data_sets]
    return [*lines, _time_limit(registration)]


def _time_limit(registration: Registration) -> str:
    plan = registration.design.plan
    seconds = plan.limits.seconds
    limit = plural(int(seconds // 60), "minute") if seconds % 60 == 0 else f"{seconds:g} s"
    if plan.trial_count == 1:
        return f"A trial is one run of the study's code. There is one, which may take up to {limit}."
    return f"A trial is one run of the study's code. Each of the {plan.trial_count:,} may take up to {limit}."


def _decision(run: History, decision: ResearchDecision) -> list[str]:
    """Describe the researcher's decision on how to go on, as lines of Markdown."""
    wanted = {item.id: item.text for item in brief_of(run).requirements}
    coverage = [
        f"- {wanted.get(item.requirement, item.requirement)} {item.gap or 'Met.'}" for item in decision.coverage
    ]
    diagnostics = [f"- {item.explanation} To tell: {item.experiment}" for item in decision.diagnostics]
    verdicts, record = _verdicts(run.latest(Findings)), referee_record(run, awaits_answers=decision.action == "refine")
    parts = [[f"{_NEXT[decision.action]} {decision.reason}"], verdicts, coverage, diagnostics, [record]]
    return [line for part in parts if part for line in (*part, "")]


def _verdicts(findings: Findings | None) -> list[str]:
    if findings is None:
        return []
    results = findings.analysis.summary.hypotheses
    return [f"- {item.id} is {results[item.id].verdict}: {item.statement}" for item in findings.plan.hypotheses]


def _paper(run: History, output: Draft | GateResult) -> tuple[str, list[str]]:
    """Return the paper's text, and lines on its size, verdicts, caveats and checks."""
    reading = read_paper(run, run.every(Draft)[-1].text)
    tables = len(reading.tables) + len(reading.own_tables)
    counts = {"figure": len(reading.figures), "table": tables, "citation": len(reading.citations)}
    lines = [
        f"{reading.words:,} words, {', '.join(plural(count, name) for name, count in counts.items())}.",
        *_verdicts(run.latest(Findings)),
        *(f"- {caveat}" for caveat in caveats(run)),
    ]
    if isinstance(output, GateResult):
        lines += readers_independence(run.folder.logs) or [_KEPT_APART]
        lines.append(f"Code checked {plural(output.claims, 'claim')} against the record, and found none false.")
        lines += [
            f"- Check this yourself, since code could not. {_SOURCE_MARKS.sub('', claim)}"
            for claim in output.unchecked_claims
        ]
    return reading.text, lines
