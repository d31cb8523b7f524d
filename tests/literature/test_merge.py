"""Duplicates become one record, different works stay apart, and the subject ranks first."""

from itertools import permutations

import pytest

from labwright.literature.merge import merge
from labwright.literature.ranking import rank
from labwright.literature.sources.work import Work

TITLE = "Schrödinger bridges for rolling downhill"


def work(service, title=TITLE, **details):
    return Work(title=title, services={service: "1"}, **{"authors": ["Ada Example"], "year": 2020} | details)


def test_a_preprint_joins_its_published_version_in_any_order():
    records = [
        work("arxiv", "An earlier title", arxiv="2001.00001v2", year=2018, preprint=True, abstract="It rolls."),
        work("crossref", doi="10.1234/ABC", venue="Examples", retracted=True),
        work("semantic_scholar", TITLE.upper(), doi="10.1234/abc", arxiv="2001.00001", authors=["A. Example"]),
        work("europe_pmc", "Schrodinger Bridges for Rolling Down-hill", doi="10.1101/1", preprint=True, year=2019),
        work("openalex", "An earlier title", doi="https://doi.org/10.48550/arXiv.2001.00001", preprint=True),
    ]
    for order in permutations(records):
        (merged,) = merge(order)
        assert (merged.title, merged.doi, merged.arxiv, merged.year) == (TITLE, "10.1234/abc", "2001.00001", 2020)
        assert (merged.authors, merged.abstract, merged.retracted) == (["Ada Example"], "It rolls.", True)
        assert len(merged.services) == 5


@pytest.mark.parametrize(
    "other",
    [{"doi": "10.1234/other"}, {"authors": ["Bo Sample"]}, {"year": 1990}, {"title": f"{TITLE} II"}],
)
def test_a_shared_title_is_not_enough(other):
    assert len(merge([work("crossref", doi="10.1234/abc"), work("openalex", **other)])) == 2


def test_a_record_without_a_doi_does_not_bridge_two_publications():
    records = [work("crossref", doi="10.1234/a"), work("crossref", doi="10.1234/b"), work("openalex")]
    for order in permutations(records):
        assert sorted(merged.doi for merged in merge(order)) == ["10.1234/a", "10.1234/b"]


def test_each_subtopic_has_its_turn():
    works = [work("openalex", f"Heavy ball descent {n}", citations=1000) for n in range(9)]
    works.append(work("openalex", "Gradient noise"))

    assert 9 in rank(works, [["heavy ball descent"], ["gradient noise"]], "Heavy ball descent")[:2]


@pytest.mark.parametrize(("doi", "retracted"), [("10.1234/abc", False), (None, True)])
def test_a_withdrawn_preprint_does_not_discredit_its_printed_version(doi, retracted):
    (merged,) = merge([work("arxiv", arxiv="2001.00001", preprint=True, retracted=True), work("openalex", doi=doi)])
    assert merged.retracted == retracted


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"doi": "10.1234/book"}, {"doi": "10.1234/book", "title": "Gradient noise"}),
        ({"title": "Editorial", "venue": "Examples"}, {"title": "Editorial", "venue": "Examples", "year": 2021}),
        ({"title": "Introduction", "venue": "Rivers"}, {"title": "Introduction", "venue": "Beekeeping"}),
        ({"authors": ["Li Wang"]}, {"authors": ["Bo Wang"]}),
        ({"authors": ["Ada Example", "Cy Model"]}, {"authors": ["Bo Sample", "Cy Model"]}),
        ({"doi": "10.1234/abc"}, {"year": 2017}),
        ({"arxiv": "2001.00001"}, {"arxiv": "2001.00002"}),
    ],
)
def test_records_with_one_field_in_common_stay_apart(one, other):
    assert len(merge([work("crossref", **one), work("openalex", **other)])) == 2


def test_one_doi_joins_titles_whose_mathematics_is_spelt_differently():
    titles = [r"Jets in $pp$ collisions at $\sqrt{s}=7\,\mathrm{TeV}$", "Jets in pp collisions at √s = 7 TeV"]

    assert len(merge(work("crossref", title, doi="10.1234/abc") for title in titles)) == 1
