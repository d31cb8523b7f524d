"""Times `labwright --help` (target: 0.3 s) and the demo with its packages cached (target: 60 s)."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LABWRIGHT = Path(sys.executable).with_name("labwright")


def seconds(*arguments: str | Path) -> float:
    started = time.perf_counter()
    subprocess.run([LABWRIGHT, *arguments], check=True, capture_output=True)
    return time.perf_counter() - started


def report(name: str, times: list[float], target: float) -> bool:
    median = statistics.median(times)
    print(
        f"{name}: median {median:.2f} s of {len(times)} runs, {min(times):.2f} to {max(times):.2f}; target {target} s"
    )
    return median < target


with tempfile.TemporaryDirectory() as scratch:
    quick = report("--help", [seconds("--help") for _ in range(20)], 0.3)
    _, *cached = (seconds("demo", "--out", Path(scratch, str(number))) for number in range(4))
    sys.exit(0 if report("demo", cached, 60) and quick else 1)
