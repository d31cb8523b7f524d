"""Uploads that are large enough to be parsed as they arrive."""

import io
import random
import socket
import zipfile

import pytest
from support.website import until

LARGE = random.Random(0).randbytes(11_000_000)


@pytest.fixture(scope="module")
def member(site):
    member = site.member()
    member.call("PUT", "/api/account/keys/anthropic", json={"key": "sk-test"})
    return member


def arriving(site):
    return list((site.home / "web/uploads").iterdir())


def test_a_large_upload_arrives_whole_and_comes_back_in_the_zip(site, member):
    files = [("data", ("scan.bin", LARGE)), ("data", ("note.txt", b"small"))]
    run = member.call("POST", "/api/runs", data={"question": "Is it noise?"}, files=files)["id"]
    member.call("POST", f"/api/runs/{run}/stop")

    archive = zipfile.ZipFile(io.BytesIO(member.get(f"/api/runs/{run}/archive").content))

    assert [archive.read(f"is_it_noise/inputs/data/{name}") for _, (name, _) in files] == [LARGE, b"small"]
    until(lambda: not arriving(site))


def test_a_large_upload_that_cannot_be_parsed_is_refused(member):
    files = [("data", (f"{number}.txt", b"x")) for number in range(1001)] + [("data", ("scan.bin", LARGE))]
    assert "at most 1,000 files" in member.post("/api/runs", files=files).json()["cause"]


def test_an_upload_that_is_cut_off_leaves_nothing(site, member):
    request = member.build_request("POST", "/api/runs", files={"data": ("scan.bin", LARGE)})
    head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
    with socket.create_connection(("127.0.0.1", int(site.port)), timeout=60) as line:
        line.sendall(f"POST /api/runs HTTP/1.1\r\n{head}\r\n".encode() + request.read()[:5_000_000])
        until(lambda: arriving(site))
    until(lambda: not arriving(site), seconds=30)
