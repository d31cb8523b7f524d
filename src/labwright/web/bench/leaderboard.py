"""Draws the boards of bench/leaderboard.py as HTML tables, with their frontier chart.

A board has thousands of cells and hundreds of dots. A template would take ten times as long to loop over them.
"""

import re
from collections.abc import Iterable
from html import escape
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

from labwright.bench.leaderboard import Board, BoardRow, Boards
from labwright.bench.rounding import rounded
from labwright.bench.scoring.text_output import row_cells

_LEFT, _TOP, _HEIGHT, _WIDTH, _STEP = 44, 12, 240, 1000, 24
SERIES = 8


def boards_context(boards: Boards, base: str) -> dict[str, Any]:
    """Render the boards, fullest first, as the context of bench/board.html."""
    fullest_first = sorted(boards.boards, key=lambda board: -sum(row.tasks_covered for row in board.agents))
    return {"boards": [_draw(board, base) for board in fullest_first], "notes": boards.notes}


def _draw(board: Board, base: str) -> str:
    tables = {
        "overall": _rows(board.agents, with_models=True),
        "domains": [(name, _rows(rows)) for name, rows in board.domains.items()],
        "tasks": [(name, _rows(row for row in rows if row.runs)) for name, rows in board.tasks.items()],
    }
    return render_to_string("bench/standing.html", tables | {"board": board, "chart": _chart(board), "base": base})


def _rows(rows: Iterable[BoardRow], with_models: bool = False) -> SafeString:
    def drawn(row: BoardRow) -> str:
        agent, *figures = row_cells(row)
        models = (
            ", ".join(model for model in row.models if model not in re.split(" · |, ", agent)) if with_models else ""
        )
        head = escape(agent) + (f"<small>{escape(models)}</small>" if models else "")
        return f'<tr><th scope="row">{head}</th><td>{"</td><td>".join(figures)}</td></tr>\n'

    return mark_safe("".join(map(drawn, rows)))


def _chart(board: Board) -> dict[str, Any]:
    """Lay out the frontier chart: the tasks from the best solved to the least, with the leading agents' best runs."""
    tasks = sorted(board.frontier, key=lambda task: -board.frontier[task].score)
    step = max(_STEP, (_WIDTH - _LEFT) / max(len(tasks), 1))
    scored = [row.agent for row in board.agents if row.tasks_covered]
    leaders = {agent: number for number, agent in enumerate(scored[:SERIES], 1)}

    def height(score: float) -> float:
        return round(_TOP + _HEIGHT * (1 - score / 100), 1)

    columns = [{"task": task, "x": round(_LEFT + step * (n + 0.5), 1)} for n, task in enumerate(tasks)]
    places = dict(zip(tasks, (column["x"] for column in columns), strict=True))
    marks = [
        f'<circle class="series-{leaders[row.agent]}" cx="{places[task]}" cy="{height(row.best or 0)}" r="5">'
        f"<title>{escape(row.agent)} on {escape(task)}: {rounded(row.best or 0)}</title></circle>"
        for task in tasks
        for row in reversed(board.tasks[task])
        if row.agent in leaders and row.tasks_covered
    ]
    edges = ((_LEFT + step * (n + side), board.frontier[task].score) for n, task in enumerate(tasks) for side in (0, 1))
    return {
        "width": round(_LEFT + step * len(tasks)),
        "slanted": step < 130,
        "ticks": [{"score": score, "y": height(score)} for score in range(0, 101, 25)],
        "columns": columns,
        "marks": mark_safe("".join(marks)),
        "frontier": " ".join(f"{x:.1f},{height(score)}" for x, score in edges),
        "legend": leaders.items(),
        "best": [(task, board.frontier[task]) for task in tasks],
    }
