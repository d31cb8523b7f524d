"""Gives every figure one style, and saves it so that the same results give the same bytes."""

import io
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.figure import Figure as Canvas

from labwright.core.files import write_bytes
from labwright.evidence.builder import EvidenceBuilder
from labwright.evidence.fact_names import unused
from labwright.evidence.facts import Figure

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
        "svg.fonttype": "path",  # venues refuse the Type 3 fonts of Matplotlib's own PDFs
        "svg.hashsalt": "labwright",  # the same results give the same bytes
        "axes.formatter.useoffset": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "figure.constrained_layout.use": True,
    }


@contextmanager
def chart_style() -> Iterator[None]:
    """Set the style for the figures that are drawn and saved in the block."""
    with mpl.rc_context(_style()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the caption holds the text in any case
        yield


def save_chart(
    builder: EvidenceBuilder,
    name: str,
    canvas: Canvas,
    caption: str,
    trials: Sequence[str],
    root: Path,
    out: Path,
) -> None:
    """Write a figure into out/charts/, as PNG and SVG, and add it to the evidence."""
    name = unused(name, builder.evidence.figures)

    def write(kind: str, metadata: dict[str, None]) -> str:
        path, picture = out / "charts" / f"{name}.{kind}", io.BytesIO()
        canvas.savefig(picture, format=kind, dpi=250, metadata=metadata)
        write_bytes(path, picture.getvalue())
        return Path(os.path.relpath(path, root)).as_posix()

    png = write("png", {"Software": None})
    canvas.set_layout_engine("none")  # the second copy keeps the layout of the first
    svg = write("svg", {"Creator": None, "Date": None})
    builder.add_figure(Figure(name=name, caption=caption, path=png, vector=svg, trials=list(trials)))
