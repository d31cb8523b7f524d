"""The base of every record that is read from a user, a model or the disk."""

import ast
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ConfigDict, GetJsonSchemaHandler, ValidationError
from pydantic_core import CoreSchema

from labwright.core.errors import BadInput


class Record(BaseModel):
    """The base of all records: a pydantic model that refuses unknown keys.

    Unknown keys are errors, and the docstring under a field becomes its description in a reply format.
    """

    # Pydantic's `use_attribute_docstrings` would parse each class's source whenever a command starts.
    model_config = ConfigDict(extra="forbid", defer_build=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler, /) -> dict[str, Any]:
        schema = handler(core_schema)
        properties = handler.resolve_ref_schema(schema).get("properties", {})
        for name, field in cls.model_fields.items():
            if (key := field.alias or name) in properties and (description := describe_field(cls, name)):
                properties[key] = properties[key] | {"description": description}
        return schema


def describe_field(model: type[BaseModel], name: str) -> str:
    """Return a field's description: that of its `Field`, or else the docstring under it."""
    owner = next(base for base in model.__mro__ if name in inspect.get_annotations(base))
    return model.model_fields[name].description or _field_docstrings(owner.__module__).get((owner.__name__, name), "")


@cache
def _field_docstrings(module: str) -> dict[tuple[str, str], str]:
    """Read the docstrings under the fields of a module's classes, by class and field."""
    try:
        tree = ast.parse(inspect.getsource(sys.modules[module]))
    except (KeyError, OSError, TypeError):  # it has no source
        return {}
    found = {}
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)):
        for pair in pairwise(node.body):
            match pair:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    found[node.name, name] = inspect.cleandoc(text)
    return found


def explain(error: ValidationError) -> str:
    """Say what is wrong and where, without pydantic's type names and links."""
    faults = []
    for fault in error.errors():
        place = ".".join(str(part) for part in fault["loc"])
        message = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        faults.append(f"{place}: {message}" if place else message)
    return "; ".join(faults[:12])


@contextmanager
def explaining(problem: str, remedy: str = "") -> Iterator[None]:
    """Turn a failed validation in the block into a `BadInput` that reads "`problem`: what is wrong and where."."""
    try:
        yield
    except ValidationError as error:
        raise BadInput(f"{problem}: {explain(error)}.", remedy) from error
