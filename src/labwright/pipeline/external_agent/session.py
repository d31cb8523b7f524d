"""Prepares the agent's workspace, runs its sessions in the sandbox, and records each."""

import os
from pathlib import Path

from labwright.agents.command import LONGEST_ARGUMENT, Client, agent_limits, placeholders
from labwright.agents.mounts import permissions_for
from labwright.agents.session import SessionEnding, follow
from labwright.agents.stream import AgentStep
from labwright.core.events import ModelCall, RoleEnded, RoleStarted, ToolCall
from labwright.core.files import read_text, write_bytes, write_json, write_text
from labwright.core.run_folder import Visit
from labwright.experiments.environment import Environment
from labwright.experiments.frozen_code import code_files, copy_files, unshare_large_files
from labwright.fields.experiment_modes import Mode
from labwright.fields.skills import FILE as SKILL_FILE
from labwright.pipeline.external_agent.config import search_path
from labwright.pipeline.intake.credentials import Secrets
from labwright.pipeline.prompts import shorten
from labwright.pipeline.run import Run
from labwright.sandbox import SandboxJob, collect

WORKSPACE = "workspace"
ROLE = "experimentalist"
# Where Claude Code, and Codex and others, look for a project's skills.
SKILL_PLACES = (".claude/skills", ".agents/skills")


def find_skills(run: Run, mode: Mode) -> dict[str, Path]:
    found = [file.parent for folder in mode.skills for file in sorted(folder.rglob(SKILL_FILE))]
    folders = [*run.field.skill_folders(run.root), *found] if mode.install_skills else []
    return {folder.name: folder for folder in folders}


async def open_workspace(run: Run, skills: dict[str, Path]) -> Path:
    """Return the agent's workspace: the last one on a rerun, or a new one with the user's code and skills."""
    workspace = run.out / WORKSPACE
    last = run.folder.path(Visit(stage=run.visit.stage, version=run.visit.version - 1)) / WORKSPACE
    if not workspace.exists() and run.feedback and last.exists():
        last.rename(workspace)
    if not workspace.exists():
        fresh = (await run.lab()).scratch() / WORKSPACE
        copy_files(code_files(run.folder.inputs / "code") if run.given("code") else {}, fresh)
        for name, folder in skills.items():
            for place in SKILL_PLACES:
                _install(folder.resolve(), fresh / place / name)
        fresh.rename(workspace)
    unshare_large_files(workspace)
    return workspace


def _install(skill: Path, destination: Path) -> None:
    """Copy a skill's folder, with any secret in it masked."""
    collect(skill, destination)
    secrets = Secrets()
    for copy in filter(Path.is_file, list(destination.rglob("*"))):
        if secrets.are_in(original := skill / copy.relative_to(destination)):
            copy.unlink()
            secrets.copy_masked(original, copy)


def last_ending(run: Run) -> SessionEnding | None:
    """Return how this visit's latest session ended, or None if there was none or it was interrupted."""
    file = run.out / f"session-{_session_count(run)}" / "ending.json"
    return SessionEnding.model_validate_json(file.read_bytes()) if file.exists() else None


def last_log_line(run: Run) -> str:
    log = read_text(run.out / f"session-{_session_count(run)}" / "log.txt")
    return " ".join(log.strip().rpartition("\n")[2].split())[-300:]


async def run_session(run: Run, mode: Mode, client: Client, prompt: str, environment: Environment) -> SessionEnding:
    folder = run.out / f"session-{_session_count(run) + 1}"
    write_text(folder / "prompt.md", prompt)
    job = await _job(run, mode, client, folder / "prompt.md", environment)
    name = f"{run.stage:02}-{run.stage.name}/v{run.visit.version}/{folder.name}"

    def note(step: AgentStep) -> None:
        run.log.emit(ToolCall(role=ROLE, tool=step.tool, input=step.input, result="", seconds=0))

    run.say(f"The agent starts, with up to {mode.max_turns} turns and {mode.timeout_sec:g} s.")
    with run.log.under(RoleStarted(role=ROLE, conversation=name)):
        try:
            ending = await follow((await run.lab()).sandbox, job, client, mode.max_turns, note)
        finally:
            write_bytes(folder / "log.txt", job.log.read_bytes())
        write_json(folder / "ending.json", ending)
        run.log.emit(
            ModelCall(
                role=ROLE,
                call=name,
                model=credit(client, ending),
                prompt=prompt,
                reply=shorten(read_text(folder / "log.txt"), 4000),
                input_tokens=None,
                cached_tokens=None,
                output_tokens=None,
                cost_usd=ending.cost_usd,
                seconds=ending.seconds,
            )
        )
        run.log.emit(RoleEnded(role=ROLE, conversation=name))
    return ending


def credit(client: Client, ending: SessionEnding) -> str:
    return (client.label or "an unnamed agent") + (f" ({ending.model})" if ending.model else "")


def _session_count(run: Run) -> int:
    return len(list(run.out.glob("session-*")))


async def _job(run: Run, mode: Mode, client: Client, prompt: Path, environment: Environment) -> SandboxJob:
    lab, workspace = await run.lab(), run.out / WORKSPACE
    scratch, readable = lab.scratch(), [prompt, *environment.readable]
    if client.takes_argument and prompt.stat().st_size > LONGEST_ARGUMENT:
        write_text(scratch / "pointer.md", f"Your task is too long to stand here. Read all of this file:\n{prompt}")
        prompt = scratch / "pointer.md"
    search = search_path()
    if run.settings.agent_toolchain:
        search.insert(0, str(Path(run.settings.agent_toolchain, "bin")))
    permissions = permissions_for(client, search, hidden=[run.root])
    # `python` is the one that our rerun will use.
    path = os.pathsep.join([str(environment.folder / "bin"), permissions.variables["PATH"]])
    return SandboxJob(
        command=client.script,
        folder=workspace,
        log=scratch / "log.txt",
        limits=agent_limits(mode.timeout_sec),
        inputs=lab.data_input(),
        readable=[*permissions.readable, *readable, prompt],
        hidden=environment.hidden,
        variables=environment.variables(lab.cores)
        | permissions.variables
        | placeholders(workspace, prompt)
        | {"PATH": path},
        access=permissions.access,
    )
