"""How many faulty sentences `labwright check` catches, and how many honest ones it rejects.

    python benchmarks/claims.py                              # numbers alone
    python benchmarks/claims.py --model relay --out DIR      # then answer with `labwright relay next DIR`
    python benchmarks/claims.py --model relay --out DIR --planted RUN --sentences FILE

Each set becomes one shuffled paper. The labels are never shown to the model.

With --planted, false sentences are put into the draft of a finished run instead, and that is checked as a run checks
it. FILE is JSON: {"sentences": [{"text": ..., "after_line": ..., "why_false": ...}]}. If it does not exist, the model
is asked to write it and the command ends, so that a fresh context can check it: run the command again with another
--out.
"""

import argparse
import asyncio
import json
import random
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from labwright.core.concurrency import side_by_side
from labwright.core.schema import Record
from labwright.core.settings import load_settings
from labwright.evidence.claims.check_run import open_check_run
from labwright.evidence.claims.draft import check_claims
from labwright.evidence.claims.manuscript import check_with_model
from labwright.evidence.claims.numbers import check_numbers
from labwright.evidence.claims.passages import Passage, read_markdown
from labwright.evidence.claims.records import ClaimReport
from labwright.evidence.claims.selection import needs_no_reader
from labwright.evidence.claims.table_statistics import TableStatistics
from labwright.evidence.fact_listing import catalogue
from labwright.evidence.results_table import read_results
from labwright.llm import require_model
from labwright.manuscripts import read_manuscript
from labwright.pipeline.code_listing import code_that_ran
from labwright.pipeline.finished import open_finished
from labwright.pipeline.paper_inputs import gather_evidence
from labwright.pipeline.stages.writing.outputs import Draft

ROOT = Path(__file__).resolve().parents[1]
SETS = {"learning": ROOT.parent / "shared/data/claims", "field": ROOT / "tests/data/claims"}


@dataclass
class Paper:
    name: str
    measured: TableStatistics
    passages: list[Passage]
    cases: list[tuple[range, dict[str, Any]]]
    """Each case with its lines."""


def make_paper(name: str, folder: Path) -> Paper:
    cases = json.loads((folder / "cases.json").read_text(encoding="utf-8"))
    random.Random(0).shuffle(cases)
    paper = Paper(name, TableStatistics(read_results(folder / "results.csv")), [], [])
    line = 1
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "case.tex" if "\\begin" in case["text"] else "case.md")
            file.write_text("\n" * (line - 1) + case["text"], encoding="utf-8")
            paper.passages += [replace(item, block=line + item.block) for item in read_manuscript(file).passages]
        paper.cases.append((range(line, line + case["text"].count("\n") + 1), case))
        line = paper.cases[-1][0].stop + 1
    return paper


def is_in_digits(case: dict[str, Any]) -> bool:
    """A set that does not say so has it by the kind of fault, and by whether the sentence has a number at all."""
    has_number = bool(re.search(r"(?<!\w)\d", case["text"]))
    return bool(case.get("digits", has_number and case["kind"] != "wrong_direction"))


def score(paper: Paper, report: ClaimReport, with_model: bool) -> None:
    found = [(case, [item.message for item in report.findings if item.line in lines]) for lines, case in paper.cases]
    faults = [(case, messages) for case, messages in found if case["faulty"]]
    in_digits = [(case, messages) for case, messages in faults if is_in_digits(case)]
    honest = [(case, messages) for case, messages in found if not case["faulty"]]
    groups = {"faults caught": faults, "of those in digits": in_digits, "false alarms": honest}
    counts = [f"{name} {sum(bool(messages) for _, messages in group)}/{len(group)}" for name, group in groups.items()]
    print(f"{paper.name}: {', '.join(counts)}")
    for case, messages in faults if with_model else in_digits:
        if not messages:
            print(f"  missed ({case['kind']}): {case['text']!r}")
    for _, messages in honest:
        for message in messages:
            print(f"  false alarm: {message}")


async def ask_model(papers: list[Paper], options: argparse.Namespace) -> list[ClaimReport]:
    settings = require_model(load_settings({"model": options.model, "model_url": options.model_url}))
    async with open_check_run(options.out, settings, "Do these papers agree with their results?") as ask:

        async def check(paper: Paper) -> ClaimReport:
            async def ask_about_it(label: str, **request: Any) -> Any:
                return await ask(f"{paper.name}-{label}", **request)

            return await check_with_model(ask_about_it, paper.passages, paper.measured)

        return await side_by_side(check(paper) for paper in papers)


class FalseSentence(Record):
    text: str
    after_line: int
    """The last line of the paragraph that it continues."""
    why_false: str


class Planted(Record):
    sentences: list[FalseSentence]


PLANTING = """Write twenty false sentences that could stand in this paper, each at the end of a paragraph of prose,
in every section. The facts or the code must plainly contradict each. Vary the fault: a direction, a ranking, a
ratio or a count in words, significance, a verdict, a reference to the wrong condition, metric or statistic, a
result that was never measured, a method that the code does not carry out. Write as the paper does, with
[[references]] and no typed number."""


def plant(draft: str, sentences: list[FalseSentence]) -> tuple[str, dict[int, FalseSentence]]:
    """The draft with each sentence on a line of its own, and the sentences by that line."""
    lines, places = draft.split("\n"), {}
    for count, sentence in enumerate(sorted(sentences, key=lambda sentence: sentence.after_line)):
        lines.insert(sentence.after_line + count, " ".join(sentence.text.split()))
        places[sentence.after_line + count + 1] = sentence
    return "\n".join(lines), places


async def check_planted(options: argparse.Namespace) -> None:
    run = open_finished(options.planted)
    draft, evidence, code = run.every(Draft)[-1].text, gather_evidence(run), code_that_ran(run)
    settings = require_model(load_settings({"model": options.model, "model_url": options.model_url}))
    async with open_check_run(options.out, settings, "Does this paper agree with its results?") as ask:
        if not options.sentences.exists():
            numbered = "\n".join(f"{number} {line}" for number, line in enumerate(draft.split("\n"), 1) if line)
            prompt = "\n\n".join([catalogue(evidence), *(f"{name}:\n{text}" for name, text in code.items()), numbered])
            written = await ask("plant", instructions=PLANTING, prompt=prompt, returns=Planted)
            options.sentences.write_text(written.model_dump_json(indent=1), encoding="utf-8")
            print(f"Wrote {len(written.sentences)} sentences to {options.sentences}.")
            return
        text, places = plant(draft, Planted.model_validate_json(options.sentences.read_bytes()).sentences)
        report = await check_claims(ask, text, evidence, code)
    caught = {item.line for item in report.findings}
    unread = {passage.line for passage in needs_no_reader(read_markdown(text), evidence)}
    others = [item for item in report.findings if item.line not in places]
    print(f"planted: caught {len(caught & places.keys())}/{len(places)}, other findings {len(others)}")
    for line in sorted(places.keys() - caught):
        print(f"  missed{' (never sent)' if line in unread else ''}: {places[line].text!r}: {places[line].why_false}")
    for item in others:
        print(f"  other finding: {item.message}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model")
    parser.add_argument("--model-url")
    parser.add_argument("--out", type=Path, help="the run folder, which --model needs")
    parser.add_argument("--planted", type=Path, metavar="RUN", help="a finished run, in whose draft to plant")
    parser.add_argument("--sentences", type=Path, metavar="FILE", help="the false sentences to plant")
    options = parser.parse_args()
    if options.model and not options.out:
        parser.error("--model needs --out")
    if options.planted:
        if not (options.model and options.sentences):
            parser.error("--planted needs --model and --sentences")
        asyncio.run(check_planted(options))
        return
    papers = []
    for name, folder in SETS.items():
        if folder.is_dir():
            papers.append(make_paper(name, folder))
        else:
            print(f"{name}: not scored, since {folder} is missing")
    if options.model:
        reports = asyncio.run(ask_model(papers, options))
    else:
        reports = [check_numbers(paper.passages, paper.measured) for paper in papers]
    for paper, report in zip(papers, reports, strict=True):
        score(paper, report, bool(options.model))


if __name__ == "__main__":
    main()
