"""A run's Progress page and its stream, over logs that the tests write as a run would."""

import json
from contextlib import ExitStack, contextmanager

import psutil
import pytest
from playwright.sync_api import expect
from support.browser import axe_findings, chromium, open_page
from support.website import Site

from labwright.core.event_log import EVENTS_FILE, EventLog
from labwright.core.events import Notice, RoleEnded, RoleStarted, ToolCall, TrialEnded, TrialsPlanned
from labwright.core.run_folder import SPARE_STATE, STATE_FILE, RunFolder, RunState, Visit

HOSTILE = '<img src=x onerror="alert(1)">\r\n\ndata: forged'


class Written:
    """A run that no worker has, so that the test decides what happens in it."""

    def __init__(self, site, member, place, **fields):
        finished = [Visit(stage=stage, version=1) for stage in (1, 2, 4)]
        state = RunState(question="Why?", finished=finished, current=Visit(stage=5, version=1), versions={2: 2})
        RunFolder.create(place, state)
        self.site, self.id = site, site.adopt(member, place, **{"status": "running"} | fields)
        self.api, self.page, self.folder = f"/api/runs/{self.id}", f"/runs/{self.id}/", site.folder(self.id)
        self.log, self.file = EventLog(self.folder / "logs"), self.folder / "logs" / EVENTS_FILE

    def say(self, *texts):
        for text in texts:
            self.log.emit(Notice(text=str(text)))

    def set(self, name, value):
        self.site.sql(f"update web_run set {name} = ? where id = ?", value, self.id.replace("-", ""))


@contextmanager
def listening(visitor, address, **options):
    def messages(reply):
        message = {}
        for line in reply.iter_lines():
            if line:
                name, _, value = line.partition(": ")
                message[name] = message.get(name, "") + value
            elif "data" in message:
                yield message
                message = {}

    with visitor.stream("GET", address, **options) as reply:
        assert reply.status_code == 200
        yield messages(reply)


def text_of(message):
    return json.loads(message["data"])["text"]


@pytest.fixture(scope="module")
def member(site):
    return site.member()


def test_a_stream_goes_on_with_no_gap_or_repeat_past_a_line_that_a_kill_cut_short(site, member, tmp_path):
    run = Written(site, member, tmp_path)
    run.say("first", HOSTILE)
    with listening(member, f"{run.api}/stream") as stream:
        first, second, status = next(stream), next(stream), next(stream)
        assert (text_of(first), text_of(second), int(second["id"])) == ("first", HOSTILE, run.file.stat().st_size)
        assert (status["event"], json.loads(status["data"])["status"]) == ("status", "running")
        with run.file.open("ab") as file:
            file.write(Notice(text="never finished " * 99).model_dump_json().encode()[:-5])
        run.set("status", "queued")
        assert json.loads(next(stream)["data"])["status"] == "queued"
        run.log = EventLog(run.folder / "logs")
        run.say("third")
        third = next(stream)
        assert text_of(third) == "third"

    run.say(*range(450), "é" * 10**6)
    with listening(member, f"{run.api}/stream?after=0", headers={"Last-Event-ID": third["id"]}) as stream:
        assert [text_of(next(stream)) for _ in range(451)] == [*map(str, range(450)), "é" * 10**6]
        run.say("last")
        run.set("status", "interrupted")
        *rest, end = stream
    assert [text_of(message) for message in rest if "id" in message] == ["last"]
    assert (end["event"], json.loads(end["data"])["status"]) == ("end", "interrupted")


def test_pages_of_events_have_no_gap_or_repeat(site, member, tmp_path):
    run = Written(site, member, tmp_path)
    run.say(HOSTILE, *range(450), "é" * 10**6, "last")

    page, paged = {"next": 0, "more": True}, []
    while page["more"]:
        page = member.call("GET", f"{run.api}/events", params={"after": page["next"]})
        paged += page["items"]
    assert [event["id"] for event in paged] == [json.loads(line)["id"] for line in run.file.read_bytes().splitlines()]


@pytest.mark.parametrize("wrong", ["3", "-1", "9" * 30, "soon"])
def test_a_stream_starts_only_between_events(site, member, tmp_path, wrong):
    run = Written(site, member, tmp_path)
    run.say("first")
    assert member.get(f"{run.api}/stream", headers={"Last-Event-ID": wrong}).status_code == 400


def test_a_stream_stops_with_its_link_or_its_user_and_a_link_never_learns_the_id(site, tmp_path):
    owner = site.member()
    run = Written(site, owner, tmp_path, share_key="for-a-friend", share_parts="record")
    run.log.emit(TrialsPlanned(total=2, pilot=False))
    run.log.emit(TrialEnded(trial="main-a-0-0123456789", status="failed", seconds=1, data_read=[], reused=False))
    with (
        listening(owner, f"{run.api}/stream?format=html") as own,
        listening(site.stranger(), "/api/runs/for-a-friend/stream?format=html") as shared,
    ):
        drawn = next(message["data"] for message in shared if message.get("event") == "parts")
        page = site.stranger().get("/runs/for-a-friend/").text
        assert "/runs/for-a-friend/files/?path=trials/main-a-0-0123456789/log.txt" in drawn
        assert run.id not in drawn + page
        assert "hx-post" not in page
        run.set("share_key", None)
        assert list(shared) == []
        run.say("still mine")
        assert any("still mine" in message["data"] for message in own)
        site.sql("update web_user set is_active = 0 where username = ?", owner.name)
        assert "end" not in [message.get("event") for message in own]


def test_progress_has_the_stages_the_roles_at_work_and_the_trials(site, member, tmp_path):
    run = Written(site, member, tmp_path, budget_usd=20, priced_usd=1.5, model_calls=3)
    with run.log.under(RoleStarted(role="lead", conversation="one")):
        run.log.emit(RoleEnded(role="lead", conversation="one"))
    with run.log.under(RoleStarted(role="literature_reviewer", conversation="two")):
        given = {"command": HOSTILE, "kind": "role_ended"}
        run.log.emit(ToolCall(role="literature_reviewer", tool="shell", input=given, result="x" * 10**6, seconds=1))
    run.log.emit(TrialsPlanned(total=3, pilot=True))
    for seed, status in enumerate(["ok", "timeout"]):
        run.log.emit(TrialEnded(trial=f"a-b-{seed}-0123456789", status=status, seconds=1, data_read=[], reused=False))

    shown = member.call("GET", f"{run.api}/progress")
    states = [stage["state"] for stage in shown["stages"]]
    assert states == ["done", "done", "skipped", "done", "current"] + 18 * ["pending"]
    assert [(role["role"], role["last_call"]) for role in shown["roles"]] == [("literature reader", "ran a command")]
    assert [shown["trials"][name] for name in ("pilot", "total", "ended", "failed")] == [True, 3, 2, 1]
    page = member.get(run.page).text
    assert "$1.50 of $20.00" in page
    assert "redone" in page
    assert len(page) < 50_000
    start = sum(map(len, run.file.read_bytes().splitlines(keepends=True)[:3]))
    details = member.get(f"{run.page}events/{start}/").text
    assert "The first 100,000 of 1,000,000 characters" in details
    assert "&lt;img src=x" in page
    assert "<img src=x" not in page + details


def test_an_imported_run_has_its_results_and_no_controls(site, member, finished_run):
    run_id = site.adopt(member, finished_run, imported=1)
    page, shown = member.get(f"/runs/{run_id}/").text, member.call("GET", f"/api/runs/{run_id}/progress")
    assert "Download the PDF" in page
    assert "hx-post" not in page
    assert {stage["state"] for stage in shown["stages"]} == {"done"}
    assert shown["trials"]["ended"] == shown["trials"]["total"] > 0
    assert shown["plots"]
    for plot in shown["plots"]:
        assert member.get(f"/api/runs/{run_id}/file", params={"path": plot["path"]}).content.startswith(b"\x89PNG")


def test_the_page_survives_a_damaged_or_linked_log(site, member, finished_run, tmp_path):
    run_id = site.adopt(member, finished_run, imported=1)
    log = site.folder(run_id) / "logs" / EVENTS_FILE
    with log.open("ab") as file:
        file.write(b"\xff{ no event\n")
    for name in (STATE_FILE, SPARE_STATE):
        (site.folder(run_id) / name).write_bytes(b"{")
    page = member.get(f"/runs/{run_id}/").text
    assert "This line of the log is damaged" in page
    assert "run.json is damaged" in page
    with listening(member, f"/api/runs/{run_id}/stream") as stream:
        assert [message.get("event") for message in stream][-4:] == [None, "unreadable", "status", "end"]

    log.symlink_to(log.rename(tmp_path / "elsewhere"))
    assert member.call("GET", f"/api/runs/{run_id}/events")["items"] == []
    assert "Nothing has happened yet" in member.get(f"/runs/{run_id}/").text


def test_the_page_follows_a_run_across_a_restart_and_keeps_what_the_reader_has(tmp_path):
    with Site(tmp_path, options=("--runs", 0)) as site, chromium() as browser:
        member = site.member()
        run = Written(site, member, tmp_path / "run", status="queued")
        run.say(*range(60))
        page = open_page(browser, site.url, member)
        page.goto(run.page)
        expect.set_options(timeout=120_000)
        expect(page.get_by_text("no worker is alive")).to_be_visible()
        page.get_by_role("link", name="Stages and calls").click()
        rows, box = page.locator("#live-timeline li .gist"), page.locator("#live-timeline")
        page.get_by_role("button", name="Show older events").click()
        expect(rows).to_have_count(60)
        page.get_by_label("Advice").fill("Half a thought")
        (opened := rows.nth(30).element_handle()).click()
        expect(page.locator("#live-timeline dl")).to_be_visible()
        place = opened.bounding_box()["y"] - box.bounding_box()["y"]
        assert (page.problems, axe_findings(page)) == ([], [])

        site.process.kill()
        site.process.wait()
        page.route("**/stream?*", lambda route: route.fulfill(status=502), times=2)
        run.say(*range(60, 70))
        site.start()
        run.say(70)
        run.set("status", "paused")
        expect(page.get_by_role("button", name="Resume")).to_be_visible()
        expect(page.locator("#run-status")).to_have_text("paused")
        assert rows.all_inner_texts() == [str(number) for number in reversed(range(71))]
        assert opened.bounding_box()["y"] - box.bounding_box()["y"] == pytest.approx(place, abs=10)
        expect(page.locator("#live-timeline dl")).to_be_visible()
        expect(page.get_by_label("Advice")).to_have_value("Half a thought")

        run.say(*range(71, 700))
        page.get_by_role("button", name="Show the newest").click()
        expect(rows.first).to_have_text("699")
        run.say(*range(700, 1000))
        expect(rows.first).to_have_text("999")
        assert rows.all_inner_texts() == [str(number) for number in reversed(range(800, 1000))]

        server = psutil.Process(site.process.pid)
        threads = server.num_threads()
        with ExitStack() as stack:
            for _ in range(30):
                next(
                    stack.enter_context(
                        listening(member, f"{run.api}/stream?format=html&after={run.file.stat().st_size}")
                    )
                )
            assert server.num_threads() < threads + 15
            site.stop()
    assert "Traceback" not in site.printed()
    assert "graceful shutdown exceeded" not in site.printed()
