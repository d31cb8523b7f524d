"""The Paper tab, and the sources that a paper cites."""

import html
import json
import re

import pytest
from support.hostile_files import hostile_files, write_files
from support.study import QUOTE

FRAGMENT = {"HX-Request": "true"}
SHARED = "/runs/shared-paper/paper/"


def links(page, kind):
    return [html.unescape(link) for link in re.findall(rf'href="({kind}/[^"]*)"', page)]


@pytest.fixture(scope="module")
def shared(site, member, finished_run):
    """The id of a finished run that is shared as `shared-paper`."""
    return site.adopt(member, finished_run, share_key="shared-paper")


def test_a_shared_paper_shows_neither_the_runs_id_nor_its_controls(site, member, shared):
    page = site.stranger().get(SHARED).text

    assert page.count("<h1") == 1
    assert shared not in page
    assert "/revise" not in page
    assert "/revise" in member.get(f"/runs/{shared}/paper/").text


@pytest.mark.usefixtures("shared")
def test_a_shared_paper_has_its_figure_and_its_pdf(site, finished_run):
    reader = site.stranger()
    page = reader.get(SHARED).text

    [image] = map(reader.get, re.findall(r'<img src="([^"]*)"', page))
    assert image.headers["content-type"] == "image/svg+xml"
    assert image.content == (finished_run / "deliverables/charts/figure_1_main_loss.svg").read_bytes()
    pdf = html.unescape(re.search(r'href="([^"]*)" download>Download PDF', page)[1])
    assert reader.get(pdf).content == (finished_run / "deliverables/paper.pdf").read_bytes()


@pytest.mark.usefixtures("shared")
def test_a_citation_leads_to_its_passage(site):
    reader = site.stranger()

    source = reader.get(SHARED + links(reader.get(SHARED).text, "source")[0], headers=FRAGMENT).text

    assert "momentum saves steps [1]" in source
    assert QUOTE in source
    assert reader.call("GET", "/api/runs/shared-paper/sources")[0]["passages"][0]["support"] == "passed"


def test_each_mention_of_a_source_shows_its_own_passage(site, member, tmp_path):
    verdicts = [{"source": "b", "sentence": "S", "support": "passed", "quote": f"quote {n}"} for n in (1, 2)]
    files = {
        "paper.html": '<main><p><a href="#ref-2">2</a></p><p><b><a href="#ref-2">2</a></b></p></main>',
        "references.bib": "@misc{a,\n}\n@misc{b,\n}\n",
        "facts.json": json.dumps({"sources": {key: {"key": key, "title": f"Title {key}"} for key in "ab"}}),
        "verification_report.json": json.dumps({"citations": verdicts}),
    }
    write_files(tmp_path / "deliverables", files)
    base = f"/runs/{site.adopt(member, tmp_path)}/paper/"

    panels = [member.get(base + link).text.partition("Cited in")[0] for link in links(member.get(base).text, "source")]

    assert [re.findall(r"Title \w|quote \d", panel) for panel in panels] == [["Title b", f"quote {n}"] for n in (1, 2)]


@pytest.fixture
def hostile(site, member, tmp_path):
    return site.adopt(member, write_files(tmp_path, hostile_files("http://127.0.0.1:9")), imported=1)


def test_a_hostile_paper_reaches_nothing(member, hostile):
    shown = member.call("GET", f"/api/runs/{hostile}/paper")["html"]
    assert "Bait" in shown
    assert re.findall(r' (?:src|href)="([^"]*)"', shown) == [f"/api/runs/{hostile}/file?path=deliverables/x"]
    assert set(re.findall(r' ([\w-]+)="', shown)) == {"class", "src", "rel"}
    assert "/revise" not in member.get(f"/runs/{hostile}/paper/").text


@pytest.mark.parametrize("tab", ["paper", "versions"])
def test_a_damaged_paper_is_said_to_be_so(site, member, hostile, tab):
    write_files(site.folder(hostile) / "deliverables", {"paper.html": "<main>cut off"})
    assert "paper.html is damaged" in member.get(f"/runs/{hostile}/{tab}/").text


@pytest.mark.parametrize("address", ["paper/?version=9", "paper/?version=x", "paper/source/1/", "versions/?old=-1"])
def test_a_version_or_source_that_is_not_there_is_refused(member, hostile, address):
    assert member.get(f"/runs/{hostile}/{address}").status_code in (400, 404)


def test_a_paper_that_awaits_approval_leads_to_the_decision(site, member, tmp_path):
    run = site.adopt(member, tmp_path, status="paused", waiting=1, stage="quality_gate")
    page = member.get(f"/runs/{run}/paper/").text
    assert "The paper is written, and waits for your decision" in page
    assert f'href="/runs/{run}/">Read and decide' in page


def test_the_papers_title_heads_its_pages_as_text(site, member, tmp_path):
    paper = "<main><h1>Feed &lt;b&gt; and <em>weight</em></h1></main>"
    run = site.adopt(member, write_files(tmp_path, {"deliverables/paper.html": paper}))
    assert "<h1>Feed &lt;b&gt; and weight</h1>" in member.get(f"/runs/{run}/files/").text


def test_a_run_without_a_paper_shows_its_report_or_says_so(site, member, tmp_path):
    early = site.adopt(member, tmp_path, status="paused")
    assert "There is no paper yet" in member.get(f"/runs/{early}/paper/").text
    site.folder(early).rmdir()
    for tab in ("paper", "files", "versions"):
        assert 'class="empty"' in member.get(f"/runs/{early}/{tab}/").text

    run = site.adopt(member, write_files(tmp_path, {"deliverables/report.md": "# Report\n![a](a.png)"}), imported=1)
    assert f'<img src="/api/runs/{run}/file?path=deliverables/a.png"' in member.get(f"/runs/{run}/paper/").text
