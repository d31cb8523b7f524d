"""`labwright analyze`: statistics, tables and figures for a user's own results."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from labwright.cli.options import PATH, unit_option
from labwright.cli.startup import import_numpy

if TYPE_CHECKING:
    from labwright.evidence.summary import Analysis

_MOST_ROWS = 60


@click.command()
@click.argument("results", type=PATH)
@click.option("--baseline", required=True, metavar="NAME", help="The group that the others are compared with.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook. By default, the one that has the baseline.")
@click.option("--condition", metavar="COLUMN", help="The column of groups. By default, the one that has the baseline.")
@click.option("--by", multiple=True, metavar="COLUMN", help="Compare within each value of this column. Repeatable.")
@unit_option
@click.option("--metric", "metrics", multiple=True, metavar="COLUMN", help="An outcome; by default, all. Repeatable.")
@click.option("--covariate", "covariates", multiple=True, metavar="COLUMN", help="Adjust for this column. Repeatable.")
@click.option(
    "--event", metavar="COLUMN[=VALUE]", help="For survival, the column that says if a time ended in the event."
)
@click.option(
    "--correction",
    type=click.Choice(["holm", "bonferroni", "bh"]),
    default="holm",
    show_default=True,
    help="How p-values are adjusted; bh is Benjamini-Hochberg.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON, and draw nothing.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for report.md, charts/ (PNG and SVG) and analysis_summary.json.",
)
def analyze(results: Path, as_json: bool, out: Path | None, **options: Any) -> None:
    """Compare the groups in a table with a baseline, by the test that fits.

    RESULTS is a table with a column of groups, or a column for each group. Its outcomes may be measurements, yes and
    no, counts or survival times. A column of subjects pairs the rows that share one. A table that cannot be
    read, or that can be read in two ways, exits with 2.

    It may be .xlsx, .xlsm, .xls or .ods; .json, as a list of rows or an object of columns; .jsonl; or text with commas,
    semicolons, tabs or bars, in UTF-8, UTF-16 or Windows-1252. It may have 500 MB (a workbook, 100), 2,000,000 rows,
    10,000 columns and 30,000,000 cells, and is held in memory.
    """
    import_numpy()
    from labwright.core.files import write_json
    from labwright.evidence.analyze import analyse_file, writing_to

    analysed = analyse_file(results, **options)
    with writing_to(out):
        if as_json and out:
            write_json(out / "analysis_summary.json", analysed.summary)
        analysis = None if as_json else analysed.present(f"Analysis of {results.name}", out)
    if analysis:
        _show(analysis, len(analysed.layout.cautions), out)
    else:
        click.echo(analysed.summary.model_dump_json(indent=2).encode())


def _show(analysis: "Analysis", cautions: int, out: Path | None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from labwright.core.markdown import one_line

    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200

    def plain(text: str) -> str:
        return one_line(text).replace("−", "-").replace("–", "-")

    for caution in analysis.notes[:cautions]:
        console.print(plain(caution), end="\n\n", style="bold")
    for table in analysis.evidence.tables.values():
        grid = Table(*(Column(plain(name), overflow="fold") for name in table.header), box=box.SIMPLE_HEAD)
        for row in table.rows[:_MOST_ROWS]:
            grid.add_row(*map(plain, row))
        console.print(plain(table.caption), grid)
        if len(table.rows) > _MOST_ROWS:
            console.print(f"{len(table.rows) - _MOST_ROWS:,} more rows are in the report that --out writes.\n")
    for note in analysis.notes[cautions:]:
        console.print(plain(note))
    if out:
        console.print(plain(f"Report: {out / 'report.md'}"), soft_wrap=True)
