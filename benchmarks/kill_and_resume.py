"""Kills the demo at 20 seeded moments, each in a run of its own, and resumes it.

The tests deal the same number of kills to one run, which is quicker.
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.command import command, events
from support.killing import results, run_with_kills, steps

with tempfile.TemporaryDirectory() as scratch:
    whole = Path(scratch, "whole")
    subprocess.run(command("demo", "--out", whole), check=True, capture_output=True)
    rng = random.Random(1)
    for step in sorted(rng.sample(range(1, steps(whole) - 3), 20)):
        run = Path(scratch, f"killed-{step}")
        kills = run_with_kills(run, [(step, rng.uniform(0, 0.3))])
        same = results(run) == results(whole) and len(events(run, "model_call")) == len(events(whole, "model_call"))
        print(
            f"after step {step} of {steps(whole)}: {kills} kill, {'same' if same else 'DIFFERENT'} results", flush=True
        )
        if not same:
            sys.exit(1)
