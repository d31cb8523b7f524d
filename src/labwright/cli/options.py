"""The arguments and options that several commands share, and their completion in a shell."""

from pathlib import Path

import click

from labwright import api

PATH = click.Path(path_type=Path)

run_argument = click.argument("run", type=PATH)
front_matter_option = click.option(
    "--front-matter", type=PATH, metavar="FILE", help="YAML with the authors, funding, ethics and other declarations."
)
config_option = click.option("--config", type=PATH, metavar="FILE", help="Settings, in place of labwright.toml.")
jobs_option = click.option("--jobs", type=int, metavar="N", help="Trials at a time. By default, one a core.")
executor_option = click.option(
    "--executor", metavar="NAME", help="Where the trials run: local, ssh, dask or folder. See docs/machines.md."
)
environment_option = click.option(
    "--environment",
    type=PATH,
    help="Use this virtual or conda environment, or this python, read-only. Nothing is installed.",
)
unit_option = click.option(
    "--unit",
    metavar="COLUMN",
    help="The column that names what was sampled. Its rows are averaged. Write condition/COLUMN if each group has its "
    "own, or row if all rows are independent.",
)


def complete_stage(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    from labwright.core.stages import STAGE_NAMES

    return [name for name in STAGE_NAMES if name.startswith(typed)]


def complete_pause(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    return [mode for mode in api.PAUSE_MODES if mode.startswith(typed)]
