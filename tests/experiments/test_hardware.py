"""The cores and GPUs that each trial gets."""

import asyncio
from pathlib import Path

import pytest
from support.executors import wait_until
from support.gpu_driver import install_driver
from support.trials import printed, trials_of

from labwright import RunFailed
from labwright.experiments.hardware import usable_cores

REPORT = """echo '{"metrics": {"time": 1}}' > results.json"""


def overlap(first, second):
    """Each printed the time at its start and at its end."""
    (a, b), (c, d) = ([float(word) for word in printed(trial)[-2:]] for trial in (first, second))
    return a < d and c < b


SPAN = "date +%s.%N; sleep 0.2; date +%s.%N"


async def test_timed_trials_have_cores_of_their_own_and_run_in_shuffled_order():
    command = f"grep Cpus_allowed_list /proc/self/status; {SPAN}; {REPORT}"
    experiment = {"command": command, "conditions": {"a": {}, "b": {}}, "seeds": 6}
    trials = await trials_of(experiment | {"metrics": {"time": {"timing": True}}}, {"jobs": 4 * len(usable_cores())})

    assert [(trial.condition, trial.seed) for trial in trials] == [(name, seed) for name in "ab" for seed in range(6)]
    assert [[int(printed(trial)[1])] for trial in trials] == [trial.ran_on.cores for trial in trials]
    assert not any(overlap(a, b) for a in trials for b in trials if a != b and a.ran_on.cores == b.ran_on.cores)
    order = "".join(trial.condition for trial in sorted(trials, key=lambda trial: float(printed(trial)[-2])))
    assert set(order[:6]) == {"a", "b"}


@pytest.fixture
def two_gpus(tmp_path, monkeypatch):
    install_driver(tmp_path, monkeypatch)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1,GPU-2")


async def test_each_trial_is_told_of_a_gpu_of_its_own(two_gpus):
    def release_in_pairs():
        for _ in range(2):
            wait_until(lambda: len(list(Path("out").glob(".scratch/*/work/waiting"))) == 2)
            for path in list(Path("out").glob(".scratch/*/work/waiting")):
                path.unlink()

    span = SPAN.replace("sleep 0.2", "touch waiting; while [ -e waiting ]; do sleep 0.02; done")
    experiment = {"command": f"echo $CUDA_VISIBLE_DEVICES; {span}; {REPORT}", "seeds": 4}
    running = trials_of(experiment, {"jobs": 4}, limits={"gpus": 1})
    trials, _ = await asyncio.gather(running, asyncio.to_thread(release_in_pairs))

    assert {printed(trial)[0][:5] for trial in trials} == {"GPU-1", "GPU-2"}
    assert not any(overlap(a, b) for a in trials for b in trials if a != b and printed(a)[0] == printed(b)[0])
    assert trials[0].ran_on.gpus == ["NVIDIA A100 (CUDA, 40960 MiB)"]
    with pytest.raises(RunFailed, match=r"asks for 3 GPU.* 2 × NVIDIA A100"):
        await trials_of(experiment, limits={"gpus": 3})
