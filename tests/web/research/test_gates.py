"""One run, steered in a browser from a wrong key to its plan. Each step below is one thing that its user must meet."""

import re
import shutil
import threading

import pytest
from playwright.sync_api import expect
from support.browser import axe_findings, chromium, open_page
from support.command import read_json
from support.model_server import KEY, Raw
from support.study import QUESTION, Study, write_pdf

from labwright import api
from labwright.core.errors import BadInput
from labwright.core.event_log import EventLog
from labwright.core.events import ModelCall
from labwright.core.run_folder import RunFolder
from labwright.pipeline.integrity import changed_inputs

SET_HIDDEN = """value => {
    Object.defineProperty(document, "hidden", {value, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_from_a_wrong_key_through_the_gates_to_a_stop(site, provider, monkeypatch, tmp_path):
    go_on = threading.Event()
    study = Study(code=lambda request: go_on.wait(120) and None)
    monkeypatch.setattr(provider, "respond", lambda asked: study(asked) if KEY in str(asked.headers) else Raw(401))
    me = site.member()
    me.call("PUT", "/api/account/keys/anthropic", json={"key": "a-wrong-key"})
    broken = {"papers": ("refs.bib", b"@article{oops, title = {Never closed")}
    run = me.call("POST", "/api/runs", data={"question": QUESTION}, files=broken)["id"]
    expect.set_options(timeout=120_000)
    with chromium() as browser:
        page = open_page(browser, site.url, me, viewport={"width": 1200, "height": 700})
        page.goto(f"/runs/{run}/")
        a_wrong_key_leads_to_the_account(page, me)
        the_gate_names_a_broken_file_and_takes_another(page, me, tmp_path)
        the_next_gate_is_in_view_with_its_values(page)
        a_yaml_error_leads_to_its_line(page)
        approving_asks_about_an_unsaved_edit(page)
        the_plan_is_changed_without_yaml(page, site.folder(run))
        a_gate_takes_a_budget_and_the_run_is_stopped(page)
        go_on.set()
    with pytest.raises(BadInput, match="only at the first plan's gate"):
        api.edit(site.folder(run), "plan: {}", "experiment_design", alpha=0.2)


def test_the_papers_gate_says_if_a_reader_was_not_independent(finished_run, tmp_path):
    folder = RunFolder.open(shutil.copytree(finished_run, tmp_path / "run"))
    unknown = dict.fromkeys(("input_tokens", "cached_tokens", "output_tokens", "cost_usd"))
    said = {"role": "reviewer", "call": "referee#1", "model": "relay", "prompt": "", "reply": "", "seconds": 1}
    EventLog(folder.logs).emit(ModelCall(**said, **unknown, independent=False))
    history = api.history_of(folder)
    assert "were not independent" in api.describe_stage(history, 20, whole=False)
    assert "were not independent" in " ".join(api.stage_parts(history, 20)["checks"])


def test_an_added_paper_must_be_readable_and_replaces_no_input(finished_run, tmp_path):
    folder = RunFolder.open(shutil.copytree(finished_run, tmp_path / "run"))
    folder.state.finished, folder.state.waiting = folder.state.finished[:5], True
    folder.save()
    (scan := tmp_path / "scan.pdf").write_bytes(b"no PDF")
    paper = write_pdf(tmp_path / "ball.pdf")
    with pytest.raises(BadInput, match=r"scan\.pdf cannot be used: "):
        api.add_papers(folder.root, [paper, scan])
    assert RunFolder.open(folder.root).state == folder.state

    api.add_papers(folder.root, [paper])
    after = RunFolder.open(folder.root)
    assert (sorted(after.state.inputs), changed_inputs(after)) == (["papers/ball-2.pdf", "papers/ball.pdf"], [])


def a_wrong_key_leads_to_the_account(page, me):
    link = page.locator("#live-standing").get_by_role("link", name="your Account page")
    expect(link).to_have_attribute("href", "/account/")
    assert [word for word in ("API_KEY", "topic_init") if word in page.text_content("main")] == []
    me.call("DELETE", "/api/account/keys/anthropic")
    press(page, "Resume")
    expect(page.locator("#live-resume").get_by_role("link", name="your Account page")).to_be_visible()
    me.call("PUT", "/api/account/keys/anthropic", json={"key": KEY})
    expect(page.get_by_label("Model", exact=True)).to_be_visible()
    press(page, "Resume")


def the_gate_names_a_broken_file_and_takes_another(page, me, place):
    expect(page.locator(".gate")).to_contain_text("refs.bib is left out: ")
    expect(page.locator("#run-status")).to_have_text("waiting for you")
    assert ">waiting for you<" in me.get("/").text
    assert page.title().startswith("Waiting for you · ")
    page.get_by_label("Papers or bibliographies").set_input_files(write_pdf(place / "ball.pdf"))
    press(page, "Add and read them")
    expect(page.locator(".gate")).to_contain_text("Rolling downhill")


def the_next_gate_is_in_view_with_its_values(page):
    with page.expect_navigation():
        press(page, "Approve and go on")
    page.keyboard.press("End")
    page.evaluate(SET_HIDDEN, True)
    expect(page).to_have_title(re.compile("^Waiting for you"))
    page.evaluate(SET_HIDDEN, False)
    expect(page.get_by_role("heading", name="Your decision on the plan")).to_be_in_viewport()
    expect(page.locator(".work").get_by_role("row", name="heavy_ball")).to_contain_text("0.8")


def a_yaml_error_leads_to_its_line(page):
    page.get_by_text("Edit it as text").click()
    box = page.get_by_label("Your version")
    box.fill(box.input_value().replace("seeds: 4", "seeds: 4: 5"))
    number = next(number for number, line in enumerate(box.input_value().split("\n"), 1) if "4: 5" in line)
    press(page, "Save the edit")
    expect(page.locator(".gate output.bad")).to_contain_text(f"Line {number}, column")
    assert f"\n{number} | " in page.inner_text(".gate output.bad")
    expect(page.locator(".numbered .wrong")).to_contain_text("seeds: 4: 5")


def approving_asks_about_an_unsaved_edit(page):
    page.reload()
    expect(page.get_by_label("Your version")).to_have_value(re.compile("seeds: 4: 5"))
    asked = []
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    press(page, "Approve and go on")
    expect(page.get_by_label("Your version")).to_be_focused()
    assert asked == ["Your edit is not saved. Go on without that?"]
    press(page, "Undo my changes")


def the_plan_is_changed_without_yaml(page, folder):
    page.get_by_text("Change the conditions or seeds").click()
    typed = {"Seeds": "6", "momentum of heavy_ball": "0.9", "Name of a new condition": "light"}
    for label, text in (typed | {"momentum of the new condition": "0.3", "Significance level": "0.01"}).items():
        page.get_by_label(label, exact=True).fill(text)
    assert axe_findings(page) == []
    press(page, "Save the changes")
    expect(page.locator(".changes ins", has_text="seeds: 6")).to_be_visible()
    expect(page.locator(".work")).to_contain_text("Two-sided level 0.01.")
    (main,) = read_json(folder / "stage-09/experiment_plan.json")["experiments"]
    assert main["conditions"] == {"sgd": {"momentum": 0}, "heavy_ball": {"momentum": 0.9}, "light": {"momentum": 0.3}}


def a_gate_takes_a_budget_and_the_run_is_stopped(page):
    (budget := page.get_by_label("Budget for the whole run, in US dollars", exact=True)).fill("0.5")
    press(page, "Approve and go on")
    expect(page.locator(".gate")).to_contain_text("cannot pay for one call")
    budget.fill("33")
    with page.expect_navigation():
        press(page, "Approve and go on")
    expect(page.locator("#live-now")).to_contain_text("Working on the code")
    expect(page.locator("#live-spend")).to_contain_text("of $33.00")
    expect(page.locator("#live-findings")).to_contain_text("to be tested Momentum changes the loss.")
    assert not page.title().startswith("Waiting")
    press(page, "Stop")
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
