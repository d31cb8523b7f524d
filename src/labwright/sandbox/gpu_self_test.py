"""Starts CUDA in a sandbox, so that a GPU that trials cannot use stops the run before the first of them."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from labwright.core.errors import RunFailed
from labwright.sandbox.backends import Sandbox
from labwright.sandbox.gpu import DRIVER_REMEDY, load_driver
from labwright.sandbox.job import JobLimits, SandboxJob

_START_CUDA = """
import ctypes, os, sys
try:
    cuda = ctypes.CDLL("libcuda.so.1")
except OSError as error:
    sys.exit(f"The driver's library did not load: {error}.")

def call(function, *arguments):
    if code := cuda[function](*arguments):
        name = ctypes.c_char_p(b"unknown")
        cuda.cuGetErrorName(code, ctypes.byref(name))
        sys.exit(f"{function} gave error {code} ({(name.value or b'unknown').decode()}).")

call("cuInit", 0)
for number in range(len(os.environ["CUDA_VISIBLE_DEVICES"].split(","))):
    device, context = ctypes.c_int(), ctypes.c_void_p()
    call("cuDeviceGet", ctypes.byref(device), number)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
"""
_REMEDIES = {
    "did not load": "Add the folder that holds the driver's libcuda.so.1 to LD_LIBRARY_PATH.",
    r"error (2|46) ": "Another program holds the GPU or its memory: `nvidia-smi` lists them. Wait for it to end, or"
    " choose another GPU with CUDA_VISIBLE_DEVICES.",
    r"error (100|304|999) ": "Check that your account can read and write /dev/nvidia*, and that /dev/nvidia-uvm exists:"
    " `nvidia-modprobe -u -c=0` makes it.",
}
_TOOLKIT = "Install the NVIDIA Container Toolkit. Podman also needs its CDI file: `nvidia-ctk cdi generate`."


async def self_test_gpus(sandbox: Sandbox, gpus: Sequence[str]) -> None:
    """Raise, with the cause and the remedy, unless a job in this sandbox can start CUDA on each of these GPUs."""
    load_driver()
    if not (fault := await _fault(sandbox, gpus)):
        return
    if sandbox.name in ("docker", "podman"):
        raise RunFailed(f"The GPU does not work under {sandbox.name}. {fault}", _TOOLKIT)
    if sandbox.name == "none" or await _fault(Sandbox(), gpus):
        remedy = next((remedy for sign, remedy in _REMEDIES.items() if re.search(sign, fault)), DRIVER_REMEDY)
        raise RunFailed(f"The GPU does not work on this machine, even without a sandbox. {fault}", remedy)
    other = "landlock" if sandbox.name == "bubblewrap" else "bubblewrap"
    raise RunFailed(
        f"The GPU works on this machine, but not under {sandbox.name}. {fault}",
        f'Try the setting sandbox = "{other}", or a container.',
    )


async def _fault(sandbox: Sandbox, gpus: Sequence[str]) -> str:
    """Return why CUDA does not start in this sandbox, or "" if it does."""
    python = "python3" if sandbox.image else str(Path(sys.executable).resolve())
    readable = [] if sandbox.image else [Path(sys.base_prefix), Path(python)]
    with sandbox.temporary_folder() as root:
        folder, log = root / "job", root / "log"
        folder.mkdir()
        command = shlex.join([python, "-I", "-S", "-c", _START_CUDA])
        try:
            outcome = await sandbox.run(
                SandboxJob(command, folder, log, JobLimits(seconds=120, memory_mb=8000), readable=readable, gpus=gpus)
            )
        except RunFailed as error:
            return error.cause
        printed = " ".join(log.read_text(encoding="utf-8", errors="replace").split())[-500:]
    return "" if outcome.status == "ok" else printed or outcome.reason
