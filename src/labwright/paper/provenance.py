"""provenance.json: the facts, trials, code and data behind each number, figure, table and table cell of a paper.

`paper.html`, the web app and `verify` all read it. It has the lists `entries` and `lineages`. A setting that is typed
plainly has no entry, and a cell that prints no fact leads to its whole table. Papers of the first release lack it.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Literal, Self

from pydantic import model_validator

from labwright.core.schema import Record
from labwright.evidence.facts import Evidence, Figure, Table
from labwright.experiments.trial import Trial
from labwright.paper.materials import AppendedSection, Materials, PrintedNumber

PROVENANCE_FILE = "provenance.json"
CONSTANT = "A constant of the method: "
DRAWN = "Drawn by code: "
VERDICT_TABLE = "all_hypotheses"


class Lineage(Record):
    """Some trials, and all that went into them."""

    trials: list[str] = []
    """The trials that gave the value, as named under trials/."""
    upstream: list[str] = []
    """The other trials whose outputs they were given through `needs`, at any remove."""
    code: list[str] = []
    """The frozen code of both lists, as paths in the run folder."""
    data: list[str] = []
    """The files that they read, likewise, or the folders of these where a trial read over 100."""


class ProvenanceEntry(Record):
    """One thing that the paper prints, and where it comes from."""

    id: str
    """Such as 7 for a number, figure-1, table-S2, table-S2-r3-c4 for a cell, or note-1 for a paragraph by code."""
    kind: Literal["number", "constant", "stated", "figure", "table", "cell", "note"]
    """A constant is a setting of the method, and a stated number is one that a person typed in an edit."""
    text: str
    """As the paper prints it."""
    origin: str
    """How it was derived, in words."""
    facts: list[str] = []
    """Names in facts.json."""
    file: str = ""
    """A figure's picture in the run folder, or the file of the code or plan that declares a constant."""
    lineage: int = 0
    """An index into `lineages`."""


class Provenance(Record):
    """The content of provenance.json. Many entries have the same trials, so each lineage is stored once."""

    entries: list[ProvenanceEntry]
    lineages: list[Lineage]

    @model_validator(mode="after")
    def _has_every_lineage(self) -> Self:
        if not all(0 <= entry.lineage < len(self.lineages) for entry in self.entries):
            raise ValueError("an entry names a lineage that is not there")
        return self


def trace_provenance(
    numbers: Sequence[PrintedNumber],
    figures: Mapping[str, Figure],
    tables: Mapping[str, Table],
    materials: Materials,
    notes: Sequence[AppendedSection] = (),
) -> Provenance:
    """Trace each of a paper's numbers, figures, tables, cells and notes on results to its trials.

    Figures and tables are keyed by their printed numbers. A number that is printed twice has one entry.
    """
    entries = []
    places: dict[tuple[str, ...], int] = {}
    for entry, trials in chain(_entries(numbers, figures, tables, materials.evidence), _note_entries(notes)):
        entry.lineage = places.setdefault(tuple(dict.fromkeys(trials)), len(places))
        entries.append(entry)
    known = {trial.id: trial for trial in materials.trials}
    return Provenance(entries=entries, lineages=[_lineage(ids, known) for ids in places])


def number_key(number: PrintedNumber) -> tuple[str, str, tuple[str, ...]]:
    """Return the text, origin and facts of a number's entry, which together identify it."""
    return number.text, CONSTANT + number.origin if _is_constant(number) else number.origin, tuple(number.facts)


def cell_id(table: str, row: int, column: int) -> str:
    """Return the id of a cell's entry. Rows and columns count from 1, and the header is no row."""
    return f"table-{table}-r{row}-c{column}"


def declaring_file(origin: str) -> str:
    """Return the file that a constant's origin names: main.py for "A constant of the method: main.py, line 3"."""
    return origin.removeprefix(CONSTANT).rpartition(", line ")[0]


def _is_constant(number: PrintedNumber) -> bool:
    return not (number.facts or number.recalled or number.source or number.stated)


def _entries(
    numbers: Sequence[PrintedNumber], figures: Mapping[str, Figure], tables: Mapping[str, Table], evidence: Evidence
) -> Iterator[tuple[ProvenanceEntry, list[str]]]:
    """Yield each entry, with the trials that it comes from directly."""

    def trials_of(facts: Sequence[str]) -> list[str]:
        return [trial for name in facts for trial in evidence.facts[name].trials]

    distinct = {number_key(number): number for number in numbers}
    for count, ((text, origin, _), number) in enumerate(distinct.items(), 1):
        entry = ProvenanceEntry(id=str(count), kind="number", text=text, origin=origin, facts=number.facts)
        if _is_constant(number):
            entry.kind, entry.file = "constant", declaring_file(origin)
        elif number.stated:
            entry.kind = "stated"
        yield entry, trials_of(number.facts)

    for label, figure in figures.items():
        name, path = f"figure-{label}", figure.path
        yield ProvenanceEntry(id=name, kind="figure", text=f"Figure {label}", origin=path, file=path), figure.trials

    for label, table in tables.items():
        origin = DRAWN + table.name
        yield ProvenanceEntry(id=f"table-{label}", kind="table", text=f"Table {label}", origin=origin), table.trials
        for row, column, text, facts in _cells_with_facts(table):
            name, origin = cell_id(label, row, column), evidence.facts[facts[0]].about
            yield ProvenanceEntry(id=name, kind="cell", text=text, origin=origin, facts=facts), trials_of(facts)


def _note_entries(notes: Sequence[AppendedSection]) -> Iterator[tuple[ProvenanceEntry, list[str]]]:
    measured = ((note.paragraphs[place], trials) for note in notes for place, trials in note.trials.items())
    for count, (paragraph, trials) in enumerate(measured, 1):
        yield ProvenanceEntry(id=f"note-{count}", kind="note", text="The record", origin=paragraph), trials


def _cells_with_facts(table: Table) -> Iterator[tuple[int, int, str, list[str]]]:
    for row, (texts, cells) in enumerate(zip(table.rows, table.cell_facts, strict=False), 1):
        for column, (text, facts) in enumerate(zip(texts, cells, strict=False), 1):
            if facts:
                yield row, column, text, facts


def _lineage(ids: Sequence[str], known: Mapping[str, Trial]) -> Lineage:
    """Follow `needs` from these trials, and gather the code and data of all that it reaches."""
    reached, seen = list(ids), set(ids)
    for name in reached:  # which grows as it is read
        needs = [need for need in known[name].needs if need not in seen] if name in known else []
        reached += needs
        seen.update(needs)
    trials = [known[name] for name in reached if name in known]
    return Lineage(
        trials=list(ids),
        upstream=reached[len(ids) :],
        code=sorted({f"code/{trial.code}" for trial in trials if trial.code}),
        data=sorted({f"inputs/{name.rstrip('/')}" for trial in trials for name in trial.data_read}),
    )
