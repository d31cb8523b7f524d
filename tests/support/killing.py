"""Kills the demo with SIGKILL at chosen moments, resumes it, and checks that nothing finished is done twice."""

import shutil
import subprocess
import time
from collections import Counter

import yaml
from support.command import command, events

from labwright.pipeline.demo import RECORDING

# A call that the recording cannot answer would go here, and be refused.
NO_MODEL = ("--model", "none", "--model-url", "http://127.0.0.1:9/v1")


def steps(run):
    """How far a run has come: its finished model calls, tool calls, trials and stages."""
    if not (run / "logs/tool_calls.jsonl").exists():
        return 0
    done = sum(len(events(run, kind)) for kind in ("model_call", "tool_call", "stage_ended"))
    return done + len({event["trial"] for event in events(run, "trial_ended")})


def results(run):
    names = ("results_table.csv", "analysis_summary.json", "facts.json")
    return {name: (run / "deliverables" / name).read_bytes() for name in names}


def _finished_trials(run):
    return {path.parent.name: path.stat().st_mtime_ns for path in run.glob("trials/*/record.json")}


def _spoil_used_replies(run, recording):
    """Asking again for a reply that was already given now derails the run."""
    for event in events(run, "model_call"):
        key, turn = event["call"].split("#")
        path = recording / f"{key}.yaml"
        replies = yaml.safe_load(path.read_text(encoding="utf-8"))
        replies[int(turn) - 1] = {"text": "SPOILED"}
        path.write_text(yaml.safe_dump(replies), encoding="utf-8")


def run_with_kills(run, moments):
    """Each moment is a number of steps, and the seconds to wait after them. Returns how many kills hit the run."""
    recording = shutil.copytree(RECORDING, run.with_name(f"{run.name}-recording"))
    arguments = command("demo", "--record", recording, *NO_MODEL, "--out", run)
    kills, trials = 0, {}
    for step, delay in sorted(moments):
        process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        before = steps(run)
        while process.poll() is None and steps(run) < max(step, before + 1):
            time.sleep(0.03)
        time.sleep(delay)
        process.kill()
        errors = process.communicate()[1].decode()
        assert process.returncode in (0, -9), errors
        kills += process.returncode == -9
        trials = _finished_trials(run) | trials
        _spoil_used_replies(run, recording)
        arguments = command("resume", run)
    last = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert last.returncode == 0, last.stderr

    assert _finished_trials(run).items() >= trials.items()
    ran = Counter(event["trial"] for event in events(run, "trial_ended") if not event["reused"])
    assert set(ran.values()) == {1}
    assert not any("SPOILED" in path.read_text(encoding="utf-8") for path in run.glob("stage-*/journal/**/*.json"))
    return kills
