"""One suite for every executor, against real parts on loopback.

EXECUTORS names the rigs to try. Those that CI leaves out are described in docs/contributing/sandbox.md.
"""

import os
import random
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import yaml
from support import executors
from support.command import events, read_json
from support.executors import wait_until

from labwright.core.files import hash_file
from labwright.sandbox import remove_tree

pytestmark = pytest.mark.slow

RIGS = {
    "local": executors.Rig,
    "ssh": executors.Ssh,
    "dask": executors.Dask,
    "folder": executors.Folder,
    "dask-local": executors.LocalDask,
    "slurm": executors.Slurm,
}
CHOSEN = os.environ.get("EXECUTORS", "local ssh dask folder dask-local").split()
# For a container: "podman=IMAGE".
SANDBOX = dict(zip(("sandbox", "image"), os.environ.get("EXECUTORS_SANDBOX", "bubblewrap").split("="), strict=False))
CONDUCTOR = Path(executors.__file__).with_name("conductor.py")


def on(*names):
    chosen = [name for name in names or RIGS if name in CHOSEN]
    return pytest.mark.parametrize(
        "rig", [pytest.param(n, marks=pytest.mark.xdist_group(n)) for n in chosen], indirect=True
    )


@pytest.fixture(scope="module")
def rigs(tmp_path_factory):
    started = {}

    def start(name):
        if name not in started:
            started[name] = RIGS[name](tmp_path_factory.mktemp(name))
            started[name].start()
        return started[name]

    yield start
    for rig in started.values():
        rig.stop()


@pytest.fixture
def rig(request, rigs):
    return rigs(request.param)


@pytest.fixture
def run_scripted(rig):
    """Starts a coordinator on the folder `source`, or resumes it. It leaves out the slow statistics."""
    started = []

    def start(**settings):
        settings = rig.settings | SANDBOX | {"jobs": 2} | settings
        variables = os.environ | rig.variables | {f"LABWRIGHT_{k.upper()}": str(v) for k, v in settings.items()}
        words = [sys.executable, CONDUCTOR, "source", "out"]
        started.append(subprocess.Popen(words, env=variables, stderr=subprocess.PIPE, encoding="utf-8"))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def write(plan, **files):
    for name, content in {"plan.yaml": yaml.safe_dump({"question": "Why?"} | plan), **files}.items():
        (path := Path("source", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def finish(process):
    errors = process.communicate(timeout=600)[1]
    assert (process.returncode, errors) == (0, ""), errors
    return read_json("out/trials.json")


MAIN = """\
import hashlib, json, os, random, six
trial = json.load(open("trial.json"))
value = random.Random(trial["seed"]).random() * trial["params"]["scale"] + len(open("data/deep/a b.txt").read())
open("outputs/value.txt", "w").write(repr(value))
json.dump({"metrics": {"value": value, "six": float(six.__version__[:4])}}, open("results.json", "w"))
"""
TOTAL = """#!/bin/sh
cat inputs/main/*/value.txt > outputs/all.txt; cp data/large.bin outputs/; ln -s /etc/passwd outputs/link
echo "{\\"metrics\\": {\\"inputs\\": $(ls inputs/main | wc -l)}}" > results.json
"""
ENDINGS = """\
import json, os, socket, sys, time
ending = json.load(open("trial.json"))["condition"]
open("outputs/partial.txt", "w").write("so far")
print("half way")
if ending == "timeout": time.sleep(600)
if ending == "memory": hoard = b"x" * 400_000_000; time.sleep(600)
if ending == "failed": sys.exit(3)
if ending == "invalid": open("results.json", "w").write("{")
if ending == "ok":
    reached = [os.path.exists(sys.argv[1]), len(socket.if_nameindex()) > 1, "LABWRIGHT_HOME" in os.environ]
    json.dump({"metrics": {"reached": sum(reached) + os.access("data/large.bin", os.W_OK)}}, open("results.json", "w"))
"""


STATUSES = ["ok", "failed", "timeout", "memory", "invalid"]
CONDITIONS = {"small": {"scale": 1}, "large": {"scale": 10}}


def large_file():
    return random.Random(0).randbytes(9 * 2**20)


@pytest.fixture
def ran(rig, run_scripted):
    """One plan's trials by experiment, and their run folder. Each rig runs it once."""
    if not hasattr(rig, "ran"):
        write_the_plan()
        trials = finish(run_scripted())
        names = ("main", "total", "ends", "killed", "flood")
        groups = {name: [t for t in trials if t["experiment"] == name] for name in names}
        rig.ran = SimpleNamespace(out=Path("out").absolute(), trials=trials, **groups)
    return rig.ran


def write_the_plan():
    main = {"id": "main", "command": "python main.py", "conditions": CONDITIONS, "seeds": 2}
    total = {"id": "total", "command": "./total.sh", "needs": ["main"]}
    ends = {"id": "ends", "command": f"python ends.py {Path.cwd() / 'source'}", "conditions": {s: {} for s in STATUSES}}
    killed = {"id": "killed", "command": "cp .checkpoint/x outputs/ || { touch .checkpoint/x; kill -9 $$; }"}
    flood = {"id": "flood", "command": "head -c 22000000 /dev/zero > outputs/x"}
    limits = {"seconds": 8, "memory_mb": 100, "output_mb": 20}
    plan = {"packages": ["six==1.16.0"], "limits": limits, "experiments": [main, total, ends, killed, flood]}
    write(plan, **{"main.py": MAIN, "total.sh": TOTAL, "ends.py": ENDINGS})
    write(plan, **{"data/deep/a b.txt": "abc", "data/large.bin": large_file(), "data/empty": ""})
    Path("source/total.sh").chmod(0o755)


@on()
def test_one_plan_gives_the_same_metrics_everywhere(ran):
    assert {(trial["condition"], trial["seed"]): trial["results"]["metrics"] for trial in ran.main} == {
        (name, seed): {"value": random.Random(seed).random() * params["scale"] + 3, "six": 1.16}
        for name, params in CONDITIONS.items()
        for seed in (0, 1)
    }


@on()
def test_the_record_says_where_a_trial_ran_and_what_it_read(rig, ran):
    assert {tuple(trial["data_read"]) for trial in ran.main} == {("data/deep/a b.txt",)}
    assert {(t["sandbox"], t["ran_on"]["executor"]) for t in ran.trials} == {(SANDBOX["sandbox"], rig.executor)}


@on()
def test_outputs_reach_the_experiment_that_needs_them_and_come_back_as_regular_files(ran):
    [total] = ran.total
    assert total["results"]["metrics"] == {"inputs": 4}
    assert set(total["files"]) == {"log.txt", "results.json", "trial.json", "outputs/all.txt", "outputs/large.bin"}
    assert (ran.out / "trials" / total["id"] / "outputs/large.bin").read_bytes() == large_file()


@on()
def test_each_ending_has_its_status(ran):
    assert {trial["condition"]: trial["status"] for trial in ran.ends} == {status: status for status in STATUSES}
    assert {trial["condition"] for trial in ran.ends if trial.get("stopped_by") == "limit"} == {"memory", "timeout"}


@on()
def test_a_killed_trial_goes_on_from_its_checkpoint(ran):
    assert [(trial["status"], trial.get("resumed")) for trial in ran.killed] == [("ok", 1)]


@on()
def test_the_plan_sets_the_output_limit(ran):
    assert "its limit of 20 MB of output" in ran.flood[0]["reason"]


@on()
def test_a_trial_reaches_no_outside_file_network_or_variable(ran):
    assert [trial["results"]["metrics"] for trial in ran.ends if trial["condition"] == "ok"] == [{"reached": 0}]


@on()
def test_a_slow_trial_reports_its_progress_and_keeps_what_it_wrote(ran):
    [stopped] = (ran.out / "trials" / trial["id"] for trial in ran.ends if trial["condition"] == "timeout")
    assert (stopped / "outputs/partial.txt").read_bytes() == b"so far"
    assert (stopped / "log.txt").read_bytes() == b"half way\n"
    assert any("Its last line: half way" in event["text"] for event in events(ran.out, "notice"))


@on("ssh", "dask", "folder", "slurm")
def test_only_what_changed_is_sent(rig, run_scripted):
    plan = {"experiments": [{"id": "main", "command": "cat data/* > outputs/all"}]}
    sent = []
    for second in ("2", "3"):
        remove_tree(Path("out"))
        write(plan, **{"data/first": "1", "data/second": second})
        [trial] = finish(run_scripted())
        assert Path("out/trials", trial["id"], "outputs/all").read_text(encoding="utf-8") == f"1{second}"
        status = (rig.home / "worker/files" / hash_file(Path("source/data/first"))).stat()
        sent.append((status.st_ino, status.st_mtime_ns))
    assert sent[0] == sent[1]


class Naps:
    """Trials that sleep until the test wakes them, so that it can strike in mid-run however slow the machine is."""

    def __init__(self, count):
        self.count, self.nap = count, f"sleep 300.{int.from_bytes(os.urandom(4))}"
        report = """sed -n 's/.*"seed": \\(.*\\)/{"metrics": {"value": \\1}}/p' trial.json > results.json"""
        write({"experiments": [{"id": "main", "command": f"{self.nap}; {report}", "seeds": count}]})

    def asleep(self):
        return [found for found in psutil.process_iter(["cmdline"]) if found.info["cmdline"] == self.nap.split()]

    def two_asleep(self):
        return wait_until(lambda: len(found := self.asleep()) == 2 and found)

    def wake_all(self, process):
        wait_until(lambda: executors.kill(*self.asleep()) or process.poll() is not None)
        trials = finish(process)
        assert [trial["results"]["metrics"] for trial in trials] == [{"value": seed} for seed in range(self.count)]
        counted = Counter(event["trial"] for event in events("out", "trial_ended") if not event["reused"])
        assert counted == dict.fromkeys(os.listdir("out/trials"), 1)  # noqa: PTH208
        assert len(counted) == self.count
        assert not self.asleep()

    def finish_one(self):
        self.two_asleep()[0].kill()
        wait_until(lambda: events("out", "trial_ended"))
        return self.two_asleep()


def no_worker_is_left(rig):
    """Of those that Labwright starts."""
    if isinstance(rig, executors.Ssh | executors.Slurm):
        wait_until(lambda: not rig.workers(), 20)


@on("local", "ssh", "dask", "folder", "slurm")
def test_after_kills_every_trial_counts_once_and_nothing_is_left(rig, run_scripted):
    naps, process = Naps(5), run_scripted()
    sleepers = naps.finish_one()

    if rig.executor != "local":
        rig.kill_a_worker(sleepers[0])
        wait_until(lambda: sleepers[0] not in naps.asleep())
        sleepers = naps.two_asleep()

    process.kill()
    process.wait()
    if rig.executor in ("ssh", "folder"):
        # Trials outlive the coordinator, and one that ends meanwhile is collected, not run again.
        sleepers[0].kill()
        wait_until(lambda: list(rig.root.glob("**/parcels/*.tar")))
        assert sleepers[1] in naps.two_asleep()
        process = run_scripted()
        wait_until(lambda: sum(not event["reused"] for event in events("out", "trial_ended")) == 2)
        assert sleepers[1] in naps.asleep()
    else:
        wait_until(lambda: not naps.asleep())
        process = run_scripted()

    naps.wake_all(process)
    no_worker_is_left(rig)


@on()
def test_a_cancel_leaves_nothing_running(rig, run_scripted):
    naps, process = Naps(4), run_scripted()
    naps.two_asleep()

    sockets = psutil.Process(process.pid).net_connections()
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} <= {"127.0.0.1"}

    process.send_signal(signal.SIGINT)

    assert (process.communicate(timeout=120)[1], process.returncode) == ("Interrupted.\n", 1)
    if rig.executor == "folder":  # its worker learns of it when the folder has been synced
        wait_until(lambda: not naps.asleep(), 20)
    assert not naps.asleep()
    no_worker_is_left(rig)
    assert not Path("out/trials").exists()


@on("ssh")
def test_trials_outlive_a_dropped_connection(rig, run_scripted):
    naps, process = Naps(3), run_scripted()
    sleepers = naps.two_asleep()

    rig.cut()
    wait_until(lambda: any("was lost" in event["text"] for event in events("out", "notice")))
    sleepers[0].kill()
    rig.serve()

    wait_until(lambda: events("out", "trial_ended"))
    assert sleepers[1] in naps.asleep()
    naps.wake_all(process)
    no_worker_is_left(rig)


@on("ssh")
def test_an_unknown_host_key_is_refused(rig, run_scripted):
    Naps(1)
    config = Path("strange config")
    known = (rig.root / "ssh_config").read_text(encoding="utf-8")
    config.write_text(known.replace("known_hosts", "no_hosts"), encoding="utf-8")

    assert "Host key verification failed" in run_scripted(ssh_config=config).communicate(timeout=120)[1]


@on("dask")
def test_a_lost_scheduler_stops_the_run_and_a_new_one_finishes_it(rig, run_scripted):
    naps, process = Naps(3), run_scripted()
    naps.finish_one()

    rig.scheduler.kill()

    assert "The connection to Dask's scheduler was lost" in process.communicate(timeout=120)[1]
    wait_until(lambda: not naps.asleep())
    rig.stop()
    (rig.root / "log.txt").unlink()
    rig.start()
    naps.wake_all(run_scripted(**rig.settings))
