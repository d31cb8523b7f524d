"""`labwright doctor`: tries the models, sandbox, GPUs and PDF, and on request every provider and service."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from labwright.core.errors import BadInput, LabwrightError
from labwright.core.event_log import EventLog
from labwright.core.settings import Settings, load_settings
from labwright.experiments.executors.worker import Worker
from labwright.llm import probe, require_model
from labwright.llm.model_check import ModelCheck, is_behind_an_api, models_in_use
from labwright.llm.model_choice import ALL_PROVIDERS
from labwright.paper.publish import check_pdf
from labwright.sandbox import choose_sandbox

State = Literal["ok", "warn", "FAIL", "skip", "note"]
_NO_MODELS = dict.fromkeys(("strong_model", "standard_model", "fast_model", "fallback_model"))


@dataclass(frozen=True)
class Check:
    """One line of the doctor's report."""

    state: State
    """`ok`, `warn`, `FAIL`, `skip`, or `note` for what is spent. A run can go on after `warn`."""
    name: str
    text: str


def doctor(**options: Any) -> list[Check]:
    """Try what a run will need, for a few cents: `adoctor`, for code that has no event loop."""
    return asyncio.run(adoctor(**options))


async def adoctor(
    *,
    quick: bool = False,
    live: bool = False,
    config: str | os.PathLike[str] | None = None,
    on_check: Callable[[Check], None] | None = None,
    **flags: Any,
) -> list[Check]:
    """Try what a run will need, for a few cents.

    The keywords are the flags of `labwright doctor`, and any setting. `on_check` is called with each check as it ends.
    """
    settings = load_settings(flags, None if config is None else Path(config)).changed({"retry_minutes": 0})
    checks = []
    async for check in _all_checks(settings, quick=quick, live=live):
        checks.append(check)
        if on_check:
            on_check(check)
    return checks


async def _all_checks(settings: Settings, *, quick: bool, live: bool) -> AsyncIterator[Check]:
    models: dict[str, Settings] = {}
    try:
        chosen = require_model(settings)
        models = dict.fromkeys(filter(None, [*models_in_use(chosen), chosen.fallback_model]), chosen)
    except BadInput as error:
        # Someone who has only a network can still check the services.
        yield Check("skip" if live and not settings.model else "FAIL", "model", str(error))
    named = {name.partition(":")[0] for name in models} if not settings.model_url else set()
    for kind, provider in ALL_PROVIDERS.items():
        if live and provider.key() and kind not in named:
            if provider.default_model:
                models[f"{kind}:{provider.default_model}"] = settings.model_copy(update={"model_url": None})
            else:
                yield Check("skip", kind, f"It has a key, and no default model. Name one with --model {kind}:NAME.")

    with tempfile.TemporaryDirectory(prefix="labwright-") as folder:
        log = EventLog(Path(folder, "logs"))
        for name, its_settings in models.items():
            alone = its_settings.model_copy(update={"model": name, **_NO_MODELS})
            async for check in _model_checks(ModelCheck(name, alone, Path(folder), log), quick=quick):
                yield check
        if log.spend.tokens or log.calls:
            yield Check("note", "spent", f"{log.spend}, and one tiny request to each model.")

    async for check in _sandbox_checks(settings):
        yield check
    yield await _outcome("PDF", partial(asyncio.to_thread, check_pdf))
    if live and settings.offline:
        yield Check("skip", "services", "The `offline` setting is on.")
    elif live:
        from labwright.literature.service_check import service_checks

        for check in await asyncio.gather(*(_outcome(*item) for item in service_checks(settings).items())):
            yield check


async def _model_checks(model: ModelCheck, *, quick: bool) -> AsyncIterator[Check]:
    in_full = is_behind_an_api(model.name) and not quick
    if in_full:
        cost = "at an unknown price" if (usual := model.usual_cost()) is None else f"for about ${max(usual, 0.01):.2f}"
        yield Check("note", "cost", f"{model.name} is sent up to 7 requests, {cost}. --quick sends one tiny one.")
    yield (reached := await _outcome("model", partial(probe, model.settings)))
    if in_full and reached.state == "ok":
        yield (tools := await _outcome("tools", model.tools))
        if tools.state == "ok":
            model.remember()
        yield await _outcome("image", model.image, "warn")
        yield await _outcome("long prompt", model.long_prompt)
        if len(model.long_turns) > 1:
            yield await _outcome("caching", model.caching, "warn")
        else:
            yield Check("skip", "caching", "The long prompt had no second turn.")


async def _outcome(name: str, check: Callable[[], Awaitable[str]], failure: State = "FAIL") -> Check:
    try:
        return Check("ok", name, await check())
    except LabwrightError as error:
        return Check(failure, name, str(error))


async def _sandbox_checks(settings: Settings) -> AsyncIterator[Check]:
    try:
        worker = Worker(await choose_sandbox(settings.sandbox, settings.image))
    except LabwrightError as error:
        yield Check("FAIL", "sandbox", str(error))
        return
    name, machine = worker.sandbox.name, worker.machine
    yield Check("ok", "sandbox", "Switched off by the settings." if name == "none" else f"{name} passed its self-test.")
    if machine.gpu_fault:
        yield Check("warn", "GPU", machine.gpu_fault)
    elif not machine.gpus:
        yield Check("skip", "GPU", "This machine has none that trials could use.")
    for gpu in machine.gpus:
        yield await _outcome("GPU", partial(_check_gpu, worker, gpu), "warn")


async def _check_gpu(worker: Worker, gpu: str) -> str:
    await worker.test_gpus([gpu])
    return f"Trials can use {worker.machine.gpus[gpu]}."
