"""The web server's settings: LABWRIGHT_SERVER_* variables, then the table [server] of labwright.toml."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt, ValidationInfo, field_validator, model_validator

from labwright.core.env import configured, home
from labwright.core.errors import BadInput
from labwright.core.schema import Record, explaining
from labwright.core.settings import Address
from labwright.llm.model_choice import ACP, PROVIDERS, RELAY


class ListedModel(Record):
    """A model that users may choose."""

    name: str
    """provider:name, relay, or a name on the server at `url`."""
    url: Address | None = None
    """An OpenAI-compatible server, which gets no key unless `key` or `shared_key` says so."""
    key: str | None = None
    """The provider whose key a user must have saved. Without `url`, it is the one in the name."""
    shared_key: str | None = None
    """A variable of the server that holds a key for everyone, in place of their own."""

    @model_validator(mode="after")
    def _can_be_served(self) -> "ListedModel":
        if self.name.startswith(ACP):
            raise ValueError("an ACP agent runs outside the sandbox, so it cannot be offered to web users")
        if not self.url and self.name != RELAY:
            self.key = self.name.partition(":")[0]
        if self.key not in (None, *PROVIDERS):
            raise ValueError(f"{self.key} is none of the providers {', '.join(PROVIDERS)}, and there is no url")
        return self


class WebSettings(Record):
    """The table `[server]` at the end of `labwright.toml`, or variables such as `LABWRIGHT_SERVER_SIGNUP`."""

    url: Address | None = None
    """The public address, with no path. With `https`, cookies are sent only over TLS."""
    signup: Literal["invitation", "open"] = "invitation"
    """`open` lets anyone who reaches the server make an account, and so run code in its sandbox."""
    models: list[ListedModel] = [ListedModel(name=f"{name}:{each.default_model}") for name, each in PROVIDERS.items()]
    """All that users may choose; JSON in a variable. By default, those of Anthropic, OpenAI and Google."""
    max_upload_mb: PositiveInt = 1000
    """For one request. A visitor who is not signed in may send 64 kB."""
    quota_runs: PositiveInt = 3
    """A user's runs that are queued or working at once. An admin can set each user's own quotas."""
    quota_storage_mb: PositiveInt = 20_000
    """All of a user's runs and analyses."""
    quota_usd: NonNegativeFloat | None = None
    """What a user may spend in a calendar month. By default there is no limit."""
    quota_tokens: NonNegativeInt = 50_000_000
    """The tokens that a user may use in a calendar month on models with no known price, unless an admin sets theirs."""
    signups_per_hour: PositiveInt = 5
    """With open sign-up, the accounts that one address may make in an hour. All together may make four times that."""
    tasks: list[Path] = []
    """Folders of benchmark tasks. In a variable, separate them with colons."""
    agents: Path | None = None
    """An agents.json, whose agents admins may launch. Entries named `labwright` or `plain` are ignored."""

    @field_validator("models", "tasks", mode="before")
    @classmethod
    def _read_a_variable(cls, value: object, about: ValidationInfo) -> object:
        if not isinstance(value, str):
            return value
        return json.loads(value) if about.field_name == "models" else value.split(os.pathsep)

    @field_validator("url")
    @classmethod
    def _has_no_path(cls, url: str | None) -> str | None:
        if url and urlsplit(url).path:
            raise ValueError("must have no path, since the app is served at the top of its host")
        return url

    def model(self, name: str) -> ListedModel:
        if found := next((model for model in self.models if model.name == name), None):
            return found
        offered = ", ".join(model.name for model in self.models)
        raise BadInput(f"This server does not offer the model {name!r}.", f"Choose from {offered}.")


@cache
def web_settings() -> WebSettings:
    """Load the server's settings, once for each process."""
    _, from_file, from_variables = configured(None, server=True)
    with explaining("A setting of the web app is wrong", "See docs/server.md."):
        return WebSettings(**from_file | from_variables)


@cache
def web_home() -> Path:
    """The folder that holds the secrets, the SQLite database, and every user's files."""
    return home() / "web"
