"""Times commands on a small and a large input: python benchmarks/commands.py [--keep FOLDER] [NAME]...

A time is the CPU time of one whole command, with its start and its child processes. The Python functions and the MCP
tools run the same code. `--keep` makes the inputs once, and reuses them. sizes.py and trials.py time runs themselves.
"""

import argparse
import compileall
import itertools
import random
import shutil
import tempfile
from pathlib import Path

from startup import ROOT, lay_out, timed

from labwright.core.events import ModelCall, Notice, ToolCall, TrialEnded

SIZES = {
    "rows": (100, 1_000_000),
    "pages": (1, 60),
    "references": (10, 1_000),
    "events": (100, 100_000),
    "runs": (1, 1_000),
    "trials": (10, 2_000),
}
COMMANDS = {
    "analyze rows.csv --baseline baseline": "rows",
    "analyze rows.csv --baseline baseline --out report": "rows",
    "check paper.md --results rows.csv": "rows",
    "check pages.md --results results.csv": "pages",
    "check pages.tex --results results.csv": "pages",
    "check references.bib --offline": "references",
    "library list references.bib": "references",
    "status logged": "events",
    "status logged --spend": "events",
    "runs runs": "runs",
    "status trials": "trials",
    "verify trials": "trials",
    "compare trials trials": "trials",
}
WORDS = [
    "rolling",
    "spheres",
    "friction",
    "slope",
    "granular",
    "contact",
    "model",
    "drift",
    "scaling",
    "regime",
    "noise",
    "boundary",
    "flow",
]
noise = random.Random(1)


def rows(place: Path, count: int) -> None:
    means = itertools.cycle([("baseline", 0.8), ("ours", 0.85)])
    lines = (
        f"{name},{row // 2},{noise.gauss(mean, 0.003):.4f},{noise.random():.4f}\n"
        for row, (name, mean) in enumerate(itertools.islice(means, count))
    )
    (place / "rows.csv").write_text("condition,seed,accuracy,loss\n" + "".join(lines))


def pages(place: Path, count: int) -> None:
    """Write a manuscript of 500 words and 10 claims a page, in Markdown and in LaTeX."""
    claim = "Ours reaches an accuracy of 0.85, and baseline an accuracy of 0.80."
    prose = (" ".join(noise.choices(WORDS, k=22)).capitalize() + "." for _ in itertools.count())
    text = "\n\n".join(" ".join([*itertools.islice(prose, 4), claim]) for _ in range(5 * count))
    (place / "pages.md").write_text(text)
    (place / "pages.tex").write_text(f"\\documentclass{{article}}\n\\begin{{document}}\n{text}\n\\end{{document}}\n")


def references(place: Path, count: int) -> None:
    def word() -> str:
        return "".join(noise.choice("bdfgklmnprst") + noise.choice("aeiou") for _ in range(4))

    entries = (
        f"@article{{key{number}, title={{On {word()} {word()} in {' '.join(noise.choices(WORDS, k=3))} {word()}}}, "
        f"author={{{word().title()}, A. and {word().title()}, B.}}, journal={{Letters}}, year={1990 + number % 30}}}"
        for number in range(count)
    )
    (place / "references.bib").write_text("\n".join(entries))


def events(place: Path, count: int) -> None:
    tokens = {"input_tokens": 9, "cached_tokens": 0, "output_tokens": 9, "cost_usd": 0.01}
    some = [
        ModelCall(role="researcher", call="c", model="m", prompt="p " * 500, reply="r " * 500, seconds=1, **tokens),
        ToolCall(role="researcher", tool="read_file", input={"path": "a.py"}, result="x " * 500, seconds=1),
        Notice(text="A notice."),
        *[TrialEnded(trial="main-1", status="ok", seconds=1, data_read=[], reused=False)] * 7,
    ]
    with (shutil.copytree(place / "finished", place / "logged") / "logs/tool_calls.jsonl").open("a") as log:
        log.write("".join(f"{event.model_dump_json()}\n" for event in some) * (count // len(some)))


def runs(place: Path, count: int) -> None:
    for number in range(count):
        (folder := place / "runs" / str(number) / "deliverables").mkdir(parents=True)
        shutil.copy(place / "finished/deliverables/analysis_summary.json", folder)
        shutil.copy(place / "finished/run.json", folder.parent)


def trials(place: Path, count: int) -> None:
    (place / "code").mkdir()
    (place / "code/run.sh").write_text("""echo '{"metrics": {"time": '$(date +1%N)'}}' > results.json""")
    experiment = f"{{id: main, command: sh run.sh, seeds: {count // 2}, conditions: {{a: {{n: 1}}, b: {{n: 2}}}}}}"
    (place / "code/plan.yaml").write_text(f"question: How long?\nexperiments: [{experiment}]")
    timed("experiment code --out trials", place)


def main(scratch: Path, names: list[str]) -> None:
    compileall.compile_dir(ROOT / "src", quiet=2)
    places = [scratch / "small", scratch / "large"]
    for index, place in enumerate(places):
        if not place.exists():
            lay_out(place)
            for make in (rows, pages, references, events, runs, trials):
                make(place, SIZES[make.__name__][index])
    print("| Command | Inputs | Small | Large |\n|---|---|---|---|")
    for command, unit in COMMANDS.items():
        if not names or command.split()[0] in names:
            small, large = (timed(command, place)[0] for place in places)
            sizes = " and ".join(f"{size:,}" for size in SIZES[unit])
            print(f"| `{command}` | {sizes} {unit} | {small:.2f} s | {large:.2f} s |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        main((given.keep or Path(temporary)).resolve(), given.names)
