"""Which stages each kind of run goes through."""

from importlib import import_module

from labwright.core.errors import BadInput
from labwright.core.folder import RunState
from labwright.domains.modes import OWN_LOOP
from labwright.pipeline.stage import Stage

_RESEARCH = (
    *("scoping", "literature", "planning", "experiments", "analysis"),
    *("writing", "reviewing", "publishing", "citations"),
)


def stages_of(state: RunState) -> list[Stage]:
    if state.kind == "experiment":
        return _declared_in("standalone")
    if state.kind == "research":
        stages = _declared_in(*_RESEARCH)
        if state.settings.experiment_mode == OWN_LOOP:
            return stages
        replaced = {stage.number: stage for stage in (*stages, *_declared_in("outside"))}
        return [stage for stage in replaced.values() if stage.name != "iterative_refine"]
    raise BadInput("This folder holds the record of a check, which has no stages.", "Run the check again.")


def _declared_in(*names: str) -> list[Stage]:
    # Imported only now, since the stages load SciPy and the model layer, and an experiment needs only the first.
    modules = [import_module(f"labwright.pipeline.stages.{name}") for name in names]
    stages = {value.number: value for module in modules for value in vars(module).values() if isinstance(value, Stage)}
    return [stages[number] for number in sorted(stages)]
