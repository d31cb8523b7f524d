"""Scripted agents, as real processes in the sandbox, in the experimentalist's place."""

import json
import shlex
import shutil
import sys
from contextlib import chdir
from types import SimpleNamespace

import pytest
import yaml
from support import scripted_agent
from support.command import events, labwright, pdf_text, read_json
from support.model_server import ModelServer
from support.study import QUESTION, Study, run_study

from labwright.core.errors import BadInput, RunFailed
from labwright.core.files import write_text
from labwright.core.settings import Settings
from labwright.experiments.frozen_code import LARGE_BYTES
from labwright.paper.constants import Constants
from labwright.pipeline.finished import open_finished
from labwright.pipeline.paper_inputs import gather_materials
from labwright.pipeline.reproduce import reproduce
from labwright.pipeline.verify import verify

pytestmark = pytest.mark.xdist_group("outside_agents")

GAP = "The steps were not counted."
LONG = "A long manual, with α. " * 9000


def write_mode(folder, stream, acts, **more):
    shutil.copy(scripted_agent.__file__, folder / "agent.py")
    command = f"python <HERE>/agent.py {stream} {acts}" + " <PROMPT>" * (stream == "claude")
    mode = {"command": command, "credit": "Toy Agent", **more}
    (folder / "mode.yaml").write_text(yaml.safe_dump(mode, allow_unicode=True), encoding="utf-8")
    return folder / "mode.yaml"


class Judged(Study):
    def __call__(self, request):
        """Like a careful model, it judges by the facts and not by the agent's word."""
        if request.step.title != "Judgement":
            return super().__call__(request)
        counted = "steps" in request.text.partition("# The agent's results.json")[0].partition("Facts.")[2]
        entry = {"met_by": ["main.summary", "study.py"]} if counted else {"met_by": [], "gap": GAP}
        return {"coverage": [{"requirement": "r1", **entry}], "message": "Momentum helps."}


def visited(run):
    return [event["number"] for event in events(run, "stage_ended") if 10 <= event["number"] <= 15]


@pytest.fixture(scope="module")
def mended(tmp_path_factory):
    """The agent calls a refuted hypothesis supported, and meets a requirement only when it is sent back."""
    place = tmp_path_factory.mktemp("a folder with spaces")
    (place / "skills/sampling").mkdir(parents=True)
    (place / "skills/sampling/SKILL.md").write_text("Share the seeds.", encoding="utf-8")
    write_text(place / "code/weights.bin", "\0" * LARGE_BYTES)
    mode = write_mode(place, "claude", "study,mend", skills=["skills"])
    more = "The best is [[agent.best_loss | .3f]], and the outside value is [[agent_reported.from_the_network | .3f]]."
    study = Judged(
        design=lambda request: study.design(request, expect="higher") | {"approach": LONG},
        paper=lambda request: study.paper(request, more),
    )
    with ModelServer(study) as server:
        result = labwright(
            *("run", QUESTION, "--experiment-mode", mode.name, "--venue", "prl", "--offline", "--out", "the run"),
            *("--model", "scripted", "--model-url", server.url, "--code", "code"),
            variables={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "HOME": str(place)},
            cwd=place,
        )
    assert result.returncode == 0, result.stderr
    run = place / "the run"
    return SimpleNamespace(place=place, run=run, study=study, text=pdf_text(run / "deliverables/paper.pdf"))


def test_an_unmet_requirement_gives_one_rerun_with_the_gaps_in_the_kept_workspace(mended):
    assert visited(mended.run) == [10, 11, 12, 14, 15] * 2
    first, second = (mended.run.joinpath(f"stage-10/workspace/.prompt-{n}").read_text("utf-8") for n in (0, 1))
    assert GAP in second
    assert "A long manual" in first
    assert "A long manual" not in second
    assert read_json(mended.run / "stage-15_v1/requirements_verdict.json")["verdict"] == "rerun"
    verdict = read_json(mended.run / "deliverables/requirements_verdict.json")
    assert (verdict["verdict"], verdict["reruns"], verdict["requirements"][0]["met"]) == ("pass", 1, True)
    assert GAP not in mended.text


def test_an_agent_that_is_sent_back_changes_only_its_own_copy_of_a_large_file(mended):
    assert (mended.run / "stage-10/workspace/weights.bin").read_bytes() == b"trained"
    assert (mended.run / "inputs/code/weights.bin").stat().st_size == LARGE_BYTES


def test_a_long_prompt_and_the_skills_reach_the_agent_and_nothing_reaches_the_users_home(mended):
    workspace = mended.run / "stage-10/workspace"
    assert len(LONG.encode()) > 200_000
    assert LONG.strip() in (workspace / ".prompt-0").read_text("utf-8")
    assert (workspace / ".claude/skills/sampling/SKILL.md").is_file()
    assert not (mended.place / "installed").exists()


def test_code_overrules_a_false_verdict_and_the_paper_says_so(mended):
    assert read_json(mended.run / "deliverables/analysis_summary.json")["hypotheses"]["h1"]["verdict"] == "refuted"
    assert "The agent called h1 supported, but by the registered test it is refuted." in mended.text


def test_the_paper_credits_the_agent_and_marks_only_what_was_not_rerun(mended):
    assert "outside coding agent, Toy Agent (toy-1)" in mended.text
    assert "the outside value is 0.432†" in mended.text
    assert "†, and the outside" not in mended.text
    assert "† without momentum" not in mended.text


def test_the_writer_may_repeat_the_codes_constants_but_no_number_from_the_agents_notes(mended):
    constants = Constants(gather_materials(open_finished(mended.run)))
    assert (0.8 in constants, 0.77 in constants) == (True, False)


def test_a_run_that_nobody_touched_sets_nothing_aside(mended):
    assert not (mended.run / "set-aside").exists()


def test_its_steps_and_its_cost_are_in_the_log(mended):
    assert [event["input"] for event in events(mended.run, "tool_call") if event["tool"] == "Bash"] == [
        {"command": "python study.py"}
    ] * 2
    assert [event["cost_usd"] for event in events(mended.run, "model_call") if "Toy" in event["model"]] == [0.25] * 2


async def test_the_run_verifies_and_reproduces(mended):
    assert verify(mended.run) == []
    again = await reproduce(mended.run, Settings())
    assert (again.differences, again.trials) == ([], 10)


def test_the_runs_venue_reaches_the_writer_and_is_delivered(mended):
    assert "at most 3750 words" in mended.study.requests["paper"][0].text
    assert "0.432" in pdf_text(mended.run / "deliverables/venues/prl/paper.pdf")


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    """The agent fails in three ways, then leaves results as it times out, then spoils them when it is sent back."""
    place = tmp_path_factory.mktemp("troubled")
    mode = write_mode(place, "codex", "leak,error,loop,late,spoil", env=["SCRIPTED_*"], max_turns=3)
    study, run, stops = Judged(), place / "run", []
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(place)
        patch.setenv("SCRIPTED_KEY", "sk-lent-to-the-agent")
        patch.setenv("OTHER_KEY", "sk-not-lent")
        for options in ({"experiment_mode": mode}, {}, {}):
            with pytest.raises(RunFailed) as stop:
                run_study(study, run, **options)
            leaks = [path for path in run.rglob("*") if path.is_file() and b"sk-lent" in path.read_bytes()]
            stops.append(SimpleNamespace(error=str(stop.value), leaks=leaks, went_on=(run / "stage-11").exists()))
        text = pdf_text(run_study(study, run, agent_seconds=6).paper)
    return SimpleNamespace(run=run, stops=stops, text=text)


def test_a_session_without_results_stops_the_run_and_says_why(troubled):
    silent, signed_out, looping = (stop.error for stop in troubled.stops)
    assert "The agent gave no results. It left no results.json" in silent
    assert "It reported an error: Not signed in" in signed_out
    assert "stopped at its limit of 3 turns" in looping
    assert not any(stop.went_on for stop in troubled.stops)


def test_the_agent_gets_only_the_keys_it_is_lent_and_leaves_none_behind(troubled):
    assert "[key] None" in (troubled.run / "stage-10_v1/session-1/log.txt").read_text("utf-8")
    assert [stop.leaks for stop in troubled.stops] == [[], [], []]


def test_a_resume_tells_the_agent_what_was_wrong(troubled):
    assert "It left no results.json" in (troubled.run / "stage-10/workspace/.prompt-3").read_text("utf-8")


def test_results_outlast_a_time_out(troubled):
    ending = read_json(troubled.run / "stage-10_v1/session-4/ending.json")
    assert (ending["timed_out"], ending["exit_code"]) == (True, None)
    assert "ran out of time" in troubled.text


def test_a_rerun_that_spoils_its_results_leaves_the_first_ones_and_the_gap(troubled):
    assert visited(troubled.run) == [10, 11, 12, 14, 15] * 2
    assert read_json(troubled.run / "deliverables/requirements_verdict.json")["verdict"] == "fail"
    assert f"Not answered: {GAP}" in troubled.text
    assert "rerun left no usable results" in troubled.text


def test_numbers_and_figures_that_were_not_rerun_are_marked(troubled):
    assert "† without momentum" in troubled.text
    assert "Final loss. † Agent-reported." in troubled.text


@pytest.fixture(scope="module")
def preset(tmp_path_factory):
    """A built-in mode with an ACP agent, whose command only copies saved results, on a task with an optional gap."""
    place = tmp_path_factory.mktemp("preset")
    task = {"id": "T1", "title": QUESTION, "requirements": [{"id": "r1", "description": "Count.", "must_pass": False}]}
    write_text(place / "task.yaml", json.dumps(task))
    write_text(place / "chain/src/skills/madgraph/SKILL.md", "Keep the cards.")
    agent = "acp:" + shlex.join([sys.executable, scripted_agent.__file__, "acp", "copy"])
    options = {"experiment_mode": "collider_agent", "agent": agent, "agent_toolchain": "chain"}
    with chdir(place):
        run_study(Judged(), place / "run", None, task="task.yaml", to_stage=15, **options)
    return place / "run"


def test_a_presets_skills_and_instructions_reach_an_acp_agent(preset):
    assert (preset / "stage-10/workspace/.agents/skills/madgraph/SKILL.md").is_file()
    assert "Monte Carlo error" in (preset / "stage-10/workspace/.prompt-0").read_text("utf-8")
    assert read_json(preset / "stage-10/session-1/ending.json")["turns"] == 1


def test_copied_results_are_no_rerun(preset):
    execution = read_json(preset / "stage-12/output.json")
    assert (execution["agent"]["credit"], execution["agent"]["reran"]) == ("scripted_agent.py", False)
    assert execution["agent"]["reported"] == [trial["id"] for trial in execution["trials"] if trial["status"] == "ok"]
    assert "saved.json" in json.dumps(events(preset, "notice"))
    assert "The agent's code was not audited." in execution["notes"]


def test_an_optional_gap_passes_and_an_untested_claim_is_contradicted(preset):
    verdict = read_json(preset / "stage-15/requirements_verdict.json")
    assert (verdict["verdict"], verdict["requirements"][0]["met"]) == ("pass", False)
    assert "called h1 supported, but by the registered test it is untested" in verdict["contradicted"][0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"experiment_mode": "docker"}, "There is no experiment mode 'docker'"),
        ({"experiment_mode": "stat_agent"}, "needs a coding agent"),
        ({"experiment_mode": "agentic", "agent": "nobody"}, "There is no agent 'nobody'"),
        ({"experiment_mode": "collider_agent", "agent": "nobody"}, "agent_toolchain"),
        ({"experiment_mode": "typo.yaml"}, "turns: unknown key"),
        ({"experiment_mode": "absent.yaml"}, "starts no program that is installed"),
    ],
)
def test_a_mode_that_cannot_run_is_refused_before_anything_is_made(options, cause, run_scripted, tmp_path):
    (tmp_path / "typo.yaml").write_text("turns: 5", encoding="utf-8")
    (tmp_path / "absent.yaml").write_text("command: no-such-agent --go", encoding="utf-8")
    with pytest.raises(BadInput, match=cause):
        run_scripted(Study(), **options)
    assert not (tmp_path / "run").exists()


def test_exporting_again_keeps_what_the_user_added_to_the_export(mended, tmp_path):
    run = shutil.copytree(mended.run, tmp_path / "moved")
    write_text(run / "deliverables/venues/prl/paper.tex", "With our names.")

    result = labwright("export", run, "--venue", "prl")

    assert "kept in set-aside/deliverables/1/" in result.stderr
    assert (run / "set-aside/deliverables/1/venues/prl/paper.tex").read_text(encoding="utf-8") == "With our names."
    assert verify(run) == []


def test_export_changes_the_venue_and_leaves_the_run_as_verifiable_as_it_was(mended, tmp_path):
    run = shutil.copytree(mended.run, tmp_path / "moved")
    (run / "deliverables/reviews.md").write_text("Splendid.", encoding="utf-8")
    log = (run / "logs/tool_calls.jsonl").read_bytes()
    result = labwright("export", run, "--venue", "jhep")
    assert result.returncode == 0, result.stderr
    assert "this is the article layout" in result.stderr
    assert [line.rpartition("venues/")[2] for line in result.stdout.splitlines()] == [
        *("jhep/paper.docx", "jhep/paper.pdf", "jhep/source.zip")
    ]
    assert (run / "logs/tool_calls.jsonl").read_bytes() == log
    assert verify(run) == ["deliverables/reviews.md was changed."]
    (run / "stage-14/output.json").write_text("{}", encoding="utf-8")
    refused = labwright("export", run, "--venue", "prd")
    assert (refused.returncode, "stage-14/output.json has changed" in refused.stderr) == (2, True)
