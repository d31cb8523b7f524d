"""The failures that a user can act on. Anything else that is raised is a bug."""

from collections.abc import Mapping
from typing import Literal, Self

ErrorCode = Literal[
    "over_budget",
    "over_limit",  # its fact `unit` is "tokens" or "minutes"
    "waiting",
    "question_too_long",
    "no_sources",
    "nothing_to_review",
    "edit_refused",  # its fact `advice` says how to fix the text
    "edit_outdated",
    "which_file",  # new data may replace one of several files, or none
    "wrong_key",
    "no_credit",
    "model_setup",  # the model's name, address or price is set wrongly
    "model_unfit",  # it cannot, or will not, do this work
    "model_failed",  # it may work later
    "not_recorded",
]
"""Names the errors whose remedy depends on the front. web/errors.py and cli/mcp_server.py word their own."""


class LabwrightError(Exception):
    """The base of Labwright's errors.

    It has a `cause` and perhaps a `remedy`, both whole sentences, and the command's `exit_code`. Some have a `code`,
    such as `over_budget`, `over_limit`, `waiting`, `edit_refused`, `wrong_key` or `no_credit`, with details in `facts`.
    """

    exit_code = 1

    def __init__(
        self,
        cause: str,
        remedy: str = "",
        *,
        resumable: bool = True,
        code: ErrorCode | None = None,
        facts: Mapping[str, str] | None = None,
    ) -> None:
        """Make an error. `resumable` is false if a plain `resume` would only fail in the same way."""
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy
        self.resumable = resumable
        self.code = code
        self.facts = dict(facts or {})

    def reworded(self, cause: str, remedy: str) -> Self:
        """Copy this error with other words, keeping its kind, code and facts."""
        return type(self)(cause, remedy, resumable=self.resumable, code=self.code, facts=self.facts)


class BadInput(LabwrightError):
    """An argument, setting or file that cannot be used."""

    exit_code = 2


class RunFailed(LabwrightError):
    """The work could not go on. What was finished is kept."""


class StudyFailed(RunFailed):
    """A failure of the study's own work. Unlike a fault of an account or a machine, it can teach later runs."""


class Paused(LabwrightError):
    """The run waits at a gate, or has reached a limit that can be raised. It can be resumed."""

    exit_code = 3


class DiskFull(LabwrightError):
    """A disk is full, over its quota or read-only. No model is told of it, and no trial is blamed for it."""
