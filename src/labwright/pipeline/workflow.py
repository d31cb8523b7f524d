"""Declares the code of a stage with `@stage`, and finds the stages that each kind of run goes through.

To add a stage, give it a row in core/stages.py, a function of that name in any module under stages/, and a prompt.
"""

import pkgutil
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, get_args, get_type_hints

from labwright.core.errors import BadInput
from labwright.core.run_folder import RunState
from labwright.core.schema import Record
from labwright.core.stages import Stage
from labwright.fields.experiment_modes import OWN_LOOP
from labwright.pipeline.revision.versions import update_of

_STAGES = "labwright.pipeline.stages"
_WITHOUT_A_MODEL = "labwright.pipeline.stages.standalone"
_WITH_AN_EXTERNAL_AGENT = "labwright.pipeline.external_agent.stages"
_FOR_AN_UPDATE = ("labwright.pipeline.update.trials", "labwright.pipeline.update.stages")
_DECLARATION = re.compile(r"^@stage\(.*?^async def (\w+)\(.*?\) -> (\w+):$", re.MULTILINE | re.DOTALL)

StageFunction = Callable[..., Awaitable[Record]]
# `Any` stands for `Run`, whose module imports this one.
Accept = Callable[[Any, Any], Awaitable[Record]]


@dataclass
class StageCode:
    """The code of one stage, with the types of output that it reads and makes."""

    stage: Stage
    function: StageFunction
    reads: dict[str, type[Record]]
    makes: type[Record]
    applies: Callable[[Any], bool]
    accept: Accept | None
    """Checks a proposal, the model's or a person's, writes the stage's files and returns its output.

    It raises Rejected with the reason. A stage without it cannot be edited.
    """

    async def perform(self, run: Any) -> Record:
        return await self.function(run, **{name: run.latest(kind) for name, kind in self.reads.items()})


def stage(
    *, when: Callable[[Any], bool] = lambda run: True, accept: Accept | None = None
) -> Callable[[StageFunction], StageCode]:
    """Declare the code of the stage that the function is named after.

    Each parameter after `run` gets the latest output of its type. `X | None` gets None if there is none yet.
    """

    def declare(function: StageFunction) -> StageCode:
        hints = get_type_hints(function)
        reads = {key: (get_args(hint) or [hint])[0] for key, hint in hints.items() if key not in ("run", "return")}
        return StageCode(Stage[function.__name__], function, reads, hints["return"], when, accept)

    return declare


def stages_of(state: RunState) -> list[StageCode]:
    """List, in order, the code of the stages that this run goes through."""
    # Imported only now, since the stages load SciPy and the model layer, and an experiment needs only the first.
    values = (value for name in _modules_of(state) for value in vars(import_module(name)).values())
    steps = {value.stage: value for value in values if isinstance(value, StageCode)}
    return [steps[stage] for stage in _in_order(steps, state)]


def outputs_of(state: RunState) -> dict[int, str]:
    """Name the type of output that each of this run's stages makes.

    It is read from the text of their declarations, so that a command which only reads a run loads none of their code.
    """
    files = (Path(str(spec.origin)) for name in _modules_of(state) if (spec := find_spec(name)))
    kinds = {Stage[name]: kind for file in files for name, kind in _DECLARATION.findall(file.read_text("utf-8"))}
    return {stage: kinds[stage] for stage in _in_order(kinds, state)}


def _modules_of(state: RunState) -> list[str]:
    """List the modules that declare this run's stages. A later module's code for a stage replaces an earlier one's."""
    updating = _FOR_AN_UPDATE if update_of(state) else ()
    if state.kind == "experiment":
        return [_WITHOUT_A_MODEL, *updating[:1]]
    if state.kind != "research":
        raise BadInput("This folder holds the record of a check, which has no stages.", "Run the check again.")
    found = pkgutil.walk_packages(import_module(_STAGES).__path__, f"{_STAGES}.")
    modules = [module.name for module in found if module.name != _WITHOUT_A_MODEL]
    return [*modules, *(updating if state.settings.experiment_mode == OWN_LOOP else [_WITH_AN_EXTERNAL_AGENT])]


def _in_order(declared: Iterable[Stage], state: RunState) -> list[Stage]:
    """Sort the declared stages. An external agent repairs its own code, so its run has no stage for that."""
    repairs = state.kind == "experiment" or state.settings.experiment_mode == OWN_LOOP
    return sorted(stage for stage in declared if repairs or stage != Stage.iterative_refine)
