"""What a large upload and a large zip cost the web app's server.

    python benchmarks/web_files.py [UPLOAD_MB [ZIP_MB]]

The server and its child processes are measured, and the client is not. Bytes written are Linux's count of all
that they wrote, cached or not.
"""

import os
import sys
import tempfile
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.website import Site


def used(server: psutil.Process) -> tuple[float, int]:
    everyone = [server, *server.children(recursive=True)]
    return sum(sum(each.cpu_times()[:4]) for each in everyone), sum(each.io_counters().write_chars for each in everyone)


def write_noise(path: Path, megabytes: int) -> Path:
    block = os.urandom(10**6)
    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        file.writelines(block for _ in range(megabytes))
    return path


def main(upload_mb: int = 900, zip_mb: int = 500) -> None:
    with tempfile.TemporaryDirectory() as folder:
        place = Path(folder)
        os.environ["LABWRIGHT_HOME"] = str(place / "built")
        with Site(place, {"LABWRIGHT_OFFLINE": "true"}, ["--runs", "0"]) as site:
            member, server = site.member(), psutil.Process(site.process.pid)
            member.call("PUT", "/api/account/keys/anthropic", json={"key": "sk-unused"})

            with write_noise(place / "scan.bin", upload_mb).open("rb") as file:
                before = used(server)
                member.call("POST", "/api/runs", data={"question": "Is it noise?"}, files={"data": file})
                seconds, written = (after - earlier for after, earlier in zip(used(server), before, strict=True))
            print(f"An upload of {upload_mb} MB: {written / 1e6:,.0f} MB written, {seconds:.1f} CPU-seconds")

            run = site.adopt(member, write_noise(place / "run/scan.bin", zip_mb).parent)
            before = used(server)
            with member.stream("GET", f"/api/runs/{run}/archive") as reply:
                size = sum(map(len, reply.iter_raw()))
            print(f"A zip of {size / 1e6:,.0f} MB: {used(server)[0] - before[0]:.1f} CPU-seconds")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
