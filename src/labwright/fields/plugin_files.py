"""Reads the YAML that a plug-in is made of."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from labwright.core.errors import BadInput
from labwright.core.records import parse_yaml
from labwright.core.schema import explaining
from labwright.core.text import read_user_text

T = TypeVar("T")
MAX_BYTES = 200_000
GUIDE = "See docs/extending.md."


def read_small(path: Path) -> str:
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise BadInput(f"{path} is over {MAX_BYTES:,} bytes, which is the limit for text that goes into prompts.")
    return read_user_text(path)


def parse_mapping(text: str, path: Path) -> dict[str, Any]:
    """Parse a plug-in's YAML as a mapping. A key with no value counts as left out."""
    content = parse_yaml(text, path)
    if not isinstance(content, dict):
        raise BadInput(f"{path} must hold keys with their values.", GUIDE)
    return {str(key): value for key, value in content.items() if value is not None}


def read_mapping(path: Path) -> dict[str, Any]:
    return parse_mapping(read_small(path), path)


def validate(kind: type[T], content: object, path: Path) -> T:
    with explaining(f"{path} is wrong", GUIDE):
        return TypeAdapter(kind).validate_python(content)
