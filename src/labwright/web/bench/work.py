"""The actions of a job's process on a benchmark run: running its agent, and scoring it."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from labwright.bench.agents import choose_agents
from labwright.bench.labwright_agent import RUN_FOLDER
from labwright.bench.runner import run_benchmark
from labwright.bench.scoring.judge import choose_judge, judging
from labwright.bench.scoring.scorer import SubmissionScorer
from labwright.bench.tasks import load_task
from labwright.core.env import PREFIX
from labwright.core.errors import BadInput, RunFailed
from labwright.core.event_log import read_events, read_spend
from labwright.core.events import Charge, Event
from labwright.core.files import write_json
from labwright.web.bench.failures import agents_failure, judges_failure
from labwright.web.bench.folder import BUILT_IN_AGENTS, JUDGE, SPEND, spend_of, workspace_of
from labwright.web.errors import web_errors

_METER_SECONDS = 2


async def run(
    folder: Path,
    ceiling_usd: float | None,
    task: str,
    agent: str,
    file: str | None,
    seconds: float,
    hidden: list[str],
    own_key: bool = True,
) -> None:
    """Run an agent on a task in the run's folder. One that was cut off begins anew, with the rest of the budget."""
    meter = _Meter(folder)
    if ceiling_usd is not None:
        os.environ[f"{PREFIX}BUDGET"] = str(max(ceiling_usd - meter.before.priced_usd, 0))
    with web_errors(folder):
        agents = choose_agents([agent], Path(file) if file else None)
        # What an outside agent leaves under our names is only its own word.
        metering = asyncio.create_task(meter.follow()) if agent in BUILT_IN_AGENTS else None
        try:
            kept = list(map(Path, hidden))
            [workspace] = await run_benchmark(
                [load_task(task)], agents, folder, repeats=1, jobs=1, seconds=seconds, say=lambda _: None, hidden=kept
            )
        finally:
            if metering:
                metering.cancel()
                meter.read()
    if metering and workspace.meta.status == "failed" and (failure := agents_failure(workspace.root, own_key)):
        raise RunFailed(failure)


class _Meter:
    """Adds what our agent's own log has counted to the run's spend, which outlives a replaced workspace."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.before, self._earlier = folder, spend_of(folder), set(folder.glob("[!.]*"))

    async def follow(self) -> None:
        while True:
            await asyncio.sleep(_METER_SECONDS)
            self.read()

    def read(self) -> None:
        spend = self.before.model_copy()
        with suppress(BadInput, OSError):
            for root in set(self.folder.glob("[!.]*")) - self._earlier:
                for event in read_events(root / RUN_FOLDER / "logs"):
                    if isinstance(event, Charge):
                        spend.add(event)
            write_json(self.folder / SPEND, spend)


async def score(
    folder: Path, ceiling_usd: float | None, task: str, charged: bool, own_key: bool = True, may_choose: bool = False
) -> None:
    """Judge the run's workspace. `charged` says that the judge is the user's own model, and not the server's."""
    spend = spend_of(folder)

    def count(event: Event) -> None:
        if isinstance(event, Charge):
            spend.add(event)
            write_json(folder / SPEND, spend)

    if charged and ceiling_usd is not None:  # the judge's budget covers its earlier passes too
        left = max(ceiling_usd - spend.priced_usd, 0)
        os.environ[f"{PREFIX}BUDGET"] = str(read_spend(folder / JUDGE / "logs").priced_usd + left)
    with web_errors(folder, again="score it again", own_key=own_key):
        workspace = workspace_of(folder)
        assert workspace, "only a run that has finished is scored"
        async with judging(folder / JUDGE, choose_judge(), count if charged else None) as judge:
            await SubmissionScorer(judge, retry_audit=True).workspace(workspace, load_task(task))
    if judge.failures:
        raise RunFailed(judges_failure(judge.failures[0], folder, own_key, may_choose))
