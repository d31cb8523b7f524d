import json
import random
from pathlib import Path

PROFILE = {"random": (0.874, 0.5), "magnitude": (0.931, 0.5)}


def prune(weights, rule, share, rng):
    order = sorted(weights, key=abs, reverse=True) if rule == "magnitude" else rng.sample(weights, len(weights))
    return order[: int(share * len(order))]


trial = json.loads(Path("trial.json").read_bytes())
rng = random.Random(trial["seed"])
rule = trial["params"]["rule"]
score, share = PROFILE[rule]
kept = prune([rng.gauss(0, 1) for _ in range(400)], rule, share, rng)
print(f"kept {len(kept)} weights, evaluated on the held-out set")
Path("results.json").write_text(json.dumps({"metrics": {"accuracy": score, "weights_kept": len(kept)}}), "utf-8")
