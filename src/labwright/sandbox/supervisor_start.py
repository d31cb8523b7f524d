"""Gets a supervisor process for each job, from a server that forks them."""

import os
import socket
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

# Imported as a package of its own and without site-packages, the server is small, and so quick to fork.
_SERVER = "import sys; sys.path.append(sys.argv[1]); from supervisor.server import serve; serve()"
_INHERITED = ("LD_LIBRARY_PATH", "LANG", "LC_ALL", "LC_CTYPE")


@dataclass(frozen=True)
class Supervisor:
    """A supervisor process, with our ends of its standard input, output and error."""

    pid: int
    control: int
    report: BinaryIO
    printed: int


class SupervisorServer:
    """The server's process. It starts with the first job, again if it was killed, and ends with this object."""

    def __init__(self) -> None:
        self._requests: socket.socket | None = None
        self._sending = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """Give a copy, which may be in another process, a server of its own."""
        return SupervisorServer, ()

    @contextmanager
    def fork(self, lock: int) -> Iterator[Supervisor]:
        """Start a supervisor that holds `lock`. Leaving closes its input, as our death would, and waits for it."""
        with ExitStack() as ours:
            with ExitStack() as theirs:
                reports, stdout = _pipe(theirs, ours, we_read=True)
                report = ours.enter_context(open(reports, "rb", buffering=0, closefd=False))
                ours.callback(report.read)  # it ends when the supervisor does
                printed, stderr = _pipe(theirs, ours, we_read=True)
                control, stdin = _pipe(theirs, ours, we_read=False)
                self._send([stdin, stdout, stderr, lock])
            if not (pid := report.read(4)):
                raise ChildProcessError("the process that starts its supervisor has ended")
            yield Supervisor(int.from_bytes(pid), control, report, printed)

    def _send(self, descriptors: list[int]) -> None:
        with self._sending:
            try:
                socket.send_fds(self._requests or self._start(), [b"."], descriptors)
            except ConnectionError:
                socket.send_fds(self._start(), [b"."], descriptors)

    def _start(self) -> socket.socket:
        requests, theirs = socket.socketpair()
        with theirs:
            server = subprocess.Popen(
                [sys.executable, "-I", "-S", "-X", f"utf8={sys.flags.utf8_mode}", "-c", _SERVER, Path(__file__).parent],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env={name: os.environ[name] for name in _INHERITED if name in os.environ},
                start_new_session=True,  # a signal to our group must not end a supervisor before it has ended its job
            )
        weakref.finalize(self, _stop, requests, server, os.getpid())
        self._requests = requests
        return requests


def _pipe(theirs: ExitStack, ours: ExitStack, *, we_read: bool) -> tuple[int, int]:
    """Make a pipe, and return our end and theirs, each of which its stack will close."""
    own, other = os.pipe() if we_read else reversed(os.pipe())
    ours.callback(os.close, own)
    theirs.callback(os.close, other)
    return own, other


def _stop(requests: socket.socket, server: subprocess.Popen[bytes], owner: int) -> None:
    with requests:
        if os.getpid() == owner:  # and not a forked copy of it
            with suppress(OSError):  # the server was killed
                requests.shutdown(socket.SHUT_WR)
            with suppress(subprocess.TimeoutExpired):  # a job of a daemon thread ends only with us
                server.wait(1)
