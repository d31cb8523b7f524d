"""The official MCP client drives a run, and is its model too."""

import json
import os
from types import SimpleNamespace

from mcp import Client, StdioServerParameters
from support.command import command, events, pdf_text
from support.model_server import Reply, Step
from support.study import QUESTION, Study


def answer(study, request):
    """The scripted model's reply to a relay request."""
    messages = [section["text"] for section in request["sections"]]
    start = max(place for place, section in enumerate(request["sections"]) if section["heading"] == "Prompt")
    step = Step(
        messages[start], request["reply_format"], request["working_tools"], request["turn"], messages[start:], [], 0
    )
    reply = study(SimpleNamespace(step=step, text="\n".join([request["instructions"], *messages])))
    return [{"tool": tool, "arguments": given} for tool, given in reply.calls] if isinstance(reply, Reply) else reply


async def test_an_assistant_takes_a_run_from_its_start_to_verification(tmp_path):
    study, run = Study(), tmp_path / "a run"
    program, *arguments = command("mcp")
    async with Client(StdioServerParameters(command=program, args=arguments, env=dict(os.environ))) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, {"run": str(run), **arguments})
            assert not result.is_error, result.content
            return result

        async def work():
            while (status := (await call("watch")).structured_content)["status"] == "running":
                for block in (await call("relay_next", full=True)).content if status["requests"] else []:
                    if block.type == "text":
                        request = json.loads(block.text)
                        await call("relay_reply", id=request["id"], reply=answer(study, request))
                    kinds.add(block.type)
            return status

        kinds = set()
        refused = await client.call_tool("start", {"question": QUESTION, "model": "relay", "pause": "often"})
        assert (refused.is_error, "--pause takes" in refused.content[0].text) == (True, True)
        await client.call_tool("start", {"question": QUESTION, "out": str(run), "model": "relay", "pause": "9"})
        await call("guide", text="Keep it small.", stage="experiment_design")
        await call("watch", seconds=300)
        assert (await call("stop")).structured_content["status"] == "interrupted"
        await call("resume", from_stage="nowhere")
        assert "There is no stage 'nowhere'" in (await work())["message"]

        await call("resume")
        assert (await work())["waiting"]
        assert "8 trial(s)" in (await call("show")).content[0].text
        await call("reject", reason="Too many seeds.")
        await call("resume")
        await work()
        plan = (await call("read_editable")).content[0].text
        await call("edit", text=plan.replace("seeds: 4", "seeds: 3"))
        await call("approve")
        await call("resume")
        status = await work()

        assert status["status"] == "done"
        assert (await call("verify")).structured_content == {"verified": True, "faults": []}
    assert kinds == {"text", "image"}
    assert all(words in study.requests["design"][-1].text for words in ("Keep it small.", "Too many seeds."))
    assert {act["by"] for act in events(run, "steered")} == {"assistant", "automatic"}
    paper = pdf_text(status["paper"])
    assert "An AI assistant outside Labwright gave advice on the plan" in paper
    assert "without review: the shortlist of sources and the paper" in paper
