"""What a user may choose for a run, and what the server decides for it."""

from functools import cache
from math import ceil
from typing import Any

from ninja import Schema

from labwright import api
from labwright.core.errors import BadInput
from labwright.core.settings import AgentOptions, Settings, load_settings
from labwright.core.stages import Stage
from labwright.llm.budget import first_call_usd
from labwright.web.accounts.quotas import is_priced
from labwright.web.config import web_settings
from labwright.web.models import Run, User
from labwright.web.research.schemas import Resumption
from labwright.web.words import MODES, PAUSES, stage_title

DEFAULT_BUDGET = 20
_NOT_THE_SERVERS = {
    *("model", "model_url", "strong_model", "standard_model", "fast_model", "fallback_model"),
    *("profile", "mode", "pause", "auto_approve", "budget", "knowledge_dir", "project", "knowledge_from"),
    *AgentOptions.model_fields.keys() - {"venue_kit"},
}
_ONLY_AT_THE_START = {"alpha", "environment", "max_iterations", "packages", "skills", "venue", "venue_kit", "prompts"}


class ModelChoice(Schema):
    name: str
    priced: bool
    """Only a model with a known price takes a budget."""
    lacks_key: str | None
    """The provider for which you have yet to save a key."""


class Options(Schema):
    models: list[ModelChoice]
    fields: dict[str, str]
    modes: dict[str, str]
    pauses: dict[str, str]
    default_budget: float
    default_length: str
    max_upload_mb: int


class Estimate(Schema):
    """The least and the most that a run is expected to take, if no stage has to be redone."""

    cost_usd: tuple[float, float] | None
    """Null if the model's price is unknown."""
    tokens: tuple[int, int]
    minutes: tuple[int, int]
    """Of the model's time. The trials come on top."""
    message: str
    least_budget_usd: float | None
    """A smaller budget cannot pay for one call, and is refused."""


def options_of(user: User) -> Options:
    return Options(
        models=models_of(user),
        fields=fields(),
        modes=MODES,
        pauses=PAUSES,
        default_budget=DEFAULT_BUDGET,
        default_length=load_settings({}).length,
        max_upload_mb=web_settings().max_upload_mb,
    )


def models_of(user: User) -> list[ModelChoice]:
    """List the server's models, with those that the user has a key for first."""
    saved, settings = set(user.keys.values_list("provider", flat=True)), load_settings({})
    models = [
        ModelChoice(
            name=listed.name,
            priced=is_priced(listed.name, settings),
            lacks_key=None if listed.shared_key or listed.key in saved else listed.key,
        )
        for listed in web_settings().models
    ]
    return sorted(models, key=lambda model: bool(model.lacks_key))


@cache
def fields() -> dict[str, str]:
    """Map each installed field's id to its name."""
    from labwright.fields.catalogue import installed

    names = {key: plugin.profile.display_name or key for key, plugin in installed().plugins.items()}
    return dict(sorted(names.items(), key=lambda item: item[1].lower()))


def advisable_stages() -> dict[int, str]:
    """List the stages that take advice, by number."""
    return {stage.value: stage_title(stage) for stage in Stage if api.takes_advice(stage)}


def estimate_for(user: User, model: str | None, data: int, papers: int, characters: int) -> Estimate:
    """Estimate a new run from its model, its numbers of files and the length of its question."""
    run = Run(owner=user, model=model or default_model(user))
    settings = Settings().changed(first_settings(run))
    found = api.estimate_rest(" " * characters, ["data/"] * data + ["papers/"] * papers, settings)
    return Estimate(**vars(found), least_budget_usd=_one_call_usd(run.model))


def default_model(user: User) -> str:
    return next((model.name for model in models_of(user)), "any")


def _one_call_usd(model: str) -> float | None:
    """Return what a run must have left for its first call, rounded up to a cent. None if the price is unknown."""
    listed = web_settings().model(model)
    most = first_call_usd(listed.name, listed.url, load_settings({}))
    return most and ceil(100 * most) / 100


def choose_model(run: Run, wish: Resumption) -> None:
    """Set the model and the budget for further work on a finished run. Each stays as it is, unless one is given."""
    run.model = wish.model or run.model
    if not run.model:
        raise BadInput("The demo's recording has no reply to this.", "Choose a model.")
    choose_budget(run, wish.budget)


def choose_budget(run: Run, given: float | None) -> None:
    """Set what the whole run may cost. It keeps the budget that it has, unless one is given."""
    if not (run.model and is_priced(run.model)):
        if given is not None:
            why = f"The price of {run.model} is unknown" if run.model else "The demo costs nothing"
            raise BadInput(f"{why}, so it takes no budget.", "Leave the budget empty.")
        run.budget_usd = None
    elif given is None:
        run.budget_usd = run.budget_usd or round(run.priced_usd + DEFAULT_BUDGET, 2)
    elif given <= run.priced_usd:
        raise BadInput(
            f"The run has already cost ${run.priced_usd:,.2f}.", "Give a budget for the whole run, above that."
        )
    elif given < round(run.priced_usd + (call := _one_call_usd(run.model) or 0), 2):
        spent = f" after the ${run.priced_usd:,.2f} that the run has cost" if run.priced_usd else ""
        raise BadInput(
            f"A budget of ${given:,.2f} cannot pay for one call{spent}: a call to {run.model} can cost ${call:,.2f}.",
            f"Give at least ${run.priced_usd + call:,.2f}.",
        )
    else:
        run.budget_usd = given


def first_settings(run: Run) -> dict[str, Any]:
    """Return the server's settings for a new run. Those left at their defaults stay open to the field's wishes."""
    server = load_settings({}).model_dump(exclude_defaults=True, exclude=_NOT_THE_SERVERS)
    if not run.model:
        return {name: value for name, value in server.items() if name in Settings().of_the_machine()}
    listed = web_settings().model(run.model)
    return server | {"model": listed.name, "model_url": listed.url, "knowledge_dir": str(run.owner.knowledge)}


def job_settings(run: Run) -> dict[str, Any]:
    """Return the server's settings that each job applies afresh, so that a changed limit reaches a paused run."""
    return {name: value for name, value in first_settings(run).items() if name not in _ONLY_AT_THE_START}
