"""The relay's files, through which a run asks and a person or their agent answers."""

import asyncio
import os
import re
import shutil
from pathlib import Path
from typing import Any

from filelock import FileLock

from labwright.core.errors import BadInput
from labwright.core.files import hash_value, is_json, write_bytes, write_json
from labwright.core.schema import Record
from labwright.models.answers import all_encodable
from labwright.models.journal import read_record
from labwright.models.messages import Conversation, Message, Reply, ToolSpec, Turn, refusal

POLL_SECONDS = 0.1


class Section(Record):
    heading: str
    text: str
    images: list[str] = []
    """Paths from the run folder."""


class Request(Record):
    id: str
    role: str
    conversation: str
    turn: int
    instructions: str
    tools: list[ToolSpec]
    reply_format: dict[str, Any]
    previous: str | None
    """The request for the turn before, if the relay answered that too."""
    sections: list[Section]
    """What was said since the previous request, or else from the start."""


class Relay:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.folder = self.root / "relay"
        self._waiting = self.folder / "waiting"

    def forget_waiting(self) -> None:
        """A resumed run asks again, under the same ids, for what it still needs."""
        shutil.rmtree(self._waiting, ignore_errors=True)

    async def ask(self, conversation: Conversation) -> Reply:
        previous = _id(conversation, len(conversation.turns))
        continued = is_json(self._reply_path(previous)) and is_json(self._request_path(previous))
        request = self.compose(conversation, continued=continued)
        reply = self._reply_path(request.id)
        if reply.exists() and not is_json(reply):  # a power cut has spoilt it
            reply.unlink()
        if not reply.exists():
            write_json(self._request_path(request.id), request)
            write_bytes(self._waiting / request.id, b"")
        try:
            while not reply.exists():
                await asyncio.sleep(POLL_SECONDS)
        finally:
            (self._waiting / request.id).unlink(missing_ok=True)
        return read_record(reply, Reply)

    def pending(self) -> list[Request]:
        ids = [marker.name for marker in self._waiting.glob("[!.]*") if not self._reply_path(marker.name).exists()]
        return sorted(map(self.request, ids), key=lambda request: request.conversation)

    def request(self, id: str) -> Request:
        if not re.fullmatch(r"[0-9a-f]{8}", id) or not self._request_path(id).exists():
            waiting = ", ".join(request.id for request in self.pending()) or "none"
            raise BadInput(f"{self.root} has no request {id!r}.", f"The pending requests are: {waiting}.")
        return read_record(self._request_path(id), Request)

    def answer(self, id: str, reply: Reply) -> None:
        with FileLock(self.folder / ".lock"):
            if self._reply_path(id).exists():
                raise BadInput(f"Request {id} already has a reply.", "`labwright relay next` shows what is pending.")
            write_json(self._reply_path(id), all_encodable(reply.model_dump(exclude_defaults=True)))

    def whole(self, request: Request) -> list[Section]:
        """The conversation from its start."""
        sections = request.sections
        while request.previous:
            reply = read_record(self._reply_path(request.previous), Reply)
            request = self.request(request.previous)
            sections = [*request.sections, _said(reply, request.turn), *sections]
        return sections

    def compose(self, conversation: Conversation, *, continued: bool) -> Request:
        """The next turn's request. If it is `continued`, its reader has seen the turns before."""

        def section(heading: str, message: Message) -> Section:
            images = [os.path.relpath((conversation.folder / image).resolve(), self.root) for image in message.images]
            return Section(heading=heading, text=message.text, images=images)

        def results(turn: Turn) -> list[Section]:
            if not turn.reply.calls:
                return [Section(heading="Try again", text=refusal(turn.results[0]))]
            pairs = enumerate(zip(turn.reply.calls, turn.results, strict=True), 1)
            return [section(f"Result {number}: {call.tool}", result) for number, (call, result) in pairs]

        turns = conversation.turns
        previous = _id(conversation, len(turns))
        if continued:
            sections = results(turns[-1])
        else:
            sections = [section("Prompt", conversation.opening)]
            for number, turn in enumerate(turns, 1):
                sections += [_said(turn.reply, number), *results(turn)]
        return Request(
            id=_id(conversation, len(turns) + 1),
            role=conversation.role,
            conversation=conversation.key,
            turn=len(turns) + 1,
            instructions=conversation.instructions,
            tools=conversation.tools,
            reply_format=conversation.reply_format,
            previous=previous if continued else None,
            sections=sections,
        )

    def _request_path(self, id: str) -> Path:
        return self.folder / f"{id}.request.json"

    def _reply_path(self, id: str) -> Path:
        return self.folder / f"{id}.reply.json"


def _id(conversation: Conversation, turn: int) -> str:
    return hash_value(conversation.call(turn))[:8]


def _said(reply: Reply, turn: int) -> Section:
    return Section(heading=f"Your reply {turn}", text=reply.written())
