"""A stand-in for a machine with three NVIDIA cards: their listing, their devices and the driver's library."""

import os
import subprocess
from pathlib import Path

from labwright.sandbox import gpu


def install_driver(root, monkeypatch):
    """Return the cards' ids. The devices are in `root`/dev, numbered in the other order, and the library in lib."""
    dev, lib, programs, cards = (root / name for name in ("dev", "lib", "bin", "cards"))
    for folder in (dev, lib, programs):
        folder.mkdir()
    ids = [f"GPU-{number}-{os.urandom(4).hex()}" for number in range(3)]
    for number, uuid in enumerate(ids):
        (cards / str(number)).mkdir(parents=True)
        facts = f"Model: \t\t NVIDIA A100\nGPU UUID: \t {uuid}\nDevice Minor: \t {2 - number}\n"
        (cards / str(number) / "information").write_text(facts, encoding="utf-8")
    for name in ("nvidia0", "nvidia1", "nvidia2", "nvidia-uvm", "nvidia-modeset"):
        (dev / name).touch()
    (dev / "nvidiactl").symlink_to("/dev/urandom")
    source, library = Path(__file__).with_name("libcuda.c"), lib / "libcuda.so.580.1"
    subprocess.run(["cc", "-shared", "-fPIC", "-pthread", f'-DDEV="{dev}"', "-o", library, source], check=True)
    (lib / "libcuda.so.1").symlink_to(library.name)
    listing = "".join(f"{number}, {uuid}, NVIDIA A100, 40960 MiB\n" for number, uuid in enumerate(ids))
    (programs / "nvidia-smi").write_text(f"#!/bin/sh\nprintf '{listing}'", encoding="utf-8")
    (programs / "nvidia-smi").chmod(0o755)
    monkeypatch.setattr(gpu, "DEV", dev)
    monkeypatch.setattr(gpu, "CARDS", cards)
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(lib))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return ids
