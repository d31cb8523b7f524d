"""Loads a plug-in's adapter.py, which has prompt blocks and statistical tests.

A run records only the adapter's hash. The code is run from a copy under LABWRIGHT_HOME, made when this user started a
run with it, or from an installed plug-in: never from a run folder, which may be a stranger's.
"""

import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from labwright.core.env import home
from labwright.core.errors import BadInput
from labwright.core.files import hash_file, write_bytes
from labwright.fields.catalogue import installed

Test = Callable[..., Mapping[str, Any]]

BLOCK_STAGES = {
    "design": ("experiment_design",),
    "code": ("code_generation", "iterative_refine"),
    "analysis": ("result_analysis", "research_decision"),
    "export": ("paper_outline", "paper_draft", "paper_revision"),
}


@dataclass(frozen=True)
class Adapter:
    file: Path
    module: ModuleType
    tests: dict[str, Test]

    def blocks(self, question: str) -> dict[str, str]:
        """Call the adapter's block functions, and return the text that they add to each stage's prompt."""
        blocks: dict[str, str] = {}
        for name, stages in BLOCK_STAGES.items():
            try:
                text = getattr(self.module, name)(question) if hasattr(self.module, name) else ""
            except Exception as error:
                raise BadInput(f"In {self.file}, {name}(question) failed: {error!r}.") from error
            if not isinstance(text, str):
                raise BadInput(f"In {self.file}, {name}(question) must return text.")
            if text.strip():
                blocks |= dict.fromkeys(stages, text.strip())
        return blocks

    def keep(self) -> str:
        """Save a copy of the adapter under its hash, and return the hash. A later edit then changes no verdict."""
        digest = hash_file(self.file)
        write_bytes(_kept(digest), self.file.read_bytes())
        return digest


def samples_of(test: Test) -> list[str]:
    return [name for name in inspect.signature(test).parameters if name != "reference"]


def load_adapter(file: Path) -> Adapter:
    # Not imported, which would leave bytecode in the plug-in and could run a stale copy of it.
    module = ModuleType(f"labwright_adapter_{hash_file(file)[:16]}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    try:
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except Exception as error:
        raise BadInput(f"The adapter {file} cannot be loaded: {error!r}.") from error
    tests = getattr(module, "TESTS", [])
    if not isinstance(tests, list | tuple) or not all(map(inspect.isfunction, tests)):
        raise BadInput(f"In {file}, TESTS must be a list of functions.")
    for test in tests:
        if not (test.__doc__ and "reference" in inspect.signature(test).parameters and samples_of(test)):
            raise BadInput(
                f"In {file}, the test {test.__name__} needs a docstring, one or more samples and `reference`.",
                "See docs/extending.md.",
            )
    return Adapter(file, module, {test.__name__: test for test in tests})


def recall_tests(field: str, digest: str, root: Path) -> dict[str, Test]:
    for file in (_kept(digest), *(plugin.adapter for plugin in installed().plugins.values())):
        if file and file.is_file() and not file.resolve().is_relative_to(root.resolve()) and hash_file(file) == digest:
            return load_adapter(file).tests
    raise BadInput(
        f"This run uses a statistical test of the field {field}, whose adapter is not installed here in that version.",
        "No Python is run from a run folder. Read its field/adapter.py, and install the plug-in if you trust it.",
    )


def _kept(digest: str) -> Path:
    return home() / "adapters" / f"{digest}.py"
