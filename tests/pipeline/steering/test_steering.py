"""A person steers a scripted study through the Python API."""

import json
import re
import shutil
from types import SimpleNamespace

import pytest
from support.command import events, pdf_text, read_json
from support.study import QUESTION, Study, run_study, write_pdf

import labwright
from labwright import BadInput, Paused
from labwright.core.run_folder import RunFolder
from labwright.pipeline.rewind import rewind
from labwright.pipeline.steering.edit import editable
from labwright.pipeline.steering.involvement import involvement
from labwright.pipeline.steering.summary import pause_summary
from labwright.pipeline.verify import verify

pytestmark = pytest.mark.xdist_group("steering")


@pytest.fixture
def run(tmp_path):
    return tmp_path / "run"


def wait_at(stage, run, go_on):
    """Go on until the run waits at a stage. Returns the stages that it went through."""
    before = len(events(run, "stage_started")) if run.exists() else 0
    with pytest.raises(Paused, match="waits for a decision") as pause:
        go_on()
    assert (labwright.status(run).stage, labwright.status(run).waiting, pause.value.code) == (stage, True, "waiting")
    return [event["number"] for event in events(run, "stage_started")[before:]]


@pytest.fixture
def pause_at(run_scripted, run):
    return lambda stage, study, **options: wait_at(stage, run, lambda: run_scripted(study, **options))


def text_of(run, stage=None):
    return editable(RunFolder.open(run), stage).text


def refuse(run, text, why):
    """An invalid edit is named, kept, and changes nothing."""
    state = read_json(run / "run.json")
    with pytest.raises(BadInput, match=why) as refusal:
        labwright.edit(run, text)
    kept = re.search(r"kept in (.*)\.$", str(refusal.value))[1]
    assert (run / kept).read_text(encoding="utf-8") == text
    assert read_json(run / "run.json") == state


@pytest.fixture(scope="module")
def steered(tmp_path_factory):
    """A run that is rejected and edited at every gate, with a copy of its folder and what was seen along the way."""
    place, study = tmp_path_factory.mktemp("steered"), Study()
    seen = SimpleNamespace(run=(run := place / "run"), requests=study.requests, started=study.started)

    def go(stage, **options):
        return wait_at(stage, run, lambda: run_study(study, run, QUESTION, **options))

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(place)
        options = {"papers": write_pdf(place / "ball.pdf"), "guide": {"synthesis": "Mind the noise."}}
        go("literature_screen", pause="gates", max_iterations=1, **options)
        labwright.reject(run, "Too lenient.")
        seen.after_rejected_shortlist = go("literature_screen")
        seen.at_shortlist = shutil.copytree(run, place / "at the shortlist", symlinks=True)
        labwright.edit(run, text_of(run).replace("It is about momentum.", "The closest work."))
        seen.after_edited_shortlist = go("literature_screen")
        labwright.approve(run)

        go("experiment_design")
        seen.first_designs = list(study.requests["design"])
        labwright.reject(run, "Use a stronger baseline.")
        seen.after_rejected_plan = go("experiment_design")
        seen.second_plan = [study.requests[kind][-1] for kind in ("theory", "design")]
        seen.at_plan = shutil.copytree(run, place / "at the plan", symlinks=True)
        labwright.edit(run, text_of(run).replace("seeds: 4", "seeds: 3").replace("momentum: 0.8", "momentum: 8e-1"))
        seen.edited_plan = pause_summary(RunFolder.open(run))
        labwright.approve(run)

        go("quality_gate")
        labwright.reject(run, "Lead with the limits.")
        seen.after_rejected_paper = go("quality_gate")
        seen.second_paper, seen.papers_begun = study.requests["paper"][-1], study.started["paper"]
        seen.at_paper = shutil.copytree(run, place / "at the paper", symlinks=True)
        labwright.edit(run, f"{text_of(run)}\nWe study momentum, warily.")
        seen.after_edited_paper = go("quality_gate")
        labwright.approve(run)
        seen.paper = pdf_text(run_study(study, run, QUESTION).paper)
    return seen


def test_a_rejected_shortlist_is_redone_with_the_reason(steered):
    assert steered.after_rejected_shortlist == [4, 5]
    assert ["Too lenient." in request.text for request in steered.requests["shortlist"]] == [False, True]


def test_an_edit_of_the_shortlist_cannot_invent_a_source(steered):
    run = steered.at_shortlist
    refuse(run, text_of(run).replace("Rolling downhill", "An invented paper"), "Change only `keep` and `reason`")


def test_an_edited_shortlist_is_stored_and_waits_for_approval(steered):
    assert read_json(steered.run / "stage-05/shortlist.json")[0]["reason"] == "The closest work."
    assert steered.after_edited_shortlist == []


def test_advice_and_reasons_reach_only_their_own_stage(steered):
    assert "Mind the noise." in steered.requests["synthesis"][0].text
    assert not any("Mind the noise." in r.step.text or "Too lenient." in r.text for r in steered.first_designs)


def test_a_rejected_plan_is_redone_from_the_hypotheses_with_the_reason(steered):
    assert steered.after_rejected_plan == [8, 9]
    assert all("Use a stronger baseline." in request.text for request in steered.second_plan)


def test_an_invalid_edit_of_the_plan_is_refused(steered):
    plan = text_of(run := steered.at_plan)
    refuse(run, plan + "\n  - [", "not valid YAML")
    refuse(run, plan.replace("baseline: sgd", "baseline: adam"), "adam")
    refuse(run, plan.replace("seeds: 4", "seeds: 400"), "800 new trials")


def test_an_editors_line_endings_are_no_change(steered):
    run = steered.at_plan
    assert labwright.edit(run, "\ufeff" + text_of(run).replace("\n", "\r\n")) == "Nothing was changed."


def test_an_edited_plan_is_the_one_that_runs(steered):
    assert "6 trial(s)" in steered.edited_plan
    assert len(read_json(steered.run / "stage-12/results_table.json")) == 6


def test_a_rejected_paper_is_written_again_and_only_its_writer_gets_the_reason(steered):
    assert (steered.after_rejected_paper, steered.papers_begun) == ([16, 17, 18, 19, 20], 2)
    assert "Lead with the limits." in steered.second_paper.step.prompt
    assert not any("Lead with the limits." in request.text for request in steered.requests["claims"])


def test_an_edit_cannot_type_a_result_into_the_paper(steered):
    refuse(steered.at_paper, f"{text_of(steered.at_paper)}\nThe loss fell to 0.0123.", "0.0123")


def test_an_edited_paper_is_checked_again_and_printed(steered):
    assert steered.after_edited_paper == [20]
    assert "We study momentum, warily." in steered.paper


def test_the_paper_says_who_steered_it(steered):
    paper = steered.paper
    assert "edited the shortlist of sources, the plan and the revised draft" in paper
    assert "approved the shortlist of sources, the plan and the paper." in paper
    assert "registered, a person rejected an earlier version of the paper." in paper
    assert "automatically" not in paper


def test_steering_is_recorded_and_costs_no_round_or_standing(steered):
    run = steered.run
    assert read_json(run / "stage-14/output.json")["exploratory"] == {}
    assert read_json(run / "run.json")["returns"] == []
    assert [event["action"] for event in events(run, "steered")] == ["advise", *["reject", "edit", "approve"] * 3]


def test_a_finished_run_still_verifies_after_advice_and_a_refused_edit(steered, run):
    shutil.copytree(steered.run, run, symlinks=True)
    assert "--from-stage paper_draft" in labwright.guide(run, "Shorter.", 17)
    refuse(run, f"{text_of(run)}\nThe loss fell to 0.0123.", "0.0123")
    assert verify(run) == []


def test_a_run_whose_steering_was_erased_does_not_verify(steered, run):
    state = read_json(shutil.copytree(steered.run, run, symlinks=True) / "run.json")
    (run / "run.json").write_text(json.dumps(state | {"steering": state["steering"][:-2]}), encoding="utf-8")
    assert verify(run) == ["run.json was changed."]


def test_rejecting_a_follow_up_plan_keeps_the_round_before_and_is_no_round_of_its_own(run_scripted, pause_at, run):
    def design(request):
        first = "Earlier rounds" not in request.text
        return study.design(request, expect="higher") if first else study.design(request, name="more", hypothesis="h2")

    study = Study(design=design, decision=lambda request: study.decision(request, "pivot"))
    pause_at("iterative_refine", study, pause="13,15", max_iterations=2)
    rejected, rewound = (RunFolder.open(shutil.copytree(run, run.with_name(name))) for name in "ab")
    assert "to code_generation" in labwright.reject(rejected.root, "With nothing to repair, no model would read this.")
    for stage, second_chance in [(11, False), (10, True)]:
        rewind(rewound, stage)
        assert rewound.state.redone_after_results == second_chance

    labwright.approve(run)
    pause_at("research_decision", study)
    refuse(run, text_of(run).partition("diagnostics:")[0], "Give the diagnostics")
    labwright.edit(run, text_of(run).replace("action: pivot", "action: follow_up"))
    labwright.approve(run)
    assert pause_at("experiment_design", study, pause="gates") == [9]

    labwright.reject(run, "Think again.")
    assert pause_at("experiment_design", study) == [8, 9]
    assert all(words in study.requests["theory"][-1].text for words in ("Think again.", "h1 (round 1"))
    assert read_json(run / "stage-09/registration.json")["round"] == 2
    assert not read_json(run / "run.json")["redone_after_results"]


def test_an_edit_of_an_earlier_stage_redoes_what_follows_and_nothing_else(run_scripted, pause_at, run):
    study = Study()
    run_scripted(study, to_stage=9)
    calls = labwright.status(run).model_calls
    labwright.edit(run, text_of(run, 8).replace("A noisy quadratic", "A noisy valley"), "hypothesis_gen")

    assert labwright.status(run).model_calls == calls
    assert "valley" in (run / "stage-08/theory.md").read_text(encoding="utf-8")
    assert "quadratic" in (run / "stage-08_v1/theory.md").read_text(encoding="utf-8")
    assert pause_at("experiment_design", study, pause=[9]) == [9]
    assert "A noisy valley" in study.requests["design"][-1].step.prompt
    acts = [(act["action"], act["by"], act["after_registration"]) for act in events(run, "steered")]
    assert acts == [*[("approve", "automatic", False)] * 2, ("edit", "person", True)]

    labwright.edit(run, text_of(run, 1).replace("Compare the losses.", "Compare the speeds."), 1)
    assert pause_at("problem_decompose", study, pause="steps") == [2]
    run_scripted(study, pause="none", to_stage=8)
    assert "Compare the speeds." in study.requests["design"][-1].step.prompt


def test_a_paper_that_fails_its_check_is_put_to_nobody(run_scripted, pause_at, run):
    false = "Momentum raises the loss."

    def checker(request):
        numbers = (line.split()[0][1:] for line in request.text.splitlines() if line.endswith(false))
        test = "main.heavy_ball.loss.mean > main.sgd.loss.mean"
        return study.claims(request) | {"claims": [f"{number}: {test}" for number in numbers]}

    study = Study(paper=lambda request: study.paper(request, false * (study.started["paper"] == 1)), claims=checker)
    pause_at("paper_revision", study, pause="19")
    assert "A rejection returns to paper_draft" in pause_summary(RunFolder.open(run))

    assert pause_at("quality_gate", study, pause="20") == [20, 19, 20]
    assert [act["stage"] for act in events(run, "steered")] == [5, 9, 19]

    labwright.edit(run, "# Gaps first\n", "paper_outline")
    assert pause_at("paper_draft", study, pause="17") == [17]
    assert "# Gaps first" in study.requests["paper"][-1].text


def test_advice_arrives_while_the_run_is_held(run_scripted, run):
    def brief(request):
        with pytest.raises(BadInput, match="Another process"):
            labwright.approve(run)
        labwright.guide(run, "Think of {{ friction }}.")

    study = Study(brief=brief)
    run_scripted(study, to_stage=8)

    assert "Think of {{ friction }}." in study.requests["design"][0].step.prompt
    with pytest.raises(BadInput, match="not waiting"):
        labwright.reject(run, "No.")
    with pytest.raises(BadInput, match="takes no advice"):
        labwright.guide(run, "Let it pass.", "citation_verify")


def test_an_edit_replaces_the_stages_output_unless_the_run_has_moved_on(run_scripted, run):
    run_scripted(Study(), to_stage=7, papers=write_pdf(run.with_name("ball.pdf")), guide={7: "Name the gaps."})
    with pytest.raises(BadInput, match="not text"):
        labwright.edit(run, text_of(run).replace("Noise", "D\0rift"))
    opened = editable(RunFolder.open(run))
    for stage, old, new in [(7, "Noise.", "Drift."), (3, "step size", "drift"), (2, "Noise", "Drift")]:
        labwright.edit(run, text_of(run, stage).replace(old, new), stage)
        assert new in (run / f"stage-{stage:02}/output.json").read_text(encoding="utf-8")
        with pytest.raises(BadInput, match="has changed since"):
            labwright.edit(run, opened.text, at=opened.visit)


@pytest.mark.parametrize("by_an_earlier_release", [False, True])
def test_an_edit_cannot_bring_back_a_retracted_source(run_scripted, run, by_an_earlier_release):
    def shortlist(request):
        [decision] = Study().shortlist(request)["decisions"]
        return {"decisions": [decision | {"keep": False, "reason": "It was chosen, but it has been retracted."}]}

    run_scripted(
        Study(shortlist=shortlist), to_stage=5, papers=write_pdf(run.with_name("ball.pdf")), guide={5: "Be strict."}
    )
    stored = read_json(path := run / "stage-05/output.json")
    assert stored.pop("overruled") == []  # the model's words alone overrule nothing
    if not by_an_earlier_release:
        stored["overruled"] = [stored["decisions"][0]["source"]["key"]]
    path.write_text(json.dumps(stored), encoding="utf-8")
    labwright.guide(run, "Be brief.")
    refuse(run, text_of(run).replace("keep: false", "keep: true"), "retracted")
    refuse(run, text_of(run).replace("It was chosen, but", "So"), "retracted")


@pytest.mark.parametrize("pause", ["sometimes", "5,99", "23", ""])
def test_a_wrong_pause_is_refused_before_a_run_is_made(run_scripted, run, pause):
    with pytest.raises(BadInput, match="stage"):
        run_scripted(Study(), pause=pause)
    assert not run.exists()


def test_only_steering_that_took_effect_is_credited(run_scripted, pause_at, run):
    study = Study()
    pause_at("experiment_design", study, pause="9")
    labwright.guide(run, "Too late for this.", "topic_init")
    labwright.edit(run, text_of(run).replace("seeds: 4", "seeds: 3"))
    assert "edited the plan" in involvement(RunFolder.open(run))
    labwright.reject(run, "Think again.")
    pause_at("experiment_design", study)
    labwright.approve(run)

    said = involvement(RunFolder.open(run))
    assert said.startswith("A person rejected an earlier version of the plan; approved the plan.")
