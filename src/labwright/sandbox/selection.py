"""Picks the first sandbox that passes a self-test on this machine."""

import shlex
import shutil
import sys
from typing import TYPE_CHECKING

from labwright.core.errors import RunFailed
from labwright.sandbox.backends import Bubblewrap, Landlock, Sandbox
from labwright.sandbox.container import DEFAULT_IMAGE, Container
from labwright.sandbox.job import JobLimits, SandboxJob

if TYPE_CHECKING:
    from labwright.core.settings import SandboxName

ENGINES = ("docker", "podman", "apptainer")
ENGINE_REMEDY = "Install and start Docker, Podman or Apptainer, with an image that has python3; see docs/machines.md."
LINUX_REMEDY = (
    "Install bubblewrap (`apt install bubblewrap`) and allow it user namespaces,"
    " or use Linux 5.13 or later with Landlock enabled."
)
LAST_RESORT = 'The setting sandbox = "none" runs code without a sandbox, with access to your files and network.'


async def choose_sandbox(setting: "SandboxName", image: str | None = None) -> Sandbox:
    """Return a tested sandbox for the setting, or raise: never a weaker one. `image` is for containers."""
    if setting == "none":
        if sys.platform == "win32":
            raise RunFailed("On Windows, code runs only in a container.", "Install Docker or Podman, or use WSL 2.")
        return Sandbox()
    natural = ["bubblewrap", "landlock"] if sys.platform == "linux" else ["docker", "podman"]
    names = natural if setting == "auto" else [setting]
    faults = []
    for name in names:
        try:
            sandbox = await _find(name, image)
            await self_test(sandbox)
        except RunFailed as error:
            faults.append(f"{name.capitalize()}: {error.cause}")
        else:
            return sandbox
    remedy = ENGINE_REMEDY if in_container(setting) or sys.platform != "linux" else LINUX_REMEDY
    last_resort = "" if sys.platform == "win32" else LAST_RESORT
    raise RunFailed(f"No sandbox works here, so no code was run. {' '.join(faults)}", f"{remedy} {last_resort}")


def in_container(setting: "SandboxName") -> bool:
    return setting in ENGINES or (setting == "auto" and sys.platform != "linux")


async def _find(name: str, image: str | None) -> Sandbox:
    if name in ENGINES:
        container = Container(name, _program(name), image or DEFAULT_IMAGE)
        await container.inspect_image()
        return container
    if sys.platform != "linux":
        raise RunFailed("It needs Linux.")
    return Bubblewrap(_program("bwrap")) if name == "bubblewrap" else _landlock()


def _program(name: str) -> str:
    if program := shutil.which(name):
        return program
    raise RunFailed(f"The program {name} is not on the PATH.")


def _landlock() -> Sandbox:
    from labwright.sandbox.supervisor.landlock import abi_version  # loads the C library

    if abi := abi_version():
        return Landlock(abi)
    raise RunFailed("This kernel does not offer it.")


async def self_test(sandbox: Sandbox) -> None:
    """Raise unless a job can do its work, and can neither read nor write beside its folder."""
    with sandbox.temporary_folder() as root:
        (root / "job").mkdir()
        (root / "canary").touch()
        outside = shlex.quote(str(root))
        script = f"true < {outside}/canary && true > read; true > {outside}/written; true > done && chmod 700 done"
        outcome = await sandbox.run(
            SandboxJob(script, root / "job", root / "log", JobLimits(seconds=30, memory_mb=200))
        )
        if outcome.status != "ok":
            raise RunFailed(f"The self-test did not finish. {outcome.reason}")
        if (root / "job" / "read").exists() or (root / "written").exists():
            raise RunFailed("The self-test reached a file outside its folder.")
