"""Where a run pauses for its scientist, what they ask of the study, and what it may spend."""

from typing import Literal

from pydantic import Field, PositiveInt, field_validator

from labwright.core.schema import Record


class SteeringOptions(Record):
    pause: str | None = None
    auto_approve: bool = False
    alpha: float | None = Field(default=None, gt=0, le=0.5)
    debate: bool = False
    length: Literal["brief", "paper"] = "paper"
    budget: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    max_tokens: PositiveInt | None = None
    max_minutes: float | None = Field(default=None, gt=0, allow_inf_nan=False)

    @field_validator("pause", mode="before")
    @classmethod
    def _join_stages(cls, value: object) -> object:
        stages = [value] if isinstance(value, int) else value
        return ",".join(map(str, stages)) if isinstance(stages, list | tuple) else value
