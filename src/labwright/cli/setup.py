"""`labwright init`, and completion for the shell."""

from pathlib import Path

import click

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
def init() -> None:
    """Write a short labwright.toml, with comments, in this folder."""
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

    For bash, put this in ~/.bashrc: eval "$(labwright completion bash)"
    """
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "labwright", "_LABWRIGHT_COMPLETE", f"{shell}_source")
