"""The data that trials get: the user's files, and the sets that the study downloaded into fetched/.

A fetched set never changes, and only adds to the data. So it is hashed apart, and finished trials stay valid.
"""

from collections.abc import Collection, Mapping
from pathlib import Path

from labwright.core.files import hash_value
from labwright.core.large_data import hash_data_files

FETCHED = "fetched"
IGNORED = ".DS_Store"
"""Finder leaves it in any folder that it shows."""
DATA_READ_FILE = "data_read.txt"
"""In a trial's folder: the data files that it opened, one a line, if they are too many for its record."""
_MOST_LISTED = 100


def hash_data(data: Path) -> tuple[str, dict[str, str]]:
    """Return one hash for the user's files, and one for each fetched set by its name."""
    hashes = hash_data_files(data)
    fetched: dict[str, dict[str, str]] = {}
    for name, digest in hashes.items():
        if name.startswith(f"{FETCHED}/"):
            fetched.setdefault(name.split("/")[1], {})[name] = digest
    return hash_of_given(hashes), {name: hash_value(files)[:16] for name, files in fetched.items()}


def hash_of_given(hashes: Mapping[str, str], ignored: str = IGNORED) -> str:
    """Combine the hashes of the user's data files into one, leaving out the fetched sets."""
    own = (name for name in hashes if not name.startswith(f"{FETCHED}/") and name.rpartition("/")[2] != ignored)
    return hash_value({name: hashes[name] for name in own})[:16]


def record_data_read(names: Collection[str], folder: Path) -> list[str]:
    """Return the opened files as a trial's record lists them: if they are many, by their folders, as in data/scans/.

    The whole list is then written to the trial's `folder`.
    """
    listed = set(names)
    if len(listed) > _MOST_LISTED:
        (folder / DATA_READ_FILE).write_text("".join(f"{name}\n" for name in sorted(names)), "utf-8", "replace")
        depth = max(name.count("/") for name in names)
        while len(listed) > _MOST_LISTED and depth:
            listed = {"/".join([*name.split("/")[:depth], ""]) if name.count("/") >= depth else name for name in listed}
            depth -= 1
    return sorted(listed)


def all_data_read(listed: list[str], folder: Path) -> list[str]:
    """Return every data file that a trial opened, from the list in its record and from its folder."""
    is_short = not any(name.endswith("/") for name in listed)
    return listed if is_short else (folder / DATA_READ_FILE).read_text("utf-8").split("\n")[:-1]
