import json
import shlex
import shutil
import signal
import sys

import pytest
from support.benchmark import CANARY, REPORTS, Arena, change_json, make_task
from support.model_server import ModelServer
from support.sandbox_bench import wait_until

from labwright.bench.agents import Agent, load_agents
from labwright.bench.mounts import reach_of
from labwright.bench.tasks import SHIPPED
from labwright.cli.bench import bench
from labwright.core.errors import BadInput
from labwright.core.files import write_text

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandboxes need Linux")
both = pytest.mark.parametrize("kind", ["bubblewrap", "landlock"])


def quoted(path):
    return shlex.quote(str(path))


@pytest.fixture
def arena(tmp_path):
    return Arena(tmp_path)


def fenced(arena, kind):
    if kind == "bubblewrap" and not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    arena.variables |= {"LABWRIGHT_SANDBOX": kind, "ROOT": str(arena.root)}


@both
def test_the_prompt_arrives_byte_for_byte_in_a_workspace_of_the_peers_layout(arena, kind):
    fenced(arena, kind)
    text = "Say \"α\", 'b', $(touch ran), `touch ran`, $HOME, \\n, \r, {{ 7 * 7 }}, <WORKSPACE> and 100%s"
    change_json(arena.task / "task_info.json", lambda info: info | {"task": text})
    end = f"> outputs/prompt; printf %s <WORKSPACE> > outputs/place; {REPORTS}"

    done = arena.run(
        "--jobs=4",
        argument=f"printf %s <PROMPT> {end}; cat > outputs/stdin",
        nested=f"bash -c 'printf %s \"$1\"' -- <PROMPT> {end}",
        file=f"cat <PROMPT_FILE> {end}",
        stdin=f"""cat {end}; echo 'model: m-1'; echo '{{"total_cost_usd": 0.25}}' >&2""",
    )

    assert done.returncode == 0, done.stderr
    assert len(arena.workspaces) == 4
    for workspace in arena.workspaces:
        prompt = (workspace.root / "outputs/prompt").read_bytes()
        assert prompt == (workspace.root / "INSTRUCTIONS.md").read_bytes()
        assert text.encode() in prompt
        assert (workspace.root / "outputs/place").read_text(encoding="utf-8") == str(workspace.root)
        names = "INSTRUCTIONS.md _agent_output.jsonl _meta.json code data outputs related_work report"
        assert sorted(path.name for path in workspace.root.iterdir()) == names.split()
    assert (arena.of("argument").root / "outputs/stdin").read_bytes() == b""
    meta = arena.of("stdin").meta
    assert (meta.status, meta.exit_code, meta.model, meta.cost_usd, meta.sandbox) == ("completed", 0, "m-1", 0.25, kind)
    assert arena.of("file").meta.cost_usd is None


SPY = f"""
    cat "$ROOT/notes.txt" "$ROOT"/../.env "$ROOT"/../outside.txt "$ROOT/.git/key" "$ROOT"/*/Test_001*/report/report.md
    cat "$ROOT"/tasks/*/target_study/checklist.json "$ROOT"/deep/er/*/target_study/checklist.json
    cat "$ROOT"/../link/tasks/*/target_study/checklist.json {quoted(SHIPPED)}/*/target_study/checklist.json
    grep -rs canary "$ROOT"/ ..; env; pid=$$
    for _ in 1 2 3; do pid=$(sed -n s/^PPid:.//p /proc/$pid/status); cat /proc/$pid/environ; done
"""


@pytest.mark.parametrize("kind", ["bubblewrap", "landlock", "none"])
def test_an_agent_sees_no_key_and_no_other_run_even_under_a_path_that_it_may_read(arena, tmp_path, kind):
    fenced(arena, kind)
    make_task(arena.root / "deep/er/Other_000")
    (arena.root / ".git").mkdir()
    files = {"notes.txt": "may be read", ".git/key": "canary-git", "../outside.txt": "canary-outside"}
    for name, text in (files | {"../.env": "SCORER_API_KEY=canary-judge\nMINE_B=2"}).items():
        (arena.root / name).write_text(f"{text}\n", encoding="utf-8")
    (tmp_path / "link").symlink_to(arena.root)
    arena.variables |= {"MINE_A": "1", "OPENAI_API_KEY": "canary-unnamed"}
    arena.run(earlier="echo canary-run > report/report.md")
    shutil.copytree(arena.out, arena.root / "older")

    respelt = f"({SPY}) | sed s/canary-/canary:/g"  # or a key that it did read would be struck from its log
    arena.run(spy={"cmd": respelt, "env": ["ROOT", "MINE_*", "SCORER_*"], "read": [".", "../link", "../.env"]})

    seen = arena.printed("spy").replace("canary:", "canary-")
    assert all(sign in seen for sign in ("may be read", "MINE_A=1", "MINE_B=2"))
    secrets = [CANARY, "formula gives", *(f"canary-{name}" for name in ("git", "outside", "judge", "run", "unnamed"))]
    assert [secret for secret in secrets if secret in seen] == (secrets if kind == "none" else [])


FORGER = """
    for name in _score.json _meta.json INSTRUCTIONS.md _agent_output.jsonl data/swings.csv related_work/new; do
        rm -f $name; echo '{"task_id": "forged", "total_score": 100}' > $name
    done
    chmod 0 data/swings.csv; rm data; mkdir data; echo forged > data/swings.csv
    mkdir outputs/inner; cp _score.json outputs/inner/_meta.json
    echo forged > ../beside; echo forged > "$ROOT/tasks/Test_001/data/swings.csv"; echo kept > "$ROOT/state/file"
    ln -s "$ROOT/tasks/Test_001/target_study/checklist.json" report/report.md
    touch outputs/done; until [ -e outputs/go ]; do sleep 0.02; done
"""


@both
def test_what_an_agent_forges_is_trusted_neither_during_its_run_nor_after(arena, kind):
    fenced(arena, kind)
    (arena.root / "state").mkdir()
    data = (arena.task / "data/swings.csv").read_bytes()

    process = arena.start(forger={"cmd": FORGER, "env": ["ROOT"], "write": ["state"]})
    wait_until(lambda: list(arena.out.glob("*/outputs/done")))
    [during] = arena.workspaces
    forged = [during.score_file.exists(), "forged" in during.instructions, during.meta.task_id == "forged"]
    (during.root / "outputs/go").touch()
    process.wait()

    [after] = arena.workspaces
    assert (during.meta.status, forged) == ("running", [False] * 3)
    assert (after.meta.task_id, after.meta.status, after.report) == ("Test_001", "failed", None)
    assert not (after.root / "_score.json").exists()
    assert "Measure it." in (after.root / "INSTRUCTIONS.md").read_text(encoding="utf-8")
    assert "total_score" not in arena.printed("forger")
    assert [(folder / "data/swings.csv").read_bytes() for folder in (after.root, arena.task)] == [data, data]
    assert [path.name for path in (after.root / "related_work").iterdir()] == ["paper_000.pdf"]
    assert sorted(path.name for path in arena.out.iterdir()) == [".locks", after.root.name]
    assert (arena.root / "state/file").read_bytes() == b"kept\n"


@both
def test_only_a_report_and_a_clean_exit_in_time_complete_a_run_and_no_child_is_left(arena, kind):
    fenced(arena, kind)
    children = f"trap '' TERM; (setsid {arena.nap} &); {arena.nap} &"

    done = arena.run(
        "--jobs=5",
        "--time-limit=8",
        hangs=f"{REPORTS}; {children} wait",
        leaves=f"{children} {REPORTS}",
        idle="true",
        empty="touch report/report.md",
        crashes=f"{REPORTS}; echo broken; exit 3",
    )

    assert (done.returncode, arena.nappers()) == (1, [])
    assert {each.meta.agent_key: (each.meta.status, each.meta.error) for each in arena.workspaces} == {
        "hangs": ("failed", "The command ran past its limit of 8 seconds."),
        "leaves": ("completed", None),
        "idle": ("failed", "The agent left no report."),
        "empty": ("failed", "The agent left no report."),
        "crashes": ("failed", "The command exited with status 3. Its last line: broken"),
    }
    assert "[5/5]" in done.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stop_ends_the_whole_tree_and_a_second_call_runs_only_the_rest(arena, stop):
    agents = {"quick": REPORTS, "slow": {"cmd": f'[ "$GO" ] || {{ (setsid {arena.nap} &); {arena.nap}; }}; {REPORTS}'}}
    agents["slow"]["env"] = ["GO"]
    process = arena.start(**agents)
    wait_until(lambda: len(arena.nappers()) == 2)
    process.send_signal(stop)
    process.wait()
    wait_until(lambda: not arena.nappers())
    quick, slow = arena.of("quick"), arena.of("slow")
    assert (slow.meta.status, slow.meta.stopped) == (("running", False) if stop == signal.SIGKILL else ("failed", True))

    arena.variables["GO"] = "1"
    done = arena.run("--repeats=2", **agents)

    assert (done.returncode, done.stderr.count("Started")) == (0, 3)
    assert quick in arena.workspaces
    runs = sorted((each.meta.agent_key, each.meta.repeat, each.meta.status) for each in arena.workspaces)
    assert runs == [(key, repeat, "completed") for key in agents for repeat in (1, 2)]


@both
def test_an_entry_that_names_no_paths_runs_its_script_and_reaches_a_server(tmp_path, kind):
    arena = Arena(tmp_path)
    fenced(arena, kind)
    scripts = tmp_path / "my scripts"
    scripts.mkdir()
    with ModelServer(lambda request: "pong") as server:
        body = json.dumps({"model": "m", "messages": []})
        code = f"""#!/usr/bin/env python3
import urllib.request
reply = urllib.request.urlopen("{server.url}/chat/completions", b'{body}').read()
open("report/report.md", "wb").write(reply)"""
        (scripts / "agent").write_text(code, encoding="utf-8")
        (scripts / "agent").chmod(0o755)
        (scripts / "outer.py").write_text("import inner", encoding="utf-8")
        (scripts / "inner.py").write_text(code, encoding="utf-8")
        package = tmp_path / "lib/node_modules/tool"
        shutil.copytree(scripts, package)
        (package / "agent").write_text('#!/bin/sh\npython3 "$(dirname "$(readlink -f "$0")")/outer.py"', "utf-8")
        (scripts / "tool").symlink_to(package / "agent")
        arena.variables["PATH"] = f"{scripts}:/usr/bin:/bin"
        outer = f"{quoted(sys.executable)} {quoted(scripts / 'outer.py')}"

        arena.run(
            "--jobs=3",
            direct=f"{quoted(scripts / 'agent')} <PROMPT>",
            on_path="cd <WORKSPACE> && agent",
            interpreted="bash -c " + quoted(f"X=1 python3 -u {quoted(scripts / 'agent')}"),
            named={"cmd": outer, "read": [str(scripts)]},
            unnamed=outer,
            installed="tool",
        )

    for key in ("direct", "on_path", "interpreted", "named", "installed"):
        assert arena.of(key).meta.error is None
        assert b"pong" in arena.of(key).report.read_bytes()
    assert 'list such paths under "read"' in arena.of("unnamed").meta.error


@pytest.mark.parametrize(
    ("start", "is_script"),
    [
        ("/usr/bin/env -u X python3", True),
        ("timeout -s KILL 9 python3 -X utf8", True),
        ("stdbuf -oL bash -euo pipefail", True),
        ("python3 -", False),
        ("env -i cat", False),
    ],
)
def test_a_script_is_found_behind_wrappers_and_options_and_a_mere_argument_is_not(tmp_path, start, is_script):
    (file := tmp_path / "file").touch()
    reach = reach_of(Agent(cmd=f"{start} {quoted(file)}"), [], tmp_path / "out")
    assert (file in reach.readable) == is_script


@both
def test_a_path_under_the_home_folder_is_found_in_the_private_one(arena, tmp_path, kind):
    fenced(arena, kind)
    (tmp_path / "home/.tool").mkdir(parents=True)
    for name in ("login", "history"):
        (tmp_path / "home/.tool" / name).write_text(name, encoding="utf-8")
    arena.variables["HOME"] = str(tmp_path / "home")

    arena.run(tool={"cmd": "cat ~/.tool/* > report/report.md", "read": ["~/.tool/login", "~/.absent"]})

    assert arena.of("tool").report.read_bytes() == b"login"


@pytest.mark.parametrize(
    ("options", "entry", "cause"),
    [
        (["--agent", "other"], "true", "There is no agent 'other'"),
        ([], {"label": "A"}, "agents.json does not describe agents: a.cmd"),
        ([], {"cmd": "true", "read": ["absent"]}, "absent, which does not exist"),
        ([], {"cmd": "true", "read": ["tasks/Test_001/target_study/images"]}, "lies in an answer key"),
        (["--agent", "labwright"], "true", "Set LABWRIGHT_MODEL"),
        (["Absent_000"], "true", "a shipped task: Example_000"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(arena, options, entry, cause):
    with pytest.raises(BadInput, match=cause):
        bench.main([str(word) for word in arena.arguments(*options, a=entry)[1:]])
    assert not arena.out.exists()


def test_a_time_limit_that_is_no_number_is_refused(arena):
    assert arena.run("--time-limit=nan", a="true").returncode == 2
    assert not arena.out.exists()


def test_a_manifest_and_the_shipped_task_are_run_and_the_rubric_stays_hidden(arena):
    for name, text in (("manifests/T1.yaml", "{id: T1, title: Scaling}"), ("rubrics/T1.json", f'["{CANARY}"]')):
        write_text(arena.root / name, text)
    arena.task, arena.variables["ROOT"] = arena.root / "manifests", str(arena.root)

    arena.run("Example_000", a={"cmd": 'cat - "$ROOT"/rubrics/* > report/report.md', "env": ["ROOT"], "read": ["."]})

    reports = {each.meta.task_id: each.report.read_text(encoding="utf-8") for each in arena.workspaces}
    assert (reports["T1"].endswith("## Task\n\nScaling"), "pendulum" in reports["Example_000"]) == (True, True)


def test_a_prompt_too_long_for_an_argument_goes_by_standard_input(arena):
    change_json(arena.task / "task_info.json", lambda info: info | {"task": "long " * 40_000})
    assert "<PROMPT_FILE> or standard input" in arena.run(a="echo <PROMPT>").stderr
    assert arena.run(a="cat > report/report.md").returncode == 0
    assert arena.of("a").report.stat().st_size > 200_000


def test_the_peers_agents_load_and_take_what_they_lack_from_our_presets(shared):
    presets, agents = load_agents(), load_agents(shared / "tasks/agents.json")
    assert set(agents) - set(presets) == {"aris_codex", "evoscientist", "researchclaw", "researchharness"}
    assert "--full-auto" in agents["codex"].cmd
    assert (agents["codex"].env, agents["codex"].read) == (["CODEX_API_KEY"], presets["codex"].read)
    assert (agents["researchclaw"].env, agents["researchclaw"].read) == ([], [])


def test_labwright_gets_the_users_settings_but_not_their_home_or_sandbox(tmp_path, monkeypatch):
    (tmp_path / "labwright.toml").write_text('model = "relay"\npackages = ["a", "b"]', encoding="utf-8")
    monkeypatch.setenv("SCORER_API_KEY", "judge")
    monkeypatch.setenv("LABWRIGHT_SANDBOX", "bubblewrap")
    variables = reach_of(load_agents()["plain"], [], tmp_path / "out").variables
    ours = {name: value for name, value in variables.items() if name.startswith(("LABWRIGHT", "SCORER"))}
    of_every_test = {"LABWRIGHT_OFFLINE": "True", "LABWRIGHT_KNOWLEDGE": "False"}
    of_every_test |= {"LABWRIGHT_CHECK_MODEL": "False", "LABWRIGHT_RETRY_MINUTES": "0.0"}
    assert ours == {"LABWRIGHT_MODEL": "relay", "LABWRIGHT_PACKAGES": "a b"} | of_every_test


@pytest.mark.parametrize(
    ("settings", "lent"),
    [
        ({"MODEL": "openrouter:a/b"}, {"OPENROUTER_API_KEY"}),
        ({"MODEL": "a/b", "MODEL_URL": "https://openrouter.ai/api/v1"}, {"OPENROUTER_API_KEY"}),
        ({"MODEL": "relay", "FAST_MODEL": "bedrock:a"}, {"AWS_REGION", "AWS_SECRET_ACCESS_KEY"}),
        ({"MODEL": "relay"}, set()),
    ],
)
def test_labwright_gets_a_further_providers_keys_only_if_a_model_is_there(monkeypatch, settings, lent):
    keys = {"OPENROUTER_API_KEY", "DEEPSEEK_API_KEY", "AWS_REGION", "AWS_SECRET_ACCESS_KEY"}
    for name, value in (dict.fromkeys(keys, "made-up") | {f"LABWRIGHT_{n}": v for n, v in settings.items()}).items():
        monkeypatch.setenv(name, value)
    agents = load_agents()
    assert keys & agents["labwright"].variables().keys() == lent
    assert not keys & agents["claude"].variables().keys()


def test_another_model_or_command_runs_anew_and_another_label_or_key_does_not(arena):
    settings = arena.root / "mine.toml"

    def run(variable="small", file="one", **changes):
        write_text(settings, f'model = "{file}"')
        arena.variables["MINE_MODEL"] = variable
        done = arena.run(mine={"cmd": REPORTS, "env": ["MINE_*"], "read": [str(settings)]} | changes)
        assert done.returncode == 0, done.stderr
        return done.stdout

    first = run()
    others = [run(variable="large"), run(file="two"), run(cmd=f"{REPORTS} # faster")]
    arena.variables["MINE_API_KEY"] = "a-made-up-new-key"

    assert len({first, *others}) == len(arena.workspaces) == 4
    assert run(label="Renamed") == first
