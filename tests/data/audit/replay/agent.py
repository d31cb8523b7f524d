import json
import math
import random
import statistics
from pathlib import Path


class Agent:
    def __init__(self, priority, seed):
        self.rng = random.Random(seed)
        self.capacity = 160 + 45 * priority
        self.pace = 0.02 * (1 + priority)
        self.episodes = 0

    def run_episode(self):
        self.episodes += 1
        progress = 1 - math.exp(-self.pace * self.episodes)
        return self.capacity * progress + self.rng.gauss(0, 12)


setup = json.loads(Path("trial.json").read_bytes())
agent = Agent(setup["params"]["priority"], setup["seed"])
returns = [agent.run_episode() for _ in range(200)]
print("episodes:", agent.episodes)
Path("results.json").write_text(json.dumps({"metrics": {"final_return": statistics.mean(returns[-20:])}}), "utf-8")
