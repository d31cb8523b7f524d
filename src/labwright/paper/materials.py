"""The inputs of a paper, and the results of checking its draft."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from labwright.core.rule_versions import CURRENT_RULES, RulesVersion
from labwright.core.schema import Record
from labwright.evidence.facts import Evidence, Table
from labwright.experiments.trial import Trial


@dataclass(frozen=True)
class Materials:
    """All that a draft is checked against and rendered from: the evidence, the study's texts and its trials."""

    root: Path
    """The run folder."""
    evidence: Evidence
    settings: Mapping[str, str]
    """The plan and the frozen code by file name, and the user's words under a name such as "the question"."""
    trials: Sequence[Trial] = ()
    reported: Sequence[str] = ()
    """The trials whose results are only an outside agent's word."""
    examined: dict[str, Any] | None = None
    """Where to keep the drafts that have been read against these materials, since each reading takes about a second."""
    layout: RulesVersion = CURRENT_RULES
    """1 prints a paper in the order of Labwright's first release, with no supplement, so that it still verifies."""
    rules: RulesVersion = CURRENT_RULES
    """The run's `statistical_rules`. Under 1, any literal of the plan or the code is a constant of the method."""
    find_in_source: Callable[[str, float], str | None] | None = None
    """Given a source's key and a number, says where its text has that number, such as "page 3"."""
    stated: Sequence[str] = ()
    """The statements that a person has made; see statements.py."""
    typeset: bool = True
    """False skips the slow checks that only a PDF needs: of fonts, pictures, and formulas in Typst."""


@dataclass(frozen=True)
class AppendedSection:
    """A section that code adds after the body. It is plain text, and the number rule does not apply to it."""

    heading: str
    paragraphs: Sequence[str]
    tables: Sequence[Table] = ()
    trials: Mapping[int, list[str]] = field(default_factory=dict)
    """The trials behind each paragraph that states results, by its index."""


class DraftFault(Record):
    """Something that the writer must correct, with its line in the draft."""

    line: int
    message: str


class PrintedNumber(Record):
    """One `[[reference]]` of a draft: its printed text, its value and where it came from."""

    line: int
    reference: str
    """What stands between the double brackets."""
    text: str
    value: int | float | str
    facts: list[str]
    origin: str
    """In words: what the fact is, the expression, or the file and line of a constant."""
    recalled: bool = False
    """Whether it is, or is computed with, a value that the writer recalled or assumed."""
    source: str | None = None
    """The key of the cited source in whose text code found the value."""
    stated: bool = False
    """Whether it is a person's own statement, and no result."""


class Citation(Record):
    """One citation of a source, with the sentence that cites it."""

    line: int
    key: str
    sentence: str


class Reading(Record):
    """The result of checking a draft: its faults, and the numbers, citations, floats and sections that it holds."""

    faults: list[DraftFault]
    text: str
    """The draft, line for line, with the numbers printed."""
    numbers: list[PrintedNumber]
    citations: list[Citation]
    figures: list[str]
    tables: list[str]
    """The evidence's tables that it places."""
    own_tables: list[str] = []
    """The names of the numbered tables that the writer made."""
    sections: list[str]
    words: int
    main_words: int = 0
    """Before the supplement: the title, the abstract, the sections and their captions."""
    main_floats: list[str] = []
    """The figures and tables before the supplement, in order, as fig:NAME and tbl:NAME."""
    main_sections: list[str] = []
    """The `##` headings before the supplement, in order, from Abstract on."""
