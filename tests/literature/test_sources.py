"""The services' client, against real replies and made-up ones, on loopback."""

import json
from itertools import pairwise

import pytest
from support.service_server import NAMES, Paper, Sent, ServiceServer, recorded

from labwright.core.errors import BadInput
from labwright.core.settings import Settings, load_settings
from labwright.literature.sources.client import Services
from labwright.literature.sources.work import Work

BALL = Paper(
    "Rolling downhill with a heavy ball",
    authors=("Ada Example", "Bo Sample"),
    doi="10.1234/Ball(1)",
    arxiv="2001.00001",
    abstract="Momentum saves steps if a<b and c>d.",
    references=("Plain descent",),
)
PLAIN = Paper("Plain descent", doi="10.1234/plain", retracted=True)
SEED = Work(title="Seed", doi="10.2139/ssrn.2250500")
QUESTIONS = {
    "search": lambda services, among: services.search("any words", 100, among=among),
    "doi": lambda services, among: services.by_doi("10.1234/any", among=among),
    "arxiv": lambda services, among: services.by_arxiv("1605.08386", among=among),
    "attention": lambda services, among: services.by_title("Attention is all you need", among=among),
    "chemistry": lambda services, among: services.by_title(
        "Augmenting large language models with chemistry tools", among=among
    ),
    "references": lambda services, among: services.linked(SEED, "references", among=among),
}
# For each recording: the question, the answer's state, how many works it has, and details of the first.
RECORDINGS = {
    "openalex/work.json": ("doi", "found", 1, {"year": 2006, "venue": "PLoS ONE", "preprint": False}),
    "openalex/work-odd-doi.json": ("doi", "found", 1, {"doi": "10.1890/0012-9658(2006)87[2832:tiopma]2.0.co;2"}),
    "openalex/work-preprint.json": ("doi", "found", 1, {"preprint": True, "doi": "10.1101/097196"}),
    "openalex/work-dataset.json": ("doi", "found", 1, {"venue": None, "open_access": []}),
    "openalex/list-five.json": ("search", "found", 5, {}),
    "openalex/title-search.json": ("chemistry", "found", 1, {"doi": "10.1038/s42256-024-00832-8"}),
    "openalex/not-found.html": ("doi", "absent", 0, {}),
    "crossref/work-with-update.json": ("doi", "found", 1, {"retracted": False, "year": 2012}),
    "crossref/work-with-abstract.json": ("doi", "found", 1, {"retracted": False, "year": 2014}),
    "crossref/search.json": ("search", "found", 2, {}),
    "crossref/search-cursor.json": ("search", "found", 20, {}),
    "crossref/search-empty.json": ("search", "absent", 0, {}),
    "crossref/search-wrong-top-hit.json": ("attention", "absent", 0, {}),
    "crossref/not-found.txt": ("doi", "absent", 0, {}),
    "crossref/bad-parameter.json": ("doi", "failed", 0, {}),
    "crossref/bad-cursor.json": ("search", "failed", 0, {}),
    "arxiv/search-page1.xml": ("search", "found", 10, {}),
    "arxiv/search-page2.xml": ("search", "found", 10, {}),
    "arxiv/lookup.xml": ("arxiv", "found", 1, {"authors": ["Caprice Stanley", "Tobias Windisch"], "year": 2016}),
    "arxiv/lookup-old-id.xml": ("arxiv", "found", 1, {"arxiv": "astro-ph/0601001"}),
    "arxiv/lookup-one-of-two.xml": ("arxiv", "found", 1, {"arxiv": "1707.08567"}),
    "arxiv/lookup-empty.xml": ("arxiv", "absent", 0, {}),
    "arxiv/bad-id.xml": ("arxiv", "failed", 0, {}),
    "semanticscholar/search.json": ("search", "found", 100, {}),
    "semanticscholar/search-empty.json": ("search", "absent", 0, {}),
    "semanticscholar/paper.json": ("doi", "found", 1, {"doi": "10.1016/j.xgen.2025.100814"}),
    "semanticscholar/match.json": ("attention", "found", 1, {"arxiv": "1706.03762", "open_access": []}),
    "semanticscholar/match-none.json": ("attention", "absent", 0, {}),
    "semanticscholar/references-last-page.json": ("references", "found", 4, {}),
    "semanticscholar/not-found.json": ("doi", "absent", 0, {}),
    "semanticscholar/bad-field.json": ("doi", "failed", 0, {}),
    # Labwright sends no batch, so such a reply answers none of its questions.
    "semanticscholar/batch-with-null.json": ("doi", "failed", 0, {}),
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("LABWRIGHT_HOME", str(tmp_path / "home"))
    with ServiceServer([BALL, PLAIN]) as server:
        yield server


def client(server, **changes):
    return Services(Settings(**server.settings | changes))


def states(answers):
    return {answer.service: answer.state for answer in answers}


async def replay(server, shared, name):
    service = name.split("/")[0].replace("semantic", "semantic_")
    server.replies[service] = recorded(shared, name)
    async with client(server) as services:
        (answer,) = await QUESTIONS[RECORDINGS[name][0]](services, [service])
    return answer


def test_no_recording_is_left_out(shared):
    indexes = (shared / "service-replies").glob("*/index.json")
    names = {f"{index.parent.name}/{entry['file']}" for index in indexes for entry in json.loads(index.read_bytes())}
    assert names == set(RECORDINGS)


@pytest.mark.parametrize("name", RECORDINGS)
async def test_a_recorded_reply_is_understood(server, shared, name):
    _, state, count, details = RECORDINGS[name]

    answer = await replay(server, shared, name)

    assert (answer.state, len(answer.works), bool(answer.reason)) == (state, count, state == "failed")
    assert {key: getattr(answer.works[0], key) for key in details} == details


async def test_abstracts_come_as_plain_text(server, shared):
    (marked_up,) = (await replay(server, shared, "crossref/work-with-abstract.json")).works
    (inverted,) = (await replay(server, shared, "openalex/work.json")).works

    assert marked_up.abstract.startswith("Significance The inadequate mechanical properties")
    assert "<" not in marked_up.abstract
    assert "is an autosomal recessive disorder" in inverted.abstract


async def test_every_service_gives_the_same_record(server):
    async with client(server) as services:
        asked = [
            await services.search("heavy ball"),
            await services.by_title("Rolling Downhill with a Heavy Ball."),
            await services.by_doi("https://doi.org/10.1234/BALL(1)"),
            await services.by_arxiv("arXiv:2001.00001v2"),
            await services.by_doi("10.48550/arXiv.2001.00001"),
        ]

    assert [len(answers) for answers in asked] == [6, 6, 5, 4, 4]
    for answer in (answer for answers in asked for answer in answers):
        (work,) = answer.works
        assert (work.title, work.authors, work.year) == (BALL.title, list(BALL.authors), 2020)
        assert (work.abstract, list(work.services)) == (BALL.abstract, [answer.service])


async def test_links_are_followed_both_ways_and_retractions_are_seen(server):
    async with client(server) as services:
        for name in ("openalex", "semantic_scholar", "inspire"):
            ((ball,),) = (answer.works for answer in await services.by_doi(BALL.doi, among=[name]))
            ((plain,),) = (answer.works for answer in await services.linked(ball, "references", among=[name]))
            ((citing,),) = (answer.works for answer in await services.linked(plain, "citations", among=[name]))
            assert (plain.title, citing.title) == (PLAIN.title, BALL.title)
        answers = await services.by_doi(PLAIN.doi)

    assert {a.service for a in answers if a.works[0].retracted} == {"openalex", "crossref", "europe_pmc"}


async def test_pages_are_followed_to_the_limit_or_the_end(server):
    server.papers = [Paper(f"Widget {n}", doi=f"10.1234/{n}", arxiv=f"2001.{n:05}") for n in range(130)]
    async with client(server) as services:
        for limit, expected in ((120, 120), (500, 130)):
            answers = await services.search("widget", limit)
            assert [len({work.title for work in answer.works}) for answer in answers] == [expected] * 6

    assert len(server.requests) == 12


@pytest.mark.parametrize(
    ("service", "sent", "tries", "reason"),
    [
        ("semantic_scholar", Sent(status=429), 3, "too many requests"),
        ("inspire", Sent(status=429, headers={"Retry-After": "3600"}), 1, "too many requests"),
        ("openalex", Sent(status=429, headers={"X-RateLimit-Remaining": "0"}), 1, "daily budget is spent"),
        ("openalex", Sent(status=429, headers={"X-RateLimit-Remaining": "900"}), 3, "too many requests"),
        ("europe_pmc", Sent({"errCode": 500, "errMsg": "Index is down"}), 3, "Index is down"),
        ("semantic_scholar", Sent({"message": "Internal error"}), 3, "could not be read"),
        ("crossref", Sent("<html>Maintenance"), 3, "could not be read"),
        ("arxiv", Sent(status=503), 3, "503"),
        ("arxiv", Sent(status=406), 3, "406, too many requests"),
        ("crossref", Sent(status=406), 1, "answered 406"),
    ],
)
async def test_a_failing_service_is_named_and_the_rest_go_on(server, service, sent, tries, reason):
    server.replies[service] = sent
    async with client(server) as services:
        answers = await services.search("heavy ball")

    assert states(answers) == dict.fromkeys(NAMES, "found") | {service: "failed"}
    assert reason in answers[NAMES.index(service)].reason
    assert len(server.asked(service)) == tries


async def test_an_arxiv_error_inside_a_200_is_no_paper(server, shared):
    server.replies["arxiv"] = Sent(recorded(shared, "arxiv/bad-id.xml").body)
    async with client(server) as services:
        (answer,) = await services.search("heavy ball", among=["arxiv"])

    assert (answer.state, answer.works) == ("failed", [])


async def test_a_silent_service_times_out_and_is_then_left_alone(server):
    server.replies["arxiv"] = Sent(delay=120)
    async with client(server, service_seconds=0.1, services=["arxiv"]) as services:
        answers = [*await services.search("heavy ball"), *await services.search("plain descent")]

    assert [answer.reason for answer in answers] == ["it did not answer within 0.1 s"] * 2
    assert not any("plain" in asked.parameters["search_query"] for asked in server.requests)


async def test_a_passing_failure_is_tried_again_at_the_services_pace(server):
    server.replies["arxiv"] = lambda asked: Sent(status=429) if len(server.requests) == 1 else None
    async with client(server, service_pace=0.05, services=["arxiv"]) as services:
        answers = [await services.search(query) for query in ("heavy", "ball", "rolling", "downhill")]

    assert [states(answer) for answer in answers] == [{"arxiv": "found"}] * 4
    gaps = [later.time - earlier.time for earlier, later in pairwise(server.requests)]
    assert gaps[0] >= 5 * 0.05
    assert sum(gaps) >= (5 + 3 * 3) * 0.05


async def test_answers_are_cached_but_neither_failures_nor_keys(server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENALEX_API_KEY", "secret-one")
    monkeypatch.setenv("SEMANTIC_SCHOLAR_API_KEY", "secret-two")
    server.replies["semantic_scholar"] = Sent("Bad key secret-two", 403)
    for _ in range(2):
        async with client(server) as services:
            answers = [*await services.search("heavy ball"), *await services.by_doi("10.1234/none")]

    assert (len(server.asked("openalex")), len(server.asked("semantic_scholar"))) == (2, 4)
    assert server.asked("openalex")[0].headers["authorization"] == "Bearer secret-one"
    assert server.asked("semantic_scholar")[0].headers["x-api-key"] == "secret-two"
    assert "secret" not in str([answers, server.asked("crossref")])
    assert not any(b"secret" in path.read_bytes() for path in tmp_path.rglob("*.json"))


async def test_a_key_follows_no_redirect_to_another_server(server, monkeypatch):
    monkeypatch.setenv("SEMANTIC_SCHOLAR_API_KEY", "secret")
    with ServiceServer() as other:
        server.replies["semantic_scholar"] = Sent(status=302, headers={"Location": f"{other.url}/files/x"})
        async with client(server, services=["semantic_scholar"]) as services:
            answers = await services.by_doi(BALL.doi)

    assert (states(answers), other.requests) == ({"semantic_scholar": "failed"}, [])


async def test_offline_nobody_is_asked(server):
    async with client(server, offline=True) as services:
        assert (await services.search("heavy ball"), server.requests) == ([], [])


@pytest.mark.parametrize(
    ("name", "value"), [("openalex_url", "http://127.0.0.1/?api_key=1"), ("arxiv_url", "here"), ("services", "scopus")]
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(BadInput, match=name):
        load_settings({name: value})
