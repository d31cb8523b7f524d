"""The plain words that pages show in place of the pipeline's identifiers."""

import re

from labwright.core.stages import Stage
from labwright.llm.model_choice import HATS

_ROLES = dict.fromkeys(HATS, "researcher") | {"literature_reviewer": "literature reader", "reviewer": "referee"}
_TOOLS = {
    "shell": "ran a command",
    "write_file": "wrote a file",
    "edit_file": "changed a file",
    "read_file": "read a file",
    "view_image": "saw a picture",
    "install_packages": "installed",
    "search_papers": "searched papers",
    "read_paper": "read a paper",
    "view_page": "saw a page",
    "search_datasets": "searched for data",
    "fetch_dataset": "fetched data",
    "preview": "looked at data",
    "write_paper": "wrote the paper",
    "edit_paper": "changed the paper",
    "view_proofs": "saw the proofs",
    "find_facts": "looked up results",
}
COPY = "Copy: "
"""Begins the name of a fork."""
PAUSES = {
    "gates": "At the sources, the plan and the paper",
    "copilot": "Also at the hypotheses, the decision and the outline",
    "phases": "After each phase",
    "steps": "After every stage",
    "none": "Nowhere: work straight through",
}
MODES = {
    "discovery": "Thorough: follow up and refine",
    "demo": "Quick: one round, with no follow-up",
}
_VALUES = {"pause": PAUSES, "mode": MODES, "executor": {"local": "On this server"}}
_SETTINGS = {
    "profile": "Field",
    "pause": "Waits for you",
    "mode": "Depth",
    "sandbox": "Its code runs",
    "offline": "Searches no literature",
    "max_iterations": "Rounds of hypotheses, at most",
    "max_trials": "Trials, at most",
    "max_hours": "Hours of trials, at most",
    "max_tokens": "Tokens (pieces of words), at most",
    "max_minutes": "Working minutes, at most",
    "knowledge": "Uses earlier studies",
    "executor": "Where trials run",
    "alpha": "Significance level",
}
# A stage's name, or a conversation's, such as 01-topic_init/lead#2. "synthesis" alone is a plain word.
_STAGE = re.compile(
    rf"(?<![\w/.-])(?:[dv]\d+/)*(?:\d\d-|(?!synthesis))({'|'.join(Stage.__members__)})\b(?:-\d+)?(?:/[\w#-]+)?"
)


def stage_title(stage: str | int) -> str:
    """Name a stage by what it makes, such as "Shortlist of sources". What is no stage stays as it is."""
    found = next((each for each in Stage if stage in (each.name, each.value)), None)
    return found.label.removeprefix("the ").capitalize() if found else str(stage)


def with_stage_titles(text: str) -> str:
    """Put its title in place of each stage's or conversation's identifier in a message."""
    return _STAGE.sub(lambda found: f"“{stage_title(found[1])}”", text)


def role_title(role: str) -> str:
    return _ROLES.get(role) or with_spaces(role)


def tool_title(tool: str) -> str:
    return _TOOLS.get(tool) or with_spaces(tool)


def setting_title(name: str) -> str:
    return _SETTINGS.get(name) or with_spaces(name).capitalize()


def setting_value(value: object, name: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if name == "sandbox":
        return "Not sealed off from the server" if value == "none" else "Sealed off from the server"
    return _VALUES.get(name, {}).get(str(value), str(value))


def with_spaces(name: str) -> str:
    return name[:60].replace("_", " ")
