"""A model reads the code beside its results, and must quote the code for every fault that it reports."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from labwright.core.files import read_text
from labwright.core.schema import Record
from labwright.core.templates import template_environment
from labwright.core.text import list_names
from labwright.evidence.audit.finding import AuditFinding, Kind
from labwright.evidence.audit.probes import OPENS_ARE_RECORDED, given_files, probe
from labwright.evidence.audit.reading import SourceCode, commands_of, not_reviewed, read_frozen
from labwright.evidence.model_interface import Ask
from labwright.experiments.design import Experiment
from labwright.experiments.frozen_code import PLAN_FILE, Frozen
from labwright.experiments.trial import Trial
from labwright.llm import Rejected

MAX_CODE_CHARACTERS = 200_000
MAX_OTHER_FILE_CHARACTERS = 4_000
TRIALS_SHOWN = 40
SEEDS_SHOWN = 3
LOGS_SHOWN = 4


class Fault(Record):
    kind: Kind
    experiment: str
    """The id of the experiment whose results it spoils."""
    file: str
    """The file that holds the quoted code."""
    quote: str
    """One line, or a few lines in a row, that show the fault: copied exactly, without the line numbers."""
    summary: str
    """One plain sentence for the paper's readers: what the code does, and which result that spoils. No numbers."""
    detail: str
    """For the code's author: how the fault reaches the result, and how to fix it."""


class CodeReview(Record):
    findings: list[Fault]
    """Empty if the results are what the plan says they are."""


async def audit(
    ask: Ask, root: Path, frozen: Frozen, trials: Sequence[Trial], *, declared: str, answer: str = ""
) -> list[AuditFinding]:
    """Audit frozen code and its trials, and return the probes' findings and then a reviewing model's.

    `declared` is what the design says of the data, and `answer` what the experimentalist says of the code.
    """
    found = probe(root, frozen, trials)
    source = read_frozen(root, frozen)
    listings, unseen = list_files(source, commands_of(frozen))
    prompt = render(
        "review.md.j2",
        declared=declared,
        answer=answer,
        given=list_names(given_files(root)),
        opens_are_recorded=OPENS_ARE_RECORDED,
        listings=listings,
        left_out=list_names([name for name in source.texts if name not in listings]),
        experiments=[_overview(root, experiment, trials) for experiment in frozen.plan.experiments],
        found=[finding for finding in found if finding.is_fault],
    )
    reviewed = await ask_reviewer(ask, prompt, source.texts, list(frozen.plan.by_id), planned=True)
    return found + reviewed + not_reviewed(unseen, frozen.plan.in_order()[0].id)


async def ask_reviewer(
    ask: Ask, prompt: str, texts: Mapping[str, str], experiments: Sequence[str], *, planned: bool
) -> list[AuditFinding]:
    async def check(review: CodeReview) -> None:
        check_faults(review.findings, experiments, texts)

    review = await ask(
        "audit", instructions=audit_instructions(planned), prompt=prompt, returns=CodeReview, check=check
    )
    return as_findings(review.findings, texts)


def audit_instructions(planned: bool = True) -> str:
    return render("instructions.md.j2", planned=planned)


def check_faults(faults: Sequence[Fault], experiments: Sequence[str], texts: Mapping[str, str]) -> None:
    """Refuse faults that quote no real code, or whose sentence cannot be printed."""
    if objections := [text for fault in faults for text in _objections(fault, experiments, texts)]:
        raise Rejected(" ".join(objections))


def as_findings(faults: Sequence[Fault], texts: Mapping[str, str]) -> list[AuditFinding]:
    return [
        AuditFinding(
            kind=fault.kind,
            experiment=fault.experiment,
            summary=" ".join(fault.summary.split()),
            detail=f"{fault.file}, line {_line_of(fault.quote, texts[fault.file])}:\n{fault.quote}\n{fault.detail}",
            by="reviewer",
        )
        for fault in faults
    ]


def _objections(fault: Fault, experiments: Sequence[str], texts: Mapping[str, str]) -> list[str]:
    objections = []
    if fault.experiment not in experiments:
        objections.append(f"{fault.experiment!r} is no experiment of the plan, which has {', '.join(experiments)}.")
    if fault.file not in texts:
        objections.append(f"There is no file {fault.file!r}; the files are {list_names(list(texts))}.")
    elif _line_of(fault.quote, texts[fault.file]) is None:
        objections.append(f"{fault.file} does not hold {fault.quote!r}. Copy the code exactly, or drop the finding.")
    if not fault.summary.strip():
        objections.append("A summary is empty.")
    # A word that begins with a letter is a name, such as resnet18, top-5 or lr_0.1.
    elif re.search(r"\d", re.sub(r"(?<!\w)[^\W\d]\w*(?:-\w+|(?<=\d)\.\d+)*", "", fault.summary)):
        objections.append(f"The summary {fault.summary!r} holds a number. Say it without, and put figures in detail.")
    return objections


def _line_of(quote: str, text: str) -> int | None:
    """Find the line on which a quotation begins in a text, whatever its indentation and line breaks."""
    match = re.search(r"\s+".join(map(re.escape, quote.split())), text) if quote.strip() else None
    return text.count("\n", 0, match.start()) + 1 if match else None


def list_files(source: SourceCode, commands: str = "") -> tuple[dict[str, str], list[str]]:
    """Number the lines of as many files as fit, and name the programs that are not among them whole.

    First comes the plan, then the files that a command names, the other programs, and the rest.
    """
    listings, whole, programs = {}, set(), set(source.programs)
    room = MAX_CODE_CHARACTERS
    for name in sorted(source.texts, key=lambda name: (name != PLAN_FILE, name not in commands, name not in programs)):
        text = source.texts[name]
        if not (name == PLAN_FILE or name in commands or name in programs):
            text = _shorten(text, MAX_OTHER_FILE_CHARACTERS)
        if len(text) <= room:
            listings[name] = _numbered(text)
            whole.add(name)
            room -= len(text)
        elif (name in commands or len(text) > MAX_CODE_CHARACTERS) and room > MAX_OTHER_FILE_CHARACTERS:
            listings[name] = _shorten(_numbered(text), room // 4)
            room -= room // 4
    return listings, [name for name in source.programs if name not in whole]


def _numbered(text: str) -> str:
    return "\n".join(f"{number:>4} | {line}".rstrip() for number, line in enumerate(text.rstrip().split("\n"), 1))


def _overview(root: Path, experiment: Experiment, trials: Sequence[Trial]) -> dict[str, object]:
    own = [trial for trial in trials if trial.experiment == experiment.id]
    seeds = sorted({trial.seed for trial in own})[:SEEDS_SHOWN]
    # Conditions side by side, so that a large grid does not crowd out all but the first.
    cells = {repr(cell): index for index, cell in enumerate(experiment.cells)}
    shown = sorted(
        (trial for trial in own if trial.seed in seeds), key=lambda trial: (cells.get(repr(trial.cell), 0), trial.seed)
    )[:TRIALS_SHOWN]
    examples = list({(trial.condition, trial.status): trial for trial in shown[::-1]}.values())[::-1][:LOGS_SHOWN]
    paths = [(trial, trial.folder(root) / "log.txt") for trial in examples]
    logs = {_name(trial): _shorten(read_text(path).strip(), 1200) for trial, path in paths if path.is_file()}
    return {
        "id": experiment.id,
        "count": len(own),
        "failed": sum(trial.status != "ok" for trial in own),
        "opened": list_names(sorted({name for trial in own for name in trial.data_read})),
        "rows": [f"{_name(trial)}: {_shorten(_outcome(trial), 6000 // len(shown) + 400)}" for trial in shown],
        "logs": {name: log for name, log in logs.items() if log},
    }


def _name(trial: Trial) -> str:
    return ", ".join([trial.condition, *(f"{key}={value}" for key, value in trial.cell.items()), f"seed {trial.seed}"])


def _outcome(trial: Trial) -> str:
    if trial.status != "ok":
        return f"{trial.status}. {trial.reason}"
    return json.dumps(trial.results.model_dump(exclude_defaults=True), ensure_ascii=False)


def _shorten(text: str, size: int) -> str:
    return text if len(text) <= size else f"{text[: size // 2]} [... cut ...] {text[-size // 2 :]}"


def render(name: str, **values: object) -> str:
    return template_environment(Path(__file__).parent).get_template(name).render(values)
