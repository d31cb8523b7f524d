"""What may be asked of the package index."""

from packaging.requirements import InvalidRequirement, Requirement


def check_package(text: str) -> str:
    """Return a name with optional extras and versions. An address, a path or an option is a ValueError."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        requirement = None
    if not requirement or requirement.url or requirement.name.endswith((".whl", ".zip", ".gz", ".tar", ".tgz")):
        raise ValueError(f"{text!r} is not a package name such as 'numpy' or 'numpy>=2'; addresses are not accepted")
    return str(requirement)
