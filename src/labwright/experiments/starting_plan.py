"""Writes a first plan.yaml for a folder of scripts and notebooks, for its owner to fill in. Nothing in it is run."""

import json
import re
import shlex
from pathlib import Path

from labwright.core.errors import BadInput
from labwright.core.files import slug
from labwright.core.text import list_names, read_for_showing
from labwright.experiments.frozen_code import PLAN_FILE, RESERVED

NOTEBOOK_PACKAGES = ("ipython", "nbformat")
MOST_EXPERIMENTS = 20
_COMMANDS = {".py": "python", ".ipynb": "ipython --colors=nocolor", ".r": "Rscript", ".sh": "bash"}
_NO_SCRIPT = re.compile(r"_.*|test_.*|.*_test|setup|conftest|noxfile|install")
_NO_SCRIPTS_IN = {*RESERVED, "runs", "tests", "test", "docs", "build", "renv", "node_modules", "__pycache__"}
_PACKAGE_FILES = ("uv.lock", "requirements.txt", "pyproject.toml")

_PLAN = """\
# Fill this in, then run: labwright experiment {folder}
#
# Each trial runs its command in a fresh copy of this folder, with no network, and with data/ read-only.
# It writes its numbers to results.json, as {{"metrics": {{"accuracy": 0.93}}}}, and its files under outputs/.
# It finds its condition, parameters and seed in trial.json, or in its command: train.py --seed {{seed}} --rate {{rate}}

question: What do you want to find out?

{packages}

# limits: {{seconds: 600, memory_mb: 2000}}    # for each trial

experiments:
{experiments}
"""
_TO_FILL_IN = """
    # metrics: {accuracy: {better: higher}}    # what results.json must give
    # conditions: {baseline: {rate: 0}, new: {rate: 0.1}}    # the parameters to compare
    # seeds: 10    # trials of each condition
    # needs: [prepare]    # experiments whose outputs it reads, under inputs/"""


def write_starting_plan(folder: Path) -> list[str]:
    """Write plan.yaml in a folder, with an experiment for each script or notebook, and return their names.

    It looks two folders deep, and never overwrites a plan.
    """
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder.", "Give the folder that holds your code.")
    try:
        scripts = _scripts(folder)
        text = _PLAN.format(
            folder=shlex.quote(str(folder)) if str(folder).isprintable() else "DIR",
            packages=_packages(folder, scripts),
            experiments=_experiments(scripts),
        )
        with (folder / PLAN_FILE).open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError as error:
        raise BadInput(
            f"{folder / PLAN_FILE} is already there, and was left as it is.", "Edit it, or remove it."
        ) from error
    except OSError as error:
        raise BadInput(f"{error.filename} cannot be used: {error.strerror}.") from error
    return scripts[:MOST_EXPERIMENTS]


def _scripts(folder: Path) -> list[str]:
    """List the files that look like programs, without those that another one imports or sources."""
    found, level = [], [folder]
    for _ in range(3):
        entries = [path for here in level for path in sorted(here.iterdir()) if not path.name.startswith(".")]
        found += [path for path in entries if path.suffix.lower() in _COMMANDS and path.is_file()]
        level = [path for path in entries if path.is_dir() and not path.is_symlink() and _may_hold_scripts(path)]
    texts = {path: read_for_showing(path) if path.stat().st_size < 5e6 else "" for path in found}
    imports = r"(?m)(?:^|\")\s*(?:from|import) +([\w.]+)|source\(\W*([\w./-]+)"
    used = {
        word
        for text in texts.values()
        for match in re.findall(imports, text)
        for word in re.split(r"[./]", "".join(match))
    }
    return [
        name
        for path, text in texts.items()
        if (name := path.relative_to(folder).as_posix()).isprintable()
        and not _NO_SCRIPT.fullmatch(path.stem)
        and (path.stem not in used or "__main__" in text or path.suffix == ".ipynb")
    ]


def _may_hold_scripts(folder: Path) -> bool:
    marks = ("pyvenv.cfg", "conda-meta", "run.json", "__init__.py")
    return folder.name not in _NO_SCRIPTS_IN and not any((folder / mark).exists() for mark in marks)


def _packages(folder: Path, scripts: list[str]) -> str:
    suffixes = {Path(script).suffix.lower() for script in scripts}
    if listed := next((name for name in _PACKAGE_FILES if (folder / name).is_file()), None):
        lines = [f"# The packages in {listed} are installed. Add any others here."]
    else:
        lines = ["# List the packages that the code imports, such as numpy or pandas==2.2.3. Or use --environment."]
    if ".r" in suffixes:
        lines.append("# R is this machine's own. To pin one, add conda-forge::r-base, and such as conda-forge::r-lme4.")
    return "\n".join([*lines, f"packages: [{', '.join(NOTEBOOK_PACKAGES if '.ipynb' in suffixes else ())}]"])


def _experiments(scripts: list[str]) -> str:
    entries: dict[str, str] = {}
    for number, script in enumerate(scripts[:MOST_EXPERIMENTS] or ["main.py"], 1):
        name = slug(Path(script).stem)[:50] or "step"
        path = shlex.quote(f"./{script}" if script.startswith("-") else script)
        entries[f"{name}-{number}" if name in entries else name] = f"{_COMMANDS[Path(script).suffix.lower()]} {path}"
    blocks = [
        f"  - id: {json.dumps(name)}\n    command: {json.dumps(command, ensure_ascii=False)}"
        for name, command in entries.items()
    ]
    blocks[0] += _TO_FILL_IN
    if others := scripts[MOST_EXPERIMENTS:]:
        blocks.append(f"  # Also found: {list_names(others)}")
    return "\n".join(blocks)
