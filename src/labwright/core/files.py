"""Atomic, durable writes, and content hashes."""

import hashlib
import io
import json
import os
import re
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from pydantic_core import to_json, to_jsonable_python

from labwright.core.disk import make_folder, move, reporting_full_disk


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file atomically and durably: a crash or a full disk leaves the old file or the new, never a part."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    with reporting_full_disk(path):
        make_folder(path.parent)
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            move(partial, path)
        except BaseException as error:
            with suppress(OSError):
                partial.unlink()
            if isinstance(error, OSError) and error.filename == str(partial):
                error.filename = str(path)
            raise


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8", "replace"))


def write_json(path: Path, value: object) -> None:
    """Write plain values or records to a JSON file, atomically."""
    write_bytes(path, json_bytes(value))


def json_bytes(value: object) -> bytes:
    return to_json(value, indent=2, inf_nan_mode="null") + b"\n"


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def hash_file(path: Path | str) -> str:
    digest = hashlib.sha256()
    with io.FileIO(path) as file:  # hashlib.file_digest takes longer to clear its buffer than to hash a small file
        while piece := file.read(2**18):
            digest.update(piece)
    return digest.hexdigest()


def hash_files(folder: Path) -> dict[str, str]:
    """The hash of every regular file under a folder, by relative path. A missing folder has none."""
    hashes: dict[str, str] = {}
    linked: dict[tuple[int, int], str] = {}  # a file with several names is read once
    pending = [("", str(folder))]
    while pending:
        prefix, place = pending.pop()
        entries = []
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            entries = list(os.scandir(place))
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                pending.append((f"{prefix}{entry.name}/", entry.path))
            elif entry.is_file(follow_symlinks=False):
                status = entry.stat()
                key = status.st_dev, status.st_ino
                hashes[prefix + entry.name] = linked.get(key) or hash_file(entry.path)
                if status.st_nlink > 1:
                    linked[key] = hashes[prefix + entry.name]
    return dict(sorted(hashes.items(), key=lambda item: item[0].split("/")))


def differences(recorded: Mapping[str, str], found: Mapping[str, str], prefix: str = "") -> Iterator[str]:
    """A sentence for each file that differs between two sets of hashes."""
    for name in sorted({*recorded, *found}):
        if name not in found:
            yield f"{prefix}{name} is missing."
        elif name not in recorded:
            yield f"{prefix}{name} was added."
        elif found[name] != recorded[name]:
            yield f"{prefix}{name} was changed."


def is_json(path: Path) -> bool:
    """True if the file exists and parses as JSON. A power cut may leave one empty, cut short or filled with zeros."""
    try:
        json.loads(read_text(path))
    except (FileNotFoundError, ValueError, RecursionError):
        return False
    return True


def hash_value(value: object) -> str:
    """The hash of plain values or records, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(to_jsonable_python(value), sort_keys=True).encode()).hexdigest()


def slug(text: str) -> str:
    """Turn any text into a short name that is safe in a path."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:40].lower()
