"""Carries the edit of a paragraph, as a page shows it, into the paper's Markdown. Its markup stays as it was."""

import re
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from labwright.core.errors import BadInput
from labwright.core.markdown import escape_markdown

PROTECTED = re.compile("⟦([^⟦⟧]*)⟧")
"""Encloses a number, citation or label that an edit must keep. An empty pair stands for a formula."""
_FORMULA = "\ufffc"
_MATH = r"\$\$.+?\$\$|\$.+?\$"
_LINE_START = re.compile(r"\s*(?:#+ |> |- +|\d+\. +)*")
_PIECE = re.compile(rf"({_MATH})|\\(.)|\[\^(\d+)\]|`([^`]+)`|\*+|[\[<>]|\]\([^)]*\)|(\s+|.)")
_EMPHASIS = re.compile(rf"{_MATH}|\\.|`[^`]+`|(\*\*|\*)(\s*)((?:\\.|[^\\*])*?)(\s*)\1(?!\*)")


def edit_paragraph(markdown: str, before: str, after: str) -> str:
    """Return the Markdown with the paragraph, heading, caption or list item that reads `before` changed to `after`."""
    lines, old = markdown.split("\n"), _words(before)
    found = [(place, spans) for place, line in enumerate(lines) if (spans := _spans(line, "".join(old)))]
    if len(found) != 1:
        why = "stands in the paper more than once" if found else "has changed since, or is written by code"
        raise BadInput(
            f"The passage “{readable(before)[:80]}” cannot be edited here: it {why}.",
            "Remove that edit, and comment on the passage instead.",
        )
    [(place, spans)], new = found, _words(after)
    line, starts = lines[place], [0, *accumulate(map(len, old))]
    for change, first, last, start, end in reversed(SequenceMatcher(None, old, new, autojunk=False).get_opcodes()):
        if change == "equal":
            continue
        at = spans[starts[first] - 1][1] if first else spans[0][0]
        gone = spans[starts[first] : starts[last]] or [(at, at)]
        markup = "".join(line[left[1] : right[0]] for left, right in pairwise(gone))
        typed = escape_markdown(" " + "".join(new[start:end]))[1:]
        line = line[: gone[0][0]] + typed + markup + line[gone[-1][1] :]
    if len(re.findall(_MATH, line)) < old.count(_FORMULA) or _FORMULA in line:
        raise BadInput(f"The edit of “{readable(before)[:80]}” moves a formula.", "Keep each formula in its place.")
    lines[place] = _EMPHASIS.sub(_closed_up, line)
    return "\n".join(lines)


def readable(text: str) -> str:
    """Take the brackets from around a text's protected pieces."""
    return PROTECTED.sub(lambda found: found[1] or "[formula]", text)


def _words(text: str) -> list[str]:
    """Split a text into protected pieces, numbers, words, signs and single spaces."""
    pieces = re.findall(r"⟦[^⟦⟧]*⟧|\w+(?:[.,]\d+)*|.", " ".join(text.split()))
    return [PROTECTED.sub(lambda found: found[1] or _FORMULA, piece) for piece in pieces]


def _spans(line: str, text: str) -> list[tuple[int, int]]:
    """If a line of Markdown shows this text, return where in the line each of the text's characters is written."""
    shown, spans, opening = "", [], _LINE_START.match(line)
    for piece in _PIECE.finditer(line.rstrip(), opening.end() if opening else 0):
        characters = _FORMULA if piece[1] else re.sub(r"\s+", " ", "".join(filter(None, piece.groups())))
        shown += characters
        spans += [piece.span()] * len(characters)
    return spans if shown == text else []


def _closed_up(match: re.Match[str]) -> str:
    """Move spaces out of an emphasis, which Markdown would not read as one, and drop an emphasis of nothing."""
    signs, before, text, after = match.groups()
    return f"{before}{signs + text + signs if text else ''}{after}" if signs else match[0]
