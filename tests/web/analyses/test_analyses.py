"""A table is analysed and a manuscript checked, by a user who has no key."""

import io
import zipfile
from contextlib import ExitStack

import openpyxl
import pytest
from filelock import FileLock
from playwright.sync_api import expect
from support.browser import axe_findings, chromium, open_page

from labwright.evidence.analyze import analyze

pytestmark = pytest.mark.xdist_group("analyses")

PAIN = {"=drug<b>": (3.1, 2.4, 3.9, 2.8, 3.3, 2.5), "placebo": (5.5, 6.1, 4.9, 5.8, 5.2, 6.1)}
TRIAL = "treatment,age,pain\n" + "".join(
    f"{arm},{40 + 3 * number + len(arm)},{pain}\n" for arm, pains in PAIN.items() for number, pain in enumerate(pains)
)
MICE = "mouse,diet,weight\n" + "".join(
    f"{mouse},{diet},{weight}\n"
    for diet, weights in {"chow": (20.1, 22.4, 21.3, 23.0), "fat": (27.2, 25.1, 28.3, 24.9)}.items()
    for mouse, weight in enumerate(weights, 1)
)
PAPER = """# Results

We enrolled adults [@lost]. Under placebo, the mean pain was 5.60. Under placebo, the median pain was 7.25 *only*.

| Treatment | Mean pain |
|---|---|
| placebo | 5.10 |
"""
BIBLIOGRAPHY = "@article{lost, title={%s}, author={A. Writer}, journal={J}, year={3020}}"


def upload(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def test_a_dropped_table_gives_the_commands_result_and_a_doubt_is_asked_about(site, tmp_path):
    me = site.member()
    (tmp_path / "trial.csv").write_text(TRIAL, encoding="utf-8")
    with chromium() as browser:
        page = open_page(browser, site.url, me)
        page.goto("/")
        page.get_by_label("Table", exact=True).set_input_files(tmp_path / "trial.csv")
        page.get_by_role("heading", name="Comparisons").wait_for()
        address = f"/api/analyses/{page.url.split('/')[-2]}"
        assert (page.input_value("#condition"), page.input_value("#baseline")) == ("treatment", "placebo")
        assert [tick.input_value() for tick in page.locator("[name=metrics]:checked").all()] == ["pain"]
        expect(page.get_by_role("table").first).to_contain_text("=drug<b>")
        page.wait_for_function("() => document.images.length && [...document.images].every(img => img.naturalWidth)")
        assert (axe_findings(page), page.problems) == ([], [])

        archive = zipfile.ZipFile(io.BytesIO(me.get(f"{address}/file?path=analysis.zip").content))
        commands = analyze(tmp_path / "trial.csv", "placebo", metrics=["pain"]).model_dump(mode="json")
        assert me.call("GET", f"{address}/file?path=analysis_summary.json")["comparisons"] == commands["comparisons"]
        assert ",'=drug<b>," in archive.read("tables/results.comparisons.csv").decode()

        page.goto("/analyze/")
        page.get_by_label("Table", exact=True).set_input_files(upload("mice.csv", MICE))
        page.get_by_role("button", name="“mouse” is numbered anew in each group").click()
        page.get_by_role("heading", name="Comparisons").wait_for()
        assert "Welch" in (text := page.inner_text("main"))
        assert "--" not in text
        assert page.input_value("#unit") == "condition/mouse"
        page.get_by_label("Groups").select_option("mouse")
        assert page.locator("#baseline option").all_inner_texts() == ["1", "2", "3", "4"]

        book = openpyxl.Workbook()
        cages = "cage,diet,weight\n" + "".join(f"{row // 2},{('chow', 'fat')[row // 4]},2{row}.5\n" for row in range(8))
        for name, table in (("Pain", TRIAL), ("Cages", cages)):
            sheet = book.create_sheet(name)
            for line in table.replace("=", "").splitlines():
                sheet.append(line.split(","))
        book.save(tmp_path / "book.xlsx")
        page.goto("/analyze/")
        page.get_by_label("Table", exact=True).set_input_files(tmp_path / "book.xlsx")
        page.get_by_role("button", name="Read the sheet “Cages”").click()
        expect(page.locator(".notice.warn")).to_contain_text("n counts cages", timeout=60_000)
        assert page.input_value("#choices [name=sheet]") == "Cages"
        assert (axe_findings(page), page.problems) == ([], [])

        page.goto(f"/analyses/{address.rpartition('/')[2]}/")
        page.get_by_role("link", name="Start a study with this table").click()
        expect(page.locator("#columns tbody th")).to_have_text(["treatment", "age", "pain"], timeout=60_000)

    folder = site.folder(address.rpartition("/")[2])
    me.call("DELETE", address)
    assert not folder.exists()
    assert [each["title"] for each in me.call("GET", "/api/analyses")["items"]] == ["book.xlsx", "mice.csv"]


def test_animals_that_were_weighed_on_several_days_are_compared_on_each(site):
    rows = (
        f"{n},{'control' if n < 4 else 'rich'},{day},{40 + day * (5 + n) + n % 3}" for n in range(8) for day in (0, 9)
    )
    me, table = site.member(), "\n".join(["Chick ID,Feed,Day,Weight (g)", *rows])
    address = f"/api/analyses/{me.call('POST', '/api/analyses', files={'table': ('chicks.csv', table)})['id']}"
    result = me.at_rest(address)["result"]
    assert (result["choices"]["by"], len(result["comparisons"][0]["rows"])) == (["Day"], 2)
    me.call("POST", address, data={"average_times": "true"})
    assert len(me.at_rest(address)["result"]["comparisons"][0]["rows"]) == 1


def test_each_finding_stands_at_its_sentence(site):
    with chromium() as browser:
        page = open_page(browser, site.url, site.member())
        page.goto("/check/")
        page.get_by_label("Manuscript", exact=True).set_input_files(upload("paper.md", PAPER))
        page.get_by_label("Results", exact=True).set_input_files(upload("trial.csv", TRIAL))
        page.get_by_label("References").set_input_files(upload("refs.bib", BIBLIOGRAPHY % "From the future"))
        page.get_by_role("button", name="Check").click()
        page.get_by_text("3 findings").wait_for()
        marked = [" ".join(text.split()) for text in page.locator(".found").all_inner_texts()]
        assert marked == [
            "We enrolled adults [@lost]. 1",
            "Under placebo, the median pain was 7.25 only. 2",
            "placebo 3 5.10",
        ]
        expect(page.locator("#finding-2")).to_contain_text("5.65")
        expect(page.locator("#finding-2")).to_contain_text("paper.md, line 3")
        assert str(site.home) not in page.content()
        assert (axe_findings(page), page.problems) == ([], [])


def test_a_project_is_read_from_its_archive_and_from_nowhere_else(site, tmp_path):
    (tmp_path / "private.bib").write_text(BIBLIOGRAPHY % "Private", encoding="utf-8")
    main = (
        "\\documentclass{article}\n\\begin{document}\n\\input{part}\n\\input{%s}\n\\bibliography{%s}\n\\end{document}"
    )
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("draft/report.tex", main % (tmp_path / "private.bib", tmp_path / "private"))
        archive.writestr("draft/part.tex", "Under placebo, the mean pain was 7.25 \\cite{lost}.")
    me, files = site.member(), {"manuscript": ("draft.zip", packed.getvalue()), "table": ("trial.csv", TRIAL)}
    report = me.at_rest(f"/api/analyses/{me.call('POST', '/api/checks', files=files)['id']}")["result"]["report"]
    assert [(each["file"], each["line"]) for each in report["findings"]] == [("report.tex", 4), ("part.tex", 1)]
    assert "references" not in report


def test_an_analysis_does_not_wait_for_long_runs(site, tmp_path):
    """The worker's places are taken by jobs whose last process has yet to end."""
    me, made = site.member(), "2026-01-01 00:00:00"
    with ExitStack() as held:
        for number in (10**6, 10**6 + 1):
            held.enter_context(FileLock(site.home / f"web/jobs/{number}-20260101000000000000/child.lock"))
            run = site.adopt(me, tmp_path).replace("-", "")
            site.sql(
                "insert into web_job (id, owner_id, run_id, action, arguments, state, stop_asked, attempts, error, "
                "created, spent_before, spent_usd) "
                "select ?, owner_id, id, 'resume', '{}', 'queued', 1, 0, '', ?, 0, 0 from web_run where id = ?",
                *(number, made, run),
            )
        started = me.call("POST", "/api/analyses", files={"table": ("empty.csv", " ")})
        assert me.at_rest(f"/api/analyses/{started['id']}")["message"] == "empty.csv is empty."


def test_an_upload_past_the_quota_is_refused_and_leaves_nothing(site):
    me = site.member()
    ((user,),) = site.sql("update web_user set quota_storage_mb = 1 where username = ? returning id", me.name)
    reply = me.post("/api/analyses", files={"table": ("big.csv", TRIAL * 10_000)})
    assert (reply.status_code, "quota is 1 MB" in reply.text) == (409, True)
    assert [path for path in (site.home / f"web/users/{user}").rglob("*") if path.is_file()] == []
