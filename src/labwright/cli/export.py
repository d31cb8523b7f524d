"""`labwright export`: lays a finished paper out for a venue."""

from pathlib import Path

import click

from labwright import api
from labwright.cli.options import PATH, config_option, front_matter_option, run_argument
from labwright.core.errors import RunFailed


@click.command()
@run_argument
@click.option(
    "--venue",
    metavar="ID|DIR",
    help="article, lifesci, neurips, icml, iclr, jhep, prd, prl, or your own. By default the run's, or article.",
)
@click.option("--kit", type=PATH, metavar="DIR|ZIP", help="The venue's official style files, of up to 20 MB.")
@front_matter_option
@click.option("--csl", type=PATH, metavar="FILE", help="Set citations and references in this CSL style.")
@config_option
def export(
    run: Path, venue: str | None, kit: Path | None, front_matter: Path | None, csl: Path | None, config: Path | None
) -> None:
    """Lay a finished paper out for a venue, as a PDF, a LaTeX zip and a Word file.

    It asks no model, and warns if the paper is too long or lacks a usual section. Without its kit, a venue gets the
    article's layout. A --csl style that cites in footnotes, or only points to another, is refused.

    LaTeX runs in the sandbox. An undefined reference, a dropped character or a figure that runs off the page is an
    error. Then there is no PDF, the other files are written, and it exits with 1.
    """
    from labwright.cli.progress import interruptible
    from labwright.core.settings import load_settings

    work = api.export_run(run, venue, kit, load_settings({}, config), front_matter, csl)
    folder, result = interruptible(work, "Export it again.")
    for warning in result.warnings:
        click.echo(f"Warning: {warning}", err=True)
    click.echo("\n".join(map(str, sorted(folder.iterdir()))))
    if result.failure:
        raise RunFailed(f"There is no PDF. {result.failure}")
