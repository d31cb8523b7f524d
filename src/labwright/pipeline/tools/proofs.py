"""The paper's printed pages, as pictures for a model."""

from datetime import date
from pathlib import Path

from labwright.core.media import count_pages, draw_page
from labwright.paper import proof
from labwright.pipeline.context import Run
from labwright.pipeline.materials import gather_materials

MAX_PAGES = 20
_SIDE = 1286  # an A4 page at 110 dots to the inch


def pages_of(run: Run, draft: str) -> list[Path]:
    """The draft must be faultless. The appendices, which code writes, are left out."""
    folder = run.out / "pages"
    folder.mkdir(exist_ok=True)
    pdf = proof(draft, gather_materials(run), date.today())
    paths = [folder / f"page_{number}.png" for number in range(1, min(count_pages(pdf), MAX_PAGES) + 1)]
    for number, path in enumerate(paths, 1):
        path.write_bytes(draw_page(pdf, number, _SIDE))
    return paths
