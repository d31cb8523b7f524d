"""The conversation in which a model answers a question, with the study's record and a sandbox of its own."""

from contextlib import AsyncExitStack
from datetime import UTC, datetime
from pathlib import Path

from labwright.core.event_log import EventLog
from labwright.core.run_folder import RunFolder
from labwright.core.schema import Record
from labwright.evidence.fact_listing import catalogue, look_up
from labwright.evidence.number_format import print_fact
from labwright.experiments.frozen_code import code_files, code_folder
from labwright.experiments.runner import Lab, lay_out_inputs
from labwright.llm import Models
from labwright.paper.materials import Materials
from labwright.pipeline.ask.answers import Answer, read_answers
from labwright.pipeline.ask.numbers import mark_numbers, typed_numbers
from labwright.pipeline.blinding.folders import visible_data
from labwright.pipeline.caveats import caveats
from labwright.pipeline.history import History
from labwright.pipeline.paper_inputs import code_texts, gather_evidence
from labwright.pipeline.prompts import render
from labwright.pipeline.revision.versions import version_of
from labwright.pipeline.stages.analysis.outputs import Findings
from labwright.pipeline.stages.analysis.referee import referee_record
from labwright.pipeline.stages.experiment.outputs import Execution
from labwright.pipeline.stages.writing.outputs import Draft
from labwright.pipeline.text_types import Text
from labwright.pipeline.tools.code_tools import BASE_PACKAGES, CodeTools
from labwright.sandbox import choose_sandbox, collect, remove_tree

_REMEMBERED = 5


class StudyAnswer(Record):
    answer: Text
    """Plain text, at most 250 words."""


async def answer_from_the_record(folder: RunFolder, log: EventLog, out: Path, question: str) -> Answer:
    """Ask the model, which works in `out` and can write nowhere else."""
    run = History(folder)
    evidence, draft, findings = gather_evidence(run), run.latest(Draft), run.latest(Findings)
    materials = Materials(root=run.root, evidence=evidence, settings=code_texts(run), examined={})
    settings = (print_fact(fact) for fact in evidence.facts.values() if fact.kind == "setting")
    known = typed_numbers(" ".join([run.state.question, *settings]).replace("−", "-"))

    async def find_facts(pattern: str) -> str:
        """List the recorded facts whose names match a glob or contain a word, with their values."""
        return look_up(evidence, pattern)

    async def check(reply: StudyAnswer) -> None:
        mark_numbers(reply.answer, materials, known)

    async with AsyncExitStack() as stack:
        tools = await _tools(run, log, out, stack)
        models = Models(run.settings, run.root, log)
        stack.push_async_callback(models.aclose)
        prompt = render(
            "ask_question",
            question=run.state.question,
            paper=draft.text if draft else "",
            notes=[*(findings.analysis.notes if findings else []), *caveats(run)],
            referee=referee_record(run),
            catalogue=catalogue(evidence),
            files=list(code_texts(run)),
            has_data=tools.lab.data.is_dir(),
            earlier=read_answers(run.root)[-_REMEMBERED:],
            asked=question,
        )
        reply = await models.ask(
            role="analyst",
            key=f"ask-{out.name}/analyst",
            journal=out / "journal",
            instructions=render("reader", role="analyst"),
            prompt=prompt,
            returns=StudyAnswer,
            tools=[find_facts, tools.shell, tools.read_file, tools.view_image, tools.install_packages],
            check=check,
        )
    text, numbers = mark_numbers(reply.answer, materials, known)
    return Answer(question=question, text=text, numbers=numbers, version=version_of(run.state), time=datetime.now(UTC))


async def _tools(run: History, log: EventLog, out: Path, stack: AsyncExitStack) -> CodeTools:
    """Lay out the frozen code, with its packages, the trials' outputs and the data that the run has opened."""
    settings, execution = run.settings.changed({"executor": "local"}), run.latest(Execution)
    out.mkdir(parents=True)
    collect(run.root / "environments", out / "environments")
    data = run.folder.inputs / "results" if run.state.supplied else visible_data(run.folder)
    lab = Lab(out, data, settings, await choose_sandbox(settings.sandbox, settings.image), log)
    stack.push_async_callback(lab.close)
    if execution is None:
        return CodeTools(lab, out, {}, await lab.packages.available(BASE_PACKAGES))
    plan = execution.frozen.plan
    tools = CodeTools(lab, out, code_files(code_folder(run.root, execution.frozen.source)), plan.packages)
    stack.callback(remove_tree, tools.inputs)
    for experiment in plan.experiments:
        trials = [trial for trial in execution.trials if trial.experiment == experiment.id and trial.status == "ok"]
        lay_out_inputs(experiment, trials, run.root, tools.inputs)
    return tools
