"""The standard figures: each metric by condition, and each condition's difference from its baseline."""

import io
import itertools
import os
import textwrap
import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from labwright.evidence.comparisons import Description, describe
from labwright.evidence.facts import Figure
from labwright.evidence.ledger import Ledger, Names
from labwright.evidence.measurements import Measurements, cell_key, show_cell, show_value
from labwright.evidence.naming import unused
from labwright.evidence.stats.means import PAIRED
from labwright.evidence.stats.student import Floats
from labwright.evidence.summary import Comparison
from labwright.record.files import write_bytes

CM = 1 / 2.54
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#777777")  # Okabe and Ito's
MARKERS = "osD^vPX*"
MOST_METRICS = 6
MOST_ROWS = 30
MOST_PANELS = 6
MOST_CATEGORIES = 12
MOST_DOTS = 100
LARGEST = 1e150  # beyond this an axis overflows


@cache
def _style() -> dict[Any, Any]:
    installed = sorted(font_manager.get_font_names())
    fallback = [name for name in installed if "CJK" in name or "WenQuanYi" in name]
    fallback.sort(key=lambda name: ("Sans CJK" not in name, not name.endswith("SC")))
    return {
        "font.family": ["DejaVu Sans", *fallback[:1]],
        "font.size": 8,
        "axes.titlesize": 8,
        "text.parse_math": False,
        "text.usetex": False,
        "axes.formatter.useoffset": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "figure.constrained_layout.use": True,
    }


def add_charts(ledger: Ledger, names: Names, comparisons: Sequence[Comparison], root: Path, out: Path) -> None:
    """Draw one experiment's figures into out/charts/, for its first metrics."""
    data = names.data
    shown = [name for name, column in zip(data.metrics, data.values.T, strict=True) if _can_draw(column)]
    shown = shown[:MOST_METRICS]
    descriptions = describe(data.only(shown))

    def save(name: str, canvas: Canvas, caption: str) -> None:
        name = unused(f"{names.experiment}.{name}", ledger.evidence.figures)
        path, picture = out / "charts" / f"{name}.png", io.BytesIO()
        canvas.savefig(picture, format="png", dpi=250, metadata={"Software": None})
        write_bytes(path, picture.getvalue())
        place = Path(os.path.relpath(path, root)).as_posix()
        ledger.add_figure(Figure(name=name, caption=caption, path=place, trials=list(data.trials)))

    with mpl.rc_context(_style()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the caption holds the text in any case
        for metric in shown:
            one = data.only([metric])
            save(names.metrics[metric], *_levels(one, [item for item in descriptions if item.metric == metric]))
            if differences := [item for item in comparisons if item.metric == metric and item.ci]:
                save(f"{names.metrics[metric]}.differences", *_differences(one, differences))


def _can_draw(column: Floats) -> bool:
    values = column[~np.isnan(column)]
    return len(values) > 1 and bool(np.abs(values).max() < LARGEST)


def _short(text: str, width: int = 32) -> str:
    return "\n".join(textwrap.wrap(text, width, max_lines=2, placeholder="…")) or text[:width]


def _replicates(data: Measurements, condition: str, cell: int) -> dict[int, float]:
    rows = (data.condition == data.conditions.index(condition)) & (data.cell == cell) & ~np.isnan(data.values[:, 0])
    return dict(zip(data.seed[rows].tolist(), data.values[rows, 0].tolist(), strict=True))


def _dots(values: Sequence[float]) -> tuple[Floats, Floats]:
    """Offsets within ±1 and the values to draw there. Past the limit, evenly spaced order statistics stand for all."""
    kept = np.sort(values)
    if len(kept) > MOST_DOTS:
        kept = kept[np.linspace(0, len(kept) - 1, MOST_DOTS).round().astype(int)]
    kept = kept if len(kept) > 1 else kept[:0]
    return (np.arange(len(kept)) * 0.618 % 1) * 2 - 1, kept


def _legend(replicates: int, intervals: bool, dots: str = "single replicates") -> str:
    if replicates < 2:
        return "Each point is one run."
    thinned = f" (at most {MOST_DOTS} of a group, evenly by rank)" if replicates > MOST_DOTS else ""
    small = f"Small dots are {dots}{thinned}. " if dots else ""
    return small + ("Markers are means, and bars their 95% t intervals." if intervals else "Markers are means.")


def _left_out(shown: int, total: int, what: str) -> str:
    return f" Only the first {shown} of {total} {what} are drawn." if shown < total else ""


def _rows(
    rows: Sequence[tuple[str, int, float | None, tuple[float, float] | None, Sequence[float]]], label: str
) -> tuple[Canvas, Axes]:
    """A row for each label, with its colour, mean, interval and replicates."""
    labels = [_short(row[0], 38) for row in rows]
    step = 0.85 if any("\n" in text for text in labels) else 0.65
    canvas = Canvas(figsize=(14 * CM, min(22, 2.2 + step * max(3, len(rows))) * CM))
    axes = canvas.add_subplot()
    for place, (_, colour, mean, ci, values) in enumerate(rows):
        ink, marker = COLOURS[colour % len(COLOURS)], MARKERS[colour % len(MARKERS)]
        offsets, dots = _dots(values)
        axes.plot(dots, place + 0.2 * offsets, ".", color=ink, alpha=0.4, markersize=4, markeredgewidth=0)
        if ci:
            axes.plot(ci, [place, place], color=ink, linewidth=1.4, marker="|", markersize=5)
        axes.plot([np.nan if mean is None else mean], [place], marker, color=ink, markersize=5)
    axes.set_yticks(range(len(rows)), labels)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.set_xlabel(_short(label, 60))
    axes.locator_params(axis="x", nbins=6)
    axes.grid(axis="x", color="0.92")
    return canvas, axes


def _interval(item: Description) -> tuple[float, float] | None:
    return None if item.ci_low is None or item.ci_high is None else (item.ci_low, item.ci_high)


def _levels(data: Measurements, descriptions: Sequence[Description]) -> tuple[Canvas, str]:
    label = data.label(descriptions[0].metric)
    legend = _legend(max(item.n for item in descriptions), any(map(_interval, descriptions)))
    if len(data.cells) > 1:
        canvas, by, omitted = _over_grid(data, descriptions, label)
        return canvas, f"{label} by {by} in {data.experiment}. {legend}{omitted}"
    rows = [
        (
            item.condition if data.has_conditions else data.experiment,
            data.conditions.index(item.condition),
            item.mean,
            _interval(item),
            list(_replicates(data, item.condition, item.cell).values()),
        )
        for item in descriptions[:MOST_ROWS]
    ]
    by = " by condition" if data.has_conditions else ""
    omitted = _left_out(len(rows), len(descriptions), "conditions")
    return _rows(rows, label)[0], f"{label}{by} in {data.experiment}. {legend}{omitted}"


def _over_grid(data: Measurements, descriptions: Sequence[Description], label: str) -> tuple[Canvas, str, str]:
    """One parameter runs along the axis, a numeric one if possible. Each setting of the others has a panel."""
    grid = {name: list({show_value(cell[name]): cell[name] for cell in data.cells}.values()) for name in data.cells[0]}
    numeric = {name: all(type(value) in (int, float) for value in values) for name, values in grid.items()}
    along = max(grid, key=lambda name: (numeric[name] and len(grid[name]) > 1, len(grid[name])))
    categories = [] if numeric[along] else [show_value(value) for value in grid[along][:MOST_CATEGORIES]]
    panels: dict[str, list[Description]] = {}
    for item in descriptions:
        rest = {name: value for name, value in data.cells[item.cell].items() if name != along and len(grid[name]) > 1}
        panels.setdefault(show_cell(rest), []).append(item)
    count, conditions = min(len(panels), MOST_PANELS), data.conditions[: len(COLOURS)]
    columns = 1 if count == 1 or len(categories) > 4 else 3 if count in (3, 5, 6) and not categories else 2
    lines = -(-count // columns)
    canvas = Canvas(figsize=((13 if count == 1 else 16) * CM, min(22, 2.5 + 5.5 * lines) * CM))
    for place, (title, items) in enumerate(itertools.islice(panels.items(), count), 1):
        axes = canvas.add_subplot(lines, columns, place)
        _panel(axes, data, [item for item in items if item.condition in conditions], along, categories)
        axes.set(title=_short(title, 70 // columns), xlabel=_short(along))
        if (place - 1) % columns == 0:
            axes.set_ylabel(_short(label))
    if data.has_conditions:
        keys = [Line2D([], [], color=ink, marker=marker) for ink, marker in zip(COLOURS, MARKERS, strict=True)]
        texts = [_short(name, 22) for name in conditions]
        across = 4 if max(map(len, texts)) < 14 else 3
        canvas.legend(keys[: len(texts)], texts, loc="outside upper center", ncols=across)
    omitted = _left_out(len(conditions), len(data.conditions), "conditions") + _left_out(count, len(panels), "panels")
    omitted += _left_out(len(categories), len(grid[along]), f"values of {along}") if categories else ""
    return canvas, along + (" and condition" if data.has_conditions else ""), omitted


def _panel(axes: Axes, data: Measurements, items: Sequence[Description], along: str, categories: list[str]) -> None:
    def position(item: Description) -> float:
        value = data.cells[item.cell][along]
        return (
            float(value) if isinstance(value, int | float) and not categories else categories.index(show_value(value))
        )

    items = [item for item in items if not categories or show_value(data.cells[item.cell][along]) in categories]
    if not items:
        return
    ticks = sorted(set(map(position, items)))
    log_x = not categories and _spans_decades(ticks, 10 if len(ticks) > 2 else 100)
    warp, unwarp = (np.log10, lambda x: 10**x) if log_x else (np.asarray, np.asarray)
    gap = np.diff(warp(ticks)).min() if len(ticks) > 1 else 1
    count = min(len(data.conditions), len(COLOURS))
    width = (0.7 * gap if categories else min(0.4 * gap, 0.03 * count * (np.ptp(warp(ticks)) or 1))) / count
    for colour, condition in enumerate(data.conditions[:count]):
        series = sorted((item for item in items if item.condition == condition), key=position)
        x = warp([position(item) for item in series]) + (colour - (count - 1) / 2) * width
        ink, dense = COLOURS[colour], len(series) > MOST_ROWS
        means = np.array([item.mean for item in series], dtype=float)
        style = "" if categories else "-"
        axes.plot(unwarp(x), means, style + MARKERS[colour], color=ink, markersize=1 if dense else 4, linewidth=1)
        ends = np.array([[item.ci_low, item.ci_high] for item in series], dtype=float).reshape(-1, 2)
        axes.vlines(unwarp(x), ends[:, 0], ends[:, 1], color=ink, linewidth=0.4 if dense else 1.2)
        for centre, item in list(zip(x, series, strict=True))[:: 1 + len(series) // MOST_DOTS]:
            offsets, dots = _dots(list(_replicates(data, condition, item.cell).values()))
            spots = unwarp(centre + 0.3 * width * offsets)
            axes.plot(spots, dots, ".", color=ink, alpha=0.35, markersize=3.5, markeredgewidth=0)
    if log_x:
        axes.set_xscale("log")
        _plain_log_ticks(axes.xaxis)
    if categories:
        slant = {"rotation": 30, "ha": "right"} if sum(map(len, categories)) > 40 else {}
        axes.set_xticks(range(len(categories)), [_short(name, 18) for name in categories], **slant)  # type: ignore[arg-type]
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
    """Matplotlib's own labels for a log axis are mathtext, which is switched off."""
    axis.set_major_formatter(lambda value, _: f"{value:g}")
    axis.set_minor_formatter(lambda *_: "")


def _differences(data: Measurements, comparisons: Sequence[Comparison]) -> tuple[Canvas, str]:
    cells = {cell_key(cell): place for place, cell in enumerate(data.cells)}
    rows = []
    for item in comparisons[:MOST_ROWS]:
        one, other = (_replicates(data, name, cells[cell_key(item.where)]) for name in (item.treatment, item.baseline))
        gaps = [one[seed] - other[seed] for seed in one if seed in other] if item.test == PAIRED else []
        text = f"{item.treatment} − {item.baseline}" + (f", {show_cell(item.where)}" if item.where else "")
        rows.append((text, data.conditions.index(item.treatment), item.estimate, item.ci, gaps))
    label = data.label(comparisons[0].metric)
    canvas, axes = _rows(rows, f"Difference in {label}")
    axes.axvline(0, color="0.3", linewidth=0.8, linestyle="--")
    most = max(len(row[-1]) for row in rows)
    legend = _legend(max(2, most), True, "the differences for single seeds" if most else "")
    omitted = _left_out(len(rows), len(comparisons), "comparisons")
    return canvas, f"Differences in {label} from the baseline in {data.experiment}. {legend}{omitted}"
