"""Outside agents, and a venue's official files."""

import os

from pydantic import PositiveFloat, PositiveInt, field_validator

from labwright.core.schema import Record


class AgentOptions(Record):
    experiment_mode: str = "sandbox"
    agent: str | None = None
    agent_toolchain: str | None = None
    agent_seconds: PositiveFloat | None = None
    agent_turns: PositiveInt | None = None
    venue_kit: str | None = None

    @field_validator("experiment_mode", "agent_toolchain", "venue_kit", mode="before")
    @classmethod
    def _take_paths(cls, value: object) -> object:
        return os.fspath(value) if isinstance(value, os.PathLike) else value
