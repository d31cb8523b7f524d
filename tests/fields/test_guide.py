"""Follows docs/extending.md: a field with all five layers, installed as a package, detected, and run to a PDF."""

import csv
import re
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean
from types import SimpleNamespace

import pytest
import yaml
from support import scripted_agent
from support.command import labwright, pdf_text, read_json
from support.model_server import ModelServer
from support.study import Study
from uv import find_uv_bin

from labwright.pipeline.verify import verify

pytestmark = pytest.mark.xdist_group("field_guide")

GUIDE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```(?:yaml|python|toml)\n(.*?)```", GUIDE, re.DOTALL)
FILES = ("field.yaml", "adapter.py", "prompts.yaml", "venues/bee_letters/venue.yaml", "modes/hive_agent.yaml")
HYPOTHESIS, SETTINGS = EXAMPLES[len(FILES) :]
[QUESTION] = re.findall(r'labwright run "(.*)"', GUIDE)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def install(place):
    assert labwright("domains", "new", "apiculture", cwd=place).returncode == 0
    for name, text in zip(FILES, EXAMPLES, strict=False):
        assert f"`{name}`" in GUIDE
        write(place / "apiculture" / name, text)
    shutil.copy(scripted_agent.__file__, place / "apiculture/modes/agent.py")
    write(place / "apiculture" / FILES[-1], EXAMPLES[4] + "command: python <HERE>/agent.py codex study\n")
    checked = labwright("domains", "check", "apiculture", cwd=place)
    assert checked.returncode == 0, checked.stdout
    pip = [find_uv_bin(), "--quiet", "pip", "install", "--python", sys.executable, "--target", "site", "./apiculture"]
    subprocess.run(pip, cwd=place, check=True)
    shutil.rmtree(place / "apiculture")


def design(study, request):
    """First with a test that the field lacks."""
    reply, test = (
        study.design(request),
        HYPOTHESIS.replace("fold_change", "fold" if request.step.turn == 1 else "fold_change"),
    )
    test = test.replace("mites", "loss").replace("acid", "heavy_ball").replace("water", "sgd")
    reply["plan"]["hypotheses"][0] |= yaml.safe_load(test)
    return reply


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    place = tmp_path_factory.mktemp("an outside package")
    install(place)
    write(place / "labwright.toml", SETTINGS)
    write(place / "my-skills/counting/SKILL.md", "---\nname: counting\n---\nWash the sample twice.")
    write(place / "my-skills/notes/SKILL.md", "---\nstages: [knowledge_archive]\n---\nNote the weather.")
    study = Study(design=lambda request: design(study, request))
    judgement = {"coverage": [{"requirement": "r1", "met_by": ["main.summary"]}], "message": "It helps."}
    with ModelServer(lambda request: judgement if request.step.title == "Judgement" else study(request)) as server:
        result = labwright(
            *("run", QUESTION, "--model", "scripted", "--model-url", server.url, "--out", "run"),
            variables={"PYTHONPATH": str(place / "site")},
            cwd=place,
        )
    assert result.returncode == 0, result.stderr
    prompts = {kind: [request.step.text for request in requests] for kind, requests in study.requests.items()}
    prompts["agent"] = [(place / "run/stage-10/workspace/.prompt-0").read_text(encoding="utf-8")]
    return SimpleNamespace(run=place / "run", place=place, said=" ".join(result.stderr.split()), prompts=prompts)


def test_the_field_is_detected_and_its_own_mode_and_venue_are_used(finished):
    assert 'The field is apiculture (Beekeeping), because the question has "varroa"' in finished.said
    assert "Simulate each colony day by day." in finished.prompts["agent"][0]
    assert (finished.run / "stage-10/workspace/.claude/skills/known-answer/SKILL.md").is_file()
    assert "Bee Letters" in finished.prompts["paper"][0]
    assert (finished.run / "deliverables/venues/bee_letters/source.zip").is_file()


def test_each_layer_reaches_its_own_prompts(finished):
    def heard(text):
        return {kind for kind, prompts in finished.prompts.items() if any(text in prompt for prompt in prompts)}

    assert heard("Count mites before and after") == heard("The geometric mean ratio") == {"design"}
    assert heard("Mites per hundred bees") == heard("Wash the sample twice") == {"design", "agent"}
    assert heard(f"You referee for beekeepers, who asked: {QUESTION}") == {"review"}
    assert heard("Note the weather") == {"lessons"}
    assert heard("Use British spelling") == {"paper"}
    assert "## Beekeeper" in finished.prompts["argument"][-1]
    assert "Say what evidence is missing" in finished.prompts["argument"][-1]


def test_the_adapters_test_gives_the_papers_verdict(finished):
    assert "no test named 'fold'" in finished.prompts["design"][1]
    with (finished.run / "deliverables/results_table.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    treated, control = (
        geometric_mean(float(row["loss"]) for row in rows if row["condition"] == name) for name in ("heavy_ball", "sgd")
    )
    outcome = read_json(finished.run / "deliverables/analysis_summary.json")["hypotheses"]["h1"]
    assert (outcome["verdict"], outcome["test"]) == ("supported", "fold change")
    assert outcome["estimate"] == pytest.approx(treated / control)
    assert "fold change" in pdf_text(finished.run / "deliverables/paper.pdf")


def test_verify_needs_no_plugin_here_and_never_runs_a_run_folders_python(finished, tmp_path, monkeypatch):
    run = shutil.copytree(finished.run, tmp_path / "sent")
    assert verify(run) == []

    digest = read_json(run / "field/field.json")["adapter"]
    write(run / "adapters" / f"{digest}.py", EXAMPLES[1])
    for home in (tmp_path / "a stranger", run):
        monkeypatch.setenv("LABWRIGHT_HOME", str(home))
        assert any("adapter is not installed here" in fault for fault in verify(run))

    shutil.rmtree(run / "adapters")
    monkeypatch.syspath_prepend(finished.place / "site")
    assert verify(run) == []
