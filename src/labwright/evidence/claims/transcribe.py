"""Has a model turn a paper's sentences into formal claims, and reports code's verdicts on them."""

import re
from collections.abc import Callable, Collection, Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from labwright.core.concurrency import side_by_side
from labwright.core.files import hash_value
from labwright.core.schema import Record
from labwright.core.templates import template_environment
from labwright.evidence.claims.decide import Study, decide, is_quoted
from labwright.evidence.claims.passages import Passage
from labwright.evidence.claims.records import Claim, ClaimReport, Transcript
from labwright.evidence.expressions import Unusable
from labwright.evidence.model_interface import Ask

BATCH = 300
"""Sentences in one call: a paper of about 6,000 words."""

TEMPLATES = template_environment(Path(__file__).with_name("prompts"))
_REFERS_BACK = re.compile(r"(It|Its|They|Their|This|That|These|Those|Both|Neither)\b")


class Entry(Record):
    """The claims that the model transcribed from one sentence."""

    claims: list[Claim]
    unsure: bool = False
    basis: str = ""
    """A hash of the facts' meanings and the files on which that rests."""


@dataclass(frozen=True)
class Transcriber:
    ask: Ask
    passages: Sequence[Passage]
    study: Study
    facts: Callable[[str], str]
    """Lists the facts' names for a prompt, given the part of the paper that it shows."""
    skipped: Collection[Passage] = ()
    """Those about which there is nothing to ask."""
    is_excused: Callable[[Passage, Claim], bool] = lambda passage, claim: False
    """Whether a claim is not the record's to decide."""

    async def check(self, known: MutableMapping[str, Any], *, same_code: bool = False) -> ClaimReport:
        """Ask about the sentences for which `known` has no current transcript, and decide them all."""
        keys = self._keys()
        stored = {number: Entry.model_validate(known[key]) for number, key in keys.items() if key in known}
        entries = {
            number: entry
            for number, entry in stored.items()
            if entry.basis == self._basis(number, entry) or (same_code and not self._malformed_claims(entry))
        }
        new = [number for number in keys if number not in entries]
        batches = [new[start : start + BATCH] for start in range(0, len(new), BATCH)]
        for batch in await side_by_side(self._batch(f"claims-{n}", part) for n, part in enumerate(batches, 1)):
            for number, entry in batch.items():
                entry.basis = self._basis(number, entry)
                entries[number], known[keys[number]] = entry, entry.model_dump()
        report = ClaimReport(findings=[], unchecked=[], claims=0)
        for number in keys:
            self._report(self.passages[number - 1], entries.get(number), report)
        return report

    def false_passages(self, known: Mapping[str, Any]) -> dict[Passage, str]:
        """Decide the sentences that `known` has, and return the false ones, each with the finding's words."""
        false = {}
        for number, key in self._keys().items():
            report, passage = ClaimReport(findings=[], unchecked=[], claims=0), self.passages[number - 1]
            self._report(passage, Entry.model_validate(known[key]) if key in known else None, report)
            if report.findings:
                false[passage] = report.findings[0].message
        return false

    def _keys(self) -> dict[int, str]:
        return {
            number: self._key(number)
            for number, passage in enumerate(self.passages, 1)
            if not passage.is_a_label and passage not in self.skipped
        }

    def _key(self, number: int) -> str:
        passage = self.passages[number - 1]
        before = self.passages[number - 2].flat if self._refers_back(number) else ""
        return hash_value([before, passage.header, passage.flat])[:24]

    def _refers_back(self, number: int) -> bool:
        return 1 < number <= len(self.passages) and bool(_REFERS_BACK.match(self.passages[number - 1].text))

    def _basis(self, number: int, entry: Entry) -> str:
        """Hash what a transcript rests on: its facts and quoted files, or all of them if it missed or ranked any."""
        meanings, record = self.study.meanings, self.study.record
        quotations = [claim.test for claim in entry.claims if claim.kind == "method"]
        tests = [claim.test for claim in entry.claims if claim.kind != "method"]
        words = re.findall(r"\w+(?:\.\w+)*", " ".join([self.passages[number - 1].text, *tests]))
        is_open = entry.unsure or bool(self._malformed_claims(entry)) or not all([*tests, *quotations])
        names = sorted(meanings) if is_open or {"min", "max"} & set(words) else []
        lines = [line for quotation in quotations for line in quotation.splitlines()]
        files = [text for text in record.values() if is_open or any(is_quoted(line, {"": text}) for line in lines)]
        return hash_value([[meanings.get(word) for word in words], names, files])[:24]

    async def _batch(self, label: str, numbers: Sequence[int]) -> dict[int, Entry]:
        """Transcribe some sentences, then ask once more about only those whose claims were malformed."""
        entries = await self._call(label, numbers, {})
        slips = {number: slip for number, entry in entries.items() if (slip := self._malformed_claims(entry))}
        return entries | await self._call(f"{label}-again", list(slips), slips) if slips else entries

    async def _call(self, label: str, numbers: Sequence[int], slips: Mapping[int, str]) -> dict[int, Entry]:
        paper = self._numbered(set(numbers))
        reply = await self.ask(
            label,
            instructions=TEMPLATES.get_template("instructions.md.j2").render(record=self.study.record),
            prompt=TEMPLATES.get_template("prompt.md.j2").render(
                facts=self.facts(paper), study=self.study, paper=paper, slips=slips
            ),
            returns=Transcript,
        )
        entries = {number: Entry(claims=[], unsure=number in reply.unsure) for number in numbers}
        for number, claim in reply.by_sentence():
            if number in entries and not self.is_excused(self.passages[number - 1], claim):
                entries[number].claims.append(claim)
        # A sentence that was asked about again had a claim, which silence does not withdraw.
        last = 0 if slips else reply.last
        return {number: entry for number, entry in entries.items() if entry.claims or entry.unsure or number <= last}

    def _numbered(self, wanted: set[int]) -> str:
        """Print the wanted sentences with their numbers, among the headings and their paragraphs' context."""
        lines = []
        for _, group in groupby(enumerate(self.passages, 1), key=lambda item: (item[1].block, item[1].heading)):
            block = dict(group)
            first = next(iter(block.values()))
            if first.heading and not wanted & block.keys():
                lines.append(f"### {first.flat}")
            elif wanted & block.keys():
                lines += [f"(table header) {' | '.join(first.header)}"] if first.header else []
                lines += [
                    f"{f'S{n}' if n in wanted else '(context)'} {passage.flat}"
                    for n, passage in block.items()
                    if passage not in self.skipped or (n + 1 in wanted and self._refers_back(n + 1))
                ]
                lines.append("")
        return "\n".join(lines)

    def _malformed_claims(self, entry: Entry) -> str:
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
        if entry is None:
            report.unchecked.append(passage.finding("the model skipped it"))
            return
        faults = []
        doubts = ["no recorded value can confirm it"] if entry.unsure else []
        for claim in entry.claims:
            try:
                faults.append(decide(claim, self.study))
            except Unusable as error:
                doubts.append(str(error))
        report.claims += len(faults)
        for reasons, target in ((faults, report.findings), (doubts, report.unchecked)):
            if text := "; ".join(dict.fromkeys(filter(None, reasons))):
                target.append(passage.finding(text))
