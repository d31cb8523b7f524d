"""The figures of a regression: a forest plot of its coefficients, and Kaplan-Meier curves for survival."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import LogLocator, MaxNLocator

from labwright.evidence.builder import EvidenceBuilder
from labwright.evidence.charts.marks import CM, COLOURS, MOST_ROWS, draw_rows, left_out, short
from labwright.evidence.charts.saving import LARGEST, chart_style, save_chart
from labwright.stats.fit import INTERCEPT, Coefficient, Fit

_LINES = ("-", "--", ":", "-.")
_MOST_MARKS = 300
_GREY = len(COLOURS) - 1


def add_fit_charts(
    builder: EvidenceBuilder,
    stem: str,
    fit: Fit,
    trials: Sequence[str],
    root: Path,
    out: Path,
    groups: Sequence[str] = (),
) -> None:
    """Draw a regression's figures into out/charts/. `groups` are the tested column's values, by colour."""
    colours = {name: place for place, name in enumerate(groups)} if len(groups) < len(COLOURS) else {}
    with chart_style():
        for name, chart in (("forest", _forest(fit, colours)), ("survival", _survival(fit, colours))):
            if chart:
                save_chart(builder, f"{stem}.{name}", *chart, trials, root, out)


def _forest(fit: Fit, colours: Mapping[str, int]) -> tuple[Canvas, str] | None:
    def colour(item: Coefficient) -> int:
        if not colours:
            return int(item == fit.effect)
        return colours.get(item.level, _GREY) if item in fit.effects else _GREY

    rows = [
        (item.label, colour(item), item.estimate, item.ci, ())
        for item in fit.coefficients
        if item.ci and item.column != INTERCEPT and max(map(abs, item.ci)) < LARGEST
    ]
    if fit.counts or not rows:
        return None
    quantity = fit.scale.capitalize() + ("" if fit.curves else f" {'of' if fit.is_ratio else 'in'} {fit.outcome}")
    canvas, axes = draw_rows(rows[:MOST_ROWS], quantity)
    axes.axvline(int(fit.is_ratio), color="0.3", linewidth=0.8, linestyle="--")
    if fit.is_ratio:
        axes.set_xscale("log")
        axes.set_xticks(*_ratio_ticks(*axes.get_xlim()))
        axes.minorticks_off()
    scale = " on a log scale" if fit.is_ratio else ""
    caption = f"{quantity} for each term{scale}, from the {fit.method}. Bars are 95% intervals, and the dashed line "
    caption += "is no effect." + ("" if colours else " The square is the tested term.")
    return canvas, caption + left_out(min(len(rows), MOST_ROWS), len(rows), "terms")


def _ratio_ticks(low: float, high: float) -> tuple[list[float], list[str]]:
    """Choose round values that are spread over a log axis, and their labels."""
    locator = MaxNLocator(6) if high < 5 * low else LogLocator(subs=(1, 2, 5) if high < 500 * low else (1,), numticks=8)
    ticks = [float(tick) for tick in locator.tick_values(low, high) if low <= tick <= high]
    return ticks, [f"{tick:g}" for tick in ticks]


def _survival(fit: Fit, colours: Mapping[str, int]) -> tuple[Canvas, str] | None:
    if not (curves := fit.curves[: len(COLOURS)]):
        return None
    inks = [COLOURS[colours.get(curve.label, place)] for place, curve in enumerate(curves)]
    below = 0.7 + 0.45 * len(curves)
    canvas = Canvas(figsize=(14 * CM, (7.5 + below) * CM))
    axes, at_risk = canvas.subplots(2, sharex=True, height_ratios=(7, below))
    for place, (curve, ink) in enumerate(zip(curves, inks, strict=True)):
        times, shares = [0, *curve.times], np.array([1, *curve.survival])
        style = _LINES[place % len(_LINES)]
        axes.step(times, shares, where="post", color=ink, linestyle=style, linewidth=1.2)
        if len(curve.censored) <= _MOST_MARKS:
            heights = shares[np.searchsorted(times, curve.censored, side="right") - 1]
            axes.plot(curve.censored, heights, "|", color=ink, markersize=4, markeredgewidth=0.6)
    last = max(curve.observed[-1] for curve in curves)
    ticks = [tick for tick in axes.get_xticks() if 0 <= tick <= last]
    axes.set(ylim=(0, 1.02), ylabel="Share without an event", xlabel=short(fit.outcome, 60), xticks=ticks)
    axes.tick_params(labelbottom=True)
    lines = [line for line in axes.lines if line.get_marker() != "|"]
    axes.legend(lines, [short(curve.label) for curve in curves], title=short(fit.effect.column))
    for place, (curve, ink) in enumerate(zip(curves, inks, strict=True)):
        for tick, gone in zip(ticks, np.searchsorted(curve.observed, ticks), strict=True):
            at_risk.text(tick, place, f"{len(curve.observed) - gone:,}", color=ink, ha="center", va="center")
    at_risk.set_yticks(range(len(curves)), [short(curve.label, 20) for curve in curves])
    at_risk.set_ylim(len(curves) - 0.5, -0.5)
    at_risk.set_title("Number at risk", loc="left")
    at_risk.tick_params(length=0, labelbottom=False, pad=10)
    at_risk.spines[:].set_visible(False)
    marks = " Ticks mark censored rows." if any(0 < len(curve.censored) <= _MOST_MARKS for curve in curves) else ""
    caption = f"Kaplan–Meier curves of {fit.outcome} by {fit.effect.column}, not adjusted for covariates.{marks}"
    return canvas, caption + left_out(len(curves), len(fit.curves), "groups")
