"""The entries of agents.json and our presets: what an agent runs, and the variables that it gets."""

import re
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from labwright.core.errors import BadInput
from labwright.core.schema import explain
from labwright.core.settings import PREFIX, load_settings, variables
from labwright.core.text import read_user_text
from labwright.lab.agents.client import CLIENTS, Client
from labwright.pipeline.tasks import Text

PRESETS = Path(__file__).with_name("presets.json")
JUDGE_PREFIX, JUDGE_KEY = "SCORER_", "SCORER_API_KEY"


class Agent(Client):
    icon: str = ""
    logo: str | None = None
    cmd: Text

    @property
    def is_labwright(self) -> bool:
        return bool(re.search(r"""\blabwright['"]?\s+agent\b""", self.cmd))

    def _available(self) -> dict[str, str]:
        """Settings in labwright.toml count as LABWRIGHT_* variables. The judge's variables are never given."""
        available = variables()
        if any(name.startswith(PREFIX) for name in self.env):
            for name, value in load_settings({}).model_dump(exclude_defaults=True).items():
                available[PREFIX + name.upper()] = " ".join(value) if isinstance(value, list) else str(value)
        if available.get(f"{PREFIX}SANDBOX") != "none":
            available.pop(f"{PREFIX}SANDBOX", None)  # the kind that works inside the agent's may be another
        return {name: value for name, value in available.items() if not name.startswith(JUDGE_PREFIX)}


def load_agents(file: Path | None = None) -> dict[str, Agent]:
    """Our presets, and over them the entries of this file."""
    presets = _read(PRESETS) | _read(CLIENTS)
    agents = presets | (_read(file) if file else {})
    for key, agent in agents.items():
        preset = presets["labwright"] if agent.is_labwright else presets.get(key)
        if preset and agent.model_fields_set.isdisjoint({"env", "read", "write"}):
            agent.env, agent.read = preset.env, preset.read
    return agents


def choose_agents(keys: list[str], file: Path | None) -> list[Agent]:
    agents = load_agents(file)
    if unknown := [key for key in keys if key not in agents]:
        raise BadInput(f"There is no agent {unknown[0]!r}.", f"Choose from {', '.join(agents)}, or give --agents FILE.")
    return [agents[key] for key in dict.fromkeys(keys)]


def _read(file: Path) -> dict[str, Agent]:
    try:
        agents = TypeAdapter(dict[str, Agent]).validate_json(read_user_text(file))
    except ValidationError as error:
        raise BadInput(f"{file} does not describe agents: {explain(error)}.", "See docs/benchmark.md.") from error
    for key, agent in agents.items():
        agent.key, agent.label = key, agent.label or key
        for paths in (agent.read, agent.write):
            paths[:] = [path if path.startswith("~/") else str(file.parent.resolve() / path) for path in paths]
    return agents
