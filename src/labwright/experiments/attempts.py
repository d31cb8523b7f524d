"""Tells a trial that was interrupted from one that failed by itself, and keeps the attempts that do not count."""

import re
from pathlib import Path

from labwright.core.disk import NO_ROOM_MESSAGES, move
from labwright.core.files import read_text
from labwright.experiments.trial import Trial
from labwright.sandbox import JobOutcome, remove_tree

SET_ASIDE = "set-aside"
ATTEMPTS_AT_ONCE = 3
MOST_ATTEMPTS = 6
"""Each resume gives an interrupted trial one more attempt, up to this many in all."""

# How subprocess and joblib report the death of a child.
_CHILD_KILLED = re.compile(r"died with <Signals\.SIG(KILL|TERM)|exit codes of the workers are \{SIG(KILL|TERM)")
_MISSING_MODULE = re.compile(r"ModuleNotFoundError: No module named '([\w.]+)'")
_LAST_LINES = 8


def was_interrupted(trial: Trial | JobOutcome, folder: Path) -> bool:
    """Return whether a trial ended by a kill from outside or a full disk. `folder` holds its log.

    Its own children's deaths and write errors are known only from what they printed.
    """
    if trial.status not in ("failed", "invalid") or trial.stopped_by == "limit":
        return False
    if trial.stopped_by == "signal":
        return True
    log = folder / "log.txt"
    ending = "\n".join(read_text(log).strip().splitlines()[-_LAST_LINES:]) if log.is_file() else ""
    lacked_room = any(message in trial.reason or message in ending for message in NO_ROOM_MESSAGES)
    return lacked_room or bool(_CHILD_KILLED.search(ending))


def missing_module(folder: Path) -> str | None:
    """Return the module that Python could not import, if the log in this trial's folder has that traceback."""
    found = _MISSING_MODULE.search(read_text(folder / "log.txt"))
    return found[1] if found else None


def last_line(trial: Trial, root: Path) -> str:
    """Return the last line of a trial's log, shortened. R's closing "Execution halted" is passed over."""
    log = trial.folder(root) / "log.txt"
    lines = read_text(log).strip().removesuffix("Execution halted").strip().splitlines() if log.is_file() else []
    return lines[-1].strip()[:300] if lines else ""


def attempts_set_aside(root: Path, trial: str) -> int:
    return len(list((root / SET_ASIDE / trial).glob("*")))


def set_aside(root: Path, name: str, folder: Path) -> str:
    """Move a folder that no longer counts to set-aside/NAME/N, and return that path, relative to the run folder."""
    place = f"{SET_ASIDE}/{name}/{attempts_set_aside(root, name) + 1}"
    move(folder, root / place)
    return place


def set_attempt_aside(root: Path, trial: str, folder: Path) -> str:
    """Set aside a trial that must run again, keeping its log and record but not its half-written results."""
    place = set_aside(root, trial, folder)
    for name in ("results.json", "outputs"):
        remove_tree(root / place / name)
    return place
