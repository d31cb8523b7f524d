"""Which model serves a role, which key it needs, and what it costs."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal
from urllib.parse import urlsplit

from labwright.core.env import MODEL_KEY, variables
from labwright.core.errors import BadInput
from labwright.core.settings import Price, Settings

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

USUAL_CONTEXT_TOKENS = 128_000
RELAY = "relay"
ACP = "acp:"
AWS_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
ACP_AGENTS = {"claude": "claude-agent-acp", "codex": "codex-acp", "gemini": "gemini --acp", "opencode": "opencode acp"}

Role = Literal[
    "lead",
    "literature_reviewer",
    "debater",
    "theorist",
    "designer",
    "experimentalist",
    "auditor",
    "analyst",
    "writer",
    "reviewer",
    "checker",
    "judge",
]
HATS: tuple[Role, ...] = ("lead", "theorist", "designer", "experimentalist", "analyst", "writer")
"""The roles that the researcher plays."""


@dataclass(frozen=True)
class Provider:
    key_variables: tuple[str, ...]
    url_variable: str
    own_url: str = ""
    default_model: str = ""
    needs_key: bool = True
    sign_in: str = ""
    """The command with which a cloud's user signs in, in place of a key."""
    price_list: str | None = None
    """Its id in genai-prices, if not its name. A server of one's own has none."""
    account_variables: tuple[str, ...] = ()
    """The others that say which account of a cloud is used."""

    @property
    def key_variable(self) -> str:
        """The variable that holds the key, or the one to set if none does."""
        found = variables()
        return next((name for name in self.key_variables if name in found), self.key_variables[0])

    def key(self) -> str | None:
        return read_key(self.key_variable)

    def url(self) -> str | None:
        return variables().get(self.url_variable)

    def serves(self, url: str) -> bool:
        """True for the provider's own address, the one that this user's variable puts in its place, and any below."""
        return any(f"{url}/".startswith(f"{known.rstrip('/')}/") for known in (self.own_url, self.url()) if known)


PROVIDERS = {
    "anthropic": Provider(("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL", "https://api.anthropic.com", "claude-opus-5-5"),
    "openai": Provider(("OPENAI_API_KEY",), "OPENAI_BASE_URL", "https://api.openai.com", "gpt-6.1-sol"),
    "google": Provider(
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        "GOOGLE_GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com",
        "gemini-3.1-pro-preview",
    ),
}
"""The makers of models, whose key alone chooses one."""
ALL_PROVIDERS = PROVIDERS | {
    "openrouter": Provider(("OPENROUTER_API_KEY",), "OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1"),
    "deepseek": Provider(("DEEPSEEK_API_KEY",), "DEEPSEEK_BASE_URL", "https://api.deepseek.com"),
    "ollama": Provider(
        ("OLLAMA_API_KEY",), "OLLAMA_BASE_URL", "http://localhost:11434", needs_key=False, price_list=""
    ),
    "vllm": Provider(("VLLM_API_KEY",), "VLLM_BASE_URL", needs_key=False, price_list=""),
    "azure": Provider(("AZURE_OPENAI_API_KEY",), "AZURE_OPENAI_ENDPOINT"),
    "bedrock": Provider(
        ("AWS_BEARER_TOKEN_BEDROCK",),
        "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
        needs_key=False,
        sign_in="aws configure",
        price_list="aws",
        account_variables=("AWS_REGION", "AWS_DEFAULT_REGION", *AWS_KEYS),
    ),
    "vertex": Provider(
        ("GOOGLE_CLOUD_API_KEY",),
        "GOOGLE_VERTEX_BASE_URL",
        needs_key=False,
        sign_in="gcloud auth application-default login",
        price_list="google",
        account_variables=("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"),
    ),
}

_HOW_TO_SET = (
    "Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GOOGLE_API_KEY, and choose with `--model provider:name` if you wish; "
    "or name a model on OpenRouter, DeepSeek, Ollama, vLLM, Azure, Bedrock or Vertex, as in `--model ollama:NAME`; "
    "or use an OpenAI-compatible server with `--model NAME --model-url URL`; "
    "or use a coding agent's subscription with `--model acp:NAME`; "
    "or be the model yourself, with no key, with `--model relay`."
)
# Only their makers serve these, so a gateway pays the list price. An open model's price depends on its host.
CLOSED_MODELS = re.compile(r"gpt-\d|o\d|claude-|gemini-")
# Where writing to a cache is billed, it costs 1.25 times the input, or twice for an hour.
_WRITE_SURCHARGE, _HOUR_SURCHARGE = 0.25, 0.75


def read_key(variable: str) -> str | None:
    return variables().get(variable, "").strip() or None


def key_variable_for(name: str, url: str | None) -> str:
    """The variable whose key is sent with calls to this model. A provider's key goes to no other server."""
    if not url:
        return ALL_PROVIDERS[provider_of(name)].key_variable
    # The server at `url` speaks OpenAI's format, so of several providers behind one address that one comes first.
    for provider in (PROVIDERS["openai"], *PROVIDERS.values()):
        if provider.key() and provider.serves(url):
            return provider.key_variable
    known = ALL_PROVIDERS.get(provider_at(url) or "")
    return known.key_variable if known and known.key() and known.serves(url) and not read_key(MODEL_KEY) else MODEL_KEY


def provider_at(url: str) -> str | None:
    """The provider whose dialect of OpenAI's format the server at `model_url` speaks, if the address tells."""
    for name in ("openrouter", "deepseek", "ollama", "vllm", "azure"):
        if ALL_PROVIDERS[name].serves(url):
            return name
    return "ollama" if urlsplit(url).netloc.endswith(":11434") else None


def model_for(role: Role, settings: Settings) -> str:
    if role in ("lead", "theorist", "designer", "experimentalist", "writer"):
        tier = settings.strong_model
    elif role in ("literature_reviewer", "checker"):
        tier = settings.fast_model
    else:
        tier = settings.standard_model
    return tier or settings.model or default_model(settings)


def require_model(settings: Settings, key_variable: str | None = None) -> Settings:
    """Return the settings with a model chosen. Raise BadInput if one that they name cannot be used."""
    settings = settings.changed({"model": settings.model or default_model(settings)})
    names = settings.model, settings.strong_model, settings.standard_model, settings.fast_model, settings.fallback_model
    for name in filter(None, names):
        if name.startswith(ACP):
            acp_command(name)
        elif name != RELAY and not settings.model_url:
            _require_access(name, key_variable)
        if settings.budget is not None and price(name, settings.model_url, own=settings.prices, input_tokens=1) is None:
            raise BadInput(
                f"The price of {name} is unknown, so a budget in dollars cannot be kept.",
                "Give its price in the `prices` setting, or leave out --budget (on `resume`, give --no-budget); "
                "the `max_tokens` setting (LABWRIGHT_MAX_TOKENS) limits a run in tokens.",
                code="model_setup",
            )
    return settings


def provider_of(name: str) -> str:
    """The provider in `provider:name`."""
    provider, _, model = name.partition(":")
    if provider not in ALL_PROVIDERS or not model:
        raise BadInput(
            f"The model {name!r} is neither `relay`, acp:NAME nor provider:name "
            f"with one of {', '.join(ALL_PROVIDERS)}.",
            "For a model on an OpenAI-compatible server, give the server's address with --model-url.",
        )
    return provider


def _require_access(name: str, key_variable: str | None) -> None:
    """Raise BadInput unless the model's provider has the key, the address and the package that it needs."""
    kind = provider_of(name)
    provider = ALL_PROVIDERS[kind]
    key_variable = key_variable or provider.key_variable
    needed = [key_variable] if provider.needs_key else []
    if not (provider.own_url or provider.sign_in):
        needed.append(provider.url_variable)
    if kind == "vertex" and (name.startswith("vertex:claude") or not read_key(key_variable)):
        needed.append("GOOGLE_CLOUD_PROJECT")
    for variable in needed:
        if not read_key(variable):
            raise BadInput(
                f"The model {name} needs {variable}, which is not set.",
                "Set it in the environment or in `.env`, or be the model yourself with `--model relay`.",
            )
    if kind == "bedrock" and not find_spec("boto3"):
        raise BadInput(f"The model {name} needs boto3.", "Install Labwright with its `bedrock` extra.")


def acp_command(name: str) -> list[str]:
    """The command line that `acp:NAME` starts. NAME is a known agent, a program, or a command line."""
    line = name.removeprefix(ACP)
    line = ACP_AGENTS.get(line, line)
    try:
        program, *arguments = [line] if shutil.which(line) else shlex.split(line)
    except ValueError as error:
        raise BadInput(f"{name!r} names no agent.", f"After acp: give {', '.join(ACP_AGENTS)} or a command.") from error
    if (found := shutil.which(program)) is None:
        raise BadInput(f"{name} needs the program {program}, which is not on the PATH.", "See docs/models.md.")
    # It starts in a folder of its own.
    return [os.path.abspath(word) if os.path.isfile(word) else word for word in (found, *arguments)]  # noqa: PTH100, PTH113


def price(
    name: str, url: str | None, own: Mapping[str, Price] | None = None, *, web_searches: int = 0, **tokens: int
) -> float | None:
    """The price of a call in dollars, by the user's `own` prices or else the list. None if any part is unknown."""
    if own and name in own and name != RELAY and not name.startswith(ACP):
        return None if web_searches else _at_own_price(own[name], tokens)
    if not (found := _look_up(name, url, tokens | ({"web_searches": web_searches} if web_searches else {}))):
        return None
    total = float(found.total_price)
    # OpenRouter bills Claude's cache of an hour at twice the input, and its list has only the 1.25 for five minutes.
    hour = tokens.get("cache_write_1h_tokens", 0) if "anthropic/" in name else 0
    if hour and total == price(name, url, None, **tokens | {"cache_write_1h_tokens": 0}):
        prompt = tokens["input_tokens"]
        total += _HOUR_SURCHARGE * (price(name, url, input_tokens=prompt) or 0) * hour / prompt
    # genai-prices takes a search for free where it has no price for one.
    return None if web_searches and total == price(name, url, None, **tokens) else total or None


def _at_own_price(rate: Price, tokens: Mapping[str, int]) -> float:
    read, written = tokens.get("cache_read_tokens", 0), tokens.get("cache_write_tokens", 0)
    extra = _WRITE_SURCHARGE * written + _HOUR_SURCHARGE * tokens.get("cache_write_1h_tokens", 0)
    fresh = (tokens.get("input_tokens", 0) - read + extra) * rate.input
    cached = read * (rate.input if rate.cached_input is None else rate.cached_input)
    return (fresh + cached + tokens.get("output_tokens", 0) * rate.output) / 1e6


def context_tokens(name: str, settings: Settings) -> int:
    """How many tokens the model's context holds: by the setting, or else by the list of prices."""
    if settings.context_tokens:
        return settings.context_tokens
    found = _look_up(name, settings.model_url, {})
    return (found and found.model.context_window) or USUAL_CONTEXT_TOKENS


def _look_up(name: str, url: str | None, tokens: dict[str, int]) -> "PriceCalculation | None":
    if name == RELAY or name.startswith(ACP):
        return None
    from genai_prices import Usage, calc_price

    usage = Usage(**tokens)
    with suppress(LookupError):
        if url is None:
            provider, _, model = name.partition(":")
            listed = ALL_PROVIDERS[provider].price_list
            return None if listed == "" else calc_price(usage, model, provider_id=listed or provider)
        if CLOSED_MODELS.match(name):
            return calc_price(usage, name)
        return calc_price(usage, name, provider_api_url=url)
    return None


def default_model(settings: Settings) -> str:
    if settings.model_url:
        raise BadInput(f"No model is named for the server at {settings.model_url}.", "Give its name with --model.")
    for name, provider in PROVIDERS.items():
        if provider.key():
            return f"{name}:{provider.default_model}"
    raise BadInput("No model is configured.", _HOW_TO_SET)
