"""Reads a job's spec from standard input, runs the job, ends all of its processes, and reports on standard output.

The job prints to standard error. More input means "stop"; the end of input means that Labwright has died.
"""

# pathlib is slow to import.
# ruff: noqa: PTH123

import io
import marshal
import os
import resource
import select
import signal
import sys
import time
from contextlib import suppress

from . import linux

TYPE_CHECKING = False  # importing `typing` would take as long as all the rest
if TYPE_CHECKING:
    from typing import Any, NoReturn

LINUX = sys.platform == "linux"
STARTED, FILTER = 3, 4
# Tells a sandbox that did not start from a command that failed.
SHELL = ["/bin/sh", "-c", f'echo >&{STARTED}; exec /bin/sh -c "$0" {STARTED}>&-']


def main() -> None:
    spec = marshal.load(io.BufferedReader(io.FileIO(0, closefd=False), 1))  # must not read ahead into a "stop"
    if LINUX:
        linux.prctl(linux.PR_SET_CHILD_SUBREAPER, 1)  # orphans come to us, however they daemonise
        linux.read(f"/proc/self/task/{os.getpid()}/children")  # without this list they could not be found
    wakeup = _wake_on_signals()
    started, starting = os.pipe()
    began = time.monotonic()
    job = _start(spec, starting)
    os.close(starting)
    try:
        code = _wait(job, wakeup, began + spec["seconds"])
        seconds = time.monotonic() - began
    finally:
        _kill_all(job)
    report = {
        "started": bool(os.read(started, 1)),
        "code": code,
        "timed_out": code is None and seconds >= spec["seconds"],
        "seconds": seconds,
        "memory": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1024 if LINUX else 1),
    }
    with suppress(BrokenPipeError):
        os.write(1, marshal.dumps(report))
    if not os.read(0, 16):
        _remove_leftovers(spec)
    os._exit(0)


def _wake_on_signals() -> int:
    wakeup, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return wakeup


def _start(spec: "dict[str, Any]", starting: int) -> int:
    broker = None
    if spec["kind"] == "landlock":
        from .broker import Broker

        linux.drop_capabilities()  # ours too, since the broker acts for the job
        broker = None if spec["brokered"] else Broker(spec["writable"], spec["shm"])
    if job := os.fork():
        if broker:
            broker.start()
        return job
    try:
        os.setsid()
        _set_limits(spec)
        if spec["kind"] == "landlock":
            from . import landlock, seccomp

            landlock.restrict(*(spec[name] for name in ("abi", "readable", "listable", "writable", "devices")))
            listener = seccomp.install(spec["abi"], network=spec["network"], gpu=spec["gpu"], brokered=spec["brokered"])
            if broker:
                broker.hand_over(listener)
        _exec_job(spec, starting)
    except BaseException as error:  # the forked copy must never return into the supervisor's code
        print(error, file=sys.stderr, flush=True)
    os._exit(1)


def _set_limits(spec: "dict[str, Any]") -> None:
    """Set the kernel's limits and the job's cores. The limits hold between two of Labwright's samples."""
    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: spec["file_size"]}
    if LINUX:
        linux.prctl(linux.PR_SET_PDEATHSIG, signal.SIGKILL)
        if spec["cores"]:
            os.sched_setaffinity(0, spec["cores"])
        # The kernel counts the threads of all the user's programs, so this can only be loose.
        running = int(linux.read("/proc/loadavg").split()[3].split(b"/")[1])
        limits[resource.RLIMIT_NPROC] = running + 4096 + spec["processes"] * (os.cpu_count() or 1)
        with suppress(OSError), open("/proc/self/oom_score_adj", "wb", buffering=0) as score:
            score.write(b"1000")
    for kind, wanted in limits.items():
        present = resource.getrlimit(kind)[1]
        limit = wanted if present == resource.RLIM_INFINITY else min(wanted, present)
        resource.setrlimit(kind, (limit, limit))


def _exec_job(spec: "dict[str, Any]", starting: int) -> "NoReturn":
    os.chdir(spec["folder"])
    os.dup2(os.pipe()[0], 0)  # empty: the other end closes as the job starts
    os.dup2(2, 1)
    os.dup2(starting, STARTED)
    prefix = spec["prefix"]
    if spec["kind"] == "bubblewrap":
        from . import seccomp

        if os.geteuid() == 0:
            linux.protect_devices()
        rules, writer = os.pipe()
        os.write(writer, seccomp.bubblewrap_filter(nesting=spec["nesting"]))
        os.dup2(rules, FILTER)
        prefix[1:1] = ["--seccomp", str(FILTER)]
        for path in spec.get("copies", ()):
            with suppress(PermissionError):  # the job could not have read it either
                os.set_inheritable(file := os.open(path, os.O_RDONLY), True)
                prefix[1:1] = ["--file", str(file), path]
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and the job would inherit that
        signal.signal(number, signal.SIG_DFL)
    words = [*prefix, *SHELL, spec["command"]]
    os.execve(words[0], words, spec["variables"])


def _wait(job: int, wakeup: int, deadline: float) -> int | None:
    """Wait for the job, and return its exit status as a shell gives it, or None if the job must be stopped."""
    while (left := deadline - time.monotonic()) > 0:
        ready = select.select([0, wakeup], [], [], min(left, 3600))[0]
        if 0 in ready:
            return None
        if ready and set(os.read(wakeup, 4096)) != {signal.SIGCHLD}:
            return 128 + signal.SIGTERM
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == job:
                code = os.waitstatus_to_exitcode(ended[1])
                return code if code >= 0 else 128 - code
    return None


def _kill_all(job: int) -> None:
    """Kill the job's processes until none is left. One that escapes a round becomes our child, and is in the next."""
    with suppress(ChildProcessError):
        while True:
            for pid in [-job, *(linux.descendants(os.getpid()) if LINUX else [])]:
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, signal.SIGKILL)
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            time.sleep(0.001)


def _remove_leftovers(spec: "dict[str, Any]") -> None:
    from pathlib import Path

    from .removal import remove_tree

    for path in spec["leftovers"]:
        with suppress(OSError):  # nobody is left to tell, and the next job in this folder clears its names anyway
            remove_tree(Path(path))
