"""Finds works that a model cites from memory."""

import re
from collections.abc import Collection

_NAME = r"[A-Z][a-zà-ÿ]+"
_YEAR = r"(?:18|19|20)\d\d[a-z]?"
_MENTION = re.compile(
    rf"\b({_NAME}) et al\b"
    rf"|\b({_NAME}) \({_YEAR}\)"
    rf"|[(;] ?({_NAME})(?: (?:and|&) {_NAME})?, {_YEAR}[);]"
    r"|\b(10\.\d{4,9}/[^\s\"\]),;]*\w)"
    r"|\barXiv: ?(\d{4}\.\d{4,5})"
)
_KEY = re.compile(r"(?:\[|; )@(?!(?:fig|tbl|eq):)(\w+)")


def recalled_works(text: str, keys: Collection[str], known: str) -> list[str]:
    """Citation keys that are not in `keys`, and authors and identifiers that do not occur in the `known` text."""
    unknown = [f"@{key}" for key in _KEY.findall(text) if key not in keys]
    for match in _MENTION.finditer(text):
        name = re.escape(match[match.lastindex or 0])
        # A PDF glues the letter of an affiliation to a name.
        if not re.search(rf"\b(?:{name}|{name.upper()}){'[a-z]?' if len(name) > 4 else ''}(?![a-z])", known):
            unknown.append(match[0].strip("(; "))
    return list(dict.fromkeys(unknown))
