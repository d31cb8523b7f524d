"""The entries of agents.json and our presets: what an agent runs, and the variables that it gets."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from labwright.pipeline.tasks import Text
from labwright.record.errors import BadInput
from labwright.record.files import read_text
from labwright.record.schema import explain
from labwright.record.settings import PREFIX, load_settings, variables

PRESETS = Path(__file__).with_name("presets.json")
# Every agent needs these in order to reach its model and a package index.
NETWORK_VARIABLES = (
    "HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy PIP_INDEX_URL UV_DEFAULT_INDEX UV_INDEX_URL"
)
CERTIFICATE_VARIABLES = "SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT NODE_EXTRA_CA_CERTS"
JUDGE_PREFIX, JUDGE_KEY = "SCORER_", "SCORER_API_KEY"
# The shell gets paths and the prompt as the values of variables, so nothing in them is ever parsed.
_PLACEHOLDERS = {
    "<PROMPT>": '"$(cat "$BENCH_PROMPT_FILE")"',
    "<PROMPT_FILE>": '"$BENCH_PROMPT_FILE"',
    "<WORKSPACE>": '"$BENCH_WORKSPACE"',
}


class Agent(BaseModel):
    key: str = ""
    label: str = ""
    icon: str = ""
    logo: str | None = None
    cmd: Text
    env: list[str] = []
    """The names of the user's variables that it gets. They may hold `*`."""
    read: list[str] = []
    write: list[str] = []

    @property
    def is_labwright(self) -> bool:
        return bool(re.search(r"""\blabwright['"]?\s+agent\b""", self.cmd))

    @property
    def takes_argument(self) -> bool:
        return "<PROMPT>" in self.cmd

    @property
    def script(self) -> str:
        """A client that is given the prompt both ways would read it twice."""
        command = re.sub("|".join(_PLACEHOLDERS), lambda found: _PLACEHOLDERS[found[0]], self.cmd)
        return command if self.takes_argument else f'exec < "$BENCH_PROMPT_FILE"\n{command}'

    def variables(self) -> dict[str, str]:
        """Settings in labwright.toml count as LABWRIGHT_* variables. The judge's variables are never given."""
        available = variables()
        if any(name.startswith(PREFIX) for name in self.env):
            for name, value in load_settings({}).model_dump(exclude_defaults=True).items():
                available[PREFIX + name.upper()] = " ".join(value) if isinstance(value, list) else str(value)
        if available.get(f"{PREFIX}SANDBOX") != "none":
            available.pop(f"{PREFIX}SANDBOX", None)  # the kind that works inside the agent's may be another
        patterns = [*self.env, *NETWORK_VARIABLES.split(), *CERTIFICATE_VARIABLES.split()]
        return {
            name: value
            for name, value in available.items()
            if any(fnmatchcase(name, pattern) for pattern in patterns)
            and not name.startswith(JUDGE_PREFIX)
            and name not in ("HOME", "TMPDIR", f"{PREFIX}HOME")
        }


def load_agents(file: Path | None = None) -> dict[str, Agent]:
    """Our presets, and over them the entries of this file."""
    presets = _read(PRESETS)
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
        agents = TypeAdapter(dict[str, Agent]).validate_json(read_text(file))
    except OSError as error:
        raise BadInput(f"The agents file {file} cannot be read: {error.strerror}.") from error
    except ValidationError as error:
        raise BadInput(f"{file} does not describe agents: {explain(error)}.", "See docs/benchmark.md.") from error
    for key, agent in agents.items():
        agent.key, agent.label = key, agent.label or key
        for paths in (agent.read, agent.write):
            paths[:] = [path if path.startswith("~/") else str(file.parent.resolve() / path) for path in paths]
    return agents
