"""Loads the agents of agents.json and our presets: what each runs, and the variables that it gets."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from labwright.agents.command import CLIENTS, Client
from labwright.agents.keys import without_keys
from labwright.agents.login_files import SETTINGS_NAME, has_settings_suffix, lent_texts, named_values
from labwright.api import Text
from labwright.core.env import PREFIX, variables
from labwright.core.errors import BadInput
from labwright.core.records import read_user_record
from labwright.core.settings import load_settings
from labwright.llm.model_choice import ALL_PROVIDERS, default_model, provider_at

PRESETS = Path(__file__).with_name("presets.json")
JUDGE_PREFIX, JUDGE_KEY = "SCORER_", "SCORER_API_KEY"
# OpenClaw's settings have "model": {"primary": ...}.
_ANY_MODEL = re.compile(r"model([_-]?(name|id))?$|^primary$", re.IGNORECASE)
_MAIN_MODEL = re.compile(r"(--|[a-z]+_)?model([_-]?(name|id))?|primary", re.IGNORECASE)


def runs_labwright(command: str) -> bool:
    return bool(re.search(r"""\blabwright['"]?\s+agent\b""", command))


def as_variables(settings: dict[str, Any]) -> dict[str, str]:
    """Write settings as LABWRIGHT_* variables."""
    return {PREFIX + name.upper(): _as_text(value) for name, value in settings.items() if value is not None}


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return " ".join(value)
    return json.dumps(value) if isinstance(value, dict) else str(value)


class Agent(Client):
    """An agent of the benchmark. The file holds one such entry under each key that `--agent` takes.

    Every agent gets your proxy, certificate and package-index variables; the system's programs; Labwright's Python,
    as `$BENCH_PYTHON`; and the programs that `cmd` starts, with their environments. A script that `cmd` gives by its
    absolute path comes without the files beside it. Any other path must be under `read`.

    An entry without `env`, `read` and `write` gets what the preset of its key gets, or `labwright` if it runs
    `labwright agent`:

    - `labwright`, `plain`: your settings, and the keys and addresses of Anthropic, OpenAI, Google and any other
      provider that its models name. No cloud's sign-in files.
    - `claude`: `ANTHROPIC_*`, `CLAUDE_CODE_OAUTH_TOKEN` and `~/.claude/.credentials.json`.
    - `codex`: `CODEX_API_KEY`, `~/.codex/auth.json` and `~/.codex/config.toml`.
    - `openclaw`: the keys of Anthropic, OpenAI and Gemini, and `~/.openclaw/openclaw.json`.
    - `nanobot`: `~/.nanobot/config.json`.
    """

    icon: str = ""
    """One or two letters that stand for it in the web app."""
    logo: str | None = None
    """A picture for the web app, by its path from this file."""
    cmd: Text
    """Run by `sh` in the workspace. `<PROMPT>` becomes the instructions, of up to 120 KB, `<PROMPT_FILE>` their
    path, and `<WORKSPACE>` the workspace's. Without `<PROMPT>`, they come on standard input."""

    @property
    def is_labwright(self) -> bool:
        return runs_labwright(self.cmd)

    def models(self) -> list[str]:
        """List the models that its command, its variables and its settings files name."""
        named = {Path(path).name for path in self.read}
        files = [
            text
            for name, text in lent_texts(self.read)
            if has_settings_suffix(name) and (name in named or SETTINGS_NAME.search(name))
        ]
        pairs = [pair for text in (self.cmd, *files) for pair in named_values(text)]
        lent = self.variables()
        if self.is_labwright and not any(_MAIN_MODEL.fullmatch(name) for name, _ in named_values(self.cmd)):
            with suppress(BadInput):  # it has no model, and will say so
                lent[f"{PREFIX}MODEL"] = load_settings({}).model or default_model(load_settings({}))
        found = [
            value if _MAIN_MODEL.fullmatch(name) else f"{name.lstrip('-')}={value}"
            for name, value in (*pairs, *sorted(lent.items()))
            if _ANY_MODEL.search(name)
        ]
        return sorted(dict.fromkeys(without_keys(model, self) for model in found), key=lambda model: "=" in model)

    def variables(self) -> dict[str, str]:
        """Labwright, if it gets the user's settings, also gets the variables of each provider that its models name."""
        lent = super().variables()
        if not (self.is_labwright and f"{PREFIX}*" in self.env):
            return lent
        models = [value for name, value in lent.items() if name.startswith(PREFIX) and name.endswith("MODEL")]
        kinds = set(re.findall(r"""(?:^|[\s='"])(\w+):""", " ".join([self.cmd, *models])))
        if url := lent.get(f"{PREFIX}MODEL_URL"):
            kinds = {provider_at(url)}
        found = self._available()
        for provider in (ALL_PROVIDERS[kind] for kind in kinds & ALL_PROVIDERS.keys()):
            names = *provider.key_variables, provider.url_variable, *provider.account_variables
            lent |= {name: found[name] for name in names if name in found}
        return lent

    def _available(self) -> dict[str, str]:
        """Return the variables that an entry may ask for: the user's and labwright.toml's, but never the judge's."""
        available = variables()
        if any(name.startswith(PREFIX) for name in self.env):
            available |= as_variables(load_settings({}).model_dump(exclude_defaults=True))
        if available.get(f"{PREFIX}SANDBOX") != "none":
            available.pop(f"{PREFIX}SANDBOX", None)  # the kind that works inside the agent's may be another
        return {name: value for name, value in available.items() if not name.startswith(JUDGE_PREFIX)}


def load_agents(file: Path | None = None) -> dict[str, Agent]:
    """Load our presets by key, and over them the entries of this file."""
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
    agents = read_user_record(file, dict[str, Agent], "does not describe agents", "See docs/benchmark.md.")
    for key, agent in agents.items():
        agent.key, agent.label = key, agent.label or key
        for paths in (agent.read, agent.write):
            paths[:] = [path if path.startswith("~/") else str(file.parent.resolve() / path) for path in paths]
    return agents
