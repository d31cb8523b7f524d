import io
import zipfile
from html import escape

import pytest
from playwright.sync_api import expect
from support.browser import axe_findings, chromium, open_page

from labwright.core.files import write_text


def test_a_paper_is_exported_and_signed_from_its_page_without_a_key(site, run):
    with chromium() as browser:
        page = open_page(browser, site.url, run.me)
        page.goto(f"{run.pages}/paper/")
        page.get_by_role("button", name="Make a Word file").click()
        word = page.get_by_role("link", name="Word", exact=True).get_attribute("href")
        assert run.me.get(page.get_by_role("link", name="PDF").get_attribute("href")).content.startswith(b"%PDF")
        assert f'href="{escape(word)}" download>Download Word' in run.me.get(f"{run.pages}/paper/").text

        page.get_by_role("link", name="Sign as authors").click()
        expect(page.locator("#name-2")).to_be_hidden()
        page.fill("#name-1", "A. <Example>")
        page.fill("#affiliation-1", "First Place; Second Place")
        page.fill("#name-2", "B. Sample")
        page.get_by_label("Funding").fill("Grant 12345.")
        page.get_by_role("button", name="Sign the paper").click()
        expect(page.get_by_text("The paper is signed")).to_be_in_viewport(timeout=120_000)
        assert axe_findings(page) == page.problems == []

    assert run.read("authors")["authors"][0]["affiliation"] == ["First Place", "Second Place"]
    assert "A. &lt;Example&gt;" in run.read("paper")["html"]
    document = zipfile.ZipFile(io.BytesIO(run.me.get(word).content)).read("word/document.xml").decode()
    assert "Sample" in document, "The earlier export was not signed too."


@pytest.mark.parametrize(
    ("form", "said"),
    [
        ({"name.1": "A", "name.7": "B", "orcid.7": "0000-0002-1825-0098"}, "Author 2: the ORCID 0000-0002-1825-0098"),
        ({"email.1": "a@example.org"}, "Author 1: the name is empty."),
    ],
)
def test_a_mistake_among_the_authors_is_named(run, form, said):
    assert said in run.refusal("authors", "PUT", data=form)


def test_the_layouts_that_suit_most_journals_come_first(run):
    assert [venue["id"] for venue in run.read("venues")][:2] == ["article", "lifesci"]


def test_a_venue_is_never_a_folder_of_the_server(run):
    assert "There is no venue" in run.refusal("export", json={"venue": "../venues/prl"})


def test_the_server_reads_no_venue_of_an_imported_run(own, finished_run):
    run = own(finished_run, imported=1, model="")
    write_text(run.folder / "field/venues/theirs/venue.yaml", "name: [")
    assert run.read("venues") == []
    assert "not worked on" in run.me.get(f"{run.pages}/export/").text
