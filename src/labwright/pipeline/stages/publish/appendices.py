"""Writes the appendices that code, and not the writer, adds to every paper."""

import re
from collections import Counter

from labwright.evidence.fact_names import word_for
from labwright.evidence.facts import Table
from labwright.experiments.environment import describe_versions
from labwright.experiments.frozen_code import read_pins
from labwright.paper.provenance import VERDICT_TABLE
from labwright.pipeline.blinding.wording import blinding_record
from labwright.pipeline.caveats import caveats
from labwright.pipeline.data_sets import data_notes, fetched
from labwright.pipeline.external_agent.credit import how_it_ran
from labwright.pipeline.history import History
from labwright.pipeline.paper_inputs import counted_trials, persons_part
from labwright.pipeline.revision.versions import version_returns
from labwright.pipeline.run import Run
from labwright.pipeline.stages.analysis.outputs import Findings
from labwright.pipeline.stages.analysis.referee import referee_history
from labwright.pipeline.stages.design.novelty import novelty_notes
from labwright.pipeline.stages.design.outputs import Registration, Theory
from labwright.pipeline.stages.experiment.outputs import Execution
from labwright.pipeline.stages.literature.report import describe_search, review_appendices
from labwright.pipeline.stages.publish.independence import readers_independence
from labwright.pipeline.stages.publish.outputs import Appendix
from labwright.pipeline.steering.involvement import involvement
from labwright.pipeline.update.verdicts import update_notes


def write_appendices(run: Run) -> list[Appendix]:
    findings, execution = run.latest(Findings), run.latest(Execution)
    record = [
        *_commands_and_packages(run),
        *blinding_record(run.state),
        *(findings.analysis.notes if findings else []),
        *_exploratory_without_hypotheses(run, findings),
        *caveats(run),
        *novelty_notes(run, run.latest(Theory)),
    ]
    tables = [_hypotheses(findings)] if findings and findings.plan.hypotheses else []
    behind = _trials_behind(run, findings) if findings else {}
    trials = {place: behind[text] for place, text in enumerate(record) if behind.get(text)}
    counted = [trial.id for trial in execution.trials] if execution and not execution.agent else []
    study = Appendix(heading="Record of the study", paragraphs=record, tables=tables, trials=trials)
    return [
        *review_appendices(run),
        *([study] if record or tables else []),
        Appendix(
            heading="How this paper was made, and how to check it",
            paragraphs=[
                " ".join([_authorship(run), *_stated(run), *_refereeing(run), *readers_independence(run.folder.logs)]),
                _results(run),
                *data_notes(run),
                describe_search(run),
                _checking(run),
            ],
            trials={1: counted} if len(counted) > 1 else {},
        ),
    ]


def _exploratory_without_hypotheses(run: Run, findings: Findings | None) -> list[str]:
    """Say that estimates on data that were in plain sight are exploratory. A hypothesis has its own caveat."""
    if not findings or findings.plan.hypotheses or run.state.blinding:
        return []
    said = (
        "The findings are exploratory: no hypothesis was registered, and the data were not hidden while the analysis "
        "was chosen."
    )
    return [said] if run.given("data") or fetched(run) else []


def _trials_behind(run: Run, findings: Findings) -> dict[str, list[str]]:
    """Find the trials behind each paragraph of the record that has a number: those of what it names."""
    named = {name: list(outcome.trials) for name, outcome in findings.analysis.summary.hypotheses.items()}
    for trial in counted_trials(run)[1]:
        named.setdefault(trial.experiment, []).append(trial.id)
    behind = {
        note: [trial for word in dict.fromkeys(re.findall(r"[\w-]+", note)) for trial in named.get(word, [])]
        for note in findings.analysis.notes
        if re.search(r"(?<!\w)\d", note)
    }
    updates = [version for version, back in enumerate(version_returns(run.state), start=2) if back.update]
    for version, note in zip(updates, update_notes(run), strict=False):
        both = filter(None, (run.latest_in_version(Findings, number) for number in (version, version - 1)))
        outcomes = (outcome for each in both for outcome in each.analysis.summary.hypotheses.values())
        behind[note] = [trial for outcome in outcomes for trial in outcome.trials]
    return behind


def _commands_and_packages(run: Run) -> list[str]:
    """Name the commands and the packages' versions that give the results."""
    execution = run.latest(Execution)
    if execution is None or execution.agent:
        return []
    plan = execution.frozen.plan
    packages = describe_versions(read_pins(run.root, execution.frozen.environment), plan.packages)
    commands = ", then ".join(dict.fromkeys(f"“{experiment.command}”" for experiment in plan.in_order()))
    return [
        f"The accompanying code gives all results, figures and tables: {commands}{packages and f', with {packages}'}."
    ]


def _stated(run: Run) -> list[str]:
    count = len(persons_part(run).statements)
    said = f"Numbers that a person stated from their own knowledge: {count}. They are no results, and were not checked."
    return [said] if count else []


def _refereeing(run: Run) -> list[str]:
    if not (history := referee_history(run)):
        return []
    points = sum(len(report.numbered()) for report, _ in history)
    outcomes = Counter(fate.outcome for _, fates in history for fate in fates)
    who = "a model" if readers_independence(run.folder.logs) else "a model in a separate conversation"
    said = f"Before the paper was written, {who} refereed the study, with the data and code. "
    if not points:
        return [said + "It raised no point."]
    disputed = outcomes["wrong"] + outcomes["impossible"]
    return [
        f"{said}Points raised: {points}. Fixed in the code: {outcomes['fixed']}. Disputed or impossible to fix: "
        f"{disputed}. Any others were left to the text. reviews.md has each one's fate."
    ]


def _hypotheses(findings: Findings) -> Table:
    outcomes = findings.analysis.summary.hypotheses
    verdicts = {name: [f"{word}.verdict"] for name, word in word_for(outcomes).items()}
    return Table(
        name=VERDICT_TABLE,
        caption="Every hypothesis that was tested, and its verdict.",
        header=["Id", "Round", "Statement", "Standing", "Verdict"],
        rows=[
            [
                hypothesis.id,
                str(hypothesis.round),
                hypothesis.statement,
                "exploratory" if hypothesis.id in findings.exploratory else "registered",
                outcomes[hypothesis.id].verdict,
            ]
            for hypothesis in findings.plan.hypotheses
        ],
        trials=[trial for outcome in outcomes.values() for trial in outcome.trials],
        cell_facts=[[[], [], [], [], verdicts[hypothesis.id]] for hypothesis in findings.plan.hypotheses],
    )


def _authorship(run: Run) -> str:
    agents = {execution.agent.credit for execution in run.every(Execution) if execution.agent}
    if run.state.recording:
        model = "The model's replies were replayed from a recording; the experiments, statistics and checks ran afresh."
    elif run.settings.model == "relay" or "relay" in run.log.models:
        others = ", ".join(sorted(run.log.models - agents - {"recording", "relay"}))
        model = f"Some replies came from {others}. The others" if others else "The model's replies"
        model += " reached Labwright through an intermediary, so it cannot confirm which model or person wrote them."
    else:
        model = f"The model was {', '.join(sorted(run.log.models - agents - {'recording'}))}."
    return f"This paper was machine-generated by Labwright. {who_did_what(run)} {involvement(run.folder)} {model}"


def who_did_what(run: History) -> str:
    """Say which of the question, the plan, the code and the text came from a model, and which from the user."""
    if run.state.supplied:
        return "A language model wrote the text, about results that the user supplied."
    asked = f"The user set the question{' and supplied data' if run.given('data') else ''}. A language model"
    if (execution := run.latest(Execution)) is None:
        return f"{asked} reviewed the sources and wrote the text."
    planned = f"{asked} planned the {'analysis' if run.given('data') else 'study'}"
    if run.given("code"):
        coder = "an outside coding agent" if execution.agent else "the model"
        given = f"The user supplied code, which {coder} could change and add to."
        return f"{planned} and wrote the text. {given}"
    return f"{planned} and wrote {'the text' if execution.agent else 'the code and the text'}."


def _results(run: Run) -> str:
    if supplied := run.state.supplied:
        unit = supplied.layout.unit if supplied.layout else []
        return (
            f"The results were supplied by the user, in {supplied.file}. Labwright did not run or witness "
            "the experiments. It computed the statistics from that table, and printed every result number itself."
        ) + (f" Each {'/'.join(unit)} counts once in a condition, with the mean of its rows." if unit else "")
    if (execution := run.latest(Execution)) is None:
        return "No experiment was run. Code printed every quoted number, after finding it in its source."
    trials = "one recorded trial" if len(execution.trials) == 1 else f"{len(execution.trials)} recorded trials"
    sandboxes = {trial.sandbox for trial in execution.trials}
    where = "without a sandbox" if "none" in sandboxes else "in a sandbox with no network"
    hashes = ", ".join(registration.hash[:12] for registration in run.every(Registration))
    when = (
        "after the user's code was written, and before the trials"
        if run.given("code")
        else "before its code was written"
    )
    registered = f"The plan was registered {when} (SHA-256 {hashes}). "
    if execution.agent:
        return registered + how_it_ran(execution.agent)
    return (
        f"{registered if execution.frozen.plan.hypotheses else ''}The code was frozen and run "
        f"{where}, as {trials}. The model typed no result number: "
        "it named recorded values, and code printed them."
    )


def _checking(run: Run) -> str:
    rerun = ", and “labwright reproduce RUN” runs the trials again" if run.latest(Execution) else ""
    return (
        "To check it, ask for the run folder. “labwright verify RUN” checks its hashes and derives every number in "
        f"this paper again{rerun}. In deliverables/paper.html each number leads to where it came from."
    )
