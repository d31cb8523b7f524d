"""Downloads, from servers of our own on loopback."""

import gzip
import socket

import pytest
from support.service_server import Sent, ServiceServer

from labwright.core.settings import Settings
from labwright.literature.fetch import NotFetched, download
from labwright.literature.fulltext import FullTextFetcher
from labwright.literature.sources.work import Work


@pytest.fixture
def server():
    with ServiceServer() as server:
        server.replies["files"] = Sent(b"content")
        yield server


async def fetch(url, folder, trusted=(), seconds=20):
    await download(url, folder / "file", max_mb=0.01, seconds=seconds, trusted=trusted)
    return (folder / "file").read_bytes()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433", "127.1", "[::ffff:127.0.0.1]"])
async def test_loopback_is_refused_however_it_is_spelled(server, tmp_path, host):
    with pytest.raises(NotFetched, match="private network"):
        await fetch(f"{server.url.replace('127.0.0.1', host)}/files/a", tmp_path)

    assert server.requests == []


async def test_a_trusted_server_may_redirect_to_itself_but_not_to_its_neighbour(server, tmp_path):
    server.replies["moved"] = Sent(status=302, headers={"Location": "../files/a"})
    assert await fetch(f"{server.url}/moved/a", tmp_path, [f"{server.url}/api"]) == b"content"

    with ServiceServer() as neighbour:
        server.replies["moved"] = Sent(status=302, headers={"Location": f"{neighbour.url}/files/a"})
        with pytest.raises(NotFetched, match="private network"):
            await fetch(f"{server.url}/moved/a", tmp_path, [server.url])
    assert neighbour.requests == []


async def test_a_name_is_looked_up_once_and_the_connection_goes_to_what_was_found(server, tmp_path, monkeypatch):
    names, look_up = [], socket.getaddrinfo

    def always_loopback(host, *rest, **options):
        names.append(host.decode() if isinstance(host, bytes) else host)
        return look_up("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", always_loopback)
    url = server.url.replace("127.0.0.1", "papers.test")

    assert await fetch(f"{url}/files/a", tmp_path, [url]) == b"content"
    assert names.count("papers.test") == 1
    assert server.requests[0].headers["host"] == url.removeprefix("http://")
    with pytest.raises(NotFetched, match="private network"):
        await fetch(f"{url}/files/a", tmp_path)


@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        (Sent(b"x" * 10_001), "limit of 0.01 MB"),
        (Sent(b"x", headers={"Content-Length": "99999999"}), "limit of 0.01 MB"),
        (Sent(gzip.compress(b"x" * 1_000_000), headers={"Content-Encoding": "gzip"}), "limit of 0.01 MB"),
        (Sent(b"cut", headers={"Content-Length": "100"}), "could not be reached"),
        (Sent(status=403), "answered 403"),
        (Sent(status=302, headers={"Location": "a"}), "without end"),
        (Sent(status=302, headers={"Location": "file:///paper.pdf"}), "not a web address"),
    ],
)
async def test_a_failed_download_names_its_cause_and_leaves_nothing(server, tmp_path, sent, reason):
    server.replies["files"] = sent
    with pytest.raises(NotFetched, match=reason):
        await fetch(f"{server.url}/files/a", tmp_path, [server.url])

    assert list(tmp_path.iterdir()) == []


async def test_a_slow_download_is_given_up(server, tmp_path):
    server.delay = 120
    with pytest.raises(NotFetched, match=r"more than 0\.1 s"):
        await fetch(f"{server.url}/files/a", tmp_path, [server.url], seconds=0.1)


async def test_europe_pmcs_text_serves_when_no_pdf_does(server, tmp_path, monkeypatch):
    monkeypatch.setenv("LABWRIGHT_HOME", str(tmp_path))
    server.replies["europe_pmc"] = Sent(
        "<article><article-title>Rolling downhill</article-title><p>It took <italic>n</italic> steps.</p>"
        "<table><tr><td>12</td><td>10<sup>3</sup></td></tr></table></article>"
    )
    work = Work(title="Rolling downhill", open_access=[f"{server.url}/files/a"], services={"europe_pmc": "PMC1"})

    copy = await FullTextFetcher(Settings(**server.settings)).fetch(work)

    assert [asked.path for asked in server.requests] == ["/a", "/PMC1/fullTextXML"]
    assert " ".join(copy.pages[0].split()) == "Rolling downhill It took n steps. 12 10 3"
