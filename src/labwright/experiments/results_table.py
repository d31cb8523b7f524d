"""Writes results_table.csv and .json, with one row for every trial, failed ones too."""

from collections.abc import Sequence
from pathlib import Path

from labwright.core.files import write_json, write_text
from labwright.core.spreadsheet import as_csv
from labwright.experiments.design import FIXED_COLUMNS
from labwright.experiments.trial import Trial


def write_results_table(trials: Sequence[Trial], out: Path) -> None:
    params = list(dict.fromkeys(name for trial in trials for name in trial.params))
    metrics = dict.fromkeys(name for trial in trials for name in trial.results.metrics)
    columns = {f"metric_{name}" if name in (*FIXED_COLUMNS, *params) else name: name for name in metrics}
    rows = [
        {name: getattr(trial, name) for name in FIXED_COLUMNS}
        | {name: trial.params.get(name) for name in params}
        | {column: trial.results.metrics.get(name) for column, name in columns.items()}
        for trial in trials
    ]
    lines = [[*FIXED_COLUMNS, *params, *columns], *(row.values() for row in rows)]
    write_text(out / "results_table.csv", as_csv(lines))
    write_json(out / "results_table.json", rows)
