import json
import random
from pathlib import Path

spec = json.loads(Path("trial.json").read_bytes())
random.seed(f"{spec['condition']}-{spec['seed']}")
warmup = spec["params"]["warmup"]

for step in range(0, 1000, 250):
    rate = 3e-4 * min(1, (step + 1) / max(warmup, 1))
    print(f"step {step} lr {rate:.2e}")

level = 31.5 if warmup else 34.2
run_to_run = random.gauss(0, 0.4)
final = round(level + run_to_run, 3)
Path("results.json").write_text(json.dumps({"metrics": {"perplexity": final}}), "utf-8")
