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
    """A stage is given by its name or its number.

    A literature review leaves out `experiment_design`, `research_decision` and all between. So does a run on
    `--results`, apart from `result_analysis`. `labwright experiment` has only `resource_planning`, `experiment_run`,
    `result_analysis` and `export_publish`. A stage with nothing to decide asks no model, unless you give it advice or a
    prompt, or reject its work.
    """

    topic_init = 1, StageRow("the goal", "goal.md requirements.json", share=15)
    """The researcher looks at the data, reads up to eight of your papers, and sets the goal and six to fifteen
    criteria: what a complete answer must show."""
    problem_decompose = 2, StageRow("the subtopics", "subtopics.json", pauses="phases")
    """The question is split into subtopics for the readers of the literature. They work only if the run searches, is
    a review, or has more than eight of your papers."""
    search_strategy = 3, StageRow("the search queries")
    """Queries are written for the scholarly services."""
    literature_collect = 4, StageRow("the collected literature", rejection="search_strategy", by_code=True)
    """The services are searched, and duplicates merged."""
    literature_screen = (
        5,
        StageRow(
            "the shortlist of sources", "shortlist.json", gate=True, pauses="copilot", rejection="literature_collect"
        ),
    )
    """Readers choose the shortlist of sources."""
    knowledge_extract = 6, StageRow("the reading of the sources", "evidence_sheet.json")
    """Readers take findings from the sources, with quotations that code checks."""
    synthesis = 7, StageRow("the synthesis", "synthesis.md", pauses="phases")
    """What is known, and what is not, is summed up."""
    hypothesis_gen = (
        8,
        StageRow("the hypotheses", "hypotheses.md theory.md novelty.md debate.md", pauses="copilot"),
    )
    """The researcher gives the approach, and hypotheses if the question poses any."""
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
    """The plan is registered by its hash, before its code exists."""
    code_generation = 10, StageRow("the code", "develop/workspace develop/audit.json", share=21)
    """The researcher writes code until a pilot passes. Signs of a faked result go back for one fix, and any that
    stay are printed in the paper."""
    resource_planning = 11, StageRow("the resource plan", "frozen.json", rejection="code_generation", by_code=True)
    """The number of seeds is chosen for power, within the limits. The code is frozen."""
    experiment_run = 12, StageRow("the trials", "results_table.csv", rejection="code_generation", by_code=True)
    """The trials that count are run."""
    iterative_refine = 13, StageRow("the repairs", "results_table.csv", pauses="phases", rejection="code_generation")
    """The researcher fixes failed trials, twice at most, and readers' points. Only experiments that changed run
    again. Failures that stay are reported; with no result at all, the run stops."""
    result_analysis = 14, StageRow("the analysis", "analysis_summary.json facts.json")
    """Code computes the statistics, verdicts and figures."""
    research_decision = 15, StageRow("the choice of how to go on", "decision.json", pauses="phases copilot", share=13)
    """The referee raises up to six points, which go back to `iterative_refine` until none needs code or their number
    stops falling. If the main hypothesis was not supported, the researcher may begin a further round."""
    paper_outline = 16, StageRow("the outline", "outline.md", pauses="copilot")
    """The criteria become the outline."""
    paper_draft = 17, StageRow("the draft", "paper.md", share=19)
    """The researcher writes the paper, which is checked at every change."""
    peer_review = 18, StageRow("the reviews", "reviews.md", share=6)
    """A reader sees the printed pages, and can send the run back once for a result or a figure."""
    paper_revision = 19, StageRow("the revised draft", "answers.md", rejection="paper_draft", share=2)
    """The researcher edits the paper, and answers the reader."""
    quality_gate = (
        20,
        StageRow("the paper", "pages", gate=True, pauses="phases copilot", rejection="paper_outline", share=18),
    )
    """Claims are checked, with up to three corrections. The referee audits any code that has changed since its last
    look."""
    knowledge_archive = 21, StageRow("the lessons", "lessons.md")
    """The abstract and the referee's major points are kept for the knowledge base."""
    export_publish = 22, StageRow("the exported paper", "deliverables", rejection="paper_outline", by_code=True)
    """The deliverables are made, apart from the PDF."""
    citation_verify = 23, StageRow("the check of the citations", "verification_report.json", share=6)
    """Each source and citing sentence is checked, with up to three corrections. Then the PDF is released."""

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
