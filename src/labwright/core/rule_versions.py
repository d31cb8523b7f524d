"""The versions of the rules by which tables are read and verdicts are given. docs/verdicts.md describes each."""

from typing import Literal

RulesVersion = Literal[1, 2]
CURRENT_RULES: RulesVersion = 2
