"""The sandboxes' suite, on a container: TEST_CONTAINER=podman=IMAGE pytest tests/sandbox/test_container.py"""

import asyncio
import os
import shutil
from pathlib import Path

import pytest
from support.command import labwright, pdf_text, read_json
from support.sandbox_bench import SECRET, Bench
from support.sandbox_suite import CASES, try_case

from labwright.core.env import home
from labwright.core.errors import RunFailed
from labwright.experiments.environment import build, resolve
from labwright.experiments.hardware import survey
from labwright.sandbox import JobLimits, SandboxJob, choose_sandbox
from labwright.sandbox.backends import VirtualMachine

pytestmark = pytest.mark.container

ENGINE, _, IMAGE = os.environ.get("TEST_CONTAINER", "").partition("=")
# See "Containers" in docs/contributing/sandbox.md. The executors' suite shows that no process survives our death.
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


def test_the_demo_runs():
    result = labwright("demo", "--out", "run", variables={"LABWRIGHT_SANDBOX": ENGINE, "LABWRIGHT_IMAGE": IMAGE})

    assert result.returncode == 0, result.stderr
    records = [read_json(path) for path in Path("run/trials").glob("*/record.json")]
    assert {(record["sandbox"], record["status"]) for record in records} == {(ENGINE, "ok")}
    assert "replayed from a recording" in pdf_text("run/deliverables/paper.pdf")


@pytest.fixture(scope="module")
def as_on_a_mac(tmp_path_factory):
    """The engine seems to run in another machine, and like Colima's is refused our system's temporary folder."""
    if ENGINE == "apptainer":
        pytest.skip("Apptainer has no virtual machine")
    program = tmp_path_factory.mktemp("engine") / ENGINE
    refusal = 'case "$*" in *source=/tmp/lw-*|*source=/tmp/labwright-*) echo "not shared" >&2; exit 125;; esac'
    program.write_text(f'#!/bin/sh\n{refusal}\nexec {shutil.which(ENGINE)} "$@"', encoding="utf-8")
    program.chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")
        patch.setattr("labwright.sandbox.container.BOOT_ID", program.with_name("missing"))
        return asyncio.run(choose_sandbox(ENGINE, IMAGE))


@pytest.mark.parametrize(
    "name", ["multiprocessing_works", "output_is_limited_wherever_it_goes", "shared_memory_counts"]
)
def test_conformance_in_a_virtual_machine(name, as_on_a_mac):
    try_case(name, as_on_a_mac)


def test_a_virtual_machine_has_its_own_private_places_and_gets_temporary_folders_from_home(as_on_a_mac, tmp_path):
    command = 'stat -fc %T /tmp /dev/shm; cp /bin/true "$HOME"; "$HOME/true"'
    assert Bench(as_on_a_mac, tmp_path).output(command) == "tmpfs\ntmpfs\n"
    with as_on_a_mac.temporary_folder() as folder:
        assert folder.is_relative_to(home())


def test_cores_and_memory_are_those_of_the_engines_machine(container, as_on_a_mac, monkeypatch):
    assert container.virtual_machine is None
    assert as_on_a_mac.virtual_machine.memory_mb // 4 == survey(container).memory_mb
    monkeypatch.setattr(as_on_a_mac, "virtual_machine", VirtualMachine(list(range(37)), 2000))
    assert (survey(as_on_a_mac).cores, survey(as_on_a_mac).memory_mb) == (37, 1500)


async def test_a_docker_that_maps_users_as_a_rootless_one_does_can_write_the_jobs_folder(tmp_path, monkeypatch):
    """Podman takes Docker's arguments, and maps users as Docker does, with root or without."""
    if ENGINE == "apptainer":
        pytest.skip("Apptainer takes other arguments")
    (tmp_path / "docker").write_text(f'#!/bin/sh\nexec {shutil.which(ENGINE)} "$@"', encoding="utf-8")
    (tmp_path / "docker").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    bench = Bench(await choose_sandbox("docker", IMAGE), tmp_path)
    assert (await bench.sandbox.run(bench.job("touch made"))).status == "ok"
    assert (bench.folder / "made").stat().st_uid == os.getuid()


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
