"""`labwright init`, and completion for the shell."""

import shlex
from pathlib import Path

import click

from labwright import api
from labwright.cli.options import PATH
from labwright.core.errors import BadInput

_SETTINGS = """\
# Settings for the runs that are started in this folder. Flags and LABWRIGHT_* variables come first.
# Take the # off a line to use it. Keys belong in the environment or in .env, never here.

# provider:name, or "relay" to be the model yourself. Without it, the key that is set chooses.
# model = "anthropic:claude-opus-5-5"

# Dollars for a run. It pauses before a call that could pass this.
# budget = 20

# Where a run waits for you: "none", "gates", "phases", "steps", "copilot", or a stage, as "paper_draft".
# pause = "gates"

# The most rounds of hypotheses.
# max_iterations = 3

# Installed for experiments, beside numpy, scipy, pandas and matplotlib.
# packages = ["scikit-learn"]

# Contact only the model and the package index.
# offline = true

# The settings of `labwright serve` go last, under a line [server]. See docs/server.md.
"""


@click.command()
@click.argument("folder", metavar="[DIR]", type=PATH, required=False)
def init(folder: Path | None) -> None:
    """Write a short labwright.toml here, or with DIR a first plan.yaml for that code.

    The plan has an experiment for each Python, R or shell script and each notebook, up to 20 and two folders deep.
    Tests and imported modules are left out. No file is overwritten.
    """
    if folder is not None:
        scripts = api.write_starting_plan(folder)
        found = f"runs {', '.join(scripts)}" if scripts else "names main.py, since no script or notebook was found"
        click.echo(f"Wrote {folder / 'plan.yaml'}, which {found}.")
        click.echo(f"Fill it in, then run: labwright experiment {shlex.quote(str(folder))}")
        return
    try:
        with Path("labwright.toml").open("x", encoding="utf-8") as file:
            file.write(_SETTINGS)
    except FileExistsError as error:
        raise BadInput("labwright.toml is already here, and was left as it is.", "Edit it, or remove it.") from error
    except OSError as error:
        raise BadInput(f"labwright.toml cannot be written: {error.strerror}.") from error
    click.echo("Wrote labwright.toml. Edit it, then check the setup with: labwright doctor")


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands in a shell.

    For bash, put `eval "$(labwright completion bash)"` in ~/.bashrc, and likewise for zsh. For fish, use `labwright
    completion fish | source`.
    """
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "labwright", "_LABWRIGHT_COMPLETE", f"{shell}_source")
