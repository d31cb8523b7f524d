"""Keeps a run within its limits. Each attempt at a call reserves the most that it could cost before it is sent."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from labwright.core.errors import Paused
from labwright.core.event_log import EventLog
from labwright.core.events import LostCall, Notice
from labwright.core.files import hash_value, write_json
from labwright.core.settings import Settings
from labwright.llm.history import RequestHistory, messages_in
from labwright.llm.messages import CUT_OFF, Conversation, Turn
from labwright.llm.model_choice import price

REPLY_TOKENS = 32_000
_FIRST_PROMPT_TOKENS = 40_000
_WARN_AT = (0.8, 0.5)
# What providers add around a request and each of its messages, and what they count for an image of our largest size.
_REQUEST_TOKENS, _MESSAGE_TOKENS, _IMAGE_TOKENS = 2000, 100, 6000

Amounts = dict[str, float]
"""By the name of the setting that limits each."""


@dataclass(frozen=True)
class _Limit:
    flag: str
    amount: str
    name: str


_LIMITS = {
    "budget": _Limit("--budget", "${:,.2f}", "budget"),
    "max_tokens": _Limit("--max-tokens", "{:,.0f} tokens", "limit (`max_tokens`)"),
    "max_minutes": _Limit("--max-minutes", "{:,.3g} minutes", "time limit (`max_minutes`)"),
}


def is_limited(settings: Settings) -> bool:
    return settings.budget is not None or settings.max_tokens is not None


def reply_limit(settings: Settings, conversation: Conversation) -> int | None:
    """The most tokens that a reply may have, if any. A run with a budget needs a limit, to bound each call's cost.

    Thinking counts towards it, so it doubles after a reply that was cut off, twice at most.
    """
    cut_off = sum(turn.reply.fault == CUT_OFF for turn in conversation.turns)
    return settings.max_output_tokens or (REPLY_TOKENS << min(cut_off, 2) if is_limited(settings) else None)


@dataclass
class Attempt:
    """One request to a model."""

    failed: bool = False
    may_be_billed: bool = True
    """The sender clears it when it is sure that the request costs nothing."""
    began: bool = False
    """Some of the answer has come."""
    answer: Turn | None = None
    """The whole answer, which tells what the attempt cost if it is then discarded."""


StartAttempt = Callable[[], AbstractAsyncContextManager[Attempt]]
"""Waits until a request fits the limits, and accounts for it if it fails."""


class InFlight:
    """Attempts that were sent and have no saved reply yet. Each has a file, which outlives a killed process."""

    def __init__(self, folder: Path, log: EventLog) -> None:
        self._folder = folder
        self._log = log
        for path in sorted(folder.glob("*.json")):
            self._count(path)

    def add(self, conversation: Conversation, worst: LostCall) -> None:
        write_json(self._path(conversation), worst.model_dump(exclude={"id", "time"}))

    def remove(self, conversation: Conversation) -> None:
        self._path(conversation).unlink(missing_ok=True)

    def count_as_lost(self, conversation: Conversation) -> None:
        """Add this conversation's attempt, if it has one in flight, to the run's spend."""
        self._count(self._path(conversation))

    def _count(self, path: Path) -> None:
        with suppress(FileNotFoundError, ValidationError):  # one that was never written whole was never sent
            self._log.emit(LostCall.model_validate_json(path.read_bytes()))
        path.unlink(missing_ok=True)

    def _path(self, conversation: Conversation) -> Path:
        return self._folder / f"{hash_value([conversation.call_prefix, conversation.key])[:16]}.json"


class Budget:
    def __init__(self, settings: Settings, log: EventLog) -> None:
        self._settings = settings
        self._log = log
        self._limits: Amounts = {key: limit for key in _LIMITS if (limit := getattr(settings, key)) is not None}
        self._reserved: list[Amounts] = []
        self._settled = asyncio.Event()
        self._paused: Paused | None = None
        self._warned_up_to = self._used()

    @asynccontextmanager
    async def reserve(self, call: LostCall | None) -> AsyncIterator[None]:
        """Wait until a call's worst case fits. The caller logs its real cost before it next awaits anything."""
        self.warn()
        worst: Amounts = {"max_minutes": 0}
        if call:
            worst |= {"max_tokens": call.input_tokens + call.output_tokens, "budget": call.cost_usd or 0}
        while passed := self._paused or self._would_exceed(worst):
            # A pause cancels the other calls, whose replies would be lost. So none may be under way, or start.
            if not self._reserved:
                self._paused = passed
                raise passed
            self._settled.clear()
            await self._settled.wait()
        self._reserved.append(worst)
        try:
            yield
        finally:
            self._reserved.remove(worst)
            self._settled.set()

    def check_time(self) -> None:
        if passed := self._would_exceed({"max_minutes": 0}):
            raise passed

    def warn(self) -> None:
        used = self._used()
        for key, limit in self._limits.items():
            if shares := [share for share in _WARN_AT if self._warned_up_to[key] < share * limit <= used[key]]:
                text = f"{shares[0]:.0%} is reached: the run has used {self._describe_use(key)}."
                self._log.emit(Notice(text=text, warning=True))
        self._warned_up_to = used

    def _used(self) -> Amounts:
        spend = self._log.spend
        return {"budget": spend.priced_usd, "max_tokens": spend.tokens, "max_minutes": self._log.minutes}

    def _would_exceed(self, worst: Amounts) -> Paused | None:
        used = self._used()
        for key in (key for key in self._limits if key in worst):
            if used[key] + sum(call.get(key, 0) for call in (worst, *self._reserved)) > self._limits[key]:
                limit = _LIMITS[key]
                ahead = f", and its next call could take up to {limit.amount.format(worst[key])}" if worst[key] else ""
                cause = f"The run has used {self._describe_use(key)}{ahead}."
                if worst[key] and (lost := self._log.spend.lost_calls):
                    cause += f" That includes the most that {lost} lost call(s) could have been billed."
                remedy = f"Resume it with a higher {limit.flag}."
                if key == "budget":
                    return Paused(cause, remedy, code="over_budget")
                return Paused(cause, remedy, code="over_limit", facts={"unit": key.removeprefix("max_")})
        return None

    def _describe_use(self, key: str) -> str:
        limit = _LIMITS[key]
        return (
            f"{limit.amount.format(self._used()[key])} of its {limit.name} of {limit.amount.format(self._limits[key])}"
        )


def worst_case(history: RequestHistory, settings: Settings) -> LostCall:
    """The most that a request could cost, as the event that records it if no reply comes."""
    conversation = history.conversation
    prompt, reply = _most_prompt_tokens(history), reply_limit(settings, conversation) or REPLY_TOKENS
    return LostCall(
        role=conversation.role,
        call=conversation.call(len(conversation.turns) + 1),
        model=history.model,
        input_tokens=prompt,
        output_tokens=reply,
        cost_usd=_highest_price(history, settings, prompt, reply),
    )


def first_call_usd(model: str, url: str | None, settings: Settings) -> float | None:
    """What a budget must have left for a run's first call to be sent, unless its question or inputs are long."""
    prompt = dict.fromkeys(("input_tokens", "cache_write_tokens", "cache_write_1h_tokens"), _FIRST_PROMPT_TOKENS)
    return price(model, url, settings.prices, output_tokens=settings.max_output_tokens or REPLY_TOKENS, **prompt)


def estimate_usage(turn: Turn, history: RequestHistory, settings: Settings) -> None:
    """Give a turn for which the server reported no tokens a token for each byte that was sent or received."""
    turn.input_tokens = _most_prompt_tokens(history)
    longest = reply_limit(settings, history.conversation) or REPLY_TOKENS
    turn.output_tokens = min(len(turn.reply.model_dump_json().encode()), longest)
    turn.cost_usd = _highest_price(history, settings, turn.input_tokens, turn.output_tokens)


def _highest_price(history: RequestHistory, settings: Settings, prompt: int, reply: int) -> float | None:
    cached = min(_cached_tokens(history), prompt)
    # Writing to a cache costs more than plain input with some providers, and more if it is kept for an hour.
    writing = {"cache_write_tokens": prompt - cached}
    if history.conversation.has_long_steps:
        writing["cache_write_1h_tokens"] = prompt - cached
    tokens = {"input_tokens": prompt, "cache_read_tokens": cached, "output_tokens": reply}
    prices = (
        price(history.model, settings.model_url, settings.prices, **tokens, **written) for written in ({}, writing)
    )
    return max(filter(None, prices), default=None)


def _cached_tokens(history: RequestHistory) -> int:
    """How much of the request its provider has said that it cached, too recently for that to have expired."""
    _, last = history.last_unchanged()
    return last.cache.tokens if last and last.cache and time.time() < last.cache.until else 0


def _most_prompt_tokens(history: RequestHistory) -> int:
    """The provider's count for the request that this one extends, and a token for each byte that is new.

    No tokenizer makes more tokens than the text has bytes.
    """
    conversation = history.conversation
    position, last = history.last_unchanged()
    if last and last.input_tokens:
        tokens, new = last.input_tokens, history.entries[position:]
    else:
        fixed = [conversation.system_text(), *(tool.model_dump_json() for tool in conversation.tools)]
        tokens, new = _REQUEST_TOKENS + sum(map(_bytes, fixed)), history.entries
    for turn in (entry for entry in new if isinstance(entry, Turn)):
        # A model's hidden reasoning is sent back to it, and counts as input.
        reasoning = (turn.output_tokens or 0) if turn.native and history.is_unchanged_before(turn) else 0
        tokens += reasoning + _bytes(turn.reply.model_dump_json())
    return tokens + sum(
        _MESSAGE_TOKENS + _bytes(message.in_full()) + _IMAGE_TOKENS * len(message.images)
        for message in messages_in(new)
    )


def _bytes(text: str) -> int:
    return len(text.encode("utf-8", "replace"))
