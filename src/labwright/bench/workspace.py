"""Opens a workspace: the folder of one agent's attempt at one task, in ResearchClawBench's layout.

The agent can write anywhere in its workspace. So until its run is over, the files that we trust are kept in a folder
beside the workspace, which it cannot reach. Find them through `Workspace`, never by joining a name to `root`.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from labwright.core.errors import BadInput
from labwright.core.schema import explain
from labwright.core.text import read_for_showing
from labwright.sandbox.outputs import DEEPEST

FORMAT_VERSION = 1
META, INSTRUCTIONS, LOG, SCORE = "_meta.json", "INSTRUCTIONS.md", "_agent_output.jsonl", "_score.json"
REPORT = "report/report.md"
AGENTS_FOLDERS = ("code", "outputs", "report/images")
"""The empty folders that every agent starts with."""


class Meta(BaseModel):
    """Which agent ran on which task, and how it ended.

    It lies in the workspace, `OUT/TASK_YYYYMMDD_HHMMSS/`, beside the prompt, `INSTRUCTIONS.md`, and what the agent
    printed, `_agent_output.jsonl`. `data/` and `related_work/` are the task's, and `code/`, `outputs/` and `report/`
    the agent's. While the agent works, Labwright's files and the live log are in `OUT/.WORKSPACE.running/`, out of
    its reach.
    """

    model_config = ConfigDict(extra="allow")

    task_id: str
    run_id: str = ""
    """The workspace's name."""
    timestamp: str = ""
    """When it started, as in that name."""
    status: str = "failed"
    """`running`, `completed` or `failed`. To complete, an agent exits with 0, in time, and leaves a `.md` file in
    `report/` that is not empty."""
    workspace: str = ""
    """Its path."""
    agent_name: str = ""
    """The agent's label."""
    agent_cmd: str = ""
    """Its command, without keys."""
    exit_code: int | None = None
    model: str | None = ""
    """The first that the agent printed, as a line `model: X` or as `model` in JSON."""
    duration_seconds: float | None = None
    error: str | None = None
    """Why it failed."""

    format_version: int | None = None
    """Absent in a workspace of ResearchClawBench's own harness, which has none of the keys below."""
    agent_key: str | None = None
    """As given to `--agent`. With the command and the models, it decides the row on the board."""
    agent_models: list[str] | None = None
    """Those that its command, variables and files were set to use."""
    repeat: int = 1
    """Which of the `--repeats` it is."""
    task_path: str | None = None
    """Where scoring looks for the task."""
    cost_usd: float | None = None
    """The last `total_cost_usd`, `cost_usd` or `costUsd` that the agent printed in JSON."""
    sandbox: str | None = None
    """With `none`, nothing was hidden from the agent."""
    stopped: bool = False
    """The user or the machine cut it short, so it says nothing of the agent. `bench run` replaces it."""


def trusted_folder(root: Path) -> Path:
    """Return the folder beside a workspace that holds its trusted files while the agent runs."""
    return root.with_name(f".{root.name}.running")


def unfinished_score(score_file: Path) -> Path:
    """Return the file of a new score that has no total yet, beside that of the score which it will replace."""
    return score_file.with_suffix(".unfinished.json")


@dataclass(frozen=True)
class Workspace:
    root: Path
    meta: Meta

    @classmethod
    def open(cls, path: Path) -> "Workspace":
        root = path.resolve()
        file = _where_trusted_files_are(root) / META
        try:
            meta = Meta.model_validate_json(read_for_showing(file))
        except OSError as error:
            raise BadInput(f"{path} is not a workspace: {file} cannot be read ({error.strerror}).") from error
        except ValidationError as error:
            raise BadInput(f"{file} is damaged: {explain(error)}.") from error
        if (meta.format_version or 0) > FORMAT_VERSION:
            raise BadInput(f"{file} has format version {meta.format_version}.", "Upgrade Labwright to read it.")
        meta.run_id = meta.run_id or root.name
        workspace = cls(root, meta)
        if meta.status == "completed" and workspace.report is None:
            meta.status, meta.error = "failed", "The agent left no report."
        return workspace

    @property
    def instructions(self) -> str:
        """The prompt that the agent was given. Empty if a workspace from elsewhere has none."""
        file = _where_trusted_files_are(self.root) / INSTRUCTIONS
        return read_for_showing(file) if file.is_file() and not file.is_symlink() else ""

    @property
    def log_file(self) -> Path:
        return _where_trusted_files_are(self.root) / LOG

    @property
    def score_file(self) -> Path:
        """The path of _score.json, which the judge reads and writes."""
        return _where_trusted_files_are(self.root) / SCORE

    @property
    def is_working(self) -> bool:
        """Its agent has not ended. ResearchClawBench leaves one that crashed as running, and that can be scored."""
        return self.meta.status == "running" and not self.score_file.exists()

    @property
    def report(self) -> Path | None:
        """The agent's report: report/report.md, or else another Markdown file beside it. None if all are empty."""
        try:
            names = [Path(REPORT), *sorted((self.root / "report").glob("*.md"))]
            # A link to the score would show the judge the checklist as the agent's own words.
            files = (file for file in map(self.file, names) if file and not file.match("_score*.json"))
            return next((file for file in files if file.stat().st_size), None)
        except OSError:  # `report` is a link that cannot be followed, or the agent has just removed the file
            return None

    def file(self, name: str | Path) -> Path | None:
        """Resolve a name to a readable regular file inside the workspace, or return None."""
        try:
            path = (self.root / name).resolve(strict=True)
            return path if path.is_relative_to(self.root) and path.is_file() and os.access(path, os.R_OK) else None
        except (OSError, RuntimeError, ValueError):  # missing, a loop of links, a null character
            return None

    def files(self, folder: str) -> list[Path]:
        """List the regular files under a folder of the workspace, such as "outputs". No link is followed."""
        top = self.root / folder
        if Path(os.path.realpath(top)) != top:
            return []
        found = []
        for place, children, names in os.walk(top):
            found += [Path(place, name) for name in names]
            if place.count(os.sep) - len(top.parts) >= DEEPEST:
                children.clear()
        return sorted(path for path in found if self.file(path) == path)


def find_workspaces(folder: Path) -> list[Workspace]:
    """Open the workspaces at or under a folder. None is looked for inside another, where an agent could forge it."""
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder.")
    if (_where_trusted_files_are(folder.resolve()) / META).exists():
        return [Workspace.open(folder)]
    children = (child for child in sorted(folder.glob("[!.]*")) if child.is_dir() and not child.is_symlink())
    return [workspace for child in children for workspace in find_workspaces(child)]


def require_workspaces(folder: Path) -> list[Workspace]:
    """Find the workspaces under a folder, and refuse a folder that has none."""
    if not (workspaces := find_workspaces(folder)):
        raise BadInput(f"{folder} holds no workspace.", "Make some with `labwright bench run`.")
    return workspaces


def _where_trusted_files_are(root: Path) -> Path:
    return trusted_folder(root) if root.name and (trusted_folder(root) / META).exists() else root
