"""Experiment modes in which an outside coding agent takes the experimentalist's place."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

from pydantic import PositiveFloat, PositiveInt, model_validator

from labwright.core.errors import BadInput
from labwright.core.records import YAML_SUFFIXES
from labwright.core.schema import Record
from labwright.core.settings import Settings
from labwright.fields.plugin_files import read_mapping, validate

OWN_LOOP = "sandbox"
"""The mode in which Labwright's own experimentalist writes the code."""
_PRESETS = Path(__file__).with_name("mode_presets")


class Mode(Record):
    """A YAML file for `--experiment-mode`, or in a field's `modes/`. Relative paths start at the file.

    The presets are `agentic`, for anything; `stat_agent`, for studies of statistical methods, with half an hour;
    `biology_agent`, for metabolic models; and `collider_agent`, for FeynRules, MadGraph, Pythia and Delphes, with
    two hours and 150 turns, which needs `agent_toolchain`.
    """

    format_version: Literal[1] = 1
    instructions: str = ""
    """What the agent is told about the field's tools and habits."""
    command: str = ""
    """The agent's command line, run by `sh` in the workspace. It takes the placeholders of `agents.json`, `<HERE>`
    for this file's folder, and `<MAX_TURNS>`. Over 120 KB, `<PROMPT>` only names the file to read. Without a
    command, the setting `agent` names the client."""
    credit: str = ""
    """What the paper calls the agent that `command` starts."""
    env: list[str] = []
    """The names of your variables that it gets. They may hold `*`. An `acp:` agent other than `claude` and `codex`
    needs this or `read` for its login."""
    read: list[Path] = []
    """Files and folders that it may read and run."""
    skills: list[Path] = []
    """Folders that hold SKILL.md files, at any depth."""
    install_skills: bool = True
    """Copy the skills into the workspace, under `.claude/skills/` and `.agents/skills/`."""
    needs_toolchain: bool = False
    """It cannot work without the setting `agent_toolchain`."""
    timeout_sec: PositiveFloat = 3600
    """The time for one session."""
    max_turns: PositiveInt = 100
    """Claude Code's replies in one session, or the tool calls of Codex or an `acp:` agent. Other agents' turns are
    not counted."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.credit and not self.command:
            raise ValueError("credit names the agent that `command` starts, and there is no command")
        return self

    def at(self, folder: Path) -> "Mode":
        """Return a copy whose paths, and `<HERE>` in its command, are resolved against this folder."""
        folder = folder.resolve()
        read, skills = ([folder / path.expanduser() for path in paths] for paths in (self.read, self.skills))
        command = self.command.replace("<HERE>", shlex.quote(str(folder)))
        return self.model_copy(update={"read": read, "skills": skills, "command": command})

    def lacks(self, settings: Settings) -> str:
        """Why it cannot run with these settings, as a sentence; empty if it can."""
        if not (self.command or settings.agent):
            return "It needs a coding agent, named by the setting agent."
        if self.needs_toolchain and not settings.agent_toolchain:
            return "It needs the folder of its tools and skills, named by the setting agent_toolchain."
        return ""


def read_mode(file: Path) -> Mode:
    return validate(Mode, read_mapping(file), file).at(file.parent)


def preset_modes() -> dict[str, Mode]:
    return {file.stem: read_mode(file) for file in sorted(_PRESETS.glob("*.yaml"))}


def find_mode(name: str, offered: Mapping[str, Mode]) -> Mode:
    """Find an experiment mode by the name of a field's own or of a preset, or by the path of a YAML file."""
    modes = preset_modes() | dict(offered)
    if name in modes:
        return modes[name]
    if name.lower().endswith(YAML_SUFFIXES):
        return read_mode(Path(name).expanduser())
    raise BadInput(
        f"There is no experiment mode {name!r}.", f"Choose from {', '.join([OWN_LOOP, *modes])}, or give a YAML file."
    )
