"""Times trivial trials, sandboxed and recorded, against the bare Python process and against Snakemake.

Usage: python benchmarks/trials.py [SNAKEMAKE]

SNAKEMAKE is that program, by default the one on the PATH. Without it, that comparison is left out. To get one:
uv venv /tmp/snakemake && uv pip install --python /tmp/snakemake snakemake
"""

import asyncio
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from labwright.core.event_log import EventLog
from labwright.core.settings import Settings
from labwright.experiments.plan import Plan
from labwright.experiments.runner import Lab
from labwright.sandbox import choose_sandbox

MAIN = """\
import json
seed = json.load(open("trial.json"))["seed"]
json.dump({"metrics": {"value": seed}}, open("results.json", "w"))
"""
SNAKEFILE = """\
rule all:
    input: expand("trials/{seed}/results.json", seed=range(config["trials"]))

rule trial:
    input: "trials/{seed}/trial.json"
    output: "trials/{seed}/results.json"
    shell: "cd trials/{wildcards.seed} && {config[python]} ../../main.py"
"""
TRIALS, MANY, CHAINED, CORES, REPEATS = 50, 500, 30, 2, 3


@contextmanager
def code_folder():
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "source")).mkdir()
        (source / "main.py").write_text(MAIN, encoding="utf-8")
        yield source


def plan_of(trials, *, chained=False):
    first = {"id": "first", "command": "python main.py", "seeds": trials}
    second = first | {"id": "second", "needs": ["first"]}
    return {"question": "How fast?", "experiments": [first, second] if chained else [first]}


def timed(*words, **options):
    started = time.perf_counter()
    done = subprocess.run([*map(str, words)], capture_output=True, text=True, check=False, **options)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - started


def bare(python):
    with code_folder() as source:
        (source / "trial.json").write_text('{"seed": 0}', encoding="utf-8")
        started = time.perf_counter()
        for _ in range(TRIALS):
            subprocess.run([python, "main.py"], cwd=source, check=True)
        return time.perf_counter() - started


async def recorded(plan, jobs):
    """Seconds from the frozen code to the last trial's record, and the Python that the trials ran on."""
    with code_folder() as source:
        root = source.with_name("run")
        lab = Lab(root, root / "data", Settings(jobs=jobs), await choose_sandbox("auto"), EventLog(root / "logs", None))
        frozen = await lab.freeze(Plan.model_validate(plan), source)
        started = time.perf_counter()
        done = await lab.run(frozen)
        seconds = time.perf_counter() - started
        if failed := [trial.reason for trial in done if trial.status != "ok"]:
            sys.exit(failed[0])
        return seconds, (await lab.environment(frozen.environment)).folder / "bin" / "python"


def seconds_for(plan):
    return asyncio.run(recorded(plan, CORES))[0]


def whole_command():
    """Seconds for all of `labwright experiment`: its start, the trials, the statistics, the figure and the report."""
    with code_folder() as source:
        (source / "plan.yaml").write_text(json.dumps(plan_of(MANY)), encoding="utf-8")
        options = ("--out", source.with_name("run"), "--jobs", CORES)
        return timed(sys.executable, "-m", "labwright", "experiment", source, *options)


def with_snakemake(program, python):
    """Seconds for the same commands. Their folders and trial.json are made beforehand, outside its time."""
    with code_folder() as source:
        (source / "Snakefile").write_text(SNAKEFILE, encoding="utf-8")
        for seed in range(MANY):
            (folder := source / "trials" / str(seed)).mkdir(parents=True)
            (folder / "trial.json").write_text(json.dumps({"seed": seed}), encoding="utf-8")
        options = ("--cores", CORES, "--quiet", "all", "--config", f"trials={MANY}", f"python={python}")
        return timed(program, *options, cwd=source, env=os.environ | {"XDG_CACHE_HOME": str(source.parent)})


def main(snakemake="snakemake"):
    rows = []
    for _ in range(REPEATS):
        one, python = asyncio.run(recorded(plan_of(TRIALS), 1))
        rows.append((bare(python), one, seconds_for(plan_of(TRIALS)), seconds_for(plan_of(CHAINED, chained=True))))
    plain, one, two, chained = map(statistics.median, zip(*rows, strict=True))
    print(f"A bare process: {plain / TRIALS * 1000:.1f} ms. A trial: {one / TRIALS * 1000:.1f} ms.")
    print(f"Two at a time give {one / two:.2f} times the rate.")
    ratios = [
        ("A trial, against the bare process", one / plain, 2.2),
        ("Ten times the trials", seconds_for(plan_of(10 * TRIALS)) / two, 11),
        ("Ten times the chained trials", seconds_for(plan_of(10 * CHAINED, chained=True)) / chained, 11),
    ]
    if program := shutil.which(snakemake):
        ours, theirs = whole_command(), with_snakemake(Path(program).absolute(), python)
        print(f"{MANY} trials on {CORES} cores: Labwright {ours:.1f} s, Snakemake {theirs:.1f} s.")
        ratios.append(("Labwright, against Snakemake", ours / theirs, 1))
    else:
        print(f"There is no program {snakemake}, so Snakemake was not compared.")
    for name, ratio, target in ratios:
        print(f"{name}: {ratio:.2f} times as long (target: {target} or less)")
    sys.exit(any(ratio > target for _, ratio, target in ratios))


if __name__ == "__main__":
    main(*sys.argv[1:])
