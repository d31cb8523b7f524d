"""Measures users' runs, storage and spend, and refuses work past their quotas."""

from collections.abc import Collection
from dataclasses import dataclass
from math import ceil
from typing import Any

from django.db.models import Count, F, Q, Sum
from django.db.models.functions import Greatest
from django.template.defaultfilters import pluralize
from django.utils import timezone

from labwright.core.settings import Settings, load_settings
from labwright.llm.model_choice import price
from labwright.web.access import Conflict, Forbidden
from labwright.web.config import web_settings
from labwright.web.models import ACTIVE, Job, Run, User

MB = 1_000_000


@dataclass(frozen=True)
class Quota:
    runs: int
    """At a time."""
    storage_mb: int
    usd: float | None
    """For each calendar month."""
    tokens: int
    """For each calendar month, on models with no known price."""


@dataclass(frozen=True)
class Use:
    runs: int = 0
    working: int = 0
    storage_mb: float = 0
    usd_this_month: float = 0
    usd_in_all: float = 0
    tokens_this_month: int = 0
    """On models with no known price."""


def quota_of(user: User) -> Quota:
    server = web_settings()
    return Quota(
        server.quota_runs if user.quota_runs is None else user.quota_runs,
        server.quota_storage_mb if user.quota_storage_mb is None else user.quota_storage_mb,
        server.quota_usd if user.quota_usd is None else user.quota_usd,
        server.quota_tokens if user.quota_tokens is None else user.quota_tokens,
    )


def use_by(users: Collection[User]) -> dict[int, Use]:
    """Sum up each user's runs, storage and spend, by user id.

    Spend is that of jobs, so deleting a run gives none back, and importing one adds none.
    """
    first = timezone.now().replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    runs = Run.objects.filter(owner__in=users).values("owner")
    jobs = Job.objects.filter(owner__in=users).values("owner")
    stored = runs.annotate(runs=Count("pk"), storage_mb=Sum(F("size") / float(MB)))
    spent = jobs.annotate(
        working=Count("pk", filter=Q(state__in=ACTIVE)),
        usd_this_month=Sum("spent_usd", filter=Q(created__gte=first), default=0),
        usd_in_all=Sum("spent_usd"),
        tokens_this_month=Sum("unpriced_tokens", filter=Q(created__gte=first), default=0),
    )
    figures: dict[int, dict[str, Any]] = {user.pk: {} for user in users}
    for row in (*stored, *spent):
        figures[row["owner"]] |= {name: figure for name, figure in row.items() if name != "owner"}
    return {number: Use(**found) for number, found in figures.items()}


def use_of(user: User) -> Use:
    return use_by([user])[user.pk]


def require_storage(user: User, more: int = 0) -> None:
    needed, limit = use_of(user).storage_mb + more / MB, quota_of(user).storage_mb
    if needed > limit:
        raise Conflict(
            f"Your runs would take {ceil(needed):,} MB, and your quota is {limit:,} MB.",
            "Delete a run, or ask an admin for more.",
        )


def require_tokens(user: User) -> None:
    if use_of(user).tokens_this_month >= (limit := quota_of(user).tokens):
        raise Conflict(
            f"Your {limit:,} tokens for this month, on models with no known price, are used up.",
            "Choose a model with a price, or ask an admin for more.",
        )


def counts_tokens(run: Run, charged: bool) -> bool:
    """Whether work on a run is held to the quota of tokens, since dollars cannot measure it."""
    return charged and bool(run.model) and not is_priced(run.model)


def admit(run: Run, charged: bool = True) -> float | None:
    """Refuse work on a run past its owner's quotas, or return the ceiling on its whole cost in dollars.

    The server pays if not `charged`.
    """
    user = User.objects.get(pk=run.owner_id)  # An admin may have acted while the request's files were unpacked.
    if not user.is_active:
        raise Forbidden("Your account is deactivated.")
    quota, use = quota_of(user), use_of(user)
    if use.working >= quota.runs:
        raise Conflict(
            f"Your quota is {quota.runs} run{pluralize(quota.runs)} at a time.",
            "Wait for one, stop one, or ask an admin." if quota.runs else "Ask an admin for more.",
        )
    require_storage(user, run.size if run._state.adding else 0)
    if counts_tokens(run, charged):
        require_tokens(user)
        return run.budget_usd
    if quota.usd is None or not charged or not run.model:
        return run.budget_usd
    if (left := round(quota.usd - use.usd_this_month - _reserved_usd(user), 6)) <= 0:
        raise Conflict(
            f"Your ${quota.usd:,.2f} for this month are spent, or set aside for runs that are working.",
            "Give each run a budget, or ask an admin for more.",
        )
    ceiling: float = run.priced_usd + left
    return ceiling if run.budget_usd is None else min(ceiling, run.budget_usd)


def _reserved_usd(user: User) -> float:
    """Sum what the user's jobs under way may still spend. One that has passed its ceiling counts as 0."""
    bounded = user.jobs.filter(state__in=ACTIVE, ceiling_usd__isnull=False)
    unspent = Greatest(F("ceiling_usd") - F("spent_before") - F("spent_usd"), 0.0)
    return bounded.aggregate(usd=Sum(unspent))["usd"] or 0


def is_priced(model: str, settings: Settings | None = None) -> bool:
    listed, prices = web_settings().model(model), (settings or load_settings({})).prices
    return price(listed.name, listed.url, prices, input_tokens=1, output_tokens=1) is not None
