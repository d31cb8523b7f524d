"""Programs from conda-forge."""

from pathlib import Path

import pytest
from support.trials import printed, trials_of

from labwright.experiments.frozen_code import read_pins


@pytest.mark.micromamba
async def test_a_program_from_conda_forge_is_pinned_and_runs():
    command = """jq '{metrics: {seed: .seed}}' trial.json > results.json; command -v jq; echo $XML_CATALOG_FILES"""
    packages = ["conda-forge::jq", "conda-forge::libxml2"]
    trials = await trials_of({"command": command, "seeds": 2}, packages=packages)

    assert [trial.results.metrics for trial in trials] == [{"seed": 0}, {"seed": 1}]
    assert printed(trials[0])[0].endswith("/programs/bin/jq")
    assert "/programs/etc/xml/catalog" in printed(trials[0])[1]  # set by libxml2's activation script
    assert "# conda-forge::oniguruma==" in read_pins(Path("out"), trials[0].environment)
