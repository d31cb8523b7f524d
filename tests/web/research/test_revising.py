"""An owner edits a paper and comments on it. The revision fails, and is then discarded or given other feedback."""

import html
import re
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from support.browser import axe_findings, chromium, open_page
from support.command import pdf_text, read_json
from support.model_server import Raw
from support.revising import Reviser
from support.study import Study

from labwright.core.files import hash_files

pytestmark = pytest.mark.xdist_group("revising")
TYPED = "Why is <E> negative when a<b and c>d? Use 2*x*y."
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


def press(page, name):
    """Press a button that loads the page again."""
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def note_below(page, passage):
    return " ".join(page.locator(f".paper {passage} + .note").text_content().split())


@pytest.fixture(scope="module")
def it(site, provider, finished_run):
    """Goes the whole way in one browser, and notes what it saw as attributes."""
    it = SimpleNamespace(me=site.member())
    it.me.call("PUT", "/api/account/keys/anthropic", json={"key": "sk-of-the-owner"})
    it.run = site.adopt(it.me, finished_run)
    it.api, it.paper, it.folder = f"/api/runs/{it.run}", f"/runs/{it.run}/paper/", site.folder(it.run)
    with chromium() as browser:
        page, phone = open_page(browser, site.url, it.me), open_page(browser, site.url, it.me, **PHONE)
        page.on("dialog", lambda dialog: dialog.accept())
        try:
            edit(it, page, site)
            comment(it, page, phone)
            provider.respond = lambda _: Raw(400, '{"error": {"message": "No."}}')
            fail_and_discard(it, page, site)
            provider.respond = it.model = Reviser(split=split, response=response)
            revise(it, page)
        finally:
            provider.respond = Study()
        it.problems = page.problems + phone.problems
    return it


def past_the_quota(it, site, action, **body):
    """Ask for something that the quota refuses, and return the status of the reply and of the run."""
    site.sql(allow := "update web_user set quota_runs = ? where username = ?", 0, it.me.name)
    reply = it.me.post(f"{it.api}/{action}", json=body)
    site.sql(allow, None, it.me.name)
    return reply.status_code, it.me.call("GET", it.api)["status"]


def edit(it, page, site):
    page.goto(it.paper)
    page.locator(".paper p", has_text="The mean loss is").get_by_role("button").click()
    page.get_by_role("button", name="Edit the text myself").click()
    editor = page.get_by_role("textbox", name="The passage")
    it.in_editor = [editor.inner_text()]
    page.keyboard.press("Control+a")
    page.keyboard.type("x")
    it.in_editor.append(editor.inner_text())
    page.keyboard.press("Control+Home")
    page.keyboard.type("We begin with the *loss*. ")
    it.axe = axe_findings(page)
    press(page, "Save the edit")
    it.edit_note = page.locator(".note ins").inner_text()
    it.revising_before_applying = it.me.post(f"{it.api}/revise", json={"feedback": "More."})
    it.facts = [[entry["facts"] for entry in it.me.call("GET", f"{it.api}/facts")]]
    it.refused = [past_the_quota(it, site, "apply-edits")]
    press(page, "Apply the edit")
    assert it.me.at_rest(it.api)["status"] == "done"
    it.facts.append([entry["facts"] for entry in it.me.call("GET", f"{it.api}/facts")])
    it.edited = pdf_text(it.folder / "deliverables/paper.pdf")


def comment(it, page, phone):
    def write(page, text):
        page.keyboard.type(text)
        with page.expect_navigation():
            page.keyboard.press("Control+Enter")

    page.goto(it.paper)
    page.locator(".abstract p").click(click_count=3, position={"x": 20, "y": 10})
    page.get_by_role("button", name="Comment", exact=True).click()
    write(page, "Shorter.")
    page.get_by_text("Change", exact=True).click()
    page.get_by_label("Your comment").fill(TYPED)
    press(page, "Save the change")

    page.get_by_role("button", name="Comment on Table 1").focus()
    page.keyboard.press("Enter")
    write(page, "Drop it.")
    it.on_the_table = note_below(page, "#tbl-1")
    with page.expect_navigation():
        page.locator("#tbl-1 + .note").get_by_role("button", name="Remove").click()

    phone.goto(it.paper)
    phone.get_by_role("button", name="Comment on Figure 1").tap()
    write(phone, "Make it red.")
    it.phone_width = phone.evaluate("document.documentElement.scrollWidth")
    it.kept = it.me.call("GET", f"{it.api}/comments")


def fail_and_discard(it, page, site):
    it.finished = hash_files(it.folder / "deliverables")
    page.reload()
    page.get_by_label("Feedback").fill("First thoughts.")
    press(page, "Start the revision")
    assert it.me.at_rest(it.api)["status"] == "failed"
    it.progress_page = it.me.get(f"/runs/{it.run}/").text

    it.refused.append(past_the_quota(it, site, "revise", feedback="Second thoughts."))
    twin = site.adopt(it.me, it.folder, status="failed")
    page.goto(f"/runs/{twin}/paper/")
    it.meanwhile = page.inner_text("main")
    press(page, "Discard the new version")
    it.discarded = it.me.call("GET", f"/api/runs/{twin}"), site.folder(twin)
    it.discarded_twice = it.me.post(f"/api/runs/{twin}/discard")


def split(request):
    numbers = re.findall(r"^R(\d+): ", request.step.prompt, re.MULTILINE)
    return {"parts": [{"passages": [int(number)], "needs": "text", "task": "Do as asked."} for number in numbers]}


def response(request):
    answers = [("met", ["P1"], "The abstract says why."), ("not met", [], "It stays blue."), ("not met", [], "Noted.")]
    fields = ("point", "outcome", "changes", "reply")
    return {"responses": [dict(zip(fields, (n, *answer), strict=True)) for n, answer in enumerate(answers, 1)]}


def revise(it, page):
    page.goto(it.paper)
    it.offered_again = page.get_by_label("Feedback").input_value()
    page.get_by_label("Feedback").fill("Mind <b>x</b> and *y*.")
    press(page, "Start the revision")
    assert it.me.at_rest(it.api)["status"] == "done"
    page.goto(it.paper)
    it.answers = [note_below(page, passage) for passage in (".abstract p", "#fig-1")]
    it.axe += axe_findings(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download PDF").click()
    it.downloaded = download.value.suggested_filename
    page.goto(f"/runs/{it.run}/versions/")
    page.get_by_text("The feedback, as it was sent").click()
    expect(page.locator(".round .scroll")).to_be_visible()
    it.letter, it.reviews = page.locator(".round :is(.answers, .scroll)").all_inner_texts()


def test_the_pages_are_sound(it):
    assert (it.axe, it.problems, it.phone_width) == ([], [], 390)


def test_a_number_cannot_be_typed_over(it):
    assert it.in_editor[0] == it.in_editor[1]
    changed = {"kind": "edit", "passage": "It is ⟦0.5⟧.", "text": "It is ⟦0.6⟧."}
    assert "changes or removes a number" in it.me.post(f"{it.api}/comments", json=changed).json()["cause"]


def test_an_edit_that_invents_a_result_is_refused_and_kept(it):
    passage = "Our data are synthetic. The bowl is convex by design."
    typed = {"kind": "edit", "passage": passage, "text": f"{passage} The odds ratio is 7.77."}
    edit = it.me.call("POST", f"{it.api}/comments", json=typed)

    refusal = it.me.post(f"{it.api}/apply-edits").json()

    assert "7.77 reads as a result" in refusal["cause"]
    assert refusal["remedy"].startswith("Change or undo that edit.")
    assert it.me.call("GET", it.api)["status"] == "done"
    it.me.call("DELETE", f"{it.api}/comments/{edit['id']}")


def test_an_edit_reaches_the_pdf_as_typed_and_keeps_every_number(it):
    assert it.edit_note == "We begin with the *loss*."
    assert "We begin with the *loss*. " in " ".join(it.edited.split())
    assert it.facts[0] == it.facts[1]


def test_a_revision_does_not_leave_edits_behind(it):
    assert "edits that are not in the paper yet" in it.revising_before_applying.json()["cause"]


def test_comments_are_made_by_mouse_keyboard_and_touch_and_changed_or_removed(it):
    assert "Drop it." in it.on_the_table
    kept = [(comment["label"], comment["quote"], comment["text"]) for comment in it.kept]
    assert kept == [("", "Our data are synthetic.", TYPED), ("Figure 1", "", "Make it red.")]


def test_the_last_version_is_read_while_a_revision_has_failed(it):
    assert all(words in it.meanwhile for words in ("The last finished version stands", "The mean loss", "Download PDF"))
    assert f"{it.api}/discard" in it.progress_page
    assert "revision failed" in it.meanwhile


def test_what_the_quota_refuses_neither_opens_the_paper_nor_discards_a_revision(it):
    assert it.refused == [(409, "done"), (409, "failed")]


def test_feedback_is_offered_again_if_its_revision_never_began(site, it, finished_run):
    run = site.adopt(it.me, finished_run)
    (site.folder(run) / "added.txt").write_text("It no longer verifies.")
    it.me.call("POST", f"/api/runs/{run}/revise", json={"feedback": "Long thoughts."})
    assert "no longer verifies" in it.me.at_rest(f"/api/runs/{run}")["message"]
    assert "Long thoughts.</textarea>" in it.me.get(f"/runs/{run}/paper/").text


def test_a_failed_revision_is_discarded_and_the_last_version_stands(it):
    run, folder = it.discarded
    assert (run["status"], run["message"], (folder / "versions").exists()) == ("done", "", False)
    assert hash_files(folder / "deliverables") == it.finished
    assert it.discarded_twice.status_code == 409


def test_a_failed_revision_is_given_other_feedback(it):
    assert it.offered_again == "First thoughts."
    assert "First thoughts" not in it.reviews + it.letter
    assert [version["number"] for version in it.me.call("GET", f"{it.api}/versions")] == [1, 2]
    assert len(read_json(it.folder / "run.json")["discarded"]) == 1


def test_each_comment_shows_its_answer_at_its_place_and_then_stays(it):
    assert it.answers[0].endswith(f"{TYPED} Done The abstract says why.")
    assert it.answers[1].endswith("Make it red. Not done It stays blue.")
    assert it.me.delete(f"{it.api}/comments/{it.kept[0]['id']}").status_code == 409


def test_feedback_is_as_typed_for_the_model_and_for_every_reader(it):
    prompts = [it.model.requests[kind] for kind in ("split", "paper", "response")]
    record = html.unescape(it.me.get(f"/runs/{it.run}/files/preview/?path=deliverables/reviews.md").text)
    for text in (*("".join(request.text for request in each) for each in prompts), it.reviews, it.letter, record):
        assert TYPED in text
        assert "Mind <b>x</b> and *y*." in text


def test_each_version_downloads_under_its_own_name(it):
    pdfs = (version["pdf"] for version in it.me.call("GET", f"{it.api}/versions"))
    names = [it.me.get(f"{it.api}/file?path={pdf}&download=true").headers["content-disposition"] for pdf in pdfs]
    assert names == [f'attachment; filename="momentum_in_a_bowl-v{number}.pdf"' for number in (1, 2)]
    assert it.downloaded == "momentum_in_a_bowl-v2.pdf"
