"""The first process in a container: runs the job, holds it to its limits, and reports on standard output.

The job can neither signal nor outlive it, whatever the engine and its rights over control groups. The end of its input
means "stop", or that Labwright has died. It runs on the image's own Python, from 3.8 on, with only `process_meter`.
"""

from __future__ import annotations

import ctypes
import json
import os
import resource
import select
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from labwright.sandbox.process_meter import BLOCK, INTERVAL, MemoryMeter, nameless_bytes, next_measurement

PR_SET_DUMPABLE = 4


def main(spec: dict[str, Any]) -> None:
    if os.getpid() != 1:
        sys.exit("The container has no process namespace of its own.")
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)  # or the job could write our report through /proc
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a first process gets only the signals that it handles
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (spec["written"] + 1,) * 2)
    if spec["cores"]:
        os.sched_setaffinity(0, spec["cores"])
    # The image's, but for the proxy's address, which engines pass on and which may hold a password.
    variables = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    variables.update(spec["variables"])
    variables["PATH"] = f"{os.environ.get('PATH', '')}:/usr/local/bin:/usr/bin:/bin"
    if "PATH" in spec["variables"]:
        variables["PATH"] = f"{spec['variables']['PATH']}:{variables['PATH']}"
    Path("/tmp/.home").mkdir(exist_ok=True)
    wakeup, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    began = time.monotonic()
    job = subprocess.Popen(["/bin/sh", "-c", spec["command"]], stdin=subprocess.DEVNULL, stdout=2, env=variables)
    report: dict[str, Any] = {"code": None, "timed_out": False, "memory": 0, "processes": 0, "written": 0}
    meter = MemoryMeter(spec["memory"])
    _watch(job.pid, wakeup, spec, began, meter, report)
    report.update(seconds=time.monotonic() - began, sampled=meter.peak, mapped=meter.mapped)
    print(json.dumps(report), flush=True)
    os._exit(0)


def _watch(
    job: int, wakeup: int, spec: dict[str, Any], began: float, meter: MemoryMeter, report: dict[str, Any]
) -> None:
    due = began + INTERVAL
    counted = {Path(place).stat().st_dev for place in spec["tmpfs"]}
    while 0 not in (ready := select.select([0, wakeup], [], [], INTERVAL)[0]):
        if ready:
            os.read(wakeup, 4096)
        pid, status, usage = os.wait3(os.WNOHANG)
        while pid:
            report["memory"] = max(report["memory"], usage.ru_maxrss * 1024)
            if pid == job:
                report["code"] = os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)
                report["written"] = max(report["written"], _bytes_in_tmpfs(spec["tmpfs"]))
                return
            pid, status, usage = os.wait3(os.WNOHANG)
        if time.monotonic() >= due:
            start = time.thread_time()
            pids = [int(path.name) for path in Path("/proc").glob("[0-9]*") if path.name != "1"]
            report["processes"] = max(report["processes"], len(pids))
            report["written"] = max(report["written"], nameless_bytes(pids, counted) + _bytes_in_tmpfs(spec["tmpfs"]))
            meter.sample(pids)
            due = next_measurement(start)
        report["timed_out"] = time.monotonic() - began > spec["seconds"]
        too_many = any(report[name] > spec[name] for name in ("processes", "written"))
        if report["timed_out"] or too_many or meter.peak > spec["memory"]:
            return


def _bytes_in_tmpfs(places: list[str]) -> int:
    """Return what is stored in these file systems. An empty file counts as a block, as it does in the job's folder."""
    used = map(os.statvfs, places)
    return sum(max((it.f_blocks - it.f_bfree) * it.f_frsize, (it.f_files - it.f_ffree) * BLOCK) for it in used)
