"""Lays a stranger's text out in a process of its own.

A crafted text can keep a parser busy for hours, or unfold into gigabytes. A thread could not be stopped, and one
regular expression would hold up all the others.
"""

import multiprocessing
import pickle
import resource
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Semaphore
from typing import Any, TypeVar, cast

from labwright.core.errors import BadInput

CPU_SECONDS = 5
_MEMORY = 2**30
_LONGEST_RESULT = 30_000_000
_PLACES = Semaphore(4)
# Each process is a copy of one that has the parsers loaded, so it starts in milliseconds.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([f"{__package__}.{name}" for name in ("comparing", "previews")])

T = TypeVar("T")


def confined(function: Callable[..., T], *arguments: object) -> T:
    """What it returns or raises. Its module must load without Django's settings."""
    with _PLACES:
        ours, theirs = _FORKS.Pipe(duplex=False)
        process = _FORKS.Process(target=_perform, args=(theirs, function, arguments), daemon=True)
        with theirs:
            process.start()
        try:
            with ours:
                result = pickle.loads(ours.recv_bytes(_LONGEST_RESULT))
        except (EOFError, OSError) as error:
            raise BadInput("This document is too complex to show.", "Download it instead.") from error
        finally:
            process.join()
    if isinstance(result, Exception):
        raise result
    return cast(T, result)


def _perform(pipe: Connection, function: Callable[..., Any], arguments: tuple[object, ...]) -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    with suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY, _MEMORY))
    with suppress(MemoryError, BrokenPipeError):
        try:
            result = function(*arguments)
        except MemoryError:
            return
        except Exception as error:
            result = error
        pipe.send(result)
