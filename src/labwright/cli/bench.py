"""`labwright bench`: check tasks, and run agents on them."""

import math
import sys
from pathlib import Path

import click

from labwright.cli.bench_scores import board, grade, score
from labwright.cli.options import PATH
from labwright.cli.terminal import one_line


@click.group()
def bench() -> None:
    """Run research agents on tasks, score their reports, and compare them."""


@bench.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
def validate(paths: tuple[Path, ...]) -> None:
    """Check tasks, ARC-Bench manifests, or folders of them.

    An error, such as a missing data file or target image, exits with 1. Warnings alone, such as on names or on
    weights that do not sum to 1, exit with 0.

    A manifest needs `id` and `title`. Its `synthesis`, `hypotheses` and `experiment_design` join the question, and
    its `requirements` must be met unless they say `must_pass: false`. Its rubric is the file that `rubric_path`
    names, or ID.json, in the folder rubrics/ beside the manifest's folder.
    """
    from labwright.bench import validation
    from labwright.bench.tasks import task_paths

    tasks = [task for path in paths for task in task_paths(path)]
    faults = [fault for task in tasks for fault in validation.validate(task)]
    for fault in faults:
        _say(f"{'error' if fault.is_error else 'warning'}: {fault.message}", err=False)
    errors = sum(fault.is_error for fault in faults)
    click.echo(f"Tasks: {len(tasks)}; errors: {errors}; warnings: {len(faults) - errors}.")
    sys.exit(1 if errors else 0)


@bench.command()
@click.argument("folder", metavar="DIR", type=PATH)
def new(folder: Path) -> None:
    """Make the skeleton of a task, in a folder named like Physics_004."""
    from labwright.bench.validation import new_task

    new_task(folder)
    click.echo(f"Made {folder}. `labwright bench validate` lists what it still needs.")


@bench.command()
@click.argument("tasks", metavar="TASK...", nargs=-1, required=True, type=PATH)
@click.option(
    "--agent",
    "keys",
    multiple=True,
    required=True,
    metavar="KEY",
    help="labwright, plain, claude, codex, openclaw, nanobot, or a key of --agents. Repeatable.",
)
@click.option("--agents", "file", type=PATH, metavar="FILE", help="An agents.json, whose entries join the presets.")
@click.option("--out", required=True, type=PATH, metavar="DIR", help="The folder of workspaces.")
@click.option(
    "--repeats",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="Runs of each agent on each task. By default, one.",
)
@click.option("--jobs", type=click.IntRange(min=1), default=1, metavar="N", help="Runs at a time. By default, one.")
@click.option(
    "--time-limit",
    "seconds",
    type=click.FloatRange(0, 1e7, min_open=True),
    default=4 * 3600,
    metavar="SECONDS",
    help="For each run. The agent is told. By default, four hours.",
)
def run(
    tasks: tuple[Path, ...],
    keys: tuple[str, ...],
    file: Path | None,
    out: Path,
    repeats: int,
    jobs: int,
    seconds: float,
) -> None:
    """Run agents on tasks, each in a sandbox.

    A TASK is a task's folder, an ARC-Bench manifest, a folder of either, or Example_000, which comes with Labwright.
    It exits with 1 if a run fails. The same command again replaces the runs that were stopped, and keeps the others,
    failed ones too. With LABWRIGHT_MODEL=relay, answer with `labwright relay next WORKSPACE/labwright-run`.
    """
    from labwright.bench.agents import choose_agents
    from labwright.bench.runner import run_benchmark
    from labwright.bench.tasks import find_tasks
    from labwright.cli.progress import interruptible

    if math.isnan(seconds):  # it passes any range
        raise click.BadParameter("it must be a number.", param_hint="--time-limit")

    found, agents = [task for path in tasks for task in find_tasks(path)], choose_agents(list(keys), file)
    work = run_benchmark(found, agents, out, repeats=repeats, jobs=jobs, seconds=seconds, say=_say)
    workspaces = interruptible(work, "The same command runs what has not finished.")
    for workspace in workspaces:
        click.echo(f"{workspace.meta.status:<9}  {workspace.root}")
    sys.exit(0 if all(workspace.meta.status == "completed" for workspace in workspaces) else 1)


@bench.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--out", required=True, type=PATH, metavar="SITE", help="A new or empty folder, or an earlier export.")
@click.option("--tasks", type=PATH, help="The folder of tasks, for workspaces that do not say where theirs is.")
def export(folder: Path, out: Path, tasks: Path | None) -> None:
    """Write a folder of workspaces as a static site, with its board.

    An earlier export is replaced, and .git and CNAME are kept. Links, hidden files and labwright-run/ are left out.
    So are binary files other than pictures, PDFs and workbooks, files over 5 MB (25 MB for a PDF), and what is past
    1,000 files or 100 MB for one run. From 400 MB on, the site takes only reports and answer keys, up to 800 MB.

    Of a web server's folder it exports the published runs only, with their reports, code, outputs and scores. It
    reads the server's database, so set DATABASE_URL if the server has it.
    """
    from labwright.web.bench.export.command import export_folder

    export_folder(folder, out, tasks, _say)
    click.echo("Warning: the site holds the tasks' data, checklists and target papers.", err=True)
    click.echo("Once it is public, any agent can look the answers up.", err=True)
    click.echo(out / "index.html")


for command in (score, grade, board):
    bench.add_command(command)


def _say(line: str, *, err: bool = True) -> None:
    """Print an agent's or a task's text as one line, by default on standard error."""
    click.echo(one_line(line).strip(), err=err)
