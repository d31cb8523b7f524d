"""`labwright check` on bibliographies, against services on loopback."""

import json
from functools import partial
from pathlib import Path

import pytest
import typst
from click.testing import CliRunner
from support.model_server import ModelServer
from support.service_server import NAMES, Paper, Sent, ServiceServer

from labwright.cli.check import check
from labwright.core.errors import BadInput

DATA = Path(__file__).parents[1] / "data" / "references"
HOLDERS = {"crossref": ("crossref", "openalex"), "arxiv": ("arxiv", "semantic_scholar"), "index": ("semantic_scholar",)}
SIGNS = {
    "invented": "existence: ",
    "title": "belongs to another work",
    "authors": "its authors are",
    "year": "its year is",
    "retracted": "was retracted",
}


def catalogue():
    """No index has the DataCite works: only the resolver knows their DOIs."""
    for line in (DATA / "catalogue.txt").read_text("utf-8").splitlines()[1:]:
        registry, doi, arxiv, year, title, authors, retracted = (cell.strip() for cell in line.split("|"))
        names = [" ".join(reversed(name.split(", "))) for name in authors.split("; ")]
        details = {"doi": doi or None, "arxiv": arxiv or None, "venue": None if arxiv else "A journal"}
        yield Paper(title, names, int(year), **details, retracted=bool(retracted), services=HOLDERS.get(registry, ()))


def resolver(papers, asked):
    paper = papers.get(asked.path.removeprefix("/ra")[1:].lower())
    if asked.path.startswith("/ra/"):
        return Sent(json.dumps([{"RA": "An agency"} if paper else {"status": "DOI does not exist"}]))
    if "csl+json" not in asked.headers["accept"]:
        return Sent("<html>The work's own page</html>")
    authors = [{"literal": name} for name in paper.authors]
    return Sent({"title": paper.title, "author": authors, "issued": {"date-parts": [[paper.year]]}})


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ServiceServer(catalogue()) as server:
        server.replies["doi"] = partial(resolver, {paper.doi.lower(): paper for paper in server.papers if paper.doi})
        for name, value in (server.variables | {"LABWRIGHT_HOME": str(tmp_path / "home")}).items():
            monkeypatch.setenv(name, value)
        yield server


def report(*arguments):
    result = CliRunner().invoke(check, [*map(str, arguments), "--json"], catch_exceptions=False)
    found = json.loads(result.stdout)
    assert result.exit_code == bool(found["findings"])
    return found


def written(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def test_forty_planted_faults_are_each_caught_for_what_they_are(server):
    findings = report(DATA / "faulty.bib")["findings"]

    assert [finding["line"] for finding in findings] == list(range(1, 41))
    named = [(finding["message"].partition(":")[0].rstrip("0123456789"), finding["message"]) for finding in findings]
    assert [message for fault, message in named if SIGNS[fault] not in message] == []


def test_forty_untidy_but_sound_references_pass(server):
    found = report(DATA / "sound.bib")

    assert (found["references"], found["findings"]) == (40, [])
    assert len(found["unchecked"]) <= 10


@pytest.mark.parametrize("silent", [[*NAMES, "doi"], [name for name in (*NAMES, "doi") if name != "crossref"]])
def test_silence_or_a_crossref_404_alone_condemns_nothing(server, silent):
    server.replies |= dict.fromkeys(silent, Sent(status=503))
    entry = "@article{iris, author={Fisher, R.}, title={Iris}, year=1936, doi={10.24432/C56C76}}"

    found = report(written("refs.bib", entry))

    assert found["findings"] == []
    assert "OpenAlex could not be asked" in found["unchecked"][0]["message"]


def test_offline_the_file_itself_is_checked_and_the_rest_is_disclosed(server):
    text = "@misc{a, title={One}}\n@misc{a, title={Two}}\n@misc{b, title={Three}, doi={n/a}}\n@book{c, title={Fo{ur}\n"

    found = report(written("refs.bib", text), "--offline")

    assert [finding["line"] for finding in found["findings"]] == [2, 3, 4]
    assert [item["line"] for item in found["unchecked"]] == [1, 3]
    assert server.requests == []


def test_a_latex_paper_leads_to_its_bibliography_and_only_what_it_cites_counts(server):
    written("refs.bib", (DATA / "faulty.bib").read_text("utf-8"))
    written("parts/one.tex", "As shown\n\\citep[see][p. 2]{year2, lost}. % \\cite{year1}\n\\input{parts/one}")
    paper = written("main.tex", "\\begin{document}\nText.\\input{parts/one}\n\\bibliography{IEEEabrv,refs}\n")

    findings = report(paper)["findings"]

    assert [(finding["file"], finding["line"]) for finding in findings] == [("parts/one.tex", 2), ("refs.bib", 27)]


def test_a_paper_with_nothing_to_check_it_against_is_refused():
    with pytest.raises(BadInput, match="Give --results, or its"):
        report(written("paper.md", "Some text."))


def test_with_a_model_the_full_text_must_support_the_sentence(server):
    Path("forests.pdf").write_bytes(typst.compile(b"= Random forests\nMore trees do not overfit the data."))
    sentences = "More trees are safe [@forests].\nForests cure colds [@forests].\nSee @lstm, or write to a@b.org."

    def model(request):
        verdicts = [{"number": 1, "supported": True, "quote": "More trees do not overfit"}]
        return {"citations": [*verdicts, {"number": 2, "supported": False, "reason": "It names no colds."}]}

    with ModelServer(model) as models:
        options = ("--papers", "forests.pdf", "--model", "scripted", "--model-url", models.url, "--out", "calls")
        found = report(written("paper.md", sentences), DATA / "sound.bib", *options)

    assert [(finding["line"], "no colds" in finding["message"]) for finding in found["findings"]] == [(2, True)]
    assert [item["line"] for item in found["unchecked"]] == [3]


@pytest.mark.parametrize(("silent", "faults"), [(["semantic_scholar"], 1), (["semantic_scholar", "crossref"], 0)])
def test_a_title_is_missing_only_if_two_indexes_of_all_fields_lack_it(server, silent, faults):
    server.replies |= dict.fromkeys(silent, Sent(status=503))

    found = report(written("refs.bib", "@article{a, author={Early, Di}, title={Guilds of the Hanse}, year=1964}"))

    assert (len(found["findings"]), len(found["unchecked"])) == (faults, 1 - faults)


def test_a_paper_may_be_cited_by_a_volume_printed_years_after_it_was_online(server):
    dates = {"issued": {"date-parts": [[2018, 11]]}, "published-print": {"date-parts": [[2021]]}}
    server.replies["crossref"] = Sent({"message": {"DOI": "10.1234/late", "title": ["A long wait"], **dates}})

    found = report(written("refs.bib", "@article{a, title={A long wait}, year=2021, doi={10.1234/late}}"))

    assert found["findings"] == []
    assert "year" not in found["unchecked"][0]["message"]


def test_a_retraction_counts_when_only_the_resolver_tells_of_it(server):
    record = Sent({"title": "RETRACTED: A bold claim"})
    server.replies["doi"] = lambda asked: Sent('[{"RA": "An agency"}]') if asked.path.startswith("/ra/") else record

    (finding,) = report(written("refs.bib", "@article{a, title={A bold claim}, doi={10.1234/bold}}"))["findings"]

    assert "was retracted" in finding["message"]
