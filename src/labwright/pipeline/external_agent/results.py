"""Validates the results.json that an agent must leave. Keys of its own, such as a status, are ignored."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ValidationError

from labwright.core.schema import explain
from labwright.experiments.design import ONLY_CONDITION
from labwright.experiments.packages import check_package
from labwright.experiments.trial import Number
from labwright.experiments.trial_results import MAX_RESULTS_MB, InvalidResults
from labwright.pipeline.external_agent import extract_results
from labwright.pipeline.text_types import Text


class ReportedTrial(BaseModel):
    """Identifies one trial that the agent reports. Our runner checks its results as it does any trial's."""

    experiment: str
    condition: str = ONLY_CONDITION
    params: dict[str, Any] = {}
    seed: int = 0


class AgentReport(BaseModel):
    """What an outside agent leaves at the top of its workspace, in at most 10 MB. Other keys are ignored.

    Its PDF, SVG, PNG and JPEG files under `figures/` become figures.
    """

    primary_metric: Number
    """A finite number."""
    metric_key: Text
    """That number's name."""
    metrics: dict[str, Any]
    """Numbers by name. With those in `structured_results`, the first 500 become facts."""
    hypotheses: dict[str, Any] | list[dict[str, Any]]
    """`{id: {"supported": true}}`. No verdict rests on these, and the paper says where the tests disagree."""
    summary: Text
    """What it did."""
    structured_results: Any
    """Anything. Each list of objects becomes a table."""
    trials: list[ReportedTrial] = []
    """One `{experiment, condition, params, seed, metrics, estimates, tables}` for each trial of the plan, with seeds
    from 0. The registered tests run on these; without them the hypotheses are untested."""
    command: str | None = None
    """What computes all this anew. It is run with no network or toolchain, and without figures, hidden files, files
    over 20 MB and files that already hold results."""
    packages: list[Annotated[str, AfterValidator(check_package)]] = []
    """What that command needs from PyPI."""

    @property
    def claims(self) -> dict[str, bool]:
        """Whether the agent calls each hypothesis supported."""
        given = self.hypotheses
        entries = given if isinstance(given, dict) else {str(entry.get("id")): entry for entry in given}
        said = {name: entry.get("supported") if isinstance(entry, dict) else entry for name, entry in entries.items()}
        return {name: supported for name, supported in said.items() if isinstance(supported, bool)}

    @property
    def experiments(self) -> set[str]:
        return {row.experiment for row in self.trials}


def read_report(folder: Path) -> AgentReport:
    file = folder / extract_results.RESULTS
    if file.is_symlink() or not file.is_file():
        raise InvalidResults(f"It left no {extract_results.RESULTS}.")
    if file.stat().st_size > MAX_RESULTS_MB * 1e6:
        raise InvalidResults(f"Its {extract_results.RESULTS} is over {MAX_RESULTS_MB} MB.")
    try:
        return AgentReport.model_validate(extract_results.load(folder))
    except ValidationError as error:
        raise InvalidResults(f"Its {extract_results.RESULTS} is not valid: {explain(error)}.") from error
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidResults(f"Its {extract_results.RESULTS} cannot be read as JSON: {error}.") from error
