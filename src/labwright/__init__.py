"""Labwright: from a research question to a paper in which every number leads back to a recorded run.

These names are the whole public Python API, and the other modules are internal. A parameter `run` is a run's folder.
`on_event` is a function that is called with each event of the log. Cancelling an awaited run stops its trials, and
leaves it resumable. `approve`, `reject`, `edit` and `guide` return a sentence that says what happened.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from labwright.core.errors import BadInput, LabwrightError, Paused, RunFailed

if TYPE_CHECKING:
    from labwright.api import (
        RunStatus,
        aask,
        adoctor,
        afork,
        analyze,
        approve,
        aresume,
        arevise,
        arun,
        ask,
        aupdate,
        compare,
        discard,
        doctor,
        edit,
        estimate,
        export,
        fork,
        guide,
        pack,
        reject,
        relink,
        resume,
        revise,
        run,
        runs,
        status,
        update,
    )

__all__ = [
    "BadInput",
    "LabwrightError",
    "Paused",
    "RunFailed",
    "RunStatus",
    "aask",
    "adoctor",
    "afork",
    "analyze",
    "approve",
    "aresume",
    "arevise",
    "arun",
    "ask",
    "aupdate",
    "compare",
    "discard",
    "doctor",
    "edit",
    "estimate",
    "export",
    "fork",
    "guide",
    "pack",
    "reject",
    "relink",
    "resume",
    "revise",
    "run",
    "runs",
    "status",
    "update",
]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the command line starts at once.
    if name not in __all__:
        raise AttributeError(f"module 'labwright' has no attribute {name!r}")
    return getattr(import_module("labwright.api"), name)
