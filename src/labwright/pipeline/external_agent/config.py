"""Builds the outside agent's configuration from the settings and the experiment mode."""

import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from pydantic import TypeAdapter

from labwright.agents.command import CLIENTS, Client
from labwright.agents.mounts import installation, lent_paths, programs_of
from labwright.core.errors import BadInput
from labwright.core.settings import Settings
from labwright.fields.experiment_modes import OWN_LOOP, Mode, find_mode
from labwright.llm.model_choice import ACP, acp_command


def settle_mode(settings: Settings, offered: Mapping[str, Mode]) -> Settings:
    """Check that a new run's experiment mode can run here, and return the settings with absolute paths."""
    name = settings.experiment_mode
    if name == OWN_LOOP:
        return settings
    configure_agent(settings, offered)
    toolchain = settings.agent_toolchain
    return settings.changed(
        {
            "experiment_mode": _absolute(name) if name.lower().endswith((".yaml", ".yml")) else name,
            "agent_toolchain": toolchain and _absolute(toolchain),
            "max_iterations": 1,  # there is no further round, so the first has the whole error budget
        }
    )


def configure_agent(settings: Settings, offered: Mapping[str, Mode]) -> tuple[Mode, Client]:
    """Return the experiment mode with the user's limits and toolchain, and its agent. Nothing is started."""
    mode = find_mode(settings.experiment_mode, offered).model_copy(deep=True)
    if lack := mode.lacks(settings):
        raise BadInput(f"The experiment mode {settings.experiment_mode} cannot run. {lack}", "See docs/extending.md.")
    mode.timeout_sec = settings.agent_seconds or mode.timeout_sec
    mode.max_turns = settings.agent_turns or mode.max_turns
    if settings.agent_toolchain:
        if not (toolchain := Path(_absolute(settings.agent_toolchain))).is_dir():
            raise BadInput(f"The setting agent_toolchain names {toolchain}, which is not a folder.")
        mode.skills.append(toolchain)
    client = _client(mode, settings.agent)
    client.cmd = client.cmd.replace("<MAX_TURNS>", str(mode.max_turns))
    client.env += mode.env
    client.read += [_home_relative(path) for path in (*mode.read, *mode.skills)]
    lent_paths(client, client.read)  # raises if one does not exist
    if not any(programs_of(client.cmd, os.pathsep.join(search_path()))):
        raise BadInput(f"The agent's command starts no program that is installed here: {client.cmd}")
    return mode, client


def search_path() -> list[str]:
    return [*os.get_exec_path(), str(Path(sys.executable).parent)]


def _client(mode: Mode, name: str | None) -> Client:
    """Return the agent to run: the mode's own command, for which its instructions are written, or the named one."""
    if mode.command or not name:
        return Client(key="of this mode", label=mode.credit, cmd=mode.command)
    clients = TypeAdapter(dict[str, Client]).validate_json(CLIENTS.read_bytes())
    if name.startswith(ACP):
        words = acp_command(name)
        programs = list(programs_of(shlex.join(words), os.defpath))
        # The last is the script, if an interpreter comes first.
        known = clients.get(name.removeprefix(ACP)) or Client(cmd=name, label=[Path(words[0]), *programs][-1].name)
        driver = shlex.join([sys.executable, "-P", "-m", "labwright.llm.acp_session", *words])
        parts = [str(part) for program in programs for part in installation(program)]
        return known.model_copy(update={"key": name, "cmd": driver, "read": [*known.read, *parts]})
    if name not in clients:
        raise BadInput(
            f"There is no agent {name!r}.",
            f"Choose from {', '.join(clients)} and acp:NAME, or give a mode of your own with its command.",
        )
    return clients[name].model_copy(update={"key": name})


def _home_relative(path: Path) -> str:
    """Spell a path under the user's home with `~/`, so that it also appears in the agent's private home."""
    inside = path.is_relative_to(Path.home()) and path.exists()
    return f"~/{path.relative_to(Path.home())}" if inside else str(path)


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().resolve())
