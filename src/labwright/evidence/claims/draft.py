"""The claims of Labwright's own papers, whose numbers are references to facts."""

import math
from collections.abc import Mapping, MutableMapping
from difflib import get_close_matches
from functools import partial
from typing import Any

from labwright.core.files import hash_value
from labwright.evidence.asking import Ask
from labwright.evidence.catalogue import catalogue
from labwright.evidence.claims.decide import Study
from labwright.evidence.claims.expressions import Unusable, Value
from labwright.evidence.claims.passages import read_markdown
from labwright.evidence.claims.records import ClaimReport
from labwright.evidence.claims.transcribe import TEMPLATES, Transcriber
from labwright.evidence.facts import Evidence


async def check_claims(
    ask: Ask,
    draft: str,
    evidence: Evidence,
    record: Mapping[str, str],
    known: MutableMapping[str, Any] | None = None,
) -> ClaimReport:
    """Check a Markdown draft against the facts, and against `record`: the text of the code and the plan, by file.

    `known` keeps each sentence's claims as JSON, so that a revision asks only about what changed. The claims are
    kept while the record and the names of the facts stay the same, and are decided afresh on every call.
    """
    study = Study([partial(_lookup, evidence)], record)
    facts = TEMPLATES.get_template("draft_facts.md.j2").render(catalogue=catalogue(evidence))
    names = sorted(name for name, fact in evidence.facts.items() if fact.kind != "quoted")
    transcriber = Transcriber(ask, read_markdown(draft), study, facts)
    return await transcriber.check({} if known is None else known, version=hash_value([names, dict(record)]))


def _lookup(evidence: Evidence, name: str) -> Value:
    fact = evidence.fact(name)
    if fact is None:
        near = get_close_matches(name, evidence.facts)
        raise Unusable(f"there is no fact {name}" + (f" (there are {', '.join(near)})" if near else ""))
    if isinstance(fact.value, float) and not math.isfinite(fact.value):
        raise Unusable(f"the fact {name} has no finite value")
    return fact.value
