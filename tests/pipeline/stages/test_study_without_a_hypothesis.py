"""A study with no hypothesis, and the limits on its paper."""

import shutil
from types import SimpleNamespace

import pytest
from support.command import events, pdf_text, read_json
from support.estimating import CITED, RESULTS, Estimating, tables, write_depths
from support.study import calls, paper, run_study

from labwright.pipeline.verify import verify

pytestmark = pytest.mark.xdist_group("estimating")

SOUND = f"{RESULTS} {CITED}"
PADDING = "\n\n" + "The rim is worn smooth where the walkers have turned round. " * 150


def trying(drafts):
    """A study whose writer saves each draft in turn, and leaves the last."""
    saves = calls(*(("write_paper", {"text": text}) for text in drafts.values()))
    return Estimating(paper=lambda request: saves if request.step.turn == 1 else None)


def answers(study, drafts):
    return dict(zip(drafts, study.requests["paper"][-1].step.results, strict=True))


@pytest.fixture(scope="module")
def estimated(tmp_path_factory):
    place = tmp_path_factory.mktemp("estimating")
    drafts = {
        "long": paper(SOUND + PADDING),
        "nine tables": paper(SOUND + tables(9)),
        "eight tables": paper(SOUND + tables(8)),
        "method last": paper(SOUND).replace("## Methods", "## Setting") + "\n\n## Methods\n\nWe take the mean.",
        "uncited": paper(RESULTS),
        "supplement": paper(f"{SOUND}\n\n## Supplement{PADDING}{tables(9)}"),
    }
    study = trying(drafts)
    result = run_study(study, place / "run", data=write_depths(place))
    return SimpleNamespace(run=result.folder, text=pdf_text(result.paper), study=study, told=answers(study, drafts))


def test_no_plan_is_asked_for_and_no_registration_is_claimed(estimated):
    [asked] = estimated.study.requests["design"]

    assert "plan" not in asked.step.schema["properties"]
    assert read_json(estimated.run / "stage-09/experiment_plan.json")["hypotheses"] == []
    assert "The mean depth is 4.5." in estimated.text
    assert "registered" not in estimated.text.replace("no hypothesis was registered", "")


def test_findings_on_data_that_were_not_hidden_are_called_exploratory_once(estimated):
    assert estimated.text.count("The findings are exploratory") == 1


def test_a_step_without_seeds_runs_once_in_all(estimated):
    ran = [event["trial"] for event in events(estimated.run, "trial_ended") if not event["reused"]]

    assert len(ran) == 1
    assert [trial["id"] for trial in read_json(estimated.run / "stage-13/output.json")["trials"]] == ran
    assert verify(estimated.run) == []


@pytest.mark.parametrize(
    ("draft", "said"),
    [
        ("long", "at most 3000 words"),
        ("nine tables", "at most 8 figures and tables"),
        ("method last", "must come before the results"),
        ("uncited", "must cite its data, as [@data]"),
        ("eight tables", "found no fault"),
        ("supplement", "found no fault"),
    ],
)
def test_the_main_text_is_held_to_its_limits_and_the_supplement_is_not(estimated, draft, said):
    assert said in estimated.told[draft]


def test_the_given_data_are_among_the_references(estimated):
    assert "depths.csv" in estimated.text.partition("References")[2].partition("Supplement")[0]


def test_a_brief_has_limits_of_its_own(estimated, tmp_path):
    short = "# Bowls\n\n## Abstract\n\nBowls are deep.\n\n## Method\n\n" + "We lower a line and read it. " * 40
    short += f"\n\n## Results\n\n{SOUND}"
    drafts = {
        "a paper": paper(SOUND),
        "four tables": short + tables(4),
        "many pages": short + "\n\nIt is deep." * 220,
        "a brief": short + tables(3),
    }
    study = trying(drafts)
    run_study(study, shutil.copytree(estimated.run, tmp_path / "run"), from_stage=17, to_stage=17, length="brief")

    told = answers(study, drafts)
    assert "at most 1200 words" in told["a paper"]
    assert "at most 3 figures and tables" in told["four tables"]
    assert "pages, and may take 3" in told["many pages"]
    assert "found no fault" in told["a brief"]


def test_the_coder_of_a_brief_is_told_its_limits(estimated, tmp_path):
    study = Estimating()
    run_study(study, shutil.copytree(estimated.run, tmp_path / "run"), from_stage=10, to_stage=10, length="brief")

    assert "at most 1,200 words, and three figures and tables" in study.requests["code"][0].text
    assert "about 1,500 words and five or six figures and tables" in estimated.study.requests["code"][0].text
