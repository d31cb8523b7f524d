"""Stand-ins for a parser that has gone wrong. The confined process imports them, and validates their return types."""

import ctypes
import os
import socket
from pathlib import Path

TESTS = str(Path(__file__).parents[1])


def variables() -> dict[str, str]:
    return dict(os.environ)


def read(path) -> str:
    try:
        return path.read_text()
    except PermissionError:
        return "refused"


def connect(port) -> None:
    socket.socket().connect(("127.0.0.1", port))


def crash(address) -> bytes:
    return ctypes.string_at(address)


def spin(_) -> None:
    while True:
        pass


def allocate(size) -> bytes:
    return bytes(size)


def claim_to_count(value) -> int:
    return value
