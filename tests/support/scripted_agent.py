"""A scripted coding agent, run as a real process: `scripted_agent.py STREAM ACT[,ACT...] [PROMPT]`.

STREAM is claude, codex or acp. Its nth session in a workspace does the nth act. The ACP is written out here, and not
taken from the SDK, so that both ends cannot share a mistake.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

SESSION = {}
STUDY = """\
import json, os, random, struct, zlib
def loss(momentum, seed):
    rng, x, velocity = random.Random(seed), 10.0, 0.0
    for _ in range(40):
        velocity = momentum * velocity - 0.01 * (x + rng.gauss(0, 0.5))
        x += velocity
    return x * x / 2
def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
head, pixels = struct.pack(">IIBBBBB", 600, 400, 8, 0, 0, 0, 0), zlib.compress((b"\\0" + b"\\x80" * 600) * 400)
with open("figures/bowl.png", "wb") as file:
    file.write(b"\\x89PNG\\r\\n\\x1a\\n" + chunk(b"IHDR", head) + chunk(b"IDAT", pixels) + chunk(b"IEND", b""))
trials = [
    {"experiment": "main", "condition": name, "seed": seed, "metrics": {"loss": loss(momentum, seed)}}
    for name, momentum in (("sgd", 0), ("heavy_ball", 0.8)) for seed in range(4)
]
best = min(trial["metrics"]["loss"] for trial in trials)
json.dump({
    "primary_metric": best, "metric_key": "best_loss", "trials": trials, "summary": "It descends, α.",
    "metrics": {"best_loss": best} | ({"steps": 40} if os.path.exists("count_steps") else {}),
    "hypotheses": {"H1": {"supported": True}},
    "structured_results": {"starts": [{"method": "sgd", "x": 10}, {"method": "heavy_ball", "x": 10}]},
    "command": "python study.py", "returncode": 0, "timed_out": False, "verdict": "pass",
}, open("results.json", "w"))
"""


def say(event):
    print(json.dumps(event), flush=True)


def step(stream, number):
    if stream == "claude":
        call = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": "python study.py"}}
        say({"type": "assistant", "message": {"id": f"m{number}", "content": [call]}, "parent_tool_use_id": None})
    elif stream == "codex":
        item = {"id": f"i{number}", "type": "command_execution", "command": "python study.py", "exit_code": 0}
        say({"type": "item.completed", "item": item})
    else:
        update({"sessionUpdate": "tool_call", "toolCallId": f"t{number}", "title": "Run it", "kind": "execute"})


def study(**changes):
    Path("figures").mkdir(exist_ok=True)
    Path("study.py").write_text(STUDY, encoding="utf-8")
    Path("NOTES.md").write_text("The loss fell by 0.77.", encoding="utf-8")
    subprocess.run(["python", "study.py"], check=True)
    results = json.loads(Path("results.json").read_bytes())
    results["metrics"]["from_the_network"] = 0.4321
    Path("results.json").write_text(json.dumps(results | changes), encoding="utf-8")


def work(stream, acts, prompt):
    number = len(list(Path().glob(".prompt-*")))
    Path(f".prompt-{number}").write_text(prompt, encoding="utf-8")
    Path.home().joinpath("installed").touch()
    step(stream, 0)
    match acts.split(",")[number]:
        case "study":
            study()
        case "mend":
            Path("count_steps").touch()
            for weights in Path().glob("weights.bin"):
                weights.write_bytes(b"trained")
            study()
        case "late":
            study(command=None)
            time.sleep(600)
        case "copy":
            study(command="cp saved.json results.json", trials=[], structured_results=None)
            Path("saved.json").write_bytes(Path("results.json").read_bytes())
        case "spoil":
            Path("results.json").write_text('{"primary_metric": NaN}', encoding="utf-8")
        case "leak":
            print(os.environ["SCRIPTED_KEY"], os.environ.get("OTHER_KEY"))
            Path("notes.txt").write_text(os.environ["SCRIPTED_KEY"], encoding="utf-8")
        case "loop":
            for turn in range(1, 6000):
                step(stream, turn)
                time.sleep(0.1)
        case "error" if stream == "claude":
            say({"type": "result", "subtype": "success", "is_error": True, "result": "Not signed in"})
            sys.exit(0)
        case "error":
            say({"type": "turn.failed", "error": {"message": "Not signed in"}})
            sys.exit(0)


def update(content):
    say({"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s", "update": content}})


def request(method, **params):
    say({"jsonrpc": "2.0", "id": "mine", "method": method, "params": {"sessionId": "s", **params}})
    return json.loads(sys.stdin.buffer.readline())


def permission():
    options = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_once", "reject_once")]
    return request("session/request_permission", toolCall={"toolCallId": "t"}, options=options)["result"]["outcome"]


def answer(replies, blocks):
    """As the model: give the next of the replies in a file, and log what was heard beside it."""
    log = replies.with_suffix(".log")
    number = len(log.read_bytes().splitlines()) if log.exists() else 0
    reply = json.loads(replies.read_bytes())[number]
    key = os.environ.get("OPENAI_API_KEY") or os.environ.get("OPENROUTER_API_KEY")
    heard = {"pid": os.getpid(), "blocks": blocks, "folder": os.listdir(), "key": key}  # noqa: PTH208
    heard["has_tools"] = not SESSION.get("disableBuiltInTools")
    if reply.get("tries_tools"):
        update({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": "Let me look."}})
        step("acp", 0)
        heard["permission"] = permission()
        heard["file"] = request("fs/read_text_file", path=str(replies))
        heard["terminal"] = request("terminal/create", command="true")
    with log.open("a", encoding="utf-8") as file:
        print(json.dumps(heard), file=file)
    time.sleep(reply.get("sleep", 0))
    if "exit" in reply:
        sys.exit(reply["exit"])
    update({"sessionUpdate": "agent_thought_chunk", "content": {"type": "text", "text": "private musings"}})
    for piece in (reply["text"][:5], reply["text"][5:]):
        update({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": piece}})
    return reply.get("stop", "end_turn")


def serve(acts):
    """SCRIPTED_SIGN_IN=METHOD=VARIABLE makes it open no session before `authenticate`, as codex-acp does."""
    method, _, key = os.environ.get("SCRIPTED_SIGN_IN", "").partition("=")
    while line := sys.stdin.buffer.readline():
        message = json.loads(line)
        match message.get("method"):
            case "initialize":
                abilities = {"promptCapabilities": {"image": True}}
                about = {"name": "scripted", "version": "1"}
                result = {"protocolVersion": 1, "agentCapabilities": abilities, "agentInfo": about}
                result["authMethods"] = [{"id": name, "name": name} for name in ("browser", method) if name]
            case "authenticate":
                assert message["params"]["methodId"] == method
                result, method = {}, "" if key in os.environ else method
            case "session/new" if method:
                error = {"code": -32000, "message": "Authentication required"}
                say({"jsonrpc": "2.0", "id": message["id"], "error": error})
                continue
            case "session/new":
                SESSION.update(message["params"].get("_meta") or {})
                result = {"sessionId": "s"}
            case "session/prompt" if acts.endswith(".json"):
                result = {"stopReason": answer(Path(acts), message["params"]["prompt"])}
            case "session/prompt":
                assert permission()["optionId"] == "allow_once"
                assert not SESSION.get("disableBuiltInTools")
                work("acp", acts, message["params"]["prompt"][0]["text"])
                result = {"stopReason": "end_turn"}
            case _:
                continue
        say({"jsonrpc": "2.0", "id": message["id"], "result": result})


def main(stream, acts, prompt=None):
    if stream == "acp":
        serve(acts)
        return
    if prompt is None:
        prompt = sys.stdin.buffer.read().decode()
    elif prompt.startswith("Your task is too long"):
        prompt = Path(prompt.splitlines()[-1]).read_text(encoding="utf-8")
    say({"type": "system", "subtype": "init", "model": "toy-1"} if stream == "claude" else {"type": "thread.started"})
    print("A line that is no JSON", flush=True)
    work(stream, acts, prompt)
    ending = {"type": "result", "subtype": "success", "is_error": False, "total_cost_usd": 0.25}
    say(ending if stream == "claude" else {"type": "turn.completed", "usage": {"input_tokens": 9}})


if __name__ == "__main__":
    main(*sys.argv[1:])
