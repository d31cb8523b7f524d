"""Whether a run reads and writes the knowledge base, where that lies, and whose notes it gets."""

from pathlib import Path

from pydantic import field_validator

from labwright.core.schema import Record


class MemoryOptions(Record):
    knowledge: bool = True
    knowledge_dir: str | None = None
    project: str | None = None
    """A name, or a folder. A run that has none is a project by itself."""
    knowledge_from: list[str] = []
    """Other projects whose notes are advice too, or `*` for all."""

    @field_validator("knowledge_from", mode="before")
    @classmethod
    def _split_at_commas(cls, value: object) -> object:
        return [name.strip() for name in value.split(",")] if isinstance(value, str) else value

    @field_validator("knowledge_dir", mode="before")
    @classmethod
    def _holds_from_any_working_folder(cls, folder: object) -> object:
        return str(Path(folder).expanduser().absolute()) if isinstance(folder, str | Path) else folder
