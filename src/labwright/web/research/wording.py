"""The pipeline's messages are written for a terminal. A web user has no command line, and must not see our paths."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from labwright.core.errors import LabwrightError
from labwright.core.stages import Stage
from labwright.web.config import web_home

_REWORDED = {
    "higher --budget": "higher budget",
    "Resume it with a higher --max-": "An admin can raise the server's limit of ",
    "Give long texts with --papers": "Upload long texts as papers",
    f"Resume with --from-stage {Stage.search_strategy} for other queries, or start": "Start",
    " with --papers": "",
}
_FOR_A_TERMINAL = re.compile(r"`labwright |labwright run|(?<![\w-])--[a-z]|docs/\w+\.md|LABWRIGHT_|text is (kept )?in ")
_ABSOLUTE = re.compile(r"(?<![^\s'\"`(=])/(?:[^\s/]+/)+")


def for_the_web(message: str, *folders: Path) -> str:
    """Paths become relative to these folders, or bare names. The first sentence is the cause, and always stays."""
    for folder in (*folders, web_home().parent):
        message = message.replace(f"{folder}/", "").replace(str(folder), "its folder")
    for said, instead in _REWORDED.items():
        message = message.replace(said, instead)
    cause, *rest = re.split(r"(?<=[.?!]) ", _ABSOLUTE.sub("", message))
    return " ".join([cause, *(sentence for sentence in rest if not _FOR_A_TERMINAL.search(sentence))]).strip()


@contextmanager
def reworded(*folders: Path) -> Iterator[None]:
    try:
        yield
    except LabwrightError as error:
        cause = for_the_web(error.cause, *folders)
        raise type(error)(cause, for_the_web(str(error), *folders).removeprefix(cause).strip()) from error
