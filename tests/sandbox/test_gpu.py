"""What NVIDIA's driver needs of a sandbox, tried with a stand-in for it, and what stays closed all the same."""

import asyncio
from pathlib import Path

import pytest
from support.gpu_driver import install_driver
from support.sandbox_bench import Bench, attempts, python
from support.sandbox_suite import CONFINEMENT, sandbox_named, try_case
from support.trials import trials_of

import labwright
from labwright import RunFailed
from labwright.sandbox import gpu
from labwright.sandbox.gpu_self_test import self_test_gpus

KINDS = ["bubblewrap", "landlock"]
each_sandbox = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture
def gpus(tmp_path, monkeypatch):
    return install_driver(tmp_path, monkeypatch)


def try_gpu(kind, gpus):
    asyncio.run(self_test_gpus(sandbox_named(kind), gpus[:1]))


@pytest.mark.parametrize("kind", [*KINDS, "landlock-1", "none"])
def test_cuda_starts(kind, gpus):
    try_gpu(kind, gpus)


@pytest.mark.parametrize("name", [*CONFINEMENT, "ordinary_tools_work", "multiprocessing_works"])
@each_sandbox
def test_a_job_with_a_gpu_is_confined_like_any_other(kind, name):
    try_case(name, sandbox_named(kind), ["GPU-0"])


@each_sandbox
def test_only_a_job_with_a_gpu_can_name_its_threads_through_proc(kind, tmp_path):
    bench = Bench(sandbox_named(kind), tmp_path)
    command = python("""
        import os, threading
        def name():
            thread = threading.get_native_id()
            for process, mode in (("self", "wb"), (os.getpid(), "r+b")):
                with open(f"/proc/{process}/task/{thread}/comm", mode, buffering=0) as file:
                    file.write(mode.encode())
                print(open("/proc/thread-self/comm").read(), end="")
        threading.Thread(target=name).start()
    """)
    assert bench.output(f"{command}; true", gpus=["GPU-0"]) == "wb\nr+b\n"
    assert "Error" in bench.output(command)


@each_sandbox
def test_a_job_gets_its_own_card_and_the_drivers_libraries_and_nothing_beside_them(kind, gpus, tmp_path):
    (tmp_path / "lib/libprivate.so").touch()
    files = [*tmp_path.glob("dev/nvidia[!c]*"), *tmp_path.glob("lib/lib*.so"), tmp_path / "lib/libcuda.so.580.1"]
    bench, command = Bench(sandbox_named(kind), tmp_path), attempts(*(f"open('{file}')" for file in files))

    opened = {Path(line[6:-2]).name for line in bench.output(command, gpus=gpus[:1]).splitlines()}

    assert opened == {"nvidia2", "nvidia-uvm", "libcuda.so.580.1"}
    assert bench.output(command) == ""


def test_every_card_is_passed_on_where_the_driver_does_not_say_which_is_which(gpus, tmp_path):
    (tmp_path / "cards/0/information").write_text("GPU UUID: \t GPU-????????\nDevice Minor: \t 2\n", encoding="utf-8")
    assert [device.name for device in gpu.gpu_devices(gpus[:1])[:3]] == ["nvidia0", "nvidia1", "nvidia2"]


def test_requests_that_change_a_file_stay_closed_under_landlock(tmp_path):
    set_flags = (
        "import fcntl; file = open('data/a.csv'); fcntl.ioctl(file, 0x40086602, b'\\x40\\0\\x08\\0\\0\\0\\0\\0')"
    )
    assert Bench(sandbox_named("landlock"), tmp_path, ["GPU-0"]).output(attempts(set_flags)) == ""


def test_under_bubblewrap_only_the_jobs_own_processes_have_writable_files_in_proc(tmp_path):
    command = python("""
        import os
        for entry in os.scandir("/proc"):
            if not entry.is_symlink() and not os.statvfs(entry).f_flag & os.ST_RDONLY:
                print(entry.name)
    """)
    assert Bench(sandbox_named("bubblewrap"), tmp_path, ["GPU-0"]).output(f"exec {command}") == "1\n2\n"


def test_the_library_is_found_where_no_program_would_look_and_a_stub_is_passed_over(gpus, tmp_path, monkeypatch):
    (tmp_path / "stubs").mkdir()
    (tmp_path / "stubs/libcuda.so.1").touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path / "stubs"))
    monkeypatch.setattr(gpu, "LIBRARY_FOLDERS", ["/missing", str(tmp_path / "lib")])
    try_gpu("landlock", gpus)


def test_the_device_that_the_driver_makes_at_first_use_is_made_beforehand(gpus, tmp_path):
    (tmp_path / "dev/nvidia-uvm").unlink()
    (tmp_path / "bin/nvidia-modprobe").write_text(f"#!/bin/sh\ntouch {tmp_path}/dev/nvidia-uvm", encoding="utf-8")
    (tmp_path / "bin/nvidia-modprobe").chmod(0o755)
    try_gpu("bubblewrap", gpus)


def test_a_library_that_does_not_load_is_named(gpus, tmp_path):
    (tmp_path / "lib/libcuda.so.580.1").write_bytes(b"")
    with pytest.raises(RunFailed, match=r"even without a sandbox.*did not load") as failure:
        try_gpu("bubblewrap", gpus)
    assert "LD_LIBRARY_PATH" in failure.value.remedy


def test_the_sandbox_is_blamed_if_the_gpu_works_without_it(gpus, monkeypatch):
    monkeypatch.setattr("labwright.sandbox.backends.gpu_devices", lambda gpus: [])
    with pytest.raises(RunFailed, match=r"not under landlock\. cuInit gave error 100 \(CUDA_ERROR_NO_DEV") as failure:
        try_gpu("landlock", gpus)
    assert 'sandbox = "bubblewrap"' in failure.value.remedy


async def test_a_plan_whose_gpu_does_not_start_runs_no_trial(gpus, tmp_path):
    (tmp_path / "dev/nvidia2").unlink()
    with pytest.raises(RunFailed, match="cuInit gave error 100") as failure:
        await trials_of({"command": "true"}, {"sandbox": "landlock"}, limits={"gpus": 1})
    assert "/dev/nvidia*" in failure.value.remedy
    assert not list(Path("out").glob("trials/*"))


async def test_a_driver_that_does_not_answer_is_quoted_to_a_plan_that_asks_for_a_gpu(gpus, tmp_path):
    (tmp_path / "bin/nvidia-smi").write_text("#!/bin/sh\necho Driver/library version mismatch; exit 18", "utf-8")
    with pytest.raises(RunFailed, match=r"no GPU\. nvidia-smi failed.*version mismatch.*restart"):
        await trials_of({"command": "true"}, limits={"gpus": 1})


def test_the_doctor_tries_each_gpu(gpus, tmp_path, monkeypatch):
    monkeypatch.setattr("labwright.pipeline.doctor.check_pdf", lambda: "")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0,1")
    (tmp_path / "dev/nvidia1").unlink()
    good, bad = (check for check in labwright.doctor() if check.name == "GPU")
    assert (good.state, good.text) == ("ok", "Trials can use NVIDIA A100 (CUDA, 40960 MiB).")
    assert (bad.state, "CUDA_ERROR_NO_DEVICE" in bad.text) == ("warn", True)
