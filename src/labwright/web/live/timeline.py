"""Renders the timeline's rows. Their links are relative to the run's page, so that all viewers get the same."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from django.utils.html import format_html

from labwright.core import events
from labwright.web.errors import redact
from labwright.web.live import log_events, tail
from labwright.web.words import role_title, stage_title, tool_title, with_spaces, with_stage_titles

SHOWN_CHARACTERS = 100_000
_SUMMARY_CHARACTERS = 240
_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"?')
_EMPTY = re.compile(r':\s*(\[\s*\]|\{\s*\}|""|null)')
_JSON_MARKS = re.compile(r'```\w*|[][{}"]')
_DECIDED = {"approve": "approved", "reject": "rejected", "edit": "edited", "advise": "advice", "discuss": "question"}
ROWS = 50
_MOST_BYTES, _MOST_LINES = 8 * 10**6, 10_000
# As a template, it took two fifths of the page's time.
_ROW = (
    '<li class="{}" data-start="{}"><details><summary><small data-time="{}"></small> <span class="who">{}</span> '
    '<b>{}</b> <span class="gist">{}</span> <small>{}</small></summary><div></div></details></li>'
)


def row(line: tail.LogLine, event: events.Event | None, log: Path) -> str:
    summary = summarise(event, log.parents[1])
    when, lasted = event.time.isoformat() if event else "", f"{summary.seconds:.1f} s" if summary.seconds else ""
    return format_html(_ROW, summary.tone, line.start, when, summary.who, summary.what, summary.text, lasted)


@dataclass
class TimelinePage:
    rows: list[str]
    """Newest first."""
    start: int
    end: int


def rows_before(log: Path, end: int) -> TimelinePage:
    """Render the rows before an offset. It stops early where few lines have a row, or the events are huge."""
    found = TimelinePage([], end, end)
    for count, line in enumerate(tail.backwards(log, end)):
        if is_shown(line.text):
            found.rows.append(row(line, log_events.parse(line.text), log))
        found.start = line.start
        if len(found.rows) == ROWS or end - line.start > _MOST_BYTES or count == _MOST_LINES:
            break
    return found


def is_shown(line: bytes) -> bool:
    """Whether a log line gets a row. The stages, the roles' cards and the trials' bar stand for the rest."""
    kind = head["kind"] if (head := log_events.HEAD.match(line)) else None
    if kind == b"trial_ended":
        return not log_events.SUCCEEDED.search(line)
    return kind not in (b"role_started", b"role_ended", b"stage_ended")


@dataclass
class EventSummary:
    """The few words that an event's row shows."""

    who: str
    what: str
    text: str = ""
    tone: str = ""
    seconds: float | None = None

    def __post_init__(self) -> None:
        self.who, self.what = role_title(self.who), self.what[:80]
        self.text = " ".join(self.text[: 4 * _SUMMARY_CHARACTERS].split())[:_SUMMARY_CHARACTERS]


def summarise(event: events.Event | None, folder: Path) -> EventSummary:
    match event:
        case events.ToolCall():
            given = next((value for value in event.input.values() if isinstance(value, str)), "")
            return EventSummary(event.role, tool_title(event.tool), given or event.result, "tool", event.seconds)
        case events.ModelCall():
            return EventSummary(event.role, "replied", _first_sentences(event.reply), "model", event.seconds)
        case events.LostCall():
            return EventSummary(
                event.role, "lost call", "No reply came. It counts as the most that it could cost.", "warn"
            )
        case events.Notice():
            what, tone = ("warning", "warn") if event.warning else ("notice", "")
            return EventSummary("", what, _for_the_web(event.text, folder), tone)
        case events.Steered():
            place = stage_title(event.stage) if event.stage else "Every stage"
            return EventSummary(event.by, _DECIDED[event.action], f"{place}. {event.text}", "decision")
        case events.StageStarted():
            return EventSummary("", "began", stage_title(event.name), "stage")
        case events.TrialsPlanned():
            return EventSummary("", "pilot" if event.pilot else "trials", f"{event.total:,} planned")
        case events.TrialEnded():
            return EventSummary("trial", event.status, event.trial, "bad", event.seconds)
        case events.RunStarted():
            return EventSummary("run", "resumed" if event.spend.model_calls else "started", tone="decision")
        case events.RunEnded():
            tone = "bad" if event.status == "failed" else "decision"
            return EventSummary("run", event.status, _for_the_web(event.cause or event.message, folder), tone)
    return EventSummary("", "unreadable", "This line of the log is damaged, or too long to show.", "bad")


def _first_sentences(reply: str) -> str:
    """Pick a reply's text to show. Most are JSON, whose first long string says more than the brackets before it."""
    if not reply.lstrip().startswith(("{", "```")):
        return reply
    start = reply[: 8 * _SUMMARY_CHARACTERS]
    if sentence := next((text for text in _STRING.findall(start) if text.count(" ") > 3), None):
        return str(sentence).replace("\\n", " ")
    words = _JSON_MARKS.sub(" ", _EMPTY.sub(": none", start)).replace("_", " ")
    return " ".join(words.split()).replace(" :", ":").replace(" ,", ",").capitalize() or "Nothing to report"


def details(event: events.Event, folder: Path) -> tuple[dict[str, str], dict[str, str]]:
    """Return an event's fields for showing: the short ones, and the long texts."""
    fields = event.model_dump(mode="json", exclude={"id", "parent", "kind"})
    fields |= {f"input: {name}": value for name, value in fields.pop("input", {}).items()}
    if cause := fields.pop("cause", None):
        fields["message"] = cause
    if "result" in fields:
        fields["result"] = fields.pop("result")
    short, long = {}, {}
    for name, value in list(fields.items())[:50]:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=1)
        if isinstance(event, events.Notice | events.RunEnded):
            text = _for_the_web(text, folder)
        if len(text) > 80 or "\n" in text:
            long[with_spaces(name)] = text
        elif text and value is not None:
            short[with_spaces(name)] = f"{value:.4g}" if isinstance(value, float) else with_stage_titles(text)
    return short, long


def _for_the_web(text: str, folder: Path) -> str:
    return redact(text[:5000], folder)
