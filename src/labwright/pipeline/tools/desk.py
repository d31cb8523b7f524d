"""The writer's tools. Every change to the draft is checked at once."""

import math

from labwright.core.files import read_text, write_text
from labwright.core.schema import Record
from labwright.evidence.catalogue import look_up
from labwright.evidence.naming import words
from labwright.models import Rejected, Seen, Tool
from labwright.paper import Reading
from labwright.pipeline.artifacts.citations import Verification
from labwright.pipeline.artifacts.scope import Scope
from labwright.pipeline.artifacts.study import Coverage, Findings
from labwright.pipeline.artifacts.text import Text
from labwright.pipeline.context import Run
from labwright.pipeline.data_sets import admits_synthetic_data
from labwright.pipeline.materials import code_texts, coverage_of, gather_evidence, read_paper
from labwright.pipeline.prompts import shorten
from labwright.pipeline.tools.edits import Edit, apply_edits
from labwright.pipeline.tools.pictures import several_for_model
from labwright.pipeline.venue import venue_of

MIN_WORDS = 1500


class Answer(Record):
    answer: Text
    """Markdown. For a revision, what you did about each point; for a first draft, one sentence."""
    requirements: list[Coverage] = []
    """What in the paper meets a requirement, where the prompt does not say or no longer holds."""


class Desk:
    def __init__(self, run: Run, draft: str) -> None:
        findings = run.latest(Findings)
        self._run = run
        self._most_words = venue_of(run).rules.words or math.inf
        self.min_words = int(min(MIN_WORDS, self._most_words / 2))
        self._file = run.out / "paper.md"
        self._evidence = gather_evidence(run)
        self._hypotheses = words(hypothesis.id for hypothesis in findings.plan.hypotheses) if findings else []
        if not self._file.exists():
            write_text(self._file, draft)

    @property
    def tools(self) -> list[Tool]:
        return [self.write_paper, self.edit_paper, self.find_facts, self.view_figure, self.read_code]

    @property
    def text(self) -> str:
        return read_text(self._file)

    async def write_paper(self, text: str) -> str:
        """Save the whole paper, in Markdown. Returns its faults, and what its derived values come to."""
        reading = read_paper(self._run, text)
        faults = self._faults(reading)
        earlier = self.text
        derived = {
            f"{number.reference} prints {number.text}"
            for number in reading.numbers
            if number.facts and number.reference not in earlier and _is_derived(number.reference)
        }
        write_text(self._file, text)
        verdict = "Mend these with edit_paper:\n" + "\n".join(faults) if faults else "The checks found no fault."
        return "\n".join([f"Saved, {reading.words} words. {verdict}", *sorted(derived)])

    async def edit_paper(self, edits: list[Edit]) -> str:
        """Replace pieces of the saved paper. Returns the same as write_paper."""
        return await self.write_paper(apply_edits(self.text, edits))

    async def find_facts(self, pattern: str) -> str:
        """List the facts whose names match a glob or contain a word, with their values."""
        return look_up(self._evidence, pattern)

    async def view_figure(self, name: str) -> Seen:
        """Look at a figure, by its name."""
        figures = self._evidence.figures
        if (figure := figures.get(name.removeprefix("fig:"))) is None:
            raise Rejected(f"There is no figure {name!r}. There are: {', '.join(figures) or 'none'}.")
        return Seen(figure.caption, several_for_model([self._run.root / figure.path], self._run.out))

    async def read_code(self, name: str) -> str:
        """Read plan.yaml, or a file of the code that ran."""
        texts = code_texts(self._run)
        if name not in texts:
            raise Rejected(f"There is no file {name!r}. There are: {', '.join(texts) or 'none'}.")
        return shorten(texts[name], 30_000)

    def coverage(self, answer: Answer) -> list[Coverage]:
        """An entry for each requirement, with only what the saved paper shows."""
        reading, evidence = read_paper(self._run, self.text), self._evidence
        facts = {name for number in reading.numbers for name in number.facts}
        placed = {*reading.figures, *reading.tables, *reading.sections}

        def is_shown(name: str) -> bool:
            fact = evidence.fact(name)
            in_a_table = name.startswith(tuple(f"{table}." for table in reading.tables))
            return name.removeprefix("fig:").removeprefix("tbl:") in placed or bool(
                fact and (in_a_table or fact.name in facts)
            )

        claimed = {item.requirement: item for item in (*coverage_of(self._run), *answer.requirements)}
        entries = (
            claimed.get(item.id, Coverage(requirement=item.id, met_by=[]))
            for item in self._run.every(Scope)[-1].brief.requirements
        )
        return [item.model_copy(update={"met_by": list(filter(is_shown, item.met_by))}) for item in entries]

    async def check(self, answer: Answer) -> None:
        if not self.text.strip():
            raise Rejected("There is no paper yet. Save it with write_paper.")
        if faults := self._faults(read_paper(self._run, self.text)):
            raise Rejected("The paper still has faults:\n" + "\n".join(faults))
        if unmet := [item.requirement for item in self.coverage(answer) if not (item.met_by or item.gap)]:
            raise Rejected(
                f"Nothing that the paper shows is named for {', '.join(unmet)}. Under `requirements`, give the facts, "
                "figures, tables or headings of the paper that meet each, or the gap if it cannot be met."
            )

    def _faults(self, reading: Reading) -> list[str]:
        evidence = self._evidence
        used = {name for number in reading.numbers for name in number.facts}
        # A study may lose its only source at stage 23, and still has its own results.
        unsound = {key for report in self._run.every(Verification) for key in report.unsound}
        citable = evidence.sources.keys() - (unsound if evidence.tables else set())
        wants = {
            f"The paper needs at least {self.min_words} words.": reading.words >= self.min_words,
            f"The venue allows at most {self._most_words} words.": reading.words <= self._most_words,
            "It needs a section called Limitations.": any("limitation" in name.lower() for name in reading.sections),
            "The abstract must say that data are synthetic.": admits_synthetic_data(self._run, reading.text),
            "It must place at least one figure.": reading.figures or not evidence.figures,
            "It must place at least one table.": reading.tables or not evidence.tables,
            "It must give its method or measure as a display equation.": "$$" in reading.text or not evidence.tables,
            "It must cite the sources that it rests on.": reading.citations or not citable,
        } | {f"It must report [[{name}.verdict]].": f"{name}.verdict" in used for name in self._hypotheses}
        lacking = [want for want, met in wants.items() if not met]
        return [f"- line {fault.line}: {fault.message}" for fault in reading.faults] + [f"- {want}" for want in lacking]


def _is_derived(reference: str) -> bool:
    return any(sign in reference.partition("|")[0] for sign in "+-*/(")
