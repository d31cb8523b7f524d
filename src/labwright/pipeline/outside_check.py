"""`labwright check`: the checks of a run, for a paper that was written elsewhere."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from labwright.core.files import write_json
from labwright.core.settings import Settings
from labwright.evidence.asking import Ask
from labwright.evidence.claims.measured import Measured
from labwright.evidence.claims.numbers import check_numbers
from labwright.evidence.claims.supplied import check_with_model, read_paper
from labwright.evidence.reading import read_results


class OutsideCheck:
    """Every file is read first, so that bad input costs no request and leaves no folder."""

    def __init__(
        self,
        paper: Path | None,
        bibliographies: Sequence[Path],
        results: Path | None,
        by: Sequence[str],
        papers: Sequence[Path],
    ) -> None:
        self._name = paper.name if paper else ""
        self._passages = read_paper(paper) if paper else []
        self._table = read_results(results, by) if results else None
        self.notes = list(self._table.notes) if self._table else []
        self._references = None
        if bibliographies:
            from labwright.pipeline.references import ReferenceCheck

            self._references = ReferenceCheck(bibliographies, paper, papers)
            self.notes += self._references.notes

    async def run(self, settings: Settings, out: Path | None) -> dict[str, Any]:
        """The report, as --json prints it. A model is used if there is a folder for the record of its calls."""
        if out is None:
            return await self._report(settings, None)
        from labwright.evidence.claims.running import asking_in

        async with asking_in(out, settings, f"Does {self._name} agree with its results and sources?") as ask:
            report = await self._report(settings, ask)
            write_json(out / "claims_report.json", report)
        return report

    async def _report(self, settings: Settings, ask: Ask | None) -> dict[str, Any]:
        report: dict[str, Any] = {"findings": [], "unchecked": [], "claims": 0}
        if self._table:
            passages, measured = self._passages, Measured(self._table)
            claims = await check_with_model(ask, passages, measured) if ask else check_numbers(passages, measured)
            report = claims.model_dump()
        if references := self._references:
            await references.look_up(settings)
            if ask:
                await references.read_the_sources(ask)
            report["findings"] += [item.model_dump() for item in references.findings]
            report["unchecked"] += [item.model_dump() for item in references.unchecked]
            report["references"] = len(references.references)
        return report
