"""Says in plain words what a paper's number, interval, cell, table or figure is."""

import re

from labwright.evidence.facts import Evidence, Fact
from labwright.evidence.number_format import print_fact
from labwright.paper.provenance import DRAWN, Lineage, ProvenanceEntry

_CELL = re.compile(r"table-(\w+)-r(\d+)-c(\d+)")
_BRACKETS = re.compile(r"(?:(\S+) )?\[(\S+), (\S+)\]")
_OF_A_TABLE = re.compile(r" in the table \S+?(?=, with its \w+$|$)")
_INTERVAL = "An interval shows the uncertainty: the values inside it are compatible with the data."
_CHANCE = "It is the chance of a result at least this far from no effect, if there were none."
_MEANINGS = {
    "mean": "It is the average over the trials below.",
    "diff": "It is the first condition's average minus the second's, over the trials below.",
    "sd": "A standard deviation says how far single values typically lie from their average.",
    "se": "A standard error says how much the estimate would vary if the study were repeated.",
    "sem": "A standard error says how much the average would vary if the study were repeated.",
    "p": _CHANCE,
    "p_adjusted": f"{_CHANCE} It is raised to allow for the number of tests.",
    "effect_size": "It is the difference, in units of its standard deviation.",
    "verdict": "Code gave this verdict, by the test in the study's plan.",
}


def explain(entry: ProvenanceEntry, lineage: Lineage, evidence: Evidence) -> list[str]:
    """Return a sentence that says what an entry of the provenance is, and then any on how to read it."""
    if entry.kind in ("figure", "table"):
        return [_exhibit(entry, lineage)]
    if entry.kind == "note":
        return [entry.origin, "Labwright wrote this from the trials below."]
    facts = [fact for name in entry.facts if (fact := evidence.fact(name))]
    if facts and _OF_A_TABLE.search(entry.origin):
        what, how = _OF_A_TABLE.sub("", entry.origin), "The study's own code wrote this into a table."
    elif facts and len(facts[0].trials) == 1 and entry.origin.startswith(("Mean: ", "Value: ")):
        what, how = entry.origin.partition(": ")[2], "The study's own code reported this."
    else:
        what, how = entry.origin, _meaning(entry, facts)
    cell = _CELL.fullmatch(entry.id)
    where = f"It stands in row {cell[2]}, column {cell[3]} of Table {cell[1]}." if cell else ""
    return [text for text in (what, _interval(entry, facts, evidence), f"{how} {where}".strip()) if text]


def _exhibit(entry: ProvenanceEntry, lineage: Lineage) -> str:
    if not lineage.trials:
        return "Labwright wrote this table from the study's record." if entry.origin.startswith(DRAWN) else entry.origin
    if entry.kind == "table":
        return "Code filled this table from the trials below. Choose a cell to see what it means, and its own trials."
    if not entry.file.startswith("trials/"):
        return "Labwright drew this figure from the values that the trials below measured."
    if lineage.upstream:
        return "The study's own code drew this figure in the first trial below, from the results of the others."
    return "The study's own code drew this figure in the trial below, which was given no other trial's results."


def _meaning(entry: ProvenanceEntry, facts: list[Fact]) -> str:
    is_a_fact = facts and entry.origin.startswith(facts[0].about or facts[0].name)  # and no arithmetic on it
    return _MEANINGS.get(facts[0].name.rpartition(".")[2], "") if is_a_fact else ""


def _interval(entry: ProvenanceEntry, facts: list[Fact], evidence: Evidence) -> str:
    """Say how to read the interval or error that is printed, or the interval of which one end is."""
    if not facts:
        return ""
    if printed := _BRACKETS.fullmatch(entry.text):
        value, low, high = printed.groups()
        return f"{f'The value is {value}, and its' if value else 'The'} interval runs from {low} to {high}. {_INTERVAL}"
    if " ± " in entry.text and len(facts) > 1:
        return "The value is {}, and its error or spread is {}.".format(*entry.text.split(" ± ", 1))
    stem, found, end = facts[0].name.rpartition("ci_")
    ends = [fact for each in ("low", "high") if (fact := evidence.fact(f"{stem}ci_{each}"))]
    if found and end in ("low", "high") and len(ends) == 2 and len(facts) == 1:
        return "It rests on one end of an interval from {} to {}. ".format(*map(print_fact, ends)) + _INTERVAL
    return ""
