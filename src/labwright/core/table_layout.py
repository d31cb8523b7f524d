"""What each column of a user's table of results was taken to mean."""

from typing import Literal

from labwright.core.schema import Record

TITLE_ROWS = 50
"""How far down a table's header may be."""


class Counts(Record):
    """The column that, with the metric, says how many individuals a row stands for."""

    column: str
    of: Literal["all", "others", "row"]
    """It counts all of the group, or those without the outcome, or those with the row's own yes or no."""


class Replicates(Record):
    """Columns such as `Rep 1` and `Rep 2`, which repeat a measurement."""

    columns: dict[str, str]
    """The metric that each holds."""
    keys: list[str] = []
    """If each replicate is a value of its own, the columns that say of what. If empty, a row's are averaged."""


class TableLayout(Record):
    """The role of each column in a user's table of results.

    A run stores this, so that its table gives the same trials whatever a later release would make of it.
    """

    metrics: list[str]
    condition: str = "condition"
    """The column of groups. Empty for a wide table, or for a first column with no name."""
    wide: dict[str, tuple[str, str]] = {}
    """The condition and the metric that each column of a wide table holds."""
    replicates: Replicates | None = None
    yes: dict[str, str] = {}
    """For each column that is read as 1 or 0, the value that is 1."""
    counts: Counts | None = None
    event: str | None = None
    """The column that says whether the metric, a time, ended in the event."""
    covariates: list[str] = []
    by: list[str] = []
    """The columns whose values make a cell of the grid."""
    unit: list[str] = []
    """Rows of one condition and cell that agree in these columns are averaged into one value."""
    paired: bool = False
    """The same labels under two conditions name the same unit."""
    failures: dict[str, dict[str, str]] = {}
    """For each column that tells how a run ended, the status of each value that means it gave no result."""
    cautions: list[str] = []
    """What was averaged or counted in a way that a reader must know before the results."""
    notes: list[str] = []
    """What was ignored or assumed."""
