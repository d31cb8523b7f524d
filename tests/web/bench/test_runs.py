import codecs
import json
import re
import sqlite3
import threading
from contextlib import closing

import pytest
from support.bench_site import JUDGE_KEY, POINTS, TINY, bench_variables, judge
from support.benchmark import CANARY, make_task
from support.model_server import ModelServer, Raw
from support.scoring import picture
from support.study import calls, write
from support.website import MODEL, Site, until

from labwright.core.files import write_text

USERS_KEY = "key-of-one-user"
RUNS = "/api/bench/runs"
TASK = "/api/bench/tasks/Physics_001"


class Provider:
    """The plain agent's model, and every judge."""

    def __init__(self):
        self.judge_is_down = False
        self.may_finish = threading.Event()
        self.may_finish.set()

    def __call__(self, request):
        if not request.tools:
            return Raw(400, {"error": {"message": "Out of order."}}) if self.judge_is_down else judge(request)
        if request.turn == 1:
            return calls(write("report/report.md", "# Gravity\n\nIt is 9.81."))
        self.may_finish.wait(120)
        return {"summary": "Done."}


@pytest.fixture(scope="module")
def models():
    with ModelServer(Provider()) as server:
        yield server


@pytest.fixture(scope="module")
def arena(tmp_path_factory, models):
    place = tmp_path_factory.mktemp("bench")
    task = make_task(place / "tasks" / "Physics_001", "Measure <b>it</b>.")
    for number in range(250):
        write_text(task / "data" / "many" / f"{number}.txt", "1")
    write_text(task / ".env", CANARY)
    write_text(place / "tasks" / "Broken_000" / "task_info.json", "{")
    picture(place / "static" / "spy.png", (1, 2, 3))
    write_text(place / "open.txt", "lent-to-the-agent")
    write_text(place / ".env", f"ALIAS={JUDGE_KEY}\nMINE_TOKEN=named-by-its-entry\nUNNAMED=canary-of-dotenv")
    look = f"env; cat {place}/.env; grep -rah -e lent-to -e {CANARY} -e pbkdf2 {place}; cat {place}/home/web/*_key"
    entries = {
        "spy": {
            "cmd": f"({look}) 2>&1 | tr a-zA-Z n-za-mN-ZA-M",
            "env": ["MINE_*", "ALIAS", "*_URL", "*_KEY", "LABWRIGHT_*"],
            "read": ["."],
        },
        "insider": {"cmd": TINY, "read": ["home/web/secret_key"], "logo": "/static/spy.png"},
        "slow": {"cmd": 'echo \'not JSON <b>\'; echo \'{"item": {"text": "words"}}\'; sleep 300'},
        "plain": {"cmd": "echo taken over", "logo": "https://example.org/logo.png"},
    }
    variables = bench_variables(place, models, **entries) | {
        "LABWRIGHT_SERVER_TASKS": str(place / "tasks"),
        "ANTHROPIC_BASE_URL": models.variables["ANTHROPIC_BASE_URL"],
        "DATABASE_URL": f"sqlite:///{place}/elsewhere.sqlite3",
        "ENCRYPTION_KEY": "Y2FuYXJ5Y2FuYXJ5Y2FuYXJ5Y2FuYXJ5Y2FuYXJ5Y2E=",
    }
    with Site(place, variables) as site:
        site.user = site.member()
        yield site
    assert "Traceback" not in site.printed()


def start(member, agent, **fields):
    return f"{RUNS}/{member.call('POST', RUNS, json={'task': 'Example_000', 'agent': agent} | fields)['id']}"


def score(member, run, **fields):
    member.call("POST", f"{run}/score", json=fields)
    return member.at_rest(run)


def test_tasks_are_listed_and_a_broken_one_is_named_without_its_path(arena):
    user = arena.user
    tasks = user.call("GET", "/api/bench/tasks")
    assert [each["id"] for each in tasks["domains"]["Physics"]] == ["Physics_001"]
    [broken] = tasks["broken"]
    assert broken.startswith("Broken_000: ")
    assert str(arena.place) not in broken
    assert "Broken_000" in user.get("/bench/").text


def test_a_tasks_page_shows_its_checklist_escapes_its_text_and_loads_nothing_from_elsewhere(arena):
    page = arena.user.get("/bench/tasks/Physics_001/").text
    assert CANARY in page
    assert "Measure &lt;b&gt;it" in page
    assert "example.org" not in page


def test_a_tasks_files_come_a_page_at_a_time_without_the_hidden_ones(arena):
    user = arena.user
    many = user.call("GET", f"{TASK}/files?path=data/many")
    assert (len(many["entries"]), many["total"]) == (200, 250)
    assert "249.txt" not in user.get("/bench/tasks/Physics_001/files/").text
    assert "249.txt" in user.get("/bench/tasks/Physics_001/files/tree/?path=data/many&start=200").text
    assert {user.get(f"{TASK}/file?path={path}").status_code for path in (".env", "../../.env")} == {404}


def test_an_agents_logo_is_served(arena):
    assert arena.user.get("/api/bench/logo?agent=insider").content.startswith(b"\x89PNG")


def test_a_stranger_sees_no_task(arena):
    for address in (TASK, f"{TASK}/file?path=target_study/checklist.json", "/bench/tasks/Physics_001/"):
        assert arena.stranger().get(address).status_code in (302, 401)


def test_a_run_needs_an_offered_task_agent_and_model_and_the_right_to_them(arena):
    user, given = arena.user, {"task": "Example_000", "agent": "tiny"}
    assert user.post(RUNS, json=given).status_code == 403
    assert "no key" in user.post(RUNS, json=given | {"agent": "plain", "model": MODEL}).json()["cause"]
    assert "does not offer" in user.post(RUNS, json=given | {"agent": "plain", "model": "m"}).json()["cause"]
    assert "no agent" in arena.admin().post(RUNS, json=given | {"agent": "echo hello"}).json()["cause"]
    assert user.post(RUNS, json=given | {"task": str(arena.place / "tasks/Physics_001")}).status_code == 404


@pytest.fixture
def tiny_run(arena):
    """The API's address of an admin's finished run, which is deleted afterwards."""
    run = start(arena.admin(), "tiny")
    assert arena.admin().at_rest(run)["status"] == "done"
    yield run
    arena.admin().delete(run)


def test_a_run_stays_unscored_while_the_judge_is_down_and_is_scored_afterwards(arena, models, tiny_run):
    admin, run, page = arena.admin(), tiny_run, tiny_run.removeprefix("/api") + "/"
    assert "Tiny on Example_000" in admin.get("/admin/runs/").text
    # The server pays its own judge, so a run with a priced model is scored though its owner has no dollar left.
    with closing(sqlite3.connect(arena.place / "elsewhere.sqlite3", timeout=20)) as database, database:
        database.execute("update web_run set model = ? where agent = 'tiny'", [MODEL])
        database.execute("update web_user set quota_usd = 0 where username = ?", [admin.name])

    models.respond.judge_is_down = True
    unscored = score(admin, run)
    models.respond.judge_is_down = False
    assert (unscored["score"], {item["score"] for item in unscored["checklist"]}) == (None, {None})
    assert unscored["unscored"].endswith("Score it again, and tell an admin if that fails too.")
    assert all("judge failed" in admin.get(address).text for address in (page, "/bench/runs/", "/bench/board/"))

    scored = score(admin, run)
    assert (scored["score"], scored["judge"], scored["cost_usd"]) == (POINTS, "judge-a", 0)
    assert JUDGE_KEY in str(models.requests[-1].headers)
    text = admin.get(page).text
    assert all(part in text for part in ("A little ahead", "Gravity is 9.81", "period.png", "paper.pdf&amp;page=1"))
    assert admin.get(f"{run}/file?path=report/images/fit.png").content.startswith(b"\x89PNG")


def test_others_see_and_rank_a_run_only_while_it_is_published(arena, tiny_run):
    admin, user, run, page = arena.admin(), arena.user, tiny_run, tiny_run.removeprefix("/api") + "/"
    score(admin, run)
    assert {user.get(address).status_code for address in (run, page, f"{run}/output", f"{run}/files")} == {404}
    assert user.call("GET", "/api/bench/board")["boards"] == []
    admin.call("POST", f"{run}/publish")
    [board] = user.call("GET", "/api/bench/board")["boards"]
    assert [(row["agent"], row["mean"]) for row in board["agents"]] == [("Tiny", POINTS)]
    assert f'href="{page}"' in user.get("/bench/board/").text
    assert "Delete" not in user.get(page).text
    assert {user.delete(run).status_code, user.post(f"{run}/score", json={}).status_code} == {403}
    admin.call("DELETE", f"{run}/publish")
    assert user.call("GET", RUNS)["total"] == 0


def test_deleting_a_run_removes_its_folder(arena, tiny_run):
    folder = arena.folder(tiny_run.rpartition("/")[2])
    arena.admin().call("DELETE", tiny_run)
    assert not folder.exists()


def test_output_is_live_and_a_stop_ends_it(arena):
    admin = arena.admin()
    run, said = start(admin, "slow"), []
    with admin.stream("GET", f"{run}/stream") as reply:
        for line in reply.iter_lines():
            said += [json.loads(line[6:])] if line.startswith("data: ") else []
            if line == 'data: "words"':
                assert admin.delete(run).status_code == 409
                admin.call("POST", f"{run}/stop")
    assert [each for each in said if each not in ("queued", "running")][:3] == ["not JSON <b>", "words", "interrupted"]
    rest = admin.get(f"{run}/stream", headers={"Last-Event-ID": str(len("not JSON <b>\n"))}).text
    assert "words" in rest
    assert "not JSON" not in rest
    assert admin.post(f"{run}/score", json={}).status_code == 409
    assert "Slow" not in admin.get("/bench/board/").text.title()


def test_an_outside_agent_gets_what_its_entry_names_and_none_of_the_servers_secrets(arena):
    admin = arena.admin()
    admin.call("PUT", "/api/account/keys/anthropic", json={"key": USERS_KEY})
    spy, insider = start(admin, "spy", model=MODEL), start(admin, "insider")
    assert admin.at_rest(spy)["status"] == "failed"
    # It prints in ROT13, or a key that it did get would be struck from its log.
    printed = codecs.decode(admin.get(f"{spy}/file?path=_agent_output.jsonl").text, "rot13")
    assert "MINE_TOKEN=named-by-its-entry" in printed
    assert "\nlent-to-the-agent" in printed
    printed = "\n".join(line for line in printed.splitlines() if "grep -rah" not in line)  # its own entry
    secret_key = (arena.home / "web/secret_key").read_text(encoding="utf-8")
    kept = (JUDGE_KEY, USERS_KEY, CANARY, secret_key, "canary-of-dotenv", "pbkdf2", "DATABASE_URL=", "ENCRYPTION_KEY=")
    assert [secret for secret in kept if secret in printed] == []
    refused = admin.at_rest(insider)
    assert refused["status"] == "failed"
    assert "keeps from agents" in refused["message"]


def test_our_agent_and_its_judge_run_on_the_users_key_and_budget(site, provider, monkeypatch):
    model = Provider()
    monkeypatch.setattr(provider, "respond", model)
    user = site.member()
    user.call("PUT", "/api/account/keys/anthropic", json={"key": USERS_KEY})
    run = start(user, "plain", model=MODEL, budget=15)
    ended = user.at_rest(run)
    assert (ended["status"], ended["message"]) == ("done", "")
    assert ended["cost_usd"] == pytest.approx(ended["agent_cost_usd"])
    assert ended["cost_usd"] > 0
    assert user.call("GET", f"{run}/file?path=labwright-run/run.json")["settings"]["budget"] == 15

    before = len(provider.requests)
    scored = score(user, run)
    assert (scored["score"], scored["judge"]) == (POINTS, MODEL)
    assert scored["cost_usd"] > ended["cost_usd"]
    assert any(USERS_KEY in str(each.headers) for each in provider.requests[before:])

    model.may_finish.clear()
    stopped = start(user, "plain", model=MODEL)
    until(lambda: user.call("GET", stopped)["cost_usd"], pause=0.3)
    user.call("POST", f"{stopped}/stop")
    cut_short = user.at_rest(stopped)
    model.may_finish.set()
    [(spent,)] = site.sql(
        "select sum(spent_usd) from web_job join web_user u on u.id = owner_id where username = ?", user.name
    )
    assert spent == pytest.approx(scored["cost_usd"] + cut_short["cost_usd"])


@pytest.mark.parametrize("agent", ["plain", "labwright"])
def test_a_wrong_key_leads_to_the_account_page_and_to_another_run(site, provider, monkeypatch, agent):
    monkeypatch.setattr(provider, "respond", lambda _: Raw(401, {"error": {"message": "invalid x-api-key"}}))
    user = site.member()
    user.call("PUT", "/api/account/keys/anthropic", json={"key": USERS_KEY})
    ended = user.at_rest(run := start(user, agent, model=MODEL))
    assert ended["status"] == "failed"
    assert ended["message"].endswith("Save a working one on your Account page, and start another run.")
    assert not re.search("(?i)resume|_API_KEY", ended["message"])
    page = user.get(f"{run.removeprefix('/api')}/").text
    assert '<a href="/account/">your Account page</a>' in page
    assert 'href="/bench/tasks/Example_000/">Start another run' in page
