"""`labwright agent`: runs Labwright as a benchmark's agent, for an entry in agents.json."""

import json
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from labwright import api


@click.command()
@click.option("-m", "--message", "prompt", metavar="PROMPT", help="The instructions. By default, standard input.")
@click.option(
    "-w",
    "--workspace",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The task's workspace, with its data/ and related_work/.",
)
@click.option(
    "--plain",
    is_flag=True,
    help="The baseline: one conversation with the same tools and five times max_turns, but no stages or checks.",
)
@click.option("--model", metavar="NAME", help="As for `run`. By default, the settings choose.")
@click.option("--model-url", metavar="URL", help="As for `run`.")
@click.option("--offline", is_flag=True, default=None, help="As for `run`.")
def agent(prompt: str | None, workspace: Path, plain: bool, **flags: Any) -> None:
    """Work on a benchmark's task, as one of its agents.

    The run is in WORKSPACE/labwright-run/, and the same command resumes it. Only once it has finished does the
    workspace get report/ (report.md, images/, paper.pdf), code/, outputs/, and results.json in ARC-Bench's form.
    """
    from labwright.bench.labwright_agent import RUN_FOLDER, lay_out, open_run
    from labwright.cli.progress import interruptible, progress
    from labwright.core.run_folder import RunFolder
    from labwright.core.settings import load_settings
    from labwright.core.text import decode

    if prompt is None and not sys.stdin.isatty():
        prompt = decode(sys.stdin.buffer.read(), "The prompt")
    if not prompt or not prompt.strip():
        raise click.UsageError("Give the instructions with -m, or on standard input.")
    workspace, settings = workspace.resolve(), load_settings(flags)
    run = workspace / RUN_FOLDER
    if settings.model == "relay":
        click.echo(f"You are the model. In another terminal: labwright relay next {shlex.quote(str(run))}", err=True)
    try:
        with progress() as listener:
            if plain:
                from labwright.bench.plain_agent import work_plainly

                interruptible(work_plainly(prompt, workspace, settings, listener), "")
            else:
                changes = {name: value for name, value in flags.items() if value is not None}
                open_run(prompt, workspace, flags)
                interruptible(api.aresume(run, on_event=listener, **changes), "The same command goes on from here.")
                lay_out(workspace)
    finally:
        # A harness reads the model and the cost from what its agent prints.
        if (run / "run.json").exists():
            model = RunFolder.open(run).state.settings.model
            click.echo(json.dumps({"type": "result", "model": model, "total_cost_usd": api.status(run).cost_usd}))
