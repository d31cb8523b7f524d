import json

from labwright.core.run_folder import RunFolder


def test_a_fork_has_its_advice_shows_no_path_and_is_charged_once(site, own, finished_run, with_a_key):
    run = own(finished_run, with_a_key)
    site.sql("update web_user set quota_usd = 0.05 where username = ?", run.me.name)  # less than one call
    assert run.read("fork")[0]["label"] == "The writing"
    wish = {"stage": "paper_outline", "advice": "Write for clinicians."}
    made = run.me.call("POST", f"{run.api}/fork", json=wish)["id"]
    run.me.post(f"/api/runs/{made}/stop")
    fork = run.me.at_rest(f"/api/runs/{made}")
    assert fork["title"] == "Copy: A question"
    assert fork["cost_usd"] == RunFolder.open(run.folder).state.spend.cost_usd > 0
    assert site.sql("select spent_usd from web_job where run_id = ?", made.replace("-", "")) == [(0,)]

    kept = [*site.folder(made).glob("logs/inbox/*"), site.folder(made) / "run.json"]
    assert any("Write for clinicians." in path.read_text() for path in kept)

    assert f'hx-get="/runs/{made}/compare/{run.id}/"' in run.me.get(f"/runs/{made}/compare/").text
    shown = run.me.get(f"/runs/{made}/compare/{run.id}/").text
    assert "This run was forked from the other run before “Outline”." in shown
    texts = [shown, str(run.read(f"compare/{made}")), run.me.get(f"/runs/{made}/").text]
    assert [text for text in texts if "web/users" in text] == []


def test_another_users_run_cannot_be_compared(site, own, run, finished_run):
    theirs = own(finished_run, site.member())
    for other, status in ((theirs.id, 404), (theirs.link(record=True), 403)):
        assert run.me.get(f"{run.api}/compare/{other}").status_code == status


def test_an_imported_record_cannot_have_a_file_outside_it_read(own, run, finished_run):
    imported = own(finished_run, imported=1, model="")
    output = json.loads((path := imported.folder / "stage-14/output.json").read_text())
    for figure in output["analysis"]["evidence"]["figures"].values():
        outside = finished_run / figure["path"]
        assert outside.is_file()
        figure["path"] = str(outside)
    path.write_text(json.dumps(output))
    assert ".png cannot be read" in run.refusal(f"compare/{imported.id}", "GET")
