"""Colours source code for a preview. A confined process loads this, so it imports nothing of the web app."""

import json
from contextlib import suppress

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

TEXT_BYTES = 500_000
LINES = 5000
LANGUAGES = {".py": "python", ".json": "json", ".yaml": "yaml", ".yml": "yaml", ".toml": "toml", ".sh": "bash"}
LANGUAGES |= {".r": "r", ".jl": "julia"}
_COLOURED_CHARACTERS = 60_000
# Made on import, these are made once, and not in each call's process: Python's rules take 40 ms to compile.
_PYTHON, _FORMATTER = get_lexer_by_name("python", stripnl=False), HtmlFormatter(nowrap=True)


def as_html(text: str, suffix: str) -> tuple[str, bool]:
    """Return the first lines as HTML, and whether there are more."""
    if suffix == ".json" and "\n" not in text.strip():
        with suppress(ValueError, RecursionError):
            text = json.dumps(json.loads(text), indent=2, ensure_ascii=False).encode("utf-8", "replace").decode()
    lines = text.removesuffix("\n").split("\n", LINES)
    text = "\n".join(lines[:LINES])[:TEXT_BYTES]
    language = LANGUAGES.get(suffix, "text") if len(text) <= _COLOURED_CHARACTERS else "text"
    lexer = _PYTHON if language == "python" else get_lexer_by_name(language, stripnl=False)
    coloured = highlight(text, lexer, _FORMATTER)
    marked = "".join(f'<span class="line">{line}\n</span>' for line in coloured.removesuffix("\n").split("\n"))
    return marked, len(lines) > LINES
