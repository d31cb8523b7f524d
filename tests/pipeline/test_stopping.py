"""Bad input, bad models, limits and interruptions, through the command line."""

import json
import os
import pty
import signal
import subprocess
import threading

import pytest
from support.command import command, events, labwright, read_json
from support.model_server import ModelServer, Reply
from support.study import QUESTION, Study

from labwright.core.errors import BadInput
from labwright.pipeline.start import new_research


def flags(server):
    return ("--model", "vendor/x:free", "--model-url", server.url, "--offline", "--out", "run")


def status(run="run"):
    return json.loads(labwright("status", run, "--json").stdout)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ([QUESTION], "--model"),
        (["--model", "relay"], "no question"),
        ([QUESTION, "--topic", "Another?", "--model", "relay"], "only one of"),
        ([QUESTION, "--model", "relay", "--data", "absent.csv"], "absent.csv"),
        ([QUESTION, "--model", "relay", "--to-stage", "24"], "export_publish, citation_verify"),
        ([QUESTION, "--model", "relay", "--jobs", "0"], "jobs"),
        (["--task", ".", "--model", "relay"], "task_info.json"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_leaves_nothing(tmp_path, arguments, named):
    result = labwright("run", *arguments)
    assert (result.returncode, named in result.stderr, "Traceback" in result.stderr) == (2, True, False)
    assert not list(tmp_path.iterdir())


def test_a_folder_that_is_in_use_is_never_overwritten(tmp_path):
    new_research(QUESTION, model="relay", out="run")
    with pytest.raises(BadInput, match="labwright resume"):
        new_research("Another?", model="relay", out="run")
    with pytest.raises(BadInput, match="not an empty folder"):
        new_research("Another?", model="relay", out=tmp_path)


def test_a_task_gives_its_data_and_papers_and_never_its_answer_key(shared):
    folder = new_research(task=shared / "tasks/Energy_001", model="relay", out="run")
    assert {name.split("/")[0] for name in folder.state.inputs} == {"data", "papers"}
    assert len(folder.state.inputs) == 9
    assert "Future Energy Scenarios" in folder.state.question


def test_a_task_cannot_link_to_its_answer_key(tmp_path):
    (tmp_path / "task/data").mkdir(parents=True)
    (tmp_path / "task/task_info.json").write_text('{"task": "Why?"}')
    (tmp_path / "task/answers.json").write_text("{}")
    (tmp_path / "task/data/hint.json").symlink_to("../answers.json")
    with pytest.raises(BadInput, match="leads out of"):
        new_research(task="task", model="relay", out="run")


def test_unusable_replies_stop_the_run_and_a_resume_goes_on_from_there(tmp_path):
    study = Study(design="Sorry, I cannot help with that.")
    with ModelServer(study) as server:
        failed = labwright("run", QUESTION, *flags(server))
        assert (failed.returncode, "Traceback" in failed.stderr) == (1, False)
        assert "hypothesis_gen" in failed.stderr
        assert "labwright resume" in failed.stderr
        assert not (tmp_path / "run/stage-10").exists()
        assert status() == {"status": "failed", "stage": "hypothesis_gen", "model_calls": 5, "cost_usd": None}

        study.replacements = {}
        assert labwright("resume", "run", "--to-stage", "9").returncode == 0
    assert study.started["brief"] == 1
    assert {request.model for request in server.requests} == {"vendor/x:free"}
    assert status()["status"] == "paused"


def test_a_model_that_never_finishes_is_stopped_by_the_budget_and_by_the_turn_limit(tmp_path):
    (tmp_path / "x.csv").write_text("x\n1\n")
    study = Study(brief=Reply(calls=[("read_file", {"path": "data/x.csv"})], output_tokens=20_000))
    with ModelServer(study) as server:
        variables = server.variables | {"LABWRIGHT_MAX_TURNS": "8"}
        arguments = ("--data", "x.csv", "--model", "anthropic:claude-opus-5-5", "--out", "run")
        paused = labwright("run", QUESTION, *arguments, "--budget", "2", variables=variables)
        assert (paused.returncode, status()["status"]) == (3, "paused")
        assert 0 < len(server.requests) < 8

        failed = labwright("resume", "run", "--budget", "10", variables=variables)
    assert (failed.returncode, "turn limit of 8" in failed.stderr, len(server.requests)) == (1, True, 8)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_says_so_and_continues(how):
    waiting, released = threading.Event(), threading.Event()

    def slow(request):
        waiting.set()
        released.wait(120)

    study = Study(design=slow)
    with ModelServer(study) as server:
        process = subprocess.Popen(
            command("run", QUESTION, *flags(server)),
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell job ignores it
        )
        assert waiting.wait(120)
        assert status()["status"] == "running"
        assert "Another process" in labwright("resume", "run").stderr
        process.send_signal(how)
        assert "Traceback" not in process.communicate(timeout=60)[1]
        released.set()
        assert status()["status"] == "interrupted"

        assert labwright("resume", "run", "--to-stage", "hypothesis_gen").returncode == 0
    assert dict(study.started) == {"brief": 1, "design": 2}
    assert len(events("run", "model_call")) == 2


def test_a_terminal_is_asked_for_the_question_and_gets_a_live_view():
    ours, theirs = pty.openpty()
    with ModelServer(Study()) as server:
        arguments = command("run", *flags(server), "--to-stage", "2")
        process = subprocess.Popen(
            arguments, stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}
        )
        os.close(theirs)
        os.write(ours, b"Why is the sky blue?\n")
        shown = b""
        with pytest.raises(OSError, match="Input/output"):  # noqa: PT012 (how a terminal says that it has closed)
            while True:
                shown += os.read(ours, 4096)
        assert process.wait() == 0
    assert read_json("run/run.json")["question"] == "Why is the sky blue?"
    assert b"What would you like to find out?" in shown
    assert b"elapsed, 1 model calls, cost unknown" in shown


def test_doctor_names_what_is_missing():
    result = labwright("doctor", variables={"CUDA_VISIBLE_DEVICES": ""})
    assert result.returncode == 1
    assert [line.split(":")[0].split() for line in result.stdout.splitlines()] == [
        ["FAIL", "model"],
        ["ok", "sandbox"],
        ["skip", "GPU"],
        ["ok", "PDF"],
    ]
