"""What a shared link gives, by default and by choice, on every route."""

import io
import re
import shutil
import zipfile
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from support.browser import axe_findings, chromium, open_page
from support.command import read_json
from support.hostile_files import write_files

from labwright.core.files import write_json

pytestmark = pytest.mark.xdist_group("sharing")

PLANTED = {
    "hidden": [".env", "inputs/code/.netrc", "inputs/code/.git/config", "deliverables/code/.secret/keys.py"],
    "data": [
        *("inputs/data/patients.csv", "inputs/blinding/shown/patients.csv", "deliverables/code/patients.csv"),
        *("{trial}/log.txt", "{trial}/outputs/rows.csv", "inputs/code/given.py", "inputs/code/lib/a.py"),
        *("{trial}/results.json", "deliverables/results_table.csv"),
    ],
    "code": ["deliverables/code/given.py", "{code}/lib/a.py", "{code}/renamed.py"],
    "reviews": ["deliverables/reviews.md", "deliverables/response.md", "versions/1/feedback/referee.md"],
    "versions": ["versions/1/deliverables/paper_final.md", "deliverables/difference.html"],
    "record": [
        *("logs/agent_prompts.txt", "stage-01/goal.md", "questions/1/answer.md", "knowledge.json"),
        *("versions/1/inputs/data/old.csv", "versions/1/run.json", "deliverables/notes to self.md"),
        *("trials/a-pilot/results.json", "deliverables/changes.md"),
    ],
}


@pytest.fixture(scope="module")
def study(site, finished_run):
    """A revised run with a canary in each kind of file, which names the part that should give it."""
    owner = site.member()
    run = site.adopt(owner, finished_run, message="CANARY-record", priced_usd=12.34, budget_usd=56.78)
    folder = site.folder(run)
    lineage = read_json(folder / "deliverables/provenance.json")["lineages"][0]
    trial, code = f"trials/{lineage['trials'][0]}", lineage["code"][0]
    shutil.copytree(folder / "deliverables", old := folder / "versions/1/deliverables")
    page = (old / "paper.html").read_text(encoding="utf-8").replace("</main>", "<p>CANARY-versions</p></main>")
    files = {name.format(trial=trial, code=code): f"CANARY-{part}" for part, names in PLANTED.items() for name in names}
    write_files(folder, files | {"versions/1/deliverables/paper.html": page})
    record = read_json(folder / trial / "record.json")
    record["results"]["metrics"]["CANARY-data"] = 1  # such as one patient's value, which the paper does not print
    write_json(folder / trial / "record.json", record | {"reason": f"CANARY-record in {folder}"})
    state = read_json(folder / "run.json")
    write_json(folder / "run.json", state | {"settings": state["settings"] | {"project": str(folder)}})
    return SimpleNamespace(site=site, owner=owner, run=run, paths=[*files, "run.json", f"{trial}/record.json"])


def share(study, *parts):
    link = study.owner.call("POST", f"/api/runs/{study.run}/share", json=dict.fromkeys(parts, True))["link"]
    return link.split("/")[-2]


def zipped(visitor, key):
    archive = zipfile.ZipFile(io.BytesIO(visitor.get(f"/api/runs/{key}/archive").content))
    return {name.partition("/")[2]: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def listed(visitor, key, folder=""):
    for entry in visitor.call("GET", f"/api/runs/{key}/files", params={"path": folder})["entries"]:
        yield from listed(visitor, key, entry["path"]) if entry["type"] == "folder" else [entry["path"]]


def all_that_is_sent(study, key):
    visitor, page, api = study.site.stranger(), f"/runs/{key}/", f"/api/runs/{key}"
    reads = ("", "/paper", "/paper?version=1", "/facts", "/sources", "/versions", "/difference?old=1&new=2")
    addresses = [api + each for each in (*reads, "/events", "/stream", "/progress")]
    addresses += [f"{api}/{name}" for name in ("changes", "verification", "comments", "questions", "facts/figure-1")]
    addresses += [page + each for each in ("", "timeline/", "paper/", "paper/?version=1", "versions/", "files/")]
    for number in visitor.call("GET", f"{api}/facts")[:3]:
        addresses += [f"{api}/facts/{number['id']}", f"{page}paper/from/{number['id']}/"]
    addresses += [f"{api}/file?path={path}" for path in study.paths]
    addresses += [
        f"{page}files/preview/?path={path}" for path in study.paths if path.endswith((".txt", ".csv", ".env"))
    ]
    sent = [visitor.get(address).content for address in addresses]
    return b"\n".join([*sent, *zipped(visitor, key).values()]).decode(errors="replace")


def test_a_default_link_gives_these_files(study):
    key, visitor = share(study), study.site.stranger()

    files = sorted(zipped(visitor, key))

    assert {re.sub(r"^(trials|code)/[^/]+", r"\1/*", name) for name in files} == {
        *(f"deliverables/paper{ending}" for ending in (".pdf", ".html", ".tex", "_final.md")),
        "deliverables/references.bib",
        *(f"deliverables/{name}.json" for name in ("provenance", "verification_report")),
        *(f"deliverables/charts/figure_1_main_loss.{suffix}" for suffix in ("pdf", "png", "svg")),
        "trials/*/trial.json",
    }
    assert sorted(listed(visitor, key)) == files
    assert sorted(study.owner.call("GET", f"/api/runs/{study.run}/share")["files"]) == files


def test_a_default_link_gives_no_canary_spend_or_path_of_the_server(study):
    sent = all_that_is_sent(study, share(study))

    assert "The mean loss is" in sent
    assert re.findall(rf"CANARY-\w+|12\.34\b|56\.78\b|{re.escape(str(study.site.home))}|{study.run}", sent) == []


@pytest.mark.parametrize("part", ["versions", "reviews", "code", "data", "record"])
def test_a_choice_adds_its_part_and_never_a_hidden_file(study, part):
    found = set(re.findall(r"CANARY-(\w+)", all_that_is_sent(study, share(study, part))))

    assert found == {"record": PLANTED.keys() - {"hidden"}, "data": {"data", "code"}}.get(part, {part})


def test_the_default_link_of_a_study_without_data_offers_all_values_and_nothing_that_is_closed(site, finished_run):
    key, visitor = "no-data", site.stranger()
    site.adopt(site.member(), finished_run, share_key=key)
    number = next(each["id"] for each in visitor.call("GET", f"/api/runs/{key}/facts") if each["trials"])
    pages = (f"/runs/{key}/", f"/runs/{key}/paper/from/{number}/")
    offered = " ".join(visitor.get(page, follow_redirects=True).text for page in pages)

    links = {link.replace("&amp;", "&") for link in re.findall(rf'href="([^"]*/runs/{key}/[^"]*)"', offered)}

    assert any(link.endswith("/results.json") for link in links)
    assert "deliverables/code/main.py" in zipped(visitor, key)
    assert [link for link in links if visitor.get(link).status_code != 200] == []


def test_a_stream_ends_when_the_record_is_no_longer_shared(site, finished_run):
    owner = site.member()
    run = site.adopt(owner, finished_run, status="paused", share_key="while-it-lasts", share_parts="record")
    with site.stranger().stream("GET", "/api/runs/while-it-lasts/stream?format=html") as stream:
        lines = stream.iter_lines()
        assert any(line == "event: status" for line in lines)
        owner.call("POST", f"/api/runs/{run}/share", json={})
        assert "event: end" not in list(lines)


def test_the_owner_sees_what_a_link_gives_before_making_it(study):
    study.owner.call("DELETE", f"/api/runs/{study.run}/share")
    with chromium() as browser:
        page = open_page(browser, study.site.url, study.owner)
        page.goto(f"/runs/{study.run}/manage/")
        files = page.get_by_role("list", name="Shared files")
        page.get_by_text("The files that this gives").click()
        expect(files).to_contain_text("paper.pdf")
        expect(files).not_to_contain_text("referee.md")
        page.get_by_label("Reviews and responses").check()
        expect(files).to_contain_text("referee.md")
        assert study.owner.call("GET", f"/api/runs/{study.run}/details")["link"] is None

        page.get_by_role("button", name="Make a read-only link").click()
        page.get_by_role("link", name="See it as a reader").click()
        expect(page.get_by_role("article")).to_contain_text("The mean loss is")
        expect(page.get_by_role("navigation", name="This run").get_by_role("link")).to_have_text(["Paper", "Files"])
        page.go_back()
        expect(page.get_by_label("Reviews and responses")).to_be_checked()
        assert (axe_findings(page), page.problems) == ([], [])
    assert study.owner.call("GET", f"/api/runs/{study.run}/details")["parts"] == ["paper", "reviews"]
