"""A run is started, steered to its end and revised over HTTP, on a server with settings of its own."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.command import events, read_json
from support.model_server import KEY, ModelServer
from support.revising import REVIEW, Reviser
from support.study import QUESTION, Study, point, verdict, write_pdf
from support.website import MODEL, Site, until

pytestmark = pytest.mark.xdist_group("research")
UNPRICED = "local-model"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    place = tmp_path_factory.mktemp("a lab")
    (place / "labwright.toml").write_text('strong_model = "relay"\nmax_trials = 77\n', encoding="utf-8")
    with ModelServer(study := Study()) as server:
        models = json.dumps([{"name": MODEL}, {"name": UNPRICED, "url": server.url, "shared_key": "LAB_KEY"}])
        variables = {
            "LABWRIGHT_SERVER_MODELS": models,
            "LABWRIGHT_FALLBACK_MODEL": "relay",
            "LABWRIGHT_KNOWLEDGE": "true",
            "LABWRIGHT_PROJECT": "the servers",
            "LAB_KEY": "key-of-the-listed-server",
        }
        with Site(place, server.variables | variables | {"LABWRIGHT_EXPERIMENT_MODE": "no-such-mode"}) as site:
            site.provider, site.requests = server, study.requests
            yield site
    assert "Traceback" not in site.printed()


def refusal(site, reply, status):
    assert reply.status_code == status, reply.text
    said = " ".join(reply.json().values())
    assert str(site.place) not in said
    assert "labwright " not in said
    assert " --" not in said
    return said


class Journey:
    """One member's run. Each fixture below takes it a step further, and notes what it saw as an attribute."""

    def __init__(self, lab):
        self.lab, self.me = lab, lab.member()

    def allow(self, quota, value):
        self.lab.sql(f"update web_user set quota_{quota} = ? where username = ?", value, self.me.name)

    def do(self, action, **request):
        return self.me.call("POST", f"{self.address}/{action}", **request)

    def attempt(self, action, **request):
        return self.me.post(f"{self.address}/{action}", **request)

    def at_rest(self):
        return self.me.at_rest(self.address)

    def gate(self, stage):
        assert self.at_rest()["waiting"]
        found = self.me.call("GET", f"{self.address}/gate")
        assert found["stage"] == stage
        return found, self.me.get(f"/runs/{self.run['id']}/gate/").text


@pytest.fixture(scope="module")
def started(lab, tmp_path_factory):
    it = Journey(lab)
    it.without_a_key = it.me.post("/api/runs", json={"question": QUESTION, "model": MODEL})
    it.me.call("PUT", "/api/account/keys/anthropic", json={"key": KEY})
    it.allow("usd", 0.05)
    files = [("papers", ("ball.pdf", write_pdf(tmp_path_factory.mktemp("papers") / "ball.pdf").read_bytes()))]
    it.run = it.me.call("POST", "/api/runs", data={"question": QUESTION, "mode": "demo", "budget": ""}, files=files)
    it.address, it.folder = f"/api/runs/{it.run['id']}", lab.folder(it.run["id"])
    it.at_the_quota, it.settings = it.at_rest(), read_json(it.folder / "run.json")["settings"]
    it.allow("usd", None)
    lab.sql("update web_run set budget_usd = 0.06 where id = ?", it.run["id"].replace("-", ""))  # as if nearly spent
    it.do("resume")
    it.at_the_budget = it.at_rest()
    return it


def test_a_run_needs_a_key(lab, started):
    assert "no key for anthropic" in refusal(lab, started.without_a_key, 400)


def test_the_quota_pauses_a_run_before_its_budget_does(started):
    assert (started.run["budget_usd"], started.settings["budget"]) == (20, 0.05)
    assert "monthly quota" in started.at_the_quota["message"]


def test_a_run_takes_the_servers_limits_but_not_its_models(started):
    names = ("max_trials", "offline", "strong_model", "fallback_model", "experiment_mode")
    assert [started.settings[name] for name in names] == [77, True, None, None, "sandbox"]


def test_a_run_at_its_budget_gets_the_webs_own_remedy(started):
    assert started.at_the_budget["message"].endswith("Give a higher budget, and resume the run.")


@pytest.fixture(scope="module")
def past_the_shortlist(lab, started):
    it = started
    it.do("resume", json={"budget": 15})
    first, it.shortlist_page = it.gate(5)
    it.resumed_at_a_gate = it.attempt("resume")
    queries = ("status=waiting&q=MOMENTUM+loss", "status=done", "q=friction")
    it.lists = [it.me.call("GET", f"/api/runs?{query}") for query in queries]
    it.do("reject", data={"reason": "Look again.", "at": first["at"]})
    second, _ = it.gate(5)
    it.second_shortlist = lab.requests["shortlist"][-1]
    it.approved_too_late = it.attempt("approve", json={"at": first["at"]})
    it.allow("runs", 0)
    it.approved_over_quota = it.attempt("approve", json={"at": second["at"]})
    it.allow("runs", None)
    return it


def test_a_run_waits_at_a_gate_and_shows_its_work(lab, past_the_shortlist):
    assert "Rolling downhill" in past_the_shortlist.shortlist_page
    assert "waits for your decision" in refusal(lab, past_the_shortlist.resumed_at_a_gate, 409)


def test_runs_are_listed_by_status_and_words(past_the_shortlist):
    waiting, done, unrelated = past_the_shortlist.lists
    assert [item["id"] for item in waiting["items"]] == [past_the_shortlist.run["id"]]
    assert done["count"] == unrelated["count"] == 0


def test_a_rejection_reaches_the_model_and_outdates_the_gate(lab, past_the_shortlist):
    assert "Look again." in past_the_shortlist.second_shortlist.text
    assert "changed since" in refusal(lab, past_the_shortlist.approved_too_late, 409)


def test_a_decision_is_saved_even_if_the_run_may_not_go_on(lab, past_the_shortlist):
    assert "decision is saved" in refusal(lab, past_the_shortlist.approved_over_quota, 409)


@pytest.fixture(scope="module")
def past_the_plan(lab, past_the_shortlist, tmp_path_factory):
    it = past_the_shortlist
    it.do("guide", data={"text": "Mind the noise.", "stage": "9"})
    it.do("resume")
    plan, it.plan_page = it.gate(9)
    it.design = lab.requests["design"][-1]
    package = f"x @ {tmp_path_factory.mktemp('package').as_uri()}"
    hostile = plan["editable"].replace("plan:\n", f"plan:\n  packages: ['{package}']\n", 1)
    it.hostile_edit = it.attempt("edit", json={"text": hostile})
    text = plan["editable"].replace("A toy problem.", "A <b>toy</b>.").replace("\n", "\r\n")
    it.do("edit", data={"text": text, "at": plan["at"]})
    edited, it.edited_page = it.gate(9)
    with ThreadPoolExecutor() as pool:
        it.clicks = list(pool.map(lambda _: it.attempt("approve", json={"at": edited["at"]}).is_success, range(2)))
    until(lambda: it.me.call("GET", it.address)["stage"] == "code_generation")
    it.do("stop")
    it.stopped = it.at_rest()
    return it


def test_advice_reaches_the_plan_which_is_then_shown(past_the_plan):
    assert "Mind the noise." in past_the_plan.design.text
    assert '<th scope="row">heavy_ball</th><td>0.8</td>' in past_the_plan.plan_page


def test_an_edit_is_checked_and_shown_as_text(lab, past_the_plan):
    assert "addresses are not accepted" in refusal(lab, past_the_plan.hostile_edit, 400)
    assert "A &lt;b&gt;toy&lt;/b&gt;." in past_the_plan.edited_page


def test_a_double_click_approves_once(past_the_plan):
    assert sorted(past_the_plan.clicks) == [False, True]


def test_a_working_run_can_be_stopped(past_the_plan):
    assert past_the_plan.stopped["status"] == "interrupted"


@pytest.fixture(scope="module")
def finished(past_the_plan):
    it = past_the_plan
    it.stopped_page = it.me.get(f"/runs/{it.run['id']}/").text
    it.with_an_unlisted_model = it.attempt("resume", json={"model": "acp:anything"})
    it.do("resume")
    _, it.paper_page = it.gate(20)
    it.do("approve")
    it.done = it.at_rest()
    it.events = {kind: events(it.folder, kind) for kind in ("model_call", "lost_call", "steered")}
    return it


def test_the_papers_pages_are_shown_and_each_gate_is_approved_once(finished):
    assert "Page 1 of the paper" in finished.paper_page
    assert "were not shown the work being done" in finished.paper_page
    assert [act["stage"] for act in finished.events["steered"] if act["action"] == "approve"] == [5, 9, 20]


def test_a_stopped_run_is_offered_the_servers_models_and_no_other(lab, finished):
    assert f'<option value="{MODEL}" selected ' in finished.stopped_page
    assert f'<option value="{UNPRICED}">' in finished.stopped_page
    assert "does not offer" in refusal(lab, finished.with_an_unlisted_model, 400)


def test_a_run_goes_on_with_another_model(lab):
    it = Journey(lab)
    it.me.call("PUT", "/api/account/keys/anthropic", json={"key": KEY})
    it.allow("usd", 0.01)
    run = it.me.call("POST", "/api/runs", json={"question": QUESTION, "pause": "steps"})
    it.address = f"/api/runs/{run['id']}"
    assert it.at_rest()["model_calls"] == 0

    it.allow("usd", None)
    it.do("resume", data={"model": UNPRICED, "budget": ""})

    assert (it.at_rest()["model"], it.at_rest()["waiting"]) == (UNPRICED, True)
    assert {call["model"] for call in events(lab.folder(run["id"]), "model_call")} == {UNPRICED}


def test_a_finished_runs_row_has_the_spend_of_its_log(finished):
    done, calls, lost = finished.done, finished.events["model_call"], finished.events["lost_call"]
    assert (done["status"], done["model_calls"]) == ("done", len(calls))
    assert done["cost_usd"] == pytest.approx(sum(call["cost_usd"] for call in calls + lost))


def test_only_its_owner_finds_and_deletes_a_runs_note(lab, finished):
    me, other = finished.me, lab.member()
    note = me.call("GET", "/api/knowledge?q=momentum&kind=finding")["items"][0]
    assert note["run"] == finished.run["id"]
    assert f"/api/knowledge/{note['id']}" in me.get("/knowledge/").text
    assert other.call("GET", "/api/knowledge?q=momentum")["count"] == 0
    assert other.delete(f"/api/knowledge/{note['id']}").status_code == 404
    me.call("DELETE", f"/api/knowledge/{note['id']}")
    assert note not in me.call("GET", "/api/knowledge?q=momentum")["items"]


def test_a_revision_needs_readable_feedback(lab, finished):
    assert "no feedback" in refusal(lab, finished.attempt("revise", json={"feedback": " "}), 400)
    broken = finished.attempt("revise", files={"files": ("r.pdf", b"broken")})
    assert "r.pdf cannot be read" in refusal(lab, broken, 400)


@pytest.fixture(scope="module")
def revised(lab, finished):
    it, lab.provider.respond = finished, Reviser()
    it.do("revise", data={"model": UNPRICED}, files={"files": ("Referee 2.md", REVIEW.encode())})
    it.gate(20)
    it.budget_of_the_revision = read_json(it.folder / "run.json")["settings"]["budget"]
    it.do("approve")
    it.revised = it.at_rest()
    return it


def test_a_paper_is_revised_by_a_model_with_no_price(revised):
    assert (revised.budget_of_the_revision, revised.revised["cost_usd"]) == (None, None)
    assert (revised.folder / "deliverables/response.md").exists()


def test_a_revisions_job_that_is_done_again_changes_nothing(lab, revised):
    """As if its worker had died just before it could record that the job had ended."""
    log = events(revised.folder, "run_started")
    lab.sql("update web_job set state = 'queued' where action = 'revise'")
    until(lambda: not lab.sql("select 1 from web_job where state != 'ended'"))
    assert (revised.me.call("GET", revised.address)["status"], events(revised.folder, "run_started")) == ("done", log)
    assert [path.name for path in (revised.folder / "versions").iterdir()] == ["1"]


def test_the_gate_after_the_referee_shows_its_points_and_what_comes_next(lab):
    me, lab.provider.respond = lab.member(), Study(referee=verdict(point("Walk further.<script>alert(1)</script>")))
    run = me.call("POST", "/api/runs", json={"question": QUESTION, "model": UNPRICED, "pause": "phases"})
    address = f"/api/runs/{run['id']}"
    while me.at_rest(address)["stage"] != "research_decision":
        assert "Your decision on" in me.get(f"/runs/{run['id']}/gate/").text
        me.call("POST", f"{address}/approve")

    page = me.get(f"/runs/{run['id']}/gate/").text.partition("Approve and go on")[0]

    said = ("goes back to its code", "h1 is supported", "(Major) Walk further.", "<strong>Not yet answered")
    assert [words for words in said if words not in page] == []
    assert "<script>alert" not in page


def test_a_model_with_no_price_takes_no_budget(lab):
    me = lab.member()
    assert me.call("GET", "/api/options")["models"] == [
        {"name": UNPRICED, "priced": False, "lacks_key": None},
        {"name": MODEL, "priced": True, "lacks_key": "anthropic"},
    ]
    assert f"{MODEL} (no key saved)" in me.get("/runs/new/").text
    assert "takes no budget" in refusal(lab, me.post("/api/runs", data={"question": "Why?", "budget": "5"}), 400)


def test_a_run_belongs_to_the_project_that_its_user_names_or_to_none(lab):
    me, projects = lab.member(), []
    for given in ({"project": "Kilns"}, {}):
        run = me.call("POST", "/api/runs", json={"question": QUESTION, "model": UNPRICED} | given)
        me.call("POST", f"/api/runs/{run['id']}/stop")
        projects.append(read_json(lab.folder(run["id"]) / "run.json")["settings"]["project"])
    assert projects == ["Kilns", str(lab.folder(run["id"]))]


def test_a_listed_server_gets_the_key_that_is_listed_for_it(lab):
    me = lab.member()
    run = me.call("POST", "/api/runs", json={"question": QUESTION, "model": UNPRICED, "pause": "steps"})
    assert me.at_rest(f"/api/runs/{run['id']}")["waiting"]
    sent = {request.headers["authorization"] for request in lab.provider.requests if request.model == UNPRICED}
    assert sent == {"Bearer key-of-the-listed-server"}
