"""The commands that start or continue a run."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

from labwright import api
from labwright.cli.options import (
    PATH,
    complete_pause,
    complete_stage,
    config_option,
    environment_option,
    executor_option,
    front_matter_option,
    jobs_option,
    run_argument,
)

_out = click.option("--out", type=PATH, metavar="DIR", help="The run folder. By default, a new one under runs/.")
_data = click.option("--data", multiple=True, type=PATH, help="A data file, or a folder of them. Repeatable.")
_private = click.option(
    "--private", multiple=True, metavar="COLUMN", help="Replace this column's values by pseudonyms. Repeatable."
)
_keep = click.option(
    "--keep", multiple=True, metavar="COLUMN", help="Keep a column that seems to identify people. Repeatable."
)
_model = click.option("--model", metavar="NAME", help="provider:name, relay, or a name on the --model-url server.")
_model_url = click.option(
    "--model-url", metavar="URL", help="An OpenAI-compatible chat server. Its key is LABWRIGHT_MODEL_API_KEY."
)
_budget = click.option("--budget", type=float, metavar="USD", help="Pause before the models could cost more.")
_alpha = click.option("--alpha", type=float, metavar="A", help="The two-sided level of the tests. By default 0.05.")
_max_tokens = click.option("--max-tokens", type=int, metavar="N", help="Pause before the models could use more.")
_max_minutes = click.option("--max-minutes", type=float, metavar="N", help="Pause when the run has worked this long.")
_pause = click.option(
    "--pause",
    metavar="MODE",
    shell_complete=complete_pause,
    help="Where to wait for your decision: none, gates, phases, steps, copilot, or stages' names.",
)
_auto_approve = click.option("--auto-approve", is_flag=True, default=None, help="Pass the gates without asking.")
_to_stage = click.option(
    "--to-stage",
    metavar="STAGE",
    shell_complete=complete_stage,
    help="Stop, with exit code 0, when this stage next finishes.",
)
_dry_run = click.option("--dry-run", is_flag=True, help="Stop after the pilot, with an estimate of time and cost.")


@click.command()
@click.argument("question", required=False)
@click.option("--topic", metavar="TEXT", help="The question, as an option.")
@click.option(
    "--task",
    type=PATH,
    help="A benchmark task: a folder with task_info.json, data/ and related_work/, or an ARC-Bench manifest.",
)
@_data
@_private
@_keep
@click.option("--papers", multiple=True, type=PATH, help="A paper or bibliography, or a folder of them. Repeatable.")
@click.option("--code", type=PATH, metavar="DIR", help="Your own code, to build on. Its data/ counts as data.")
@click.option("--results", type=PATH, metavar="FILE", help="Write up this table of results, and run no experiment.")
@click.option("--baseline", metavar="NAME", help="With --results: the condition to compare the others with.")
@click.option("--by", multiple=True, metavar="COLUMN", help="With --results: a column of the grid. Repeatable.")
@click.option("--unit", metavar="COLUMN", help="The column that names what was sampled, such as a patient.")
@click.option("--blind", multiple=True, metavar="COLUMN", help="Mask this outcome until the tests run. Repeatable.")
@click.option("--withhold", type=float, metavar="FRACTION", help="Keep this share of the units for the tests alone.")
@click.option("--no-blind", is_flag=True, help="Do not blind a question that states a prespecified analysis.")
@click.option("--metric", multiple=True, metavar="COLUMN", help="With --results: analyse only this column. Repeatable.")
@click.option("--profile", metavar="ID|PATH", help="The field. By default it is detected from the question.")
@click.option("--venue", metavar="ID|DIR", help="Write for this venue, and export the paper in its layout.")
@front_matter_option
@click.option("--experiment-mode", metavar="NAME|FILE", help="Let an outside coding agent be the experimenter.")
@_model
@_model_url
@click.option(
    "--mode", type=click.Choice(["discovery", "demo"]), help="Follow up a failed hypothesis, or make one pass."
)
@_auto_approve
@_pause
@click.option("--guide", nargs=2, multiple=True, metavar="STAGE TEXT", help="Advice for a stage. Repeatable.")
@click.option("--max-iterations", type=int, metavar="N", help="The most rounds of hypotheses in discovery mode.")
@_alpha
@click.option("--length", type=click.Choice(["brief", "paper"]), help="Two or three pages, or up to 3,000 words.")
@_budget
@_max_tokens
@_max_minutes
@_to_stage
@environment_option
@executor_option
@jobs_option
@_dry_run
@click.option("--estimate", is_flag=True, help="Print a range of cost and time. Call no model, and start no run.")
@click.option("--offline", is_flag=True, default=None, help="Contact only the model and the package index.")
@config_option
@_out
def run(question: str | None, to_stage: str | None, dry_run: bool, estimate: bool, **options: Any) -> None:
    """Take a question, with any data, papers and code, to a checked paper.

    With no QUESTION, it asks for one on a terminal. A STAGE is a name from docs/reference/files.md.
    """
    from labwright.core.stages import stage_number

    last = None if to_stage is None else stage_number(to_stage)
    if question is None and options["topic"] is None and options["task"] is None and sys.stdin.isatty():
        question = click.prompt("What would you like to find out?", prompt_suffix=" ", err=True)
    if estimate:
        found = api.estimate(question, **options)
        click.echo(f"Model: {found.model or 'none is set. Name one with --model for a price'}.\n{found.message}")
        return
    resume_and_report(api.new_research(question, **options).root, to_stage=last, dry_run=dry_run)


@click.command()
@click.option("--record", type=PATH, metavar="DIR", help="Replay this recording, and add what it lacks from --model.")
@_model
@_model_url
@_pause
@_out
def demo(out: Path | None, record: Path | None, pause: str | None, **flags: Any) -> None:
    """Run a small real study on recorded model replies. It needs no key."""
    if any(flags.values()) and not record:
        raise click.UsageError("The demo replays a recording, and asks a model only with --record.")
    resume_and_report(api.new_demo(out, record, pause=pause, **flags).root)


@click.command()
@run_argument
@click.option(
    "--from-stage",
    metavar="STAGE",
    shell_complete=complete_stage,
    help="Redo this stage and all after it. The model is asked afresh, and unchanged trials are reused.",
)
@_to_stage
@_auto_approve
@_pause
@_model
@_model_url
@_budget
@click.option("--no-budget", is_flag=True, default=None, help="Drop the run's budget, for a model with no known price.")
@_max_tokens
@_max_minutes
@environment_option
@executor_option
@jobs_option
@_dry_run
@click.option(
    "--stored-settings",
    type=click.Choice(["trust", "replace"]),
    help="For a folder from elsewhere: keep the addresses, executor and sandbox that it names, or use your own.",
)
def resume(run: Path, **options: Any) -> None:
    """Continue a run with its own settings. Nothing that finished is repeated.

    The options that you give replace the run's own from then on. In a failed run, --model also takes the place of
    strong_model, standard_model and fast_model. --from-stage cannot reach into an earlier version of the paper.
    """
    resume_and_report(run, **options)


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@_data
@_private
@_keep
@_alpha
@environment_option
@executor_option
@jobs_option
@_dry_run
@config_option
@_out
def experiment(
    folder: Path, out: Path | None, data: list[Path], config: Path | None, dry_run: bool, **flags: Any
) -> None:
    """Run a folder of code by its plan.yaml, with statistics and no model.

    `labwright init DIR` writes a first plan. If a trial fails, the report is still written, and the exit code is 1.
    See docs/code.md.
    """
    resume_and_report(api.new_experiment(folder, out, data, config, **flags).root, dry_run=dry_run)


def resume_and_report(root: Path, **options: Any) -> None:
    """Resume a run at the terminal, and print where its paper or report is."""
    from labwright.cli.pause_prompt import resume_with_prompts

    state, quoted = api.open_to_resume(root).state, shlex.quote(str(root))
    click.echo(f"Run folder: {root}", err=True)
    if (options.get("model") or state.settings.model) == "relay":
        click.echo(f"You are the model. In another terminal: labwright relay next {quoted}", err=True)
    result = resume_with_prompts(root, **options)
    if result.status == "done" and (changes := api.read_changes(result.folder)):
        from labwright.cli.terminal import show

        show(changes.markdown(most=20, escape=str))
        click.echo(f"All changes: {result.folder / 'deliverables' / 'changes.md'}")
    if result.status == "paused":
        click.echo(f"{result.message} Continue with: labwright resume {quoted}")
    elif result.paper:
        click.echo(f"The paper: {result.paper}\nCheck it with: labwright verify {quoted}")
    else:
        click.echo(f"The report: {result.folder / 'deliverables' / 'report.md'}")
