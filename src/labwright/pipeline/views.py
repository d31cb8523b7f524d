"""Trials, told briefly for a model."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from labwright.core.excerpts import read_for_showing
from labwright.core.files import read_text
from labwright.lab.trial import Trial
from labwright.pipeline.prompts import shorten

_TRIALS_SHOWN = 24


def log_of(trial: Trial, root: Path, limit: int) -> str:
    log = trial.folder(root) / "log.txt"
    return shorten(read_text(log).strip(), limit) if log.exists() else ""


def describe_failures(trials: Sequence[Trial], root: Path) -> str:
    """One example, with its log, of each way in which an experiment failed."""
    failed = [trial for trial in trials if trial.status != "ok"]
    counts = Counter((trial.experiment, trial.reason) for trial in failed)
    examples = {(trial.experiment, trial.reason): trial for trial in reversed(failed)}
    return "\n\n".join(
        f"{counts[kind]} trial(s) of {trial.experiment} ended as {trial.status}, such as {trial.condition} "
        f"{trial.params} with seed {trial.seed}. {trial.reason}\n{log_of(trial, root, 2500)}".strip()
        for kind, trial in list(examples.items())[-6:]
    )


def describe_results(trials: Sequence[Trial], root: Path) -> str:
    parts = []
    for experiment in dict.fromkeys(trial.experiment for trial in trials if trial.status == "ok"):
        own = [trial for trial in trials if trial.experiment == experiment and trial.status == "ok"]
        parts.append(f"## {experiment}: {len(own)} trial(s) ok, the longest {max(t.seconds for t in own):.1f} s")
        for trial in sorted(own, key=lambda trial: trial.seed)[:_TRIALS_SHOWN]:
            values = [f"{name}={value:.6g}" for name, value in trial.results.metrics.items()]
            for name, item in trial.results.estimates.items():
                values.append(
                    f"{name}={item.value:.6g}" + (f" [{item.ci[0]:.4g}, {item.ci[1]:.4g}]" if item.ci else "")
                )
            parts += [f"{trial.condition} {trial.cell or ''} seed {trial.seed}: {', '.join(values)}"] if values else []
        for name, table in own[0].results.tables.items():
            parts.append(f"table {name}:\n{shorten(read_for_showing(own[0].folder(root) / table.path).strip(), 1500)}")
        if log := log_of(own[0], root, 1500):
            parts.append(f"log:\n{log}")
    return shorten("\n".join(parts), 20_000)


def describe_logs(trials: Sequence[Trial], root: Path) -> str:
    """What one trial of each experiment printed, and the failures."""
    logs = {trial.experiment: log_of(trial, root, 800) for trial in trials if trial.status == "ok"}
    parts = [f"{experiment} printed:\n{log}" for experiment, log in logs.items() if log]
    return "\n\n".join([*parts, describe_failures(trials, root)]).strip()
