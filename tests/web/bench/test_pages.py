"""The board, a run's page and the export, on a server where one user has private and published runs."""

import io
import re
import shutil
import zipfile
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from support.bench_site import make_run
from support.browser import axe_findings, chromium, open_page
from support.command import labwright
from support.model_server import Raw
from support.scoring import picture
from support.website import MODEL

from labwright.core.files import write_text

pytestmark = pytest.mark.xdist_group("bench_pages")

CANARY = "canary-of-what-is-private"
OWNERS_ALONE = [
    *("INSTRUCTIONS.md", "_agent_output.jsonl", "notes.md", "logs/agent.log", "_score.unfinished.json"),
    *("labwright-run/deliverables/reviews.md", "labwright-run/journal/prompt.json", "labwright-run/figure.svg"),
]
LONG_LABEL = "An agent with a long name, as people give them"


@pytest.fixture(scope="module")
def team(site, tmp_path_factory):
    owner, other = site.member(), site.member()
    judge = owner.call("GET", "/api/options")["models"][-1]["name"]

    def add(points, files=None, published=1, row=None, **meta):
        root = make_run(tmp_path_factory.mktemp("run"), points, files, judge, **meta)
        fields = {"title": LONG_LABEL, "task": "Example_000", "agent": "mine", "score": points, "model": ""}
        key = site.adopt(owner, root.parent, kind="bench", published=published, **fields | (row or {}))
        return key, site.folder(key) / root.name

    files = dict.fromkeys(OWNERS_ALONE, CANARY)
    shown, root = add(56.25, files, row={"message": CANARY}, error=CANARY, agent_cmd=CANARY, model="ridge")
    figures = ["report/images/fit.png", f"{root}/report/images/fit.png", "../plots/raw.png"]
    write_text(root / "report/report.md", " ".join(f"![A figure]({link})" for link in figures))
    write_text(root / "code/fit.py", f"open('{root}/data/swings.csv'); open('{site.home}/elsewhere')")
    write_text(
        root / "_agent_output.jsonl", f'{{"name": "{CANARY}", "message": "Out of memory"}}\n\x1b[31mRed\x1b[0m\n'
    )
    for name in ("report/images/fit.png", "plots/raw.png"):
        picture(root / name, (9, 9, 9))
    add(56.25, agent_name=LONG_LABEL, agent_cmd=CANARY, model="lasso", timestamp="20270101_000000")
    add(99, {"report/report.md": CANARY}, published=0, agent_key="secret", agent_name=CANARY)
    add(None, {"report/report.md": CANARY}, row={"status": "running", "stage": "agent"}, status="running")
    yield SimpleNamespace(owner=owner, other=other, shown=shown, judge=judge)
    site.sql("update web_run set published = 0 where kind = 'bench'")


def rows(member, query=""):
    [board] = member.call("GET", f"/api/bench/board{query}")["boards"]
    return [(row["agent"], row["mean"], row["runs"]) for row in board["agents"]]


def test_an_agent_has_one_row_whatever_its_label_was_and_whatever_model_it_printed(team):
    assert rows(team.other) == [(LONG_LABEL, 56.25, 2)]


def test_the_teams_board_leaves_out_ones_own_private_runs(team):
    assert rows(team.owner, "?team=true") == rows(team.other) != rows(team.owner)


def test_another_user_reads_the_results_of_a_published_run_and_nothing_else(team):
    page, api = f"/bench/runs/{team.shown}/", f"/api/bench/runs/{team.shown}"
    listed = [entry["name"] for entry in team.other.call("GET", f"{api}/files")["entries"]]
    assert listed == ["code", "report"]
    addresses = [page, api, f"{api}/output", f"{api}/stream", "/api/bench/runs", "/bench/runs/", f"{page}files/"]
    for route in (f"{api}/file", f"{page}files/", f"{page}files/preview/"):
        addresses += [f"{route}?path={path}" for path in (*OWNERS_ALONE, "_meta.json", "code/../notes.md")]
    assert [address for address in addresses if CANARY in team.other.get(address).text] == []
    assert team.other.get(f"{api}/files?path=labwright-run").status_code == 404
    assert team.other.get(f"{api}/file?path=plots/raw.png").status_code == 200
    assert all(CANARY in team.owner.get(address).text for address in (page, f"{api}/file?path=notes.md"))


def table_of(page):
    return re.search('<table class="ranking">.*?</table>', page, re.DOTALL)[0]


def check_site(files, team, site):
    """`files` maps each path of an exported site to its content."""
    given = sorted(re.sub(r"raw/\w+/", "", name) for name in files if re.match("runs/.*/raw/", name))
    first, second = "runs/Example_000_1/files", "runs/Example_000_1-1/files"
    assert given == [
        f"{second}/report_md.txt",
        *(f"{first}/{name}" for name in ("fit.png", "fit_py.txt", "raw.png", "report_md.txt")),
    ]
    assert {name.partition("/")[0] for name in files} == {
        *("index.html", "board", "runs", "tasks", "static", ".nojekyll", ".labwright-site")
    }
    secrets = [CANARY, str(site.place), team.owner.name, team.shown]
    assert [(name, each) for name, content in files.items() for each in secrets if each.encode() in content] == []
    assert table_of(files["board/index.html"].decode()) == table_of(team.owner.get("/bench/board/?team").text)


def test_the_command_exports_of_a_servers_folder_only_the_published_results(team, site, tmp_path):
    done = labwright("bench", "export", site.home, "--out", out := tmp_path / "site")
    assert done.returncode == 0, done.stderr
    check_site({str(p.relative_to(out)): p.read_bytes() for p in out.rglob("*") if p.is_file()}, team, site)


def test_without_its_database_nothing_of_a_servers_folder_is_exported(team, site, tmp_path):
    shutil.copytree(site.folder(team.shown), tmp_path / "backup/old/users/1/bench" / team.shown)
    refused = labwright("bench", "export", tmp_path / "backup", "--out", tmp_path / "site")
    assert (refused.returncode, (tmp_path / "site").exists()) == (2, False)
    assert "DATABASE_URL" in refused.stderr


def test_in_a_phones_browser(team, site, provider, monkeypatch):
    with chromium() as browser:
        page = open_page(browser, site.url, team.owner, viewport={"width": 390, "height": 800})
        scores_are_in_sight_and_rounded_alike(page)
        an_agent_has_one_row_and_the_frontier_is_the_mean_of_its_table(page)
        all_that_an_agent_printed_is_shown(page, team)
        figures_are_found_however_they_are_linked(page, team)
        the_button_exports_the_published_results_until_one_is_withdrawn(page, team, site)
        monkeypatch.setattr(provider, "respond", lambda _: Raw(401, {"error": {"message": "invalid x-api-key"}}))
        the_judge_stays_chosen_and_its_score_outlasts_one_that_fails(page, team)
        assert page.problems == []


def scores_are_in_sight_and_rounded_alike(page):
    for address in ("/bench/runs/", "/bench/tasks/Example_000/", "/bench/board/"):
        page.goto(address)
        box = page.get_by_role("cell", name="56.3", exact=True).first.bounding_box()
        assert box["x"] + box["width"] < 390, address
        assert not re.search(r"56\.2\b", page.text_content("main")), address


def an_agent_has_one_row_and_the_frontier_is_the_mean_of_its_table(page):
    page.goto("/bench/board/?team")
    expect(page.locator(".ranking").first.locator("tbody tr")).to_have_count(1)
    expect(page.get_by_role("img", name="Their mean is 56.3.")).to_be_visible()
    expect(page.locator("details", has_text="The frontier as a table").locator("td.num")).to_have_text(["56.3"])


def all_that_an_agent_printed_is_shown(page, team):
    page.goto(f"/bench/runs/{team.shown}/")
    expect(page.locator("#output > div")).to_have_text([f"Out of memory (name: {CANARY})", "Red"])


def figures_are_found_however_they_are_linked(page, team):
    for address in ("", "files/?path=report/report.md"):
        page.goto(f"/bench/runs/{team.shown}/{address}")
        widths = page.get_by_alt_text("A figure").evaluate_all("figures => figures.map(each => each.naturalWidth)")
        assert widths == [8, 8, 8], address


def the_button_exports_the_published_results_until_one_is_withdrawn(page, team, site):
    page.goto("/bench/board/")
    page.get_by_role("link", name="export the team's board").click()
    page.get_by_role("button", name="Export as a website").click()
    address = page.get_by_role("link", name="Download the site").get_attribute("href")
    assert axe_findings(page) == []
    with zipfile.ZipFile(io.BytesIO(team.owner.get(address).content)) as archive:
        files = {name.partition("/")[2]: archive.read(name) for name in archive.namelist() if name[-1] != "/"}
    check_site(files, team, site)
    assert team.other.get(address).status_code == 409
    team.owner.call("DELETE", publishing := f"/api/bench/runs/{team.shown}/publish")
    assert "made private" in team.owner.get(address).json()["cause"]
    team.owner.call("POST", publishing)
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("button", name="Export as a website").wait_for()
    assert not list(site.home.glob("web/users/*/bench.export/*"))


def the_judge_stays_chosen_and_its_score_outlasts_one_that_fails(page, team):
    team.owner.call("PUT", "/api/account/keys/anthropic", json={"key": "a-wrong-key"})
    page.goto(f"/bench/runs/{team.shown}/")
    assert page.get_by_label("Judge").input_value() == team.judge != MODEL
    page.get_by_label("Judge").select_option(MODEL)
    page.get_by_role("button", name="Score again").click()
    page.locator(".notice.bad", has_text="The judge failed").get_by_role("link", name="your Account page").wait_for()
    expect(page.locator(".figures")).to_contain_text("56.3")
    expect(page.get_by_label("Judge")).to_have_value(team.judge)
    assert rows(team.other) == [(LONG_LABEL, 56.25, 2)]
