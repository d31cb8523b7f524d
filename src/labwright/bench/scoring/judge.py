"""Chooses the judge's model, and records its calls in a run folder, which also holds the relay's requests."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from labwright.bench.agents import JUDGE_KEY
from labwright.core.env import MODEL_KEY, variables
from labwright.core.errors import BadInput, LabwrightError
from labwright.core.event_log import Listener
from labwright.core.run_folder import RunFolder, RunState
from labwright.core.settings import Settings, load_settings
from labwright.core.standalone_run import working_in
from labwright.evidence.model_interface import T
from labwright.llm import Models, Role, require_model
from labwright.llm.model_choice import ALL_PROVIDERS, RELAY, key_variable_for

DEFAULT_MODEL = ALL_PROVIDERS["openai"].default_model
"""ResearchClawBench's own, gpt-5.1, is shut down on 2027-04-01."""
CALLS_AT_ONCE = 16
_QUESTION = "What does the judge make of this work?"


def choose_judge(model: str | None = None, url: str | None = None) -> Settings:
    """Build the judge's settings from options and variables. One model serves every role, with no fallback."""
    found, settings = variables(), load_settings({})
    server = found.get("SCORER_BASE_URL") or found.get("OPENAI_BASE_URL")
    has_key = JUDGE_KEY in found or "OPENAI_API_KEY" in found
    model = model or found.get("SCORER_MODEL")
    if not model and settings.model:
        model, url = settings.model, url or settings.model_url
    model = model or (DEFAULT_MODEL if (server or has_key) and not url else None)
    if model and not url and model != RELAY and model.partition(":")[0] not in ALL_PROVIDERS:
        url = server or settings.model_url or ("https://api.openai.com/v1" if has_key else None)
        if url is None:
            raise BadInput(
                f"The judge {model} has no server and no key.",
                "Set OPENAI_API_KEY or OPENAI_BASE_URL, give --model-url, or be the judge with `--model relay`.",
            )
    limits = settings.model_dump(
        include={"budget", "max_tokens", "max_output_tokens", "request_seconds", "retry_minutes", "prices"}
    )
    judge = Settings(**limits).changed({"model": model, "model_url": url})
    return require_model(judge, _key_variable(judge))


def _key_variable(judge: Settings) -> str | None:
    """Name the variable with the judge's key: SCORER_API_KEY, or None for the usual one.

    The key of the user's `model_url` is not for the judge's server.
    """
    found, url = variables(), judge.model_url
    own_server = url and url == found.get("SCORER_BASE_URL") and key_variable_for(str(judge.model), url) == MODEL_KEY
    return JUDGE_KEY if JUDGE_KEY in found or own_server else None


@dataclass
class Judge:
    name: str
    models: Models
    journal: Path
    turn: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(CALLS_AT_ONCE))
    failures: list[LabwrightError] = field(default_factory=list)

    async def ask(self, role: Role, label: str, *, returns: type[T], **question: Any) -> T:
        key = f"{self.journal.name}/{label}"
        async with self.turn:
            try:
                return await self.models.ask(
                    role=role, key=key, journal=self.journal / label, returns=returns, **question
                )
            except LabwrightError as error:
                if role == "judge":
                    self.failures.append(error)
                raise


@asynccontextmanager
async def judging(out: Path, settings: Settings, listener: Listener | None = None) -> AsyncIterator[Judge]:
    """Open the judge's run folder, and yield a judge that logs there. Earlier replies in it are never reused."""
    if (out / "run.json").exists() and RunFolder.open(out).state.question == _QUESTION:
        folder = RunFolder.open(out)
    else:
        folder = RunFolder.create(out, RunState(kind="check", question=_QUESTION, stage="judge"))
    with working_in(folder, listener) as log:
        folder.state.settings = settings
        folder.save()
        journal = folder.root / "journal" / f"pass-{len(list(folder.root.glob('journal/pass-*'))) + 1}"
        journal.mkdir(parents=True)
        async with aclosing(Models(settings, folder.root, log, key_variable=_key_variable(settings))) as models:
            judge = Judge(str(settings.model), models, journal)
            yield judge
        folder.state.message = f"{len(judge.failures)} of the judge's calls failed." if judge.failures else ""
