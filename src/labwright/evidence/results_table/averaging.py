"""Says what is averaged into one value of a unit, and asks where that may mix things of different kinds."""

from collections.abc import Sequence

from labwright.evidence.results_table import names
from labwright.evidence.results_table.columns import Columns, listed, unclear
from labwright.evidence.results_table.numbers import MISSING


def on_clusters(columns: Columns, unit: Sequence[str], labels: Sequence[str]) -> list[str]:
    """Write the caution that n counts cages or the like, if such a column was taken for the unit."""
    if not unit or not ((cluster := unit[0]) in names.GROUP or cluster in names.PLACE):
        return []
    member = next((name for name in labels if name in names.PERSON or name in names.ORGANISM), None)
    members = columns.count("condition", cluster, member) if member else columns.rows
    if members <= columns.count("condition", cluster):
        return []
    several, override = (names.plural_of_unit(member), f"'{member}'") if member else ("rows", "row")
    if member and columns.count(member) < members:
        override = f"'condition/{cluster}/{member}'"
    return [
        f"n counts {names.plural_of_unit(cluster)}, not the {members:,} {several}, because {several} that share a "
        f"{cluster!r} are not independent. If they were assigned and treated one by one, give --unit {override}."
    ]


def on_times(columns: Columns, unit: Sequence[str], time: str) -> str:
    """Write the caution that a unit's times of measurement are not compared one by one."""
    return (
        f"The values of each {'/'.join(unit)!r} are {'pooled' if columns.covariates else 'averaged'} over every "
        f"{time!r} ({_levels(columns, time)}). To compare the groups at each time, give --by '{time}'."
    )


def ask_if_of_several_kinds(columns: Columns, unit: Sequence[str], series: Sequence[str], name: str) -> None:
    """Ask about a column of text of which nearly every unit has every value, as it has every tissue or gene."""
    levels = int(columns.codes(name).max()) + 1
    if levels < 2 or name in names.SUBSAMPLE or name in names.TRAIT or name in names.OUTCOME:
        return
    if columns.count(*series, name) >= 0.85 * levels * columns.count(*series):
        raise unclear(
            f"In {columns.path}, each {'/'.join(unit)!r} has rows for several values of {name!r} "
            f"({_levels(columns, name)}). If these are different things, their mean says nothing.",
            f"If they are replicates, to be averaged, rename the column `technical replicate`. Otherwise give --by "
            f"'{name}' to compare separately for each.",
            ["--by", name],
        )


def _levels(columns: Columns, name: str) -> str:
    return listed(cell[:40] for cell in dict.fromkeys(columns.cells[name]) if cell not in MISSING)
