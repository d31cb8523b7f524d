"""The conformance suite. Run as a program, it tries every case on one sandbox, as whoever runs it."""

import asyncio
import os
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from support import sandbox_confinement, sandbox_service
from support.sandbox_bench import Bench
from support.speed import slow

from labwright.sandbox import choose_sandbox, remove_tree

CONFINEMENT, SERVICE = (
    {name.removeprefix("case_"): case for name, case in vars(module).items() if name.startswith("case_")}
    for module in (sandbox_confinement, sandbox_service)
)
CASES = CONFINEMENT | SERVICE


@cache
def sandbox_named(kind):
    """ "landlock-1" uses only what Landlock offered in Linux 5.13."""
    sandbox = asyncio.run(choose_sandbox(kind.removesuffix("-1")))
    return replace(sandbox, abi=1) if kind.endswith("-1") else sandbox


@slow
def try_case(name, sandbox, gpus=()):
    root = Path(tempfile.mkdtemp())  # short enough to hold a socket
    bench = Bench(sandbox, root, gpus)
    try:
        CASES[name](bench)
    finally:
        for mirrors in bench.mirrors:
            mirrors.clear()
        remove_tree(root)


if __name__ == "__main__":
    for name in CASES:
        try_case(name, sandbox_named(sys.argv[1]))
        print(os.getuid(), name, flush=True)
