import json
import random
from pathlib import Path

game = json.loads(Path("trial.json").read_bytes())
random.seed(game["seed"])
means = [random.gauss(0, 1) for _ in range(8)]
pulls, worth, regret = [0] * 8, [0.0] * 8, 0
for _ in range(400):
    arm = random.randrange(8) if random.random() < game["params"]["epsilon"] else worth.index(max(worth))
    reward = means[arm] + random.gauss(0, 1)
    pulls[arm] += 1
    worth[arm] += (reward - worth[arm]) / pulls[arm]
    regret += max(means) - means[arm]
Path("results.json").write_text(json.dumps({"metrics": {"regret": regret}}), "utf-8")
