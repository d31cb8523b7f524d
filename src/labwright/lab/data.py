"""The data that trials get: the user's files, and under fetched/ what the study downloaded on its way.

A fetched set never changes, and only adds to the data. So it is hashed apart, and finished trials stay valid.
"""

from pathlib import Path

from labwright.core.files import hash_files, hash_value

FETCHED = "fetched"


def hash_data(data: Path) -> tuple[str, dict[str, str]]:
    """The hash of the user's files, and of each fetched set by its name."""
    given: dict[str, str] = {}
    fetched: dict[str, dict[str, str]] = {}
    for name, digest in hash_files(data).items():
        first, *rest = name.split("/")
        (fetched.setdefault(rest[0], {}) if first == FETCHED and rest else given)[name] = digest
    return hash_value(given)[:16], {name: hash_value(files)[:16] for name, files in fetched.items()}
