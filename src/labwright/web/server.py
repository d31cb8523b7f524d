"""Runs the HTTP server of `labwright serve`, and the worker of `labwright worker`."""

import gc
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from importlib import import_module

import uvicorn
from django.conf import settings

from labwright.core.errors import BadInput
from labwright.core.settings import load_settings
from labwright.web.config import web_settings
from labwright.web.startup import start

Say = Callable[[str], None]


def serve(host: str, port: int, slots: int, admin_link: bool, say: Say) -> None:
    load_settings({})  # A wrong one is the operator's to fix now, and not a user's to meet later.
    if host not in ("127.0.0.1", "localhost", "::1") and not web_settings().url:
        raise BadInput(f"To listen on {host}, the server must know its public address.", "Set LABWRIGHT_SERVER_URL.")
    with _listen(host, port) as listener:
        start()
        from labwright.web.accounts.startup import open_accounts
        from labwright.web.asgi import application
        from labwright.web.bench.board_cache import read_ahead

        address = web_settings().url or f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        # Addresses hold shared links' and invitations' keys, so none is logged.
        config = uvicorn.Config(application(), log_level="warning", access_log=False, timeout_graceful_shutdown=2)
        import_module(settings.ROOT_URLCONF)  # so that the first visitor does not wait for it
        read_ahead()
        gc.freeze()  # Each full collection would go through all of those modules, and hold up every viewer.
        leaving = threading.Event()
        keeper = threading.Thread(target=_supervise_worker, args=(slots, leaving))
        server = uvicorn.Server(config)

        def leave(*_: object) -> None:
            """Stop the server on a signal that comes before uvicorn listens for it, or that it raises at its end."""
            server.should_exit = True
            leaving.set()

        say("\n".join([*open_accounts(address, admin_link), f"Labwright is at {address}/"]))
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, leave)
        keeper.start()
        try:
            server.run([listener])
        finally:
            leaving.set()
            keeper.join()


def be_a_worker(slots: int, say: Say) -> None:
    leaving = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: leaving.set())
    start(connections=slots + 1)
    from labwright.web.jobs.worker import work

    say(f"A worker is ready for {slots} at a time.")
    work(slots, leaving)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise BadInput(f"Port {port} of {host} cannot be used: {error.strerror}.", "Choose another --port.") from error
    # Connections inherit it. Without it, a reply's body waits 40 ms behind its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _supervise_worker(slots: int, leaving: threading.Event) -> None:
    """Start the server's own worker, and another whenever it dies."""
    command = [sys.executable, "-P", "-m", "labwright", "worker", "--runs", str(slots), "--tied"]
    while slots and not leaving.is_set():
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as worker:
            while not leaving.wait(1) and worker.poll() is None:
                pass
