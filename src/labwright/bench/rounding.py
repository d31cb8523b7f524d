"""Rounds the benchmark's figures for showing, in one way for the terminal and every page: a half goes up."""

import math
from decimal import ROUND_HALF_UP, Context, Decimal

_HALF_UP = Context(prec=400, rounding=ROUND_HALF_UP)


def rounded(value: float, places: int = 1) -> str:
    """Write a number with so many decimals. 56.25 gives 56.3."""
    if not math.isfinite(value):
        return str(value)
    return f"{Decimal(str(value)).quantize(Decimal(1).scaleb(-places), context=_HALF_UP):zf}"


def signed(value: float) -> str:
    return f"{'' if rounded(value).startswith('-') else '+'}{rounded(value)}"


def percent(share: float) -> str:
    return f"{rounded(round(100 * share, 8), 0)}%"
