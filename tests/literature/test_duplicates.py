"""A library merges the references to one work, says so, and keeps other works apart."""

import json
from pathlib import Path

import pytest
import typst
from click.testing import CliRunner

from labwright.cli.library import library

TITLE = "Moth counts at street lamps in the south"
ARTICLE = {
    "kind": "article",
    "title": TITLE,
    "author": "Vega, Ines and Holt, Per",
    "year": 2019,
    "journal": "Night Life",
}
DOI = {"doi": "10.4444/moth.17"}
CHAPTER = {"kind": "incollection", "journal": "", "booktitle": "Insects"}


def bibliography(*changes):
    entries = []
    for number, change in enumerate(changes):
        fields = ARTICLE | change
        kind = fields.pop("kind")
        entries.append(f"@{kind}{{k{number}, {', '.join(f'{name}={{{value}}}' for name, value in fields.items())}}}")
    Path("refs.bib").write_text("\n".join(entries), encoding="utf-8")
    return "refs.bib"


def printed(*arguments):
    return CliRunner().invoke(library, ["list", *arguments], catch_exceptions=False).stdout


def listed(*paths):
    return json.loads(printed(*paths, "--json"))


DIFFERENT = {
    "authors": ({}, {"author": "Early, Di"}),
    "given names": ({"author": "Wang, Li"}, {"author": "Wang, Lei"}),
    "organizations": ({"author": "{World Moth Society}"}, {"author": "{World Bat Society}"}),
    "year": ({}, {"year": 2021}),
    "thesis": (DOI, {"kind": "phdthesis", "journal": ""}),
    "conference": (DOI, {"kind": "inproceedings", "journal": "", "booktitle": "Workshop on Insects", "year": 2018}),
    "data set": (DOI, {"kind": "dataset", "journal": ""}),
    "DOI": (DOI, {"doi": "10.4444/moth.18"}),
    "yearly report": ({"kind": "techreport"}, {"kind": "techreport", "year": 2020}),
    "edition": ({"kind": "book", "edition": 1}, {"kind": "book", "edition": 2}),
    "signs": ({"title": "Programs in C"}, {"title": "Programs in C++"}),
    "editorials": ({"title": "Editorial", "number": 1}, {"title": "Editorial", "number": 2}),
    "unsigned editorials": ({"title": "Editorial", "author": ""}, {"title": "Editorial", "author": ""}),
    "introductions": (CHAPTER | {"title": "Introduction"}, CHAPTER | {"title": "Introduction", "booktitle": "Ponds"}),
    "chapters with their book's DOI": (CHAPTER | DOI, CHAPTER | DOI | {"title": "Bats over ponds"}),
    "parts with one DOI": (DOI | {"title": f"{TITLE}: part I"}, DOI | {"title": f"{TITLE}: part II"}),
    "one word with one DOI": (DOI, DOI | {"title": TITLE.replace("south", "north")}),
    "a correction with its DOI": (DOI, DOI | {"title": f"Correction to: {TITLE}"}),
    "a placeholder DOI": ({"doi": "10.1145/1234567.1234567"}, {"doi": "10.1145/1234567.1234567", "title": "Bats"}),
    "a copied arXiv id": ({"eprint": "1903.00001"}, {"eprint": "1903.00001", "title": "Bats over ponds"}),
}
SAME = {
    "copy": ({}, {}),
    "spelling": (DOI, {"title": f"{TITLE.upper()}.", "author": "I. Vega and others", "journal": "Night L."}),
    "initials": ({"author": "Müller, Hans Karl"}, {"author": "Mueller HK"}),
    "online first": (DOI | {"pages": "1--9"}, {"year": 2020, "pages": "211--219"}),
    "DOI": (DOI, {"doi": "https://doi.org/10.4444/MOTH.17", "title": f"{TITLE}: a survey", "year": 2018}),
    "no authors": ({}, {"author": "", "kind": "misc"}),
    "preprint": ({"journal": "arXiv preprint arXiv:1703.00001", "year": 2017}, DOI),
    "translation": (DOI | {"title": "Nachtfalter an Laternen"}, DOI | {"title": "[Moths at lamps]"}),
    "introduction": (CHAPTER | {"title": "Introduction"}, CHAPTER | {"title": "Introduction"}),
    "kind": ({"journal": "Advances in Night Life Systems"}, {"kind": "inproceedings", "journal": "NLS"}),
}


@pytest.mark.parametrize("name", DIFFERENT)
def test_works_with_something_in_common_stay_apart_in_either_order(name):
    pair = DIFFERENT[name]
    for order in (pair, pair[::-1]):
        assert [row["doi"] for row in listed(bibliography(*order))] == [change.get("doi") for change in order]


@pytest.mark.parametrize("name", SAME)
def test_references_to_one_work_become_one_entry_in_either_order(name):
    for order in (SAME[name], SAME[name][::-1]):
        assert len(listed(bibliography(*order))) == 1


def test_a_merge_is_listed():
    file = bibliography({}, DOI)

    assert listed(file)[0]["merged"] == [{"path": "refs.bib", "line": 2, "key": "k1", "title": TITLE}]
    assert f"  merged: k1 “{TITLE}” in refs.bib, line 2\nWorks: 1. Left out: 0. Merged: 1." in printed(file)


def test_the_published_version_gives_the_details():
    (row,) = listed(bibliography(*SAME["preprint"]))

    assert (row["year"], row["doi"], row["arxiv"]) == (2019, DOI["doi"], "1703.00001")


def test_a_reference_without_authors_does_not_bridge_two_works():
    assert len(listed(bibliography({"author": ""}, {}, {"author": "Early, Di"}))) == 2


def test_a_pdf_goes_to_the_reference_whose_authors_it_shows():
    Path("a.pdf").write_bytes(typst.compile(f"= {TITLE}\nDi Early and Bo Late\n\n#lorem(40)".encode()))

    assert [row["path"] for row in listed("a.pdf", bibliography(DOI))] == ["a.pdf", "refs.bib"]
    rows = listed("a.pdf", bibliography(DOI, {"author": "Early, Di", "year": 1990}))
    assert [(row["path"], row["year"], row["doi"]) for row in rows] == [
        ("a.pdf", 1990, None),
        ("refs.bib", 2019, DOI["doi"]),
    ]


def test_chapters_that_name_one_file_stay_apart():
    Path("book.txt").write_text("Insects\nA whole book.")
    attached = CHAPTER | {"file": "book.txt"}

    assert len(listed("book.txt", bibliography(attached, attached | {"title": "Bats over ponds"}))) >= 2
