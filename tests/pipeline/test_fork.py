"""A fork reuses its parent's trials, leaves it alone, and is no second chance at a verdict."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from support import cheating, experiments
from support.command import events, read_json
from support.model_server import ModelServer
from support.study import Study, run_study

import labwright
from labwright import cli
from labwright.core.files import hash_files
from labwright.core.run_folder import RunFolder
from labwright.pipeline.verify import verify

pytestmark = [pytest.mark.xdist_group("forks"), pytest.mark.slow]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A study up to its verdict, and a copy of it from when it had only a plan."""
    place = tmp_path_factory.mktemp("study")
    run_study(Study(), place / "judged", to_stage=9, knowledge=False)
    shutil.copytree(place / "judged", place / "planned")
    run_study(Study(), place / "judged", to_stage=14)
    return place


def forked(parent, stage, researcher=None, to_stage=14, out="fork"):
    with ModelServer(researcher or Study()) as server:
        return labwright.fork(parent, stage, out, to_stage=to_stage, model="scripted", model_url=server.url).folder


def exploratory(run):
    return read_json(run / "stage-14/output.json")["exploratory"]


def command(*arguments):
    return CliRunner().invoke(cli.labwright, list(map(str, arguments)), catch_exceptions=False).stdout


def test_an_experiments_fork_reuses_the_trials_names_its_parent_and_verifies():
    labwright.resume(parent := experiments.create())
    before = hash_files(parent)

    command("fork", parent, "--from-stage", "experiment_run", "--out", "fork")

    fork = Path("fork").resolve()
    assert hash_files(parent) == before
    assert [event["reused"] for event in events(fork, "trial_ended")] == [False] * 3 + [True] * 3
    assert verify(fork) == []
    assert [(item.status, item.parent) for item in labwright.runs(".")] == [("done", None), ("done", str(parent))]
    found = json.loads(command("compare", parent, fork, "--json"))
    assert not any(found[part] for part in found.keys() - {"runs", "notes"})


def test_a_fork_that_repeats_its_parents_trials_has_the_same_verdict(study):
    fork = forked(study / "judged", 12)
    assert exploratory(fork) == exploratory(study / "judged") == {}
    assert labwright.compare(study / "judged", fork).verdicts == []


def test_a_fork_that_writes_its_code_anew_is_exploratory(study):
    fork = forked(study / "judged", 10)
    assert "after results had been seen" in exploratory(fork)["h1"]
    [verdict] = labwright.compare(study / "judged", fork).verdicts
    assert verdict.now == f"{verdict.before}, exploratory"


def test_forks_made_before_any_result_are_no_further_chances(study):
    assert "is a fork" in exploratory(forked(study / "planned", 10))["h1"]


def test_a_fork_inherits_the_split_and_the_opening():
    cheating.null_trial(np.random.default_rng(0)).to_csv("trial.csv", index=False)
    options = {"data": "trial.csv", "withhold": 0.5, "unit": "patient", "knowledge": False}
    run_study(cheating.Cheat(), parent := Path("parent"), cheating.QUESTION, to_stage=15, **options)
    early = labwright.fork(parent, 10, "early", paused=True).folder
    assert "has no results yet" in labwright.compare(parent, early).notes[0]
    run_study(cheating.Cheat(), parent, to_stage=14)
    assert exploratory(parent) == {}

    other = cheating.Cheat()
    other.source = lambda: cheating.FIT.replace("OUTCOME", "rest_of_y3")
    run_study(other, early, to_stage=15)
    run_study(other, early, to_stage=14)

    ours, theirs = (RunFolder.open(run).state for run in (early, parent))
    assert ours.inputs == theirs.inputs
    assert ours.blinding.opened == theirs.blinding.opened
    assert "after the real values had been opened" in exploratory(early)["h1"]


@pytest.mark.parametrize(
    ("stage", "out", "options", "said"),
    [
        (17, "fork", {}, "has not been through paper_draft"),
        (12, "{parent}/fork", {}, "inside the run"),
        (12, "{parent}/../planned", {}, "already holds a run"),
        (12, "fork", {"alpha": 0.2}, "alpha cannot be changed"),
        (12, "fork", {"guide": {8: "Be bold."}}, "keeps hypothesis_gen"),
    ],
)
def test_a_refused_fork_leaves_nothing(study, stage, out, options, said):
    with pytest.raises(labwright.BadInput, match=said):
        labwright.fork(study / "judged", stage, out.format(parent=study / "judged"), paused=True, **options)
    assert not list(Path().iterdir())


def test_approve_goes_on_at_once_when_asked(study):
    with ModelServer(Study()) as server:
        model = {"model": "scripted", "model_url": server.url}
        with pytest.raises(labwright.Paused):
            labwright.fork(study / "planned", 8, "fork", pause="8,9,10", **model)
        with pytest.raises(labwright.Paused):
            labwright.approve("fork", resume=True)
        with pytest.raises(labwright.Paused):
            command("approve", "fork", "--resume")
    assert labwright.status("fork").stage == "code_generation"
