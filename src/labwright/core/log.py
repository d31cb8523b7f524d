"""The append-only event log, and the two readable files that follow it."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from labwright.core.errors import BadInput
from labwright.core.events import (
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

Listener = Callable[[Event], None]

EVENTS_FILE = "tool_calls.jsonl"
_EVENT: TypeAdapter[Event] = TypeAdapter(Event)
_parent: ContextVar[str | None] = ContextVar("parent", default=None)


def _whole_lines(path: Path) -> bytes:
    """The log without a last line that a crash cut short."""
    content = path.read_bytes() if path.exists() else b""
    return content[: content.rfind(b"\n") + 1]


def read_events(logs: Path) -> list[Event]:
    try:
        return [_EVENT.validate_json(line) for line in _whole_lines(logs / EVENTS_FILE).splitlines()]
    except ValidationError as error:
        raise BadInput(f"The event log {logs / EVENTS_FILE} is damaged.", "Restore it from a copy.") from error


def read_spend(logs: Path) -> Spend:
    spend = Spend()
    for event in read_events(logs):
        if isinstance(event, ModelCall):
            spend.add(event)
    return spend


class EventLog:
    """Only the process that holds the run folder may open one."""

    def __init__(self, logs: Path, listener: Listener | None = None) -> None:
        logs.mkdir(parents=True, exist_ok=True)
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
        os.truncate(logs / EVENTS_FILE, len(_whole_lines(logs / EVENTS_FILE)))
        for event in read_events(logs):
            self._count(event)
        self._last = None

    @property
    def minutes(self) -> float:
        """How long the run has worked, without the time for which it lay paused or interrupted."""
        return (self._seconds + ((datetime.now(UTC) - self._last).total_seconds() if self._last else 0)) / 60

    def emit(self, event: Event) -> None:
        event.parent = _parent.get()
        self._append(EVENTS_FILE, event.model_dump_json())
        self._count(event)
        if entry := _transcript_entry(event):
            self._append("transcript.txt", f"[{event.time:%H:%M:%S}] {entry}\n")
        if isinstance(event, ModelCall):
            self._append("agent_prompts.txt", f"===== {event.call} ({event.role}) =====\n{event.prompt}\n")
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
        if isinstance(event, ModelCall):
            self.spend.add(event)
            self.calls.add(event.call)
            self.models.add(event.model)
        if isinstance(event, Steered):
            self.steered.add(event.id)  # It bears the time at which it was given, which may be long ago.
        elif isinstance(event, RunStarted):
            self._last = event.time
        elif self._last:
            self._seconds += (event.time - self._last).total_seconds()
            self._last = None if isinstance(event, RunEnded) else event.time

    def _append(self, name: str, line: str) -> None:
        with (self._logs / name).open("ab") as file:
            file.write(line.encode("utf-8", "replace") + b"\n")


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
            return f"{event.action} at stage {event.stage or 'any'} ({event.by}). {event.text}".strip()
        case RunEnded():
            return f"The run is {event.status}. {event.message}"
    return None
