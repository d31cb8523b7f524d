"""Times how commands start, as ratios to the first release: python benchmarks/startup.py [--demo]

Both trees run on the same small inputs, with compiled bytecode and this environment's libraries, in turns. Each time is
the least of five: user and system CPU with all child processes, and wall time. `--help` must take under 0.3 s, and with
`--demo` the demo, with its packages cached, under 60 s.
"""

import compileall
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "240b451"
TARGETS = {
    "status finished": 0.5,
    "analyze results.csv --baseline baseline": 0.5,
    "check paper.md --results results.csv": 0.5,
    "verify finished": 0.5,
    "export finished --venue article": None,
}


def timed(command: str, place: Path, source: Path = ROOT / "src") -> tuple[float, float]:
    """Run a command of the Labwright under `source`, and return its CPU and wall seconds."""
    variables = os.environ | {"PYTHONPATH": str(source), "LABWRIGHT_HOME": str(place / "home")}
    words, started = [sys.executable, "-m", "labwright", *command.split()], time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(words, cwd=place, env=variables, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"`{command}` ended with {process.returncode}. {errors.read().decode()}")
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - started


def lay_out(place: Path) -> None:
    """Write a table of 16 rows, a paper of one sentence, and the finished study that the release stored."""
    place.mkdir(parents=True)
    subprocess.run(["tar", "xf", ROOT / f"tests/data/released/{RELEASE}.tar.xz", "finished"], cwd=place, check=True)
    noise, means = random.Random(1), {"baseline": 0.8, "ours": 0.85}
    rows = [f"{name},{seed},{noise.gauss(mean, 0.003):.4f}" for name, mean in means.items() for seed in range(8)]
    (place / "results.csv").write_text("\n".join(["condition,seed,accuracy", *rows]))
    (place / "paper.md").write_text("Ours reaches an accuracy of 0.85, and baseline an accuracy of 0.80.")


def main(scratch: Path) -> list[str]:
    """Print the times, and return the commands that miss their targets."""
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "x"], input=archive, cwd=scratch, check=True)
    trees = {scratch / "then": scratch / "src", scratch / "now": ROOT / "src"}
    for place, source in trees.items():
        compileall.compile_dir(source, quiet=2)
        lay_out(place)
    missed = []
    print(f"{'':8}{'CPU then':>10}{'now':>6}{'ratio':>7}{'wall then':>12}{'now':>6}{'ratio':>7}{'target':>8}")
    for command, target in TARGETS.items():
        turns = [[value for tree in trees.items() for value in timed(command, *tree)] for _ in range(5)]
        old_cpu, old_wall, cpu, wall = map(min, zip(*turns, strict=True))
        name, walls = command.split()[0], f"{old_wall:12.2f}{wall:6.2f}{wall / old_wall:7.2f}"
        print(f"{name:8}{old_cpu:10.2f}{cpu:6.2f}{cpu / old_cpu:7.2f}{walls}{target or '':>8}", flush=True)
        missed += [name] if target and cpu > target * old_cpu else []
    limits = {"--help": (0.3, 10)} | ({"demo --out demo": (60, 3)} if "--demo" in sys.argv else {})
    for command, (limit, repeats) in limits.items():
        times = []
        for _ in range(1 + repeats):
            times.append(timed(command, scratch)[1])
            shutil.rmtree(scratch / "demo", ignore_errors=True)
        print(f"{command.split()[0]}: median {(median := statistics.median(times[1:])):.2f} s; target {limit} s")
        missed += [command] if median >= limit else []
    return missed


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        misses = main(Path(folder))
    sys.exit(f"Missed: {', '.join(misses)}." if misses else None)
