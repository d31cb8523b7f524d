"""Where a run can pause, what is decided there, and where a rejection leads."""

from labwright.core.errors import BadInput
from labwright.core.folder import RunState
from labwright.core.stages import STAGE_NAMES, stage_number

MODES = {
    "none": (),
    "gates": (5, 9, 20),
    "phases": (2, 7, 9, 13, 15, 20),
    "copilot": (5, 8, 9, 15, 16, 20),
    "steps": range(1, len(STAGE_NAMES)),
}
# Any other stage is simply redone. Those that ask no model return to the last one that does.
_RETURNS = {4: 3, 5: 4, 9: 8, 11: 10, 12: 10, 13: 10, 19: 17, 20: 16, 22: 16}
_MADE = (
    "the goal",
    "the subtopics",
    "the search queries",
    "the collected literature",
    "the shortlist of sources",
    "the reading of the sources",
    "the synthesis",
    "the hypotheses",
    "the plan",
    "the code",
    "the resource plan",
    "the trials",
    "the repairs",
    "the analysis",
    "the choice of how to go on",
    "the outline",
    "the draft",
    "the reviews",
    "the revised draft",
    "the paper",
    "the lessons",
    "the exported paper",
    "the check of the citations",
)


def made_by(stage: int) -> str:
    return _MADE[stage - 1]


def return_from(stage: int) -> int:
    return _RETURNS.get(stage, stage)


def read_pause(pause: str) -> set[int]:
    if (mode := pause.strip().lower().replace("-", "")) in MODES:
        return set(MODES[mode])
    try:
        stages = {stage_number(word) for word in pause.replace(",", " ").split() or [pause]}
    except BadInput as error:
        remedy = f"--pause takes {', '.join(MODES)}, or stages separated by commas. {error.remedy}"
        raise BadInput(error.cause, remedy) from error
    if len(STAGE_NAMES) in stages:
        raise BadInput("A run ends with its last stage, and cannot pause after it.", "Pause at 22 instead.")
    return stages


def pause_points(state: RunState, *, attended: bool) -> set[int]:
    """The stages after which the run waits. `attended` says that someone is at a terminal."""
    if state.kind != "research":
        return set()
    asks = attended and not state.settings.auto_approve and not state.demo
    return read_pause(state.settings.pause or ("gates" if asks else "none"))
