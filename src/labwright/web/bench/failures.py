"""Words the failure of our own agent, or of a judge, with a remedy that the run's owner can follow on its page."""

from pathlib import Path

from labwright.bench.labwright_agent import RUN_FOLDER
from labwright.core.errors import BadInput, LabwrightError
from labwright.core.run_folder import RunFolder
from labwright.web.errors import redact, web_message

_OF_THE_KEY = ("wrong_key", "no_credit")


def agents_failure(root: Path, own_key: bool) -> str:
    """Say why Labwright or the plain agent failed in this workspace. Empty if its record does not say."""
    try:
        state = RunFolder.open(root / RUN_FOLDER).state
    except BadInput:
        return ""
    if state.error:
        return web_message(state.error, root, again="start another run", own_key=own_key)
    if state.status not in ("failed", "paused") or not state.message:
        return ""
    # A benchmark run is never resumed.
    cause, *rest = redact(state.message, root).split(". ")
    told = ". ".join([cause, *(sentence for sentence in rest if "resum" not in sentence.lower())])
    return f"{told.removesuffix('.')}. Start another run."


def judges_failure(error: LabwrightError, folder: Path, own_key: bool, may_choose: bool) -> str:
    """Say why a judge failed. `may_choose` says that the page offers other models."""
    if error.code == "over_budget":
        told = "Your quota of dollars cannot pay for it. Ask an admin for more, and score it again."
    elif error.code and (may_choose or (own_key and error.code in _OF_THE_KEY)):
        told = web_message(error, folder, again="score it again", own_key=own_key)
    elif error.code in _OF_THE_KEY:
        told = f"{redact(error.cause, folder)} The key is the server's. Tell an admin, and then score it again."
    else:
        told = f"{redact(error.cause, folder)} Score it again, and tell an admin if that fails too."
    return f"The judge failed. {told}"
