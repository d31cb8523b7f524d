"""Validates the names of packages that a plan, a model or the user's code asks for."""

import re
from typing import Annotated

from packaging.requirements import InvalidRequirement, Requirement
from pydantic import AfterValidator, StringConstraints

from labwright.core.schema import Record

CHANNEL = "conda-forge::"
CODE_FOLDER = r"\.|\w[\w.-]*(?:/\w[\w.-]*)*"
_PROGRAM = re.compile(rf"{CHANNEL}\w[\w.-]*(?<!\.conda)(?<!\.bz2)([<>=]=?\d[\w.*]*(,[<>]=?\d[\w.]*)?)?")
_ARCHIVES = (".whl", ".zip", ".gz", ".tar", ".tgz")


def check_package(text: str) -> str:
    """Return a package's name, extras and versions in normal form. Raise ValueError for a URL, path or option."""
    if _PROGRAM.fullmatch(text):
        return text
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        requirement = None
    # An escape in a marker could become a line break, and so begin an option in the installer's file.
    if not requirement or "\\" in text or requirement.url or requirement.name.endswith(_ARCHIVES):
        raise ValueError(
            f"{text!r} is not a package name such as 'numpy', 'numpy>=2' or '{CHANNEL}r-base'; "
            "addresses are not accepted"
        )
    return str(requirement)


class Declared(Record):
    """What the package files in the user's code ask for: environments/declared.json."""

    file: str = ""
    unused: list[str] = []
    """The package files that it outranked."""
    packages: list[Annotated[str, AfterValidator(check_package)]] = []
    constraints: list[Annotated[str, AfterValidator(check_package)]] = []
    """Versions for packages that are installed only if another needs them."""
    hashes: dict[str, list[Annotated[str, StringConstraints(pattern=r"^\w+:[0-9a-f]+$")]]] = {}
    """By package, those of the only files that may be installed."""
    folders: list[Annotated[str, StringConstraints(pattern=f"^(?:{CODE_FOLDER})$")]] = []
    """The folders of the code from which its own packages are imported."""
    python: str = ""
    remarks: list[str] = []
