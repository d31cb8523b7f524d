import os
import re
import shutil
from contextlib import chdir
from html import unescape
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urljoin, urlsplit

import pytest
from support.command import labwright
from support.scoring import make_task, make_workspace, picture

from labwright.core.files import read_text, write_json, write_text

HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(1)>"
KEY = "a-key-that-the-agent-printed"


pytestmark = pytest.mark.xdist_group("bench_export")


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """The site of three hostile workspaces: its folder, its texts by path, and what the command printed."""
    place = tmp_path_factory.mktemp("export")
    with chdir(place):
        make_hostile_workspaces(place)
    done = labwright("bench", "export", "workspaces", "--out", "site", variables={"SOME_API_KEY": KEY}, cwd=place)
    assert done.returncode == 0, done.stderr
    site = place / "site"
    texts = {path: read_text(path) for path in site.rglob("*") if path.is_file() and "static" not in path.parts}
    return SimpleNamespace(site=site, texts=texts, printed=done.stderr)


def make_hostile_workspaces(tmp_path):
    write_text(make_task() / "data/kettle.csv", "minute,degrees\n0,97.5\n")
    make_workspace("four", agent_name="Busy", status="running")
    here = str(tmp_path / "workspaces/one")
    files = {
        "report/report.md": f"# Cooling\n\n{HOSTILE}\n\n![a](images/a.png) ![b](b.svg) ![c](https://example.org/c.png)"
        f" ![top](report/images/a.png) ![whole]({here}/report/images/a.png)"
        " [the data](../data/kettle.csv) [too large](../outputs/huge.txt)",
        "data/kettle.csv": "minute,degrees\n0,97.5\n",
        "report/b.svg": f'<svg xmlns="http://www.w3.org/2000/svg">{HOSTILE}</svg>',
        "outputs/page.html": HOSTILE,
        "outputs/huge.txt": "0" * 5_000_001,
        f"outputs/{'deep/' * 50}{'long' * 60}/{'name' * 60}": "1",
        "code/main.py": f"open('{here}/data/a.csv')",
        "_agent_output.jsonl": f"Working in {here} with {KEY}\n{HOSTILE}\n",
        **{f"outputs/many/{number}.txt": "1" for number in range(205)},
    }
    root = make_workspace(files=files, workspace=here, agent_cmd="run --secret-flag", model="a")
    picture(root / "report/images/a.png", (9, 9, 9))
    write_text(tmp_path / "private.txt", "canary")
    (root / "outputs/link.txt").symlink_to(tmp_path / "private.txt")
    item = {"content": "FIRST: a time constant is fitted.", "score": 62, "reasoning": f"Level. {HOSTILE}"}
    write_json(root / "_score.json", {"total_score": 62, "items": [item]})
    os.mkfifo(make_workspace("two", task_id="../../outside", agent_name=HOSTILE) / "_agent_output.jsonl")
    (make_workspace("three", report=None, agent_name="Lost") / "report").symlink_to("x" * 300)


def test_the_export_says_what_it_publishes_and_what_it_leaves_out(exported):
    assert "checklists and target papers" in exported.printed
    assert "1 file of over 5 MB" in exported.printed
    assert "1 file with too long a path" in exported.printed


def test_a_static_host_finds_only_files_that_it_cannot_run(exported):
    assert (exported.site / ".nojekyll").exists()
    assert {path.suffix for path in exported.texts} == {"", ".html", ".txt", ".json", ".png", ".csv"}


def test_no_path_key_or_command_of_this_machine_is_published(exported):
    for path, text in exported.texts.items():
        assert not re.search(f"{re.escape(str(exported.site.parent))}|canary|{KEY}|secret-flag", text), path


def test_no_page_runs_an_agents_script(exported):
    for path, text in exported.texts.items():
        if path.suffix == ".html":
            assert not re.search(r"<script>|<img[^>]*onerror", text), path
            assert path.name != "index.html" or "Content-Security-Policy" in text


def test_every_address_is_relative_and_leads_to_a_file_of_the_site(exported):
    for path, text in exported.texts.items():
        if path.suffix == ".html":
            # A fragment's addresses start from the page that it is drawn into.
            page = path.parent.parent if path.name != "index.html" else path.parent
            for address in re.findall(r' (?:href|src|hx-get|data-preview)="(?!data:|#)([^"]*)"', text):
                target = Path(urlsplit(urljoin(f"{page}/", unescape(address))).path)
                assert target.is_relative_to(exported.site), (path, address)
                assert not address.startswith(("/", "http")), (path, address)
                assert target.is_file() or (target / "index.html").is_file(), (path, address)


def test_the_pages_show_a_runs_verdicts_figures_output_and_rank(exported):
    site, texts = exported.site, exported.texts
    run = texts[site / "runs/one/index.html"]
    assert all(part in run for part in ("Level.", "/a.png", "data:image/svg+xml", "Working in . with KEY"))
    assert "204.txt" not in texts[site / "runs/one/files/index.html"]
    assert "Zebra<small>a</small>" in texts[site / "board/index.html"]


def test_a_run_that_is_still_working_is_neither_listed_nor_counted(exported):
    assert "Left out: 1 run that had not finished" in exported.printed
    assert not [path for path, text in exported.texts.items() if "Busy" in text]


def test_a_reports_links_lead_to_the_tasks_data_and_to_figures_however_they_are_named(exported):
    run = exported.site / "runs/one/index.html"
    assert re.findall(r'<img src="files/raw/\w+/a.png" alt="(\w+)"', exported.texts[run]) == ["a", "top", "whole"]
    place, name = re.search(r'href="([^"]+)\?file=(\w+)"[^>]*>the data', exported.texts[run]).groups()
    assert "97.5" in exported.texts[(run.parent / place).resolve() / f"preview/{name}.html"]
    assert not [path for path, text in exported.texts.items() if 'href=""' in text]


def test_another_export_replaces_the_site_but_no_file_of_the_users(exported, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site = shutil.copytree(exported.site, tmp_path / "site")
    make_workspace("two")
    write_text(site / "CNAME", "bench.example.org")
    assert labwright("bench", "export", "workspaces", "--out", "site", cwd=tmp_path).returncode == 0
    assert (site / "CNAME").exists()
    assert not (site / "runs/one").exists()
    write_text(site / "notes.txt", "Mine.")
    refused = labwright("bench", "export", "workspaces", "--out", "site", cwd=tmp_path)
    assert refused.returncode == 2
    assert "notes.txt" in refused.stderr
