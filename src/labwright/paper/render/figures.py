"""Sizes a figure for the page, and converts it to the format that each output can hold."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from labwright.core.isolation import Unreadable
from labwright.core.media import (
    PNG_OR_JPEG,
    VECTOR_DPI,
    Picture,
    check_picture,
    figure_as_pdf,
    figure_as_svg,
    shrink_picture,
)

Format = Literal["pdf", "svg", "png"]
FORMATS: tuple[Format, ...] = ("pdf", "svg", "png")
_TEXT_WIDTH = 6.3 * VECTOR_DPI  # in pixels
_COMPACT = 0.85
MAX_SVG_MB = 10


@dataclass(frozen=True)
class Chart:
    """A figure that a paper places, with the bytes of its source."""

    stem: str
    """Its path relative to the paper, without a suffix."""
    source: bytes
    in_supplement: bool

    @cached_property
    def picture(self) -> Picture:
        return check_picture(self.source)

    @property
    def is_vector(self) -> bool:
        return self.picture.format not in PNG_OR_JPEG

    def path(self, wanted: Format) -> str:
        """Return its file's path for the wanted format. A PNG or JPEG figure keeps its own format."""
        if self.source.startswith(b"\xff\xd8"):  # so that naming a picture need not decode it
            return f"{self.stem}.jpg"
        if wanted == "png" or not self.is_vector:
            return f"{self.stem}.png"
        return f"{self.stem}.{'png' if wanted == 'svg' and self.svg is None else wanted}"

    def content(self, wanted: Format) -> bytes:
        """Return the bytes of the file that `path` names."""
        if not self.is_vector:
            return self.source
        if wanted == "pdf":
            return figure_as_pdf(self.source)
        return self.svg if wanted == "svg" and self.svg else self._png

    @cached_property
    def svg(self) -> bytes | None:
        """The figure as SVG. None for a raster picture, and for a drawing so dense that it would stall a browser."""
        with suppress(Unreadable):
            if self.is_vector and len(drawn := figure_as_svg(self.source)) <= MAX_SVG_MB * 10**6:
                return drawn
        return None

    @cached_property
    def _png(self) -> bytes:
        return shrink_picture(self.source, None)

    @property
    def share(self) -> float:
        """The fraction of the text's width that it takes. No figure gets most of a page."""
        aspect, drawn = self.picture.width / self.picture.height, self.picture.width / _TEXT_WIDTH
        # A picture's resolution is unknown, so a small one may be enlarged, though not until it blurs.
        wanted = 1.1 * drawn if self.is_vector else min(max(0.7, 0.45 * aspect, drawn), 2.8 * drawn)
        # Two fit on a page, unless that would shrink the lettering by more than a quarter.
        share = min(1, wanted, 0.95 * aspect, max(0.6 * aspect, 0.75 * drawn))
        return max(0.01, round(share * (_COMPACT if self.in_supplement else 1), 2))
