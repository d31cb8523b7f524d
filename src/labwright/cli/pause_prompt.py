"""Asks the person at a terminal for a decision when a run pauses.

While it asks, it does not hold the folder, so the decision may also come from elsewhere.
"""

import asyncio
import os
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from labwright import api
from labwright.cli.progress import interruptible, progress
from labwright.cli.terminal import show
from labwright.core.errors import BadInput, LabwrightError, Paused
from labwright.core.files import write_text
from labwright.core.run_folder import RunFolder, Visit
from labwright.core.text import read_user_text

_ACTIONS = {"a": "approve", "e": "edit", "t": "talk it over", "r": "reject", "v": "view all", "q": "quit for now"}


def resume_with_prompts(root: Path, **options: Any) -> api.RunStatus:
    """Resume a run, and go on from each pause that the person at the terminal settles."""
    attended, quoted = _at_a_terminal(), shlex.quote(str(root))
    while True:
        try:
            with progress(RunFolder.open(root).state.kind) as listener:
                work = api.aresume(root, on_event=listener, attended=attended, **options)
                return interruptible(work, f"Continue with: labwright resume {quoted}")
        except Paused:
            if not RunFolder.open(root).state.waiting:
                raise
            if not attended:
                _show_summary(RunFolder.open(root))
                raise
            try:
                _decide(root)
            except (click.Abort, KeyboardInterrupt):
                raise Paused("The run stays paused.", f"Come back to it with: labwright resume {quoted}") from None
        options = {"to_stage": options.get("to_stage"), "dry_run": options.get("dry_run", False)}


def _show_summary(folder: RunFolder, *, whole: bool = False) -> None:

    show(f"\n{api.pause_summary(folder, whole=whole)}\n")


def _at_a_terminal() -> bool:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    try:
        # The system would freeze a background job at its first question.
        return sys.platform == "win32" or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:
        return True  # no shell controls this terminal, so it has no background


def _decide(root: Path) -> None:
    """Show the menu until the run no longer waits. Raises click.Abort if the person quits."""
    menu = ", ".join(f"[{key}]{name[1:]}" for key, name in _ACTIONS.items())
    shown = None
    while (folder := RunFolder.open(root)).state.waiting:
        if shown != (visit := folder.state.finished[-1]):
            _show_summary(folder)
            shown = visit
        word = click.prompt(menu).strip().lower()
        key = next((key for key, name in _ACTIONS.items() if word and name.startswith(word)), None)
        if key == "q":
            raise click.Abort
        try:
            _act(key, folder, visit)
        except LabwrightError as error:
            show(str(error))


def _act(key: str | None, folder: RunFolder, visit: Visit) -> None:

    match key:
        case "a":
            show(api.approve(folder.root, at=visit))
        case "r":
            if reason := _ask("What should be different? (Enter to go back)"):
                show(api.reject(folder.root, reason, at=visit))
        case "e":
            show(edit_in_editor(folder))
        case "t":
            while question := _ask("Your question (Enter to go back)"):
                show(f"\n{asyncio.run(api.discuss(folder.root, question, at=visit))}\n")
        case "v":
            _show_summary(folder, whole=True)


def _ask(prompt: str) -> str:
    return str(click.prompt(prompt, default="", show_default=False)).strip()


def edit_in_editor(folder: RunFolder, stage: str | None = None) -> str:
    """Open a stage's work in $EDITOR, and submit the result.

    An edit that was refused, or interrupted, opens again as it was left.
    """
    found = api.editable(folder, stage)
    if not found.unfinished.exists():
        write_text(found.unfinished, found.text)
    try:
        click.edit(filename=str(found.unfinished))
    except click.ClickException as error:
        raise BadInput(f"{error.message}.", f"Check $EDITOR. The text is in {found.unfinished}.") from error
    return api.edit(folder.root, read_user_text(found.unfinished), stage, at=found.visit)
