"""A place to try a sandbox, with canaries beside the job's folder. It needs no pytest, so any account can use it."""

import asyncio
import os
import shlex
import sys
import textwrap
import time
from dataclasses import replace

import psutil

from labwright.sandbox import JobLimits, Mirrors, SandboxJob

SECRET = "canary-7f3a"


class Bench:
    def __init__(self, sandbox, root, gpus=()):
        self.gpus = gpus
        self.sandbox = sandbox
        self.root = root
        self.folder, self.data, self.tools = (root / name for name in ("work space", "given data", "tools"))
        for folder in (self.folder, self.data / "deep", self.tools):
            folder.mkdir(parents=True)
        for name in ("a.csv", "b.csv", "deep/c.csv"):
            (self.data / name).write_text(name, encoding="utf-8")
        self.canary = root / "canary"
        self.canary.write_text(SECRET, encoding="utf-8")
        self.log = root / "log"
        self.mirrors = []
        # A command that ends by itself if a test fails, and that no other test runs.
        self.nap = f"sleep 300.{int.from_bytes(os.urandom(4))}"

    def job(self, command, *, seconds=120, memory_mb=500, output_mb=100, processes=32, **changes):
        readable = [self.tools, *map(type(self.root), (sys.prefix, sys.base_prefix))]
        limits = JobLimits(seconds, memory_mb, output_mb, processes)
        variables = {"CANARY": str(self.canary), "TOOLS": str(self.tools)}
        inputs = {"data": Mirrors(self.data, self.root)}
        self.mirrors.append(inputs["data"])
        job = SandboxJob(command, self.folder, self.log, limits, inputs, readable, variables)
        return replace(job, **{"gpus": self.gpus} | changes)

    def run(self, command, **changes):
        job = self.job(command, **changes)
        try:
            return asyncio.run(self.sandbox.run(job))
        finally:
            if "inputs" not in changes:  # or the mirror would go only when the job's thread lets go of it
                job.inputs["data"].clear()

    def output(self, command, **changes):
        outcome = self.run(command, **changes)
        printed = self.log.read_text(encoding="utf-8")
        assert outcome.status == "ok", (outcome, printed)
        return printed

    def nappers(self):
        return [found for found in psutil.process_iter(["cmdline"]) if found.info["cmdline"] == self.nap.split()]


def python(code):
    return shlex.join([sys.executable, "-I", "-S", "-c", textwrap.dedent(code)])


def attempts(*statements):
    """A command that tries each statement in turn, and prints those that worked."""
    return python(f"""
        import os, resource, socket, signal
        from socket import AF_UNIX, SOCK_DGRAM
        canary = os.environ["CANARY"]
        for statement in {statements!r}:
            try:
                exec(statement)
            except OSError:
                continue
            print(statement)
    """)


def wait_until(condition):
    deadline = time.monotonic() + 90  # less than a job's time and a nap, or waiting for their end could not fail
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
