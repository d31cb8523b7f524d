"""The stages' names and numbers, which users type."""

from labwright.core.errors import BadInput

STAGE_NAMES = (
    "topic_init",
    "problem_decompose",
    "search_strategy",
    "literature_collect",
    "literature_screen",
    "knowledge_extract",
    "synthesis",
    "hypothesis_gen",
    "experiment_design",
    "code_generation",
    "resource_planning",
    "experiment_run",
    "iterative_refine",
    "result_analysis",
    "research_decision",
    "paper_outline",
    "paper_draft",
    "peer_review",
    "paper_revision",
    "quality_gate",
    "knowledge_archive",
    "export_publish",
    "citation_verify",
)


def stage_number(text: str | int) -> int:
    wanted = str(text).lower().replace("-", "_").removeprefix("stage_").lstrip("0")
    for number, name in enumerate(STAGE_NAMES, start=1):
        if wanted in (name, str(number)):
            return number
    choices = ", ".join(f"{number} {name}" for number, name in enumerate(STAGE_NAMES, start=1))
    raise BadInput(f"There is no stage {text!r}.", f"Choose from: {choices}.")
