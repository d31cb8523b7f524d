"""An agent's command line, and the variables and paths of the user's that it is lent."""

import re
from fnmatch import fnmatchcase
from pathlib import Path

import psutil
from pydantic import BaseModel, Field

from labwright.core.env import NOTIFY_COMMAND, NOTIFY_URL, PREFIX, variables
from labwright.sandbox import JobLimits

CLIENTS = Path(__file__).with_name("clients.json")
LONGEST_ARGUMENT = 120_000  # Linux allows 128 KB, and the rest of the instructions need some
_OUTPUT_MB, _PROCESSES = 50_000, 1024
# Every agent needs these in order to reach its model and a package index.
NETWORK_VARIABLES = (
    "HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy PIP_INDEX_URL UV_DEFAULT_INDEX UV_INDEX_URL"
)
CERTIFICATE_VARIABLES = "SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT NODE_EXTRA_CA_CERTS"
# The shell gets paths and the prompt as the values of variables, so nothing in them is ever parsed.
_PLACEHOLDERS = {
    "<PROMPT>": '"$(cat "$AGENT_PROMPT_FILE")"',
    "<PROMPT_FILE>": '"$AGENT_PROMPT_FILE"',
    "<WORKSPACE>": '"$AGENT_WORKSPACE"',
}


class Client(BaseModel):
    key: str = ""
    label: str = ""
    """Its name on the board. By default, its key."""
    cmd: str = Field(min_length=1)
    env: list[str] = []
    """The names of your variables that it gets, `.env` included. They may hold `*`. In the benchmark, `SCORER_*` is
    never given."""
    read: list[str] = []
    """Files and folders that it may read. Relative paths start at this file. One that starts with `~/` also appears
    in its private home, and is skipped if you do not have it."""
    write: list[str] = []
    """The same, writable. Runs can pass notes to each other through them."""

    @property
    def takes_argument(self) -> bool:
        return "<PROMPT>" in self.cmd

    @property
    def script(self) -> str:
        """The shell script that starts the agent, with the prompt as an argument or else on standard input."""
        # Quotes around a placeholder would undo ours.
        command = re.sub(rf"""(["']?)({"|".join(_PLACEHOLDERS)})\1""", lambda found: _PLACEHOLDERS[found[2]], self.cmd)
        return command if self.takes_argument else f'exec < "$AGENT_PROMPT_FILE"\n{command}'

    def variables(self) -> dict[str, str]:
        patterns = [*self.env, *NETWORK_VARIABLES.split(), *CERTIFICATE_VARIABLES.split()]
        return {
            name: value
            for name, value in self._available().items()
            if any(fnmatchcase(name, pattern) for pattern in patterns)
            and name not in ("HOME", "TMPDIR", f"{PREFIX}HOME", NOTIFY_COMMAND, NOTIFY_URL)
        }

    def _available(self) -> dict[str, str]:
        return variables()


def placeholders(workspace: Path, prompt: Path) -> dict[str, str]:
    """Return the variables through which `Client.script` gets the workspace and the prompt file."""
    return {"AGENT_WORKSPACE": str(workspace), "AGENT_PROMPT_FILE": str(prompt)}


def agent_limits(seconds: float) -> JobLimits:
    return JobLimits(seconds, psutil.virtual_memory().total // 2**20, _OUTPUT_MB, _PROCESSES)
