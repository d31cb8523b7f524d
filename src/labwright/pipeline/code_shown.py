"""Chooses the code that a model is shown: what ran, within a cap, and no table or note that lies beside it."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from labwright.core.files import hash_file
from labwright.evidence.audit.source import is_program
from labwright.lab.frozen import PLAN_FILE, code_files, code_folder
from labwright.pipeline.context import History
from labwright.pipeline.materials import code_texts
from labwright.pipeline.prompts import shorten
from labwright.pipeline.stages.experiment.outputs import Execution
from labwright.pipeline.views import IsNew

MOST_WRITTEN, MOST_GIVEN = 80_000, 12_000
"""Characters of the code that the study wrote or changed, and of the user's code as it was given."""
_SETTINGS = (".yaml", ".yml", ".toml", ".ini", ".cfg")


def code_that_ran(run: History, *, drawing: bool = False) -> dict[str, str]:
    """The plan and the programs that its commands lead to. Those that only draw are left out unless asked for."""
    if (execution := run.latest(Execution)) is None:
        return {}
    texts, plan = code_texts(run), execution.frozen.plan
    draws = {item.id for item in plan.experiments} - {
        t.experiment for t in execution.trials if not t.results.only_figures
    }
    commands = " ".join(item.command for item in plan.experiments if drawing or item.id not in draws)
    files = code_files(code_folder(run.root, execution.frozen.source))
    shown, room = {PLAN_FILE: texts[PLAN_FILE]}, {True: MOST_GIVEN, False: MOST_WRITTEN}
    for name in _reached(texts, commands):
        is_given = run.state.inputs.get(f"code/{name}") == hash_file(files[name])
        if room[is_given] > 0:
            shown[name] = shorten(texts[name], max(room[is_given], 1000))
            room[is_given] -= len(shown[name])
    return shown


def _reached(texts: Mapping[str, str], commands: str) -> list[str]:
    """The files that the commands name, then those that these name, and so on. All programs, if they name none."""
    waiting = [name for name in texts if name != PLAN_FILE and (is_program(name) or name.endswith(_SETTINGS))]
    reached: list[str] = []
    mentions = [commands]
    for text in mentions:
        words = set(re.findall(r"\w+", text))
        named = [name for name in waiting if _words_of(name) <= words]
        waiting = [name for name in waiting if name not in named]
        reached += named
        mentions += [texts[name] for name in named]
    return reached or [name for name in waiting if is_program(name)]


def _words_of(name: str) -> set[str]:
    path = PurePosixPath(name)
    return set(re.findall(r"\w+", path.parent.name if path.stem in ("__init__", "__main__") else path.stem))


def told_of(texts: Mapping[str, str]) -> dict[str, str]:
    """The names under which a thread remembers these files."""
    return {f"file {name}": text for name, text in texts.items()}


def new_code(run: History, is_new: IsNew, *, drawing: bool = False) -> dict[str, str]:
    """The code that ran, less the files that the hearer has written or been shown."""
    whole = code_texts(run)
    return {
        name: text for name, text in code_that_ran(run, drawing=drawing).items() if is_new(f"file {name}", whole[name])
    }
