"""The commands that steer a run from outside."""

import shlex
from pathlib import Path

import click

from labwright import api
from labwright.cli import terminal
from labwright.cli.options import PATH, complete_stage, run_argument


def _report_with_next_command(run: Path, outcome: str) -> None:
    from labwright.core.run_folder import RunFolder

    command = "approve" if RunFolder.open(run).state.waiting else "resume"
    click.echo(f"{outcome} Next: labwright {command} {shlex.quote(str(run))}")


@click.command()
@run_argument
@click.option("--all", "whole", is_flag=True, help="Leave nothing out.")
def show(run: Path, whole: bool) -> None:
    """Show what a paused run wants a decision on."""
    from labwright.core.run_folder import RunFolder

    terminal.show(api.pause_summary(RunFolder.open(run), whole=whole))


@click.command()
@run_argument
@click.option("--resume", "go_on", is_flag=True, help="Go on at once, as `labwright resume` would.")
def approve(run: Path, go_on: bool) -> None:
    """Accept what a paused run waits on."""
    from labwright.cli.run import resume_and_report

    if go_on:
        click.echo(api.approve(run), err=True)
        resume_and_report(run)
    else:
        _report_with_next_command(run, api.approve(run))


@click.command()
@run_argument
@click.argument("text", metavar="[REASON]", required=False)
@click.option("--reason", metavar="TEXT", help="The reason, as an option.")
def reject(run: Path, text: str | None, reason: str | None) -> None:
    """Have what a paused run waits on done again. The model is told your reason.

    A rejection is no new round of hypotheses. docs/reference/files.md says to which stage the run returns.
    """
    if (text is None) == (reason is None):
        raise click.UsageError('Give one reason, as in: labwright reject RUN "Add a stronger baseline."')
    _report_with_next_command(run, api.reject(run, text or reason or ""))


@click.command()
@run_argument
@click.argument("advice")
@click.option("--stage", metavar="STAGE", shell_complete=complete_stage, help="By name or number. By default, all.")
def guide(run: Path, advice: str, stage: str | None) -> None:
    """Give the model advice, even while the run is working.

    ADVICE, of up to 20,000 characters, reaches the stage's conversations that begin afterwards, but never the checks of
    claims and citations. literature_collect, resource_planning, experiment_run, export_publish and citation_verify take
    none. For a stage that has passed, follow it with `resume --from-stage`.
    """
    click.echo(api.guide(run, advice, stage))


@click.command()
@run_argument
@click.option("--stage", metavar="STAGE", shell_complete=complete_stage, help="By default, the last that finished.")
@click.option("--file", type=PATH, help="Take the edit from this file, which for the paper may be .docx.")
@click.option(
    "--save", type=PATH, metavar="FILE", help="Write the paper as a .docx or .md to edit, and change nothing."
)
@click.option("--print", "only_print", is_flag=True, help="Print the present text, and change nothing.")
def edit(run: Path, stage: str | None, file: Path | None, save: Path | None, only_print: bool) -> None:
    """Change what a stage made, in $VISUAL or $EDITOR. Later stages are redone on `resume`.

    As YAML you can edit the goal and criteria, subtopics, queries, shortlist (`keep` and `reason`), synthesis,
    hypotheses, plan, and the decision with the referee's points. The outline is Markdown, and the paper Markdown or
    Word. A retracted source, or one of which the run has no text, cannot be kept.

    The run must not be working. An edit may have 1,000,000 characters. If it is refused, the editor opens your text
    again next time.
    """
    from labwright.cli import pause_prompt
    from labwright.core.run_folder import RunFolder

    folder = RunFolder.open(run)
    if only_print:
        terminal.show(api.editable(folder, stage).text.rstrip("\n"))
    elif save:
        api.save_editable(folder, save, stage)
        click.echo(f"Edit it, and then: labwright edit {shlex.quote(str(run))} --file {shlex.quote(str(save))}")
    elif file is None:
        _report_with_next_command(run, pause_prompt.edit_in_editor(folder, stage))
    else:
        _report_with_next_command(run, api.edit(run, file, stage))


@click.command()
@run_argument
@click.argument("question")
def discuss(run: Path, question: str) -> None:
    """Ask the model about what a paused run waits on. It costs a call, and changes nothing."""
    from labwright.cli import progress

    terminal.show(progress.interruptible(api.discuss(run, question), "The run stays paused."))


@click.command()
@click.option(
    "--absolute-paths", is_flag=True, help="Refuse relative paths, for a client that starts it outside your folder."
)
def mcp(absolute_paths: bool) -> None:
    """Serve an AI assistant over MCP, on standard input and output.

    The server has your rights, and reads settings from its own working folder and variables. A run that it starts
    outlives it. docs/reference/python.md lists the tools.
    """
    from labwright.cli.mcp_server import build_server

    build_server(absolute_paths=absolute_paths).run()
