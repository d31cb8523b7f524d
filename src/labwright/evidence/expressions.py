"""Values derived from facts, by arithmetic that is interpreted here and never run as code."""

import ast
import difflib
import math
import operator
import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass

from labwright.core.errors import BadInput
from labwright.evidence.facts import Evidence, Fact

SCALE_FACTORS = {0.5, 1, 2, 7, 12, 24, 60, 365, 1024, 1440, 3600, 8760, 86400} | {
    float(f"1e{power}") for power in range(-60, 61)
}
MAX_CONSTANTS = 3
MAX_LENGTH = 600

OPERATORS: dict[type[ast.AST], Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
FUNCTIONS: dict[str, Callable[..., float]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "sqrt": math.sqrt,
    "exp": math.exp,
    "log": math.log,
    "log2": math.log2,
    "log10": math.log10,
}
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_OPERAND = re.compile(rf"{_NUMBER}(?![\w.])|[\w.]+")


@dataclass(frozen=True)
class Derived:
    value: float
    facts: list[Fact]


def find_fact(name: str, evidence: Evidence) -> Fact:
    if fact := evidence.fact(name):
        return fact
    close = difflib.get_close_matches(name, [*evidence.facts, *evidence.aliases], n=4)
    raise BadInput(
        f"No fact is named {name}.", f"Close names: {', '.join(close)}." if close else "Use a name from the evidence."
    )


def evaluate(expression: str, evidence: Evidence, constants: Container[float] = ()) -> Derived:
    """Compute `expression`, whose own numbers must be scale factors or among `constants`."""
    if len(expression) > MAX_LENGTH:
        raise BadInput("The expression is too long.", f"Keep it under {MAX_LENGTH} characters.")
    source, facts, typed = _name_operands(expression, evidence)
    _check_constants(typed, facts, constants)
    values = [float(fact.value) for fact in facts]
    try:
        tree = ast.parse(source.strip(), mode="eval").body
        value = _compute(tree, values)
    except (SyntaxError, TypeError, RecursionError) as error:
        raise BadInput(
            "The expression cannot be read.", f"Use facts, + - * / **, brackets, and {', '.join(FUNCTIONS)}."
        ) from error
    except (ArithmeticError, ValueError) as error:
        raise BadInput(f"The expression has no value ({error}).", "Report the facts themselves.") from error
    if not math.isfinite(value):
        raise BadInput("The expression has no finite value.", "Report the facts themselves.")
    if not _follows_facts(tree, values, value):
        raise BadInput("The expression's value does not depend on its facts.", "Report what was measured.")
    return Derived(value, facts)


def _name_operands(expression: str, evidence: Evidence) -> tuple[str, list[Fact], list[float]]:
    """Call the facts _0, _1 and so on, since their own names need not be names in Python."""
    facts: list[Fact] = []
    typed: list[float] = []

    def rename(match: re.Match[str]) -> str:
        word = match[0]
        if word in FUNCTIONS and match.string[match.end() :].lstrip().startswith("("):
            return word
        if re.fullmatch(_NUMBER, word):
            typed.append(float(word))
            return repr(float(word))
        fact = find_fact(word, evidence)
        if isinstance(fact.value, str):
            raise BadInput(f"The fact {word} is text.", "Only numbers can be used in arithmetic.")
        if fact not in facts:
            facts.append(fact)
        return f"_{facts.index(fact)}"

    return _OPERAND.sub(rename, expression.replace("−", "-").replace("×", "*")), facts, typed


def _check_constants(typed: list[float], facts: list[Fact], constants: Container[float]) -> None:
    if not facts:
        raise BadInput("The expression names no fact.", "Name a fact, or write a constant of the method as [[=N]].")
    for number in typed:
        if number not in SCALE_FACTORS and number not in constants:
            raise BadInput(
                f"The constant {number:g} is no plain scale factor, and is not in the question, plan or code.",
                "Use a fact in its place.",
            )
    if len(typed) > MAX_CONSTANTS:
        raise BadInput(f"The expression has more than {MAX_CONSTANTS} constants.", "Simplify it.")


def _compute(node: ast.expr, values: Sequence[float]) -> float:
    match node:
        case ast.Constant(value=float(number)):
            return number
        case ast.Name(id=name) if name.startswith("_"):
            return values[int(name[1:])]
        case ast.UnaryOp(op=op, operand=operand) if type(op) in OPERATORS:
            return OPERATORS[type(op)](_compute(operand, values))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATORS:
            return OPERATORS[type(op)](_compute(left, values), _compute(right, values))
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if name in FUNCTIONS:
            return FUNCTIONS[name](*(_compute(arg, values) for arg in args))
    raise SyntaxError("not arithmetic")


def _follows_facts(tree: ast.expr, values: list[float], value: float) -> bool:
    """Whether other measurements would give another value: `x - x + 100` only dresses up a typed number."""
    for step in (0.37, -0.23):
        moved = [number + step * (abs(number) or 1) / (index + 1) for index, number in enumerate(values)]
        try:
            if not math.isclose(_compute(tree, moved), value, rel_tol=1e-6):
                return True
        except (ArithmeticError, ValueError):
            return True
    return False
