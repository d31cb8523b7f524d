"""The real command on a real terminal."""

import os

import pexpect
from support.command import command

from labwright.core.stages import Stage

MENU = r"\[q\]uit for now: "


def terminal(*arguments, variables=None):
    program, *rest = command(*arguments)
    environment = os.environ | {"TERM": "xterm"} | (variables or {})
    return pexpect.spawn(program, rest, env=environment, encoding="utf-8", timeout=600, dimensions=(50, 200))


def await_pause(screen, stage):
    """What the pause at this stage shows."""
    screen.expect(r"Your decision on [^(]+\((\w+)\)")
    assert Stage[screen.match[1]] == stage
    screen.expect(MENU)
    return screen.before


def exit_code(screen):
    screen.expect(pexpect.EOF)
    screen.close()
    return screen.exitstatus


def interrupt(screen):
    """Press Ctrl-C until it is heard. Python misses one that comes between its prompt and its read."""
    screen.sendintr()
    while screen.expect(["stays paused", pexpect.TIMEOUT], timeout=10):
        screen.sendintr()
