"""Reads the YAML that a plug-in is made of."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import TypeAdapter, ValidationError
from yaml.reader import ReaderError

from labwright.core.errors import BadInput
from labwright.core.files import read_text
from labwright.core.schema import explain

T = TypeVar("T")
MAX_BYTES = 200_000
GUIDE = "See docs/fields.md."


def read_small(path: Path) -> str:
    text = _within_the_limit(path, read_text)
    if "\ufffd" in text or "\0" in text:
        raise BadInput(f"{path} is not in the UTF-8 encoding.", "Save it as UTF-8.")
    return text


def _within_the_limit(path: Path, read: Callable[[Path], T]) -> T:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path} is over {MAX_BYTES:,} bytes, which is the limit for text that goes into prompts.")
        return read(path)
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from error


def parse_mapping(text: str | bytes, path: Path) -> dict[str, Any]:
    """A key with no value counts as left out."""
    try:
        content = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except ReaderError as error:
        raise BadInput(f"{path} is not text in the UTF-8 or UTF-16 encoding.", "Save it as UTF-8.") from error
    except (yaml.YAMLError, ValueError) as error:
        fault = " ".join(re.sub(r'in "<\w+ string>",', "at", str(error)).split())
        raise BadInput(f"{path} is not valid YAML: {fault}.") from error
    if not isinstance(content, dict):
        raise BadInput(f"{path} must hold keys with their values.", GUIDE)
    return {str(key): value for key, value in content.items() if value is not None}


def read_mapping(path: Path) -> dict[str, Any]:
    return parse_mapping(_within_the_limit(path, Path.read_bytes), path)


def validate(kind: type[T], content: object, path: Path) -> T:
    try:
        return TypeAdapter(kind).validate_python(content)
    except ValidationError as error:
        raise BadInput(f"{path} is wrong: {explain(error)}.", GUIDE) from error
