"""Finds the numbers that a plan, a configuration file or a program declares as settings.

An entry, a named assignment of a literal, a loop over literals, a keyword argument and a default each declare one. An
index, a counter, a comment, a string and a figure's styling do not. Python is read by its syntax tree, and other
languages by their assignments.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import PurePosixPath

import yaml

from labwright.evidence.expressions import OPERATORS

Declared = Iterator[tuple[float, int]]
"""Values, each with its line."""

_DOCUMENT = re.compile(r"\.(?:md|rst|txt|log|out|csv|tsv|dat|jsonl|ipynb|tex|html|svg)")
_LARGEST_CONFIGURATION = 50_000
_COMMENTS = {  # by a file's suffix; any other has # comments
    r"\.m": "%.*",
    r"\.f(?:90|95)?": "!.*",
    r"\.(?:sql|lua|hs|lean)": "--.*",
    r"\.(?:[ch](?:pp)?|cc|cu|java|[jt]s|rs|go|stan|do)": r"//.*|/\*[\s\S]*?\*/",
}
_STRING = r'''"""[\s\S]*?"""|\'\'\'[\s\S]*?\'\'\'|"(?:\\.|[^"\\\n])*"|(?<![\w)\]])'(?:\\.|[^'\\\n])*\''''
_NUMBER = r"[-+]?(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eEdD][-+]?\d{1,3})?"
_NUMBERS = rf"{_NUMBER}[LfF]?(?:(?:\s*[,:]\s*|[ \t]+){_NUMBER}[LfF]?)*"
_ASSIGNMENT = re.compile(
    rf"(?:(?P<name>[A-Za-z_][\w.]*)(?:\[\d*\])?(?:::?[ ]?\w+)?[ \t]*(?:<-|:?=|:(?= ))"
    rf"|#define[ \t]+\w+|(?<!\S)--[\w-]+=?)[ \t]*"
    rf"(?:(?:c|seq|list)?[(\[{{]\s*)?(?P<values>{_NUMBERS})(?=[ \t]*(?:[,;)\]}}\\]|--|$))",
    re.MULTILINE,
)
_OPTION = re.compile(rf"(?<!\S)--[\w-]+[= ]({_NUMBER})(?!\S)")
# Indices, counters and the look of a figure are no settings of a method.
_NO_SETTING = re.compile(
    r"[ij]|idx|index|axis|dims?|ndim|indent|start|maxsplit|ndigits|digits|decimals|dpi|figsize|lw|lwd|lty|pch|cex|zorder"
    r"|\w*(?:fontsize|linewidth|markersize|capsize)"
)
_DRAWING = re.compile(r"(?:plt|sns|fig|ax(?:es|s)?\d*|ax_\w+)\b|.*\.(?:plot|scatter|errorbar|legend|fill_between)$")
_CONSTRUCTORS = re.compile(
    r"(?:.*\.)?(?:a?range|(?:lin|log|geom)space|(?:as)?array|list|tuple|(?:float|int)\d*|radians)"
)


def declared_settings(name: str, text: str) -> Declared:
    """Yield the numbers that a file declares as settings, each with its line.

    They are named assignments of a literal, keyword arguments, defaults, and entries of a plan or a configuration.
    """
    suffix = PurePosixPath(name).suffix.lower()
    try:
        if suffix == ".py":
            with warnings.catch_warnings(action="ignore"):
                return iter(list(_in_python(ast.parse(text))))
        if suffix in (".yaml", ".yml", ".json"):
            is_data = suffix == ".json" and len(text) > _LARGEST_CONFIGURATION
            return _in_configuration(None if is_data else yaml.compose(text.expandtabs(), yaml.SafeLoader))
    except (SyntaxError, ValueError, RecursionError, yaml.YAMLError):
        pass  # such a file is read like one in any other language
    return _in_any_language(without_remarks(name, text))


def without_remarks(name: str, text: str) -> str:
    """Strip a program's comments and strings, keeping its lines. Nothing is left of a document or a data file."""
    suffix = PurePosixPath(name).suffix.lower()
    if _DOCUMENT.fullmatch(suffix):
        return ""
    comment = next((pattern for suffixes, pattern in _COMMENTS.items() if re.fullmatch(suffixes, suffix)), "#.*")
    return re.sub(f"{_STRING}|{comment}", lambda match: "\n" * match[0].count("\n"), text)


def _in_any_language(code: str) -> Declared:
    for match in _ASSIGNMENT.finditer(code):
        if not _NO_SETTING.fullmatch(match["name"] or ""):
            line = code.count("\n", 0, match.start()) + 1
            yield from ((float(re.sub("[dD]", "e", number)), line) for number in re.findall(_NUMBER, match["values"]))


def _in_configuration(root: yaml.Node | None) -> Declared:
    waiting, seen = [root], set()
    while waiting:
        node = waiting.pop()
        if node is None or id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, yaml.ScalarNode):
            numbers = [node.value] if re.fullmatch(_NUMBER, node.value) else _OPTION.findall(node.value)
            yield from ((float(re.sub("[dD]", "e", number)), node.start_mark.line + 1) for number in numbers)
        else:
            waiting += reversed([item[1] for item in node.value] if isinstance(node, yaml.MappingNode) else node.value)


def _in_python(tree: ast.Module) -> Declared:
    counters = {ast.unparse(node.target) for node in ast.walk(tree) if isinstance(node, ast.AugAssign)}
    for node in ast.walk(tree):
        for name, value in _bindings(node):
            if name not in counters and not _NO_SETTING.fullmatch(name):
                yield from ((number, value.lineno) for number in _literals(value))


def _bindings(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """Yield each name that this node binds, with the expression that it is bound to."""
    match node:
        case ast.Assign(targets=[target, *_], value=value) | ast.AnnAssign(target=target, value=ast.expr() as value):
            key = target.slice if isinstance(target, ast.Subscript) else None
            if key is None or (isinstance(key, ast.Constant) and isinstance(key.value, str)):
                yield ast.unparse(target), value
        case ast.For(target=target, iter=value) | ast.comprehension(target=target, iter=value):
            yield ast.unparse(target), value
        case ast.Call(func=function, keywords=keywords) if not _DRAWING.match(ast.unparse(function)):
            yield from ((keyword.arg or "", keyword.value) for keyword in keywords)
        case ast.arguments(defaults=defaults, kw_defaults=named):
            positional = reversed([*node.posonlyargs, *node.args])
            pairs = [*zip(positional, reversed(defaults), strict=False), *zip(node.kwonlyargs, named, strict=True)]
            yield from ((argument.arg, default) for argument, default in pairs if default)
        case ast.Dict(keys=keys, values=values):
            yield from ((str(k.value), v) for k, v in zip(keys, values, strict=True) if isinstance(k, ast.Constant))


def _literals(value: ast.expr) -> Iterator[float]:
    """The numbers of a literal, of a collection or a range of them, or of a quantity such as `5 * u.km`."""
    if (number := _arithmetic(value)) is not None:
        yield number
        if isinstance(value, ast.BinOp):
            yield from (*_literals(value.left), *_literals(value.right))
        return
    match value:
        case ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items):
            yield from (number for item in items for number in _literals(item))
        case ast.IfExp(body=first, orelse=second):
            yield from (*_literals(first), *_literals(second))
        case ast.Call(func=function, args=items) if _CONSTRUCTORS.fullmatch(ast.unparse(function)):
            yield from (number for item in items for number in _literals(item))
        case ast.BinOp(left=left, op=ast.Mult() | ast.Div(), right=unit) if re.match(
            r"\(?(u|units|ureg)\.", ast.unparse(unit)
        ):
            yield from _literals(left)


def _arithmetic(node: ast.expr) -> float | None:
    """The value of an expression that holds only numbers."""
    try:
        match node:
            case ast.Constant(value=int(number) | float(number)) if not isinstance(number, bool):
                return float(number)
            case ast.UnaryOp(op=op, operand=operand):
                return float(OPERATORS[type(op)](_arithmetic(operand)))
            case ast.BinOp(left=left, op=op, right=right):
                return float(OPERATORS[type(op)](_arithmetic(left), _arithmetic(right)))
    except (KeyError, TypeError, ArithmeticError, ValueError):
        pass  # a name or another operator is among its parts
    return None
