import pytest
import typst

from labwright.literature.documents import Document, read_documents
from labwright.literature.mentions import recalled_works
from labwright.literature.search import Index


def test_real_papers_are_read_to_the_last_page_and_searched(shared):
    documents, unreadable = read_documents(shared / "tasks/Energy_001/related_work")

    assert ([len(document.pages) for document in documents], unreadable) == ([10, 5, 24], {})
    best = Index(documents).search("inter-annual variability of weather")[0]
    assert best.source == "paper_002"
    assert documents[2].find(best.text) == best.page


def test_files_that_cannot_be_used_are_named_and_the_rest_go_on(tmp_path):
    good = typst.compile(b"Some words.")
    files = {
        "a.PDF": good,
        "again.pdf": good,
        "broken.pdf": b"%PDF",
        "scan.pdf": typst.compile(b"#rect()"),
        "x.doc": b"",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)

    documents, unreadable = read_documents(tmp_path)

    assert [document.key for document in documents] == ["a"]
    reasons = {"again.pdf": "copy of a.PDF", "broken.pdf": "broken", "scan.pdf": "OCR", "x.doc": "only .pdf"}
    assert all(reason in unreadable[name] for name, reason in reasons.items())


@pytest.mark.parametrize(
    ("quotation", "page"),
    [
        ("the efficient method", 1),
        ("method gave -3.5 in 2010-2020", 1),
        ("gave −3.5", 2),
        ("gave 3.5", None),
        ("gave -35", None),
        ("...", None),
    ],
)
def test_a_quotation_is_found_whatever_its_layout_but_not_with_another_number(quotation, page):
    document = Document(key="a", file="a.pdf", pages=["The eﬃ-\ncient  method", "gave −3.5 in 2010–2020."])
    assert document.find(quotation) == page


def test_only_works_outside_the_sources_count_as_recalled():
    text = "Alder et al. and Birch (2019) [@ours; @theirs], (Cedar and Elm, 2001), 10.1234/abc, see [@fig:a]."
    assert recalled_works(text, {"ours"}, "by Alder") == [
        "@theirs",
        "Birch (2019)",
        "Cedar and Elm, 2001)",
        "10.1234/abc",
    ]


@pytest.mark.parametrize("quotation", ["fell by −1,237.5 units", "237.5 units", "fell by −1,23"])
def test_a_quotation_cannot_cut_a_number_short(quotation):
    document = Document(key="a", file="a.pdf", pages=["In 2010 it fell by −1,237.5 units, or 4%."])
    assert document.numbers_in(quotation) == [-1237.5]
