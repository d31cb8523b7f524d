"""How code prints a number."""

import math

from labwright.evidence.facts import Fact


def print_number(value: float, digits: int = 3) -> str:
    """Whole numbers in full, and others to `digits` significant figures or to the unit, whichever is finer."""
    size = abs(value)
    if size >= 1e15 or 0 < size < 1e-4:
        text = f"{value:.{digits - 1}e}"
    elif value == int(value) or size >= 10**digits:
        text = f"{value:,.0f}" if size >= 10_000 else f"{value + 0:.0f}"
    else:
        text = f"{value:.{max(0, digits - 1 - math.floor(math.log10(size)))}f}"
    return text.replace("-", "−")


def print_fact(fact: Fact) -> str:
    if isinstance(fact.value, str):
        return fact.value
    if fact.kind in ("setting", "quoted"):
        return f"{fact.value:.12g}".replace("-", "−")
    return print_number(fact.value, digits=2 if fact.kind == "p" else 3)
