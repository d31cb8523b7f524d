"""Several conversations that a model sees as one."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from labwright.core.settings import Settings
from labwright.models.messages import ToolSpec


@dataclass(frozen=True)
class Thread:
    earlier: Sequence[Path]
    """The journal folders of this thread's finished conversations, oldest first."""
    tools: Sequence[ToolSpec]
    """The fixed tools that every request of the thread declares."""


def has_room(journals: Sequence[Path], model: str, settings: Settings) -> bool:
    """False when the thread should be compacted before its next conversation."""
    size = sum(path.stat().st_size for journal in journals for path in journal.glob("*.json"))
    return size / 4 < 0.55 * 128_000
