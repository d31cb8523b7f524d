"""Pauses on a real terminal, and from a second process."""

import json
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.command import events, labwright
from support.model_server import ModelServer
from support.study import QUESTION, Study
from support.terminal import MENU, await_pause, exit_code, interrupt, terminal

from labwright.core.settings import Settings

pytestmark = pytest.mark.xdist_group("pauses")

# The first time it breaks the plan. The second time it mends what it then finds.
EDITOR = """\
import pathlib, sys
path = pathlib.Path(sys.argv[1])
text = path.read_text()
path.write_text(text.replace("seeds: many", "seeds: 7").replace("seeds: 4", "seeds: many"))
"""


def with_talk(study):
    def respond(request):
        if "Their question:" not in request.text:
            return study(request)
        return {"explanation": f"Answer {request.text.count('You answered:') + 1}\x1b]0;retitled\x07."}

    return respond


def decisions():
    return [(act["action"], act["stage"], act["by"]) for act in events("run", "steered")]


def test_every_action_at_a_terminal_which_pauses_by_default():
    Path("editor.py").write_text(EDITOR, encoding="utf-8")
    study, editor = Study(), shlex.join([sys.executable, "editor.py"])
    with ModelServer(with_talk(study)) as server:
        arguments = ("run", QUESTION, "--model", "gpt-4o", "--model-url", server.url, "--out", "run")
        screen = terminal(*arguments, variables={"VISUAL": editor})
        screen.expect(r"Rough estimate for the run: \$")
        await_pause(screen, 5)
        assert labwright("approve", "run").returncode == 0
        screen.sendline("a")
        screen.expect("not waiting for a decision")

        shown = await_pause(screen, 9)
        assert all(words in shown for words in ("Experiment main: 8 trial(s)", "the rest of the run: $", "minutes"))
        for line in ("t", "Why four seeds?", "And why not five?", ""):
            screen.sendline(line)
        screen.expect("Answer 2")
        assert "\x1b]0;" not in screen.before
        screen.sendline("r")
        screen.sendline("Four seeds are too few.")

        await_pause(screen, 9)
        assert "Four seeds are too few." in study.requests["design"][-1].text
        screen.sendline("e")
        screen.expect("does not fit the format.*seeds.*is kept in")
        screen.sendline("e")
        assert "14 trial(s)" in await_pause(screen, 9)
        screen.sendline("v")
        screen.expect("command: python main.py")
        screen.expect(MENU)
        interrupt(screen)
        assert exit_code(screen) == 3

        screen = terminal("resume", "run", "--to-stage", "9")
        await_pause(screen, 9)
        screen.sendline("approve")
        assert exit_code(screen) == 0
    at_the_plan = [(action, 9, "person") for action in ("discuss", "discuss", "reject", "edit", "approve")]
    assert decisions() == [("approve", 5, "person"), *at_the_plan]


@pytest.fixture(scope="module")
def commands_given(tmp_path_factory):
    """The results of the commands with which other processes steer a run that has no terminal."""
    place, study = tmp_path_factory.mktemp("decided"), Study()
    with ModelServer(study) as server:
        commands = {
            "run": (
                "run",
                QUESTION,
                "--model",
                "gpt-4o",
                "--model-url",
                server.url,
                "--out",
                "run",
                "--pause",
                "copilot",
            ),
            "reject without a reason": ("reject", "run"),
            "approve": ("approve", "run"),
            "guide": ("guide", "run", "Think of α.", "--stage", "hypothesis_gen"),
            "resume": ("resume", "run"),
            "show": ("show", "run"),
            "reject": ("reject", "run", "--reason", "Too vague."),
            "resume unattended": ("resume", "run", "--auto-approve", "--to-stage", "9"),
        }
        results = {name: labwright(*arguments, cwd=place) for name, arguments in commands.items()}
    return SimpleNamespace(place=place, study=study, results=results)


@pytest.fixture
def decided(commands_given, monkeypatch):
    monkeypatch.chdir(commands_given.place)
    return commands_given


def test_with_no_terminal_a_pause_exits_3_and_other_processes_decide(decided):
    codes = {name: result.returncode for name, result in decided.results.items() if result.returncode}
    assert codes == {"run": 3, "reject without a reason": 2, "resume": 3}


def test_a_pause_shows_the_work_and_the_commands_that_decide(decided):
    assert "labwright approve" in decided.results["run"].stderr
    assert "Your decision on the shortlist" in decided.results["run"].stdout
    assert "A noisy quadratic, on one grid." in decided.results["show"].stdout


def test_decisions_from_other_processes_reach_the_model_and_the_record(decided):
    study = decided.study
    assert all(words in study.requests["design"][-1].text for words in ("Think of α.", "Too vague."))
    assert decisions()[-3:] == [("reject", 8, "person"), ("approve", 8, "automatic"), ("approve", 9, "automatic")]


def test_status_counts_the_spend_of_rejected_work(decided):
    spend = json.loads(labwright("status", "run", "--json", "--spend").stdout)
    assert spend["by_stage"]["hypothesis_gen"]["tokens"] == 2 * 1100
    assert spend["by_role"]["theorist"]["model_calls"] == 2


def test_init_writes_settings_that_all_work_and_overwrites_nothing():
    assert labwright("init").returncode == 0
    text = Path("labwright.toml").read_text(encoding="utf-8")
    uncommented = tomllib.loads("\n".join(line[2:] for line in text.splitlines() if " = " in line))
    assert Settings(**uncommented).budget == 20

    Path("labwright.toml").write_text("jobs = 1", encoding="utf-8")
    assert labwright("init").returncode == 2
    assert Path("labwright.toml").read_text(encoding="utf-8") == "jobs = 1"


def test_bash_completes_commands_stages_and_pause_modes():
    script = f"""
        PATH={shlex.quote(str(Path(sys.executable).parent))}:$PATH
        eval "$(labwright completion bash)"
        for line in "appr" "run --pause co" "resume run --from-stage paper_d"; do
            COMP_WORDS=(labwright $line); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); COMPREPLY=()
            _labwright_completion labwright; echo "${{COMPREPLY[@]}}"
        done
    """
    result = subprocess.run(["bash", "-c", script], capture_output=True, encoding="utf-8", check=True)
    assert result.stdout.split() == ["approve", "copilot", "paper_draft"]
