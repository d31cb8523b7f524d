"""How the time of `labwright analyze --json` grows with rows, cells and columns.

    python benchmarks/analyze_scaling.py

A time is the lesser CPU time of two calls, without start-up.
It exits 1 if ten times the rows take over 12 times as long.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner

from labwright.cli.analyze import analyze


def seconds(folder, rows, metrics, cells):
    place = np.arange(rows)
    keys = {"condition": np.array(list("abcd"))[place % 4], "cell": place // 4 % cells, "seed": place // 4 // cells}
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, metrics)).round(6)).add_prefix("metric_")
    path = folder / "results.csv"
    pd.concat([pd.DataFrame(keys), values], axis=1).to_csv(path, index=False)
    times = []
    for _ in range(2):
        start = time.process_time()
        result = CliRunner().invoke(analyze, [str(path), "--baseline=a", "--by=cell", "--json"], catch_exceptions=False)
        times.append(time.process_time() - start)
    assert len(json.loads(result.stdout)["comparisons"]) == 3 * metrics * cells
    return min(times)


if __name__ == "__main__":
    cases = {
        "100,000 and 1,000,000 rows, 3 metrics, 10 cells": [(100_000, 3, 10), (1_000_000, 3, 10)],
        "100,000 and 1,000,000 rows, 1 metric, a cell for every 40 rows": [(100_000, 1, 2_500), (1_000_000, 1, 25_000)],
        "500 and 5,000 metrics, 200 rows": [(200, 500, 1), (200, 5_000, 1)],
    }
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for name, sizes in cases.items():
            small, large = (seconds(Path(folder), *size) for size in sizes)
            ratios.append(large / small)
            print(f"| {name} | {small:.2f} s | {large:.2f} s | {ratios[-1]:.1f} |", flush=True)
    sys.exit(0 if max(ratios[:2]) <= 12 else 1)
