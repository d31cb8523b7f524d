"""Reads and validates JSON and YAML records, and explains what is wrong with one as a `BadInput`."""

import codecs
import re
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import TypeAdapter

from labwright.core.errors import BadInput
from labwright.core.schema import explaining
from labwright.core.text import read_user_text

T = TypeVar("T")
YAML_SUFFIXES = (".yaml", ".yml")


def read_record(path: Path, kind: type[T], remedy: str = "") -> T:
    """Read a JSON file that Labwright wrote, as a `kind`. One that does not fit is reported as damaged."""
    try:
        content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.", remedy) from error
    with explaining(f"{path} is damaged", remedy):
        record: T = _adapter(kind).validate_json(content)  # type: ignore[arg-type]
    return record


def read_user_record(path: Path, kind: type[T], problem: str, remedy: str = "", *, name: str = "") -> T:
    """Read a JSON or YAML file that a person wrote, as a `kind`.

    `problem` follows the file's path, or its `name`, in the message: "is not a valid plan".
    """
    text, name = read_user_text(path), name or str(path)
    adapter: TypeAdapter[T] = _adapter(kind)  # type: ignore[arg-type]
    with explaining(f"{name} {problem}", remedy):
        if path.suffix.lower() in YAML_SUFFIXES:
            return adapter.validate_python(parse_yaml(text, name))
        return adapter.validate_json(text)


def parse_yaml(text: str, name: Path | str, *, aliases: bool = True) -> Any:
    """Parse YAML as scientists mean it: 1e-3 is a number; `off`, 010, 1:30 and dates are text; no key is repeated.

    Refuse `aliases` in text from a stranger: a few lines of them can unfold into gigabytes.
    """
    try:
        if not aliases and any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text)):
            raise BadInput(f"{name} uses a YAML alias (*name).", "Write the value out.")
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        raise BadInput(f"{name} is not valid YAML. {_place_and_problem(error, text)}") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadInput(f"{name} is not valid YAML: {' '.join(str(error).split())}.") from error


def _place_and_problem(error: yaml.MarkedYAMLError, text: str) -> str:
    """Say where and why YAML cannot be read, and quote that line under it."""
    mark, began = error.problem_mark, error.context_mark
    if mark is None:
        return f"{error.problem}."
    context = f", {error.context} that begins in line {began.line + 1}" if began and began.line != mark.line else ""
    line = "".join(text.splitlines()[mark.line : mark.line + 1])[max(0, mark.column - 60) :][:120]
    quoted = f"\n{mark.line + 1} | {line}\n" if line.strip() else ""
    return f"Line {mark.line + 1}, column {mark.column + 1}: {error.problem}{context}.{quoted}"


def dump_yaml(value: object, **style: Any) -> str:
    """Write plain values as YAML that `parse_yaml` reads back. `style` holds PyYAML's options."""
    return str(yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, **style))


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


class _Loader(yaml.SafeLoader):
    """Reads YAML in the dialect of `parse_yaml`."""

    yaml_implicit_resolvers = {
        first: [
            (tag, pattern) for tag, pattern in resolvers if not tag.endswith((":bool", ":timestamp", ":int", ":float"))
        ]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in keys[:index]:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} is repeated", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    """Quotes the text that `_Loader` would take for a number, and leaves paragraphs as they were written."""

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


_SCALARS = {
    "bool": r"(?i:true|false)",
    "int": r"[-+]?(0|[1-9][\d_]*)",
    "float": r"[-+]?((\d+\.\d*|\.\d+)([eE][-+]?\d+)?|\d+[eE][-+]?\d+|\.(?i:inf|nan))",
}
for _class in (_Loader, _Dumper):
    for _tag, _pattern in _SCALARS.items():
        _class.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"^{_pattern}$"), None)
