"""Labwright as a benchmark's agent: a research run, laid out in the workspace as the benchmark asks."""

from pathlib import Path
from typing import Any

from labwright.api import PDF, RESULT_FILES, Execution, Findings, history_of, new_research, walk
from labwright.bench.instructions import read_instructions
from labwright.bench.workspace import REPORT
from labwright.core.errors import BadInput
from labwright.core.files import read_text, write_bytes, write_json, write_text
from labwright.core.media import shrink_picture
from labwright.core.run_folder import RunFolder
from labwright.sandbox import collect

RUN_FOLDER = "labwright-run"


def open_run(prompt: str, workspace: Path, flags: dict[str, Any]) -> RunFolder:
    """Create a research run in the workspace, or open the one that an earlier call left there."""
    question, requirements = read_instructions(prompt)
    if (workspace / RUN_FOLDER / "run.json").exists():
        folder = RunFolder.open(workspace / RUN_FOLDER)
        if folder.state.question != question.strip():
            raise BadInput(f"{folder.root} holds a run on another task.", "Use another workspace.")
        return folder
    data, papers = ([given] if walk(given) else [] for given in (workspace / "data", workspace / "related_work"))
    # One attempt must not learn from another, and the workspace's data/ goes when the attempt ends.
    flags = flags | {"knowledge": False, "copy_data_mb": 10**9}
    folder = new_research(question, data=data, papers=papers, out=workspace / RUN_FOLDER, **flags)
    folder.state.requirements = requirements
    folder.save()
    return folder


def lay_out(workspace: Path) -> None:
    """Copy a finished run's deliverables into the workspace's code/, outputs/ and report/.

    The report comes last, so that a failure leaves none.
    """
    folder = RunFolder.open(workspace / RUN_FOLDER)
    made, outputs, images = folder.deliverables, workspace / "outputs", workspace / "report" / "images"
    for place in (workspace / "code", outputs, images):
        place.mkdir(parents=True, exist_ok=True)
    collect(made / "code", workspace / "code")
    collect(made / PDF, workspace / "report" / PDF)
    for name in RESULT_FILES:
        collect(made / name, outputs / name)
    run = history_of(folder)
    execution = run.latest(Execution)
    for trial in execution.trials if execution else []:
        # A grid's metrics are in the results table, and hundreds of small files would bury it.
        alone = execution and execution.frozen.plan.by_id[trial.experiment].trial_count == 1
        for name in ("results.json", "outputs") if alone else ("outputs",):
            collect(trial.folder(folder.root) / name, outputs / "trials" / trial.id / name)
    if findings := run.latest(Findings):
        for place in (workspace, outputs):
            write_json(place / "results.json", _arc_bench_results(findings))
        for table in findings.analysis.evidence.tables.values():
            rows = "\n".join("\t".join(row) for row in (table.header, *table.rows))
            write_text(outputs / "tables" / f"{table.name}.txt", f"{table.caption}\n\n{rows}\n")
    report = read_text(made / "paper_final.md")
    for chart in (made / "charts").glob("figure_*"):
        if (link := f"](charts/{chart.name})") in report:
            as_it_is = chart.suffix == ".png"
            write_bytes(images / f"{chart.stem}.png", chart.read_bytes() if as_it_is else shrink_picture(chart, None))
            report = report.replace(link, f"](images/{chart.stem}.png)")
    write_text(workspace / REPORT, report)


def _arc_bench_results(findings: Findings) -> dict[str, Any]:
    """Build the results.json that ARC-Bench's manifests ask for."""
    outcomes, facts = findings.analysis.summary.hypotheses, findings.analysis.evidence.facts
    metrics = {name: outcome.estimate for name, outcome in outcomes.items() if outcome.estimate is not None}
    metrics |= {
        name: fact.value
        for name, fact in facts.items()
        if name.endswith((".mean", ".value")) and not isinstance(fact.value, str)
    }
    key = next(iter(metrics), None)
    return {
        "primary_metric": metrics[key] if key else None,
        "metric_key": key,
        "summary": " ".join(f"{item.statement} Verdict: {item.verdict}." for item in outcomes.values())
        or findings.plan.question,
        "hypotheses": {
            name: {
                "supported": outcome.verdict == "supported",
                "verdict": outcome.verdict,
                "details": f"{outcome.statement} {outcome.reason} See analysis_summary.json.",
                "parts": [part.model_dump(include={"about", "estimate", "ci"}) for part in outcome.parts],
            }
            for name, outcome in outcomes.items()
        },
        "metrics": metrics,
    }
