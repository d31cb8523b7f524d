"""Updates of a `labwright experiment`, which need no model, and questions about it."""

import shutil

import pytest
from click.testing import CliRunner
from support.command import read_json
from support.model_server import ModelServer
from support.study import calls
from support.updating import finished_experiment, visits

import labwright
from labwright import cli
from labwright.cli import mcp_server
from labwright.core.files import hash_files
from labwright.core.run_folder import RunFolder
from labwright.pipeline.update.start import new_update
from labwright.pipeline.verify import verify

pytestmark = pytest.mark.xdist_group("update")


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return finished_experiment(tmp_path_factory.mktemp("experiment"))


@pytest.fixture
def run(first, tmp_path):
    return shutil.copytree(first, tmp_path / "run")


def record(run, but=()):
    return {name: digest for name, digest in hash_files(run).items() if not name.startswith(("logs/", *but))}


def test_the_command_says_what_moved_and_every_version_verifies_with_its_own_data(run, tmp_path):
    labwright.update(run, visits(tmp_path / "visits_v2.csv", typo=50))
    said = CliRunner().invoke(cli.labwright, ["update", str(run), "--data", str(visits(tmp_path / "visits_v3.csv", 0))])
    assert "visits_v3.csv, in place of visits_v1.csv" in said.stdout
    assert "On those of version 3, it is inconclusive" in said.stdout
    changes = read_json(run / "deliverables/changes.json")
    assert {(item["before"], item["now"]) for item in changes["numbers"] if "top" in item["name"]} == {(84, 24)}
    assert "h1.coefficients" in changes["tables"]
    assert changes["figures"]
    assert "4400115" not in (run / "inputs/data/visits_v1.csv").read_text()
    assert "On the data of version 1, h1 was supported" in (run / "deliverables/report.md").read_text()
    assert "main.top.mean: 84 → 24" in mcp_server.watch(run)["changes"]
    assert verify(run) == []
    (run / "versions/1/inputs/data/visits_v1.csv").write_text("other")
    assert "inputs/data/ is not the data that the trials were given. (version 1)" in verify(run)


def test_data_that_change_nothing_or_are_a_credential_are_refused_and_nothing_is_touched(run, tmp_path):
    before = record(run)
    with pytest.raises(labwright.BadInput, match="already has exactly these data"):
        labwright.update(run, visits(tmp_path / "visits_v2.csv"))
    with pytest.raises(labwright.BadInput, match="credential"):
        labwright.update(run, visits(tmp_path / ".env"), add=True)
    assert record(run) == before


def test_an_update_whose_code_fails_stops_and_discarding_it_restores_every_file(run, tmp_path):
    before, new = record(run, but=["run.json"]), visits(tmp_path / "visits_v2.csv")
    new.write_text(new.read_text().replace(",34\n", ",high\n"))
    with pytest.raises(labwright.RunFailed, match="labwright discard"):
        labwright.update(run, new)
    assert "version 1 is restored" in CliRunner().invoke(cli.labwright, ["discard", str(run)]).output
    assert record(run, but=["run.json"]) == before
    assert (labwright.status(run).status, verify(run)) == ("done", [])
    with pytest.raises(labwright.BadInput, match="no unfinished"):
        labwright.discard(run)


def test_a_further_file_that_the_code_never_reads_stops_the_update(run, tmp_path):
    with pytest.raises(labwright.RunFailed, match=r"does not read site2\.csv"):
        labwright.update(run, visits(tmp_path / "site2.csv", 3), add=True)


def test_a_discard_that_was_killed_bars_resuming_and_can_be_repeated(run, tmp_path):
    folder = new_update(run, visits(tmp_path / "visits_v2.csv", typo=1))
    folder.state.discarding = True
    folder.save()
    with pytest.raises(labwright.BadInput, match="partly discarded"):
        labwright.resume(run)
    labwright.discard(run)
    assert verify(run) == []


def test_a_question_is_computed_on_the_data_marked_and_kept_and_changes_nothing(run):
    def model(request):
        if request.turn == 1:
            return calls(("shell", {"command": "echo 1 >> data/visits_v1.csv; grep -c drug data/visits_v1.csv"}))
        return {"answer": f"It is [[h1.estimate | .1f]], from {request.results[-1].split()[-1]} visits."}

    before = record(run)
    with ModelServer(model) as server:
        answer = labwright.ask(run, "How many, with MRN 4400115?", model="scripted", model_url=server.url)
    assert answer.text.startswith("It is 10.0, from 16† visits.\n\n† Exploratory")
    assert record(run, but=["questions/"]) == before
    pseudonym = (run / "inputs/data/visits_v1.csv").read_text().split()[-1].split(",")[1]
    assert pseudonym != "4400115"
    assert read_json(next(run.glob("questions/001-*/answer.json")))["question"] == f"How many, with MRN {pseudonym}?"
    assert verify(run) == []


def test_an_assistant_asks_and_answers_through_the_relay_although_the_run_is_done(run):
    found = mcp_server.ask(run, "--Is it sound?", model="relay")
    while found["status"] == "running" and not found["requests"]:
        found = mcp_server.watch(run)
    assert "Their question: --Is it sound?" in CliRunner().invoke(cli.labwright, ["relay", "next", str(run)]).stdout
    mcp_server.relay_reply(run, found["requests"][0], {"answer": "Yes."})
    assert mcp_server.watch(run, 120)["answer"]["text"] == "Yes."
    assert RunFolder.open(run).state.settings.model is None


def test_a_fork_of_an_unfinished_update_still_names_its_parent_after_a_discard(run, tmp_path):
    new_update(run, visits(tmp_path / "visits_v2.csv", typo=1))
    labwright.resume(run, to_stage="experiment_run")
    labwright.discard(fork := labwright.fork(run, "experiment_run", tmp_path / "fork", paused=True).folder)
    assert RunFolder.open(fork).state.parent.folder == str(run)
    assert verify(fork) == []
