"""Makes a line that an agent printed readable, and drops nothing that it says."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

_PROSE = ("text", "content", "message", "command", "aggregated_output")
_TERMINAL_CODES = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\a\x1b\n]{0,2000}(?:\a|\x1b\\)|\x1b[()][0-~]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]"
)


def readable(line: str) -> str:
    """Rewrite a line as plain text. A JSON object gives its prose, and then its other fields in brackets."""
    if line.startswith("{"):
        with suppress(ValueError, RecursionError):
            fields = list(_fields(json.loads(line)))
            prose = [text for name, text in fields if name in _PROSE]
            rest = ", ".join(f"{name}: {text}" for name, text in fields if name not in _PROSE)
            line = " ".join([*prose, f"({rest})" if prose and rest else rest]).strip() or line
    if not line.isprintable():
        line = "\n".join(map(_last_drawn, _TERMINAL_CODES.sub("", line).split("\n")))
    return line.rstrip()


def _fields(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _fields(inner, key if name in ("", *_PROSE) or key in _PROSE else f"{name}.{key}")
    elif isinstance(value, list) and any(isinstance(inner, dict) for inner in value):
        for inner in value:
            yield from _fields(inner, name)
    else:
        yield name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _last_drawn(line: str) -> str:
    """Keep the last state of a progress bar. What a carriage return overwrites with other words keeps its own line."""
    states = filter(str.strip, line.split("\r"))
    return "\n".join([*alike][-1] for _, alike in groupby(states, lambda state: re.sub(r"[\W\d_]+", "", state)))
