"""Prints what stands between double brackets."""

import math
import re

from labwright.core.errors import BadInput
from labwright.evidence.expressions import evaluate
from labwright.evidence.facts import Evidence, Fact
from labwright.evidence.printing import print_fact, print_number
from labwright.paper.constants import Constants, as_fraction
from labwright.paper.materials import PrintedNumber

_FORMAT = re.compile(r"\+?,?(\.(1[0-2]|[0-9])[f%eg])?")
_CONSTANT = re.compile(r"([-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:[eE][-+]?\d{1,3})?)(%?)", re.ASCII)
_SCIENTIFIC = re.compile(r"(?<![\w.])([0-9]+(?:\.[0-9]+)?)[eE]\+?([-−]?)0*([0-9]{1,3})(?!\w)")
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
LOWER = str.maketrans(RAISED, "0123456789−")
_RAISE = str.maketrans("0123456789-−", RAISED + "⁻")


def print_reference(reference: str, line: int, evidence: Evidence, constants: Constants) -> PrintedNumber:
    """Raises BadInput, whose message is for the writer."""
    expression, _, spec = (part.strip() for part in reference.replace("\\|", "|").partition("|"))
    value: int | float | str
    facts: list[Fact] = []
    if expression.startswith("="):
        if spec:
            raise BadInput("A constant takes no format.", "Type it as it should be printed.")
        value, text, origin = _constant(expression[1:].strip(), constants)
    elif fact := evidence.fact(expression):
        value, facts, origin = fact.value, [fact], fact.about or fact.name
        if isinstance(value, float) and not math.isfinite(value):
            raise BadInput("This fact has no finite value.", "Say so in words.")
        text = _format(value, spec) if spec else print_fact(fact)
    else:
        derived = evaluate(expression, evidence, constants)
        value, facts, origin = derived.value, derived.facts, f"Computed as {expression}"
        text = _format(value, spec) if spec else print_number(value)
    return PrintedNumber(
        line=line,
        reference=reference.strip(),
        text=" ".join(text.split()) if isinstance(value, str) else raise_exponents(text.replace("-", "−")),
        value=value,
        facts=[fact.name for fact in facts],
        origin=origin,
    )


def raise_exponents(text: str) -> str:
    """Write 1.2e-05 as 1.2×10⁻⁵."""
    return _SCIENTIFIC.sub(lambda match: f"{match[1]}×10{(match[2] + match[3]).translate(_RAISE)}", text)


def _constant(typed: str, constants: Constants) -> tuple[float, str, str]:
    match = _CONSTANT.fullmatch(typed.replace("−", "-").replace("\\%", "%"))
    if not match:
        raise BadInput("A constant is one number.", "Write it like [[=0.25]], [[=25%]] or [[=1e-3]].")
    digits = match[1].replace(",", "")
    for value in [as_fraction(digits), float(digits)] if match[2] else [float(digits)]:
        if place := constants.place(value):
            return value, match[0], place
    raise BadInput(f"{typed} is not in the question, the plan or the code.", "Refer to a fact, or leave it out.")


def _format(value: int | float | str, spec: str) -> str:
    if isinstance(value, str):
        raise BadInput("This fact is text, and takes no format.", "Remove the format.")
    if not _FORMAT.fullmatch(spec):
        raise BadInput(f"The format {spec} is unknown.", "Use .Nf, .N%, .Ne or .Ng, with + or a comma before it.")
    if "." not in spec:
        plain = print_number(value).replace("−", "-")
        spec += ".2e" if "e" in plain else f".{len(plain.partition('.')[2])}f"
    text = format(value + 0, spec) if value else format(0.0, spec)
    if value and not float(text.replace(",", "").rstrip("%")):
        raise BadInput(f"The format prints {value:.3g} as zero.", "Remove the format, or use .2g.")
    return text
