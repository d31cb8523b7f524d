"""The hashes of a finished run's files."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from labwright.core.files import hash_files, hash_value, write_json
from labwright.core.large_data import inputs_of_all_versions, with_large_data
from labwright.core.run_folder import RunFolder

MANIFEST_FILE = "manifest.json"
KEPT_FOR_THE_USER = "set-aside/deliverables"
QUESTIONS = "questions"
# These go on changing after the work is done, or are left by the user's file manager.
_UNSEALED = (
    MANIFEST_FILE,
    "run.json",
    "logs/",
    "relay/",
    ".lock",
    ".scratch/",
    f"{KEPT_FOR_THE_USER}/",
    f"{QUESTIONS}/",
)
_LITTER = (".DS_Store", "Thumbs.db", ".partial")


def current_hashes(folder: RunFolder) -> dict[str, str]:
    found = with_large_data(hash_files(folder.root), folder.root, *inputs_of_all_versions(folder.root))
    hashes = {
        name: digest for name, digest in found.items() if not name.startswith(_UNSEALED) and not name.endswith(_LITTER)
    }
    state = folder.state
    lasting = [state.question, state.created, state.inputs, state.settings.mode, state.settings.max_iterations]
    if state.statistical_rules > 1:  # Runs of the first rules were sealed without it.
        lasting.append(state.statistical_rules)
    if state.blinding:
        lasting.append([state.unit, state.blinding.model_dump(exclude_defaults=True)])
    course = [[visit.stage, visit.version] for visit in state.finished]
    steering = [[act.action, act.by, act.stage, act.text, act.detail, act.after_registration] for act in state.steering]
    return hashes | {"run.json": hash_value([lasting, course, state.redone_after_results, steering])}


def record_stamp(root: Path) -> str:
    """Return a text that changes whenever a file of the run's record is changed, added or removed. None is read."""
    stamps, waiting = [], [("", str(root))]
    while waiting:
        above, folder = waiting.pop()
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if (name := f"{above}{entry.name}/") not in _UNSEALED:
                        waiting.append((name, entry.path))
                elif (name := above + entry.name) != ".lock":
                    status = entry.stat(follow_symlinks=False)
                    stamps.append((name, status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns))
    return hashlib.sha256(ascii(sorted(stamps)).encode()).hexdigest()


def seal(folder: RunFolder) -> None:
    write_json(folder.root / MANIFEST_FILE, current_hashes(folder))
