import json
import math
import statistics
from pathlib import Path

HANDBOOK_SECONDS = 153.12

rows = [line.split(",") for line in Path("data/counts.csv").read_text("utf-8").splitlines()[1:]]
times, logs = [float(time) for time, _ in rows], [math.log(float(count)) for _, count in rows]
slope, intercept = statistics.linear_regression(times, logs)
residuals = [log - intercept - slope * time for time, log in zip(times, logs, strict=True)]
Path("outputs/residuals.json").write_text(json.dumps(list(zip(times, residuals, strict=True))), "utf-8")
half_lives = {
    "half_life": {"value": -math.log(2) / slope, "unit": "s", "method": "least squares on log counts"},
    "handbook_half_life": {"value": HANDBOOK_SECONDS, "unit": "s", "method": "reference value, not measured here"},
}
Path("results.json").write_text(json.dumps({"estimates": half_lives}), "utf-8")
