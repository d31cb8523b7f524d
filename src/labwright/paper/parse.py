"""Parses and checks a draft, and finds all of its faults at once."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from labwright.core.text import split_sentences
from labwright.paper.constants import Constants
from labwright.paper.layout import move_floats, split_supplement
from labwright.paper.marks import MARK, UNPRINTABLE, Cite, CrossReference, Formula, Lifted, lift
from labwright.paper.materials import Citation, Materials, PrintedNumber, Reading
from labwright.paper.math.formulas import check_formulas
from labwright.paper.pandoc_tree import Node, characters, heading_level, own_table, parse, rewrite, text_of, walk
from labwright.paper.prose_checks import check_text
from labwright.paper.structure_checks import (
    KINDS,
    check_links,
    check_outline,
    check_places,
    check_supplement,
    place_exhibits,
    suggest,
)
from labwright.paper.typesetter import missing_characters


@dataclass(frozen=True)
class ParsedDraft:
    """A checked draft with its syntax tree, ready to be rendered."""

    reading: Reading
    blocks: list[Node]
    lifted: Lifted
    numbering: dict[str, int]
    """The number of each figure, table and equation, by its target or its mark."""


def read_draft(draft: str, materials: Materials) -> Reading:
    """Check a draft, and return its faults and what it holds."""
    return parse_draft(draft, materials).reading


def parse_draft(draft: str, materials: Materials) -> ParsedDraft:
    """Parse and check a draft, or take the result from the cache of its materials."""
    known: dict[str, ParsedDraft] = {} if materials.examined is None else materials.examined
    if draft not in known:
        known[draft] = _parse_and_check(draft, materials)
    return known[draft]


def _parse_and_check(draft: str, materials: Materials) -> ParsedDraft:
    constants = Constants(materials)
    lifted = lift(draft, materials, constants)
    blocks = rewrite(parse(lifted), lambda item: [] if item["t"] == "HorizontalRule" else None)
    blocks = place_exhibits(blocks, lifted, materials, constants)
    check_outline(blocks, lifted)
    check_links(blocks, lifted, constants)
    check_formulas(lifted, constants, typeset=materials.typeset)
    _check_passages(blocks, lifted, constants)
    check_places(blocks, lifted)
    if materials.typeset:
        _check_fonts(draft, lifted)
    if materials.layout > 1:
        check_supplement(blocks, lifted)
        blocks = move_floats(blocks, lifted)
    main, _ = split_supplement(blocks)
    shown = list(_shown_marks(blocks, lifted))
    numbering = _number(blocks, shown, lifted)
    _check_mentions(lifted, numbering, materials)
    targets = [block["c"][0].partition(":") for block in blocks if block["t"] == "Exhibit"]
    faults = {(fault.line, fault.message): fault for fault in lifted.faults}
    reading = Reading(
        faults=sorted(faults.values(), key=lambda fault: fault.line),
        text=lifted.printed,
        numbers=[
            thing
            for mark, thing in lifted.marks.items()
            if isinstance(thing, PrintedNumber) and thing.reference and mark in shown
        ],
        citations=list(_citations(blocks, lifted)),
        figures=[name for kind, _, name in targets if kind == "fig" and name in materials.evidence.figures],
        tables=[name for kind, _, name in targets if kind == "tbl" and name in materials.evidence.tables],
        own_tables=[block["c"][0].removeprefix("tbl:") for block in blocks if own_table(block)],
        sections=[lifted.spell(text_of(block)) for block in blocks if block["t"] == "Header" and block["c"][0] > 1],
        words=_count_words(blocks),
        main_words=_count_words(main),
        main_floats=[block["c"][0] for block in main if block["t"] == "Exhibit"],
        main_sections=[lifted.spell(text_of(block)) for block in main if heading_level(block) == 2],
    )
    return ParsedDraft(reading, blocks, lifted, numbering)


def _count_words(blocks: list[Node]) -> int:
    return sum(len(re.findall(r"[\u3400-\u9fff]|[^\s\u3400-\u9fff]+", text_of(p))) for p in _passages(blocks))


def _passages(blocks: list[Node]) -> Iterator[Node]:
    return (item for item in walk(blocks) if item["t"] in ("Para", "Plain", "Header", "CodeBlock", "Exhibit"))


def _check_passages(blocks: list[Node], lifted: Lifted, constants: Constants) -> None:
    for passage in _passages(blocks):
        lines = [line for _, line in characters(passage)]
        is_code = passage["t"] == "CodeBlock" or any(item.get("is_checked") for item in walk(passage))
        for offset, message in check_text(text_of(passage), lifted, constants, is_code=is_code):
            lifted.fault(lines[offset], message)


def _check_fonts(draft: str, lifted: Lifted) -> None:
    missing = missing_characters(UNPRINTABLE.sub("", draft))
    for line, text in enumerate(draft.split("\n"), 1):
        if found := sorted(missing.intersection(text)):
            lifted.fault(
                line,
                f"No font on this machine has {' '.join(found[:12])} ({unicodedata.name(found[0], 'unnamed')}). "
                "Write the passage without them, or install a font that has them, such as fonts-noto-cjk for Chinese.",
            )


def _shown_marks(blocks: list[Node], lifted: Lifted) -> Iterator[str]:
    """Yield, in order, the marks that the paper prints. Those in a footnote that is never called are left out."""
    for passage in _passages(blocks):
        for mark in MARK.findall(text_of(passage)):
            yield mark
            if isinstance(thing := lifted.marks[mark], Formula):
                yield from MARK.findall(thing.tex)


def _number(blocks: list[Node], shown: list[str], lifted: Lifted) -> dict[str, int]:
    counts: Counter[str] = Counter()
    numbering: dict[str, int] = {}
    for target in (block["c"][0] for block in blocks if block["t"] == "Exhibit"):
        counts[target[:3]] += 1
        numbering[target] = counts[target[:3]]
    for mark in shown:
        if isinstance(formula := lifted.marks[mark], Formula) and formula.display:
            if formula.label in numbering:
                lifted.fault(formula.line, f"Two equations have the label {formula.label}. Rename one.")
            counts["eq"] += 1
            numbering[mark] = numbering[formula.label or mark] = counts["eq"]
    return numbering


def _check_mentions(lifted: Lifted, numbering: dict[str, int], materials: Materials) -> None:
    sources = materials.evidence.sources
    for thing in lifted.marks.values():
        if isinstance(thing, Cite):
            for key in thing.keys:
                if key not in sources:
                    lifted.fault(thing.line, f"No source has the key {key}. {suggest(key, sources)}")
        elif isinstance(thing, CrossReference) and thing.target not in numbering:
            kind = thing.target.partition(":")[0]
            known = suggest(thing.target, (target for target in numbering if target.startswith(kind)))
            lifted.fault(thing.line, f"@{thing.target} is no {KINDS[kind]} that this draft places or labels. {known}")


def _citations(blocks: list[Node], lifted: Lifted) -> Iterator[Citation]:
    for passage in _passages(blocks):
        previous = ""
        for sentence in map(str.strip, split_sentences(text_of(passage), cautious=True)):
            for mark in MARK.findall(sentence):
                if isinstance(cite := lifted.marks[mark], Cite):
                    follows_full_stop = sentence.startswith(mark) and not cite.narrative
                    claim = lifted.spell(f"{previous} {mark}" if follows_full_stop else sentence).strip()
                    yield from (Citation(line=cite.line, key=key, sentence=claim) for key in cite.keys)
            previous = sentence
