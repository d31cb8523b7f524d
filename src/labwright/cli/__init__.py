"""The command line. Its modules import only click until a command runs, so that `--help` is instant."""

import gc
import io
import sys
from collections import UserDict
from importlib import import_module
from typing import Any

import click

from labwright.cli.startup import tune_process
from labwright.cli.terminal import show
from labwright.core.disk import reporting_full_disk
from labwright.core.errors import LabwrightError

TASKS = {
    "Start": {"demo": "run", "doctor": "inspect", "init": "setup", "serve": "serve"},
    "Run a study": {"run": "run", "status": "inspect", "resume": "run", "runs": "runs"},
    "Steer it": dict.fromkeys(("show", "approve", "reject", "edit", "guide", "discuss"), "steering"),
    "After the paper": {"export": "export"}
    | dict.fromkeys(("revise", "update", "discard", "ask"), "update")
    | dict.fromkeys(("fork", "compare", "pack", "relink"), "runs"),
    "With no model": {"analyze": "analyze", "check": "check", "experiment": "run"}
    | dict.fromkeys(("verify", "reproduce"), "inspect"),
    "Papers, notes and fields": {"library": "library", "kb": "knowledge", "domains": "domains"},
    "Coding agents and the benchmark": {"mcp": "steering", "relay": "relay", "bench": "bench", "agent": "agent"},
    "Other": {"worker": "serve", "completion": "setup"},
}
"""The commands as `--help` groups them, each with the module that holds it."""
_MODULE_OF = {command: module for commands in TASKS.values() for command, module in commands.items()}


class _Commands(UserDict[str, Any]):
    """Maps each command's name to its module, and imports that only when the command is wanted."""

    def __getitem__(self, name: str) -> Any:
        return getattr(import_module(f"labwright.cli.{self.data[name]}"), name)


class _GroupedByTask(click.Group):
    """A group whose help lists its commands under the task that they serve."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for task, names in TASKS.items():
            with formatter.section(task):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(200)) for name in names])


@click.group(
    cls=_GroupedByTask,
    commands=_Commands(_MODULE_OF),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="labwright")
def labwright() -> None:
    """From a research question to a paper in which every number leads back to a recorded run.

    Exit codes: 0 done; 1 the run failed, or a check found a fault; 2 bad input; 3 paused.
    """


def main() -> None:
    """Run the command line, turning a LabwrightError into its message and exit code."""
    # A terminal that is not UTF-8 gets escapes, not a crash.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    tune_process("".join(sys.argv[1:2]))
    try:
        with reporting_full_disk():
            labwright(prog_name="labwright")
    except LabwrightError as error:
        show(f"labwright: {error}", err=True)
        sys.exit(error.exit_code)
    finally:
        gc.freeze()  # Python would spend up to a second taking the libraries apart before it exits.
