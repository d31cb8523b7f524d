"""The web database. A run's folder is the truth about it; its row says whose it is, and sums it up for lists."""

import hashlib
import uuid
from functools import cached_property
from pathlib import Path

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

from labwright.web.config import web_home

ACTIVE = ("queued", "running")


def digest(secret: str) -> str:
    """Hash a token for storing, so that a copy of the database lets nobody in."""
    return hashlib.sha256(secret.encode()).hexdigest()


class Installation(models.Model):
    format_version = models.PositiveIntegerField()


class User(AbstractUser):
    """An account, with its own quotas; a null one is the server's. An admin is a user with `is_staff`."""

    quota_runs = models.PositiveIntegerField(null=True, blank=True)
    quota_storage_mb = models.PositiveIntegerField(null=True, blank=True)
    quota_usd = models.FloatField(null=True, blank=True)
    quota_tokens = models.BigIntegerField(null=True, blank=True)
    signup_source = models.CharField(max_length=64, null=True)
    """If they signed up with no invitation, a keyed digest of their address."""

    @property
    def folder(self) -> Path:
        return web_home() / "users" / str(self.pk)

    @property
    def knowledge(self) -> Path:
        return self.folder / "knowledge"


class Invitation(models.Model):
    digest = models.CharField(max_length=64, unique=True)
    note = models.CharField(max_length=200, blank=True)
    staff = models.BooleanField(default=False)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    """If set, the link gives this user a new password, and makes no account."""
    maker = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    """The admin who made it, or null for the operator."""
    expires = models.DateTimeField()


class PasswordLinkEvent(models.Model):
    """The making or the use of a link that sets a user's password. Nothing deletes it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="password_link_events")
    maker = models.CharField(max_length=150, blank=True)
    """The name of the admin who made the link, or empty for the operator."""
    used = models.BooleanField(default=False)
    time = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]


class Guess(models.Model):
    """A recent try of a password that was wrong, or is still being checked. Both texts are keyed digests."""

    name = models.CharField(max_length=64, db_index=True)
    source = models.CharField(max_length=64, db_index=True)
    made = models.DateTimeField(default=timezone.now)


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(default=timezone.now)


class ProviderKey(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="keys")
    provider = models.CharField(max_length=40)
    encrypted = models.TextField()
    saved = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "provider"], name="one_key_a_provider")]


class Run(models.Model):
    """A research run, or one agent's attempt at a benchmark task."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(User, models.PROTECT, related_name="runs")
    kind = models.CharField(max_length=20, default="research")
    """research or bench: the package of the web app that serves it."""
    title = models.TextField()
    created = models.DateTimeField(default=timezone.now)
    model = models.CharField(max_length=200, blank=True)
    """A listed model's name, or empty if it asks none."""
    budget_usd = models.FloatField(null=True)
    imported = models.BooleanField(default=False)
    """Its folder came from a user, so nothing in it is ever executed or obeyed."""
    share_key = models.CharField(max_length=64, null=True, unique=True)
    share_parts = models.CharField(max_length=200, default="", db_default="")
    """What its link gives besides the paper: names from `link_parts`, between spaces."""
    published = models.BooleanField(default=False)
    """Every user of the server may read it."""
    task = models.CharField(max_length=200, blank=True)
    agent = models.CharField(max_length=200, blank=True)

    status = models.CharField(max_length=20, default="queued")
    """queued, running, paused, interrupted, failed or done."""
    stage = models.CharField(max_length=40, blank=True)
    waiting = models.BooleanField(default=False)
    message = models.TextField(blank=True)
    model_calls = models.PositiveIntegerField(default=0)
    unpriced_calls = models.PositiveIntegerField(default=0)
    priced_usd = models.FloatField(default=0)
    tokens = models.BigIntegerField(default=0, db_default=0)
    counted = models.BigIntegerField(default=0)
    """How many bytes of the event log those four cover."""
    score = models.FloatField(null=True)
    size = models.BigIntegerField(default=0)

    class Meta:
        ordering = ["-created"]
        indexes = [models.Index(fields=["owner", "kind", "-created"], name="runs_of_a_user")]

    @property
    def folder(self) -> Path:
        return web_home() / "users" / str(self.owner_id) / self.kind / str(self.id)

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    @cached_property
    def stopping(self) -> bool:
        """It has been asked to stop, and has not yet."""
        return self.active and self.jobs.filter(state__in=ACTIVE, stop_asked=True).exists()

    @property
    def standing(self) -> str:
        """Its status, in the words of every page."""
        if self.active:
            return "stopping" if self.stopping else self.status
        if self.status in ("interrupted", "failed") and (self.folder / "deliverables" / "paper.pdf").exists():
            return "revision failed" if self.status == "failed" else "revision stopped"  # The last version stands.
        return "waiting for you" if self.waiting else self.status

    @property
    def cost_usd(self) -> float | None:
        return None if self.unpriced_calls else self.priced_usd


class Comment(models.Model):
    """The owner's comment on a passage of a run's paper, or their edit of one that is not yet applied."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="comments")
    kind = models.CharField(max_length=10)
    """comment or edit."""
    label = models.CharField(max_length=20, blank=True)
    passage = models.TextField(blank=True)
    quote = models.TextField(blank=True)
    text = models.TextField()
    sent_for = models.PositiveIntegerField(null=True)
    """The version whose revision was given it."""
    number = models.PositiveIntegerField(null=True)
    """Its number in that revision."""

    class Meta:
        ordering = ["id"]


class Job(models.Model):
    """One queued action on a run. It outlives the run, since it is also the record of what its owner spent."""

    owner = models.ForeignKey(User, models.PROTECT, related_name="jobs")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="jobs")
    action = models.CharField(max_length=40)
    arguments = models.JSONField(default=dict)
    state = models.CharField(max_length=20, default="queued", db_index=True)
    """queued, running or ended."""
    stop_asked = models.BooleanField(default=False)
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    result = models.JSONField(null=True)
    """What the action returned."""
    created = models.DateTimeField(default=timezone.now)
    spent_before = models.FloatField(default=0)
    spent_usd = models.FloatField(default=0)
    ceiling_usd = models.FloatField(null=True)
    """The run's whole cost must not pass this."""
    tokens_before = models.BigIntegerField(null=True)
    """Null unless the work counts against the quota of tokens, since its model has no known price."""
    unpriced_tokens = models.BigIntegerField(default=0, db_default=0)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["run"], condition=models.Q(state__in=ACTIVE), name="one_job_at_a_time")
        ]
