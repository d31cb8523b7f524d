"""The records of an analysis: comparisons, findings and verdicts, as analysis_summary.json holds them."""

from typing import Literal

from pydantic import ConfigDict, Field

from labwright.core.schema import Record
from labwright.evidence.facts import Evidence
from labwright.experiments.design import Params
from labwright.stats.fit import Fit


class _Result(Record):
    model_config = ConfigDict(allow_inf_nan=False)

    estimate: float | None = None
    """In a comparison, treatment minus baseline, or their ratio."""
    ci: tuple[float, float] | None = None
    """95%, with no correction."""
    p: float | None = None
    """Two-sided."""
    p_adjusted: float | None = None
    """After the correction for multiple testing."""
    n: int = 0
    """The pairs, or the smaller group."""
    test: str = "none"
    """The method, in words."""
    effect_size: float | None = None
    """Cohen's d, or d_z for pairs."""


class Comparison(_Result):
    """One group against the baseline, on one metric. It describes, and gives no verdict."""

    experiment: str
    where: Params
    """The cell of the grid."""
    metric: str
    treatment: str
    baseline: str
    scale: str | None = Field(default=None, exclude_if=lambda value: value is None)
    """The kind of ratio, such as "hazard ratio". None for a difference."""


class StatisticalFinding(_Result):
    """The result of one registered test."""

    about: str
    """What was estimated."""
    where: Params = {}
    """The cell of the grid."""
    selected: dict[str, Params] = {}
    """What `select` chose for each condition."""
    max_drawdown: float | None = None
    """Only from the test `sharpe`."""
    fit: Fit | None = Field(default=None, exclude_if=lambda value: value is None)
    """For a test on a table's rows: every coefficient, the rows used and dropped, and the diagnostics."""
    lost: int = 0
    """The planned trials that gave no result."""
    trials: list[str] = []
    """The ids of those that it used."""


class HypothesisOutcome(StatisticalFinding):
    """A hypothesis with its verdict."""

    verdict: Literal["supported", "refuted", "inconclusive", "untested"]
    reason: str
    """The grounds of the verdict, in a sentence."""
    statement: str
    round: int
    alpha: float
    """The level that `p_adjusted` was held to."""
    exploratory: bool
    parts: list[StatisticalFinding] = []
    """For a test of kind `several`, each part's result."""


class Summary(Record):
    """A run's statistics. `analyze --json` prints the same, without hypotheses."""

    hypotheses: dict[str, HypothesisOutcome] = {}
    """[Each verdict](files.md#a-verdict), by its hypothesis's id."""
    comparisons: list[Comparison] = []
    """[Each comparison](files.md#a-comparison)."""
    trials: dict[str, int] = {}
    """How many had each status."""
    notes: list[str] = []
    """What was assumed, ignored or left out."""


class Analysis(Record):
    summary: Summary
    evidence: Evidence
    notes: list[str]
    """Plain sentences that any report must carry."""
