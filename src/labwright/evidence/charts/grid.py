"""A metric over a grid: lines over a numeric parameter, and grouped points over any other."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from labwright.evidence.charts.marks import CM, COLOURS, MARKERS, MOST_DOTS, MOST_ROWS, left_out, scatter, short
from labwright.evidence.comparisons import GroupStatistics
from labwright.evidence.measurements import Measurements
from labwright.experiments.cells import show_cell, show_value

MOST_PANELS = 6
MOST_CATEGORIES = 12


def draw_grid(data: Measurements, descriptions: Sequence[GroupStatistics], label: str) -> tuple[Canvas, str, str]:
    """Draw a metric over a grid, and return the figure, what it is drawn by, and remarks for its caption.

    One parameter runs along the axis, a numeric one if possible. Each setting of the others has a panel.
    """
    grid = {name: list({show_value(cell[name]): cell[name] for cell in data.cells}.values()) for name in data.cells[0]}
    numeric = {name: all(type(value) in (int, float) for value in values) for name, values in grid.items()}
    along = max(grid, key=lambda name: (numeric[name] and len(grid[name]) > 1, len(grid[name])))
    categories = [] if numeric[along] else [show_value(value) for value in grid[along][:MOST_CATEGORIES]]
    panels: dict[str, list[GroupStatistics]] = {}
    for item in descriptions:
        rest = {name: value for name, value in data.cells[item.cell].items() if name != along and len(grid[name]) > 1}
        panels.setdefault(show_cell(rest), []).append(item)
    count, conditions = min(len(panels), MOST_PANELS), data.conditions[: len(COLOURS)]
    columns = 3 if count in (3, 5, 6) and not categories else 2
    if count == 1 or len(categories) > 4:
        columns = 1
    lines = math.ceil(count / columns)
    canvas = Canvas(figsize=((13 if count == 1 else 16) * CM, min(22, 2.5 + 5.5 * lines) * CM))
    for place, (title, items) in enumerate(itertools.islice(panels.items(), count), 1):
        axes = canvas.add_subplot(lines, columns, place)
        _panel(axes, data, [item for item in items if item.condition in conditions], along, categories)
        axes.set(title=short(title, 70 // columns), xlabel=short(along))
        if (place - 1) % columns == 0:
            axes.set_ylabel(short(label))
    if data.has_conditions:
        keys = [Line2D([], [], color=COLOURS[place], marker=MARKERS[place]) for place in _colours(data)]
        texts = [short(name, 22) for name in conditions]
        across = 4 if max(map(len, texts)) < 14 else 3
        canvas.legend(keys, texts, loc="outside upper center", ncols=across)
    remarks = left_out(len(conditions), len(data.conditions), "conditions") + left_out(count, len(panels), "panels")
    remarks += left_out(len(categories), len(grid[along]), f"values of {along}") if categories else ""
    if numeric[along] and len(conditions) > 1 and any(item.n > 1 for item in descriptions):
        remarks += " Conditions are shifted sideways a little, to keep their bars apart."
    return canvas, along + (" and condition" if data.has_conditions else ""), remarks


def _colours(data: Measurements) -> list[int]:
    """The colour of each condition that is drawn: its usual one, unless there are too few to go round."""
    shown = data.conditions[: len(COLOURS)]
    return list(map(data.colour, shown) if len(data.groups) <= len(COLOURS) else range(len(shown)))


def _panel(axes: Axes, data: Measurements, items: Sequence[GroupStatistics], along: str, categories: list[str]) -> None:
    def position(item: GroupStatistics) -> float:
        value = data.cells[item.cell][along]
        if isinstance(value, int | float) and not categories:
            return float(value) or zero
        return categories.index(show_value(value))

    items = [item for item in items if not categories or show_value(data.cells[item.cell][along]) in categories]
    if not items:
        return
    zero = 0.0
    ticks = sorted(set(map(position, items)))
    if data.groups and not categories and ticks[0] == 0 and len(ticks) > 4 and _spans_decades(ticks[1:], 100):
        # A dose of 0 has no place on a log axis, so it stands a decade to the left of the others.
        ticks[0] = zero = 10.0 ** (math.floor(math.log10(ticks[1])) - 1)
    log_x = bool(zero) or (not categories and _spans_decades(ticks, 10 if len(ticks) > 2 else 100))
    warp, unwarp = (np.log10, lambda x: 10**x) if log_x else (np.asarray, np.asarray)
    gap = np.diff(warp(ticks)).min() if len(ticks) > 1 else 1
    count = min(len(data.conditions), len(COLOURS))
    width = (0.7 * gap if categories else min(0.4 * gap, 0.05 * count * (np.ptp(warp(ticks)) or 1))) / count
    if not categories and all(item.n == 1 for item in items):  # no bars to keep apart
        width = 0
    for place, (condition, colour) in enumerate(zip(data.conditions, _colours(data), strict=False)):
        series = sorted((item for item in items if item.condition == condition), key=position)
        x = warp([position(item) for item in series]) + (place - (count - 1) / 2) * width
        ink, dense = COLOURS[colour], len(series) > MOST_ROWS
        means = np.array([item.mean for item in series], dtype=float)
        style = "" if categories else "-"
        axes.plot(unwarp(x), means, style + MARKERS[colour], color=ink, markersize=1 if dense else 4, linewidth=1)
        ends = np.array([[item.ci_low, item.ci_high] for item in series], dtype=float).reshape(-1, 2)
        axes.vlines(unwarp(x), ends[:, 0], ends[:, 1], color=ink, linewidth=0.4 if dense else 1.2)
        for centre, item in list(zip(x, series, strict=True))[:: 1 + len(series) // MOST_DOTS]:
            offsets, dots = scatter(list(data.by_seed(condition, item.cell, item.metric).values()))
            spots = unwarp(centre + (0.35 + 0.12 * offsets) * width)
            axes.plot(spots, dots, ".", color=ink, alpha=0.5, markersize=4, markeredgewidth=0)
    if log_x:
        axes.set_xscale("log")
        _plain_log_ticks(axes.xaxis)
    if categories:
        slant = {"rotation": 30, "ha": "right"} if sum(map(len, categories)) > 40 else {}
        axes.set_xticks(range(len(categories)), [short(name, 18) for name in categories], **slant)  # type: ignore[arg-type]
    elif zero:
        decades = 10.0 ** np.arange(round(math.log10(zero)), math.floor(math.log10(ticks[-1])) + 1)
        decades = decades[:: 1 + len(decades) // 8]
        axes.set_xticks(decades, ["0", *(f"{tick:g}" for tick in decades[1:])])
        axes.set_xticks([], minor=True)
    elif len(ticks) <= 6 and gap >= np.ptp(warp(ticks)) / 8:
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    if _spans_decades([value for item in items for value in (item.min, item.mean) if value is not None], 300):
        axes.set_yscale("log")
        _plain_log_ticks(axes.yaxis)
    axes.grid(axis="y", color="0.92")


def _spans_decades(values: Sequence[float], ratio: float) -> bool:
    """Whether positive values are spread more evenly on a log scale than on a linear one."""
    low, high = min(values), max(values)
    if low <= 0 or high < ratio * low:
        return False
    middle = np.median(values)
    return len(values) < 3 or bool(
        abs(np.log(middle / low) / np.log(high / low) - 0.5) < abs((middle - low) / (high - low) - 0.5)
    )


def _plain_log_ticks(axis: Any) -> None:
    """Label a log axis with plain numbers. Matplotlib's own labels are mathtext, which is switched off."""
    axis.set_major_formatter(lambda value, _: f"{value:g}")
    axis.set_minor_formatter(lambda *_: "")
