import csv
import json
import math
import statistics
from pathlib import Path

from units import to_si

with Path("data/timings.csv").open(encoding="utf-8") as file:
    swings = [(float(row["length_cm"]) / 100, float(row["period_s"])) for row in csv.DictReader(file)]
values = [4 * math.pi**2 * length / period**2 for length, period in swings]
g = to_si(statistics.mean(values))
half = 2.2 * statistics.stdev(values) / math.sqrt(len(values))
estimate = {"value": g, "ci": [g - half, g + half], "unit": "m/s^2", "method": "mean over lengths, t interval"}
Path("results.json").write_text(json.dumps({"estimates": {"g": estimate}}), "utf-8")
