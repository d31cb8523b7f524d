import pytest

from labwright.core.run_folder import RunState
from labwright.core.settings import Settings
from labwright.pipeline import workflow


@pytest.mark.parametrize("updating", [False, True])
@pytest.mark.parametrize(
    ("kind", "mode"), [("research", "sandbox"), ("research", "stat_agent"), ("experiment", "sandbox")]
)
def test_the_outputs_read_from_the_source_are_those_that_the_stages_declare(kind, mode, updating, monkeypatch):
    monkeypatch.setattr(workflow, "update_of", lambda _: updating)
    state = RunState(question="Why?", kind=kind, settings=Settings(experiment_mode=mode))
    stages = workflow.stages_of(state)

    assert workflow.outputs_of(state) == {step.stage: step.makes.__name__ for step in stages}
    assert len({step.makes for step in stages}) == len({step.makes.__name__ for step in stages})
