"""Counting memory at the awkward moments, and where the kernel will not compare processes, as in most containers."""

import os
import subprocess
import sys

import pytest

if sys.platform != "linux":
    pytest.skip("the sandboxes need Linux", allow_module_level=True)

from support.sandbox_suite import sandbox_named, try_case

from labwright.sandbox import process_meter

TWINS = """
import os, sys
held = b'x' * 60_000_000
if not os.fork():
    print(os.getpid(), flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("name", ["starting_programs_does_not_double_the_memory", "copies_that_look_alike_each_count"])
def test_memory_is_counted_without_kcmp(name, monkeypatch):
    monkeypatch.setattr(process_meter, "KCMP", {})
    try_case(name, sandbox_named("none"))


def test_a_process_that_ends_in_mid_count_does_not_leave_its_share_twice(monkeypatch):
    def read_then_end(file, read=process_meter._fields):
        fields = read(file)
        if str(file) == f"/proc/{parent.pid}/smaps_rollup":
            parent.kill()
            os.waitid(os.P_PID, parent.pid, os.WEXITED | os.WNOWAIT)
        return fields

    monkeypatch.setattr(process_meter, "_fields", read_then_end)
    with subprocess.Popen([sys.executable, "-S", "-c", TWINS], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert 60e6 < process_meter.memory_held([parent.pid, int(parent.stdout.readline())]) < 85e6
    assert parent.returncode == -9
