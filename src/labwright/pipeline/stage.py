"""A stage is a typed function: its parameters name what it reads, and its return type what it makes."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, get_args, get_type_hints

from labwright.core.schema import Record
from labwright.core.stages import stage_number

if TYPE_CHECKING:
    from labwright.pipeline.context import Run

StageFunction = Callable[..., Awaitable[Record]]
_MAY_REPEAT_THEMSELVES = (15, 16, 17, 18, 21)


@dataclass(frozen=True)
class Stage:
    number: int
    name: str
    function: StageFunction
    reads: dict[str, type[Record]]
    makes: type[Record]
    applies: Callable[["Run"], bool]
    gate: bool

    async def perform(self, run: "Run", *, afresh: bool) -> Record:
        """`afresh` keeps the stage from handing in again what it made on an earlier pass."""
        withheld = self.makes if afresh and self.number in _MAY_REPEAT_THEMSELVES else None
        inputs = {name: None if kind is withheld else run.latest(kind) for name, kind in self.reads.items()}
        return await self.function(run, **inputs)


def stage(*, when: Callable[["Run"], bool] = lambda run: True, gate: bool = False) -> Callable[[StageFunction], Stage]:
    """Each parameter after `run` gets the latest output of its type. `X | None` gets None if there is none yet."""

    def declare(function: StageFunction) -> Stage:
        name, hints = function.__name__, get_type_hints(function)
        reads = {key: (get_args(hint) or [hint])[0] for key, hint in hints.items() if key not in ("run", "return")}
        return Stage(stage_number(name), name, function, reads, hints["return"], when, gate)

    return declare
