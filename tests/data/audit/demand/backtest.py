import json
from pathlib import Path

FIRST_DAY = 7


def mean_absolute_error(actual, forecast):
    return abs(sum(a - f for a, f in zip(actual, forecast, strict=True))) / len(actual)


lag = json.loads(Path("trial.json").read_bytes())["params"]["lag"]
demand = [float(line.split(",")[1]) for line in Path("data/demand.csv").read_text("utf-8").splitlines()[1:]]
forecast = [demand[day - lag] for day in range(FIRST_DAY, len(demand))]
mae = mean_absolute_error(demand[FIRST_DAY:], forecast)
Path("results.json").write_text(json.dumps({"metrics": {"mae": mae}}), "utf-8")
