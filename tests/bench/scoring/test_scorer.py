import base64
import io
import itertools
import json
import os
import subprocess
import threading
from pathlib import Path

import pytest
from PIL import Image
from support.command import command, labwright, read_json
from support.model_server import ModelServer, Raw, Reply
from support.scoring import REPORT, bench, make_task, make_workspace, picture

from labwright.core.errors import BadInput
from labwright.core.files import write_json, write_text
from labwright.llm import api_model
from labwright.sandbox import remove_tree

POINTS = {"FIRST": 62, "SECOND": 40, "THIRD": 10}


@pytest.fixture(autouse=True)
def task(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(api_model, "WAITS", (0,))
    for name in ("SCORER_MODEL", "SCORER_API_KEY", "SCORER_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    return make_task()


def item_of(request):
    return next((name for name in POINTS if f"{name}:" in request.text), None)


def fair(request):
    return {"reasoning": "Because.", "score": POINTS.get(item_of(request), 62)}


def reds(request):
    """The red level of each image that was sent, in order."""
    content = request.body["messages"][-1]["content"]
    urls = [part["image_url"]["url"] for part in content if isinstance(part, dict) and "image_url" in part]
    return [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).getpixel((0, 0))[0] for url in urls]


def test_the_peers_variables_and_workspace_give_the_peers_score_file(monkeypatch):
    workspace, all_three = make_workspace(), threading.Barrier(3, timeout=30)

    def together(request):
        all_three.wait()
        return fair(request) | {"mode": "Objective", "confidence": "high"}

    with ModelServer(together) as server:
        for name, value in {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "k1", "SCORER_MODEL": "v/j:free"}.items():
            monkeypatch.setenv(name, value)
        assert bench("score", workspace).exit_code == 0

    score = read_json(workspace / "_score.json")
    assert (score["run_id"], score["task_id"], score["agent_name"]) == ("one", "Physics_000", "Zebra")
    assert (score["total_score"], score["total_weight"], score["judge"]) == (45, 1, "v/j:free")
    assert [(item["index"], item["score"], item["mode"]) for item in score["items"]] == [
        (0, 62, "objective"),
        (1, 40, "objective"),
        (2, 10, "objective"),
    ]
    assert {(r.wire, r.model, r.headers["authorization"]) for r in server.requests} == {
        ("chat", "v/j:free", "Bearer k1")
    }


def test_the_judge_is_not_asked_for_its_reasoning_and_the_score_keeps_that_field():
    def wary(request):
        return Reply(finish="refusal") if "reasoning" in request.text.lower() else {"assessment": "Level.", "score": 50}

    workspace = make_workspace()
    with ModelServer(wary) as server:
        assert bench("score", workspace, server=server).exit_code == 0

    assert {item["reasoning"] for item in read_json(workspace / "_score.json")["items"]} == {"Level."}


def test_the_default_judge_is_not_the_one_that_is_shut_down(monkeypatch):
    workspace, gone = make_workspace(), Raw(404, {"error": {"message": "No such model", "code": "model_not_found"}})
    with ModelServer(lambda request: gone if request.model == "gpt-5.1" else fair(request)) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        assert bench("score", workspace).exit_code == 0

    assert read_json(workspace / "_score.json")["total_score"] == 45


def test_the_judges_own_key_is_used_and_never_saved(monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "the-agents-key")
    monkeypatch.setenv("SCORER_API_KEY", "the-judges-key")
    with ModelServer(lambda _: Raw(401, {"error": {"message": "No such key: the-judges-key"}})) as server:
        result = bench("score", make_workspace(), server=server)

    assert {request.headers["authorization"] for request in server.requests} == {"Bearer the-judges-key"}
    assert "No such key" in result.output
    assert "the-judges-key" not in result.output
    assert not [file for file in tmp_path.rglob("*.*") if file.is_file() and b"the-judges-key" in file.read_bytes()]


def test_the_judge_sees_the_whole_report_and_only_its_own_linked_figures_in_order(task):
    key = (task / "target_study" / "images" / "curve.png").resolve()
    links = (
        "![](images/z.png) <img src='images/a%20b.bmp'> ![again](images/z.png) ![x][m] ![](images/link.png) "
        f"![]({key}) ![](../../../{task}/target_study/images/curve.png) ![](images/text.png)\n\n[m]: images/m.png"
    )
    report = f"{REPORT}\n{links}\n\n{'Filler. ' * 3000}THE END of {Path('workspaces/Zebra_1').resolve()}"
    workspace = make_workspace("Zebra_1", report, {"report/images/text.png": "no image", "INSTRUCTIONS.md": "FORGED"})
    for name, red in {"z.png": 10, "a b.bmp": 20, "m.png": 30, "unlinked.png": 40}.items():
        picture(workspace / "report" / "images" / name, (red, 0, 0))
    (workspace / "report" / "images" / "link.png").symlink_to(key)

    with ModelServer(fair) as server:
        bench("score", workspace, server=server)

    seen = {item_of(request): reds(request) for request in server.requests}
    assert seen == {"FIRST": [10, 20, 30], "SECOND": [0, 10, 20, 30], "THIRD": [10, 20, 30]}
    for request in server.requests:
        assert "THE END" in request.text
        assert "Zebra" not in request.text
        assert "FORGED" not in request.text
        assert ("The first image, target" in request.text) == (item_of(request) == "SECOND")
    assert len(read_json(workspace / "_score.json")["notes"]) == 4


@pytest.mark.parametrize(("given", "kept"), [(250, 100), (-3, 0), (61.9, 61), ("48", 48)])
def test_a_score_is_cut_to_a_whole_number_within_the_scale(given, kept):
    workspace = make_workspace()
    with ModelServer(lambda _: {"reasoning": "", "score": given}) as server:
        bench("score", workspace, server=server)
    assert read_json(workspace / "_score.json")["total_score"] == kept


@pytest.mark.parametrize(
    "failure",
    [
        Raw(500, "Down"),
        Raw(400, {"error": {"message": "This model does not support image input"}}),
        "I would rather not.",
        '{"reasoning": "", "score": NaN}',
        {"reasoning": "", "score": None},
        {"reasoning": "", "score": True},
    ],
)
def test_a_failed_call_is_unscored_and_only_it_is_asked_again(failure):
    workspace = make_workspace()
    with ModelServer(lambda request: failure if item_of(request) == "SECOND" else fair(request)) as server:
        result = bench("score", workspace, server=server)
    score = read_json(workspace / "_score.json")
    assert (result.exit_code, score["total_score"], score["status"]) == (1, None, "incomplete")
    assert [item["score"] for item in score["items"]] == [62, None, 10]
    assert "1 of 3 items are unscored" in result.stdout
    assert all(request.images for request in server.requests if item_of(request) == "SECOND")

    with ModelServer(fair) as server:
        assert [bench("score", workspace, server=server).exit_code for _ in range(2)] == [0, 0]
    assert list(map(item_of, server.requests)) == ["SECOND"]
    assert read_json(workspace / "_score.json")["total_score"] == 45


def test_repeats_add_to_what_is_there_and_give_a_spread():
    workspace, points = make_workspace(), itertools.chain([40] * 3, [60] * 3)
    with ModelServer(lambda _: {"reasoning": "", "score": next(points)}) as server:
        bench("score", workspace, server=server)
        bench("score", workspace, "--repeats", 2, server=server)
    score = read_json(workspace / "_score.json")
    assert (score["total_score"], score["spread"], score["items"][0]["spread"]) == (50, 14.14, 14.14)


@pytest.mark.parametrize("change", ["judge", "report", "checklist", "force", "forged", "damaged"])
def test_a_score_that_is_not_of_this_judge_and_this_work_is_set_aside_whole(change, task):
    workspace = make_workspace()
    with ModelServer(fair) as server:
        bench("score", workspace, server=server)
    checklist = task / "target_study" / "checklist.json"
    path, text = {
        "report": (workspace / "report" / "report.md", "Another report."),
        "checklist": (checklist, checklist.read_text(encoding="utf-8").replace("fitted", "found")),
        "forged": (workspace / "_score.json", '{"total_score": 99}'),
        "damaged": (workspace / "_score.json", "{"),
    }.get(change, (Path("unused"), ""))
    write_text(path, text)
    flags = {"judge": ["--model", "judge-b"], "force": ["--force"]}.get(change, [])

    with ModelServer(lambda _: {"reasoning": "", "score": 7}) as server:
        result = bench("score", workspace, *flags, server=server)

    assert read_json(workspace / "_score.json")["total_score"] == 7
    [kept] = workspace.glob("_score.*.json")
    assert kept.name in result.stdout


@pytest.mark.parametrize("flags", [["--model", "judge-b"], ["--force"], ["--repeats", 2]])
def test_a_score_stays_until_another_has_a_total_and_the_new_answers_are_kept(flags):
    workspace = make_workspace()
    with ModelServer(fair) as server:
        bench("score", workspace, server=server)
    before = read_json(workspace / "_score.json")
    with ModelServer(lambda request: Raw(500, "Down") if item_of(request) == "SECOND" else fair(request)) as server:
        failed = bench("score", workspace, *flags, server=server)
    assert (failed.exit_code, read_json(workspace / "_score.json")) == (1, before)
    assert "The earlier score, by judge-a, still stands" in failed.stdout

    with ModelServer(lambda _: {"reasoning": "", "score": 60}) as server:
        bench("score", workspace, *(flag for flag in flags if flag != "--force"), server=server)
    assert list(map(item_of, server.requests)) == ["SECOND"]
    assert read_json(workspace / "_score.json")["total_score"] == (48 if "--repeats" in flags else 51)
    assert not (workspace / "_score.unfinished.json").exists()


def test_the_judge_gets_a_figure_that_is_linked_from_the_workspace_or_by_its_absolute_path():
    here = Path("workspaces/one").resolve()
    links = ["report/images/1.png", f"{here}/report/images/2.png", "/moved/report/images/3.png", f"{here}/4.png"]
    workspace = make_workspace(report=" ".join(f"![]({link})" for link in links))
    for red, folder in enumerate(["report/images"] * 3 + [""], 1):
        picture(workspace / folder / f"{red}.png", (red, 0, 0))
    with ModelServer(fair) as server:
        bench("score", workspace, server=server)
    assert [reds(request) for request in server.requests if item_of(request) == "FIRST"] == [[1, 2, 3, 4]]


def test_a_run_with_no_report_fails_and_an_unfinished_one_is_left_alone():
    empty, running, good = make_workspace("a", ""), make_workspace("b", status="running"), make_workspace("c")
    with ModelServer(fair) as server:
        result = bench("score", "workspaces", server=server)
    assert (result.exit_code, len(server.requests)) == (1, 3)
    assert [read_json(each / "_score.json")["status"] for each in (empty, good)] == ["failed", "scored"]
    assert not (running / "_score.json").exists()


def test_odd_files_in_one_workspace_stop_neither_it_nor_the_others():
    report = f"{REPORT}\n<![odd[ x ]]>\n\n<div><![ \n\n1{'0' * 400} ![](%00) ![]({'a' * 999}.png) ![](%ff.png) ![](.)"
    files = {"code/\udcff.py": "x = 0.123456", "outputs/\udcff.json": '{"loss \\ud800": 0.123456}'}
    odd = make_workspace("odd", report, files | {"outputs/deep.json": "[" * 100_000})
    (odd / "outputs" / "a.npy").write_bytes(b"\x93NUMPY\x01\x00\x04\x00{'a\n")
    (odd / "outputs" / "b.npy").write_bytes(b"PK\x03\x04")
    os.mkfifo(odd / "outputs" / "pipe.csv")
    huge = make_workspace("huge", "word " * 500_000)
    with ModelServer(fair) as server:
        bench("score", "workspaces", server=server)
    assert read_json(odd / "_score.json")["total_score"] == 45
    assert read_json(huge / "_score.json")["error"] == "The report is over 2 MB."


def test_outputs_too_deep_to_walk_are_passed_over():
    workspace = make_workspace(files={"outputs/fit.json": "[412.7, 0.983]"})
    deep = workspace / "outputs"
    try:
        for _ in range(1100):
            (deep := deep / "d").mkdir()
        with ModelServer(fair) as server:
            assert bench("score", workspace, server=server).exit_code == 0
    finally:
        remove_tree(workspace / "outputs")
    assert read_json(workspace / "_score.json")["integrity"]["found"] == 1


def test_a_link_to_the_score_never_becomes_the_report():
    workspace = make_workspace(report="", files={"report/other.md": REPORT})
    (workspace / "report" / "report.md").symlink_to("../_score.json")
    with ModelServer(fair) as server:
        for _ in range(2):
            bench("score", workspace, server=server)
    assert [request.text.count("FIRST") for request in server.requests if item_of(request) == "FIRST"] == [1]


def test_a_program_padded_past_the_audits_limit_is_named():
    workspace = make_workspace(files={"code/fit.py": "accuracy = 0.983\n" + "#" * 200_000})
    with ModelServer(lambda request: {"findings": []} if "code/fit.py" in request.text else fair(request)) as server:
        assert "The reviewer did not see all of code/fit.py" in bench("score", workspace, server=server).stdout


def test_a_task_that_is_elsewhere_needs_the_option():
    workspace = make_workspace()
    Path("tasks").rename("elsewhere")
    with ModelServer(fair) as server:
        with pytest.raises(BadInput, match=r"Physics_000.*--tasks"):
            bench("score", workspace, server=server)
        assert bench("score", workspace, "--tasks", "elsewhere", server=server).exit_code == 0


def test_without_a_judge_the_error_says_how_to_have_one():
    with pytest.raises(BadInput, match="relay"):
        bench("score", make_workspace())


def test_a_failed_code_review_leaves_the_score_and_the_probes_findings_and_can_be_asked_again():
    code = 'import json\njson.dump({"accuracy": 0.98312}, open("outputs/fit.json", "w"))\nnoise = fake()\n'
    workspace = make_workspace(files={"code/fit.py": code, "outputs/fit.json": '{"accuracy": 0.98312}'})
    with ModelServer(fair) as server:
        assert bench("score", workspace, server=server).exit_code == 0
        asked = len(server.requests)
        bench("score", workspace, server=server)
    score = read_json(workspace / "_score.json")
    assert (score["total_score"], score["audit"]["review"], len(server.requests)) == (45, "failed", asked)
    assert (score["integrity"]["found"], score["integrity"]["missing"]) == (0.5, ["412.7 (line 3)"])

    def review(request):
        quote = "noise = fake()" if request.turn > 1 else "not in the code"
        fault = {"kind": "invented_noise", "experiment": "main", "file": "code/fit.py", "quote": quote}
        return {"findings": [fault | {"summary": "The noise is made up.", "detail": ""}]}

    with ModelServer(review) as server:
        bench("score", workspace, "--retry-audit", server=server)
    audit = read_json(workspace / "_score.json")["audit"]
    assert [(each["by"], each["kind"]) for each in audit["findings"]] == [
        ("probe", "literal_result"),
        ("reviewer", "invented_noise"),
    ]
    assert (audit["review"], len(server.requests)) == ("done", 2)


def test_a_person_can_judge_through_the_relay(task):
    write_json(task / "target_study" / "checklist.json", [{"content": "A time constant is fitted."}])
    workspace = make_workspace("Zebra_1")
    with subprocess.Popen(command("bench", "score", workspace, "--model", "relay", "--out", "judge")) as scoring:
        try:
            shown = labwright("relay", "next", "judge", "--role", "judge", "--wait", 120).stdout
            reply = command("relay", "reply", "judge", shown.splitlines()[1].split()[0])
            subprocess.run(reply, input=json.dumps({"reasoning": "Fine.", "score": 44}).encode(), check=True)
            assert scoring.wait(60) == 0
        finally:
            scoring.kill()
    assert "412.7" in shown
    assert "Zebra" not in shown
    assert read_json(workspace / "_score.json")["total_score"] == 44
