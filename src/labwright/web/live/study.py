"""Reads the study so far from its stages' outputs: the criteria, the findings and the referee's points."""

from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from django.http import Http404
from pydantic import BaseModel, ConfigDict, ValidationError

from labwright import api
from labwright.core.errors import BadInput
from labwright.core.run_folder import RunState
from labwright.core.schema import Record
from labwright.core.stages import Stage, stages_between
from labwright.web.viewer import files

MOST_PLOTS = 24
_MOST_ITEMS, _MOST_TABLES, _MOST_ROWS, _MOST_COLUMNS = 40, 12, 20, 12
_LATEST_VISITS, _OUTPUT_MB = 30, 30
_FATES = {
    "fixed": "Fixed",
    "wrong": "Disputed",
    "impossible": "Not possible with these data",
    "in the text": "Left to the paper's text",
}

R = TypeVar("R", bound=Record)
Visits = tuple[tuple[int, int], ...]
"""The stage and the version of each finished visit."""


class FrozenModel(BaseModel):
    """A hashable record, which can key the cache of rendered parts."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Criterion(FrozenModel):
    text: str
    met: bool | None
    """By the writer's word. Null until there is a draft."""
    gap: str


class Finding(FrozenModel):
    statement: str
    verdict: str = "to be tested"
    reason: str = ""
    exploratory: bool = False


class ResultTable(FrozenModel):
    caption: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    """The first 20, with their first 12 columns."""
    is_whole: bool
    of_estimates: bool
    in_code_names: bool = False
    """Only the names that the code gave them say what its rows are."""


class Plot(FrozenModel):
    path: str
    name: str
    caption: str = ""
    version: int = 0
    """It changes if another picture takes this path."""


class Point(FrozenModel):
    weight: str
    """Major, Minor, or the audit that found it."""
    text: str
    fate: str
    how: str


class Report(FrozenModel):
    summary: str
    points: tuple[Point, ...]
    of_a_rehearsal: bool
    of_earlier_results: bool
    """The analysis has been done again since."""


class Study(FrozenModel):
    goal: str = ""
    criteria: tuple[Criterion, ...] = ()
    findings: tuple[Finding, ...] = ()
    tables: tuple[ResultTable, ...] = ()
    analysed: bool = False
    """There are results."""
    blinded: bool = False
    """The real values have not been analysed yet. No number or figure of the rehearsal is given."""
    may_change: bool = False
    """The run has gone back to its code or its plan since these results."""
    unreadable: bool = False
    """A stage's output is damaged or over 30 MB, so something is missing here."""


def study_of(root: Path, state: RunState) -> tuple[Study, tuple[Plot, ...], tuple[Report, ...]]:
    """Return the study so far, its figures and the referee's reports. They are read when a stage begins or ends."""
    visits = tuple((visit.stage, visit.version) for visit in state.finished)
    now = state.current.stage if state.current else visits[-1][0] if visits else 0
    return _read(root, visits, now, bool(state.blinding), len(state.discarded))


@lru_cache(maxsize=128)
def _read(
    root: Path, visits: Visits, now: int, hides: bool, discards: int
) -> tuple[Study, tuple[Plot, ...], tuple[Report, ...]]:
    """Read the study. `discards` keys the cache, since a discarded version's visits can come again."""
    outputs = _Outputs(root, visits)
    scope = outputs.latest(api.Scope, Stage.topic_init)
    plans = outputs.every(api.Registration, Stage.experiment_design)
    found = outputs.latest(api.Findings, Stage.result_analysis)
    found = None if found and found.is_rehearsal else found
    draft = outputs.latest(api.Draft, Stage.paper_draft, Stage.paper_revision)
    covered = {item.requirement: item for item in draft.coverage} if draft else {}
    wanted = [*(scope.brief.requirements if scope else []), *(item for plan in plans for item in plan.design.criteria)]
    findings = {
        item.id: Finding(statement=item.statement) for plan in plans for item in plan.design.plan.hypotheses
    } | {
        name: Finding.model_validate(outcome, from_attributes=True)
        for name, outcome in (found.analysis.summary.hypotheses if found else {}).items()
    }
    reports = _reports(outputs, hides)
    study = Study(
        goal=scope.brief.goal if scope else "",
        criteria=tuple(
            Criterion(text=item.text, met=not said.gap if said else None, gap=said.gap if said else "")
            for item in wanted[:_MOST_ITEMS]
            for said in [covered.get(item.id)]
        ),
        findings=tuple(findings.values())[:_MOST_ITEMS],
        tables=_tables(found) if found else (),
        analysed=bool(found),
        blinded=hides and not found,
        may_change=bool(found) and now in stages_between(Stage.hypothesis_gen, Stage.iterative_refine),
        unreadable=outputs.unreadable,
    )
    return study, _figures(found, outputs.visits_to(Stage.result_analysis)[-1][1]) if found else (), reports


class _Outputs:
    """Reads the stages' outputs from a folder that may be a stranger's."""

    def __init__(self, root: Path, visits: Visits) -> None:
        self.root, self.visits, self.unreadable = root, visits, False

    def visits_to(self, *stages: Stage) -> list[tuple[int, int]]:
        return [visit for visit in self.visits if visit[0] in stages][-_LATEST_VISITS:]

    def latest(self, kind: type[R], *stages: Stage) -> R | None:
        return next((self.read(kind, *visit) for visit in reversed(self.visits_to(*stages))), None)

    def every(self, kind: type[R], stage: Stage) -> list[R]:
        return [output for visit in self.visits_to(stage) if (output := self.read(kind, *visit))]

    def read(self, kind: type[R], stage: int, version: int) -> R | None:
        past = f"stage-{stage:02}_v{version}/output.json"
        path = past if files.is_file(self.root, past) else f"stage-{stage:02}/output.json"
        try:
            return kind.model_validate_json(files.read_whole(files.find(self.root, path), _OUTPUT_MB))
        except (Http404, BadInput, ValidationError):
            self.unreadable = True
            return None


def _tables(found: "api.Findings") -> tuple[ResultTable, ...]:
    """List the analysis's tables, the most telling first. The findings stand for the table of verdicts."""
    tables = [
        ResultTable(
            caption=table.caption,
            header=tuple(table.header[:_MOST_COLUMNS]),
            rows=tuple(tuple(row[:_MOST_COLUMNS]) for row in table.rows[:_MOST_ROWS]),
            is_whole=len(table.rows) <= _MOST_ROWS and len(table.header) <= _MOST_COLUMNS,
            of_estimates=name.endswith((".estimates", ".comparisons")),
            in_code_names=table.header == ["Metric", "Value"]
            or (name.endswith(".estimates") and "Method" not in table.header),
        )
        for name, table in found.analysis.evidence.tables.items()
        if name != "hypotheses"
    ]
    return tuple(sorted(tables, key=lambda table: (table.in_code_names, not table.of_estimates))[:_MOST_TABLES])


def _figures(found: "api.Findings", version: int) -> tuple[Plot, ...]:
    figures = list(found.analysis.evidence.figures.values())[:MOST_PLOTS]
    return tuple(Plot(path=item.path, name=item.name, caption=item.caption, version=version) for item in figures)


def _reports(outputs: _Outputs, hides: bool) -> tuple[Report, ...]:
    visits = outputs.visits_to(Stage.iterative_refine, Stage.result_analysis, Stage.research_decision)
    records: list[Record | None] = []
    rehearsed: list[bool] = []  # one for each report
    is_rehearsal, outdated, awaited = False, 0, None
    for stage, version in visits:
        if stage == Stage.result_analysis:
            found = outputs.read(api.Findings, stage, version) if hides else None
            is_rehearsal, outdated = bool(found and found.is_rehearsal), len(rehearsed)
        elif stage == Stage.iterative_refine:
            records.append(outputs.read(api.Execution, stage, version) if rehearsed else None)
            awaited = None
        elif (decision := outputs.read(api.ResearchDecision, stage, version)) and decision.report:
            records.append(decision)
            rehearsed.append(is_rehearsal)
            awaited = decision.report if decision.action == "refine" else None
    reports = []
    for index, (report, fates) in enumerate(api.reports_with_fates(records)):
        said = {fate.point: (_FATES[fate.outcome], fate.how) for fate in fates}
        otherwise = ("Not yet answered" if report is awaited else _FATES["in the text"], "")
        points = tuple(
            Point(weight=weight, text=text, fate=fate, how=how)
            for number, (weight, text) in enumerate(report.weighted()[:_MOST_ITEMS], 1)
            for fate, how in [said.get(number, otherwise)]
        )
        marks = {"of_a_rehearsal": rehearsed[index], "of_earlier_results": index < outdated}
        reports.append(Report(summary=report.summary, points=points, **marks))
    return tuple(reports)
