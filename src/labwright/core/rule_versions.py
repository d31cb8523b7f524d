"""The versions of the rules by which tables are read and verdicts are given.

A run records its version as `statistical_rules` in run.json, and keeps it once it has a verdict, also in a revision.
Version 2 is described here. Version 1 had no correction for skew, splits or autocorrelation, widened intervals on the
linear scale, let rounding error break ties, took any repeated difference as deterministic, allowed several rounds on
given data, and took any literal of the code as a constant.
"""

from typing import Literal

RulesVersion = Literal[1, 2]
CURRENT_RULES: RulesVersion = 2
