"""Packs a finished trial into one tar archive on a worker, and unpacks it, trusting nothing, on the coordinator."""

import shutil
import tarfile
from collections.abc import Awaitable, Callable
from pathlib import Path, PurePosixPath

from pydantic import TypeAdapter, ValidationError

from labwright.core.errors import RunFailed
from labwright.core.files import write_json
from labwright.core.schema import Record
from labwright.experiments.executors.file_store import CHUNK
from labwright.experiments.executors.protocol import TrialReport
from labwright.sandbox.job import MB, JobLimits
from labwright.sandbox.outputs import DEEPEST

REPORT = "report.json"
_FILES = (REPORT, "log.txt", "results.json")
_LARGEST_REPORT = 50 * 2**20


class WorkerFailure(Record):
    """A worker's report that it could not run a trial. It does not count as the trial's failure."""

    cause: str
    remedy: str


class WorkerFailed(RunFailed):
    pass


_ANSWER: TypeAdapter[TrialReport | WorkerFailure] = TypeAdapter(TrialReport | WorkerFailure)


def pack(answer: TrialReport | WorkerFailure, kept: Path, archive: Path) -> None:
    write_json(kept / REPORT, answer)
    with tarfile.open(archive, "w") as tar:
        for path in sorted(kept.iterdir()):
            tar.add(path, path.name)


async def fetch(
    read: Callable[[int], Awaitable[bytes]], archive: Path, output_mb: int, first: bytes | None = None
) -> None:
    """Download an archive chunk by chunk. `read` gives the chunk at an offset; `first` is that at 0, if known."""
    largest = 4 * max(output_mb, JobLimits.output_mb) * MB  # a job can overshoot its limit before it is stopped
    with archive.open("wb") as file:
        chunk = await read(0) if first is None else first
        while file.write(chunk) == CHUNK:
            if file.tell() > largest:
                raise _refused("it is larger than a trial's output can be")
            chunk = await read(file.tell())


def unpack(archive: Path, kept: Path) -> TrialReport:
    try:
        with tarfile.open(archive, "r:") as tar:
            for member in tar:
                _extract(tar, member, kept)
        if not (kept / REPORT).is_file() or (kept / REPORT).stat().st_size > _LARGEST_REPORT:
            raise _refused("it has no report")
        answer = _ANSWER.validate_json((kept / REPORT).read_bytes())
        (kept / "log.txt").open("ab").close()
    except (tarfile.TarError, ValidationError) as error:
        raise _refused("it is damaged") from error
    except OSError as error:
        raise _refused(f"its files cannot be written here ({error.strerror})") from error
    for path in (kept / REPORT, archive):
        path.unlink()
    if isinstance(answer, WorkerFailure):
        raise WorkerFailed(f"A worker could not run a trial. {answer.cause[:2000]}", answer.remedy[:2000])
    return answer


def _extract(tar: tarfile.TarFile, member: tarfile.TarInfo, kept: Path) -> None:
    parts = PurePosixPath(member.name).parts
    expected = member.name in _FILES or parts[:1] in (("outputs",), ("results.json",))
    # On Windows, a backslash or a drive inside a name would lead elsewhere.
    plain = all(part != ".." and "\0" not in part and (kept / part).name == part for part in parts)
    if not (expected and plain and len(parts) <= DEEPEST + 1):
        raise _refused(f"it names {member.name[:200]!r}")
    target = kept.joinpath(*parts)
    if member.isdir():
        target.mkdir(parents=True, exist_ok=True)
    elif member.isreg() and not member.issparse() and (source := tar.extractfile(member)):
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            shutil.copyfileobj(source, file)
        target.chmod(0o755 if member.mode & 0o100 else 0o644)
    else:
        raise _refused(f"{member.name[:200]!r} is not a regular file")


def _refused(why: str) -> RunFailed:
    return RunFailed(f"A worker's answer was refused: {why}.", "Check that worker, then resume the run.")
