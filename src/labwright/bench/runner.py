"""Runs each agent on each task in a sandboxed workspace, side by side. What has finished is never run again."""

import asyncio
import glob
import json
import re
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from filelock import AsyncFileLock

from labwright.agents.command import LONGEST_ARGUMENT, agent_limits, placeholders
from labwright.agents.keys import run_agent, without_keys
from labwright.agents.mounts import AgentPermissions
from labwright.api import INPUT_FOLDERS, Inputs
from labwright.bench.agent_identity import may_have_used
from labwright.bench.agent_output import readable
from labwright.bench.agents import JUDGE_KEY, Agent
from labwright.bench.instructions import write_instructions
from labwright.bench.mounts import reach_of
from labwright.bench.tasks import Task
from labwright.bench.validation import validate
from labwright.bench.workspace import (
    AGENTS_FOLDERS,
    FORMAT_VERSION,
    INSTRUCTIONS,
    LOG,
    META,
    SCORE,
    Meta,
    Workspace,
    find_workspaces,
    trusted_folder,
    unfinished_score,
)
from labwright.core.concurrency import side_by_side
from labwright.core.env import variables
from labwright.core.errors import BadInput, RunFailed
from labwright.core.files import hash_value, read_text, write_json, write_text
from labwright.core.settings import load_settings
from labwright.llm import require_model
from labwright.sandbox import JobOutcome, Sandbox, SandboxJob, choose_sandbox, remove_tree

_UNREACHED = re.compile(r"not found|No such file|Permission denied|No module named|[Cc]an(not|'t) open")
_HINT = 'It may need a file that its sandbox does not show: list such paths under "read" in its entry.'


@dataclass(frozen=True)
class TaskAttempt:
    """One agent's attempt at one task, from the making of its workspace to the record of how it ended."""

    task: Task
    agent: Agent
    repeat: int
    reach: AgentPermissions
    seconds: float

    def __str__(self) -> str:
        return f"{self.agent.key} on {self.task.id}" + (f", repeat {self.repeat}" if self.repeat > 1 else "")

    def made(self, meta: Meta) -> bool:
        return (meta.task_id, meta.agent_key, meta.repeat) == (self.task.id, self.agent.key, self.repeat)

    def has_the_setup_of(self, meta: Meta) -> bool:
        """Whether that run had this command and these models. A new key changes neither."""
        commands = {without_keys(command, self.agent) for command in (meta.agent_cmd, self.agent.cmd)}
        return len(commands) == 1 and may_have_used(meta, self.agent.models())

    def open(self, out: Path, sandbox: Sandbox) -> Workspace:
        """Create the attempt's workspace, under a name that no other has."""
        stamp = f"{datetime.now():%Y%m%d_%H%M%S}"
        for number in count(1):
            root = out / f"{self.task.id}_{stamp}{f'_{number}' if number > 1 else ''}"
            with suppress(FileExistsError):
                trusted_folder(root).mkdir()
                if not root.exists():
                    break
                trusted_folder(root).rmdir()
        meta = Meta(
            task_id=self.task.id,
            run_id=root.name,
            timestamp=stamp,
            status="running",
            workspace=str(root),
            agent_name=self.agent.label,
            agent_cmd=without_keys(self.agent.cmd, self.agent),
            format_version=FORMAT_VERSION,
            agent_key=self.agent.key,
            agent_models=self.agent.models(),
            repeat=self.repeat,
            task_path=str(self.task.path),
            sandbox=sandbox.name,
        )
        inputs = [name for name in INPUT_FOLDERS if any((self.task.path / name).glob("*"))]
        for folder in (trusted_folder(root), root):
            write_json(folder / META, meta)
            write_text(folder / INSTRUCTIONS, write_instructions(self.task, root, inputs, self.seconds))
        for name in AGENTS_FOLDERS:
            (root / name).mkdir(parents=True)
        return Workspace(root, meta)

    async def run(self, workspace: Workspace, sandbox: Sandbox) -> None:
        root, meta = workspace.root, workspace.meta
        job = SandboxJob(
            command=self.agent.script,
            folder=root,
            log=workspace.log_file,
            limits=agent_limits(self.seconds),
            inputs={name: trusted_folder(root) / name for name in INPUT_FOLDERS},
            readable=[*self.reach.readable, root / INSTRUCTIONS, root / META],
            variables=self.reach.variables | placeholders(root, root / INSTRUCTIONS),
            access=self.reach.access,
        )
        meta.status, meta.stopped, meta.error = "failed", True, "It was stopped before it had finished."
        try:
            inputs = Inputs()
            for name in INPUT_FOLDERS:
                inputs.add(name, [self.task.path / name], required=False)
                (trusted_folder(root) / name).mkdir(parents=True, exist_ok=True)
            inputs.copy(trusted_folder(root))
            _record_outcome(await run_agent(sandbox, job, self.agent), workspace)
        except OSError as error:
            raise RunFailed(f"The workspace {root} could not be filled: {error}.") from error
        finally:
            _restore_trusted_files(workspace)


def _record_outcome(outcome: JobOutcome, workspace: Workspace) -> None:
    meta, log = workspace.meta, read_text(workspace.log_file)
    meta.stopped, meta.exit_code, meta.duration_seconds = False, outcome.exit_code, round(outcome.seconds, 2)
    meta.model, meta.cost_usd = _reported_model_and_cost(log)
    meta.error = outcome.reason or (None if workspace.report else "The agent left no report.")
    meta.status = "failed" if meta.error else "completed"
    if meta.error and (last := " ".join(readable(log.strip().rpartition("\n")[2]).split())[-400:]):
        meta.error += f" Its last line: {last}" + (f" {_HINT}" if _UNREACHED.search(last) else "")


def _reported_model_and_cost(log: str) -> tuple[str, float | None]:
    """Find the first model and the last cost that the agent printed, as JSON or as a line `model: X`."""
    model = re.search(r'(?:^model: *|"model": *")([\w.:/@-]{1,100})', log, re.MULTILINE)
    costs = re.findall(r'"(?:total_cost_usd|cost_usd|costUsd)": *((?:0|[1-9]\d{0,8})(?:\.\d+)?(?:e-\d+)?|null)', log)
    return model[1] if model else "", json.loads(costs[-1]) if costs else None


def _restore_trusted_files(workspace: Workspace) -> None:
    """Move the trusted files into the workspace, over whatever the agent left under their names.

    A crash leaves the workspace unfinished.
    """
    root, kept = workspace.root, trusted_folder(workspace.root)
    remove_tree(unfinished_score(root / SCORE))
    for name in (SCORE, LOG, INSTRUCTIONS, *INPUT_FOLDERS, META):
        remove_tree(root / name)
        if name not in (SCORE, META) and (kept / name).exists():
            (kept / name).rename(root / name)
    write_json(root / META, workspace.meta)
    remove_tree(kept)


async def run_benchmark(
    tasks: Sequence[Task],
    agents: Sequence[Agent],
    out: Path,
    *,
    repeats: int,
    jobs: int,
    seconds: float,
    say: Callable[[str], None],
    hidden: Sequence[Path] = (),
) -> list[Workspace]:
    """Run tasks × agents × repeats under `out`, and return their workspaces.

    Cancelling it ends every agent's processes. Their workspaces are replaced when it is run again.
    """
    tasks, out = list({task.path: task for task in tasks}.values()), out.resolve()
    _require_runnable(tasks, agents, out)
    reaches = {agent.key: reach_of(agent, tasks, out, hidden) for agent in agents}
    settings = load_settings({})
    sandbox = await choose_sandbox(settings.sandbox, settings.image)
    try:
        (out / ".locks").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"The folder {out} cannot be made: {error.strerror}.") from error
    for warning in _warnings(tasks, agents, sandbox):
        say(f"Warning: {warning}")
    attempts = [
        TaskAttempt(task, agent, repeat, reaches[agent.key], seconds)
        for repeat in range(1, repeats + 1)
        for task in tasks
        for agent in agents
    ]
    slots, ended = asyncio.Semaphore(jobs), iter(range(1, len(attempts) + 1))

    async def obtain(attempt: TaskAttempt) -> Workspace:
        lock = out / ".locks" / hash_value([attempt.task.id, attempt.agent.key, attempt.repeat])[:16]
        async with slots, AsyncFileLock(lock):
            if workspace := _finished_workspace(attempt, out):
                when = "earlier (delete its workspace to run it again)"
            else:
                workspace = attempt.open(out, sandbox)
                say(f"Started {attempt} in {workspace.root}")
                await attempt.run(workspace, sandbox)
                when = f"after {workspace.meta.duration_seconds:.0f} s"
        say(f"[{next(ended)}/{len(attempts)}] {attempt}: {workspace.meta.status} {when}. {workspace.meta.error or ''}")
        return workspace

    return await side_by_side(map(obtain, attempts))


def _finished_workspace(attempt: TaskAttempt, out: Path) -> Workspace | None:
    """Find the finished workspace of an attempt, if any, and delete those that were stopped or abandoned.

    The caller holds the attempt's lock, so a workspace that says "running" was abandoned.
    """
    for folder in filter(Path.is_dir, sorted(out.glob(f"{glob.escape(attempt.task.id)}_*"))):
        for workspace in find_workspaces(folder):
            if not attempt.made(workspace.meta):
                continue
            if workspace.meta.status == "running" or workspace.meta.stopped:
                remove_tree(workspace.root)
                remove_tree(trusted_folder(workspace.root))
            elif attempt.has_the_setup_of(workspace.meta):
                return workspace
    return None


def _require_runnable(tasks: Sequence[Task], agents: Sequence[Agent], out: Path) -> None:
    first: dict[str, Task] = {}
    for task in tasks:
        if first.setdefault(task.id, task) is not task:
            raise BadInput(f"{task.path} and {first[task.id].path} have the same id, {task.id}.", "Run them apart.")
        if out.is_relative_to(task.path):
            raise BadInput(f"{out} lies inside the task {task.id}.", "Choose another --out.")
        too_long = len(f"{task.text}{task.requirements}".encode()) > LONGEST_ARGUMENT or "\0" in task.text
        if too_long and (agent := next((agent for agent in agents if agent.takes_argument), None)):
            raise BadInput(
                f"The text of {task.id} is too long for one argument, or holds a null character.",
                f"Give the agent {agent.key} <PROMPT_FILE> or standard input in place of <PROMPT>.",
            )
    # A failed run is never repeated, so one that could only fail should not start.
    if any(agent.is_labwright and "model" not in agent.cmd.lower() for agent in agents):
        try:
            require_model(load_settings({}))
        except BadInput as error:
            raise BadInput(error.cause, "Set LABWRIGHT_MODEL, or a provider's key; see docs/models.md.") from error
    if Path(tempfile.gettempdir()).resolve().is_relative_to(out):
        raise BadInput(f"{out} is hidden from agents, so it cannot hold the temporary folder.", "Choose another --out.")


def _warnings(tasks: Sequence[Task], agents: Sequence[Agent], sandbox: Sandbox) -> list[str]:
    warnings = [fault.message for task in tasks for fault in validate(task.path) if fault.is_error]
    if sandbox.name == "none":
        warnings.append("Agents run without a sandbox, as the settings ask. They can read the answer keys.")
    if JUDGE_KEY not in variables():
        warnings += [
            f"The agent {agent.key} gets OPENAI_API_KEY, which the judge would use too. Give the judge {JUDGE_KEY}."
            for agent in agents
            if "OPENAI_API_KEY" in agent.variables()
        ]
    return warnings
