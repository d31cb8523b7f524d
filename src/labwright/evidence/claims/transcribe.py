"""Having a model turn sentences into claims, and reporting code's verdicts on them."""

import re
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from labwright.core.files import hash_value
from labwright.core.schema import Record
from labwright.core.tasks import side_by_side
from labwright.evidence.asking import Ask
from labwright.evidence.claims.decide import Study, decide, is_quoted
from labwright.evidence.claims.expressions import Unusable
from labwright.evidence.claims.passages import Passage
from labwright.evidence.claims.records import Claim, ClaimReport, Transcript

BATCH = 300
"""Sentences in one call: a paper of about 6,000 words."""

TEMPLATES = Environment(
    loader=PackageLoader("labwright.evidence.claims", "prompts"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_LEANS_ON_THE_LAST = re.compile(r"(It|Its|They|Their|This|That|These|Those|Both|Neither)\b")


class Entry(Record):
    """What the model made of one sentence."""

    claims: list[Claim]
    unsure: bool = False


@dataclass(frozen=True)
class Transcriber:
    ask: Ask
    passages: Sequence[Passage]
    study: Study
    facts: str
    """The facts' names, for the prompt."""

    async def check(self, known: MutableMapping[str, Any], version: str = "") -> ClaimReport:
        """Ask about the sentences that `known` lacks for this version of the study, and decide them all."""
        keys = {
            number: self._key(number, version)
            for number, passage in enumerate(self.passages, 1)
            if not passage.is_a_label
        }
        entries = {number: Entry.model_validate(known[key]) for number, key in keys.items() if key in known}
        new = [number for number in keys if number not in entries]
        batches = [new[start : start + BATCH] for start in range(0, len(new), BATCH)]
        for batch in await side_by_side(self._batch(f"claims-{n}", part) for n, part in enumerate(batches, 1)):
            entries |= batch
            known.update({keys[number]: entry.model_dump() for number, entry in batch.items()})
        report = ClaimReport(findings=[], unchecked=[], claims=0)
        for number in keys:
            self._report(self.passages[number - 1], entries.get(number), report)
        return report

    def _key(self, number: int, version: str) -> str:
        passage = self.passages[number - 1]
        before = self.passages[number - 2].flat if number > 1 and _LEANS_ON_THE_LAST.match(passage.text) else ""
        return hash_value([version, before, passage.header, passage.flat])[:24]

    async def _batch(self, label: str, numbers: Sequence[int]) -> dict[int, Entry]:
        """A slip in a few claims costs one short call about their sentences, and not the whole reply again."""
        entries = await self._call(label, numbers, {})
        slips = {number: slip for number, entry in entries.items() if (slip := self._slips(entry))}
        return entries | await self._call(f"{label}-again", list(slips), slips) if slips else entries

    async def _call(self, label: str, numbers: Sequence[int], slips: Mapping[int, str]) -> dict[int, Entry]:
        record = self.study.record
        reply = await self.ask(
            label,
            instructions=TEMPLATES.get_template("instructions.md.j2").render(record=record),
            prompt=TEMPLATES.get_template("prompt.md.j2").render(
                facts=self.facts, record=record, paper=self._numbered(set(numbers)), slips=slips
            ),
            returns=Transcript,
        )
        entries = {number: Entry(claims=[]) for number in reply.none} | {
            number: Entry(claims=[], unsure=True) for number in reply.unsure
        }
        for claim in reply.claims:
            entries.setdefault(claim.s, Entry(claims=[])).claims.append(claim)
        return {number: entries[number] for number in numbers if number in entries}

    def _numbered(self, wanted: set[int]) -> str:
        """The headings, and each paragraph or table that holds a wanted sentence."""
        lines = []
        for _, group in groupby(enumerate(self.passages, 1), key=lambda item: (item[1].block, item[1].heading)):
            block = dict(group)
            first = next(iter(block.values()))
            if first.heading and not wanted & block.keys():
                lines.append(f"### {first.flat}")
            elif wanted & block.keys():
                lines += [f"(table header) {' | '.join(first.header)}"] if first.header else []
                lines += [f"{f'S{n}' if n in wanted else '(context)'} {passage.flat}" for n, passage in block.items()]
                lines.append("")
        return "\n".join(lines)

    def _slips(self, entry: Entry) -> str:
        slips = []
        for claim in entry.claims:
            if claim.kind != "method":
                try:
                    decide(claim, self.study)
                except Unusable as error:
                    slips.append(str(error))
            elif self.study.record and claim.test.strip() and not is_quoted(claim.test, self.study.record):
                slips.append(f"`{claim.test}` is not in the files, or is only a comment")
        return "; ".join(slips)

    def _report(self, passage: Passage, entry: Entry | None, report: ClaimReport) -> None:
        faults = []
        doubts = ["the model skipped it"] if entry is None else ["the facts cannot express it"] * entry.unsure
        for claim in entry.claims if entry else []:
            try:
                faults.append(decide(claim, self.study))
            except Unusable as error:
                doubts.append(str(error))
        report.claims += len(faults)
        for reasons, target in ((faults, report.findings), (doubts, report.unchecked)):
            if text := "; ".join(dict.fromkeys(filter(None, reasons))):
                target.append(passage.finding(text))
