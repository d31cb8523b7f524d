"""The standard figures: each metric by condition, and each condition's difference from its baseline."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure as Canvas

from labwright.evidence.builder import EvidenceBuilder, FactNames
from labwright.evidence.charts.grid import draw_grid
from labwright.evidence.charts.marks import MOST_DOTS, MOST_ROWS, draw_rows, left_out
from labwright.evidence.charts.saving import LARGEST, chart_style, save_chart
from labwright.evidence.comparisons import GroupStatistics, describe
from labwright.evidence.measurements import Measurements
from labwright.evidence.summary import Comparison
from labwright.experiments.cells import cell_key, show_cell
from labwright.stats.inference import FOR_SKEW, RESAMPLED
from labwright.stats.means import PAIRED, PAIRED_TESTS, WELCH
from labwright.stats.t_tests import Floats

MOST_METRICS = 6
_T_INTERVALS = "their 95% t intervals"


def add_charts(
    builder: EvidenceBuilder,
    names: FactNames,
    comparisons: Sequence[Comparison],
    root: Path,
    out: Path,
) -> None:
    """Draw one experiment's figures into out/charts/, for its first metrics."""
    data = names.data
    shown = [name for name, column in zip(data.metrics, data.values.T, strict=True) if _can_draw(column)]
    if len(shown) > MOST_METRICS:
        builder.notes.append(f"Only the first {MOST_METRICS} of {len(shown):,} metrics{data.named('of')} are drawn.")
    shown = shown[:MOST_METRICS]
    descriptions = describe(data.only(shown))

    def save(name: str, canvas: Canvas, caption: str) -> None:
        save_chart(builder, f"{names.experiment}.{name}", canvas, caption, data.trials, root, out)

    with chart_style():
        for metric in shown:
            one = data.only([metric])
            save(names.metrics[metric], *_levels(one, [item for item in descriptions if item.metric == metric]))
            if differences := [item for item in comparisons if item.metric == metric and item.ci]:
                save(f"{names.metrics[metric]}.differences", *_differences(one, differences))


def _can_draw(column: Floats) -> bool:
    values = column[~np.isnan(column)]
    return len(values) > 1 and bool(np.abs(values).max() < LARGEST)


def _legend(replicates: int, intervals: bool, dots: str, bars: str = _T_INTERVALS) -> str:
    thinned = f" (at most {MOST_DOTS} of a group, evenly by rank)" if replicates > MOST_DOTS else ""
    small = f"Small dots are {dots}{thinned}. " if dots else ""
    return small + (f"Markers are means, and bars {bars}." if intervals else "Markers are means.")


def _bars(comparisons: Sequence[Comparison]) -> str:
    """Name the intervals of differences, which are t intervals only if their tests are plain t tests."""
    if all(item.test.removeprefix(RESAMPLED) in (PAIRED, WELCH) for item in comparisons):
        return _T_INTERVALS
    corrected = sum(item.test.endswith(FOR_SKEW) for item in comparisons)
    some = "" if corrected == len(comparisons) else " where a verdict needed that"
    return "their 95% intervals" + (f", widened by the correction for skew{some}" if corrected else "")


def _levels(data: Measurements, descriptions: Sequence[GroupStatistics]) -> tuple[Canvas, str]:
    label = data.label(descriptions[0].metric)
    dots = f"single {data.sampled or 'replicates'}"
    if (most := max(item.n for item in descriptions)) > 1:
        legend = _legend(most, any(item.ci for item in descriptions), dots)
    else:
        legend = f"Each point is one {'value' if data.sampled else 'run'}."
    subject = f"Values of {label}" if not data.groups else "Values" if label == "value" else label
    if len(data.cells) > 1:
        canvas, by, remarks = draw_grid(data, descriptions, label)
        return canvas, f"{subject} by {by}{data.named()}. {legend}{remarks}"
    rows = [
        (
            item.condition if data.has_conditions else data.experiment,
            data.colour(item.condition),
            item.mean,
            item.ci,
            list(data.by_seed(item.condition, item.cell, item.metric).values()),
        )
        for item in descriptions[:MOST_ROWS]
    ]
    by = " by condition" if data.has_conditions else ""
    omitted = left_out(len(rows), len(descriptions), "conditions")
    return draw_rows(rows, label)[0], f"{subject}{by}{data.named()}. {legend}{omitted}"


def _differences(data: Measurements, comparisons: Sequence[Comparison]) -> tuple[Canvas, str]:
    cells = {cell_key(cell): place for place, cell in enumerate(data.cells)}
    rows = []
    for item in comparisons[:MOST_ROWS]:
        cell = cells[cell_key(item.where)]
        one, other = (data.by_seed(name, cell, item.metric) for name in (item.treatment, item.baseline))
        gaps = [one[seed] - other[seed] for seed in one if seed in other] if item.test in PAIRED_TESTS else []
        text = f"{item.treatment} − {item.baseline}" + (f", {show_cell(item.where)}" if item.where else "")
        rows.append((text, data.colour(item.treatment), item.estimate, item.ci, gaps))
    label = data.label(comparisons[0].metric)
    canvas, axes = draw_rows(rows, f"Difference in {label}")
    axes.axvline(0, color="0.3", linewidth=0.8, linestyle="--")
    most = max(len(row[-1]) for row in rows)
    dots = f"the differences for single {data.sampled or 'seeds'}" if most else ""
    legend = _legend(most, True, dots, _bars(comparisons[:MOST_ROWS]))
    omitted = left_out(len(rows), len(comparisons), "comparisons")
    return canvas, f"Differences in {label} from the baseline{data.named()}. {legend}{omitted}"
