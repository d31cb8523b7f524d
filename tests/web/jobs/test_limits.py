"""What bounds a user whom dollars do not: tokens, storage while a run works, and the rate of signing up."""

import json
import re
import threading
from types import SimpleNamespace

import pytest
from support.forms import submit
from support.model_server import ModelServer
from support.study import QUESTION, Study
from support.website import PASSWORD, Site, until

pytestmark = pytest.mark.xdist_group("limits")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A site whose one model has no price, and never answers the request for a design."""
    over = threading.Event()
    with ModelServer(Study(design=lambda request: over.wait(300))) as server:
        variables = {
            "LABWRIGHT_SERVER_MODELS": json.dumps([{"name": "local", "url": server.url}]),
            "LABWRIGHT_SERVER_SIGNUPS_PER_HOUR": "2",
        }
        with Site(tmp_path_factory.mktemp("limits"), variables) as site:
            yield SimpleNamespace(site=site, members=[site.member(), site.member()])
        over.set()
    assert "Traceback" not in site.printed()


def start(member):
    return member.post("/api/runs", json={"question": QUESTION, "pause": "none"})


def test_a_model_with_no_price_is_bounded_in_tokens(lab):
    member = lab.members[0]
    assert member.call("GET", "/api/account")["quota"]["tokens"] == 50_000_000
    lab.site.sql("update web_user set quota_tokens = 1 where username = ?", member.name)

    run = member.at_rest(f"/api/runs/{start(member).json()['id']}")

    assert (run["status"], "with no known price, are used up" in run["message"]) == ("interrupted", True)
    member.call("DELETE", f"/api/runs/{run['id']}")
    assert "are used up" in start(member).json()["cause"]


def test_a_run_that_grows_past_the_storage_quota_is_stopped(lab):
    member = lab.members[1]
    run = start(member).json()["id"]
    until(lambda: member.call("GET", f"/api/runs/{run}")["status"] == "running")

    with (lab.site.folder(run) / "grown").open("wb") as sparse:
        sparse.truncate(21 * 10**9)
    (lab.site.folder(run) / "its second name").hardlink_to(sparse.name)

    said = member.at_rest(f"/api/runs/{run}")["message"]
    assert re.match(r"Your runs would take 21,0\d\d MB, and your quota is 20,000 MB", said)


def test_open_sign_up_has_a_rate_that_invitations_do_not(lab):
    def sign_up():
        return submit(lab.site.stranger(), "/signup/", username="third", password1=PASSWORD, password2=PASSWORD)

    assert (sign_up().status_code, lab.site.admin().get("/api/account").status_code) == (429, 200)
    lab.site.sql("update web_user set date_joined = '2020-01-01 00:00:00'")
    assert sign_up().status_code == 302
