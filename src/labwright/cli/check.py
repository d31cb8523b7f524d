"""`labwright check`: checks a paper against a table of results, and its references against the indexes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from labwright import api
from labwright.cli.options import PATH, unit_option
from labwright.cli.startup import import_numpy
from labwright.cli.terminal import show_utf8
from labwright.core.errors import BadInput


@click.command()
@click.argument("files", nargs=-1, required=True, type=PATH)
@click.option("--results", type=PATH, help="The table that the paper's numbers should come from.")
@click.option("--condition", metavar="COLUMN", help="The column of groups, unless it has a name such as group or arm.")
@click.option("--by", multiple=True, metavar="COLUMN", help="Compare within each value of this column. Repeatable.")
@unit_option
@click.option("--metric", "metrics", multiple=True, metavar="COLUMN", help="An outcome; by default, all. Repeatable.")
@click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder from which the paper may include files. By default its Git repository, or else its own folder.",
)
@click.option("--papers", multiple=True, type=PATH, help="With --model, the cited works' full text. Repeatable.")
@click.option("--offline", is_flag=True, help="Look no reference up.")
@click.option("--model", metavar="NAME", help="Check claims in words too, with provider:name or relay.")
@click.option("--model-url", metavar="URL", help="The OpenAI-compatible server that has the model.")
@click.option("--out", type=PATH, help="With --model, the folder for its calls. By default a temporary one.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def check(
    files: tuple[Path, ...],
    results: Path | None,
    condition: str | None,
    by: tuple[str, ...],
    unit: str | None,
    metrics: tuple[str, ...],
    project: Path | None,
    papers: tuple[Path, ...],
    offline: bool,
    model: str | None,
    model_url: str | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Check a paper's numbers against its results, and its references.

    FILES are a paper (Markdown, LaTeX, Quarto, R Markdown, notebook, Word or PDF), its bibliographies (BibTeX, RIS,
    PubMed, EndNote, Web of Science or CSL-JSON), or either alone. Exits with 1 if it finds a fault, and with 2 if it
    could check nothing, or cannot use a file. It reads up to 2 MB of text, and checks up to 1,000 references.

    --json prints `findings`, `unchecked`, the numbers of `claims` and `references`, and `error` if nothing could be
    checked. Each finding has a `message` and a `line`, and where they apply a `file` and a `part`, such as "cell 3",
    "paragraph 12" or "page 3".
    """
    import asyncio
    import json
    import tempfile

    from labwright.core.settings import load_settings

    paper, bibliographies = sort_files(files, results)
    if not model and (model_url or out or papers):
        raise BadInput("--model-url, --out and --papers need a model.", "Add --model, or leave them out.")
    if (model and not paper) or ((condition or by or unit or metrics) and not results):
        raise BadInput(
            "--model needs a paper, and --condition, --by, --unit and --metric need --results.",
            "Add that, or leave the option out.",
        )
    settings = load_settings({"model": model, "fast_model": model, "model_url": model_url, "offline": offline or None})
    table = None
    if results:
        import_numpy()
        from labwright.evidence.results_table import read_results

        table = read_results(results, by, condition=condition, unit=unit, metrics=metrics, summaries=True)
    task = api.PaperCheck(paper, bibliographies, table, papers, project)
    for note in task.notes:
        show_utf8(note, err=True)
    if model:
        from labwright.llm import require_model

        settings = require_model(settings)
        out = out or Path(tempfile.mkdtemp(prefix="labwright-check-"))
        show_utf8(f"Run folder: {out}", err=True)
    report = asyncio.run(task.run(settings, out))
    if as_json:
        show_utf8(json.dumps(report, indent=2))
    else:
        _show_report(report, paper, task.references.unconfirmed if task.references else 0)
        if results and not model:
            show_utf8("Only numbers in digits were checked. Add --model to check directions, significance and words.")
        if paper and task.references and not model:
            show_utf8("Add --model to check that the sources support the sentences that cite them.")
    if "error" in report:
        show_utf8(report["error"], err=True)
    if report["findings"] or "error" in report:
        raise SystemExit(1 if report["findings"] else BadInput.exit_code)


def sort_files(files: Sequence[Path], results: Path | None) -> tuple[Path | None, list[Path]]:
    """Sort the given files into the one paper and its bibliographies."""
    from labwright.literature.bibliography import is_bibliography

    bibliographies = [file for file in files if is_bibliography(file)]
    papers = [file for file in files if file not in bibliographies]
    if len(papers) > 1 or (results and not papers):
        raise BadInput(f"{len(papers)} papers were given.", "Give one, and a table of results only after --results.")
    return next(iter(papers), None), bibliographies


def _show_report(report: dict[str, Any], paper: Path | None, unconfirmed: int) -> None:
    """Print each unchecked item and finding, and the totals. `unconfirmed` references count as not checked."""
    for label, items in (("unchecked: ", report["unchecked"]), ("finding: ", report["findings"])):
        for item in items:
            show_utf8(f"{item.get('file', paper)}:{item.get('part', item['line'])}: {label}{item['message']}")
    count = report["claims"] + report.get("references", 0) - unconfirmed
    show_utf8(f"Checked: {count}. Findings: {len(report['findings'])}. Unchecked: {len(report['unchecked'])}.")
    if unconfirmed:
        show_utf8("The unchecked references were still searched for duplicates, and for missing or impossible details.")
