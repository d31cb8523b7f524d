"""Pages recover from being signed out, left open, or cut off from the server."""

import pytest
from playwright.sync_api import expect
from support.browser import chromium, open_page
from support.forms import submit
from support.hostile_files import write_files
from support.website import PASSWORD


def test_a_page_recovers_from_signing_in_a_stale_tab_and_a_network_cut(site, tmp_path):
    member = site.member()
    run = site.adopt(member, write_files(tmp_path, {"notes.txt": "A note", "plots/first.txt": "1"}))
    asked = f"{site.url}/runs/{run}/files/?path=notes.txt"

    def sign_in(tab):
        tab.get_by_label("User name").fill(member.name)
        tab.get_by_label("Password").fill(PASSWORD)
        tab.get_by_role("button", name="Sign in").click()
        tab.get_by_role("button", name="Sign out").wait_for()

    with chromium() as browser:
        page = open_page(browser, site.url)
        page.goto(asked)
        sign_in(page)
        assert page.url == asked

        page.context.set_offline(True)
        page.locator(".tree").get_by_text("plots").click()
        expect(page.get_by_role("alert")).to_contain_text("could not be reached")
        expect(page.get_by_text("Loading…")).to_be_hidden()
        page.context.set_offline(False)
        page.get_by_role("button", name="Try again").click()
        expect(page.locator(".tree")).to_contain_text("first.txt")

        page.goto("/account/")
        page.get_by_label("What it is for").fill("my script")
        other = page.context.new_page()
        other.goto("/login/")
        sign_in(other)
        page.get_by_role("button", name="Make token").click()
        expect(page.get_by_role("alert")).to_contain_text("this page is out of date")
        page.reload()
        page.get_by_role("button", name="Make token").click()
        expect(page.locator("#tokens")).to_contain_text("my script")


@pytest.mark.parametrize(("asked", "reached"), [("/knowledge/?q=a", "/knowledge/?q=a"), ("//127.0.0.1:1/", "/")])
def test_signing_up_leads_to_the_address_that_was_asked_for_if_it_is_ours(site, asked, reached):
    name = f"newcomer{len(asked)}"
    reply = submit(site.stranger(), f"/signup/?next={asked}", username=name, password1=PASSWORD, password2=PASSWORD)
    assert reply.headers["location"] == reached
