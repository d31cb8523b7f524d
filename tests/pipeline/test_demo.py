"""The demo: model-written replies from a relay run, with real experiments, statistics, checks and PDF."""

import random
import shutil
from statistics import mean, stdev

import pytest
from support.command import events, labwright, pdf_text, read_json
from support.killing import results, run_with_kills, steps
from support.model_server import ModelServer
from support.paper_walk import walk_paper
from support.study import NO_CLAIMS
from support.wheel import install_wheel

from labwright.core.stages import Stage
from labwright.pipeline.demo import RECORDING

pytestmark = pytest.mark.xdist_group("demo")

T_FOR_TEN = 2.2621572
CONDITIONS = ("raw pixels", "standardised", "floored scaling")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """It runs from a built wheel, outside the checkout, so a file that the wheel lacks is noticed."""
    place = tmp_path_factory.mktemp("installed")

    result = labwright("demo", "--out", "run", cwd=place, variables=install_wheel(place))

    assert result.returncode == 0, result.stderr
    assert "replies are a recording" in result.stderr
    return place / "run"


def accuracies(run):
    """By condition, in the order of the seeds, from the counted trials' own files."""
    found = {}
    for folder in sorted(run.glob("trials/compare-*-??????-*")):
        accuracy = read_json(folder / "results.json")["metrics"]["accuracy"]
        found.setdefault(read_json(folder / "trial.json")["condition"], []).append(accuracy)
    return found


def test_the_papers_numbers_come_out_of_the_raw_trial_files_by_the_test_for_splits_of_one_data_set(demo):
    found = accuracies(demo)
    raw, standardised, floored = (found[name] for name in CONDITIONS)
    expected = [f"{mean(values):.1f}%" for values in (raw, standardised)]
    for treatment, baseline in ((standardised, raw), (floored, standardised)):
        gains = [a - b for a, b in zip(treatment, baseline, strict=True)]
        gain, half = mean(gains), T_FOR_TEN * stdev(gains) * (1 / 10 + 20 / 80) ** 0.5
        expected.append(f"{gain:.2f} [{gain - half:.2f}, {gain + half:.2f}]")

    text = pdf_text(demo / "deliverables/paper.pdf").replace("−", "-")
    assert [number for number in expected if number not in text] == []
    assert "replayed from a recording" in text
    outcome = read_json(demo / "deliverables/analysis_summary.json")["hypotheses"]["H1"]
    assert (outcome["verdict"], outcome["test"]) == ("supported", "resampled paired t")
    assert labwright("verify", demo).returncode == 0


def test_every_number_cell_and_figure_leads_to_its_trials(demo):
    walk = walk_paper(demo)
    assert walk.faults == []
    assert walk.counts.keys() >= {"number", "interval", "cell", "figure", "table", "note", "quoted"}


def test_a_figure_leads_to_the_values_that_it_plots(demo):
    trials = walk_paper(demo).found["figure-1"].trials
    plotted = [trial.metrics["accuracy"] for trial in trials if trial.upstream and trial.experiment == "compare"]
    assert sorted(plotted) == sorted(value for values in accuracies(demo).values() for value in values)


def test_the_demo_keeps_within_its_calls_and_prompt_characters(demo):
    calls = events(demo, "model_call")
    assert len(calls) <= 20
    assert sum(len(call["prompt"]) for call in calls) <= 160_000


def test_every_stage_leaves_the_files_that_the_workflow_names(demo):
    named = [(stage, name) for stage in Stage for name in stage.row.files.split()]
    assert [(stage.name, name) for stage, name in named if not (demo / f"stage-{stage:02}" / name).exists()] == []


def test_a_changed_experiment_changes_the_paper_and_recording_asks_only_for_what_is_missing(demo, tmp_path):
    recording = shutil.copytree(RECORDING, tmp_path / "recording")
    code = recording / "10-code_generation/develop.yaml"
    loading = "t = json.load(open('trial.json'))"
    code.write_text(code.read_text("utf-8").replace(loading, f'{loading}; t["seed"] += 1'), "utf-8")
    missing = recording / "20-quality_gate/claims-claims-1.yaml"
    missing.unlink()

    with ModelServer(lambda request: NO_CLAIMS) as server:
        result = labwright("demo", "--record", recording, "--model", "any", "--model-url", server.url, "--out", "run")

    assert result.returncode == 0, result.stderr
    assert (len(server.requests), missing.exists()) == (1, True)
    before, after = (
        f"{mean(found[CONDITIONS[1]]) - mean(found[CONDITIONS[0]]):.2f} ["
        for found in map(accuracies, (demo, tmp_path / "run"))
    )
    text = pdf_text(tmp_path / "run/deliverables/paper.pdf").replace("−", "-")
    assert (before in text, after in text) == (False, True)


def test_twenty_kills_change_nothing_and_repeat_nothing(demo, tmp_path):
    rng = random.Random(0)
    moments = [(step, rng.uniform(0, 0.1)) for step in rng.sample(range(1, steps(demo) - 12), 20)]

    assert run_with_kills(tmp_path / "run", moments) == 20
    assert results(tmp_path / "run") == results(demo)
    assert len(events(tmp_path / "run", "model_call")) == len(events(demo, "model_call"))
    assert (tmp_path / "run/deliverables/paper.pdf").exists()
