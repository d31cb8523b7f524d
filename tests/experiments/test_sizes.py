"""What a trial costs and records does not grow with the files that it is given."""

import mmap
import os
import shutil
import tempfile
from pathlib import Path

from support.trials import printed, trials_of

from labwright.experiments.data import all_data_read
from labwright.experiments.executors.code_copies import CodeCopies

DONE = """; echo '{"metrics": {"one": 1}}' > results.json"""


def fill(folder, count):
    Path(folder).mkdir(parents=True)
    for number in range(count):
        Path(folder, f"{number}.txt").write_text("1\n")


def calls_of(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given, **more: calls.append(str(given[0])) or function(*given, **more))
    return calls


async def test_trials_in_turn_share_one_mirror_and_each_has_its_own_record(monkeypatch):
    fill("out/data", 5)
    linked = calls_of(monkeypatch, os, "link")
    command = "cat data/$(tr -dc 0-9 < trial.json).txt" + DONE

    trials = await trials_of({"command": command, "seeds": 3}, {"jobs": 1})

    assert [trial.data_read for trial in trials] == [["data/0.txt"], ["data/1.txt"], ["data/2.txt"]]
    assert sum(path.endswith("4.txt") for path in linked) == 1


async def test_many_opened_files_are_recorded_by_their_folder_and_listed_beside_it():
    fill("out/data/scans", 120)
    fill("out/data/unused", 1)
    Path("out/data/labels.csv").touch()

    (trial,) = await trials_of({"command": "cat data/scans/* data/labels.csv" + DONE})

    assert trial.data_read == ["data/labels.csv", "data/scans/"]
    assert len(all_data_read(trial.data_read, trial.folder(Path("out")))) == 121


async def test_a_large_file_of_the_code_is_copied_again_only_after_a_trial_changed_it(monkeypatch):
    Path("source").mkdir()
    Path("source/weights").write_bytes(bytes(60_000))
    copied = calls_of(monkeypatch, shutil, "copyfile")
    command = "tr -d '\\0' < weights | wc -c; grep -q 1 trial.json && printf x 1<> weights" + DONE

    trials = await trials_of({"command": command, "seeds": 8}, {"jobs": 1})

    assert [printed(trial) for trial in trials] == [["0"]] * 8
    # A trial may start while the last one's files are put away.
    assert sum("/code/" in path and path.endswith("weights") for path in copied) <= 4


def test_a_change_through_a_memory_map_never_reaches_the_next_trial():
    Path("source").mkdir()
    Path("source/weights").write_bytes(bytes(60_000))
    copies, seen = CodeCopies(), []

    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:  # in memory, such a write changes no time
        for work in (Path(scratch, "first"), Path(scratch, "second")):
            with copies.placed(Path("source"), work, Path(scratch)), (work / "weights").open("r+b") as file:
                weights = mmap.mmap(file.fileno(), 0)
                seen.append(weights[0])
                weights[0] += 1
                weights.close()

    assert seen == [0, 0]


async def test_without_a_sandbox_a_file_added_to_the_inputs_reaches_no_other_trial():
    first = {"id": "first", "command": "true" + DONE}
    second = {"command": "ls inputs; touch inputs/cache" + DONE, "needs": ["first"], "seeds": 2}

    _, *trials = await trials_of(second, {"jobs": 1, "sandbox": "none"}, before=[first])

    assert [printed(trial) for trial in trials] == [["first"], ["first"]]
