"""Finds the mathematics in Markdown, and sets it as MathML in the way that a paper's is."""

import html
import re
import subprocess
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple
from xml.etree.ElementTree import ParseError

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from labwright.core.pandoc import json_document, run_pandoc
from labwright.paper.math import mathml
from labwright.paper.math.tex import for_mathml

_TAGS = """math semantics mrow mi mn mo ms mtext mspace msub msup msubsup mfrac msqrt mroot mover munder munderover
mtable mtr mtd mstyle mpadded mphantom menclose mmultiscripts mprescripts"""
_ATTRIBUTES = """display displaystyle scriptlevel mathvariant stretchy form accent accentunder minsize maxsize
columnalign linethickness width lspace rspace movablelimits"""
MATH_ATTRIBUTES = {tag: set(_ATTRIBUTES.split()) for tag in _TAGS.split()}
"""The MathML that a sanitiser lets through, by tag."""

# In Markdown, \[1\] is a plain [1]. So brackets are a formula only on lines of their own, around a space or a command.
_BRACKETS = re.compile(r"\\\((?P<inline>.+?)\\\)|^\\\[(?=\s|[^\]]*\\[A-Za-z])(?P<display>.+?)\\\]$", re.S | re.M)
_MARK = "\ue000"
_SECONDS = 20


class Formula(NamedTuple):
    typed: str
    tex: str
    """As pandoc should read it."""
    display: bool


def parser_with_math() -> MarkdownIt:
    """Make a parser that knows $…$, $$…$$, \\(…\\) and \\[…\\]. Prices, as in "$5 to $10", stay text."""
    parser = MarkdownIt("commonmark").use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    parser.inline.ruler.before("escape", "math_brackets", _brackets)
    return parser


def _brackets(state: StateInline, silent: bool) -> bool:
    if not (found := _BRACKETS.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("math_inline" if found["inline"] else "math_inline_double", "math", 0)
        token.content = found["inline"] or found["display"]
    state.pos = found.end()
    return True


def lift_formulas(tokens: list[Token]) -> list[Formula]:
    """Take the formulas out of parsed Markdown, and leave a numbered mark in place of each."""
    formulas: list[Formula] = []
    for token in (each for block in tokens for each in (block, *(block.children or ()))):
        if token.type.startswith("math_"):
            tex, display = token.content.strip(), token.type != "math_inline"
            formulas.append(Formula(f"$${tex}$$" if display else f"${tex}$", for_mathml(tex), display))
            label = f" ({token.info})" if token.type == "math_block_label" else ""
            token.type, token.content = "text", f"{_MARK}{len(formulas) - 1}{_MARK}{label}"
    return formulas


def convert(formulas: list[Formula]) -> list[str]:
    """Convert formulas to pandoc's HTML, in one run that is limited in time and memory. Past that it gives none."""
    blocks: list[object] = []
    for formula in formulas:
        math = {"t": "Math", "c": [{"t": "DisplayMath" if formula.display else "InlineMath"}, formula.tex]}
        blocks += [{"t": "Plain", "c": [math]}, {"t": "RawBlock", "c": ["html", "<hr>"]}]
    options = ("--mathml", "+RTS", "-M500m", "-RTS")
    try:
        done = run_pandoc(json_document(blocks, {}).encode(), "json", "html", *options, seconds=_SECONDS)
    except subprocess.TimeoutExpired:
        return []
    return [] if done.returncode else done.stdout.decode().split("<hr>")[:-1]


def with_formulas(page: str, formulas: list[Formula], converted: list[str]) -> str:
    """Put each formula in place of its mark: as MathML, or as typed if it could not be read. It is not yet safe."""
    shown = {str(number): _shown(*pair) for number, pair in enumerate(zip_longest(formulas, converted))}
    return re.sub(rf"{_MARK}(\d+){_MARK}", lambda mark: shown.pop(mark[1], ""), page)


def _shown(formula: Formula, converted: str | None) -> str:
    with suppress(ParseError, IndexError, RecursionError):
        if (math := mathml.parse(converted or "")) is not None:
            return mathml.serialise(mathml.corrected(math))
    return f"<code>{html.escape(formula.typed)}</code>"
