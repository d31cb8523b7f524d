"""What the Progress page says of the study itself, over copies of a finished run whose outputs the tests change."""

import json

import pytest
from filelock import FileLock
from playwright.sync_api import expect
from support.browser import chromium, open_page
from support.command import read_json
from support.study import point, verdict

from labwright.core.blinding import Blinding
from labwright.core.event_log import EventLog
from labwright.core.events import ModelCall
from labwright.core.run_folder import RunFolder, Visit
from labwright.pipeline.blinding.wording import REHEARSAL


class Copy:
    def __init__(self, site, finished_run, **fields):
        self.me = site.member()
        self.id = site.adopt(self.me, finished_run, **fields)
        self.folder = RunFolder.open(site.folder(self.id))

    def change(self, stage, **fields):
        path = self.folder.root / f"stage-{stage:02}/output.json"
        path.write_text(json.dumps(read_json(path) | fields), encoding="utf-8")

    def stand_after(self, *stages):
        self.folder.state.finished = [Visit(stage=stage, version=1) for stage in stages]
        self.folder.save()

    def progress(self):
        return self.me.call("GET", f"/api/runs/{self.id}/progress")

    def page(self):
        return self.me.get(f"/runs/{self.id}/").text


@pytest.fixture
def run(site, finished_run):
    return Copy(site, finished_run)


def test_the_page_leads_with_the_criteria_the_findings_and_the_referee(run):
    criterion = read_json(run.folder.root / "stage-01/requirements.json")[0]["text"]
    reason = read_json(run.folder.root / "stage-14/analysis_summary.json")["hypotheses"]["h1"]["reason"]
    lead = run.page().partition('<details id="live-record">')[0]
    places = [lead.index(text) for text in (criterion, reason[:40], "stage-14/charts/", "Sound.")]
    assert places == sorted(places)


def test_a_point_is_open_until_the_researcher_answers_it(run):
    run.change(15, action="refine", report=verdict(point("Walk <b>further</b>."), point("Say so.", needs="text")))
    run.change(13, fates=[{"point": 1, "outcome": "fixed", "how": "It walks twice as far."}])

    def fates():
        return [(item["fate"], item["how"]) for item in run.progress()["referee"][0]["points"]]

    run.stand_after(1, 9, 14, 15)
    assert fates() == [("Not yet answered", "")] * 2
    run.stand_after(1, 9, 14, 15, 13)
    assert fates() == [("Fixed", "It walks twice as far."), ("Left to the paper's text", "")]
    assert "Walk &lt;b&gt;further" in run.page()
    assert "these results may change" in run.page()
    assert "on earlier results" not in run.page()
    run.stand_after(1, 9, 14, 15, 13, 14)
    assert "on earlier results" in run.page()


def test_a_rehearsal_gives_no_finding_or_figure_and_its_report_is_marked(run):
    analysis = read_json(run.folder.root / "stage-14/output.json")["analysis"]
    run.change(14, analysis=analysis | {"notes": [REHEARSAL]})
    run.folder.state.blinding = Blinding(study="one")
    run.stand_after(1, 9, 13, 14, 15)
    shown = run.progress()
    assert (shown["plots"], shown["study"]["tables"]) == ([], [])
    assert [(item["verdict"], item["reason"]) for item in shown["study"]["findings"]] == [("to be tested", "")]
    assert "on the rehearsal" in run.page()


def test_an_output_that_is_a_link_is_not_followed(run, tmp_path):
    output = run.folder.root / "stage-14/output.json"
    output.symlink_to(output.rename(tmp_path / "elsewhere"))
    assert "is damaged or too large" in run.page()
    assert run.progress()["study"]["tables"] == []


def test_the_pages_show_no_identifier_and_no_json(run):
    unknown = dict.fromkeys(("input_tokens", "cached_tokens", "output_tokens", "cost_usd"))
    said = {"role": "checker", "call": "", "model": "m", "prompt": "", "reply": '{"concerns": []}', "seconds": 1}
    EventLog(run.folder.logs).emit(ModelCall(**said, **unknown))
    pages = run.page() + run.me.get(f"/runs/{run.id}/manage/").text
    assert "Concerns: none" in pages
    assert [word for word in ("quality_gate", "Quality gate", "max_iterations", "{&quot;") if word in pages] == []


def test_stopping_shows_until_it_is_done_and_then_that_the_paper_stands(site, run):
    site.sql("update web_run set status = 'running' where id = ?", key := run.id.replace("-", ""))
    columns = (
        "owner_id, run_id, action, arguments, state, stop_asked, attempts, error, created, spent_before, spent_usd"
    )
    values = "owner_id, id, 'resume', '{}', 'running', 0, 0, '', created, 0, 0"
    run.folder.state.status = "running"
    run.folder.save()
    expect.set_options(timeout=120_000)
    with chromium() as browser:
        page = open_page(browser, site.url, run.me)
        # While this lock is held, every worker takes the job for another's.
        with FileLock(site.home / "web/jobs/999999-20260101000000000000/worker.lock"):
            site.sql(f"insert into web_job (id, {columns}) select 999999, {values} from web_run where id = ?", key)
            page.goto(f"/runs/{run.id}/")
            page.get_by_role("button", name="Stop", exact=True).click()
            expect(page.locator("#run-status")).to_have_text("stopping")
            expect(page.get_by_role("button", name="Stopping…")).to_be_disabled()
            expect(page.locator("#live-standing")).to_contain_text("The run is stopping.")
        expect(page.locator("#run-status")).to_have_text("revision stopped")
