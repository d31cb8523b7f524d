"""The client that asks a model: it routes each turn of a conversation to the recording, the relay or a provider."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from labwright.core.errors import RunFailed
from labwright.core.event_log import EventLog
from labwright.core.events import Notice, RoleEnded, RoleStarted
from labwright.core.settings import Settings
from labwright.llm.answers import T, all_encodable, encodable, schema_of
from labwright.llm.budget import Attempt, Budget, InFlight, estimate_usage, is_limited, worst_case
from labwright.llm.history import RequestHistory
from labwright.llm.journal import Journal
from labwright.llm.loop import Loop
from labwright.llm.messages import Conversation, Opening, Reply, Turn
from labwright.llm.model_choice import ACP, RELAY, Role, model_for, require_model
from labwright.llm.recording import Recording
from labwright.llm.relay import Relay
from labwright.llm.thread import Thread, describe_step, read_journals
from labwright.llm.tools import Tool, Toolbox, ToolResult, spec_of

if TYPE_CHECKING:
    from labwright.llm.acp import AcpModel
    from labwright.llm.api_model import ApiModel


class Models:
    """Asks the models of one run for typed answers. Only the process that holds the run folder may make one."""

    def __init__(
        self,
        settings: Settings,
        root: Path,
        log: EventLog,
        recording: Recording | None = None,
        *,
        key_variable: str | None = None,
    ) -> None:
        """Set up the models of a run. `key_variable` names the variable that holds the key, if not the usual one."""
        self._settings = settings
        self._key_variable = key_variable
        self._log = log
        self._recording = recording
        self._budget = Budget(settings, log)
        self._in_flight = InFlight(root / "logs" / "in_flight", log)
        self._without_usage: set[str] = set()
        self._remotes: dict[str, ApiModel | AcpModel] = {}
        self._relay = Relay(root)
        self._relay.forget_waiting()

    async def ask(
        self,
        *,
        role: Role,
        key: str,
        journal: Path,
        instructions: str,
        prompt: str,
        returns: type[T],
        images: Sequence[Path] = (),
        tools: Sequence[Tool] = (),
        check: Callable[[T], Awaitable[None]] | None = None,
        call_prefix: str = "",
        web: bool = False,
        thread: Thread | None = None,
    ) -> T:
        """Ask a model for a `returns`, with tools, until `check` accepts an answer. A saved `journal` is continued.

        In a `thread` the model also sees the earlier conversations. Its declared tools are fixed, so it has no `web`.
        """
        saved, toolbox = Journal(journal), Toolbox(tools, thread.tools if thread else None)
        schema = {"title": returns.__name__} | schema_of(returns)
        earlier = read_journals(thread.earlier) if thread else []
        step = describe_step(schema, toolbox.names, earlier) if thread else None
        opening, turns = saved.open(ToolResult(prompt, images), f"{call_prefix}{key}", step)
        conversation = Conversation(
            folder=journal,
            opening=opening,
            turns=turns,
            role=role,
            key=key,
            call_prefix=call_prefix,
            instructions=encodable(instructions),
            reply_format=schema,
            tools=toolbox.specs,
            working_tools=toolbox.names,
            in_thread=thread is not None,
            earlier=earlier,
            web=web and not thread and not is_limited(self._settings),
        )
        if web and is_limited(self._settings) and not turns:
            self._warn("The model's own web search is not used: its cost has no upper bound, and the run has a limit.")
        next_turn = partial(self._next_turn, role)
        on_saved = partial(self._in_flight.remove, conversation)
        loop = Loop(
            conversation, saved, toolbox, returns, check, next_turn, on_saved, self._log, self._settings.max_turns
        )
        with self._log.under(RoleStarted(role=role, conversation=key)):
            try:
                answer = await loop.run()
                self._relay.note_accepted(conversation)
                return answer
            finally:
                self._in_flight.count_as_lost(conversation)  # a reply that came, but could not be saved
                self._budget.warn()
                self._log.emit(RoleEnded(role=role, conversation=key))

    async def aclose(self) -> None:
        while self._remotes:
            await self._remotes.popitem()[1].aclose()

    async def _next_turn(self, role: Role, conversation: Conversation) -> Turn:
        if self._recording and (recorded := self._recording.replay(conversation)):
            return recorded
        turn = await self._with_fallback(model_for(role, self._settings), conversation)
        if (clean := Reply.model_validate(all_encodable(turn.reply.model_dump()))) != turn.reply:
            turn.reply, turn.native = clean, None
        if self._recording:
            self._recording.add(conversation, turn.reply)
        return turn

    async def _with_fallback(self, name: str, conversation: Conversation) -> Turn:
        fallback = self._settings.fallback_model
        if not fallback or fallback == name:
            return await self._call(name, conversation)
        if not conversation.fallen_back:
            try:
                return await self._call(name, conversation)
            except RunFailed as error:
                self._warn(f"{error.cause} The fallback model, {fallback}, takes over.")
                conversation.fallen_back = True
        try:
            return await self._call(fallback, conversation)
        except RunFailed as error:
            cause = f"{name} failed, and so did the fallback. {error.cause}"
            raise RunFailed(cause, error.remedy, code=error.code) from None

    async def _call(self, name: str, conversation: Conversation) -> Turn:
        started, history = time.monotonic(), RequestHistory(conversation, name)
        turn = await self._send(name, history)
        turn.seconds, turn.request_hash, turn.cut = time.monotonic() - started, history.hash, history.cut
        return turn

    async def _send(self, name: str, history: RequestHistory) -> Turn:
        if name == RELAY:
            async with self._budget.reserve(None):
                return await self._relay.ask(history)
        if name not in self._remotes and name.startswith(ACP):
            from labwright.llm.acp import AcpModel

            self._remotes[name] = AcpModel(name, self._settings, self._relay, self._warn)
        elif name not in self._remotes:
            from labwright.llm.api_model import ApiModel

            self._remotes[name] = ApiModel(name, self._settings, self._warn, self._key_variable)
        turn = await self._remotes[name].ask(history, partial(self._attempt, history))
        if turn.input_tokens is None and is_limited(self._settings):
            estimate_usage(turn, history, self._settings)
            if name not in self._without_usage:
                self._without_usage.add(name)
                self._warn(f"{name} reports no token counts, so each byte counts as a token towards the run's limits.")
        return turn

    @asynccontextmanager
    async def _attempt(self, history: RequestHistory) -> AsyncIterator[Attempt]:
        """Reserve one request's worst case. If it fails or is cancelled, and may have been billed, that is spent."""
        conversation, attempt, worst = history.conversation, Attempt(), worst_case(history, self._settings)
        async with self._budget.reserve(worst):
            self._in_flight.add(conversation, worst)
            try:
                yield attempt
            except BaseException:
                attempt.failed = True
                raise
            finally:
                if not attempt.may_be_billed:
                    self._in_flight.remove(conversation)
                elif attempt.failed:
                    if attempt.answer and attempt.answer.input_tokens:
                        used = attempt.answer.model_dump(include={"input_tokens", "output_tokens", "cost_usd"})
                        self._in_flight.add(conversation, worst.model_copy(update=used))
                    self._in_flight.count_as_lost(conversation)

    def _warn(self, text: str) -> None:
        self._log.emit(Notice(text=text, warning=True))


async def probe(settings: Settings) -> str:
    """Test the configured model with one tiny request. Return a line that says it answered, or raise the reason."""
    settings = require_model(settings)
    name = str(settings.model)
    if name == RELAY:
        return "relay: no key is needed; answer a run's requests with `labwright relay next RUN`"
    if name.startswith(ACP):
        from labwright.llm.acp import probe_agent

        return await probe_agent(name, settings)
    from labwright.llm.api_model import ApiModel

    async def wait() -> str:
        """Do nothing."""
        return ""

    conversation = Conversation(
        folder=Path(),
        opening=Opening(text="Say {}"),
        role="checker",
        key="the test request",
        instructions="",
        reply_format={"type": "object"},
        tools=[spec_of(wait)],
        working_tools=["wait"],
    )
    remote = ApiModel(name, settings.changed({"max_output_tokens": 64}), warn=lambda _: None)
    try:
        await remote.ask(RequestHistory(conversation, name), lambda: nullcontext(Attempt()), retry=False)
    finally:
        await remote.aclose()
    return f"{name} answered"
