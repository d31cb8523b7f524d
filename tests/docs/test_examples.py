"""Every example in docs/*.md is typed at a terminal, and does what its page says."""

import csv
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support.command import events, pdf_text, read_json
from support.manual import DOCS, read_page
from support.reader import REASON, Reader

import labwright
from labwright.pipeline.verify import verify

TABLE = "tutorial.md#1-save-a-table"
BEFORE = {
    **dict.fromkeys(("steering.md", "checks.md", "troubleshooting.md", "analyze.md"), ("tutorial.md",)),
    "data.md": ("tutorial.md", "analyze.md"),
    **dict.fromkeys(("models.md", "privacy.md", "web.md"), (TABLE,)),
    "machines.md": ("code.md#your-code",),
}
"""The pages whose files a page uses."""
QUITS = ("data.md", "privacy.md")
"""The pages whose studies the reader leaves at their first gate."""

on_the_study = pytest.mark.xdist_group("manual, on the tutorial's study")
beside_it = pytest.mark.xdist_group("manual, beside the study")


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    with Reader(tmp_path_factory.mktemp("reader")) as reader:
        yield reader


@pytest.fixture
def follow(reader, monkeypatch):
    monkeypatch.chdir(reader.folder)
    monkeypatch.setenv("LABWRIGHT_HOME", reader.variables["LABWRIGHT_HOME"])

    def follow(address, **options):
        page = address.partition("#")[0]
        for earlier in BEFORE.get(page, ()):
            reader.follow(earlier)
        return reader.follow(address, quits=page in QUITS, **options)

    return follow


def text_of(path):
    return Path(path).read_text(encoding="utf-8")


def rows(path):
    return list(csv.DictReader(text_of(path).splitlines()))


def effect_of_compost(table):
    """By least squares, adjusted for the starting height."""
    terms = [[row["soil"] == "compost", float(row["start_cm"]), 1] for row in rows(table)]
    return np.linalg.lstsq(terms, [float(row["height_cm"]) for row in rows(table)])[0][0]


def h1(run):
    return read_json(f"{run}/deliverables/analysis_summary.json")["hypotheses"]["h1"]


def in_word(path):
    with zipfile.ZipFile(path) as document:
        return document.read("word/document.xml").decode()


@on_the_study
def test_the_doctor_passes_and_the_estimate_starts_nothing(follow, reader):
    follow(TABLE)
    files, printed = set(reader.folder.iterdir()), follow("tutorial.md#2-choose-a-model")

    assert {"model", "sandbox", "PDF"} <= set(re.findall(r"(?m)^ok +(\w+):", printed))
    assert re.search(r"estimate for the run: \$[\d.]+ to \$[\d.]+ and \d+ to \d+ minutes", printed)
    assert set(reader.folder.iterdir()) == files


@on_the_study
def test_the_tutorials_study_waits_at_its_gates_and_gives_a_confirmatory_verdict(follow):
    printed = follow("tutorial.md#3-run-the-study")

    assert "Your decision on the plan" in printed
    assert {(act["action"], act["by"]) for act in events("study", "steered")} == {("approve", "person")}
    assert (h1("study")["verdict"], h1("study")["exploratory"]) == ("supported", False)
    assert h1("study")["estimate"] == pytest.approx(effect_of_compost("plants.csv"))
    assert rows("study/inputs/blinding/shown/plants.csv") != rows("plants.csv")


@on_the_study
def test_its_paper_has_the_record_verifies_and_answers_a_question(follow):
    printed = follow("tutorial.md#4-read-the-paper")

    text = pdf_text("study/deliverables/paper.pdf")
    assert "Compost makes the plants taller. registered supported" in text.partition("Record of the study")[2]
    assert f"{effect_of_compost('plants.csv'):.2f}" in text_of("study/deliverables/paper.html")
    assert "Verified" in printed
    assert "reach 24.6286† cm" in printed


@on_the_study
def test_the_tutorial_ends_in_a_signed_paper_that_verifies(follow, reader):
    follow("tutorial.md")

    head = pdf_text("study/deliverables/paper.pdf").partition("Abstract")[0]
    assert re.search("A. Example.*Example University.*Machine-generated", head)
    assert "A. Example" in in_word("study/deliverables/venues/lifesci/paper.docx")
    assert zipfile.is_zipfile("study/deliverables/venues/lifesci/source.zip")
    assert verify(reader.folder / "study") == []


@on_the_study
def test_the_table_is_analysed_and_the_draft_checked_with_no_model(follow, reader):
    follow("tutorial.md")
    asked, printed = len(reader.server.requests), follow("analyze.md")

    report = text_of("analysis/report.md")
    assert f"{effect_of_compost('plants.csv'):.2f}" in report
    assert "linear regression" in report
    assert "Checked: 2. Findings: 0. Unchecked: 0." in printed
    assert "unchecked: lee: existence" in printed
    assert len(reader.server.requests) == asked


@on_the_study
def test_a_study_gets_the_papers_and_only_the_rows_that_are_not_withheld(follow):
    follow("data.md")

    assert labwright.status("explored").waiting
    assert "An example" in text_of("explored/logs/agent_prompts.txt")
    shown = rows("withheld/inputs/blinding/shown/plants.csv")
    assert len(shown) == 8
    assert all(row in rows("plants.csv") for row in shown)


@on_the_study
def test_the_library_is_listed_and_the_tutorials_finding_is_a_note(follow):
    assert "An example" in follow("data.md#papers")
    assert "Compost makes the plants taller" in follow("data.md#what-later-runs-learn")


@on_the_study
def test_a_run_with_no_terminal_waits_and_takes_a_rejection_and_advice(follow):
    printed = follow("steering.md#gates")

    assert "It waits." in printed
    assert events("steered", "steered")[-1]["text"] == "Adjust for the starting height."
    assert labwright.status("steered").stage == "hypothesis_gen"
    assert "The advice reaches the conversations of paper_draft" in printed


@on_the_study
def test_an_edit_in_word_reaches_the_pdf(follow):
    def change_it():
        with zipfile.ZipFile(shutil.move("paper.docx", "saved.docx")) as old, zipfile.ZipFile("paper.docx", "w") as new:
            for name in old.namelist():
                new.writestr(name, old.read(name).replace(b"Our data are", b"Our plants are"))

    follow("steering.md#editing-the-paper", meanwhile=change_it)

    assert "Our plants are synthetic." in pdf_text("study/deliverables/paper.pdf")


@on_the_study
def test_another_venue_gets_the_signed_paper(follow):
    follow("steering.md#signing-and-exporting")

    assert "A. Example" in in_word("study/deliverables/venues/prd/paper.docx")
    assert Path("study/deliverables/venues/prd/paper.pdf").exists() == bool(shutil.which("latexmk"))


@on_the_study
def test_a_review_gets_a_new_version_and_a_response(follow):
    follow("steering.md#answering-reviewers")

    response = text_of("study/deliverables/response.md")
    assert "why you adjusted for the starting height" in response
    assert REASON in text_of("study/deliverables/difference.html")
    assert REASON in pdf_text("study/deliverables/paper.pdf")
    assert REASON not in pdf_text("study/versions/1/deliverables/paper.pdf")


@on_the_study
def test_corrected_data_move_the_number_and_keep_the_standing(follow):
    follow("steering.md#correcting-the-data")

    old, new = (f"{effect_of_compost(table):.2f}" for table in ("plants.csv", "plants_corrected.csv"))
    assert f"{old} → {new}" in text_of("study/deliverables/changes.md")
    assert f"Compost adds {new} cm" in pdf_text("study/deliverables/paper.pdf")
    assert not h1("study")["exploratory"]


@on_the_study
def test_a_fork_keeps_the_verdict_and_is_listed(follow):
    printed = follow("steering.md#asking-redoing-and-comparing")

    assert "No difference in: verdicts" in printed
    assert re.search(r"(?m)^variant .* done .*fork of study", printed)


@on_the_study
def test_after_all_that_the_study_verifies_reproduces_and_resumes_for_nothing(follow, reader):
    follow("tutorial.md")
    asked, printed = len(reader.server.requests), follow("checks.md") + follow("troubleshooting.md")

    assert all(words in printed for words in ("Verified", "Reproduced", "Status:      done"))
    assert len(reader.server.requests) == asked


@beside_it
def test_your_own_code_gets_a_verdict_here_and_the_same_numbers_on_dask(follow):
    follow("machines.md")

    here, there = (rows(f"{run}/deliverables/results_table.csv") for run in ("descended", "on-dask"))
    assert h1("descended")["verdict"] == "supported"
    assert len(here) == 12
    assert there == here


@beside_it
def test_a_notebook_and_an_r_script_report_their_metrics(follow):
    follow("code.md#notebooks-and-r")

    found = {row["experiment"]: float(row[row["experiment"]]) for row in rows("fitted/deliverables/results_table.csv")}
    assert found == pytest.approx({"mean": 5, "slope": 3.932409})


@beside_it
def test_a_private_column_reaches_the_run_only_as_pseudonyms(follow):
    follow("privacy.md#private-columns")

    given, kept = rows("plants.csv"), rows("private/inputs/data/plants.csv")
    assert len({row["plant"] for row in kept} - {row["plant"] for row in given}) == 16
    assert [row["height_cm"] for row in kept] == [row["height_cm"] for row in given]


@beside_it
def test_python_prints_the_paper_and_its_cost(follow):
    paper, cost = follow("models.md#from-python").split()[-2:]

    assert f"Compost adds {effect_of_compost('plants.csv'):.2f} cm" in pdf_text(paper)
    assert 0 < float(cost) < 10


@beside_it
def test_curl_starts_a_study_follows_it_to_its_end_and_fetches_the_paper(follow):
    printed = follow("web.md")

    assert "event: end" in printed
    assert f"Compost adds {effect_of_compost('plants.csv'):.2f} cm" in pdf_text("paper.pdf")


@beside_it
def test_an_agent_is_run_scored_ranked_and_published(follow):
    printed = follow("benchmark.md")

    assert re.search(r"All tasks +My agent +10\.0", printed)
    assert "My agent" in text_of("site/board/index.html")
    assert Path("tasks/Physics_004/target_study/checklist.json").is_file()


@beside_it
def test_a_field_is_detected_and_a_new_one_works(follow):
    printed = follow("extending.md#a-field")

    assert "\nhep_ph\n" in printed
    assert re.search(r"ok +Profile: apiculture", printed)


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(
            path.name, marks=on_the_study if "tutorial.md" in (path.name, *BEFORE.get(path.name, ())) else beside_it
        )
        for path in sorted(DOCS.glob("*.md"))
        if any(block.is_run for block in read_page(path).blocks)
    ],
)
def test_the_rest_of_a_pages_examples_run_too(follow, page):
    assert "Traceback" not in follow(page)
