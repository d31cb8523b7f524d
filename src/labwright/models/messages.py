"""A conversation, in a form that belongs to no provider."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field

from labwright.core.schema import Record


class Message(Record):
    """What a model is told: the prompt, a tool's result, or why its answer was refused."""

    text: str
    images: list[str] = []
    """Paths under the journal's folder."""


class Call(Record):
    tool: str
    arguments: dict[str, Any] | str = {}
    """Text where the model wrote something other than a JSON object."""


class Reply(Record):
    text: str = ""
    calls: list[Call] = []
    fault: str = ""
    """Why the provider says that it is no whole reply."""

    def written(self) -> str:
        calls = as_yaml([call.model_dump() for call in self.calls]) if self.calls else ""
        return f"{self.text}\n{calls}".strip()


class Turn(Record):
    """One model call, and what came of it."""

    reply: Reply
    model: str
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    seconds: float = 0
    results: list[Message] = []
    """One for each finished tool call, or else the reason why the answer was refused."""
    unreadable: bool = False
    rejected: bool = False
    stopped: bool = False
    """The conversation reached a limit here. Later turns have a fresh allowance."""
    native: Any = Field(default=None, exclude=True)
    """The provider's own response, with its signed reasoning. It is never saved."""


class ToolSpec(Record):
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass
class Conversation:
    role: str
    key: str
    call_prefix: str
    folder: Path
    instructions: str
    reply_format: dict[str, Any]
    tools: list[ToolSpec]
    opening: Message
    turns: list[Turn] = field(default_factory=list)
    shortened: int = 0
    """How many of the first turns are sent in short, since the whole did not fit the model's context."""
    dropped: int = 0
    """How many of the first turns are not sent at all."""
    fallen_back: bool = False
    web: bool = False
    """The model may use its provider's web search, if there is one."""

    def call(self, number: int) -> str:
        """The name of a turn, counted from 1."""
        return f"{self.call_prefix}{self.key}#{number}"


def refusal(reason: Message) -> str:
    """How a model is told that its answer was not accepted."""
    return f"Your answer was not accepted.\n\n{reason.text}\n\nMend this, and give the whole answer again."


class _Readable(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        if any(mark in value for mark in "\x85\u2028\u2029"):  # line breaks to YAML, which only quotes preserve
            style = '"'
        elif "\n" in value or '"' in value:
            style = "|"
        return super().represent_scalar(tag, value, style)


def as_yaml(value: object) -> str:
    """YAML in which code and prose stand as they were written."""
    return yaml.dump(value, Dumper=_Readable, allow_unicode=True, sort_keys=False, width=120)
