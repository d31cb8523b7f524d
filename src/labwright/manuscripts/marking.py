"""Lays a checked manuscript out for reading, with each finding at its sentence or its table's row."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from labwright.core.schema import Record
from labwright.evidence.claims.passages import Passage
from labwright.evidence.claims.records import Finding, Place
from labwright.manuscripts.reader import Manuscript


class Remark(Record):
    number: int | None
    """Findings are counted in the order of the text. None for what could not be checked."""
    message: str
    place: str


class MarkedText(Record):
    """A sentence or a row with its remarks, or several sentences that have none."""

    text: str
    cells: list[str] = []
    remarks: list[Remark] = []


class MarkedBlock(Record):
    """A heading, a paragraph or, if it has a header, a table."""

    heading: bool
    header: list[str]
    parts: list[MarkedText]


class MarkedManuscript(Record):
    blocks: list[MarkedBlock]
    elsewhere: list[Remark]
    """Those that belong to no sentence, such as a missing file or a reference that is not cited."""


def mark_manuscript(
    manuscript: Manuscript, findings: Sequence[Finding], unchecked: Sequence[Finding]
) -> MarkedManuscript:
    """Put the findings of a check, and what it could not check, at the passages that they are about."""
    finder, passages = _PassageFinder(manuscript), manuscript.passages
    remarks: dict[int | None, list[Remark]] = defaultdict(list)
    placed = [(finder.find(item, by_key=True), item) for item in findings]
    placed.sort(key=lambda pair: len(passages) if pair[0] is None else pair[0])
    numbered: list[tuple[int | None, int | None, Finding]] = [(n, *pair) for n, pair in enumerate(placed, 1)]
    for number, index, item in [*numbered, *((None, finder.find(item, by_key=False), item) for item in unchecked)]:
        message = item.message if index is None else item.message.removeprefix(f"{passages[index].excerpt}: ")
        place = ", ".join(filter(None, [item.file, item.part or f"line {item.line}"]))
        remarks[index].append(Remark(number=number, message=message, place=place))
    blocks = []
    for _, numbers in groupby(range(len(passages)), lambda index: passages[index].block):
        own = [(passages[index], remarks[index]) for index in numbers]
        blocks.append(MarkedBlock(heading=own[0][0].heading, header=list(own[0][0].header), parts=_parts(own)))
    return MarkedManuscript(blocks=blocks, elsewhere=remarks[None])


def _parts(passages: Sequence[tuple[Passage, list[Remark]]]) -> list[MarkedText]:
    parts: list[MarkedText] = []
    for passage, remarks in passages:
        if parts and not (remarks or parts[-1].remarks or passage.cells):
            parts[-1].text += f" {passage.flat}"
        else:
            parts.append(MarkedText(text=passage.flat, cells=list(passage.cells), remarks=remarks))
    return parts


class _PassageFinder:
    def __init__(self, manuscript: Manuscript) -> None:
        self._passages = manuscript.passages
        self._at: dict[Place, list[int]] = defaultdict(list)
        for index, passage in enumerate(self._passages):
            for place in dict.fromkeys(passage.places):
                self._at[place].append(index)
        self._citing: dict[str, list[tuple[Place, int]]] = defaultdict(list)
        for item in manuscript.citations:
            if near := self._at[item.place]:
                within = [index for index in near if self._passages[index].flat in item.sentence]
                self._citing[item.key].append((item.place, (within or near)[-1]))
        self._seen: set[tuple[str, int]] = set()

    def find(self, item: Finding, *, by_key: bool) -> int | None:
        """Find the passage that a remark quotes, or that cites its key. `by_key` lets that be in another file."""
        place = Place(item.file, item.line, item.part)
        citing = self._citing.get(item.message.partition(" ")[0].removesuffix(":"), [])
        found = [index for index in self._at[place] if item.message.startswith(self._passages[index].excerpt)]
        found = found or [index for cited, index in citing if cited == place]
        found = found or [index for _, index in citing if by_key]
        # One line may hold the same fault in two sentences.
        index = next((each for each in found if (item.message, each) not in self._seen), next(iter(found), None))
        if index is not None:
            self._seen.add((item.message, index))
        return index
