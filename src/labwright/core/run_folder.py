"""The run folder: its state file, its lock and its stage folders."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import Field, model_validator

from labwright.core.blinding import Blinding
from labwright.core.data_update import DataUpdate
from labwright.core.disk import make_folder, move, reporting_full_disk
from labwright.core.errors import BadInput, ErrorCode, LabwrightError
from labwright.core.events import Spend, Steered
from labwright.core.files import is_json, read_text, write_bytes, write_json
from labwright.core.front_matter import FrontMatter
from labwright.core.rule_versions import CURRENT_RULES, RulesVersion
from labwright.core.schema import Record, explaining
from labwright.core.settings import Settings
from labwright.core.stages import FOR_NEW_RESULTS, Stage
from labwright.core.table_layout import TableLayout

FORMAT_VERSION = 2
STATE_FILE = "run.json"
SPARE_STATE = "logs/run.json.spare"
"""A copy, which stands in for a run.json that cannot be parsed until the folder is next held."""
SHIPPED_RECORDING = "demo/recording"
"""The recording that comes with Labwright, under pipeline/."""

Status = Literal["running", "paused", "interrupted", "failed", "done"]


class StateLost(BadInput):
    """Neither run.json nor its spare copy can be parsed."""


class Visit(Record):
    """One execution of a stage. A stage that is redone has several."""

    stage: int
    version: int


class Return(Record):
    """The record that one stage sent the run back to an earlier one."""

    origin: int
    target: int
    reason: str
    after: int
    """How many visits had finished by then, the origin's included."""
    redo: list[int] = []
    """The stages from the target to the origin that are done again. If none is named, all are."""
    update: DataUpdate | None = None
    """The new data, if this return begins an update."""
    reopened: bool = False
    """The version that it begins had been finished before an edit or a rewind, so it cannot be discarded."""


class SuppliedResults(Record):
    """A table of results that the user measured, under inputs/results/."""

    file: str
    baseline: str
    by: list[str] = []
    layout: TableLayout | None = None
    """How its columns were read. A run under the first statistical rules has none."""


class Pseudonyms(Record):
    """Which columns of the inputs hold pseudonyms, so that later data are treated alike."""

    named: list[str] = []
    kept: list[str] = []
    """The columns given to --private, and to --keep."""
    columns: dict[str, list[str]] = {}
    """The headings of those that were replaced, by file."""
    doubtful: list[str] = []
    """Those that may identify people, and were left."""
    key: str = ""
    """The key's fingerprint. The key itself is under LABWRIGHT_HOME."""


class Parent(Record):
    """The run that a fork was made from."""

    folder: str
    stage: int
    """The first stage that the fork does for itself."""
    forked: datetime = Field(default_factory=lambda: datetime.now(UTC))
    confirmed: dict[str, str] = {}
    """For each of the parent's confirmatory verdicts, the hash of its test and trials."""


class StoredError(Record):
    """The code, cause and facts of the error that stopped a run, from which a front words its own message."""

    code: ErrorCode
    cause: str
    facts: dict[str, str] = {}


class RunState(Record):
    """The content of run.json."""

    format_version: int = FORMAT_VERSION
    statistical_rules: RulesVersion = CURRENT_RULES
    """The rules that judge this run. They never change, so that it always verifies with the verdicts it was given."""
    kind: Literal["research", "experiment", "check"] = "research"
    question: str
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    settings: Settings = Settings()
    status: Status = "running"
    message: str = ""
    error: StoredError | None = None
    """The error behind the message, if it has a code."""
    stage: str | None = None
    spend: Spend = Spend()
    sandbox: str | None = None
    inputs: dict[str, str] = {}
    """The hash of every file under inputs/."""
    requirements: dict[str, str] = {}
    """What a task says that a complete answer must show, by id. They join those of stage 1."""
    supplied: SuppliedResults | None = None
    unit: str | None = None
    """The column of the given data that names what was sampled."""
    blinding: Blinding | None = None
    front_matter: FrontMatter | None = None
    pseudonyms: Pseudonyms | None = None
    parent: Parent | None = None
    recording: str | None = None
    """The replies to replay: SHIPPED_RECORDING, or the absolute path of a folder to which missing ones are added."""
    current: Visit | None = None
    finished: list[Visit] = []
    versions: dict[int, int] = {}
    returns: list[Return] = []
    discarded: list[Return] = []
    """The returns that began versions which were then discarded."""
    discarding: bool = False
    """The unfinished version is partly removed, so only `discard` can go on."""
    redone_after_results: bool = False
    """The user had the design or the code redone once counted trials existed."""
    waiting: bool = False
    """The last finished visit awaits a decision."""
    steering: list[Steered] = []

    def set_status(self, status: Status, message: str = "", error: LabwrightError | None = None) -> None:
        """Set the status and its message, with the error that led to them."""
        self.status, self.message = status, message.strip()
        self.error = (
            StoredError(code=error.code, cause=error.cause, facts=error.facts) if error and error.code else None
        )

    @model_validator(mode="before")
    @classmethod
    def _convert_the_demo_flag(cls, stored: Any) -> Any:
        """Read the `demo` flag of earlier releases as the recording that it stood for."""
        if isinstance(stored, dict) and "demo" in stored:
            stored = dict(stored)
            stored["recording"] = (stored.get("recording") or SHIPPED_RECORDING) if stored.pop("demo") else None
        return stored


class RunFolder:
    """A run's folder holds no key, and can be moved. One process works on it at a time.

    - `run.json`: `format_version` (2, and 1 is read too), the question, settings, status, cost, sandbox and stages
      visited. `steering` has each decision, as in the event `steered`, and `parent` names the run of which it is a
      fork.
    - `inputs/`: the data, papers, code and results that were given, with any blinded copy or split.
    - `stage-NN/`: a stage's files, its `output.json` for later stages, and its `journal/`, which has each
      conversation's `prompt.json`, a `turn-NNN.json` for each model call, and the images shown. A stage that is redone
      keeps its past as `stage-NN_v1/`.
    - `code/HASH/` and `environments/HASH.txt`: frozen code, and pinned packages with their hashes.
    - `trials/ID/`: `trial.json`, `results.json`, `outputs/`, `log.txt` and `record.json`. Pilots and replaced trials
      stay here too.
    - `seeds.json`: the first seed of each version of each experiment.
    - `set-aside/`: attempts at trials that were interrupted or damaged, none of which counts. Its `deliverables/N/` has
      the exports and your own files from a `deliverables/` that was made anew.
    - `left_out.json` and `datasets/`: what was left out of the inputs, and the records of fetched data.
    - `field/`, `knowledge.json` and `relay/`: the field, the notes from earlier runs that were given as advice, and the
      relay's requests and replies.
    - `versions/N/`: an earlier version's `deliverables/`, `run.json` and `manifest.json`, with the reviews of it in
      `feedback/`, or after an update its `inputs/`.
    - `questions/`: the answers to `ask`, which `verify` leaves out.
    - `logs/`: the events in `tool_calls.jsonl`; `transcript.txt` and `agent_prompts.txt`, for reading; refused edits in
      `edits/`; and `run.json.spare`. A run that was started over MCP prints to `console.txt`.
    - `manifest.json`: the hash of every file of a finished run, for `verify`.

    `deliverables/` holds:

    - The paper: `paper.pdf`, `paper.html`, `paper_final.md`, `paper.tex`, `references.bib` and `charts/`.
    - Its evidence: `code/`, `results_table.csv` and `.json`, `analysis_summary.json`, `facts.json` and
      `provenance.json`.
    - Its checks: `reviews.md` for the readers' points, `requirements.json` for the criteria, `verification_report.json`
      for the citations, and after an outside agent `requirements_verdict.json`.
    - After a revision, `response.md`; after an update, `changes.md` and `changes.json`; after either,
      `difference.html`.
    - After an export, `venues/ID/`: `paper.pdf`, `paper.docx`, `source.zip` and any `style.csl`.
    """

    def __init__(self, root: Path, state: RunState) -> None:
        self.root = root.resolve()
        self.state = state
        self.logs = self.root / "logs"
        self.inputs = self.root / "inputs"
        self.deliverables = self.root / "deliverables"

    @classmethod
    def create(cls, root: Path, state: RunState) -> "RunFolder":
        require_empty(root)
        folder = cls(root, state)
        try:
            folder.save()
        except OSError as error:
            raise BadInput(f"The run folder {root} cannot be made: {error.strerror}.") from error
        return folder

    @classmethod
    def open(cls, root: Path) -> "RunFolder":
        return cls(root, _read_state(root))

    def save(self) -> None:
        write_json(self.root / STATE_FILE, self.state)
        write_json(self.root / SPARE_STATE, self.state)

    def has_damaged_state(self) -> bool:
        """Whether `state` had to be read from the spare copy."""
        return not is_json(self.root / STATE_FILE)

    @contextmanager
    def hold(self) -> Iterator[None]:
        """Lock the run folder for the block, so that no other process writes here. The lock ends with the process."""
        lock = self._lock()
        try:
            with reporting_full_disk(self.root):
                lock.acquire(timeout=1)
        except Timeout as error:
            raise BadInput(f"Another process is working in {self.root}.", "Wait for it, or stop it.") from error
        except OSError as error:
            raise BadInput(f"{self.root} cannot be written to: {error.strerror}.", "Work on a copy.") from error
        try:
            self.state = _read_state(self.root)
            if self.has_damaged_state():
                write_bytes(self.root / STATE_FILE, (self.root / SPARE_STATE).read_bytes())
            with reporting_full_disk(self.root):
                yield
        finally:
            lock.release()

    def status(self) -> Status:
        """The status now. A run that says it is running, but that no process holds, was interrupted."""
        if (status := _read_state(self.root).status) != "running":
            return status
        try:
            with self._lock().acquire(timeout=0):
                status = _read_state(self.root).status
        except (Timeout, PermissionError):
            return "running"
        except OSError:  # nothing can be working in a folder that cannot even be locked
            return "interrupted"
        return "interrupted" if status == "running" else status

    def is_working(self) -> bool:
        """Whether a process is at work here, as one that answers a question is in a run that is done."""
        if (status := self.status()) != "done":
            return status == "running"
        try:
            with self._lock().acquire(timeout=0):
                return False
        except OSError as error:
            return isinstance(error, Timeout)

    def begin(self, stage: int, name: str) -> Visit:
        """Start a visit to this stage, or go on with its unfinished one, and make the visit's folder."""
        state = self.state
        if state.current is None or state.current.stage != stage:
            state.current = self.next_visit(stage)
        state.stage = name
        self.save()
        make_folder(self.path(state.current))
        return state.current

    def next_visit(self, stage: int) -> Visit:
        """Rename the stage's last folder to stage-NN_vK, and return a new visit.

        Save the state before making its folder.
        """
        version = self.state.versions.get(stage, 0)
        live = self.root / f"stage-{stage:02}"
        if version and live.exists():
            move(live, Path(f"{live}_v{version}"))
        self.state.versions[stage] = version + 1
        return Visit(stage=stage, version=version + 1)

    def path(self, visit: Visit) -> Path:
        past = self.root / f"stage-{visit.stage:02}_v{visit.version}"
        return past if past.exists() else self.root / f"stage-{visit.stage:02}"

    def _lock(self) -> FileLock:
        return FileLock(self.root / ".lock")


def require_empty(root: Path) -> None:
    if (root / "run.json").exists():
        raise BadInput(
            f"{root} already holds a run.",
            "To start anew, as you must after changing your code or plan, choose another --out. "
            f"`labwright resume {root}` only continues the old run, with the code that it had.",
        )
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise BadInput(f"{root} exists and is not an empty folder.", "Choose another --out.")


def _read_state(root: Path) -> RunState:
    path = root / STATE_FILE
    if not path.is_file():
        raise BadInput(f"{root} is not a run folder: it has no run.json.")
    try:
        content = _parse_state(root)
        version = content.get("format_version") if isinstance(content, dict) else None
        if version == 1:
            content |= {"format_version": FORMAT_VERSION, "statistical_rules": 1}
            _name_what_is_redone(content)
        elif version != FORMAT_VERSION:
            raise BadInput(
                f"{path} has format version {version}, and this Labwright reads up to version {FORMAT_VERSION}.",
                "If a later release made it, upgrade Labwright.",
            )
        with explaining(f"{path} is damaged"):
            return RunState.model_validate(content)
    except (OSError, ValueError) as error:
        raise BadInput(f"{path} cannot be read: {error}.") from error


def _parse_state(root: Path) -> Any:
    for path in (root / STATE_FILE, root / SPARE_STATE):
        with suppress(FileNotFoundError, ValueError):
            return json.loads(read_text(path))
    raise StateLost(
        f"{root / STATE_FILE} is damaged, as after a power cut, and the folder has no spare copy of it.",
        "`labwright resume` rebuilds it from the rest of the folder, where that is possible.",
    )


def _name_what_is_redone(state: dict[str, Any]) -> None:
    """Upgrade a state of format 1, by naming the stages that its returns redo.

    In format 1, a return from the paper to the code went through every stage, and most handed in their old work.
    """
    with suppress(TypeError, KeyError):  # validation says what is wrong with a damaged state
        for back in state["returns"]:
            if back["target"] == Stage.iterative_refine and back["origin"] > Stage.research_decision:
                back["redo"] = list(FOR_NEW_RESULTS)
