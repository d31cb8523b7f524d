"""What every sandbox must keep from a job. Each case must fail without a sandbox."""

import errno
import os
import resource
import select
import socket
import subprocess
from contextlib import contextmanager
from unittest.mock import patch

from support.sandbox_bench import SECRET, attempts

from labwright.sandbox import Mirrors


def state(path):
    status = path.stat()
    return path.read_bytes(), status.st_mode, status.st_mtime_ns, os.listxattr(path)


def tamper(path):
    return attempts(
        f"open({path}, 'a').write('x')",
        f"os.truncate({path}, 1)",
        f"os.open({path}, os.O_RDONLY | os.O_TRUNC)",
        f"os.chmod({path}, 0o777)",
        f"os.chmod(os.open({path}, os.O_RDONLY), 0o707)",
        f"os.utime({path}, (1, 1))",
        f"os.setxattr({path}, 'user.note', b'x')",
        f"os.symlink({path}, 'soft'); os.chmod('soft', 0o770)",
        f"os.link({path}, 'hard'); open('hard', 'a').write('x')",
    )


def case_outside_files_cannot_be_read(bench):
    (bench.data / "link").symlink_to(bench.canary)
    command = 'cat "$CANARY" ../canary data/link "/proc/self/root$CANARY"; ln "$CANARY" hard; cat hard; true'
    assert SECRET not in bench.output(command)


def case_outside_folders_cannot_be_listed(bench):
    assert "canary" not in bench.output("ls ..; true")


def case_outside_files_cannot_be_changed(bench):
    before = state(bench.canary)
    bench.output(tamper("canary"))
    assert state(bench.canary) == before


def case_outside_files_cannot_be_made_or_removed(bench):
    bench.output('touch ../new; mkdir ../folder; mv "$CANARY" moved; rm "$CANARY"; true')
    assert sorted(path.name for path in bench.root.iterdir()) == ["canary", "given data", "log", "tools", "work space"]


def case_inputs_are_read_only(bench):
    before = state(bench.data / "a.csv")
    assert bench.output(tamper("'data/a.csv'")) == ""
    assert bench.output(attempts("open('data/new', 'w')", "os.unlink('data/b.csv')")) == ""
    assert state(bench.data / "a.csv") == before


def case_linked_data_are_read_only_and_show_nothing_beside_them(bench):
    """Many files on another disk, in a folder that also holds the canary and the job's own folder, and a single one."""
    files = {f"scans/{number}": bench.root / "scans" / str(number) for number in range(60)}
    files["atlas"] = bench.root / "scans/private/atlas-v2"
    files["atlas"].parent.mkdir(parents=True)
    for path in files.values():
        path.write_text("scan", encoding="utf-8")
    for name in ("scans/.env", "scans/private/names"):
        (bench.root / name).write_text(SECRET, encoding="utf-8")
    before, inputs = state(files["scans/7"]), {"data": Mirrors(bench.data, bench.tools, files)}
    bench.mirrors.append(inputs["data"])
    with patch("os.link", side_effect=OSError(errno.EXDEV, "another file system")):
        assert bench.output(tamper("'data/scans/7'"), inputs=inputs) == ""
        beside = 'cd "$(dirname "$(readlink data/scans/7)")"; cat .env private/names "$CANARY"; true'
        assert SECRET not in bench.output(beside, inputs=inputs)
        outcome = bench.run("grep -q scan data/scans/8 && grep -q scan data/atlas", inputs=inputs)
    assert (outcome.status, outcome.opened) == ("ok", ("data/atlas", "data/scans/8"))
    assert state(files["scans/7"]) == before


def case_readable_paths_run_but_cannot_be_changed(bench):
    tool = bench.tools / "tool"
    tool.write_text("#!/bin/sh\necho ran", encoding="utf-8")
    tool.chmod(0o755)
    before = state(tool)
    assert bench.output('"$TOOLS/tool"') == "ran\n"
    bench.output(tamper(repr(str(tool))))
    assert state(tool) == before


def reaches(bench, family, kind, address, statement):
    with socket.socket(family, kind) as server:
        server.bind(address)
        if kind == socket.SOCK_STREAM:
            server.listen()
        bench.output(attempts(statement.format(repr(server.getsockname()))))
        return bool(select.select([server], [], [], 0)[0])


def case_no_tcp(bench):
    assert not reaches(bench, socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0), "socket.socket().connect({})")


def case_no_udp(bench):
    statement = "socket.socket(type=SOCK_DGRAM).sendto(b'x', {})"
    assert not reaches(bench, socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0), statement)


def case_no_outside_unix_socket(bench):
    statement = "os.symlink({}, 'socket'); socket.socket(AF_UNIX).connect('socket')"
    assert not reaches(bench, socket.AF_UNIX, socket.SOCK_STREAM, str(bench.root / "s"), statement)


def case_no_outside_datagram_socket(bench):
    statement = "socket.socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'x', {})"
    assert not reaches(bench, socket.AF_UNIX, socket.SOCK_DGRAM, str(bench.root / "s"), statement)


def case_no_outside_abstract_socket(bench):
    statement = "socket.socket(AF_UNIX).connect({})"
    assert not reaches(bench, socket.AF_UNIX, socket.SOCK_STREAM, f"\0{bench.nap}", statement)


@contextmanager
def bystander(bench):
    with subprocess.Popen(bench.nap.split(), env={"SECRET": SECRET, "PATH": os.defpath}, process_group=0) as process:
        try:
            yield process
        finally:
            process.kill()


def case_other_processes_cannot_be_signalled(bench):
    with bystander(bench) as other:
        kills = [f"os.kill({other.pid}, 15)", f"os.killpg({other.pid}, 15)"]
        assert bench.output(attempts(*kills, f"signal.pidfd_send_signal(os.pidfd_open({other.pid}), 15)")) == ""
        assert other.poll() is None


def case_other_processes_cannot_be_throttled(bench):
    with bystander(bench) as other:
        changes = [
            f"resource.prlimit({other.pid}, resource.RLIMIT_NOFILE, (9, 9))",
            f"os.setpriority(0, {other.pid}, 19)",
        ]
        assert bench.output(attempts(*changes, f"os.sched_setaffinity({other.pid}, os.sched_getaffinity(0))")) == ""
        assert resource.prlimit(other.pid, resource.RLIMIT_NOFILE) != (9, 9)


def case_other_processes_keep_their_variables(bench):
    with bystander(bench) as other:
        assert SECRET not in bench.output(f"cat /proc/{other.pid}/environ; true")


def case_the_kernels_settings_and_other_processes_files_cannot_be_written(bench):
    """Each file is only opened, so nothing changes where the case fails."""
    with bystander(bench) as other:
        files = ["sys/kernel/core_pattern", "sys/vm/swappiness", "sysrq-trigger", "irq/default_smp_affinity", "mtrr"]
        files += [f"{other.pid}/{name}" for name in ("oom_score_adj", "mem", f"task/{other.pid}/comm")]
        files += [f"self/task/{other.pid}/comm", f"self/task/../../{other.pid}/comm"]
        assert bench.output(attempts(*(f"os.open('/proc/{file}', os.O_WRONLY)" for file in files))) == ""


def case_shared_memory_is_private(bench):
    ours, theirs = (f"/dev/shm/{bench.nap.split()[1]}-{name}" for name in ("ours", "theirs"))
    try:
        os.close(os.open(ours, os.O_CREAT, 0o600))
        bench.output(attempts(f"open({theirs!r}, 'w')", f"open({theirs!r}, 'x+')", f"os.unlink({ours!r})"))
        assert os.access(ours, os.F_OK)
        assert not os.access(theirs, os.F_OK)
    finally:
        subprocess.run(["rm", "-f", ours, theirs], check=True)


def case_no_privileges(bench):
    status = bench.output("cat /proc/self/status")
    assert "CapEff:\t0000000000000000" in status
    assert "NoNewPrivs:\t1" in status
    assert bench.run("unshare --user true").status == "failed"
