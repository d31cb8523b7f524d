"""What holds for a job whatever its sandbox."""

import asyncio
import errno
import os

import psutil
import pytest
from support.sandbox_bench import Bench, wait_until

from labwright.core.errors import BadInput
from labwright.sandbox import Sandbox


@pytest.fixture
def bench(tmp_path):
    return Bench(Sandbox(), tmp_path)


def test_a_job_that_is_badly_described_is_refused(bench):
    for changes, cause in [
        ({"inputs": {"..": bench.data}}, "cannot name an input"),
        ({"inputs": {"data": bench.root / "missing"}}, "is not a folder"),
        ({"inputs": {"data": bench.folder}}, "could change"),
        ({"log": bench.folder / "log"}, "could change"),
        ({"readable": [bench.root / "missing"]}, "does not exist"),
    ]:
        with pytest.raises(BadInput, match=cause):
            bench.run("true", **changes)


@pytest.mark.parametrize("command", ["echo \0", "#" * 200_000], ids=["null", "long"])
def test_a_command_that_no_shell_can_take_fails(bench, command):
    assert "null character or is longer" in bench.run(command).reason


def test_a_command_longer_than_a_pipe_arrives_whole(bench):
    assert bench.output(f"printf {'α' * 60_000} | wc -c").strip() == "120000"


async def test_a_job_can_be_cancelled_as_it_starts(bench):
    for delay in (0, 0.002, 0.01, 0.03):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(bench.sandbox.run(bench.job(f"{bench.nap}; touch late", seconds=60)), delay)
        assert (bench.nappers(), list(bench.folder.iterdir())) == ([], [])


def test_jobs_go_on_after_the_process_that_forks_their_supervisors_was_killed(bench):
    before = set(psutil.Process().children())
    bench.run("true")
    [server] = set(psutil.Process().children()) - before
    server.kill()
    wait_until(lambda: server.status() == psutil.STATUS_ZOMBIE)
    assert bench.output("echo again").strip() == "again"


def test_a_crash_names_its_signal(bench):
    assert bench.run("kill -SEGV $$").reason.startswith("The command exited with status 139 (Segmentation fault")


async def test_jobs_in_one_folder_take_turns(bench):
    job = bench.job("mkdir busy && sleep 0.1 && cat data/a.csv && rmdir busy")
    outcomes = await asyncio.gather(*(bench.sandbox.run(job) for _ in range(3)))
    assert [outcome.status for outcome in outcomes] == ["ok"] * 3


def test_inputs_that_cannot_be_linked_are_copied(bench, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EXDEV, "another file system")

    monkeypatch.setattr(os, "link", refuse)
    assert bench.run("grep -q c.csv data/deep/c.csv").opened == ("data/deep/c.csv",)
