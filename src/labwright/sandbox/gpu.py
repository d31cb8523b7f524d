"""Finds the machine's NVIDIA GPUs, and the devices and libraries that their driver needs inside a sandbox."""

import os
import re
import shutil
import subprocess
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from labwright.core.errors import RunFailed
from labwright.sandbox.job_dirs import JobDirs

DEV, CARDS = Path("/dev"), Path("/proc/driver/nvidia/gpus")
# Where cloud machines, WSL, NixOS and Apptainer keep the driver.
LIBRARY_FOLDERS = ("/usr/local/nvidia/lib64", "/usr/lib/wsl/lib", "/run/opengl-driver/lib", "/.singularity.d/libs")
PROGRAM_FOLDERS = ("/usr/local/nvidia/bin", "/usr/lib/wsl/lib", "/sbin", "/usr/sbin")
_LIBRARY = re.compile(r"lib(cuda|cudadebugger|nvidia-[\w-]+|nvcuvid|nvoptix|dxcore)\.so(\.\d+)*")
DRIVER_REMEDY = "Make `nvidia-smi` work on that machine. After an update of the driver, that takes a restart."


def find_program(name: str) -> str | None:
    """Find one of the driver's or the system's programs, on the PATH or not."""
    return shutil.which(name) or shutil.which(name, path=os.pathsep.join(PROGRAM_FOLDERS))


def list_gpus() -> dict[str, str]:
    """Return the names of the GPUs that CUDA_VISIBLE_DEVICES allows, by id. Raise if the driver does not answer."""
    if not (program := find_program("nvidia-smi")):
        return {}
    query = [program, "--query-gpu=index,uuid,name,memory.total", "--format=csv,noheader"]
    variables = os.environ | {"LD_LIBRARY_PATH": ":".join(_library_folders())}
    try:
        answer = subprocess.run(query, capture_output=True, encoding="utf-8", env=variables, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RunFailed(f"nvidia-smi did not answer: {error}.", DRIVER_REMEDY) from error
    if answer.returncode:
        said = " ".join((answer.stdout + answer.stderr).split())[-300:]
        raise RunFailed(f"nvidia-smi failed, saying {said!r}.", DRIVER_REMEDY)
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    allowed = [word.strip() for word in (visible or "").split(",")]
    beginnings = tuple(word for word in allowed if word.startswith("GPU-"))  # CUDA takes the start of an id
    return {
        uuid: f"{name} (CUDA, {memory})"
        for index, uuid, name, memory in re.findall(r"^(\d+), (\S+), (.+), (.+)$", answer.stdout, re.MULTILINE)
        if visible is None or index in allowed or uuid.startswith(beginnings)
    }


def load_driver() -> None:
    """Have the driver make its device for unified memory. It does so at first use, which it cannot in a sandbox."""
    if not (DEV / "nvidia-uvm").exists() and (program := find_program("nvidia-modprobe")):
        with suppress(OSError, subprocess.TimeoutExpired):  # the self-test that follows names what is missing
            subprocess.run([program, "-u", "-c=0"], capture_output=True, timeout=60)


def gpu_devices(gpus: Collection[str]) -> list[Path]:
    """Return the devices for computing on these GPUs: not the other cards', nor those for displays or partitions."""
    if not gpus:
        return []
    cards = {}
    for file in CARDS.glob("*/information"):
        with suppress(OSError, KeyError):
            facts = dict(re.findall(r"^(.+?):\s+(\S+)$", file.read_text(encoding="latin-1"), re.MULTILINE))
            cards[facts["GPU UUID"]] = DEV / f"nvidia{facts['Device Minor']}"
    # The driver does not always say which device is which card. Then CUDA_VISIBLE_DEVICES alone keeps a job to its own.
    own = [cards[gpu] for gpu in gpus] if cards.keys() >= set(gpus) else sorted(DEV.glob("nvidia[0-9]*"))
    shared = [DEV / name for name in ("nvidiactl", "nvidia-uvm", "nvidia-uvm-tools", "dxg")]  # the last is WSL's
    return [device for device in (*own, *shared) if device.exists()]


def give_driver(dirs: JobDirs) -> None:
    """Let a job load the driver's libraries, wherever they lie, and nothing that lies beside them."""
    links = dirs.home / ".nvidia-driver"
    links.mkdir()
    for folder in _library_folders():
        with suppress(OSError):
            for file in Path(folder).iterdir():
                if _LIBRARY.fullmatch(file.name) and file.is_file() and not (links / file.name).exists():
                    (links / file.name).symlink_to(file.resolve())
                    dirs.readable.append(file.resolve())
    dirs.variables["LD_LIBRARY_PATH"] = ":".join(filter(None, [str(links), dirs.variables.get("LD_LIBRARY_PATH")]))


def _library_folders() -> list[str]:
    """Return the folders that may hold the driver's libraries, in the order in which a program here would look."""
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    if ldconfig := find_program("ldconfig"):
        known = os.fsdecode(subprocess.run([ldconfig, "-p"], capture_output=True).stdout)
        folders += re.findall(r"libcuda\.so\.1 \(.*64.*\) => (.*)/", known)
    # The CUDA toolkit's stubs are for linking only, and fail every call.
    return [folder for folder in (*folders, *LIBRARY_FOLDERS) if folder and Path(folder).name != "stubs"]
