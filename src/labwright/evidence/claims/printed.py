"""A number as it was printed: its value, and how much rounding its digits allow."""

import re
from dataclasses import dataclass

NUMBER = re.compile(
    r"(?P<sign>(?<![\d%])[-+])?"
    r"(?<![\w.^@])(?<![^\W\d][-/])(?<!\^-)"  # not CIFAR-10, F1 or m^-2
    r"(?P<digits>(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)(?:[eE](?P<power>[-+]?\d{1,2}))?"
    r"(?!\d|\.\d)(?P<percent>\s?%|\s+per\s?cent\b)?"
)


@dataclass(frozen=True)
class Printed:
    text: str
    value: float
    step: float
    """One unit of the last digit."""
    figures: int
    percent: bool

    @classmethod
    def of(cls, match: re.Match[str]) -> "Printed":
        digits = match["digits"].replace(",", "")
        power = int(match["power"] or 0)
        # 12,400 may have been rounded to hundreds.
        zeros = len(digits[2:]) - len(digits[2:].rstrip("0")) if digits.isdigit() and len(digits) > 3 else 0
        return cls(
            text=" ".join(match[0].split()),
            value=float(f"{match['sign'] or ''}{digits}e{power}"),
            step=10.0 ** (power + zeros - len(digits.partition(".")[2])),
            figures=len(digits.replace(".", "").lstrip("0")),
            percent=bool(match["percent"]),
        )

    def fits(self, value: float) -> bool:
        """Whether the value rounds to this. A tie may go either way."""
        return abs(value - self.value) <= self.step * 0.500001
