"""A benchmark's task as the inputs of a run."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ValidationError

from labwright.pipeline.inputs import walk
from labwright.record.errors import BadInput
from labwright.record.files import read_text
from labwright.record.schema import explain


class _DataEntry(BaseModel):
    path: str
    description: str = ""


class _TaskInfo(BaseModel):
    task: str
    data: list[_DataEntry] = []


@dataclass(frozen=True)
class Task:
    question: str
    data: list[Path]
    papers: list[Path]
    requirements: dict[str, str] = field(default_factory=dict)
    """What the task itself says that a complete answer must show, by id."""


def read_task(path: Path) -> Task:
    """A benchmark task. Only task_info.json, data/ and related_work/ are read, and never the answer key beside them."""
    file = path / "task_info.json" if path.is_dir() else path
    try:
        info = _TaskInfo.model_validate_json(read_text(file))
    except OSError as error:
        raise BadInput(f"{path} is not a task: {file} cannot be read ({error.strerror}).") from error
    except ValidationError as error:
        raise BadInput(f"{file} does not describe a task: {explain(error)}.") from error
    given = {}
    for name in ("data", "related_work"):
        folder = file.parent / name
        files = walk(folder).values()
        if link := next(
            (item for item in files if not item.resolve().is_relative_to(file.parent.resolve() / name)), None
        ):
            raise BadInput(f"{link} is a link that leads out of the task's {name}/.", "Replace it with the file.")
        given[name] = [folder] if files else []
    lines = [info.task.replace("\r\n", "\n"), "", *(f"- {entry.path}: {entry.description}" for entry in info.data)]
    return Task("\n".join(lines).strip(), given["data"], given["related_work"])
