"""The paper, what stands behind its numbers and citations, and its versions."""

import html
import json
import re
import shutil

import pytest
from support.command import read_json
from support.hostile_files import hostile_files, png, write_files
from support.study import QUOTE

FRAGMENT = {"HX-Request": "true"}


@pytest.fixture(scope="module")
def member(site):
    return site.member()


def links(page, kind):
    return [html.unescape(link) for link in re.findall(rf'href="({kind}/[^"]*)"', page)]


def test_numbers_lead_to_their_trials_and_citations_to_their_passages(site, member, finished_run):
    run = site.adopt(member, finished_run, share_key="shared-paper")
    reader, base = site.stranger(), "/runs/shared-paper/paper/"

    page = reader.get(base).text
    assert page.count("<h1") == 1
    assert run not in page
    assert "/revise" not in page
    assert "/revise" in member.get(f"/runs/{run}/paper/").text
    [image] = map(reader.get, re.findall(r'<img src="([^"]*)"', page))
    assert image.headers["content-type"] == "image/svg+xml"
    assert image.content == (finished_run / "deliverables/charts/figure_1_main_loss.svg").read_bytes()
    pdf = html.unescape(re.search(r'href="([^"]*)" download>Download PDF', page)[1])
    assert reader.get(pdf).content == (finished_run / "deliverables/paper.pdf").read_bytes()

    numbers = reader.call("GET", "/api/runs/shared-paper/facts")
    assert {link.split("/")[1] for link in links(page, "from")} == {number["id"] for number in numbers}
    mean = next(number for number in numbers if any(name.endswith("loss.mean") for name in number["facts"]))
    found = reader.call("GET", f"/api/runs/shared-paper/facts/{mean['id']}")
    losses = [trial["metrics"]["loss"] for trial in found["trials"]]
    assert sum(losses) / len(losses) == pytest.approx(found["facts"][0]["value"])
    panel = reader.get(f"{base}from/{mean['id']}/", headers=FRAGMENT).text
    assert all(f">{trial['seed']}</td>" in panel for trial in found["trials"])
    assert found["trials"][0]["files"]["code"].endswith("/main.py")
    for name in ("record", "log", "code"):
        assert reader.get(re.search(rf'href="([^"]*)">{name}<', panel)[1]).status_code == 200

    source = reader.get(base + links(page, "source")[0], headers=FRAGMENT).text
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


def test_a_hostile_or_damaged_paper_reaches_nothing_and_says_what_is_wrong(site, member, finished_run, tmp_path):
    run = site.adopt(member, write_files(tmp_path, hostile_files("http://127.0.0.1:9")), imported=1)
    folder, base = site.folder(run), f"/runs/{run}/paper/"

    shown = member.call("GET", f"/api/runs/{run}/paper")["html"]
    assert "Bait" in shown
    assert re.findall(r' (?:src|href)="([^"]*)"', shown) == [f"/api/runs/{run}/file?path=deliverables/x"]
    assert set(re.findall(r' ([\w-]+)="', shown)) == {"class", "src", "rel"}
    assert "/revise" not in member.get(base).text

    record = read_json(next(finished_run.glob("trials/*/record.json"))) | {"condition": "CANARY"}
    outside = write_files(folder.parent / "outside", {"record.json": json.dumps(record)})
    names = ["../../outside", str(outside), "door", *(f"t{number}" for number in range(300))]
    trials = "".join(f'<a href="../trials/x/record.json">{name}</a>' for name in names)
    panel = f'<aside class="panel" id="from-1"><h2>&lt;script&gt;</h2><p>{outside}/record.json</p>'
    panel += f'<li><code>f</code><a href="../code/../../outside/">c</a>{trials}</aside>'
    facts = {"facts": {"f": {"name": "f", "value": "<script>", "trials": names, "source": "../../outside"}}}
    write_files(folder / "deliverables", {"paper.html": f"<main>x</main>{panel}", "facts.json": json.dumps(facts)})
    write_files(folder, {"trials/t0/record.json": json.dumps(record | {"condition": "<script>", "code": "../.."})})
    (folder / "trials/door").symlink_to(outside)

    found = member.call("GET", f"/api/runs/{run}/facts/1")
    assert (found["total"], len(found["trials"]), found["next"], found["files"]) == (303, 40, 40, [])
    assert [trial["status"] for trial in found["trials"][:4]] == ["unreadable"] * 3 + ["ok"]
    assert not re.search("CANARY|<script", member.get(f"{base}from/1/", headers=FRAGMENT).text)

    write_files(folder / "deliverables", {"facts.json": "[", "paper.html": f"<main>x</main>{panel} "})
    assert "facts.json is missing or damaged" in member.get(f"{base}from/1/").text
    write_files(folder / "deliverables", {"paper.html": "<main>cut off"})
    for tab in (base, f"/runs/{run}/versions/"):
        assert "paper.html is damaged" in member.get(tab).text
    for address in (f"{base}?version=9", f"{base}?version=x", f"{base}source/1/", f"/runs/{run}/versions/?old=-1"):
        assert member.get(address).status_code in (400, 404)


def test_a_run_without_a_paper_shows_its_report_or_says_so(site, member, tmp_path):
    early = site.adopt(member, tmp_path, status="paused")
    assert "There is no paper yet" in member.get(f"/runs/{early}/paper/").text
    site.folder(early).rmdir()
    for tab in ("paper", "files", "versions"):
        assert 'class="empty"' in member.get(f"/runs/{early}/{tab}/").text

    run = site.adopt(member, write_files(tmp_path, {"deliverables/report.md": "# Report\n![a](a.png)"}), imported=1)
    assert f'<img src="/api/runs/{run}/file?path=deliverables/a.png"' in member.get(f"/runs/{run}/paper/").text


def test_any_two_versions_stand_side_by_side(site, member, tmp_path):
    def version(folder, words, colour, more=""):
        figures = '<figure><img src="same.png"></figure><figure><img src="plot.png"></figure>'
        page = f"<main><p>Kept.</p><p>The loss was {words} in all runs.</p>{more}{figures}</main>"
        files = {"paper.html": page, "same.png": png(), "plot.png": png(colour), "paper.pdf": "%PDF"}
        write_files(tmp_path / folder, files)

    version("versions/1/deliverables", "high", "red", "<p>An aside that goes.</p>")
    version("versions/2/deliverables", "middling", "red")
    version("deliverables", "<math><mi>x</mi></math> lower", "blue")
    write_files(tmp_path, {"versions/2/feedback/001-a.txt": "Be exact.", "deliverables/response.md": "We now are."})
    run = site.adopt(member, tmp_path)

    rows = member.call("GET", f"/api/runs/{run}/difference?old=1&new=3")
    assert [row["changed"] for row in rows] == [False, True, True, False, True]
    assert rows[1]["old"] == "<p>The loss was <del>high </del>in all runs.</p>"
    assert rows[1]["new"] == "<p>The loss was <ins><math><mi>x</mi></math></ins> <ins>lower </ins>in all runs.</p>"
    assert (rows[2]["old"], rows[2]["new"]) == ("<p><del>An aside that goes.</del></p>", "")
    assert "<ins><img" in rows[4]["new"]
    page = member.get(f"/runs/{run}/versions/").text
    assert all(words in page for words in ("<del>middling", "Be exact.", "We now are."))
    assert page.count("paper.pdf&amp;download=true") == 3

    shutil.rmtree(site.folder(run) / "deliverables")
    assert [each["number"] for each in member.call("GET", f"/api/runs/{run}/versions")] == [1, 2]
    assert "Version 3 is not written yet" in member.get(f"/runs/{run}/paper/").text
