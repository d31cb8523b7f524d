"""Checks without a model that each number is a statistic of what its sentence or its table cell names.

Words beside a number narrow the choice of statistic, and word order ties it to a condition. One that matches nothing is
a finding if it looks like a result. It is unchecked if it may be a setting, a limit, another study's figure or a
statistic that is not computed here, or if its sentence names too little.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

from labwright.evidence.claims import cues
from labwright.evidence.claims.binding import tie_to_conditions
from labwright.evidence.claims.cues import Number, says
from labwright.evidence.claims.names import CONDITION, METRIC, Names, name_key, strip_markup
from labwright.evidence.claims.passages import Passage
from labwright.evidence.claims.printed import decimal_marks
from labwright.evidence.claims.records import ClaimReport
from labwright.evidence.claims.table_statistics import Cell, Group, Pool, TableStatistics
from labwright.evidence.number_format import print_number

MAX_CHARACTERS = 1500
"""In one sentence or cell."""
MAX_GROUPS = 200
"""Among more groups than this, a match would be a coincidence."""

_UNCUED = {"mean", "median", "min", "max", "range", "sd", "sem", *cues.DIFFERENCES}
_UNSCALED = {"p", "n", "wins", "ratio"}
_IN_WORDS = {
    "diff": "difference",
    "change": "relative change",
    "p": "p-value",
    "min": "minimum",
    "max": "maximum",
    "sd": "SD",
    "sem": "standard error",
    "ci_low": "interval's lower end",
    "ci_high": "interval's upper end",
    "ci_margin": "interval's half-width",
}
_IN_WORDS |= {f"diff_{name}": f"{words} of the difference" for name, words in _IN_WORDS.items()}
_OTHER_WORK = r"\bet\s+al\b|\b(?:previous|prior|earlier|published)\w*\s+(?:work|stud|report|trial)|literature"
_CITATION = r"\[\d+[\d,\s-]*\]|[a-z],?\s\(?(?:19|20)\d\d\)"
_OTHER_TESTS = r"wilcoxon|whitney|anova|permutation|bootstrap|holm|bonferroni|tukey|adjusted|corrected|correlat|regress"
_A_FALL = r"reduc|decreas|declin|lower|\bdrop|\bf[ae]ll|\blos[st]|\bby\b|\bcut"


@dataclass(frozen=True)
class CandidateStatistic:
    statistic: str
    value: float
    group: Group
    other: str = ""

    def describe(self, scale: float, unit: str) -> str:
        against = f" against {self.other}" if self.other else ""
        across = f" across {len(self.group.cell.cells)} cells" if isinstance(self.group.cell, Pool) else ""
        statistic = _IN_WORDS.get(self.statistic, self.statistic)
        name = f"{statistic} of {self.group.metric} for {self.group.condition}{against}{across}"
        return f"the {name} is {print_number(self.value * scale, digits=4)}{unit}"


@dataclass(frozen=True)
class SentenceScope:
    """The cells, conditions and metrics that a sentence names. An empty list stands for all of the table's."""

    cells: list[Cell | Pool]
    conditions: list[str]
    metrics: list[str]
    context: str
    """The sentence, and a table's caption."""
    rivals: list[str]
    """The conditions that it compares with, if the wording tells."""


def check_numbers(passages: Sequence[Passage], measured: TableStatistics) -> ClaimReport:
    checker = _Checker(measured, passages)
    for passage in passages:
        if max(map(len, passage.cells or [passage.text])) > MAX_CHARACTERS:
            checker.report.unchecked.append(passage.finding("it is too long"))
        elif passage.cells:
            checker.row(passage)
        elif not passage.is_a_label:
            checker.sentence(
                passage, strip_markup(passage.text.lstrip("0123456789.") if passage.heading else passage.text)
            )
    return checker.report


class _Checker:
    def __init__(self, measured: TableStatistics, passages: Sequence[Passage]) -> None:
        self.measured = measured
        self.marks = decimal_marks(strip_markup("\n".join(passage.text for passage in passages if not passage.heading)))
        labels = {label for cell in measured.rows for label in cell if label}
        self._cell_names = Names(labels, ())
        pairs = {pair for cell in measured.rows for pair in zip(measured.cell_columns, cell, strict=False)}
        self._zeros = [(column, label) for column, label in pairs if re.fullmatch(r"0(?:\.0+)?", label)]
        self._shown: dict[int, set[str]] = defaultdict(set)
        """The labels of the grid that each table shows."""
        for row in (passage for passage in passages if passage.cells and labels):
            self._shown[row.block] |= self._labels_in(
                strip_markup(" ; ".join((*row.header, *row.cells))[:MAX_CHARACTERS])
            )
        self.names = Names(measured.conditions, measured.metrics)
        self.report = ClaimReport(findings=[], unchecked=[], claims=0)

    def row(self, passage: Passage) -> None:
        """Check a table's row, reading each cell as the sentence "row's labels, column's header: content"."""
        cells, header = (
            [" ".join(strip_markup(cell).split()) for cell in row] for row in (passage.cells, passage.header)
        )
        columns = {name_key(name) for name in self.measured.cell_columns}
        is_label = [
            name_key(title) in columns
            or not re.match(r"\W*(?:(?:M|Mdn|SD|[pPnN])\s*[=<>]\W*)?\d", self.names.find(cell).text)
            for title, cell in zip(header, cells, strict=False)
        ]
        labels = " ; ".join(cell for cell, label in zip(cells, is_label, strict=False) if label)
        for index, (title, cell, label) in enumerate(zip(header, cells, is_label, strict=False)):
            if not label:
                lead = f"{labels} ; {title}: "
                self.sentence(passage, lead + cell, len(lead), " ; ".join(header), index)
            elif len(cell.split()) > 4 and cell not in cells[:index]:  # prose, such as a note across the table
                self.sentence(replace(passage, cells=(), caption="", places=passage.places[index : index + 1]), cell)

    def sentence(self, passage: Passage, text: str, start: int = 0, header: str = "", cell: int = 0) -> None:
        caption = strip_markup(passage.caption)
        named, wider = self.names.find(text), self.names.find(f"{header} ; {caption}")
        rivals = cues.rivals(named)
        # In "it gains 5 points over B", the subject may be any condition.
        conditions = [] if len(rivals) == len(named.conditions) else [*named.conditions.values()]
        context = f"{named.text} {caption}"
        cells = self._cells(self._labels_in(f"{text} {caption}"))
        pools = self._pools(cells, context)
        shown = self._cells(self._shown[passage.block]) if self._shown[passage.block] else []
        if start and len(cells) > 1 and len(shown) > 1 and len(self.measured.cell_columns) == 1:
            # Beside the rows or columns of single cells, one that is headed "Mean" is their mean.
            pools = list(dict.fromkeys(pools + self.measured.pools(shown)))
            cells = [] if says(r"\b(?:mean|average|avg|overall)\b\.?\s*[;:]", text[:start]) else cells
        scope = SentenceScope(
            [*cells, *pools],
            list(dict.fromkeys(conditions or wider.conditions.values())),
            named.metrics or self.names.find(caption).metrics,
            context,
            rivals,
        )
        labels = {label for cell in cells for label in cell}
        sizes = self._means(scope) if scope.metrics and re.search(r"(?:19|20)\d\d", text) else []
        found = cues.find_numbers(named, start, self.marks, sizes)
        numbers = [number for number in found if number.printed.text.replace(",", ".") not in labels]
        if not numbers and named.conditions and not passage.cells:
            self.report.unchecked.append(passage.finding("it has no result in digits"))
        statistics: list[set[str] | None] = []
        for number in numbers:
            statistics.append(cues.cued_statistics(number, statistics[-1] if statistics else None, context))
        tie_to_conditions(numbers, statistics, named)
        if not passage.cells and self._is_an_average(named.text, cells, numbers):
            scope = replace(scope, cells=[*pools])
            statistics = [cued or {"mean", "sd", "sem", *cues.DIFFERENCES} for cued in statistics]
        for number, reason, is_false in self._decide(numbers, statistics, scope, passage, text, bool(wider.metrics)):
            remarks = self.report.findings if is_false else self.report.unchecked
            remarks.append(passage.finding(reason, cell + text.count("\n", 0, number.start)))

    def _decide(
        self,
        numbers: list[Number],
        statistics: list[set[str] | None],
        scope: SentenceScope,
        passage: Passage,
        text: str,
        table_has_metrics: bool,
    ) -> Iterator[tuple[Number, str, bool]]:
        """Count the claims. Yield each number that matches nothing, with the reason and whether it is a finding."""
        matched: list[list[CandidateStatistic]] = []
        failed = []
        for number, cued in zip(numbers, statistics, strict=True):
            is_a_spread = number.follows("±") or (cued and cued <= cues.SPREADS and CONDITION not in number.before)
            if is_a_spread and matched and len(owners := {hit.group.condition for hit in matched[-1]}) == 1:
                number.condition = number.condition or owners.pop() or None
            # The spread of one condition's mean is no spread of a difference.
            is_of_a_difference = is_a_spread and matched and any(hit.other for hit in matched[-1])
            if cued and number.condition and (is_a_spread or number.is_labelled) and not is_of_a_difference:
                cued = {name for name in cued if not name.startswith("diff") and name != "change"} or cued
            matched.append(self._matches(number, cued, scope))
            if not matched[-1]:
                failed.append((number, cued))
        self.report.claims += len(numbers) - len(failed)
        hits = [hit for found in matched for hit in found if hit.statistic == "mean"]
        for number, cued in failed:
            if not passage.cells and any(self._matches(number, cued, other) for other in _wider(scope, hits)):
                self.report.claims += 1
            elif table_has_metrics and not scope.metrics and not cued:
                yield number, f"{number.printed.text} is under no metric's name", False
            elif doubt := self._doubt(number, cued, scope):
                yield number, f"{number.printed.text} {doubt}", False
            else:
                self.report.claims += 1
                earlier = numbers[: numbers.index(number)]
                yield number, self._explain(number, cued, scope, earlier, text[number.end :]), True

    def _labels_in(self, text: str) -> set[str]:
        """Find the grid's labels that a text names. "No dropout" names a dropout of 0."""
        absent = {zero for column, zero in self._zeros if says(rf"\b(?:no|without)\s+{re.escape(column)}\b", text)}
        return absent | set(self._cell_names.find(text).conditions.values())

    def _cells(self, said: set[str]) -> list[Cell]:
        """Select the grid's cells that have the most of these labels."""
        cells = self.measured.rows
        most = max(len(said.intersection(cell)) for cell in cells)
        return [cell for cell in cells if len(said.intersection(cell)) == most]

    def _pools(self, cells: list[Cell], context: str) -> list[Pool]:
        """List the ways to average over the cells that a sentence names, and over all if it says "overall"."""
        every = list(self.measured.rows)
        is_overall = cells != every and says(r"\bacross\b|overall|on average|averaged over", context)
        return self.measured.pools(cells) + (self.measured.pools(every) if is_overall else [])

    def _is_an_average(self, text: str, cells: list[Cell], numbers: list[Number]) -> bool:
        """Whether a sentence gives means across the grid's one column, which no single cell can bear out."""
        columns = self.measured.cell_columns
        if len(columns) != 1 or len(cells) < max(len(self.measured.rows), 2):
            return False
        stem = r"[\s_-]?".join(re.findall(r"[^\W_]+", columns[0]))
        is_across = says(rf"\b(?:across|over)\s+(?:\w+\s+){{0,3}}{stem}", text) and says(r"\bmean\b|averag", text)
        is_listed = says(r"rang|\beach\b|\bper\b|up to|between|best|worst|est\b|\bmost\b", text)
        return (
            is_across
            and not is_listed
            and not any(re.fullmatch(r"\s*\S{0,8}(?:,|\sand)\s*", n.before) for n in numbers[1:])
        )

    def _groups(self, scope: SentenceScope) -> list[Group]:
        parts = (scope.cells, scope.conditions or self.measured.conditions, scope.metrics or self.measured.metrics)
        pools = [cell for cell in scope.cells if isinstance(cell, Pool)]
        if (len(scope.cells) - len(pools)) * len(parts[1]) * len(parts[2]) > MAX_GROUPS:
            return []
        return [Group(*names) for names in product(*parts)] if len(parts[1]) * len(parts[2]) <= MAX_GROUPS else []

    def _means(self, scope: SentenceScope) -> list[float]:
        return [abs(self.measured.alone(group, 0.95).get("mean", 0)) for group in self._groups(scope)]

    def _candidates(self, number: Number, cued: set[str] | None, scope: SentenceScope) -> Iterator[CandidateStatistic]:
        wanted = cued or _UNCUED | (cues.BOUNDS if says(r"\[|\bCI\b|interval", scope.context) else set())
        if "change" in wanted and (says(r"ratio\b|speed-?up|relative", number.before) or number.precedes(r"of\b")):
            wanted = wanted | {"ratio"}
        level = re.search(r"\b(\d\d)\s?%\s*\(?(?:CI|confidence)", scope.context)
        confidence = int(level[1]) / 100 if level else 0.95
        groups = self._groups(scope)
        rivals = scope.conditions if len(scope.conditions) > 1 else self.measured.conditions
        for group in groups:
            if number.condition in (None, group.condition):
                found = self.measured.alone(group, confidence)
                yield from (CandidateStatistic(name, found[name], group) for name in found if name in wanted)
        if (
            max(sum(not isinstance(group.cell, Pool) for group in groups), len(groups) / 6) * len(rivals)
            > 4 * MAX_GROUPS
        ):
            return
        for group, rival, paired in product(groups, rivals, (True, False)):
            for first, second in ((group, rival), (replace(group, condition=rival), group.condition)):
                found = self.measured.against(first, second, paired, confidence) if rival != group.condition else {}
                backwards = first.condition in scope.rivals and second not in scope.rivals
                names = wanted - {"change"} if backwards else wanted
                for name, value in found.items():
                    if (statistic := name.removeprefix("cell_")) in names:
                        yield CandidateStatistic(statistic, value, first, second)

    def _counts(self, scope: SentenceScope) -> set[float]:
        """Collect the counts that a sentence may mean: runs by group, condition and cell, seeds and failures."""
        rows, totals = self.measured.rows, self.measured.totals()
        counts: set[float] = {*totals.values(), totals["runs"] - totals["failed_runs"], len(scope.conditions)}
        for cell in rows.values():
            counts |= {*map(len, cell.values()), sum(map(len, cell.values()))}
        frame = self.measured.frame
        counts |= {*frame["condition"].value_counts(), *frame[[*self.measured.cell_columns, "condition"]].nunique()}
        return counts | {self.measured.alone(group, 0.95).get("n", 0) for group in self._groups(scope)}

    def _matches(self, number: Number, cued: set[str] | None, scope: SentenceScope) -> list[CandidateStatistic]:
        if cued and "n" in cued:
            if number.printed.value not in self._counts(scope):
                return []
            return [CandidateStatistic("n", number.printed.value, Group((), "", ""))]
        if not scope.conditions and not scope.metrics:
            return []
        return [found for found in self._candidates(number, cued, scope) if self._fits(number, found, scope)]

    def _fits(self, number: Number, candidate: CandidateStatistic, scope: SentenceScope) -> bool:
        printed, value = number.printed, candidate.value
        if candidate.statistic == "p" and number.follows("[<>]"):
            return value < printed.value if number.follows("<") else value > printed.value
        if number.is_rough:
            printed = replace(printed, step=2 * printed.step * (10 if printed.value % 10 == 0 else 1))
        unsigned = candidate.statistic == "change" or says(_A_FALL, scope.context)
        values = (value, abs(value)) if unsigned else (value,)
        return any(printed.fits(value * scale) for value in values for scale in self._scales(number, candidate, scope))

    def _scales(self, number: Number, candidate: CandidateStatistic, scope: SentenceScope) -> list[float]:
        """List the factors, such as 100 for percent, by which a statistic may have been multiplied for print."""
        if candidate.statistic == "change":
            return [1] if says(r"%|percent", scope.context) else []
        if candidate.statistic in _UNSCALED:
            return [100 if number.printed.percent else 1]
        if self.measured.is_fraction(candidate.group.metric):
            return [100] if number.printed.percent else [1, 100]
        # A paper may give milliseconds as seconds.
        return [1, 1e3, 1e-3, 1e-6] if number.printed.figures > 1 and number.precedes(r"[^\W\d]") else [1]

    def _doubt(self, number: Number, cued: set[str] | None, scope: SentenceScope) -> str | None:
        """Say why a number that matches nothing may yet be honest, or return None if it is a finding."""
        is_cited = says(_CITATION, scope.context) and (not scope.conditions or says("reported", scope.context))
        if is_cited or says(_OTHER_WORK, scope.context):
            return "may be another study's"
        if cued and cued <= {"n", "wins"}:
            is_wins = cued == {"wins"} and len(scope.conditions) > 1 and scope.metrics
            is_runs = cued == {"n"} and not says(r"bootstrap|permutation|search|tuning|pilot", scope.context)
            return None if is_wins or is_runs else "may count something else"
        if not scope.conditions and not scope.metrics:
            return "stands with no name of a condition or a metric"
        if not any(self._candidates(number, cued, scope)):
            return "fits too many groups, or none that the table can compute it for"
        if cued == {"p"} and number.is_a_limit and not scope.conditions:
            return "may be a threshold and not a result"
        if cued in ({"p"}, cues.BOUNDS):
            return "comes from a test that is not computed here" if says(_OTHER_TESTS, scope.context) else None
        if number.condition and self._matches(replace(number, condition=None), cued, scope) and not number.is_a_setting:
            return None
        if number.is_a_limit:
            return "is a limit and not a value"
        if len(scope.cells) > 1 and len(scope.conditions) < 2 and (cued == {"ratio"} or number.follows(r"\bby")):
            return "may compare cells of the grid"
        is_a_spread = number.follows("±") or (cued and cued <= cues.SPREADS and scope.metrics)
        if is_a_spread or number.is_beside_a_metric or number.precedes("±"):
            return None
        precise = number.printed.percent or (number.printed.figures > 2 and number.printed.step < 1)
        named = bool(scope.conditions) and METRIC in scope.context
        is_cued = bool(cued and scope.metrics and not number.follows("from|between"))
        signs = sum([precise, named, is_cued, self._is_near(number, scope)])
        return None if signs > 1 and not number.is_a_setting else "may be a setting and not a result"

    def _is_near(self, number: Number, scope: SentenceScope) -> bool:
        """Whether a number is close in size to the means that it would describe."""
        sizes = [abs(number.printed.value) / (100 if number.printed.percent else 1), abs(number.printed.value)]
        factor = 1.5 if scope.metrics else 1.25
        return any(mean / factor < size < mean * factor for mean, size in product(self._means(scope), sizes))

    def _explain(
        self, number: Number, cued: set[str] | None, scope: SentenceScope, earlier: list[Number], after: str
    ) -> str:
        """Word the finding for a wrong number, with the claimed statistic's true value. `after` follows the number."""
        printed = number.printed
        if cued == {"n"}:
            totals = ", ".join(f"{count} {name}" for name, count in self.measured.totals().items() if name != "cells")
            return f"{printed.text} is no count of the table, which has {totals.replace('_', ' ')}"
        # A spread or an interval is that of the estimate before it.
        is_attached = cued and (cued <= cues.SPREADS or cued == cues.BOUNDS)
        estimates = (n for n in reversed(earlier) if not n.follows(r"[±\[]|\b(?:CI|SD|SEM?|interval)\W*"))
        estimate = next(estimates, number) if is_attached else number
        is_a_level = estimate.is_beside_a_metric or estimate.is_labelled or self._is_near(estimate, scope)
        is_a_difference = cues.claims_a_difference(estimate) or (bool(scope.rivals) and not is_a_level)
        claimed = cues.claimed_statistics(number, cued, is_a_difference)

        def distance(found: CandidateStatistic) -> tuple[bool, float]:
            # Only of a metric that is a share may "5%" be a plain difference.
            is_claimed = found.statistic in claimed and not (
                found.statistic == "diff" and printed.percent and not self._is_a_share(found.group.metric)
            )
            return not is_claimed, abs(found.value * self._as_printed(number, found, after)[0] - printed.value)

        best = min(self._candidates(number, cued, scope), key=distance)
        true = best.describe(*self._as_printed(number, best, after))
        return f"{printed.text} is no statistic of what it names, at that precision ({true})"

    def _is_a_share(self, metric: str) -> bool:
        return self.measured.is_fraction(metric) or says(r"%|pct|percent", metric)

    def _as_printed(self, number: Number, found: CandidateStatistic, after: str) -> tuple[float, str]:
        """Choose the scale and the unit in which to quote a statistic, to match how the paper printed it."""
        metric = found.group.metric
        if found.statistic == "change":
            return 1, "%"
        if found.statistic in _UNSCALED:
            return 1, ""
        if self._is_a_share(metric) and (number.printed.percent or number.precedes(r"(?:percentage )?points|pp\b")):
            return 100 if self.measured.is_fraction(metric) else 1, " percentage points" if found.other else "%"
        unit = re.search(r"[\s_(\[]([^\s_()\[\]]+)[)\]]?$", metric)
        return 1, f" {unit[1]}" if unit and re.match(rf"[\s$]*{re.escape(unit[1])}(?!\w)", after) else ""


def _wider(scope: SentenceScope, hits: Sequence[CandidateStatistic]) -> Iterator[SentenceScope]:
    """Yield the scope without its conditions, or without its metrics, once each of those has a matched number.

    Once all that a sentence names has its number, another may be about something that it calls by another name.
    """
    if hits and {hit.group.condition for hit in hits} >= set(scope.conditions):
        yield replace(scope, conditions=[])
    if hits and {hit.group.metric for hit in hits} >= set(scope.metrics):
        yield replace(scope, metrics=[])
