"""What only a browser shows: the themes, and how forms and fragments meet each kind of reply."""

from playwright.sync_api import expect
from support.browser import axe_findings, chromium, open_page

TONES = "".join(
    f'<p class="notice {tone}">Text <a href="/">link</a> <small>help</small> <span class="badge {tone}">state</span>'
    for tone in ("queued", "running", "good", "warn", "bad")
)
SAMPLE = f"""<h1>Sample</h1>{TONES}<time datetime="2026-01-01T23:30:00+00:00">then</time>
<form hx-post="/api/sample" data-then="/nowhere/?id={{id}}">
<input name="question" aria-label="Question"><button class="primary">Start</button></form>
<form id="upload" hx-post="/api/sample" hx-encoding="multipart/form-data" data-show="said">
<input type="file" name="data" aria-label="Data"><button>Send</button><output></output></form>
<button class="danger" hx-delete="/api/runs/none">Delete</button>
<button hx-get="/nowhere/" hx-target="#pane" hx-swap="outerHTML">Missing</button>
<button hx-get="/private/" hx-target="#pane">Private</button><div id="pane"></div>"""


def show_sample(page, address="/login/"):
    page.goto(address)
    page.evaluate("html => htmx.swap('main', html, {swapStyle: 'innerHTML', settleDelay: 0})", SAMPLE)


def test_themes_follow_the_system_until_one_is_chosen_and_all_are_legible(site):
    with chromium() as browser:
        options = {"color_scheme": "dark", "timezone_id": "Asia/Tokyo", "locale": "en-GB"}
        page = open_page(browser, site.url, site.member(), viewport={"width": 360, "height": 800}, **options)
        show_sample(page)
        assert page.get_attribute("html", "data-theme") == "dark"
        assert page.inner_text("time") == "2 Jan 2026, 08:30"
        assert page.evaluate("document.documentElement.scrollWidth") == 360

        backgrounds = set()
        for theme in ("dark", "light", "blue", "paper"):
            page.get_by_label("Theme").select_option(theme)
            backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert axe_findings(page) == []
        assert len(backgrounds) == 4
        page.reload()
        assert page.get_attribute("html", "data-theme") == page.input_value("#theme") == "paper"
        assert page.problems == []

        page.evaluate("document.body.insertAdjacentHTML('beforeend', '<input style=\"color: red\">')")
        assert any(finding.startswith("label:") for finding in axe_findings(page))
        assert any(problem.startswith("CSP violation") for problem in page.problems)


def test_every_failure_is_told_and_nothing_is_sent_twice(site):
    with chromium() as browser:
        page = open_page(browser, site.url, site.member())
        calls = []
        page.route("**/api/sample", lambda route: calls.append(route))
        show_sample(page)
        start = page.get_by_role("button", name="Start")

        def submit():
            with page.expect_request("**/api/sample"):
                start.dblclick()
            page.get_by_label("Question").press("Enter")
            assert start.is_disabled()
            assert len(calls) == 1
            return calls.pop()

        def told(where, text):
            page.locator(where).get_by_role("alert").filter(has_text=text).wait_for()

        page.get_by_label("Question").fill("Why?")
        submit().abort()
        told("[data-then]", "could not be reached")
        submit().fulfill(status=413, body="<h1>Too large</h1>")
        told("[data-then]", "more than the server accepts")
        submit().fulfill(status=200, body="<h1>A proxy's page</h1>")
        told("[data-then]", "no usable answer")
        submit().fulfill(status=400, json={"cause": "<b>No.</b>", "remedy": "Mend it."})
        told("[data-then]", "<b>No.</b> Mend it.")
        expect(page.get_by_label("Question")).to_have_value("Why?")

        page.get_by_label("Data").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": b"a"})
        with page.expect_request("**/api/sample"):
            page.get_by_role("button", name="Send").click()
        page.wait_for_selector("#upload progress")
        calls.pop().fulfill(json={"said": "Kept."})
        assert page.inner_text("#upload output.good") == "Kept."
        page.wait_for_selector("#upload progress", state="detached")

        page.get_by_role("button", name="Delete").click()
        page.wait_for_selector("button.danger + output.bad")
        page.get_by_role("button", name="Missing").click()
        told("#pane", "There is no such page.")

        submit().fulfill(json={"id": "a&b/c"})
        page.wait_for_url("**/nowhere/?id=a%26b%2Fc")

        show_sample(page)
        page.route("**/private/", lambda route: route.fulfill(status=302, headers={"Location": "/login/"}))
        page.get_by_role("button", name="Private").click()
        page.wait_for_url("**/login/?next=%2Flogin%2F")


def test_typed_text_survives_back_and_an_ended_session_until_it_is_sent(site):
    with chromium() as browser:
        page = open_page(browser, site.url, member := site.member())
        page.route("**/api/sample", lambda route: route.fulfill(json={"id": "sent"}))
        question = page.get_by_label("Question", exact=True)

        def come_back():
            page.goto("/account/")
            show_sample(page, "/knowledge/")
            return question.input_value()

        come_back()
        question.fill("Why <not>?")
        assert come_back() == "Why <not>?"

        cookies = page.context.cookies()
        page.context.clear_cookies()
        assert come_back() == ""
        page.context.add_cookies([cookie | {"value": site.member().cookies[cookie["name"]]} for cookie in cookies])
        assert come_back() == "", f"Another user got {member.name}'s text."
        page.context.add_cookies(cookies)
        assert come_back() == "Why <not>?"

        page.get_by_role("button", name="Start").click()
        page.wait_for_url("**/nowhere/?id=sent")
        assert come_back() == ""
