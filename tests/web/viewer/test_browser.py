"""What only a browser can show of a run's files and paper."""

import socket

import pytest
from playwright.sync_api import expect
from support.browser import chromium, open_page
from support.hostile_files import hostile_files, write_files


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
        page.goto(f"/runs/{site.adopt(member, finished_run)}/paper/")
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

        with page.expect_navigation():
            code.click()
        page.go_back()
        expect(panel).to_contain_text("Labwright drew this figure")
        page.go_back()
        expect(panel).to_be_hidden()
        expect(page.locator(".paper")).to_be_visible()
        assert page.problems == []
