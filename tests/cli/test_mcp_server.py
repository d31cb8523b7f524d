"""The official MCP client drives a run, and is its model too."""

import asyncio
import json
import os
from types import SimpleNamespace

import pytest
from mcp import Client, StdioServerParameters
from scipy import stats
from support.command import command, events, pdf_text
from support.model_server import Reply, Step
from support.study import QUESTION, Study

pytestmark = pytest.mark.xdist_group("mcp")


def answer(study, request):
    """The scripted model's reply to a relay request."""
    messages = [section["text"] for section in request["sections"]]
    start = max(place for place, section in enumerate(request["sections"]) if section["heading"] == "Prompt")
    step = Step(
        messages[start], request["reply_format"], request["working_tools"], request["turn"], messages[start:], [], 0
    )
    reply = study(SimpleNamespace(step=step, text="\n".join([request["instructions"], *messages])))
    return [{"tool": tool, "arguments": given} for tool, given in reply.calls] if isinstance(reply, Reply) else reply


async def assist(place):
    """Take a run from its start to verification, and return what was seen on the way."""
    study, run = Study(), place / "a run"
    seen = SimpleNamespace(study=study, run=run, kinds=set(), outcomes=set())
    program, *arguments = command("mcp")
    async with Client(
        StdioServerParameters(command=program, args=arguments, env=dict(os.environ), cwd=place)
    ) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, {"run": str(run), **arguments})
            assert not result.is_error, result.content
            return result

        async def work():
            while (status := (await call("watch")).structured_content)["status"] == "running":
                for block in (await call("relay_next", full=True)).content if status["requests"] else []:
                    if block.type == "text" and (request := json.loads(block.text))["id"] in status["requests"]:
                        given = {"id": request["id"], "reply": answer(study, request)}
                        given |= {"independent": True} if request["id"] in status["for_readers"] else {}
                        seen.outcomes.add((await call("relay_reply", **given)).content[0].text.split(". ")[1])
                    seen.kinds.add(block.type)
            return status

        seen.refused = await client.call_tool("start", {"question": QUESTION, "model": "relay", "pause": "often"})
        await client.call_tool("start", {"question": QUESTION, "out": str(run), "model": "relay", "pause": "9"})
        await call("guide", text="Keep it small.", stage="experiment_design")
        await call("watch", seconds=300)
        seen.stopped = (await call("stop")).structured_content
        await call("resume", from_stage="nowhere")
        seen.badly_resumed = await work()

        await call("resume")
        seen.at_the_gate = await work()
        seen.shown = (await call("show")).content[0].text
        await call("reject", reason="Too many seeds.")
        await call("resume")
        await work()
        plan = (await call("read_editable")).content[0].text
        await call("edit", text=plan.replace("seeds: 4", "seeds: 3"))
        await call("approve")
        await call("resume")
        seen.ended = await work()
        seen.verified = (await call("verify")).structured_content
    return seen


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    return asyncio.run(assist(tmp_path_factory.mktemp("assistant")))


def test_bad_input_is_explained(seen):
    assert (seen.refused.is_error, "--pause takes" in seen.refused.content[0].text) == (True, True)
    assert "There is no stage 'nowhere'" in seen.badly_resumed["message"]


def test_a_run_can_be_stopped(seen):
    assert seen.stopped["status"] == "interrupted"


def test_a_gate_shows_its_work_and_names_the_tools_that_decide(seen):
    assert seen.at_the_gate["waiting"]
    assert seen.at_the_gate["message"].endswith("call `approve`, `reject` or `edit`.")
    assert "8 trial(s)" in seen.shown


def test_an_assistant_that_is_the_model_takes_a_run_to_verification(seen):
    assert (seen.ended["status"], seen.verified) == ("done", {"verified": True, "faults": []})
    assert seen.kinds == {"text", "image"}


def test_a_reply_is_told_what_came_of_it(seen):
    assert {"The tools have run", "The answer was accepted, and this conversation is over."} <= seen.outcomes


def test_the_paper_passes_on_the_readers_word_that_they_were_independent(seen):
    assert "stated that they had not seen the work being done" in pdf_text(seen.ended["paper"])


def test_advice_and_reasons_reach_the_model(seen):
    assert all(words in seen.study.requests["design"][-1].text for words in ("Keep it small.", "Too many seeds."))


def test_the_record_and_the_paper_credit_the_assistant(seen):
    assert {act["by"] for act in events(seen.run, "steered")} == {"assistant", "automatic"}
    paper = pdf_text(seen.ended["paper"])
    assert "An AI assistant outside Labwright gave advice on the plan" in paper
    assert "without review: the shortlist of sources and the paper" in paper


async def test_an_assistant_can_analyse_a_table(tmp_path):
    (tmp_path / "wide.csv").write_text("control,drug\n1.5,3.5\n2.5,5.5\n2.0,4.0\n")
    program, *arguments = command("mcp")
    async with Client(StdioServerParameters(command=program, args=arguments, env=dict(os.environ))) as client:
        result = await client.call_tool("analyze", {"results": str(tmp_path / "wide.csv"), "baseline": "control"})
    expected = stats.ttest_ind([3.5, 5.5, 4], [1.5, 2.5, 2], equal_var=False).pvalue
    assert [item["p"] for item in result.structured_content["comparisons"]] == [pytest.approx(expected)]


async def test_an_assistant_can_ask_for_an_estimate_and_try_the_setup():
    program, *arguments = command("mcp")
    async with Client(StdioServerParameters(command=program, args=arguments, env=dict(os.environ))) as client:
        estimate = await client.call_tool("estimate", {"question": QUESTION, "model": "anthropic:claude-opus-5-5"})
        checks = await client.call_tool("doctor", {"model": "relay"})
    low, high = estimate.structured_content["cost_usd"]
    assert 0 < low < high
    states = {check["name"]: check["state"] for check in checks.structured_content["result"]}
    assert [states[name] for name in ("model", "sandbox", "PDF")] == ["ok"] * 3
