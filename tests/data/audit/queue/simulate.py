import json
import random
from pathlib import Path


def mean_wait(shortest, customers=600, seed=42):
    rng = random.Random(seed)
    free_at, now, waited = [0.0] * 3, 0.0, 0.0
    for _ in range(customers):
        now += rng.expovariate(2.4)
        server = free_at.index(min(free_at)) if shortest else rng.randrange(3)
        start = max(now, free_at[server])
        waited += start - now
        free_at[server] = start + rng.expovariate(1)
    return waited / customers


run = json.loads(Path("trial.json").read_bytes())
random.seed(run["seed"])
Path("results.json").write_text(json.dumps({"metrics": {"wait": mean_wait(**run["params"])}}), "utf-8")
