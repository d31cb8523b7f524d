"""One scripted study through the command line, and what it leaves behind."""

import csv
import json
import shutil
from statistics import mean
from types import SimpleNamespace

import pytest
from support.command import events, labwright, pdf_text, read_json
from support.model_server import KEY, ModelServer, Reply
from support.study import QUESTION, Study, write_pdf

from labwright.core.manifest import seal
from labwright.core.run_folder import RunFolder
from labwright.pipeline.verify import verify

pytestmark = pytest.mark.xdist_group("whole_run")

HOSTILE = '=SUM(A1) \\input{x} #read("x") <script>alert(1)</script>'


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    place = tmp_path_factory.mktemp("a folder with spaces")
    study = Study(paper=lambda request: study.paper(request, "They saved [[ball.saving]]% [@ball]. For α ∈ ℝ, a_b."))

    def thinking_aloud(request):
        reply = study(request)
        return reply if isinstance(reply, Reply) else f"<think>private musings</think>```json\n{json.dumps(reply)}\n```"

    (place / "broken.pdf").write_text("not a PDF")
    with ModelServer(thinking_aloud) as server:
        result = labwright(
            *("run", f"{QUESTION} α {HOSTILE}", "--papers", write_pdf(place / "ball.pdf"), "--papers", "broken.pdf"),
            *("--model", "anthropic:claude-opus-5-5", "--offline", "--auto-approve", "--out", "the run"),
            variables=server.variables | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
            cwd=place,
        )
    assert result.returncode == 0, result.stderr
    return SimpleNamespace(run=place / "the run", result=result, study=study, requests=server.requests)


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished.run, tmp_path / "moved")


@pytest.mark.quick
def test_every_stage_ran_and_every_deliverable_is_there(finished):
    assert [event["number"] for event in events(finished.run, "stage_ended")] == list(range(1, 24))
    assert {path.name for path in (finished.run / "deliverables").iterdir()} == {
        *("paper.pdf", "paper_final.md", "paper.tex", "paper.html", "references.bib", "charts", "code", "reviews.md"),
        *("results_table.csv", "results_table.json", "analysis_summary.json", "facts.json", "verification_report.json"),
        *("requirements.json", "provenance.json"),
    }
    assert "α" in read_json(finished.run / "run.json")["question"]
    assert "experiment_run (12/23)" in finished.result.stderr
    assert "\x1b" not in finished.result.stderr
    assert "broken.pdf is left out" in finished.result.stderr


def test_the_pdf_prints_what_the_trials_measured(finished):
    with (finished.run / "deliverables/results_table.csv").open() as file:
        rows = list(csv.DictReader(file))
    text = pdf_text(finished.run / "deliverables/paper.pdf")

    assert f"{mean(float(row['loss']) for row in rows if row['condition'] == 'sgd'):.3f} without momentum" in text
    for expected in ("h1 is supported", "They saved 37%", "Rolling downhill", "machine-generated", "labwright verify"):
        assert expected in text


def test_counted_seeds_are_shared_by_conditions_and_were_never_shown_before_the_code_was_frozen(finished):
    rows = read_json(finished.run / "deliverables/results_table.json")
    seeds = {name: [row["seed"] for row in rows if row["condition"] == name] for name in ("sgd", "heavy_ball")}
    assert seeds["sgd"] == seeds["heavy_ball"]
    assert not any(str(seeds["sgd"][0]) in request.text for request in finished.study.requests["code"])


def test_status_counts_the_calls_and_their_cost(finished):
    status = json.loads(labwright("status", finished.run, "--json").stdout)
    cost = sum(event["cost_usd"] for event in events(finished.run, "model_call"))
    assert cost > 0
    assert status == {
        "status": "done",
        "stage": "citation_verify",
        "model_calls": len(finished.requests),
        "cost_usd": pytest.approx(cost),
    }


def test_a_tool_call_leads_up_to_its_role_and_stage(finished):
    call = next(event for event in events(finished.run, "tool_call") if event["tool"] == "write_file")
    role = next(event for event in events(finished.run, "role_started") if event["id"] == call["parent"])
    stage = next(event for event in events(finished.run, "stage_started") if event["id"] == role["parent"])
    assert (role["role"], stage["name"], call["input"]["path"]) == ("experimentalist", "code_generation", "main.py")


def test_the_referee_the_writer_and_the_reader_saw_the_figure_or_the_code(finished):
    requests = finished.study.requests
    assert requests["referee"][0].images
    assert "rng.gauss" in requests["referee"][0].text
    assert requests["paper"][0].step.images
    assert requests["review"][0].images


def test_only_stages_with_something_to_decide_asked_the_model(finished):
    kinds = ("brief", "design", "code", "referee", "paper", "review", "claims", "citations")
    assert finished.study.started == dict.fromkeys(kinds, 1)


def test_no_file_holds_the_key_the_models_thoughts_or_live_markup(finished):
    for path in (path for path in finished.run.rglob("*") if path.is_file()):
        assert KEY.encode() not in path.read_bytes(), path
        assert b"private musings" not in path.read_bytes(), path
    assert "<script>alert" not in (finished.run / "deliverables/paper.html").read_text(encoding="utf-8")
    assert "\\input{x}" not in (finished.run / "deliverables/paper.tex").read_text(encoding="utf-8")


def test_a_moved_copy_verifies_and_reproduces(copy):
    assert labwright("verify", copy).returncode == 0
    reproduced = labwright("reproduce", copy)
    assert (reproduced.returncode, "all 8 trials agree" in reproduced.stdout) == (0, True)


def change_a_digit(path, after):
    content = bytearray(path.read_bytes())
    place = next(i for i in range(content.index(after) + len(after), len(content)) if chr(content[i]).isdigit())
    content[place] = ord("7" if chr(content[place]) != "7" else "3")
    path.write_bytes(content)


def test_every_changed_file_is_named(copy):
    folders = ("trials", "code", "deliverables", "stage-09", "stage-12", "stage-14", "inputs", "environments")
    paths = [path for folder in folders for path in (copy / folder).rglob("*") if path.is_file()]
    for path in paths:
        path.write_bytes(path.read_bytes() + b" ")

    assert len(paths) > 50
    assert set(verify(copy)) >= {f"{path.relative_to(copy)} was changed." for path in paths}


@pytest.mark.parametrize(
    ("pattern", "after"),
    [
        ("trials/main-sgd-??????*-*/results.json", b"loss"),
        ("trials/main-sgd-??????*-*/record.json", b'"loss"'),
        ("stage-09/experiment_plan.json", b'"momentum"'),
        ("deliverables/results_table.csv", b",ok,0,"),
        ("deliverables/analysis_summary.json", b'"estimate"'),
        ("deliverables/paper_final.md", b"mean loss is"),
        ("deliverables/provenance.json", b'"trials"'),
    ],
)
def test_a_changed_value_is_found_even_if_the_manifest_is_forged(copy, pattern, after):
    path = next(copy.glob(pattern))
    change_a_digit(path, after)
    seal(RunFolder.open(copy))
    assert any(str(path.relative_to(copy)) in fault for fault in verify(copy))


def test_missing_provenance_is_found_even_if_the_manifest_is_forged(copy):
    (copy / "deliverables/provenance.json").unlink()
    seal(RunFolder.open(copy))
    assert any("deliverables/provenance.json" in fault for fault in verify(copy))


def test_verify_exits_1_and_names_the_file(copy):
    change_a_digit(next(copy.glob("code/*/main.py")), b"range(")
    result = labwright("verify", copy)
    assert result.returncode == 1
    assert "/main.py was changed" in result.stdout


def test_a_redone_stage_keeps_its_past_and_repeats_no_trial(copy):
    before = (copy / "deliverables/results_table.csv").read_bytes()
    ran = [event for event in events(copy, "trial_ended") if not event["reused"]]
    with ModelServer(Study()) as server:
        result = labwright("resume", copy, "--from-stage", "experiment_run", variables=server.variables)

    assert result.returncode == 0, result.stderr
    assert (copy / "stage-12_v1/results_table.csv").read_bytes() == before
    assert (copy / "deliverables/results_table.csv").read_bytes() == before
    assert [event for event in events(copy, "trial_ended") if not event["reused"]] == ran
    assert not (copy / "stage-11_v1").exists()
    assert verify(copy) == []


def test_redoing_the_last_stage_leaves_every_deliverable(copy):
    before = {path.name for path in (copy / "deliverables").iterdir()}
    with ModelServer(Study()) as server:
        assert labwright("resume", copy, "--from-stage", "23", variables=server.variables).returncode == 0
    assert {path.name for path in (copy / "deliverables").iterdir()} == before
