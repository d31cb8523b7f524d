"""PDFs and pictures: their text, their pages as pictures, smaller copies, and a PDF made from pictures and text.

They are decoded only in a confined process (see isolation.py). Every function raises `Unreadable` with the reason.
"""

import base64
import io
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal, NamedTuple, TypeVar

from labwright.core.isolation import Unreadable, isolated

if TYPE_CHECKING:
    from PIL.Image import Image
    from pypdfium2 import PdfDocument
    from typst import Fonts

MAX_MEGAPIXELS = 180
PNG_OR_JPEG = ("PNG", "JPEG")
FIGURE_FORMATS = (*PNG_OR_JPEG, "PDF", "SVG")
MAX_VECTOR_MB = 50
VECTOR_DPI = 200
"""The size of a PDF or SVG figure in pixels is its size at this resolution."""
_LONGEST_DRAWING = 4000  # pixels
_FIGURE_PAGE = '#set page(width: auto, height: auto, margin: 0pt, fill: none)\n#set text(font: "DejaVu Sans")\n'
_PDFIUM = ("pypdfium2",)
_PILLOW = tuple(f"PIL.{name}ImagePlugin" for name in ("Png", "Jpeg", "Gif", "Bmp", "Ppm", "WebP"))

Content = bytes | BinaryIO
Source = Path | Content
T = TypeVar("T")


class Picture(NamedTuple):
    format: Literal["PNG", "JPEG", "PDF", "SVG"]
    width: int
    height: int


class ManyPages(Unreadable):
    """Raised for a PDF that cannot be a figure because it has several pages."""


def pdf_text(source: Source, max_pages: int) -> list[str]:
    """Extract the text of each page."""
    # PDFium marks a hyphen at the end of a line with U+FFFE or U+0002.
    return [re.sub("[\r\ufffe\x00-\x08]", "", text) for text in parse(_page_texts, source, max_pages)]


def count_pages(source: Source) -> int:
    return parse(_count_pages, source)


def draw_page(source: Source, number: int, side: int) -> bytes:
    """Draw a PDF's page, counted from 1, as a PNG whose longer side has `side` pixels."""
    return parse(_draw_page, source, number, side, imports=_PDFIUM + _PILLOW)


def check_picture(source: Source) -> Picture:
    """Decode the whole of a PNG, JPEG, PDF or SVG figure, and return its format and size."""
    if vector := _read_vector(source):
        return Picture(vector[0], *_redraw(*vector)[1])
    return parse(_describe, source, imports=_PILLOW)


def shrink_picture(
    source: Source, side: int | None, to: Literal["PNG", "JPEG"] = "PNG", formats: tuple[str, ...] = FIGURE_FORMATS
) -> bytes:
    """Encode a picture anew, at most `side` pixels long, and on white: some providers show transparency as black."""
    if (vector := _read_vector(source)) and vector[0] in formats:
        pdf, size = _redraw(*vector)
        source = draw_page(pdf, 1, min(side or _LONGEST_DRAWING, max(size)))
    formats = tuple(name for name in formats if name not in ("PDF", "SVG"))
    return parse(_shrink, source, side, to, formats, imports=_PILLOW)


def figure_as_pdf(source: Source) -> bytes:
    """A PDF or SVG figure drawn anew as a PDF, which holds its shapes, text and pictures, and no script or link."""
    if (vector := _read_vector(source)) is None:
        raise Unreadable("it is no PDF or SVG file")
    return _redraw(*vector)[0]


def figure_as_svg(source: Source) -> bytes:
    """A PDF or SVG figure drawn anew as an SVG, by way of a PDF, so that none of the file's markup is in it."""
    page = compile_typst(_FIGURE_PAGE + '#image("figure.pdf")', {"figure.pdf": figure_as_pdf(source)}, [], "svg")
    # Typst wraps the drawing in a second SVG, which Word cannot show.
    if (inner := re.search(rb"data:image/svg\+xml;base64,([^\"]+)", page)) is None:
        return page
    return base64.b64decode(inner[1])


def fit_picture(content: bytes, side: int, most_bytes: int) -> tuple[bytes, str]:
    """Return a PNG or JPEG as it is if it is within both limits, or else a smaller JPEG; and "png" or "jpeg"."""
    found = check_picture(content)
    if found.format in PNG_OR_JPEG and max(found.width, found.height) <= side and len(content) <= most_bytes:
        return content, found.format.lower()
    return shrink_picture(content, side, "JPEG"), "jpeg"


def compile_typst(
    source: str,
    attachments: Mapping[str, bytes],
    folders: list[Path],
    to: Literal["pdf", "svg"] = "pdf",
    seconds: int = 60,
) -> bytes:
    """Build a document from Typst source and the pictures that it names, which Typst decodes. `folders` hold fonts."""
    with typst_project(source, attachments) as main:
        reads = [main.parent, *folders]
        return isolated(
            _compile_typst, main, folders, to, seconds=seconds, result_mb=1000, imports=["typst"], reads=reads
        )


@contextmanager
def typst_project(source: str, attachments: Mapping[str, bytes]) -> Iterator[Path]:
    """Write the source and its attachments to a folder of their own, which is all that Typst can read."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {**attachments, "paper.typ": source.encode()}.items():
            path = Path(folder, name)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content)
        yield Path(folder, "paper.typ")


@cache
def fonts(*, system: bool = True) -> "Fonts":
    """Typst's own fonts, and the `system`'s, which take long to list."""
    import typst

    return typst.Fonts(include_system_fonts=system)


def font_folders() -> list[Path]:
    return sorted({Path(font.path).parent for font in fonts().fonts() if font.path})


def _figure_fonts() -> list[Path]:
    """The font folders for an SVG figure: the system's, and Matplotlib's, which such figures often name."""
    spec = find_spec("matplotlib")
    return font_folders() + ([Path(spec.origin).parent / "mpl-data/fonts/ttf"] if spec and spec.origin else [])


def _read_vector(source: Source) -> tuple[Literal["PDF", "SVG"], bytes] | None:
    """The format and content of a file that starts as a PDF or an SVG does."""
    with _opened(source) as content:
        file = io.BytesIO(content) if isinstance(content, bytes) else content
        file.seek(0)
        start = file.read(1024)
        if not re.match(rb"%PDF-|(\xef\xbb\xbf)?\s*<", start):
            return None
        whole = start + file.read(MAX_VECTOR_MB * 10**6)
    if len(whole) > MAX_VECTOR_MB * 10**6:
        raise Unreadable(f"it is over the limit of {MAX_VECTOR_MB} MB; save so dense a figure as a PNG")
    return "PDF" if start.startswith(b"%") else "SVG", whole


@lru_cache(maxsize=16)  # a figure is checked at each reading of a draft
def _redraw(kind: str, content: bytes) -> tuple[bytes, tuple[int, int]]:
    """Draw a PDF or SVG figure anew as a PDF, and return it with its size in pixels."""
    if kind == "PDF" and (pages := count_pages(content)) != 1:
        raise ManyPages(f"it has {pages} pages, and a figure has one")
    name = f"figure.{kind.lower()}"
    pdf = compile_typst(
        f'#set document(date: none)\n{_FIGURE_PAGE}#image("{name}")',
        {name: content},
        _figure_fonts() if kind == "SVG" else [],
    )
    return pdf, parse(_page_pixels, pdf)


def parse(function: Callable[..., T], source: Source, *arguments: object, imports: tuple[str, ...] = _PDFIUM) -> T:
    """Call `function(content, *arguments)` in a confined process."""
    with _opened(source) as content:
        return isolated(function, content, *arguments, imports=imports)


@contextmanager
def _opened(source: Source) -> Iterator[Content]:
    if not isinstance(source, Path):
        yield source
        return
    try:
        if not source.is_file():  # opening a named pipe would wait for ever
            raise Unreadable("there is no such file")
        file = source.open("rb")
    except OSError as error:
        raise Unreadable(f"it cannot be opened: {error.strerror}") from error
    with file:
        yield file


# What follows runs in the confined process.


def open_pdf(content: Content) -> "PdfDocument":
    """Open a PDF. Call this only in a function that `parse` runs."""
    import pypdfium2

    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        raise Unreadable("it is encrypted; save a copy without the password" if locked else "it is broken") from error


def _page_texts(content: Content, max_pages: int) -> list[str]:
    pdf, texts = open_pdf(content), []
    if len(pdf) > max_pages:
        raise Unreadable(f"it is over the limit of {max_pages} pages")
    for page in pdf:
        texts.append(page.get_textpage().get_text_range())
        page.close()
    return texts


def _count_pages(content: Content) -> int:
    return len(open_pdf(content))


def _page_pixels(content: Content) -> tuple[int, int]:
    width, height = (max(1, round(points * VECTOR_DPI / 72)) for points in open_pdf(content)[0].get_size())
    return width, height


def _draw_page(content: Content, number: int, side: int) -> bytes:
    pdf = open_pdf(content)
    if not 1 <= number <= len(pdf):
        raise Unreadable(f"it has no page {number}")
    page = pdf[number - 1]
    return _encode(page.render(scale=side / max(*page.get_size(), 1)).to_pil(), "PNG")


def _compile_typst(main: Path, folders: list[Path], to: Literal["pdf", "svg"]) -> bytes:
    import typst

    try:
        return typst.compile(main, root=main.parent, font_paths=[*folders], ignore_system_fonts=True, format=to)
    except typst.TypstError as error:
        raise Unreadable(error.message) from error


def _open_picture(content: Content, formats: tuple[str, ...]) -> "Image":
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = MAX_MEGAPIXELS * 10**6 // 2  # Pillow refuses at twice this
    try:
        picture = Image.open(io.BytesIO(content) if isinstance(content, bytes) else content, formats=formats)
        picture.load()
    except Image.DecompressionBombError as error:
        raise Unreadable(f"it is over the limit of {MAX_MEGAPIXELS} megapixels") from error
    except (OSError, SyntaxError, ValueError) as error:
        kinds = f"{', '.join(formats[:-1])} or {formats[-1]}".replace("WEBP", "WebP")
        raise Unreadable(f"it is no {kinds} image, or it is damaged") from error
    return picture


def _describe(content: Content) -> Picture:
    picture = _open_picture(content, PNG_OR_JPEG)
    return Picture("PNG" if picture.format == "PNG" else "JPEG", *picture.size)


def _shrink(content: Content, side: int | None, to: str, formats: tuple[str, ...]) -> bytes:
    from PIL import Image

    picture = _open_picture(content, formats)
    if picture.mode.startswith("I"):  # 16 bits, which converting would clip to white
        picture = picture.point(lambda value: value / 257)
    picture = picture.convert("RGBA")
    if side:
        picture.thumbnail((side, side))
    on_white = Image.new("RGB", picture.size, "white")
    on_white.paste(picture, mask=picture)
    return _encode(on_white, to)


def _encode(picture: "Image", to: str) -> bytes:
    content = io.BytesIO()
    picture.save(content, to, compress_level=3, quality=90)
    return content.getvalue()
