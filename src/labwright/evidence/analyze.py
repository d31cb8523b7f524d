"""`analyze` for every front: from a user's file to its comparisons, or to the command that would settle a doubt."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from labwright.core.errors import BadInput
from labwright.evidence.results_table import read_results
from labwright.evidence.summary import Summary
from labwright.evidence.table_analysis import TableAnalysis, analyse_table
from labwright.stats.decisions import CORRECTIONS, Correction


def analyze(
    results: str | os.PathLike[str],
    baseline: str | float,
    *,
    condition: str | None = None,
    by: Sequence[str] = (),
    unit: str | None = None,
    metrics: Sequence[str] = (),
    covariates: Sequence[str] = (),
    event: str | None = None,
    sheet: str | None = None,
    correction: Correction = "holm",
    out: str | os.PathLike[str] | None = None,
) -> Summary:
    """Compare the groups in a table with a baseline. Given `out`, also write a report with figures there.

    `sheet` names a workbook's sheet. By default it is the one that has the baseline.
    """
    if correction not in CORRECTIONS:
        raise BadInput(f"There is no correction {correction!r}.", f"Choose one of: {', '.join(CORRECTIONS)}.")
    by, metrics, covariates = ([names] if isinstance(names, str) else names for names in (by, metrics, covariates))
    analysed = analyse_file(
        Path(results), str(baseline), condition, by, unit, metrics, covariates, event, correction, sheet
    )
    if out is not None:
        with writing_to(Path(out)):
            analysed.present(f"Analysis of {Path(results).name}", Path(out))
    return analysed.summary


def analyse_file(
    path: Path,
    baseline: str,
    condition: str | None,
    by: Sequence[str],
    unit: str | None,
    metrics: Sequence[str],
    covariates: Sequence[str],
    event: str | None,
    correction: Correction,
    sheet: str | None,
) -> TableAnalysis:
    """Read and analyse a table. If it can be read in several ways, the error has the whole command for each."""
    try:
        table = read_results(
            path,
            by,
            baseline=baseline,
            condition=condition,
            unit=unit,
            metrics=metrics,
            covariates=covariates,
            event=event,
            sheet=sheet,
        )
    except BadInput as error:
        if not (choices := error.facts.get("choices")):
            raise
        given: dict[str, Sequence[str | None]] = {
            "--sheet": [sheet],
            "--baseline": [baseline],
            "--condition": [condition],
            "--by": by,
            "--unit": [unit],
            "--metric": metrics,
            "--covariate": covariates,
            "--event": [event],
            "--correction": [None if correction == "holm" else correction],
        }
        commands = [_command(path, given, choice) for choice in choices.split("\n")]
        lead = "Run the one that fits:" if len(commands) > 1 else "In that case, run:"
        raise error.reworded(error.cause, "\n  ".join([f"{error.remedy} {lead}", *commands])) from error
    return analyse_table(table, baseline, correction)


def _command(path: Path, given: dict[str, Sequence[str | None]], choice: str) -> str:
    """Write the command with the user's options and the chosen ones, which replace theirs but add to their grid."""
    replaced = set(shlex.split(choice)) - {"--by"}
    words = ["labwright", "analyze", str(path)]
    for flag, values in given.items():
        words += [word for value in values if value is not None and flag not in replaced for word in (flag, value)]
    return f"{shlex.join(words)} {choice}"


@contextmanager
def writing_to(out: Path | None) -> Iterator[None]:
    """Turn a failure to write the report into an error that names its folder."""
    try:
        yield
    except OSError as error:
        raise BadInput(f"{out} cannot be written: {error.strerror}.", "Choose another folder for --out.") from error
