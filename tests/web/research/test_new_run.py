"""The form for a new run, and the lists in which a run is found again."""

from playwright.sync_api import expect
from support.browser import axe_findings, chromium, open_page
from support.study import QUESTION
from support.website import MODEL

from labwright.core.files import read_text, write_text
from labwright.core.run_folder import RunFolder

DIARY = "Patient,Patient name,E-mail,Ward,Arm,Seizures\n" + "".join(
    f"{number},Ada Lovel{'abcdefgh'[number]}ce,p{number}@example.org,{'NS'[number // 4]},"
    f"{('drug', 'placebo')[number % 2]},{7700 + number * 37 % 11 + visit * 3}\n"
    for number in range(8)
    for visit in range(2)
)


def upload(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def with_a_key(site):
    (me := site.member()).call("PUT", "/api/account/keys/anthropic", json={"key": "sk-of-this-member"})
    return me


def test_what_is_hidden_is_chosen_from_a_preview_and_the_least_budget_pays_for_a_call(site):
    me = with_a_key(site)
    least = me.call("GET", "/api/estimate")["least_budget_usd"]
    with chromium() as browser:
        page = open_page(browser, site.url, me)
        page.goto("/runs/new/")
        page.get_by_label("Question", exact=True).fill(QUESTION)
        page.get_by_label("Data", exact=True).set_input_files(upload("diary.csv", DIARY))
        page.get_by_label("Papers").set_input_files([upload("scan.pdf", "%PDF-1.4"), upload("my.bib", "@article{x, t")])
        page.get_by_label("Blind the outcomes").check()
        page.locator("#papers-said", has_text="scan.pdf cannot be used: it").filter(has_text="my.bib").wait_for()
        assert not any(value in page.inner_text("main") for value in ("770", "Lovel", "example.org"))
        low, high = me.call("GET", "/api/estimate?data=1&papers=2")["cost_usd"]
        expect(page.locator("#estimate")).to_contain_text(f"${low:.2f} to ${high:.2f}")
        assert axe_findings(page) == []

        hiding = "[...new FormData(document.forms['new-run'])].filter(([name]) => /blind|withhold/.test(name))"
        for way, sent in {"Hold back part": [["withhold", "0.5"]], "Hide nothing": [["no_blind", "true"]]}.items():
            page.get_by_label(way).check()
            assert page.evaluate(hiding) == sent
        page.get_by_label("Blind the outcomes").check()
        page.get_by_role("button", name="Start the run").click()
        assert page.evaluate("document.activeElement.validationMessage") == "Tick the outcomes to blind."
        page.get_by_label("Blind Seizures").check()
        page.get_by_label("Private Ward").check()
        page.get_by_label("Private E-mail").uncheck()
        page.get_by_label("Length of the paper").select_option("brief")
        page.get_by_label("Pause for my decision").select_option("steps")
        page.get_by_label("Budget in dollars").fill(f"{least:.2f}")
        with page.expect_navigation():
            page.get_by_role("button", name="Start the run").click()
        key = page.url.split("/")[-2]
        assert page.problems == []

    assert me.at_rest(f"/api/runs/{key}")["model_calls"] > 0
    state = RunFolder.open(site.folder(key)).state
    assert (state.blinding.outcomes, state.unit, state.settings.length) == (["Seizures"], "Patient", "brief")
    assert state.pseudonyms.columns == {"data/diary.csv": ["Patient name", "Ward"]}
    assert "p3@example.org" in read_text(site.folder(key) / "inputs/data/diary.csv")


def test_a_wrong_column_is_refused_in_the_forms_words(site):
    wish = {"question": QUESTION, "withhold": "0.5", "unit": "Mouse"}
    refusal = with_a_key(site).post("/api/runs", data=wish, files={"data": ("diary.csv", DIARY)}).json()
    assert refusal["cause"].startswith("“What was sampled” names 'Mouse'")
    assert "'Patient'" in refusal["remedy"]


def test_a_budget_too_small_for_one_call_is_refused(site):
    me = with_a_key(site)
    least = me.call("GET", "/api/estimate")["least_budget_usd"]
    reply = me.post("/api/runs", json={"question": QUESTION, "model": MODEL, "budget": least - 0.01})
    assert (reply.status_code, reply.json()["remedy"]) == (400, f"Give at least ${least:.2f}.")


def test_an_invalid_field_that_is_out_of_sight_is_named(site):
    with chromium() as browser:
        page = open_page(browser, site.url, site.member())
        page.goto("/runs/new/")
        page.get_by_label("Question", exact=True).fill(QUESTION)
        page.get_by_label("Budget in dollars").fill("-1")
        page.evaluate("document.getElementById('budget').parentElement.hidden = true")
        page.get_by_role("button", name="Start the run").click()
        expect(page.get_by_role("alert")).to_contain_text("Budget in dollars: ")


def test_a_search_ignores_case_and_accents_and_a_note_names_its_study(site, tmp_path):
    me = site.member()
    key = site.adopt(me, tmp_path, title="Étude des Straßen")
    site.adopt(me, tmp_path, title="Another study")
    for query in ("étude", "etude", "E\u0301TUDE strassen"):
        assert [run["id"] for run in me.call("GET", "/api/runs", params={"q": query})["items"]] == [key]

    folder = site.folder(key)
    write_text(folder.parents[1] / "knowledge/lesson/one.md", f"---\nrun: {folder}\n---\n# A lesson\n\nIts text.\n")
    with chromium() as browser:
        page = open_page(browser, site.url, me)
        page.goto("/")
        page.get_by_label("Search your runs").fill("etude")
        expect(page.locator("#runs tbody a")).to_have_text(["Étude des Straßen"], timeout=120_000)
        page.goto("/knowledge/")
        expect(page.locator("main summary")).to_contain_text("Étude des Straßen")
