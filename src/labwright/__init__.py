"""Labwright: from a research question to a paper in which every number leads back to a recorded run.

The names here are the whole public Python API; see docs/python.md.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from labwright.pipeline.api import RunStatus, aresume, arun, resume, run, status
    from labwright.record.errors import BadInput, LabwrightError, Paused, RunFailed

__all__ = [
    "BadInput",
    "LabwrightError",
    "Paused",
    "RunFailed",
    "RunStatus",
    "aresume",
    "arun",
    "resume",
    "run",
    "status",
]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that the command line starts at once.
    if name not in __all__:
        raise AttributeError(f"module 'labwright' has no attribute {name!r}")
    errors = import_module("labwright.record.errors")
    return getattr(errors if hasattr(errors, name) else import_module("labwright.pipeline.api"), name)
