"""The test of whether two conditions' means differ by less than a margin (two one-sided tests).

Each is made at half the level, so at 5% the 95% interval must lie within ±`margin`.
"""

from typing import Literal

from pydantic import PositiveFloat

from labwright.experiments.statistical_tests.base import DifferenceTest
from labwright.stats.decisions import StatisticalClaim


class Equivalence(DifferenceTest):
    """Two conditions differ by less than a margin. The only way to support 'no difference'."""

    guide = ""  # the line of `compare` describes it

    kind: Literal["equivalence"]
    margin: PositiveFloat

    def claim(self) -> StatisticalClaim:
        return StatisticalClaim("within", 0, self.margin, self.tolerance)
