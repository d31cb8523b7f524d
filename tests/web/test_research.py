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


def test_a_run_is_steered_to_its_end_within_its_limits_and_revised(lab, tmp_path):
    me, other = lab.member(), lab.member()

    def allow(quota, value):
        lab.sql(f"update web_user set quota_{quota} = ? where username = ?", value, me.name)

    def gate(stage):
        assert me.at_rest(address)["waiting"]
        found = me.call("GET", f"{address}/gate")
        assert found["stage"] == stage
        return found, me.get(f"/runs/{run['id']}/gate/").text

    assert "no key for anthropic" in refusal(
        lab, me.post("/api/runs", json={"question": QUESTION, "model": MODEL}), 400
    )
    me.call("PUT", "/api/account/keys/anthropic", json={"key": KEY})
    allow("usd", 0.05)
    files = [("papers", ("ball.pdf", write_pdf(tmp_path / "ball.pdf").read_bytes()))]
    run = me.call("POST", "/api/runs", data={"question": QUESTION, "mode": "demo", "budget": ""}, files=files)
    address, folder = f"/api/runs/{run['id']}", lab.folder(run["id"])

    assert run["budget_usd"] == 20
    assert "monthly quota" in me.at_rest(address)["message"]
    settings = read_json(folder / "run.json")["settings"]
    assert (settings["budget"], settings["max_trials"], settings["offline"]) == (0.05, 77, True)
    assert (settings["strong_model"], settings["fallback_model"], settings["experiment_mode"]) == (
        None,
        None,
        "sandbox",
    )

    allow("usd", None)
    me.call("POST", f"{address}/resume", data={"budget": "0.06"})
    assert me.at_rest(address)["message"].endswith("Resume it with a higher budget.")
    me.call("POST", f"{address}/resume", json={"budget": 15})

    first, page = gate(5)
    assert "Rolling downhill" in page
    assert "waits for your decision" in refusal(lab, me.post(f"{address}/resume"), 409)
    assert [item["id"] for item in me.call("GET", "/api/runs?status=waiting&q=MOMENTUM+loss")["items"]] == [run["id"]]
    assert me.call("GET", "/api/runs?status=done")["count"] == me.call("GET", "/api/runs?q=friction")["count"] == 0
    me.call("POST", f"{address}/reject", data={"reason": "Look again.", "at": first["at"]})
    second, _ = gate(5)
    assert "Look again." in lab.requests["shortlist"][-1].text
    assert "changed since" in refusal(lab, me.post(f"{address}/approve", json={"at": first["at"]}), 409)

    allow("runs", 0)
    assert "decision is saved" in refusal(lab, me.post(f"{address}/approve", json={"at": second["at"]}), 409)
    allow("runs", None)
    me.call("POST", f"{address}/guide", data={"text": "Mind the noise.", "stage": "9"})
    me.call("POST", f"{address}/resume")

    plan, page = gate(9)
    assert "sgd, heavy_ball" in page
    assert "Mind the noise." in lab.requests["design"][-1].text
    hostile = plan["editable"].replace("plan:\n", f"plan:\n  packages: ['x @ {tmp_path.as_uri()}']\n", 1)
    assert "addresses are not accepted" in refusal(lab, me.post(f"{address}/edit", json={"text": hostile}), 400)
    text = plan["editable"].replace("A toy problem.", "A <b>toy</b>.").replace("\n", "\r\n")
    me.call("POST", f"{address}/edit", data={"text": text, "at": plan["at"]})
    edited, page = gate(9)
    assert "A &lt;b&gt;toy&lt;/b&gt;." in page
    with ThreadPoolExecutor() as pool:
        clicks = pool.map(lambda _: me.post(f"{address}/approve", json={"at": edited["at"]}).is_success, range(2))
    assert sorted(clicks) == [False, True]

    until(lambda: me.call("GET", address)["stage"] == "code_generation")
    me.call("POST", f"{address}/stop")
    assert me.at_rest(address)["status"] == "interrupted"
    me.call("POST", f"{address}/resume")
    assert "Page 1 of the paper" in gate(20)[1]
    me.call("POST", f"{address}/approve")
    done, calls = me.at_rest(address), events(folder, "model_call")
    assert (done["status"], done["model_calls"]) == ("done", len(calls))
    assert done["cost_usd"] == pytest.approx(sum(call["cost_usd"] for call in calls + events(folder, "lost_call")))
    assert [act["stage"] for act in events(folder, "steered") if act["action"] == "approve"] == [5, 9, 20]

    note = me.call("GET", "/api/knowledge?q=momentum&kind=finding")["items"][0]
    assert note["run"] == run["id"]
    assert f"/api/knowledge/{note['id']}" in me.get("/knowledge/").text
    assert other.call("GET", "/api/knowledge?q=momentum")["count"] == 0
    assert other.delete(f"/api/knowledge/{note['id']}").status_code == 404
    me.call("DELETE", f"/api/knowledge/{note['id']}")
    assert note not in me.call("GET", "/api/knowledge?q=momentum")["items"]

    revise, lab.provider.respond = f"{address}/revise", Reviser()
    assert "no feedback" in refusal(lab, me.post(revise, json={"feedback": " "}), 400)
    assert "r.pdf cannot be read" in refusal(lab, me.post(revise, files={"files": ("r.pdf", b"broken")}), 400)
    me.call("POST", revise, data={"model": UNPRICED}, files={"files": ("Referee 2.md", REVIEW.encode())})
    gate(20)
    assert read_json(folder / "run.json")["settings"]["budget"] is None
    me.call("POST", f"{address}/approve")
    assert me.at_rest(address)["cost_usd"] is None
    assert (folder / "deliverables/response.md").exists()

    # As if its worker had died just before it could record that the revision's job had ended.
    log = events(folder, "run_started")
    lab.sql("update web_job set state = 'queued' where action = 'revise'")
    until(lambda: not lab.sql("select 1 from web_job where state != 'ended'"))
    assert (me.call("GET", address)["status"], events(folder, "run_started")) == ("done", log)
    assert [path.name for path in (folder / "versions").iterdir()] == ["1"]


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
