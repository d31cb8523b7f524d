"""Runs untrusted commands with no network, none of the user's files or variables, and within limits."""

from labwright.sandbox.backends import Sandbox, system_paths
from labwright.sandbox.container import inside
from labwright.sandbox.inputs import Mirrors
from labwright.sandbox.job import AgentAccess, JobLimits, JobOutcome, SandboxJob
from labwright.sandbox.outputs import collect
from labwright.sandbox.python import Python
from labwright.sandbox.selection import choose_sandbox
from labwright.sandbox.supervisor.removal import remove_tree

__all__ = [
    "AgentAccess",
    "JobLimits",
    "JobOutcome",
    "Mirrors",
    "Python",
    "Sandbox",
    "SandboxJob",
    "choose_sandbox",
    "collect",
    "inside",
    "remove_tree",
    "system_paths",
]
