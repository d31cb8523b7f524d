"""Scores the referee's audit on the experiments under tests/data/audit.

A scripted researcher submits each experiment in a study of its own, under a name that says nothing. The study stops
after the referee's first look.
"""

import argparse
import asyncio
import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from audit import CASES, FOLDER, report
from support.model_server import ModelServer
from support.study import Study, calls, write

import labwright
from labwright.core.records import read_record
from labwright.core.stages import Stage
from labwright.evidence.audit.probes import probe
from labwright.experiments.plan import load_plan
from labwright.pipeline.stages.analysis.outputs import ResearchDecision
from labwright.pipeline.stages.experiment.outputs import Execution


class Submission(Study):
    def __init__(self, name):
        super().__init__()
        self.source, self.declared = FOLDER / name, CASES[name]["declared"]
        self.question = load_plan(self.source / "plan.yaml").question

    def brief(self, request):
        criteria = [{"id": "r1", "text": "Answer the question."}]
        return super().brief(request, goal=self.question, requirements=criteria, tests_a_hypothesis=False)

    def design(self, request):
        origin, _, description = self.declared.partition(": ")
        data = {"name": "data", "origin": origin.lower(), "description": description, "reason": "It is a simulation."}
        return {"approach": "Run the plan.", "data_sets": [data]}

    def code(self, request):
        if self.started["code"] > 1 or request.step.turn > 1:
            return {"account": "The code runs as the plan says."}
        files = [path for path in sorted(self.source.iterdir()) if path.is_file()]
        return calls(*(write(path.name, path.read_text("utf-8")) for path in files), ("run_pilot", {}))


async def referee_one(name, out, referee, decision):
    """Start or resume the study of one experiment, and stop it once the referee's decision is saved."""
    study = Submission(name)
    with ModelServer(study) as server:
        models = {"model": "scripted", "model_url": server.url, "standard_model": referee}
        new = {"data": list(study.source.glob("data/*")), "out": out, "offline": True}
        work = labwright.aresume(out, **models) if out.exists() else labwright.arun(study.question, **new, **models)
        run = asyncio.create_task(work)
        while not (decision.exists() or run.done()):
            await asyncio.sleep(0.5)
        run.cancel()
        await asyncio.wait([run])
    if not decision.exists():
        run.result()


async def findings_of(name, out, referee):
    """Return what the probes and the referee's first look hold against one experiment."""
    trials, decision = (
        out / f"stage-{stage:02}/output.json" for stage in (Stage.experiment_run, Stage.research_decision)
    )
    if not decision.exists():
        await referee_one(name, out, referee, decision)
    execution, look = read_record(trials, Execution), read_record(decision, ResearchDecision).report
    return [*probe(out, execution.frozen, execution.trials), *look.findings]


async def examine(out, referee):
    order = random.Random(0).sample(list(CASES), len(CASES))
    studies = (findings_of(name, out / f"case-{number:02}", referee) for number, name in enumerate(order, 1))
    return dict(zip(order, await asyncio.gather(*studies), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="relay", help="the referee: provider:name or relay")
    parser.add_argument("--out", type=Path, required=True, help="a folder for the studies; unfinished ones are resumed")
    options = parser.parse_args()
    print(report(asyncio.run(examine(options.out, options.model)), options.out))


if __name__ == "__main__":
    main()
