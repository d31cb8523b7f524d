"""What only a browser can show of a run's files and paper."""

import socket

import pytest
from playwright.sync_api import expect
from support.browser import chromium, open_page
from support.command import read_json
from support.hostile_files import hostile_files, write_files

from labwright.core.files import write_json

LINES_OF_TEXT = """all => all.map(element => {
    const range = new Range();
    range.selectNodeContents(element);
    return range.getClientRects().length;
})"""


def test_hostile_files_do_nothing_and_a_late_preview_is_dropped(site, tmp_path):
    member = site.member()
    with socket.create_server(("127.0.0.1", 0)) as elsewhere, chromium() as browser:
        files = hostile_files(f"http://127.0.0.1:{elsewhere.getsockname()[1]}")
        files |= {"x": "", "deliverables/x": "", "versions/1/feedback/x": "", "slow.txt": "OLDER", "quick.txt": "NEWER"}
        files |= {
            f"{folder}/plots/a b.png": files["plots/a b.png"] for folder in ("deliverables", "versions/1/feedback")
        }
        run = site.adopt(member, write_files(tmp_path, files))
        page = open_page(browser, site.url, member)
        tree, preview = page.locator(".tree"), page.locator("#preview")

        page.goto(f"/api/runs/{run}/file?path=page.html")
        assert "<script>" in page.inner_text("body")
        for tab in ("paper", "versions", "files"):
            page.goto(f"/runs/{run}/{tab}/")
        with page.expect_download():
            page.evaluate("address => { location = address }", f"/api/runs/{run}/file?path=drawing.svg")
        for name in ("page.html", "cells.csv", "drawing.svg", "notes.md"):
            tree.get_by_text(name).click()
            preview.get_by_role("heading", name=name).wait_for()
            if name in ("drawing.svg", "notes.md"):
                assert preview.locator("img").first.evaluate("image => image.decode().then(() => image.naturalWidth)")

        held = []
        page.route("**/preview/?path=slow.txt", lambda route: held.append(route))
        with page.expect_request("**/preview/?path=slow.txt"):
            tree.get_by_text("slow.txt").click()
        page.keyboard.press("ArrowUp")
        page.keyboard.press("Enter")
        preview.get_by_text("NEWER").wait_for()
        held[0].fulfill(body="OLDER")
        page.unroute("**/preview/?path=slow.txt")
        tree.get_by_text("deliverables").click()
        tree.get_by_text("response.md").wait_for()  # a later round trip than the late reply's
        expect(preview).to_contain_text("NEWER")
        page.go_back()
        preview.get_by_text("OLDER").wait_for()

        assert page.evaluate("localStorage.ran") is None
        assert page.problems == []
        elsewhere.setblocking(False)
        with pytest.raises(BlockingIOError):
            elsewhere.accept()


def test_the_evidence_is_legible_on_a_phone_and_survives_back(site, finished_run):
    member = site.member()
    with chromium() as browser:
        page = open_page(browser, site.url, member, viewport={"width": 320, "height": 800})
        run = site.adopt(member, finished_run)
        page.goto(f"/runs/{run}/paper/")
        panel = page.get_by_role("complementary", name="Evidence")
        assert page.locator(".paper .scroll").evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth + 1)")

        page.get_by_alt_text("Figure 1").click()
        expect(panel).to_contain_text("Labwright drew this figure")
        for theme in ("light", "dark"):
            page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
            label = page.locator("figcaption [aria-current] b")
            assert label.evaluate("b => getComputedStyle(b).color === getComputedStyle(b.parentElement).color")
        code = panel.get_by_role("link", name="code", exact=True).first
        assert code.evaluate("link => link.getBoundingClientRect().right <= innerWidth")
        assert set(panel.locator("thead th").evaluate_all(LINES_OF_TEXT)) == {1}, "A header is broken within its word."

        with page.expect_navigation():
            code.click()
        page.go_back()
        expect(panel).to_contain_text("Labwright drew this figure")
        page.go_back()
        expect(panel).to_be_hidden()
        expect(page.locator(".paper")).to_be_visible()
        a_figure_of_the_studys_own_leads_to_the_values_that_it_plots(page, site.folder(run))
        mathematics_is_laid_out_in_a_preview(page, site.folder(run))
        assert page.problems == []


def a_figure_of_the_studys_own_leads_to_the_values_that_it_plots(page, folder):
    provenance = read_json(file := folder / "deliverables/provenance.json")
    figure = next(entry for entry in provenance["entries"] if entry["kind"] == "figure")
    drawing, *plotted = provenance["lineages"][figure["lineage"]]["trials"]
    figure |= {"file": f"trials/{drawing}/outputs/loss.png", "lineage": len(provenance["lineages"])}
    provenance["lineages"].append({"trials": [drawing], "upstream": plotted})
    write_json(file, provenance)
    page.reload()
    page.get_by_alt_text("Figure 1").click()
    panel = page.get_by_role("complementary", name="Evidence")
    expect(panel).to_contain_text("from the results of the others")
    expect(panel).to_contain_text(
        f"{read_json(folder / 'trials' / plotted[-1] / 'results.json')['metrics']['loss']:.5g}"
    )


def mathematics_is_laid_out_in_a_preview(page, folder):
    write_files(folder, {"notes.md": r"It is $\frac{a}{b}$."})
    page.goto(f"/runs/{folder.name}/files/?path=notes.md")
    above, below = (part.bounding_box() for part in page.locator("#preview mfrac > *").all())
    assert above["y"] < below["y"]
