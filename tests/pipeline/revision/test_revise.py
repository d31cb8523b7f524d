"""A finished study, revised after a review that asks for a new baseline and a clearer figure."""

import csv
import json
import shutil
from statistics import mean
from types import SimpleNamespace

import pytest
import typst
from click.testing import CliRunner
from support.command import events, pdf_text, read_json
from support.model_server import ModelServer
from support.revising import REVIEW, Reviser, shown_plan
from support.study import MAIN, QUESTION, Study, calls, paper, write, write_pdf

import labwright
from labwright.cli.update import revise
from labwright.core.files import hash_files, read_text
from labwright.core.markdown import unescape_markdown
from labwright.pipeline.revision.start import new_version
from labwright.pipeline.verify import verify

pytestmark = pytest.mark.xdist_group("revise")


def model(server):
    return {"model": "scripted", "model_url": server.url}


def said_to(requests):
    return requests[-1].step.text


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    run = tmp_path_factory.mktemp("first version") / "run"
    with ModelServer(Study()) as server:
        labwright.run(QUESTION, mode="demo", out=run, **model(server))
    return run


@pytest.fixture(scope="module")
def revised(first, tmp_path_factory):
    """Each role first tries what it may not do."""
    place = tmp_path_factory.mktemp("second version")
    run = shutil.copytree(first, place / "run")
    (place / "Referee 2.md").write_text(REVIEW, encoding="utf-8-sig", newline="\r\n")

    def split(request):
        return {"parts": reviser.split(request)["parts"][:-1]} if request.step.turn == 1 else None

    def code(request):
        tested = shown_plan(request)
        tested["hypotheses"].append(tested["hypotheses"][0] | {"id": "h2"})
        turns = [
            [write("main.py", f"{MAIN}# changed"), ("run_pilot", {})],
            [write("main.py", MAIN), write("plan.yaml", json.dumps(tested)), ("run_pilot", {})],
            reviser.additions(request),
        ]
        return calls(*turns[request.step.turn - 1]) if request.step.turn <= len(turns) else None

    def response(request):
        reply = reviser.response(request)
        wrong = [{"changes": ["fig:main.loss"]}, {"reply": "It ends at 0.123."}, {"changes": ["P2"]}, {}]
        reply["responses"][0] |= wrong[request.step.turn - 1]
        return reply

    reviser = Reviser(split=split, code=code, response=response)
    with ModelServer(reviser) as server:
        arguments = ("--feedback", str(place / "Referee 2.md"), "--model", "scripted", "--model-url", server.url)
        result = CliRunner().invoke(revise, [str(run), *arguments], catch_exceptions=False)
    assert "The response: " in result.stdout
    return SimpleNamespace(run=run, made=run / "deliverables", requests=reviser.requests)


def test_only_the_new_trials_run(first, revised):
    ran = events(revised.run, "trial_ended")[len(events(first, "trial_ended")) :]

    assert {event["trial"].partition("-")[0] for event in ran if not event["reused"]} == {"extra", "plots"}
    assert "The paper has reported main" in said_to(revised.requests["code"])
    assert "The hypotheses must stay as they were" in said_to(revised.requests["code"])


def test_the_way_back_from_the_code_redoes_only_what_new_results_need(first, revised):
    stages = [event["number"] for event in events(revised.run, "stage_ended")[len(events(first, "stage_ended")) :]]

    assert stages == [18, 13, 14, 19, 20, 21, 22, 23]


def test_the_new_baseline_is_compared_on_the_old_seeds_and_changes_no_verdict(first, revised):
    with (revised.made / "results_table.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    old, new = (
        {row["seed"]: float(row["loss"]) for row in rows if row["condition"] == name} for name in ("sgd", "nesterov")
    )
    before, now = (read_json(run / "deliverables/analysis_summary.json") for run in (first, revised.run))
    [added] = [item for item in now["comparisons"] if (item["treatment"], item["baseline"]) == ("sgd", "nesterov")]

    assert old.keys() == new.keys()
    assert added["estimate"] == pytest.approx(mean(old[seed] - new[seed] for seed in old))
    assert "paired" in added["test"]
    assert now["hypotheses"] == before["hypotheses"]
    assert not now["hypotheses"]["h1"]["exploratory"]
    assert [item for item in now["comparisons"] if item["experiment"] == "main"] == before["comparisons"]
    assert "Exploratory (extra): run for a revision" in pdf_text(revised.made / "paper.pdf")


def test_the_response_quotes_the_whole_review_and_names_only_real_changes(revised):
    response, page = (read_text(revised.made / name) for name in ("response.md", "difference.html"))
    loss = read_json(revised.made / "facts.json")["facts"]["extra.nesterov.loss.mean"]["value"]

    for line in filter(None, REVIEW.splitlines()):
        assert line in unescape_markdown(response)
    assert r"\<script\>alert(1)\</script\>" in response
    assert "belong to none" in said_to(revised.requests["split"])
    for refusal in ("fig:main.loss did not change", "0.123", "words meet it only partly"):
        assert refusal in "\n".join(request.messages[-1] for request in revised.requests["response"])
    assert f"It ends at {loss:.3f}." in response
    assert "4 new trial(s) of the experiment extra" in response
    assert "[Figure 2, added](difference.html#fig:plots.clear)" in response
    assert 'id="fig:plots.clear"' in page
    assert "<ins>The bowl is convex by design.</ins>" in page


def test_both_versions_are_whole_and_verify(first, revised, tmp_path):
    moved = shutil.copytree(revised.run, tmp_path / "moved")
    assert hash_files(moved / "versions/1/deliverables") == hash_files(first / "deliverables")
    assert verify(moved) == []

    (moved / "versions/1/deliverables/paper.pdf").write_bytes(b"other")
    (moved / "manifest.json").unlink()
    assert "versions/1/deliverables/paper.pdf was changed. (version 1)" in verify(moved)
    with pytest.raises(labwright.BadInput, match="earlier versions stay as they are"):
        labwright.resume(moved, from_stage=9)


def test_a_third_version_survives_a_failure_and_a_rejection(revised, tmp_path):
    run = shutil.copytree(revised.run, tmp_path / "run")
    (tmp_path / "again.pdf").write_bytes(typst.compile(b"Say again why the bowl is convex."))
    reviser = Reviser(paper="No.")

    with ModelServer(reviser) as server:
        with pytest.raises(labwright.RunFailed, match="paper_revision"):
            labwright.revise(run, tmp_path / "again.pdf", pause="20", **model(server))
        with pytest.raises(labwright.BadInput, match="Version 3 of the paper is not finished"):
            labwright.revise(run, tmp_path / "again.pdf")
        reviser.replacements.clear()
        with pytest.raises(labwright.Paused):
            labwright.resume(run)
        assert "returns to paper_revision" in labwright.reject(run, "Be plainer.")
        assert not reviser.requests["code"]
        assert labwright.resume(run, pause="none").status == "done"

    assert "Say again why the bowl is convex." in read_text(run / "deliverables/response.md")
    assert "Be plainer." in said_to(reviser.requests["paper"])
    assert (run / "versions/2/deliverables/paper.pdf").exists()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.txt", b" \n", "no text"),
        ("review.docx", b"PK", "files are read"),
        ("broken.pdf", b"not a PDF", "broken"),
        ("word.txt", b"PK\3\4\0\0", "is not text"),
        ("long.md", b"word " * 30_000, "limit"),
        ("missing.md", None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_review_that_cannot_be_read_changes_nothing(first, tmp_path, name, content, cause):
    if content:
        (tmp_path / name).write_bytes(content)

    with pytest.raises(labwright.BadInput, match=cause):
        labwright.revise(first, tmp_path / name)

    assert labwright.status(first).paper
    assert not (first / "versions").exists()


def test_a_review_paper_is_revised_in_its_text_and_admits_what_was_not_run(tmp_path):
    text = paper("They saved [[ball.saving]]% of the steps [@ball].")
    study = Study(
        brief=lambda request: study.brief(request, kind="review"),
        paper=lambda request: calls(("write_paper", {"text": text})) if request.step.turn == 1 else None,
    )
    with ModelServer(study) as server:
        run = labwright.run(QUESTION, papers=write_pdf(tmp_path / "ball.pdf"), out="run", **model(server)).folder
    (tmp_path / "one.txt").write_text("Add a baseline.", encoding="utf-8")
    (tmp_path / "two.txt").write_text("Say why.", encoding="utf-8")
    answers = [
        {"point": 1, "outcome": "not met", "changes": [], "reply": "A review runs no experiment."},
        {"point": 2, "outcome": "met", "changes": ["P1"], "reply": "It saves [[ball.saving]]%. @ball says so [@ball]."},
    ]

    with ModelServer(Reviser(response=lambda request: {"responses": answers})) as server:
        # As if one `revise` was killed just before it saved the state, and the next just after.
        (run / "versions/1/feedback").mkdir(parents=True)
        (run / "versions/1/feedback/001-one.txt").write_text("Add a baseline.", encoding="utf-8")
        new_version(run, [tmp_path / "one.txt", tmp_path / "two.txt"], **model(server))
        shutil.copy(run / "versions/1/manifest.json", run)
        (run / "versions/1/feedback/.DS_Store").touch()
        assert verify(run) == []
        labwright.resume(run)

    response = read_text(run / "deliverables/response.md")
    for expected in ("Point 1: not met", "“Add a baseline.” (one.txt)", "Nothing was changed", "It saves 37%."):
        assert expected in response
    assert "Example (2011) says so (Example, 2011)." in response
    assert "@" not in response
    assert "This is version 2" in pdf_text(run / "deliverables/paper.pdf")
    assert "deliverables/response.md" in read_json(run / "manifest.json")
    assert not (run / "trials").exists()
