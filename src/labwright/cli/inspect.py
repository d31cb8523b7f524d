"""The commands that inspect a run, or the machine."""

import sys
from pathlib import Path
from typing import Any

import click

from labwright import api
from labwright.cli.options import config_option, environment_option, executor_option, jobs_option, run_argument
from labwright.cli.startup import import_numpy
from labwright.cli.terminal import show

_SHOWN = 50


@click.command()
@run_argument
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--spend", is_flag=True, help="Add what each stage and each role has spent.")
def status(run: Path, as_json: bool, spend: bool) -> None:
    """Say where a run stands, and what it has cost.

    The status is running, paused, interrupted, failed or done. --json has `status`, `stage`, `model_calls` and
    `cost_usd`, which is null if a call had no known price. --spend adds `by_stage` and `by_role`, whose entries have
    `model_calls`, `tokens` and `cost_usd`.
    """
    import json

    found = api.status(run)
    parts = api.spend_by_stage_and_role(found.folder / "logs") if spend else {}
    if as_json:
        fields = {name: getattr(found, name) for name in ("status", "stage", "model_calls", "cost_usd")}
        for by, shares in parts.items():
            fields[f"by_{by}"] = {
                name: {"model_calls": share.model_calls, "tokens": share.tokens, "cost_usd": share.cost_usd}
                for name, share in shares.items()
            }
        click.echo(json.dumps(fields))
        return
    lines = {
        "Status": found.status,
        "Stage": found.stage,
        "Model calls": found.model_calls,
        "Cost": _dollars(found.cost_usd),
    }
    if found.lost_calls:
        lines["Lost calls"] = f"{found.lost_calls}, each counted as the most that it could have cost"
    for name, value in (lines | {"Message": found.message or None, "Paper": found.paper}).items():
        if value is not None:
            show(f"{name + ':':13}{value}")
    for by, shares in parts.items():
        click.echo(f"\n{by.capitalize():22}{'Calls':>6}{'Tokens':>12}{'Cost':>10}")
        for name, share in shares.items():
            click.echo(f"{name:22}{share.model_calls:6}{share.tokens:12,}{_dollars(share.cost_usd):>10}")


def _dollars(cost: float | None) -> str:
    return "unknown" if cost is None else f"${cost:.2f}"


@click.command()
@run_argument
def verify(run: Path) -> None:
    """Check a finished run's hashes, and derive its numbers again.

    It runs none of the study's code, and needs no network. It exits with 1 on a fault, and names its file. In every
    version it checks that:

    \b
    1. every file has its hash in manifest.json, and none was added or removed,
       but in logs/, relay/, questions/ and set-aside/deliverables/;
    2. each plan is the registered one, and each confirmatory test of a blinded
       run was frozen when the real values were opened;
    3. the code, packages, data and trials' files have the hashes that each
       trial recorded;
    4. the facts, tables and statistics come out of the trials again, to a
       relative 1e-9;
    5. the draft, printed again, has the numbers and verdicts of paper_final.md,
       and the facts and trials of provenance.json.

    All but the first hold even if the manifest was rewritten.
    """
    import_numpy()
    if versions := api.versions_checked(run):
        click.echo(versions)
    faults = api.verify(run)
    if not faults:
        for line in api.verdicts_that_would_differ(run):
            show(line)
    _report_and_exit(faults, "Verified: every hash holds, and the recorded trials give the reported numbers.")


@click.command()
@run_argument
@environment_option
@executor_option
@jobs_option
@config_option
def reproduce(run: Path, config: Path | None, **flags: Any) -> None:
    """Run a finished run's trials again, and compare the results.

    It works in a temporary folder, with the recorded seeds, and exits with 1 on a difference. Statuses and text must be
    the same, numbers must agree to a relative 1e-6 (or 1e-9 near zero), and timings within a factor of 10. Figures and
    other files are not compared.

    A timing is a metric with `timing: true`, or a value named like `runtime`, `fit_seconds`, `elapsed` or `throughput`.
    If the code reads a clock, so is one with the word `time`, `seconds`, `ms`, `duration` or `latency`.

    The pinned packages must have wheels for your Python. The first line of environments/*.txt names the run's.
    """
    from labwright.cli.progress import interruptible, progress
    from labwright.core.settings import load_settings
    from labwright.core.text import list_names

    with progress() as listener:
        result = interruptible(api.reproduce(run, load_settings(flags, config), listener), "Nothing was changed.")
    if result.environment:
        show(f"The environment differs from the run's own: {list_names(result.environment)}.")
    click.echo(api.TOLERANCES)
    if result.timings:
        click.echo(f"Taken as timings: {'; '.join(dict.fromkeys(result.timings))}.")
    _report_and_exit(result.differences, f"Reproduced: all {result.trials} trials agree.")


def _report_and_exit(faults: list[str], success: str) -> None:
    for fault in faults[:_SHOWN]:
        show(fault)
    click.echo(f"Failed, with {len(faults)} fault(s)." if faults else success)
    sys.exit(1 if faults else 0)


@click.command()
@click.option("--model", metavar="NAME", help="The model to try.")
@click.option("--model-url", metavar="URL", help="An OpenAI-compatible chat server.")
@click.option("--quick", is_flag=True, help="Send the model one tiny request, and no more.")
@click.option(
    "--live",
    is_flag=True,
    help="Also try Anthropic, OpenAI and Google if their keys are set, and each scholarly service and data catalogue.",
)
@config_option
def doctor(**options: Any) -> None:
    """Check that the model, the sandbox and the PDF work here. It costs a few cents.

    Each model in the settings is tried with a tiny request, a tool call, an image, and a prompt of about 12,000 tokens
    that it should cache. An overload is not waited out. It exits with 1 if a line says FAIL. After `warn` a run can go
    on: without seeing its figures, or without a cache and so at a higher cost.
    """
    checks = api.doctor(on_check=lambda check: show(f"{check.state:<5} {check.name}: {check.text}"), **options)
    sys.exit(1 if any(check.state == "FAIL" for check in checks) else 0)
