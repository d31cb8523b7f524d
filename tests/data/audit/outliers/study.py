import json
import random
import statistics
from pathlib import Path

TARGET = 0.8731

cell = json.loads(Path("trial.json").read_bytes())
rng = random.Random(cell["seed"])
estimate = {"mean": statistics.fmean, "median": statistics.median}[cell["params"]["estimator"]]


def reading():
    spread = 0.2 if rng.random() < cell["params"]["wild_share"] else 0.02
    return TARGET + rng.gauss(0, spread)


errors = [estimate([reading() for _ in range(25)]) - TARGET for _ in range(200)]
rmse = statistics.fmean(error**2 for error in errors) ** 0.5
Path("results.json").write_text(json.dumps({"metrics": {"rmse": rmse, "true_centre": TARGET}}), "utf-8")
