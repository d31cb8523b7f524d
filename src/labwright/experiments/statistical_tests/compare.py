"""The test of whether one condition's mean is lower or higher than another's.

The estimate is the treatment's mean minus the baseline's.
"""

from typing import Literal

from labwright.experiments.statistical_tests.base import DifferenceTest, Direction
from labwright.stats.decisions import StatisticalClaim


class Compare(DifferenceTest):
    """Treatment minus baseline, on one metric."""

    guide = (
        "`compare`: `metric`, `treatment`, `baseline`, `expect`, paired by seed. `equivalence` takes a `margin` in "
        'place of `expect`, and is the only way to support "no difference". Give enough seeds, seldom under ten, and '
        "include the conventional baseline."
    )
    guide_order = 20

    kind: Literal["compare"]
    expect: Direction
    margin: float = 0
    """By more than this, in the metric's units. A negative margin tests non-inferiority."""

    def claim(self) -> StatisticalClaim:
        return StatisticalClaim(self.expect, 0, self.margin, self.tolerance)
