"""`labwright revise`, `update`, `discard` and `ask`: what can be done with a finished study."""

import shlex
from pathlib import Path
from typing import Any

import click

from labwright import api
from labwright.cli.options import PATH, run_argument
from labwright.cli.run import resume, resume_and_report
from labwright.cli.terminal import show

_FOR_A_QUESTION = ("model", "model_url", "budget", "max_tokens", "stored_settings")
_NOT_FOR_A_VERSION = ("run", "from_stage", "to_stage", "no_budget", "dry_run")


@click.command(params=[option for option in resume.params if option.name not in _NOT_FOR_A_VERSION])
@run_argument
@click.option(
    "--feedback",
    multiple=True,
    required=True,
    type=PATH,
    metavar="FILE",
    help="A review: .txt, .md or .pdf. Repeatable.",
)
def revise(run: Path, feedback: tuple[Path, ...], **settings: Any) -> None:
    """Answer reviews with a new version of a finished paper. Earlier versions are kept.

    The run must still verify. The reviews may have 100,000 characters in all. Limits count the whole run, with its
    earlier versions. To revise the demo, give a model.
    """
    folder = api.new_version(run, feedback, **settings)
    resume_and_report(folder.root)
    if (response := folder.deliverables / "response.md").exists():
        click.echo(f"The response: {response}\nThe changes: {folder.deliverables / 'difference.html'}")


@click.command(params=[option for option in resume.params if option.name not in _NOT_FOR_A_VERSION])
@run_argument
@click.argument("more", nargs=-1, type=PATH, metavar="")
@click.option("--data", multiple=True, required=True, type=PATH, metavar="PATH...", help="The new files or folders.")
@click.option("--replaces", metavar="NAME", help="The run's data file that a single new file takes the place of.")
@click.option("--add", is_flag=True, help="Files with new names are further files, and replace none.")
def update(run: Path, data: tuple[Path, ...], more: tuple[Path, ...], **options: Any) -> None:
    """Run a finished study's frozen code on corrected or further data, as a new version, and say what moved.

    A new file replaces the run's file of the same name; or one whose name differs only by words such as v2, corrected
    or final; or the table of which it has most rows. Otherwise give --replaces or --add. The run's other files stay.

    A table must keep its format, separator, encoding, sheets, header line, columns and the spelling of its groups. New
    units join the withheld part, if there is one. The update stops if a trial that had succeeded now fails, or if the
    code reads none of the new files.
    """
    resume_and_report(api.new_update(run, [*data, *more], **options).root)


@click.command()
@run_argument
def discard(run: Path) -> None:
    """Give up an unfinished revision or update, and restore the last version.

    What it cost stays in the log, and a later paper says how many updates were discarded. A version that has once
    finished cannot be discarded, even while it is being edited.
    """
    show(api.discard(run))


@click.command(params=[option for option in resume.params if option.name in _FOR_A_QUESTION])
@run_argument
@click.argument("question")
def ask(run: Path, question: str, **settings: Any) -> None:
    """Answer a question about a finished study, which stays as it is.

    The model has the paper, the recorded facts, the referee's report, its last five answers, and a sandbox with the
    code, the trials' outputs and the data. A † marks each number that is not in the record. Values of private columns
    in your question become pseudonyms, on the machine that has the run's key.

    The exchange is kept in questions/, and its cost counts towards the run's limits. The options hold for this question
    only.
    """
    from labwright.cli.progress import interruptible, progress
    from labwright.core.run_folder import RunFolder

    if (settings["model"] or RunFolder.open(run).state.settings.model) == "relay":
        click.echo(f"You are the model. In another terminal: labwright relay next {shlex.quote(str(run))}", err=True)
    with progress() as listener:
        answer = interruptible(api.aask(run, question, on_event=listener, **settings), "The study is as it was.")
    show(answer.text)
