"""The commands that list, fork, compare and pack runs."""

import shlex
from pathlib import Path
from typing import Any

import click

from labwright import api
from labwright.cli.options import PATH, complete_stage, run_argument
from labwright.cli.run import resume, resume_and_report, run
from labwright.cli.terminal import one_line, show

_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_NOT_FOR_A_FORK = ("run", "from_stage", "dry_run")


def _print_json(value: object) -> None:
    from pydantic_core import to_json

    click.echo(to_json(value, indent=2, ensure_ascii=True, inf_nan_mode="null").decode())


@click.command()
@click.argument("folder", metavar="[DIR]", type=PATH, required=False)
@_json
def runs(folder: Path | None, as_json: bool) -> None:
    """List the runs under a folder, by default runs/.

    --json prints a list, the newest last, with the keys of ListedRun in docs/reference/python.md.
    """
    found = api.runs(folder)
    if as_json:
        _print_json(found)
        return
    if not found:
        show(f"There are no runs under {folder or 'runs/'}. To look in another folder: labwright runs DIR")
        return
    rows = [("Run", "Started", "Status", "Cost", "Question"), *map(_row, found)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        show("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def _row(item: "api.ListedRun") -> tuple[str, str, str, str, str]:
    here = Path.cwd()
    status = "waiting" if item.waiting else item.status
    if item.stage and item.status != "done":
        status += f" at {item.stage}"
    question = one_line(item.question or "")
    remarks = [f"{name} {said}{' (exploratory)' * (name in item.exploratory)}" for name, said in item.verdicts.items()]
    remarks += [f"version {item.version}"] if (item.version or 1) > 1 else []
    remarks += [f"fork of {Path(item.parent).name}"] if item.parent else []
    about = question[:59] + "…" if question[60:] else question or item.message
    return (
        one_line(str(item.folder.relative_to(here) if item.folder.is_relative_to(here) else item.folder)),
        f"{item.created.astimezone():%Y-%m-%d %H:%M}" if item.created else "",
        one_line(status),
        "" if item.cost_usd is None else f"${item.cost_usd:.2f}",
        one_line(f"{about} [{'; '.join(remarks)}]" if remarks else about),
    )


@click.command(
    params=[
        *(option for option in run.params if option.name == "guide"),
        *(option for option in resume.params if option.name not in _NOT_FOR_A_FORK),
    ]
)
@run_argument
@click.option(
    "--from-stage",
    required=True,
    metavar="STAGE",
    shell_complete=complete_stage,
    help="The first stage that the fork does for itself.",
)
@click.option("--out", required=True, type=PATH, metavar="DIR", help="The fork's folder.")
@click.option("--paused", is_flag=True, help="Only make the fork, so that you can edit it before you resume it.")
def fork(run: Path, from_stage: str, out: Path, paused: bool, to_stage: str | None, **options: Any) -> None:
    """Copy a run, and redo the copy from a stage. Unchanged trials are reused.

    The original is only read. A fork keeps its seeds and any blinding, and its cost and budget include the original's.
    It cannot go back past an update.
    """
    from labwright.core.stages import stage_number

    last = None if to_stage is None else stage_number(to_stage)
    folder = api.new_fork(run, from_stage, out, **options)
    if paused:
        show(f"{folder.state.message} Continue with: labwright resume {shlex.quote(str(out))}")
    else:
        show(folder.state.message, err=True)
        resume_and_report(folder.root, to_stage=last)


@click.command()
@click.argument("first", metavar="RUN", type=PATH)
@click.argument("second", metavar="RUN", type=PATH)
@_json
def compare(first: Path, second: Path, as_json: bool) -> None:
    """Show how two runs differ: verdicts, settings, plan, data, code and numbers.

    They need not be finished or related. --json has the keys of RunComparison in docs/reference/python.md.
    """
    found = api.compare(first, second)
    if as_json:
        _print_json(found)
    else:
        show(found.text())


@click.command()
@run_argument
def pack(run: Path) -> None:
    """Copy a run's large data into its folder, so that it stands alone.

    Data beyond the setting copy_data_mb are otherwise read where they are. The run verifies as before.
    """
    show(api.pack(run))


@click.command()
@run_argument
@click.option(
    "--data",
    type=PATH,
    multiple=True,
    required=True,
    metavar="PATH",
    help="A file or folder that holds the data now, under any name. Give the flag once for each.",
)
def relink(run: Path, data: tuple[Path, ...]) -> None:
    """Tell a run where its large data are, after they or the run have moved."""
    show(api.relink(run, data))
