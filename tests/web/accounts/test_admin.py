"""What admins and the operator do, on a site that takes invitations and has no worker, so that its runs stay queued."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.fernet import Fernet
from support.browser import chromium, open_page
from support.forms import submit
from support.website import PASSWORD, Site

pytestmark = pytest.mark.xdist_group("admin")
NEW = {"new_password1": "a wholly different phrase", "new_password2": "a wholly different phrase"}


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    variables = {"LABWRIGHT_SERVER_SIGNUP": "invitation", "LABWRIGHT_SERVER_MAX_UPLOAD_MB": "1"}
    with Site(tmp_path_factory.mktemp("club"), variables, ["--runs", "0"]) as site:
        yield site
    assert "Traceback" not in site.printed()


def invite(maker, **wish):
    return maker.call("POST", "/api/admin/invitations", json=wish)


def newcomer(club, **wish):
    """A member, and their address in the admins' API."""
    member = club.stranger().join(invite(club.admin(), **wish)["link"])
    return member, address_of(club, member)


def address_of(club, member):
    users = club.admin().call("GET", "/api/admin/users")["items"]
    return next(f"/api/admin/users/{user['id']}" for user in users if user["username"] == member.name)


def bearer(member):
    return {"Authorization": f"Bearer {member.call('POST', '/api/account/tokens', json={'name': 'bot'})['token']}"}


def test_a_link_makes_one_account_unless_it_was_revoked_or_has_expired(club):
    def join(link, name):
        return submit(club.stranger(), link, username=name, password1=PASSWORD, password2=PASSWORD).status_code

    admin = club.admin()
    assert club.stranger().get(re.findall(r"/join/\S+", club.printed())[0]).status_code == 404
    assert "takes an invitation" in club.stranger().get("/signup/").text
    assert join("/signup/", "uninvited") in (403, 404)

    raced, revoked, expired = (invite(admin, note=note) for note in ("<b>raced</b>", "revoked", "expired"))
    admin.call("DELETE", f"/api/admin/invitations/{revoked['id']}")
    club.sql("update web_invitation set expires = datetime('now', '-1 second') where id = ?", expired["id"])
    assert [link["note"] for link in admin.call("GET", "/api/admin/invitations")] == ["<b>raced</b>"]
    assert "&lt;b&gt;raced" in admin.get("/admin/invitations/").text
    assert [club.stranger().get(link["link"]).status_code for link in (revoked, expired)] == [404, 404]

    assert join(raced["link"], admin.name) == 200, "a refused form does not use the link up"
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(join, [raced["link"]] * 3, ["racer1", "racer2", "racer3"])).count(302) == 1
    users = admin.call("GET", "/api/admin/users")["items"]
    assert [user["admin"] for user in users if user["username"].startswith(("racer", "uninvited"))] == [False]


def test_a_password_link_lets_a_user_back_in_and_gives_nobody_their_keys(club):
    member, address = newcomer(club)
    member.call("PUT", "/api/account/keys/openai", json={"key": "sk-mine"})
    token = bearer(member)
    earlier, link = (club.admin().call("POST", f"{address}/password-link")["link"] for _ in range(2))
    assert member.get("/api/account").status_code == 200

    back = club.stranger()
    assert back.get(earlier).status_code == 404
    assert submit(back, link, **NEW).status_code == 302
    account = back.call("GET", "/api/account")
    assert (account["username"], account["admin"]) == (member.name, False)
    assert not any(key["saved"] for key in account["keys"])
    assert back.get(link).status_code == 404
    assert member.get("/api/account", headers=token).status_code == 401


def test_there_is_always_an_admin_and_a_former_one_keeps_no_way_in(club):
    admin, (second, address) = club.admin(), newcomer(club, admin=True)
    kept = invite(second, admin=True)["link"]
    assert admin.call("PATCH", address, data={"admin": "false"})["admin"] is False
    assert club.stranger().get(kept).status_code == 404
    for page in ("/admin/", "/admin/runs/", "/admin/invitations/", "/admin/users/1/"):
        assert (admin.get(page).status_code, second.get(page).status_code) == (200, 403)
    assert second.patch(address, json={"admin": True}).status_code == 403

    for change in ({"admin": False}, {"active": False}):
        assert "only admin" in admin.patch(address_of(club, admin), json=change).json()["cause"]
    assert admin.call("GET", "/api/account")["admin"]


def test_an_admin_sets_a_quota_of_runs(club):
    admin, (member, address) = club.admin(), newcomer(club)
    for unfit in ({"runs": -1}, {"usd": "nan"}, {"storage_mb": 10**12}, {"dollars": 5}):
        assert admin.put(f"{address}/quota", json=unfit).status_code == 422
    quota = admin.call("PUT", f"{address}/quota", data={"runs": "1", "storage_mb": "", "usd": "5"})["quota"]
    assert quota == {"runs": 1, "storage_mb": 20_000, "usd": 5, "tokens": 50_000_000}
    member.call("POST", "/api/runs/demo", json={})
    assert "1 run at a time" in member.post("/api/runs/demo", json={}).json()["cause"]


def test_an_admin_lists_and_stops_a_users_run_but_cannot_read_it(club):
    admin, (member, _) = club.admin(), newcomer(club)

    def listed(**query):
        return admin.call("GET", "/api/admin/runs", params={"owner": member.name, **query})["items"]

    first = member.call("POST", "/api/runs/demo", json={})["id"]
    assert [(run["id"], run["status"]) for run in listed(working=True)] == [(first, "queued")]
    assert f"/api/admin/runs/{first}/stop" in admin.get("/admin/runs/").text
    assert admin.get(f"/api/runs/{first}/file", params={"path": "run.json"}).status_code == 404
    admin.call("POST", f"/api/admin/runs/{first}/stop")
    assert (listed(working=True), len(listed())) == ([], 1)


def test_storage_and_spend_are_summed_up_and_held_to_their_quotas(club):
    admin, (member, address) = club.admin(), newcomer(club)
    admin.call("PUT", f"{address}/quota", json={"usd": 5})
    first = member.call("POST", "/api/runs/demo", json={})["id"]
    member.call("POST", f"/api/runs/{first}/stop")
    # As if the run had grown and spent, and a later one too.
    club.sql("update web_run set size = 2500000 where id = ?", first.replace("-", ""))
    club.sql("update web_job set spent_usd = 40, created = '2020-01-01' where id = (select max(id) from web_job)")
    second = member.call("POST", "/api/runs/demo", json={})["id"]
    member.call("POST", f"/api/runs/{second}/stop")
    club.sql("update web_job set spent_usd = 3.5 where id = (select max(id) from web_job)")
    member.call("DELETE", f"/api/runs/{second}")
    use = {
        "runs": 1,
        "working": 0,
        "storage_mb": 2.5,
        "usd_this_month": 3.5,
        "usd_in_all": 43.5,
        "tokens_this_month": 0,
    }
    assert member.call("GET", "/api/account")["use"] == use
    assert "$43.50" in admin.get("/admin/").text
    assert "$3.50</strong> of $5.00" in member.get("/account/").text
    admin.call("PUT", f"{address}/quota", json={"storage_mb": 2})
    assert "your quota is 2 MB" in member.post("/api/runs/demo", json={}).json()["cause"]

    admin.call("PUT", f"{address}/quota", json={"usd": 5})
    member.call("PUT", "/api/account/keys/anthropic", json={"key": "sk-mine"})
    wish = {"question": "Do heavier balls fall faster?", "budget": 1}
    for _ in range(2):
        member.call("POST", "/api/runs", json=wish)
    assert club.sql("select ceiling_usd from web_job order by id desc limit 2") == [(0.5,), (1,)]
    assert "$5.00 for this month are spent" in member.post("/api/runs", json=wish).json()["cause"]


def test_deactivating_a_user_stops_their_runs_and_ends_their_sessions_and_tokens(club):
    admin, (member, address) = club.admin(), newcomer(club)
    member.call("POST", "/api/runs/demo", json={})
    token = bearer(member)
    assert admin.call("PATCH", address, json={"active": False})["use"]["working"] == 0
    assert "deactivated" in submit(club.stranger(), "/login/", username=member.name, password=PASSWORD).text
    assert admin.post(f"{address}/password-link").status_code == 409
    admin.call("PATCH", address, json={"active": True})
    assert member.get("/api/account", headers=token).status_code == 401, "neither session nor token comes back"
    assert submit(member, "/login/", username=member.name, password=PASSWORD).status_code == 302


def test_the_links_of_a_deactivated_user_stay_closed(club, tmp_path):
    member, address = newcomer(club)
    link = member.call("POST", f"/api/runs/{club.adopt(member, tmp_path)}/share")["link"] + "paper/"
    assert club.stranger().get(link).status_code == 200

    for active in (False, True):
        club.admin().call("PATCH", address, json={"active": active})
        assert club.stranger().get(link).status_code == 404


def test_an_admin_cannot_enter_an_account_unseen(club):
    admin, (member, address) = club.admin(), newcomer(club)
    made, used = (f"{words} the admin {admin.name}" for words in ("was made by", "was set with a link from"))

    link = admin.call("POST", f"{address}/password-link")["link"]
    assert made in member.get("/").text

    submit(intruder := club.stranger(), link, **NEW)
    intruder.call("POST", "/api/account/notice")
    assert used not in intruder.get("/").text

    submit(member, "/login/", username=member.name, password=NEW["new_password1"])
    with chromium() as browser:
        (page := open_page(browser, club.url, member)).goto("/")
        assert page.get_by_text(used).is_visible(), "what one session puts away, another still shows"
    assert [each["used"] for each in member.call("GET", "/api/account")["password_links"]] == [True, False]
    assert used in admin.get(f"{address.removeprefix('/api')}/").text


def test_all_runs_come_a_page_at_a_time(club, tmp_path):
    admin = club.admin()
    made = {club.adopt(admin, tmp_path) for _ in range(51)}
    pages = [admin.call("GET", "/api/admin/runs", params={"owner": admin.name, "page": page}) for page in (1, 2)]
    assert [len(page["items"]) for page in pages] == [50, 1]
    assert {run["id"] for page in pages for run in page["items"]} == made
    assert "Page 2 of 2" in admin.get("/admin/runs/?page=2").text


def test_a_body_is_limited_before_it_is_stored(club):
    def send(visitor, size, chunked, **options):
        body = b'{"key": "sk-mine"}'.ljust(size)
        return visitor.put("/api/account/keys/google", content=iter([body]) if chunked else body, **options)

    admin, token = club.admin(), bearer(club.admin())
    for chunked in (False, True):
        assert send(admin, 1_000_000, chunked).status_code == 204
        assert send(club.stranger(), 1_000_000, chunked, headers=token).status_code == 204
        refused = send(admin, 1_000_001, chunked)
        assert (refused.status_code, "over 1 MB" in refused.json()["cause"]) == (413, True)
        for pretence in ({}, {"Authorization": "Bearer lw_none"}, {"Cookie": f"labwright_session={'a' * 32}"}):
            refused = send(club.stranger(), 64_001, chunked, headers=pretence)
            assert (refused.status_code, "at most 64 kB" in refused.json()["cause"]) == (413, True)

    for odd in ({"Cookie": r'labwright_session="abcdefgh\000"'}, {"Content-Type": "text/plain; charset=utf-7"}):
        assert send(admin, 20, False, headers=odd).status_code == 400

    # The answer comes although the body never ends.
    unfinished = [
        "Content-Length: 5000000000\r\n\r\n",
        f"Transfer-Encoding: chunked\r\n\r\nfffffff\r\n{'x' * 1_100_000}",
    ]
    for rest in unfinished:
        with socket.create_connection(("127.0.0.1", int(club.port)), timeout=60) as line:
            head = f"POST /api/runs HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: {token['Authorization']}\r\n"
            line.sendall((head + rest).encode())
            assert line.recv(100).startswith(b"HTTP/1.1 413")


def test_a_start_rotates_keys_clears_what_expired_and_lets_the_operator_back_in(club):
    def restart(*keys, options=()):
        club.stop()
        before = len(club.printed())
        club.variables["ENCRYPTION_KEY"], club.options = ",".join(keys), ["--runs", "0", *options]
        return club.start().printed()[before:]

    def stored(key):
        ((text,),) = club.sql("select encrypted from web_providerkey where provider = 'openai'")
        return Fernet(key).decrypt(text).decode()

    admin, (old, new) = club.admin(), (Fernet.generate_key().decode() for _ in range(2))
    club.sql("delete from web_providerkey")
    for provider in ("openai", "google"):
        admin.call("PUT", f"/api/account/keys/{provider}", json={"key": f" sk-{provider}\n"})
    club.sql("update web_invitation set expires = '2020-01-01' where id = ?", invite(admin)["id"])
    club.sql("insert into django_session values ('expired', '', '2020-01-01')")

    said = restart(old)
    assert "2 encrypted anew under the first ENCRYPTION_KEY, 0 unreadable" in said
    assert (stored(old), "/join/" in said) == ("sk-openai", False)
    assert not club.sql("select 1 from web_invitation where expires < datetime('now')")
    assert not club.sql("select 1 from django_session where session_key = 'expired'")

    lost = Fernet(Fernet.generate_key()).encrypt(b"sk-google").decode()
    club.sql("update web_providerkey set encrypted = ? where provider = 'google'", lost)
    said = restart(new, old, options=["--admin-link"])
    assert "1 encrypted anew under the first ENCRYPTION_KEY, 1 unreadable" in said
    assert stored(new) == "sk-openai"
    assert admin.get("/account/").text.count("It cannot be read") == 1

    admin.cookies.clear()
    assert submit(admin, re.search(rf"for {admin.name} .*(/join/\S+)", said)[1], **NEW).status_code == 302
    assert admin.call("GET", "/api/account")["admin"]
