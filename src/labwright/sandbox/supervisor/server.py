"""Forks a supervisor for each job, since starting Python anew would take as long as a short trial.

Standard input is a socket. Each message brings a supervisor's three standard streams, and the lock on its job's folder.
The server reads no job's spec and holds no job's state, so each supervisor is as fresh as the first.
"""

import os
import signal
import socket
import sys
from contextlib import suppress

from .main import main

if sys.platform == "linux":
    with suppress(SystemExit):  # on a processor without a filter, a job that needs one says so
        from . import broker, landlock, seccomp  # noqa: F401

        seccomp.bubblewrap_filter(nesting=False)  # assembled once, for every supervisor


def serve() -> None:
    """Serve until Labwright closes the socket, or dies."""
    requests = socket.socket(fileno=0)
    signal.signal(signal.SIGCHLD, lambda *_: _reap(os.WNOHANG))
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        if os.fork() == 0:
            requests.detach()
            _supervise(*descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
    _reap(0)  # so that the jobs' processor time counts as Labwright's


def _supervise(control: int, report: int, printed: int, lock: int) -> None:
    try:
        for number, descriptor in enumerate((control, report, printed)):
            os.dup2(descriptor, number)
            os.close(descriptor)
        os.set_inheritable(lock, False)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.write(1, os.getpid().to_bytes(4))
        main()
    except BaseException as error:  # the forked copy must never return into the server's loop
        print(repr(error), file=sys.stderr, flush=True)
    finally:
        os._exit(1)


def _reap(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass
