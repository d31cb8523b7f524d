#!/usr/bin/env python3
"""Runs Labwright, or its tests, from a checkout, with nothing installed but Python 3.11 or later.

python3 dev.py demo       any command of `labwright`, with its arguments
python3 dev.py test       the tests, or with --quick the fast ones; further arguments go to pytest
python3 dev.py lint       ruff, mypy and the rule on imports
python3 dev.py docs       write docs/reference/ from the code
"""

import hashlib
import io
import os
import platform
import shutil
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent
LINTERS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])


def find_uv() -> str:
    """Return the path of uv, fetching the one in uv.lock if need be. It is unpacked by hand, as pip may be missing."""
    import tomllib

    ours = ROOT / ".bootstrap" / "uv"
    if found := shutil.which("uv") or shutil.which(ours):
        return str(found)
    packages = tomllib.loads((ROOT / "uv.lock").read_text(encoding="utf-8"))["package"]
    wheels = next(package["wheels"] for package in packages if package["name"] == "uv")
    system = {"Linux": "manylinux", "Darwin": "macosx"}.get(platform.system(), "?")
    wheel = next((wheel for wheel in wheels if system in wheel["url"] and platform.machine() in wheel["url"]), None)
    if wheel is None:
        sys.exit("No build of uv fits this machine. Install uv, then run this again.")
    print("Fetching uv, which installs the rest.", file=sys.stderr)
    with urllib.request.urlopen(wheel["url"], timeout=180) as response:
        content = response.read()
    if f"sha256:{hashlib.sha256(content).hexdigest()}" != wheel["hash"]:
        sys.exit("The download of uv does not match uv.lock.")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        program = archive.read(next(name for name in archive.namelist() if name.endswith("/scripts/uv")))
    ours.parent.mkdir(exist_ok=True)
    ours.write_bytes(program)
    ours.chmod(0o755)
    return str(ours)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this is the one file that an older Python may meet)
        sys.exit("Labwright needs Python 3.11 or later.")
    developing = arguments[:1] in (["test"], ["lint"])
    sync = [find_uv(), "sync", "--frozen", "--inexact", "--python", sys.executable]
    sync += [] if arguments[:1] == ["mcp"] else ["--compile-bytecode"]  # a client waits only so long for its server
    sync += [] if developing else ["--no-dev"]
    sync += ["--quiet"] if (ROOT / ".venv").exists() else []
    if failed := subprocess.call(sync, cwd=ROOT, env=os.environ | {"UV_PROJECT_ENVIRONMENT": str(ROOT / ".venv")}):
        return failed
    programs = ROOT / ".venv" / "bin"
    if arguments[:1] == ["lint"]:
        return max(subprocess.call([programs / name, *options], cwd=ROOT) for name, *options in LINTERS)
    if arguments[:1] == ["docs"]:
        return subprocess.call([programs / "python", ROOT / "docs" / "generate.py"])
    if arguments[:1] == ["test"]:
        return subprocess.call(
            [programs / "pytest", "--numprocesses=auto", "--maxprocesses=4", *arguments[1:]], cwd=ROOT
        )
    return os.execv(programs / "labwright", ["labwright", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
