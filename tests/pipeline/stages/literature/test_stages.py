"""The literature stages with the services on loopback, and a review that rests on them alone."""

import re
import shutil
from types import SimpleNamespace

import pytest
import typst
from support.command import read_json
from support.model_server import ModelServer
from support.service_server import NAMES, Paper, Sent, ServiceServer
from support.study import QUESTION, QUOTE, Study, calls, paper, write_pdf

import labwright
from labwright.core.run_folder import RunFolder
from labwright.pipeline.history import History
from labwright.pipeline.stages.literature.report import describe_search
from labwright.pipeline.verify import verify

BALL = Paper(
    "Rolling downhill",
    authors=("Ada Example", "Bo Sample"),
    year=2011,
    doi="10.1234/ball",
    abstract="The heavy ball adds momentum to gradient descent, and lowers the loss.",
    text=f"= Rolling downhill\n#pagebreak()\nIn our runs {QUOTE}, at the same step size.",
    references=("An old idea",),
)
NOISE = "Gradient noise sets the floor of the final loss"
CORPUS = [
    BALL,
    Paper("Rolling downhill", BALL.authors, 2010, venue=None, arxiv="1001.00001", abstract=BALL.abstract),
    Paper("Step size under noise", ("Cy Model",), doi="10.1234/noise", abstract=f"{NOISE} at any step size."),
    Paper("An old idea", ("Di Early",), 1964, doi="10.1234/old"),
    Paper("Unrelated words", ("Ed Lead",), doi="10.1234/lead", abstract="Found by its title alone."),
    Paper("Heavy ball descent always wins", ("Flo Wrong",), doi="10.1234/wrong", retracted=True),
    *(
        Paper(f"Angular momentum of nucleus {n}", ("Gil Other",), doi=f"10.1234/{n}", abstract="Spin.", citations=900)
        for n in range(2000)
    ),
]
INVENTED = "A grand theory of inertia"


class Reviewer(Study):
    """Keeps the records whose keys start with `wanted`."""

    wanted = ("example", "model", "early", "ball")

    def __call__(self, request):
        if "excluded" not in request.step.schema.get("properties", {}):
            return super().__call__(request)
        self.requests.setdefault("selection", []).append(request)
        keys = re.findall(r"^## (\w+): ", request.step.prompt, re.MULTILINE)
        kept = [key for key in keys if key.startswith(self.wanted)]
        excluded = [{"reason": "Another subject.", "keys": [key for key in keys if key not in kept]}]
        invented = ["nesterov1983"] if request.step.turn == 1 else []
        return {"kept": [{"key": key, "reason": "It is near."} for key in kept + invented], "excluded": excluded}

    def searches(self, request):
        queries = [["momentum", "heavy ball gradient descent"], ["step size noise"]]
        return {"queries": queries, "leads": [INVENTED, "Unrelated words"]}


def as_review(**replacements):
    study = Reviewer(brief=lambda request: study.brief(request, kind="review"), **replacements)
    return study


def run(study, services, out, question=QUESTION, **options):
    with ModelServer(study) as model:
        settings = services.settings | {"model": "scripted", "model_url": model.url, "max_sources": 4}
        return labwright.run(question, out=out, **settings | options)


@pytest.fixture(autouse=True)
def _an_empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LABWRIGHT_HOME", str(tmp_path / "home"))


def read_sources(request):
    if request.step.turn == 1:
        return calls(("view_page", {"source": "example2011", "page": 2}))
    value = {"source": "example2011", "kind": "value", "point": "Less.", "quote": QUOTE, "name": "saving", "value": 37}
    finding = {"source": "model2020", "kind": "finding", "point": "A floor.", "quote": NOISE}
    review = "As Sample (2011) found, it helps [@example2011]" + (" [@lead2020]" if request.step.turn == 2 else "")
    return {"review": review, "evidence": [value, finding]}


def judge_citations(request):
    numbers = re.findall(r"^(\d+)\. \(example2011\)", request.text, re.MULTILINE)
    (verdict,) = Study().citations(SimpleNamespace(text="1. (ball)"))["citations"]
    return {"citations": [verdict | {"number": int(number)} for number in numbers]}


@pytest.fixture(scope="module")
def review(tmp_path_factory):
    """With one service that always answers 429, and one that has nothing."""
    root, text = tmp_path_factory.mktemp("review"), paper("They saved [[example2011.saving]]% of it [@example2011].")
    study = as_review(
        reading=read_sources,
        paper=lambda request: calls(("write_paper", {"text": text})) if request.step.turn == 1 else None,
        citations=judge_citations,
    )
    with pytest.MonkeyPatch.context() as patch, ServiceServer(CORPUS) as services:
        patch.chdir(root)
        patch.setenv("LABWRIGHT_HOME", str(root / "home"))
        patch.setenv("OPENALEX_API_KEY", "secret-of-the-user")
        services.replies |= {"semantic_scholar": Sent(status=429), "inspire": Sent({"hits": {"hits": [], "total": 0}})}
        result = run(study, services, root / "run")
        before = len(services.requests)
        run(as_review(), services, root / "again", to_stage=5)
    shutil.rmtree(root / "home")
    printed = result.paper.with_name("paper_final.md").read_text(encoding="utf-8")
    return SimpleNamespace(root=result.folder, study=study, printed=printed, again=services.requests[before:])


together = pytest.mark.xdist_group("review")


@together
def test_the_paper_says_what_was_searched_and_what_failed(review):
    assert "3 queries were put to OpenAlex, arXiv, Crossref, Europe PMC, INSPIRE-HEP." in review.printed
    assert "Semantic Scholar could not be searched: it refused with 429" in review.printed
    assert "For 1 of the sources only the abstract could be read." in review.printed


@together
def test_a_review_credits_the_model_with_no_code(review):
    assert "A language model reviewed the sources and wrote the text." in review.printed


@together
def test_a_review_has_its_log_counts_and_evidence_and_no_experiment(review):
    tables = [appendix["tables"] for appendix in read_json(review.root / "stage-22/output.json")["appendices"]]
    log, counts, works, evidence = (table["rows"] for table in tables[0])
    found, supplied, duplicates, retracted, low, screened, excluded, textless, included, _ = (int(n) for _, n in counts)

    assert log[0] == ["momentum", "25 (2,002)", "1", "failed", "25 (2,001)", "25 (2,002)", "0"]
    assert found + supplied - duplicates - retracted - low == screened == 12
    assert (retracted, excluded, textless, included) == (1, 9, 1, 2)
    assert works[1] == ["Cy Model (2020)", "Step size under noise", "10.1234/noise", "abstract"]
    assert [row[0] for row in evidence] == ["Ada Example et al. (2011), page 2", "Cy Model (2020), abstract"]
    assert "The screening counts" in review.printed
    assert "No experiment was run" in review.printed
    assert not (review.root / "stage-09").exists()


@together
def test_thousands_of_hits_from_another_field_do_not_crowd_out_the_subject(review):
    records = read_json(review.root / "stage-04/output.json")["records"]
    shortlist = read_json(review.root / "stage-05/shortlist.json")

    assert {record["key"] for record in records[:3]} == {"lead2020", "example2011", "model2020"}
    assert [item["source"]["key"] for item in shortlist if item["keep"]] == ["example2011", "model2020"]


@together
def test_details_come_from_the_services_with_the_preprint_merged(review):
    source = read_json(review.root / "stage-05/shortlist.json")[0]["source"]

    assert (source["authors"], source["doi"], source["arxiv"]) == (list(BALL.authors), BALL.doi, "1001.00001")


@together
def test_a_work_that_is_invented_retracted_or_screened_out_goes_no_further(review):
    later = [request.text for kind in ("paper", "review") for request in review.study.requests[kind]]

    assert "nesterov1983" in review.study.requests["selection"][-1].messages[-1]
    assert "@lead2020" in review.study.requests["reading"][-1].messages[-1]
    for name in (INVENTED, "nesterov", "lead2020", "always wins"):
        assert not any(name in text for text in (*later, review.printed))


@together
def test_readers_can_see_a_fetched_page_and_share_the_start_of_their_prompts(review):
    requests = review.study.requests["reading"]

    assert any(request.images for request in requests)
    assert len({request.text.partition("# Your subtopic")[0] for request in requests}) == 1


@together
def test_the_folder_stands_alone_and_holds_no_key(review):
    assert verify(review.root) == []
    assert QUOTE in " ".join(read_json(review.root / "stage-05/copies/example2011.json")["pages"][1].split())
    assert not any(b"secret-of" in path.read_bytes() for path in review.root.rglob("*") if path.is_file())


@together
def test_a_second_run_asks_again_only_for_what_it_did_not_get(review):
    assert {(asked.service, asked.path) for asked in review.again if asked.service != "semantic_scholar"} == {
        ("pdf", "/1001.00001")
    }


@pytest.mark.parametrize(
    ("replies", "said"), [({}, "search_strategy"), (dict.fromkeys(NAMES, Sent(status=503)), "503")]
)
def test_a_review_that_finds_nothing_stops_and_says_why(tmp_path, replies, said):
    with ServiceServer() as services, pytest.raises(labwright.RunFailed, match=f"no literature was found.*{said}"):  # noqa: PT012
        services.replies |= replies
        run(as_review(), services, tmp_path / "run")

    assert not (tmp_path / "run/stage-05").exists()


def test_a_copy_is_refused_on_a_private_network_or_if_it_is_another_paper(tmp_path):
    with ServiceServer() as private:
        corpus = [
            Paper("Heavy ball", doi="10.1234/a", abstract="It rolls.", pdf_url=f"{private.url}/files/a.pdf"),
            Paper("Step size", ("Cy Model",), doi="10.1234/b", abstract="It steps.", text="Please sign in."),
        ]
        with ServiceServer(corpus) as services:
            run(as_review(), services, tmp_path / "run", to_stage=5)

    reasons = read_json(tmp_path / "run/stage-05/output.json")["no_full_text"]
    assert "private network" in reasons["example2020"]
    assert "another document" in reasons["model2020"]
    assert private.requests == []


def test_the_users_library_is_joined_with_the_services_records(tmp_path):
    (tmp_path / "papers").mkdir()
    write_pdf(tmp_path / "papers/ball.pdf")
    (tmp_path / "papers/mine.bib").write_text(
        "@article{early, title={Notes kept at home}, author={Early, Di}, year=1999, abstract={On heavy balls.}}\n"
        "@article{bad, title={Heavy ball descent always wins}, author={Wrong, Flo}, doi={10.1234/wrong}}\n",
        encoding="utf-8",
    )
    study = as_review()
    with ServiceServer([BALL, CORPUS[5]]) as services:
        run(study, services, tmp_path / "run", to_stage=5, papers=tmp_path / "papers")

    sources = {item["source"]["key"]: item["source"] for item in read_json(tmp_path / "run/stage-05/shortlist.json")}
    assert {key: source["doi"] for key, source in sources.items()} == {"ball": BALL.doi, "early": None}
    assert "retracted" in read_json(tmp_path / "run/stage-04/output.json")["unreadable"]["mine.bib"]
    assert (services.asked("pdf"), study.requests["shortlist"]) == ([], [])


def test_a_bare_entry_of_a_bibliography_gets_its_text_from_the_services(tmp_path):
    (tmp_path / "mine.bib").write_text(
        "@article{ball, title={Rolling downhill}, author={Example, Ada}, year=2011}\n"
        "@article{model, title={Step size under noise}, author={Model, Cy}, year=2020}\n"
        "@article{early, title={Step size under noise}, author={Early, Di}, year=1964}\n",
        encoding="utf-8",
    )
    with ServiceServer([BALL, CORPUS[2]]) as services:
        study = as_review(searches={"queries": [["nothing"], ["naught"]]})
        run(study, services, tmp_path / "run", to_stage=5, papers=tmp_path / "mine.bib")

    kept = [item["source"]["key"] for item in read_json(tmp_path / "run/stage-05/shortlist.json") if item["keep"]]
    assert sorted(kept) == ["ball", "model"]
    assert len(read_json(tmp_path / "run/stage-05/copies/ball.json")["pages"]) == 2
    assert NOISE in read_json(tmp_path / "run/stage-05/copies/model.json")["pages"][0]


def test_the_foot_of_a_first_page_is_seen_and_its_stamp_completes_the_reference(run_scripted, tmp_path):
    page = "= Rolling downhill\n#lorem(520)\n\narXiv:1101.00001v1 3 Jan 2011"
    (tmp_path / "ball.pdf").write_bytes(typst.compile(page.encode()))
    decision = {"source": {"key": "ball", "title": "Rolling downhill"}, "keep": True, "reason": "It is near."}
    study = Study(shortlist={"decisions": [decision]})

    run_scripted(study, papers=tmp_path / "ball.pdf", to_stage=5, guide={5: "Be strict."})

    assert re.search(r"(?s)\[…\].*3 Jan 2011", study.requests["shortlist"][0].text)
    source = read_json(tmp_path / "run/stage-05/shortlist.json")[0]["source"]
    assert (source["year"], source["arxiv"]) == (2011, "1101.00001")


def test_a_question_in_another_language_is_searched_in_english_too(tmp_path):
    def searches(request):
        return {"queries": [["动量 损失", *(["heavy ball"] if request.step.turn > 1 else [])], ["step size"]]}

    with ServiceServer([BALL]) as services:
        run(as_review(searches=searches), services, tmp_path / "run", "动量能降低最终损失吗？", to_stage=4)

    assert {"动量 损失", "heavy ball"} <= {asked.parameters.get("search") for asked in services.asked("openalex")}


def test_a_rejected_shortlist_leads_to_further_queries(tmp_path):
    def searches(request):
        return {"queries": [["old idea" if "the sixties" in request.text else "nothing"], ["step size"]]}

    study, out = as_review(searches=searches), tmp_path / "run"
    with ServiceServer(CORPUS[2:4]) as services, ModelServer(study) as model:
        with pytest.raises(labwright.Paused):
            labwright.run(QUESTION, out=out, model="scripted", model_url=model.url, pause="gates", **services.settings)
        labwright.reject(out, "You missed the sixties.")
        with pytest.raises(labwright.Paused):
            labwright.resume(out)

    first, second = study.requests["selection"][0].text, study.requests["selection"][-1].text
    assert "An old idea" not in first
    assert all(text in second for text in ("An old idea", "Step size under noise", "You missed the sixties."))


def test_a_verdict_on_novelty_needs_words_that_the_source_has(run_scripted, tmp_path):
    def design(request):
        quote = QUOTE if request.step.turn > 2 else "momentum always lowers the final loss"
        novelty = [{"verdict": "reported", "source": "ball", "quote": quote}] if request.step.turn > 1 else []
        return study.design(request) | {"novelty": novelty}

    study = Study(design=design, argument={"argument": "The heavy ball needs fewer steps."})
    run_scripted(study, papers=write_pdf(tmp_path / "ball.pdf"), to_stage=8, debate=True, guide={6: "Read closely."})

    first, _, last = (request.step for request in study.requests["design"])
    assert QUOTE in first.prompt.partition("# The passages of the sources that come nearest")[2]
    assert "one for each hypothesis" in last.messages[1]
    assert "does not contain" in last.messages[2]
    notes = (tmp_path / "run/stage-08/novelty.md").read_text(encoding="utf-8")
    assert f"Already reported in “Rolling downhill” (page 1): “{QUOTE}”" in notes


def test_every_supplied_work_is_screened_and_the_counts_are_true(tmp_path):
    def shortlist(request):
        keys = re.findall(r"^## (\w+) \(", request.text, re.MULTILINE)
        return {
            "decisions": [{"source": {"key": k, "title": "Notes"}, "keep": k == "n0", "reason": "So."} for k in keys]
        }

    (papers := tmp_path / "papers").mkdir()
    for number in range(20):
        (papers / f"n{number}.txt").write_text(f"Notes\nOn trial {number}.")
    entries = [f"@article{{other{n}, title={{Momentum of nucleus {n}}}, abstract={{Spin.}}}}" for n in range(70)]
    wanted = ["@article{ball, title={Rolling}, abstract={It rolls.}}", "@article{early, title={No text}}"]
    (papers / "mine.bib").write_text("\n".join(entries + wanted))
    study = as_review(shortlist=shortlist)
    with ServiceServer() as services:
        run(study, services, tmp_path / "run", to_stage=5, papers=papers, offline=True)

    assert len(read_json(tmp_path / "run/stage-05/shortlist.json")) == 92
    assert max(request.step.prompt.count("\n## ") for request in study.requests["selection"]) <= 60
    said = describe_search(History(RunFolder.open(tmp_path / "run")))
    assert "3 out of 92 were found relevant" in said
    assert "1 had no text to be read or had been retracted, which left 2" in said


def test_a_supplied_book_does_not_take_the_record_of_its_authors_article(tmp_path):
    (tmp_path / "mine.bib").write_text("@book{ball, title={Rolling downhill}, author={Example, Ada}, year=1995}")
    with ServiceServer([BALL]) as services:
        run(as_review(), services, tmp_path / "run", to_stage=4, papers=tmp_path / "mine.bib")

    records = read_json(tmp_path / "run/stage-04/output.json")["records"]
    assert [(record["key"], record["work"]["doi"]) for record in records] == [("ball", None), ("example2011", BALL.doi)]
