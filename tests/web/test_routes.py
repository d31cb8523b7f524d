"""Every route that the server has, tried by a stranger, by another user, by a forger and through a shared link."""

import itertools
import json
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest
from support.bench_site import bench_variables
from support.website import Site

from labwright.core.files import hash_files, write_text

pytestmark = pytest.mark.xdist_group("routes")

SECRET = "the-owners-secret-7c1e"
PUBLIC = {"/login/", "/signup/", "/api/health", "/api/openapi.json"}
FOR_EVERY_LINK = {
    *(f"/runs/{{key}}/{page}" for page in ("", "files/", "files/tree/", "files/preview/", "paper/")),
    *(f"/runs/{{key}}/paper/{panel}" for panel in ("from/{name}/", "source/{number}/")),
    *(f"/api/runs/{{key}}{name}" for name in ("", "/files", "/file", "/archive", "/paper", "/versions", "/difference")),
    *(f"/api/runs/{{key}}{name}" for name in ("/facts", "/facts/{number}", "/sources", "/verification")),
}
LIST_PAGES = """
import json
from django.urls import get_resolver
from labwright.web.startup import configure

def routes(resolver, above):
    for each in resolver.url_patterns:
        route = above + str(each.pattern)
        yield from routes(each, route) if hasattr(each, "url_patterns") else [route]

configure()
print(json.dumps(list(routes(get_resolver(), "/"))))
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory, finished_run):
    """An owner who has one of everything."""
    place = tmp_path_factory.mktemp("routes")
    with Site(place, bench_variables(place)) as site:
        owner = site.admin()
        bench = owner.call("POST", "/api/bench/runs", json={"task": "Example_000", "agent": "tiny"})["id"]
        run = site.adopt(owner, finished_run, title=SECRET)
        home = site.folder(run).parents[1]
        write_text(site.folder(run) / "deliverables/code/fit.py", SECRET)
        write_text(place / "analysis/out/deliverables/code/fit.py", SECRET)
        write_text(place / "analysis/table/mine.csv", SECRET)
        analysis = site.adopt(owner, place / "analysis", kind="analyses", task="analyze", title=SECRET)
        write_text(home / "knowledge/lesson/mine.md", f"# {SECRET}\n\n{SECRET}\n")
        owner.call("PUT", "/api/account/keys/openai", json={"key": SECRET})
        owner.call("POST", "/api/account/tokens", json={"name": SECRET})
        owner.call("POST", "/api/admin/invitations", json={"note": SECRET})
        assert owner.at_rest(f"/api/bench/runs/{bench}")["status"] == "done"
        owner.call("POST", f"/api/runs/{run}/comments", json={"text": SECRET})
        link = owner.call("POST", f"/api/runs/{run}/share")["link"]
        ids = {table: site.sql(f"select min(id) from web_{table}")[0][0] for table in ("apitoken", "invitation")}
        number = re.search(r'href="from/([\w-]+)/', owner.get(f"/runs/{run}/paper/").text)[1]
        owned = {
            r"/bench/runs/\{key\}": f"/bench/runs/{bench}",
            r"/bench/tasks/\{\w+\}": "/bench/tasks/Example_000",
            r"/runs/\{key\}": f"/runs/{run}",
            r"\{other\}": run,
            r"/analyses/\{key\}": f"/analyses/{analysis}",
            r"/knowledge/\{kind\}/\{name\}": "/knowledge/lesson/mine",
            r"/tokens/\{number\}": f"/tokens/{ids['apitoken']}",
            r"/invitations/\{number\}": f"/invitations/{ids['invitation']}",
            r"/from/\{name\}": f"/from/{number}",
            r"\{(before|start)\}": "0",
            r"\{number\}": "1",
            r"\{provider\}": "openai",
            r"\{token\}": "guessed",
        }
        calls = list(every_call(site, owned))
        yield SimpleNamespace(site=site, owner=owner, run=run, home=home, calls=calls, shared=link.split("/")[-2])
    assert "Traceback" not in site.printed()


def every_call(site, owned):
    """With a body and a query that would do, so that only the lack of rights can refuse it."""
    listed = subprocess.run([sys.executable, "-c", LIST_PAGES], capture_output=True, check=True).stdout
    routes = {re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route) for route in json.loads(listed)} - {"/api/"}
    described = site.stranger().get("/api/openapi.json").json()
    assert {route for route in routes if route.startswith("/api/")} == {*described["paths"], "/api/openapi.json"}
    for route in sorted(routes):
        path = route
        for pattern, value in owned.items():
            path = re.sub(pattern, value, path)
        assert "{" not in path, f"Say what stands in {route}"
        file = "task_info.json" if "/tasks/" in route else "code/fit.py"
        file = file if "/bench/" in route else f"deliverables/{file}"
        query = {"path": file} if re.search("/(file|preview/)$", route) else {"old": 1, "new": 1}
        for method, operation in described["paths"].get(route, {"get": {}}).items():
            schema = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
            schema = described["components"]["schemas"].get(schema.get("$ref", "").rpartition("/")[2], schema)
            body = None if method == "get" else dict.fromkeys(schema.get("required", ()), "a fitting text")
            yield SimpleNamespace(route=route, method=method.upper(), path=path, params=query, json=body)


def send(member, call, **options):
    return member.request(call.method, call.path, params=call.params, json=call.json, **options)


def belongings(lab):
    tables = ("run", "job", "providerkey", "apitoken", "invitation", "comment")
    rows = [lab.site.sql(f"select * from web_{table}") for table in tables]
    return rows, lab.site.sql("select * from web_user where id = 1"), hash_files(lab.home / "research")


def is_refused(reply):
    return reply.status_code in (401, 403, 404) or reply.headers.get("location", "").startswith("/login/")


def is_the_owners(call):
    return "/admin/" in call.route or ("{" in call.route and not re.search("/tasks/|/keys/|/join/", call.route))


def test_the_owner_can_read_what_the_others_are_refused(lab):
    reads = [call for call in lab.calls if call.method == "GET" and is_the_owners(call)]
    assert len(reads) > 35
    unread = {call.route: status for call in reads if (status := send(lab.owner, call).status_code) != 200}
    assert unread == {"/api/runs/{key}/gate": 409, "/runs/{key}/gate/": 409}  # it waits at none


def test_a_stranger_gets_nothing(lab):
    before, stranger = belongings(lab), lab.site.stranger()
    stranger.get("/login/")
    for call, headers in itertools.product(lab.calls, ({}, {"Authorization": "Bearer guessed"})):
        reply = send(stranger, call, headers=headers)
        assert call.route in PUBLIC or is_refused(reply) or reply.status_code == 405, (call, reply.text)
        assert SECRET not in reply.text, call
    assert belongings(lab) == before


def test_another_user_gets_nothing(lab):
    before, other = belongings(lab), lab.site.member()
    for call in lab.calls:
        if call.route != "/api/runs/demo":  # which is theirs to start
            reply = send(other, call)
            assert is_refused(reply) or not is_the_owners(call), (call, reply.text)
            assert [secret for secret in (SECRET, lab.shared) if secret in reply.text] == [], call
    other.delete("/api/account/keys/openai")
    lab.site.sql("delete from web_apitoken where user_id != 1")
    assert belongings(lab) == before


def test_a_forged_request_changes_nothing(lab):
    """It has the owner's cookies, as one from another site's page might."""
    before = belongings(lab)
    changes = [call for call in lab.calls if call.method != "GET"]
    changes += [SimpleNamespace(method="POST", path=path, params={}, json={}) for path in ("/logout/", "/login/")]
    for call, headers in itertools.product(changes, ({"X-CSRFToken": ""}, {"Origin": "http://127.0.0.1:1"})):
        assert send(lab.owner, call, headers=headers).status_code == 403, call
    assert belongings(lab) == before


def test_a_shared_link_only_reads_and_can_be_revoked(lab):
    before, visitor = belongings(lab), lab.site.member()
    calls = [call for call in lab.calls if lab.run in call.path]
    calls = [SimpleNamespace(**vars(call) | {"path": call.path.replace(lab.run, lab.shared)}) for call in calls]
    replies = [(call, send(visitor, call)) for call in calls]
    given = {(call.method, call.route) for call, reply in replies if not is_refused(reply)}
    assert given == {("GET", route) for route in FOR_EVERY_LINK}
    assert belongings(lab) == before

    lab.owner.call("POST", f"/api/runs/{lab.run}/share", json={"record": True})
    before = belongings(lab)
    for call in calls:
        reply = send(visitor, call)
        private = call.method != "GET" or re.search(
            "/(gate|manage|share|details|comments|authors|export|venues|data|questions|fork|compare|job)(/|$)",
            call.route,
        )
        assert is_refused(reply) == bool(private), (call, reply.text)
        assert str(lab.site.home) not in reply.text or "/archive" in call.route, call
    assert belongings(lab) == before

    lab.owner.call("DELETE", f"/api/runs/{lab.run}/share")
    assert [call for call in calls if not is_refused(send(visitor, call))] == []
