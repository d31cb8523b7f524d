"""Chooses which of the user's files a run gets, and copies them into its folder. Large data stay where they are."""

import json
import math
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from labwright.core.disk import reporting_full_disk, sync_tree
from labwright.core.env import argument_text, home
from labwright.core.errors import BadInput
from labwright.core.event_log import EVENTS_FILE
from labwright.core.file_stamp import stamp_of
from labwright.core.files import read_text, slug, write_json
from labwright.core.large_data import LargeData, hash_inputs
from labwright.core.run_folder import RunFolder, RunState, require_empty
from labwright.experiments.frozen_code import CLUTTER, PLAN_FILE, check_size, copy_files, select_code
from labwright.experiments.plan import Plan, load_plan
from labwright.experiments.trial import Results
from labwright.pipeline.intake.credentials import Secrets, is_credential_path
from labwright.pipeline.intake.gitignore import GitIgnores

MAX_FILES = 100_000
UPLOAD_PREFIX = ".upload-"
"""Begins the name of a temporary folder under LABWRIGHT_HOME whose files a run takes over, and need not copy."""
MAX_QUESTION = 200_000
LEFT_OUT_FILE = "left_out.json"
_MOST_NAMED = 30
_FEW_LARGE_FILES = 50

CREDENTIAL = "Left out as credentials"
MASKED = "Copied with a key, token or password masked"
NOT_COPIED = "Read where they are, so keep them unchanged (`labwright pack` copies them into the run)"
IGNORED = "Left out because git ignores them, and no plan names them"
OWN_FOLDER = "Left out as run folders, or as Labwright's own"
MADE_BY_TOOLS = "Left out as version history, caches or virtual environments"
MADE_BY_A_TRIAL = "Left out because each trial makes its own"
OTHER_PLAN = "Left out because the run makes its own plan"
NO_CONTENT = "Left out as empty folders, links that lead nowhere or back, or special files"

Files = dict[str, Path]
"""Where each file comes from, by its name under inputs/."""
Rule = Callable[[Path, str], str | None]
"""Given a path and its name in the walk, the reason to leave it out, if there is one."""

_TRIAL_FILES = {"trial.json": {"condition", "params", "seed"}, "results.json": set(Results.model_fields)}


class Inputs:
    """Collects the files that a run is given, and the names of those that are left out, by the reason."""

    def __init__(self, own_folders: Iterable[Path] = ()) -> None:
        self.files: Files = {}
        self.left_out: dict[str, list[str]] = {}
        self._own_folders = {folder.resolve() for folder in (home(), *own_folders)}
        self._secrets = Secrets()
        self.replace_mentions: Callable[[str], str] = str
        """Puts pseudonyms in place of the private values that a text mentions."""

    @cached_property
    def scratch(self) -> Path:
        """A folder for rewritten copies, outside the run. It goes when this object does."""
        folder = tempfile.mkdtemp(prefix="labwright-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    def add(self, kind: str, paths: Iterable[Path], *, required: bool = True) -> None:
        """Add data, papers or results. A file keeps its name, and a folder gives its contents."""
        for path in paths:
            if not path.exists():
                if required:
                    raise BadInput(f"{path}, given as {kind}, does not exist.")
                continue
            with _reading():
                self._require_usable(path, kind)
                found = self.walk(path, f"{kind}/", _require_content) if path.is_dir() else {path.name: path}
            if required and not found:
                raise BadInput(f"{path}, given as {kind}, holds no file.", " ".join(describe_left_out(self.left_out)))
            for name, file in found.items():
                if not (first := self.files.setdefault(f"{kind}/{name}", file)).samefile(file):
                    raise BadInput(f"{file} and {first} would both be {kind}/{name}.", "Rename one.")

    def add_code(self, folder: Path, plan: Plan | None = None) -> None:
        """Add a folder of code, and its data/ as data. `plan` is the folder's own, if that is the plan to be run."""
        if not folder.is_dir():
            raise BadInput(f"{folder}, given as code, is not a folder.")
        with _reading():
            self._require_usable(folder, "code")
            files = self.walk(folder, "code/", _CodeRules(folder, plan).reason_to_leave_out)
        check_size(files)
        for experiment in plan.experiments if plan else ():
            for entry in experiment.code or ():
                if f"code/{Path(entry).as_posix()}" in self.left_out.get(CREDENTIAL, ()):
                    raise BadInput(
                        f"Experiment {experiment.id} lists {entry!r} as code, and it is a credential.",
                        "Credentials are never copied into a run. Take it off the list.",
                    )
            select_code(experiment, files)
            given = select_code(experiment.model_copy(update={"needs": []}), files)
            if experiment.needs and any(Path(name).is_relative_to("inputs") for name in given):
                raise BadInput(
                    f"{folder / 'inputs'} cannot be given to experiment {experiment.id}, whose inputs/ holds the "
                    "outputs of those that it needs.",
                    "Rename it, move it under data/, or give the experiment a `code` list without it.",
                )
        self.files |= {f"code/{name}": path for name, path in files.items()}
        self.add("data", [folder / "data"], required=False)

    def walk(self, folder: Path, prefix: str, rule: Rule) -> Files:
        """List the files under a folder, following links. What is left out is noted under `prefix`."""
        files: Files = {}
        # Each folder to come, with its name in the walk and the real folders on the way to it.
        waiting: list[tuple[Path, str, tuple[Path, ...]]] = [(folder, "", (folder.resolve(),))]
        count = 0
        while waiting:
            here, place, above = waiting.pop()
            entries = sorted(here.iterdir())
            if place and not entries:
                self.note(NO_CONTENT, prefix + place)
            for path in entries:
                name, is_folder = place + path.name, path.is_dir()
                reason = self._reason_by_place(path, name, above)
                if reason is None:
                    reason = rule(path, name)
                if reason is None and not is_folder and self._secrets.is_credential(path):
                    reason = CREDENTIAL
                if reason is not None:
                    self.note(reason, prefix + name + ("/" if is_folder else ""))
                elif is_folder:
                    waiting.append((path, f"{name}/", (*above, path.resolve())))
                    count += 1
                else:
                    files[name] = path
                if max(len(files), count) > MAX_FILES:
                    raise BadInput(f"{folder} holds more than {MAX_FILES:,} files or folders, which is the limit.")
        return dict(sorted(files.items()))

    def copy(self, destination: Path, most_data_mb: float = math.inf) -> None:
        """Copy the files, with any secret in them masked. Nothing is written if a file must be refused.

        Of the data beyond `most_data_mb`, only the place and hash are recorded.
        """
        large, copied = LargeData(destination / "data"), dict(self.files)
        with _reading():
            for name, path in self._too_large(most_data_mb * 1e6).items():
                stamp = stamp_of(path)
                if digest := self._secrets.hash_if_clean(copied[name]):
                    if stamp_of(path)[:3] != stamp[:3]:
                        raise BadInput(f"{path} changed while it was read.", "Wait until it has been written.")
                    large.add(name.removeprefix("data/"), path, digest, stamp)
                    self.note(NOT_COPIED, name)
                    del copied[name]
            masked = {name: path for name, path in copied.items() if self._secrets.are_in(path)}
        plain = {name: path for name, path in copied.items() if name not in masked}
        copy_files(
            {name: path for name, path in plain.items() if not _take_upload(path, destination / name)}, destination
        )
        if large.files:
            large.folder.mkdir(exist_ok=True)
            large.save()
        for name, path in masked.items():
            self._secrets.copy_masked(path, destination / name)
            self.note(MASKED, name)

    def _too_large(self, most_bytes: float) -> Files:
        """Choose the data that stay where they are, with their real paths: the few largest, or else all that can."""
        sizes = {name: path.stat().st_size for name, path in self.files.items() if name.startswith("data/")}
        names = sorted(sizes, key=sizes.__getitem__)
        totals = accumulate(sizes[name] for name in names)
        rest = [name for name, total in zip(names, totals, strict=True) if total > most_bytes]
        # A sandbox is given many files as the folder that holds them, in which the copied ones would have to be hidden.
        chosen = sorted(names if len(rest) > _FEW_LARGE_FILES else rest)
        # The web app's uploads, and the copies with pseudonyms, are gone once the run is made.
        fleeting = (f"{home()}{os.sep}", f"{self.scratch}{os.sep}")
        given = {name: self.files[name].absolute() for name in chosen}
        found = {name: path.resolve() for name, path in given.items() if not str(path).startswith(fleeting)}
        return {name: path for name, path in found.items() if self._can_stay(path)}

    def _can_stay(self, path: Path) -> bool:
        """Whether the run may record this path, and a job could read the file: root's rights end at the sandbox."""
        text, status = str(path), path.stat()
        needs_root = hasattr(os, "geteuid") and os.geteuid() == 0 and status.st_uid != 0 and not status.st_mode & 0o004
        return text.isprintable() and self.replace_mentions(text) == text and not needs_root

    def mask(self, text: str, name: str) -> str:
        """Mask the secrets and the private values in a text that the run will store and send."""
        text = self.replace_mentions(text)
        if (masked := self._secrets.mask(text)) != text:
            self.note(MASKED, name)
        return masked

    def _reason_by_place(self, path: Path, name: str, above: tuple[Path, ...]) -> str | None:
        real = Path(os.path.realpath(path)) if path.is_symlink() else above[-1] / path.name
        if is_credential_path(Path(above[0].name, name)) or (path.is_symlink() and is_credential_path(real)):
            return MADE_BY_TOOLS if _is_environment(path) else CREDENTIAL
        if is_tools_folder(path):
            return MADE_BY_TOOLS
        if path.is_dir() and self._is_own_folder(real):
            return OWN_FOLDER
        return NO_CONTENT if path.is_symlink() and any(folder.is_relative_to(real) for folder in above) else None

    def _require_usable(self, path: Path, kind: str) -> None:
        by_place = is_credential_path(Path(path.name)) or is_credential_path(path.resolve())
        if by_place or (path.is_file() and self._secrets.is_credential(path)):
            raise BadInput(
                f"{path}, given as {kind}, is a credential by its name, place or content.",
                "Credentials are never copied into a run. If it is none, give a copy under another name.",
            )
        if path.is_dir() and self._is_own_folder(path.resolve()):
            raise BadInput(
                f"{path}, given as {kind}, is a run folder or Labwright's own folder.",
                "Give the file or folder inside it that you mean.",
            )
        _require_content(path, path.name)

    def _is_own_folder(self, folder: Path) -> bool:
        if folder in self._own_folders:
            return True
        state = folder / "run.json"
        return os.path.lexists(state) and (
            (folder / "logs" / EVENTS_FILE).exists() or {"format_version", "question"} <= (_keys_of(state) or set())
        )

    def note(self, reason: str, name: str) -> None:
        if reason:
            self.left_out.setdefault(reason, []).append(argument_text(name))


class _CodeRules:
    """Decides which files of a code folder are kept, left out or refused.

    Whatever its code might read is kept or refused, unless git ignores it.
    """

    def __init__(self, folder: Path, plan: Plan | None) -> None:
        self._folder = folder.resolve()
        self._runs_own_plan = plan is not None
        self._git = GitIgnores(folder)
        if plan is None and (folder / PLAN_FILE).is_file():
            with suppress(BadInput):
                plan = load_plan(folder / PLAN_FILE)
        self._has_plan = plan is not None
        self._named = _paths_named_in(plan) if plan else set()

    def reason_to_leave_out(self, path: Path, name: str) -> str | None:
        """Return why a file is left out, or None to keep it. An empty reason is not reported."""
        if name == "data" and path.is_dir():
            return ""  # it is added as data
        if name == PLAN_FILE and self._has_plan:
            return None if self._runs_own_plan else OTHER_PLAN
        if name in _TRIAL_FILES and (keys := _keys_of(path)) is not None and keys <= _TRIAL_FILES[name]:
            return MADE_BY_A_TRIAL
        ignored = self._is_ignored(path)
        if name in ("inputs", "outputs") and path.is_dir() and _holds_only_placeholders(path):
            return ""
        if name in ("data", "outputs", PLAN_FILE, *_TRIAL_FILES) or (name == "inputs" and not self._runs_own_plan):
            if ignored and name != "inputs":
                return IGNORED
            slash = "/" if path.is_dir() else ""
            unread = "remove it" if name == "inputs" else "remove it or list it in .gitignore"
            raise BadInput(
                f"{path} cannot be given with the code, since a run makes its own {name}{slash}.",
                f"If the code reads it, rename it or move it under data/. If not, {unread}.",
            )
        if ignored and not self._is_named(name):
            if Path(name).parts[0] == "inputs" and not _holds_only_placeholders(path):
                raise BadInput(
                    f"git ignores {path}, so the code would run without it.",
                    "Name it in the plan's `code` list, move it under data/, or remove it.",
                )
            return IGNORED
        if not (path.is_file() or path.is_dir()):
            return NO_CONTENT
        if path.is_symlink() and not self._is_named(name):
            target = path.resolve()
            if not target.is_relative_to(self._folder) or target.is_relative_to(self._folder / "data"):
                raise BadInput(
                    f"{path} is a link that leads out of the code, to {target}.",
                    "Replace it with a copy, name it in the plan, or list it in .gitignore. Data go under data/.",
                )
            if self._is_ignored(target):
                return IGNORED
        return None

    def _is_ignored(self, path: Path) -> bool:
        inside = [above for above in path.parent.resolve().joinpath(path.name).parents if self._folder in above.parents]
        return any(map(self._git.ignores, (path, *inside)))

    def _is_named(self, name: str) -> bool:
        """Whether the plan names this path, something in it, or an ignored folder around it."""
        path = Path(name)
        return any(
            named.is_relative_to(path) or (path.is_relative_to(named) and self._is_ignored(self._folder / named))
            for named in self._named
        )


def _take_upload(path: Path, target: Path) -> bool:
    """Give an uploaded file a second name in the run, so that it is not written again. False if it must be copied."""
    if f"{os.sep}{UPLOAD_PREFIX}" not in str(path) or not (real := path.resolve()).is_relative_to(home().resolve()):
        return False
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.hardlink_to(real)
    except OSError:
        return False
    target.chmod(0o755 if real.stat().st_mode & 0o100 else 0o644)
    return True


def _paths_named_in(plan: Plan) -> set[Path]:
    """Collect what a plan may mean as paths: its `code` lists, and every word of its commands and parameters."""
    named = {entry for experiment in plan.experiments for entry in experiment.code or ()}
    for experiment in plan.experiments:
        values = json.dumps([experiment.conditions, experiment.grid], ensure_ascii=False)
        named |= {text for text, is_key in re.findall(r'"([^"]*)"(:?)', values) if not is_key}
        named |= set(re.findall(r"""["']([^"']+)["']""", experiment.command))
        named |= set(re.split(r"""[\s"'=;&|<>()]+""", experiment.command))
    return set(map(Path, named)) - {Path()}


def _holds_only_placeholders(path: Path) -> bool:
    found = path.rglob("*") if path.is_dir() else [path]
    return all(item.is_dir() or item.name in (".gitkeep", ".keep", ".gitignore", *CLUTTER) for item in found)


def is_tools_folder(path: Path) -> bool:
    """Whether a path is version history, a cache or a virtual environment."""
    return path.name in (*CLUTTER, "lost+found") or _is_environment(path)


def _is_environment(path: Path) -> bool:
    return path.is_dir() and any(os.path.lexists(path / name) for name in ("pyvenv.cfg", "conda-meta"))


def _keys_of(path: Path) -> set[str] | None:
    """The keys of the JSON object in a file, if it holds one."""
    with suppress(ValueError, RecursionError):
        if path.is_file() and isinstance(content := json.loads(read_text(path)), dict):
            return set(content)
    return None


def _require_content(path: Path, name: str) -> None:
    if not (path.is_file() or path.is_dir()):
        raise BadInput(f"{path} is a broken link, or not a regular file.")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{error.filename} cannot be read: {error.strerror}.") from error


def walk(folder: Path) -> Files:
    """List the files of a folder that a run may be given, by name. A missing folder has none."""
    with _reading():
        return Inputs().walk(folder, "", _require_content) if folder.is_dir() else {}


def create_run(out: Path | None, state: RunState, inputs: Inputs | None = None) -> RunFolder:
    """Create a run folder with its state and a copy of its inputs. A failure removes what was written."""
    inputs = inputs or Inputs()
    if len(state.question) > MAX_QUESTION:
        raise BadInput(
            f"The question is over {MAX_QUESTION:,} characters.",
            "Give long texts with --papers.",
            code="question_too_long",
        )
    state.question = inputs.mask(state.question, "the question")
    out = out or Path("runs", f"{datetime.now():%Y%m%d-%H%M%S}-{slug(state.question)[:30]}-{os.urandom(2).hex()}")
    require_empty(out)
    folder = RunFolder(out, state)
    try:
        with reporting_full_disk(out):
            inputs.copy(folder.inputs, state.settings.copy_data_mb)
            if state.blinding or state.unit:
                from labwright.pipeline.blinding.copies import hide_data  # it loads pandas

                hide_data(state, folder.inputs)
            sync_tree(folder.inputs)
            if inputs.left_out:
                said = {why: list(map(inputs.replace_mentions, names)) for why, names in inputs.left_out.items()}
                write_json(out / LEFT_OUT_FILE, said)
            state.inputs = hash_inputs(folder.inputs)
            folder.save()
    except BaseException as error:
        for made in (folder.inputs, folder.logs):
            shutil.rmtree(made, ignore_errors=True)
        for name in (LEFT_OUT_FILE, "run.json"):
            with suppress(OSError):
                (out / name).unlink()
        if isinstance(error, OSError):
            raise BadInput(f"The run folder {out} could not be made: {error}.") from error
        raise
    return folder


def left_out_notices(root: Path) -> list[str]:
    """Say which of the user's files a run left out or masked, in a sentence for each reason."""
    file = root / LEFT_OUT_FILE
    return describe_left_out(json.loads(read_text(file)), f", listed in {LEFT_OUT_FILE}") if file.exists() else []


def describe_left_out(left_out: dict[str, list[str]], where: str = "") -> list[str]:
    """Word the files that were left out as one sentence for each reason, with the first of their names."""
    sentences = []
    for reason, names in left_out.items():
        shown = [name if name.isprintable() else repr(name) for name in sorted(names)[:_MOST_NAMED]]
        more = f", and {len(names) - _MOST_NAMED:,} more{where}" if len(names) > _MOST_NAMED else ""
        sentences.append(f"{reason}: {', '.join(shown)}{more}.")
    return sentences
