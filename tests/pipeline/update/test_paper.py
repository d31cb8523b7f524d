"""Updates of a blinded study's paper."""

import shutil

import pytest
from support.command import events, pdf_text, read_json
from support.model_server import ModelServer
from support.study import run_study
from support.updating import TRIAL_QUESTION, Trial, visits

import labwright
from labwright.pipeline.revision.earlier import EarlierVersion
from labwright.pipeline.revision.start import new_version
from labwright.pipeline.update.printed import as_printed
from labwright.pipeline.verify import verify

pytestmark = pytest.mark.xdist_group("updated paper")


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    place = tmp_path_factory.mktemp("paper")
    data = visits(place / "visits_v1.csv")
    return run_study(Trial(), place / "run", TRIAL_QUESTION, data=data, blind=["score"], unit="patient").folder


@pytest.fixture
def run(first, tmp_path):
    return shutil.copytree(first, tmp_path / "run")


def updated(run, data, trial, **options):
    with ModelServer(trial) as server:
        return labwright.update(run, data, model="scripted", model_url=server.url, **options)


def edits(*pairs):
    return {"edits": [{"old": old, "new": new} for old, new in pairs]}


def test_a_correction_that_leaves_every_sentence_true_asks_no_model_and_keeps_the_standing(run, tmp_path):
    trial = Trial()
    changes = updated(run, visits(tmp_path / "visits_corrected.csv", typo=4), trial).changes
    assert not trial.requests
    assert [(item.now, item.exploratory) for item in changes.verdicts] == [("supported", False)]
    assert [item.name for item in changes.numbers if item.in_text] == ["h1.estimate"]
    text = pdf_text(run / "deliverables/paper.pdf")
    assert "The difference is 10.25" in text
    assert "On the data of version 1, h1 was supported" in text
    assert "visits_corrected.csv [data set]" in text
    assert verify(run) == []
    with pytest.raises(labwright.BadInput, match=r"Choose from: experiment_run, .*paper_revision"):
        labwright.fork(run, "paper_draft", tmp_path / "fork")
    labwright.edit(run, (run / "stage-19/paper.md").read_text().replace("No score was", "None was"))
    with pytest.raises(labwright.BadInput, match="Version 2 has been finished"):
        labwright.discard(run)


def test_a_sentence_is_corrected_although_an_edit_took_out_what_met_a_criterion(run, tmp_path):
    labwright.edit(run, (run / "stage-17/paper.md").read_text().replace("## Results", "## Findings"))
    run_study(Trial(), run)
    trial = Trial(corrections=lambda _: edits(("No score was above forty", "One was")))
    with pytest.raises(labwright.Paused):
        updated(run, visits(tmp_path / "export.csv", typo=8), trial, pause="20")
    assert len(trial.requests["corrections"]) == 1


def test_a_review_that_names_a_record_number_is_kept_with_its_pseudonym(run, tmp_path):
    (tmp_path / "review.md").write_text("Leave out 4400115, who moved away.")
    new_version(run, tmp_path / "review.md")
    pseudonym = (run / "inputs/data/visits_v1.csv").read_text().split()[-1].split(",")[1]
    assert [path.read_text() for path in run.glob("versions/1/feedback/*")] == [
        f"Leave out {pseudonym}, who moved away."
    ]


@pytest.fixture(scope="module")
def paused(first, tmp_path_factory):
    """An update at its gate. The writer first tried to change a sentence that still holds."""

    def corrections(request):
        reply = edits(
            ("No score was above forty", "One was"), *[("The drug raised", "It raised")] * (request.turn == 1)
        )
        return reply | {"further": [{"old": "are synthetic", "new": "are synthetic, and mended", "reason": "A typo."}]}

    place, trial = tmp_path_factory.mktemp("paused"), Trial(corrections=corrections)
    run = shutil.copytree(first, place / "run")
    with pytest.raises(labwright.Paused):
        updated(run, visits(place / "export.csv", typo=8), trial, pause="20")
    return run, trial


def test_the_writer_is_told_of_the_false_sentence_and_may_change_no_other(paused):
    run, trial = paused
    asked, again = trial.requests["corrections"]
    assert "“No score was above forty.”: it claims `main.top.mean <= 40`, which is false" in asked.text
    assert "The text is approved, so leave this as it is: “The drug raised" in again.text
    assert "The drug raised the score. One was." in (run / "stage-19/paper.md").read_text()


def test_the_writer_may_change_a_sentence_that_code_cannot_judge_by_giving_the_reason(paused):
    run, _ = paused
    assert "synthetic, and mended" in (run / "stage-19/paper.md").read_text()
    assert "“are synthetic”: A typo." in (run / "stage-19/answers.md").read_text()


def test_after_a_discard_a_correction_that_makes_a_finding_takes_two_calls_and_is_exploratory(paused, tmp_path):
    labwright.discard(run := shutil.copytree(paused[0], tmp_path / "run"))
    trial, before = Trial(corrections=lambda _: edits(("drug raised", "drug lowered"))), labwright.status(run)
    result = updated(run, visits(tmp_path / "visits_v2.csv", effect=-10), trial)
    assert result.model_calls - before.model_calls == 2
    assert len({call["call"] for call in events(run, "model_call")}) == result.model_calls
    [verdict] = result.changes.verdicts
    assert (verdict.before, verdict.now, verdict.exploratory) == ("supported", "refuted", True)
    assert result.changes.added_sentences == ["The drug lowered the score."]
    said = as_printed(EarlierVersion(run, 1), ["It is *about* [[h1.estimate | .0f]], with [[!0.5]] g and $\\alpha$."])
    assert said == ["It is about 10, with 0.5 g and α."]
    assert "begun and discarded: 1." in pdf_text(result.paper)


def test_added_units_make_the_verdict_exploratory(run, tmp_path):
    with pytest.raises(labwright.Paused):
        updated(run, visits(tmp_path / "visits_v2.csv", patients=18), Trial(), pause="14")
    assert read_json(run / "stage-14/analysis_summary.json")["hypotheses"]["h1"]["exploratory"]
