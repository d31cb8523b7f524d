"""Keeps a trial's .checkpoint/ and outputs/ through an interruption, so that its next attempt can go on from them."""

import asyncio
import json
import os
import shutil
import threading
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from pydantic import NonNegativeFloat, NonNegativeInt

from labwright.core.files import json_bytes, read_text, write_json
from labwright.core.schema import Record
from labwright.experiments.frozen_code import CHECKPOINT
from labwright.sandbox import remove_tree
from labwright.sandbox.supervision import lock_folder

_KEPT = (CHECKPOINT, "outputs")
_RESUMED = b"\n[Interrupted here. The trial went on from its checkpoint.]\n"


class EarlierAttempts(Record):
    """What the attempts that led to a checkpoint add to the trial's record."""

    count: NonNegativeInt = 0
    seconds: NonNegativeFloat = 0
    """Each attempt's time until it last saved. What it did after that is done again, and counts once."""


class TrialFolder:
    """The place where a trial runs. Its path is the same at every attempt, since a checkpoint may name files by it."""

    def __init__(self, place: Path) -> None:
        self.place, self.work, self.log = place, place / "work", place / "log.txt"
        self.earlier = EarlierAttempts()
        self.opened: set[str] = set()
        """The input files that any attempt has opened."""
        self._started, self._opened = place / "started.json", place / "opened.jsonl"
        self._earlier_log = place / "earlier-log.txt"

    async def prepare(self, limit_seconds: float) -> None:
        """Leave only .checkpoint/ and outputs/ in the working folder. Both are empty unless the trial is resumed."""
        if os.path.lexists(self.place):
            await asyncio.to_thread(self._take_over, limit_seconds)
        if not self.earlier.count:
            self.work.mkdir(parents=True)
            self._started.write_bytes(json_bytes(self.earlier))
        for name in _KEPT:
            (self.work / name).mkdir(exist_ok=True)

    def _take_over(self, limit_seconds: float) -> None:
        if (saved := self.last_saved()) is not None:
            # After a kill, the last attempt's supervisor holds this lock until the trial's processes are gone.
            with lock_folder(self.work, threading.Event()), suppress(FileNotFoundError, ValueError):
                before = EarlierAttempts.model_validate_json(self._started.read_bytes())
                seconds = before.seconds + max(0, saved - self._started.stat().st_mtime)
                if seconds < limit_seconds:
                    self._resume(EarlierAttempts(count=before.count + 1, seconds=seconds))
                    return
        remove_tree(self.place)

    def _resume(self, earlier: EarlierAttempts) -> None:
        if self._opened.exists():
            self.opened = {name for line in read_text(self._opened).splitlines() for name in json.loads(line)}
        for path in list(self.work.iterdir()):
            if path.name not in _KEPT or path.is_symlink() or not path.is_dir():
                remove_tree(path)
        if self.log.exists():
            with self._earlier_log.open("ab") as file:
                file.write(self.log.read_bytes() + _RESUMED)
            self.log.unlink()
        write_json(self._started, earlier)
        self.earlier = earlier

    def note_opened(self, names: Collection[str]) -> None:
        """Save which input files were opened, while the trial runs: once resumed, it may never open them again."""
        if new := set(names) - self.opened:
            self.opened |= new
            with suppress(OSError), self._opened.open("a", encoding="utf-8") as file:  # a full disk is noticed anyway
                file.write(json.dumps(sorted(new)) + "\n")

    def copy_log(self, target: Path) -> None:
        """Write what all attempts printed, in order, to `target`."""
        if self._earlier_log.exists():
            target.write_bytes(self._earlier_log.read_bytes() + self.log.read_bytes())
        else:
            shutil.copyfile(self.log, target)

    def last_saved(self) -> float | None:
        """Return when a file of the checkpoint was last written, or None if there is no checkpoint to go on from.

        The trial, or whoever sent this run folder, may have made links. None is followed.
        """
        checkpoint = self.work / CHECKPOINT
        with suppress(OSError, ValueError, RecursionError):
            if not any(path.is_symlink() for path in (self.place, *self.place.iterdir(), checkpoint)):
                files = (Path(parent, name) for parent, _, names in os.walk(checkpoint) for name in names)
                return max(path.lstat().st_mtime for path in files)
        return None


def remove_all_but_checkpoints(scratch: Path) -> None:
    """Remove a scratch folder, or if it holds the checkpoints of interrupted trials, all else in it."""
    places = list(scratch.iterdir()) if scratch.is_dir() and not scratch.is_symlink() else []
    others = [place for place in places if not place.name.startswith("trial-") or not TrialFolder(place).last_saved()]
    for path in others if len(others) < len(places) else [scratch]:
        remove_tree(path)
