"""Follows every link of a paper as its page has them, and looks for digits that are no link."""

import html
import re
from collections import Counter
from types import SimpleNamespace

from support.command import read_json

from labwright.paper.allowed_digits import YEAR
from labwright.web.viewer.file_urls import run_file_urls
from labwright.web.viewer.paper import paper_html
from labwright.web.viewer.provenance import derivation, read_provenance
from labwright.web.viewer.versions import find_version

# The last section, which is about the run; from the declarations to the references; links, headings and formulas.
NO_RESULTS = r"""(?sx) <h\d>[^<]*How\ this\ paper\ was\ made.* | <h2>(?:Ethics|Funding|References).*?</ol>
    | <a\ .*?</a> | <(h\d|th|math|header)\b.*?</\1> | <span>\(S?\d+\) | <b>Table\ S?\d+
    | <p>The\ accompanying\ code.*?</p>"""
CONVENTIONS = rf"(?:68|90|95|99)\s?%|α = 0\.05|\b{YEAR}(?:-\d\d-\d\d)?s?\b|\d\d:\d\d|[Vv]ersion \d+"
NUMBER = r"(?<![\w.,])(?<![A-Za-z]-)\d+(?:,\d{3})*(?:\.\d+)?(?!\w|[.,]\d)"


def walk_paper(root):
    """`counts` has the links by kind, `found` what each leads to, and `faults` all that leads to no trials."""
    version = find_version(root)
    page, entries = paper_html(version, run_file_urls("run")), read_provenance(version).entries
    kinds, links = {entry.id: entry.kind for entry in entries}, re.findall(r'href="from/([^/]+)/', page)
    found = {name: derivation(version, name) for name in dict.fromkeys(links)}
    faults = [f"{name} has no link" for name in kinds.keys() - found.keys()]
    counts = Counter()
    for name in links:
        each, kind = found[name], _kind(found[name], kinds[name])
        counts[kind] += 1
        if kind == "interval" and "interval runs from" not in " ".join(each.explanation):
            faults.append(f"{name} ({each.text}) does not explain its interval")
        if re.search(r"trials/|Drawn by code", " ".join(each.explanation)):
            faults.append(f"{name} ({each.text}) is explained by a path or a name")
        is_measured = each.trials and all(trial.status != "unreadable" for trial in each.trials)
        if kind not in ("constant", "stated", "quoted", "setting") and not is_measured:
            faults.append(f"{name} ({each.text}) leads to no trials")
    if page.count("<img") != counts["figure"]:
        faults.append("a figure is no link")
    # A setting may be typed as the code, the plan or the question has it. A table's cell may not.
    given = [path for path in (root / version.folder).glob("code/**/*") if path.is_file()]
    texts = [read_json(root / "run.json")["question"], *(path.read_text("utf-8", "replace") for path in given)]
    settings = {float(number) for text in texts for number in re.findall(r"(?<![\w.])\d*\.?\d+", text)}
    for part in re.split(r"(?=<td|<p>|<figcaption)", re.sub(NO_RESULTS, " ", page)):
        text = re.sub(CONVENTIONS, " ", html.unescape(re.sub("<[^>]*>", " ", part)))
        for number in re.finditer(NUMBER, text):
            counts["typed"] += 1
            if part.startswith('<td class="right"') or float(number[0].replace(",", "")) not in settings:
                faults.append(f"{number[0]} is no link, in “{text[max(number.start() - 30, 0) : number.end() + 20]}”")
    return SimpleNamespace(counts=counts, found=found, faults=faults)


def _kind(found, kind):
    if kind == "number" and not any(fact.trials for fact in found.facts):
        if all(fact.kind == "quoted" for fact in found.facts):  # or recalled, and marked so
            return "quoted"
        if all(fact.kind in ("setting", "count", "quoted") for fact in found.facts):
            return "setting"
    return "interval" if kind in ("number", "cell") and re.fullmatch(r"\S+ \[\S+, \S+\]", found.text) else kind
