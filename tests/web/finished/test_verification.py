import re
import shutil

from labwright.core.manifest import seal
from labwright.core.run_folder import RunFolder


def test_a_reader_sees_the_result_until_any_file_changes(site, run):
    link, reader = run.link(), site.stranger()

    def shown():
        state = reader.call("GET", f"/api/runs/{link}/verification")["state"]
        assert ("Verified:" in reader.get(f"/runs/{link}/paper/").text) == (state == "verified")
        return state

    assert shown() == "unchecked"
    run.do("verify")
    assert shown() == "verified"
    (trial := next(run.folder.glob("trials/*/results.json"))).write_text(trial.read_text().replace("1", "2"))
    assert shown() == "unchecked"

    run.do("verify")
    assert shown() == "failed"
    assert f"{trial.relative_to(run.folder)} was changed." in run.read("verification")["faults"]
    assert reader.call("GET", f"/api/runs/{link}/verification")["faults"] == []


def test_an_imported_page_with_a_forged_number_is_not_confirmed(own, finished_run, tmp_path):
    forged = shutil.copytree(finished_run, tmp_path / "forged")
    page = forged / "deliverables/paper.html"
    shutil.copytree(page.parent, forged / "versions/1/deliverables")
    page.write_text(re.sub(r'(class="number"[^>]*>[^<\d]*)\d', r"\g<1>99", page.read_text(), count=1))
    seal(RunFolder.open(forged))
    (run := own(forged, imported=1, model="")).do("verify")
    found = run.read("verification")
    assert found["state"] == "doubtful"
    assert "This server did not run the trials" in " ".join(found["notes"])
    pages = (run.me.get(f"{run.pages}/paper/?version={number}").text for number in (1, 2))
    assert ['id="verification"' in page for page in pages] == [False, True], "Only the latest page was compared."
