import functools
import json
import random
import time
from pathlib import Path

SIZE = 8
terrain = random.Random(1)
COST = [[terrain.random() for _ in range(SIZE)] for _ in range(SIZE)]


def cheapest(row, column):
    before = [cheapest(r, c) for r, c in ((row - 1, column), (row, column - 1)) if min(r, c) >= 0]
    return COST[row][column] + min(before, default=0)


if json.loads(Path("trial.json").read_bytes())["params"]["cache"]:
    cheapest = functools.cache(cheapest)
start = time.perf_counter()
cost = cheapest(SIZE - 1, SIZE - 1)
measured = {"seconds": time.perf_counter() - start, "path_cost": cost}
Path("results.json").write_text(json.dumps({"metrics": measured}), "utf-8")
