"""Atomic writes and content hashes."""

import hashlib
import json
import re
import uuid
from pathlib import Path

from pydantic_core import to_json, to_jsonable_python


def write_bytes(path: Path, content: bytes) -> None:
    """Write so that a reader, or a crash, sees the old file or the new one and never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    partial.write_bytes(content)
    partial.replace(path)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8", "replace"))


def write_json(path: Path, value: object) -> None:
    """Write plain values or records."""
    write_bytes(path, to_json(value, indent=2, inf_nan_mode="null") + b"\n")


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_files(folder: Path) -> dict[str, str]:
    """The hash of every regular file under a folder, by relative path. A missing folder has none."""
    files = (path for path in sorted(folder.rglob("*")) if not path.is_symlink() and path.is_file())
    return {path.relative_to(folder).as_posix(): hash_file(path) for path in files}


def hash_value(value: object) -> str:
    """The hash of plain values or records, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(to_jsonable_python(value), sort_keys=True).encode()).hexdigest()


def slug(text: str) -> str:
    """Anyone's text as a short name that is safe in a path."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:40].lower()
