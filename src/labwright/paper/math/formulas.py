"""Checks a draft's formulas: that they use only listed commands, can be typeset, and hold no typed result."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from itertools import takewhile
from xml.etree.ElementTree import Element

from labwright.evidence.number_format import LOWER, RAISED
from labwright.paper.constants import Constants
from labwright.paper.marks import MARK, MARKS, Formula, Lifted
from labwright.paper.materials import PrintedNumber
from labwright.paper.math import mathml
from labwright.paper.math.tex import ROW_SPACE, for_mathml, for_word
from labwright.paper.math.typst_math import to_typst
from labwright.paper.pandoc_tree import Node, node, write
from labwright.paper.prose_checks import INTERVAL, NUMBER_REMEDY, check_text
from labwright.paper.typesetter import compile_errors

# Formulas reach paper.tex as they were typed, and pandoc skips over some TeX unread. So only listed commands pass.
COMMANDS = frozenset((files("labwright.paper.math") / "commands.txt").read_text(encoding="utf-8").split())
_ENVIRONMENTS = {"aligned", "gathered", "cases", "array", "matrix", "pmatrix", "bmatrix", "vmatrix", "Vmatrix"}
_TEXT = re.compile(r"(\\(?:text(?:rm|bf|it|tt|sf)?|mbox)\s*\{)([^{}]*)\}")
# Those that pandoc reads within mathematics, where it knows fewer than render/escape.py uses.
_ESCAPES = {"\\": r"\textbackslash", "^": r"\textasciicircum", "~": r"\textasciitilde"}
_ESCAPES |= {character: "\\" + character for character in "{}$%&#_"}
_SWITCH = re.compile(r"\\(rm|bf|it|sf|tt|cal)(?![A-Za-z]) ?")
_INFIX = re.compile(r"\\(over|choose)(?![A-Za-z])")
_TOKEN = re.compile(r"\\(?:left|right)(?![A-Za-z]) ?(?:\\[A-Za-z]+|\\?.)|\\(?:begin|end)\{\w+\*?\}|\\[A-Za-z]+|\\?.")
_OPENS, _CLOSES = re.compile(r"\{|\\(?:left|begin)(?![A-Za-z])"), re.compile(r"\}|\\(?:right|end)(?![A-Za-z])")
_CELL_ENDS = ("&", "\\\\")
_SYNONYMS = {"hbox": r"\mbox", "textnormal": r"\text", "textup": r"\text", "textsc": r"\text", "emph": r"\textit"}
_SYNONYMS |= {"lt": "<", "gt": ">", "dag": r"\dagger", "intercal": r"\top", "sun": r"\odot", "la": r"\lesssim"}
_SYNONYMS |= {"ga": r"\gtrsim", "degree": r"^\circ", "AA": r"\text{Å}", "cfrac": r"\dfrac", "dbinom": r"\binom"}
_SYNONYMS |= {"thinspace": r"\,", "enspace": r"\;", "Bbb": r"\mathbb", "mathds": r"\mathbb", "pmb": r"\bm"}
_SYNONYMS |= {"argmin": r"\operatorname*{arg\,min}", "argmax": r"\operatorname*{arg\,max}", "dotsc": r"\dots"}
_SMALL = 10
_LARGEST_INDEX = 100


@dataclass(frozen=True)
class _Leaf:
    """One symbol, number or piece of text in a formula's MathML."""

    tag: str
    text: str
    place: str
    """One of line, fraction and script."""
    group: int
    """The same for leaves that are set side by side."""


def check_formulas(lifted: Lifted, constants: Constants, *, typeset: bool = True) -> None:
    formulas = [thing for thing in lifted.marks.values() if isinstance(thing, Formula)]
    for formula in formulas:
        _normalise(formula)
    formulas = [formula for formula in formulas if _is_plain(formula, lifted)]
    for formula, (typed, marked, printed) in zip(formulas, _as_mathml(formulas, lifted), strict=True):
        if typed is None or marked is None:
            _report(formula, "the TeX cannot be read. Close each brace, \\left and environment.", lifted)
            continue
        formula.mathml = mathml.serialise(mathml.corrected(marked))
        for message in _typed_numbers(list(_leaves(typed, "line", 0)), formula, lifted, constants):
            _report(formula, message, lifted)
        if printed is None:
            _report(formula, "the TeX cannot be read once its references are printed. Move them out.", lifted)
        else:
            formula.typst = to_typst(mathml.corrected(printed))
    errors = compile_errors([formula.typst for formula in formulas]) if typeset else {}
    for index, error in errors.items():
        _report(formulas[index], f"the TeX cannot be typeset ({error}). Write it more simply.", lifted)


def as_node(formula: Formula, tex: str) -> Node:
    return node("Math", [node("DisplayMath" if formula.display else "InlineMath"), tex])


def filled(formula: Formula, lifted: Lifted) -> str:
    """The formula's TeX, with its references printed."""

    def fill(match: re.Match[str]) -> str:
        number = lifted.marks[match[0]]
        assert isinstance(number, PrintedNumber)
        if isinstance(number.value, str):
            return r"\text{" + "".join(f"{_ESCAPES[c]}{{}}" if c in _ESCAPES else c for c in number.text) + "}"
        tex = re.sub(f"[{RAISED}]+", lambda power: f"^{{{power[0].translate(LOWER)}}}", number.text)
        tex = re.sub(r"\d+(?:,\d+)+(?:\.\d+)?", r"\\text{\g<0>}", tex)
        tex = tex.replace("−", "-").replace("×", r" \times ").replace("%", r"\%")
        tex = tex.replace("±", r"\pm").replace(" [", r"\ [")
        if "^" in tex and match.string[match.end() :].lstrip().startswith("^"):
            return f"({tex})"
        return f"{{{tex}}}" if re.search(r"([_^]|\\sqrt|\\frac)\s*$", match.string[: match.start()]) else tex

    return MARK.sub(fill, formula.tex)


def _report(formula: Formula, message: str, lifted: Lifted) -> None:
    lifted.fault(formula.line, f"In ${lifted.spell(formula.tex)[:70]}$: {message}")


def _normalise(formula: Formula) -> None:
    """Rewrite a formula's TeX, in place, into one form that TeX and pandoc read alike, and take out its label."""
    tex = _modernise(" ".join(formula.tex.split()))
    if formula.display and (label := re.search(r"\\label\{(eq:[\w.-]+)\}", tex)):
        formula.label, tex = formula.label or label[1], tex.replace(label[0], "")
    tex = re.sub(r"\\(?:begin|end)\{equation\*?\}|\\(?:nonumber|notag)\b", " ", tex)
    tex = tex.replace("{split}", "{aligned}")
    tex = re.sub(r"\\(begin|end)\{(align|gather)\*?\}", r"\\\1{\2ed}", tex)
    tex = re.sub(r"(\\begin\{(?:aligned|gathered)\})\[[tbc]\]", r"\1", tex)
    # A bracket that opens a row would be taken for an option, and never printed.
    tex = re.sub(rf"(\\\\|\\begin\{{(?:aligned|gathered)\}})\s*(?!{ROW_SPACE})(?=\[)", r"\1 {}", tex)
    tex = re.sub(r"\\.|%", lambda match: r"\%" if match[0] == "%" else match[0], tex)

    def tidy_text(match: re.Match[str]) -> str:
        words = re.sub(r"(?<!\\)[_&#]", r"\\\g<0>", match[2])
        return "".join(p if MARK.fullmatch(p) else f"{match[1]}{p}}}" for p in re.split(f"([{MARKS}])", words) if p)

    formula.tex = _TEXT.sub(tidy_text, tex).strip()


def _modernise(tex: str) -> str:
    """Rewrite plain TeX and journals' shorthands in the listed commands: {\\rm x} becomes {\\mathrm{x}}."""
    tex = _TOKEN.sub(lambda token: _SYNONYMS.get(token[0][1:], token[0]), tex)
    tex = re.sub(r"\\hspace\*?\{[^{}]*\}", r"\\;", tex)
    while switch := _SWITCH.search(tex):
        end = _end_of_group(tex, switch.end(), until=_SWITCH)
        tex = f"{tex[: switch.start()]}\\math{switch[1]}{{{tex[switch.end() : end]}}}{tex[end:]}"
    while infix := _INFIX.search(tex):
        start, end = _start_of_group(tex, infix.start()), _end_of_group(tex, infix.end())
        command = "frac" if infix[1] == "over" else "binom"
        tex = f"{tex[:start]}\\{command}{{{tex[start : infix.start()]}}}{{{tex[infix.end() : end]}}}{tex[end:]}"
    return tex


def _start_of_group(tex: str, position: int) -> int:
    starts = [0]
    for token in _TOKEN.finditer(tex, 0, position):
        if _OPENS.match(token[0]):
            starts.append(token.end())
        elif _CLOSES.match(token[0]):
            starts = starts[:-1] or starts
        elif token[0] in _CELL_ENDS:
            starts[-1] = token.end()
    return starts[-1]


def _end_of_group(tex: str, start: int, until: re.Pattern[str] | None = None) -> int:
    """Where the braces, the cell or the \\left ... \\right around `start` end, or `until` next matches within them."""
    depth = 0
    for token in _TOKEN.finditer(tex, start):
        if _OPENS.match(token[0]):
            depth += 1
        elif _CLOSES.match(token[0]):
            depth -= 1
        if depth < 0 or (depth == 0 and (token[0] in _CELL_ENDS or (until and until.fullmatch(token[0])))):
            return token.start()
    return len(tex)


def _is_plain(formula: Formula, lifted: Lifted) -> bool:
    used = re.findall(r"\\([A-Za-z]+|.?)", formula.tex)
    unknown = [f"\\{name}" for name in used if name not in COMMANDS and name not in set("\\{}$%&#_|,;:! ")]
    unknown += [name for name in re.findall(r"\\begin\s*\{([^}]*)", formula.tex) if name not in _ENVIRONMENTS]
    unknown += re.findall(r"\^\^", formula.tex)
    if unknown:
        remedy = r"Use common amsmath commands, with \mathrm{...} or \operatorname{...} for a name."
        _report(formula, f"{', '.join(dict.fromkeys(unknown))} cannot be used. {remedy}", lifted)
    return not unknown


def _as_mathml(formulas: list[Formula], lifted: Lifted) -> list[list[Element | None]]:
    """Convert each formula to MathML three ways, in one run of pandoc: to check, for the web page and for the PDF."""
    if not formulas:
        return []
    blocks = [
        block
        for formula in formulas
        for tex in (for_word(formula.tex), for_mathml(formula.tex), for_mathml(filled(formula, lifted)))
        for block in (node("Plain", [as_node(formula, tex)]), node("RawBlock", ["html", "\ue000"]))
    ]
    parsed = [mathml.parse(html) for html in write(blocks, "html", "--mathml").split("\ue000")[:-1]]
    return [parsed[start : start + 3] for start in range(0, len(parsed), 3)]


def _leaves(element: Element, place: str, group: int) -> Iterator[_Leaf]:
    tag = element.tag
    if element.text and element.text.strip():
        text = "".join(unicodedata.normalize("NFKC", c) if c >= "\U0001d400" else c for c in element.text)
        yield _Leaf(tag, text, place, group)
    for index, child in enumerate(element):
        if tag in mathml.SCRIPTED and index:
            yield from _leaves(child, "script", id(child))
        elif tag in ("mfrac", "mroot"):
            yield from _leaves(child, "script" if place == "script" else "fraction", id(child))
        else:
            yield from _leaves(child, place, id(child) if tag in ("mtr", "msqrt") else group)


def _typed_numbers(leaves: list[_Leaf], formula: Formula, lifted: Lifted, constants: Constants) -> Iterator[str]:
    for index, leaf in enumerate(leaves):
        before = "".join(other.text for other in leaves[:index] if other.group == leaf.group)
        after = "".join(other.text for other in leaves[index + 1 :] if other.group == leaf.group)
        is_mark = MARK.fullmatch(leaf.text) is not None
        if is_mark or leaf.tag == "mn":
            neighbour = leaves[index - 1] if index else leaf
            if neighbour.group == leaf.group and re.search(rf"[\d{MARKS}]\.?$|(?<!\.)\.$", before):
                yield "two numbers are joined. Set them apart with an operator."
            elif (
                not is_mark
                and not _is_base(leaves[index:])
                and not _is_setting(leaves[index:], after, constants)
                and not _is_structural(leaf, before, after, formula, constants)
            ):
                yield f"“{leaf.text}” is a number typed by hand. {NUMBER_REMEDY}"
        elif MARK.search(leaf.text):
            yield "a reference stands within a name or nested text. Move it out."
        else:
            yield from (message for _, message in check_text(leaf.text, lifted, constants))


def _is_base(leaves: list[_Leaf]) -> bool:
    """Whether the leaves start with ten to a power that holds a symbol, as in 10^{-x}."""
    exponent = takewhile(lambda leaf: leaf.place == "script", leaves[1:])
    return leaves[0].text == "10" and any(leaf.tag == "mi" and leaf.text.isalpha() for leaf in exponent)


def _is_setting(leaves: list[_Leaf], after: str, constants: Constants) -> bool:
    """Whether the leaves start with a setting that may be typed plainly. Raised to a power, it is another number."""
    is_raised = len(leaves) > 1 and leaves[1].place == "script"
    return not is_raised and constants.is_plain_setting(leaves[0].text, after)


def _is_structural(leaf: _Leaf, before: str, after: str, formula: Formula, constants: Constants) -> bool:
    """Whether a typed number is part of a formula's form, such as an index or a small integer, and no result."""
    if not re.fullmatch(r"(0|[1-9][0-9]*)(\.[0-9]+)?", leaf.text):
        return False
    value = float(leaf.text)
    if after.startswith("%"):
        is_level = value == 95 and (leaf.place == "script" or re.match(INTERVAL, after[1:]))
        return bool(
            is_level or (value == 100 and before.endswith(("×", "⋅"))) or (formula.display and value in constants)
        )
    if value in constants and (formula.display or leaf.place == "script"):
        return True
    if "." in leaf.text:
        return False
    if leaf.place == "script":
        return value <= _LARGEST_INDEX
    if value <= _SMALL and after.startswith("π"):
        return True
    if formula.display:
        return value <= _SMALL or value == 100
    is_fraction = leaf.place == "fraction" or before.endswith("/") or after.startswith("/")
    return value <= (_SMALL if is_fraction else 2)
