"""What the question, the plan and the code state literally, and a draft may therefore repeat."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property, lru_cache

from labwright.evidence.recalled import results_printed_as
from labwright.paper.declarations import declared_settings, without_remarks
from labwright.paper.materials import Materials

# Digits within a name or a hash are no literal.
_LITERAL = re.compile(
    r"(?<![\w.])([-−]?)((?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?)(?![A-Za-z]*\d)( ?%)?", re.ASCII
)
_WITH_COMMAS = re.compile(r"(?<![\w.,])([-−]?)(\d{1,3}(?:,\d{3})+(?:\.\d+)?)(?!\d)( ?%)?", re.ASCII)
_DESIGNATION = re.compile(r"\b[A-Z]{2,} [A-Z]?\d+(?:[-+−]\d+)?(?![\w%]|[.,]\d)")


class Constants:
    def __init__(self, materials: Materials) -> None:
        self._materials = materials
        self._places: dict[float, str] = {}
        self.in_formulas: set[float] = set()
        """The settings, and the other numbers with which the code computes. An equation may repeat them."""
        for name, text in materials.settings.items():
            declared, computed_with = _read(name, text, every_literal=materials.rules == 1 or _is_users(name))
            self.in_formulas.update(computed_with)
            for value, number in declared:
                self._places.setdefault(value, f"{name}, line {number}")
        self.in_formulas.update(self._places)

    def __contains__(self, value: object) -> bool:
        return value in self.in_formulas

    def place(self, value: float) -> str | None:
        """Where the user gives this value, or the plan or the code declares it as a setting."""
        return self._places.get(value)

    def has_year(self, text: str) -> bool:
        if not re.fullmatch(r"(1[5-9]|20)[0-9]{2}", text):
            return False
        evidence = self._materials.evidence
        labels = (row[0] for table in evidence.tables.values() for row in table.rows)
        is_given = any(int(text) in _literals(words) for words in self._materials.settings.values())
        return is_given or text in labels or any(s.year == int(text) for s in evidence.sources.values())

    def has_address(self, address: str) -> bool:
        whole = re.compile(re.escape(address.rstrip("/")) + r"/?(?![\w/-]|\.\w)")
        sources = self._materials.evidence.sources.values()
        own = [
            f"https://doi.org/{s.doi or ''} https://arxiv.org/abs/{s.arxiv} arXiv:{s.arxiv} {s.url}" for s in sources
        ]
        return any(whole.search(text) for text in [*self._materials.settings.values(), *own])

    def has_name(self, name: str) -> bool:
        return re.search(rf"(?<![a-z0-9]){re.escape(name.lower())}(?!\.?[0-9])", self._vocabulary) is not None

    def has_designation(self, name: str) -> bool:
        """Whether the study has this name, however it is spaced: NGC 4151 as ngc4151 or NGC_4151."""
        spaced = "[ _-]?".join(map(re.escape, re.findall(r"[\d.]+|[^\W\d_]+|[+&]", name.lower())))
        return re.search(rf"(?<![a-z0-9.]){spaced}(?![a-z0-9]|\.\d| ?%)", self._names) is not None

    def has_label(self, word: str) -> bool:
        """Whether a table names a row or a column by this word, and no source has it as an author."""
        authors = " ".join(name for source in self._materials.evidence.sources.values() for name in source.authors)
        return word in re.findall(r"\w+", self._labels) and word not in authors

    def has_phrase(self, words: str) -> bool:
        return words.lower() in self._vocabulary

    def is_result(self, number: str) -> bool:
        """Whether a result of the study rounds to this number, as it is or as a percentage."""
        value = Decimal(number)
        readings = [value, value.scaleb(-2)] if value <= 100 else [value]
        return any(results_printed_as(reading, self._materials.evidence) for reading in readings)

    def is_measured(self, word: str) -> bool:
        """Whether the study has a mean or an estimate of this name."""
        ends = tuple(f".{word.lower()}.{statistic}" for statistic in ("mean", "value"))
        return any(f".{name}".lower().endswith(ends) for name in self._materials.evidence.facts)

    @cached_property
    def _labels(self) -> str:
        tables = self._materials.evidence.tables.values()
        return "\n".join(
            {cell for t in tables for row in [t.header, *t.rows] for cell in row if re.search("[A-Za-z]", cell)}
        )

    @cached_property
    def _names(self) -> str:
        quotations = [fact.about for fact in self._materials.evidence.facts.values() if fact.kind == "quoted"]
        return "\n".join([self._words, self._labels, *quotations]).lower()

    @cached_property
    def designations(self) -> list[str]:
        """Names such as NGC 1052, as the question, the plan, the code or a source's title give them."""
        return sorted(set(_DESIGNATION.findall(self._words)), key=len, reverse=True)

    @cached_property
    def _vocabulary(self) -> str:
        return self._words.lower()

    @cached_property
    def _words(self) -> str:
        titles = [source.title for source in self._materials.evidence.sources.values()]
        return "\n".join([*self._materials.settings.values(), *titles])


def as_fraction(percentage: str) -> float:
    return float(Decimal(percentage) / 100)


@lru_cache(maxsize=1024)
def _read(name: str, text: str, *, every_literal: bool) -> tuple[list[tuple[float, int]], set[float]]:
    """A file's settings with their lines, and the numbers with which it computes. Each draft asks again."""
    if every_literal:
        return [(value, number) for number, line in enumerate(text.split("\n"), 1) for value in _literals(line)], set()
    found = list(declared_settings(name, text))
    return [*found, *((abs(value), number) for value, number in found)], set(_literals(without_remarks(name, text)))


def _is_users(name: str) -> bool:
    return name == "question" or name.startswith("the ")


def _literals(line: str) -> Iterator[float]:
    for sign, digits, percent in _LITERAL.findall(line) + _WITH_COMMAS.findall(line):
        digits = re.sub("[,_]", "", digits)
        for value in [float(digits), as_fraction(digits)] if percent else [float(digits)]:
            yield value
            if sign:
                yield -value
