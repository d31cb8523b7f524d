"""What users stored with the released Labwright opens whole, in another folder than the one where it was made."""

import json
import os
import re
import shutil
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from support.command import events, pdf_text, read_json
from support.model_server import ModelServer
from support.paper_walk import walk_paper
from support.revising import Reviser
from support.study import Study, calls
from support.website import Site

import labwright
from labwright import cli
from labwright.core.files import write_json
from labwright.core.run_folder import RunFolder
from labwright.pipeline import demo
from labwright.pipeline.finished import open_finished
from labwright.pipeline.stages.publish.appendices import who_did_what

pytestmark = [pytest.mark.xdist_group("released"), pytest.mark.slow]

ARCHIVE = Path(__file__).parent / "data" / "released" / "240b451.tar.xz"
PAPERS = ["finished", "revised", "supplied"]
VERDICTS = {
    "finished": {"h1": "supported"},
    "revised": {"h1": "supported"},
    "experiment_ratios": {"h1": "inconclusive", "h2": "inconclusive", "h3": "inconclusive"},
    "experiment_ties": {"h1": "supported"},
    "experiment_coarse": {"h1": "supported"},
}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    place = tmp_path_factory.mktemp("released")
    with tarfile.open(ARCHIVE) as archive:
        archive.extraction_filter = lambda member, _: member
        archive.extractall(place)
    return place


@pytest.fixture
def stored(unpacked, tmp_path):
    """Gives a copy of one of the archive's folders."""
    return lambda name: shutil.copytree(unpacked / name, tmp_path / name)


def succeeds(*arguments, **variables):
    result = CliRunner().invoke(cli.labwright, list(map(str, arguments)), env=variables, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def verdicts(run):
    facts = read_json(run / "deliverables" / "facts.json")["facts"]
    return {name.removesuffix(".verdict"): fact["value"] for name, fact in facts.items() if name.endswith(".verdict")}


def scripted(server):
    return {"model": "scripted", "model_url": server.url, "knowledge": False}


def answers_in_words():
    """A reviser that adds a sentence, and runs nothing."""
    edits = [{"old": "Our data are synthetic.", "new": "Our data are synthetic. They were made to be simple."}]
    response = {"point": 1, "outcome": "met", "changes": ["P1"], "reply": "The abstract says so."}
    return Reviser(
        paper=lambda request: calls(("edit_paper", {"edits": edits})) if request.turn == 1 else {"answer": "Done."},
        response=lambda request: {"responses": [response]},
    )


@pytest.mark.parametrize(
    ("name", "status"),
    [*((name, "done") for name in [*VERDICTS, "supplied"]), ("at_a_gate", "paused"), ("after_trials", "paused")],
)
def test_a_run_shows_its_status_and_what_it_spent(name, status, unpacked):
    shown = json.loads(succeeds("status", unpacked / name, "--json"))
    assert shown["status"] == status
    assert shown["model_calls"] == read_json(unpacked / name / "run.json")["spend"]["model_calls"]


@pytest.mark.parametrize("name", VERDICTS)
def test_a_run_verifies_with_the_verdicts_that_it_was_given(name, stored):
    succeeds("verify", run := stored(name))
    assert verdicts(run) == VERDICTS[name]


@pytest.mark.parametrize("name", ["experiment_ratios", "experiment_ties", "experiment_coarse", "finished"])
def test_verify_says_where_todays_rules_differ(name, stored):
    assert ("By today's rules it would be" in " ".join(succeeds("verify", stored(name)).split())) == (
        name != "finished"
    )


@pytest.mark.parametrize(
    ("name", "given", "said"),
    [
        ("finished", {}, "The user set the question. A language model planned the study and wrote the code and"),
        ("finished", {"data/a.csv": ""}, "set the question and supplied data. A language model planned the analysis"),
        ("finished", {"code/main.py": ""}, "wrote the text. The user supplied code, which the model could change"),
        ("supplied", {}, "wrote the text, about results that the user supplied."),
    ],
)
def test_a_model_is_not_credited_with_what_the_user_gave(name, given, said, unpacked):
    run = open_finished(unpacked / name)
    run.state.inputs |= given
    assert said in who_did_what(run)


def test_supplied_results_with_repeated_subjects_verify(stored):
    succeeds("verify", stored("supplied"))


@pytest.mark.parametrize("name", ["experiment_ratios", "experiment_coarse"])
def test_an_experiment_reproduces(name, stored):
    succeeds("reproduce", stored(name))


@pytest.mark.parametrize("name", PAPERS)
def test_a_paper_exports_with_its_numbers_and_still_verifies(name, stored):
    run = stored(name)
    sentence = re.search(r"The mean \w+ is [\d.]+ ", pdf_text(run / "deliverables" / "paper.pdf"))[0]

    succeeds("export", run, "--venue", "article")

    assert sentence in pdf_text(run / "deliverables" / "venues" / "article" / "paper.pdf")
    succeeds("verify", run)


@pytest.mark.parametrize("name", PAPERS)
def test_a_paper_is_revised_to_one_that_verifies(name, stored, tmp_path):
    run, review = stored(name), tmp_path / "review.md"
    review.write_text("Say why these data were chosen.", encoding="utf-8")

    with ModelServer(answers_in_words()) as server:
        result = labwright.revise(run, review, **scripted(server))

    assert "They were made to be simple." in pdf_text(result.paper)
    assert verdicts(run) == VERDICTS.get(name, {})
    succeeds("verify", run)


def test_a_run_at_a_gate_is_approved_and_resumed_to_a_paper_that_verifies(stored):
    succeeds("approve", run := stored("at_a_gate"))

    with ModelServer(study := Study()) as server:
        result = labwright.resume(run, pause="none", **scripted(server))

    assert "The mean loss is" in pdf_text(result.paper)
    assert not study.started["brief"]
    succeeds("verify", run)


def test_a_run_paused_after_its_trials_resumes_to_a_paper_and_runs_none_again(stored):
    run = stored("after_trials")
    trials = sorted((run / "trials").iterdir())

    with ModelServer(Study()) as server:
        result = labwright.resume(run, **scripted(server))

    assert "The mean loss is" in pdf_text(result.paper)
    assert sorted((run / "trials").iterdir()) == trials
    succeeds("verify", run)


def test_an_unfinished_demo_starts_again_on_the_new_recording(stored):
    """The archive has no demo, so a copy of a paused run is marked as one."""
    folder = RunFolder.open(run := stored("at_a_gate"))
    folder.state.question = demo.QUESTION
    folder.state.settings.model = folder.state.settings.model_url = None
    write_json(run / "run.json", folder.state.model_dump(mode="json") | {"demo": True})

    labwright.resume(run, to_stage=1)

    state = RunFolder.open(run).state
    assert [(visit.stage, visit.version) for visit in state.finished] == [(1, 2)]
    assert (state.waiting, state.statistical_rules, state.settings.pause) == (False, 2, "gates")
    assert events(run, "model_call")[-1]["call"].startswith("v2/01-topic_init/")
    assert "pixel" in (run / "stage-01/goal.md").read_text(encoding="utf-8")


def test_every_note_is_found(stored):
    folder = stored("knowledge")
    notes = {path for path in folder.rglob("*.md") if "momentum" in path.read_text(encoding="utf-8").lower()}

    found = succeeds("kb", "search", "momentum", "--limit", 100, "--json", LABWRIGHT_KNOWLEDGE_DIR=str(folder))

    assert len(notes) > 20
    assert {folder / note["path"] for note in json.loads(found)} == notes


def test_a_scored_workspace_is_on_the_board(stored):
    board = json.loads(succeeds("bench", "board", stored("workspaces"), "--json"))
    assert [(row["agent"], row["best"]) for row in board["boards"][0]["agents"]] == [("Tiny", 62)]


@pytest.fixture(scope="module")
def website(unpacked):
    """The site, its user signed in, and a scripted provider for which the server itself has no key."""
    place = unpacked / "site"
    (place / "home" / "environments").symlink_to(Path(os.environ["LABWRIGHT_HOME"], "environments"))
    known = read_json(place / "user.json")
    with (
        ModelServer(Study()) as provider,
        Site(place, {"ANTHROPIC_BASE_URL": provider.variables["ANTHROPIC_BASE_URL"]}) as site,
    ):
        user = site.stranger()
        user.get("/login/")
        assert user.post("/login/", data={name: known[name] for name in ("username", "password")}).status_code == 302
        yield SimpleNamespace(site=site, user=user, provider=provider, **known)


def test_a_web_user_signs_in_and_reads_their_paper(website):
    assert website.user.call("GET", f"/api/runs/{website.run}")["status"] == "done"
    assert "The mean loss is" in website.user.get(f"/runs/{website.run}/paper/").text


def test_a_paper_without_a_provenance_file_still_leads_to_its_trials(website):
    assert not list(website.site.folder(website.run).rglob("provenance.json"))
    numbers = website.user.call("GET", f"/api/runs/{website.run}/facts")
    mean = next(number for number in numbers if any(name.endswith("loss.mean") for name in number["facts"]))

    found = website.user.call("GET", f"/api/runs/{website.run}/facts/{mean['id']}")

    losses = [trial["metrics"]["loss"] for trial in found["trials"]]
    assert sum(losses) / len(losses) == pytest.approx(found["facts"][0]["value"])
    assert found["files"][0].startswith("code/")


def test_a_released_papers_figure_and_verdicts_lead_to_the_trials_that_measured_them(unpacked):
    walk = walk_paper(unpacked / "revised")
    assert [fault for fault in walk.faults if "is no link" not in fault] == []
    assert {trial.experiment for trial in walk.found["figure-2"].trials} == {"plots", "main", "extra"}


def test_a_shared_link_still_opens_the_paper(website):
    assert "The mean loss is" in website.site.stranger().get(f"/runs/{website.shared}/paper/").text


def test_a_saved_key_decrypts_and_reaches_its_provider(website):
    run = website.user.call("POST", "/api/runs", data={"question": "Does momentum help?", "model": website.model})
    website.user.at_rest(f"/api/runs/{run['id']}")
    assert website.key in " ".join(website.provider.requests[0].headers.values())


@pytest.mark.parametrize("name", ["experiment_ratios", "revised"])
def test_a_run_is_forked_and_compared(name, stored, tmp_path):
    run, fork = stored(name), tmp_path / "fork"
    with ModelServer(Study()) as server:
        labwright.fork(run, 12, fork, to_stage=14, **scripted(server))
    found = labwright.compare(run, fork)
    assert found.data == []
    assert "statistical_rules: 1 → 2" in found.text()
    assert events(fork, "trial_ended")[-1]["reused"]
    assert not (fork / "versions" / "1").exists()
