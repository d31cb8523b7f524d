"""`labwright check`: the checks of a run, for a paper that was written elsewhere."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from labwright.core.errors import BadInput
from labwright.core.files import write_json
from labwright.core.settings import Settings
from labwright.evidence.model_interface import Ask
from labwright.manuscripts import Manuscript, read_manuscript
from labwright.manuscripts.source import is_file

if TYPE_CHECKING:
    from labwright.evidence.results_table import ResultsTable


class PaperCheck:
    """Checks a paper that was written elsewhere against a table of results and its bibliography.

    Every file is read first, so that bad input costs no request and leaves no folder.
    """

    def __init__(
        self,
        paper: Path | None,
        bibliographies: Sequence[Path],
        table: "ResultsTable | None",
        papers: Sequence[Path],
        project: Path | None,
        *,
        uploaded: bool = False,
    ) -> None:
        """Read the files. An `uploaded` paper's own bibliographies are checked, but none outside its `project`."""
        self._name = paper.name if paper else ""
        self.manuscript = manuscript = read_manuscript(paper, project) if paper else Manuscript()
        if uploaded:
            inside = [file for file in manuscript.bibliographies if file not in manuscript.outside]
            manuscript.bibliographies = [file for file in inside if file in manuscript.embedded or is_file(file)]
        self._table = table
        self.notes = list(table.notes) if table else []
        self.references = None
        if not (table or bibliographies or manuscript.bibliographies or manuscript.listed_keys):
            missing = "".join(f" {finding.message}" for finding in manuscript.findings)
            raise BadInput(f"There is nothing to check {paper} against.{missing}", "Give --results, or its .bib file.")
        if bibliographies or not table or (uploaded and manuscript.bibliographies):
            from labwright.pipeline.checks.bibliography import ReferenceCheck

            self.references = ReferenceCheck(bibliographies, manuscript, papers)
            self.notes += self.references.notes

    async def run(self, settings: Settings, out: Path | None) -> dict[str, Any]:
        """Run the checks, and return the report as --json prints it. With an `out` folder, a model is used too."""
        if out is None:
            return await self._report(settings, None)
        from labwright.evidence.claims.check_run import open_check_run

        async with open_check_run(out, settings, f"Does {self._name} agree with its results and sources?") as ask:
            report = await self._report(settings, ask)
            write_json(out / "claims_report.json", report)
        return report

    async def _report(self, settings: Settings, ask: Ask | None) -> dict[str, Any]:
        report: dict[str, Any] = {"findings": [], "unchecked": [], "claims": 0}
        if self._table:
            from labwright.evidence.claims.numbers import check_numbers
            from labwright.evidence.claims.table_statistics import TableStatistics

            passages, measured = self.manuscript.passages, TableStatistics(self._table)
            if ask:
                from labwright.evidence.claims.manuscript import check_with_model

                report = (await check_with_model(ask, passages, measured)).model_dump()
            else:
                report = check_numbers(passages, measured).model_dump()
        if references := self.references:
            await references.look_up(settings)
            if ask:
                await references.read_the_sources(ask)
            report["findings"] += [item.model_dump() for item in references.findings]
            report["unchecked"] += [item.model_dump() for item in references.unchecked]
            report["references"] = len(references.references)
        report["findings"][:0] = [item.model_dump() for item in self.manuscript.findings]
        report["unchecked"][:0] = [item.model_dump() for item in self.manuscript.unchecked]
        if gap := self._nothing_checked(report):
            report["error"] = gap
        return report

    def _nothing_checked(self, report: dict[str, Any]) -> str | None:
        """Say why no claim or no reference could be checked, or return None if some were."""
        if self._table and not report["claims"]:
            conditions = ", ".join(map(str, self._table.frame["condition"].unique()[:6]))
            metrics = ", ".join(self._table.metrics[:6])
            return (
                f"No claim of {self._name} could be checked against the results. A number is checked where its "
                f"sentence or table names a condition ({conditions}) or a metric ({metrics})."
            )
        if self.references and not (report["references"] or self.references.findings):
            return f"No reference of {self._name} could be checked. Give the .bib file that has their entries."
        return None
