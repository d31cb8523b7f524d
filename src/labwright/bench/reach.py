"""Which of the machine's files an agent can reach, and which stay hidden from it all the same."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import labwright
from labwright.bench.agents import CERTIFICATE_VARIABLES, Agent
from labwright.bench.tasks import ANSWER_KEY, SHIPPED, Task
from labwright.bench.workspace import META
from labwright.lab.sandbox import Access, system_paths
from labwright.record.errors import BadInput
from labwright.record.settings import home

_INTERPRETER = re.compile(r"(ba|da|z)?sh|python[\d.]*|node|perl|ruby|Rscript|julia")
# Words after which the program is still to come.
_WRAPPER = re.compile(r"(.*/)?(exec|env|nice|nohup|setsid|stdbuf|time|timeout)|then|do|else|\w+=.*|[\d.]+[smh]?|-.+")
# An interpreter's options whose value is a word of its own, as in `python -X utf8` and `bash -euo pipefail`.
_TAKES_VALUE = re.compile(r"-[XW]|-[a-z]*o")
_SEPARATOR = re.compile(r"[;&|()\n]+")


@dataclass(frozen=True)
class Reach:
    readable: list[Path]
    access: Access
    variables: dict[str, str]


def reach_of(agent: Agent, tasks: Sequence[Task], out: Path) -> Reach:
    variables = agent.variables()
    ours = str(Path(sys.executable).parent)
    # `labwright agent` means this Labwright, and not another that happens to be on the PATH.
    search = [ours, *os.get_exec_path()] if agent.is_labwright else [*os.get_exec_path(), ours]
    programs = list(_programs(agent.cmd, os.pathsep.join(search)))
    read, write = _named(agent, agent.read), _named(agent, agent.write)
    links = {name[2:]: path for name, path in (read | write).items() if name.startswith("~/")}
    built = _built_environments() if agent.is_labwright else {}
    readable = [
        Path(sys.prefix),
        Path(sys.base_prefix),
        Path(labwright.__file__).parent.parent,
        *(Path(variables[name]) for name in CERTIFICATE_VARIABLES.split() if name in variables),
        *(part for program in programs for part in _installation(program)),
        *read.values(),
        *built.values(),
    ]
    readable = [path for path in readable if path.exists() and not _is_secret(path)]
    shown = [*system_paths(), *readable, *write.values()]
    path = [
        folder
        for folder in dict.fromkeys(map(Path, [*search, "/usr/local/bin", "/usr/bin", "/bin"]))
        if any(map(folder.is_relative_to, shown)) or any(program.parent == folder for program in programs)
    ]
    hidden = [out, Path(".env"), SHIPPED, *_answer_keys(tasks), *_secrets_under([*read.values(), *write.values()])]
    own = {"PATH": os.pathsep.join(map(str, path)), "PYTHONUNBUFFERED": "1", "BENCH_PYTHON": sys.executable}
    return Reach(readable, Access(list(write.values()), hidden, links | built), variables | own)


def _named(agent: Agent, names: list[str]) -> dict[str, Path]:
    """A path under the home folder is optional, since a client may be signed in by a variable instead."""
    paths = {name: Path(os.path.normpath(Path(name).expanduser())) for name in names}
    for name, path in paths.items():
        if not path.exists() and not name.startswith("~/"):
            raise BadInput(f"The agent {agent.key} names the path {path}, which does not exist.")
        if _is_secret(path):
            raise BadInput(f"The agent {agent.key} names {path}, which lies in an answer key or a workspace.")
    return {name: path for name, path in paths.items() if path.exists()}


def _programs(command: str, search: str) -> Iterator[Path]:
    """The programs that a command line starts, and the scripts that it hands to interpreters."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split = " \t", True
    try:
        words = list(lexer)
    except ValueError:  # the shell knows more kinds of quotes; such an entry must name its paths
        words = command.split()[:1]
    expected = "program"
    for before, word in zip(["", *words], words, strict=False):
        if _SEPARATOR.fullmatch(word):
            expected = "program"
        elif expected == "program" and not _WRAPPER.fullmatch(word):
            found = shutil.which(word, path=search)
            yield from [Path(found)] if found and Path(found).is_absolute() else []
            if found or not before.startswith("-"):  # or else it is an option's value, as in `timeout -s KILL`
                expected = "script" if _INTERPRETER.fullmatch(Path(word).name) else ""
        elif expected == "script" and (word == "-" or not word.startswith("-")) and not _TAKES_VALUE.fullmatch(before):
            if re.fullmatch(r"-\w*c", before):
                yield from _programs(word, search)
            elif word.startswith("/") and os.path.isfile(word):  # noqa: PTH113 (never raises)
                yield Path(word)
            expected = ""


def _installation(program: Path) -> Iterator[Path]:
    """A program's file, the environment or package that it belongs to, and its interpreter's."""
    if any(program.is_relative_to(path) and program.resolve().is_relative_to(path) for path in system_paths()):
        return
    yield program
    for file in (program, program.resolve()):
        prefix = file.parent.parent
        if (prefix / "pyvenv.cfg").is_file():
            yield from (prefix, (prefix / "bin" / "python").resolve().parent.parent)
        elif file.parent.name == "shims" or any(prefix.glob("lib/python3*/os.py")):
            yield from [prefix] if prefix != Path("/") else []
        yield from (folder for folder in file.parents if folder.name == "node_modules")
    with suppress(OSError), program.open(encoding="utf-8", errors="replace") as text:
        line = re.match(r"#! *(?:\S*/env +(?:-S +)?)?(\S+)", text.readline(256))
        if line and (interpreter := shutil.which(line[1])) and Path(interpreter) != program:
            yield from _installation(Path(interpreter))


def _built_environments() -> dict[str, Path]:
    """The user's Python environments, lent read-only. Labwright builds any other in the agent's private HOME."""
    ready = (home() / "environments").glob("*/ready")
    return {f".local/share/labwright/environments/{mark.parent.name}": mark.parent for mark in ready}


def _answer_keys(tasks: Sequence[Task]) -> Iterator[Path]:
    for task in tasks:
        yield from (task.path, task.path / ANSWER_KEY, *task.path.parent.glob(f"*/{ANSWER_KEY}"))
        if task.rubric:
            yield from (task.rubric, *task.rubric.parent.parent.glob("rubrics"))
        yield from (folder / ".git" for folder in task.path.parents)  # its history holds the key too


def _secrets_under(folders: Sequence[Path]) -> Iterator[Path]:
    """Other tasks and other runs, a judge's among them, may lie under a folder that an entry names."""
    for top in folders:
        for place, children, files in os.walk(top):
            if META in files or {"run.json", ".lock"} <= set(files) or Path(place).name in (ANSWER_KEY, "rubrics"):
                children.clear()
                yield Path(place)


def _is_secret(path: Path) -> bool:
    real = path.resolve()
    return any(place.name == ANSWER_KEY or os.path.lexists(place / META) for place in (real, *real.parents))
