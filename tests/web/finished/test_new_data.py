import shutil

import pytest
from support.updating import finished_experiment, visits

from labwright.core.errors import BadInput
from labwright.pipeline.update.matching import match_files
from labwright.web.errors import web_errors


def test_corrected_data_show_what_moved(site, own, run, with_a_key, tmp_path, monkeypatch):
    monkeypatch.setenv("LABWRIGHT_HOME", str(site.home))  # which keeps the key of its pseudonyms
    study = own(finished_experiment(tmp_path), with_a_key)
    files = {"data": ("export.csv", visits(tmp_path / "export.csv", effect=-9, typo=40).read_bytes())}
    assert study.do("update", data={"replaces": "visits_v1.csv"}, files=files)["status"] == "done"

    # An experiment is quick to update and has no paper, so its report is shown with another run's.
    shutil.copytree(run.folder / "deliverables", run.folder / "versions/1/deliverables")
    shutil.copy(study.folder / "deliverables/changes.json", run.folder / "deliverables")
    assert "See what moved" in run.me.get(f"{run.pages}/paper/").text
    page = run.me.get(f"{run.pages}/versions/").text
    assert '<span class="badge warn">changed</span> On the data of version 1, h1 was supported' in page
    assert "(h1.estimate)</th><td>10" in page
    for parts, has_numbers in (({}, False), ({"data": True}, True)):
        (changes,) = site.stranger().call("GET", f"/api/runs/{run.link(versions=True, **parts)}/changes")
        assert bool(changes["numbers"]) == has_numbers


def test_the_question_of_which_file_is_replaced_names_the_forms_field(tmp_path):
    old, new = visits(tmp_path / "visits.csv"), visits(tmp_path / "export.csv", patients=2)
    with pytest.raises(BadInput, match=r"\(visits.csv\). Choose that file under “It replaces”"), web_errors():
        match_files({new.name: new}, {old.name: old})


def test_a_study_without_data_says_so(run):
    assert "given no data" in run.refusal("update", files={"data": ("a.csv", b"a\n1\n")})


def test_new_data_wait_for_open_edits_whose_numbers_they_would_change(run):
    run.me.call("POST", f"{run.api}/comments", json={"kind": "edit", "passage": "It is ⟦1⟧.", "text": "It was ⟦1⟧."})
    assert "edits that are not in the paper yet" in run.refusal("update", files={"data": ("a.csv", b"a\n1\n")})
