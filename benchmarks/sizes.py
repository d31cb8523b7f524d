"""Shows how the cost grows with the inputs, as ratios within one run: python benchmarks/sizes.py [PART]...

The parts are files, large, code and pdfs. Times are CPU seconds of Labwright and all that it starts. Linux only.
"""

import os
import statistics
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import psutil
import typst
import yaml

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.study import Study, run_study

import labwright
from labwright import api
from labwright.core import media

DONE = """echo '{"metrics": {"one": 1}}' > results.json"""
missed = []


def cpu():
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:4]) for process in family)


def report(what, value, most):
    print(f"{what}: {value:.2f} (target: at most {most})", flush=True)
    if value > most:
        missed.append(what)


def on_disk(folder):
    return sum({path.stat().st_ino: path.stat().st_size for path in folder.rglob("*") if path.is_file()}.values())


def experiment(place, command, seeds):
    """Run `place`/code as an experiment. Return its folder, its CPU time, and our own usual time for one trial."""
    plan = {"question": "How long?", "experiments": [{"id": "main", "command": f"{command}; {DONE}", "seeds": seeds}]}
    (place / "code").mkdir(parents=True, exist_ok=True)
    (place / "code/plan.yaml").write_text(yaml.safe_dump(plan))
    ends, start = [], cpu()
    root = api.new_experiment(place / "code", Path(tempfile.mkdtemp(dir=place)), [], None, jobs=1).root
    labwright.resume(root, on_event=lambda event: event.kind == "trial_ended" and ends.append(time.process_time()))
    return root, cpu() - start, statistics.median(later - end for end, later in pairwise(ends))


def files(place):
    found = {}
    for count in (2_000, 20, 20_000):
        (data := place / str(count) / "code/data").mkdir(parents=True)
        for number in range(count):
            (data / f"{number}.dat").write_text(f"{number}\n")
        found[count] = experiment(place / str(count), "cat data/0.dat", 50)
        print(f"{count:,} data files, 50 trials: {found[count][1]:.1f} s, and {1000 * found[count][2]:.1f} ms a trial")
    report("Ten times the data files, as a multiple of the time", found[20_000][1] / found[2_000][1], 11)
    few = (found[20][2] + experiment(place / "20", "cat data/0.dat", 50)[2]) / 2  # before and after, as speed drifts
    report("A trial beside 20,000 unopened files, against 20", found[20_000][2] / few, 1.3)
    records = {}
    for count in (2_000, 20_000):
        root, *_ = experiment(place / str(count), "cat data/* > /dev/null", 3)
        kept = [root / "logs/tool_calls.jsonl", *root.glob("stage-*/output.json")]
        records[count] = sum(path.stat().st_size for path in kept)
    report("The log and output.json, if trials open ten times the files", records[20_000] / records[2_000], 1.1)


def large(place):
    (place / "code/data").mkdir(parents=True)
    with (place / "code/data/scan.bin").open("wb") as file:
        file.truncate(size := 2 * 10**9)
    before = psutil.Process().io_counters().read_chars
    root, seconds, _ = experiment(place, "head -c 1 data/scan.bin", 2)
    print(f"A file of 2 GB: {seconds:.1f} s")
    report("Bytes read, as a multiple of it", (psutil.Process().io_counters().read_chars - before) / size, 1.05)
    report("The run folder, as a multiple of it", on_disk(root) / size, 0.01)


def code(place):
    _, _, small = experiment(place / "small", "true", 20)
    (place / "code").mkdir()
    for number in range(3):
        (place / f"code/weights{number}.bin").write_bytes(bytes([0, number]) * 26_000_000)
    root, seconds, each = experiment(place, "true", 20)
    print(f"Code of 156 MB, 20 trials: {seconds:.1f} s")
    report("The run folder, as a multiple of the code", on_disk(root) / on_disk(place / "code"), 1.05)
    report("A trial with that code, against one with none", each / small, 1.3)


def pdfs(place):
    parses, isolated = [], media.isolated
    media.isolated = lambda *given, **more: parses.append(given) or isolated(*given, **more)
    seconds = {}
    for count in (1, 10, 100):  # the first loads the libraries
        (papers := place / str(count) / "papers").mkdir(parents=True)
        for number in range(count):
            source = f"= Rolling down hill {number}\nA. Example, 2011\n\n#lorem({3000 + number})"
            (papers / f"{number}.pdf").write_bytes(typst.compile(source.encode()))
        start = cpu()
        run_study(study := Study(), papers.with_name("run"), papers=papers, to_stage=1)
        seconds[count] = cpu() - start
    first, start = len(parses), cpu()
    run_study(study, papers.with_name("run"), to_stage=3)
    print(f"10 and 100 PDFs: {seconds[10]:.1f} s and {seconds[100]:.1f} s. A resume: {cpu() - start:.1f} s")
    report("Ten times the PDFs, as a multiple of the time", seconds[100] / seconds[10], 11)
    report("Parses at a resume", len(parses) - first, 0)


def main():
    parts = {part.__name__: part for part in (files, large, code, pdfs)}
    with tempfile.TemporaryDirectory() as name:
        os.environ |= {"LABWRIGHT_KNOWLEDGE": "false", "LABWRIGHT_CHECK_MODEL": "false"}
        experiment(Path(name, "first"), "true", 2)  # loads the libraries
        for part in sys.argv[1:] or parts:
            parts[part](Path(name, part))
    sys.exit(f"Missed: {'; '.join(missed)}." if missed else None)


if __name__ == "__main__":
    main()
