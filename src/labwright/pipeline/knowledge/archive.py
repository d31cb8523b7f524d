"""Writes a run's notes when it ends, well or badly. It asks no model.

Every note belongs to one run and is never rewritten, so runs need no lock, and the user's edits stay.
"""

import json
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from labwright.core.errors import LabwrightError, StudyFailed
from labwright.core.files import hash_value, read_text, slug, write_json, write_text
from labwright.core.markdown import escape_line
from labwright.core.stages import Stage
from labwright.experiments.attempts import last_line, was_interrupted
from labwright.pipeline.knowledge import notes_folder
from labwright.pipeline.knowledge.notes import as_markdown
from labwright.pipeline.knowledge.projects import project_of_run
from labwright.pipeline.prompts import shorten
from labwright.pipeline.run import Run
from labwright.pipeline.stages.analysis.outputs import Findings, ResearchDecision
from labwright.pipeline.stages.experiment.outputs import Execution
from labwright.pipeline.stages.literature.outputs import Shortlist, Synthesis
from labwright.pipeline.stages.publish.outputs import Lessons
from labwright.pipeline.stages.review.outputs import Reviews
from labwright.pipeline.stages.scope.outputs import Scope

_WRITTEN_FILE = "notes.json"


class NewNote(NamedTuple):
    kind: str
    title: str
    paragraphs: list[str]
    links: tuple["NewNote", ...] = ()


def archive(run: Run, failure: LabwrightError | None = None) -> None:
    """Write the run's notes. A knowledge base that cannot be written to costs no run its result."""
    try:
        _write(run, failure)
    except (OSError, ValueError, LabwrightError) as error:
        run.say(f"The knowledge base lacks this run's notes: {error}", warning=True)


def _write(run: Run, failure: LabwrightError | None) -> None:
    if (scope := run.latest(Scope)) is None:
        return
    # Remembered in the run, so that a later version does not bring back a note that the user has deleted.
    record = run.folder.logs / _WRITTEN_FILE
    written = json.loads(read_text(record)) if record.exists() else []
    question = NewNote("question", run.question, [scope.brief.goal, *(item.text for item in scope.brief.requirements)])
    about = {"question": run.question[:2000], "goal": scope.brief.goal}
    front = {name: " ".join(text.split()) for name, text in about.items()}
    front |= {"run": str(run.root), "project": project_of_run(run.settings, run.root)}
    for entry in (question, *_lessons(run, failure), *(_results(run) if run.state.status == "done" else ())):
        name = _name(run, entry)
        path = notes_folder(run.settings.knowledge_dir) / entry.kind / f"{name}.md"
        if name not in written and not path.exists():
            links = [_name(run, other) for other in (question, *entry.links) if other is not entry]
            body = "\n\n".join(map(escape_line, filter(str.strip, entry.paragraphs)))
            matter = {"kind": entry.kind, "created": date.today().isoformat()} | front
            write_text(path, as_markdown(matter, escape_line(_headline(entry.title)), body, links))
            written.append(name)
            write_json(record, written)


def _name(run: Run, entry: NewNote) -> str:
    made = run.state.parent.forked if run.state.parent else run.state.created  # A fork leaves its parent's notes.
    return f"{slug(entry.title) or entry.kind}-{hash_value([made, run.question, entry[:3]])[:10]}"


def _headline(text: str) -> str:
    return text if len(text) <= 120 else f"{text[:120]}…"


def _lessons(run: Run, failure: LabwrightError | None) -> Iterator[NewNote]:
    """Yield a lesson for each thing that went wrong in the study. Faults of an account or a machine give none."""
    failures: dict[tuple[str, str], str] = {}
    unsuccessful = [trial for execution in run.every(Execution) for trial in execution.trials if trial.status != "ok"]
    interrupted = {trial.id for trial in unsuccessful if was_interrupted(trial, trial.folder(run.root))}
    for trial in (trial for trial in unsuccessful if trial.id not in interrupted):
        failures.setdefault(
            (trial.experiment, trial.status),
            f"Trials of {trial.experiment} ({trial.condition}, {trial.params}) ended as {trial.status}. "
            f"{trial.reason} {last_line(trial, run.root)}",
        )
    for (experiment, status), text in failures.items():
        yield NewNote("lesson", f"Trials of {experiment}: {status}", [text])
    # A stage that stops the run as it sends it back has found fault with the study's own work.
    found_fault = failure and failure is run.stopping and (failures or not interrupted)
    if found_fault or isinstance(failure, StudyFailed):
        cause = shorten(run.state.message.replace(f"{run.root}/", ""), 1000)
        yield NewNote("lesson", f"A failure at {run.state.stage}", [f"The run failed at {run.state.stage}. {cause}"])


def _results(run: Run) -> Iterator[NewNote]:
    """Yield the notes on a finished run's experiments, findings, lessons, literature, decisions and reviews."""
    if findings := run.latest(Findings):
        yield from _study(findings)
    lessons = run.every(Lessons)[-1]
    yield from (NewNote("finding", text, [text]) for text in lessons.findings)
    yield from (NewNote("lesson", text, [text]) for text in lessons.lessons)
    known = run.every(Synthesis)[-1].known
    if sources := [item for item in run.every(Shortlist)[-1].decisions if item.keep]:
        listed = [
            f"{item.source.key}: {item.source.title} ({', '.join(item.source.authors[:3])}, "
            f"{item.source.year or 'undated'}) {item.source.doi or item.source.arxiv or ''} {item.reason}"
            for item in sources
        ]
        yield NewNote("literature", f"Literature: {run.question}", [*known.split("\n\n"), *listed])
    for decision in run.every(ResearchDecision):
        yield NewNote("decision", f"Decision to {decision.action.replace('_', ' ')}", [decision.reason])
    for act in run.state.steering:
        if act.action == "reject" and act.stage:
            yield NewNote("decision", f"Rejection of {Stage(act.stage).label}", [act.text])
    for reviews in run.every(Reviews):
        yield NewNote(
            "review", f"Reviews: {run.question}", [line.lstrip("#> ") for line in reviews.markdown().split("\n")]
        )


def _study(findings: Findings) -> Iterator[NewNote]:
    experiments = {}
    for item in findings.plan.experiments:
        design = {"Conditions": item.conditions, "Grid": item.grid, "Seeds": item.seeds, "Metrics": list(item.metrics)}
        facts = [f"{name}: {value}" for name, value in design.items() if value]
        experiments[item.id] = NewNote("experiment", f"Experiment {item.id}", [findings.plan.question, *facts])
    yield from experiments.values()
    for hypothesis in findings.plan.hypotheses:
        outcome = findings.analysis.summary.hypotheses[hypothesis.id]
        standing = " (exploratory)" if outcome.exploratory else ""
        verdict = f"{outcome.verdict.capitalize()}{standing}: {hypothesis.statement}"
        links = tuple(experiments[name] for name in sorted(hypothesis.experiments))
        yield NewNote("finding", verdict, [verdict, outcome.reason], links)
