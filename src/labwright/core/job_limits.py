"""What plans and trials' records share with the sandbox, which they need not load."""

from typing import Literal

OUTPUT_MB = 1000
"""The most that a job may write, unless its plan says otherwise."""
StoppedBy = Literal["limit", "signal"]
