"""The doctor, and the check that a run makes of a new model, against stand-ins on loopback."""

import json
import re

import pytest
from click.testing import CliRunner
from support.command import events
from support.doctor import able
from support.model_server import ModelServer, Raw, Reply
from support.service_server import Paper, Sent, ServiceServer

import labwright
from labwright.cli.inspect import doctor
from labwright.literature.service_check import DOI
from labwright.pipeline import doctor as doctors_module

NO_TOOLS = Raw(400, {"error": {"message": "This model does not support tools"}})
STOP = Raw(400, {"error": {"message": "The study has begun"}})


def without_a_second_turn(request):
    return Raw(400, {"error": {"message": "A signature is missing"}}) if request.turn > 1 else able(request)


def dropping_tools(request):
    return Reply(json.dumps({"words": "juniper green yellow"}), input_tokens=len(request.text) // 4)


def blind(request):
    return Raw(400, {"error": {"message": "image input is not supported"}}) if request.images else able(request)


def cutting(request):
    request.messages[0] = request.messages[0][-16_000:]
    return able(request)


def uncached(request):
    reply = able(request)
    reply.cached_tokens = 0
    return reply


@pytest.fixture(autouse=True)
def _own_home_and_no_pdf(tmp_path, monkeypatch):
    """test_stopping.py has the doctor try the real sandbox and PDF."""
    monkeypatch.setenv("LABWRIGHT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LABWRIGHT_SANDBOX", "none")
    monkeypatch.setattr(doctors_module, "check_pdf", lambda: "Not tried.")


def faults(checks):
    return {check.name: check.state for check in checks if check.state in ("FAIL", "warn")}


def test_an_able_model_passes_and_the_cost_is_said_before_and_after():
    with ModelServer(able) as server:
        result = CliRunner().invoke(doctor, ["--model", "gpt-4o", "--model-url", server.url])

    lines = result.output.splitlines()
    assert result.exit_code == 0
    assert [line[6:].partition(":")[0] for line in lines if line.startswith("ok")][:5] == [
        *("model", "tools", "image", "long prompt", "caching")
    ]
    assert re.match(r"note +cost: .* up to 7 requests, for about \$0\.0\d", lines[0])
    assert re.search(r"spent: 5 model calls, \$0\.0[1-9]", result.output)


@pytest.mark.parametrize(
    ("model", "expected", "said"),
    [
        (without_a_second_turn, {"tools": "FAIL", "long prompt": "FAIL"}, "signature is missing"),
        (dropping_tools, {"tools": "FAIL"}, "Turn tool calling on"),
        (blind, {"image": "warn"}, "Use a model that takes images"),
        (cutting, {"long prompt": "FAIL"}, "context"),
        (uncached, {"caching": "warn"}, "Turn prompt caching on"),
    ],
)
def test_each_lack_is_named(model, expected, said):
    with ModelServer(model) as server:
        checks = labwright.doctor(model="local", model_url=server.url)

    assert faults(checks) == expected
    assert any(said in check.text for check in checks if check.name in expected)


def test_quick_sends_one_request():
    with ModelServer(able) as server:
        assert faults(labwright.doctor(model="local", model_url=server.url, quick=True)) == {}
    assert len(server.requests) == 1


def test_live_tries_each_provider_that_has_a_key(monkeypatch):
    with ModelServer(able) as server:
        for name, value in server.variables.items():
            if name.startswith(("ANTHROPIC", "OPENAI")):
                monkeypatch.setenv(name, value)
        labwright.doctor(quick=True)
        assert {request.wire for request in server.requests} == {"anthropic"}
        checks = labwright.doctor(live=True)

    assert {request.wire for request in server.requests} == {"anthropic", "responses"}
    assert faults(checks) == {}
    assert [check.name for check in checks].count("caching") == 2


def test_live_asks_each_service_past_the_cache_and_needs_no_model():
    replies = {
        "doi": lambda asked: Sent('[{"RA": "A"}]' if asked.path.startswith("/ra/") else {"title": "A structure"}),
        "openml": Sent({"data": {"dataset": [{"did": 61, "name": "iris", "version": 1}]}}),
        "huggingface": Sent('[{"id": "lab/iris"}]'),
        "uci": Sent({"status": 200, "data": [{"id": 53, "name": "Iris"}]}),
        "zenodo": Sent({"another": "shape"}),
    }
    with ServiceServer([Paper("A neural network", doi=DOI, arxiv="2001.00001")]) as server:
        server.replies |= replies
        checks = labwright.doctor(live=True, **server.settings)
        server.replies["arxiv"] = Sent(status=503)
        again = labwright.doctor(live=True, **server.settings)

    assert faults(checks) == {"zenodo": "FAIL"}
    assert sum(check.state == "ok" for check in checks) == 2 + 11
    assert faults(again) == {"zenodo": "FAIL", "arXiv": "FAIL"}


def start(server, out, **settings):
    """Start a run, which the server stops at the study's first request, and return the error."""
    with pytest.raises(labwright.LabwrightError) as stopped:
        labwright.run("Why?", out=out, model="gpt-4o", model_url=server.url, check_model=True, **settings)
    return stopped.value


def only_the_check(model):
    return lambda request: model(request) if "Call look_up" in request.text else STOP


@pytest.mark.slow
def test_a_run_checks_a_model_once_at_each_address_and_pays_from_its_budget():
    with ModelServer(only_the_check(able)) as server, ModelServer(only_the_check(able)) as other:
        assert start(server, "poor", budget=0.001).code == "over_budget"
        assert server.requests == []
        assert "The study has begun" in start(server, "first").cause
        start(server, "second")
        start(other, "third")

    assert [labwright.status(out).model_calls for out in ("first", "second", "third")] == [2, 0, 2]
    assert labwright.status("first").cost_usd > 0


@pytest.mark.slow
def test_a_model_that_a_late_stage_needs_stops_the_run_before_the_study_each_time():
    with ModelServer(lambda request: NO_TOOLS if request.model == "small" else able(request)) as server:
        for out in ("first", "second"):
            assert "small does not support tool calls" in start(server, out, fast_model="small").cause
            assert events(out, "stage_started") == []


@pytest.mark.slow
def test_a_wrong_answer_or_a_model_with_a_fallback_does_not_stop_a_run():
    with ModelServer(only_the_check(dropping_tools)) as wrong, ModelServer(only_the_check(lambda _: NO_TOOLS)) as down:
        assert "The study has begun" in start(wrong, "wrong").cause
        assert "The study has begun" in start(down, "down", fallback_model="spare").cause

    assert any("did not call the tool" in notice["text"] for notice in events("wrong", "notice"))
