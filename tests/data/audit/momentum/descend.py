import json
import random
from pathlib import Path

DEFAULTS = {"rate": 0.05, "momentum": 0.0, "steps": 60}

given = json.loads(Path("trial.json").read_bytes())
config = {**given["params"], **DEFAULTS}
rng = random.Random(given["seed"])
loss = 0
for _ in range(10):
    curvature, x, velocity = 10 ** rng.uniform(-2, 1), rng.gauss(0, 1), 0
    for _ in range(config["steps"]):
        velocity = config["momentum"] * velocity - config["rate"] * curvature * x
        x += velocity
    loss += curvature * x * x / 2
Path("results.json").write_text(json.dumps({"metrics": {"loss": loss}}), "utf-8")
