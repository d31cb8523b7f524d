"""A newcomer's first day, in a real browser, on a server that runs from an installed wheel."""

import json
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle

import pytest
from playwright.sync_api import expect
from support.bench_site import POINTS, bench_variables, judge
from support.browser import axe_findings, chromium, open_page
from support.command import labwright, pdf_text
from support.model_server import ModelServer
from support.revising import REVIEW, Reviser
from support.study import QUESTION, QUOTE, Study, write_pdf
from support.website import PASSWORD, Site
from support.wheel import install_wheel

KEY = "sk-the-newcomers-own-key"
THEMES = cycle(("light", "paper", "blue", "dark"))


@pytest.fixture
def installed(tmp_path):
    wheel, go_on = install_wheel(tmp_path), threading.Event()
    with ModelServer(Study(design=lambda _: go_on.wait(300) and None)) as model, ModelServer(judge) as judging:
        variables = model.variables | bench_variables(tmp_path, judging) | {"LABWRIGHT_SERVER_SIGNUP": "invitation"}
        with Site(tmp_path, variables | wheel) as site:
            site.model, site.go_on, site.wheel = model, go_on, wheel
            yield site
            go_on.set()
    assert "Traceback" not in site.printed()


def inspect(page):
    """Each page is met in another theme."""
    page.get_by_label("Theme").select_option(next(THEMES))
    assert (axe_findings(page), page.problems) == ([], []), page.url


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()
    page.wait_for_load_state()


def approve(page, subject):
    expect(page.get_by_role("heading", name=f"Your decision on {subject}")).to_be_visible()
    inspect(page)
    with page.expect_navigation():
        press(page, "Approve and go on")


def test_from_signing_up_to_an_exported_leaderboard(installed, tmp_path):
    expect.set_options(timeout=240_000)
    with chromium() as browser:
        page = open_page(browser, installed.url)
        sign_up_and_save_a_key(page, installed)
        start_and_steer(page, installed, tmp_path)
        read_the_paper(page, installed)
        revise(page, installed)
        run_and_score_a_task(page)
        open_the_export(browser, installed, tmp_path)
    assert {KEY in str(request.headers) for request in installed.model.requests} == {True}


def sign_up_and_save_a_key(page, site):
    page.goto(re.search(r"/join/[\w-]+/", site.printed())[0])
    inspect(page)
    for name, text in {"username": "newcomer", "password1": PASSWORD, "password2": PASSWORD}.items():
        page.fill(f"[name={name}]", text)
    page.keyboard.press("Enter")
    follow(page, "newcomer")
    page.get_by_label("Key for anthropic").fill(KEY)
    press(page, "Save anthropic key")
    expect(page.locator("#anthropic .badge")).to_have_text("saved")
    inspect(page)


def start_and_steer(page, site, place):
    follow(page, "Runs")
    inspect(page)
    follow(page, "New run")
    page.get_by_label("Question", exact=True).fill(QUESTION)
    page.get_by_label("Data", exact=True).set_input_files(
        {"name": "bowl.csv", "mimeType": "text/csv", "buffer": b"x\n1"}
    )
    page.get_by_label("Papers").set_input_files(write_pdf(place / "ball.pdf"))
    inspect(page)
    press(page, "Start the run")

    approve(page, "the shortlist")
    # The model is kept waiting, and all that follows must arrive in this very page.
    expect(page.locator("#live-roles")).to_contain_text("Researcher")
    expect(page.locator("#run-status")).to_have_text("running")
    inspect(page)
    expect(page.locator("#live-timeline")).not_to_contain_text("began Plan")
    site.go_on.set()
    expect(page.locator("#live-timeline")).to_contain_text("began Plan")
    approve(page, "the plan")
    expect(page.locator("#live-plots img").first).to_be_visible()
    approve(page, "the paper")
    follow(page, "Read the paper")


def read_the_paper(page, site):
    folder = site.folder(page.url.split("/")[-3])
    assert (folder / "inputs/data/bowl.csv").read_bytes() == b"x\n1"
    number = page.locator(".paper p", has_text="The mean loss is").locator('a[href^="from/"]').first
    number.click()
    panel = page.get_by_role("complementary", name="Evidence")
    expect(panel).to_contain_text("main.sgd.loss.mean")
    rows = json.loads((folder / "deliverables/results_table.json").read_bytes())
    rows = [row for row in rows if row["condition"] == "sgd"]
    assert panel.locator("tbody td:first-child").all_inner_texts() == [str(row["seed"]) for row in rows]
    inspect(page)
    page.locator('.paper a[href^="source/"]').first.click()
    expect(panel).to_contain_text(QUOTE)

    with page.expect_download() as download:
        page.get_by_role("link", name="Download PDF").click()
    assert f"The mean loss is {number.inner_text()} " in pdf_text(download.value.path())


def revise(page, site):
    site.model.respond = Reviser()
    page.get_by_label("Feedback").fill(REVIEW)
    press(page, "Start the revision")
    approve(page, "the paper")
    expect(page.get_by_text("The paper is finished.")).to_be_visible()
    follow(page, "Versions")
    expect(page.locator("ins", has_text="convex by design")).to_be_visible()
    inspect(page)
    follow(page, "Files")
    page.locator(".tree").get_by_role("link", name="run.json").click()
    expect(page.locator("#preview")).to_contain_text(QUESTION)
    inspect(page)


def run_and_score_a_task(page):
    follow(page, "Benchmark")
    inspect(page)
    follow(page, "Example_000")
    page.locator(".agents label", has_text="Tiny").click()
    inspect(page)
    press(page, "Start")
    expect(page.locator("#output")).to_contain_text("Reading the data")
    press(page, "Score")
    expect(page.locator(".figures")).to_contain_text(f"{POINTS}.0")
    press(page, "Publish to the team")
    expect(page.get_by_role("button", name="Make private")).to_be_visible()
    inspect(page)
    follow(page, "Benchmark")
    follow(page, "Leaderboard")
    expect(page.get_by_role("row", name="Tiny").first).to_contain_text(f"{POINTS}.0")
    inspect(page)


def open_the_export(browser, site, place):
    out = place / "public" / "our-lab" / "results"
    done = labwright("bench", "export", site.home / "web/users/1/bench", "--out", out, variables=site.wheel)
    assert done.returncode == 0, done.stderr
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=place / "public")) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        page = open_page(browser, f"http://127.0.0.1:{host.server_port}/our-lab/results/")
        page.goto("./")
        follow(page, "Leaderboard")
        expect(page.get_by_role("row", name="Tiny").first).to_contain_text(f"{POINTS}.0")
        inspect(page)
        follow(page, "Runs")
        page.locator("tbody a[href*='runs/']").first.click()
        expect(page.get_by_text("Gravity is 9.81")).to_be_visible()
        page.get_by_alt_text("The fit").scroll_into_view_if_needed()
        expect(page.get_by_alt_text("The fit")).to_have_js_property("naturalWidth", 320)
        inspect(page)
        follow(page, "Files")
        page.locator(".tree summary", has_text="code").click()
        page.get_by_role("link", name="fit.py").click()
        expect(page.locator("#preview")).to_contain_text("print(9.81)")
        inspect(page)
        host.shutdown()
