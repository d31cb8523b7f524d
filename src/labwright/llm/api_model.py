"""One model behind an API: a streamed call, and what to do when it fails."""

import json
import re
from asyncio import sleep
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from time import monotonic, time
from typing import Any, cast

from pydantic_ai import exceptions as failures
from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model
from pydantic_ai.native_tools import WebSearchTool
from pydantic_ai.settings import ModelSettings

from labwright.core.errors import BadInput, RunFailed
from labwright.core.settings import Settings
from labwright.llm import api_errors, api_messages
from labwright.llm.budget import Attempt, StartAttempt, reply_limit
from labwright.llm.history import RequestHistory, messages_in, rough_tokens
from labwright.llm.messages import CachedPrefix, Conversation, Reply, Turn
from labwright.llm.model_choice import (
    CLOSED_MODELS,
    PROVIDERS,
    key_variable_for,
    price,
    provider_at,
    provider_of,
    read_key,
)
from labwright.llm.providers import connect, http_client
from labwright.llm.truncation import ollama_context, was_truncated

WAITS = (1.0, 2.0, 4.0, 8.0)
LONGEST_WAIT = 60.0
_MINUTES_BEFORE_THE_FALLBACK = 2
_LOWEST_REPLY_LIMIT, _ROOM_TO_THINK = 4000, 16_000
_MOST_PAUSES = 10
# A cache lasts for at least five minutes, or for an hour where the provider says so. These leave a margin.
_CACHE_SECONDS, _LONG_CACHE_SECONDS = 4 * 60, 55 * 60
_SHORTEST_REAL_KEY = 20
_COMPATIBLE_SERVERS = (None, "ollama", "vllm")


class ApiModel:
    def __init__(
        self, name: str, settings: Settings, warn: Callable[[str], None], key_variable: str | None = None
    ) -> None:
        self._name = name
        self._settings = settings
        self._warn = warn
        self._provider = provider_at(settings.model_url) if settings.model_url else provider_of(name)
        self._key_variable = key_variable or key_variable_for(name, settings.model_url)
        self._key = read_key(self._key_variable)
        self._http = http_client()
        self._open = AsyncExitStack()
        self._open.push_async_callback(self._http.aclose)
        self._model = self._first_model = self._connect()
        self._entered = False
        self._sees = True
        self._longest_reply: int | None = None
        self._context: int | None = None
        self._has_answered = False

    async def ask(self, history: RequestHistory, start_attempt: StartAttempt, *, retry: bool = True) -> Turn:
        conversation = history.conversation
        self._fit(history)
        waits: list[float] = []
        first_failure = None
        has_fallback = self._settings.fallback_model not in (None, self._name)
        second_chance = retry and not has_fallback
        while True:
            async with start_attempt() as attempt:
                model, sees, options = self._model, self._sees, self._options(conversation)
                try:
                    return await self._request(history, options, attempt)
                except Exception as raised:  # the SDKs raise whatever a server's malformed answer leads them to
                    error = raised
                attempt.failed, attempt.may_be_billed = True, api_errors.may_be_billed(error, began=attempt.began)
            said = api_errors.describe(error, self._key)
            if isinstance(error, failures.ContentFilterError):
                # The refused turn is never kept: a conversation that holds one stays refused.
                refused = f"The model {self._name} refused to go on in {conversation.key}: {said}."
                if not second_chance:
                    remedy = "Harmless work can be refused too. Go on with another model, or set `fallback_model`."
                    raise api_errors.Refused(refused, remedy, code="model_unfit") from None
                second_chance = False
                self._warn(f"{refused} Asking once more.")
                continue
            if self._change_api(error, said, model) or self._lower_reply_limit(error, said, options.get("max_tokens")):
                continue
            sent_images = sees and any(message.images for message in messages_in(history.entries))
            if self._adapt(error, said, history, sent_images=sent_images):
                continue
            failed = f"The model {self._name} failed in {conversation.key}: {said}."
            minutes = self._patience(error, history, has_fallback=has_fallback)
            # A gateway can take minutes to fail, and those count too.
            first_failure = first_failure or monotonic()
            minutes_left = minutes - max(sum(waits), monotonic() - first_failure) / 60
            out_of_tries = len(waits) >= len(WAITS) and minutes_left <= 0
            if out_of_tries or not retry or not api_errors.is_transient(error):
                remedy = api_errors.remedy(
                    error, self._provider, self._settings.model_url, self._key_variable, self._key
                )
                raise RunFailed(failed, remedy, code=api_errors.code_of(error)) from None  # the chain may hold a key
            waits.append(_next_wait(error, waits))
            left = f" It keeps trying for {minutes_left:.2g} more minutes."
            self._warn(f"{failed} Trying again in {waits[-1]:.3g} s.{left if len(waits) > len(WAITS) else ''}")
            await sleep(waits[-1])

    async def aclose(self) -> None:
        await self._open.aclose()

    def _connect(self, *, other_api: bool = False) -> Model:
        try:
            return connect(self._name, self._settings.model_url, self._key, self._http, other_api=other_api)
        except Exception as error:  # each cloud's SDK has errors of its own for a missing region or profile
            cause = f"The model {self._name} is not set up: {api_errors.describe(error, self._key)}."
            raise BadInput(cause, "See docs/models.md.") from None

    def _patience(self, error: Exception, history: RequestHistory, *, has_fallback: bool) -> float:
        """For how many minutes to go on trying after this error, beyond the quick retries."""
        worked = self._has_answered or any(isinstance(e, Turn) and e.model == self._name for e in history.entries)
        if not (api_errors.is_overload(error) or (worked and api_errors.is_outage(error))):
            return 0
        minutes = self._settings.retry_minutes
        return min(minutes, _MINUTES_BEFORE_THE_FALLBACK) if has_fallback else minutes

    def _fit(self, history: RequestHistory) -> None:
        """Trim a request to the limits that are known. Some servers would cut it without a word."""
        key, limit = history.conversation.key, self._settings.context_tokens
        if history.limit_images():
            self._warn(f"{key} has more images than one request can hold, so the older ones are left out.")
        shortened = False
        while limit and rough_tokens(history.entries) > limit and history.shorten():
            shortened = True
        if shortened:
            self._warn(f"{key} outgrew `context_tokens`, so older turns are shortened.")

    def _options(self, conversation: Conversation) -> ModelSettings:
        seconds, effort = self._settings.request_seconds, self._settings.reasoning_effort
        options: dict[str, Any] = {"request_timeout": seconds, "cache": False}
        if self._provider != "bedrock":  # boto3 takes these only when it connects
            options |= {"timeout": seconds, "max_retries": 0}
        if self._provider not in _COMPATIBLE_SERVERS:
            # Writing to a cache costs extra, and pays only if the conversation goes on.
            options["cache"] = "1h" if conversation.has_long_steps else bool(conversation.tools or conversation.turns)
        if limit := reply_limit(self._settings, conversation):
            options["max_tokens"] = limit = min(limit, self._longest_reply or limit)
        profile = self._model.profile
        thinks = profile.get("thinking_always_enabled") or profile.get("thinking_enabled_by_default")
        if effort and self._provider in (*_COMPATIBLE_SERVERS, "azure") and not profile.get("supports_thinking"):
            options["openai_reasoning_effort"] = effort  # the name does not tell what the model can do
        elif effort:
            options["thinking"] = effort != "none" and effort
        elif self._provider not in _COMPATIBLE_SERVERS and not thinks and (limit or _ROOM_TO_THINK) >= _ROOM_TO_THINK:
            options["thinking"] = True
        return cast(ModelSettings, options)

    async def _request(self, history: RequestHistory, options: ModelSettings, attempt: Attempt) -> Turn:
        started = time()
        if not self._entered:
            self._entered = True
            await self._open.enter_async_context(self._first_model)
        response = await self._stream(history, options, attempt)
        details = response.provider_details or {}
        if not (response.finish_reason or "finish_reason" in details):
            raise failures.ModelAPIError(self._name, "the response ended before the model had finished")
        self._has_answered = True
        turn = attempt.answer = self._turn(response, started, history.conversation)
        attempt.began |= turn.input_tokens is not None
        if response.finish_reason == "content_filter":
            reason = details.get("refusal") or details.get("refusal_category") or "no reason was given"
            raise failures.ContentFilterError(str(reason))
        if self._provider in _COMPATIBLE_SERVERS and not CLOSED_MODELS.match(self._name):
            await self._require_whole_prompt(history, response.usage.input_tokens)
        return turn

    async def _require_whole_prompt(self, history: RequestHistory, counted: int) -> None:
        ollama = self._provider == "ollama"
        if ollama and not self._context:
            self._context = await ollama_context(
                self._http, str(self._model.base_url), self._model.model_name, self._key
            )
        if was_truncated(history, counted, self._context, exact=ollama):
            cut = f"the server read only {counted:,} tokens, and drops what does not fit without a word"
            raise failures.ModelContextWindowExceededError(self._name, cut)

    async def _stream(self, history: RequestHistory, options: ModelSettings, attempt: Attempt) -> ModelResponse:
        """Read a whole response. One that the provider pauses during its web searches is sent back to go on."""
        parameters = api_messages.parameters(history.conversation)
        if history.conversation.web and self._provider in PROVIDERS:
            parameters.native_tools.append(WebSearchTool(optional=True))
        messages = api_messages.messages(history, sees=self._sees)
        paused: list[ModelResponse] = []
        for _ in range(_MOST_PAUSES):
            async with model_request_stream(
                self._model, [*messages, *paused], model_settings=options, model_request_parameters=parameters
            ) as stream:
                async for _event in stream:
                    attempt.began = True
            response = stream.get()
            for before in paused:
                response = replace(
                    response, parts=[*before.parts, *response.parts], usage=before.usage + response.usage
                )
            if response.state != "suspended":
                return response
            paused = [response]
        raise failures.ModelRequestRejectedError(self._name, f"its web search was paused {_MOST_PAUSES} times")

    def _turn(self, response: ModelResponse, started: float, conversation: Conversation) -> Turn:
        reply, usage = api_messages.reply_of(response), response.usage
        turn = Turn(reply=reply, model=self._name)
        if not reply.fault and (reply.calls or reply.text.strip()):  # providers refuse to be sent any other
            # Reasoning that stands in the text is not kept.
            turn.native = (
                api_messages.to_save(response) if reply.text.strip() == (response.text or "").strip() else None
            )
        key = self._key or ""
        if len(key) >= _SHORTEST_REAL_KEY and key in json.dumps([turn.native, reply.model_dump()]):
            turn.native = None
            turn.reply = Reply.model_validate(json.loads(json.dumps(reply.model_dump()).replace(key, "[hidden]")))
        if cached := usage.cache_read_tokens + usage.cache_write_tokens:
            lasts = _LONG_CACHE_SECONDS if usage.cache_write_1h_tokens else _CACHE_SECONDS
            turn.cache = CachedPrefix(tokens=cached, until=started + lasts)
        if usage.input_tokens or usage.output_tokens:
            turn.input_tokens, turn.output_tokens = usage.input_tokens, usage.output_tokens
            turn.cached_tokens, for_an_hour = usage.cache_read_tokens, usage.cache_write_1h_tokens
            if self._provider == "openrouter" and conversation.has_long_steps:  # it does not say how long a write lasts
                for_an_hour = usage.cache_write_tokens
            turn.cost_usd = price(
                self._name,
                self._settings.model_url,
                own=self._settings.prices,
                input_tokens=usage.input_tokens,
                output_tokens=usage.output_tokens,
                cache_read_tokens=usage.cache_read_tokens,
                cache_write_tokens=usage.cache_write_tokens,
                cache_write_1h_tokens=for_an_hour,
                web_searches=getattr(usage, "web_searches", 0),
            )
            if self._provider == "openrouter" and turn.cost_usd and self._name not in self._settings.prices:
                turn.cost_usd = max(turn.cost_usd, float(usage.cost or 0))  # it may have chosen a dearer host
        return turn

    def _change_api(self, error: Exception, said: str, used: Model) -> bool:
        """Swap Chat Completions and Responses, once, if Azure or a gateway takes only the other. True to try again."""
        if self._provider not in (None, "azure") or used is not self._first_model or api_errors.is_transient(error):
            return False
        if type(used).__name__ == "OpenAIResponsesModel":
            other = isinstance(error, failures.ModelNotFoundError) or "model not supported" in said.lower()
        else:
            other = "/v1/responses" in said
        if other and self._model is used:
            self._model = self._connect(other_api=True)
        return other

    def _lower_reply_limit(self, error: Exception, said: str, sent: int | None) -> bool:
        """Halve the budget's limit on a reply if the error says that the model allows less. True if it did."""
        ours = sent and sent > _LOWEST_REPLY_LIMIT and not self._settings.max_output_tokens
        if (
            sent
            and ours
            and not api_errors.is_transient(error)
            and api_errors.ABOUT_THE_REPLY_LIMIT.search(said.lower())
        ):
            self._longest_reply = sent // 2
            return True
        return False

    def _adapt(self, error: Exception, said: str, history: RequestHistory, *, sent_images: bool) -> bool:
        """Change the request if the error says how. True if it is worth sending again."""
        if api_errors.is_overload(error) or not isinstance(error, failures.ModelAPIError):
            return False
        conversation = history.conversation
        about = re.sub(rf"(?<!\w){re.escape(self._model.model_name)}(?!\w)", "", said).lower()
        if (
            isinstance(error, failures.ModelContextWindowExceededError)
            or getattr(error, "status_code", None) == 413
            or (self._provider in _COMPATIBLE_SERVERS and api_errors.TOO_LONG_AT_A_COMPATIBLE_SERVER.search(about))
        ):
            if not history.shorten():
                raise api_errors.ContextTooShort(
                    f"The prompt of {conversation.key} does not fit the context of {self._name}: {said}.",
                    "Use a model with a longer context, or raise the server's context length (OLLAMA_CONTEXT_LENGTH "
                    "for Ollama, --ctx-size for llama.cpp, --max-model-len for vLLM). "
                    "Give its length as the `context_tokens` setting.",
                    code="model_unfit",
                ) from None
            self._warn(f"{conversation.key} outgrew the context of {self._name}, so older turns are shortened.")
            return True
        if conversation.web and api_errors.ABOUT_WEB_SEARCH.search(about) and not api_errors.is_transient(error):
            self._warn(f"{self._name} may not search the web ({said}). It goes on without.")
            conversation.web = False
            return True
        if sent_images and api_errors.TOO_MANY_IMAGES.search(about) and history.halve_images():
            self._warn(f"{self._name} takes fewer images ({said}), so the older ones are left out.")
            return True
        if sent_images and api_errors.ABOUT_IMAGES.search(about):
            if conversation.role == "judge":  # a score given blind would pass for one given with the figures
                raise RunFailed(
                    f"The judge {self._name} did not take the figures: {said}.",
                    "Use a model that can see images.",
                    code="model_unfit",
                ) from None
            if self._sees:
                self._warn(f"{self._name} takes no images ({said}). It goes on without seeing any figure.")
            self._sees = False
            return True
        if conversation.tools and api_errors.NO_TOOLS.search(about):
            raise api_errors.NoToolCalls(
                f"The model {self._name} does not support tool calls, which {conversation.key} needs: {said}.",
                "Use a model that does, or turn tool calling on in the server.",
                code="model_unfit",
            ) from None
        return False


def _next_wait(error: Exception, earlier: list[float]) -> float:
    """What the server asks for, or else the next quick wait, and after those twice the last."""
    quick = len(earlier) < len(WAITS)
    asked: float | None = getattr(error, "retry_after", None)
    wait = asked if asked is not None else WAITS[len(earlier)] if quick else 2 * earlier[-1]
    return min(wait if quick else max(wait, 1), LONGEST_WAIT)
