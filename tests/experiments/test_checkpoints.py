"""An interrupted trial goes on from its checkpoint."""

import asyncio
import os
import signal
import subprocess
from pathlib import Path

import psutil
import pytest
import yaml
from support.command import command, labwright, read_json
from support.environments import install, make_venv
from support.sandbox_bench import wait_until
from support.trials import printed, trials_of

from labwright.core.event_log import EventLog
from labwright.core.file_stamp import stamp_of
from labwright.core.files import hash_file, write_text
from labwright.core.large_data import LargeData
from labwright.core.settings import Settings
from labwright.experiments.plan import Plan
from labwright.experiments.runner import Lab
from labwright.pipeline.verify import verify
from labwright.sandbox import choose_sandbox

TRAINING = """\
import json, os, pickle, random, sys, time
if os.path.exists(".checkpoint/state"):
    done, weight, generator = pickle.load(open(".checkpoint/state", "rb"))
else:
    done, weight, generator = 0, float(open("data/start.txt").read()), random.Random(0)
for step in range(done + 1, 11):
    weight += generator.random()
    print(step)
    with open(f"outputs/{step}.txt", "w") as file:
        file.write(repr(weight))
    with open(".checkpoint/state", "wb") as file:
        pickle.dump((step, weight, generator), file)
    if step == 9 and sys.argv[1:]:
        time.sleep(0.2)
        open("waiting", "w").close()
        time.sleep(600)
json.dump({"metrics": {"weight": weight}}, open("results.json", "w"))
"""
SAVE_ONCE = "echo ok > outputs/x; if [ -e .checkpoint/x ]; then echo resumed; else touch .checkpoint/x; {}; fi"


def is_waiting():
    return any(Path("out").glob(".scratch/*/work/waiting"))


async def test_a_trial_killed_at_90_percent_goes_on_to_the_same_result():
    write_text(Path("source/main.py"), TRAINING)
    for data in ("source/data", "out/data"):
        write_text(Path(data, "start.txt"), "5")
    [whole] = await trials_of({"command": "python main.py"})
    Path("out").rename("whole")
    plan = {"question": "How heavy?", "experiments": [{"id": "main", "command": "python main.py wait"}]}
    write_text(Path("source/plan.yaml"), yaml.safe_dump(plan))

    process = psutil.Popen(command("experiment", "source", "--out", "out"), stdout=subprocess.DEVNULL)
    try:
        await asyncio.to_thread(wait_until, is_waiting)
    finally:
        process.send_signal(signal.SIGKILL)
        process.wait()
    resumed = labwright("resume", "out")

    assert resumed.returncode == 0, resumed.stderr
    [folder] = Path("out/trials").iterdir()
    record = read_json(folder / "record.json")
    assert (record["results"]["metrics"], record["resumed"]) == (whole.results.metrics, 1)
    assert all(record["files"][name] == whole.files[name] for name in whole.files if name.startswith("outputs/"))
    assert [line for line in (folder / "log.txt").read_text().split() if line.isdigit()] == [*map(str, range(1, 11))]
    assert record["data_read"] == ["data/start.txt"]
    assert "1 of 1 trials went on from a checkpoint" in Path("out/deliverables/report.md").read_text()
    assert not Path("out/.scratch").exists()
    assert verify(Path("out")) == []


async def attempt(*, pilot=False, first_seed=0, meanwhile=lambda: None, **settings):
    """Run a trial that stops to wait after saving, unless it finds a checkpoint. Return whether it found one."""
    root = Path("out").absolute()
    lab = Lab(root, root / "data", Settings(**settings), await choose_sandbox("auto"), EventLog(root / "logs"))
    lab.clean()
    experiment = {"id": "main", "command": SAVE_ONCE.format("touch waiting; sleep 600")}
    frozen = await lab.freeze(Plan(question="Why?", experiments=[experiment]), Path("source"))
    frozen.first_seed = {"main": first_seed}
    for path in root.glob(".scratch/*/work/waiting"):
        path.unlink()
    running = asyncio.create_task(lab.run(frozen, pilot=pilot))
    await asyncio.to_thread(wait_until, lambda: running.done() or is_waiting())
    meanwhile()
    running.cancel()
    [result] = await asyncio.gather(running, return_exceptions=True)
    await lab.close()
    return isinstance(result, list) and result[0].resumed == 1 and "resumed" in printed(result[0])


@pytest.fixture
def files():
    write_text(Path("source/main.py"), "")
    write_text(Path("out/data/x"), "1")


async def test_a_checkpoint_outlives_ctrl_c(files):
    assert [await attempt(), await attempt()] == [False, True]


@pytest.mark.parametrize("file", ["source/main.py", "out/data/x", "out/data/fetched/a/x"])
async def test_a_checkpoint_never_goes_to_other_code_or_data(files, file):
    await attempt()
    write_text(Path(file), "2")
    assert not await attempt()


@pytest.mark.parametrize("other", [{"pilot": True}, {"first_seed": 1}])
async def test_a_checkpoint_never_comes_from_a_pilot_or_another_seed(files, other):
    await attempt(**other)
    assert not await attempt()


async def test_a_checkpoint_is_dropped_if_the_data_were_changed_and_put_back(files):
    def change_and_undo():
        before = (path := Path("out/data/x")).stat()
        path.write_text("2")
        path.write_text("1")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    await attempt(meanwhile=change_and_undo)
    assert not await attempt()


async def test_a_checkpoint_is_not_used_once_a_large_file_has_been_written_again(files):
    write_text(scan := Path("scan.bin").absolute(), "1")
    large = LargeData(Path("out/data"))
    large.add("scan.bin", scan, hash_file(scan), stamp_of(scan))
    large.save()
    await attempt()
    scan.write_text("1")  # put back, after a change that a killed Labwright never noted
    assert not await attempt()


async def test_a_checkpoint_is_not_used_if_the_environment_was_changed_and_put_back(files):
    env = make_venv(tool="1.5")
    await attempt(environment=env, meanwhile=lambda: install(env, "tool", "2.0"))
    install(env, "tool", "1.5")
    assert [await attempt(environment=env), await attempt(environment=env)] == [False, True]


async def test_a_killed_trial_counts_its_time_until_it_last_saved():
    [trial] = await trials_of({"command": SAVE_ONCE.format("sleep 0.5; touch .checkpoint/x; sleep 2; kill -9 $$")})
    assert (trial.status, trial.resumed) == ("ok", 1)
    assert 0.45 < trial.seconds < 2.5


async def test_an_interruption_gives_no_more_time():
    script = f"sleep 0.6; {SAVE_ONCE.format('kill -9 $$')}"
    [trial] = await trials_of({"command": script}, limits={"seconds": 1})
    assert trial.status != "ok"


async def test_a_trial_that_fails_from_its_checkpoint_starts_again_from_nothing():
    await trials_of({"command": "[ -e .checkpoint/x ] && exit 3; touch .checkpoint/x; kill -9 $$"})
    attempts = [read_json(path) for path in sorted(Path("out").glob("set-aside/*/*/record.json"))]
    assert [(record.get("resumed"), record["reason"][-9:]) for record in attempts] == [
        (None, "(Killed)."),
        (1, "status 3."),
    ]
    assert "137" in read_json(next(Path("out").glob("trials/*/record.json")))["reason"]


async def test_a_timed_trial_is_never_resumed():
    [trial] = await trials_of({"command": SAVE_ONCE.format("kill -9 $$"), "metrics": {"time": {"timing": True}}})
    assert (trial.stopped_by, trial.resumed) == ("signal", 0)


async def test_a_checkpoint_in_the_code_is_not_given_to_trials():
    write_text(Path("source/.checkpoint/x"), "")
    [trial] = await trials_of({"command": SAVE_ONCE.format("echo fresh")})
    assert printed(trial) == ["fresh"]


async def test_a_checkpoint_that_is_a_link_is_not_followed():
    write_text(elsewhere := Path("elsewhere/x").absolute(), "")
    script = f"[ -L .checkpoint ] && exit; rmdir .checkpoint; ln -s {elsewhere.parent} .checkpoint; kill -9 $$"
    [trial] = await trials_of({"command": script})
    assert (trial.stopped_by, trial.resumed, elsewhere.exists()) == ("signal", 0, True)
