"""Reads CSL-JSON, which reference managers and doi.org write."""

import json
from collections.abc import Iterator
from typing import Any

from labwright.core.isolation import Unreadable
from labwright.literature.bibliography.reference import Reference, broken, make_reference
from labwright.literature.identity import plain


def read_csl(text: str) -> Iterator[Reference]:
    try:
        items = json.loads(text)
    except json.JSONDecodeError as error:
        raise Unreadable(f"it is not valid JSON (line {error.lineno}: {error.msg})") from error
    for number, item in enumerate(items if isinstance(items, list) else [items], start=1):
        try:
            reference = csl_entry(item)
            yield reference if reference.source.title else broken(f"item {number} has no title", None)
        except (AttributeError, TypeError):
            yield broken(f"item {number} is not CSL-JSON", None)


def csl_entry(item: dict[str, Any]) -> Reference:
    def text(*names: str) -> str:
        value = next((item[name] for name in names if item.get(name)), "")
        return str(value[0] if isinstance(value, list) else value)

    def name(person: dict[str, str]) -> str:
        family = " ".join(person.get(part) or "" for part in ("dropping-particle", "non-dropping-particle", "family"))
        return person.get("literal") or person.get("name") or f"{family}, {person.get('given') or ''}"

    return make_reference(
        key=text("citation-key") or ("" if "/" in text("id") else text("id")),
        kind=text("type"),
        title=text("title"),
        authors=[name(person) for person in item.get("author") or []],
        editors=text("editor", "publisher") if text("type") == "book" else text("editor"),
        date=text("issued", "status"),
        venue=text("container-title", "publisher"),
        doi=text("DOI", "doi"),
        notes=[text(field) for field in ("URL", "number", "note")],
        numbers={"pages": text("page")} | {field: text(field) for field in ("volume", "issue", "edition")},
        abstract=plain(text("abstract")),
    )
