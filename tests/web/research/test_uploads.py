"""What users send: the new-run form, its files, and archives of runs."""

import gzip
import io
import json
import stat
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.command import read_json
from support.model_server import KEY
from support.study import QUESTION, write_pdf

from labwright.core.files import hash_files

STATE = {"format_version": 1, "kind": "experiment", "question": "Is it <b>so</b>?", "status": "done"}


def zipped(files, links=None):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
        for name, target in (links or {}).items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFLNK | 0o777) << 16
            archive.writestr(entry, str(target))
    return content.getvalue()


def header(name, **fields):
    """A tar.gz that ends after its first header."""
    entry = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(entry, field, value)
    return gzip.compress(entry.tobuf(tarfile.GNU_FORMAT))


def run_with(**changes):
    return zipped({"run.json": json.dumps(STATE | changes)})


def send(member, archive):
    return member.post("/api/runs/import", files={"archive": ("run.zip", archive)})


def files_of(site, member):
    ((number,),) = site.sql("select id from web_user where username = ?", member.name)
    return [path for path in (site.home / "web/users" / str(number)).rglob("*") if path.name != "research"]


@pytest.fixture(scope="module")
def refused(site):
    """A user of whom nothing is ever accepted."""
    member = site.member()
    member.call("PUT", "/api/account/keys/anthropic", json={"key": KEY})
    site.sql("update web_user set quota_storage_mb = 2 where username = ?", member.name)
    return member


@pytest.mark.parametrize(
    ("fields", "files", "cause"),
    [
        *[({name: "x"}, [], f"{name}: Extra") for name in ("sandbox", "model_url", "profile", "config", "out", "task")],
        ({"question": " "}, [], "no question"),
        ({"field": "."}, [], "no field '.'"),
        ({"model": "acp:claude"}, [], "does not offer"),
        ({"data": "labwright.toml"}, [], "no path"),
        ({"budget": "nan"}, [], "budget"),
        ({}, [("skills", ("a.md", b"x"))], "No file is taken"),
        ({}, [("data", ("a.csv", b"1")), ("data", ("b/a.csv", b"2"))], "both named a.csv"),
        ({}, [("data", ("é" * 200, b"1"))], "too long"),
        ({}, [("data", ("big", bytes(3_000_000)))], "quota"),
        ({}, [("code", ("main.py", b"print(1)"))], "no zip"),
        ({}, [("code", ("c.zip", zipped({"../x.py": "1"})))], "leads out"),
        ({}, [("code", ("c.zip", zipped({"a.txt": "7"}, {"b.txt": "a.txt"})))], "holds the link 'b.txt'"),
        ({}, [("data", ("kaggle.json", b"{}"))], "is a credential"),
        ({}, [("data", ("a", b"1")), ("code", ("c.zip", zipped({"m.py": "", "data/a": "2"})))], "both be data/a"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_run_leaves_nothing(site, refused, fields, files, cause):
    reply = refused.post("/api/runs", data={"question": QUESTION} | fields, files=files)

    assert reply.is_client_error
    assert cause in reply.json()["cause"]
    assert str(site.place) not in reply.text
    assert "labwright run" not in reply.text
    assert (refused.call("GET", "/api/runs")["count"], files_of(site, refused)) == (0, [])


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (b"", "no zip"),
        (run_with()[:-30], "damaged"),
        (zipped({"a/run.json": "{}", "b/run.json": "{}"}), "not one run"),
        (zipped({"run.json": "[" * 100_000}), "damaged"),
        (zipped({"run.json": "{}", "a": "", "a/b": ""}), "both named"),
        (zipped({"run.json": "{}", "zeros": bytes(3_000_000)}), "quota"),
        (zipped({"..\\run.json": "{}"}), "leads out"),
        (zipped({}, {"run.json": "../run.json"}), "no file"),
        (run_with(format_version=99), "format version 99"),
        (run_with(spend={"model_calls": -1}), "impossible"),
        (run_with(inputs={"\ud800": ""}), "half of a character"),
        (header("big", size=10**11), "limits"),
        (header("name", type=tarfile.XHDTYPE, size=10**10), "damaged"),
        (header("holes", type=tarfile.GNUTYPE_SPARSE), "sparse"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_import_leaves_nothing(site, refused, archive, cause):
    reply = send(refused, archive)

    assert reply.is_client_error
    assert cause in reply.json()["cause"]
    assert str(site.place) not in reply.text
    assert (refused.call("GET", "/api/runs")["count"], files_of(site, refused)) == (0, [])


def test_uploads_become_inputs_and_reach_no_file_of_the_server(site, provider, monkeypatch, tmp_path):
    study, selection = provider.respond, {"kept": [{"key": "ball", "reason": "It fits."}], "excluded": []}
    monkeypatch.setattr(provider, "respond", lambda asked: selection if '"excluded": {' in asked.text else study(asked))
    me, private = site.member(), tmp_path / "private.txt"
    private.write_text("The server's own words.", encoding="utf-8")
    me.call("PUT", "/api/account/keys/anthropic", json={"key": KEY})
    code = {"my code/main.py": "print(1)", "my code/data/b.csv": "b", "my code/.env": "", "__MACOSX/my code/._a": ""}
    files = [
        ("data", ("../Größe (1).csv", b"a")),
        ("papers", ("ball.pdf", write_pdf(tmp_path / "ball.pdf").read_bytes())),
        (
            "papers",
            (
                "refs.bib",
                f"@article{{ball, title={{Rolling downhill}}, journal={{Slopes}}, file={{{private}}}}}".encode(),
            ),
        ),
        ("code", ("code.zip", zipped(code, {"my code/link.py": private}))),
    ]
    run = me.call("POST", "/api/runs", data={"question": QUESTION, "field": "ml"}, files=files)
    me.at_rest(address := f"/api/runs/{run['id']}")
    details, folder = me.call("GET", f"{address}/details"), site.folder(run["id"])

    assert details["inputs"] == [
        "code/main.py",
        "data/Größe (1).csv",
        "data/b.csv",
        "papers/ball.pdf",
        "papers/refs.bib",
    ]
    assert details["settings"]["profile"] == "ml"
    assert sorted(read_json(folder / "left_out.json").values()) == [["code/.env"], ["code/link.py"]]
    assert "Slopes" in json.dumps(read_json(folder / "stage-05/output.json"))
    assert not [path for path in folder.rglob("*") if path.is_file() and b"own words" in path.read_bytes()]


def test_a_member_without_runs_is_welcomed(site):
    assert "Welcome" in site.member().get("/").text


@pytest.fixture
def imported(site, finished_run):
    """A new member, and the run that they imported from an archive with links and a pipe in it."""
    me = site.member()
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz", compresslevel=1) as archive:
        archive.add(finished_run, "runs/my study")
        for kind, name in ((tarfile.SYMTYPE, "link"), (tarfile.FIFOTYPE, "pipe"), (tarfile.LNKTYPE, "twin")):
            entry = tarfile.TarInfo(f"runs/my study/{name}")
            entry.type, entry.linkname = kind, "runs/my study/run.json"
            archive.addfile(entry)
    return me, send(me, content.getvalue()).json()


def test_an_imported_run_has_its_files_and_is_read_only_and_free(site, finished_run, imported):
    me, run = imported
    address, folder, original = f"/api/runs/{run['id']}", site.folder(run["id"]), hash_files(finished_run)

    assert hash_files(folder) == original | {"twin": original["run.json"]}
    assert not {"link", "pipe"} & {path.name for path in folder.iterdir()}
    assert (run["status"], run["imported"], run["title"]) == ("done", True, QUESTION)
    assert run["cost_usd"] == read_json(finished_run / "run.json")["spend"]["priced_usd"] > 0
    assert not site.sql("select 1 from web_job join web_user on owner_id = web_user.id where username = ?", me.name)
    for action, body in {"resume": {}, "approve": {}, "guide": {"text": "x"}, "revise": {"feedback": "x"}}.items():
        assert "imported" in me.post(f"{address}/{action}", json=body).json()["cause"]


def test_an_imported_run_can_be_shared_and_deleted(site, imported):
    (me, run), stranger = imported, site.stranger()
    address = f"/api/runs/{run['id']}"
    link = me.call("POST", f"{address}/share")["link"]
    shared = f"/api/runs/{link.split('/')[-2]}"
    assert link in me.get(f"/runs/{run['id']}/manage/").text
    assert run["id"] not in json.dumps(stranger.call("GET", shared))
    assert me.delete(shared).status_code == 403
    me.call("DELETE", f"{address}/share")
    assert stranger.get(shared).status_code == 404
    me.call("DELETE", address)
    assert files_of(site, me) == []


def test_imports_at_once_cannot_each_fit_into_the_quota(site):
    me = site.member()
    site.sql("update web_user set quota_storage_mb = 3 where username = ?", me.name)
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(send, [me] * 4, [zipped({"run.json": json.dumps(STATE), "big": bytes(2_000_000)})] * 4)
    assert sorted(reply.status_code for reply in replies) == [201, 409, 409, 409]


def test_imported_runs_are_never_running_and_are_listed_in_pages(site):
    me = site.member()
    for _ in range(27):
        assert send(me, run_with(status="running")).json()["status"] == "interrupted"
    assert me.get("/?page=2").text.count("Is it &lt;b&gt;so&lt;/b&gt;?") == 2


def test_too_many_files_are_refused_in_the_apis_own_form(site):
    reply = site.member().post("/api/runs", files=[("data", (f"{number}.csv", b"1")) for number in range(1001)])
    assert (reply.status_code, reply.json()["cause"]) == (400, "A request takes at most 1,000 files.")


def test_an_imported_run_keeps_no_list_of_data_outside_it(site):
    files = {"run.json": json.dumps(STATE), "inputs/large_data.json": "{}", "versions/1/inputs/large_data.json": "{}"}
    run = send(site.member(), zipped(files)).json()

    assert not list(site.folder(run["id"]).rglob("large_data.json"))
