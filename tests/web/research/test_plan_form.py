"""How the plan's form reads what is typed into it."""

import pytest

from labwright.core.errors import BadInput
from labwright.experiments.design import Experiment
from labwright.web.research import plan_form

ODD = {"rate": 1.0, "version": "1", "note": "a: b\nc", "layers": [1, 2], "empty": "", "padded": " x", "none": None}
MAIN = Experiment(
    id="main", command="x", conditions={"a": ODD, "b": {"rate": 2}}, grid={"k": [1, 2], "s": ["a,b", "c"]}
)


def submit(**typed):
    shown = plan_form.layout(MAIN)
    fields = {f"{row}.{n}": text for row, (_, cells) in enumerate(shown["rows"]) for n, (_, text) in enumerate(cells)}
    fields |= {f"grid.{index}": text for index, (_, text) in enumerate(shown["grid"])} | {"conditions": "all"} | typed
    return Experiment(**plan_form.changed(MAIN, {f"main.{name}": text for name, text in fields.items() if text}))


def test_a_form_that_is_sent_as_it_was_shown_changes_nothing():
    assert submit().model_dump_json() == MAIN.model_dump_json()


def test_a_condition_is_removed_and_a_grid_is_extended():
    changed = submit(**{"0.remove": "on", "grid.0": "1, 2, 1e-3", "grid.1": '"a,b", c, off'})
    assert (list(changed.conditions), changed.grid) == (["b"], {"k": [1, 2, 0.001], "s": ["a,b", "c", "off"]})


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"1.0": "0,5"}, "rate takes a number"),
        ({"new.0": "3"}, "needs a name"),
        ({"new.name": "b"}, "already has a condition"),
        ({"0.remove": "on", "1.remove": "on"}, "with no condition"),
        ({"seeds": "2.5"}, "whole number"),
        ({"0.3": "[1,"}, "cannot be read as a value of layers"),
    ],
)
def test_a_slip_is_refused_with_its_cause(typed, cause):
    with pytest.raises(BadInput, match=cause):
        submit(**typed)
