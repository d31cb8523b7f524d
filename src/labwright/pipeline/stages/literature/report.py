"""Writes the paper's account of its literature search from the run's record, with no model."""

from collections.abc import Sequence

from labwright.evidence.facts import Source, Table
from labwright.literature.sources.client import LABELS
from labwright.literature.sources.work import SearchLogLine
from labwright.pipeline.history import History
from labwright.pipeline.stages.literature.full_texts import ABSTRACT, place_of, sources_of
from labwright.pipeline.stages.literature.outputs import Candidates, EvidenceSheet, Shortlist
from labwright.pipeline.stages.publish.outputs import Appendix
from labwright.pipeline.stages.scope.outputs import Scope


def describe_search_failures(log: Sequence[SearchLogLine]) -> list[str]:
    """Write a sentence for each literature service that left a request unanswered."""
    sentences = []
    for name, label in LABELS.items():
        asked = [line for line in log if line.service == name]
        if failed := [line.failure for line in asked if line.failure]:
            what = (
                "could not be searched"
                if len(failed) == len(asked)
                else f"failed {len(failed)} of {len(asked)} requests"
            )
            sentences.append(f"{label} {what}: {failed[0].rstrip('.')}.")
    return sentences


def describe_search(run: History) -> str:
    """Write the paper's paragraph on what literature was searched, what failed, and what was read."""
    candidates, shortlist = run.latest(Candidates), run.latest(Shortlist)
    if not candidates or not shortlist or not (candidates.records or candidates.log):
        return "No literature was supplied or searched, so the paper cites none and cannot tell what is new."
    answered = [
        label for name, label in LABELS.items() if any(a.service == name and not a.failure for a in candidates.log)
    ]
    kept, screened = len(shortlist.sources), len(candidates.records)
    supplied, dropped = candidates.supplied + candidates.supplied_retracted, set(shortlist.overruled)
    sentences = []
    if answered:
        queries = len({line.subject for line in candidates.log if line.kind == "search"})
        sentences.append(
            f"On {candidates.date}, {queries} queries were put to {', '.join(answered)}. Distinct works found: "
            f"{candidates.distinct}. Works supplied by the user: {supplied}. Code ranked them, and the model screened "
            f"{screened}, of which {kept + len(dropped)} were found relevant."
        )
    elif screened:
        sentences.append(
            f"The literature is limited to the supplied documents, of which {kept + len(dropped)} out of {screened} "
            "were found relevant; no database was searched."
        )
    if unscreened := candidates.supplied - sum(bool(record.file) for record in candidates.records):
        sentences.append(f"Supplied works that were not screened: {unscreened}.")
    if candidates.supplied_retracted:
        sentences.append(f"Supplied works that were left out as retracted: {candidates.supplied_retracted}.")
    if dropped:
        sentences.append(
            f"Of the relevant works, {len(dropped)} had no text to be read or had been retracted, which left {kept}."
        )
    sentences += describe_search_failures(candidates.log)
    if abstracts := _abstracts(run):
        sentences.append(f"For {abstracts} of the sources only the abstract could be read.")
    if candidates.unreadable:
        sentences.append(f"Supplied files that could not be used, in whole or part: {len(candidates.unreadable)}.")
    checked = "Each citing sentence was checked against the text of its source. " + (
        "Sources were looked up for errors and retractions; verification_report.json lists what could not be checked."
        if run.settings.service_urls
        else "Whether a source has been retracted could not be checked."
    )
    return " ".join([*sentences, checked if kept else "So the paper cites nothing, and cannot tell what is new."])


def review_appendices(run: History) -> list[Appendix]:
    """Build a review's appendix: the search log, screening counts and evidence table. Other papers get none."""
    scope, candidates, sheet = run.latest(Scope), run.latest(Candidates), run.latest(EvidenceSheet)
    if not scope or scope.brief.kind != "review" or not candidates or not sheet:
        return []
    method = (
        "One model screened the records, by title and abstract or by first page. It searched the texts of those that "
        "it kept, and read the pages that it chose. Code found each quotation in its source. The search took the "
        "best hits of each query and not all, so this is no systematic review."
    )
    tables = [_search_log(candidates), _counts(run, candidates), _included(run), _evidence(run, sheet)]
    return [Appendix(heading="Search and evidence", paragraphs=[method], tables=[t for t in tables if t.rows])]


def _abstracts(run: History) -> int:
    return sum(document.file == ABSTRACT for document in sources_of(run).values())


def _search_log(candidates: Candidates) -> Table:
    queries = dict.fromkeys(query for topic in candidates.queries for query in topic)
    if not candidates.log:
        caption = "The queries with which the supplied documents were searched."
        return Table(name="search_log", caption=caption, header=["Query"], rows=[[query] for query in queries])
    services = list(dict.fromkeys(line.service for line in candidates.log))
    # The subject of a look-up may be a title that the model made up, so it is never printed.
    others = {"lookup": "(look-ups of single works)", "references": "(references)", "citations": "(citing works)"}
    rows: dict[str, list[SearchLogLine]] = {}
    for line in sorted(candidates.log, key=lambda line: line.kind != "search"):
        rows.setdefault(others.get(line.kind, line.subject), []).append(line)
    return Table(
        name="search_log",
        caption="The search log: records taken from each service, and in brackets its hits where it had more.",
        header=["Query", *(LABELS[name] for name in services)],
        rows=[[row, *(_cell([a for a in lines if a.service == n]) for n in services)] for row, lines in rows.items()],
    )


def _cell(lines: list[SearchLogLine]) -> str:
    if all(line.failure for line in lines):
        return "failed" if lines else "–"
    taken, hits = sum(line.taken for line in lines), sum(line.hits for line in lines)
    return f"{taken} ({hits:,})" if hits > taken else str(taken)


def _counts(run: History, candidates: Candidates) -> Table:
    shortlist = run.every(Shortlist)[-1]
    taken, screened, kept = sum(line.taken for line in candidates.log), len(candidates.records), len(shortlist.sources)
    textless = len(shortlist.no_full_text.keys() & set(shortlist.overruled))
    counts = {
        "Records from the services": taken,
        "Works supplied by the user": candidates.supplied + candidates.supplied_retracted,
        "Removed as duplicates": taken - candidates.distinct,
        "Removed as retracted": candidates.retracted + candidates.supplied_retracted,
        "Ranked too low to be screened": candidates.supplied + candidates.distinct - candidates.retracted - screened,
        "Screened": screened,
        "Excluded on screening": screened - kept - textless,
        "Excluded, with no full text to be had": textless,
        "Included": kept,
        "Included, but read as an abstract alone": _abstracts(run),
    }
    rows = [[step, str(count)] for step, count in counts.items()]
    return Table(name="screening", caption="The screening counts.", header=["Step", "Records"], rows=rows)


def _included(run: History) -> Table:
    """Tabulate all the included works, since the reference list has only those that the text cites."""
    documents = sources_of(run)
    return Table(
        name="included",
        caption="The works that were included.",
        header=["Source", "Title", "DOI or arXiv id", "Read"],
        rows=[
            [
                _short(one),
                one.title,
                one.doi or one.arxiv or "–",
                "abstract" if documents[key].file == ABSTRACT else "text",
            ]
            for key, one in sorted(run.every(Shortlist)[-1].sources.items())
        ],
    )


def _evidence(run: History, sheet: EvidenceSheet) -> Table:
    """Tabulate the quotations by source. The model's own comments are left out, since nothing has checked them."""
    sources, documents = run.every(Shortlist)[-1].sources, sources_of(run)
    quoted = {(item.source, item.quote): item for item in sheet.quotations}.values()
    return Table(
        name="evidence",
        caption=(
            "The evidence, in the sources' own words, as plain text: exponents and indices are not raised or lowered. "
            "Pages are counted from the start of the copy that was read."
        ),
        header=["Source", "Kind", "Quotation"],
        rows=[
            [
                f"{_short(sources[item.source])}, {place_of(documents[item.source], item.page)}",
                item.kind.replace("_", " "),
                f"“{item.quote}”",
            ]
            for item in sorted(quoted, key=lambda item: (item.source, item.page or 0))
        ],
    )


def _short(source: Source) -> str:
    name = f"{source.authors[0]}{' et al.' if source.authors[1:] else ''}" if source.authors else source.title
    return f"{name} ({source.year})" if source.year else name
