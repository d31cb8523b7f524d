"""What a failed call means: whether to try again, whether it was billed, and what to tell the user."""

import re

from pydantic_ai import exceptions as failures

from labwright.core.env import names_a_secret, variables
from labwright.core.errors import ErrorCode, RunFailed
from labwright.llm.answers import encodable
from labwright.llm.model_choice import ALL_PROVIDERS, PROVIDERS

# With these a gateway says that it lost or gave up on the model's answer, which may have been made all the same.
_ANSWER_LOST = (408, 499, 502, 504, 520, 524)
# The clouds' SDKs raise these before they send anything. They are named, since importing them takes seconds.
_NOT_SIGNED_IN = {"DefaultCredentialsError", "RefreshError", "NoCredentialsError", "TokenRetrievalError"}

# pydantic-ai has no type for these, since servers have no codes for them. Some come with status 404 or 500.
TOO_LONG_AT_A_COMPATIBLE_SERVER = re.compile(r"context[ _]?(length|size|window)|prompt is too long|too many tokens")
ABOUT_THE_REPLY_LIMIT = re.compile(r"max_?(completion_?|output_?)?tokens|in the completion|maximum tokens")
ABOUT_IMAGES = re.compile(r"image|\bvision|multi-?modal")
TOO_MANY_IMAGES = re.compile(r"too (many|much) (image|media)|(at most|up to|maximum of) [1-9]\d* image")
NO_TOOLS = re.compile(r"^(?=.*(\btool|function.?call))(?=.*(support|not enabled|requires --))")
# Rate limits that no waiting cures: OpenAI's for a request above a minute's allowance, Bedrock's and Gemini's quotas.
_BEYOND_THE_ALLOWANCE = re.compile(r"request too large|too many tokens per day|limit: 0\b", re.IGNORECASE)
ABOUT_WEB_SEARCH = re.compile(r"search|grounding")


class Refused(RunFailed):
    """The model, or its provider's filter, declined the request."""


class ContextTooShort(RunFailed):
    """What a request cannot do without is longer than the model's context."""


class NoToolCalls(RunFailed):
    """The model or its server takes no tools."""


def is_transient(error: Exception) -> bool:
    final = failures.ModelRequestRejectedError, failures.ModelQuotaExceededError, failures.UserError
    hopeless = _not_signed_in(error) or _beyond_the_allowance(error)
    return not (isinstance(error, (*final, failures.ContentFilterError)) or hopeless)


def is_overload(error: Exception) -> bool:
    return isinstance(error, failures.ModelRateLimitError | failures.ModelUnavailableError)


def is_outage(error: Exception) -> bool:
    """True for a server that fails or cannot be reached. If it has never answered, it may just be set up wrongly."""
    unreached = isinstance(error, failures.ModelConnectionError) and error.phase in ("pool", "connect")
    return unreached or isinstance(error, failures.ModelServerError)


def may_be_billed(error: Exception, *, began: bool) -> bool:
    """True unless the failed request was never sent, or the server turned it down before it `began` to answer."""
    if began or is_overload(error):
        return began
    match error:
        case failures.ModelAPIError(in_stream=True):
            return True
        case failures.ModelConnectionError(phase="pool" | "connect"):
            return False
        case failures.ModelHTTPError():
            return error.status_code in _ANSWER_LOST
    return is_transient(error)


def describe(error: Exception, key: str | None) -> str:
    """What went wrong, in the server's words, without keys or private addresses."""
    body, upstream = getattr(error, "body", None), ""
    while isinstance(body, dict) and (inner := body.get("error") or body.get("Error") or _message(body)):
        if isinstance(metadata := body.get("metadata"), dict) and metadata.get("raw"):  # OpenRouter's
            upstream = f": {metadata['raw']}"
        body = inner
    said = body + upstream if isinstance(body, str) else None
    text = encodable(said or getattr(error, "message", None) or repr(error))
    if said and isinstance(error, failures.ModelHTTPError):
        text = f"HTTP {error.status_code}, {text}"
    # AWS quotes the session's token when it rejects a signature.
    secrets = [value.strip() for name, value in variables().items() if names_a_secret(name)]
    for secret in (key, *secrets, *(provider.url() for provider in ALL_PROVIDERS.values())):
        if secret and len(secret) >= 8:  # shorter ones are placeholders, and parts of ordinary words
            text = text.replace(secret, "[hidden]")
    return " ".join(text.split())[:400].rstrip(".")


def remedy(error: Exception, provider: str | None, url: str | None, key_variable: str, key: str | None) -> str:
    """What the user can do about the error. `url` is the `model_url` setting."""
    known = ALL_PROVIDERS.get(provider or "")
    rejected = isinstance(error, failures.ModelAuthenticationError)
    if known and known.sign_in and not key and (rejected or _not_signed_in(error)):
        return f"Sign in with `{known.sign_in}` to an account that may use the model, or set {key_variable}."
    if _beyond_the_allowance(error):
        return "Have the account's rate limit for this model raised, or use another model."
    match error:
        case failures.ModelAuthenticationError() if not key:
            withheld = (
                " OPENAI_API_KEY goes only to OpenAI, or to OPENAI_BASE_URL." if PROVIDERS["openai"].key() else ""
            )
            return f"No key was sent. Put the key for {url or provider} in {key_variable}.{withheld}"
        case failures.ModelAuthenticationError():
            return f"Check {key_variable}."
        case failures.ModelNotFoundError() if provider == "azure":
            return "Check the name, which on Azure is that of your deployment."
        case failures.ModelNotFoundError():
            return "Check the model's name" + (
                ", and that --model-url ends as it should, often in /v1." if url else "."
            )
        case failures.ModelQuotaExceededError():
            return "Add credit to the account."
        case failures.ModelTimeoutError() | failures.ModelRequestTimeout():
            return "Try again later, or raise the `request_seconds` setting."
        case failures.ModelConnectionError() if url:
            return f"Check that the server at {url} is running."
        case failures.ModelConnectionError() if known and provider in ("ollama", "vllm", "azure"):
            return f"Check that the server is running, and that {known.url_variable} is its address."
        case failures.ModelConnectionError():
            return "Check the network connection."
    return "Try again later, or use another model."


def code_of(error: Exception) -> ErrorCode:
    """Name the kind of failure, for a front whose users cannot follow `remedy`."""
    if isinstance(error, failures.ModelAuthenticationError):
        return "wrong_key"
    if isinstance(error, failures.ModelQuotaExceededError) or _beyond_the_allowance(error):
        return "no_credit"
    return "model_setup" if isinstance(error, failures.ModelNotFoundError) or _not_signed_in(error) else "model_failed"


def _message(body: dict[str, object]) -> object:
    return body.get("message") or body.get("Message")


def _beyond_the_allowance(error: Exception) -> bool:
    return isinstance(error, failures.ModelRateLimitError) and bool(_BEYOND_THE_ALLOWANCE.search(str(error)))


def _not_signed_in(error: Exception) -> bool:
    return any(type(each).__name__ in _NOT_SIGNED_IN for each in (error, error.__cause__))
