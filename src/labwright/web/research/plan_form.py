"""The form for a plan's common changes: its seeds, its conditions and its grid. It lays one out, and applies one."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import JsonValue

from labwright.core.errors import BadInput
from labwright.core.records import parse_yaml
from labwright.experiments.design import Experiment, Params

_MOST_CELLS = 150


def layout(experiment: Experiment) -> dict[str, Any]:
    """Give the template an experiment's values as text. Too many conditions for a form are edited as text."""
    columns = _columns(experiment)
    rows = {
        name: [(column, _written(params[column]) if column in params else "") for column in columns]
        for name, params in experiment.conditions.items()
    }
    return {
        "experiment": experiment,
        "columns": columns,
        "rows": list(rows.items()),
        "fits": len(rows) * (len(columns) + 1) <= _MOST_CELLS,
        "grid": [(name, _listed(values)) for name, values in experiment.grid.items()],
    }


def changed(experiment: Experiment, fields: Mapping[str, str]) -> dict[str, Any]:
    """Return an experiment as plain values, after the changes in the fields whose names begin with its id.

    A part is read only if the form says that it holds it, since a field that is left empty is not sent.
    """
    own = {
        name.partition(".")[2]: text.strip() for name, text in fields.items() if name.startswith(f"{experiment.id}.")
    }
    content = experiment.model_dump(mode="json", exclude_defaults=True)
    if seeds := own.get("seeds"):
        if not (seeds.isdecimal() and len(seeds) < 10 and int(seeds)):
            raise BadInput(f"The seeds of {experiment.id} must be a whole number above 0.")
        content["seeds"] = int(seeds)
    if "conditions" in own:
        content["conditions"] = _conditions(experiment, own)
    for index, (name, values) in enumerate(experiment.grid.items()):
        if (typed := own.get(f"grid.{index}")) and typed != _listed(values):
            content["grid"][name] = [_like(value, values, name) for value in _value(f"[{typed}]", name)]
    return content


def _conditions(experiment: Experiment, own: Mapping[str, str]) -> dict[str, Params]:
    def params(row: int | str, before: Params) -> Params:
        typed = {name: own.get(f"{row}.{index}") for index, name in enumerate(_columns(experiment))}
        return {name: _cell(text, name, before, experiment) for name, text in typed.items() if text}

    rows = enumerate(experiment.conditions.items())
    conditions = {name: params(row, before) for row, (name, before) in rows if f"{row}.remove" not in own}
    name, new = own.get("new.name"), params("new", {})
    if new and not name:
        raise BadInput(f"The new condition of {experiment.id} needs a name.")
    if name in conditions:
        raise BadInput(f"{experiment.id} already has a condition called {name}.", "Give the new one another name.")
    if not (conditions or name):
        raise BadInput(f"That would leave {experiment.id} with no condition.")
    return conditions | ({name: new} if name else {})


def _cell(text: str, name: str, before: Params, experiment: Experiment) -> JsonValue:
    if name in before and text == _written(before[name]):
        return before[name]
    return _like(_value(text, name), (each[name] for each in experiment.conditions.values() if name in each), name)


def _columns(experiment: Experiment) -> list[str]:
    return list(dict.fromkeys(name for params in experiment.conditions.values() for name in params))


def _value(text: str, name: str) -> Any:
    try:
        return json.loads(json.dumps(parse_yaml(text, name, aliases=False)))
    except (BadInput, TypeError) as error:
        raise BadInput(f"{text[:100]} cannot be read as a value of {name}.", 'Put text in "quotes".') from error


def _like(value: JsonValue, others: Iterable[JsonValue], name: str) -> JsonValue:
    """Refuse what is no number where all the other values are numbers: it is a slip, such as 0,5."""
    kinds = {type(other) for other in others}
    if kinds and kinds <= {int, float} and type(value) not in (int, float):
        raise BadInput(f"{name} takes a number, and {value} is none.", "Write decimals with a point, as in 0.5.")
    return value


def _written(value: JsonValue) -> str:
    """Write a value as a person would type it. Text has quotes only where it would be read as something else."""
    if isinstance(value, str) and value.isprintable() and not {*",[]{}"} & {*value}:
        with suppress(BadInput):
            if _value(value, "") == value:
                return value
    return json.dumps(value, ensure_ascii=False)


def _listed(values: list[JsonValue]) -> str:
    return ", ".join(map(_written, values))
