"""Everything that happens in a run, as typed events."""

import uuid
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from labwright.core.schema import Record


class BaseEvent(Record):
    """Each line of `logs/tool_calls.jsonl` is an event, with a `kind` from those below and these keys."""

    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:12])
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))
    parent: str | None = None
    """The `id` of the event that began its conversation, or else its stage."""


class StageStarted(BaseEvent):
    kind: Literal["stage_started"] = "stage_started"
    number: int
    name: str


class StageEnded(BaseEvent):
    kind: Literal["stage_ended"] = "stage_ended"
    number: int
    name: str


class RoleStarted(BaseEvent):
    """A conversation with a model began."""

    kind: Literal["role_started"] = "role_started"
    role: str
    """The researcher is `lead`, `theorist`, `designer`, `experimentalist` or `writer`. The referee and the paper's
    reader are `reviewer`."""
    conversation: str


class RoleEnded(BaseEvent):
    """That conversation ended."""

    kind: Literal["role_ended"] = "role_ended"
    role: str
    conversation: str


class ModelCall(BaseEvent):
    """A model replied."""

    kind: Literal["model_call"] = "model_call"
    role: str
    call: str
    """Unique in the run, and the same after a resume."""
    model: str
    prompt: str
    """What this turn added to the conversation."""
    reply: str
    input_tokens: int | None
    cached_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    """None where the price is unknown."""
    seconds: float
    independent: bool | None = None
    """Whether a reader who answered through the relay had not seen the researcher's conversation, by their word."""


class LostCall(BaseEvent):
    """A request brought no reply but may have been billed, as after a time-out. It counts at its worst case."""

    kind: Literal["lost_call"] = "lost_call"
    role: str
    call: str
    """The model call that it was an attempt at."""
    model: str
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    """None where the price is unknown."""


Charge = ModelCall | LostCall
"""The events that add to a run's spend."""


class ToolCall(BaseEvent):
    """A model used a tool."""

    kind: Literal["tool_call"] = "tool_call"
    role: str
    tool: str
    input: dict[str, Any]
    result: str
    seconds: float


class TrialsPlanned(BaseEvent):
    """Some trials are about to run."""

    kind: Literal["trials_planned"] = "trials_planned"
    total: int
    """How many."""
    pilot: bool
    """They only test the code."""


class TrialEnded(BaseEvent):
    kind: Literal["trial_ended"] = "trial_ended"
    trial: str
    """Its id, which names its folder under `trials/`."""
    status: str
    """As in its record."""
    seconds: float
    data_read: list[str]
    """The data files that it opened."""
    reused: bool
    """It had already finished, and was not run again."""


class Notice(BaseEvent):
    """A message for the user."""

    kind: Literal["notice"] = "notice"
    text: str
    warning: bool = False


Decider = Literal["person", "assistant", "automatic"]


class Steered(BaseEvent):
    """A decision, a change or advice from outside the run."""

    kind: Literal["steered"] = "steered"
    action: Literal["approve", "reject", "edit", "advise", "discuss"]
    by: Decider
    """An assistant acts through MCP. `automatic` is a gate that was passed without asking."""
    stage: int | None
    """The stage's number. None for advice to every stage."""
    version: int | None = None
    """Which visit to the stage it is about."""
    text: str = ""
    """The reason, the advice or the question."""
    detail: str = ""
    """What was rejected, an edit as a diff, or the model's answer to the question."""
    after_registration: bool = False
    """Whether the plan had already passed its gate."""


class Spend(Record):
    model_calls: int = 0
    tokens: int = 0
    priced_usd: float = 0
    unpriced_calls: int = 0
    lost_calls: int = 0
    """Attempts that brought no reply. Their worst case is part of the tokens and the cost."""

    @property
    def cost_usd(self) -> float | None:
        """The whole cost, or None if any call had no known price."""
        return None if self.unpriced_calls else self.priced_usd

    def add(self, call: Charge) -> None:
        if isinstance(call, ModelCall):
            self.model_calls += 1
        else:
            self.lost_calls += 1
        self.tokens += (call.input_tokens or 0) + (call.output_tokens or 0)
        if call.cost_usd is None:
            self.unpriced_calls += 1
        else:
            self.priced_usd += call.cost_usd

    def __str__(self) -> str:
        cost = "cost unknown" if self.cost_usd is None else f"${self.cost_usd:.2f}"
        lost = f" and {self.lost_calls} lost" if self.lost_calls else ""
        return f"{self.model_calls} model calls{lost}, {cost}"


class RunStarted(BaseEvent):
    """A run began, or was resumed."""

    kind: Literal["run_started"] = "run_started"
    spend: Spend
    """So far: `model_calls`, `tokens`, `priced_usd`, `unpriced_calls` and `lost_calls`."""


class RunEnded(BaseEvent):
    kind: Literal["run_ended"] = "run_ended"
    status: str
    """`done`, `paused`, `interrupted` or `failed`."""
    message: str
    cause: str = Field(default="", exclude_if=lambda cause: not cause)
    """For some errors, the message without its remedy."""


Event = Annotated[
    RunStarted
    | StageStarted
    | StageEnded
    | RoleStarted
    | RoleEnded
    | ModelCall
    | LostCall
    | ToolCall
    | TrialsPlanned
    | TrialEnded
    | Notice
    | Steered
    | RunEnded,
    Field(discriminator="kind"),
]
