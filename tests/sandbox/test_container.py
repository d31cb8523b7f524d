"""The sandboxes' suite, on a container: TEST_CONTAINER=podman=IMAGE pytest tests/sandbox/test_container.py"""

import asyncio
import os
from pathlib import Path

import pytest
from support.sandbox_bench import SECRET, Bench
from support.sandbox_suite import CASES, try_case

from labwright.core.errors import RunFailed
from labwright.experiments.environment import build, resolve
from labwright.sandbox import JobLimits, SandboxJob, choose_sandbox

pytestmark = pytest.mark.container

ENGINE, _, IMAGE = os.environ.get("TEST_CONTAINER", "").partition("=")
# See "Containers" in docs/machines.md. The executors' suite shows that no process survives Labwright's death.
DIFFERENT = {
    "no_privileges",
    "no_variable_is_inherited",
    "home_and_tmpdir_are_thrown_away",
    "nothing_survives_the_death_of_labwright",
}


@pytest.fixture(scope="module")
def container():
    return asyncio.run(choose_sandbox(ENGINE, IMAGE))


@pytest.mark.parametrize("name", [name for name in CASES if name not in DIFFERENT])
def test_conformance(name, container):
    try_case(name, container)


def test_a_job_has_no_capability_and_none_of_our_variables(container, tmp_path, monkeypatch):
    for name in ("SANDBOX_TEST_KEY", "https_proxy"):
        monkeypatch.setenv(name, SECRET)
    printed = Bench(container, tmp_path).output("env; cat /proc/1/environ; cat /proc/self/status")
    assert SECRET not in printed
    assert "CapEff:\t0000000000000000" in printed


def test_a_job_cannot_end_or_speak_for_its_first_process(container, tmp_path):
    forged = """{"code": 0, "timed_out": false, "memory": 0, "processes": 0, "written": 0, "seconds": 0}"""
    command = f"echo '{forged}' > /proc/1/fd/1; kill -9 1; kill -INT 1; kill -STOP 1; sleep 20"
    assert Bench(container, tmp_path).run(command, seconds=1).status == "timeout"


@pytest.mark.micromamba
async def test_wheels_their_scripts_and_programs_work_in_the_image(container):
    environment = await build(await resolve(["numpy", "conda-forge::jq"], python=container.python), container)
    Path("a, b").mkdir()
    command = "python -c 'import numpy; print(numpy.eye(3).sum())'; numpy-config --version; jq -n 1+1"
    given = {"readable": environment.readable, "variables": environment.variables(1)}
    await container.run(SandboxJob(command, Path("a, b"), Path("log"), JobLimits(60, 500), **given))

    total, version, two = Path("log").read_text(encoding="utf-8").split()
    assert (total, two) == ("3.0", "2")
    assert (environment.folder / f"lib/numpy-{version}.dist-info").exists()
    assert list(environment.folder.glob("lib/numpy/__pycache__/*.pyc"))


async def test_an_image_that_cannot_be_had_is_an_error(tmp_path):
    (tmp_path / "broken").touch()
    with pytest.raises(RunFailed, match="The container broke down"):
        await choose_sandbox(ENGINE, str(tmp_path / "broken"))
