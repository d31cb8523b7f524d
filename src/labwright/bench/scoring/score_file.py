"""Saves a score while it is being judged, so that one with a total stays until another has a total too."""

from contextlib import suppress
from pathlib import Path

from labwright.bench.scoring.records import Score, read_score, write_score
from labwright.bench.workspace import unfinished_score
from labwright.core.errors import BadInput
from labwright.core.files import hash_file

_SAME = {"judge", "rubric_version", "criteria_hash", "work_hash"}


class ScoreFile:
    """The file of a score. While it holds a total, a new score that has none yet is kept beside it."""

    def __init__(self, path: Path) -> None:
        self._path, self._unfinished = path, unfinished_score(path)
        self._earlier = _read(path)
        self._replaces = path.is_file() and not path.is_symlink()

    def begun(self, fresh: Score) -> Score | None:
        """Find the answers so far of the same judge, wording, criteria and work as `fresh`."""
        for path in (self._unfinished, self._path):
            if (stored := _read(path)) and stored.model_dump(include=_SAME) == fresh.model_dump(include=_SAME):
                self._replaces &= path != self._path
                return stored
        return None

    def save(self, score: Score) -> None:
        if score.total_score is None and self._earlier and self._earlier.total_score is not None:
            score.error = f"{score.error} The earlier score, by {self._earlier.judge}, still stands."
            write_score(self._unfinished, score)
            return
        if self._replaces:
            self._set_aside(score)
        write_score(self._path, score)
        with suppress(FileNotFoundError):
            self._unfinished.unlink()

    def _set_aside(self, score: Score) -> None:
        past, earlier = self._path.with_suffix(f".{hash_file(self._path)[:8]}.json"), self._earlier
        with suppress(PermissionError):  # saving the new score fails next, and says why
            self._path.replace(past)
        whose = f" (judge {earlier.judge}, rubric {earlier.rubric_version})" if earlier else ""
        score.notes.append(f"This score replaces an earlier one{whose}, which is kept as {past.name}.")
        self._replaces = False


def _read(path: Path) -> Score | None:
    with suppress(BadInput):
        return read_score(path)
    return None
