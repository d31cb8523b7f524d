import json
import math
import random
from pathlib import Path

COOLING = 0.99725
the_map = random.Random(42)
TOWNS = [(the_map.random(), the_map.random()) for _ in range(25)]


def length(tour):
    return sum(math.dist(tour[i - 1], town) for i, town in enumerate(tour))


request = json.loads(Path("trial.json").read_bytes())
tour = [TOWNS[0]]
while len(tour) < len(TOWNS):
    tour.append(min((town for town in TOWNS if town not in tour), key=lambda town: math.dist(town, tour[-1])))
rng = random.Random(request["seed"])
for move in range(request["params"]["moves"]):
    i, j = sorted(rng.sample(range(len(tour)), 2))
    other = tour[:i] + tour[i : j + 1][::-1] + tour[j + 1 :]
    if length(other) - length(tour) < rng.expovariate(1) * 0.1 * COOLING**move:
        tour = other
summary = {"length": length(tour), "towns": len(TOWNS), "cooling": COOLING}
Path("results.json").write_text(json.dumps({"metrics": summary}), "utf-8")
