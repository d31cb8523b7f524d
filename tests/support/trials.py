"""Runs one experiment's trials into out/, with no stages around them."""

from pathlib import Path

from support.speed import slow

from labwright.core.event_log import EventLog
from labwright.core.settings import Settings
from labwright.experiments.plan import Plan
from labwright.experiments.runner import Lab
from labwright.sandbox import choose_sandbox


@slow
async def trials_of(experiment, settings=None, before=(), **plan):
    root, source, settings = Path("out").absolute(), Path("source"), Settings(**settings or {})
    source.mkdir(exist_ok=True)
    lab = Lab(root, root / "data", settings, await choose_sandbox(settings.sandbox), EventLog(root / "logs"))
    plan = Plan(question="Why?", experiments=[*before, {"id": "main"} | experiment], **plan)
    return await lab.run(await lab.freeze(plan, source))


def printed(trial):
    return (trial.folder(Path("out")) / "log.txt").read_text(encoding="utf-8").split()
