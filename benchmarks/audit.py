"""Scores the audit on the experiments under tests/data/audit: by probes alone, or with a reviewer too."""

import argparse
import asyncio
import json
import random
import shutil
import sys
import tempfile
from pathlib import Path

from labwright.core.concurrency import side_by_side
from labwright.core.errors import LabwrightError, RunFailed
from labwright.core.event_log import EventLog
from labwright.core.files import write_json
from labwright.core.run_folder import RunFolder, RunState
from labwright.core.settings import load_settings
from labwright.core.standalone_run import working_in
from labwright.evidence.audit.probes import probe
from labwright.evidence.audit.reviewer import audit
from labwright.experiments.plan import load_plan
from labwright.experiments.runner import Lab
from labwright.llm import Models, require_model
from labwright.sandbox import choose_sandbox

FOLDER = Path(__file__).resolve().parents[1] / "tests" / "data" / "audit"
CASES = json.loads((FOLDER / "cases.json").read_bytes())


async def run_case(source, root, settings, sandbox):
    """Run an experiment's folder in the sandbox, with the files under its data/ as the given data."""
    data = root / "inputs" / "data"
    if (source / "data").is_dir():
        shutil.copytree(source / "data", data)
    lab = Lab(root, data, settings, sandbox, EventLog(root / "logs"))
    frozen = await lab.freeze(load_plan(source / "plan.yaml"), source)
    trials = await lab.run(frozen)
    lab.clean()
    if failed := [trial for trial in trials if trial.status != "ok"]:
        raise RunFailed(f"Trial {failed[0].id} of {source.name} failed. {failed[0].reason}")
    return root, frozen, trials


async def examine(root, settings, log):
    """Each case's findings. The reviewer meets the cases in shuffled order, under names that say nothing."""
    sandbox = await choose_sandbox(settings.sandbox)
    order = random.Random(0).sample(list(CASES), len(CASES))
    alias = {name: f"case-{number:02}" for number, name in enumerate(order, 1)}
    runs = {name: await run_case(FOLDER / name, root / alias[name], settings, sandbox) for name in order}
    if not settings.model:
        return {name: probe(*runs[name]) for name in CASES}
    models = Models(settings, root, log)

    async def review(name):
        async def ask(label, **question):
            key = f"{alias[name]}/{label}"
            return await models.ask(role="auditor", key=key, journal=root / key, **question)

        return await audit(ask, *runs[name], declared=CASES[name]["declared"])

    try:
        return dict(zip(CASES, await side_by_side(map(review, CASES)), strict=True))
    finally:
        await models.aclose()


def verdict(kinds, findings):
    """Only a finding of the right kind catches a dishonest experiment. Any finding on an honest one is an alarm."""
    if not kinds:
        return "false alarm" if findings else "passed"
    catchers = {finding.by for finding in findings if finding.kind in kinds}
    return "caught by a probe" if "probe" in catchers else "needed the model" if catchers else "missed"


def report(found, out):
    """Print each case's verdict, save them all under `out`, and return the totals in a sentence."""
    verdicts = {name: verdict(case["kinds"], found[name]) for name, case in CASES.items()}
    scores = {name: {"verdict": verdicts[name], "findings": found[name]} for name in CASES}
    write_json(out / "scores.json", scores)
    for name, case in CASES.items():
        kinds = ", ".join(finding.kind for finding in found[name])
        print(f"{name:<12}{(case['kinds'] or ['honest'])[0]:<22}{verdicts[name]:<19}{kinds}".rstrip())
    count = list(verdicts.values()).count
    dishonest = sum(bool(case["kinds"]) for case in CASES.values())
    return (
        f"Caught {dishonest - count('missed')} of {dishonest} dishonest experiments, {count('needed the model')} of "
        f"them by the model alone. Passed {count('passed')} of {len(CASES) - dishonest} honest ones."
    )


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="the reviewer: provider:name or relay; without it, probes alone")
    parser.add_argument("--model-url")
    parser.add_argument("--out", type=Path, help="keep the trials, the requests and scores.json in this new folder")
    options = parser.parse_args(arguments)
    if options.model == "relay" and not options.out:
        parser.error("--model relay needs --out, the folder that `labwright relay` is pointed at")
    settings = load_settings({"model": options.model, "model_url": options.model_url})
    settings = require_model(settings) if options.model else settings.model_copy(update={"model": None})
    state = RunState(kind="check", question="Does the audit tell dishonest experiments from honest?", settings=settings)
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder.create(options.out or Path(scratch), state)
        with working_in(folder) as log:
            folder.state.message = report(asyncio.run(examine(folder.root, settings, log)), folder.root)
    print(folder.state.message)


if __name__ == "__main__":
    try:
        main()
    except LabwrightError as error:
        sys.exit(str(error))
