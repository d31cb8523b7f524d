import json
import random
from pathlib import Path

TRUE_SLOPE = 2


def learn(limit, rng):
    slope, clipped = 0, 0
    for _ in range(500):
        x = rng.gauss(0, 1)
        y = TRUE_SLOPE * x + rng.choice((-1, 1)) * rng.paretovariate(1.5)
        gradient = (slope * x - y) * x
        bounded = max(-limit, min(limit, gradient))
        clipped += bounded != gradient
        slope -= 0.02 * gradient
    print("clipped steps:", clipped)
    return slope


job = json.loads(Path("trial.json").read_bytes())
slope = learn(job["params"]["limit"], random.Random(f"{job['seed']}/{job['condition']}"))
Path("results.json").write_text(json.dumps({"metrics": {"slope_error": abs(slope - TRUE_SLOPE)}}), "utf-8")
