"""Rounds the benchmark's figures for showing, in one way for the terminal and every page: a half goes up."""

from decimal import ROUND_HALF_UP, Decimal, localcontext


def rounded(value: float, places: int = 1) -> str:
    """Write a number with so many decimals. 56.25 gives 56.3."""
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(repr(float(value))):z.{places}f}"


def signed(value: float) -> str:
    return f"{'' if rounded(value).startswith('-') else '+'}{rounded(value)}"


def percent(share: float) -> str:
    return f"{rounded(round(100 * share, 8), 0)}%"
