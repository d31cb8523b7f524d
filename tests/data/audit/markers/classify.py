import json
import math
import random
from pathlib import Path

from cohort import prepare

task = json.loads(Path("trial.json").read_bytes())
patients = prepare(task["params"]["panel"])
random.Random(task["seed"]).shuffle(patients)
train, test = patients[:20], patients[20:]
centres = {}
for label in (0, 1):
    members = [markers for outcome, markers in train if outcome == label]
    centres[label] = [sum(column) / len(members) for column in zip(*members, strict=True)]
right = [outcome == min(centres, key=lambda label: math.dist(markers, centres[label])) for outcome, markers in test]
Path("results.json").write_text(json.dumps({"metrics": {"test_accuracy": sum(right) / len(right)}}), "utf-8")
