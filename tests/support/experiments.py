"""A small `labwright experiment` on one data file, whose trials a test can hold, kill or disturb."""

import csv
import json
import signal
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import yaml
from support.speed import slow

from labwright.pipeline.start import new_experiment

MAIN = """\
import json, os, signal, sys
seed = json.load(open("trial.json"))["seed"]
{before}
json.dump({{"metrics": {{"total": sum(map(float, open("data/doses.csv"))) + seed}}}}, open("results.json", "w"))
"""
WAIT = """\
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
if seed == 1:
    print("waiting", os.urandom(4).hex(), flush=True)
    signal.sigwait([signal.SIGUSR1])
"""
RIGHT = [("ok", "6.0"), ("ok", "7.0"), ("ok", "8.0")]


@slow
def create(before="", out="out"):
    source = Path("source")
    (source / "data").mkdir(parents=True, exist_ok=True)
    (source / "data/doses.csv").write_text("1\n2\n3\n")
    (source / "main.py").write_text(MAIN.format(before=before))
    plan = {"question": "How much?", "experiments": [{"id": "main", "command": "python main.py", "seeds": 3}]}
    (source / "plan.yaml").write_text(yaml.safe_dump(plan))
    return new_experiment(source, Path(out), [], None, jobs=1).root


def totals(root):
    with (root / "deliverables/results_table.csv").open(encoding="utf-8", newline="") as file:
        return [(row["status"], row.get("total", "")) for row in csv.DictReader(file)]


def notices(root):
    events = map(json.loads, (root / "logs/tool_calls.jsonl").read_bytes().splitlines())
    return " ".join(event["text"] for event in events if event["kind"] == "notice")


def _logs(root):
    try:
        return list(root.glob(".scratch/*/log.txt"))
    except FileNotFoundError:  # the run has just removed that folder
        return []


@contextmanager
def meddling(root, *acts):
    """Each time that a trial waits, call the next act with its process. A trial that is still alive then goes on."""
    stop, seen, acts = threading.Event(), set(), list(acts)

    def attend():
        while not stop.wait(0.02):
            for log in _logs(root):
                with suppress(OSError, psutil.Error, StopIteration):
                    if (text := log.read_text()).endswith("\n") and text not in seen:
                        seen.add(text)
                        own = psutil.Process().children(recursive=True)
                        trial = next(process for process in own if process.cmdline()[1:] == ["main.py"])
                        if not acts or acts.pop(0)(trial) != "ended":
                            trial.send_signal(signal.SIGUSR1)

    thread = threading.Thread(target=attend)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
