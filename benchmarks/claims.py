"""How many faulty sentences `labwright check` catches, and how many honest ones it rejects.

    python benchmarks/claims.py                              # numbers alone
    python benchmarks/claims.py --model relay --out DIR      # then answer with `labwright relay next DIR`

Each set becomes one shuffled paper. The labels are never shown to the model.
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

from labwright.core.settings import load_settings
from labwright.core.tasks import side_by_side
from labwright.evidence.claims import ClaimReport
from labwright.evidence.claims.measured import Measured
from labwright.evidence.claims.numbers import check_numbers
from labwright.evidence.claims.passages import Passage
from labwright.evidence.claims.running import asking_in
from labwright.evidence.claims.supplied import check_with_model
from labwright.evidence.reading import read_results
from labwright.manuscripts import read_manuscript
from labwright.models import require_model

ROOT = Path(__file__).resolve().parents[1]
SETS = {"learning": ROOT.parent / "shared/data/claims", "field": ROOT / "tests/data/claims"}


@dataclass
class Paper:
    name: str
    measured: Measured
    passages: list[Passage]
    cases: list[tuple[range, dict[str, Any]]]
    """Each case with its lines."""


def make_paper(name: str, folder: Path) -> Paper:
    cases = json.loads((folder / "cases.json").read_text(encoding="utf-8"))
    random.Random(0).shuffle(cases)
    paper = Paper(name, Measured(read_results(folder / "results.csv")), [], [])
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
    async with asking_in(options.out, settings, "Do these papers agree with their results?") as ask:

        async def check(paper: Paper) -> ClaimReport:
            async def ask_about_it(label: str, **request: Any) -> Any:
                return await ask(f"{paper.name}-{label}", **request)

            return await check_with_model(ask_about_it, paper.passages, paper.measured)

        return await side_by_side(check(paper) for paper in papers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model")
    parser.add_argument("--model-url")
    parser.add_argument("--out", type=Path, help="the run folder, which --model needs")
    options = parser.parse_args()
    if options.model and not options.out:
        parser.error("--model needs --out")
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
