"""The workflow: the one table of a run's stages. No other file gives a stage's number."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

from labwright.core.errors import BadInput


@dataclass(frozen=True)
class StageRow:
    label: str = ""
    """What the stage makes, as a person who decides on it is told."""
    files: str = ""
    """The documented files in its folder, beside output.json and journal/."""
    gate: bool = False
    pauses: str = ""
    """The pause modes, other than `gates` and `steps`, that wait after it."""
    rejection: str = ""
    """The stage to which a rejection returns, if that is an earlier one."""
    by_code: bool = False
    """It has no prompt of its own."""
    share: int = 0
    """Its part of a run's cost in percent, by benchmarks/estimate.py. Repairs count as code."""


_NO_ROW = StageRow()


class Stage(IntEnum):
    topic_init = 1, StageRow("the goal", "goal.md requirements.json", share=15)
    problem_decompose = 2, StageRow("the subtopics", "subtopics.json", pauses="phases")
    search_strategy = 3, StageRow("the search queries")
    literature_collect = 4, StageRow("the collected literature", rejection="search_strategy", by_code=True)
    literature_screen = (
        5,
        StageRow(
            "the shortlist of sources", "shortlist.json", gate=True, pauses="copilot", rejection="literature_collect"
        ),
    )
    knowledge_extract = 6, StageRow("the reading of the sources", "evidence_sheet.json")
    synthesis = 7, StageRow("the synthesis", "synthesis.md", pauses="phases")
    hypothesis_gen = (
        8,
        StageRow("the hypotheses", "hypotheses.md theory.md novelty.md debate.md", pauses="copilot"),
    )
    experiment_design = (
        9,
        StageRow(
            "the plan",
            "experiment_plan.json registration.json",
            gate=True,
            pauses="phases copilot",
            rejection="hypothesis_gen",
        ),
    )
    code_generation = 10, StageRow("the code", "develop/workspace develop/audit.json", share=21)
    resource_planning = 11, StageRow("the resource plan", "frozen.json", rejection="code_generation", by_code=True)
    experiment_run = 12, StageRow("the trials", "results_table.csv", rejection="code_generation", by_code=True)
    iterative_refine = 13, StageRow("the repairs", "results_table.csv", pauses="phases", rejection="code_generation")
    result_analysis = 14, StageRow("the analysis", "analysis_summary.json facts.json")
    research_decision = 15, StageRow("the choice of how to go on", "decision.json", pauses="phases copilot", share=13)
    paper_outline = 16, StageRow("the outline", "outline.md", pauses="copilot")
    paper_draft = 17, StageRow("the draft", "paper.md", share=19)
    peer_review = 18, StageRow("the reviews", "reviews.md", share=6)
    paper_revision = 19, StageRow("the revised draft", "answers.md", rejection="paper_draft", share=2)
    quality_gate = (
        20,
        StageRow("the paper", "pages", gate=True, pauses="phases copilot", rejection="paper_outline", share=18),
    )
    knowledge_archive = 21, StageRow("the lessons", "lessons.md")
    export_publish = 22, StageRow("the exported paper", "deliverables", rejection="paper_outline", by_code=True)
    citation_verify = 23, StageRow("the check of the citations", "verification_report.json", share=6)

    row: StageRow

    def __new__(cls, number: int, row: StageRow = _NO_ROW) -> Self:
        stage = int.__new__(cls, number)
        stage._value_, stage.row = number, row
        return stage

    @property
    def label(self) -> str:
        return self.row.label

    @property
    def after_rejection(self) -> "Stage":
        """The stage at which the run goes on if this one's work is rejected."""
        return Stage[self.row.rejection or self.name]


STAGE_NAMES = tuple(stage.name for stage in Stage)
FIRST_STAGE, *_, LAST_STAGE = Stage
FOR_NEW_RESULTS = (Stage.iterative_refine, Stage.result_analysis, Stage.paper_revision, Stage.quality_gate)
"""What is redone when a paper that has been written needs a new result or figure."""


def stages_between(first: Stage, last: Stage) -> list[Stage]:
    """The stages from `first` to `last`, both included."""
    return [stage for stage in Stage if first <= stage <= last]


def stage_number(text: str | int) -> Stage:
    """The stage that a user means by a name or a number."""
    wanted = str(text).lower().replace("-", "_").removeprefix("stage_").lstrip("0")
    for stage in Stage:
        if wanted in (stage.name, str(stage)):
            return stage
    choices = ", ".join(STAGE_NAMES)
    raise BadInput(f"There is no stage {text!r}.", f"Choose from: {choices}.")
