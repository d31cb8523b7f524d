"""What stands behind a paper's numbers."""

import json
import re

import pytest
from support.command import read_json
from support.hostile_files import hostile_files, write_files

FRAGMENT = {"HX-Request": "true"}


PAGE, API = "/runs/shared-numbers/paper/", "/api/runs/shared-numbers/facts"


@pytest.fixture(scope="module")
def reader(site, member, finished_run):
    """A stranger with a link to a finished run, whose paper.html has lost its panels."""
    run = site.adopt(member, finished_run, share_key="shared-numbers", share_parts="record")
    page = site.folder(run) / "deliverables/paper.html"
    page.write_text(page.read_text(encoding="utf-8").partition("<aside")[0], encoding="utf-8")
    return site.stranger()


def a_mean(reader, kind):
    """The derivation of the first mean loss whose id matches."""
    numbers = (number for number in reader.call("GET", API) if re.fullmatch(kind, number["id"]))
    mean = next(number for number in numbers if any(name.endswith("loss.mean") for name in number["facts"]))
    return reader.call("GET", f"{API}/{mean['id']}")


def test_the_paper_links_to_every_entry(reader):
    linked = set(re.findall(r'href="from/([^/]+)/', reader.get(PAGE).text))
    assert linked == {number["id"] for number in reader.call("GET", API)}


@pytest.mark.parametrize("kind", [r"\d+", r"table-\w+-r\d+-c\d+"], ids=["in the text", "in a table"])
def test_a_mean_leads_to_exactly_its_trials(reader, kind):
    found = a_mean(reader, kind)

    losses = [trial["metrics"]["loss"] for trial in found["trials"]]
    assert sum(losses) / len(losses) == pytest.approx(found["facts"][0]["value"])


def test_a_panel_opens_each_trials_record_log_and_code(reader):
    found = a_mean(reader, r"\d+")

    panel = reader.get(f"{PAGE}from/{found['id']}/", headers=FRAGMENT).text

    assert all(f">{trial['seed']}</td>" in panel for trial in found["trials"])
    assert found["trials"][0]["files"]["code"].endswith("/main.py")
    for name in ("record", "log", "code"):
        assert reader.get(re.search(rf'href="([^"]*)">{name}<', panel)[1]).status_code == 200


def with_provenance(site, member, folder, lineage, index=0):
    entry = {"id": "1", "kind": "number", "text": "0.5", "origin": "A mean", "lineage": index}
    files = {"paper.html": "<main>x</main>", "provenance.json": json.dumps({"entries": [entry], "lineages": [lineage]})}
    write_files(folder / "deliverables", files)
    return site.adopt(member, folder)


def test_upstream_trials_follow_a_numbers_own(site, member, tmp_path):
    run = with_provenance(site, member, tmp_path, {"trials": ["plot-0"], "upstream": ["fit-0"]})

    trials = member.call("GET", f"/api/runs/{run}/facts/1")["trials"]

    assert [(trial["id"], trial["upstream"]) for trial in trials] == [("plot-0", False), ("fit-0", True)]


def test_files_outside_the_run_are_not_listed(site, member, tmp_path):
    run = with_provenance(site, member, tmp_path, {"code": ["code/../../x", "code/a"], "data": ["/x"]})
    assert member.call("GET", f"/api/runs/{run}/facts/1")["files"] == ["code/a"]


def test_damaged_provenance_is_said_to_be_so(site, member, tmp_path):
    run = with_provenance(site, member, tmp_path, {}, index=1)
    assert "provenance.json is missing or damaged" in member.get(f"/runs/{run}/paper/from/1/").text


def test_the_hostile_panels_of_an_older_paper_reach_nothing(site, member, finished_run, tmp_path):
    run = site.adopt(member, write_files(tmp_path, hostile_files("http://127.0.0.1:9")), imported=1)
    folder, base = site.folder(run), f"/runs/{run}/paper/"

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
