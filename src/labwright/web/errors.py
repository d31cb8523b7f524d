"""Errors and messages as a web user gets them: with the web's own remedies, and no server path or command."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from labwright.core.errors import ErrorCode, LabwrightError
from labwright.core.run_folder import StoredError
from labwright.web.config import web_home
from labwright.web.words import with_stage_titles

LINKS = {"your Account page": "/account/", "Start a new run": "/runs/new/"}
"""The words of a remedy that a page shows as a link."""
_RESUME = "resume the run"
_REMEDIES: Mapping[ErrorCode, str] = {
    "over_budget": "Give a higher budget, and {again}.",
    "over_limit": "An admin can raise the server's limit of {unit}.",
    "waiting": "",
    "question_too_long": "Upload long texts as papers.",
    "no_sources": "Start a new run that gives papers.",
    "nothing_to_review": "Start a new run that gives the papers.",
    "edit_refused": "{advice}",
    "edit_outdated": "Reload the page, and look at it again.",
    "which_file": "Choose that file under “It replaces”, or tick that this is a further file.",
    "wrong_key": "The key was refused. Save a working one on your Account page, and {again}.",
    "no_credit": "Add credit or raise the limit with your provider, or save another key on your Account page. "
    "Then {again}.",
    "model_setup": "Tell an admin. Or choose another model, and {again}.",
    "model_unfit": "Choose another model, and {again}.",
    "model_failed": "Wait a little or choose another model, and {again}.",
    "not_recorded": "The demo can only follow its recording. Start a new run with a model of your own.",
}
_ABOUT_THE_KEY = ("wrong_key", "no_credit")
_FOR_A_TERMINAL = re.compile(r"`labwright |labwright run|(?<![\w-])--[a-z]|docs/\w+\.md|LABWRIGHT_|_API_KEY")
_ABSOLUTE_FOLDER = re.compile(r"(?<![^\s'\"`(=])/(?:[^\s/]+/)+")


def without_paths(text: str, *folders: Path) -> str:
    """Make a text's paths relative to these folders, or bare names, and give stages their titles."""
    for folder in folders:
        text = text.replace(f"{folder}/", "").replace(str(folder), "its folder")
    # A fork's log and messages name the run that it was made from.
    original = rf"{re.escape(str(web_home()))}/users/\d+/research/[0-9a-f-]{{36}}(/?)"
    text = re.sub(original, lambda found: "" if found[1] else "the original run", text)
    text = text.replace(f"{web_home().parent}/", "").replace(str(web_home().parent), "its folder")
    return with_stage_titles(_ABSOLUTE_FOLDER.sub("", text))


def redact(message: str, *folders: Path) -> str:
    """Shorten a message's paths, and leave out the sentences after its first that name a command or a flag.

    This guards text that has no code: notices, the logs of older and imported runs, and errors whose remedy is only
    of use at a terminal.
    """
    cause, *rest = re.split(r"(?<=[.?!]) ", without_paths(message, *folders))
    return " ".join([cause, *(sentence for sentence in rest if not _FOR_A_TERMINAL.search(sentence))]).strip()


def web_message(error: LabwrightError | StoredError, *folders: Path, again: str = _RESUME, own_key: bool = True) -> str:
    """Word an error for the web: its cause, and the remedy for its code.

    `again` is how this page tries once more, such as "score it again". `own_key` is false if the key is the server's.
    """
    if error.code is None:
        return redact(str(error), *folders)
    remedy = _REMEDIES[error.code]
    if error.code in _ABOUT_THE_KEY and not own_key:
        remedy = f"The key is the server's. {_REMEDIES['model_setup']}"
    for name, fact in {"again": again, **error.facts}.items():
        remedy = remedy.replace(f"{{{name}}}", fact)
    return without_paths(f"{error.cause} {remedy}", *folders).strip()


@contextmanager
def web_errors(*folders: Path, again: str = _RESUME, own_key: bool = True) -> Iterator[None]:
    """Raise the block's errors again, worded as `web_message` does."""
    try:
        yield
    except LabwrightError as error:
        cause = (without_paths if error.code else redact)(error.cause, *folders).strip()
        message = web_message(error, *folders, again=again, own_key=own_key)
        raise error.reworded(cause, message.removeprefix(cause).strip()) from error
