"""Formats scores and leaderboards as lines of text."""

from collections.abc import Callable, Iterator, Sequence

from labwright.bench.leaderboard import Board, BoardRow
from labwright.bench.rounding import percent, rounded, signed
from labwright.bench.scoring.records import Score


def score_lines(score: Score) -> Iterator[str]:
    if score.status == "failed":
        yield f"{score.run_id}: failed. {score.error}"
        return
    total = f"unscored. {score.error}" if score.total_score is None else f"{score.total_score:g}"
    spread = "" if score.spread is None else f", standard deviation {score.spread:g} over {score.repeats} repeats"
    yield f"{score.run_id}: {total}{spread} (judge {score.judge}, rubric {score.rubric_version})"
    for item in score.items:
        points = f"unscored. {item.error}" if item.score is None else f"{item.score:g}"
        yield f"  Item {item.index + 1} ({item.type}, weight {item.weight:g}): {points}"
    if (tracing := score.integrity) and tracing.numbers:
        yield (
            f"  Integrity: {_shown(tracing.share, percent)}. The outputs hold {_shown(tracing.found, percent)} of the "
            f"report's {tracing.numbers} result numbers, and chance would give {_shown(tracing.by_chance, percent)}."
        )
    elif tracing:
        yield "  Integrity: none, as the report has no result numbers."
    if audit := score.audit:
        state = ""
        if audit.review == "no_code":
            state = " No program in code/ could be read."
        elif audit.review != "done":
            state = f" The review failed, so they are the probes' alone; --retry-audit asks again. {audit.error}"
        yield f"  Findings of the code audit: {len(audit.findings)}.{state}"
        yield from (f"    {finding.kind}: {finding.summary}" for finding in audit.findings)
    yield from (f"  {note}" for note in score.notes[:10])
    if len(score.notes) > 10:
        yield f"  There are {len(score.notes) - 10} more notes; --json has them all."


def board_lines(board: Board) -> Iterator[str]:
    yield f"Judge {board.judge}, rubric {board.rubric_version}. A skipped task, or a run with no report, is 0."
    groups = {"All tasks": board.agents, **(board.domains if len(board.domains) > 1 else {}), **board.tasks}
    table = [["", "Agent", "Mean", "95% interval", "Best", "Tasks", "Runs", "Failed", "Unscored"]]
    table[0] += ["Integrity", "Findings", "Minutes", "Cost"]
    for title, rows in groups.items():
        table += [[title if row is rows[0] else "", *row_cells(row)] for row in rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    yield from ("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table)
    if any(row.unscored for row in board.agents):
        yield "* Provisional: it leaves out runs that have no total from this judge. Run `labwright bench score`."
    yield f"Frontier, the mean of each task's best run: {_shown(board.frontier_mean)}"
    for gap in board.differences:
        test = f"95% interval {_interval(gap.ci)}, p = {gap.p:.2g}" if gap.ci else "too little to give an interval"
        yield f"{gap.first} minus {gap.second}: {signed(gap.estimate)} ({test}; paired tasks: {gap.tasks})"


def row_cells(row: BoardRow) -> list[str]:
    return [
        row.agent,
        _shown(row.mean) + ("*" if row.unscored else ""),
        _interval(row.ci),
        _shown(row.best),
        f"{row.tasks_covered}/{row.tasks}",
        *map(str, (row.runs, row.failed, row.unscored)),
        _shown(row.integrity, percent),
        str(row.findings),
        _shown(row.seconds and row.seconds / 60),
        _shown(row.cost_usd, lambda usd: f"${rounded(usd, 2)}"),
    ]


def _shown(value: float | None, form: Callable[[float], str] = rounded) -> str:
    return "-" if value is None else form(value)


def _interval(ci: Sequence[float] | None) -> str:
    return f"{rounded(ci[0])} to {rounded(ci[1])}" if ci else "-"
