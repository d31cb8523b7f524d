"""Whether a run reads and writes the knowledge base, and where that lies."""

from pathlib import Path

from pydantic import field_validator

from labwright.core.schema import Record


class MemoryOptions(Record):
    knowledge: bool = True
    knowledge_dir: str | None = None

    @field_validator("knowledge_dir", mode="before")
    @classmethod
    def _holds_from_any_working_folder(cls, folder: object) -> object:
        return str(Path(folder).expanduser().absolute()) if isinstance(folder, str | Path) else folder
