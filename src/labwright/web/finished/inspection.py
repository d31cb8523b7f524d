"""Verifies or compares run folders, in the sandbox if one was imported: its records could name any file here."""

import json
import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from labwright import api
from labwright.core.errors import BadInput, LabwrightError, RunFailed
from labwright.core.files import read_text, write_json
from labwright.sandbox import JobLimits, SandboxJob, choose_sandbox

_LIMITS = JobLimits(seconds=280, memory_mb=4000, output_mb=200)
_ANSWER = "answer.json"


def verify(folder: Path, *, imported: bool = False) -> dict[str, Any]:
    try:
        faults = api.verify(folder)
    except BadInput as error:
        faults = [error.cause]
    if faults:
        return {"faults": faults, "notes": [], "page_agrees": False}
    notes = api.verdicts_that_would_differ(folder)
    return {"faults": [], "notes": notes, "page_agrees": not imported or api.page_agrees(folder)}


def verify_imported(folder: Path) -> dict[str, Any]:
    return verify(folder, imported=True)


def compare(first: Path, second: Path) -> dict[str, Any]:
    return api.compare(first, second).model_dump(mode="json", exclude={"runs"})


async def in_sandbox(function: Callable[..., dict[str, Any]], *folders: Path, sandbox: Any, image: Any) -> Any:
    """Call a function of this module in a process that can read only Labwright and these folders."""
    if (chosen := await choose_sandbox(sandbox, image)).image:
        raise RunFailed("This server's sandbox is a container, in which an imported run cannot be checked.")
    source = Path(__file__).parents[3]
    libraries = [source, *(Path(path) for path in sys.path if path.endswith("-packages") and Path(path).is_dir())]
    with chosen.temporary_folder() as place:
        (place / "work").mkdir()
        job = SandboxJob(
            command=shlex.join([sys.executable, "-P", "-m", __name__, function.__name__, *map(str, folders)]),
            folder=place / "work",
            log=place / "log.txt",
            limits=_LIMITS,
            readable=[Path(sys.prefix), Path(sys.base_prefix), *libraries, *folders],
            variables={"PYTHONPATH": os.pathsep.join(map(str, libraries))},
        )
        if (outcome := await chosen.run(job)).status != "ok":
            why = "Its records are damaged." if outcome.status == "failed" else outcome.reason
            raise RunFailed(f"The imported run could not be read to the end. {why}")
        answer = json.loads(read_text(job.folder / _ANSWER))
    if "cause" in answer:
        raise BadInput(answer["cause"])
    return answer


def _main(name: str, *folders: str) -> None:
    try:
        answer = globals()[name](*map(Path, folders))
    except LabwrightError as error:
        answer = {"cause": error.cause}
    write_json(Path(_ANSWER), answer)


if __name__ == "__main__":
    _main(*sys.argv[1:])
