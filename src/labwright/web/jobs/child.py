"""The process that does one job. It has no database, and of all secrets only the key that its job needs."""

import asyncio
import gc
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock

from labwright.core.errors import LabwrightError
from labwright.core.files import read_text, write_json, write_text

GRACE_SECONDS = 15


@contextmanager
def child_process(
    order: dict[str, Any], job_dir: Path, variables: dict[str, str], *, own_session: bool = False
) -> Iterator["subprocess.Popen[bytes]"]:
    """Start the process that does a job, and give it its order. Leaving the block stops it and waits."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        cwd=job_dir,  # which has no .env and no labwright.toml
        env=variables,
        stdin=subprocess.PIPE,
        start_new_session=own_session,
    ) as child:
        assert child.stdin
        with suppress(BrokenPipeError):  # It has already ended, and left no outcome.
            child.stdin.write(json.dumps(order).encode() + b"\n")
            child.stdin.flush()
        with suppress(BrokenPipeError), child.stdin:
            yield child


def result_in(job_dir: Path) -> Any:
    """Read what the action that was done in this folder returned."""
    return json.loads(read_text(job_dir / "result")) if (job_dir / "result").exists() else None


def end_with_the_parent() -> None:
    """Stop this process when its standard input closes, which happens however the parent ends."""

    def watch() -> None:
        while os.read(0, 1024):
            pass
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


async def _perform(order: dict[str, Any]) -> str:
    part, _, name = order["action"].rpartition(".")
    action = getattr(import_module(f"labwright.web.{part or order['kind']}.work"), name)
    work = asyncio.ensure_future(action(Path(order["folder"]), order["ceiling_usd"], **order["arguments"]))
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, work.cancel)
    try:
        if (result := await work) is not None:
            write_json(Path("result"), result)
    except LabwrightError as error:
        write_text(Path("remedy"), error.remedy)  # the end of the outcome, which a request's reply gives apart
        return str(error)
    return ""


def main() -> None:
    """Do the job that standard input describes, and write the file `outcome` unless it is interrupted."""
    order = json.loads(sys.stdin.buffer.readline())
    end_with_the_parent()
    # If the worker is killed, the next one waits for this lock.
    with FileLock("child.lock"), suppress(asyncio.CancelledError):
        write_text(Path("outcome"), asyncio.run(_perform(order)))
    gc.freeze()  # for a quick exit, which a user at a gate is waiting for


if __name__ == "__main__":
    main()
