"""Adds earlier runs' findings and lessons to the prompts of the roles that plan and experiment."""

import json
import math
import re
from collections.abc import Callable
from datetime import date
from typing import Any

from labwright.core.disk import NO_ROOM_MESSAGES
from labwright.core.errors import BadInput
from labwright.core.event_log import EventLog
from labwright.core.events import Notice
from labwright.core.files import is_json, read_text, write_json
from labwright.core.stages import Stage
from labwright.pipeline.blinding.folders import is_hidden
from labwright.pipeline.history import History
from labwright.pipeline.knowledge import notes_folder
from labwright.pipeline.knowledge.index import NO_LIMIT, Hit, search, words_of
from labwright.pipeline.knowledge.projects import may_advise
from labwright.pipeline.prompts import render
from labwright.pipeline.stages.scope.outputs import Scope

GIVEN_FILE = "knowledge.json"
HALF_LIFE_DAYS = 180
_ADVISED = {
    Stage.hypothesis_gen: ("debater", "theorist"),
    Stage.experiment_design: ("designer",),
    Stage.code_generation: ("experimentalist",),
    Stage.iterative_refine: ("experimentalist",),
    Stage.research_decision: ("lead",),
}
_EACH_KIND, _LONGEST = 4, 500
_LEAST_SHARED, _LEAST_WEIGHT = 2, 0.2
"""The subject words that a relevant note shares with the run, and their cosine. Neither was tuned on data."""
_STUDY_FAILED = re.compile(r"The run failed at \w+\. (No trial gave a result|The paper still fails its checks)")
_MACHINE_FAILED = re.compile("|".join([*map(re.escape, NO_ROOM_MESSAGES), r"exited with status (129|130|137|143)\b"]))
# Words that questions share whatever their subject.
_COMMON = """
about across affect affects after all also among analysis and answer any are based been before best better between both
but can change changes compare compared comparison could data determine did different does each effect effects estimate
evaluate final find for from given goal has have higher how improve improves increase increases into its large less
lower measure method methods more most much not one other out over question reduce reduces result results same should
show small some study such test than that the their them then there these they this those through two under use used
using was were what when where whether which while who why will with within without would
"""


def uses_knowledge(run: History) -> bool:
    """Whether a run reads and files notes. While data are hidden, a note could tell their result, or a false one."""
    return run.settings.knowledge and run.state.kind == "research" and not is_hidden(run.state)


def with_knowledge(
    run: History, stage: Stage, role: str, prompt: str, is_new: Callable[[str, object], bool], log: EventLog
) -> str:
    if role not in _ADVISED.get(stage, ()) or not uses_knowledge(run):
        return prompt
    path = run.root / GIVEN_FILE
    if not is_json(path):
        write_json(path, _recall(run, log))
    notes = json.loads(read_text(path))
    return f"{prompt}\n\n{render('_knowledge', notes=notes)}" if notes and is_new("notes", notes) else prompt


def _recall(run: History, log: EventLog) -> list[dict[str, Any]]:
    subject = _subject(f"{run.state.question} {run.every(Scope)[-1].brief.goal}")
    folder, query = notes_folder(run.settings.knowledge_dir), " ".join(list(subject.values())[:200])
    try:
        hits = search(folder, query, kinds=("finding", "lesson"), limit=NO_LIMIT, every=False)
    except BadInput as error:
        log.emit(Notice(text=f"{error} The run goes on without it.", warning=True))
        return []
    hits = [hit for hit in may_advise(hits, run.settings, run.root) if not _may_be_an_outside_fault(hit)]
    weights = {hit: _weight(set(subject), hit) for hit in hits if hit.run != str(run.root)}
    chosen = []
    for kind in ("finding", "lesson"):
        best = sorted(weights, key=lambda hit: (weights[hit], hit.created), reverse=True)
        distinct: dict[str, Hit] = {}
        for hit in (hit for hit in best if hit.kind == kind and weights[hit] >= _LEAST_WEIGHT):
            distinct.setdefault(_as_advice(hit.body or hit.title), hit)
        chosen += [
            {"kind": kind, "created": hit.created, "about": _as_advice(hit.about)[:150], "text": text}
            for text, hit in list(distinct.items())[:_EACH_KIND]
        ]
    if chosen:
        log.emit(Notice(text=f"{len(chosen)} note(s) from earlier runs are given as advice; see {GIVEN_FILE}."))
    return chosen


def _may_be_an_outside_fault(hit: Hit) -> bool:
    """Whether an old lesson may blame the study for a machine's or an account's fault.

    Notes that name a run and no project were written for any failure. One about a failed stage counts unless it names
    a fault of the study, and one about failed trials counts if it names a fault of the machine.
    """
    if hit.kind != "lesson" or hit.project or not hit.run:
        return False
    if hit.title.startswith("A failure at "):
        return not _STUDY_FAILED.match(hit.body)
    return hit.title.startswith("Trials of ") and bool(_MACHINE_FAILED.search(hit.body))


def _subject(text: str) -> dict[str, str]:
    """Pick the words that say what a text is about, keyed by a rough stem."""
    common = _COMMON.split()
    return {word.removesuffix("s")[:6]: word for word in words_of(text) if len(word) > 2 and word not in common}


def _weight(subject: set[str], hit: Hit) -> float:
    """Rate a note's relevance as the cosine of the two subjects. A lesson fades with age; a finding does not."""
    theirs = _subject(hit.about or f"{hit.title} {hit.body}").keys()
    if len(shared := subject & theirs) < _LEAST_SHARED:
        return 0
    days = max(0, (date.today() - date.fromisoformat(hit.created)).days) if hit.kind == "lesson" else 0
    return len(shared) / math.sqrt(len(subject) * len(theirs)) * math.pow(0.5, days / HALF_LIFE_DAYS)


def _as_advice(text: str) -> str:
    """Shorten a note, and strip what could be copied as a citation or as a reference to a fact."""
    return " ".join(re.sub(r"\[@[^\[\]]*\]|\[\[|\]\]|@", "", text).split())[:_LONGEST]
