"""`labwright verify`: checks a finished run's hashes, and derives its statistics and its paper's numbers again."""

import html
import json
import math
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from labwright.core.errors import BadInput, LabwrightError
from labwright.core.files import differences, hash_file, hash_files, hash_value, read_text
from labwright.core.large_data import LargeData, inputs_of_all_versions, remedy_for
from labwright.core.manifest import MANIFEST_FILE, current_hashes
from labwright.core.records import read_record
from labwright.core.rule_versions import CURRENT_RULES
from labwright.core.run_folder import RunFolder
from labwright.evidence.facts import Table
from labwright.experiments.data import FETCHED, hash_data, hash_of_given
from labwright.experiments.frozen_code import read_pins
from labwright.experiments.results_table import write_results_table
from labwright.experiments.trial import Trial
from labwright.experiments.trial_results import InvalidResults, read_results
from labwright.paper.provenance import PROVENANCE_FILE, Provenance
from labwright.paper.render.html import HtmlWriter
from labwright.paper.render.markdown import MarkdownWriter
from labwright.pipeline.blinding.folders import WITHHELD
from labwright.pipeline.finished import open_finished
from labwright.pipeline.history import History
from labwright.pipeline.integrity import changed_code, changed_inputs
from labwright.pipeline.paper_inputs import counted_trials, published_paper
from labwright.pipeline.revision.earlier import EarlierVersion
from labwright.pipeline.revision.versions import is_being_revised, version_of
from labwright.pipeline.stages.analysis.outputs import Findings
from labwright.pipeline.stages.design.outputs import Registration
from labwright.pipeline.stages.experiment.outputs import Execution
from labwright.pipeline.stages.publish.outputs import Publication
from labwright.pipeline.trial_analysis import analyse_run


def verify(root: Path, *, large_data: bool = True) -> list[str]:
    """Check every version of a run, and return one line for each fault, starting with its file.

    The checks after that of the manifest hold even if the manifest was rewritten. `large_data` has it hash the data
    that the run reads elsewhere too.
    """
    state = RunFolder.open(root).state
    faults = [] if is_being_revised(state) else _faults(open_finished(root))
    for version in range(1, version_of(state)):
        try:
            found = _faults(EarlierVersion(root, version))
        except BadInput:
            found = [f"versions/{version}/run.json is missing or damaged."]
        faults += [f"{fault} (version {version})" for fault in found if fault not in faults]
    return faults + _faults_in_large_data(root.resolve()) if large_data else faults


def _faults_in_large_data(root: Path) -> list[str]:
    """Check the data that the run reads elsewhere. A file that several versions share is read once."""
    faults: list[str] = []
    seen: set[tuple[str, str]] = set()
    for inputs in inputs_of_all_versions(root):
        with suppress(BadInput):  # a damaged list is a fault of the manifest
            large = LargeData(inputs / "data")
            large.files = {name: file for name, file in large.files.items() if (name, file.sha256) not in seen}
            seen |= large.hashes.items()
            version = "" if inputs.parent == root else f" (version {inputs.parent.name})"
            faults += [f"{fault} {remedy_for(root)}{version}" for fault in large.faults(thorough=True).values()]
    return faults


def verdicts_that_would_differ(root: Path) -> list[str]:
    """Return a line for each verdict of a verified run that today's statistical rules would not give.

    They are no faults.
    """
    state = RunFolder.open(root).state
    if state.statistical_rules == CURRENT_RULES:
        return []
    run = EarlierVersion(root, version_of(state) - 1) if is_being_revised(state) else open_finished(root)
    if (findings := run.latest(Findings)) is None:
        return []
    given = findings.analysis.summary.hypotheses
    today = analyse_run(run, *counted_trials(run), findings.exploratory, CURRENT_RULES).summary.hypotheses
    return [
        f"{name} is {given[name].verdict} by the statistical rules that judged this run (version "
        f"{state.statistical_rules}). By today's rules it would be {outcome.verdict}. {outcome.reason}"
        for name, outcome in today.items()
        if outcome.verdict != given[name].verdict
    ]


def page_agrees(root: Path) -> bool:
    """Whether paper.html shows the numbers and verdicts that a finished run's record prints today.

    `verify` holds that file to its hash alone, since each release lays it out in its own way.
    """
    if (run := open_finished(root)).latest(Publication) is None:
        return True
    pages = HtmlWriter(published_paper(run)).render(), read_text(run.folder.deliverables / "paper.html")
    texts = (re.sub(r"<[^<>]*>", " ", page.partition("<main>")[2].partition("</main>")[0]) for page in pages)
    printed, stored = (_values(html.unescape(text)) for text in texts)
    return printed == stored


def _faults(run: History) -> list[str]:
    faults: list[str] = []
    checks = {
        "inputs": _check_inputs,
        "manifest": _check_manifest,
        "registrations": _check_registrations,
        "trials": _check_trials,
        "statistics": _check_statistics,
        "paper": _check_paper,
    }
    for name, check in checks.items():
        try:
            faults.extend(check(run))
        except LabwrightError as error:
            faults.append(str(error).replace(f"{run.root}/", ""))
        except (OSError, ValueError, LookupError) as error:
            faults.append(f"The {name} could not be checked: {error}".replace(f"{run.root}/", ""))
    return list(dict.fromkeys(faults))


def _check_inputs(run: History) -> Iterator[str]:
    if run.folder.inputs.parent == run.root:  # those that an update put away are checked by their manifest
        yield from changed_inputs(run.folder)


def _check_manifest(run: History) -> Iterator[str]:
    if isinstance(run, EarlierVersion):
        yield from differences(*run.hashes())
        return
    if run.folder.has_damaged_state():
        yield "run.json is damaged. `labwright resume` restores it from its spare copy."
    try:
        recorded = dict(json.loads(read_text(run.root / MANIFEST_FILE)))
    except (OSError, ValueError, TypeError):
        yield f"{MANIFEST_FILE} is missing or damaged."
        return
    yield from differences(recorded, current_hashes(run.folder))


def _check_registrations(run: History) -> Iterator[str]:
    for visit, registration in zip(run.visits(Registration), run.every(Registration), strict=True):
        path = run.folder.path(visit) / "experiment_plan.json"
        if hash_value(json.loads(read_text(path))) != registration.hash:
            yield f"{path.relative_to(run.root)} is not the plan that was registered."
    if run.state.blinding and (execution := run.latest(Execution)) and (findings := run.latest(Findings)):
        from labwright.pipeline.blinding.opening import not_as_frozen

        for name in not_as_frozen(run, execution).keys() - findings.exploratory.keys():
            yield f"run.json does not show that {name} was frozen when the real values were opened."


def _check_trials(run: History) -> Iterator[str]:
    """Yield a fault for any code, environment, data or trial's file that lacks its recorded hash."""
    if (execution := run.latest(Execution)) is None:
        return
    frozen = execution.frozen
    for code in {frozen.source, *frozen.code.values()}:
        yield from changed_code(run.root, code, frozen.plan.experiments)
    for environment in {frozen.environment, *frozen.kept_environments.values()}:
        if hash_value(read_pins(run.root, environment))[:16] != environment:
            yield f"environments/{environment}.txt was changed."
    data, fetched = hash_data(run.folder.inputs / "data")
    apart = frozen.plan.on_tested_data if run.state.blinding and run.state.blinding.withhold else set()
    withheld = hash_data(run.folder.inputs / WITHHELD)[0]
    if any(trial.data != withheld for trial in execution.trials if trial.experiment in apart):
        yield f"inputs/{WITHHELD}/ is not the data that the tests' trials were given."
    others = {trial.data for trial in execution.trials if trial.experiment not in apart} - {data}
    # Runs of the first format hashed a file manager's litter too.
    if others and others != {hash_of_given(hash_files(run.folder.inputs / "data"), ignored="")}:
        yield "inputs/data/ is not the data that the trials were given."
    for name, _ in sorted({item for trial in execution.trials for item in trial.fetched.items()} - fetched.items()):
        yield f"inputs/data/{FETCHED}/{name}/ is not what the trials were given."
    if len(execution.trials) != frozen.plan.trial_count:
        yield f"The plan has {frozen.plan.trial_count} trials, but {len(execution.trials)} were counted."
    for trial in execution.trials:
        folder, place = trial.folder(run.root), f"trials/{trial.id}/"
        found = {name: digest for name, digest in hash_files(folder).items() if name != "record.json"}
        yield from differences(trial.files, found, place)
        same = False
        with suppress(OSError, ValueError, InvalidResults):
            same = Trial.model_validate_json((folder / "record.json").read_bytes()) == trial and (
                trial.status != "ok"
                or read_results(folder, frozen.plan.by_id[trial.experiment], check_pictures=False) == trial.results
            )
        if not same:
            yield f"{place}record.json does not agree with the trial's results and with what was analysed."


def _check_statistics(run: History) -> Iterator[str]:
    """Analyse the trials again, and yield a fault for each stored or delivered result that differs."""
    if (findings := run.latest(Findings)) is None:
        return
    plan, trials = counted_trials(run)
    analysis = analyse_run(run, plan, trials, findings.exploratory)
    values = {name: fact.value for name, fact in analysis.evidence.facts.items()}
    used = {name: fact.value for name, fact in findings.analysis.evidence.facts.items()}
    tables = findings.analysis.evidence.tables
    if not _agree(used, values) or not all(
        _same_table(tables[name], analysis.evidence.tables[name]) for name in tables
    ):
        place = run.folder.path(run.visits(Findings)[-1]).name
        yield f"{place}/output.json holds facts or tables that the trials do not give."
    delivered = run.folder.deliverables
    facts = json.loads(read_text(delivered / "facts.json"))["facts"]
    if not _agree({name: fact["value"] for name, fact in facts.items() if fact["kind"] != "quoted"}, values):
        yield "deliverables/facts.json holds facts that the trials do not give."
    summary, derived = (
        json.loads(read_text(delivered / "analysis_summary.json")),
        analysis.summary.model_dump(mode="json"),
    )
    whole = summary["hypotheses"].keys() == derived["hypotheses"].keys() and "comparisons" in summary
    if not whole or not _agree(summary, derived):
        yield "deliverables/analysis_summary.json is not what the trials give."
    with tempfile.TemporaryDirectory() as scratch:
        write_results_table(trials, Path(scratch))
        for name, digest in hash_files(Path(scratch)).items():
            if hash_file(delivered / name) != digest:
                yield f"deliverables/{name} is not what the trials give."


def _same_table(recorded: Table, derived: Table) -> bool:
    """Whether two tables have the same numbers, from the same facts. The first release recorded no cell's facts."""
    return _values(recorded.rows) == _values(derived.rows) and recorded.cell_facts in ([], derived.cell_facts)


def _agree(recorded: object, derived: object) -> bool:
    """Whether all that was recorded is derived again, up to the last digits, which differ between processors."""
    if isinstance(recorded, dict) and isinstance(derived, dict):
        worded = ("notes", "reason")
        return all(key in worded or (key in derived and _agree(recorded[key], derived[key])) for key in recorded)
    if isinstance(recorded, list) and isinstance(derived, list):
        return len(recorded) == len(derived) and all(map(_agree, recorded, derived))
    if isinstance(recorded, int | float) and isinstance(derived, int | float):
        return math.isclose(recorded, derived, rel_tol=1e-9, abs_tol=1e-14)
    return recorded == derived


def _values(printed: object) -> list[float | str]:
    """Extract the numbers and verdicts from a text.

    Only these are compared, so that a release which lays them out differently still verifies an older run.
    """
    found = re.findall(r"-?\d+(?:\.\d+)?|supported|refuted|inconclusive|untested", str(printed).replace("−", "-"))
    return [value if value.isalpha() else float(value) for value in found]


def _check_paper(run: History) -> Iterator[str]:
    """Print the draft again, and yield a fault if its numbers or its provenance differ from those delivered."""
    if (publication := run.latest(Publication)) is None:
        return
    paper, delivered = published_paper(run, typeset=False), run.folder.deliverables
    if _values(MarkdownWriter(paper).render()) != _values(read_text(delivered / "paper_final.md")):
        yield "deliverables/paper_final.md has other numbers or verdicts than the record gives."
    if publication.has_provenance:
        recorded = read_record(delivered / PROVENANCE_FILE, Provenance)
        if _without_wording(recorded) != _without_wording(paper.provenance):
            yield f"deliverables/{PROVENANCE_FILE} does not lead to the facts and trials that the record gives."


def _without_wording(provenance: Provenance) -> object:
    """Return the part of a paper's provenance that neither a later release nor a later version changes."""
    entries = [(entry.id, _values(entry.text), entry.facts, entry.lineage) for entry in provenance.entries]
    return entries, provenance.lineages
