"""One stretch of an agent's work: followed as it goes, held to its turns, and cleared of the user's keys."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from labwright.core.schema import Record
from labwright.core.surroundings import names_a_secret
from labwright.lab.agents.stream import Step, Stream
from labwright.lab.sandbox import Job, Sandbox

_POLL_SECONDS = 0.2
_SHORTEST_SECRET = 8
_LARGEST_SEARCHED = 2**28


class Ending(Record):
    """How it ended, as we saw it. Only the model and the cost are the agent's own word."""

    exit_code: int | None
    """None if it was stopped."""
    seconds: float
    timed_out: bool
    turns: int
    fault: str
    """A sentence; empty if it ended well."""
    model: str
    cost_usd: float | None


class Secrets:
    """The keys among the variables that an agent is lent."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._values = [
            value.encode("utf-8", "replace")
            for name, value in variables.items()
            if names_a_secret(name) and len(value) >= _SHORTEST_SECRET
        ]

    def strike(self, content: bytes) -> bytes:
        for value in self._values:
            content = content.replace(value, b"[key]")
        return content

    def strike_from(self, folder: Path) -> None:
        for path in folder.rglob("*") if self._values else ():
            if not path.is_symlink() and path.is_file() and path.stat().st_size < _LARGEST_SEARCHED:
                content = path.read_bytes()
                if (struck := self.strike(content)) != content:
                    path.unlink()  # it may be a hard link to one of the user's own files
                    path.write_bytes(struck)


async def follow(sandbox: Sandbox, job: Job, max_turns: int, on_step: Callable[[Step], None]) -> Ending:
    stream, secrets, started = Stream(), Secrets(job.variables), time.monotonic()
    job.log.touch()
    work = asyncio.create_task(sandbox.run(job))
    try:
        with job.log.open("rb") as log:
            unfinished, ended = b"", False
            while not ended and stream.turns <= max_turns:
                ended = bool((await asyncio.wait([work], timeout=_POLL_SECONDS))[0])
                # By whole lines, so that no key is cut in two.
                lines, _, unfinished = (unfinished + log.read() + b"\n" * ended).rpartition(b"\n")
                for step in stream.read(secrets.strike(lines)):
                    on_step(step)
    finally:
        work.cancel()
        with suppress(asyncio.CancelledError):
            await asyncio.wait([work])
        secrets.strike_from(job.folder)
    outcome = None if work.cancelled() else work.result()
    said = " ".join(stream.error.split())[:300].rstrip(".")
    fault = outcome.reason if outcome else f"It was stopped at its limit of {max_turns} turns."
    return Ending(
        exit_code=outcome.exit_code if outcome else None,
        seconds=round(time.monotonic() - started, 2),
        timed_out=outcome is not None and outcome.status == "timeout",
        turns=stream.turns,
        fault=f"{fault} It reported an error: {said}.".strip() if said else fault,
        model=stream.model,
        cost_usd=stream.cost_usd,
    )
