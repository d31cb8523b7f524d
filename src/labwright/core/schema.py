"""The base of every record that is read from a user, a model or the disk."""

from pydantic import BaseModel, ConfigDict, ValidationError


class Record(BaseModel):
    """Unknown keys are errors, and the docstring under a field becomes its description in a reply format."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)


def explain(error: ValidationError) -> str:
    """Say what is wrong and where, without pydantic's type names and links."""
    faults = []
    for fault in error.errors():
        place = ".".join(str(part) for part in fault["loc"])
        message = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        faults.append(f"{place}: {message}" if place else message)
    return "; ".join(faults[:12])
