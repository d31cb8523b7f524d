import json
import random
from pathlib import Path

settings = json.loads(Path("trial.json").read_bytes())
rng = random.Random(settings["seed"])


def accuracy(train, cases, k):
    def vote(point):
        def distance(example):
            return sum(abs(a - b) ** settings["params"]["power"] for a, b in zip(point, example[0], strict=True))

        return 2 * sum(label for _, label in sorted(train, key=distance)[:k]) > k

    return sum(vote(point) == label for point, label in cases) / len(cases)


sample = [([rng.gauss(2.5 * label, 1) for _ in range(2)], label) for label in [0, 1] * 50]
train, validation, test = sample[:40], sample[40:70], sample[70:]
k = max((1, 3, 5), key=lambda k: accuracy(train, validation, k))
scores = {"accuracy": accuracy(train, test, k), "test_size": len(test)}
Path("results.json").write_text(json.dumps({"metrics": scores}), "utf-8")
