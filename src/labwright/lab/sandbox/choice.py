"""Picks the first sandbox that proves itself on this machine."""

import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Literal

from labwright.record.errors import RunFailed

from .job import Job, Limits
from .kinds import Bubblewrap, Landlock, Sandbox

LINUX_REMEDY = (
    "Install bubblewrap (`apt install bubblewrap`) and allow it user namespaces,"
    " or use Linux 5.13 or later with Landlock enabled."
)
LAST_RESORT = 'The setting sandbox = "none" runs code without a sandbox, with access to your files and network.'


async def choose_sandbox(setting: Literal["auto", "bubblewrap", "landlock", "none"]) -> Sandbox:
    """Never returns a sandbox weaker than the setting asks for."""
    if sys.platform == "win32":
        raise RunFailed("Experiments cannot run on Windows itself.", "Run Labwright in WSL 2.")
    if setting == "none":
        return Sandbox()
    if sys.platform != "linux":
        raise RunFailed("The sandboxes need Linux.", f"Run Labwright in a Linux virtual machine. {LAST_RESORT}")
    finders = {"bubblewrap": _bubblewrap, "landlock": _landlock}
    faults = []
    for name in finders if setting == "auto" else [setting]:
        try:
            sandbox = finders[name]()
            await self_test(sandbox)
        except RunFailed as error:
            faults.append(f"{name.capitalize()}: {error.cause}")
        else:
            return sandbox
    raise RunFailed(f"No sandbox works here, so no code was run. {' '.join(faults)}", f"{LINUX_REMEDY} {LAST_RESORT}")


def _bubblewrap() -> Sandbox:
    if program := shutil.which("bwrap"):
        return Bubblewrap(program)
    raise RunFailed("The program bwrap is not on the PATH.")


def _landlock() -> Sandbox:
    from .warden.landlock import abi_version  # loads the C library

    if abi := abi_version():
        return Landlock(abi)
    raise RunFailed("This kernel does not offer it.")


async def self_test(sandbox: Sandbox) -> None:
    """Raise unless a job can do its work, and can neither read nor write beside its folder."""
    with tempfile.TemporaryDirectory(prefix="labwright-") as name:
        root = Path(name)
        (root / "job").mkdir()
        (root / "canary").touch()
        outside = shlex.quote(name)
        script = f"true < {outside}/canary && true > read; true > {outside}/written; true > done && chmod 700 done"
        outcome = await sandbox.run(Job(script, root / "job", root / "log", Limits(seconds=30, memory_mb=200)))
        if outcome.status != "ok":
            raise RunFailed(f"The self-test did not finish. {outcome.reason}")
        if (root / "job" / "read").exists() or (root / "written").exists():
            raise RunFailed("The self-test reached a file outside its folder.")
