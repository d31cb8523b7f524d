"""The append-only event log, and the two readable files that follow it."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from types import UnionType
from typing import get_args

from pydantic import ConfigDict, TypeAdapter, ValidationError

from labwright.core.disk import make_folder, reporting_full_disk, sync
from labwright.core.errors import BadInput
from labwright.core.events import (
    BaseEvent,
    Charge,
    Event,
    ModelCall,
    Notice,
    RunEnded,
    RunStarted,
    Spend,
    StageStarted,
    Steered,
    ToolCall,
    TrialEnded,
)
from labwright.core.files import write_bytes
from labwright.core.stages import Stage

Listener = Callable[[Event], None]

EVENTS_FILE = "tool_calls.jsonl"
_EVENT: TypeAdapter[Event] = TypeAdapter(Event, config=ConfigDict(defer_build=True))
_KINDS = {kind.model_fields["kind"].default.encode(): kind for kind in get_args(get_args(Event)[0])}
_KIND = re.compile(rb'"kind": ?"(\w+)"')
_parent: ContextVar[str | None] = ContextVar("parent", default=None)


def _read(path: Path) -> tuple[list[Event], bytes]:
    """Parse the log, and return its events and its bytes without what a crash or a power cut has spoilt.

    Spaces stand for a spoilt line, because those who follow the log remember their place in bytes.
    """
    events, lines, lost = [], [], 0
    for line in (path.read_bytes() if path.exists() else b"").split(b"\n")[:-1]:
        text = line.rpartition(b"\0")[2]  # zeros may have taken the end of the line before
        if (event := _parse(text, path)) is None:
            lost += len(line) + 1
        else:
            events.append(event)
            lines.append(text.ljust(len(line) + lost) + b"\n")
            lost = 0
    if lines and lost:
        lines[-1] = lines[-1][:-1] + b" " * lost + b"\n"
    return events, b"".join(lines)


def _parse(line: bytes, path: Path, kind: type[Event] | None = None) -> Event | None:
    """Parse a line of the log, which is of this `kind` if that is known. None if a crash has spoilt it."""
    try:
        return kind.model_validate_json(line) if kind else _EVENT.validate_json(line)
    except ValidationError as error:
        if error.errors()[0]["type"] == "json_invalid":
            return None
        raise BadInput(
            f"The event log {path} has a line that is no event.",
            "If a later release wrote it, upgrade Labwright. Otherwise remove that line.",
        ) from error


def read_events(logs: Path, only: type | UnionType = BaseEvent) -> list[Event]:
    """Read a run's events. With `only`, those of other types are passed over without being parsed."""
    if not (path := logs / EVENTS_FILE).exists():
        return []
    events, others = [], {name for name, kind in _KINDS.items() if not issubclass(kind, only)}
    with path.open("rb") as file:
        for line in file:
            text = line.rpartition(b"\0")[2]
            name = found[1] if (found := _KIND.search(text)) else b""  # an event's own kind comes before its content
            if name not in others and line.endswith(b"\n") and (event := _parse(text, path, _KINDS.get(name))):
                events.append(event)
    return events


def read_spend(logs: Path) -> Spend:
    spend = Spend()
    for event in read_events(logs, Charge):
        if isinstance(event, Charge):
            spend.add(event)
    return spend


class EventLog:
    """Appends a run's events to its log, and totals its spend. Only the process that holds the folder may open one."""

    def __init__(self, logs: Path, listener: Listener | None = None) -> None:
        make_folder(logs)
        self._logs = logs
        self._listener = listener
        self.spend = Spend()
        self.calls: set[str] = set()
        self.models: set[str] = set()
        self.steered: set[str] = set()
        self._seconds = 0.0
        self._last: datetime | None = None
        for name in (EVENTS_FILE, "transcript.txt", "agent_prompts.txt"):
            (logs / name).touch()
        sync(logs)
        events, sound = _read(path := logs / EVENTS_FILE)
        for event in events:
            self._count(event)
        self._last = None
        if (content := path.read_bytes()).startswith(sound):
            os.truncate(path, len(sound))
        else:
            write_bytes(path, sound)
        if not content.startswith(sound) or b"\0" in content:
            self.emit(Notice(text="Damaged lines of the event log were left out.", warning=True))

    @property
    def minutes(self) -> float:
        """How long the run has worked, without the time for which it lay paused or interrupted."""
        return (self._seconds + ((datetime.now(UTC) - self._last).total_seconds() if self._last else 0)) / 60

    def emit(self, event: Event) -> None:
        event.parent = _parent.get()
        if entry := _transcript_entry(event):
            self._append("transcript.txt", f"[{event.time:%H:%M:%S}] {entry}\n")
        if isinstance(event, ModelCall):
            self._append("agent_prompts.txt", f"===== {event.call} ({event.role}) =====\n{event.prompt}\n")
        # Last, so that an error means that the event was not logged. A trial's own record has just been synced.
        self._append(EVENTS_FILE, event.model_dump_json(), synced=not isinstance(event, TrialEnded))
        self._count(event)
        if self._listener:
            self._listener(event)

    @contextmanager
    def under(self, event: Event) -> Iterator[None]:
        """Emit an event, and make it the parent of those that this task, and the tasks that it starts, emit."""
        self.emit(event)
        token = _parent.set(event.id)
        try:
            yield
        finally:
            _parent.reset(token)

    def _count(self, event: Event) -> None:
        if isinstance(event, Charge):
            self.spend.add(event)
        if isinstance(event, ModelCall):
            self.calls.add(event.call)
            self.models.add(event.model)
        if isinstance(event, Steered):
            self.steered.add(event.id)  # It bears the time at which it was given, which may be long ago.
        elif isinstance(event, RunStarted):
            self._last = event.time
        elif self._last:
            self._seconds += (event.time - self._last).total_seconds()
            self._last = None if isinstance(event, RunEnded) else event.time

    def _append(self, name: str, line: str, *, synced: bool = False) -> None:
        """Append a line to one of the log's files: the whole line, or nothing."""
        path = self._logs / name
        size = path.stat().st_size if path.exists() else 0
        with reporting_full_disk(path):
            try:
                with path.open("ab") as file:
                    file.write(line.encode("utf-8", "replace") + b"\n")
                    if synced:
                        file.flush()
                        os.fsync(file.fileno())
            except OSError:
                with suppress(OSError):
                    os.truncate(path, size)
                raise


def _transcript_entry(event: Event) -> str | None:
    match event:
        case StageStarted():
            return f"===== Stage {event.number}: {event.name} ====="
        case ModelCall():
            return f"{event.role} ({event.model}):\n{event.reply}"
        case ToolCall():
            return f"{event.role} called {event.tool} {json.dumps(event.input, ensure_ascii=False)}:\n{event.result}"
        case TrialEnded(reused=False):
            return f"Trial {event.trial}: {event.status} in {event.seconds:.1f} s"
        case Notice():
            return event.text
        case Steered():
            place = Stage(event.stage).name if event.stage else "any stage"
            return f"{event.action} at {place} ({event.by}). {event.text}".strip()
        case RunEnded():
            return f"The run is {event.status}. {event.message}"
    return None
